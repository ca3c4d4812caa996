import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from support.tables import random_table

import hornbeam as hb
from hornbeam.runtime import progress

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize("classes", [3, 0])
def test_every_call_gives_its_score_on_the_same_folds(classes, capsys):
    X, y = random_table(0, 60, classes=classes, gaps=0.1)
    table = hb.compare(X, y, cv=FOLDS, categorical="tied0", random_state=3)
    assert len(set(table["call"])) == len(table) >= 6
    for row in table.itertuples():
        model = eval(row.call, {"hb": hb, "X": X, "y": y})
        predicted = cross_val_predict(model, X, y, cv=FOLDS)
        assert row.score == approx((predicted == y).mean() if classes else r2_score(y, predicted))
        assert row.n_leaves == approx(np.mean([model.fit(X.iloc[t], y[t]).get_n_leaves() for t, _ in FOLDS.split(X)]))
        if classes:
            assert row.se == approx(np.sqrt(row.score * (1 - row.score) / len(y)))
    best, (chosen,) = table.loc[table["score"].idxmax()], table[table["chosen"]].itertuples()
    near = table[table["score"] >= best.score - best.se]
    assert chosen.Index in near.index and chosen.n_leaves == near["n_leaves"].min()
    assert capsys.readouterr().out.splitlines()[-1].strip() == chosen.call


def test_the_users_own_models(capsys):
    X, y = random_table(1, 90, kinds=("real", "tied"))
    models = {
        "ours": hb.CARTClassifier(max_depth=2, prune=None),
        "theirs": make_pipeline(DecisionTreeClassifier(max_depth=2)),
        "guess": DummyClassifier(),
    }
    table = hb.compare(X.to_numpy(), y.tolist(), models=models).rows_by_key("learner", named=True, unique=True)
    assert table["ours"]["score"] == table["theirs"]["score"] > table["guess"]["score"]
    assert [row["n_leaves"] for row in table.values()] == [4, 4, None]
    assert "models['ours'].fit(X, y)" in capsys.readouterr().out
    assert not hasattr(models["ours"], "tree_")


def test_weights_count_and_rows_of_no_weight_are_left_out():
    X, y, models = {"x": [1] * 12}, ["p"] * 6 + ["q"] * 3 + ["r"] * 3, {"id3": hb.ID3Classifier()}
    table = hb.compare(X, y, [1] * 6 + [6] * 3 + [0] * 3, models=models, cv=3, verbose=False)
    assert table.select("score", "call").row(0) == (0.75, "models['id3'].fit(X, y, sample_weight=sample_weight)")


@pytest.mark.parametrize(
    "form", [pl.DataFrame.clone, pl.DataFrame.to_arrow, pl.DataFrame.to_pandas, pl.DataFrame.to_dicts]
)
def test_any_kind_of_table_gives_the_same_scores(form):
    X, y = hb.datasets.load("loan")
    X = X.with_columns(rare=pl.Series(["once"] + [None] * 14))
    table = hb.compare(form(X), y, models={"id3": hb.ID3Classifier()}, cv=FOLDS, verbose=False)
    expected = cross_val_predict(hb.ID3Classifier(), X, y, cv=FOLDS) == y.to_numpy()
    assert pl.DataFrame(table)["score"].to_list() == approx([expected.mean()])


def test_the_task_follows_the_target_unless_given_and_progress_is_reported():
    X, y, heard = np.arange(12.0)[:, None], np.arange(12) // 6, {}
    with progress.listening(heard.__setitem__):
        assert "Classifier" in hb.compare(X, y, cv=2, verbose=False)["call"][0]
    assert heard["CART, ccp"] < heard["ID3, unpruned"] < 1
    assert "Regressor" in hb.compare(X, y, cv=2, task="regress", verbose=False)["call"][0]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"models": {}}, "must be a dict"),
        ({"models": {"a": DummyClassifier}}, "must be an estimator"),
        ({"models": {"a": DummyClassifier(), "b": hb.CARTRegressor()}}, "must agree"),
        ({"models": {"theirs": DecisionTreeClassifier()}}, "'theirs' failed on fold 1"),
        ({"cv": 16}, "only 15 rows"),
        ({"task": "regress"}, "must hold numbers"),
        ({"y": ["是"] * 15}, "one value only"),
        ({"X": [[1], [2]], "y": [1.5, 2]}, "at least 5 rows"),
    ],
)
def test_mistakes_are_named(more, message):
    X, y = hb.datasets.load("loan")
    with pytest.raises(hb.HornbeamError, match=message):
        hb.compare(**{"X": X, "y": y} | more)


def test_a_small_table_needs_neither_scikit_learn_nor_numba(monkeypatch, tmp_path):
    monkeypatch.delenv("HORNBEAM_COMPILE", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = "import sys, hornbeam as hb; hb.compare(*hb.datasets.load('loan'))\n"
    code += "print({'sklearn', 'numba'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split()[-1] == b"set()"


def test_two_comparisons_at_once_both_finish_and_leave_the_compiler_switch_alone(monkeypatch):
    from hornbeam.runtime import jit

    monkeypatch.setattr(jit, "mode", "auto")
    monkeypatch.setattr(jit, "PATIENCE_TO_LOAD", (1e9, 1e9))
    monkeypatch.setattr(jit, "PATIENCE_TO_COMPILE", (1e9, 1e9))
    X, y = hb.datasets.load("loan")
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            tables = list(pool.map(lambda _: hb.compare(X, y, cv=3, verbose=False), range(2)))
    finally:
        sys.setswitchinterval(usual)
    assert tables[0]["score"].to_list() == tables[1]["score"].to_list()
    assert jit.mode == "auto"

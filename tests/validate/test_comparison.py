import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, log_loss, make_scorer, r2_score
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from support.tables import random_table, real_folder

import hornbeam as hb
from hornbeam.runtime import progress

FOLDS = KFold(3, shuffle=True, random_state=0)


def combined_losses(y, probabilities, predicted, costs=1.0):
    given = probabilities[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]
    return -np.log(given.clip(1e-6)) + 2 * costs * np.asarray(y != predicted)


def rare_event(n_rows):
    """One row in five has a rate of 20%, and the others of 1%."""
    random = np.random.default_rng(0)
    x = random.integers(0, 5, n_rows)
    return x[:, None], np.where(random.random(n_rows) < np.where(x == 0, 0.2, 0.01), "bad", "good")


@pytest.mark.parametrize("classes", [3, 0])
def test_every_call_gives_its_score_on_the_same_folds(classes, capsys):
    X, y = random_table(0, 60, classes=classes, gaps=0.1)
    table = hb.compare(X, y, cv=FOLDS, categorical="tied0", random_state=3)
    assert len(set(table["call"])) == len(table) >= 6
    for row in table.itertuples():
        model = eval(row.call, {"hb": hb, "X": X, "y": y})
        predicted = cross_val_predict(model, X, y, cv=FOLDS)
        assert row.n_leaves == approx(np.mean([model.fit(X.iloc[t], y[t]).get_n_leaves() for t, _ in FOLDS.split(X)]))
        if classes:
            own = combined_losses(y, cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba"), predicted)
            guess = DummyClassifier().fit(X, y)
            base = combined_losses(y, guess.predict_proba(X), guess.predict(X))
            assert (row.score, row.accuracy) == approx((1 - own.sum() / base.sum(), (predicted == y).mean()))
            terms = X.assign(y=y, term=own / base.sum() - base * own.sum() / base.sum() ** 2)
            assert row.se == approx(np.linalg.norm(terms.groupby([*X, "y"], dropna=False, observed=True)["term"].sum()))
        else:
            assert row.score == approx(r2_score(y, predicted))
    best, (chosen,) = table.loc[table["score"].idxmax()], table[table["chosen"]].itertuples()
    near = table[table["score"] >= best.score - best.se]
    plain = near[~near["learner"].str.contains("oblique")]
    near = plain if len(plain) else near
    assert chosen.Index in near.index and chosen.n_leaves == near["n_leaves"].min()
    assert capsys.readouterr().out.splitlines()[-1].strip() == chosen.call


def test_the_standard_error_counts_copies_and_groups_once_and_sampling_weights_squared():
    random, models = np.random.default_rng(0), {"line": LinearRegression()}
    X, weights, unit = random.normal(size=(60, 1)), random.lognormal(size=60), np.arange(240) % 60
    y, folds = X[:, 0] + random.normal(size=60), PredefinedSplit(np.arange(60) % 3)
    once = hb.compare(X, y, models=models, cv=folds)["se"].item()
    repeated = {"y": y[unit], "models": models, "cv": list(PredefinedSplit(unit % 3).split())}
    assert hb.compare(X[unit], **repeated)["se"].item() == approx(once)
    assert hb.compare(X[unit] + random.normal(0, 1e-9, (240, 1)), groups=unit, **repeated)["se"].item() == approx(once)
    own = (y - cross_val_predict(models["line"], X, y, cv=folds, params={"sample_weight": weights})) ** 2
    base, draws = (y - np.average(y, weights=weights)) ** 2, weights * random.multinomial(60, [1 / 60] * 60, 4000)
    bootstrap = np.std(draws @ own / (draws @ base))
    assert hb.compare(X, y, weights, models=models, cv=folds)["se"].item() == approx(bootstrap, rel=0.15)


def test_a_rare_event_gets_segments_though_they_gain_no_accuracy():
    X, y = rare_event(800)
    chosen = hb.compare(X, y, cv=3, verbose=False).filter("chosen").row(0, named=True)
    assert chosen["n_leaves"] >= 2 and chosen["auc"] > 0.75 and chosen["accuracy"] == approx(np.mean(y == "good"))
    assert hb.compare(X, y, cv=3, scoring="accuracy", verbose=False).filter("chosen")["n_leaves"].item() == 1


@pytest.mark.parametrize("name", ["lending-club", "caravan"])
def test_real_rare_events_get_segments_that_rank(name):
    table = pl.read_csv(real_folder() / "rare" / f"{name}.csv.gz", infer_schema_length=None)
    chosen = hb.compare(table[:, :-1], table[:, -1], cv=3, verbose=False).filter("chosen").row(0, named=True)
    assert chosen["n_leaves"] >= 2 and chosen["auc"] > 0.65


def test_costs_reach_the_learners_and_the_scores():
    X, y = rare_event(400)
    row = hb.compare(X, y, event="bad", costs={"bad": 9}, cv=FOLDS, verbose=False).row(0, named=True)
    assert row["call"] == "hb.CARTClassifier(event='bad', costs={'bad': 9}).fit(X, y)"
    model, costs = eval(row["call"]), np.where(y == "bad", 9, 1)
    predicted, probabilities = cross_val_predict(model, X, y, cv=FOLDS), np.empty((len(y), 2))
    for train, test in FOLDS.split(X):
        probabilities[test] = model.fit(X[train], y[train]).predict_proba(X[test])
    own = combined_losses(y, probabilities, predicted, costs / 5)
    base = combined_losses(y, DummyClassifier().fit(X, y).predict_proba(X), "good", costs / 5)
    assert row["score"] == approx(1 - own.sum() / base.sum())
    assert row["mean_cost"] == approx(np.mean(costs * (predicted != y)))
    assert row["log_loss"] == approx(log_loss(y, probabilities))
    assert row["auc"] == approx(cross_val_score(model, X, y, cv=FOLDS, scoring="roc_auc").mean())


@pytest.mark.parametrize(
    ("classes", "scoring"),
    [(2, "roc_auc"), (3, "f1_macro"), (0, "neg_mean_absolute_error"), (2, lambda model, X, y: model.score(X, y))],
)
def test_scoring_is_scikit_learns(classes, scoring):
    X, y = random_table(0, 60, classes=classes, kinds=("real", "text"))
    row = next(hb.compare(X, y, scoring=scoring, cv=FOLDS, verbose=False).itertuples())
    expected = cross_val_score(eval(row.call), X, y, cv=FOLDS, scoring=scoring)
    assert (row.score, row.se) == approx((expected.mean(), expected.std(ddof=1) / np.sqrt(3)))


@pytest.mark.parametrize(("event", "meant"), [(None, "bad"), ("good", "good")])
def test_a_scorer_of_one_class_takes_the_event_and_the_weights(event, meant):
    (X, y), model, weights = rare_event(300), hb.ID3Classifier(), 1 + np.arange(300) % 3
    scorer = make_scorer(average_precision_score, response_method="predict_proba", pos_label=meant)
    expected = [
        scorer(model.fit(X[a], y[a], weights[a]), X[b], y[b], sample_weight=weights[b]) for a, b in FOLDS.split(X)
    ]
    table = hb.compare(X, y, weights, models={"id3": model}, scoring="average_precision", event=event, cv=FOLDS)
    assert table["score"].item() == approx(np.mean(expected))


def test_a_model_without_probabilities_needs_a_scorer():
    (X, y), models = rare_event(100), {"ridge": RidgeClassifier()}
    with pytest.raises(hb.HornbeamError, match="'ridge' gives no probabilities"):
        hb.compare(X, y, models=models, cv=2)
    row = hb.compare(X, y, models=models, cv=FOLDS, scoring="accuracy").row(0, named=True)
    assert row["score"] > 0.8 and row["log_loss"] is None


def test_the_users_own_models(capsys):
    X, y = random_table(1, 90, kinds=("real", "tied"))
    models = {
        "ours": hb.CARTClassifier(max_depth=2, prune=None),
        "theirs": make_pipeline(DecisionTreeClassifier(max_depth=2)),
        "guess": DummyClassifier(),
    }
    table = hb.compare(X.to_numpy(), y.tolist(), models=models).rows_by_key("learner", named=True, unique=True)
    assert table["ours"]["score"] == approx(table["theirs"]["score"])
    assert table["ours"]["accuracy"] == table["theirs"]["accuracy"] > table["guess"]["accuracy"]
    assert [row["n_leaves"] for row in table.values()] == [4, 4, None]
    assert "models['ours'].fit(X, y)" in capsys.readouterr().out
    assert not hasattr(models["ours"], "tree_")


def test_weights_count_and_rows_of_no_weight_are_left_out():
    X, y, models = {"x": [1] * 12}, ["p"] * 6 + ["q"] * 3 + ["r"] * 3, {"id3": hb.ID3Classifier()}
    table = hb.compare(X, y, [1] * 6 + [6] * 3 + [0] * 3, models=models, cv=3, verbose=False)
    assert table.select("accuracy", "call").row(0) == (0.75, "models['id3'].fit(X, y, sample_weight=sample_weight)")


@pytest.mark.parametrize(
    "form", [pl.DataFrame.clone, pl.DataFrame.to_arrow, pl.DataFrame.to_pandas, pl.DataFrame.to_dicts]
)
def test_any_kind_of_table_gives_the_same_scores(form):
    X, y = hb.datasets.load("loan")
    X = X.with_columns(rare=pl.Series(["once"] + [None] * 14))
    table = hb.compare(form(X), y, models={"id3": hb.ID3Classifier()}, cv=FOLDS, verbose=False)
    expected = cross_val_predict(hb.ID3Classifier(), X, y, cv=FOLDS) == y.to_numpy()
    assert pl.DataFrame(table)["accuracy"].to_list() == approx([expected.mean()])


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
        ({"scoring": "roc_acu"}, "Did you mean 'roc_auc'"),
        ({"scoring": lambda *_: np.nan}, "no score on fold 1"),
        ({"event": "maybe"}, "event names 'maybe'"),
        ({"y": np.arange(15) / 2, "costs": {1: 2}}, "costs does not apply to regression"),
        ({"y": np.arange(15) / 2, "scoring": "roc_auc"}, "failed on fold 1"),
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
    monkeypatch.setattr(jit, "SECONDS_TO_LOAD", 1e9)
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


def test_the_folds_follow_the_kind_of_weight_that_the_models_name():
    X, y, weights = [[0], [0], [1], [1]], ["bad", "good"] * 2, np.array([9, 891, 30, 70]) * 1.01
    table = hb.compare(X, y, sample_weight=weights, models={"counts": hb.CARTClassifier(weight_kind="counts")})
    assert table["n_leaves"].to_list() == [2]

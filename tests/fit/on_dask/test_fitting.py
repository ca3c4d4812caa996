"""Fitting on Dask's local scheduler, against the in-memory engine."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from support.partitioned import assert_same_tree, partitioned
from support.tables import random_table

import hornbeam as hb
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask import block_growth, capacity, fitting, survey

ESTIMATORS = [hb.ID3Classifier, hb.C45Classifier, hb.CARTClassifier, hb.CARTRegressor]
KINDS = ["tied", "real", "text", "ordered", "boolean", "date"]


@pytest.mark.parametrize("seed", range(48))
def test_the_in_memory_tree_for_any_settings_and_partitions(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    estimator, n_rows = ESTIMATORS[seed % 4], int(rng.integers(5, 200))

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    classes = 0 if estimator is hb.CARTRegressor else pick(2, 3, 5)
    X, y = random_table(seed, n_rows, classes=classes, gaps=pick(0, 0.2), kinds=rng.choice(KINDS, rng.integers(1, 5)))
    model = estimator(
        prune=None,
        missing=pick("learned", "fractional"),
        threshold=pick("midpoint", "observed", "round"),
        max_bins=pick(2, 7, 256, 10**6),
        max_leaf_nodes=pick(None, None, 4, 9),
        min_samples_leaf=pick(None, 2, 5),
        min_impurity_decrease=pick(None, None, 0.01),
    )
    if hasattr(model, "categorical_split"):
        model.set_params(categorical_split=pick("subset", "one_vs_rest"), category_penalty=pick(None, 1))
    if classes:
        model.set_params(class_weight=pick(None, None, "balanced"))
    columns = [y, *pick([], [], [pd.Series(rng.integers(4, size=n_rows))], [pd.Series(rng.random(n_rows))])]
    monkeypatch.setattr(block_growth, "MOST_OPENED", pick(100, 10**6))
    cuts = np.sort(rng.integers(n_rows + 1, size=rng.integers(7)))
    assert_same_tree(model.fit(*partitioned(X, *columns, cuts=cuts)).tree_, model.fit(X, *columns).tree_)


def test_a_column_that_is_all_gaps_in_a_partition_takes_its_kind_from_the_others():
    X = pd.DataFrame({"a": pd.Series([None, None, "x", "y", "x"], dtype=object), "b": [None] * 5})
    y = pd.Series([0, 1, 0, 1, 0])
    assert_same_tree(hb.ID3Classifier().fit(*partitioned(X, y, cuts=[2])).tree_, hb.ID3Classifier().fit(X, y).tree_)


def test_an_outlier_does_not_blur_the_other_targets():
    X, y = random_table(0, 200, classes=0)
    y[7] = 1e15
    model = hb.CARTRegressor(prune=None, max_depth=6)
    assert_same_tree(model.fit(*partitioned(X, y, cuts=[50, 120])).tree_, model.fit(X, y).tree_)


def test_small_batches_and_forgotten_nodes_change_nothing(monkeypatch):
    monkeypatch.setattr(capacity, "MAX_PIECE_BYTES", 20_000)
    monkeypatch.setattr(block_growth, "SPARE_NODES", 0)
    X, y = random_table(1, 250, gaps=0.1)
    model = hb.CARTClassifier(prune=None, max_leaf_nodes=15)
    assert_same_tree(model.fit(*partitioned(X, y, cuts=[90])).tree_, model.fit(X, y).tree_)


def test_the_default_limit_on_leaves_is_announced_and_recorded(monkeypatch):
    monkeypatch.setattr(fitting, "DEFAULT_MAX_LEAVES", 12)
    X, y = random_table(1, 250)
    with pytest.warns(UserWarning, match="stopped at 12 leaves"):
        tree = hb.CARTClassifier(prune=None).fit(*partitioned(X, y, cuts=[90])).tree_
    expected = hb.CARTClassifier(prune=None, max_leaf_nodes=12).fit(X, y).tree_
    assert_same_tree(tree, expected)
    assert tree.settings == expected.settings


def test_arrays_with_any_chunks():
    rng = np.random.default_rng(0)
    X = rng.integers(6, size=(300, 4)).astype(np.float32)
    X[0, 0], X[1, 1], X[2, 2] = np.inf, -np.inf, np.nan
    y = X[:, 0] + rng.integers(3, size=300) > X[:, 1]
    model = hb.CARTClassifier(prune=None, categorical=[3])
    assert_same_tree(model.fit(da.from_array(X, (70, 3)), da.from_array(y, 110)).tree_, model.fit(X, y).tree_)


def test_columns_of_one_set_of_files(tmp_path):
    X, y = random_table(2, 240)
    dd.from_pandas(X.assign(y=y), npartitions=8).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    model = hb.C45Classifier(prune=None)
    assert_same_tree(model.fit(table.drop(columns="y"), table["y"]).tree_, model.fit(X, y).tree_)


@pytest.mark.parametrize(("share_to_keep", "n_reads"), [(0.1, 1), (0, 2)])
def test_only_a_large_table_is_computed_twice(share_to_keep, n_reads, monkeypatch):
    monkeypatch.setattr(survey, "SHARE_TO_KEEP", share_to_keep)
    (X, y), starts, model = random_table(0, 60), [], hb.CARTClassifier(prune=None, max_depth=3)
    whole = X.assign(y=y)

    def read(start):
        starts.append(start)
        return whole[start : start + 30]

    table = dd.from_map(read, [0, 30], meta=whole[:0])
    assert_same_tree(model.learn(table.drop(columns="y"), table["y"]), model.learn(X, y))
    assert sorted(starts) == [0] * n_reads + [30] * n_reads


def test_a_rare_tail_is_found_in_sorted_skewed_partitions():
    amount = np.sort(np.random.default_rng(0).lognormal(0, 3, 40_000))
    amount[:20_000] = 0
    X, y = pd.DataFrame({"amount": amount}), pd.Series(amount > amount[-60])
    model = hb.CARTClassifier(prune=None, max_depth=1).fit(*partitioned(X, y, cuts=[10, 25_000, 39_000]))
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize("prune", ["ccp", "rep", "early"])
@pytest.mark.parametrize("classes", [0, 3])
def test_validation_rows_prune_as_in_memory(prune, classes):
    X, y = random_table(4, 400, classes=classes, gaps=0.1, kinds=["tied", "tied", "text"])
    model = (hb.CARTClassifier if classes else hb.CARTRegressor)(prune=prune, max_depth=5)
    expected = model.fit(X[:250], y[:250], X_val=X[250:], y_val=y[250:]).tree_
    for X_val, y_val in (partitioned(X[250:], y[250:], cuts=[0, 70]), (X[250:], y[250:])):
        assert_same_tree(model.fit(*partitioned(X[:250], y[:250], cuts=[99]), X_val=X_val, y_val=y_val).tree_, expected)


@pytest.mark.parametrize(
    ("prune", "in_memory"),
    [("ebp", hb.ErrorBased(raising=False)), *((each, each) for each in ("pep", "mep", hb.CostComplexity(alpha=0.01)))],
)
def test_pruners_that_read_no_rows(prune, in_memory):
    X, y = random_table(5, 200, gaps=0.1)
    found = hb.C45Classifier(prune=prune).fit(*partitioned(X, y, cuts=[80])).tree_
    assert_same_tree(found, hb.C45Classifier(prune=in_memory).fit(X, y).tree_)


def test_alpha_is_chosen_on_a_seeded_hold_out_that_ignores_the_partitions():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(5, size=(3000, 3)), columns=list("abc"))
    y = (X["a"] > 1) ^ (rng.random(3000) < 0.1)
    model = hb.CARTClassifier(prune=hb.CostComplexity(loss="error"))
    one, other = (model.fit(*partitioned(X, y, cuts=cuts)).tree_ for cuts in ([], [1, 700, 700, 2999]))
    assert_same_tree(one, other)
    assert one.n_leaves == 2
    assert one.weight[0] == pytest.approx(2000, abs=100)
    assert one.path.cv_error[one.path.chosen] == pytest.approx(0.1, abs=0.03)
    assert hb.CARTClassifier(random_state=1).fit(*partitioned(X, y, cuts=[])).tree_.weight[0] != one.weight[0]


def test_a_textbook_table_keeps_its_grown_tree():
    X, y = random_table(0, 15)
    assert_same_tree(hb.CARTClassifier().fit(*partitioned(X, y, cuts=[4])).tree_, hb.CARTClassifier().fit(X, y).tree_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (hb.CARTClassifier(missing="surrogate"), "nearest that can is missing='learned'"),
        (hb.CARTRegressor(oblique=True), "nearest that can is oblique=False"),
        (hb.CARTClassifier(prune=hb.CostComplexity(cv=5)), "nearest that can is cv=None"),
        (hb.C45Classifier(prune=hb.ErrorBased(confidence=0.1)), "confidence=0.1, raising=False"),
        (hb.ID3Classifier(max_bins=1), "max_bins must be a whole number"),
        (hb.ID3Classifier(max_depth=-1), "max_depth must be"),
    ],
)
def test_settings_are_refused_before_any_work(model, message):
    X, y = random_table(0)
    unreadable = dd.from_map(lambda _: 1 / 0, [0], meta=X.assign(y=y)[:0])
    with pytest.raises(HornbeamError, match=message):
        model.fit(unreadable.drop(columns="y"), unreadable["y"])


def test_bad_input_names_its_cause():
    X, y = random_table(0, kinds=["tied"])
    dX, dy = partitioned(X, y, cuts=[20])
    mixed = pd.DataFrame({"a": pd.Series([1] * 20 + ["x"] * 40, dtype=object)})
    cases = {
        "y must be a Dask series": (dX, y),
        "X has 2 partitions, but y has 1": (dX, partitioned(X, y, cuts=[])[1]),
        "X has 20 rows, but y has 30|X has 40 rows, but y has 30": (dX, partitioned(X, y, cuts=[30])[1]),
        "Partition 1: y has a gap .* in row 5": partitioned(X, y.mask(y.index == 25), cuts=[20]),
        "Partition 0: sample_weight must lie": partitioned(X, y, pd.Series(np.arange(60) - 1), cuts=[20]),
        "none with a weight above zero": partitioned(X, y, pd.Series(np.zeros(60)), cuts=[20]),
        "X has no rows": partitioned(X[:0], y[:0], cuts=[]),
        "'a' is a number in one partition and a category in another": partitioned(mixed, y, cuts=[20]),
        "two-dimensional": (dy, dy),
    }
    for message, arguments in cases.items():
        with pytest.raises(HornbeamError, match=message):
            hb.ID3Classifier().fit(*arguments)

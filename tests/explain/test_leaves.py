import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support.recipes import RECIPES, table_for
from support.tables import random_table

import hornbeam as hb
from benchmarks import explaining
from hornbeam.algorithms import CARTClassification, CARTRegression


@pytest.mark.parametrize("name", RECIPES)
def test_the_training_rows_give_the_training_figures(name):
    X, y = table_for(name, 0)
    weights = np.random.default_rng(0).choice([0, 1, 2.5], len(y))
    tree = RECIPES[name].learn(X, y, weights)
    table = hb.leaf_table(tree, X, y, weights)
    for figure in ("rows", "share", "rate" if tree.is_classifier else "mean"):
        assert table[figure].tolist() == approx(table[f"train_{figure}"].tolist(), nan_ok=True)
    assert table["rule"].tolist() == [rule.rule for rule in hb.rules(tree)]


@pytest.mark.parametrize("of_class", [None, "c01"])
def test_rates_on_new_rows(of_class):
    X, y = random_table(1, 400, gaps=0.1)
    tree = CARTClassification(prune=None, max_depth=2).learn(X[:200], y[:200])
    X, y = X[200:], y[200:].mask(np.arange(200) < 5, "never seen")
    for row in hb.leaf_table(tree, X, y, of_class=of_class).itertuples():
        is_counted = y == (of_class or row.prediction)
        hits = is_counted[tree.apply(X) == row.leaf]
        interval = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        assert (row.rows, row.share, row.rate) == approx((len(hits), len(hits) / 200, hits.mean()))
        assert (row.low, row.high, row.lift) == approx((*interval, hits.mean() / is_counted.mean()))


@pytest.mark.parametrize("offset", [20, 1e9])
def test_means_on_new_rows(offset):
    X, y = random_table(2, 400, classes=0)
    tree = CARTRegression(prune=None, max_depth=2).learn(X[:200], y[:200] + offset)
    X, y = X[200:], y[200:]
    for row in hb.leaf_table(tree, X, y + offset).itertuples():
        values = y[tree.apply(X) == row.leaf]
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert (row.low - offset, row.high - offset) == approx(tuple(interval), abs=1e-5)
        assert row.lift == approx((values.mean() + offset) / (y.mean() + offset))


def test_the_event_is_counted_unless_a_class_is_named():
    X, y = {"x": [1] * 4 + [2] * 4}, list("aaaaaaab")
    tree = CARTClassification(prune=None).learn(X, y)
    assert hb.leaf_table(tree, X, y).select("rate", "event_rows", "lift").rows() == [(0, 0, 0), (0.25, 1, 2)]
    assert hb.leaf_table(tree, X, y, of_class="a")["event_rows"].to_list() == [4, 3]
    figures = {"event_probability": 0.25, "rate": 0.25, "event_rows": 1, "rows": 4, "share": 0.5, "lift": 2}
    assert figures.items() <= hb.to_dict(tree)["children"][1].items()
    row = hb.explain_rows(tree, X).row(7, named=True)
    assert {name: row.get(f"train_{name}", row.get(name)) for name in figures} == figures
    assert (row["prediction"], row["probability"]) == ("a", 0.75)


def test_a_leaf_without_rows_has_no_rate_and_a_wrong_class_is_named():
    tree = CARTClassification().learn({"x": [1, 2]}, ["good", "bad"])
    assert hb.leaf_table(tree, {"x": [1]}, ["good"]).select("rows", "rate", "low", "lift").row(1) == (
        0,
        None,
        None,
        None,
    )
    with pytest.raises(hb.HornbeamError, match="Did you mean 'bad'"):
        hb.leaf_table(tree, {"x": [1]}, ["good"], of_class="Bad")


def test_the_benchmark_runs(capsys):
    explaining.main(["--rows", "100", "--tables", "numbers"])
    assert capsys.readouterr().out.count("×") == 2 * len(explaining.JOBS)

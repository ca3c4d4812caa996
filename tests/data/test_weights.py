"""Counts give the tree of their repeated rows, and sampling weights the same tree at any scale."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest, t
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.command import run
from support.tables import random_table

import hornbeam as hb


def cross_table():
    cells = np.array(list(itertools.product(range(10), range(2), range(2))))
    return cells[:, :2], cells[:, 2], np.where(cells[:, 2] == (cells[:, 0] < 4), 140, 60)


def survey(n_rows=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2)).astype(np.float32)
    return X, (X[:, 0] > 0) ^ (rng.random(n_rows) < 0.2), np.round(7000 * rng.lognormal(0, 0.7, n_rows))


@pytest.mark.parametrize("prune", ["ccp", "rep"])
def test_counts_give_the_tree_of_their_repeated_rows(prune):
    X, y, counts = cross_table()
    counted = hb.CARTClassifier(prune=prune).fit(X, y, counts)
    repeated = hb.CARTClassifier(prune=prune).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert (counted.get_n_leaves(), counted.chosen_params_["weight_kind"]) == (2, "counts")
    assert_allclose(counted.tree_.stats, repeated.tree_.stats)
    if prune == "ccp":
        assert_allclose(counted.tree_.path.cv_error, repeated.tree_.path.cv_error)
    else:
        assert_allclose(hb.prune_tree(counted, "rep", X, y, counts).stats, counted.tree_.stats)


def test_the_honest_score_divides_a_cells_cases():
    scores, n_others, _ = hb.honest_score(hb.CARTClassifier(), *cross_table())
    assert (scores.n_rows, n_others, scores.accuracy) == (1000, 3000, pytest.approx(0.7, abs=0.04))


def test_billions_of_cases_are_not_listed():
    X, y, counts = cross_table()
    assert hb.CARTClassifier().fit(X, y, counts * 10**9).get_n_leaves() == 2


def test_the_thirty_row_rule_counts_cases():
    X, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], [50, 49, 49, 50]
    assert hb.CARTClassifier().fit(X, y, counts).get_n_leaves() == 1
    assert hb.CARTClassifier(weight_kind="sampling").fit(X, y, counts).get_n_leaves() == 2


@pytest.mark.parametrize("make", [hb.C45Classifier, hb.CARTClassifier])
def test_sampling_weights_give_one_tree_at_any_scale(make):
    X, y, weights = survey()
    assert hb.to_text(make().fit(X, y, np.full(400, 1500))) == hb.to_text(make().fit(X, y))
    first, *others = (make().fit(X, y, weights * scale).tree_ for scale in (1, 1e-9, 1 / 3))
    assert first.settings.weight_kind == "sampling"
    for tree in others:
        assert_allclose(tree.stats, first.stats)


def test_a_survey_of_few_questions_is_not_taken_for_counts():
    X, y, weights = survey()
    assert hb.ID3Classifier().fit(X > 0, y, weights).chosen_params_ == {"weight_kind": "sampling"}


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 25}, {"min_samples_split": 90}])
@pytest.mark.parametrize("criterion", ["gini", "squared_error", "poisson"])
def test_size_limits_count_rows_as_scikit_learns_do(criterion, limit):
    X, y, weights = survey()
    classifies = criterion == "gini"
    y = y if classifies else np.exp(X[:, 0] / 2) + y
    ours = (hb.CARTClassifier if classifies else hb.CARTRegressor)(prune=None, criterion=criterion, **limit)
    theirs = (DecisionTreeClassifier if classifies else DecisionTreeRegressor)(criterion=criterion, **limit)
    assert sorted(ours.fit(X, y, weights).tree_.rows) == sorted(theirs.fit(X, y, weights).tree_.n_node_samples)


@pytest.mark.parametrize(
    "model",
    [
        hb.C45Classifier(prune=None),
        hb.CARTClassifier(prune=None, missing="surrogate"),
        hb.CARTClassifier(prune=None, oblique=True),
        hb.CARTRegressor(prune=None, criterion="absolute_error"),
    ],
)
def test_the_count_of_rows_changes_nothing_where_weights_are_all_but_equal(model):
    model = clone(model).set_params(min_samples_leaf=12)
    X, y = random_table(1, 150, classes=3 * model.classifies, gaps=0.1)
    weights = 1 + np.random.default_rng(0).random(150) * 1e-10
    sampled, counted = (model.set_params(weight_kind=kind).learn(X, y, weights) for kind in ("sampling", "counts"))
    assert sampled.n_leaves > 2
    assert_allclose(sampled.rows, counted.rows)


def test_intervals_rest_on_the_effective_sample_size():
    X, y, weights = survey()
    model = hb.CARTRegressor(min_samples_leaf=100).fit(X, 1.0 * y, weights)
    leaves = model.apply(X)
    for row in hb.leaf_table(model, X, 1.0 * y, weights).to_dicts():
        own, w = y[leaves == row["leaf"]], weights[leaves == row["leaf"]]
        size, mean = w.sum() ** 2 / (w @ w), np.average(own, weights=w)
        assert row["rows"] == row["train_rows"] == len(own) >= 100
        assert row["high"] - mean == pytest.approx(t.ppf(0.975, size - 1) * np.sqrt(mean * (1 - mean) / (size - 1)))


def test_wilsons_interval_under_sampling_weights():
    X, y, weights = np.zeros((18, 1)), [0] * 6 + [1] * 12, [4000] * 6 + [1000] * 12  # the effective size is 12
    model = hb.ID3Classifier(weight_kind="sampling").fit(X, y, weights)
    assert hb.leaf_table(model, X, y, weights, of_class=0).select("low", "high").row(0) == pytest.approx(
        binomtest(8, 12).proportion_ci(method="wilson")
    )


def test_rows_survive_saving_pruning_and_refitting(tmp_path):
    X, y, weights = survey()
    tree = hb.C45Classifier(prune=None).fit(X, y, weights).tree_
    hb.save(tree, path := tmp_path / "model.json")
    for each in (hb.load(path), hb.prune_tree(tree, "pep"), hb.prune_tree(tree, "ebp", X, y, weights / 7)):
        assert_array_equal(each.rows[each.is_leaf], np.bincount(each.apply(X))[each.is_leaf])
    assert hb.refit(tree, X[:90], y[:90], weights[:90]).rows[0] == hb.refit(tree, X[:90], y[:90]).rows[0] == 90
    saved = json.loads(path.read_text())
    del saved["nodes"][1]["rows"]
    path.write_text(json.dumps(saved))
    with pytest.raises(hb.HornbeamError, match="only some of its nodes have rows"):
        hb.load(path)


def test_chosen_params_grow_the_same_tree():
    model = hb.CARTClassifier().fit(*survey())
    assert hb.to_text(clone(model).set_params(**model.chosen_params_).fit(*survey())) == hb.to_text(model)


def test_the_command_says_which_kind_it_took(tmp_path):
    X, y, counts = cross_table()
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y, "n": counts}).write_csv(path := tmp_path / "table.csv")
    guessed = run("fit", path, "-t", "y", "--weight", "n")
    assert "Took the weights as counts" in guessed.stderr
    assert "1,000 unseen rows" in guessed.stdout
    assert "10 unseen rows" in run("fit", path, "-t", "y", "--weight", "n", "--weight-kind", "sampling").stdout


def test_a_comparison_of_counts_is_that_of_their_repeated_rows():
    X, y, counts = cross_table()
    options = {"models": {"id3": hb.ID3Classifier()}, "cv": 3, "verbose": False}
    found, expected = hb.compare(X, y, counts, **options), hb.compare(X.repeat(counts, 0), y.repeat(counts), **options)
    assert_allclose(*(table.select("score", "se", "accuracy", "auc") for table in (found, expected)))


def test_the_events_true_count_stands_beside_its_weighted_rate(tmp_path):
    X, y = [[0]] * 4 + [[1]] * 4, ["bad", "good", "good", "good", "bad", "bad", "good", "good"]
    model = hb.CARTClassifier(prune=None, weight_kind="sampling", event="bad")
    hb.save(model.fit(X, y, [3, 1, 1, 1, 4, 4, 1, 1]), tmp_path / "m")
    text = hb.to_text(hb.load(tmp_path / "m"))
    assert "bad: 50% weighted, 1 of 4 rows" in text
    assert "bad: 80% weighted, 2 of 4 rows" in text


@pytest.mark.parametrize("most", [5, 15])
def test_a_survey_with_whole_weights_finds_no_signal_in_noise(most):
    rng = np.random.default_rng(1)
    X, y, weights = rng.integers([4, 4, 3], size=(600, 3)), rng.integers(2, size=600), rng.integers(1, most + 1, 600)
    model = hb.CARTClassifier(max_depth=5).fit(X, y, weights)
    assert (model.chosen_params_["weight_kind"], model.get_n_leaves()) == ("sampling", 1)

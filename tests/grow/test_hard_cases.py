"""Small tables on which tree learners commonly go wrong."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.runtime import jit

NAN = float("nan")
CLASSIFIERS = [hb.ID3Classifier, hb.C45Classifier, hb.CARTClassifier]


def classify(x, y, weights=None, **parameters):
    return hb.CARTClassifier(prune=None, **parameters).fit({"x": x}, y, weights).tree_


def regress(x, y):
    return hb.CARTRegressor(prune=None).fit({"x": x}, y).tree_


def root_threshold(tree):
    return tree.routes.splits["threshold"][0]


@pytest.mark.parametrize(
    "x", [(20240103, 20240104), (1e-9, 3e-9), (1e-300, 3e-300), (1.5e308, 1.7e308), (1, 1 + 2e-16)]
)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_close_small_and_huge_values_are_told_apart(classifier, x):
    tree = classifier().fit(np.repeat(x, 10)[:, None], np.repeat([0, 1], 10)).tree_
    assert tree.n_leaves == 2
    assert x[0] <= root_threshold(tree) < x[1]


def test_a_row_at_the_threshold_goes_left():
    tree = classify([0.1, 0.2], [0, 1])
    assert root_threshold(tree) == 0.15
    assert tree.predict([[0.15], [np.nextafter(0.15, 1)]]).tolist() == [0, 1]


def test_a_large_offset_does_not_cancel_the_variance():
    tree = regress([1, 2, 3, 4], 1e9 + np.array([0, 0, 1, 1]))
    assert (root_threshold(tree), tree.impurity[0]) == (2.5, 0.25)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_the_first_of_two_equal_columns_wins(classifier, seed):
    x = np.arange(8.0)
    assert classifier(random_state=seed).fit(np.c_[-x, x], x > 3).feature_importances_.tolist() == [1, 0]


@pytest.mark.parametrize("weight", [1, 0.1, 7.7])
def test_equal_weights_leave_the_lowest_of_tied_cuts(weight):
    assert root_threshold(classify([1, 2, 3], [0, 1, 0], [weight] * 3, max_depth=1)) == 1.5


def test_weights_count_towards_the_least_leaf():
    assert classify([1, 2], [0, 1], [50, 50], min_samples_leaf=5, weight_kind="counts").n_leaves == 2
    assert classify([1, 2], [0, 1], [50, 4], min_samples_leaf=5, weight_kind="counts").n_leaves == 1


def test_class_weights_change_predictions_but_not_sizes():
    assert classify([1, 2, 3], [0, 0, 1], class_weight={1: 100}, min_samples_leaf=2).predict([[1]]) == 1
    assert classify([1, 2, 3], [0, 0, 1], class_weight={1: 100}, min_samples_leaf=2).n_leaves == 1


def test_rows_of_zero_weight_leave_no_trace():
    assert_same_tree(classify([1, 2, 9], list("acb"), [1, 0, 1]), classify([1, 9], list("ab")))


def test_gaps_count_in_the_variance():
    assert regress([NAN, 1, 8, 9], [2, 2, 10, 10]).impurity.tolist() == [16, 0, 0]


@pytest.mark.parametrize("g", ["u" * 9 + "v" * 3, "v" * 9 + "u" * 3])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_an_unseen_category_follows_the_heavier_side(classifier, g):
    assert classifier(prune=None).fit({"g": list(g)}, list("p" * 9 + "q" * 3)).predict({"g": ["w"]}) == "p"


@pytest.mark.parametrize("categories", [["a", "b"], ["a,b", "c:d", "", "None", "NA", "nan"]])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_rare_and_odd_categories_are_ordinary(classifier, categories):
    X, y = pd.DataFrame({"g": categories * 3}), list(range(len(categories))) * 3
    model = classifier(prune=None).fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.tree_.schema.features[0].categories == tuple(sorted(categories))


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("estimator", [*CLASSIFIERS, hb.CARTRegressor])
def test_constant_and_empty_columns_are_never_used(estimator, missing):
    a, b = np.repeat([0, 1, 0, 1], 10), np.repeat([0, 0, 1, 1], 10)
    X = pd.DataFrame({"one": 1.0, "same": "s", "nan": NAN, "none": None, "a": a, "b": b})
    model = estimator(missing=missing).fit(X, a & b)
    assert model.tree_.used_features == {4, 5}
    assert estimator(missing=missing).fit(X.iloc[:, :4], a).get_n_leaves() == 1


@pytest.mark.parametrize(("n_rows", "n_categories"), [(300, 40), (300, 5000), (15_000, 5000)])
def test_many_categories_of_three_classes_are_sorted_not_enumerated(n_rows, n_categories):
    codes = np.random.default_rng(0).integers(n_categories, size=n_rows)
    tree = classify(codes.astype(str), codes % 3)
    assert tree.n_leaves == 3
    assert not tree.impurity[tree.is_leaf].any()


def test_more_categories_than_sixteen_bits_hold():
    codes = np.arange(66_000)
    tree = classify(codes, codes > 65_600, categorical=["x"])
    assert tree.n_leaves == 2
    assert (tree.predict({"x": codes}) == (codes > 65_600)).all()


def test_the_estimator_decides_the_task():
    assert classify([1, 1], [0, 1]).predict([[1]]).tolist() == [0]
    assert regress([1, 1], [0, 1]).predict([[1]]).tolist() == [0.5]


@pytest.mark.parametrize("n_rows", [1, 40])
@pytest.mark.parametrize("estimator", [*CLASSIFIERS, hb.CARTRegressor])
def test_one_row_or_one_class_gives_one_leaf(estimator, n_rows):
    model = estimator().fit(np.arange(n_rows)[:, None], [7] * n_rows)
    assert model.predict([[NAN], [3]]).tolist() == [7, 7]
    assert hb.to_text(model).startswith("[0] y → 7")
    assert (model.get_depth(), model.feature_importances_.tolist()) == (0, [0])


@pytest.mark.parametrize("estimator", [hb.ID3Classifier, hb.CARTClassifier, hb.CARTRegressor])
def test_a_split_with_no_gain_stays_only_if_it_leads_to_one(estimator):
    X = np.array(list(itertools.product([0, 1], repeat=2)))
    y = X[:, 0] ^ X[:, 1]
    assert estimator(prune=None).fit(X, y).get_n_leaves() == 4
    assert estimator(prune=None, max_depth=1).fit(X, y).get_n_leaves() == 1
    assert estimator(prune=None, min_gain=1e-9).fit(X, y).get_n_leaves() == 1


def test_a_fractional_row_mixes_the_leaves():
    tree = classify([1] * 12 + [2] * 8, list("p" * 9 + "q" * 11), missing="fractional")
    assert_allclose(tree.predict_proba([[NAN]]), [[9 / 20, 11 / 20]])
    assert (tree.predict([[NAN]]), tree.apply([[NAN]])) == ("q", 1)


def test_a_tree_five_thousand_deep(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "mode", "always")
    x = np.arange(5001)
    tree = classify(x, x % 2)
    assert tree.depth == 5000
    hb.save(tree, tmp_path / "deep.json")
    for copy in (hb.load(tmp_path / "deep.json"), pickle.loads(pickle.dumps(tree))):
        assert (copy.predict({"x": x}) == x % 2).all()
    lines = hb.to_text(tree).splitlines()
    assert len(lines) == tree.n_nodes + 1  # and the footnote on gaps
    assert max(map(len, lines)) < 250


def test_an_outlier_does_not_tie_the_gains_of_other_nodes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(201, 3))
    y = np.append(X[:200, 0] * 2 + X[:200, 1] + rng.normal(size=200), 999_999_999)
    X[200] = 9
    ours = hb.CARTRegressor(prune=None, max_leaf_nodes=10).fit(X, y).predict(X[:200])
    assert ours == pytest.approx(DecisionTreeRegressor(max_leaf_nodes=9).fit(X[:200], y[:200]).predict(X[:200]))

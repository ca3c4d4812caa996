"""What must not change the tree."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.tables import random_table
from support.trees import assert_same_tree, shares_by_node

from hornbeam import algorithms
from hornbeam.fit import in_memory
from hornbeam.grow import growth
from hornbeam.grow.columns import prepare
from hornbeam.runtime import jit

KINDS = ("tied", "real", "text", "ordered", "boolean", "date", "tied")
LEARNERS = {
    "id3": algorithms.ID3(),
    "id3-learned": algorithms.ID3(criterion="gain_ratio", missing="learned", class_weight="balanced"),
    "c45": algorithms.C45(),
    "cart": algorithms.CARTClassification(prune=None),
    "cart-fractional": algorithms.CARTClassification(prune=None, criterion="entropy", missing="fractional"),
    "cart-surrogate": algorithms.CARTClassification(prune=None, missing="surrogate"),
    "cart-best-first": algorithms.CARTClassification(prune=None, max_leaf_nodes=20, categorical_split="one_vs_rest"),
    "cart-oblique": algorithms.CARTClassification(prune=None, oblique=True),
    "regression-oblique": algorithms.CARTRegression(prune=None, oblique=True),
    "regression": algorithms.CARTRegression(prune=None),
    "regression-fractional": algorithms.CARTRegression(prune=None, missing="fractional", min_samples_leaf=2),
    "regression-surrogate": algorithms.CARTRegression(prune=None, missing="surrogate"),
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
sizes = pytest.mark.parametrize("n_rows", [40, 150, 1100])


def table_for(learner, n_rows):
    """Whole-number targets tie often, and can be shifted without rounding."""
    X, y = random_table(n_rows, n_rows, classes=3 * learner.classifies, gaps=0.1, kinds=KINDS)
    return X, y if learner.classifies else y.round()


@sizes
@every_learner
def test_row_order(learner, n_rows):
    X, y = table_for(learner, n_rows)
    rng = np.random.default_rng(0)
    order = rng.permutation(n_rows)
    for weights in (np.ones(n_rows), rng.choice([0.1, 0.7, 3.3], n_rows)):
        assert_same_tree(learner.learn(X, y, weights), learner.learn(X.iloc[order], y[order], weights[order]))


@sizes
@every_learner
def test_a_weight_is_that_many_rows(learner, n_rows):
    X, y = table_for(learner, n_rows)
    weights = np.random.default_rng(0).integers(4, size=n_rows)
    repeated = np.repeat(np.arange(n_rows), weights)
    assert_same_tree(learner.learn(X, y, weights), learner.learn(X.iloc[repeated], y[repeated]))


@every_learner
def test_small_weights_are_scaled_to_a_mean_of_one(learner):
    X, y = table_for(learner, 150)
    weights = np.tile([0.5, 1.5], 75)
    assert_same_tree(learner.learn(X, y, weights), learner.learn(X, y, weights * 1e-7))


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e-9, 0), (1e100, 0), (1, 1e9), (3, -1e12)])
@every_learner
def test_feature_scale_and_offset(learner, scale, offset):
    X, y = table_for(learner, 150)
    X["real1"] = X["real1"].round(2)
    moved = X.assign(**{name: X[name] * scale + offset for name in X.select_dtypes(float)})
    tree, other = learner.learn(X, y), learner.learn(moved, y)
    assert_same_tree(tree, other, thresholds=False)
    if learner.prune is None:  # a raised subtree meets rows that lie between its cuts' neighbours
        assert_allclose(shares_by_node(tree, X), shares_by_node(other, moved))


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e-9, 0), (1e140, 0), (1, 1e9), (1, -1e13)])
@pytest.mark.parametrize("name", [name for name in LEARNERS if "regression" in name])
@sizes
def test_target_scale_and_offset(name, scale, offset, n_rows):
    learner = LEARNERS[name]
    X, y = table_for(learner, n_rows)
    tree, other = learner.learn(X, y), learner.learn(X, y * scale + offset)
    assert_same_tree(tree, other, values=False)
    assert_allclose((other.values - offset) / scale, tree.values, atol=1e-9 + abs(offset) * 1e-15)


@every_learner
def test_threads_and_halved_batches(learner, monkeypatch):
    X, y = table_for(learner, 1100)
    monkeypatch.setattr(learner, "n_jobs", 1)
    alone = learner.learn(X, y)
    monkeypatch.setattr(growth, "BATCH_CELLS", 900)
    monkeypatch.setattr(growth, "SHARED_CELLS", 200)
    monkeypatch.setattr(growth, "APART_CELLS", 300)
    monkeypatch.setattr(in_memory, "CELLS_FOR_THREADS", 0)
    for learner.n_jobs in (1, 2, 5):
        tree = learner.learn(X, y)
        assert_same_tree(alone, tree)
        assert_array_equal(alone.stats, tree.stats)


@every_learner
def test_coded_and_sorted_columns(learner, monkeypatch):
    X, y = table_for(learner, 1100)
    coded = learner.learn(X, y)
    monkeypatch.setattr(prepare, "MAX_CODED_VALUES", 0)
    assert_same_tree(coded, learner.learn(X, y))


@pytest.mark.parametrize(
    "learner",
    [*LEARNERS.values(), algorithms.CARTClassification(), algorithms.CARTRegression()],
    ids=[*LEARNERS, "cv", "cv"],
)
def test_compiled_and_uncompiled(learner, monkeypatch):
    X, y = table_for(learner, 50)
    weights = np.random.default_rng(0).uniform(1, 2, 50)
    results = []
    for mode in ("always", "never"):
        monkeypatch.setattr(jit, "mode", mode)
        tree = learner.learn(X, y, weights)
        results.append((tree, tree.apply(X)))
    assert_same_tree(results[0][0], results[1][0])
    assert_array_equal(results[0][1], results[1][1])


@sizes
@every_learner
def test_training_rows_are_routed_where_growth_put_them(learner, n_rows):
    X, y = table_for(learner, n_rows)
    tree = learner.learn(X, y)
    shares = shares_by_node(tree, X)
    assert_allclose(shares.sum(axis=1), tree.weight, atol=1e-9)
    mixed = shares[tree.is_leaf].T @ tree.values[tree.is_leaf]
    if learner.classifies:
        assert_allclose(shares @ pd.get_dummies(y).to_numpy(float), tree.stats, atol=1e-9)
        assert_allclose(tree.predict_proba(X), mixed, atol=1e-11)
        assert_array_equal(tree.predict(X), tree.classes[tree.predict_proba(X).argmax(axis=1)])
    else:
        assert_allclose(shares @ y.to_numpy(), tree.weight * tree.values[:, 0], atol=1e-9)
        assert_allclose(tree.predict(X), mixed[:, 0], atol=1e-11)
    assert_allclose(shares[tree.apply(X), np.arange(n_rows)], shares[tree.is_leaf].max(axis=0))

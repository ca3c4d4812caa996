"""The engine against the naive learner: the same rows at every node, as growth counts and routing sends them."""

import os
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.binned import always_binned
from support.naive import NaiveLearner
from support.tables import random_table
from support.trees import shares_by_node

from hornbeam import algorithms
from hornbeam.fit import in_memory
from hornbeam.grow import growth
from hornbeam.grow.binned import costs

N_SEEDS = int(os.environ.get("HORNBEAM_SEEDS", 12))
KINDS = ["tied", "tied", "real", "text", "text", "ordered", "boolean", "date"]
LEARNERS = {
    "id3-gain": algorithms.ID3,
    "id3-ratio": partial(algorithms.ID3, criterion="gain_ratio"),
    "id3-filtered": partial(algorithms.ID3, criterion="filtered_gain_ratio"),
    "id3-gini": partial(algorithms.ID3, criterion="gini"),
    "c45": algorithms.C45,
    "cart-gini": algorithms.CARTClassification,
    "cart-entropy": partial(algorithms.CARTClassification, criterion="entropy"),
    "cart-single": partial(algorithms.CARTClassification, categorical_split="one_vs_rest"),
    "regression": algorithms.CARTRegression,
    "regression-single": partial(algorithms.CARTRegression, categorical_split="one_vs_rest"),
    "poisson": partial(algorithms.CARTRegression, criterion="poisson", categorical_split="one_vs_rest"),
    "gamma": partial(algorithms.CARTRegression, criterion="gamma"),
    "absolute": partial(algorithms.CARTRegression, criterion="absolute_error"),
    "absolute-single": partial(algorithms.CARTRegression, criterion="absolute_error", categorical_split="one_vs_rest"),
}
LIMITS = [
    {},
    {"max_depth": 3},
    {"max_leaf_nodes": 9},
    {"min_samples_split": 9},
    {"min_samples_leaf": 3},
    {"min_gain": 0.06},
    {"min_impurity_decrease": 0.01},
    {"max_leaf_nodes": 5, "min_samples_leaf": 2, "max_depth": 3},
]


def check_against_naive(name, seed, n_rows, kinds=None, **parameters):
    rng = np.random.default_rng([seed, *name.encode()])
    learner = LEARNERS[name](prune=None, **parameters)
    n_classes = int(rng.choice([2, 2, 3, 5])) if learner.classifies else 0
    kinds = kinds or rng.choice(KINDS, rng.integers(1, 6))
    X, y = random_table(rng, n_rows, classes=n_classes, gaps=rng.choice([0, 0.1, 0.3]), kinds=kinds)
    if not learner.classifies and rng.random() < 0.5:
        y = y.round()
    exposure = rng.uniform(0.1, 2, n_rows) if name == "poisson" and seed % 2 else None
    if name in ("poisson", "gamma"):
        y = np.exp(y / 2) if name == "gamma" else y.map(lambda signal: rng.poisson(np.exp(signal / 2)) * 1.0)
    weights = [np.ones(n_rows), rng.integers(1, 4, n_rows) * 1.0, rng.uniform(0.2, 3, n_rows) + 0.3][rng.integers(3)]
    weights /= min(weights.mean(), 1)
    learner.weight_kind = "counts"
    class_weight = np.ones(n_classes)
    if learner.classifies and rng.random() < 0.4:
        class_weight = rng.choice([0.5, 1, 3], n_classes)
        learner.class_weight = dict(zip(np.unique(y), class_weight, strict=True))
        class_weight *= weights.sum() / (weights @ class_weight[np.unique(y, return_inverse=True)[1]])

    tree = learner.learn(X, y, weights, exposure=exposure)
    routed, node_at = shares_by_node(tree, X) * weights, {(): 0}
    for path in (paths := [()]):
        for branch, child in enumerate(tree.children(node_at[path])):
            node_at[*path, branch] = child
            paths.append((*path, branch))
    naive = NaiveLearner(X, y, learner, class_weight, exposure)
    root = naive.grow(weights, lambda path, first: path in node_at and np.allclose(routed[node_at[path]], first))

    for expected in (nodes := [root]):
        node, where = node_at[expected.path], f"seed {seed}, {parameters}, at {expected.path}"
        assert_allclose(routed[node], expected.weights, atol=1e-9, err_msg=where)
        assert len(tree.children(node)) == len(expected.children), where
        assert not expected.children or tree.routes.splits["feature"][node] == expected.feature, where
        assert tree.weight[node] == pytest.approx(expected.weights.sum()), where
        assert tree.impurity[node] * tree.mass[node] == pytest.approx(naive.impurity(expected.weights), abs=1e-9), where
        if learner.classifies:
            assert_allclose(tree.class_mass[node], expected.weights @ naive.classes, atol=1e-9, err_msg=where)
        elif expected.weights.any():
            assert tree.values[node, 0] == pytest.approx(naive.value(expected.weights)), where
        nodes.extend(expected.children)


@pytest.mark.parametrize("missing", ["fractional", "learned"])
@pytest.mark.parametrize("name", LEARNERS)
def test_small_tables(name, missing):
    for seed in range(N_SEEDS):
        check_against_naive(name, seed, 12 + seed * 7 % 30, missing=missing, **LIMITS[seed % len(LIMITS)])


@pytest.mark.parametrize("missing", ["fractional", "learned"])
@pytest.mark.parametrize("name", LEARNERS)
def test_histograms_halved_batches_and_threads(name, missing, monkeypatch):
    """Above 1,000 rows the tied numbers are coded, while the dates, of which there are more, stay sorted."""
    monkeypatch.setattr(growth, "BATCH_CELLS", 600)
    monkeypatch.setattr(growth, "SHARED_CELLS", 100)
    monkeypatch.setattr(growth, "APART_CELLS", 300)
    monkeypatch.setattr(in_memory, "CELLS_FOR_THREADS", 0)
    for seed in range(max(N_SEEDS // 12, 1)):
        limit = {"max_leaf_nodes": 12} if (seed + len(name)) % 3 == 0 else {"max_depth": 3, "min_samples_split": 100}
        kinds = ["tied", "date", "text", "tied", "ordered"]
        check_against_naive(name, seed, 1010, kinds, missing=missing, n_jobs=3, **limit)


@pytest.mark.parametrize("missing", ["fractional", "learned"])
@pytest.mark.parametrize("name", [name for name in LEARNERS if not name.startswith(("c45", "absolute"))])
def test_bins_that_hold_several_values(name, missing, monkeypatch):
    always_binned(monkeypatch, bin_cost=0)
    monkeypatch.setattr(costs, "bins_for", lambda sample: 4)
    for seed in range(N_SEEDS // 2):
        check_against_naive(name, seed, 20 + seed * 7 % 30, missing=missing, **LIMITS[(seed + len(name)) % len(LIMITS)])

"""The search by histograms finds the tree that sorting finds, and its bounds hold for every cut inside a bin."""

import itertools
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from numpy.testing import assert_allclose, assert_array_equal
from support.binned import always_binned

from hornbeam import algorithms
from hornbeam.data.schema import Feature, Schema
from hornbeam.data.table import Table
from hornbeam.grow import choose
from hornbeam.grow.binned import costs, large_nodes
from hornbeam.grow.binned.binning import code_table, learn_binning, sample_of
from hornbeam.grow.binned.moving import send_down
from hornbeam.grow.binned.row_block import CodedRows, RowBlock
from hornbeam.grow.grower import Grower
from hornbeam.grow.level import GROWING_NODE, TEST
from hornbeam.grow.parameters import ANY_SUBSET
from hornbeam.objectives import OBJECTIVES
from hornbeam.objectives.base.criterion import NodeRows
from hornbeam.runtime import jit
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, ITEM

N_SEEDS = int(os.environ.get("HORNBEAM_SEEDS", 12))
HUGE, TINY = np.finfo(float).max, 5e-324
HARD_COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "far from zero": lambda rng, n: 1e15 + rng.integers(1000, size=n),
    "neighbouring floats": lambda rng, n: 1 + rng.integers(600, size=n) * 2.0**-52,
    "every scale": lambda rng, n: rng.choice([-1, 1], n) * 10.0 ** rng.uniform(-320, 308, n),
    "vast": lambda rng, n: np.where(rng.random(n) < 0.001, -HUGE, (rng.normal(size=n) - 1) * 1e298),
    "mostly zero": lambda rng, n: np.exp(3 * rng.normal(size=n)) * (rng.random(n) < 0.1) * rng.choice([-1, 1], n),
    "extremes": lambda rng, n: rng.choice([-np.inf, -HUGE, -TINY, -0.0, 0.0, TINY, HUGE, np.inf, np.nan], n),
    "infinite tails": lambda rng, n: np.where(rng.random(n) < 0.2, rng.choice([-np.inf, np.inf], n), rng.random(n)),
    "rare values": lambda rng, n: np.where(rng.random(n) < 0.002, rng.normal(size=n) * 9, rng.integers(3, size=n)),
    "gaps only": lambda rng, n: np.full(n, np.nan),
}


def mixed_table(rng, n_rows, has_gaps):
    X = pd.DataFrame({name: HARD_COLUMNS[name](rng, n_rows) for name in ("normal", "mostly zero")})
    X["mirror"] = -X["normal"]  # every cut in it ties with one in an earlier column
    X["rounded"], X["count"] = rng.normal(size=n_rows).round(1), rng.integers(400, size=n_rows) * 1.0
    X["letter"] = rng.choice(list("abcdef"), n_rows)
    X["grade"] = pd.Categorical(rng.integers(6, size=n_rows), ordered=True)
    X["shop"] = pd.Categorical(rng.integers(300, size=n_rows))
    signal = X["normal"] + X["rounded"] * X["grade"].cat.codes / 4 + (X["letter"] < "c") + X["count"] / 300
    signal += (X["mostly zero"] > 1) + rng.normal(size=n_rows)
    for name in ("normal", "rounded", "letter", "count") * has_gaps:
        X[name] = X[name].mask(rng.random(n_rows) < 0.15)
    return X, signal.to_numpy()


def both_ways(monkeypatch, learner, *rows, **more):
    monkeypatch.setattr(costs, "LEAST_ROWS", np.inf)
    by_sorting = learner.learn(*rows, **more)
    always_binned(monkeypatch)
    return by_sorting, learner.learn(*rows, **more)


def assert_same_tree(one, other):
    assert_array_equal(one.nodes, other.nodes)
    for field in ("kind", "feature", "threshold"):
        assert_array_equal(one.routes.splits[field], other.routes.splits[field])
    assert_array_equal(one.routes.items, other.routes.items)
    assert_allclose(one.stats, other.stats, rtol=1e-10)
    assert_allclose(one.routes.splits["score"], other.routes.splits["score"], rtol=1e-7)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio", "squared_error", "gamma", "poisson"])
def test_the_tree_is_the_sorted_searchs(monkeypatch, criterion):
    for seed in range(N_SEEDS):
        rng = np.random.default_rng([seed, *criterion.encode()])
        X, signal = mixed_table(rng, 6000, seed % 2)
        limits = {"missing": str(rng.choice(["learned", "fractional"])), "max_depth": int(rng.choice([3, 7]))}
        limits |= {"min_samples_leaf": [None, 20][rng.integers(2)], "max_leaf_nodes": [None, None, 25][seed % 3]}
        charges = {"category_penalty": rng.choice([0, 1.0]), "cut_penalty": rng.choice([0, 0.5])}
        y, more = np.digitize(signal, [[2], [0, 1, 3]][rng.integers(2)]), {}
        if criterion == "gain_ratio":
            X, learner = X.drop(columns="shop"), algorithms.ID3(criterion=criterion, **limits | {"max_depth": 3})
        elif OBJECTIVES[criterion].classifies:
            weights = [None, "balanced"][rng.integers(2)]
            learner = algorithms.CARTClassification(criterion=criterion, class_weight=weights, **limits, **charges)
        else:
            learner = algorithms.CARTRegression(criterion=criterion, **limits, **charges)
            y = {"gamma": np.exp(signal / 3), "poisson": rng.poisson(np.exp(signal / 3 - 2))}.get(
                criterion, signal + 1e6
            )
            more = {"exposure": rng.uniform(0.1, 2, len(y))} if criterion == "poisson" and seed % 3 else {}
        learner.prune = None
        monkeypatch.setattr(costs, "bins_for", lambda sample, seed=seed: 700 if seed % 5 == 3 else 255)
        assert_same_tree(
            *both_ways(monkeypatch, learner, X, y, [None, rng.uniform(1, 3, len(y))][seed // 2 % 2], **more)
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", HARD_COLUMNS)
def test_hard_values(monkeypatch, name):
    rng = np.random.default_rng(0)
    X = np.column_stack([HARD_COLUMNS[name](rng, 12_000), rng.integers(2, size=12_000)])
    y = np.sin(9 * np.unique(X[:, 0], return_inverse=True)[1] / len(np.unique(X[:, 0]))) + rng.normal(size=len(X))
    assert_same_tree(*both_ways(monkeypatch, algorithms.CARTRegression(prune=None, max_depth=5), X, y))
    assert_same_tree(*both_ways(monkeypatch, algorithms.CARTClassification(prune=None, max_depth=5), X, y > 0))


@pytest.mark.parametrize("n_bins", [255, 2000])
@pytest.mark.parametrize("name", HARD_COLUMNS)
def test_each_cell_lies_in_its_bin(name, n_bins):
    table = Table([HARD_COLUMNS[name](np.random.default_rng(0), 20_000)])
    binning = learn_binning(Schema((Feature("x", "number"),), True, "y", None), sample_of(table), ANY_SUBSET, n_bins)
    codes, values = np.hstack(code_table(binning, table))[:, 0], table.columns[0]
    assert_array_equal(codes == 0, np.isnan(values))
    assert ((binning.lows[codes] <= values) & (values <= binning.highs[codes]))[codes > 0].all()


@pytest.mark.parametrize("count", [2**16 - 1, 2**16])
def test_the_last_of_very_many_categories_keeps_its_code(count):
    schema = Schema((Feature("x", "category", tuple(range(count))),), True, "y", None)
    table = Table([np.array([np.nan, 0, count - 1])])
    with jit.noting():  # uncompiled, since no other test has such codes
        codes = code_table(learn_binning(schema, sample_of(table), ANY_SUBSET), table)
    assert codes.wide.ravel().tolist() == [0, 1, count]


@pytest.mark.parametrize("odd", ["outlier", "weights"])
def test_subtraction_loses_nothing_beside_a_huge_target_or_weight(monkeypatch, odd):
    rng = np.random.default_rng(0)
    X, y = mixed_table(rng, 6000, True)
    weights = 10.0 ** rng.uniform(-9, 9, len(y)) if odd == "weights" else None
    y = y + 1e12 * (np.arange(len(y)) < 3) * (odd == "outlier")
    assert_same_tree(*both_ways(monkeypatch, algorithms.CARTRegression(prune=None, max_depth=7), X, y, weights))


def test_the_default_tree_with_its_folds_and_any_threads(monkeypatch):
    X, y = mixed_table(np.random.default_rng(1), 6000, True)
    by_sorting, by_bins = both_ways(monkeypatch, algorithms.CARTRegression(n_jobs=1), X, y)
    assert_same_tree(by_sorting, by_bins)
    monkeypatch.setattr(large_nodes, "BATCH_CELLS", 5000)
    one, several = (algorithms.CARTRegression(n_jobs=n_jobs, prune=None).learn(X, y) for n_jobs in (1, 3))
    assert_array_equal(one.routes.splits, several.routes.splits)
    assert_array_equal(one.stats, several.stats)


def test_few_rows_are_opened_even_on_noise_and_vague_bins_are_sorted(monkeypatch):
    opened, open_rows = [], RowBlock.open
    monkeypatch.setattr(RowBlock, "open", lambda block, own: opened.append(own["rows"].sum()) or open_rows(block, own))
    rng = np.random.default_rng(0)
    X, stump = rng.normal(size=(200_000, 10)), algorithms.CARTClassification(prune=None, max_depth=1)
    tree = stump.learn(X, X[:, 3] + rng.normal(size=len(X)) > 0)
    assert tree.routes.splits["feature"][0] == 3
    assert 0 < opened.pop() < X.size / 50
    noise = rng.integers(2, size=len(X))
    tree = stump.learn(X, noise)
    assert 0 < opened.pop() < X.size / 20
    monkeypatch.setattr(costs, "bins_for", lambda sample: 64)
    assert_same_tree(tree, stump.learn(X, noise))
    assert not opened


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "gamma", "poisson"])
def test_no_part_of_a_bin_gains_more_than_its_bound(criterion):
    rng, classifies = np.random.default_rng(0), OBJECTIVES[criterion].classifies
    for _ in range(40):
        n_classes, n_rows = int(rng.choice([2, 4])), int(rng.choice([5, 9, 30]))
        objective = OBJECTIVES[criterion](criterion, tuple(range(n_classes)), rng.uniform(0.5, 2, n_classes).tolist())
        y = rng.integers(n_classes, size=n_rows) + (0.0 if classifies or criterion == "poisson" else rng.random(n_rows))
        weights, exposure = rng.uniform(0.2, 3, n_rows), rng.uniform(0.5, 2, n_rows) ** (criterion == "poisson")
        here = (
            objective.criterion
            if classifies
            else objective.criterion._replace(value=weights @ y / (weights @ exposure))
        )
        rows = np.zeros((n_rows, here.n_sums()))
        for own, *row in zip(rows, weights, y, exposure, strict=True):
            here.add_row(own, np.uint64(0), *row)
        first = int(rng.integers(n_rows - 4))
        inside, pool, left = slice(first, first + 5), rows.sum(axis=0), rows[:first].sum(axis=0)
        moment = sum(map(here.moment, weights[inside], y[inside], exposure[inside]))
        bound = here.bound(pool, left, rows[inside].sum(axis=0), moment, np.empty((2, len(pool))))
        for chosen in itertools.product([0, 1], repeat=5):
            side = left + chosen @ rows[inside]
            if min(here.size(side), here.size(pool - side)) > 1e-9:
                assert here.impurity(pool) - here.impurity(side) - here.impurity(pool - side) <= bound + 1e-9


def two_columns(n_rows=1500):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    return rng, X, X[:, 0] + X[:, 1] / 2 + rng.normal(size=n_rows)


@pytest.mark.parametrize("kind", ["class weight", "exposure"])
def test_a_cut_may_lie_among_rows_that_have_no_mass(monkeypatch, kind):
    rng, X, _ = two_columns()
    zone, limits = np.digitize(X[:, 0], [-1.5, 0]), {"prune": None, "max_depth": 2, "min_samples_leaf": 300}
    if kind == "exposure":
        learner, y = algorithms.CARTRegression(criterion="poisson", **limits), rng.poisson(np.array([1, 0, 6])[zone])
        by_sorting, by_bins = both_ways(monkeypatch, learner, X, y, exposure=1.0 * (zone != 1))
    else:
        learner = algorithms.CARTClassification(class_weight={0: 1, 1: 0, 2: 1}, **limits)
        by_sorting, by_bins = both_ways(monkeypatch, learner, X, zone)
    assert (X[:, 0] <= by_sorting.routes.splits["threshold"][0]).sum() == 300
    assert_same_tree(by_sorting, by_bins)


def test_amounts_that_hardly_differ_still_bound_their_bins(monkeypatch):
    _, X, signal = two_columns()
    learner = algorithms.CARTRegression(criterion="gamma", prune=None, max_depth=2)
    by_sorting, by_bins = both_ways(monkeypatch, learner, X, 1e9 + signal)
    assert_array_equal(by_sorting.routes.splits["threshold"], by_bins.routes.splits["threshold"])


def test_small_amounts_are_not_subtracted_from_huge_ones(monkeypatch):
    _, X, signal = two_columns()
    learner = algorithms.CARTRegression(criterion="gamma", prune=None, max_depth=3)
    assert_same_tree(*both_ways(monkeypatch, learner, X, np.where(X[:, 1] > 1.5, 1e15, np.exp(2 * signal))))


def test_a_child_too_light_for_a_share_of_the_gaps_is_sent_none():
    binning = learn_binning(Schema((Feature("x", "number"),), True, "y", None), np.array([[0.0, 1]]), ANY_SUBSET)
    table, parent, children = Table([np.array([np.nan, 0, 1])]), np.zeros(1, GROWING_NODE), np.zeros(2, GROWING_NODE)
    labels = NodeRows(np.zeros(3), np.array([1, 1, 1e-20]), np.empty(0))
    rows = CodedRows(code_table(binning, table), np.arange(3, dtype=np.uint32), labels)
    parent["stop"], parent["n_children"], parent["missing_branch"], children["weight"] = 3, 2, EVERY_BRANCH, (1, 0)
    found = choose.Tests(np.zeros(1, TEST), np.empty(0, ITEM), np.zeros(1, np.int64))
    found.tests["kind"], block = CUT, RowBlock(table, binning, None, 0, rows, np.empty(0), np.empty(0))
    moved = send_down(block, parent, found, children, 9)
    assert [moved.row[start:stop].tolist() for start, stop in children[["start", "stop"]].tolist()] == [[0, 1], [2]]


def test_gaps_are_shared_out_in_a_column_whose_schema_has_forgotten_them(monkeypatch):
    """As it has when a tree that never tested the column is grown again on folds."""
    _, X, y = two_columns()
    X[::2, 0] = np.nan
    tree = algorithms.CARTRegression(prune=None, missing="fractional", max_depth=4).learn(X, y)
    sample = tree.labelled(X, y)
    features = tuple(Feature(feature.name, feature.kind) for feature in sample.schema.features)
    forgetful = replace(sample, schema=structs.replace(sample.schema, features=features))
    always_binned(monkeypatch, bin_cost=0)
    assert_same_tree(tree, Grower(forgetful, tree.settings).grow())

"""Columns whose bins hold many values, against the in-memory search that sorts them."""

import numpy as np
import pandas as pd
import pytest
from support.partitioned import assert_same_tree, partitioned
from support.tables import random_table

import hornbeam as hb
from hornbeam.fit.on_dask import block_growth, block_level, remote_level
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.frontier import Frontier
from hornbeam.fit.on_dask.remote_level import OpenedOnWorkers

N_ROWS = 3000
CUTS = [1, 400, 400, 2100]


def awkward_columns(rng):
    values = rng.normal(size=(7, N_ROWS))
    return pd.DataFrame(
        {
            "sorted": np.sort(values[0]),
            "infinite": np.where(abs(values[1]) > 1, values[1] * np.inf, values[1]),
            "tied": np.round(values[2] * 4),
            "zeros": np.where(values[3] > 0.5, values[3], 0.0 * values[3]),
            "vast": np.sign(values[4]) * 10.0 ** rng.uniform(-300, 300, N_ROWS),
            "close": 1 + np.round(values[5] * 30) * 2.0**-52,
            "gaps": np.where((np.arange(N_ROWS) > 2100) & (rng.random(N_ROWS) < 0.5), np.nan, values[6]),
            "single": rng.random(N_ROWS).astype(np.float32),
            "whole but one": np.append(rng.integers(40, size=N_ROWS - 1) * 7, 0.5),
        }
    )


@pytest.fixture
def asked(monkeypatch):
    """The rows of each request, with so low a limit on them that a small table needs narrowing."""
    requests, divide, gather = {"divided": [], "gathered": []}, OpenedOnWorkers.divide, OpenedOnWorkers.gather

    def dividing(self, intervals):
        requests["divided"].append(intervals["rows"].sum())
        return divide(self, intervals)

    def gathering(self):
        requests["gathered"].append(len((opened := gather(self)).value))
        return opened

    monkeypatch.setattr(OpenedOnWorkers, "divide", dividing)
    monkeypatch.setattr(OpenedOnWorkers, "gather", gathering)
    monkeypatch.setattr(block_growth, "MOST_OPENED", 500)
    return requests


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", "squared_error", "poisson", "gamma"])
def test_narrowed_intervals_give_the_in_memory_tree(criterion, seed, asked):
    rng = np.random.default_rng(seed)
    X = awkward_columns(rng)
    signal = (X.rank(pct=True).fillna(0.9) > rng.random(9)) @ rng.normal(size=9) * (seed % 3) + rng.normal(size=N_ROWS)
    y = {"squared_error": signal, "poisson": pd.Series(rng.poisson(np.exp(signal / 4))), "gamma": np.exp(signal / 4)}
    estimator = hb.CARTRegressor if criterion in y else hb.CARTClassifier if criterion == "gini" else hb.ID3Classifier
    model = estimator(
        criterion=criterion,
        prune=None,
        max_depth=3,
        max_bins=int(rng.choice([2, 4, 16])),
        missing=str(rng.choice(["learned", "fractional"])),
        threshold=str(rng.choice(["round", "observed"])),
    )
    columns = [y.get(criterion, pd.qcut(signal, 2 + seed % 2, labels=False))]
    columns += [pd.Series(rng.random(N_ROWS))] * int(rng.integers(2))
    assert_same_tree(model.fit(*partitioned(X, *columns, cuts=CUTS)).tree_, model.fit(X, *columns).tree_)
    assert asked["divided"]


@pytest.mark.parametrize(("bytes_a_row", "reads_a_level"), [(0, 1), (10**9, 2)])
def test_a_level_reads_the_values_once_unless_it_opens_too_many(bytes_a_row, reads_a_level, monkeypatch):
    """With several batches a level, rows in two nodes at once, and a column whose distinct values must be listed."""
    reads = []

    def noting(work):
        def noted(values, level, rules, nodes, *rest):
            reads.extend(nodes.places if isinstance(values, Block) else ())
            return work(values, level, rules, nodes, *rest)

        return noted

    for name in ("fetch_rows", "descended"):
        monkeypatch.setattr(block_level, name, noting(getattr(block_level, name)))
    monkeypatch.setattr(remote_level, "BYTES_A_ROW", bytes_a_row)
    monkeypatch.setattr(block_growth, "BATCH_BYTES", 1)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((600, 3))).mask(rng.random((600, 3)) < 0.1)
    y = X.sum(axis=1) > 1.4
    model = hb.CARTClassifier(prune=None, max_depth=3, max_bins=8, missing="fractional", cut_penalty=0.01)
    found = model.learn(*partitioned(X, y, cuts=[]))
    assert_same_tree(found, model.learn(X, y))
    assert (found.n_leaves, len(reads)) == (8, 7 * reads_a_level)


def test_on_pure_noise_few_rows_reach_the_driver_at_once(asked):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((40_000, 3))), pd.Series(rng.integers(2, size=40_000))
    model = hb.CARTClassifier(prune=None, max_depth=2, max_bins=16)
    assert_same_tree(model.fit(*partitioned(X, y, cuts=[9000])).tree_, model.fit(X, y).tree_)
    assert asked["divided"][0] > 5000
    assert max(asked["gathered"]) < 2000  # the limit, and one column of a node


def test_c45_charges_for_each_distinct_value():
    X, y = random_table(0, N_ROWS, gaps=0.1, kinds=["real", "real", "date", "text"])
    X, model = X.round({"real0": 2}), hb.C45Classifier(prune=None, max_depth=5, max_bins=16)
    found, expected = model.fit(*partitioned(X, y, cuts=CUTS)).tree_, model.fit(X, y).tree_
    assert_same_tree(found, expected)
    np.testing.assert_allclose(found.routes.splits["score"], expected.routes.splits["score"])


def test_c45_on_a_larger_table_takes_values_as_distinct(monkeypatch):
    monkeypatch.setattr(block_growth, "MOST_CELLS_TO_CHARGE", 0)
    X, y = random_table(0, N_ROWS, kinds=["real", "real", "text"])
    model = hb.C45Classifier(prune=None, max_depth=2)
    found, expected = model.fit(*partitioned(X, y, cuts=CUTS)).tree_, model.fit(X, y).tree_
    assert_same_tree(found, expected)
    np.testing.assert_allclose(found.routes.splits["score"], expected.routes.splits["score"], rtol=0.01)


@pytest.mark.parametrize(("seed", "max_leaves"), [(22, 14), (39, 9)])
def test_nodes_that_come_back_within_reach_find_their_rows(seed, max_leaves, monkeypatch):
    steps, descents = [], Frontier.descents

    def noted(*arguments):
        found = descents(*arguments)
        steps.append(len(found[0]))
        return found

    monkeypatch.setattr(Frontier, "descents", noted)
    X, y = random_table(seed, 200, kinds=["text", "text", "real", "text", "boolean"])
    model = hb.ID3Classifier(max_leaf_nodes=max_leaves)
    assert_same_tree(model.fit(*partitioned(X, y, cuts=[70])).tree_, model.fit(X, y).tree_)
    assert max(steps) > 1

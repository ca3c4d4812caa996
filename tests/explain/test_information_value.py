import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.tables import random_table

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification


def naive_information_value(column, y, weights):
    """With each row repeated as often as it weighs."""
    column, y = (each.loc[each.index.repeat(weights)].reset_index(drop=True) for each in (column, pd.Series(y)))
    if column.dtype.kind == "f" and column.nunique() > 10:
        column = (column.rank(method="min") - 1) * 10 // column.count()
    counts = pd.crosstab(column.astype(object).where(column.notna(), "gap").astype(str), y)
    shares = counts.add((counts == 0).any(axis=1) / 2, axis=0) / counts.sum()
    return ((shares.iloc[:, 0] - shares.iloc[:, 1]) * np.log(shares.iloc[:, 0] / shares.iloc[:, 1])).sum()


@pytest.mark.parametrize(("seed", "n_rows", "most_weight"), [(0, 40, 1), (1, 200, 1), (2, 90, 3)])
def test_information_values_match_a_cross_table(seed, n_rows, most_weight):
    X, y = random_table(seed, n_rows, classes=2, gaps=0.1, kinds=("real", "tied", "text", "real"))
    weights = np.random.default_rng(seed).integers(1, most_weight + 1, n_rows)
    learner = CARTClassification(prune=None, max_depth=1, weight_kind="counts", class_weight="balanced")
    tree = learner.learn(X, y, weights)
    for node, rows in ((0, np.full(n_rows, True)), (1, tree.apply(X) == 1)):
        found = hb.split_table(tree, X, y, node, sample_weight=weights)["information_value"]
        expected = [naive_information_value(X[name][rows], pd.Series(y)[rows], weights[rows]) for name in X]
        assert found.tolist() == approx(expected)


def test_information_value_is_for_two_classes_that_are_both_present():
    X, y = hb.datasets.load("loan")
    tree = ID3().learn(X, y)
    # Owners: 0 and 6, so half a row is added to each. The others: 6 and 3.
    expected = (0.5 / 6 - 6.5 / 9) * np.log((0.5 / 6) / (6.5 / 9)) + (1 - 1 / 3) * np.log(3)
    assert hb.split_table(tree, X, y)["information_value"][2] == approx(expected)
    assert hb.split_table(tree, X, y, 2)["information_value"].null_count() == 4
    X, y = hb.datasets.load("penguins")
    assert "information_value" not in hb.split_table(ID3(max_depth=1).learn(X, y), X, y).columns

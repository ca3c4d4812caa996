"""Conditions, read as their docstrings say, take every row where routing does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.general_trees import new_rows, random_tree
from support.tables import random_table
from support.trees import shares_by_node

import hornbeam as hb
from hornbeam.tree.conditions import Comparison, Membership, branch_conditions, conditions_in_order

KINDS = ("tied", "real", "text", "text", "ordered", "boolean")


def verdict(test, row):
    value = row[test.feature.name]
    if test.feature.kind == "date":
        value = np.nan if pd.isna(value) else (value - pd.Timestamp(0)).days
    elif test.feature.kind == "number":
        value = sum(coefficient * row[feature.name] for feature, coefficient in test.terms)
    if pd.isna(value) or (test.feature.kind == "category" and value not in test.feature.categories):
        return None
    if isinstance(test, Comparison):
        return (test.low is None or test.low < value) and (test.high is None or value <= test.high)
    if isinstance(test, Membership):
        return value in test.accepted if value in test.known else None
    return test.present


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "model",
    [
        hb.ID3Classifier(max_depth=4),
        hb.ID3Classifier(missing="learned"),
        hb.C45Classifier(),
        hb.CARTClassifier(prune=None),
        hb.CARTClassifier(prune=None, categorical_split="one_vs_rest"),
        hb.CARTClassifier(prune=None, missing="surrogate"),
        hb.CARTClassifier(prune=None, missing="fractional", max_depth=6),
    ],
    ids=repr,
)
def test_conditions_agree_with_routing_on_fresh_rows(model, seed):
    tree = model.fit(*random_table(seed, 100, gaps=0.15, kinds=KINDS)).tree_
    assert_conditions_route(tree, random_table(seed + 10, 80, gaps=0.3, kinds=KINDS)[0])


@pytest.mark.parametrize("seed", range(40))
def test_conditions_agree_with_routing_in_any_tree(seed):
    tree, X, _ = random_tree(seed, fractional=seed % 2 == 1)
    assert_conditions_route(tree, new_rows(tree, X))


def assert_conditions_route(tree, X):
    rows, shares = X.to_dict("records"), np.zeros((tree.n_nodes, len(X)))
    shares[0] = 1
    for node, condition in branch_conditions(tree).items():
        arriving = shares[tree.nodes["parent"][node]]
        for i in np.flatnonzero(arriving):
            decided = [answer for test in condition.tests if (answer := verdict(test, rows[i])) is not None]
            is_gap = pd.isna(rows[i][condition.test.feature.name])
            assert decided or condition.gaps_arrive or not is_gap
            undecided = condition.missing_share if is_gap else condition.unlisted_share
            shares[node, i] = arriving[i] * (decided[0] if decided else undecided)
    assert_allclose(shares, shares_by_node(tree, X))


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
def test_conditions_are_the_same_in_whatever_order_they_are_asked_for(missing):
    tree = hb.CARTClassifier(prune=None, missing=missing).fit(*random_table(0, 100, gaps=0.15, kinds=KINDS)).tree_
    in_order, on_demand = dict(conditions_in_order(tree)), branch_conditions(tree)
    assert list(in_order) == list(tree.preorder())[1:]
    assert {node: on_demand[node] for node in range(tree.n_nodes - 1, 0, -1)} == in_order
    assert 0 not in on_demand
    assert sorted(dict(conditions_in_order(tree, tree.depths < 2))) == [1, 2]

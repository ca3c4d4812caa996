import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.general_trees import age_bands, new_rows, random_tree
from support.recipes import RECIPES, slanted_table, table_for
from support.tables import random_table
from support.trees import shares_by_node

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification
from hornbeam.explain.rows import row_path


def reasons(learner, X, y, rows):
    return hb.explain_rows(learner.learn(X, y), rows)["reasons"].to_list()


@pytest.mark.parametrize("name", RECIPES)
def test_each_row_has_its_leaf_and_names_exactly_the_gaps_that_it_met(name):
    X, y = table_for(name, 4)
    tree = RECIPES[name].learn(X, y)
    table, shares = hb.explain_rows(tree, X), shares_by_node(tree, X)
    assert (table["leaf"].tolist(), table["prediction"].tolist()) == (tree.apply(X).tolist(), tree.predict(X).tolist())
    for row in table.itertuples():
        for reason in row.reasons.split("; "):
            named = [column for column in X if column in reason.partition(", ")[0]]
            assert ("is missing" in reason) == X.loc[row.row, named].isna().any()
    for row in range(5):
        steps, share = row_path(tree, X[row:])
        assert [tree.nodes["parent"][step.node] for step in steps] == [0, *(step.node for step in steps[:-1])]
        assert (steps[-1].node, share) == (table["leaf"][row], approx(shares[steps[-1].node, row]))


@pytest.mark.parametrize("seed", range(20))
def test_any_tree_explains_its_own_prediction(seed):
    tree, X, _ = random_tree(seed, fractional=seed % 2 == 1)
    rows = new_rows(tree, X)
    table, predictions = hb.explain_rows(tree, rows), tree.predict(rows)
    assert (table["leaf"].tolist(), table["prediction"].tolist()) == (tree.apply(rows).tolist(), predictions.tolist())
    if tree.is_classifier:
        assert table["probability"].tolist() == tree.predict_proba(rows)[predictions[:, None] == tree.classes].tolist()


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
def test_a_row_has_the_same_reasons_among_others_as_alone(missing):
    X, y = random_table(0, 60, gaps=0.25, kinds=("real", "text", "tied"))
    tree = CARTClassification(prune=None, missing=missing, max_depth=5).learn(X, y)
    together = hb.explain_rows(tree, X)["reasons"].tolist()
    assert together == [hb.explain_rows(tree, X[row : row + 1])["reasons"].item() for row in range(len(X))]
    assert sum("is missing" in reason for reason in together) > 10


def test_an_unseen_category_and_a_gap_each_have_their_reason():
    rows = {"age": [40, 40, None], "town": ["new", None, "a"]}
    assert hb.explain_rows(age_bands()[0], rows)["reasons"].to_list() == [
        "30 < age <= 45; town has a category that the test does not list, which goes with town in {a, b}",
        "30 < age <= 45; town is missing, which goes with town = c",
        "age is missing",
    ]


def test_conditions_are_merged_and_a_gap_goes_the_learned_way():
    found = reasons(CARTClassification(), {"age": [20, 40, 40, 40, 50]}, list("nyynn"), {"age": [41, None]})
    assert found == ["30 < age <= 45", "age is missing, which goes with 30 < age <= 45"]


def test_the_surrogate_that_decided_is_named():
    X = {"a": [1, 2, 3, 4, 5], "b": [9, 8, 2, 1, 0], "c": list("ppqqq")}
    rows = {"a": [None] * 3, "b": [7, None, None], "c": ["q", "q", None]}
    assert reasons(CARTClassification(missing="surrogate"), X, [0, 0, 1, 1, 1], rows) == [
        "a is missing, so by the surrogate b > 5 it counts as a <= 2.5",
        "a is missing, so by the surrogate c = q it counts as a > 2.5",
        "a is missing, which goes with a > 2.5",
    ]


def test_a_fractional_row_is_followed_to_its_heaviest_leaf():
    tree = ID3().learn({"x": [1] * 12 + [2] * 8}, ["p"] * 9 + ["q"] * 11)
    (row,) = hb.explain_rows(tree, {"x": [None]}).to_dicts()
    assert (row["leaf"], row["prediction"], row["probability"]) == (1, "q", 0.55)
    assert row["reasons"].startswith("x is missing, so a fractional split counts 60% of the row as x <= 1.5; this leaf")


def test_a_category_that_never_reached_the_node():
    X = {"x": [1, 1, 1, 2, 2, 2, 2], "c": list("aabaacc")}
    (found,) = reasons(CARTClassification(), X, [0, 0, 1, 2, 2, 2, 2], {"x": [1], "c": ["c"]})
    assert found == "x <= 1.5; c has a category that the test does not list, which goes with c in {a, c}"


def test_an_oblique_test():
    X, y = slanted_table()
    known, lacking = reasons(CARTClassification(prune=None, oblique=True, max_depth=1), X, y, X[:2].assign(b=[0, None]))
    assert "·" in known and "missing" not in known
    assert lacking.startswith("a value in ") and "is missing" in lacking


def test_one_leaf_and_no_rows():
    tree = ID3().learn(pd.DataFrame({"x": [1.0]}), ["p"])
    assert hb.explain_rows(tree, np.ones((1, 1)))["reasons"].to_list() == ["the tree has no tests"]
    assert len(hb.explain_rows(tree, pd.DataFrame({"x": []}))) == 0

import re
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.general_trees import age_bands, gaps_apart, new_rows, random_tree
from support.recipes import RECIPES, slanted_table, table_for
from support.trees import shares_by_node

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification, CARTRegression
from hornbeam.explain.rules import node_rules


def meets(rule, X, tree=None):
    """Read a printed rule as a person would. With the `tree`, X may hold the unseen category "new"."""
    met = np.ones(len(X), bool)
    for clause in [] if rule == "always" else rule.split(" and "):
        clause, _, gaps = clause.strip("()").partition(" or ")
        low, name, sign, rest = re.fullmatch(r"(?:(\S+) < )?(.+?) (<=|>|=|!=|in|is) (.+)", clause).groups()
        column = X[name] if name in X else X.eval(name.replace("·", "*"))
        is_new = column.astype(str) == "new"
        if sign == "is":
            holds, gaps = column.notna() & (rest == "present"), f"{rest} {gaps}"
        elif sign in ("<=", ">"):
            number = pd.Timestamp if name.startswith("date") else float
            holds = column <= number(rest) if sign == "<=" else column > number(rest)
            holds &= column > number(low) if low else True
        else:
            holds = column.notna() & (column.astype(str).isin(rest.strip("{}").split(", ")) != (sign == "!="))
        if is_new.any():
            is_named = re.search(rf"{name} (is present|[^()\n]*unseen)", printed(tree))
            holds = holds.mask(is_new, bool(re.search("unseen|present" if is_named else "missing", gaps)))
        met &= (holds | (column.isna() & ("missing" in gaps))).to_numpy(bool)
    return met


@cache
def printed(tree):
    return "\n".join(node_rules(tree).values())


def texts(learner, X, y):
    return [rule.rule for rule in hb.rules(learner.learn(X, y))]


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("seed", range(3))
def test_the_printed_rules_cover_every_row_once_and_predict_as_the_model_does(name, seed):
    X, y = table_for(name, seed, 80, gaps=0.1)
    tree = RECIPES[name].learn(X, y)
    if tree.settings.missing == "learned":
        X = X.apply(lambda column: column.sample(frac=1, random_state=len(column.name)).reset_index(drop=True))
    else:
        X = X.dropna()
    rules = hb.rules(tree)
    covered = np.array([meets(rule.rule, X) for rule in rules])
    assert len(rules) == tree.n_leaves and len(X) > 20
    assert (covered.sum(axis=0) == 1).all()
    assert [rules[place].leaf for place in covered.argmax(axis=0)] == tree.apply(X).tolist()
    assert [rules[place].prediction for place in covered.argmax(axis=0)] == tree.predict(X).tolist()


@pytest.mark.parametrize("name", ["cart", "id3 ratio, learned", "regression"])
def test_the_rule_of_an_inner_node_picks_out_its_rows(name):
    X, y = table_for(name, 5)
    tree = RECIPES[name].learn(X, y)
    shares = shares_by_node(tree, X)
    for node, rule in node_rules(tree).items():
        assert (meets(rule, X) == shares[node]).all()


def test_the_rules_of_any_tree_pick_out_their_rows():
    cases = [case for case in map(random_tree, range(60)) if not case[0].nodes["n_surrogates"].any()]
    assert len(cases) > 10
    for tree, X, _ in cases:
        rows = new_rows(tree, X)
        for rule in hb.rules(tree):
            assert (meets(rule.rule, rows, tree) == (tree.apply(rows) == rule.leaf)).all(), rule.rule
            assert rule.prediction == tree.predictions[rule.leaf]


def test_intervals_and_unseen_categories():
    assert [rule.rule for rule in hb.rules(age_bands()[0])] == [
        "age <= 30",
        "30 < age <= 45 and (town in {a, b} or unseen)",
        "30 < age <= 45 and (town = c or missing)",
        "30 < age <= 45 and town in {d, e}",
        "age > 45",
        "age is missing",
    ]
    assert [rule.rule for rule in hb.rules(gaps_apart())] == ["x is present", "x is missing"]


def test_oblique_rules_pick_out_their_rows():
    X, y = slanted_table()
    X.loc[::9, "a"] = None
    tree = RECIPES["cart oblique"].learn(X, y)
    assert "·" in str(hb.rules(tree))
    for rule in hb.rules(tree):
        assert (meets(rule.rule, X) == (tree.apply(X) == rule.leaf)).all()


def test_they_print_and_convert():
    rules = hb.rules(CARTClassification().learn({"age": [20, 40, 40, 40, 50]}, pl.Series("ok", list("nyynn"))))
    assert str(rules).splitlines() == [
        "[1] if age <= 30 then ok = n  (y: 0% = 0 of 1 row; 20% of all, lift 0)",
        "[3] if 30 < age <= 45 then ok = y  (y: 67% = 2 of 3 rows; 60% of all, lift 1.7)",
        "[4] if age > 45 then ok = n  (y: 0% = 0 of 1 row; 20% of all, lift 0)",
        "In a column that had no gaps in training, a missing value takes the largest branch.",
    ]
    event = {"event_probability": 2 / 3, "rate": 2 / 3, "event_rows": 2, "lift": 5 / 3}
    assert rules[1].event_figures == pytest.approx(event)
    expected = {"leaf": 3, "rule": "30 < age <= 45", "prediction": "y", "rows": 3, "support": 0.6}
    assert rules.to_frame().row(1, named=True) == pytest.approx(expected | event | {"confidence": 2 / 3})


def test_only_categories_that_can_reach_a_leaf_are_listed():
    X = pd.DataFrame({"grade": pd.Categorical(list("AABBCC"), ordered=True)})
    assert texts(CARTRegression(), X, [1, 1, 2, 2, 9, 9]) == ["grade = A", "grade = B", "grade = C"]


def test_a_smoothed_rule_gives_the_rows_own_mean():
    rules = hb.rules(CARTRegression(prune=None, smoothing=2).learn({"x": [1, 1, 2, 2]}, [0, 0, 8, 8]))
    assert str(rules[0]) == "[1] if x <= 1.5 then y = ~2  (2 rows, support 50%, mean 0, sd 0)"


def test_a_split_on_gaps_alone():
    assert texts(CARTClassification(), {"x": [4, 5, None, None]}, [0, 0, 1, 1]) == ["x is present", "x is missing"]


def test_counts_are_true_under_class_weights():
    (rule,) = hb.rules(CARTClassification(class_weight={1: 9}).learn({"x": [1] * 4}, [0, 0, 0, 1]))
    assert str(rule) == "[0] always y = 1  (class 1: 75% weighted, 1 of 4 rows)"
    assert (rule.support, rule.confidence) == (1, 0.25)


def test_fractional_rules_give_the_share_of_a_gap():
    rules = hb.rules(ID3().learn(*hb.datasets.load("watermelon2_missing")))
    assert (
        next(rule for rule in rules if rule.rule == "纹理 = 清晰 and 根蒂 = 蜷缩").if_missing == "纹理: 47%; 根蒂: 63%"
    )
    assert "missing" in str(rules).splitlines()[-1]


def test_surrogates_are_listed_once():
    X = {"a": [1, 2, 3, 4, 5, None], "b": [9, 8, 2, 1, 0, None]}
    lines = str(hb.rules(CARTClassification(missing="surrogate").learn(X, [0, 0, 1, 1, 1, 1]))).splitlines()
    assert lines[0].startswith("[1] if a <= 2.5 or by surrogate then y = 0")
    assert lines[-1] == "[0] a <= 2.5? if missing, ask b > 5; with none known, no"


def test_a_tree_5000_deep():
    X, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    tree = CARTClassification(prune=None).learn(X, y)
    assert tree.depth == 5000
    assert hb.rules(tree)[2500].rule == "2499.5 < x0 <= 2500.5"
    assert hb.explain_rows(tree, X[4999:])["reasons"][0] == "4998.5 < x0 <= 4999.5"
    assert hb.split_table(tree, X[4990:], y[4990:], tree.n_nodes - 3)["split"].to_list() == ["<= 4999.5"]

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.general_trees import criterion_case, new_rows, random_tree
from support.recipes import RECIPES, slanted_table, table_for

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification

ENDS = ("threshold", "low", "high")


def holds(test, row):
    """None where a value is missing."""
    if any(pd.isna(row[name]) for name in test.get("coefficients") or [test["feature"]]):
        return None
    if "categories" in test:
        return row[test["feature"]] in test["categories"]
    if test["operator"].startswith("is"):
        return test["operator"] == "is present" and row.get(test.get("feature")) != "new"
    value = row[test["feature"]] if "feature" in test else sum(row[n] * c for n, c in test["coefficients"].items())
    ends = {key: pd.Timestamp(end) if isinstance(end, str) else end for key, end in test.items() if key in ENDS}
    if test["operator"] == "in interval":
        return ends["low"] < value <= ends["high"]
    return (value > ends["threshold"]) == (test["operator"] == ">")


def leaf_of(node, row):
    while "children" in node:
        branches = [(child, child["condition"]) for child in node["children"]]
        found = [child for child, condition in branches if holds(condition, row)]
        for rank in range(len(branches[0][1]["surrogates"])):
            found += [child for child, condition in branches if not found and holds(condition["surrogates"][rank], row)]
        share = "missing_share" if pd.isna(row.get(node["split"].get("feature"))) else "unlisted_share"
        (node,) = found or [child for child, condition in branches if condition[share] == 1]
    return node


@pytest.mark.parametrize("name", [*RECIPES, "slanted"])
def test_the_data_alone_predicts_as_the_model_does(name):
    X, y = slanted_table() if name == "slanted" else table_for(name, 6, gaps=0.1)
    tree = RECIPES.get(name, RECIPES["cart oblique"]).learn(X, y)
    root = json.loads(json.dumps(hb.to_dict(tree), allow_nan=False))
    X = X if tree.settings.missing == "learned" else X.dropna()
    leaves = [leaf_of(root, row) for row in X.to_dict("records")]
    assert [leaf["node"] for leaf in leaves] == tree.apply(X).tolist()
    assert [leaf["prediction"] for leaf in leaves] == tree.predict(X).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_data_of_any_tree_predicts_as_it_does(seed):
    tree, X, _ = random_tree(seed)
    root, rows = json.loads(json.dumps(hb.to_dict(tree), allow_nan=False)), new_rows(tree, X)
    leaves = [leaf_of(root, row) for row in rows.to_dict("records")]
    assert [leaf["node"] for leaf in leaves] == tree.apply(rows).tolist()
    assert [leaf["prediction"] for leaf in leaves] == tree.predict(rows).tolist()


def test_a_rate_comes_with_its_count_and_exposure():
    tree, _, y, years = criterion_case("poisson")
    root = hb.to_dict(tree)
    assert (root["estimate"], root["exposure"]) == ("rate", "years")
    assert root["details"] == approx({"count": y.sum(), "exposure": years.sum()})


def test_each_split_has_its_score():
    root = hb.to_dict(ID3().learn(*hb.datasets.load("loan")))
    assert (root["classes"], root["counts"], root["impurity"]) == (["否", "是"], [6, 9], approx(0.970951))
    assert root["split"] == {"feature": "有自己的房子", "score": approx(0.419973)}
    assert root["children"][0]["split"] == {"feature": "有工作", "score": approx(0.918296)}


def test_a_deep_tree():
    node, depth = hb.to_dict(CARTClassification(prune=None).learn(np.arange(1500)[:, None], np.arange(1500) % 2)), 0
    while "children" in node:
        node, depth = node["children"][1], depth + 1
    assert depth == 1499

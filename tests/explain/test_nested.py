import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.recipes import RECIPES, slanted_table, table_for

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification


def holds(test, row):
    """None where a value is missing."""
    if any(pd.isna(row[name]) for name in test.get("coefficients") or [test["feature"]]):
        return None
    if "categories" in test:
        return row[test["feature"]] in test["categories"]
    if "threshold" not in test:
        return test["operator"] == "is present"
    value = row[test["feature"]] if "feature" in test else sum(row[n] * c for n, c in test["coefficients"].items())
    threshold = pd.Timestamp(test["threshold"]) if isinstance(test["threshold"], str) else test["threshold"]
    return (value > threshold) == (test["operator"] == ">")


def leaf_of(node, row):
    while "children" in node:
        (node,) = [child for child in node["children"] if holds(child["condition"], row)] or [
            child for child in node["children"] if child["condition"]["missing_share"] == 1
        ]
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

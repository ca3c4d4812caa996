"""The scores and trees of Li Hang's chapter 5 and Zhou Zhihua's chapter 4."""

import json
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.tree.conditions import Membership, branch_conditions

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text(encoding="utf-8"))
ZHOU_C45 = hb.ID3Classifier(criterion="filtered_gain_ratio")
BOOK_CART = hb.CARTClassifier(prune=None, categorical_split="one_vs_rest")


def close(value):
    return pytest.approx(value, abs=1e-6)


def load(name):
    X, y = hb.datasets.load(name.removesuffix("_alpha"))
    return X.select(EXPECTED[name].get("features", X.columns)), y


def assert_tree_is(tree, figure):
    conditions = branch_conditions(tree)
    for node, expected in (waiting := [(0, figure)]):
        if tree.is_classifier:
            assert tree.stats[node].tolist() == close(expected["counts"])
        else:
            assert (tree.weight[node], tree.weight[node] * tree.impurity[node]) == close(
                (expected["n"], expected["sse"])
            )
        assert len(tree.children(node)) == len(expected.get("children", ()))
        if tree.is_leaf[node]:
            assert tree.predictions[node] == close(expected.get("class", expected.get("value")))
        for child in tree.children(node):
            test = conditions[child].test
            assert test.feature.name == expected["feature"]
            if not isinstance(test, Membership):
                ((branch, threshold),) = test.bounds
                assert threshold == expected["threshold"]
            elif "equals" in expected:
                branch = "==" if test.accepted == (expected["equals"],) else "!="
            else:
                (branch,) = test.accepted
            waiting.append((child, expected["children"][branch]))


@pytest.mark.parametrize("name", ["loan", "watermelon2", "watermelon3"])
def test_root_measures(name):
    X, y = load(name)
    assert (hb.entropy(y), hb.gini(y)) == close((EXPECTED[name]["entropy"], EXPECTED[name]["gini"]))
    for feature, scores in EXPECTED[name]["root"].items():
        x = X[feature] <= scores["threshold"] if "threshold" in scores else X[feature]
        assert hb.conditional_entropy(x, y) == close(scores["conditional_entropy"])
        assert hb.information_gain(x, y) == close(scores["gain"])
        assert hb.entropy(x) == close(scores["split_info"])
        assert hb.gain_ratio(x, y) == close(scores["gain_ratio"])
        assert hb.gini_index(x, y) == close(scores["gini_index"])


def test_root_measures_with_gaps():
    X, y = load("watermelon2_missing")
    for feature, scores in EXPECTED["watermelon2_missing"]["root"].items():
        assert hb.conditional_entropy(X[feature], y) == close(scores["conditional_entropy"])
        assert hb.information_gain(X[feature], y) == close(scores["gain"])
        assert hb.gain_ratio(X[feature], y) == close(scores["gain_ratio_missing_as_branch"])


@pytest.mark.parametrize("name", ["loan", "watermelon2", "watermelon3", "watermelon2_missing"])
def test_the_engine_gives_each_column_the_books_score(name):
    X, y = load(name)
    for feature, scores in EXPECTED[name]["root"].items():
        for criterion in ("gain", "gain_ratio"):
            tree = hb.ID3Classifier(criterion=criterion).fit(X.select(feature), y).tree_
            expected = scores.get(criterion, scores.get("gain_ratio_missing_as_branch"))
            assert tree.routes.splits["score"][0] == close(expected)


@pytest.mark.parametrize(
    ("name", "figure", "model"),
    [
        ("loan", "id3", hb.ID3Classifier()),
        ("loan", "c45", hb.ID3Classifier(criterion="gain_ratio")),
        ("loan", "c45", hb.C45Classifier()),
        ("loan", "cart", hb.CARTClassifier()),
        ("loan", "cart", BOOK_CART),
        ("watermelon2", "figure_4_4", hb.ID3Classifier()),
        ("watermelon2", "c45", ZHOU_C45),
        ("watermelon2", "cart", BOOK_CART),
        ("watermelon3", "figure_4_8", hb.ID3Classifier()),
        ("watermelon3", "c45", ZHOU_C45),
        ("watermelon3", "cart", BOOK_CART),
        ("watermelon2_missing", "figure_4_9", hb.ID3Classifier()),
        ("watermelon3_alpha", "figure_4_10", hb.ID3Classifier()),
        ("watermelon3_alpha", "figure_4_10", hb.CARTClassifier(criterion="entropy")),
        ("watermelon3_alpha", "cart", hb.CARTClassifier()),
    ],
)
def test_trees(name, figure, model):
    expected = EXPECTED[name][figure]
    model.fit(*load(name))
    assert_tree_is(model.tree_, expected["tree"])
    assert (model.get_n_leaves(), model.get_depth()) == (expected["n_leaves"], expected["depth"])


def test_figure_4_9_predicts_rows_with_gaps():
    cases = EXPECTED["watermelon2_missing"]["prediction"]["cases"]
    model = hb.ID3Classifier().fit(*load("watermelon2_missing"))
    probabilities = model.predict_proba(pl.DataFrame([case["row"] for case in cases]))
    assert probabilities[:, 1].tolist() == close([case["probability_of_是"] for case in cases])


@pytest.mark.parametrize("stop", [{"min_impurity_decrease": 0.02}, {"max_leaf_nodes": 6}])
def test_exercise_5_2(stop):
    exercise = EXPECTED["regression"]["exercise_5_2"]
    model = hb.CARTRegressor(**stop).fit(*load("regression"))
    assert_tree_is(model.tree_, exercise["tree"])
    assert model.predict([[5.3]]) == close(exercise["prediction_at_5_3"]["midpoint_thresholds"])

    tree = model.set_params(threshold="observed").fit(*load("regression")).tree_
    assert sorted(tree.routes.splits["threshold"][~tree.is_leaf]) == exercise["thresholds_at_data_values"]
    assert tree.predict([[5.3]]) == close(exercise["prediction_at_5_3"]["data_value_thresholds"])


@pytest.mark.parametrize("case", EXPECTED["regression"]["tolS_tolN"]["cases"])
def test_least_decrease_with_least_leaf(case):
    X, y = load("regression")
    model = hb.CARTRegressor(min_impurity_decrease=case["tolS"] / len(y), min_samples_leaf=case["tolN"]).fit(X, y)
    assert sorted(set(model.predict(X))) == close(case["leaf_values"])

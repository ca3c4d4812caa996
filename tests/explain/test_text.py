import re

import pandas as pd
import pytest
from support.general_trees import age_bands
from support.tables import random_table

import hornbeam as hb
from hornbeam.algorithms import CARTClassification, CARTRegression
from hornbeam.explain.text import summary_text

NAN = float("nan")


def text_of(x, y, name="x", **parameters):
    return hb.to_text(hb.CARTClassifier(prune=None, **parameters).fit({name: x}, y))


def test_the_loan_tree():
    assert hb.to_text(hb.ID3Classifier().fit(*hb.datasets.load("loan"))).splitlines() == [
        "[0] 类别  (否: 40% = 6 of 15 rows)",
        "├─ [1] 有自己的房子 = 否  (否: 67% = 6 of 9 rows; 60% of all, lift 1.7)",
        "│  ├─ [3] 有工作 = 否 → 否  (否: 100% = 6 of 6 rows; 40% of all, lift 2.5)",
        "│  └─ [4] 有工作 = 是 → 是  (否: 0% = 0 of 3 rows; 20% of all, lift 0)",
        "└─ [2] 有自己的房子 = 是 → 是  (否: 0% = 0 of 6 rows; 40% of all, lift 0)",
        "A missing or unlisted value goes down every branch, in proportion to their rows.",
    ]


@pytest.mark.parametrize("more", [{}, {"smoothing": 2}, {"weight_kind": "sampling"}], ids=str)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_line_has_its_own_nodes_figures(classes, more):
    X, y = random_table(0, 50, classes=classes, kinds=("real", "tied"))
    learner = (CARTClassification if classes else CARTRegression)(prune=None, **more)
    tree = learner.learn(X, y, [1, 2] * 25)
    figures = re.findall(r"\[(\d+)\] .*?(→ .*)?  \((.*)\)$", hb.to_text(tree), re.M)
    assert sorted((int(node), bool(arrow), text) for node, arrow, text in figures) == [
        (node, tree.is_leaf[node], summary_text(tree, node)) for node in range(tree.n_nodes)
    ]


def test_a_regression_tree_cut_short():
    model = hb.CARTRegressor().fit({"x": [1, 2, 3, NAN]}, [0, 2, 10, 10])
    assert hb.to_text(model, max_depth=1).splitlines() == [
        "[0] y  (4 rows; mean 5.5, sd 4.555)",
        "├─ [1] x <= 2.5 …  (2 rows; mean 1, sd 1)",
        "└─ [2] x > 2.5 or missing → 10  (2 rows; mean 10, sd 0)",
    ]


def test_means_keep_the_digits_that_tell_them_apart():
    assert "→ 1000000001 " in hb.to_text(hb.CARTRegressor().fit([[1], [2]], [1e9, 1e9 + 1]))


def test_a_split_on_gaps_alone():
    text = text_of([4, 5, NAN, NAN], [0, 0, 1, 1])
    assert "x is present → 0" in text
    assert "x is missing → 1" in text


def test_intervals_groups_and_a_child_for_gaps():
    lines = hb.to_text(age_bands()[0]).splitlines()[1:]
    assert [line.partition("] ")[2].partition("  (")[0] for line in lines] == [
        "age <= 30 → bad",
        "30 < age <= 45",
        "town in {a, b} or unlisted → ok",
        "town = c or missing → bad",
        "town in {d, e} → bad",
        "age > 45 → ok",
        "age is missing → ok",
    ]


def test_missing_is_said_only_where_a_gap_can_arrive():
    text = text_of([1, 2, 3, 4, 5, NAN], [0, 1, 2, 2, 2, 2])
    assert "x > 2.5 or missing" in text
    assert "x <= 1.5 → 0" in text


def test_counts_are_true_under_class_weights():
    assert "(class 1: 50% weighted, 1 of 4 rows)" in text_of([1] * 4, [0, 0, 0, 1], class_weight="balanced")
    assert "0: 2 = 33%, 1: 1 = 33%, 2: 1 = 33% weighted)" in text_of([1] * 4, [0, 0, 1, 2], class_weight="balanced")


def test_a_smoothed_rate_is_marked_and_stands_beside_the_true_count():
    assert "(class 1: ~75%, 2 of 2 rows; 50% of all, lift 2)" in text_of([1, 1, 2, 2], [0, 0, 1, 1], smoothing=2)
    text = text_of([1, 1, 2, 2], [0, 0, 1, 2], smoothing=2)
    assert "(4 rows; 0: 2 = 50%," in text and "(2 rows; 0: 2 ~75%)" in text
    assert text.count("smoothed") == 1


def test_a_named_event_leads_among_many_classes():
    assert "(c: 25% = 1 of 4 rows)" in text_of([1, 2, 3, 4], list("aabc"), event="c")


@pytest.mark.parametrize(("rows", "shown"), [(200, "0.5%"), (3000, "0.033%"), (19, "5.3%")])
def test_small_rates_keep_two_digits(rows, shown):
    assert f"(class 1: {shown} = 1 of " in text_of([1] * rows, [1] + [0] * (rows - 1))


def test_a_poisson_leaf_gives_its_rate_once():
    model = hb.CARTRegressor(criterion="poisson").fit({"x": [1, 1, 1, 2, 2, 2]}, [1, 0, 0, 3, 3, 1])
    assert "→ 0.333  (3 rows; count 1, exposure 3)" in hb.to_text(model)


def test_only_categories_that_can_reach_a_node_are_listed():
    X = {"x": pd.Series(pd.Categorical(list("AABBCC"), ordered=True))}
    assert "x = B → 2 " in hb.to_text(hb.CARTRegressor().fit(X, [1, 1, 2, 2, 9, 9]))


def test_empty_branches_and_fractional_rows():
    text = hb.to_text(hb.ID3Classifier().fit(*hb.datasets.load("watermelon2_missing")))
    assert "色泽 = 浅白 → 是  (no rows)" in text
    assert "色泽 = 乌黑 → 是  (是: 100% = 0.2 of 0.2 rows; " in text


def test_surrogates_are_shown():
    model = hb.CARTClassifier(missing="surrogate").fit({"a": [1, 2, 3, 4], "b": [8, 7, 6, 5]}, [0, 0, 1, 1])
    assert "if missing, ask b > 6.5; with none known, yes" in hb.to_text(model)


@pytest.mark.parametrize("name", ["R&D<5", r"C:\New", 'a"b', "</script>", "房产"])
def test_names_are_shown_as_typed(name):
    text = text_of(["O'Neil", "a b"], [0, 1], name)
    assert f"{name} = O'Neil " in text
    assert f"{name} = a b " in text


@pytest.mark.parametrize(
    ("category", "shown"),
    [
        ("", '""'),
        ("a,b", '"a,b"'),
        ("missing", '"missing"'),
        ("a or missing", '"a or missing"'),
        ('a", "b', '"a"", ""b"'),
        ("a\n\x1b[2J", r"a\n\x1b[2J"),
    ],
)
def test_a_category_cannot_pass_for_other_words(category, shown):
    assert f"x = {shown} → 1" in text_of(["z", "z", category], [0, 0, 1])


def test_an_unfitted_model():
    with pytest.raises(hb.HornbeamError, match="not fitted yet"):
        hb.to_text(hb.ID3Classifier())

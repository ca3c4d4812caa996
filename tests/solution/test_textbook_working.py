"""The working holds the textbooks' values: every figure, each node's counts, the ties and the pruning steps."""

import functools
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from support.printed_formulas import check_formulas, text_formulas

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification, CARTRegression

BOOK = json.loads((Path(__file__).parents[1] / "textbook" / "expected.json").read_text(encoding="utf-8"))
DIGITS = 7
ALPHA = ("密度", "含糖率")
LEARNERS = {
    "gain": ID3(),
    "ratio": ID3(criterion="filtered_gain_ratio"),
    "gini": ID3(criterion="gini"),
    "cart": CARTClassification(categorical_split="one_vs_rest", prune=None),
    "oblique": CARTClassification(oblique=True, prune=None),
    "full": CARTRegression(prune=None),
    "six": CARTRegression(prune=None, min_impurity_decrease=0.02),
    "six observed": CARTRegression(prune=None, min_impurity_decrease=0.02, threshold="observed"),
}


def text_of(tree, X, y, **more):
    text = str(hb.working(tree, X, y, digits=DIGITS, **more))
    assert check_formulas(text_formulas(text), DIGITS)
    return text


def worked(table, learner, columns=None, **more):
    X, y = hb.datasets.load(table)
    X = X.select(columns) if columns else X
    return text_of(LEARNERS.get(learner, learner).learn(X, y), X, y, **more)


once = functools.cache(worked)


def every_score(table, node=0):
    return "\n\n".join(once(table, learner, node=node) for learner in ("ratio", "gini"))


def numbered_melons():
    X, y = hb.datasets.load("watermelon2")
    X = X.with_row_index("编号").cast(pl.String)
    return text_of(LEARNERS["ratio"].learn(X, y), X, y, node=0)


def held_out(case, prune):
    X, y = hb.datasets.load("watermelon2")
    X, own = X.select(BOOK["holdout"][case]["columns"]), BOOK["holdout"]
    train, check = (np.array(own[rows]) for rows in ("train_rows", "validation_rows"))
    checks = {"X_val": X[check - 1], "y_val": y[check - 1]}
    learner = ID3(prune=prune, event="是" if own[case]["tie_class"] == "是" else None)
    tree = learner.learn(X[train - 1], y[train - 1], **(checks if prune else {}))
    return text_of(tree, X[train - 1], y[train - 1], **checks, row_numbers=train, row_numbers_val=check)


def t4():
    X, y, counts = {"leaf": list("aabbc")}, list("pqpqq"), [6, 3, 3, 2, 2]
    tree = ID3().learn(X, y, counts)
    return "\n\n".join(text_of(tree, X, y, sample_weight=counts, prune=name) for name in ("pep", "mep"))


def with_prices(table, name):
    alphas = [case["alpha"] for case in BOOK["entropy_loss_pruning"][name]["cases"]]
    pruners = [hb.EntropyLoss(alpha, greedy) for alpha in (0, *alphas) for greedy in (False, True)]
    return "\n\n".join(worked(table, "gain", prune=pruner) for pruner in pruners)


def slanted_by_entropy():
    """The Gini tree has the best line by either measure, and the book gives its gain."""
    X, y = hb.datasets.load("watermelon3")
    tree = LEARNERS["oblique"].learn(X := X.select(ALPHA), y)
    return text_of(hb.refit(replace(tree, settings=structs.replace(tree.settings, criterion="entropy")), X, y), X, y)


def predictions():
    rows = [case["row"] for case in BOOK["watermelon2_missing"]["prediction"]["cases"]]
    return worked("watermelon2_missing", "gain", X_new=pl.DataFrame(rows).cast(pl.String), node=0)


def harrington(number):
    case = BOOK["regression"]["tolS_tolN"]["cases"][number]
    limits = {"min_impurity_decrease": case["tolS"] / 10, "min_samples_leaf": case["tolN"]}
    return worked("regression", CARTRegression(prune=None, **limits))


def path(table, learner, columns=None, risk="impurity"):
    return worked(table, learner, columns, prune=hb.CostComplexity(alpha=0, risk=risk))


HOLDOUTS = {
    "unpruned": None,
    "pre_pruned": "early",
    "post_pruned_strict": hb.ReducedError(ties="keep"),
    "post_pruned_when_equal": "rep",
}
# Each value of expected.json belongs to the longest of these paths that leads to it.
CASES = {
    "loan": (every_score, "loan"),
    "loan/gini_index_one_vs_rest": (once, "loan", "cart"),
    "loan/second_level": (every_score, "loan", 1),
    "loan/id3": (once, "loan", "gain"),
    "loan/c45": (once, "loan", "ratio"),
    "loan/cart": (once, "loan", "cart"),
    "watermelon2": (every_score, "watermelon2"),
    "watermelon2/gini_index_one_vs_rest": (once, "watermelon2", "cart"),
    "watermelon2/row_number_as_category": (numbered_melons,),
    "watermelon2/second_level": (every_score, "watermelon2", 2),
    "watermelon2/figure_4_4": (once, "watermelon2", "gain"),
    "watermelon2/c45": (once, "watermelon2", "ratio"),
    "watermelon2/cart": (once, "watermelon2", "cart"),
    "holdout": (held_out, "book", None),
    **{
        f"holdout/{case}/{name}": (held_out, case, prune)
        for case in ("book", "book_columns_default_ties", "file_columns_default_ties")
        for name, prune in HOLDOUTS.items()
    },
    "watermelon3": (every_score, "watermelon3"),
    "watermelon3/figure_4_8": (once, "watermelon3", "gain"),
    "watermelon3/c45": (once, "watermelon3", "ratio"),
    "watermelon3/cart": (once, "watermelon3", "cart"),
    "watermelon2_missing": (every_score, "watermelon2_missing"),
    "watermelon2_missing/second_level_gain": (once, "watermelon2_missing", "gain"),
    "watermelon2_missing/figure_4_9": (once, "watermelon2_missing", "gain"),
    "watermelon2_missing/prediction": (predictions,),
    "watermelon3_alpha/figure_4_10": (once, "watermelon3", "gain", ALPHA),
    "watermelon3_alpha/cart": (once, "watermelon3", "cart", ALPHA),
    "watermelon3_alpha/figure_4_13": (slanted_by_entropy,),
    "watermelon3_alpha/all_straight_lines": (slanted_by_entropy,),
    "watermelon3_alpha/all_straight_lines/best_root_gini_index": (once, "watermelon3", "oblique", ALPHA),
    "regression": (once, "regression", "full"),
    "regression/exercise_5_2": (once, "regression", "six"),
    "regression/exercise_5_2/stopping_rules": (path, "regression", "full"),
    "regression/exercise_5_2/thresholds_at_data_values": (once, "regression", "six observed"),
    **{f"regression/tolS_tolN/cases/{number}": (harrington, number) for number in range(8)},
    "pep_mep/t4": (t4,),
    "pep_mep/figure_4_4_pep": (functools.partial(worked, prune="pep"), "watermelon2", "gain"),
    "pep_mep/figure_4_4_mep": (functools.partial(worked, prune="mep"), "watermelon2", "gain"),
    "entropy_loss_pruning/loan_id3": (with_prices, "loan", "loan_id3"),
    "entropy_loss_pruning/figure_4_4": (with_prices, "watermelon2", "figure_4_4"),
    "cost_complexity/regression_full_tree": (path, "regression", "full"),
    "cost_complexity/loan_cart_gini": (path, "loan", "cart"),
    "cost_complexity/watermelon3_alpha_cart_gini": (path, "watermelon3", "cart", ALPHA),
    "cost_complexity/figure_4_10_entropy": (path, "watermelon3", "gain", ALPHA),
    "cost_complexity/figure_4_10_misclassification": (path, "watermelon3", "gain", ALPHA, "error"),
}
# What no one tree's working can hold.
NOT_IN_A_WORKING = re.compile(
    "^conventions|/figures/|/example$|/tolS$"  # the file's own notes, and settings
    "|matching_column_orders|fewest_errors"  # found by trying every order of the columns, or every line
    "|as_circulated|subtree_minus_se"  # the tutorials' mistakes
    "|figure_4_13/tree"  # the book's own coefficients, among the many that do as well
)


def figures(value, where=""):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from figures(each, f"{where}/{key}".lstrip("/"))
    elif isinstance(value, int | float) and not isinstance(value, bool) and not NOT_IN_A_WORKING.search(where):
        yield where, value


def case_of(where):
    return max((case for case in CASES if f"{where}/".startswith(f"{case}/")), key=len)


def printed_numbers(text):
    """With each run of rows, such as 1–6, spelt out."""
    runs = [number for run in re.findall(r"(\d+)–(\d+)", text) for number in range(int(run[0]), int(run[1]))]
    return np.array([*runs, *map(float, re.findall(r"\d+(?:\.\d+)?", text))])


def sections(text, part):
    """By number, the nodes under the heading of this part."""
    body = re.search(rf"^{part}\n=+\n(.*?)(?=^\S+\n=+$|\Z)", text, re.M | re.S)[1]
    return dict(re.findall(r"^Node \[(\d+)\]: (.*?)(?=^[^\n]+\n-+$|\Z)", body, re.M | re.S))


def counts_in(section):
    found = re.search(r"Class counts: (.*);", section) or re.search(r"class +weight\n.*\n(.*\n.*)", section)
    counts = dict(re.findall(r"([否是]) +([\d.]+)", found[1])) if found else {}
    return tuple(round(float(counts.get(label, 0)), 4) for label in "否是")


def printed_tree(text):
    """The last tree in the text, each node with the counts that its section gives."""
    lines = re.findall(r"^  ( *)\[(\d+)\] (\S+)(.*)", text.rpartition(" tree\n---")[2], re.M)
    growth, below = sections(text, "Growth"), {}
    for indent, number, feature, rest in reversed(lines):
        children = below.pop(len(indent) + 4, [])
        own = children[0][0] if children else rest.rpartition("→ ")[2]
        below.setdefault(len(indent), []).append(
            (feature, (own, counts_in(growth[number]), sorted(child for _, child in children)))
        )
    return below[0][0][1]


def expected_tree(node):
    own = node.get("feature") or node.get("class") or f"{node['value']:g}"
    counts = tuple(round(float(count), 4) for count in node.get("counts", (0, 0)))
    return own, counts, sorted(map(expected_tree, node.get("children", {}).values()))


def assert_steps(text, steps):
    """Siblings may come in another order, which moves the running count of right answers but not its changes."""
    printed = {section.partition("\n")[0]: section for section in sections(text, "Pruning").values()}
    titles = [step["node"].replace("=", " = ").replace("/", "; ").replace("root", "the root") for step in steps]
    assert sorted(printed) == sorted(titles)
    for section, step in zip(map(printed.get, titles), steps, strict=True):
        assert bool(re.search("is cut back|split is made", section)) == step.get("pruned", step.get("split"))
        correct = [value for name, value in step.items() if name.startswith("correct")]
        found = list(map(int, re.findall(r"Acc′? = (\d)/7", section)))
        assert found == correct if list(printed) == titles else np.diff(found).tolist() == np.diff(correct).tolist()
        for value in (value for value in step.values() if isinstance(value, float)):
            assert np.abs(printed_numbers(section) - value).min() <= 1e-6


@pytest.mark.parametrize("case", CASES)
def test_the_working_holds_the_books_values(case):
    function, *arguments = CASES[case]
    text = function(*arguments)
    numbers, own = printed_numbers(text), {where: value for where, value in figures(BOOK) if case_of(where) == case}
    assert own
    assert {where: value for where, value in own.items() if np.abs(numbers - value).min() > 1e-6} == {}

    expected = functools.reduce(lambda at, key: at[int(key) if key.isdigit() else key], case.split("/"), BOOK)
    if not isinstance(expected, dict):
        return
    if "depth" in expected:
        assert re.findall(r"Leaves: (\d+). Depth: (\d+)", text)[-1] == (
            str(expected["n_leaves"]),
            str(expected["depth"]),
        )
    if "tree" in expected and not NOT_IN_A_WORKING.search(f"{case}/tree"):
        assert printed_tree(text) == expected_tree(expected["tree"])
    if "split_ties" in expected:
        ties = [dict.fromkeys(re.split("[=<]", each)[0] for each in tie) for tie in expected["split_ties"].values()]
        assert sorted(re.findall("^(.*) tie for the best", text, re.M)) == sorted(map(", ".join, ties))
    if "validation_correct" in expected:
        assert re.findall(r"Acc′? = (\d)/7", text)[-1] == str(expected["validation_correct"])
    if "steps" in expected:
        assert_steps(text, expected["steps"])


@pytest.mark.parametrize("measure", ["gain", "gini"])
def test_the_slanted_line_parts_the_melons_as_the_best_of_all_lines_does(measure):
    text = slanted_by_entropy() if measure == "gain" else once("watermelon3", "oblique", ALPHA)
    best, growth = BOOK["watermelon3_alpha"]["all_straight_lines"], sections(text, "Growth")
    sides = [sorted(set(printed_numbers(re.search("Rows: (.*)", growth[node])[1]))) for node in "12"]
    assert [sorted(sides)] == list(map(sorted, best[f"best_{measure}_partitions"]))
    assert f"Leaves: {best['fewest_leaves_without_error']}." in text and "Acc_train = 17/17 = 1" in text


def test_formulas_and_weights_are_written_as_the_book_writes_them():
    X, y = hb.datasets.load("watermelon2_missing")
    text = str(hb.working(ID3().learn(X, y), X, y))
    assert "\n  Ent(D) = −(8/17·log₂ 8/17 + 9/17·log₂ 9/17) = 0.998\n" in text
    assert "\n  Gain(D, 色泽) = 14/17·(0.985 − 0.679) = 0.252\n" in text
    for branch in BOOK["watermelon2_missing"]["root_branches"].values():
        rows = re.search(rf"^  (.*?) +1\n  8, 10 +{branch['exact']}$", text, re.M)[1]
        assert sorted(set(printed_numbers(rows))) == branch["known_rows"]

"""The short words on cards and edges. A card asks about a column, and the edges under it give the answers."""

import re

from hornbeam.data.wording import category_text, count_text, rows_text, share_text
from hornbeam.drawing.lettering import DETAIL
from hornbeam.explain.text import prediction_text
from hornbeam.objectives.classes import MAX_CLASSES_SHOWN
from hornbeam.tree.condition_text import bound_texts, missing_text, predicate_text, subject_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test
from hornbeam.tree.tree import Tree

TEXT_WIDTH = 168  # inside a card
SIGNS = {
    "<=": "≤\u00a0",
    ">": ">\u00a0",
    "!=": "≠\u00a0",
}


def question(test: Test) -> str:
    return subject_text(test) + "?"


def answers(test: Test) -> list[str]:
    """The categories that take a branch, or else its bounds."""
    if isinstance(test, Comparison):
        return list(map(signed, bound_texts(test)))
    predicate = predicate_text(test, 1)
    if isinstance(test, Membership) and not predicate.startswith("!="):
        return list(map(category_text, test.accepted))
    return [signed(predicate)]


def if_missing(condition: Condition) -> str:
    """Which rows take a branch without an answer. A fractional split is left to the picture's footnote."""
    if len(condition.tests) > 1:
        surrogate = condition.tests[1]
        asked = answers(surrogate) if isinstance(surrogate, Comparison) else [signed(predicate_text(surrogate, 2))]
        return f"or missing and {subject_text(surrogate)} {', '.join(asked)}"
    return "" if condition.fractional else missing_text(condition)


def signed(predicate: str) -> str:
    sign, _, operand = predicate.partition(" ")
    return SIGNS.get(sign, f"{sign} ") + operand


def prediction(tree: Tree, node: int) -> str:
    return prediction_text(tree, node) if tree.is_classifier else grouped(prediction_text(tree, node))


def grouped(number: str) -> str:
    """With commas in a long number, so that its size is seen at a glance."""
    return re.sub(r"(?<![.\d])\d{5,}", lambda digits: f"{int(digits[0]):,}", number)


def totals(tree: Tree, node: int) -> list[str]:
    """Lines about a node's rows. A leaf's prediction is its heading, so they do not repeat it."""
    rows, is_leaf = tree.weight[node], tree.is_leaf[node]
    if rows == 0:
        return ["no rows"]
    if tree.schema.classes is None:
        details, size = list(map(grouped, tree.objective.detail_texts(tree.figures(node), 3))), count_text(rows)
        if is_leaf:
            return [*details, size]
        return [f"{tree.objective.estimate_name} {prediction(tree, node)}", *_packed([*details, size])]
    classes, shares = tree.schema.classes, tree.shown_values[node]
    lead = ("" if is_leaf else f"{prediction_text(tree, node)}: ") + share_text(shares[tree.labels[node]])
    if not tree.settings.class_weight:
        return [f"{lead}\u00a0of\u00a0{rows_text(rows)}"]
    present = [k for k in (-shares).argsort(kind="stable") if tree.stats[node, k] > 0]
    counts = [f"{category_text(classes[k])}: {count_text(tree.stats[node, k])}" for k in present[:MAX_CLASSES_SHOWN]]
    if others := present[MAX_CLASSES_SHOWN:]:
        counts.append(f"others: {count_text(tree.stats[node, others].sum())}")
    return [f"{lead} weighted", *counts]


def _packed(texts: list[str]) -> list[str]:
    """On one line if they are short, since a wrapped line would part a figure from its name."""
    line = " · ".join(texts)
    return [line] if DETAIL.width(line) <= TEXT_WIDTH else texts


def runners_up(tree: Tree, node: int) -> str:
    """The two likeliest classes beside the prediction."""
    classes, shares = tree.schema.classes or (), tree.shown_values[node]
    following = [k for k in (-shares).argsort(kind="stable")[:3] if shares[k] > 0 and k != tree.labels[node]][:2]
    return ", ".join(f"{category_text(classes[k])}:\u00a0{share_text(shares[k])}" for k in following)

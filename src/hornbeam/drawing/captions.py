"""The short words on cards and edges. A card asks about a column, and the edges under it give the answers."""

import re

from hornbeam.data.wording import category_text, count_text, probability_text, rows_text
from hornbeam.drawing.lettering import DETAIL
from hornbeam.explain.text import event_rate_text, event_rows_text, prediction_text, standing_texts
from hornbeam.objectives.classes import MAX_CLASSES_SHOWN
from hornbeam.tree.condition_text import bound_texts, missing_text, predicate_text, subject_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, had_gaps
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
    if len(condition.tests) > 1 and had_gaps(condition.test):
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


def outcome(tree: Tree, leaf: int) -> str:
    """A leaf's heading."""
    if tree.event is None or not tree.weight[leaf]:
        return prediction(tree, leaf)
    return f"{event_rate_text(tree, leaf)} →\u00a0{prediction(tree, leaf)}"


def totals(tree: Tree, node: int) -> list[str]:
    """Lines about a node's rows. They do not repeat a leaf's heading."""
    if tree.weight[node] == 0:
        return ["no rows"]
    if tree.event is not None:
        rate = [] if tree.is_leaf[node] else [event_rate_text(tree, node)]
        return [*rate, event_rows_text(tree, node), *(_packed(standing_texts(tree, node)) if node else [])]
    return _class_totals(tree, node) if tree.is_classifier else _number_totals(tree, node)


def _number_totals(tree: Tree, node: int) -> list[str]:
    objective, figures = tree.objective, tree.figures(node)
    details = [*map(grouped, objective.detail_texts(figures, 3)), count_text(tree.rows[node])]
    if figures.is_leaf:
        return [*map(grouped, objective.observed_texts(figures)), *details]
    return [grouped(objective.value_label(figures)), *_packed(details)]


def _class_totals(tree: Tree, node: int) -> list[str]:
    figures, classes = tree.figures(node), tree.schema.classes or ()
    counts, shares, rows = figures.stats, figures.values, tree.rows[node]
    lead = "" if figures.is_leaf else f"{prediction_text(tree, node)}: "
    lead += probability_text(shares[figures.label], figures.is_smoothed)
    if not figures.has_counts:
        return [f"{lead} weighted", count_text(rows)]
    if tree.settings.class_weight:
        present = [k for k in (-shares).argsort(kind="stable") if counts[k] > 0]
        lines = [f"{category_text(classes[k])}: {count_text(counts[k])}" for k in present[:MAX_CLASSES_SHOWN]]
        if others := present[MAX_CLASSES_SHOWN:]:
            lines.append(f"others: {count_text(counts[others].sum())}")
        return [f"{lead} weighted", *lines]
    if tree.is_smoothed:
        return [lead, f"{rows_text(counts[figures.label])} of {count_text(rows)}"]
    return [f"{lead}\u00a0of\u00a0{rows_text(rows)}"]


def _packed(texts: list[str]) -> list[str]:
    """On one line if they are short, since a wrapped line would part a figure from its name."""
    line = " · ".join(texts)
    return [line] if DETAIL.width(line) <= TEXT_WIDTH else texts


def runners_up(tree: Tree, node: int) -> str:
    """The two likeliest classes beside the prediction."""
    classes, shares = tree.schema.classes or (), tree.shown_values[node]
    following = [k for k in (-shares).argsort(kind="stable")[:3] if shares[k] > 0 and k != tree.labels[node]][:2]
    is_smoothed = tree.figures(node).is_smoothed
    return ", ".join(f"{category_text(classes[k])}:\u00a0{probability_text(shares[k], is_smoothed)}" for k in following)

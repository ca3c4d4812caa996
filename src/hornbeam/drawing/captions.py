"""The short words on cards and edges. A card asks about a column, and the edges under it give the answers."""

import re

from hornbeam.data.wording import category_text, count_text, probability_text, rows_text, threshold_text
from hornbeam.drawing.lettering import DETAIL
from hornbeam.explain.significance_words import significance_texts
from hornbeam.explain.text import class_text, event_rate_text, event_rows_text, prediction_text, standing_texts
from hornbeam.language import tr
from hornbeam.objectives.classes import MAX_CLASSES_SHOWN
from hornbeam.tree.condition_text import missing_text, only_refused, predicate_text, subject_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, had_gaps
from hornbeam.tree.tree import Tree

TEXT_WIDTH = 168  # inside a card
SIGNS = {"<=": "≤", ">": ">"}


def question(test: Test, ending: str = "?") -> str:
    return subject_text(test) + ending


def answers(test: Test) -> list[str]:
    """The categories that take a branch, or else its bounds."""
    if isinstance(test, Comparison):
        return [f"{SIGNS[sign]}\u00a0{threshold_text(test.feature, end)}" for sign, end in test.bounds]
    if not isinstance(test, Membership):
        return [predicate_text(test)]
    refused = only_refused(test)
    return list(map(category_text, test.accepted)) if refused is None else [f"≠\u00a0{category_text(refused)}"]


def if_missing(condition: Condition) -> str:
    """Which rows take a branch without an answer. A fractional split is left to the picture's footnote."""
    if len(condition.tests) > 1 and had_gaps(condition.test):
        surrogate = condition.tests[1]
        asked = ", ".join(answers(surrogate)) if isinstance(surrogate, Comparison) else predicate_text(surrogate, 2)
        return tr("or missing and {subject} {answer}", subject=subject_text(surrogate), answer=asked)
    return "" if condition.fractional else missing_text(condition)


def prediction(tree: Tree, node: int) -> str:
    return prediction_text(tree, node) if tree.is_classifier else grouped(prediction_text(tree, node))


def value_text(tree: Tree, value: float) -> str:
    return grouped(tree.objective.value_text(value, tree.scale))


def grouped(number: str) -> str:
    """With commas in a long number, so that its size is seen at a glance."""
    return re.sub(r"(?<![.\d])\d{5,}", lambda digits: f"{int(digits[0]):,}", number)


def outcome(tree: Tree, leaf: int) -> str:
    """A leaf's heading."""
    if tree.event is None or not tree.weight.item(leaf):
        return prediction(tree, leaf)
    return f"{event_rate_text(tree, leaf)} →\u00a0{prediction(tree, leaf)}"


def totals(tree: Tree, node: int) -> list[str]:
    """Lines about a node's rows. They do not repeat a leaf's heading."""
    if tree.weight.item(node) == 0:
        return [tr("no rows")]
    if tree.event is not None:
        rate = [] if tree.is_leaf[node] else [event_rate_text(tree, node)]
        return [*rate, event_rows_text(tree, node), *(_packed(standing_texts(tree, node)) if node else [])]
    return _class_totals(tree, node) if tree.is_classifier else _number_totals(tree, node)


def test_lines(tree: Tree, node: int) -> list[str]:
    """Of CHAID's split."""
    texts = significance_texts(tree, node)
    return [*_packed(texts[:2]), texts[2]] if texts else []


def _number_totals(tree: Tree, node: int) -> list[str]:
    objective, figures = tree.objective, tree.figures(node)
    details = [*map(grouped, objective.detail_texts(figures, 3)), count_text(tree.rows.item(node))]
    if figures.is_leaf:
        return [*map(grouped, objective.observed_texts(figures)), *details]
    return [grouped(objective.value_label(figures)), *_packed(details)]


def _class_totals(tree: Tree, node: int) -> list[str]:
    figures = tree.figures(node)
    counts, shares, rows = figures.stats, figures.values, tree.rows.item(node)
    share = probability_text(shares[figures.label], figures.is_smoothed)
    lead = share if figures.is_leaf else f"{prediction_text(tree, node)}: {share}"
    weighted = tr("{share} weighted", share=lead)
    if not figures.has_counts:
        return [weighted, count_text(rows)]
    if tree.settings.class_weight:
        present = [k for k in (-shares).argsort(kind="stable") if counts[k] > 0]
        listed = sorted(present[:MAX_CLASSES_SHOWN], key=tree.class_order.index)
        lines = [tr("{subject}: {detail}", subject=class_text(tree, k), detail=count_text(counts[k])) for k in listed]
        if others := present[MAX_CLASSES_SHOWN:]:
            lines.append(tr("others: {rows}", rows=count_text(counts[others].sum())))
        return [weighted, *lines]
    if tree.is_smoothed:
        return [lead, tr("{count} of {rows}", count=rows_text(counts[figures.label]), rows=count_text(rows))]
    return [tr("{share}\u00a0of\u00a0{count}", share=lead, count=rows_text(rows))]


def _packed(texts: list[str]) -> list[str]:
    """On one line if they are short, since a wrapped line would part a figure from its name."""
    line = " · ".join(texts)
    return [line] if DETAIL.width(line) <= TEXT_WIDTH else texts


def runners_up(tree: Tree, node: int) -> str:
    """The two likeliest classes beside the prediction."""
    shares = tree.shown_values[node]
    following = [k for k in (-shares).argsort(kind="stable")[:3] if shares[k] > 0 and k != tree.labels[node]][:2]
    is_smoothed = tree.figures(node).is_smoothed
    return ", ".join(f"{class_text(tree, k)}:\u00a0{probability_text(shares[k], is_smoothed)}" for k in following)

"""A tree as indented text."""

import math
from typing import Any

from hornbeam.checks import whole_number
from hornbeam.data.wording import (
    category_text,
    count_text,
    lift_text,
    printable,
    probability_text,
    rows_text,
    share_text,
)
from hornbeam.explain.notes import tree_notes
from hornbeam.tree.condition_text import condition_text, question_text, surrogates_text
from hornbeam.tree.conditions import conditions_in_order
from hornbeam.tree.tree import Tree, tree_of

MAX_INDENTS = 40  # deeper lines give their depth instead, or the text would grow with the square of it


def to_text(model: Any, max_depth: int | None = None) -> str:
    """The tree, a line a node: its [number], the condition that leads to it, and its training rows.

    A leaf's prediction follows an arrow. With an event, the figures are its rate and count, the node's share of all
    rows, and its lift. Below `max_depth`, subtrees are left out.
    """
    tree = tree_of(model)
    deepest = tree.depth if max_depth is None else whole_number("max_depth", max_depth, 0)
    depths, parents = tree.depths.tolist(), tree.nodes["parent"].tolist()

    def outcome(node: int) -> str:
        ending = f" → {prediction_text(tree, node)}" if tree.is_leaf[node] else " …" * (depths[node] == deepest)
        return f"{ending}  ({summary_text(tree, node)})"

    lines = [f"[0] {printable(tree.schema.target)}{outcome(0)}"]
    rails: list[str] = []
    for node, condition in conditions_in_order(tree, tree.depths <= deepest):
        depth = depths[node]
        is_last = node + 1 == tree.n_nodes or parents[node + 1] != parents[node]
        del rails[depth - 1 :]
        indent = "".join(rails[:MAX_INDENTS]) + f"(depth {depth}) " * (depth > MAX_INDENTS + 1)
        rails.append("   " if is_last else "│  ")
        test = question_text(condition.test) if condition.fractional else condition_text(condition)
        lines.append(f"{indent}{'└─' if is_last else '├─'} [{node}] {test}{outcome(node)}")
        if not is_last and (surrogates := surrogates_text(condition)):
            lines.append(f"{indent}│  {'   ' if tree.is_leaf[node] or depth == deepest else '│  '}{surrogates}")
    return "\n".join(lines + tree_notes(tree))


def prediction_text(tree: Tree, node: int) -> str:
    return tree.objective.prediction_text(tree.figures(node))


def summary_text(tree: Tree, node: int) -> str:
    """A node's rows, and what its objective has to say of them; or, with an event, that event's figures."""
    if not tree.weight.item(node):
        return "no rows"
    if tree.event is None:
        return f"{count_text(tree.rows.item(node))}; {tree.objective.summary_text(tree.figures(node))}"
    is_exact = not (_is_weighted(tree) or (tree.is_smoothed and node))
    text = f"{event_rate_text(tree, node)}{' =' if is_exact else ','} {event_rows_text(tree, node)}"
    return f"{text}; {', '.join(standing_texts(tree, node))}" if node else text


def event_name(tree: Tree) -> str:
    return category_text(tree.classes.item(tree.event or 0))


def event_rate_text(tree: Tree, node: int) -> str:
    """The rate that the node predicts. A colon parts it from a class that may itself be a number."""
    rate = probability_text(tree.event_figures["event_probability"].item(node), tree.is_smoothed and node > 0)
    return f"{event_name(tree)}: {rate}{' weighted' * _is_weighted(tree)}"


def _is_weighted(tree: Tree) -> bool:
    return bool(tree.settings.class_weight) or tree.has_sampling_weights


def event_rows_text(tree: Tree, node: int) -> str:
    """The true count, whatever the rows weigh."""
    return f"{rows_text(tree.event_figures['event_rows'].item(node))} of {count_text(tree.rows.item(node))}"


def standing_texts(tree: Tree, node: int) -> list[str]:
    """How a node with rows compares with the root: its share of them, and its lift if the event occurs at all."""
    share = f"{share_text(tree.weight.item(node) / tree.weight.item(0))} of all"
    lift = tree.event_figures["lift"].item(node)
    return [share] if math.isnan(lift) else [share, f"lift {lift_text(lift)}"]

"""A tree as indented text."""

from typing import Any

import numpy as np

from hornbeam.checks import whole_number
from hornbeam.data.wording import category_text, count_text, estimate_text, printable, rows_text, share_text
from hornbeam.tree.condition_text import condition_text, question_text, surrogates_text
from hornbeam.tree.conditions import conditions_in_order, has_fractional_splits
from hornbeam.tree.tree import Tree, tree_of

FRACTIONAL_NOTE = "A missing or unlisted value goes down every branch, in proportion to their rows."
MAX_CLASSES_SHOWN = 4
MAX_INDENTS = 40  # deeper lines give their depth instead, or the text would grow with the square of it


def to_text(model: Any, max_depth: int | None = None) -> str:
    """The tree, a line a node: its [number], the condition that leads to it, and its training rows.

    A leaf's prediction follows an arrow. Below `max_depth`, subtrees are left out.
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
    if has_fractional_splits(tree):
        lines.append(FRACTIONAL_NOTE)
    return "\n".join(lines)


def prediction_text(tree: Tree, node: int) -> str:
    if tree.schema.classes is not None:
        return category_text(tree.schema.classes[tree.labels[node]])
    return estimate_text(tree.values[node, 0], float(np.sqrt(tree.impurity[0])))


def summary_text(tree: Tree, node: int) -> str:
    """A node's rows, with their classes or their mean and spread. Counts are true; shares follow class weights."""
    weight = tree.weight[node]
    if weight == 0:
        return "no rows"
    rows = count_text(weight)
    if tree.schema.classes is None:
        spread = f"{np.sqrt(tree.impurity[node]):.4g}"
        return f"{rows}; mean {prediction_text(tree, node)}, sd {estimate_text(float(spread))}"
    counts, shares = tree.stats[node].tolist(), tree.probabilities[node].tolist()
    present = sorted((k for k, count in enumerate(counts) if count > 0), key=lambda k: -shares[k])
    parts = [
        f"{category_text(tree.schema.classes[k])}: {rows_text(counts[k])} = {share_text(shares[k])}"
        for k in present[:MAX_CLASSES_SHOWN]
    ]
    if len(present) > MAX_CLASSES_SHOWN:
        parts.append(f"{len(present) - MAX_CLASSES_SHOWN} more")
    return f"{rows}; {', '.join(parts)}{' weighted' * bool(tree.settings.class_weight)}"

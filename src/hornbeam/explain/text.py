"""A tree as indented text."""

from typing import Any

from hornbeam.checks import whole_number
from hornbeam.data.wording import count_text, printable
from hornbeam.tree.condition_text import condition_text, question_text, surrogates_text
from hornbeam.tree.conditions import conditions_in_order, has_fractional_splits
from hornbeam.tree.tree import Tree, tree_of

FRACTIONAL_NOTE = "A missing or unlisted value goes down every branch, in proportion to their rows."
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


def exposure_note(tree: Tree) -> str:
    """The unit of the predictions; empty without an exposure."""
    if tree.schema.exposure is None:
        return ""
    return f"A prediction is the {tree.objective.estimate_name} for one unit of {printable(tree.schema.exposure)}."


def prediction_text(tree: Tree, node: int) -> str:
    return tree.objective.prediction_text(tree.figures(node))


def summary_text(tree: Tree, node: int) -> str:
    """A node's rows, and what its objective has to say of them."""
    rows = tree.weight.item(node)
    return f"{count_text(rows)}; {tree.objective.summary_text(tree.figures(node))}" if rows else "no rows"

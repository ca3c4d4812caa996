"""A tree as indented text."""

import math

import numpy as np

from hornbeam.annotations import ModelOrPipeline
from hornbeam.checks import whole_number
from hornbeam.data.wording import (
    category_text,
    count_text,
    lift_text,
    printable,
    probability_text,
    rows_text,
    share_text,
    with_commas,
    with_semicolons,
)
from hornbeam.explain.notes import CHOSEN, chosen_notes, tree_notes
from hornbeam.explain.significance_words import significance_line
from hornbeam.language import Lang, marked, speaking, tr
from hornbeam.tree.condition_text import condition_text, question_text, surrogates_text
from hornbeam.tree.conditions import Condition, conditions_in_order
from hornbeam.tree.tree import Tree, tree_of

MAX_INDENTS = 40  # deeper lines give their depth instead, or the text would grow with the square of it


class Lines(str):
    """A text that a notebook or a prompt displays as it prints."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def to_text(model: ModelOrPipeline, max_depth: int | None = None, *, lang: Lang | None = None) -> str:
    """The tree, a line a node: its [number], the condition that leads to it, and its training rows.

    A leaf's prediction follows an arrow. With an event, the figures are its rate and count, the node's share of all
    rows, and its lift. CHAID's tests have lines of their own. Below `max_depth`, subtrees are left out.
    """
    tree = tree_of(model, in_pipeline=True)
    deepest = tree.depth if max_depth is None else whole_number("max_depth", max_depth, 0)
    with speaking(lang):
        return Lines("\n".join(_node_lines(tree, deepest) + chosen_notes(tree) + tree_notes(tree)))


def _node_lines(tree: Tree, deepest: int) -> list[str]:
    depths, parents, is_shown = tree.depths.tolist(), [*tree.nodes["parent"].tolist(), None], tree.depths <= deepest
    marks = [CHOSEN * is_chosen for is_chosen in tree.is_chosen.tolist()]
    outcomes, is_chaid = _outcomes(tree, int(is_shown.sum()), deepest), tree.significance is not None

    def test_lines(node: int, indent: str) -> list[str]:
        return [f"{indent}│  {line}"] if depths[node] < deepest and (line := significance_line(tree, node)) else []

    lines = [f"[0]{marks[0]} {printable(tree.schema.target)}{outcomes[0]}", *test_lines(0, "")]
    rails: list[str] = []
    for node, condition in conditions_in_order(tree, is_shown):
        depth, is_last = depths[node], parents[node + 1] != parents[node]
        del rails[depth - 1 :]
        indent = "".join(rails[:MAX_INDENTS]) + (tr("(depth {depth}) ", depth=depth) if depth > MAX_INDENTS + 1 else "")
        rails.append("   " if is_last else "│  ")
        fork = "└─" if is_last else "├─"
        lines.append(f"{indent}{fork} [{node}]{marks[node]} {branch_text(condition)}{outcomes[node]}")
        if not is_last and (surrogates := surrogates_text(condition)):
            lines.append(f"{indent}│  {'   ' if tree.is_leaf[node] or depth == deepest else '│  '}{surrogates}")
        if is_chaid:
            lines += test_lines(node, indent + rails[-1])
    return lines


def _outcomes(tree: Tree, n_nodes: int, deepest: int) -> list[str]:
    """What follows the condition of each of the first nodes. Most in a large tree have the figures of some other."""
    trails_off = tree.depths == deepest
    figures = tree.depths == 0, tree.is_leaf, trails_off, tree.rows, tree.weight, tree.impurity, tree.stats, tree.values
    table = np.column_stack([each[:n_nodes] for each in (*figures, *tree.event_figures.values())])
    keys = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel().tolist()

    def outcome(node: int) -> str:
        ending = f" → {prediction_text(tree, node)}" if tree.is_leaf[node] else " …" if trails_off[node] else ""
        return with_figures(ending, summary_text(tree, node))

    texts = {key: outcome(node) for key, node in dict(zip(keys, range(n_nodes), strict=True)).items()}
    return [texts[key] for key in keys]


def branch_text(condition: Condition, limit: int | None = None) -> str:
    """Fractional rows are left to a footnote."""
    return question_text(condition.test, limit) if condition.fractional else condition_text(condition, limit)


def with_figures(text: str, figures: str) -> str:
    return tr("{text}  ({figures})", text=text, figures=figures)


def prediction_text(tree: Tree, node: int) -> str:
    return tree.objective.prediction_text(tree.figures(node))


def summary_text(tree: Tree, node: int) -> str:
    """A node's rows, and what its objective has to say of them; or, with an event, that event's figures."""
    if not tree.weight.item(node):
        return tr("no rows")
    if tree.event is None:
        return with_semicolons([count_text(tree.rows.item(node)), tree.objective.summary_text(tree.figures(node))])
    text = _event_text(tree, node)
    return with_semicolons([text, with_commas(standing_texts(tree, node))]) if node else text


def _event_text(tree: Tree, node: int) -> str:
    """An equals sign stands only where the rate is the count over the rows."""
    if _is_weighted(tree):
        sentence = marked("{event}: {rate} weighted, {count} of {rows}")
    elif tree.is_smoothed and node:
        sentence = marked("{event}: {rate}, {count} of {rows}")
    else:
        sentence = marked("{event}: {rate} = {count} of {rows}")
    count, rows = rows_text(tree.event_figures["event_rows"].item(node)), count_text(tree.rows.item(node))
    return tr(sentence, event=_event_label(tree), rate=_event_rate(tree, node), count=count, rows=rows)


def class_text(tree: Tree, label: int) -> str:
    return category_text(tree.classes.item(label))


def event_name(tree: Tree) -> str:
    return class_text(tree, tree.event or 0)


def event_rate_text(tree: Tree, node: int) -> str:
    """The rate that the node predicts."""
    event, rate = _event_label(tree), _event_rate(tree, node)
    return tr("{event}: {rate} weighted" if _is_weighted(tree) else "{event}: {rate}", event=event, rate=rate)


def _event_label(tree: Tree) -> str:
    """Before a rate, where a class that is a bare number would pass for one more figure."""
    name = event_name(tree)
    return tr("class {number}", number=name) if name.lstrip("-")[:1].isdigit() and name[-1].isdigit() else name


def _event_rate(tree: Tree, node: int) -> str:
    return probability_text(tree.event_figures["event_probability"].item(node), tree.is_smoothed and node > 0)


def _is_weighted(tree: Tree) -> bool:
    return bool(tree.settings.class_weight) or tree.has_sampling_weights


def event_rows_text(tree: Tree, node: int) -> str:
    """The true count, whatever the rows weigh."""
    count = rows_text(tree.event_figures["event_rows"].item(node))
    return tr("{count} of {rows}", count=count, rows=count_text(tree.rows.item(node)))


def standing_texts(tree: Tree, node: int) -> list[str]:
    """How a node with rows compares with the root: its share of them, and its lift if the event occurs at all."""
    share = tr("{share} of all", share=share_text(tree.weight.item(node) / tree.weight.item(0)))
    lift = tree.event_figures["lift"].item(node)
    return [share] if math.isnan(lift) else [share, tr("lift {lift}", lift=lift_text(lift))]

"""Several edits to one model, and what each costs or gains on rows that it has not seen."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hornbeam.annotations import Model, ModelFrame
from hornbeam.data.folds import deal_folds
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Spelling
from hornbeam.edit import operations
from hornbeam.edit.editor import Editor
from hornbeam.edit.merging import siblings
from hornbeam.edit.regrowth import own_regrowth, regrown
from hornbeam.errors import HornbeamError, HornbeamWarning, check_choice
from hornbeam.explain.frames import as_frame
from hornbeam.language import Lang, speaking
from hornbeam.runtime import progress
from hornbeam.tree.reach import node_number, subtrees_of
from hornbeam.tree.refit import refit
from hornbeam.tree.steering import Edit
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import spelt
from hornbeam.validate.evaluation import evaluate

N_FOLDS = 4
ENOUGH_HELD_OUT = 50_000  # rows
REPORTED = ("auc", "log_loss", "accuracy", "r2", "rmse", "mae")


@dataclass(init=False)
class EditStep:
    """One of the functions that steer a tree, by name, with the arguments that follow its model and rows.

    For example, `EditStep("split_node", node=0, feature="income", at=30_000)`.
    """

    name: str
    arguments: Mapping[str, Any]

    def __init__(self, name: str, **arguments: Any) -> None:
        check_choice("A step's name", name, ("split_node", "merge_nodes", "cut_node", "regrow"))
        self.name, self.arguments = name, arguments

    def nodes(self, tree: Tree) -> list[int]:
        """Whose subtrees it changes."""
        if self.name == "merge_nodes":
            parent, nodes = siblings(tree, self.arguments.get("nodes"))
            return [parent] if len(nodes) == len(tree.children(parent)) else nodes
        node = self.arguments.get("node")
        return [node_number(tree, 0 if node is None and self.name == "regrow" else node)]

    def after(self, taken: Iterable["EditStep"], model: Tree, tree: Tree) -> "EditStep":
        """With the numbers that its nodes have in the `tree` that the steps `taken` have made of the `model`.

        Only a merge names nodes beyond the first that it changes, and so only its numbers can have moved.
        """
        if self.name != "merge_nodes":
            return self
        parent, nodes = siblings(model, self.arguments.get("nodes"))
        gone = {node for step in taken if step.name == self.name for node in step.nodes(model)[1:]}
        now = dict(
            zip((each for each in model.children(parent) if each not in gone), tree.children(parent), strict=True)
        )
        return EditStep(self.name, **{**self.arguments, "nodes": [now[node] for node in nodes]})

    def take(self, tree: Tree, rows: LabelledRows) -> Tree:
        given = {} if self.name == "cut_node" else rows.arguments()
        return getattr(operations, self.name)(tree, **given, **self.arguments)


class Edited(NamedTuple):
    tree: Tree
    changes: ModelFrame  # with a row for each step


def apply_edits(
    model: Model,
    X: Any,
    y: Any,
    edits: Iterable[EditStep],
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    held_out: LabelledRows | tuple[Any, ...] | None = None,
    spellings: Mapping[str, Spelling] | None = None,
    lang: Lang | None = None,
) -> Edited:
    """The `tree` after some steps, whose nodes are numbered as in the model, and a table of each step's `changes`.

    Steps are taken from the highest node number down, which leaves the others' numbers alone. Scores change on the
    rows of `held_out`, which is (X, y). Without it, each step's branch is grown with the step and without it on three
    quarters of the rows, and scored on the others, for each quarter in turn.
    """
    tree, rows = tree_of(model), LabelledRows(X, y, sample_weight, exposure, groups)
    checks = LabelledRows(*held_out) if isinstance(held_out, tuple) else held_out
    ordered, lines = _in_order(tree, list(edits)), []
    for done, asked in enumerate(ordered):
        step = asked.after(ordered[:done], tree_of(model), tree)
        with progress.step("editing", done / len(ordered)):
            edited = spelt(step.take(tree, rows), spellings)
            if checks or _is_same(tree, edited):
                change = _change(tree, edited, checks or rows)
            else:
                change = _change_in_folds(tree, step, rows)
        lines.append((edited.n_leaves - tree.n_leaves, change))
        tree = edited
    with speaking(lang):
        columns = {"step": tree.edit_texts[len(tree.edit_texts) - len(lines) :], "leaves_change": [n for n, _ in lines]}
        for name in (name for name in REPORTED if any(name in change for _, change in lines)):
            columns[f"{name}_change"] = np.array([change.get(name, math.nan) for _, change in lines])
        return Edited(tree, as_frame(X, columns))


def _in_order(tree: Tree, edits: Sequence[EditStep]) -> list[EditStep]:
    """Steps at one node keep their order. One that the step above it would wipe out is refused."""
    if not edits:
        raise HornbeamError("There is no edit to apply.")
    for upper, lower in combinations(sorted(edits, key=lambda step: step.nodes(tree)[0]), 2):
        tops, own = upper.nodes(tree), lower.nodes(tree)
        lost = [node for node in own if subtrees_of(tree, tops)[node]]
        is_merged = "merge_nodes" in (upper.name, lower.name)
        if lost and (is_merged if own == tops else upper.name != "regrow"):
            raise HornbeamError(_clash_text(tree, upper, lower, lost[0]))
    return sorted(edits, key=lambda step: -step.nodes(tree)[0])


def _clash_text(tree: Tree, upper: EditStep, lower: EditStep, lost: int) -> str:
    for step, other in ((upper, lower), (lower, upper)):
        if step.name == "merge_nodes" and len(step.nodes(tree)) == 1:  # it changes the parent, which it does not name
            parent, nodes = siblings(tree, step.arguments["nodes"])
            return (
                f"Merging nodes {', '.join(map(str, nodes))} makes node {parent} a leaf, but another step changes "
                f"node {other.nodes(tree)[0]}. Take one of them first, then edit the result."
            )
    top = upper.nodes(tree)[0]
    return f"Node {lost} is replaced by the step at node {top}. Take that step first, then edit the result."


def _is_same(before: Tree, after: Tree) -> bool:
    """Then the step costs nothing. In a fold it would keep a subtree that has seen the held-out rows."""
    return all(map(np.array_equal, before.routes, after.routes)) and np.array_equal(before.values, after.values)


def _change(before: Tree, after: Tree, rows: LabelledRows) -> dict[str, float]:
    old, new = (evaluate(tree, **rows.ungrouped().arguments()).scores for tree in (before, after))
    return {name: new[name] - old[name] for name in REPORTED if name in new}


def _change_in_folds(tree: Tree, step: EditStep, rows: LabelledRows) -> dict[str, float]:
    """The splits above the branch have seen every row, but they are the same on both sides of the comparison."""
    with warnings.catch_warnings(action="ignore", category=HornbeamWarning):  # the step itself has given them
        editor = Editor.of(tree, rows, step.arguments.get("ordered"))
    tree = replace(tree, settings=editor.tree.settings)  # with the kind of these rows' weights
    rows = rows if editor.sample.given_rows is None else rows.take(editor.sample.given_rows)
    n_folds, changes = math.ceil(N_FOLDS * ENOUGH_HELD_OUT / len(editor.sample)), []
    nodes = [node for node in step.nodes(tree) if not tree.is_leaf[node]]
    is_enough = editor.sample.n_cases >= 2 * N_FOLDS
    for fold in deal_folds(N_FOLDS, editor.sample, tree.settings.seed, n_folds) if is_enough else ():
        training, test = map(rows.part, fold)
        # A side that only a few rows take may be empty in a fold, which then tells nothing.
        with suppress(HornbeamError), warnings.catch_warnings(action="ignore", category=HornbeamWarning):
            plain = regrown(replace(editor, sample=fold.train.of(editor.sample)), nodes, own_regrowth(tree))
            after = refit(step.take(tree, training), **training.ungrouped().arguments())
            changes.append(_change(plain.finished(Edit("regrow")), after, test))
    return {name: float(np.mean([change[name] for change in changes])) for name in (changes[0] if changes else ())}

"""A tree at one point of the work, and the steps that lead from it to the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.edit.merging import siblings
from hornbeam.edit.sequence import EditStep
from hornbeam.language import marked, tr
from hornbeam.runtime.remarks import remark
from hornbeam.tree.reach import held_nodes, node_number
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import spelt
from hornbeam.validate.evaluation import evaluate
from hornbeam.workbench.first_tree import FirstTree
from hornbeam.workbench.replay_script import given, literal, script_text

STAYS_A_LEAF = marked(
    "It stays a leaf, since the limits or the pruning keep no split here. You can still take one from its list."
)


@dataclass(frozen=True, eq=False)
class Snapshot:
    start: FirstTree
    edited: Tree  # as the steps left it
    steps: tuple[EditStep, ...] = ()  # since the start
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def tree(self) -> Tree:
        """As it is shown and saved."""
        return spelt(self.edited, self.start.spellings)

    @cached_property
    def scores(self) -> list[dict[str, float]]:
        """On the training rows, and then on any that are held out."""
        sides = (rows for rows in (self.start.training, self.start.held_out) if rows is not None)
        found = (evaluate(self.tree, rows.X, rows.y, rows.sample_weight, exposure=rows.exposure) for rows in sides)
        return [{"rows": each.totals["rows"]} | each.scores for each in found]

    def sample(self, rows: LabelledRows | None) -> Sample | None:
        return None if rows is None else self.tree.labelled(rows.X, rows.y, rows.sample_weight, rows.exposure)

    def script(self) -> str:
        return script_text(self.start.code, self.steps, self.start.held_out is not None)

    def after(self, *steps: EditStep) -> "Snapshot":
        tree = self.edited
        for step in steps:
            tree = step.take(tree, self.start.training)
        return Snapshot(self.start, tree, (*self.steps, *steps))

    def split(self, node: int, feature: str, at: Any, regrow: bool) -> "Snapshot":
        node = node_number(self.edited, node)
        arguments = given({"node": node, "feature": feature, "at": at, "regrow": regrow})
        return self.after(*self._clearing([node]), EditStep("split_node", **literal(arguments)))

    def merged(self, nodes: Iterable[int], regrow: bool) -> "Snapshot":
        _, nodes = siblings(self.edited, nodes)
        return self.after(
            *self._clearing(nodes), EditStep("merge_nodes", **literal({"nodes": nodes, "regrow": regrow}))
        )

    def regrown(self, node: int) -> "Snapshot":
        node = node_number(self.edited, node)
        snapshot = self.after(EditStep("regrow", node=node))
        if self.edited.is_leaf[node] and snapshot.edited.is_leaf[node]:
            remark(tr(STAYS_A_LEAF))
        return snapshot

    def has_choices_below(self, node: int) -> bool:
        tree = self.edited
        children = tree.children(node)
        return bool(held_nodes(tree)[children].any()) or any(top in children for top, _ in tree.steering.barred)

    def _clearing(self, nodes: Sequence[int]) -> list[EditStep]:
        """The library refuses to undo a choice further down. Here it gives way, since undo brings it back."""
        return [EditStep("cut_node", node=node) for node in nodes if self.has_choices_below(node)]

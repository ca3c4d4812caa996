"""A tree as if-then rules, one for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.sources import frame_like
from hornbeam.data.wording import count_text, printable, share_text
from hornbeam.explain.clauses import ALWAYS, Clauses, merged_clauses, rule_text
from hornbeam.tree.condition_text import question_text, surrogates_text
from hornbeam.tree.conditions import branch_conditions, has_fractional_splits
from hornbeam.tree.reach import with_ancestors
from hornbeam.tree.tree import Tree, tree_of

FRACTIONAL_NOTE = (
    "A row with a missing or unlisted value meets that condition in part, in proportion to the training rows, "
    "and its prediction blends the rules that it meets."
)
SURROGATES_NOTE = "Surrogates decide for a missing or unlisted value, at these nodes:"


@dataclass(frozen=True, slots=True)
class Rule:
    """One leaf. Its figures are those of the training rows, before class weights."""

    leaf: int
    rule: str  # the conditions, merged
    prediction: Value
    rows: float
    support: float  # the leaf's share of all rows
    details: dict[str, float]  # by name: `confidence` for classes, `sd` for squared error, and so on
    if_missing: str  # under the fractional rule, how much of a row that lacks each value meets its condition
    conclusion: str
    tree: Tree = field(repr=False, compare=False)

    @property
    def confidence(self) -> float | None:
        """The predicted class's share of the leaf's rows; None for regression, or without rows."""
        return self.details.get("confidence")

    @property
    def sd(self) -> float | None:
        """Of the target, under squared error."""
        return self.details.get("sd")

    def __str__(self) -> str:
        figures = [
            count_text(self.rows),
            f"support {share_text(self.support)}",
        ]
        if self.rows:
            figures += self.tree.objective.detail_texts(self.tree.figures(self.leaf))
        premise = ALWAYS if self.leaf == 0 else f"if {self.rule} then"
        return f"[{self.leaf}] {premise} {self.conclusion}  ({', '.join(figures)})"


class Rules(Sequence[Rule]):
    """A tree's rules, in reading order. Print it, or convert it with `to_frame`."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._is_fractional = tree, has_fractional_splits(tree)
        self._target, is_leaf = printable(tree.schema.target), tree.is_leaf.tolist()
        self._rules = [self._rule(node, clauses) for node, clauses in merged_clauses(tree) if is_leaf[node]]

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, index: Any) -> Any:
        return self._rules[index]

    def __repr__(self) -> str:
        return "\n".join([*map(str, self._rules), *rule_notes(self._tree)])

    def to_frame(self) -> Any:
        """A row for each rule, in the kind of frame that the model was fitted on."""
        return frame_like(self._tree.frame_library, self.columns())

    def columns(self) -> dict[str, list[Any]]:
        columns = {
            name: [getattr(rule, name) for rule in self] for name in ("leaf", "rule", "prediction", "rows", "support")
        }
        for name in self._tree.objective.details(self._tree.figures(0)):
            columns[name] = [rule.details.get(name) for rule in self]
        return columns | ({"if_missing": [rule.if_missing for rule in self]} if self._is_fractional else {})

    def _rule(self, leaf: int, clauses: Clauses) -> Rule:
        tree, rows = self._tree, self._tree.weight.item(leaf)
        objective, figures = tree.objective, tree.figures(leaf)
        shares = (f"{clause.subject}: {share_text(clause.missing_share)}" for clause in clauses.values())
        return Rule(
            leaf,
            rule_text(clauses),
            tree.predictions.item(leaf),
            rows,
            rows / tree.weight.item(0),
            objective.details(figures) if rows else {},
            "; ".join(shares) if self._is_fractional else "",
            f"{self._target} = {objective.prediction_text(figures)}",
            tree,
        )


def rules(model: Any) -> Rules:
    """One if-then rule for each leaf, with its support and confidence.

    Conditions on the same column are merged, and each says if rows that lack the value meet it.
    """
    return Rules(tree_of(model))


def node_rules(tree: Tree) -> dict[int, str]:
    """The merged conditions that lead to each node, inner ones too, in reading order."""
    return {node: rule_text(clauses) for node, clauses in merged_clauses(tree)}


def node_rule(tree: Tree, node: int) -> str:
    return next(
        rule_text(clauses) for each, clauses in merged_clauses(tree, with_ancestors(tree, [node])) if each == node
    )


def rule_notes(tree: Tree) -> list[str]:
    """What the rules leave unsaid about missing values, in lines to follow them."""
    if not tree.nodes["n_surrogates"].any():
        return [FRACTIONAL_NOTE] * has_fractional_splits(tree)
    conditions = branch_conditions(tree)
    firsts = {node: conditions[tree.children(node)[0]] for node in np.flatnonzero(tree.nodes["n_surrogates"]).tolist()}
    return [SURROGATES_NOTE, *(f"[{n}] {question_text(c.test)}? {surrogates_text(c)}" for n, c in firsts.items())]

"""A tree as if-then rules, one for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.sources import frame_like
from hornbeam.data.wording import count_text, printable, share_text
from hornbeam.explain.clauses import ALWAYS, Clauses, merged_clauses, rule_text
from hornbeam.explain.text import prediction_text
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
    confidence: float | None  # the predicted class's share of the leaf's rows; None for regression, or without rows
    sd: float | None  # of the target, for regression
    if_missing: str  # under the fractional rule, how much of a row that lacks each value meets its condition
    conclusion: str

    def __str__(self) -> str:
        figures = [count_text(self.rows), f"support {share_text(self.support)}"]
        if self.confidence is not None:
            figures.append(f"confidence {share_text(self.confidence)}")
        if self.sd is not None:
            figures.append(f"sd {self.sd:.4g}")
        premise = ALWAYS if self.leaf == 0 else f"if {self.rule} then"
        return f"[{self.leaf}] {premise} {self.conclusion}  ({', '.join(figures)})"


class Rules(Sequence[Rule]):
    """A tree's rules, in reading order. Print it, or convert it with `to_frame`."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._is_fractional = tree, has_fractional_splits(tree)
        is_leaf = tree.is_leaf.tolist()
        self._rules = [self._rule(node, clauses) for node, clauses in merged_clauses(tree) if is_leaf[node]]

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, index: Any) -> Any:
        return self._rules[index]

    def __repr__(self) -> str:
        return "\n".join([*map(str, self._rules), *rule_notes(self._tree)])

    def to_frame(self) -> Any:
        """A row for each rule, in the kind of frame that the model was fitted on."""
        names = ["leaf", "rule", "prediction", "rows", "support", "confidence" if self._tree.is_classifier else "sd"]
        names += ["if_missing"] * self._is_fractional
        return frame_like(self._tree.frame_library, {name: [getattr(rule, name) for rule in self] for name in names})

    def _rule(self, leaf: int, clauses: Clauses) -> Rule:
        tree, rows, classes = self._tree, self._tree.weight.item(leaf), self._tree.schema.classes
        label = tree.labels.item(leaf)
        shares = (f"{clause.subject}: {share_text(clause.missing_share)}" for clause in clauses.values())
        return Rule(
            leaf,
            rule_text(clauses),
            classes[label] if classes else tree.values.item(leaf, 0),
            rows,
            rows / tree.weight.item(0),
            min(tree.stats.item(leaf, label) / rows, 1.0) if classes and rows else None,
            None if classes else tree.impurity.item(leaf) ** 0.5,
            "; ".join(shares) if self._is_fractional else "",
            f"{printable(tree.schema.target)} = {prediction_text(tree, leaf)}",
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

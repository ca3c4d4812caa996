"""A tree as if-then rules, one for each leaf."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.annotations import ModelFrame, ModelOrPipeline
from hornbeam.data.schema import Value
from hornbeam.data.wording import count_text, printable, share_text, with_commas, with_semicolons
from hornbeam.explain.clauses import Clauses, merged_clauses, rule_text
from hornbeam.explain.frames import as_frame, with_nones
from hornbeam.explain.notes import chosen_on_paths, figure_notes, gap_notes, one_leaf_notes
from hornbeam.explain.significance_words import node_tests, significance_notes
from hornbeam.explain.text import summary_text, with_figures
from hornbeam.language import Lang, marked, speaking, spoken, tr
from hornbeam.objectives.base.objective import named_figure
from hornbeam.tree.condition_text import question_text, surrogates_text
from hornbeam.tree.conditions import branch_conditions, has_fractional_splits
from hornbeam.tree.reach import with_ancestors
from hornbeam.tree.tree import Tree, tree_of

FRACTIONAL_NOTE = marked(
    "A row with a missing or unlisted value meets that condition in part, in proportion to the training rows, "
    "and its prediction blends the rules that it meets."
)
SURROGATES_NOTE = marked("Surrogates decide for a missing or unlisted value, at these nodes:")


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
    chosen_by_hand: str = ""  # the nodes on its path that a person split, or made a leaf
    lang: Lang = field(default="en", repr=False)

    @property
    def confidence(self) -> float | None:
        """The predicted class's share of the leaf's rows; None for regression, or without rows."""
        return self.details.get("confidence")

    @property
    def sd(self) -> float | None:
        """Of the target, under squared error."""
        return self.details.get("sd")

    @property
    def event_figures(self) -> dict[str, float | None]:
        """Its `event_probability`, `rate`, `event_rows` and `lift`; empty if the tree has no event."""
        return {name: with_nones(values[[self.leaf]])[0] for name, values in self.tree.event_figures.items()}

    def _figures_text(self) -> str:
        if self.tree.event is not None:
            return summary_text(self.tree, self.leaf)
        texts = [count_text(self.rows), named_figure("support", share_text(self.support))]
        if self.rows:
            objective, figures = self.tree.objective, self.tree.figures(self.leaf)
            texts += objective.observed_texts(figures) + objective.detail_texts(figures)
        return with_commas(texts)

    def _text(self) -> str:
        figures = self._figures_text()
        if self.chosen_by_hand:
            figures = with_semicolons([figures, tr("chosen by hand: {nodes}", nodes=self.chosen_by_hand)])
        sentence = tr(
            "if {rule} then {conclusion}" if self.leaf else "always {conclusion}",
            rule=self.rule,
            conclusion=self.conclusion,
        )
        return f"[{self.leaf}] {with_figures(sentence, figures)}"

    def __str__(self) -> str:
        with speaking(self.lang):
            return self._text()


class Rules(Sequence[Rule]):
    """A tree's rules, in reading order. Print it, or convert it with `to_frame`."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._is_fractional = tree, has_fractional_splits(tree)
        self._target, is_leaf = printable(tree.schema.target), tree.is_leaf.tolist()
        self._lang, self._chosen = spoken(), chosen_on_paths(tree)
        self._rules = [self._rule(node, clauses) for node, clauses in merged_clauses(tree) if is_leaf[node]]

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, index: Any) -> Any:
        return self._rules[index]

    def __repr__(self) -> str:
        tree = self._tree
        with speaking(self._lang):
            notes = figure_notes(tree, shows_estimates=tree.event is not None or not tree.is_classifier)
            notes = [*significance_notes(tree), *one_leaf_notes(tree), *notes, *rule_notes(tree)]
            return "\n".join([*map(Rule._text, self._rules), *notes])

    def to_frame(self) -> ModelFrame:
        """A row for each rule, in the kind of frame that the model was fitted on.

        In CHAID it ends with the test of the split that made the leaf.
        """
        parents = self._tree.nodes["parent"][[rule.leaf for rule in self]]
        tests = {name: with_nones(values[parents]) for name, values in node_tests(self._tree).items()}
        with speaking(self._lang):
            return as_frame(self._tree.frame_library, self.columns() | tests)

    def columns(self) -> dict[str, list[Any]]:
        columns = {name: [getattr(rule, name) for rule in self] for name in ("leaf", "rule")}
        columns |= {name: with_nones(values[columns["leaf"]]) for name, values in self._tree.event_figures.items()}
        columns |= {name: [getattr(rule, name) for rule in self] for name in ("prediction", "rows", "support")}
        for name in self._tree.objective.details(self._tree.figures(0)):
            columns[name] = [rule.details.get(name) for rule in self]
        for name, applies in (("if_missing", self._is_fractional), ("chosen_by_hand", any(self._chosen))):
            if applies:
                columns[name] = [getattr(rule, name) for rule in self]
        return columns

    def _rule(self, leaf: int, clauses: Clauses) -> Rule:
        tree, rows = self._tree, self._tree.rows.item(leaf)
        objective, figures = tree.objective, tree.figures(leaf)
        shares = (_share_met(clause.subject, clause.missing_share, self._lang) for clause in clauses.values())
        return Rule(
            leaf,
            rule_text(clauses),
            tree.predictions.item(leaf),
            rows,
            tree.weight.item(leaf) / tree.weight.item(0),
            objective.details(figures) if rows else {},
            with_semicolons(shares) if self._is_fractional else "",
            f"{self._target} = {objective.prediction_text(figures)}",
            tree,
            self._chosen[leaf],
            self._lang,
        )


@functools.lru_cache(1 << 12)  # every rule below a node repeats its clause
def _share_met(subject: str, share: float, lang: Lang) -> str:
    return tr("{subject}: {detail}", subject=subject, detail=share_text(share))


def rules(model: ModelOrPipeline, *, lang: Lang | None = None) -> Rules:
    """One if-then rule for each leaf, with its support and confidence, or the event's figures.

    Conditions on the same column are merged, and each says if rows that lack the value meet it.
    """
    with speaking(lang):
        return Rules(tree_of(model, in_pipeline=True))


def node_rules(tree: Tree, wanted: np.ndarray | None = None) -> dict[int, str]:
    """The merged conditions that lead to each node, in reading order. `wanted` is as in `merged_clauses`."""
    return {node: rule_text(clauses) for node, clauses in merged_clauses(tree, wanted)}


def node_rule(tree: Tree, node: int) -> str:
    *_, (_, clauses) = merged_clauses(tree, with_ancestors(tree, [node]))
    return rule_text(clauses)


def rule_notes(tree: Tree) -> list[str]:
    """What the rules leave unsaid about missing values, in lines to follow them."""
    if not tree.nodes["n_surrogates"].any():
        return [tr(FRACTIONAL_NOTE)] if has_fractional_splits(tree) else gap_notes(tree)
    conditions = branch_conditions(tree)
    firsts = {node: conditions[tree.children(node)[0]] for node in np.flatnonzero(tree.nodes["n_surrogates"]).tolist()}
    asked = (
        f"[{node}] " + tr("{test}? {surrogates}", test=question_text(first.test), surrogates=surrogates_text(first))
        for node, first in firsts.items()
    )
    return [*gap_notes(tree), tr(SURROGATES_NOTE), *asked]

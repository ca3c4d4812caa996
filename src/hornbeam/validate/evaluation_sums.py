"""All that an evaluation needs of labelled rows: a few sums for each leaf, which add up over the parts of a table."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample, WeightKind
from hornbeam.data.weights import weighed
from hornbeam.objectives.base.objective import Summary, all_rows, labels_of
from hornbeam.tree.tree import Tree
from hornbeam.validate.metrics import TreeScores, expected
from hornbeam.validate.outcomes import Outcomes, no_scores, outcomes_of
from hornbeam.validate.routed_rows import Pools


@dataclass(frozen=True)
class EvaluationSums:
    scores: TreeScores
    by_node: dict[str, np.ndarray] = field(default_factory=dict)  # the rows, their weight, their total and so on
    summaries: tuple[Summary, ...] = ()  # of each part, from which follows the deviance of the best constant
    weighing: tuple[int, WeightKind] = (0, "auto")  # the rows of the largest part, and the kind of its weights
    medians: np.ndarray | None = None  # by node, for a tree of medians; lost where two parts with rows are added

    def __add__(self, other: Self) -> Self:
        by_node = self.by_node | {name: sums + self.by_node.get(name, 0.0) for name, sums in other.by_node.items()}
        scores: Any = self.scores
        summaries, weighing = self.summaries + other.summaries, max(self.weighing, other.weighing)
        medians = other.medians if not self.by_node else None if other.by_node else self.medians
        return type(self)(scores + other.scores, by_node, summaries, weighing, medians)

    @property
    def has_counts(self) -> bool:
        """Whether a row stands for as many rows as it weighs. Counts with a mean below 1 cannot."""
        return self.weighing[1] == "counts" and self.by_node["weight"].sum() >= self.by_node["rows"].sum()

    @property
    def is_sampled(self) -> bool:
        return not (self.has_counts or np.array_equal(self.by_node["weight"], self.by_node["rows"]))


def predicts_amounts(tree: Tree) -> bool:
    """Whether it predicts means that cannot be negative, as of claims, so that totals and their shares matter."""
    return bool(tree.objective.deviance_name) and tree.objective.has_sums


def evaluation_sums(tree: Tree, rows: LabelledRows, n_jobs: int | None = 1) -> EvaluationSums:
    """For part of a table, which may be empty."""
    return sums_of_outcomes(tree, *outcomes_of(tree, rows, n_jobs))


def sums_of_outcomes(tree: Tree, n_rows: int, outcomes: Outcomes | None) -> EvaluationSums:
    if outcomes is None:
        return EvaluationSums(replace(no_scores(tree), n_rows=n_rows))
    scores, sample = replace(outcomes.scores(ranked=tree.class_order), n_rows=n_rows), outcomes.sample()
    kind = tree.settings.weight_kind
    if kind == "auto" and (outcomes.weights != 1).any():
        kind = weighed(sample, kind).weight_kind
    if tree.is_classifier:
        by_node = outcomes.pools.routed.leaf_totals(partial(_class_amounts, outcomes.pools))
    else:
        by_node = outcomes.routed.leaf_totals(partial(_regression_amounts, outcomes))
    summaries = (tree.objective.summarise(labels_of(sample), all_rows(sample)),) if predicts_amounts(tree) else ()
    medians = None if tree.objective.has_sums else _medians(outcomes, sample)
    return EvaluationSums(scores, by_node, summaries, (len(sample), kind), medians)


def _medians(outcomes: Outcomes, sample: Sample) -> np.ndarray:
    tree = outcomes.routed.tree
    summary = tree.objective.summarise(labels_of(sample), outcomes.routed.by_node(outcomes.weights))
    return tree.objective.estimates(summary, tree.labels)


def _class_amounts(pools: Pools, places: Any, leaves: np.ndarray) -> dict[str, np.ndarray]:
    """What some pools bring to their leaves. `total` is of the event, or else of the class that a leaf predicts."""
    tree, rows, weights = pools.routed.tree, pools.rows[places], pools.weights[places]
    is_counted = pools.actual[places] == (tree.labels.take(leaves) if tree.event is None else tree.event)
    return {"rows": rows, "weight": weights, "total": weights * is_counted, "event_rows": rows * is_counted}


def _regression_amounts(outcomes: Outcomes, rows: Any, leaves: np.ndarray) -> dict[str, np.ndarray]:
    """What some rows bring to their leaves."""
    tree, actual, weights = outcomes.routed.tree, outcomes.actual[rows], outcomes.weights[rows]
    amounts = {"rows": np.ones(len(leaves)), "weight": weights, "total": weights * actual}
    if len(exposure := outcomes.exposure):
        exposure = exposure[rows]
        amounts["exposure"] = weights * exposure
    if predicts_amounts(tree):
        return amounts
    errors = actual - expected(tree.predictions.take(leaves), exposure)
    amounts["absolute"] = weights * np.abs(errors)
    return amounts if tree.objective.has_sums else amounts | {"above": weights * (np.sign(errors) + 1) / 2}

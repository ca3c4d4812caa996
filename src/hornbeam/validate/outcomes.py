"""Labelled rows set beside a fitted tree's answers, and their scores, in memory or on Dask."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from hornbeam.data.column import Column
from hornbeam.data.features import learn_levels, match_levels
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import check_exposure_given, checked_weights, numbers_in
from hornbeam.data.schema import Value
from hornbeam.data.sources import open_column
from hornbeam.data.sparse.sparse_table import table_of
from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.errors import HornbeamError
from hornbeam.runtime.dask_bridge import is_dask, on_dask
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.validate.metrics import Cases, ClassScores, RegressionScores, TreeScores, expected
from hornbeam.validate.routed_rows import Pools, RoutedRows, route

Sums = TypeVar("Sums")


@dataclass(frozen=True)
class Outcomes:
    """The rows that have some weight: where each went, and what was true of it."""

    routed: RoutedRows
    actual: np.ndarray  # a number, or an index into the labels
    weights: np.ndarray
    labels: list[Value] = field(default_factory=list)  # the model's classes, and then any others
    exposure: np.ndarray = field(default_factory=lambda: NO_WEIGHTS)
    given_rows: np.ndarray | None = None  # their places, if others weighed 0

    @cached_property
    def pools(self) -> Pools:
        """A classifier's."""
        return self.routed.pooled(self.weights, self.actual)

    def sample(self) -> Sample:
        """With the weights as they were given."""
        schema = self.routed.tree.schema
        target = self.actual if schema.classes is None else np.minimum(self.actual, len(schema.classes), dtype=float)
        return Sample(schema, table_of(self.routed.matrix), target, self.weights, self.given_rows, self.exposure)

    def scores(self, with_probabilities: bool = True, ranked: Collection[int] = ()) -> TreeScores:
        tree = self.routed.tree
        if not tree.is_classifier:
            values, answers = self.routed.answers
            predicted = expected(values[:, 0].take(answers), self.exposure)
            deviances = tree.objective.deviances(predicted, self.actual)
            return RegressionScores.of(self.actual, predicted, self.weights, deviances)
        pools, (values, answers) = self.pools, self.pools.routed.answers
        cases = Cases(pools.actual, answers, pools.weights, pools.squares)
        predicted = np.append(tree.labels, tree.decision.decide(values[tree.n_nodes :]))
        probabilities = values if with_probabilities else None
        return no_class_scores(tree).counting(cases, self.labels, predicted, probabilities, ranked)


def plain_score(model: Any, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
    """Accuracy or R² alone, which spares a search the tallying of probabilities."""
    rows = LabelledRows(X, y, sample_weight, exposure)
    return of_some_rows(sums_anywhere(partial(score_rows, with_probabilities=False), model, rows)).score


def sums_anywhere(work: Callable[..., Sums], model: Any, rows: LabelledRows) -> Sums:
    """What `work(tree, rows, n_jobs)` gives for rows in memory, or its sum over the partitions of rows on Dask."""
    tree = tree_of(model)
    if is_dask(rows.X):
        check_exposure_given(tree.schema, rows.exposure)  # before any work is sent
        return on_dask("scoring").score_collections(partial(work, tree), rows)
    return work(tree, rows, getattr(model, "n_jobs", None))


def no_class_scores(tree: Tree) -> ClassScores:
    """Those of no rows, with the tree's classes, event and costs."""
    classes = tree.schema.classes or ()
    return ClassScores(
        classes=classes, event=None if tree.event is None else classes[tree.event], decision=tree.decision
    )


def no_scores(tree: Tree) -> TreeScores:
    return no_class_scores(tree) if tree.is_classifier else RegressionScores()


def of_some_rows(scores: TreeScores) -> TreeScores:
    if not scores.weight:
        raise HornbeamError("There are no rows to score, or none with a weight above zero.")
    return scores


def score_rows(tree: Tree, rows: LabelledRows, n_jobs: int | None = 1, with_probabilities: bool = True) -> TreeScores:
    """The sums for part of a table, which may be empty. One thread suits Dask, which runs a task on each core."""
    n_rows, outcomes = outcomes_of(tree, rows, n_jobs)
    return replace(outcomes.scores(with_probabilities) if outcomes else no_scores(tree), n_rows=n_rows)


def outcomes_of(tree: Tree, rows: LabelledRows, n_jobs: int | None) -> tuple[int, Outcomes | None]:
    """The count of all the rows, and the outcomes of those with some weight, if any has."""
    check_exposure_given(tree.schema, rows.exposure)
    y, classes = open_column(rows.y, "y"), tree.schema.classes
    n_rows = len(y.values)
    weights = given_weights(rows.sample_weight, n_rows)
    if not weights.any():
        return n_rows, None
    routed = route(tree, rows.X, n_jobs)
    counted: Any = range(n_rows)
    given_rows = None
    if len(routed) != n_rows:
        raise HornbeamError(f"X has {len(routed):,} rows, but y has {n_rows:,}.")
    if not weights.all():
        counted = given_rows = np.flatnonzero(weights)
        y, routed, weights = y.take(counted), routed.take(counted), weights[counted]
    if classes:
        y = y.as_levels()
        labels = _all_labels(y, classes)
        actual = _known(match_levels(y, labels, math.nan), counted)
        return n_rows, Outcomes(routed, actual.astype(np.intp), weights, labels, given_rows=given_rows)
    actual, sample = _known(numbers_in(y), counted), rows.labels()
    tree.objective.check_rows(sample)
    return n_rows, Outcomes(routed, actual, weights, exposure=sample.exposure, given_rows=given_rows)


def given_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """One for each row, unscaled."""
    if sample_weight is None:
        return np.ones(n_rows)
    return checked_weights(np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight, n_rows)


def _all_labels(y: Column, classes: tuple[Value, ...]) -> list[Value]:
    """A class that training never saw counts as an error, but one of another type is a mistake in `y`."""
    found, _ = learn_levels(y, np.float64)
    for label in found:
        if isinstance(label, str) != isinstance(classes[0], str):
            raise HornbeamError(f"y holds {label!r}, where the model's classes are such as {classes[0]!r}.")
    return list(dict.fromkeys([*classes, *found]))


def _known(actual: np.ndarray, rows: Any) -> np.ndarray:
    if not (is_finite := np.isfinite(actual)).all():
        place = is_finite.argmin()
        fault = "a gap (null or NaN)" if np.isnan(actual[place]) else actual[place]
        raise HornbeamError(f"y has {fault} in row {rows[place]}.")
    return actual

"""Scoring a fitted tree on labelled rows, in memory or on Dask."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hornbeam.data.column import Column
from hornbeam.data.features import learn_levels, match_levels
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import check_exposure_given, checked_weights
from hornbeam.data.schema import Value
from hornbeam.data.sources import open_column
from hornbeam.errors import HornbeamError
from hornbeam.runtime.dask_bridge import is_dask, on_dask
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.validate.scores import ClassScores, RegressionScores, TreeScores, expected


def score_tree(model: Any, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> TreeScores:
    """A classifier's `accuracy`, `auc`, `log_loss`, `mean_cost`, `confusion` and `by_class()`, beside the constant
    guesses `commonest` and `cheapest`; or a regression tree's `r2`, `rmse`, `mae` and `deviance`.

    With `exposure`, the counts in `y` are compared with rate × exposure.
    """
    return _score_anywhere(model, LabelledRows(X, y, sample_weight, exposure), with_probabilities=True)


def plain_score(model: Any, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
    """Accuracy or R² alone, which spares a search the tallying of probabilities."""
    return _score_anywhere(model, LabelledRows(X, y, sample_weight, exposure), with_probabilities=False).score


def _score_anywhere(model: Any, rows: LabelledRows, with_probabilities: bool) -> TreeScores:
    tree = tree_of(model)
    check_exposure_given(tree.schema, rows.exposure)
    score = partial(score_rows, tree, with_probabilities=with_probabilities)
    if is_dask(rows.X):
        return of_some_rows(on_dask("scoring").score_collections(score, rows))
    return of_some_rows(score(rows, getattr(model, "n_jobs", None)))


def no_class_scores(tree: Tree) -> ClassScores:
    """Those of no rows, with the tree's classes, event and costs."""
    classes = tree.schema.classes or ()
    return ClassScores(
        classes=classes, event=None if tree.event is None else classes[tree.event], decision=tree.decision
    )


def of_some_rows(scores: TreeScores) -> TreeScores:
    if not scores.weight:
        raise HornbeamError("There are no rows to score, or none with a weight above zero.")
    return scores


def score_rows(tree: Tree, rows: LabelledRows, n_jobs: int | None = 1, with_probabilities: bool = True) -> TreeScores:
    """The sums for part of a table, which may be empty. One thread suits Dask, which runs a task on each core."""
    y, classes = open_column(rows.y, "y"), tree.schema.classes
    n_rows = len(y.values)
    weights = np.ones(n_rows) if rows.sample_weight is None else checked_weights(rows.sample_weight, n_rows)
    if not weights.any():
        return replace(no_class_scores(tree), n_rows=n_rows) if classes else RegressionScores(n_rows)
    predicted = (tree.predict_proba if classes and with_probabilities else tree.predict)(rows.X, n_jobs)
    if len(predicted) != n_rows:
        raise HornbeamError(f"X has {len(predicted):,} rows, but y has {n_rows:,}.")
    counted = np.flatnonzero(weights)
    y, predicted, weights = y.take(counted), predicted[counted], weights[counted]
    scores: TreeScores
    if classes:
        labels = _all_labels(y, classes)
        actual = _known(match_levels(y.as_levels(), labels, math.nan), counted)
        if with_probabilities:
            guesses, probabilities = tree.decision.decide(predicted), predicted
        else:
            guesses = match_levels(open_column(predicted, "A prediction").as_levels(), labels, math.nan)
            probabilities = None
        scores = no_class_scores(tree).counting(actual, guesses, weights, labels, probabilities)
    else:
        actual, sample = _known(_as_numbers(y), counted), rows.labels()
        tree.objective.check_rows(sample)
        predicted = expected(predicted, sample.exposure)
        scores = RegressionScores.of(actual, predicted, weights, tree.objective.deviances(predicted, actual))
    return replace(scores, n_rows=n_rows)


def _all_labels(y: Column, classes: tuple[Value, ...]) -> list[Value]:
    """A class that training never saw counts as an error, but one of another type is a mistake in `y`."""
    found, _ = learn_levels(y.as_levels(), np.float64)
    for label in found:
        if isinstance(label, str) != isinstance(classes[0], str):
            raise HornbeamError(f"y holds {label!r}, where the model's classes are such as {classes[0]!r}.")
    return list(dict.fromkeys([*classes, *found]))


def _as_numbers(y: Column) -> np.ndarray:
    if y.kind == "number":
        return y.values.astype(np.float64)
    if y.kind == "date" or not all(isinstance(level, int | float | np.number | np.bool_ | None) for level in y.levels):
        raise HornbeamError("y must hold numbers to score a regression tree.")
    return y.through(np.array(y.levels, np.float64))


def _known(actual: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if not (is_finite := np.isfinite(actual)).all():
        place = is_finite.argmin()
        fault = "a gap (null or NaN)" if np.isnan(actual[place]) else actual[place]
        raise HornbeamError(f"y has {fault} in row {rows[place]}.")
    return actual

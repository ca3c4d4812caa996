"""The honest score: that of a second tree, fitted in the same way, on a quarter of the rows that it never saw."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hornbeam.algorithms import Learner
from hornbeam.checks import whole_number
from hornbeam.data.features import learn_levels
from hornbeam.data.folds import held_evenly
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import encode_weights
from hornbeam.data.sources import open_column, open_table
from hornbeam.errors import HornbeamError
from hornbeam.runtime.dask_bridge import is_dask
from hornbeam.validate.scored_rows import score_rows
from hornbeam.validate.scores import TreeScores

SCORE_PARTS = 4


class HonestScore(NamedTuple):
    scores: TreeScores  # on the held-out rows
    n_training_rows: int


def honest_score(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    X_val: Any = None,
    y_val: Any = None,
    random_state: int = 0,
) -> HonestScore:
    """Fit the estimator's recipe on three quarters of the rows, and score that tree on the rest.

    The estimator need not be fitted, and stays as it was. Each class is held out in proportion.
    """
    if not isinstance(model, Learner):
        raise HornbeamError(f"An honest score needs a hornbeam estimator to fit again, not a {type(model).__name__}.")
    if is_dask(X):
        raise HornbeamError("honest_score takes rows in memory. For files on Dask, see hornbeam.cluster.TrainingFiles.")
    rows = _weighing_something(LabelledRows(X, y, sample_weight))
    target = open_column(rows.y, "y")
    labels = learn_levels(target.as_levels(), np.float64)[1] if model.classifies else None
    held = held_evenly(len(target.values), labels, SCORE_PARTS, whole_number("random_state", random_state, 0))
    check_held(int(held.sum()))
    with second_fit():
        tree = model.learn(**rows.where(~held).arguments(), X_val=X_val, y_val=y_val)
    return HonestScore(score_rows(tree, rows.where(held), model.n_jobs), int((~held).sum()))


def check_held(n_rows: int) -> None:
    if not n_rows:
        raise HornbeamError("There are too few rows to hold any out.")


@contextmanager
def second_fit() -> Iterator[None]:
    try:
        yield
    except HornbeamError as error:
        raise HornbeamError(f"The fit without a quarter of the rows failed: {error}") from error


def _weighing_something(rows: LabelledRows) -> LabelledRows:
    """Lengths are checked here, since taking rows would hide a mismatch."""
    n_rows, n_labels = open_table(rows.X).shape[0], len(open_column(rows.y, "y").values)
    if n_rows != n_labels:
        raise HornbeamError(f"X has {n_rows:,} rows, but y has {n_labels:,}.")
    _, positive = encode_weights(rows.sample_weight, n_rows)
    return rows if positive is None else rows.take(positive)

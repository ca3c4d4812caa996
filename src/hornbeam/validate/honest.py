"""The honest score: that of a second tree, fitted in the same way, on a quarter of the rows that it never saw."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hornbeam.algorithms import CARTRegression, Learner
from hornbeam.checks import whole_number
from hornbeam.data.features import learn_levels
from hornbeam.data.folds import held_evenly
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import encode_weights
from hornbeam.data.sources import open_column, open_table
from hornbeam.errors import HornbeamError
from hornbeam.objectives.base.choice import check_labels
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
    exposure: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    exposure_val: Any = None,
    random_state: int = 0,
) -> HonestScore:
    """Fit the estimator's recipe on three quarters of the rows, and score that tree on the rest.

    The estimator need not be fitted, and stays as it was. Each class is held out in proportion.
    """
    if not isinstance(model, Learner):
        raise HornbeamError(f"An honest score needs a hornbeam estimator to fit again, not a {type(model).__name__}.")
    if is_dask(X):
        raise HornbeamError("honest_score takes rows in memory. For files on Dask, see hornbeam.cluster.TrainingFiles.")
    rows = _checked_rows(model, LabelledRows(X, y, sample_weight, exposure))
    target = open_column(rows.y, "y")
    labels = learn_levels(target.as_levels(), np.float64)[1] if model.classifies else None
    held = held_evenly(len(target.values), labels, SCORE_PARTS, whole_number("random_state", random_state, 0))
    check_held(int(held.sum()))
    with second_fit():
        tree = model.learn(**rows.where(~held).arguments(), X_val=X_val, y_val=y_val, exposure_val=exposure_val)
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


def _checked_rows(model: Learner, rows: LabelledRows) -> LabelledRows:
    """Those that weigh something. Once rows are taken, a mismatch of lengths is hidden and a faulty row renumbered."""
    n_rows, n_labels = open_table(rows.X).shape[0], len(open_column(rows.y, "y").values)
    if n_rows != n_labels:
        raise HornbeamError(f"X has {n_rows:,} rows, but y has {n_labels:,}.")
    if isinstance(model, CARTRegression):
        check_labels(rows, model.criterion)
    elif rows.exposure is not None:
        raise HornbeamError("A classifier takes no exposure.")
    _, positive = encode_weights(rows.sample_weight, n_rows)
    return rows if positive is None else rows.take(positive)

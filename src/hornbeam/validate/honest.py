"""The honest score: that of a second tree, fitted in the same way, on a quarter of the rows that it never saw."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from hornbeam.algorithms import CARTRegression, SmallTableWarning
from hornbeam.checks import whole_number
from hornbeam.data.folds import held_fold
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.sources import open_column, open_table
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner
from hornbeam.objectives.base.choice import check_labels
from hornbeam.runtime.dask_bridge import is_dask
from hornbeam.validate.metrics import TreeScores
from hornbeam.validate.outcomes import score_rows

SCORE_PARTS = 4
TOO_FEW = "There are too few rows, or groups, to hold any out."


class HonestScore(NamedTuple):
    scores: TreeScores  # on the held-out rows
    n_training_rows: int
    n_leaves: int  # of the second tree, which pruning may have left far smaller than the first


def honest_score(
    model: Learner,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    groups: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    exposure_val: Any = None,
    random_state: int = 0,
) -> HonestScore:
    """Fit the estimator's recipe on three quarters of the rows, and score that tree on the rest.

    The estimator need not be fitted, and stays as it was. Each class is held out in proportion. Copies of a row
    stay on one side, as do the rows of each of the `groups`.
    """
    if not isinstance(model, Learner):
        raise HornbeamError(f"An honest score needs a hornbeam estimator to fit again, not a {type(model).__name__}.")
    if is_dask(X):
        raise HornbeamError("honest_score takes rows in memory. For files on Dask, see hornbeam.cluster.TrainingFiles.")
    rows = LabelledRows(X, y, sample_weight, exposure, groups)
    _check_rows(model, rows, X_val, y_val)
    sample = model.encode(open_table(X), y, sample_weight, exposure, groups)
    fold = held_fold(sample, SCORE_PARTS, whole_number("random_state", random_state, 0))
    if fold is None:
        raise HornbeamError(TOO_FEW)
    rows = rows if sample.given_rows is None else rows.take(sample.given_rows)
    training, test = map(rows.part, fold)
    with second_fit():
        learner = replace(model, weight_kind=sample.weight_kind)  # a part of the table might suggest the other kind
        tree = learner.learn(**training.arguments(), X_val=X_val, y_val=y_val, exposure_val=exposure_val)
    n_training, n_test = (
        len(part.rows) if part.shares is None else round(each.sample_weight.sum())
        for part, each in zip(fold, (training, test), strict=True)
    )
    return HonestScore(replace(score_rows(tree, test, model.n_jobs), n_rows=n_test), n_training, tree.n_leaves)


@contextmanager
def second_fit() -> Iterator[None]:
    """It has fewer rows than the user's table, whose own fit has said whatever applies."""
    try:
        with warnings.catch_warnings(action="ignore", category=SmallTableWarning):
            yield
    except HornbeamError as error:
        raise HornbeamError(f"The fit without a quarter of the rows failed: {error}") from error


def _check_rows(model: Learner, rows: LabelledRows, X_val: Any, y_val: Any) -> None:
    """Now, since a faulty row is renumbered once rows are taken."""
    model.checked_pruner(X_val, y_val)
    n_rows, n_labels = open_table(rows.X).shape[0], len(open_column(rows.y, "y").values)
    if n_rows != n_labels:
        raise HornbeamError(f"X has {n_rows:,} rows, but y has {n_labels:,}.")
    if isinstance(model, CARTRegression):
        check_labels(rows, model.criterion)
    elif rows.exposure is not None:
        raise HornbeamError(f"{'A classifier' if model.classifies else 'CHAID'} takes no exposure.")

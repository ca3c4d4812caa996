"""Columns that give the target away: a copy of it in another form, or something recorded after the outcome."""

from typing import Any

import numpy as np

from hornbeam.data.repeats import find_units, first_rows, in_order_of_appearance
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner

# With fewer rows, or fewer outside the commonest target, a column may well be perfect by chance or by design.
LEAST_ROWS, LEAST_UNUSUAL_ROWS = 50, 10
ROWS_SCREENED = 1_000  # of the commonest target, and of the others. Only a column that passes is read in full
ROWS_A_VALUE = 5
SHARE_WITH_A_TWIN = 0.95
SHARE_OF_GAPS = 0.1  # so many may be left unjudged
SHARE_OF_BLUR = 0.02  # so much of a numeric target's spread may be lost to the rounding of its copy


def perfect_predictors(
    model: Learner, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, groups: Any = None
) -> list[str]:
    """The columns that each, alone, give a held-out row's target from the other rows. That is usually a leak.

    The estimator need not be fitted: it only says how to read the rows. Copies of a row count once, and so do the rows
    of one of the `groups` that agree. A table of under 50 rows is not judged.
    """
    if not isinstance(model, Learner):
        raise HornbeamError(f"Expected a hornbeam estimator, not a {type(model).__name__}.")
    sample = model.encode(open_table(X), y, sample_weight, exposure, groups)
    is_usual, random = _is_commonest(sample.target), np.random.default_rng(0)
    sides = map(np.flatnonzero, (is_usual, ~is_usual))
    screened = np.concatenate([random.choice(rows, min(len(rows), ROWS_SCREENED), replace=False) for rows in sides])
    suspects = [j for j in range(len(sample.schema.features)) if _is_perfect(sample, j, screened)]
    units = find_units(sample) if suspects else None
    return [sample.schema.names[j] for j in suspects if _is_perfect(sample, j, _independent_rows(sample, j, units))]


def _independent_rows(sample: Sample, j: int, units: np.ndarray | None) -> np.ndarray:
    """One row for each value and target in each unit, so that no row vouches for its own copy or group."""
    if units is None:
        return np.arange(len(sample))
    for column in (sample.table.columns[j], sample.target):
        units = in_order_of_appearance(units * len(sample) + np.unique(column, return_inverse=True)[1])
    return first_rows(units)


def _is_perfect(sample: Sample, j: int, rows: np.ndarray) -> bool:
    values, target = np.asarray(sample.table.columns[j][rows], np.float64), sample.target[rows]
    if not _is_enough(target):
        return False
    is_gap = np.isnan(values)
    if is_gap.any() and np.ptp(target[is_gap]) > 0:
        if is_gap.mean() > SHARE_OF_GAPS or not _is_enough(target[~is_gap]):
            return False
    elif is_gap.any() and np.ptp(target[~is_gap]) == 0:  # filled in for one outcome only
        return True
    order = np.lexsort((target[~is_gap], values[~is_gap]))
    values, target = values[~is_gap][order], target[~is_gap][order]
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    is_pure = np.array_equal(target[starts], target[np.append(starts[1:], len(target)) - 1])
    if is_pure and _have_twins(target, starts):
        return True
    if sample.schema.features[j].kind == "category" or len(target) < LEAST_UNUSUAL_ROWS:
        return False
    if sample.schema.classes is None:
        return _is_monotone(target, starts)
    return is_pure and len(np.flatnonzero(np.diff(target))) <= len(np.unique(target))  # one class may lie on both sides


def _is_enough(target: np.ndarray) -> bool:
    return len(target) >= LEAST_ROWS and int((~_is_commonest(target)).sum()) >= LEAST_UNUSUAL_ROWS


def _is_commonest(target: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(target, return_counts=True)
    return target == distinct[counts.argmax()]


def _have_twins(target: np.ndarray, starts: np.ndarray) -> bool:
    """Whether a held-out row would find its value among the others. Each value's rows begin at one of the `starts`."""
    sizes = np.diff(starts, append=len(target))
    has_twin, is_unusual = np.repeat(sizes > 1, sizes), ~_is_commonest(target)
    is_covered = has_twin[is_unusual].sum() >= SHARE_WITH_A_TWIN * is_unusual.sum()
    return bool(is_covered and has_twin.mean() >= SHARE_WITH_A_TWIN and sizes.mean() >= ROWS_A_VALUE)


def _is_monotone(target: np.ndarray, starts: np.ndarray) -> bool:
    """Whether the target only rises, or only falls, with the value, and hardly varies among equal values."""
    low, high = np.minimum.reduceat(target, starts), np.maximum.reduceat(target, starts)
    is_ordered = (high[:-1] <= low[1:]).all() or (low[:-1] >= high[1:]).all()
    middles = np.repeat((low + high) / 2, np.diff(starts, append=len(target)))
    blur, spread = np.abs(target - middles).mean(), np.abs(target - np.median(target)).mean()
    return bool(is_ordered and blur <= SHARE_OF_BLUR * spread)

"""The threshold between a cut's two neighbours. It is always at least the lower and below the higher."""

import math
from typing import Any

import numpy as np

from hornbeam.data.column import MICROSECONDS_A_DAY, to_microseconds
from hornbeam.data.schema import Schema
from hornbeam.data.table import group_by
from hornbeam.runtime.jit import jitable, kernel
from hornbeam.tree.round_values import EXACT_POWERS, has_fractions, round_numbers, round_to_power

LEEWAY = 1e-3  # of the gap, on each side of the midpoint
BEFORE_INFINITY = 1e308
DATE_UNITS = (1, 1_000, 1_000_000, 60_000_000, 3_600_000_000, MICROSECONDS_A_DAY)


def place_thresholds(
    schema: Schema, columns: Any, features: np.ndarray, low: np.ndarray, high: np.ndarray, rule: str
) -> np.ndarray:
    """`columns` has each feature's training values, which the "observed" and "round" rules look at."""
    observed = rule == "observed"
    thresholds = short_midpoints(low, high)
    if rule != "midpoint" or not schema.all_numbers:
        for feature, cuts in group_by(features):
            kind = schema.features[feature].kind
            if kind == "category":
                thresholds[cuts] = (low[cuts] + high[cuts]) // 2
            elif observed:
                seen = observed_values(np.sort(columns[feature]).astype(np.float64), low[cuts], high[cuts])
                thresholds[cuts] = np.where(np.isfinite(seen), seen, thresholds[cuts])
            elif kind == "date":
                thresholds[cuts] = date_midpoints(low[cuts], high[cuts])
            elif rule == "round":
                is_whole = not (has_fractions(low[cuts]) or has_fractions(columns[feature]))
                thresholds[cuts] = round_numbers(low[cuts], high[cuts], is_whole, thresholds[cuts])
    return thresholds


def short_midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The shortest decimals that lie within a thousandth of the gap from the midpoints."""
    thresholds = np.empty(len(low))
    if _shorten_exactly(low, high, thresholds):
        for i in np.flatnonzero(np.isnan(thresholds)):
            thresholds[i] = _shorten_by_text(float(low[i]), float(high[i]))
    return thresholds


def observed_values(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The largest of the sorted training values that is not above each midpoint, give or take rounding."""
    with np.errstate(invalid="ignore", over="ignore"):
        rounding = 2 * np.spacing(np.maximum(abs(low), abs(high)) / 2) + (high / 2 - low / 2) * 1e-9
        limit = np.fmax(np.minimum(low / 2 + high / 2 + rounding, np.nextafter(high, -np.inf)), low)
    return values[np.searchsorted(values, limit, side="right") - 1]


def date_midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Midpoints rounded down to the precision of their neighbours, so that days give a day."""
    first, second = to_microseconds(low), to_microseconds(high)
    middle = best = (first + second) // 2
    for unit in DATE_UNITS:
        best = np.where((first % unit == 0) & (second % unit == 0), middle // unit * unit, best)
    days = best / MICROSECONDS_A_DAY
    return np.where((low <= days) & (days < high), days, low)


@jitable
def _is_close(threshold: float, low: float, high: float) -> bool:
    # Halving first cannot overflow.
    return low <= threshold < high and abs(threshold - (low / 2 + high / 2)) <= 2 * LEEWAY * (high / 2 - low / 2)


@jitable
def short_midpoint(low: float, high: float) -> float:
    """NaN if the answer is beyond exact powers of ten."""
    middle = low / 2 + high / 2
    if math.isfinite(middle) and _is_close(0.0, low, high):
        return 0.0
    if 1e-300 < abs(middle) < 1e22:
        leading = math.floor(math.log10(abs(middle)))
        for exponent in range(leading, max(leading - 15, -len(EXACT_POWERS)), -1):
            rounded = round_to_power(middle, exponent, 0)
            if _is_close(rounded, low, high):
                return rounded
    return math.nan


@kernel
def _shorten_exactly(low: np.ndarray, high: np.ndarray, thresholds: np.ndarray) -> int:
    """Returns how many thresholds are left as NaN."""
    n_left = 0
    for i in range(len(low)):
        thresholds[i] = short_midpoint(low[i], high[i])
        n_left += int(math.isnan(thresholds[i]))
    return n_left


def _shorten_by_text(low: float, high: float) -> float:
    if math.isinf(low) or math.isinf(high):
        threshold = 0.0 if low == -high else BEFORE_INFINITY if math.isinf(high) else -BEFORE_INFINITY
        return threshold if low <= threshold < high else low
    shorter = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((threshold for threshold in shorter if _is_close(threshold, low, high)), low)

"""The numbers and dates that people find round, from the roundest down.

Numbers are multiples of 10, then of 5, of 1, of 0.5 and so on. Dates end a year, then a quarter, a month or a day.
"""

import math
from collections.abc import Iterator

import numpy as np

from hornbeam.runtime.jit import jitable, kernel

EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
DIGITS = 15
PERIODS = (("M", 12), ("M", 3), ("M", 1), ("D", 1))  # in NumPy's units


def has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


def round_numbers(low: np.ndarray, high: np.ndarray, is_whole: bool, otherwise: np.ndarray) -> np.ndarray:
    """The roundest in the middle half of each gap. Where no value can fall between whole numbers, anywhere in it."""
    found = otherwise.copy()
    _find_roundest(low, high, is_whole, found)
    return found


def round_dates(low: np.ndarray, high: np.ndarray, is_whole: bool, otherwise: np.ndarray) -> np.ndarray:
    """The roundest anywhere in each gap. Of several, the nearest to `otherwise`."""
    found = otherwise
    for pair in reversed(list(dates_around(otherwise, is_whole))):
        for days in pair[::-1]:
            found = np.where((low <= days) & (days < high), days, found)
    return found


def numbers_around(values: np.ndarray) -> Iterator[np.ndarray]:
    """Pairs of lines, ever less round: the numbers on either side of each value, the nearer first."""
    for finer in range(2 * DIGITS):
        pair = np.empty((2, len(values)))
        _find_around(values, finer, pair)
        yield _nearer_first(pair, values)


def dates_around(days: np.ndarray, is_whole: bool) -> Iterator[np.ndarray]:
    """The same for dates. A period of `is_whole` days ends on its last, and any other at the midnight after that."""
    next_days = np.floor(days + is_whole).astype("M8[D]")
    for unit, length in PERIODS:
        start = next_days.astype(f"M8[{unit}]").astype(int) // length * length
        starts = np.array([start, start + length]).astype(f"M8[{unit}]").astype("M8[D]")
        yield _nearer_first(starts.astype(np.float64) - is_whole, days)


def _nearer_first(pair: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(pair[0] - values) <= np.abs(pair[1] - values), pair, pair[::-1])


@jitable
def round_to_power(value: float, exponent: int, direction: int) -> float:
    """To a multiple of 10**exponent: down (-1), up (1) or the nearest (0). An exact power gives the decimal's float."""
    power = EXACT_POWERS[abs(exponent)] if abs(exponent) < len(EXACT_POWERS) else 10.0 ** min(abs(exponent), 308)
    count = value / power if exponent > 0 else value * power
    count = np.rint(count) if direction == 0 else np.ceil(count) if direction > 0 else np.floor(count)
    return count * power if exponent > 0 else count / power


@jitable
def _rounded(value: float, size: float, finer: int, direction: int) -> float:
    """To the power of ten above `size`, or so many steps `finer`. NaN beyond the exact powers."""
    exponent, halves = (math.floor(math.log10(size)) + 1 if 0 < size < math.inf else 1) - finer // 2, 1 + finer % 2
    if abs(exponent) >= len(EXACT_POWERS):
        return math.nan
    return round_to_power(value * halves, exponent, direction) / halves + 0.0  # never -0


@kernel
def _find_around(values: np.ndarray, finer: int, pair: np.ndarray) -> None:
    for i in range(len(values)):
        for side in range(2):
            pair[side, i] = _rounded(values[i], abs(values[i]), finer, 2 * side - 1)


@kernel
def _find_roundest(low: np.ndarray, high: np.ndarray, is_whole: bool, found: np.ndarray) -> None:
    """Of several, the nearest to the middle."""
    for i in range(len(low)):
        margin = high[i] / 4 - low[i] / 4
        least, most = (low[i], high[i] - 1) if is_whole else (low[i] + margin, high[i] - margin)
        size = max(abs(low[i]), abs(high[i]))
        for finer in range(2 * DIGITS if 1e-20 < size < 1e15 else 0):
            rounded = _rounded(least / 2 + most / 2, size, finer, 0)
            if least <= rounded <= most and low[i] <= rounded < high[i]:
                found[i] = rounded
                break

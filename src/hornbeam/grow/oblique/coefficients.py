"""Short coefficients, in the columns' own units, that divide a node's rows exactly as a given plane does.

Keeping the division is what makes the tree independent of the units.
"""

import math

import numpy as np

from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.round_values import round_to_power
from hornbeam.tree.routing import linear_value
from hornbeam.tree.thresholds import short_midpoint

# Up to this many digits, every value of the first coefficient is tried; beyond, only 1.
SEARCHED_DIGITS = 4
MAX_DIGITS = 14


@jitable
def shorten(
    X: np.ndarray, rows: np.ndarray, branch: np.ndarray, exact: np.ndarray, terms: np.ndarray, order: np.ndarray
) -> float:
    """Fill in the terms' coefficients, which `exact` gives in full. Returns the threshold, or NaN if none will do."""
    count = 0
    for place in range(len(rows)):
        order[count] = place
        count += int(branch[place] != UNKNOWN)
    # The largest coefficient is to lie near 1.
    largest = 0.0
    for i in range(len(terms)):
        largest = max(largest, abs(exact[i] / exact[0]))
    shift = -math.floor(math.log10(largest) + 0.5)
    for digits in range(1, MAX_DIGITS + 1):
        lowest = 10 ** (digits - 1)
        for leading in range(lowest, 10 * lowest if digits <= SEARCHED_DIGITS else lowest + 1):
            first = leading / lowest * 10.0 ** (shift - int(leading > 3 * lowest))
            for i in range(len(terms)):
                coefficient = exact[i] / exact[0] * first
                terms[i]["value"] = round_to_power(
                    coefficient, math.floor(math.log10(abs(coefficient))) + 1 - digits, 0
                )
            low, high = _gap(X, rows, branch, terms, order[:count])
            if low < high:
                threshold = short_midpoint(low, high)
                return low if math.isnan(threshold) else threshold
    return math.nan


@inlined
def _gap(
    X: np.ndarray, rows: np.ndarray, branch: np.ndarray, terms: np.ndarray, order: np.ndarray
) -> tuple[float, float]:
    """The highest sum on the left and the lowest on the right, or the first pair found that overlap.

    Such a pair moves to the front of `order`, so the rows near the plane soon reject a candidate at once.
    """
    low, high = -math.inf, math.inf
    at_low = at_high = 0
    for i in range(len(order)):
        value = linear_value(terms, X, rows[order[i]])
        if not math.isfinite(value):
            return 0.0, 0.0
        if branch[order[i]] == 0 and value > low:
            low, at_low = value, i
        elif branch[order[i]] == 1 and value < high:
            high, at_high = value, i
        # A narrower gap could be closed by another program's rounding.
        if high - low < 1e-13 * min(abs(low), abs(high)) or high <= low:
            for at in (min(at_low, at_high), max(at_low, at_high)):
                order[at], order[at // 16] = order[at // 16], order[at]
            return 0.0, 0.0
    return (low, high) if math.isfinite(high - low) else (0.0, 0.0)

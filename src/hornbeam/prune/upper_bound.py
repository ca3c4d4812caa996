"""C4.5's estimate of a leaf's errors: the upper end of a binomial confidence interval."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hornbeam.runtime.jit import jitable, kernel

NEGLIGIBLE = 1e-6


class Bound(NamedTuple):
    confidence: float
    z: float
    class_weight: np.ndarray


def make_bound(confidence: float, class_weight: np.ndarray) -> Bound:
    return Bound(float(confidence), -NormalDist().inv_cdf(confidence), class_weight)


@jitable
def estimated_errors(counts: np.ndarray, bound: Bound) -> float:
    rows = heaviest = 0.0
    for k in range(len(counts)):
        rows += counts[k] * bound.class_weight[k]
        heaviest = max(heaviest, counts[k] * bound.class_weight[k])
    if rows < NEGLIGIBLE:
        return 0.0
    errors = rows - heaviest
    if errors >= 1:
        return errors + _added_errors(rows, errors, bound.z)
    # The normal approximation fails below one error, so C4.5 interpolates from the exact bound for none.
    exact = rows * (1 - bound.confidence ** (1 / rows))
    return errors + exact + errors * (_added_errors(rows, 1.0, bound.z) - exact)


@jitable
def _added_errors(rows: float, errors: float, z: float) -> float:
    if errors + 0.5 >= rows:
        return max(rows - errors, 0.0)
    rate = (errors + 0.5) / rows
    spread = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
    return rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows) - errors


@kernel
def estimate_all(counts: np.ndarray, bound: Bound, estimates: np.ndarray) -> None:
    for node in range(len(counts)):
        estimates[node] = estimated_errors(counts[node], bound)

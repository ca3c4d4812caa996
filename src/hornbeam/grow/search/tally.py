"""The running statistics of a search at one node, and the gain of the two-way split that they describe."""

from typing import NamedTuple

import numpy as np

from hornbeam.grow.criteria import SQUARED_ERROR, impurity, size
from hornbeam.runtime.jit import inlined

NO_GAIN = -np.inf
N_VECTORS = 11


class Tally(NamedTuple):
    """Each has an entry for every statistic in use: the classes present at the node, or two for regression."""

    class_weight: np.ndarray
    total: np.ndarray
    missing: np.ndarray  # rows that lack the feature
    pool: np.ndarray  # the rows being split: the known ones, or all if the missing ones are to take a side
    left: np.ndarray
    right: np.ndarray
    best_left: np.ndarray  # of the best split in this scan
    kept_left: np.ndarray  # and in all the scans of this feature
    spare: np.ndarray  # 3 × statistics


class Limits(NamedTuple):
    """What a split must meet."""

    criterion: int
    min_side: float
    pool_impurity: float
    tolerance: float


@inlined
def start_tally(vectors: np.ndarray, criterion: int, stats: np.ndarray, class_weight: np.ndarray) -> Tally:
    width = 0
    for k in range(len(stats)):
        if criterion == SQUARED_ERROR or stats[k] > 0:
            vectors[0, width] = class_weight[k]
            vectors[1, width] = stats[k]
            width += 1
    return Tally(
        vectors[0, :width],
        vectors[1, :width],
        vectors[2, :width],
        vectors[3, :width],
        vectors[4, :width],
        vectors[5, :width],
        vectors[6, :width],
        vectors[7, :width],
        vectors[8:],
    )


@inlined
def clear(stats: np.ndarray) -> None:
    for k in range(len(stats)):
        stats[k] = 0.0


@inlined
def copy(source: np.ndarray, stats: np.ndarray) -> None:
    for k in range(len(stats)):
        stats[k] = source[k]


@inlined
def add(source: np.ndarray, times: float, stats: np.ndarray) -> None:
    for k in range(len(stats)):
        stats[k] += times * source[k]


@inlined
def split_gain(tally: Tally, limits: Limits) -> float:
    """The gain of sending `tally.left` one way and the rest of the pool the other, if both sides are large enough."""
    for k in range(len(tally.right)):
        tally.right[k] = tally.pool[k] - tally.left[k]
    if (
        limits.min_side > 0
        and min(size(limits.criterion, tally.left), size(limits.criterion, tally.right)) < limits.min_side
    ):
        return NO_GAIN
    left = impurity(limits.criterion, tally.left, tally.class_weight)
    right = impurity(limits.criterion, tally.right, tally.class_weight)
    return limits.pool_impurity - (left + right)


@inlined
def improve(tally: Tally, limits: Limits, best: float) -> float:
    """The split's gain if it beats `best`, and else `best`. So the earliest of tied splits stays."""
    gain = split_gain(tally, limits)
    if gain <= best + limits.tolerance:
        return best
    copy(tally.left, tally.best_left)
    return gain

"""The running sums of a search at one node, and the gain of the two-way split that they describe."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.parameters import LEARNED, Parameters
from hornbeam.grow.search.candidate import NO_GAIN
from hornbeam.objectives.base.criterion import Criterion, add, copy
from hornbeam.runtime.jit import inlined

N_VECTORS = 10


class Tally(NamedTuple):
    """Each array has an entry for every sum in use at the node."""

    criterion: Any  # the node's own
    total: np.ndarray
    missing: np.ndarray  # rows that lack the feature
    pool: np.ndarray  # the rows being split: the known ones, or all if the missing ones are to take a side
    left: np.ndarray
    right: np.ndarray
    best_left: np.ndarray  # of the best split in this scan
    kept_left: np.ndarray  # and in all the scans of this feature
    spare: np.ndarray  # 3 × sums


class Limits(NamedTuple):
    """What a split must meet."""

    min_side: float
    pool_impurity: float
    tolerance: float


@inlined
def start_tally(vectors: np.ndarray, criterion: Criterion, stats: np.ndarray, sums: np.ndarray) -> Tally:
    here = criterion.at_node(stats, vectors[0])
    width = here.n_sums()
    return Tally(
        here,
        sums[:width],
        vectors[1, :width],
        vectors[2, :width],
        vectors[3, :width],
        vectors[4, :width],
        vectors[5, :width],
        vectors[6, :width],
        vectors[7:],
    )


@inlined
def fill_pool(tally: Tally, parameters: Parameters) -> bool:
    """Set the rows to be split. Returns whether there are gaps among them, to be given a branch."""
    place_gaps = parameters.missing == LEARNED and tally.criterion.size(tally.missing) > 0
    copy(tally.total, tally.pool)
    if not place_gaps:
        add(tally.missing, -1.0, tally.pool)
    return place_gaps


@inlined
def split_gain(tally: Tally, limits: Limits) -> float:
    """The gain of sending `tally.left` one way and the rest of the pool the other, if both sides may be nodes."""
    criterion, pool, left, right = tally.criterion, tally.pool, tally.left, tally.right
    for k in range(len(right)):
        right[k] = pool[k] - left[k]
    if limits.min_side > 0 and min(criterion.size(left), criterion.size(right)) < limits.min_side:
        return NO_GAIN
    if not (criterion.allows(left, pool) and criterion.allows(right, pool)):
        return NO_GAIN
    return limits.pool_impurity - (criterion.impurity(left) + criterion.impurity(right))


@inlined
def improve(tally: Tally, limits: Limits, best: float) -> float:
    """The split's gain if it beats `best`, and else `best`. So the earliest of tied splits stays."""
    gain = split_gain(tally, limits)
    if gain <= best + limits.tolerance:
        return best
    copy(tally.left, tally.best_left)
    return gain

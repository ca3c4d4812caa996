"""The best split of a histogram's bins: in order, one against the rest, any subset, or a branch each."""

import math

import numpy as np

from hornbeam.grow.columns.histograms import Bins
from hornbeam.grow.columns.sorting import bucket_sort
from hornbeam.grow.criteria import SQUARED_ERROR, impurity, information, mass, size
from hornbeam.grow.search.cuts import NO_CUT
from hornbeam.grow.search.screen import left_sums, may_beat, set_screen
from hornbeam.grow.search.tally import NO_GAIN, Limits, Tally, add, clear, copy, improve
from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import UNKNOWN

# Ways to draw the left side from the bins. Each numbers its candidates, and `goes_left` reads such a number.
PREFIXES = 0
SINGLES = 1
ALL_SUBSETS = 2

MAX_EXHAUSTIVE = 10
INDEX_BITS = 20
KEY_SCALE = 2.0**40
POWER_STEPS = 12


@inlined
def best_group(tally: Tally, limits: Limits, bins: Bins, way: int, best: float) -> tuple[float, int]:
    """Returns the best gain above `best`, and that candidate's number. `tally.left` holds what is left anyway."""
    count = len(bins.codes)
    n_candidates = count - 1 if way == PREFIXES else count if way == SINGLES else (1 << (count - 1)) - 1
    screen = set_screen(tally, limits.criterion)
    chosen = NO_CUT
    for candidate in range(n_candidates):
        if way == ALL_SUBSETS:
            # In Gray code order, each subset differs from the last by one bin.
            changed = 0
            while not (candidate + 1) >> changed & 1:
                changed += 1
            add(bins.stats[changed], 1.0 if goes_left(way, candidate, changed) else -1.0, tally.left)
        else:
            if way == SINGLES and candidate:
                add(bins.stats[candidate - 1], -1.0, tally.left)
            add(bins.stats[bins.order[candidate]], 1.0, tally.left)
        left, squares, cross = left_sums(tally)
        gain = improve(tally, limits, best) if may_beat(screen, left, squares, cross, best) else best
        if gain > best:
            best, chosen = gain, candidate
    return best, chosen


@inlined
def goes_left(way: int, candidate: int, rank: int) -> bool:
    """Whether a candidate holds the bin that stands at `rank` in the bins' order."""
    if way == ALL_SUBSETS:
        return bool(((candidate + 1) ^ ((candidate + 1) >> 1)) >> rank & 1)
    return rank <= candidate if way == PREFIXES else rank == candidate


@inlined
def count_bin_cuts(criterion: int, bins: Bins, known: np.ndarray, min_side: float) -> int:
    """How many cuts leave `min_side` on both sides."""
    whole = size(criterion, known)
    left, count = 0.0, 0
    for i in range(len(bins.codes) - 1):
        left += size(criterion, bins.stats[i, : len(known)])
        count += int(min(left, whole - left) >= min_side)
    return count


@inlined
def branches_impurity(tally: Tally, criterion: int, bins: Bins) -> float:
    total = 0.0
    for i in range(len(bins.codes)):
        total += impurity(criterion, bins.stats[i, : len(tally.total)], tally.class_weight)
    return total


@jitable
def arrange_subsets(tally: Tally, criterion: int, min_side: float, bins: Bins) -> int:
    """The way to search for the best subset, with the bins put in order if that is by prefixes.

    With two classes or a number to predict, the best subset is a prefix by mean, unless a size limit rules it out.
    Otherwise few bins are searched in full, and many along the first principal component of their class shares.
    """
    count, width = len(bins.codes), len(tally.total)
    has_small_bin = False
    for i in range(count):
        has_small_bin |= size(criterion, bins.stats[i, :width]) < min_side
    if count <= 2 or (count <= MAX_EXHAUSTIVE and (width > 2 or has_small_bin)):
        return ALL_SUBSETS
    direction = tally.spare[0, :width]
    clear(direction)
    direction[1] = 1.0
    if width > 2:
        _principal_direction(tally, criterion, bins, direction)
    largest = 1.0 if criterion != SQUARED_ERROR else 1e-300
    for i in range(count):
        largest = max(largest, abs(_projection(tally, criterion, bins.stats[i, :width], direction)))
    for i in range(count):
        # Whole-number keys tie where the means differ only by rounding; the lower code then comes first.
        key = _projection(tally, criterion, bins.stats[i, :width], direction) / largest
        bins.order[i] = math.floor(key * KEY_SCALE + 0.5) << INDEX_BITS | i
    bucket_sort(bins.order, bins.spare)
    for i in range(count):
        bins.order[i] &= (1 << INDEX_BITS) - 1
    return PREFIXES


@inlined
def _projection(tally: Tally, criterion: int, stats: np.ndarray, direction: np.ndarray) -> float:
    total = 0.0
    for k in range(len(stats)):
        total += stats[k] * tally.class_weight[k] * direction[k]
    whole = mass(criterion, stats, tally.class_weight)
    return total / whole if whole > 0 else 0.0


@inlined
def _principal_direction(tally: Tally, criterion: int, bins: Bins, direction: np.ndarray) -> None:
    """By power iteration on the weighted covariance of the bins' class shares."""
    width = len(direction)
    product = tally.spare[1, :width]
    for k in range(width):
        direction[k] = math.sqrt(k + 1)  # unequal, since shares do not vary along (1, 1, ...)
    for _ in range(POWER_STEPS):
        centre = _projection(tally, criterion, tally.pool, direction)
        clear(product)
        for i in range(len(bins.codes)):
            add(bins.stats[i], _projection(tally, criterion, bins.stats[i, :width], direction) - centre, product)
        largest = 0.0
        for k in range(width):
            product[k] *= tally.class_weight[k]
            largest = max(largest, abs(product[k]))
        if largest <= 1e-9 * mass(criterion, tally.pool, tally.class_weight):
            return
        for k in range(width):
            direction[k] = product[k] / largest


@jitable
def branch_each(tally: Tally, limits: Limits, bins: Bins, place_gaps: bool) -> tuple[float, float, int]:
    """The gain of a branch for each bin, its split information times the mass, and the best branch for gaps."""
    width = len(tally.total)
    criterion, class_weight = limits.criterion, tally.class_weight
    whole = mass(criterion, tally.total, class_weight)
    gain = limits.pool_impurity - branches_impurity(tally, criterion, bins)
    split_bits, n_large = 0.0, 0
    for i in range(len(bins.codes)):
        split_bits += information(mass(criterion, bins.stats[i, :width], class_weight), whole)
        n_large += int(size(criterion, bins.stats[i, :width]) >= limits.min_side)
    if not place_gaps:
        split_bits += information(mass(criterion, tally.missing, class_weight), whole)
        return gain if n_large >= 2 else NO_GAIN, split_bits, UNKNOWN
    best, best_bits, best_branch = NO_GAIN, 0.0, UNKNOWN
    for i in range(len(bins.codes)):
        alone, joined = bins.stats[i, :width], tally.left
        copy(alone, joined)
        add(tally.missing, 1.0, joined)
        joined_gain = gain + impurity(criterion, alone, class_weight) - impurity(criterion, joined, class_weight)
        becomes_large = size(criterion, alone) < limits.min_side <= size(criterion, joined)
        if n_large + int(becomes_large) >= 2 and joined_gain > best + limits.tolerance:
            best, best_branch = joined_gain, int(bins.codes[i]) - 1
            best_bits = split_bits - information(mass(criterion, alone, class_weight), whole)
            best_bits += information(mass(criterion, joined, class_weight), whole)
    return best, best_bits, best_branch

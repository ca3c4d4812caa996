"""The best split of a histogram's bins: in order, one against the rest, any subset, or a branch each."""

import math

from hornbeam.grow.columns.histograms import Bins
from hornbeam.grow.columns.sorting import bucket_sort
from hornbeam.grow.parameters import Parameters
from hornbeam.grow.search.candidate import NO_CUT, NO_GAIN
from hornbeam.grow.search.tally import Limits, Tally, improve
from hornbeam.objectives.base.class_criterion import information
from hornbeam.objectives.base.criterion import MAX_EXHAUSTIVE, add, copy
from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import UNKNOWN

# Ways to draw the left side from the bins. Each numbers its candidates, and `goes_left` reads such a number.
PREFIXES = 0
SINGLES = 1
ALL_SUBSETS = 2

INDEX_BITS = 20
KEY_SCALE = 2.0**40


@inlined
def count_candidates(way: int, n_bins: int) -> int:
    return n_bins - 1 if way == PREFIXES else n_bins if way == SINGLES else (1 << (n_bins - 1)) - 1


@inlined
def best_group(tally: Tally, limits: Limits, bins: Bins, way: int, best: float) -> tuple[float, int]:
    """Returns the best gain above `best`, and that candidate's number. `tally.left` holds what is left anyway."""
    criterion, left = tally.criterion, tally.left
    screen = criterion.screen(tally.pool, tally.spare)
    chosen = NO_CUT
    for candidate in range(count_candidates(way, len(bins.codes))):
        if way == ALL_SUBSETS:
            # In Gray code order, each subset differs from the last by one bin.
            changed = 0
            while not (candidate + 1) >> changed & 1:
                changed += 1
            add(bins.sums[changed], 1.0 if goes_left(way, candidate, changed) else -1.0, left)
        else:
            if way == SINGLES and candidate:
                add(bins.sums[candidate - 1], -1.0, left)
            add(bins.sums[bins.order[candidate]], 1.0, left)
        gain = improve(tally, limits, best) if criterion.may_beat(screen, left, best) else best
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
def count_bin_cuts(tally: Tally, bins: Bins, known: float, min_side: float) -> int:
    """How many cuts leave `min_side` of the `known` rows on both sides."""
    left, count = 0.0, 0
    for i in range(len(bins.codes) - 1):
        left += tally.criterion.size(bins.sums[i, : len(tally.total)])
        count += int(min(left, known - left) >= min_side)
    return count


@inlined
def branches_impurity(tally: Tally, bins: Bins) -> float:
    total = 0.0
    for i in range(len(bins.codes)):
        total += tally.criterion.impurity(bins.sums[i, : len(tally.total)])
    return total


@jitable
def arrange_subsets(tally: Tally, parameters: Parameters, bins: Bins) -> int:
    """The way to search for the best subset, with the bins put in order if that is by prefixes.

    With two classes or a mean to predict, the best subset is a prefix by mean, unless a limit on a side forbids it.
    Otherwise few bins are searched in full, and many in the order that the criterion gives them.
    """
    criterion, count, width = tally.criterion, len(bins.codes), len(tally.total)
    has_small_bin = False
    for i in range(count):
        sums = bins.sums[i, :width]
        has_small_bin |= criterion.size(sums) < parameters.min_leaf or not criterion.allows(sums, tally.pool)
        has_small_bin |= parameters.min_mass > 0 and criterion.mass(sums) < parameters.min_mass
    if count <= (criterion.exhaustive_limit() or (MAX_EXHAUSTIVE if has_small_bin else 2)):
        return ALL_SUBSETS
    criterion.find_direction(bins.sums, tally.pool, tally.spare)
    direction, largest = tally.spare[0, :width], 1e-300
    for i in range(count):
        largest = max(largest, abs(criterion.sort_key(bins.sums[i, :width], direction)))
    for i in range(count):
        # Whole-number keys tie where the means differ only by rounding; the lower code then comes first.
        key = criterion.sort_key(bins.sums[i, :width], direction) / largest
        bins.order[i] = math.floor(key * KEY_SCALE + 0.5) << INDEX_BITS | i
    bucket_sort(bins.order, bins.spare)
    for i in range(count):
        bins.order[i] &= (1 << INDEX_BITS) - 1
    return PREFIXES


@jitable
def branch_each(tally: Tally, limits: Limits, bins: Bins, place_gaps: bool) -> tuple[float, float, int]:
    """The gain of a branch for each bin, its split information times the mass, and the best branch for gaps."""
    criterion, width = tally.criterion, len(tally.total)
    whole = criterion.mass(tally.total)
    gain = limits.pool_impurity - branches_impurity(tally, bins)
    split_bits, n_large = 0.0, 0
    for i in range(len(bins.codes)):
        split_bits += information(criterion.mass(bins.sums[i, :width]), whole)
        n_large += int(criterion.size(bins.sums[i, :width]) >= limits.min_side)
    if not place_gaps:
        split_bits += information(criterion.mass(tally.missing), whole)
        return gain if n_large >= 2 else NO_GAIN, split_bits, UNKNOWN
    best, best_bits, best_branch = NO_GAIN, 0.0, UNKNOWN
    for i in range(len(bins.codes)):
        alone, joined = bins.sums[i, :width], tally.left
        copy(alone, joined)
        add(tally.missing, 1.0, joined)
        joined_gain = gain + criterion.impurity(alone) - criterion.impurity(joined)
        becomes_large = criterion.size(alone) < limits.min_side <= criterion.size(joined)
        if n_large + int(becomes_large) >= 2 and joined_gain > best + limits.tolerance:
            best, best_branch = joined_gain, int(bins.codes[i]) - 1
            best_bits = split_bits - information(criterion.mass(alone), whole)
            best_bits += information(criterion.mass(joined), whole)
    return best, best_bits, best_branch

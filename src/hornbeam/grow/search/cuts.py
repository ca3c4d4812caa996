"""The best cut in a sorted column. Most of a fit's time goes in the two loops that skip to the next hopeful cut."""

import numpy as np

from hornbeam.grow.columns.sorting import FLAG_BITS, GAP, NEW_VALUE
from hornbeam.grow.criteria import ENTROPY, SQUARED_ERROR, add_row
from hornbeam.grow.level import weight_at
from hornbeam.grow.search.screen import CROSS, MASS, SQUARES, Screen, entropy_may_beat, left_sums, may_beat, set_screen
from hornbeam.grow.search.tally import Limits, Tally, clear, improve
from hornbeam.runtime.jit import inlined

NO_CUT = -1


@inlined
def tally_gaps(
    criterion: int, entries: np.ndarray, target: np.ndarray, weights: np.ndarray, missing: np.ndarray
) -> int:
    """Sum up the rows that lack the feature. Returns how many have it."""
    clear(missing)
    n_known = len(entries)
    while n_known and entries[n_known - 1] & GAP:
        n_known -= 1
        place = entries[n_known] >> FLAG_BITS
        add_row(criterion, missing, target[place], weight_at(weights, place))
    return n_known


@inlined
def count_cuts(entries: np.ndarray, weights: np.ndarray, min_side: float) -> int:
    """How many cuts leave `min_side` on both sides."""
    first, stop = 0, len(entries)
    left = right = 0.0
    while first < stop and (left < min_side or first == 0):
        left += weight_at(weights, entries[first] >> FLAG_BITS)
        first += 1
    while stop >= first and stop > 0 and (right < min_side or stop == len(entries)):
        stop -= 1
        right += weight_at(weights, entries[stop] >> FLAG_BITS)
    count = 0
    inner = entries[first : stop + 1]
    for i in range(len(inner)):
        count += int(inner[i] & NEW_VALUE)
    return count


@inlined
def best_cut(
    tally: Tally, limits: Limits, entries: np.ndarray, target: np.ndarray, weights: np.ndarray, best: float
) -> tuple[float, int]:
    """Move the entries into `tally.left` in turn. Returns the best gain above `best`, and the last entry left of it."""
    screen = set_screen(tally, limits.criterion)
    has_two_sums = len(tally.pool) == 2 and tally.class_weight[0] == 1 and tally.class_weight[1] == 1
    cut, i = NO_CUT, 0
    while True:
        if has_two_sums:
            i = _skip_by_two_sums(tally, screen, limits.criterion, entries, target, weights, i, best)
        else:
            i = _skip_by_classes(tally, screen, entries, target, weights, i, best)
        if i >= len(entries):
            return best, cut
        gain = improve(tally, limits, best)
        if gain > best:
            best, cut = gain, i - 1


@inlined
def _skip_by_two_sums(
    tally: Tally,
    screen: Screen,
    criterion: int,
    entries: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    start: int,
    best: float,
) -> int:
    """For regression or two classes, where there is only one D. Returns the first entry right of the hopeful cut."""
    is_counted = 0.0 if criterion == SQUARED_ERROR else 1.0  # whether the second statistic is part of the weight
    mean, needed = tally.pool[1] / screen.whole, best * screen.per_gain / screen.scale_sum
    left, total = tally.left[0] + is_counted * tally.left[1], tally.left[1]
    moved, following = entries[start:], entries[start + 1 :]
    for i in range(len(following)):
        place = moved[i] >> FLAG_BITS
        if len(weights):
            left += weights[place]
            total += weights[place] * target[place]
        else:
            left += 1.0
            total += target[place]
        deviation = total - mean * left
        if deviation * deviation >= needed * left * (screen.whole - left) and following[i] & NEW_VALUE:
            if criterion == ENTROPY and not entropy_may_beat(left, total, screen.whole, mean, best):
                continue
            tally.left[0], tally.left[1] = left - is_counted * total, total
            return start + i + 1
    return len(entries)


@inlined
def _skip_by_classes(
    tally: Tally, screen: Screen, entries: np.ndarray, target: np.ndarray, weights: np.ndarray, start: int, best: float
) -> int:
    """For any number of classes, at a cost a row that does not depend on it."""
    left, squares, cross = left_sums(tally)
    moved, following = entries[start:], entries[start + 1 :]
    for i in range(len(following)):
        place = moved[i] >> FLAG_BITS
        weight, label = weight_at(weights, place), np.uint32(target[place])
        before = tally.left[label]
        tally.left[label] = before + weight
        left += tally.spare[MASS, label] * weight
        squares += tally.spare[SQUARES, label] * weight * (2 * before + weight)
        cross += tally.spare[CROSS, label] * weight
        if may_beat(screen, left, squares, cross, best) and following[i] & NEW_VALUE:
            return start + i + 1
    return len(entries)

"""Telling, with no division or logarithm, that a split cannot beat the best so far. Nearly none can.

Where a side comes down to a mass W and a total, let D be how far the left's total lies from its share of the pool's.
Then, for a constant c that depends on the objective,

    gain <= c · D² · W / (W_left · W_right).

A split that passes is scored by the criterion itself, so the screen decides nothing but speed.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.objectives.base.criterion import FLAG_BITS, NEW_VALUE, NodeRows, TrendRoom
from hornbeam.runtime.jit import inlined

# Rounding must never make the screen reject a split that the criterion would take.
SCREEN_MARGIN = 1 - 1e-7


class Screen(NamedTuple):
    whole: float  # the pool's mass
    mean: float  # its total over that
    per_gain: float  # 1 / (c · W)


class Side(NamedTuple):
    rows: float  # kept up only where exposure makes it differ from the mass
    amount: float  # the mass
    total: float


@inlined
def is_hopeful(screen: Screen, mass: float, total: float, best: float, reach: float | None) -> bool:
    """`reach`, if any, is how far below the pool's mean a side's may lie for the bound to hold."""
    deviation, rest = total - screen.mean * mass, screen.whole - mass
    if reach is not None and (deviation < -reach * mass or deviation > reach * rest):
        return True
    return deviation * deviation >= best * screen.per_gain * mass * rest


@inlined
def may_follow(room: TrendRoom, mass: float, rest: float, deviation: float) -> bool:
    """A cut that breaks a constraint never raises the best so far, so that its neighbours would all be scored."""
    lean = room.sign * deviation - room.slack
    return not (lean < -2 * room.slack or lean > room.left_room * mass or lean > room.right_room * rest)


@inlined
def skip_bins_by_totals(
    criterion: Any,
    screen: Screen,
    left: Side,
    bins: np.ndarray,
    moment: int,
    start: int,
    best: float,
    reach: float | None,
) -> int:
    """`Criterion.skip_bins`. Inside a bin, D stays within the criterion's `sway`, and W_left · W_right is concave."""
    whole, mean, needed = screen.whole, screen.mean, best * screen.per_gain
    mass, deviation = left.amount, left.total - mean * left.amount
    for i in range(start, len(bins)):
        own_mass, step, lowest, highest = criterion.sway(bins, np.uint64(i), np.uint64(moment), mean)
        farthest, after = max(deviation + highest, -deviation - lowest), mass + own_mass
        passes = farthest * farthest >= needed * min(mass * (whole - mass), after * (whole - after))
        if reach is not None:
            passes |= farthest > reach * min(mass, whole - after)
        # Rows without mass still count for a leaf's size, and a cut may have one for its neighbour.
        if passes and (own_mass > 0 or criterion.size(bins[np.uint64(i), : criterion.n_sums()]) > 0):
            return i
        mass, deviation = after, deviation + step
    return len(bins)


@inlined
def skip_by_totals(
    criterion: Any,
    screen: Screen,
    room: TrendRoom,
    left: Side,
    entries: np.ndarray,
    rows: NodeRows,
    start: int,
    best: float,
    reach: float | None,
) -> tuple[int, Side]:
    """`Criterion.skip`, in which most of a fit's time goes. The criterion's `may_gain` has the last word on a cut."""
    size, mass, total = left
    target, weights, exposure = rows
    whole, mean, needed = screen.whole, screen.mean, best * screen.per_gain
    moved, following = entries[start:], entries[start + 1 :]
    for i in range(len(following)):
        place = moved[i] >> FLAG_BITS
        if len(exposure):
            weight = weights[place] if len(weights) else 1.0
            size += weight
            mass += weight * exposure[place]
            total += weight * target[place]
        elif len(weights):
            mass += weights[place]
            total += weights[place] * target[place]
        else:
            mass += 1.0
            total += target[place]
        deviation = total - mean * mass
        if reach is None:
            passes = deviation * deviation >= needed * mass * (whole - mass)  # `is_hopeful`, spared a call
        else:
            passes = is_hopeful(screen, mass, total, best, reach)
        passes = passes and may_follow(room, mass, whole - mass, deviation)
        if passes and following[i] & NEW_VALUE and criterion.may_gain(screen, mass, total, best):
            return start + i + 1, Side(size if len(exposure) else mass, mass, total)
    return len(entries), left

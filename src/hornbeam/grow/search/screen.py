"""Telling, with no division or logarithm, that a split cannot beat the best so far. Nearly none can.

Let D be how far a class's weight on the left lies from its share of the left's weight. Then

    gain <= Σ scale·D² · W / (W_left · W_right).

For Gini the scale is 1 and the bound is exact, as it is for squared error with the sum of targets as the one class.
For entropy the scale is 1 / (share · ln 2), which makes the bound the chi-squared statistic. A split that passes is
scored by the criterion itself, so the screen decides nothing but speed. For any other criterion, every split passes.
"""

import math
from typing import NamedTuple

from hornbeam.grow.criteria import ENTROPY, GINI, SQUARED_ERROR, mass
from hornbeam.grow.search.tally import Tally
from hornbeam.runtime.jit import inlined

# Rounding must never make the screen reject a split that the criterion would take.
SCREEN_MARGIN = 1 - 1e-7
CANCELLATION_MARGIN = 1 + 1e-11
# Lines of `Tally.spare`: what a unit of each statistic adds to the sums into which Σ scale·D² expands.
MASS, SQUARES, CROSS = 0, 1, 2


class Screen(NamedTuple):
    whole: float  # the pool's mass
    per_gain: float
    scale_sum: float
    share_squares: float  # Σ scale·share²


@inlined
def set_screen(tally: Tally, criterion: int) -> Screen:
    whole = mass(criterion, tally.pool, tally.class_weight)
    inverse = 1 / whole if whole > 0 else math.nan
    scale_sum = share_squares = 0.0
    for k in range(len(tally.pool)):
        weight = tally.class_weight[k]
        share = tally.pool[k] * weight * inverse
        scale = 1.0 if criterion != ENTROPY else 1 / (share * math.log(2)) if share > 0 else 0.0
        tally.spare[MASS, k] = weight
        if criterion == SQUARED_ERROR:
            tally.spare[MASS, k], scale = 1 - k, float(k)
        tally.spare[SQUARES, k] = scale * weight * weight
        tally.spare[CROSS, k] = scale * weight * share
        scale_sum += scale
        share_squares += scale * share * share
    is_bounded = criterion == GINI or criterion == ENTROPY or criterion == SQUARED_ERROR
    return Screen(whole, SCREEN_MARGIN * inverse * is_bounded, scale_sum, share_squares)


@inlined
def left_sums(tally: Tally) -> tuple[float, float, float]:
    left = squares = cross = 0.0
    for k in range(len(tally.left)):
        left += tally.spare[MASS, k] * tally.left[k]
        squares += tally.spare[SQUARES, k] * tally.left[k] * tally.left[k]
        cross += tally.spare[CROSS, k] * tally.left[k]
    return left, squares, cross


@inlined
def may_beat(screen: Screen, left: float, squares: float, cross: float, best: float) -> bool:
    spread = squares * CANCELLATION_MARGIN - left * (2 * cross - left * screen.share_squares)
    return spread >= best * screen.per_gain * left * (screen.whole - left)


@inlined
def entropy_may_beat(left: float, ones: float, whole: float, mean: float, best: float) -> bool:
    """A second, closer bound for two classes, where chi-squared is twice the gain of a weak split.

    Each side gains at most D² / (2·weight·variance) nats, at the lesser of its own variance and the pool's.
    """
    right, right_ones, variance = whole - left, mean * whole - ones, mean * (1 - mean)
    on_left = max(min(left * variance, ones * (left - ones) / left), 0.0)
    on_right = max(min(right * variance, right_ones * (right - right_ones) / right), 0.0) if right > 0 else 0.0
    needed = 2 * math.log(2) * SCREEN_MARGIN * best
    return (ones - mean * left) ** 2 * (on_left + on_right) >= needed * on_left * on_right

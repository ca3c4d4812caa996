"""What the objectives share whose best value is a mean.

Their losses are Bregman divergences. So a set of rows loses, at any value, what it loses at its own mean plus its mass
times the loss of that mean, and the loss of one row is all that such an objective must define.
"""

import math
from typing import Any

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.objectives.base.criterion import NodeRows, TrendRoom, add_bins, weight_at
from hornbeam.objectives.base.objective import UPPER_QUANTILE, Groups, Loss, Predictions, Summary, ratio
from hornbeam.objectives.base.regression import MASS, TOTAL, Regression, RegressionCriterion
from hornbeam.objectives.base.screen import SCREEN_MARGIN, Screen, Side, is_hopeful, skip_bins_by_totals, skip_by_totals
from hornbeam.runtime.jit import inlined, method

# A ratio this close to 1 differs from it only by rounding.
SAME_RATIO = 1e-14
NO_MASS = 1e-10  # of the pool's, but for rounding
# Where targets hardly differ, a bin's spread is lost in the rounding of its moment. This keeps it from seeming less.
MOMENT_MARGIN = 1 + 1e-10


class MeanCriterion(RegressionCriterion):
    def summarise(self, rows: NodeRows, stats: np.ndarray, spare: np.ndarray) -> None:
        target = rows.target
        weight = total = lost = 0.0
        is_constant = True
        for place in range(len(target)):
            # Carrying the rounding error along makes the mean the same in any row order.
            term = weight_at(rows.weights, place) * target[place]
            rounded = total + term
            absorbed = rounded - total
            lost += (total - (rounded - absorbed)) + (term - absorbed)
            total = rounded
            weight += weight_at(rows.weights, place)
            is_constant &= target[place] == target[0]
        stats[0] = 0.0 if weight == 0 else target[0] if is_constant else (total + lost) / weight

    def impurity(self, sums: np.ndarray) -> float:
        return -sums[MASS] * self.loss(self.value, sums[TOTAL] / sums[MASS], 1.0) if sums[MASS] > 0 else 0.0

    @method
    def curvature(self, mean: float) -> float:
        """A c for which loss(mean, target) <= c · (target - mean)². Without one, every cut is scored in full."""
        return math.inf

    @method
    def reach(self, mean: float) -> float | None:
        """How far below the mean `curvature` holds; None if everywhere."""
        return None

    def screen(self, pool: np.ndarray, spare: np.ndarray) -> Screen:
        mean = self.sort_key(pool, pool)
        return Screen(pool[MASS], mean, SCREEN_MARGIN / (self.curvature(mean) * pool[MASS]))

    def may_beat(self, screen: Screen, left: np.ndarray, best: float) -> bool:
        return is_hopeful(screen, left[MASS], left[TOTAL], best, self.reach(screen.mean))

    @method
    def may_gain(self, screen: Screen, mass: float, total: float, best: float) -> bool:
        """A second, closer bound on a cut that the screen has let through."""
        return True

    def skip(
        self,
        screen: Screen,
        room: TrendRoom,
        left: np.ndarray,
        entries: np.ndarray,
        rows: NodeRows,
        start: int,
        best: float,
    ) -> int:
        side, plain_rows = Side(0.0, left[MASS], left[TOTAL]), NodeRows(rows.target, rows.weights, rows.exposure[:0])
        reach = self.reach(screen.mean)
        stop, side = skip_by_totals(self, screen, room, side, entries, plain_rows, start, best, reach)
        left[MASS], left[TOTAL] = side.amount, side.total
        return stop

    def n_moments(self) -> int:
        return 1

    def moment(self, weight: float, target: float, exposure: float) -> float:
        return weight * target * target / exposure if exposure > 0 else 0.0

    def reframe(self, sums: np.ndarray, moment: float, shift: float, factor: float) -> float:
        mass, total = sums[MASS], sums[TOTAL] * factor
        sums[TOTAL] = total + shift * mass
        return moment * factor * factor + shift * (2 * total + shift * mass)

    @method
    def sway(self, bins: np.ndarray, i: Any, moment: Any, mean: float) -> tuple[float, float, float, float]:
        """A bin's mass and what it adds to D, and the least and the most that a part of it can add."""
        mass, total = bins[i, MASS], bins[i, TOTAL]
        step, leeway = total - mean * mass, _leeway(mass, total, bins[i, moment])
        return mass, step, min(step, 0.0) - leeway, max(step, 0.0) + leeway

    def skip_bins(
        self, screen: Screen, left: np.ndarray, bins: np.ndarray, moment: int, start: int, best: float
    ) -> int:
        side = Side(0.0, left[MASS], left[TOTAL])
        stop = skip_bins_by_totals(self, screen, side, bins, moment, start, best, self.reach(screen.mean))
        add_bins(bins, start, stop if stop < len(bins) else start, left)
        return stop

    @method
    def least_total(self) -> float:
        """Below which `loss` means nothing."""
        return 0.0

    def bound(self, pool: np.ndarray, left: np.ndarray, own: np.ndarray, moment: float, spare: np.ndarray) -> float:
        """Gain is convex in the left side's mass and total, so it is greatest at a corner of any shape around them."""
        leeway, most = _leeway(own[MASS], own[TOTAL], moment), 0.0
        for corner in range(4):
            share, sign = corner >> 1, 2 * (corner & 1) - 1
            mass, total = left[MASS] + share * own[MASS], left[TOTAL] + share * own[TOTAL] + sign * leeway
            most = max(most, _gain_at(self, pool, mass, total, spare[0]))
        if most < math.inf or self.reach(1.0) is not None:
            return most
        # At either end a corner has a total and no mass. There the side's loss around the pool's mean bounds the gain.
        mean, others = self.sort_key(pool, pool), pool[MASS] - own[MASS]
        is_first = left[MASS] < others / 2
        mass = left[MASS] if is_first else others - left[MASS]
        deviation = left[TOTAL] + (0.0 if is_first else own[TOTAL]) - mean * (mass if is_first else pool[MASS] - mass)
        squares = moment * MOMENT_MARGIN - mean * (2 * own[TOTAL] - mean * own[MASS])
        squares += deviation * deviation / mass if mass > NO_MASS * pool[MASS] else 0.0
        return self.curvature(mean) * squares * pool[MASS] / (others - mass) if others > mass else math.inf

    def excess(
        self, sums: np.ndarray, moment: float, direction: np.ndarray, level: float
    ) -> tuple[float, float, float]:
        step, leeway = sums[TOTAL] - level * sums[MASS], _leeway(sums[MASS], sums[TOTAL], moment)
        return step, min(step, 0.0) - leeway, max(step, 0.0) + leeway

    def preferences(self, left: np.ndarray, right: np.ndarray, rows: NodeRows, gains: np.ndarray) -> None:
        on_left, on_right = self.sort_key(left, left), self.sort_key(right, right)
        for place in range(len(gains)):
            target, exposure = rows.target[place], weight_at(rows.exposure, place)
            gains[place] = self.loss(on_left, target, exposure) - self.loss(on_right, target, exposure)


class Mean(Regression):
    estimate_name = "mean"

    def exposures(self, summary: Summary) -> np.ndarray:
        """What each set's mean is taken over."""
        return summary.weight

    def rows_behind(self, summary: Summary) -> np.ndarray:
        exposures = self.exposures(summary)
        return exposures * (summary.weight[0] / (exposures[0] or 1.0))

    def training_losses(self, summary: Summary, tried: Predictions, loss: Loss) -> np.ndarray:
        losses = self.losses(tried.values.ravel(), np.tile(self._means(summary), len(tried.values)))
        return summary.impurity + self.exposures(summary) * losses.reshape(len(tried.values), -1)

    def stats_from(self, means: np.ndarray, summed_stats: np.ndarray) -> np.ndarray:
        return means[:, None]

    def to_sums(self, parts: Summary, reference: Summary) -> np.ndarray:
        centre, exposure = self._means(reference), self.exposures(parts)
        means = np.where(exposure > 0, self._means(parts), centre)
        loss = parts.impurity + exposure * self.losses(centre, means)
        return np.column_stack([parts.weight, exposure, exposure * (means - centre), loss, parts.stats])

    def from_sums(self, sums: np.ndarray, reference: Summary) -> Summary:
        centre, (weight, exposure, excess, loss) = self._means(reference), sums[:, :4].T
        means = centre + np.nan_to_num(ratio(excess, exposure))
        impurity = np.maximum(loss - exposure * self.losses(centre, means), 0.0)
        return Summary(weight.copy(), self.stats_from(means, sums[:, 4:]), impurity)

    def intervals(
        self, sample: Sample, groups: Groups, summary: Summary, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Student's, for two rows or more."""
        from scipy.special import stdtrit

        means, group = self.estimates(summary, labels), np.repeat(np.arange(len(labels)), np.diff(groups.bounds))
        squares = (sample.target[groups.rows] - means[group]) ** 2
        squares = np.bincount(group, squares * groups.weights if len(groups.weights) else squares, len(labels))
        freedom = np.where(summary.weight >= 2, summary.weight - 1, np.nan)
        margin = stdtrit(freedom, UPPER_QUANTILE) * np.sqrt(squares / freedom / summary.weight)
        return means - margin, means + margin

    def _means(self, summary: Summary) -> np.ndarray:
        return np.nan_to_num(self.best_values(summary.weight, summary.stats)[:, 0])


@inlined
def _leeway(mass: float, total: float, moment: float) -> float:
    """How far the total of a part of a bin can lie from its share of the bin's, by Cauchy and Schwarz."""
    return math.sqrt(max(mass * moment * MOMENT_MARGIN - total * total, 0.0)) / 2


@inlined
def _gain_at(criterion: MeanCriterion, pool: np.ndarray, mass: float, total: float, side: np.ndarray) -> float:
    rest, rest_total = pool[MASS] - mass, pool[TOTAL] - total
    if min(mass, rest) <= NO_MASS * pool[MASS] or min(total, rest_total) < criterion.least_total():
        return math.inf
    side[MASS], side[TOTAL] = mass, total
    on_left = criterion.impurity(side)
    side[MASS], side[TOTAL] = rest, rest_total
    return criterion.impurity(pool) - on_left - criterion.impurity(side)


@inlined
def log_remainder(ratio: float) -> float:
    """ratio - 1 - ln(ratio), to full precision where the terms all but cancel."""
    excess = ratio - 1
    if abs(excess) > 0.01:
        return excess - math.log(max(ratio, 1e-300))
    series = 0.0
    for power in range(9, 1, -1):
        series = 1 / power - excess * series
    return excess * excess * series if abs(excess) > SAME_RATIO else 0.0

"""What the objectives share whose best value is a mean.

Their losses are Bregman divergences. So a set of rows loses, at any value, what it loses at its own mean plus its mass
times the loss of that mean, and the loss of one row is all that such an objective must define.
"""

import math

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.objectives.base.criterion import NodeRows, weight_at
from hornbeam.objectives.base.objective import UPPER_QUANTILE, Groups, Loss, Predictions, Summary, ratio
from hornbeam.objectives.base.regression import MASS, TOTAL, Regression, RegressionCriterion
from hornbeam.objectives.base.screen import SCREEN_MARGIN, Screen, Side, is_hopeful, skip_by_totals
from hornbeam.runtime.jit import inlined, method

# A ratio this close to 1 differs from it only by rounding.
SAME_RATIO = 1e-14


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
        self, screen: Screen, left: np.ndarray, entries: np.ndarray, rows: NodeRows, start: int, best: float
    ) -> int:
        side, plain_rows = Side(0.0, left[MASS], left[TOTAL]), NodeRows(rows.target, rows.weights, rows.exposure[:0])
        stop, side = skip_by_totals(self, screen, side, entries, plain_rows, start, best, self.reach(screen.mean))
        left[MASS], left[TOTAL] = side.amount, side.total
        return stop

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
def log_remainder(ratio: float) -> float:
    """ratio - 1 - ln(ratio), to full precision where the terms all but cancel."""
    excess = ratio - 1
    if abs(excess) > 0.01:
        return excess - math.log(max(ratio, 1e-300))
    series = 0.0
    for power in range(9, 1, -1):
        series = 1 / power - excess * series
    return excess * excess * series if abs(excess) > SAME_RATIO else 0.0

"""Poisson deviance, for counts: a node predicts a rate for a unit of exposure. Impurity is half the deviance."""

import math
from typing import Any

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.data.wording import estimate_text, rows_text, with_commas
from hornbeam.language import marked
from hornbeam.objectives.base.criterion import NodeRows, TrendRoom, weight_at
from hornbeam.objectives.base.mean import Mean, MeanCriterion, log_remainder
from hornbeam.objectives.base.objective import UPPER_QUANTILE, Groups, NodeFigures, Summary, named_figure, ratio
from hornbeam.objectives.base.regression import MASS, TOTAL, refuse_rows
from hornbeam.objectives.base.screen import Screen, Side, skip_by_totals

ROWS = np.uint64(2)  # the third sum
COUNT, EXPOSURE, SQUARES = range(3)  # the stats; the last sums the squared counts
# A side with less than this share of the pool's count has none, but for rounding.
NO_COUNT = 1e-11


class PoissonCriterion(MeanCriterion):
    """At a node, `value` is its rate, and `scale` the mean square of its counts over their mean."""

    def loss(self, value: float, target: float, exposure: float) -> float:
        expected = value * exposure
        return target * log_remainder(expected / target) if target > 1e-300 * expected else expected

    def summarise(self, rows: NodeRows, stats: np.ndarray, spare: np.ndarray) -> None:
        count = exposure = squares = 0.0
        for place in range(len(rows.target)):
            weight = weight_at(rows.weights, place)
            count += weight * rows.target[place]
            exposure += weight * weight_at(rows.exposure, place)
            squares += weight * rows.target[place] * rows.target[place]
        stats[COUNT], stats[EXPOSURE], stats[SQUARES] = count, exposure, squares

    def at_node(self, stats: np.ndarray, spare: np.ndarray) -> "PoissonCriterion":
        if stats[COUNT] == 0:
            return PoissonCriterion(0.0, 0.0)
        return PoissonCriterion(stats[COUNT] / stats[EXPOSURE], stats[SQUARES] / stats[COUNT])

    def n_sums(self) -> int:
        return 3

    def add_row(self, sums: np.ndarray, first: Any, weight: float, target: float, exposure: float) -> None:
        sums[first + MASS] += weight * exposure
        sums[first + TOTAL] += weight * target
        sums[first + ROWS] += weight

    def size(self, sums: np.ndarray) -> float:
        return sums[ROWS]

    def impurity(self, sums: np.ndarray) -> float:
        return -self.loss(self.value, sums[TOTAL], sums[MASS])

    def allows(self, side: np.ndarray, pool: np.ndarray) -> bool:
        """As in scikit-learn, each side needs a count: a rate of zero would call the next one impossible."""
        return side[TOTAL] > NO_COUNT * pool[TOTAL]

    def chance_unit(self, node: Any, sums: np.ndarray) -> float:
        """Half the counts' variance over their mean. Where counts are rare, the deviance is far below that."""
        return max(self.scale - sums[TOTAL] / sums[ROWS], 0.0) / 2

    def curvature(self, mean: float) -> float:
        return 1 / mean if mean > 0 else math.inf

    def may_gain(self, screen: Screen, mass: float, total: float, best: float) -> bool:
        """Each side gains at most D² / 2 over the lesser of its count and its expected count."""
        expected, all_counts = screen.mean * mass, screen.mean * screen.whole
        on_left, on_right = min(total, expected), all_counts - max(total, expected)
        needed = 2 * best * (1 - 1e-6)
        return (total - expected) ** 2 * (on_left + on_right) >= needed * on_left * on_right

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
        side = Side(left[ROWS], left[MASS], left[TOTAL])
        stop, side = skip_by_totals(self, screen, room, side, entries, rows, start, best, None)
        left[ROWS], left[MASS], left[TOTAL] = side
        return stop


class Poisson(Mean):
    criteria = ("poisson",)
    criterion_class = PoissonCriterion
    takes_exposure = True
    estimate_name = "rate"
    loss_name = marked("half the mean Poisson deviance")
    total_loss_name = "half_deviance"
    deviance_name = marked("mean Poisson deviance")
    deviance_factor = 2.0
    n_stats = 3

    def check_rows(self, sample: Sample) -> None:
        name, exposure = repr(sample.schema.target), sample.exposure
        refuse_rows(sample, sample.target < 0, f"Under criterion='poisson', {name} is a count and cannot be negative")
        if len(exposure):
            refuse_rows(sample, (exposure == 0) & (sample.target > 0), f"Without exposure, {name} must be 0")

    def exposures(self, summary: Summary) -> np.ndarray:
        return summary.stats[:, EXPOSURE]

    def stats_from(self, means: np.ndarray, summed_stats: np.ndarray) -> np.ndarray:
        return np.maximum(summed_stats, 0.0)

    def best_values(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        return ratio(stats[:, COUNT], stats[:, EXPOSURE])[:, None]

    def intervals(
        self, sample: Sample, groups: Groups, summary: Summary, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Garwood's exact interval for the count, over the exposure."""
        from scipy.special import gammaincinv

        count, exposure = summary.stats[:, COUNT], summary.stats[:, EXPOSURE]
        low = np.where(count > 0, gammaincinv(count, 1 - UPPER_QUANTILE), 0.0)
        return ratio(low, exposure), ratio(gammaincinv(count + 1, UPPER_QUANTILE), exposure)

    def are_sound(self, weight: np.ndarray, stats: np.ndarray, values: np.ndarray) -> bool:
        return bool(stats.min() >= 0 and values.min() >= 0)

    def spread(self, stats: np.ndarray, impurity: Any) -> Any:
        """The rate's standard error, since single rows' counts are mostly chance."""
        return np.nan_to_num(ratio(np.sqrt(stats[..., COUNT]), stats[..., EXPOSURE]))

    def details(self, node: NodeFigures) -> dict[str, float]:
        return {"count": node.stats.item(COUNT), "exposure": node.stats.item(EXPOSURE)}

    def detail_texts(self, node: NodeFigures, digits: int = 4) -> list[str]:
        return [named_figure(name, rows_text(value)) for name, value in self.details(node).items()]

    def value_text(self, value: float, scale: float) -> str:
        """Three digits, or as many as reach the root's standard error."""
        return estimate_text(value, 100 * scale, digits=3)

    def value_label(self, node: NodeFigures) -> str:
        rate = node.stats.item(COUNT) / (node.stats.item(EXPOSURE) or math.nan)
        return named_figure(self.estimate_name, self.value_text(rate, node.scale))

    def observed_texts(self, node: NodeFigures) -> list[str]:
        """The count and the exposure give it."""
        return []

    def summary_text(self, node: NodeFigures) -> str:
        """A leaf's rate is its prediction, which has been given."""
        return with_commas(self.detail_texts(node)) if node.is_leaf else super().summary_text(node)

"""Squared error: a node predicts the mean of its rows, and its impurity is their variance."""

import copy
import math
from typing import Any, Self

import numpy as np

from hornbeam.language import marked
from hornbeam.objectives.base.criterion import NodeRows, weight_at
from hornbeam.objectives.base.mean import Mean, MeanCriterion
from hornbeam.objectives.base.objective import NodeFigures, Summary
from hornbeam.objectives.base.regression import MASS, TOTAL


class SquaredErrorCriterion(MeanCriterion):
    """Targets are centred on their node's mean, so that no offset cancels their variance, and multiplied by `scale`."""

    def loss(self, value: float, target: float, exposure: float) -> float:
        error = (target - value) * self.scale
        return error * error

    def frame(self, stats: np.ndarray) -> tuple[float, float]:
        return stats[0], self.scale

    def add_up(self, rows: NodeRows, stats: np.ndarray, sums: np.ndarray) -> tuple[float, float, float]:
        """Sums that stay in registers add up several times as fast."""
        mass = total = squares = 0.0
        for place in range(len(rows.target)):
            weight, error = weight_at(rows.weights, place), rows.target[place]
            mass += weight
            total += weight * error
            squares += weight * (error * error)
        sums[MASS], sums[TOTAL] = mass, total
        return mass, mass, max(squares + self.impurity(sums), 0.0)

    def least_total(self) -> float:
        return -math.inf

    def at_node(self, stats: np.ndarray, spare: np.ndarray) -> "SquaredErrorCriterion":
        return SquaredErrorCriterion(0.0, 1.0)

    def impurity(self, sums: np.ndarray) -> float:
        return -sums[TOTAL] * sums[TOTAL] / sums[MASS] if sums[MASS] > 0 else 0.0

    def curvature(self, mean: float) -> float:
        return 1.0


class SquaredError(Mean):
    criteria = ("squared_error",)
    criterion_class = SquaredErrorCriterion
    loss_name = marked("mean squared error")
    total_loss_name = "sse"
    deviance_name = None

    def scaled_for(self, targets: np.ndarray) -> Self:
        """A power of two changes no digit, and keeps squares of the target far from overflow and underflow."""
        scaled = copy.copy(self)
        scaled.criterion = SquaredErrorCriterion(
            0.0, math.ldexp(1.0, -max(math.frexp(np.abs(targets).max())[1], -1000))
        )
        return scaled

    def scaled(self, impurity: Any) -> Any:
        return impurity * self.criterion.scale * self.criterion.scale

    def unscaled(self, impurity: Any) -> Any:
        return impurity / self.criterion.scale / self.criterion.scale

    def outlier_bounds(self, leaves: Summary, few_rows: float) -> tuple[float, float]:
        """The range of the leaves' rows, but for the few most extreme, and as much again on either side."""
        means, reach = leaves.stats[:, 0], 2 * np.sqrt(leaves.impurity / np.maximum(leaves.weight, 1.0))
        low, high = (sign * _top(sign * means + reach, leaves.weight, few_rows) for sign in (-1, 1))
        return (2 * low - high, 2 * high - low) if low < high else (-np.inf, np.inf)

    def details(self, node: NodeFigures) -> dict[str, float]:
        return {"sd": math.sqrt(node.impurity)}


def _top(values: np.ndarray, weights: np.ndarray, skipped: float) -> float:
    """The highest value, once the highest of so much weight are passed over."""
    order = np.argsort(-values)
    return values.item(order[np.searchsorted(np.cumsum(weights[order[:-1]]), skipped, side="right")])

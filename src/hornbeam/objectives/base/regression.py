"""What the objectives share whose nodes predict one number."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.table import Sample
from hornbeam.data.wording import estimate_text
from hornbeam.objectives.base.criterion import Criterion, NodeRows, add_place, clear, weight_at
from hornbeam.objectives.base.objective import NodeFigures, Objective, Summary
from hornbeam.runtime.jit import kernel, method

# The sums of a number. An objective that takes exposure counts that as the mass, and adds the rows as a third.
MASS, TOTAL = np.uint64(0), np.uint64(1)


class Centre(NamedTuple):
    value: float = 0.0  # the node's own, as its centred rows have it
    scale: float = 1.0  # for the objective's own use


class RegressionCriterion(Criterion, Centre):
    @method
    def loss(self, value: float, target: float, exposure: float) -> float:
        """Of predicting `value` for a row. A node's impurity is the mean loss of its best value."""
        raise NotImplementedError

    def held_out_loss(self, table: np.ndarray, node: int, target: float, exposure: float) -> float:
        return self.loss(table[node, 0], target, exposure)

    def add_up(self, rows: NodeRows, stats: np.ndarray, sums: np.ndarray) -> tuple[float, float, float]:
        here, loss = self.at_node(stats, sums), 0.0
        clear(sums)
        for place in range(len(rows.target)):
            add_place(here, sums, rows, place)
            own = here.loss(here.value, rows.target[place], weight_at(rows.exposure, place))
            loss += weight_at(rows.weights, place) * own
        # The sums take back what the rounding of the value added.
        return here.size(sums), here.size(sums), max(loss + here.impurity(sums), 0.0)

    def n_sums(self) -> int:
        return 2

    def add_row(self, sums: np.ndarray, first: Any, weight: float, target: float, exposure: float) -> None:
        sums[first + MASS] += weight
        sums[first + TOTAL] += weight * target

    def size(self, sums: np.ndarray) -> float:
        return sums[MASS]

    def sort_key(self, sums: np.ndarray, direction: np.ndarray) -> float:
        return sums[TOTAL] / sums[MASS] if sums[MASS] > 0 else 0.0


class Regression(Objective):
    criterion_class: ClassVar[type[RegressionCriterion]]
    total_loss_name: ClassVar[str]  # of impurity times rows, as a column of the split table
    deviance_name: ClassVar[str | None] = "mean deviance"
    deviance_factor: ClassVar[float] = 1.0  # a row's deviance over its loss

    criterion: RegressionCriterion
    n_stats = n_values = 1

    def __init__(self, name: str, classes: tuple[Value, ...] | None = None, class_weight: Any = ()) -> None:
        super().__init__(name)
        self.criterion = self.criterion_class()

    def best_values(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        return np.where(weight[:, None] > 0, stats, np.nan)

    def training_errors(self, summary: Summary) -> np.ndarray:
        return summary.impurity

    def loss_table(self, values: np.ndarray, labels: np.ndarray, loss: str) -> np.ndarray:
        return values

    def losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        found = np.empty(len(targets))
        _fill_losses(self.criterion, np.broadcast_to(values, len(targets)).copy(), targets, found)
        return found

    def deviances(self, predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.deviance_factor * self.losses(predicted, targets)

    def loss_unit(self, root_impurity: float) -> float:
        return root_impurity or 1.0

    def estimates(self, summary: Summary, labels: np.ndarray) -> np.ndarray:
        return self.best_values(summary.weight, summary.stats)[:, 0]

    def are_sound(self, weight: np.ndarray, stats: np.ndarray, values: np.ndarray) -> bool:
        return True

    def prediction_text(self, node: NodeFigures) -> str:
        return estimate_text(node.values[0], node.scale)

    def summary_text(self, node: NodeFigures) -> str:
        return ", ".join([f"{self.estimate_name} {self.prediction_text(node)}", *self.detail_texts(node)])

    def branch_columns(self, branches: Summary) -> dict[str, np.ndarray]:
        values = self.best_values(branches.weight, branches.stats)[:, 0]
        return {self.estimate_name: values, self.total_loss_name: branches.impurity}

    def split_columns(self, branches: Summary, first: np.ndarray, pools: Summary, mass: float) -> dict[str, np.ndarray]:
        left_over, name = np.add.reduceat(branches.impurity, first), self.total_loss_name
        return {name: left_over, f"{name}_decrease": np.maximum(pools.impurity - left_over, 0.0)}


@kernel
def _fill_losses(criterion: Any, values: np.ndarray, targets: np.ndarray, losses: np.ndarray) -> None:
    for i in range(len(losses)):
        losses[i] = criterion.loss(values[i], targets[i], 1.0)


def refuse_rows(sample: Sample, faulty: np.ndarray, rule: str) -> None:
    if faulty.any():
        place = int(faulty.argmax())
        raise sample.fault(place, rule, f"{sample.target[place]:g}")

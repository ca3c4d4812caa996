"""From what each node knows to what it predicts. Nothing else derives a prediction."""

import numpy as np

from hornbeam.data.table import frozen_view
from hornbeam.objectives.base.objective import Objective, Summary
from hornbeam.runtime.jit import kernel


def estimate(
    objective: Objective, nodes: np.ndarray, summary: Summary, smoothing: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's impurity per row, and its values."""
    mass = objective.mass(summary.weight, summary.stats)
    (values,) = smoothed_values(objective, nodes, summary, [smoothing or 0.0])
    return objective.unscaled(summary.impurity / np.where(mass > 0, mass, 1.0)), values


def smoothed_values(objective: Objective, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> np.ndarray:
    """For each amount, every node's values as if it also held that many rows at its parent's.

    A node whose own rows tell nothing follows its parent.
    """
    best = objective.best_values(summary.weight, summary.stats)
    if amounts == [0] and not np.isnan(best[:, 0]).any():
        return best[None]
    found, rows = np.empty((len(amounts), *best.shape)), objective.rows_behind(summary)
    for amount, values in zip(amounts, found, strict=True):
        _smooth(frozen_view(nodes), best, frozen_view(rows), float(amount), values)
    return found


@kernel
def _smooth(nodes: np.ndarray, best: np.ndarray, rows: np.ndarray, amount: float, values: np.ndarray) -> None:
    for k in range(best.shape[1]):
        values[0, k] = 0.0 if np.isnan(best[0, k]) else best[0, k]
    for node in range(1, len(nodes)):
        own, above, found = best[node], values[nodes[node]["parent"]], values[node]
        if np.isnan(own[0]):
            own = above
        pull = amount / (rows[node] + amount) if amount else 0.0
        for k in range(len(own)):
            found[k] = own[k] + pull * (above[k] - own[k])

"""From what each node knows to what it predicts. Nothing else derives a prediction."""

import numpy as np

from hornbeam.data.table import frozen_view
from hornbeam.objectives.base.leaning import FilledCells, Leaning, filled_cells
from hornbeam.objectives.base.objective import Objective, Summary
from hornbeam.objectives.classes import Classes
from hornbeam.runtime.jit import kernel


def estimate(
    objective: Objective, nodes: np.ndarray, summary: Summary, smoothing: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's impurity per row, and its values."""
    mass = objective.mass(summary.weight, summary.stats)
    values = _smoothed(objective, nodes, summary, smoothing or 0.0)
    return objective.unscaled(summary.impurity / np.where(mass > 0, mass, 1.0)), values


def smoothed_values(objective: Objective, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> np.ndarray:
    """For each amount, every node's values as if it also held that many rows at its parent's.

    A node whose own rows tell nothing follows its parent.
    """
    if len(amounts) == 1:
        return _smoothed(objective, nodes, summary, amounts[0])[None]
    best = objective.best_values(summary.weight, summary.stats)
    found = np.empty((len(amounts), *best.shape))
    _smooth(frozen_view(nodes), best, _pulls(objective, summary, amounts), found)
    return found


def _smoothed(objective: Objective, nodes: np.ndarray, summary: Summary, amount: float) -> np.ndarray:
    """In place, and no view, which a tree would copy: with many classes the values are half its memory."""
    values = objective.best_values(summary.weight, summary.stats)
    if amount or np.isnan(values[:, 0]).any():
        _smooth(frozen_view(nodes), values, _pulls(objective, summary, [amount]), values[None])
    return values


def leaning_of(objective: Classes, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> Leaning:
    """What stands for `smoothed_values` where nodes lack most of the classes."""
    class_mass, mass = objective.class_mass(summary.stats), objective.mass(summary.weight, summary.stats)
    filled = filled_cells(class_mass)
    order = np.argsort(filled.classes, kind="stable")
    pulls = np.where(mass > 0, _pulls(objective, summary, amounts), 1.0)
    return Leaning(
        nodes["parent"].astype(np.intp), pulls, class_mass, mass, FilledCells(*(each[order] for each in filled))
    )


def _pulls(objective: Objective, summary: Summary, amounts: list[float]) -> np.ndarray:
    """Amounts × nodes: how far each node's values move towards its parent's."""
    added = np.array(amounts, np.float64)[:, None]
    return added / (objective.rows_behind(summary) + np.where(added > 0, added, 1.0))


@kernel
def _smooth(nodes: np.ndarray, best: np.ndarray, pulls: np.ndarray, tried: np.ndarray) -> None:
    for trial in range(len(pulls)):
        values = tried[trial]
        for k in range(best.shape[1]):
            values[0, k] = 0.0 if np.isnan(best[0, k]) else best[0, k]
        for node in range(1, len(nodes)):
            own, above, found, pull = best[node], values[nodes[node]["parent"]], values[node], pulls[trial, node]
            if np.isnan(own[0]):
                own = above
            for k in range(len(own)):
                found[k] = own[k] + pull * (above[k] - own[k])

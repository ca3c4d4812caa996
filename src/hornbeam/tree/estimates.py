"""From what each node knows to what it predicts. Nothing else derives a prediction."""

import numpy as np

from hornbeam.data.table import frozen_view, group_by
from hornbeam.objectives.base.leaning import FilledCells, Leaning, filled_cells
from hornbeam.objectives.base.objective import Objective, Summary
from hornbeam.objectives.classes import Classes
from hornbeam.runtime.jit import kernel
from hornbeam.tree.sums import roots_of


def estimate(
    objective: Objective, nodes: np.ndarray, summary: Summary, smoothing: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's impurity per row, and its values."""
    mass = objective.mass(summary.weight, summary.stats)
    values = node_values(objective, nodes, summary, smoothing)
    return objective.unscaled(summary.impurity / np.where(mass > 0, mass, 1.0)), values


def node_values(objective: Objective, nodes: np.ndarray, summary: Summary, smoothing: float | None) -> np.ndarray:
    """As if each node also held so many rows at its parent's values. One whose own rows tell nothing follows those."""
    values = objective.best_values(summary.weight, summary.stats)
    if smoothing or np.count_nonzero(np.isnan(values[:, 0])):
        # In place, and no view, which a tree would copy: with many classes the values are half its memory.
        _smooth(frozen_view(nodes), values, _pulls(objective, nodes, summary, [smoothing or 0.0]), values[None])
    return values


def smoothed_values(objective: Objective, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> np.ndarray:
    """The `node_values` at each amount of smoothing."""
    if len(amounts) == 1:
        return node_values(objective, nodes, summary, amounts[0])[None]
    best = objective.best_values(summary.weight, summary.stats)
    found = np.empty((len(amounts), *best.shape))
    _smooth(frozen_view(nodes), best, _pulls(objective, nodes, summary, amounts), found)
    return found


def leaning_of(objective: Classes, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> Leaning:
    """What stands for `smoothed_values` where nodes lack most of the classes."""
    class_mass, mass = objective.class_mass(summary.stats), objective.mass(summary.weight, summary.stats)
    filled = filled_cells(class_mass)
    order = np.argsort(filled.classes, kind="stable")
    pulls = np.where(mass > 0, _pulls(objective, nodes, summary, amounts), 1.0)
    return Leaning(
        nodes["parent"].astype(np.intp), pulls, class_mass, mass, FilledCells(*(each[order] for each in filled))
    )


def _pulls(objective: Objective, nodes: np.ndarray, summary: Summary, amounts: list[float]) -> np.ndarray:
    """Amounts × nodes: how far each node's values move towards its parent's."""
    behind = objective.rows_behind(summary)
    if objective.takes_exposure and -1 in nodes["parent"][1:2]:  # each of several trees has its own ordinary row
        for _, own in group_by(roots_of(nodes)):
            behind[own] = objective.rows_behind(summary.take(own))
    added = np.array([[amount, amount or 1.0] for amount in amounts], np.float64)
    return added[:, :1] / (behind + added[:, 1:])


@kernel
def _smooth(nodes: np.ndarray, best: np.ndarray, pulls: np.ndarray, tried: np.ndarray) -> None:
    for trial in range(len(pulls)):
        values = tried[trial]
        for node in range(len(nodes)):
            own, found, parent, pull = best[node], values[node], nodes[node]["parent"], pulls[trial, node]
            if parent < 0:
                for k in range(len(own)):
                    found[k] = 0.0 if np.isnan(own[k]) else own[k]
                continue
            above = values[parent]
            if np.isnan(own[0]):
                own = above
            for k in range(len(own)):
                found[k] = own[k] + pull * (above[k] - own[k])

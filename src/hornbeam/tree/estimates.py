"""From what each node knows to what it predicts. Nothing else derives a prediction."""

import numpy as np

from hornbeam.objectives.base.objective import Objective, Summary


def estimate(objective: Objective, nodes: np.ndarray, summary: Summary) -> tuple[np.ndarray, np.ndarray]:
    """Each node's impurity per row, and its values. A node whose rows tell nothing follows its parent."""
    mass, values = objective.mass(summary.weight, summary.stats), objective.best_values(summary.weight, summary.stats)
    if np.isnan(values[:, 0]).any():
        source = np.where(np.isnan(values[:, 0]), np.maximum(nodes["parent"], 0), np.arange(len(nodes)))
        while (source != source[source]).any():
            source = source[source]
        values, mass = np.nan_to_num(values[source]), np.where(mass > 0, mass, 1.0)
    return objective.unscaled(summary.impurity / mass), values

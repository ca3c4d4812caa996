"""What predictions of classes lose on a node's rows: their mistakes, Brier's score, or the log loss with mistakes."""

import math
from collections.abc import Iterable

import numpy as np

from hornbeam.data.table import frozen_view
from hornbeam.objectives.base.leaning import FilledCells
from hornbeam.objectives.base.objective import (
    LOSS,
    NATS,
    SQUARE,
    Loss,
    Predictions,
)
from hornbeam.runtime.jit import kernel

# The "combined" loss is the log loss plus so many for each mistake. Either alone would cost accuracy, or the ranking.
NATS_A_MISTAKE = 2.0
LEAST_PROBABILITY = 1e-6
ERROR, BRIER, COMBINED = range(3)
LOSSES = {"error": ERROR, "brier": BRIER, "combined": COMBINED}


def class_losses(batches: Iterable[FilledCells], tried: Predictions, loss: Loss) -> np.ndarray:
    """Sets × nodes × (LOSS, SQUARE, NATS)."""
    sums, (values, labels) = np.zeros((*tried.labels.shape, 3)), map(frozen_view, (tried.values, tried.labels))
    for cells in batches:
        given = tried.leaning.probabilities(cells) if tried.leaning else np.empty((0, 0))
        _charge(*cells, given, values, labels, LOSSES[loss.kind], loss.costs, sums)
    return sums


@kernel
def _charge(
    nodes: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    given: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    kind: int,
    costs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The cells' probabilities are `given`, or else among the `values`, which Brier's loss needs.

    There may be a last class that training never saw. Any prediction for it is a plain mistake.
    """
    n_classes = values.shape[2]
    for trial in range(len(values)):
        for i in range(len(nodes)):
            node, k, count = np.uint64(nodes[i]), classes[i], counts[i]
            probabilities, label, own = values[trial, node], labels[trial, node], sums[trial, node]
            probability = given[trial, i] if len(given) else probabilities[k] if k < n_classes else 0.0
            loss = costs[k, label] if k < len(costs) else 1.0 * (k != label)
            if kind == BRIER:
                loss = 1.0 * (k == n_classes)
                for other in range(n_classes):
                    loss += (probabilities[other] - (other == k)) ** 2
            elif kind == COMBINED:
                nats = -math.log(max(probability, LEAST_PROBABILITY))
                loss = nats + NATS_A_MISTAKE * loss
                own[NATS] += count * nats
            own[LOSS] += count * loss
            own[SQUARE] += count * loss * loss

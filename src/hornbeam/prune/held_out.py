"""Each node's loss on held-out rows."""

from typing import NamedTuple, Protocol

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.objectives.base.criterion import Criterion, NodeRows, weight_at
from hornbeam.runtime.jit import kernel
from hornbeam.tree.tree import Tree


class Losses(NamedTuple):
    """By node, over the rows that reach it. A fractional row counts for its share."""

    total: np.ndarray  # of weight × loss, if the node were a leaf
    squares: np.ndarray  # of weight × (loss / unit)²
    weight: float  # of all the rows
    unit: float  # a typical loss, which keeps the squares from overflowing


class RemoteRows(Protocol):
    """Validation rows that are not in this process's memory, and are scored where they are."""

    def losses(self, tree: Tree, loss: str, unit: float) -> Losses: ...


def held_out_losses(tree: Tree, sample: Sample | RemoteRows, loss: str = "error", unit: float = 1.0) -> Losses:
    """By the tree's objective. For classes, `loss` is "error" or "brier"."""
    if not isinstance(sample, Sample):
        return sample.losses(tree, loss, unit)
    objective = tree.objective
    table = objective.loss_table(tree.values, tree.labels, loss)
    held = NodeRows(sample.target, objective.loss_weights(sample), sample.exposure)
    losses = Losses(np.zeros(tree.n_nodes), np.zeros(tree.n_nodes), float(held.weights.sum()), unit)
    for rows, nodes, shares in tree.visits(sample.table.matrix()):
        _add_losses(objective.criterion, table, held, rows, nodes, shares, losses)
    return losses


@kernel
def _add_losses(
    criterion: Criterion,
    table: np.ndarray,
    held: NodeRows,
    rows: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    losses: Losses,
) -> None:
    for i in range(len(rows)):
        row, node = rows[i], nodes[i]
        loss = criterion.held_out_loss(table, node, held.target[row], weight_at(held.exposure, row))
        losses.total[node] += shares[i] * held.weights[row] * loss
        losses.squares[node] += shares[i] * held.weights[row] * (loss / losses.unit) ** 2

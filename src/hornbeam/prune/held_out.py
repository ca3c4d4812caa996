"""Each node's loss on held-out rows."""

from typing import NamedTuple, Protocol

import numpy as np

from hornbeam.data.table import Sample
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
    """A regression tree's loss is squared error; a classifier's is "error" or "brier"."""
    if not isinstance(sample, Sample):
        return sample.losses(tree, loss, unit)
    weights = sample.row_weights()
    target = sample.target
    if tree.is_classifier:
        # The extra column is for classes that training never saw.
        values = np.pad(tree.values, ((0, 0), (0, 1)))
        weights = weights * np.append(tree.class_weight, 1.0)[target.astype(np.intp)]
        if loss == "brier":
            table = 1 - 2 * values + (values**2).sum(axis=1, keepdims=True)
        else:
            table = (np.arange(values.shape[1]) != tree.labels[:, None]).astype(np.float64)
    else:
        table = tree.values
    losses = Losses(np.zeros(tree.n_nodes), np.zeros(tree.n_nodes), float(weights.sum()), unit)
    for rows, nodes, shares in tree.visits(sample.table.matrix()):
        _add_losses(rows, nodes, shares, target, weights, table, tree.is_classifier, losses)
    return losses


@kernel
def _add_losses(
    rows: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    is_classifier: bool,
    losses: Losses,
) -> None:
    """`table` holds each node's loss on each class, or its mean."""
    for i in range(len(rows)):
        row, node = rows[i], nodes[i]
        loss = table[node, int(target[row])] if is_classifier else (target[row] - table[node, 0]) ** 2
        losses.total[node] += shares[i] * weights[row] * loss
        losses.squares[node] += shares[i] * weights[row] * (loss / losses.unit) ** 2

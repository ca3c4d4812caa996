"""Each node's loss on held-out rows."""

from typing import NamedTuple, Protocol

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.record import Trees
from hornbeam.objectives.base.objective import Loss, Predictions
from hornbeam.objectives.classes import Classes
from hornbeam.tree.estimates import leaning_of, smoothed_values
from hornbeam.tree.monotonic import constrained
from hornbeam.tree.tree import Tree

# With more nodes × classes than this for each row, nearly all of those cells are empty.
CELLS_A_ROW = 50


class Losses(NamedTuple):
    """Over the rows that reach each node, if it were a leaf. A fractional row counts for its share."""

    sums: np.ndarray  # as `Objective.held_out_losses` gives them
    weight: float  # of all the rows


class RemoteRows(Protocol):
    """Validation rows that are not in this process's memory, and are scored where they are."""

    def losses(self, tree: Tree, tried: Predictions, loss: Loss) -> Losses: ...


def loss_of(tree: Tree, kind: str) -> Loss:
    return Loss(kind, tree.decision.matrix(tree.values.shape[1]))


def own_predictions(tree: Tree) -> Predictions:
    return Predictions(tree.values[None], tree.labels[None])


def smoothed_predictions(trees: Tree | Trees, amounts: list[float], like: Tree) -> Predictions:
    """What the nodes would predict at each amount of smoothing, if they decided `like` some tree."""
    tried = smoothed_values(like.objective, trees.routes.nodes, trees.summary, amounts)
    if like.settings.monotonic:
        tried = np.array([constrained(like.settings, trees.routes, values) for values in tried])
    return Predictions(tried, like.decision.decide(tried.reshape(-1, tried.shape[2])).reshape(len(tried), -1))


def needed_predictions(trees: Tree | Trees, amounts: list[float], like: Tree) -> Predictions:
    """The same for any loss but Brier's, which alone reads the probabilities of classes that a node has no row of."""
    nodes, summary = trees.routes.nodes, trees.summary
    n_classes = summary.stats.shape[1]
    is_sparse = n_classes > CELLS_A_ROW and summary.stats.size > CELLS_A_ROW * summary.weight[nodes["parent"] < 0].sum()
    if not (is_sparse and isinstance(like.objective, Classes)) or like.decision.has_costs or like.settings.monotonic:
        return smoothed_predictions(trees, amounts, like)
    leaning = leaning_of(like.objective, nodes, summary, amounts)
    labels = leaning.likeliest(like.decision.order(n_classes))
    return Predictions(np.empty((*labels.shape, 0)), labels, leaning)


def held_out_losses(tree: Tree, rows: Sample | RemoteRows, tried: Predictions, loss: Loss) -> Losses:
    if not isinstance(rows, Sample):
        return rows.losses(tree, tried, loss)
    sums = tree.objective.held_out_losses(rows, tree.visits(rows.table.matrix()), tried, loss)
    return Losses(sums, float(tree.objective.loss_weights(rows).sum()))

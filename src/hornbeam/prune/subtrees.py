"""The subtrees among which cost-complexity pruning chooses, their held-out losses, and the choice."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hornbeam.data.folds import Fold
from hornbeam.data.table import Sample
from hornbeam.grow.record import Trees
from hornbeam.objectives.base.objective import LOSS, SQUARE, Loss, Predictions
from hornbeam.prune.held_out import (
    RemoteRows,
    held_out_losses,
    loss_of,
    needed_predictions,
    own_predictions,
    smoothed_predictions,
)
from hornbeam.prune.pruner import Regrow
from hornbeam.prune.weakest_link import SAME_ALPHA, Sequence, totals_at, weakest_links
from hornbeam.tree.arrays import TIE
from hornbeam.tree.routing import visits
from hornbeam.tree.settings import Risk
from hornbeam.tree.sums import roots_of
from hornbeam.tree.tree import Tree

# For a smaller tree, the rule "near" gives up this share of the least loss or, if less, of its lead over the root.
NEAR = 0.02
# It keeps the root unless some subtree makes the held-out rows e² times as likely.
LEAST_NATS = 2.0
# Leaves that hold this share of the rows, or as much as two of the smallest allowed, may be outliers.
OUTLIER_SHARE = 0.01


class HeldOutScores(NamedTuple):
    """By subtree, with one sequence after another."""

    loss: np.ndarray  # the mean over the held-out rows
    standard_error: np.ndarray
    nats: np.ndarray  # in all


class Subtrees:
    """A tree's weakest-link sequence at each amount of smoothing that is tried. With none, the tree's own values."""

    def __init__(self, tree: Tree, risk: Risk, amounts: list[float]) -> None:
        self.tree, self.amounts, self._risk = tree, amounts, risk
        self._training_loss = loss_of(tree, risk)
        # A fixed alpha on impurity needs no predictions.
        self.risks = self._risks(tree, self._tried if risk != "impurity" else None)
        self.sequences = weakest_links(tree.nodes, self.risks)
        self._starts = [0, *accumulate(len(sequence.alphas) for sequence in self.sequences)]

    @cached_property
    def _tried(self) -> Predictions:
        return self._predictions(self.tree)

    def span(self, amount: int) -> slice:
        """Where the sequence of one amount of smoothing stands among the scores."""
        return slice(self._starts[amount], self._starts[amount + 1])

    def on_validation(self, rows: Sample | RemoteRows, kind: str) -> HeldOutScores:
        loss = self._held_out_loss(kind)
        losses = held_out_losses(self.tree, rows, self._tried, loss)
        pairs = zip(self.sequences, losses.sums, strict=True)
        totals = [np.column_stack(list(map(sequence.totals, sums.T))) for sequence, sums in pairs]
        return self._scores(np.concatenate(totals), losses.weight, loss.unit)

    def on_folds(self, regrow: Regrow, folds: list[Fold], kind: str, unpruned: Tree | None) -> HeldOutScores:
        """`unpruned` is as in `Evidence`."""
        loss, alphas, objective = self._held_out_loss(kind), self._alphas_in_folds(unpruned), self.tree.objective

        def score(trees: Tree | Trees, rows: Sample, roots: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
            """By tree, so that the folds add up in one order however they were grown."""
            roots = np.zeros(len(rows), np.intp) if roots is None else roots
            tried, nodes = self._predictions(trees), trees.routes.nodes
            reached = visits(trees.routes, self.tree.depth + 1, rows.table.matrix(), roots)
            losses = objective.held_out_losses(rows, reached, tried, loss)
            totals = totals_at(nodes, roots_of(nodes), self._risks(trees, tried), alphas, losses)
            return totals, np.bincount(roots, objective.loss_weights(rows))

        totals, weights = map(np.concatenate, zip(*regrow(folds, score), strict=True))
        return self._scores(np.maximum(totals.sum(axis=0), 0.0), sum(weights.tolist()), loss.unit)

    def choose(self, scores: HeldOutScores, rule: str) -> tuple[int, int]:
        """The place of the amount of smoothing, and of the subtree in its sequence."""
        (loss, standard_error, nats), sizes = scores, [sequence.n_leaves for sequence in self.sequences]
        if max_leaves := self.tree.settings.max_pruned_leaves:
            # The first subtree beyond the limit stands for the best one at the limit.
            is_allowed = np.concatenate([np.append(own[1:], 0) < max_leaves for own in sizes])
            loss, nats = np.where(is_allowed, loss, np.inf), np.where(is_allowed, nats, np.inf)
        n_leaves, best = np.concatenate(sizes), loss.min()
        limit = best * (1 + SAME_ALPHA)
        if rule == "1se":
            limit += standard_error[_smallest(loss <= limit, n_leaves, loss)]
        elif rule == "near":
            limit += NEAR * min(best, loss[-1] - best)
            limit = limit if nats[-1] - nats.min() >= LEAST_NATS else np.inf
        place = _smallest(loss <= limit, n_leaves, loss)
        amount = bisect_right(self._starts, place) - 1
        return amount, place - self._starts[amount]

    def _alphas_in_folds(self, unpruned: Tree | None) -> list[np.ndarray]:
        if unpruned is None:
            return list(map(_middles, self.sequences))
        # The folds' trees are never pruned beforehand, so a subtree takes the alpha of its like in full.
        full = weakest_links(unpruned.nodes, self._risks(unpruned, self._predictions(unpruned)))
        pairs = zip(full, self.sequences, strict=True)
        return [_middles(whole)[np.searchsorted(-whole.n_leaves, -own.n_leaves)] for whole, own in pairs]

    def _predictions(self, trees: Tree | Trees) -> Predictions:
        if self.amounts:  # which only the combined loss chooses among
            return needed_predictions(trees, self.amounts, self.tree)
        if trees is self.tree:
            return own_predictions(self.tree)
        return smoothed_predictions(trees, [self.tree.settings.smoothing or 0.0], self.tree)

    def _risks(self, trees: Tree | Trees, tried: Predictions | None) -> np.ndarray:
        """Each node's, for a training row of its tree, at each amount."""
        objective, summary = self.tree.objective, trees.summary
        whole = objective.mass(summary.weight, summary.stats)[roots_of(trees.routes.nodes)]
        if tried is None or self._risk == "impurity":
            losses = np.tile(summary.impurity, (len(self.amounts) or 1, 1))
        else:
            losses = objective.training_losses(summary, tried, self._training_loss)
        return losses / np.where(whole > 0, whole, 1.0)

    def _scores(self, sums: np.ndarray, weight: float, unit: float) -> HeldOutScores:
        total, weight = sums[:, LOSS], max(weight, 1e-300)
        squares = sums[:, SQUARE] - total * total / weight
        spread = np.sqrt(np.where(squares > TIE * sums[:, SQUARE], squares, 0.0))
        return HeldOutScores(
            unit * total / weight, unit * spread / weight, self.tree.objective.log_losses(sums, weight)
        )

    def _held_out_loss(self, kind: str) -> Loss:
        tree = self.tree
        loss = self._training_loss._replace(kind=kind, unit=tree.objective.loss_unit(tree.impurity.item(0)))
        if kind != "combined" or tree.is_classifier:
            return loss
        few_rows = max(OUTLIER_SHARE * tree.weight[0], 2 * tree.settings.min_samples_leaf)
        return loss._replace(bounds=tree.objective.outlier_bounds(tree.summary.take(tree.is_leaf), few_rows))


def _middles(sequence: Sequence) -> np.ndarray:
    """The alpha at which the folds' trees stand for each subtree: the geometric middle of its range."""
    middles = np.sqrt(sequence.alphas)
    middles[:-1], middles[-1] = middles[:-1] * middles[1:], np.inf
    return middles


def _smallest(is_candidate: np.ndarray, n_leaves: np.ndarray, loss: np.ndarray) -> int:
    return int(np.lexsort((loss, n_leaves, ~is_candidate))[0])

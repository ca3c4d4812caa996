"""Gradient boosting of small trees, which propose splits and estimate each row's risk.

The best of thousands of small segments is mostly luck. The trees' estimate of a row's risk also draws on similar rows
outside the segment, so it tells a risky segment from a lucky one.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec import structs
from scipy.special import expit, logit

from hornbeam.data.table import NO_WEIGHTS, Sample, Table, routable
from hornbeam.grow.grower import Grower, expect_growth
from hornbeam.runtime import jit, progress
from hornbeam.tree.conditions import Test, conditions_in_order
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

N_TREES, DEPTH = 60, 3
SETTINGS = Settings(
    "cart", "squared_error", "learned", "subset", "midpoint", DEPTH, min_samples_leaf=10.0, category_penalty=1.0
)
LEARNING_RATE = 0.15  # the share of its Newton step that a tree takes
LONGEST_STEP = 4.0  # of Newton's, which is far too long where the risk is near 0
DAMPING = 3.0  # added to a leaf's curvature, which keeps a small leaf's step small
ROW_SHARE, COLUMN_SHARE, MOST_ROWS = 0.5, 0.8, 20_000  # that one tree grows on


class BoostingRound(NamedTuple):
    tree: Tree
    columns: np.ndarray  # of the table, which are the tree's features
    steps: np.ndarray  # by node, in log odds


class BoostedTrees:
    """For a sample whose target is 1 for the event and 0 otherwise, and which has both."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        matrix, weights = np.asfortranarray(sample.table.matrix()), sample.row_weights()
        self._start = logit(np.average(sample.target, weights=weights))
        self._rounds: list[BoostingRound] = []
        self.risk = np.full(len(sample), expit(self._start))  # of each of the sample's rows
        n_rows = min(math.ceil(ROW_SHARE * len(sample)), MOST_ROWS)
        n_columns = math.ceil(COLUMN_SHARE * matrix.shape[1])
        expect_growth(n_rows, n_columns, math.ceil(N_TREES * (DEPTH + 1) / math.log2(n_rows + 1)))
        for done in range(N_TREES):
            rows = np.sort(rng.choice(len(sample), n_rows, replace=False))
            columns = np.sort(rng.choice(matrix.shape[1], n_columns, replace=False))
            with jit.settled(), progress.step("searching", done / N_TREES):
                self._add(sample, matrix[:, columns], rows, columns)

    def tests(self) -> list[Test]:
        """The test on every branch."""
        return [each.test for tree, _, _ in self._rounds for _, each in conditions_in_order(tree)]

    def log_odds(self, table: Table) -> np.ndarray:
        matrix = np.asfortranarray(table.matrix())
        with jit.settled():
            return self._start + sum(steps[_leaves(tree, matrix[:, columns])] for tree, columns, steps in self._rounds)

    def _add(self, sample: Sample, cells: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        """Some rows choose the splits, and all of them size the steps."""
        residuals, weights = sample.target - self.risk, sample.row_weights()
        features = tuple(sample.schema.features[j] for j in columns)
        schema = structs.replace(sample.schema, features=features, classes=None)
        own_weights = weights[rows] if len(sample.weights) else NO_WEIGHTS
        drawn = Sample(schema, Table(cells.T).take(rows), residuals[rows], own_weights)
        tree = Grower(drawn, SETTINGS).grow(last=True)
        leaves = _leaves(tree, cells)
        slopes = np.bincount(leaves, weights * residuals, tree.n_nodes)
        curvatures = np.bincount(leaves, weights * self.risk * (1 - self.risk), tree.n_nodes)
        steps = LEARNING_RATE * np.clip(slopes / (curvatures + DAMPING), -LONGEST_STEP, LONGEST_STEP)
        self._rounds.append(BoostingRound(tree, columns, steps))
        self.risk = expit(logit(self.risk) + steps[leaves])


def _leaves(tree: Tree, cells: np.ndarray) -> np.ndarray:
    return tree.answers(routable(cells))[0]

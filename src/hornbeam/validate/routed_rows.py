"""Rows taken down a tree once, for all the sums that are then wanted of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.sparse.sparse_table import table_of
from hornbeam.data.table import group_rows
from hornbeam.objectives.base.objective import Groups
from hornbeam.runtime import jit
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.predictor import ROWS_A_CALL, ROWS_FOR_THREADS
from hornbeam.tree.routing import blend, descend, shortcuts
from hornbeam.tree.tree import PROBABILITY_DECIMALS, UNCOMPILED_SECONDS_A_STEP, Tree


@dataclass(frozen=True)
class RoutedRows:
    tree: Tree
    matrix: np.ndarray  # encoded
    ends: np.ndarray  # each row's leaf, or the node that sends it down every branch

    def __len__(self) -> int:
        return len(self.ends)

    def take(self, rows: np.ndarray) -> "RoutedRows":
        return RoutedRows(self.tree, table_of(self.matrix).take(rows).matrix(), self.ends[rows])

    @cached_property
    def _spread(self) -> np.ndarray:
        return np.flatnonzero(~self.tree.is_leaf.take(self.ends))

    @cached_property
    def answers(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' `shown_values`, followed by the mix of each row that is spread; and each row's place in them."""
        tree, spread = self.tree, self._spread
        if not len(spread):
            return tree.shown_values, self.ends
        places, mixed = self.ends.copy(), np.zeros((len(spread), tree.values.shape[1]))
        places[spread] = tree.n_nodes + np.arange(len(spread))
        scratch = np.empty(tree.n_nodes, np.intp), np.empty(tree.n_nodes)
        for batch in _batches(len(spread)):
            stops = self.ends[spread[batch]].astype(np.uint32)
            blend(tree.routes, tree.values, self.matrix, spread[batch], stops, mixed[batch], *scratch)
        return np.vstack(
            [tree.shown_values, mixed.round(PROBABILITY_DECIMALS) if tree.is_classifier else mixed]
        ), places

    def leaf_totals(self, amounts: Callable[[Any, np.ndarray], dict[str, Any]]) -> dict[str, np.ndarray]:
        """By node, the sums of the `amounts` that some rows bring to their leaves. An amount of None counts them."""
        totals: dict[str, np.ndarray] = {}
        for rows, leaves, shares in self._arrivals():
            for name, each in amounts(rows, leaves).items():
                brought = each if shares is None else shares * (1.0 if each is None else each)
                totals[name] = np.bincount(leaves, brought, self.tree.n_nodes) + totals.get(name, 0.0)
        return totals

    def by_node(self, weights: np.ndarray) -> Groups:
        """Each leaf's rows, with the weight that they bring it. An inner node has none."""
        numbers = np.arange(len(self), dtype=np.uint32)
        batches = [
            (numbers[rows], leaves, weights[rows] * (1.0 if shares is None else shares))
            for rows, leaves, shares in self._arrivals()
        ]
        rows, leaves, brought = map(np.concatenate, zip(*batches, strict=True))
        bounds, order = group_rows(leaves.astype(np.int32), self.tree.n_nodes)
        return Groups(bounds, rows[order], brought[order])

    def _arrivals(self) -> Iterator[tuple[Any, np.ndarray, np.ndarray | None]]:
        """Batches of (rows, leaves, shares). A row that is spread stands in each of its leaves."""
        whole = np.flatnonzero(self.tree.is_leaf.take(self.ends)) if len(self._spread) else slice(None)
        yield whole, self.ends[whole], None
        for spread in map(self._spread.__getitem__, _batches(len(self._spread))):
            for rows, nodes, shares in self.tree.visits(self.take(spread).matrix):
                ends = np.flatnonzero(self.tree.is_leaf.take(nodes))
                yield spread.take(rows.take(ends)), nodes.take(ends), shares.take(ends)


def route(tree: Tree, X: Any, n_jobs: int | None = None) -> RoutedRows:
    n_threads = count_threads(n_jobs) if getattr(X, "shape", (0,))[0] >= ROWS_FOR_THREADS else 1
    with Team(n_threads) as team:
        matrix = tree.encoded(X, team)
    cuts, ends = shortcuts(tree.routes), np.empty(len(matrix), np.intp)

    def fill(batch: slice) -> None:
        ends[batch] = descend(tree.routes, cuts, matrix, batch.start, batch.stop)[0]

    jit.expect(len(matrix) * tree.depth * UNCOMPILED_SECONDS_A_STEP)
    with Team(n_threads) as team:
        team.map(fill, _batches(len(matrix)))
    return RoutedRows(tree, matrix, ends)


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, min(start + ROWS_A_CALL, n_rows)) for start in range(0, n_rows, ROWS_A_CALL)]

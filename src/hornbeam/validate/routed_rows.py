"""Rows taken down a tree once, for all the sums that are then wanted of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.sparse.sparse_table import table_of
from hornbeam.data.table import group_rows
from hornbeam.objectives.base.objective import Groups
from hornbeam.runtime import jit
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.arrays import Routes
from hornbeam.tree.predictor import ROWS_A_CALL, ROWS_FOR_THREADS
from hornbeam.tree.routing import reach
from hornbeam.tree.tree import PROBABILITY_DECIMALS, UNCOMPILED_SECONDS_A_STEP, Tree


class Pools(NamedTuple):
    """Rows that have one class and reach the same leaves differ only in weight, so one of them can stand for all."""

    routed: "RoutedRows"  # a row for each pool
    actual: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    squares: np.ndarray  # of the rows' weights, summed


@dataclass(frozen=True)
class RoutedRows:
    tree: Tree
    matrix: np.ndarray  # encoded
    ends: np.ndarray  # each row's leaf, or the node that sends it down every branch
    hashes: np.ndarray  # for a row that is spread so, of the nodes that it reaches

    def __len__(self) -> int:
        return len(self.ends)

    def take(self, rows: np.ndarray) -> "RoutedRows":
        return RoutedRows(self.tree, table_of(self.matrix).take(rows).matrix(), self.ends[rows], self.hashes[rows])

    @cached_property
    def _spread(self) -> np.ndarray:
        return np.flatnonzero(~self.tree.is_leaf.take(self.ends))

    @cached_property
    def _leaf_sets(self) -> np.ndarray:
        """A number for each row's set of leaves: the leaf's own if there is one, and else one above every node's."""
        if not len(spread := self._spread):
            return self.ends
        numbers, table = self.ends.copy(), np.zeros((2 * len(spread), 2), np.int64)
        _number_hashes(self.hashes, spread, self.tree.n_nodes, table, numbers)
        return numbers

    @cached_property
    def answers(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' `shown_values`, then the mix of each set of several leaves; and each row's place in them."""
        tree, places = self.tree, self._leaf_sets
        if not len(self._spread):
            return tree.shown_values, places
        examples = self.take(_examples(places)[tree.n_nodes :])
        stops = examples.ends.astype(np.uint32)
        mixed = np.vstack(
            [tree.predictor.blend(examples.matrix, at.start, stops[at])[1] for at in _batches(len(stops))]
        )
        shown = mixed.round(PROBABILITY_DECIMALS) if tree.is_classifier else mixed
        return np.vstack([tree.shown_values, shown]), places

    def pooled(self, weights: np.ndarray, actual: np.ndarray | None = None) -> Pools:
        """Without `actual`, all the rows are of class 0."""
        actual = np.zeros(len(self), np.intp) if actual is None else actual
        keys = self._leaf_sets * (actual.max() + 1) + actual
        if keys.max() > 4 * len(keys):  # too sparse to index by
            keys = np.unique(keys, return_inverse=True)[1]
        counts = np.bincount(keys)
        found = np.flatnonzero(counts)
        examples, sums = _examples(keys)[found], (np.bincount(keys, each)[found] for each in (weights, weights**2))
        return Pools(self.take(examples), actual[examples], counts[found], *sums)

    def leaf_totals(self, amounts: Callable[[Any, np.ndarray], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """By node, the sums of the `amounts` that some rows bring to their leaves."""
        totals: dict[str, np.ndarray] = {}
        for rows, leaves, shares in self._arrivals():
            for name, each in amounts(rows, leaves).items():
                brought = each if shares is None else shares * each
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
        predictor, ends, hashes = tree.predictor, np.empty(len(matrix), np.intp), np.zeros(len(matrix), np.int64)
        codes = np.random.default_rng(0).integers(2**63, size=tree.n_nodes)

        def fill(batch: slice) -> None:
            ends[batch], is_spread = predictor.descend(matrix, batch.start, batch.stop)
            if is_spread:
                scratch = np.empty(tree.n_nodes, np.intp), np.empty(tree.n_nodes)
                _hash_reached(tree.routes, matrix, batch.start, ends[batch], codes, hashes[batch], *scratch)

        jit.expect(len(matrix) * tree.depth * UNCOMPILED_SECONDS_A_STEP)
        team.map(fill, _batches(len(matrix)))
    return RoutedRows(tree, matrix, ends, hashes)


@jit.kernel
def _hash_reached(
    routes: Routes,
    X: np.ndarray,
    start: int,
    ends: np.ndarray,
    codes: np.ndarray,
    hashes: np.ndarray,
    reached: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Zobrist hashing: for each row that is spread, the XOR of the random `codes` of the nodes that it reaches."""
    for i in range(len(ends)):
        if routes.nodes[ends[i]]["n_children"]:
            for j in range(reach(routes, X, start + i, ends[i], reached, shares)):
                hashes[i] ^= codes[reached[j]]


@jit.kernel
def _number_hashes(hashes: np.ndarray, rows: np.ndarray, first: int, table: np.ndarray, numbers: np.ndarray) -> None:
    """Number the rows' distinct hashes from `first` on, without a sort. `table` takes each (hash, number)."""
    count = first
    for row in rows:
        slot = hashes[row] % len(table)
        while table[slot, 1] and table[slot, 0] != hashes[row]:
            slot = (slot + 1) % len(table)
        if not table[slot, 1]:
            table[slot, 0], table[slot, 1] = hashes[row], count
            count += 1
        numbers[row] = table[slot, 1]


def _examples(numbers: np.ndarray) -> np.ndarray:
    """By number, a row that has it."""
    rows = np.zeros(numbers.max() + 1, np.intp)
    rows[numbers] = np.arange(len(numbers))
    return rows


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, min(start + ROWS_A_CALL, n_rows)) for start in range(0, n_rows, ROWS_A_CALL)]

"""The tree so far, on the driver: which nodes come next, and the paths to them."""

from collections.abc import Callable

import numpy as np

from hornbeam.data.table import NO_GROUP
from hornbeam.fit.on_dask.counting import Paths
from hornbeam.grow.best_first import beyond_the_best
from hornbeam.grow.level import TEST
from hornbeam.grow.record import Record
from hornbeam.tree.arrays import ITEM
from hornbeam.tree.compact import compact_routes


class Frontier(Record):
    """A record whose tests are on codes, and in which a node is open until it has been searched."""

    def gather(self) -> tuple[np.ndarray, np.ndarray]:
        """All the nodes and their statistics, which may be changed in place."""
        for parts in (self.nodes, self.stats, self.tests, self.items):
            if len(parts) > 1:
                parts[:] = [np.concatenate(parts)]
        return self.nodes[0], self.stats[0]

    def within_reach(self, max_leaves: int) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the nodes that best-first growth would have by now, and of those that it would have split."""
        nodes, _ = self.gather()
        is_split = nodes["n_children"] > 0
        if np.count_nonzero(~is_split) > max_leaves:
            is_split = ~beyond_the_best(nodes, max_leaves)
        return np.append(True, is_split[_parents(nodes)[1:]]), is_split

    def forget(self, is_reached: np.ndarray, is_split: np.ndarray) -> None:
        """Free the nodes that are out of reach."""
        nodes, stats = self.gather()
        nodes["n_children"] *= is_split
        nodes["first_child"] = (np.cumsum(is_reached) - 1)[nodes["first_child"] * is_split]
        self.nodes, self.stats, self.n_nodes = [nodes[is_reached]], [stats[is_reached]], int(is_reached.sum())

    def path_finder(self) -> Callable[[np.ndarray], Paths]:
        """From a batch of today's leaves to the paths that lead there."""
        nodes, parents = self.gather()[0], _parents(self.gather()[0])
        tests, items = (self.tests or [np.empty(0, TEST)])[0], (self.items or [np.empty(0, ITEM)])[0]
        routes = self.routes_of(nodes, tests, items[:])

        def paths_to(batch: np.ndarray) -> Paths:
            numbers, cut = np.full(len(nodes), NO_GROUP, np.int16), np.ones(len(nodes), bool)
            numbers[batch] = np.arange(len(batch))
            above = batch
            while len(above := np.unique(parents[above[above > 0]])):
                cut[above] = False
            kept_routes, kept = compact_routes(routes, cut)
            return Paths(kept_routes, numbers[kept], int(nodes["depth"][batch].max()))

        return paths_to


def _parents(nodes: np.ndarray) -> np.ndarray:
    inner = np.flatnonzero(nodes["n_children"])
    inner = inner[np.argsort(nodes["first_child"][inner])]
    return np.append(-1, np.repeat(inner, nodes["n_children"][inner]))

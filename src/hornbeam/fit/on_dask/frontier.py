"""The tree so far, on the driver: which nodes come next, the paths to them, and at last the Tree."""

from collections.abc import Callable

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, Sample, Table
from hornbeam.fit.on_dask.coding import Coding, Extremes
from hornbeam.fit.on_dask.counting import ELSEWHERE
from hornbeam.grow.best_first import beyond_the_best
from hornbeam.grow.columns.prepare import Columns
from hornbeam.grow.level import TEST
from hornbeam.grow.record import Record
from hornbeam.tree.arrays import CUT, ITEM, NODE, SPLIT, Routes
from hornbeam.tree.compact import compact
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

NO_SCHEMA = Schema((), False, "", None)


class Frontier(Record):
    """A record whose tests are on codes, and in which a bud is open until it has been searched."""

    def gather(self) -> tuple[np.ndarray, np.ndarray]:
        """All the buds and their statistics, which may be changed in place."""
        for parts in (self.buds, self.stats, self.tests, self.items):
            if len(parts) > 1:
                parts[:] = [np.concatenate(parts)]
        return self.buds[0], self.stats[0]

    def within_reach(self, max_leaves: int) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the nodes that best-first growth would have by now, and of those that it would have split."""
        buds, _ = self.gather()
        is_split = buds["n_children"] > 0
        if np.count_nonzero(~is_split) > max_leaves:
            is_split = ~beyond_the_best(buds, max_leaves)
        return np.append(True, is_split[_parents(buds)[1:]]), is_split

    def forget(self, is_reached: np.ndarray, is_split: np.ndarray) -> None:
        """Free the nodes that are out of reach."""
        buds, stats = self.gather()
        buds["n_children"] *= is_split
        buds["first_child"] = (np.cumsum(is_reached) - 1)[buds["first_child"] * is_split]
        self.buds, self.stats, self.n_buds = [buds[is_reached]], [stats[is_reached]], int(is_reached.sum())

    def path_finder(self, settings: Settings) -> Callable[[np.ndarray], Tree]:
        """From a batch of today's leaves to just enough tree to route rows there, as `place_rows` takes it."""
        buds, _ = self.gather()
        nodes, splits, parents = np.zeros(len(buds), NODE), np.zeros(len(buds), SPLIT), _parents(buds)
        for name in ("first_child", "n_children", "missing_branch"):
            nodes[name] = buds[name]
        inner = np.flatnonzero(buds["n_children"])
        tests = (self.tests or [np.empty(0, TEST)])[0][buds["first_test"][inner]]
        for name in ("kind", "feature", "threshold", "first_item", "n_items"):
            splits[name][inner] = tests[name]
        routes = Routes(nodes, splits, splits[:0], (self.items or [np.empty(0, ITEM)])[0][:], buds["weight"].copy())

        def paths_to(batch: np.ndarray) -> Tree:
            numbers, cut = np.full((len(nodes), 1), float(ELSEWHERE)), np.ones(len(nodes), bool)
            numbers[batch, 0] = np.arange(len(batch))
            above = batch
            while len(above := np.unique(parents[above[above > 0]])):
                cut[above] = False
            return compact(Tree(NO_SCHEMA, settings, routes, numbers, routes.weight), cut)

        return paths_to

    def finish(
        self, schema: Schema, coding: Coding, extremes: Extremes, settings: Settings, target_scale: float
    ) -> Tree:
        """A cut's neighbours are the highest value up to its lower code, and the lowest from its higher code on."""
        neighbours, seen = [], []
        for lowest, highest in zip(*(np.split(side, coding.first_code[1:-1]) for side in extremes), strict=True):
            pairs = np.minimum.accumulate(lowest[::-1])[::-1], np.maximum.accumulate(highest)
            neighbours.append(np.column_stack(pairs).ravel())
            seen.append(np.concatenate([lowest[lowest <= highest], highest[lowest <= highest]]))
        for tests in self.tests:
            cuts = tests["kind"] == CUT
            tests["low"][cuts], tests["high"][cuts] = 2 * tests["low"][cuts] + 1, 2 * tests["high"][cuts]
        columns = Columns(coding.info, np.empty((0, 0)), 2 * coding.first_code, np.concatenate(neighbours))
        return self.to_tree(Sample(schema, Table(seen), NO_WEIGHTS, NO_WEIGHTS), columns, settings, target_scale)


def _parents(buds: np.ndarray) -> np.ndarray:
    inner = np.flatnonzero(buds["n_children"])
    inner = inner[np.argsort(buds["first_child"][inner])]
    return np.append(-1, np.repeat(inner, buds["n_children"][inner]))

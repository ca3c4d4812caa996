"""Growing a tree over blocks, a level at a time, in batches of nodes whose histograms are of bounded size."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from dask.delayed import Delayed

from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.blocks import Block, Recipe
from hornbeam.fit.on_dask.coding import Coding
from hornbeam.fit.on_dask.counting import (
    MAX_BATCH_NODES,
    Paths,
    Request,
    add_up,
    count,
    place_rows,
    summarise_block,
    summarise_nodes,
)
from hornbeam.fit.on_dask.frontier import Frontier
from hornbeam.fit.on_dask.splitting import Nodes, SearchSetup, search_histograms, split_nodes
from hornbeam.fit.on_dask.tasks import computed, kept, merged, shared, task
from hornbeam.grow.choose import Tests
from hornbeam.grow.columns.histograms import new_workspace
from hornbeam.grow.level import TEST, may_split
from hornbeam.grow.parameters import make_parameters
from hornbeam.grow.search.candidate import CANDIDATE, MULTIWAY
from hornbeam.grow.search.selection import NO_FEATURE
from hornbeam.objectives.base.objective import Summary
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import ITEM
from hornbeam.tree.settings import Settings

MAX_HISTOGRAM_BYTES = 2**30  # for one node
# Nodes that fell behind the best are kept up to this number, since a multiway split may yet make room for them.
SPARE_NODES = 500_000
UNCOMPILED_SECONDS_A_BIN = 1e-5


class BlockGrowth:
    def __init__(self, blocks: list[Delayed], recipe: Recipe, settings: Settings, batch_size: int) -> None:
        self.blocks, self.coding, self.objective, self.batch_size = blocks, recipe.coding, recipe.objective, batch_size
        criterion, common = self.objective.criterion, shared(self.objective)
        self.n_sums, self.frontier = criterion.n_sums(), Frontier(recipe.schema, self.objective)
        self.root = computed(merged(self.objective.merge, [task(summarise_block, block, common) for block in blocks]))
        if not self.root.weight.any():
            raise HornbeamError("There are too few rows to hold some out. Pass X_val and y_val, or prune=None.")
        self.parameters = make_parameters(settings, recipe.schema, self.objective, self.root.weight.item())
        space = new_workspace(self.coding.info, 1, self.n_sums)
        self.setup = SearchSetup(criterion, self.parameters, self.coding.info, space, np.empty(self.n_sums))

    def run(self) -> Frontier:
        self._describe(*self.frontier.new_nodes(1)[:2], self.root)
        max_leaves = self.parameters.max_branches
        most_nodes = 2 * max_leaves + SPARE_NODES
        while True:
            is_reached, is_split = self.frontier.within_reach(max_leaves)
            if self.frontier.n_nodes > most_nodes:
                self.frontier.forget(is_reached, is_split)
                continue
            nodes, stats = self.frontier.gather()
            waiting = np.flatnonzero(is_reached & (nodes["is_open"] != 0))
            if not len(waiting):
                return self.frontier
            paths_to = self.frontier.path_finder()
            batches = np.array_split(waiting, math.ceil(len(waiting) / self.batch_size))
            for done, batch in enumerate(batches):
                if self.frontier.n_nodes <= most_nodes:
                    progress.report(f"growing level {nodes['depth'][batch[-1]] + 1}", done / len(batches))
                    own = Nodes(nodes[batch], stats[batch], np.empty((len(batch), self.n_sums)))
                    self._visit(own, paths_to(batch))
                    own.records["is_open"] = 0
                    nodes[batch], stats[batch] = own.records, own.stats

    def _describe(self, records: np.ndarray, stats: np.ndarray, summary: Summary) -> None:
        records["weight"], stats[:], records["impurity"] = summary
        records["mass"] = self.objective.mass(summary.weight, summary.stats)
        records["is_open"] = may_split(summary.impurity, records["depth"], summary.weight, self.parameters)

    def _visit(self, nodes: Nodes, paths: Paths) -> None:
        common, objective = shared(paths), self.objective
        placed = kept([task(place_rows, block, common, len(nodes.records)) for block in self.blocks])

        def over_blocks(work: Callable[..., Any], merge: Callable[..., Any], *arguments: Any) -> Any:
            common = shared(arguments)
            pairs = zip(self.blocks, placed, strict=True)
            return computed(merged(merge, [task(_apply, work, block, rows, common) for block, rows in pairs]))

        def histograms_for(request: Request) -> np.ndarray:
            jit.expect(len(request.nodes) * request.first_bin[-1] * UNCOMPILED_SECONDS_A_BIN)
            known = Summary(nodes.records["weight"].copy(), nodes.stats, nodes.records["impurity"].copy())
            return np.require(over_blocks(count, add_up, request, known, objective), np.float64, ["C", "W"])

        if not objective.sums_are_stats:
            self._describe(nodes.records, nodes.stats, over_blocks(summarise_nodes, objective.merge, objective))
        if nodes.records["is_open"].any():
            self._split(nodes, histograms_for)

    def _split(self, nodes: Nodes, histograms_for: Callable[[Request], np.ndarray]) -> None:
        candidates = np.zeros((len(nodes.records), len(self.coding.info)), CANDIDATE)
        tests = np.zeros(len(nodes.records), TEST)
        tests["feature"] = NO_FEATURE
        request = _every_feature(self.coding, np.flatnonzero(nodes.records["is_open"]))
        histograms = histograms_for(request)
        nodes.sums[request.nodes] = histograms[:, : request.first_bin[1]].sum(axis=1)
        search_histograms(self.setup, nodes, request, histograms, candidates, tests)
        answers = [(request, histograms)]
        if len((request := _refinement(self.coding, tests["feature"])).nodes):
            answers.insert(0, (request, histograms_for(request)))
            search_histograms(self.setup, nodes, *answers[0], candidates, tests)
        self._add_children(nodes, candidates, tests, answers)

    def _add_children(
        self, nodes: Nodes, candidates: np.ndarray, tests: np.ndarray, answers: list[tuple[Request, np.ndarray]]
    ) -> None:
        split, parents = np.flatnonzero(tests["feature"] != NO_FEATURE), nodes.records
        features = tests["feature"][split]
        kinds, n_values = candidates["kind"][split, features], self.coding.info["n_values"][features]
        parents["n_children"][split] = np.where(kinds == MULTIWAY, n_values, 2)
        parents["first_child"] = np.cumsum(parents["n_children"]) - parents["n_children"]
        records, stats, first_child = self.frontier.new_nodes(int(parents["n_children"].sum()))
        children = Nodes(records, stats, np.zeros((len(records), self.n_sums)))
        n_items = n_values @ self.coding.info["is_unordered"][features]
        found = Tests(tests, np.empty(n_items, ITEM), np.zeros(1, np.int64))
        for answer in answers:
            split_nodes(self.setup, nodes, *answer, candidates, found, children)
        if self.objective.sums_are_stats:
            self._describe(records, stats, self.objective.from_sums(children.sums, self.root))
        else:
            records["is_open"] = records["weight"] > 0  # the rest is known only after a visit
        self.frontier.add_splits(parents, found, first_child)


def nodes_a_batch(coding: Coding, width: int, batch_bytes: int) -> int:
    no_nodes = np.empty(0, np.int64)
    n_bins = int(_every_feature(coding, no_nodes).first_bin[-1] + _refinement(coding, no_nodes).first_bin[-1])
    if (size := 8 * width * n_bins) > MAX_HISTOGRAM_BYTES:
        raise HornbeamError(
            f"{n_bins:,} bins and categories for each of {width:,} classes take more than {MAX_HISTOGRAM_BYTES >> 30} "
            "GiB at one node. Lower max_bins, or leave out columns that identify rows."
        )
    return min(max(batch_bytes // size, 1), MAX_BATCH_NODES)


def _every_feature(coding: Coding, nodes: np.ndarray) -> Request:
    n_bins = 1 - (-coding.info["n_values"] >> coding.shifts)
    return Request(nodes, np.zeros(len(nodes), np.int64), coding.shifts, np.cumsum([0, *n_bins]))


def _refinement(coding: Coding, winners: np.ndarray) -> Request:
    """Each node's best feature again, code by code, where its bins held several."""
    nodes = np.flatnonzero((winners != NO_FEATURE) & (coding.shifts[winners] > 0))
    n_bins = 1 + coding.info["n_values"][coding.shifts > 0].max(initial=0)
    return Request(nodes, winners[nodes], np.zeros(1, np.int64), np.array([0, n_bins]))


def _apply(work: Callable[..., Any], block: Block, placed: Any, arguments: tuple[Any, ...]) -> Any:
    return work(block, placed, *arguments)

"""Growing a tree over blocks, a level at a time, in batches of nodes whose histograms are of bounded size."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.blocks import Block, Recipe
from hornbeam.fit.on_dask.coding import Coding
from hornbeam.fit.on_dask.counting import MAX_BATCH_NODES, Request, add_up, count, measure, merge_moments, place_rows
from hornbeam.fit.on_dask.frontier import Frontier
from hornbeam.fit.on_dask.splitting import Nodes, SearchSetup, search_histograms, split_nodes, weigh_all
from hornbeam.fit.on_dask.tasks import computed, kept, merged, shared, task
from hornbeam.grow.choose import Tests
from hornbeam.grow.columns.histograms import new_workspace
from hornbeam.grow.columns.prepare import Columns
from hornbeam.grow.criteria import SQUARED_ERROR
from hornbeam.grow.level import TEST
from hornbeam.grow.parameters import make_parameters
from hornbeam.grow.search.candidates import CANDIDATE
from hornbeam.grow.search.selection import NO_FEATURE
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import ITEM, MULTIWAY, SUBSET
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

MAX_HISTOGRAM_BYTES = 2**30  # for one node
# Nodes that fell behind the best are kept up to this number, since a multiway split may yet make room for them.
SPARE_NODES = 500_000
UNCOMPILED_SECONDS_A_BIN = 1e-5


class BlockGrowth:
    def __init__(self, blocks: list[Delayed], recipe: Recipe, settings: Settings, batch_size: int) -> None:
        self.blocks, self.coding, self.settings, self.batch_size = blocks, recipe.coding, settings, batch_size
        classes = recipe.schema.classes
        self.width = len(classes) if classes else 2
        self.frontier = Frontier(self.width)
        self.root_counts = computed(merged(add_up, [task(_totals, block, len(classes or ())) for block in blocks]))
        if not self.root_counts.any():
            raise HornbeamError("There are too few rows to hold some out. Pass X_val and y_val, or prune=None.")
        fewest_categories = min(len(feature.categories) for feature in recipe.schema.features)
        self.rules = make_parameters(settings, float(self.root_counts.sum()), fewest_categories, recipe.target_scale)
        self.setup = SearchSetup(
            self.rules,
            self.coding.info,
            np.array(settings.class_weight or np.ones(self.width)),
            new_workspace(Columns(self.coding.info, np.empty((0, 0)), np.empty(0), np.empty(1)), self.width),
            np.empty((1, len(self.coding.info))),
        )

    def run(self) -> Frontier:
        root = Nodes(*self.frontier.new_buds(1)[:2])
        root.stats[0] = self.root_counts
        self._open(root)
        max_leaves = self.rules.max_branches
        most_nodes = 2 * max_leaves + SPARE_NODES
        while True:
            is_reached, is_split = self.frontier.within_reach(max_leaves)
            if self.frontier.n_buds > most_nodes:
                self.frontier.forget(is_reached, is_split)
                continue
            buds, stats = self.frontier.gather()
            waiting = np.flatnonzero(is_reached & (buds["is_open"] != 0))
            if not len(waiting):
                return self.frontier
            paths_to = self.frontier.path_finder(self.settings)
            batches = np.array_split(waiting, math.ceil(len(waiting) / self.batch_size))
            for done, batch in enumerate(batches):
                if self.frontier.n_buds <= most_nodes:
                    progress.report(f"growing level {buds['depth'][batch[-1]] + 1}", done / len(batches))
                    nodes = Nodes(buds[batch], stats[batch])
                    self._visit(nodes, paths_to(batch))
                    nodes.buds["is_open"] = 0
                    buds[batch], stats[batch] = nodes

    def _open(self, nodes: Nodes) -> None:
        """Class counts tell whether a node may be split. A number's spread is known only after a visit."""
        weigh_all(nodes, self.setup.class_weight, self.rules)
        if self.rules.criterion == SQUARED_ERROR:
            nodes.buds["is_open"] = nodes.buds["weight"] > 0

    def _visit(self, nodes: Nodes, paths: Tree) -> None:
        common = shared(paths)
        placed = kept([task(place_rows, block, common, len(nodes.buds)) for block in self.blocks])

        def over_blocks(work: Callable[..., Any], merge: Callable[..., Any], *arguments: Any) -> Any:
            common = shared(arguments)
            pairs = zip(self.blocks, placed, strict=True)
            return computed(merged(merge, [task(_apply, work, block, rows, common) for block, rows in pairs]))

        def histograms_for(request: Request) -> np.ndarray:
            jit.expect(len(request.nodes) * request.first_bin[-1] * UNCOMPILED_SECONDS_A_BIN)
            summed = over_blocks(count, add_up, request, nodes.buds, self.rules.criterion, self.width)
            return np.require(summed, np.float64, ["C", "W"])

        if self.rules.criterion == SQUARED_ERROR:
            nodes.stats[:, 0], nodes.buds["mean"], nodes.buds["impurity"] = over_blocks(
                measure, merge_moments, self.rules
            )
            weigh_all(nodes, self.setup.class_weight, self.rules)
        if nodes.buds["is_open"].any():
            self._split(nodes, histograms_for)

    def _split(self, nodes: Nodes, histograms_for: Callable[[Request], np.ndarray]) -> None:
        candidates = np.zeros((len(nodes.buds), len(self.coding.info)), CANDIDATE)
        tests = np.zeros(len(nodes.buds), TEST)
        tests["feature"] = NO_FEATURE
        request = _every_feature(self.coding, np.flatnonzero(nodes.buds["is_open"]))
        histograms = histograms_for(request)
        if self.rules.criterion == SQUARED_ERROR:
            # Rounding leaves the centred sums a little off zero, and the totals must be those of the bins.
            nodes.stats[request.nodes] = histograms[:, : request.first_bin[1]].sum(axis=1)
        search_histograms(self.setup, nodes, request, histograms, candidates, tests)
        answers = [(request, histograms)]
        if len((request := _refinement(self.coding, tests["feature"])).nodes):
            answers.insert(0, (request, histograms_for(request)))
            search_histograms(self.setup, nodes, *answers[0], candidates, tests)
        self._add_children(nodes, candidates, tests, answers)

    def _add_children(
        self, nodes: Nodes, candidates: np.ndarray, tests: np.ndarray, answers: list[tuple[Request, np.ndarray]]
    ) -> None:
        split = np.flatnonzero(tests["feature"] != NO_FEATURE)
        features = tests["feature"][split]
        kinds, n_values = candidates["kind"][split, features], self.coding.info["n_values"][features]
        nodes.buds["n_children"][split] = np.where(kinds == MULTIWAY, n_values, 2)
        nodes.buds["first_child"] = np.cumsum(nodes.buds["n_children"]) - nodes.buds["n_children"]
        buds, stats, first_child = self.frontier.new_buds(int(nodes.buds["n_children"].sum()))
        found = Tests(tests, np.empty(n_values[kinds == SUBSET].sum(), ITEM), np.zeros(1, np.int64))
        for answer in answers:
            split_nodes(self.setup, nodes, *answer, candidates, found, Nodes(buds, stats))
        self._open(Nodes(buds, stats))
        self.frontier.add_splits(nodes.buds, found, first_child)


def nodes_a_batch(coding: Coding, schema: Schema, batch_bytes: int) -> int:
    width, no_nodes = len(schema.classes) if schema.classes else 2, np.empty(0, np.int64)
    n_bins = int(_every_feature(coding, no_nodes).first_bin[-1] + _refinement(coding, no_nodes).first_bin[-1])
    if (size := 8 * width * n_bins) > MAX_HISTOGRAM_BYTES:
        raise HornbeamError(
            f"{n_bins:,} bins and categories for each of {width:,} classes take more than {MAX_HISTOGRAM_BYTES >> 30} "
            "GiB at one node. Lower max_bins, or leave out columns that identify rows."
        )
    return min(max(batch_bytes // size, 1), MAX_BATCH_NODES)


def _every_feature(coding: Coding, nodes: np.ndarray) -> Request:
    n_bins = 1 - (-coding.info["n_values"] >> coding.shifts)
    return Request(nodes, np.tile(np.arange(len(n_bins)), (len(nodes), 1)), coding.shifts, np.cumsum([0, *n_bins]))


def _refinement(coding: Coding, winners: np.ndarray) -> Request:
    """Each node's best feature again, code by code, where its bins held several."""
    nodes = np.flatnonzero((winners != NO_FEATURE) & (coding.shifts[winners] > 0))
    n_bins = 1 + coding.info["n_values"][coding.shifts > 0].max(initial=0)
    return Request(nodes, winners[nodes].reshape(-1, 1), np.zeros(1, np.int64), np.array([0, n_bins]))


def _apply(work: Callable[..., Any], block: Block, placed: Any, arguments: tuple[Any, ...]) -> Any:
    return work(block, placed, *arguments)


def _totals(block: Block, n_classes: int) -> np.ndarray:
    """The weight of each class; for regression, all of it and then a zero."""
    labels = block.target.astype(np.intp) if n_classes else np.zeros(len(block.target), np.intp)
    return np.bincount(labels, block.weights if len(block.weights) else None, n_classes or 2).astype(np.float64)

"""Growing a tree over blocks, a level at a time, in batches of nodes whose histograms are of bounded size."""

import math
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.table import Sample, Table
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.block_level import Asked, GrowthRules
from hornbeam.fit.on_dask.blocks import Extent, Recipe, level_bytes
from hornbeam.fit.on_dask.capacity import Capacity
from hornbeam.fit.on_dask.frontier import Frontier
from hornbeam.fit.on_dask.remote_level import Blocks, RemoteLevel, RowsOnWorkers
from hornbeam.grow.binned.bin_sums import bin_width
from hornbeam.grow.binned.binning import Binning
from hornbeam.grow.binned.splitter import Splitter
from hornbeam.grow.binned.subtraction import families_to_subtract, figures_of, may_subtract, subtract
from hornbeam.grow.growth import criterion_and_labels
from hornbeam.grow.level import Origin, may_split
from hornbeam.grow.merging.in_histograms import split_by_merging
from hornbeam.grow.parameters import FRACTIONAL, MERGED, RELEASE_8, make_parameters
from hornbeam.language import tr
from hornbeam.runtime import jit, progress
from hornbeam.tree.settings import Settings

MAX_HISTOGRAM_BYTES = 2**30  # for one node
BATCH_BYTES = 64 * 2**20
MOST_OPENED = 1 << 19  # rows that reach the driver at once
# C4.5 charges for each distinct value at a node. Counting those means fetching every cell at every level.
MOST_CELLS_TO_CHARGE = 1_000_000
# Nodes that fell behind the best are kept up to this number, since a multiway split may yet make room for them.
SPARE_NODES = 500_000
UNCOMPILED_SECONDS_A_BIN = 1e-5


class CountedBatch(NamedTuple):
    """A batch's histograms."""

    numbers: np.ndarray  # in the record, rising
    histograms: np.ndarray
    last_counted: np.ndarray  # the figures of each node or, if it was subtracted, of the ancestor that was not


class BlockGrowth:
    counted: CountedBatch | None  # the level's histograms, if they are of use to its children

    def __init__(
        self, blocks: list[Delayed], extent: Extent, recipe: Recipe, settings: Settings, cluster: Capacity
    ) -> None:
        schema, objective, binning = recipe.schema, recipe.objective, recipe.binning
        if not extent.n_rows:
            raise HornbeamError("There are too few rows to hold some out. Pass X_val and y_val, or prune=None.")
        parameters = make_parameters(settings, schema, objective, extent.weight)
        ends = Sample(
            schema, Table([]), np.zeros(2), extent.weights, exposure=extent.exposure, weight_kind=recipe.weighing.kind
        )
        criterion, _ = criterion_and_labels(ends, objective, parameters)
        is_spread = parameters.missing == FRACTIONAL and any(feature.has_gaps for feature in schema.features)
        is_weighted = is_spread or len(ends.weights) > 0
        width = bin_width(criterion, is_weighted)
        least_size = cluster.spilling_size(level_bytes(extent.n_rows, len(schema.features)))
        self.rules = GrowthRules(objective, criterion, parameters, binning, width, least_size)
        self.is_whole = objective.classifies and not is_weighted
        self.subtracts = not (is_spread or settings.is_chaid) and may_subtract(ends.weights, ends.exposure)
        self.n_cells = extent.n_rows * len(schema.features)
        # Whole counts are narrower on the workers.
        batch_bytes = min(cluster.piece_bytes * (1 + self.is_whole), BATCH_BYTES)
        self.batch_size = max(batch_bytes // histogram_bytes(binning, width), 1)
        self.frontier = Frontier(schema, objective)
        self.blocks = Blocks(blocks, self.rules, cluster, self.n_cells)
        self._go_to_root()

    def run(self) -> Frontier:
        root = self.frontier.new_nodes(1)[0]
        root["is_open"] = 1
        Origin().give_to(root)
        max_leaves = self.rules.parameters.max_branches
        most_nodes = 2 * max_leaves + SPARE_NODES
        while True:
            is_reached, is_split = self.frontier.within_reach(max_leaves)
            if self.frontier.n_nodes > most_nodes:
                self.frontier.forget(is_reached, is_split)
                self._go_to_root()
                continue
            nodes, _ = self.frontier.gather()
            waiting = np.flatnonzero(is_reached & (nodes["is_open"] != 0))
            if not len(waiting):
                return self.frontier
            depth = nodes["depth"][waiting].min()
            progress.report(stage := tr("growing level {depth}", depth=depth + 1), 0.0)
            waiting = self._visit(waiting[nodes["depth"][waiting] == depth])
            parents, self.counted, n_batches = self.counted, None, math.ceil(len(waiting) / self.batch_size)
            for done, batch in enumerate(np.array_split(waiting, n_batches) if n_batches else ()):
                if self.frontier.n_nodes <= most_nodes:
                    progress.report(stage, done / n_batches)
                    counted = self._count(batch, parents)
                    self._split(batch, counted.histograms)
                    self.counted = counted if self.subtracts and n_batches == 1 else None
                    del counted

    def _go_to_root(self) -> None:
        self.level = RemoteLevel.root(self.blocks)
        self.numbers = np.zeros(1, np.intp)  # of the level's nodes, rising
        self.counted = None

    def _visit(self, wanted: np.ndarray) -> np.ndarray:
        """Bring the rows to these nodes of one depth, and describe them. Returns those that may be split."""
        if not np.isin(self.frontier.parents()[wanted], self.numbers).all():  # they were out of reach for a while
            self._go_to_root()
        descents, self.numbers = self.frontier.descents(self.numbers, wanted)
        for descent in descents:
            self.level = self.level.descend(descent)
        summary, sizes = self.level.settle()
        (nodes, stats), numbers = self.frontier.gather(), self.numbers
        nodes["weight"][numbers], stats[numbers], nodes["impurity"][numbers] = summary
        nodes["mass"][numbers] = self.rules.objective.mass(summary.weight, summary.stats)
        is_open = may_split(summary.impurity, nodes["depth"][numbers], sizes, self.rules.parameters)
        nodes["is_open"][numbers[~is_open]] = 0
        return wanted[nodes["is_open"][wanted] != 0]

    def _asked(self, numbers: np.ndarray) -> Asked:
        return Asked(np.searchsorted(self.numbers, numbers), self.frontier.stats[0][numbers])

    def _count(self, batch: np.ndarray, parents: CountedBatch | None) -> CountedBatch:
        nodes, stats, n_bins = self.frontier.nodes[0], self.frontier.stats[0], self.rules.binning.first_bin[-1]
        jit.expect((len(batch) * n_bins + 2 * min(self.n_cells, MOST_OPENED)) * UNCOMPILED_SECONDS_A_BIN)
        criterion, families = self.rules.criterion, np.empty((0, 3), np.int64)
        figures = figures_of(criterion, nodes[batch], stats[batch])
        if parents:
            is_wanted, by_node = np.isin(np.arange(len(nodes)), batch), np.zeros((len(nodes), figures.shape[1]))
            by_node[batch] = figures
            families = families_to_subtract(
                nodes[parents.numbers], parents.last_counted, nodes, by_node, is_wanted, self.is_whole
            )
        numbers = np.append(batch, np.setdiff1d(families[:, 1], batch))
        is_counted = ~np.isin(numbers, families[:, 2])
        # Whole counts travel in the narrowest type that holds all the blocks' sum.
        dtype = np.min_scalar_type(int(nodes["weight"][numbers].max())) if self.is_whole else np.dtype(np.float64)
        histograms = np.empty((len(numbers), n_bins, self.rules.width))
        histograms[is_counted] = self.level.count(self._asked(numbers[is_counted]), dtype)
        if parents and len(families):
            order = np.argsort(numbers)
            families[:, 1:] = order[np.searchsorted(numbers[order], families[:, 1:])]
            figures[families[:, 2]] = parents.last_counted[families[:, 0]]
            subtract(criterion, parents.histograms, stats[parents.numbers], histograms, stats[numbers], families)
        return CountedBatch(batch, histograms[: len(batch)], figures)

    def _split(self, batch: np.ndarray, histograms: np.ndarray) -> None:
        rules, records = self.rules, self.frontier.nodes[0][batch]
        if rules.parameters.grouping == MERGED:
            children = split_by_merging(
                rules.criterion, rules.parameters, rules.binning, records, histograms, self.frontier
            )
        else:
            children = self._searched(batch, records, histograms).split(self.frontier)
        children.records["is_open"], records["is_open"] = 1, 0
        self.frontier.add_splits(records, children.found, children.first)
        self.frontier.nodes[0][batch] = records

    def _searched(self, batch: np.ndarray, records: np.ndarray, histograms: np.ndarray) -> Splitter:
        objective, criterion, parameters, binning, *_ = self.rules
        asked = self._asked(batch)
        splitter = Splitter(criterion, parameters, binning, objective.classifies, records, asked.stats, histograms)
        intervals, few_rows = splitter.hopeful(), float(MOST_OPENED)
        if parameters.selection == RELEASE_8 and self.n_cells <= MOST_CELLS_TO_CHARGE:
            intervals, few_rows = splitter.every_bin(), np.inf
        rows = RowsOnWorkers(self.level, asked, intervals.records[intervals.rows_to_open > 0])
        splitter.search(intervals, rows, few_rows, MOST_OPENED)
        self.level.note_search(rows)
        return splitter


def histogram_bytes(binning: Binning, width: int) -> int:
    """Of one node."""
    n_bins = int(binning.first_bin[-1])
    if (size := 8 * width * n_bins) > MAX_HISTOGRAM_BYTES:
        raise HornbeamError(
            f"{n_bins:,} bins and categories for each of {width:,} classes take more than {MAX_HISTOGRAM_BYTES >> 30} "
            "GiB at one node. Lower max_bins, or leave out columns that identify rows."
        )
    return size

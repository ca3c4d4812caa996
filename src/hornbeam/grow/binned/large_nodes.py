"""Growing a tree's large nodes in memory. Whatever would be quicker to sort is set aside for that.

While one batch holds most of the rows, threads share its features and rows. After that each takes batches of its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.binned import costs
from hornbeam.grow.binned.bin_sums import bin_width
from hornbeam.grow.binned.binning import Binning, has_gaps
from hornbeam.grow.binned.moving import send_down
from hornbeam.grow.binned.row_block import CodedRows, RowBlock, describe_runs
from hornbeam.grow.binned.splitter import Splitter
from hornbeam.grow.binned.subtraction import Counted, children_counted, may_subtract
from hornbeam.grow.level import Origin
from hornbeam.grow.parameters import FRACTIONAL, Parameters
from hornbeam.grow.record import Record
from hornbeam.objectives.base.criterion import Criterion
from hornbeam.runtime import progress
from hornbeam.runtime.threads import ALONE, Team

# A batch beyond either is halved and grown depth first, which keeps it in the cache.
BATCH_CELLS = 1 << 24
BATCH_BYTES = 1 << 23  # of histograms; and at most half a byte for each cell of the table, to spare memory


class SmallNode(NamedTuple):
    """An open node that is left to be sorted."""

    number: int  # in the record
    record: np.ndarray  # of length one
    rows: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class BinnedBatch:
    numbers: np.ndarray  # in the record
    nodes: Counted
    rows: CodedRows

    @property
    def sizes(self) -> np.ndarray:
        return self.nodes.records["stop"] - self.nodes.records["start"]

    def take(self, part: slice) -> Self:
        return replace(self, numbers=self.numbers[part], nodes=Counted(*(each[part] for each in self.nodes)))


class LargeNodes:
    def __init__(
        self,
        sample: Sample,
        binning: Binning,
        criterion: Criterion,
        parameters: Parameters,
        record: Record,
        best_splits: BestSplits | None,
    ) -> None:
        self.sample, self.binning, self.criterion, self.parameters = sample, binning, criterion, parameters
        self.record, self.best_splits, self.classifies = record, best_splits, record.objective.classifies
        self.small: list[SmallNode] = []
        self._done = 0.0

    def grow(self, root: CodedRows, team: Team) -> list[SmallNode]:
        """It spoils the arrays of the `root`."""
        weights = root.labels.weights
        # A tree's schema forgets the gaps of the columns that it does not test, so the codes are asked.
        spreads = self.parameters.missing == FRACTIONAL and has_gaps(self.binning, root.codes)
        self.width = bin_width(self.criterion, spreads or len(weights) > 0)
        self.subtracts = not spreads and may_subtract(weights, self.sample.exposure)
        self.n_rows = len(root.row)
        records, stats, first = self.record.new_nodes(1)
        records["stop"] = self.n_rows
        Origin().give_to(records)
        stack = self._batches(records, stats, first, root, None, team)
        while stack and (self.best_splits or self._is_lopsided(stack, team)):
            stack.sort(
                key=lambda batch: batch.nodes.records["ceiling"].max() if self.best_splits else batch.sizes.sum()
            )
            stack += self._step(stack.pop(), team)
        team.drain(lambda batch: self._step(batch, ALONE), stack)
        return self.small

    def _is_lopsided(self, stack: list[BinnedBatch], team: Team) -> bool:
        return max(batch.sizes.sum() for batch in stack) * team.size > 1.5 * self.n_rows

    def _step(self, batch: BinnedBatch, team: Team) -> list[BinnedBatch]:
        """Split the batch's nodes. Returns the batches of their large children."""
        records, stats, histograms, _ = batch.nodes
        if self.best_splits:
            self.best_splits.close(records)
        splitter = Splitter(self.criterion, self.parameters, self.binning, self.classifies, records, stats, histograms)
        intervals, block = splitter.hopeful(), self._block(records, stats, batch.rows, team)
        rows_to_open = np.bincount(intervals.records["node"], intervals.rows_to_open, len(records))
        self._set_aside(batch.numbers, records, batch.rows, costs.are_vague(batch.sizes, rows_to_open, self.binning))
        splitter.search(intervals.take(records["is_open"][intervals.records["node"]] != 0), block, costs.FEW_ROWS)
        found, children, their_stats, first_child = splitter.split(self.record)
        batches = []
        if len(children):
            rows = send_down(block, records, found, children, self.parameters.max_depth, in_place=True)
            batches = self._batches(children, their_stats, first_child, rows, batch.nodes, team)
            self.record.add_splits(records, found, first_child)
            self.record.replace(batch.numbers, records)
        self._done += (batch.sizes.sum() - sum(each.sizes.sum() for each in batches)) / self.n_rows
        progress.report("growing", min(max(self._done, 0.0), 1.0))
        return batches

    def _batches(
        self,
        records: np.ndarray,
        stats: np.ndarray,
        first: int,
        rows: CodedRows,
        parents: Counted | None,
        team: Team,
    ) -> list[BinnedBatch]:
        """Describe new nodes, set the small ones aside, and give the others their histograms."""
        describe_runs(self.criterion, self.parameters, rows.labels, records, stats, team)
        if self.best_splits and parents:
            self.best_splits.close_hopeless(records)
        numbers = first + np.arange(len(records))
        self._set_aside(
            numbers, records, rows, costs.are_quicker_sorted(records, self.binning, self.width, self.parameters)
        )
        if not records["is_open"].any():
            return []
        block = self._block(records, stats, rows, team)
        nodes = children_counted(block, records, parents if self.subtracts else None, self.classifies)
        return self._halved(BinnedBatch(numbers[records["is_open"] != 0], nodes, rows))

    def _halved(self, batch: BinnedBatch) -> list[BinnedBatch]:
        """If it would outgrow the cache, or leave other threads no work. The smaller half is grown first."""
        sizes, most_rows = batch.sizes, min(BATCH_CELLS // len(self.binning.info), self.n_rows // 3)
        most_bytes = min(BATCH_BYTES, self.n_rows * len(self.binning.info) // 2)
        if len(sizes) == 1 or (sizes.sum() < most_rows and batch.nodes.histograms.nbytes < most_bytes):
            return [batch]
        middle = 1 + int(np.abs(2 * np.cumsum(sizes[:-1]) - sizes.sum()).argmin())
        return sorted((batch.take(slice(middle)), batch.take(slice(middle, None))), key=lambda half: -half.sizes.sum())

    def _block(self, records: np.ndarray, stats: np.ndarray, rows: CodedRows, team: Team) -> RowBlock:
        spans = np.column_stack([records["start"], records["stop"]])
        return RowBlock(self.sample.table, self.binning, self.criterion, self.width, rows, spans, stats, team)

    def _set_aside(self, numbers: np.ndarray, records: np.ndarray, rows: CodedRows, chosen: np.ndarray) -> None:
        weights, open_ones = rows.labels.weights, np.flatnonzero(chosen & (records["is_open"] != 0))
        copies = records[open_ones]
        for i, (start, stop) in enumerate(copies[["start", "stop"]].tolist()):
            own = rows.row[start:stop].copy(), weights[start:stop].copy() if len(weights) else NO_WEIGHTS
            self.small.append(SmallNode(numbers.item(open_ones[i]), copies[i : i + 1], *own))
        records["is_open"][open_ones] = 0

"""What a worker does with a block's rows at one level: send them down, and answer for some of the nodes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.fetched_rows import FetchedCells, FetchedRows, NotingTable
from hornbeam.grow.binned.bin_sums import has_count
from hornbeam.grow.binned.binning import Binning, code_table
from hornbeam.grow.binned.moving import send_down
from hornbeam.grow.binned.row_block import CodedRows, RowBlock, describe_runs
from hornbeam.grow.choose import Tests
from hornbeam.grow.growth import criterion_and_labels
from hornbeam.grow.level import GROWING_NODE
from hornbeam.grow.parameters import Parameters
from hornbeam.objectives.base.criterion import NodeRows
from hornbeam.objectives.base.objective import Objective, Summary
from hornbeam.runtime import jit

CELLS_IN_CACHE = 1 << 17
UNCOMPILED_SECONDS_A_CELL = 2e-6
UNCOMPILED_SECONDS_TO_CODE = 5e-6  # a cell

Listing = tuple[np.ndarray, np.ndarray, int]  # the arguments of `RowBlock.distinct_values`


class GrowthRules(NamedTuple):
    """What is the same for every block and level."""

    objective: Objective
    criterion: Any
    parameters: Parameters
    binning: Binning
    width: int  # of a bin
    least_size: int  # of a level; see `Capacity.spilling_size`


class Descent(NamedTuple):
    """From some nodes of a level to all their children, which are the next."""

    places: np.ndarray  # of the parents in their level
    parents: np.ndarray  # GROWING_NODE
    found: Tests  # a test each
    weights: np.ndarray  # of the children, in proportion to which they share fractional rows


class Asked(NamedTuple):
    """Some nodes of a level."""

    places: np.ndarray
    stats: np.ndarray


class Description(NamedTuple):
    summary: Summary
    sizes: np.ndarray  # which limits count


@dataclass(frozen=True)
class BlockLevel:
    """A block's rows, node by node. A fractional row may stand in several nodes."""

    rows: CodedRows
    spans: np.ndarray
    least_size: int = 0

    def __sizeof__(self) -> int:
        arrays = *self.rows.codes, self.rows.row, *self.rows.labels, self.spans
        return max(sum(each.nbytes for each in arrays), self.least_size)


def at_root(block: Block, rules: GrowthRules) -> BlockLevel:
    sample = block.sample
    _, labels = criterion_and_labels(sample, rules.objective, rules.parameters)
    own = NodeRows(labels.target, sample.weights, labels.exposure)
    jit.expect(sample.table.n_cells * UNCOMPILED_SECONDS_TO_CODE)
    rows = CodedRows(code_table(rules.binning, sample.table), np.arange(len(sample), dtype=np.uint32), own)
    return BlockLevel(rows, np.array([[0, len(sample)]]), rules.least_size)


def loaded(level: BlockLevel) -> BlockLevel:
    """At its true size, so that a task may take both it and a block that stays on disk."""
    return BlockLevel(level.rows, level.spans)


def descended(values: Block | list[FetchedRows], level: BlockLevel, rules: GrowthRules, descent: Descent) -> BlockLevel:
    """A row needs its value only in the bin that a cut divides, and the search has fetched all of those."""
    table = values.table if isinstance(values, Block) else FetchedCells(values)
    parents, children = descent.parents.copy(), np.zeros(len(descent.weights), GROWING_NODE)
    parents["start"], parents["stop"] = level.spans[descent.places].T
    children["weight"] = descent.weights
    own = _row_block(table, level, rules, Asked(descent.places, np.empty((0, 0))))
    rows = send_down(own, parents, descent.found, children, rules.parameters.max_depth)
    return BlockLevel(rows, np.column_stack([children["start"], children["stop"]]), rules.least_size)


def describe_nodes(level: BlockLevel, rules: GrowthRules) -> Description:
    _announce(level, rules)
    n_nodes = len(level.spans)
    nodes, stats = np.zeros(n_nodes, GROWING_NODE), np.zeros((n_nodes, rules.objective.n_stats))
    nodes["start"], nodes["stop"] = level.spans.T
    sums = describe_runs(rules.criterion, rules.parameters, level.rows.labels, nodes, stats)
    summary = Summary(nodes["weight"].copy(), stats, nodes["impurity"].copy())
    return Description(summary, rules.criterion.node_size(summary.weight, sums.T).copy())


def count_nodes(level: BlockLevel, rules: GrowthRules, asked: Asked, dtype: np.dtype) -> np.ndarray:
    """Nodes × bins × width."""
    block = _row_block(Table([]), level, rules, asked)
    histograms = np.empty((len(asked.places), rules.binning.first_bin[-1], rules.width), dtype)
    step = max(CELLS_IN_CACHE // histograms[0].size, 1)
    room = np.empty(histograms[:step].shape)
    for first in range(0, len(histograms), step):
        nodes = np.arange(first, min(first + step, len(histograms)))
        block.fill(nodes, room, nodes - first)
        histograms[first : first + step] = room[: len(nodes)]
    return histograms


def fetch_rows(
    block: Block, level: BlockLevel, rules: GrowthRules, asked: Asked, intervals: np.ndarray, listing: Listing | None
) -> FetchedRows:
    """All that a batch's search needs of the values, which may be on disk."""
    noting = NotingTable(block.table)
    opened = _row_block(noting, level, rules, asked).open(intervals)
    rows = opened.rows
    if has_count(rules.criterion, rules.width) and not len(rows.labels.weights):
        # Other blocks may have fractional rows, where this one has had none.
        opened = opened._replace(rows=rows._replace(labels=rows.labels._replace(weights=np.ones(len(rows.value)))))
    distinct = _row_block(block.table, level, rules, asked).distinct_values(*listing) if listing else None
    return FetchedRows(opened, noting.rows, intervals["feature"], distinct)


def _row_block(table: Any, level: BlockLevel, rules: GrowthRules, asked: Asked) -> RowBlock:
    _announce(level, rules)
    spans = level.spans[asked.places]
    return RowBlock(table, rules.binning, rules.criterion, rules.width, level.rows, spans, asked.stats)


def _announce(level: BlockLevel, rules: GrowthRules) -> None:
    jit.expect(len(level.rows.row) * len(rules.binning.info) * UNCOMPILED_SECONDS_A_CELL)

"""What a worker does with a block for a batch of nodes: find their rows, and reduce those to sums."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import NO_GROUP, NO_WEIGHTS, group_rows, routable
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.coding import routing_values
from hornbeam.grow.columns.histograms import fill_histogram
from hornbeam.objectives.base.criterion import Criterion, Labels, NodeRows, gather
from hornbeam.objectives.base.objective import Groups, Objective, Summary
from hornbeam.runtime import jit
from hornbeam.runtime.jit import kernel
from hornbeam.tree.arrays import Routes, read_only
from hornbeam.tree.routing import ROW_BLOCK, descend, shortcuts, visits

MAX_BATCH_NODES = np.iinfo(np.int16).max
CELLS_IN_CACHE = 1 << 17
ROWS_A_FETCH = 256
UNCOMPILED_SECONDS_A_CELL = 2e-6


class Paths(NamedTuple):
    """Just enough of the tree to route rows to a batch of nodes."""

    routes: Routes
    numbers: np.ndarray  # each node's number in the batch, or NO_GROUP
    depth: int


@dataclass(frozen=True)
class Placed:
    """A block's rows, node by node. A fractional row may stand in several nodes."""

    groups: Groups

    def __sizeof__(self) -> int:
        return self.groups.rows.nbytes + self.groups.weights.nbytes


class Request(NamedTuple):
    """Histograms for some of a batch's nodes, each of as many consecutive features. Bin 0 of each holds its gaps."""

    nodes: np.ndarray
    first_feature: np.ndarray  # by node
    shifts: np.ndarray  # by place: a bin holds 2**shift codes
    first_bin: np.ndarray  # by place; then a histogram's length


def place_rows(block: Block, paths: Paths, n_nodes: int) -> Placed:
    """Route the rows from the root."""
    jit.expect(block.codes.size * UNCOMPILED_SECONDS_A_CELL)
    routes, number_of = Routes(*map(read_only, paths.routes)), paths.numbers
    numbers, spread = np.empty(len(block.codes), np.int16), []
    cuts = shortcuts(routes)
    step = max(CELLS_IN_CACHE // block.codes.shape[1], ROW_BLOCK)
    # Dask's workers hand freed memory straight back to the system, so scratch arrays are made only once.
    room = np.empty((step, block.codes.shape[1]), np.float32)
    for start in range(0, len(numbers), step):
        values = routing_values(block.codes[start : start + step], room)
        ends, is_spread = descend(routes, cuts, routable(values), 0, len(values))
        if is_spread:
            stopped = np.flatnonzero(routes.nodes["n_children"][ends])
            for rows, nodes, shares in visits(routes, paths.depth, routable(values[stopped])):
                wanted = np.flatnonzero(number_of[nodes] != NO_GROUP)
                spread.append((start + stopped[rows[wanted]], number_of[nodes[wanted]], shares[wanted]))
        numbers[start : start + step] = number_of.take(ends)
    if not spread:
        bounds, rows = group_rows(numbers, n_nodes)
        return Placed(Groups(bounds, rows, block.weights[rows] if len(block.weights) else NO_WEIGHTS))
    whole = np.arange(len(numbers)), numbers, np.ones(len(numbers))
    rows, numbers, shares = map(np.concatenate, zip(whole, *spread, strict=True))
    bounds, order = group_rows(numbers, n_nodes)
    rows, shares = rows[order].astype(np.uint32), shares[order]
    return Placed(Groups(bounds, rows, shares * block.weights[rows] if len(block.weights) else shares))


def summarise_block(block: Block, objective: Objective) -> Summary:
    count = len(block.target)
    return objective.summarise(
        block.labels, Groups(np.array([0, count]), np.arange(count, dtype=np.uint32), block.weights)
    )


def summarise_nodes(block: Block, placed: Placed, objective: Objective) -> Summary:
    return objective.summarise(block.labels, placed.groups)


def count(block: Block, placed: Placed, request: Request, known: Summary, objective: Objective) -> np.ndarray:
    """Nodes × bins × sums. Whole counts travel in the narrowest type that holds all the blocks' sum."""
    groups, width = placed.groups, objective.criterion.n_sums()
    jit.expect(len(groups.rows) * len(request.shifts) * UNCOMPILED_SECONDS_A_CELL)
    is_whole = objective.sums_are_stats and not len(groups.weights)
    dtype = np.min_scalar_type(int(min(known.weight.max(), 2**62)) + 1) if is_whole else np.dtype(np.float64)
    histograms = np.empty((len(request.nodes), request.first_bin[-1] * width), dtype)
    step = max(CELLS_IN_CACHE // histograms[0].size, 1)
    # Adding one code less than a bin's worth before the shift rounds up, which leaves the gaps alone in bin 0.
    offsets, shifts = (
        (((request.first_bin[:-1] + 1) << request.shifts) - 1).astype(np.uint64),
        request.shifts.astype(np.uint64),
    )
    room, fetched = np.empty(histograms[:step].shape), np.empty((3, ROWS_A_FETCH))
    for first in range(0, len(histograms), step):
        part = slice(first, first + step)
        nodes, sums = request.nodes[part], room[: len(histograms[part])]
        sums[:] = 0.0
        spans = np.column_stack([groups.bounds[nodes], groups.bounds[nodes + 1], request.first_feature[part]])
        plan = _Plan(spans, offsets, shifts, known.stats[nodes], not objective.sums_are_stats)
        _fill(objective.criterion, block.codes, block.labels, groups, plan, sums, fetched)
        histograms[part] = sums
    return histograms.reshape(len(histograms), -1, width)


def add_up(parts: list[np.ndarray]) -> np.ndarray:
    return reduce(np.add, parts)


class _Plan(NamedTuple):
    spans: np.ndarray  # by node: its start and stop among the placed rows, and its first feature
    offsets: np.ndarray
    shifts: np.ndarray
    stats: np.ndarray  # by node, of its rows in all the blocks
    is_centred: bool


@kernel
def _fill(
    criterion: Criterion,
    codes: np.ndarray,
    labels: Labels,
    groups: Groups,
    plan: _Plan,
    histograms: np.ndarray,
    fetched: np.ndarray,
) -> None:
    for index in range(len(histograms)):
        stop, first = plan.spans[index, 1], plan.spans[index, 2]
        for start in range(plan.spans[index, 0], stop, ROWS_A_FETCH):
            run = groups.rows[start : min(start + ROWS_A_FETCH, stop)]
            # A node's rows are scattered. In loops this short, the waits for them overlap.
            for i in range(len(run)):
                fetched[2, i] = codes[run[i], first] | codes[run[i], first + len(plan.shifts) - 1]
            exposure = fetched[1, : len(run) if len(labels.exposure) else 0]
            rows = NodeRows(fetched[0, : len(run)], groups.weights[start : start + len(run)], exposure)
            gather(labels, run, rows)
            if plan.is_centred:
                criterion.centre(rows.target, plan.stats[index], fetched[2])
            fill_histogram(criterion, codes, first, plan.offsets, plan.shifts, run, rows, histograms[index])

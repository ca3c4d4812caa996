"""What a worker does with a block for a batch of nodes: find their rows, and reduce those to statistics."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import NO_WEIGHTS, routable
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.coding import routing_values
from hornbeam.grow.criteria import SQUARED_ERROR
from hornbeam.grow.level import BUD, Labels, Level, LevelRows, describe, weight_at
from hornbeam.grow.parameters import Parameters
from hornbeam.runtime import jit
from hornbeam.runtime.jit import kernel
from hornbeam.tree.routing import ROW_BLOCK, descend, shortcuts
from hornbeam.tree.tree import Tree

ELSEWHERE = -1
MAX_BATCH_NODES = np.iinfo(np.int16).max
CELLS_IN_CACHE = 1 << 17
ROWS_A_FETCH = 256
UNCOMPILED_SECONDS_A_CELL = 2e-6


@dataclass(frozen=True)
class Placed:
    """A block's rows, node by node. A fractional row may stand in several nodes."""

    bounds: np.ndarray  # where each node's rows start; then their count
    rows: np.ndarray
    weights: np.ndarray  # empty when every row counts once

    def __sizeof__(self) -> int:
        return self.rows.nbytes + self.weights.nbytes


class Request(NamedTuple):
    """Histograms for some of a batch's nodes, each of as many features. Bin 0 of each feature holds its gaps."""

    nodes: np.ndarray
    features: np.ndarray  # nodes × places
    shifts: np.ndarray  # by place: a bin holds 2**shift codes
    first_bin: np.ndarray  # by place; then a histogram's length


class Moments(NamedTuple):
    """The target at each node."""

    weight: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # about the mean


def place_rows(block: Block, paths: Tree, n_nodes: int) -> Placed:
    """Route the rows from the root. Each node of `paths` has, as its statistic, its number in the batch."""
    jit.expect(block.codes.size * UNCOMPILED_SECONDS_A_CELL)
    number_of = paths.stats[:, 0].astype(np.int16)
    numbers, spread = np.empty(len(block.codes), np.int16), []
    cuts = shortcuts(paths.routes)
    step = max(CELLS_IN_CACHE // block.codes.shape[1], ROW_BLOCK)
    # Dask's workers hand freed memory straight back to the system, so scratch arrays are made only once.
    room = np.empty((step, block.codes.shape[1]), np.float32)
    for start in range(0, len(numbers), step):
        values = routing_values(block.codes[start : start + step], room)
        ends, is_spread = descend(paths.routes, cuts, routable(values), 0, len(values))
        if is_spread:
            stopped = np.flatnonzero(~paths.is_leaf[ends])
            for rows, nodes, shares in paths.visits(routable(values[stopped])):
                wanted = np.flatnonzero(number_of[nodes] != ELSEWHERE)
                spread.append((start + stopped[rows[wanted]], number_of[nodes[wanted]], shares[wanted]))
        numbers[start : start + step] = number_of.take(ends)
    if not spread:
        order, bounds = _group(numbers, n_nodes)
        return Placed(bounds, order, block.weights[order] if len(block.weights) else NO_WEIGHTS)
    whole = np.arange(len(numbers)), numbers, np.ones(len(numbers))
    rows, numbers, shares = map(np.concatenate, zip(whole, *spread, strict=True))
    order, bounds = _group(numbers, n_nodes)
    rows, shares = rows[order].astype(np.uint32), shares[order]
    return Placed(bounds, rows, shares * block.weights[rows] if len(block.weights) else shares)


def _group(numbers: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    order, bounds = np.empty(np.count_nonzero(numbers != ELSEWHERE), np.uint32), np.zeros(n_nodes + 2, np.int64)
    _counting_sort(numbers, bounds, order)
    return order, bounds[:-1]


@kernel
def _counting_sort(numbers: np.ndarray, cursors: np.ndarray, order: np.ndarray) -> None:
    """A node's cursor stands one place on, and ends where the next node starts."""
    for place in range(len(numbers)):
        if numbers[place] != ELSEWHERE:
            cursors[numbers[place] + 2] += 1
    for node in range(2, len(cursors)):
        cursors[node] += cursors[node - 1]
    for place in range(len(numbers)):
        if numbers[place] != ELSEWHERE:
            order[cursors[numbers[place] + 1]] = place
            cursors[numbers[place] + 1] += 1


def measure(block: Block, placed: Placed, rules: Parameters) -> Moments:
    buds = np.zeros(len(placed.bounds) - 1, BUD)
    buds["start"], buds["stop"] = placed.bounds[:-1], placed.bounds[1:]
    centred, unused = np.empty(len(placed.rows)), (np.empty(0, np.int32), np.empty((0, 0), np.uint32))
    level = Level(buds, np.zeros((len(buds), 2)), LevelRows(placed.rows, placed.weights, centred, *unused))
    describe(level, Labels(block.target, np.ones(2)), rules, np.empty(2))
    return Moments(buds["weight"].copy(), buds["mean"].copy(), buds["impurity"].copy())


def merge_moments(parts: list[Moments]) -> Moments:
    """By Chan, Golub and LeVeque's update, under which a constant target keeps a spread of exactly zero."""
    weight, mean, squares = parts[0]
    for part in parts[1:]:
        share = np.divide(part.weight, weight + part.weight, out=np.zeros(len(weight)), where=part.weight > 0)
        step = part.mean - mean
        squares = squares + part.squares + step * step * weight * share
        weight, mean = weight + part.weight, mean + step * share
    return Moments(weight, mean, squares)


def count(block: Block, placed: Placed, request: Request, buds: np.ndarray, criterion: int, width: int) -> np.ndarray:
    """Nodes × bins × statistics. Whole counts travel in the narrowest type that holds all the blocks' sum."""
    jit.expect(len(placed.rows) * len(request.shifts) * UNCOMPILED_SECONDS_A_CELL)
    is_whole = criterion != SQUARED_ERROR and not len(placed.weights)
    dtype = np.min_scalar_type(int(min(buds["weight"].max(), 2**62)) + 1) if is_whole else np.dtype(np.float64)
    histograms = np.empty((len(request.nodes), request.first_bin[-1], width), dtype)
    step = max(CELLS_IN_CACHE // histograms[0].size, 1)
    # Adding one code less than a bin's worth before the shift rounds up, which leaves the gaps alone in bin 0.
    offsets = (((request.first_bin[:-1] + 1) << request.shifts) - 1).astype(np.uint64)
    shifts, features = request.shifts.astype(np.uint64), request.features.astype(np.uint64)
    means = buds["mean"].copy()
    room = np.empty(histograms[:step].shape)
    for first in range(0, len(histograms), step):
        part = slice(first, first + step)
        sums = room[: len(histograms[part])]
        sums[:] = 0.0
        spans = np.column_stack([placed.bounds[request.nodes[part]], placed.bounds[request.nodes[part] + 1]])
        layout = _Layout(features[part], offsets, shifts, spans, means[request.nodes[part]])
        _fill(
            block.codes, placed.rows, block.target, placed.weights, layout, criterion, sums, np.empty((2, ROWS_A_FETCH))
        )
        histograms[part] = sums
    return histograms


def add_up(parts: list[np.ndarray]) -> np.ndarray:
    return reduce(np.add, parts)


class _Layout(NamedTuple):
    """Unsigned, which spares the check for negative indices."""

    features: np.ndarray
    offsets: np.ndarray
    shifts: np.ndarray
    spans: np.ndarray  # by node, among the placed rows
    means: np.ndarray


@kernel
def _fill(
    codes: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    layout: _Layout,
    criterion: int,
    histograms: np.ndarray,
    fetched: np.ndarray,
) -> None:
    for index in range(len(histograms)):
        histogram, features, stop = histograms[index], layout.features[index], layout.spans[index, 1]
        for start in range(layout.spans[index, 0], stop, ROWS_A_FETCH):
            run = rows[start : min(start + ROWS_A_FETCH, stop)]
            # A node's rows are scattered. In a loop this short, the waits for them overlap.
            for i in range(len(run)):
                fetched[0, i] = target[run[i]]
                fetched[1, i] = codes[run[i], features[0]] | codes[run[i], features[-1]]
            for i in range(len(run)):
                line, weight = codes[run[i]], weight_at(weights, start + i)
                if criterion == SQUARED_ERROR:
                    term = weight * (fetched[0, i] - layout.means[index])
                    for j in range(len(features)):
                        cell = (line[features[j]] + layout.offsets[j]) >> layout.shifts[j]
                        histogram[cell, 0] += weight
                        histogram[cell, 1] += term
                else:
                    label = np.uint32(fetched[0, i])
                    for j in range(len(features)):
                        histogram[(line[features[j]] + layout.offsets[j]) >> layout.shifts[j], label] += weight

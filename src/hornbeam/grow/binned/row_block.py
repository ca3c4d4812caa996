"""Coded rows, node by node, and all that the search asks of them. In memory there is one block; on Dask, many."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.grow.binned.bin_sums import add_to_bin
from hornbeam.grow.binned.binning import MAX_BINS, Binning, Codes
from hornbeam.grow.binned.intervals import Opened, OpenedRows
from hornbeam.grow.columns.prepare import GAP_CODE
from hornbeam.grow.level import may_split
from hornbeam.grow.parameters import Parameters
from hornbeam.objectives.base.criterion import Criterion, NodeRows, copy, describe_rows, weight_at
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.runtime.threads import ALONE, Team

ROWS_IN_CACHE = 512


class CodedRows(NamedTuple):
    """By place. A node's rows stand together, and move with their codes so that every pass is sequential."""

    codes: Codes
    row: np.ndarray  # in the table
    labels: NodeRows  # the targets as they came


class RowBlock(NamedTuple):
    """Its methods number the nodes as `spans` and `stats` do."""

    table: Table
    binning: Binning
    criterion: Any
    width: int  # of a bin
    rows: CodedRows
    spans: np.ndarray  # by node, its start and stop
    stats: np.ndarray  # by node, of its rows in all blocks
    team: Team = ALONE

    def fill(self, nodes: np.ndarray, histograms: np.ndarray, places: np.ndarray) -> None:
        """Fill the `histograms` at these places with those of the nodes. Threads share the features."""
        flat, binning = histograms.reshape(len(histograms), -1), self.binning
        work = self.criterion, self.width, binning, self.rows, self.spans[nodes], self.stats[nodes], flat, places
        self.team.over(len(binning.info), lambda features: _count(*work, features))

    def open(self, intervals: np.ndarray) -> OpenedRows:
        """Fetch the rows in some whole bins."""
        # The intervals count the rows of other blocks too.
        room = min(intervals["rows"].sum(), len(self.rows.row) * len(self.binning.info))
        rows, owners = np.empty(room + 1, np.uint32), np.empty(room + 1, np.int32)
        labels = NodeRows(*(np.empty(room * (len(each) > 0)) for each in self.rows.labels))
        most_bins = self.binning.info["n_values"][self.binning.is_number].max()
        marks = np.empty((len(self.binning.info), most_bins + 1), np.int32)
        count = _find_rows(self.binning, self.rows, self.spans, intervals, marks, rows, owners, labels)
        values = self.table.cells(rows[:count], intervals["feature"].take(owners[:count]))
        opened = Opened(owners[:count], values, NodeRows(*(each[:count] for each in labels)))
        return OpenedRows(self.criterion, self.width, self.stats, opened)

    def distinct_values(self, nodes: np.ndarray, features: np.ndarray, most: int) -> np.ndarray:
        """For each node, up to `most` different values of its feature, and then NaN."""
        found, left, n_rows = np.full((len(nodes), most), np.nan), np.arange(len(nodes)), 3 * most // 2
        while len(left := left[self.spans[nodes[left], 1] > self.spans[nodes[left], 0]]):
            start, stop = self.spans[nodes[left]].T
            places = np.minimum(start[:, None] + np.arange(min(n_rows, (stop - start).max())), stop[:, None] - 1)
            values = self.table.cells(self.rows.row[places.ravel()], features[left].repeat(places.shape[1]))
            own = some_distinct(values.reshape(places.shape), most)
            found[left, : own.shape[1]] = own
            left, n_rows = left[np.isnan(found[left, -1]) & (stop - start > n_rows)], 8 * n_rows
        return found


def describe_runs(
    criterion: Criterion,
    parameters: Parameters,
    labels: NodeRows,
    nodes: np.ndarray,
    stats: np.ndarray,
    team: Team = ALONE,
) -> np.ndarray:
    """Fill in what each node knows of its run of `labels`, and whether it may be split. Returns the nodes' sums."""
    sums = np.empty((len(nodes), criterion.n_sums()))

    def describe(span: tuple[int, int]) -> None:
        own = slice(*span)
        largest = (nodes["stop"][own] - nodes["start"][own]).max(initial=0)
        scratch = np.empty(largest), np.empty(largest, np.int32)
        _describe_runs(criterion, parameters, labels, nodes[own], stats[own], sums[own], *scratch)

    team.over(len(nodes), describe)
    return sums


def some_distinct(values: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` different values from each line, and then NaN."""
    values = np.sort(values, axis=1)
    values[:, 1:][values[:, 1:] == values[:, :-1]] = np.nan
    return np.sort(values, axis=1)[:, :most]


@kernel
def _describe_runs(
    criterion: Criterion,
    parameters: Parameters,
    labels: NodeRows,
    nodes: np.ndarray,
    stats: np.ndarray,
    sums: np.ndarray,
    centred: np.ndarray,
    spare: np.ndarray,
) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        start, stop = node["start"], node["stop"]
        rows = NodeRows(centred[: stop - start], labels.weights[start:stop], labels.exposure[start:stop])
        copy(labels.target[start:stop], rows.target)
        node["weight"], node["mass"], node["impurity"] = describe_rows(
            criterion, rows, stats[index], sums[index], spare
        )
        size = criterion.node_size(node["weight"], sums[index])
        node["is_open"] = may_split(node["impurity"], node["depth"], size, parameters)


@kernel
def _count(
    criterion: Criterion,
    width: int,
    binning: Binning,
    rows: CodedRows,
    spans: np.ndarray,
    stats: np.ndarray,
    histograms: np.ndarray,
    places: np.ndarray,
    features: tuple[int, int],
) -> None:
    first_bin, stop_bin = binning.first_bin[features[0]], binning.first_bin[features[1]]
    for i in range(len(spans)):
        flat = histograms[places[i]]
        own = flat[first_bin * width : stop_bin * width]
        for k in range(len(own)):
            own[k] = 0.0
        start, stop, frame = spans[i, 0], spans[i, 1], criterion.frame(stats[i])
        target, weights, exposure = rows.labels
        labels = NodeRows(target[start:stop], weights[start:stop], exposure[start:stop])
        short, wide = rows.codes.short[start:stop], rows.codes.wide[start:stop]
        _fill(criterion, width, short, binning.short_bins, (first_bin, stop_bin), labels, frame, flat)
        _fill(criterion, width, wide, binning.wide_bins, (first_bin, stop_bin), labels, frame, flat)


@jitable
def _fill(
    criterion: Criterion,
    width: int,
    codes: np.ndarray,
    first_bins: np.ndarray,
    wanted: tuple[int, int],
    labels: NodeRows,
    frame: tuple[float, float],
    flat: np.ndarray,
) -> None:
    first = stop = 0
    for slot in range(len(first_bins)):
        first += int(np.int64(first_bins[slot]) < wanted[0])
        stop += int(np.int64(first_bins[slot]) < wanted[1])
    offsets, (origin, factor) = first_bins[first:stop], frame
    for place in range(len(codes) if stop > first else 0):
        own, target = codes[place, first:], (labels.target[place] - origin) * factor
        weight, exposure = weight_at(labels.weights, place), weight_at(labels.exposure, place)
        for j in range(len(offsets)):
            add_to_bin(criterion, np.uint64(width), flat, offsets[j] + own[j], weight, target, exposure)


@kernel
def _find_rows(
    binning: Binning,
    block: CodedRows,
    spans: np.ndarray,
    intervals: np.ndarray,
    marks: np.ndarray,
    rows: np.ndarray,
    owners: np.ndarray,
    labels: NodeRows,
) -> int:
    """List the rows in the intervals, each with its own. Returns their count."""
    count = first = 0
    while first < len(intervals):
        node = intervals[first]["node"]
        first, n_features = _mark_bins(binning, intervals, first, marks)
        for start in range(spans[node, 0], spans[node, 1], ROWS_IN_CACHE):
            run, before = slice(start, min(start + ROWS_IN_CACHE, spans[node, 1])), count
            for j in range(n_features):
                column = binning.info[~marks[j, GAP_CODE]]
                if column["n_values"] > MAX_BINS:
                    count = _list_marked(block.codes.wide[run, column["slot"]], marks[j], start, rows, owners, count)
                else:
                    count = _list_marked(block.codes.short[run, column["slot"]], marks[j], start, rows, owners, count)
            for i in range(np.uint64(before), np.uint64(count)):
                place = rows[i]
                rows[i], labels.target[i] = block.row[place], block.labels.target[place]
                if len(labels.weights):
                    labels.weights[i] = block.labels.weights[place]
                if len(labels.exposure):
                    labels.exposure[i] = block.labels.exposure[place]
    return count


@inlined
def _list_marked(
    codes: np.ndarray, by_code: np.ndarray, start: int, places: np.ndarray, owners: np.ndarray, count: int
) -> int:
    """Each row is written and few are kept, since a branch would be a coin toss."""
    for i in range(len(codes)):
        owner = by_code[codes[i]]
        places[np.uint64(count)], owners[np.uint64(count)] = start + i, owner
        count += int(owner >= 0)
    return count


@jitable
def _mark_bins(binning: Binning, intervals: np.ndarray, first: int, marks: np.ndarray) -> tuple[int, int]:
    """Give each feature of one node's intervals a line, with the interval of each code or else a negative number.

    Gaps are never opened, so theirs is the feature, inverted. Returns the next node's first, and the lines.
    """
    stop, n_features = first, 0
    while stop < len(intervals) and intervals[stop]["node"] == intervals[first]["node"]:
        interval = intervals[stop]
        if stop == first or interval["feature"] != intervals[stop - 1]["feature"]:
            for code in range(binning.info[interval["feature"]]["n_values"] + 1):
                marks[n_features, code] = ~interval["feature"]
            n_features += 1
        marks[n_features - 1, interval["code"]] = stop
        stop += 1
    return stop, n_features

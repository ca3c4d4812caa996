"""Counting a node's rows by code, for the coded columns."""

from typing import NamedTuple

import numpy as np

from hornbeam.grow.columns.prepare import GAP_CODE, Columns
from hornbeam.grow.columns.sorting import shell_sort
from hornbeam.grow.criteria import SQUARED_ERROR
from hornbeam.grow.level import weight_at
from hornbeam.grow.search.tally import N_VECTORS, clear, copy
from hornbeam.runtime.jit import inlined, jitable


class Bins(NamedTuple):
    """One column's histogram at a node, less its gaps and its empty bins."""

    stats: np.ndarray  # bins × statistics
    codes: np.ndarray  # rising
    order: np.ndarray  # in which to scan them
    spare: np.ndarray  # for sorting


class Workspace(NamedTuple):
    """One thread's scratch memory."""

    vectors: np.ndarray  # for a Tally
    histogram: np.ndarray  # flat, bins × statistics in use; all zero between nodes
    bin_stats: np.ndarray  # bins × statistics
    bin_numbers: np.ndarray  # 3 lines, each twice as long as the bins


def new_workspace(columns: Columns, width: int) -> Workspace:
    width = max(width, 3)  # surrogates count rows that go left, right and neither way
    most_bins = int(columns.info["n_values"].max()) + 2 if len(columns.bin_values) else 0
    return Workspace(
        np.empty((N_VECTORS, width)),
        np.zeros(len(columns.bin_values) * width),
        np.empty((most_bins, width)),
        np.empty((3, 2 * most_bins), np.int64),
    )


@jitable
def fill_histogram(
    columns: Columns,
    slots: tuple[int, int],
    criterion: int,
    width: int,
    rows: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    histogram: np.ndarray,
) -> None:
    first_bin = columns.first_bin[slots[0] : slots[1]]
    # Unsigned indices spare the check for negative ones.
    stride, one = np.uint64(width), np.uint64(1)
    for place in range(len(rows) if len(first_bin) else 0):
        codes = columns.codes[rows[place], slots[0] : slots[1]]
        weight = weight_at(weights, place)
        if criterion == SQUARED_ERROR:
            term = weight * target[place]
            for j in range(len(first_bin)):
                cell = (np.uint64(first_bin[j]) + codes[j]) << one
                histogram[cell] += weight
                histogram[cell + one] += term
        else:
            of_class = histogram[int(target[place]) :]
            for j in range(len(first_bin)):
                of_class[(np.uint64(first_bin[j]) + codes[j]) * stride] += weight


@inlined
def take_bins(columns: Columns, slot: int, rows: np.ndarray, space: Workspace, missing: np.ndarray) -> Bins:
    """Move one column out of the histogram, which leaves that part of it zero. Its gaps go to `missing`."""
    width = len(missing)
    first, n_codes = int(columns.first_bin[slot]), int(columns.first_bin[slot + 1] - columns.first_bin[slot])
    histogram = space.histogram[first * width :]
    codes, order = space.bin_numbers[0], space.bin_numbers[1]
    copy(histogram, missing)
    clear(histogram[:width])
    count = 0
    if 16 * len(rows) < n_codes:
        # A small node need not visit thousands of empty bins.
        for place in range(len(rows)):
            order[place] = columns.codes[rows[place], slot]
        shell_sort(order[: len(rows)])
        for place in range(len(rows)):
            codes[count] = order[place]
            count += int(order[place] != (order[place - 1] if place else GAP_CODE))
    else:
        for code in range(GAP_CODE + 1, n_codes):
            codes[np.uint64(count)] = code
            count += int(_is_filled(histogram, code * width, width))
    for i in range(count):
        source, stats = histogram[np.uint64(codes[i] * width) :], space.bin_stats[i]
        for k in range(width):
            stats[k], source[k] = source[k], 0.0
        order[i] = i
    return Bins(space.bin_stats[:count], codes[:count], order[:count], space.bin_numbers[2])


@inlined
def _is_filled(histogram: np.ndarray, first: int, width: int) -> bool:
    is_filled = (histogram[np.uint64(first)] != 0) | (histogram[np.uint64(first + 1)] != 0)
    for k in range(2, width):
        is_filled |= histogram[np.uint64(first + k)] != 0
    return is_filled

"""The bins of each column, and each cell's code. The tree does not depend on them: only the speed does."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.grow.columns.prepare import COLUMN, GAP_CODE, is_unordered
from hornbeam.runtime.jit import jitable, kernel
from hornbeam.runtime.threads import ALONE, Team

MAX_BINS = 255  # so that a code, or the gaps' own, fits in a byte
SAMPLE_ROWS = 8192
GUESSES_A_BIN = 8
CELLS_IN_CACHE = 1 << 15


class Binning(NamedTuple):
    info: np.ndarray  # COLUMN. The slot is in the `wide` codes if the bins are more than MAX_BINS, else the `short`
    is_number: np.ndarray  # by feature
    first_bin: np.ndarray  # by feature, where its gaps' bin and then the others stand in a histogram; then its length
    lows: np.ndarray  # by bin, the least value that it can hold
    highs: np.ndarray
    short_bins: np.ndarray  # `first_bin` by slot
    wide_bins: np.ndarray


class Codes(NamedTuple):
    """Rows × slots, so that a row's codes move together."""

    short: np.ndarray  # bytes, filled up to whole words
    wide: np.ndarray


def sample_of(table: Table, n_rows: int = SAMPLE_ROWS) -> np.ndarray:
    """Features × some rows, which are enough to set the bins."""
    return np.array(table.take(sampled_rows(table.shape[0], n_rows)).columns, np.float64, order="C")


def sampled_rows(n_rows: int, most: int = SAMPLE_ROWS) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(most, n_rows), replace=False))


@np.errstate(over="ignore")  # the bin after the largest finite number starts at infinity
def learn_binning(schema: Schema, sample: np.ndarray, grouping: int, max_bins: int = MAX_BINS) -> Binning:
    info = np.zeros(len(schema.features), COLUMN)
    lows: list[Any] = []
    highs: list[Any] = []
    for j, (feature, values) in enumerate(zip(schema.features, np.sort(sample, axis=1), strict=True)):
        if feature.kind == "category":
            low = high = np.arange(float(len(feature.categories)))
        else:
            edges = _edges(values[: np.searchsorted(values, np.nan)], max_bins)
            low, high = np.append(-np.inf, np.nextafter(edges, np.inf)), np.append(edges, np.inf)
        info["n_values"][j], info["is_unordered"][j] = len(high), is_unordered(feature, grouping)
        lows += [np.nan], low
        highs += [np.nan], high
    first_bin, is_wide = np.cumsum([0, *(info["n_values"] + 1)]), info["n_values"] > MAX_BINS
    info["slot"] = np.where(is_wide, np.cumsum(is_wide), np.cumsum(~is_wide)) - 1
    is_number = np.array([feature.kind != "category" for feature in schema.features])
    by_slot = (first_bin[:-1][kind].astype(np.uint64) for kind in (~is_wide, is_wide))
    return Binning(info, is_number, first_bin, np.concatenate(lows), np.concatenate(highs), *by_slot)


def _edges(values: np.ndarray, max_bins: int) -> np.ndarray:
    """The highest value of each bin but the last. A common value gets a bin to itself, which never needs opening.

    A bin's bound is looser the nearer it lies to an end, so bins narrow there as the arcsine does.
    """
    is_new = np.append(True, values[1:] != values[:-1])[: len(values)]
    if 2 * is_new.sum() < max_bins:
        edges = common = values[is_new]
    else:
        edges = values[(np.sin(np.arange(1, max_bins) * np.pi / 2 / max_bins) ** 2 * len(values)).astype(np.intp)]
        common = edges[1:][edges[1:] == edges[:-1]]
    edges = np.unique(np.append(edges, np.nextafter(common, -np.inf)))
    return edges[edges < np.inf]


def new_codes(binning: Binning, n_rows: int) -> Codes:
    n_bytes = -(-len(binning.short_bins) // 8) * 8
    wide_type = np.uint16 if binning.info["n_values"].max() < 2**16 else np.uint32
    return Codes(np.empty((n_rows, n_bytes), np.uint8), np.empty((n_rows, len(binning.wide_bins)), wide_type))


def has_gaps(binning: Binning, codes: Codes) -> bool:
    return any((each == GAP_CODE).any() for each in (codes.short[:, : len(binning.short_bins)], codes.wide))


def code_table(binning: Binning, table: Table, team: Team = ALONE) -> Codes:
    n_rows, n_features = table.shape
    codes, guesses = new_codes(binning, n_rows), _guesses(binning)
    # Separate columns cost a call each, and fine bins must be brought back into the cache, for every step.
    is_cheap = isinstance(table.columns, np.ndarray) and guesses.codes.shape[1] <= GUESSES_A_BIN * (MAX_BINS + 1)
    step = max(CELLS_IN_CACHE // n_features, 256) * (1 if is_cheap else 4)

    def code_span(span: tuple[int, int]) -> None:
        room, cells = np.empty((n_features, step)), np.empty(step, np.uint32)
        for start in range(*span, step):
            rows = slice(start, min(start + step, span[1]))
            _copy_rows(table.columns, rows, room)
            _code_rows(binning, guesses, room, cells[: rows.stop - start], codes.short[rows], codes.wide[rows])

    team.over(n_rows, code_span)
    return codes


def _copy_rows(columns: np.ndarray | Sequence[np.ndarray], rows: slice, room: np.ndarray) -> None:
    if isinstance(columns, np.ndarray):
        room[:, : rows.stop - rows.start] = columns[:, rows]
    else:
        for line, column in zip(room[:, : rows.stop - rows.start], columns, strict=True):
            line[:] = column[rows]


class Guesses(NamedTuple):
    """By feature: a code at or just below each value's, found by squeezing all numbers into a short table."""

    middle: np.ndarray
    spread: np.ndarray
    codes: np.ndarray


@np.errstate(over="ignore")
def _guesses(binning: Binning) -> Guesses:
    n_features = len(binning.info)
    n_guesses = GUESSES_A_BIN * (binning.info["n_values"][binning.is_number].max(initial=MAX_BINS) + 1)
    found = Guesses(np.zeros(n_features), np.ones(n_features), np.ones((n_features, n_guesses), np.uint16))
    squeezed = np.linspace(-1, 1, n_guesses + 1)[1:-1] - 1e-9  # a little early, whatever the rounding
    for j in np.flatnonzero(binning.is_number):
        highs = binning.highs[binning.first_bin[j] + 1 : binning.first_bin[j + 1]]
        if len(usual := highs[np.abs(highs) < 1e290]):  # so that no finite offset plus the spread overflows
            found.middle[j] = usual[len(usual) // 2]
            found.spread[j] = (usual[len(usual) * 3 // 4] - usual[len(usual) // 4]) / 2 or 1.0
        starts = found.middle[j] + found.spread[j] * squeezed / (1 - np.abs(squeezed))
        found.codes[j, 1:] = 1 + np.searchsorted(highs, np.nextafter(starts, -np.inf))
    return found


@kernel
def _code_rows(
    binning: Binning, guesses: Guesses, room: np.ndarray, cells: np.ndarray, short: np.ndarray, wide: np.ndarray
) -> None:
    for feature in range(len(room)):
        column = binning.info[feature]
        if column["n_values"] > MAX_BINS:
            _code_column(binning, guesses, feature, room[feature], cells, wide[:, column["slot"]])
        else:
            _code_column(binning, guesses, feature, room[feature], cells, short[:, column["slot"]])


@jitable
def _code_column(
    binning: Binning, guesses: Guesses, feature: int, values: np.ndarray, cells: np.ndarray, codes: np.ndarray
) -> None:
    if not binning.is_number[feature]:
        for i in range(len(codes)):
            codes[i] = GAP_CODE if math.isnan(values[i]) else int(values[i]) + 1
        return
    middle, spread, table = guesses.middle[feature], guesses.spread[feature], guesses.codes[feature]
    half, last = len(table) / 2, len(table) - 1.0
    for i in range(len(cells)):
        offset = values[i] - middle
        cell = (1 + offset / (spread + abs(offset))) * half
        cells[i] = np.int32(min(cell, last) if cell > 0 else 0.0)
    first, stop = binning.first_bin[feature], binning.first_bin[feature + 1]
    lows, highs = binning.lows[first:stop], binning.highs[first:stop]
    for i in range(len(cells)):
        value, code = values[i], np.uint64(table[cells[i]])
        code += np.uint64(value > highs[code])
        if value > highs[code]:
            code, count = np.uint64(1), len(highs) - 1
            while count > 1:
                code += np.uint64(count // 2) * np.uint64(lows[code + np.uint64(count // 2)] <= value)
                count -= count // 2
        codes[i] = code * np.uint64(value == value)

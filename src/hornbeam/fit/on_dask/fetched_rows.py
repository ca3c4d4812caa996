"""The rows of opened bins, as the workers keep them. A level reads the blocks' values only to fetch these."""

from dataclasses import dataclass

import numpy as np

from hornbeam.data.table import Table
from hornbeam.grow.binned.intervals import Opened, OpenedRows, Parts
from hornbeam.objectives.base.criterion import NodeRows
from hornbeam.runtime import jit

BYTES_A_ROW = 24  # its interval, number, value and target
UNCOMPILED_SECONDS_A_ROW = 2e-6


class NotingTable:
    """A table that notes the rows of the cells that it is asked for."""

    def __init__(self, table: Table) -> None:
        self.table, self.rows = table, np.empty(0, np.uint32)

    def cells(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        self.rows = np.concatenate([self.rows, rows])
        return self.table.cells(rows, features)


@dataclass(frozen=True)
class FetchedRows:
    """From one block, for one batch."""

    opened: OpenedRows
    rows: np.ndarray  # each one's number in the block
    features: np.ndarray  # by interval
    distinct_values: np.ndarray | None

    def __sizeof__(self) -> int:
        return _size(self.opened.rows) + self.rows.nbytes


@dataclass(frozen=True)
class FetchedCells:
    """Stands in for a block's table, as far as its cells have been fetched."""

    batches: list[FetchedRows]

    def cells(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        keys, values = [np.empty(0, np.int64)], [np.empty(0)]
        for batch in self.batches:
            near, opened = np.flatnonzero(np.isin(batch.rows, rows)), batch.opened.rows
            keys.append(_cell_keys(batch.rows[near], batch.features[opened.interval[near]]))
            values.append(opened.value[near])
        known, firsts = np.unique(np.concatenate(keys), return_index=True)
        places = np.searchsorted(known, wanted := _cell_keys(rows, features))
        if not np.array_equal(known[places], wanted):
            raise LookupError("A cut divides a bin that was not opened.")
        return np.concatenate(values)[firsts[places]]


def _cell_keys(rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features.astype(np.int64) << 32 | rows


@dataclass(frozen=True)
class NarrowedRows:
    """From one block or several, as the search narrows them down."""

    opened: OpenedRows
    parts: Parts | None = None

    def __sizeof__(self) -> int:
        return _size(self.opened.rows) + sum(each.nbytes for each in self.parts or ())


def pool_rows(blocks: list[FetchedRows]) -> NarrowedRows:
    return NarrowedRows(blocks[0].opened._replace(rows=join_opened([block.opened.rows for block in blocks])))


def divide_pool(pool: NarrowedRows, numbers: np.ndarray | None, intervals: np.ndarray) -> NarrowedRows:
    opened = pool.opened if numbers is None else pool.opened.keep(numbers)
    jit.expect(len(opened.rows.value) * UNCOMPILED_SECONDS_A_ROW)
    parts, opened = opened.divide(intervals)
    return NarrowedRows(opened, parts)


def gather_pool(pool: NarrowedRows, numbers: np.ndarray) -> Opened:
    return pool.opened.keep(numbers).gather()


def join_opened(parts: list[Opened]) -> Opened:
    if len(parts) == 1:
        return parts[0]
    intervals, values, labels = zip(*parts, strict=True)
    joined = NodeRows(*map(np.concatenate, zip(*labels, strict=True)))
    return Opened(np.concatenate(intervals), np.concatenate(values), joined)


def _size(rows: Opened) -> int:
    return sum(each.nbytes for each in (rows.interval, rows.value, *rows.labels))

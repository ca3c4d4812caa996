"""Rows that repeat: finding them, and telling copies of one case from cases that are alike by chance."""

import operator
from itertools import accumulate

import numpy as np

from hornbeam.data.table import Sample, group_by

HASH_FACTOR = np.uint64(0x9E37_79B9_7F4A_7C15)
ROWS_A_BLOCK = 8192  # which stay in the cache for all the columns
# These are hashed first, since one continuous column among them shows that no row repeats.
FIRST_COLUMNS = 2
# Fewer distinct rows than this could not fill ten folds.
FEW_ROWS = 10
# A column with no more values than this is discrete, even if each distinct row has a value of its own.
FEW_VALUES = 20
# A table is coarse if this share of its distinct rows differ from an earlier one only in the target,
SHARE_ALIKE = 0.1
# or if they fill this share of the cells that its columns span.
SHARE_FILLED = 0.5
# Rows were multiplied if their counts share a factor, and this share of them occur just that often.
SHARE_SINGLE = 0.4
# A row that repeats more often than both of these is a common case, such as an idle account. It would swamp a fold.
MOST_COPIES, MOST_COPIES_SHARE = 100, 0.05


def find_cells(sample: Sample) -> np.ndarray | None:
    """A number for each row, which equal rows share, in order of appearance. None if no row repeats."""
    if _count_distinct(_hashes(_all_columns(sample)[:FIRST_COLUMNS])) == len(sample):
        return None
    hashes = row_hashes(sample)
    return None if _count_distinct(hashes) == len(sample) else in_order_of_appearance(hashes)


def find_copies(sample: Sample) -> np.ndarray | None:
    """As `find_cells`, but also None if the rows that repeat may well do so by chance."""
    cells = find_cells(sample)
    if cells is None or are_cases(sample, cells):
        return None
    is_common = np.bincount(cells)[cells] > max(MOST_COPIES, MOST_COPIES_SHARE * len(cells))
    return in_order_of_appearance(np.where(is_common, ~np.arange(len(cells)), cells)) if is_common.any() else cells


def find_units(sample: Sample) -> np.ndarray | None:
    """A number for each row, which it shares with its group or else with its copies. None if each stands alone."""
    return in_order_of_appearance(sample.groups) if len(sample.groups) else find_copies(sample)


def row_hashes(sample: Sample) -> np.ndarray:
    return _hashes(_all_columns(sample))


def in_order_of_appearance(keys: np.ndarray) -> np.ndarray:
    """The keys numbered from 0, in a way that does not depend on how they are spelt."""
    order, is_new, is_first = keys.argsort(), np.ones(len(keys), bool), np.zeros(len(keys), bool)
    ordered, numbers = keys[order], np.empty(len(keys), np.intp)
    is_new[1:] = ordered[1:] != ordered[:-1]
    first = np.minimum.reduceat(order, is_new.nonzero()[0])
    is_first[first] = True
    numbers[order] = (is_first.cumsum()[first] - 1)[is_new.cumsum() - 1]
    return numbers


def first_rows(numbers: np.ndarray) -> np.ndarray:
    """Where each number first stands, if they are in order of appearance."""
    highest, is_new = np.maximum.accumulate(numbers), np.ones(len(numbers), bool)
    is_new[1:] = highest[1:] != highest[:-1]
    return is_new.nonzero()[0]


def are_cases(sample: Sample, cells: np.ndarray | None) -> bool:
    """Whether the repeats, be they equal rows or counts, are separate cases."""
    return is_coarse(sample, cells) and not _is_multiplied(sample, cells)


def would_be_copies(some_rows: Sample) -> bool:
    """Whether repeats anywhere in the table that these rows stand for are copies, even if they show none."""
    return not are_cases(some_rows, find_cells(some_rows))


def _is_multiplied(sample: Sample, cells: np.ndarray | None) -> bool:
    """Whether all of a target value's rows were repeated the same number of times, as by oversampling or a join."""
    cells = np.arange(len(sample)) if cells is None else cells
    rows, counts = first_rows(cells), np.bincount(cells, sample.row_weights()).round().clip(1, 2**53).astype(np.int64)
    by_target = [counts[places] for _, places in group_by(sample.target[rows])]
    multiplied = [
        len(own) >= FEW_ROWS and (factor := np.gcd.reduce(own)) > 1 and (own == factor).mean() >= SHARE_SINGLE
        for own in by_target
    ]
    if not all(multiplied):
        return any(multiplied)
    # A cross-table may hold round counts, but it has most of its targets in each of its cells.
    return _count_distinct(_hashes(sample.table.telling_columns())[rows]) > (1 - SHARE_SINGLE) * len(rows)


def is_coarse(sample: Sample, cells: np.ndarray | None) -> bool:
    """Whether rows could well repeat by chance. Only distinct rows are asked, so copies and weights do not sway it."""
    rows = np.arange(len(sample)) if cells is None else first_rows(cells)
    target = sample.target[rows]
    if len(target) < FEW_ROWS:
        return True
    if _count_distinct(target) > max(FEW_VALUES, len(target) / 2):
        return False
    some = rows if len(rows) <= ROWS_A_BLOCK else np.random.default_rng(0).choice(rows, ROWS_A_BLOCK, replace=False)
    chances = accumulate(map(_chance_of_a_match, sample.table.varying_columns(some)), operator.mul)
    if all(len(rows) * chance >= SHARE_FILLED for chance in chances):  # which only falls, so few columns are read
        return True
    return _count_distinct(_hashes(sample.table.telling_columns())[rows]) <= (1 - SHARE_ALIKE) * len(rows)


def mixed(hashes: np.ndarray) -> np.ndarray:
    """In place. Whole numbers differ only in their top bits, which one round would not spread."""
    for _ in range(2):
        hashes ^= hashes >> np.uint64(32)
        hashes *= HASH_FACTOR
    return hashes


def _all_columns(sample: Sample) -> list[np.ndarray]:
    return [*sample.table.telling_columns(), sample.target, *([sample.exposure] if len(sample.exposure) else [])]


def _hashes(columns: list[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for start in range(0, len(hashes), ROWS_A_BLOCK):
        block = hashes[start : start + ROWS_A_BLOCK]
        for column in columns:
            values = np.add(column[start : start + ROWS_A_BLOCK], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
            values[np.isnan(values)] = np.nan
            block ^= values.view(np.uint64)
            mixed(block)
    return hashes


def _count_distinct(values: np.ndarray) -> int:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def _chance_of_a_match(values: np.ndarray) -> float:
    """That two rows have the same value."""
    counts = np.unique(values, return_counts=True)[1].astype(np.float64)
    others = counts - (len(counts) > FEW_VALUES)
    return float(counts @ others) / len(values) ** 2

"""The two forms in which growth holds a column: sorted entries, or codes to count into a histogram.

Categories and numbers with few distinct values are coded. Both forms offer the same cuts, and so give the same tree.
"""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hornbeam.data.schema import Feature
from hornbeam.data.table import Sample
from hornbeam.grow.columns.sorting import sort_columns
from hornbeam.grow.parameters import BRANCH_EACH
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.runtime.threads import Team

MAX_CODED_VALUES = 255
ROWS_A_CODED_VALUE = 16  # with fewer, a histogram has little to gather
BLOCK_CELLS = 1 << 18
HASH_BITS = 12
HASH_FACTOR = np.uint64(0x9E37_79B9_7F4A_7C15)

COLUMN = np.dtype(
    [
        ("slot", "i8"),  # its column in `codes`, or SORTED
        ("n_values", "i8"),
        ("is_unordered", "i8"),
    ]
)
SORTED = -1
GAP_CODE = 0  # the values' codes count up from 1


class Columns(NamedTuple):
    info: np.ndarray  # COLUMN, one a feature
    codes: np.ndarray  # rows × coded features, so that a row's codes are read together
    # In their place, if some need over 16 bits. Wide codes alone would be slower, and either type a second compile.
    wide_codes: np.ndarray
    first_bin: np.ndarray  # by slot, where its codes start in a histogram; then the histogram's length
    bin_values: np.ndarray  # what each code stands for


def prepare_columns(
    sample: Sample, grouping: int, team: Team, sizes: list[int] | None = None
) -> tuple[Columns, np.ndarray]:
    """The columns, and a line of entries for each feature, which only the sorted ones fill.

    The rows are those of one node, or of nodes with these `sizes`.
    """
    features = sample.schema.features
    n_rows, n_features = sample.table.shape
    is_wide = max(len(feature.categories) for feature in features) >= 2**16
    # Memory that is never written is never taken, so each feature pays for only one of these.
    entries = np.empty((n_features, n_rows), np.uint32)
    codes = np.empty((n_features, n_rows), np.uint32 if is_wide else np.uint16)
    most_values = min(MAX_CODED_VALUES, n_rows // ROWS_A_CODED_VALUE) * (n_rows > 1000)

    bounds = np.array([0, *accumulate(sizes or [n_rows])])

    def prepare(span: range) -> list[np.ndarray | None]:
        block = _float_columns(sample.table.columns, span)
        bin_values: list[np.ndarray | None] = []
        for j, values in zip(span, block, strict=True):
            if features[j].kind == "category":
                _code_categories(values, codes[j])
                bin_values.append(np.arange(-1.0, len(features[j].categories)))
            else:
                bin_values.append(_code_numbers(values, most_values, codes[j]) if most_values else None)
        if lines := [line for line, values in enumerate(bin_values) if values is None]:
            sort_columns(
                block if len(lines) == len(block) else block[lines], bounds, entries, span.start + np.array(lines)
            )
        return bin_values

    width = _block_width(n_rows, n_features, team)
    blocks = [range(first, min(first + width, n_features)) for first in range(0, n_features, width)]
    by_feature = (values for block in team.map(prepare, blocks) for values in block)
    coded = {j: values for j, values in enumerate(by_feature) if values is not None}

    info = np.zeros(n_features, COLUMN)
    info["slot"] = SORTED
    first_bin = np.zeros(len(coded) + 1, np.uint32)
    for slot, (j, values) in enumerate(coded.items()):
        info[j] = slot, len(values) - 1, is_unordered(features[j], grouping)
        first_bin[slot + 1] = first_bin[slot] + len(values)
    bin_values = np.concatenate([np.empty(0), *coded.values()])
    by_row = _by_row(codes, list(coded), team)
    narrow, wide = (by_row if by_row.dtype == kind else by_row[:0].astype(kind) for kind in (np.uint16, np.uint32))
    return Columns(info, narrow, wide, first_bin, bin_values), entries


def is_unordered(feature: Feature, grouping: int) -> bool:
    """Whether its values are split into groups, and not cut."""
    return feature.kind == "category" and (grouping == BRANCH_EACH or not feature.ordered)


@inlined
def code_at(columns: Columns, row: int, slot: int) -> int:
    return int(np.uint32(columns.wide_codes[row, slot] if len(columns.wide_codes) else columns.codes[row, slot]))


def neighbour_values(sample: Sample, columns: Columns, features: np.ndarray, references: np.ndarray) -> np.ndarray:
    """What a test's `low` or `high` stands for: a row of a sorted column, or else a code."""
    references = references.astype(np.intp)
    if len(columns.bin_values) == 0:
        return sample.table.cells(references, features)
    slots = columns.info["slot"][features]
    is_sorted = slots == SORTED
    values = columns.bin_values[np.where(is_sorted, 0, columns.first_bin[slots] + references)]
    values[is_sorted] = sample.table.cells(references[is_sorted], features[is_sorted])
    return values


def _block_width(n_rows: int, n_features: int, team: Team) -> int:
    """Eight float64 columns of a row share a cache line. Fewer keep the copies small and the threads even."""
    if n_rows * n_features < 100_000:
        return n_features
    rounds = max(math.ceil(n_features / (8 * team.size)), 4 if team.size == 1 else 3)
    return min(math.ceil(n_features / (rounds * team.size)), max(BLOCK_CELLS // n_rows, 1 + n_features // 16))


def _float_columns(columns: np.ndarray | list[np.ndarray], span: range) -> np.ndarray:
    """Private, contiguous float64 copies."""
    if not isinstance(columns, np.ndarray):
        return np.array(columns[span.start : span.stop], np.float64)
    source = columns[span.start : span.stop]
    block = np.empty(source.shape)
    step = source.shape[1] if source.flags.c_contiguous else 4096  # rows that stay in the cache for all the columns
    for start in range(0, source.shape[1], step):
        block[:, start : start + step] = source[:, start : start + step]
    return block


def _code_numbers(values: np.ndarray, most_values: int, codes: np.ndarray) -> np.ndarray | None:
    """Fill in the codes and return what they stand for, unless there are too many distinct values."""
    slots = np.zeros(1 << HASH_BITS, np.uint32)
    seen = np.zeros(most_values + 2, np.uint64)
    numbers = np.empty_like(codes)  # since a write to `codes` may take a huge page
    count = _number_as_seen(values.view(np.uint64), slots, seen, numbers)
    if count > most_values:
        return None
    found = seen[1 : count + 1].view(np.float64)
    distinct = np.unique(found[~np.isnan(found)])
    ranks = np.where(np.isnan(found), GAP_CODE, 1 + np.searchsorted(distinct, found))
    _rank_numbers(np.append(GAP_CODE, ranks), numbers, codes)
    return np.append(np.nan, distinct)


def _by_row(codes: np.ndarray, coded: list[int], team: Team) -> np.ndarray:
    by_row = np.empty((codes.shape[1], len(coded)), codes.dtype)
    if coded:
        team.over(len(by_row), lambda span: _transpose(codes, np.array(coded), *span, by_row))
    return by_row


@kernel
def _code_categories(values: np.ndarray, codes: np.ndarray) -> None:
    for row in range(len(values)):
        codes[row] = GAP_CODE if math.isnan(values[row]) else int(values[row]) + 1


@kernel
def _number_as_seen(bits: np.ndarray, slots: np.ndarray, seen: np.ndarray, codes: np.ndarray) -> int:
    """Number the distinct bit patterns from 1 through a hash table, and give up once `seen` is full."""
    count = 0
    for row in range(len(bits)):
        pattern = bits[row]
        slot = np.int64((pattern ^ (pattern >> np.uint64(32))) * HASH_FACTOR >> np.uint64(64 - HASH_BITS))
        while slots[slot] and seen[slots[slot]] != pattern:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            count += 1
            if count == len(seen) - 1:
                break
            slots[slot] = count
            seen[count] = pattern
        codes[row] = slots[slot]
    return count


@kernel
def _rank_numbers(ranks: np.ndarray, numbers: np.ndarray, codes: np.ndarray) -> None:
    for row in range(len(codes)):
        codes[row] = ranks[numbers[row]]


@kernel
def _transpose(codes: np.ndarray, coded: np.ndarray, start: int, stop: int, by_row: np.ndarray) -> None:
    for first in range(start, stop, 256):
        block = by_row[first : min(first + 256, stop)]
        for slot in range(len(coded)):
            source = codes[coded[slot], first:]
            for row in range(len(block)):
                block[row, slot] = source[row]

"""Sending a block's rows to their nodes' children, codes and all.

A code tells a row's branch, but in the one bin that a cut divides: only there is the value fetched from the table.
Two children then divide their parent's run by swapping the rows that stand on the wrong side. Otherwise all are copied.

    rows      a  b  c | d  e               a  e  c | d  b
    branch    0  1  0 | 1  0      ──▶      0  0  0 | 1  1
"""

from typing import Any

import numpy as np

from hornbeam.grow.binned.binning import MAX_BINS, Binning, Codes
from hornbeam.grow.binned.row_block import CodedRows, RowBlock
from hornbeam.grow.choose import Tests
from hornbeam.grow.columns.prepare import GAP_CODE
from hornbeam.objectives.base.criterion import NodeRows, weight_at
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.tree.arrays import EVERY_BRANCH
from hornbeam.tree.routing import item_range, value_branch
from hornbeam.tree.sharing import branch_share, count_known, known_weight, lay_out

BY_VALUE = -3  # in place of a branch, for a row in the one bin that a cut divides


def send_down(
    block: RowBlock, parents: np.ndarray, found: Tests, children: np.ndarray, max_depth: int, in_place: bool = False
) -> CodedRows:
    """Give the children their runs, and return the rows that those are in.

    Rows stay `in_place` only where that is allowed, each split has two branches and no row is spread.
    """
    rows, branches = block.rows, _branches(block, parents, found)
    n_places, n_spread = _lay_out_children(parents, branches, children, np.empty(len(children)))
    needs_codes = bool(parents["depth"].min(initial=max_depth) + 1 < max_depth)
    if in_place and not n_spread and parents["n_children"].max() == 2:
        strays = np.empty((2, len(branches) // 2 + 1), np.uint32)
        n_pairs = _pair_strays(parents, branches, children, strays)
        block.team.over(n_pairs, lambda span: _swap(rows, _words(rows), strays, span, needs_codes))
        return rows
    new = _rows_like(rows, n_places, n_spread > 0)
    cursors = np.empty(len(children), np.uint64)
    _copy_down(parents, children, branches, rows, new, _words(rows), _words(new), needs_codes, cursors)
    return new


def _branches(block: RowBlock, parents: np.ndarray, found: Tests) -> np.ndarray:
    """Of the rows of the nodes that are split, one node after another."""
    rows, binning = block.rows, block.binning
    branches = np.empty((parents["stop"] - parents["start"]) @ (parents["n_children"] > 0), np.int32)

    def assign(span: tuple[int, int]) -> None:
        undecided = np.empty((span[1] - span[0], 3), np.int32)
        by_code = np.empty(binning.info["n_values"].max() + 1, np.int32)
        count = _assign_by_code(binning, rows, parents, found, span, by_code, branches, undecided)
        at, row, parent = undecided[:count].T
        features, thresholds = found.tests["feature"].take(parent), found.tests["threshold"].take(parent)
        branches[at] = block.table.cells(row, features) > thresholds

    block.team.over(len(branches), assign)
    return branches


def _rows_like(rows: CodedRows, n_rows: int, is_spread: bool) -> CodedRows:
    """Blank arrays of the same kinds. Spread rows need weights."""
    codes = Codes(*(np.empty((n_rows, each.shape[1]), each.dtype) for each in rows.codes))
    are_kept = True, is_spread or len(rows.labels.weights) > 0, len(rows.labels.exposure) > 0
    labels = NodeRows(*(np.empty(n_rows * is_kept) for is_kept in are_kept))
    return CodedRows(codes, np.empty(n_rows, np.uint32), labels)


def _words(rows: CodedRows) -> np.ndarray:
    """The short codes, which move eight at a time."""
    return rows.codes.short.view(np.uint64)


@kernel
def _assign_by_code(
    binning: Binning,
    rows: CodedRows,
    parents: np.ndarray,
    found: Tests,
    span: tuple[int, int],
    by_code: np.ndarray,
    branches: np.ndarray,
    undecided: np.ndarray,
) -> int:
    """Fill in a span of `branches`. List the place, row and node where the code does not tell, and count those."""
    stop = count = 0
    for index in range(len(parents)):
        node, test = parents[index], found.tests[index]
        start, stop = stop, stop + (node["stop"] - node["start"] if node["n_children"] else 0)
        first, shift = max(start, span[0]), node["start"] - start
        own = branches[first : min(stop, span[1])]
        if len(own) == 0:
            continue
        column, first_bin = binning.info[test["feature"]], binning.first_bin[test["feature"]]
        items, slot = found.items[item_range(test)], np.uint64(column["slot"])
        for code in range(GAP_CODE + 1, column["n_values"] + 1):
            lowest = value_branch(test, items, binning.lows[first_bin + code])
            by_code[code] = lowest if lowest == value_branch(test, items, binning.highs[first_bin + code]) else BY_VALUE
        by_code[GAP_CODE] = node["missing_branch"]
        short, wide = rows.codes.short[first + shift :], rows.codes.wide[first + shift :]
        is_wide = column["n_values"] > MAX_BINS
        for place in range(len(own)):
            own[place] = by_code[np.uint32(wide[place, slot]) if is_wide else np.uint32(short[place, slot])]
            if own[place] == BY_VALUE:
                at = first + place
                undecided[count, 0], undecided[count, 1], undecided[count, 2] = at, rows.row[at + shift], index
                count += 1
    return count


@kernel
def _lay_out_children(
    parents: np.ndarray, branches: np.ndarray, children: np.ndarray, kept: np.ndarray
) -> tuple[int, int]:
    """Returns the children's rows, and the spread ones."""
    first = n_places = n_spread = 0
    for index in range(len(parents)):
        node = parents[index]
        family = children[node["first_child"] : node["first_child"] + node["n_children"]]
        if len(family):
            for i in range(len(family)):
                kept[i] = family[i]["weight"]
            node["n_spread"] = count_known(branches[first : first + node["stop"] - node["start"]], kept[:0], family)
            for i in range(len(family)):
                family[i]["weight"] = kept[i]
            n_places = lay_out(family, node["n_spread"], n_places)
            first, n_spread = first + node["stop"] - node["start"], n_spread + node["n_spread"]
    return n_places, n_spread


@kernel
def _pair_strays(parents: np.ndarray, branches: np.ndarray, children: np.ndarray, strays: np.ndarray) -> int:
    """Put the children in their parent's run, and list the places in each that hold the other's rows. Counts pairs."""
    first = count = 0
    for index in range(len(parents)):
        node = parents[index]
        if not node["n_children"]:
            continue
        shift, before = node["start"] - first, count
        for side in range(2):
            child, count = children[node["first_child"] + side], before
            own, places = branches[child["start"] : child["stop"]], strays[side]
            start = child["start"] = child["start"] + shift
            child["stop"] += shift
            for i in range(len(own)):  # each is written and strays are kept, since a branch would be a coin toss
                places[np.uint64(count)] = start + i
                count += int(own[i] != side)
        first += node["stop"] - node["start"]
    return count


@kernel
def _swap(rows: CodedRows, words: np.ndarray, strays: np.ndarray, span: tuple[int, int], needs_codes: bool) -> None:
    ones, others = strays[0, span[0] : span[1]], strays[1, span[0] : span[1]]
    for values in rows.labels:
        _swap_values(values, ones[: len(ones) if len(values) else 0], others)
    _swap_values(rows.row, ones, others)
    if needs_codes:
        _swap_lines(words, ones, others)
        _swap_lines(rows.codes.wide, ones, others)


@inlined
def _swap_values(values: np.ndarray, ones: np.ndarray, others: np.ndarray) -> None:
    for i in range(len(ones)):
        values[ones[i]], values[others[i]] = values[others[i]], values[ones[i]]


@inlined
def _swap_lines(lines: np.ndarray, ones: np.ndarray, others: np.ndarray) -> None:
    for i in range(len(ones) if lines.shape[1] else 0):
        one, other = lines[ones[i]], lines[others[i]]
        for k in range(len(one)):
            one[k], other[k] = other[k], one[k]


@kernel
def _copy_down(
    parents: np.ndarray,
    children: np.ndarray,
    branches: np.ndarray,
    old: CodedRows,
    new: CodedRows,
    old_words: np.ndarray,
    new_words: np.ndarray,
    needs_codes: bool,
    cursors: np.ndarray,
) -> None:
    first = 0
    for index in range(len(parents)):
        node = parents[index]
        family = children[node["first_child"] : node["first_child"] + node["n_children"]]
        if len(family) == 0:
            continue
        known = known_weight(family)
        for i in range(len(family)):
            cursors[i] = family[i]["start"]
        own, start = branches[first : first + node["stop"] - node["start"]], np.uint64(node["start"])
        first += len(own)
        for place in range(len(own)):
            source = start + np.uint64(place)
            if own[place] != EVERY_BRANCH:
                at = cursors[np.uint32(own[place])]
                cursors[np.uint32(own[place])] = at + np.uint64(1)
                _copy_row(old, new, old_words, new_words, source, at, 1.0, needs_codes)
                continue
            for i in range(len(family)):
                share = branch_share(family[i]["weight"], known, len(family))
                if share > 0:  # as `lay_out` has it. A child may have rows whose weight is lost in rounding
                    _copy_row(old, new, old_words, new_words, source, cursors[i], share, needs_codes)
                    cursors[i] += np.uint64(1)


@inlined
def _copy_row(
    old: CodedRows,
    new: CodedRows,
    old_words: np.ndarray,
    new_words: np.ndarray,
    source: Any,
    at: Any,
    share: float,
    needs_codes: bool,
) -> None:
    new.row[at], new.labels.target[at] = old.row[source], old.labels.target[source]
    if len(new.labels.weights):
        new.labels.weights[at] = share * weight_at(old.labels.weights, source)
    if len(new.labels.exposure):
        new.labels.exposure[at] = old.labels.exposure[source]
    if needs_codes:
        for k in range(old_words.shape[1]):
            new_words[at, k] = old_words[source, k]
        for k in range(old.codes.wide.shape[1]):
            new.codes.wide[at, k] = old.codes.wide[source, k]

"""Sending a block's rows to their nodes' children, codes and all.

A code tells a row's branch, but in the one bin that a cut divides. Only there is the value fetched from the table.

    rows      a  b  c  d  e      a cut in bin 2      [a  c  e][b  d]
    codes     1  3  2  2  0           ──▶             1  2  0  3  2
    branch    0  1  ?  ?  gap's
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


def rows_like(rows: CodedRows, n_rows: int, is_spread: bool = False) -> CodedRows:
    """Blank arrays of the same kinds. Spread rows need weights."""
    codes = Codes(*(np.empty((n_rows, each.shape[1]), each.dtype) for each in rows.codes))
    are_kept = True, is_spread or len(rows.labels.weights) > 0, len(rows.labels.exposure) > 0
    return CodedRows(
        codes, np.empty(n_rows, np.uint32), NodeRows(*(np.empty(n_rows * is_kept) for is_kept in are_kept))
    )


def send_down(
    block: RowBlock, parents: np.ndarray, found: Tests, children: np.ndarray, spare: CodedRows, max_depth: int
) -> CodedRows:
    """Give the children their runs, and return the rows that those are in: `spare`, unless some rows are spread."""
    rows, binning = block.rows, block.binning
    sizes = (parents["stop"] - parents["start"]) * (parents["n_children"] > 0)
    branches, undecided = np.empty(sizes.sum(), np.int32), np.empty((sizes.sum(), 2), np.int32)
    by_code = np.empty(binning.info["n_values"].max() + 1, np.int32)
    count = _assign_by_code(binning, rows, parents, found, by_code, branches, undecided)
    at, parent = undecided[:count].T
    tests, shifts = found.tests[parent], parents["start"] - np.cumsum(sizes) + sizes
    branches[at] = block.table.cells(rows.row[at + shifts[parent]], tests["feature"]) > tests["threshold"]
    n_places, n_spread = _lay_out_children(parents, branches, children, np.empty(len(children)))
    new = rows_like(rows, n_places, True) if n_spread else spare
    words = rows.codes.short.view(np.uint64), new.codes.short.view(np.uint64)
    _move(parents, children, branches, rows, new, *words, not n_spread, max_depth, np.empty(len(children), np.uint64))
    return new


@kernel
def _assign_by_code(
    binning: Binning,
    rows: CodedRows,
    parents: np.ndarray,
    found: Tests,
    by_code: np.ndarray,
    branches: np.ndarray,
    undecided: np.ndarray,
) -> int:
    """List the rows whose code does not tell their branch, each with its node. Returns their count."""
    first = count = 0
    for index in range(len(parents)):
        node, test = parents[index], found.tests[index]
        if not node["n_children"]:
            continue
        column, first_bin = binning.info[test["feature"]], binning.first_bin[test["feature"]]
        items, slot = found.items[item_range(test)], np.uint64(column["slot"])
        for code in range(GAP_CODE + 1, column["n_values"] + 1):
            lowest = value_branch(test, items, binning.lows[first_bin + code])
            by_code[code] = lowest if lowest == value_branch(test, items, binning.highs[first_bin + code]) else BY_VALUE
        by_code[GAP_CODE] = node["missing_branch"]
        short, wide = rows.codes.short[node["start"] : node["stop"]], rows.codes.wide[node["start"] : node["stop"]]
        own, is_wide = branches[first : first + len(short)], column["n_values"] > MAX_BINS
        for place in range(len(own)):
            own[place] = by_code[wide[place, slot] if is_wide else np.uint32(short[place, slot])]
            if own[place] == BY_VALUE:
                undecided[count, 0], undecided[count, 1] = first + place, index
                count += 1
        first += len(own)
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
def _move(
    parents: np.ndarray,
    children: np.ndarray,
    branches: np.ndarray,
    old: CodedRows,
    new: CodedRows,
    old_words: np.ndarray,
    new_words: np.ndarray,
    in_place: bool,
    max_depth: int,
    cursors: np.ndarray,
) -> None:
    """Children `in_place` divide their parent's own run. Those at the greatest depth have no use for their codes."""
    first = 0
    for index in range(len(parents)):
        node = parents[index]
        family = children[node["first_child"] : node["first_child"] + node["n_children"]]
        if len(family) == 0:
            continue
        shift, known = node["start"] - family[0]["start"] if in_place else 0, known_weight(family)
        for i in range(len(family)):
            family[i]["start"] += shift
            family[i]["stop"] += shift
            cursors[i] = family[i]["start"]
        own, start = branches[first : first + node["stop"] - node["start"]], np.uint64(node["start"])
        first, has_codes = first + len(own), node["depth"] + 1 < max_depth
        for place in range(len(own)):
            source = start + np.uint64(place)
            if own[place] != EVERY_BRANCH:
                at = cursors[np.uint32(own[place])]
                cursors[np.uint32(own[place])] = at + np.uint64(1)
                _copy_row(old, new, old_words, new_words, source, at, 1.0, has_codes)
                continue
            for i in range(len(family)):
                share = branch_share(family[i]["weight"], known, len(family))
                if share > 0:  # as `lay_out` has it. A child may have rows whose weight is lost in rounding
                    _copy_row(old, new, old_words, new_words, source, cursors[i], share, has_codes)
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
    has_codes: bool,
) -> None:
    new.row[at], new.labels.target[at] = old.row[source], old.labels.target[source]
    if len(new.labels.weights):
        new.labels.weights[at] = share * weight_at(old.labels.weights, source)
    if len(new.labels.exposure):
        new.labels.exposure[at] = old.labels.exposure[source]
    if has_codes:
        for k in range(old_words.shape[1]):
            new_words[at, k] = old_words[source, k]
        for k in range(old.codes.wide.shape[1]):
            new.codes.wide[at, k] = old.codes.wide[source, k]

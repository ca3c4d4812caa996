"""Turning each node's winning candidate into a test, and giving every row its branch."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.columns.histograms import Bins, Workspace, fill_histogram, take_bins
from hornbeam.grow.columns.prepare import GAP_CODE, SORTED, Columns
from hornbeam.grow.columns.sorting import FLAG_BITS, GAP
from hornbeam.grow.level import Level, LevelRows
from hornbeam.grow.parameters import Parameters
from hornbeam.grow.search.candidates import fill_pool
from hornbeam.grow.search.groups import arrange_subsets, goes_left
from hornbeam.grow.search.selection import NO_FEATURE, select
from hornbeam.grow.search.tally import Tally, start_tally
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import CUT, EQUALS, MULTIWAY, SUBSET, UNKNOWN


class Tests(NamedTuple):
    """The tests of a level's nodes. Each node's own start at its index times the room for one node."""

    tests: np.ndarray  # TEST
    items: np.ndarray  # ITEM
    n_items: np.ndarray  # of length one: how many are filled


@kernel
def choose(
    level: Level,
    columns: Columns,
    class_weight: np.ndarray,
    rules: Parameters,
    candidates: np.ndarray,
    space: Workspace,
    found: Tests,
) -> int:
    """Returns how many children the level has."""
    n_children = 0
    for index in range(len(level.buds)):
        bud = level.buds[index]
        if not bud["is_open"]:
            continue
        feature, score = select(candidates[index], columns.info, bud, rules)
        if feature == NO_FEATURE:
            continue
        candidate, column = candidates[index, feature], columns.info[feature]
        bud["gain"], bud["missing_branch"] = candidate["gain"], candidate["missing_branch"]
        bud["first_test"], bud["n_tests"] = index * (len(found.tests) // len(level.buds)), 1
        bud["n_children"] = column["n_values"] if candidate["kind"] == MULTIWAY else 2
        n_children += bud["n_children"]
        test = found.tests[bud["first_test"]]
        test["kind"], test["feature"], test["score"] = candidate["kind"], feature, score
        test["low"], test["high"] = candidate["low"], candidate["high"]
        if test["kind"] == SUBSET or test["kind"] == EQUALS:
            _find_categories(level, index, columns, class_weight, rules, space, test, found)
        branch = level.rows.branch[bud["start"] : bud["stop"]]
        for place in range(len(branch)):
            branch[place] = UNKNOWN
        assign(level.rows, bud, columns, test, found.items, space.bin_numbers[2])
    return n_children


@inlined
def _find_categories(
    level: Level,
    index: int,
    columns: Columns,
    class_weight: np.ndarray,
    rules: Parameters,
    space: Workspace,
    test: Any,
    found: Tests,
) -> None:
    """The search kept only the candidate's number, so arrange the bins again to see which categories it means."""
    bud, slot = level.buds[index], columns.info[test["feature"]]["slot"]
    start, stop = bud["start"], bud["stop"]
    rows, weights, target = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.target[start:stop]
    tally = start_tally(space.vectors, rules.criterion, level.stats[index], class_weight)
    fill_histogram(columns, (slot, slot + 1), rules.criterion, len(tally.total), rows, target, weights, space.histogram)
    bins = take_bins(columns, slot, rows, space, tally.missing)
    name_categories(tally, rules, bins, bud, test, found)


@inlined
def name_categories(tally: Tally, rules: Parameters, bins: Bins, bud: Any, test: Any, found: Tests) -> None:
    """Turn the number of a SUBSET or EQUALS candidate, in `test["low"]`, into its categories."""
    if test["kind"] == EQUALS:
        test["low"] = bins.codes[test["low"]]
        test["threshold"] = test["low"] - 1
        return
    fill_pool(tally, rules)
    way = arrange_subsets(tally, rules.criterion, rules.min_leaf, bins)
    items = found.items[found.n_items[0] :][: len(bins.codes)]
    claim_items(found, test, len(items))
    for rank in range(len(items)):
        items[bins.order[rank]]["key"] = bins.codes[bins.order[rank]] - 1
        items[bins.order[rank]]["value"] = 0 if goes_left(way, test["low"], rank) else 1
    # The first category always takes the first branch.
    if items[0]["value"] == 1:
        for i in range(len(items)):
            items[i]["value"] = 1 - items[i]["value"]
        if bud["missing_branch"] != UNKNOWN:
            bud["missing_branch"] = 1 - bud["missing_branch"]


@inlined
def claim_items(found: Tests, test: Any, count: int) -> None:
    test["first_item"], test["n_items"] = found.n_items[0], count
    found.n_items[0] += count


@jitable
def assign(
    rows: LevelRows, bud: Any, columns: Columns, test: Any, items: np.ndarray, branch_of_code: np.ndarray
) -> None:
    """Give a branch to the rows that have none yet and that the test decides. A cut's entries become its rows."""
    start, stop = bud["start"], bud["stop"]
    row, branch = rows.row[start:stop], rows.branch[start:stop]
    kind, low, flipped, slot = test["kind"], test["low"], test["flipped"], columns.info[test["feature"]]["slot"]
    if slot == SORTED:
        entries = rows.entries[test["feature"], start:stop]
        for i in range(len(entries)):
            place = entries[i] >> FLAG_BITS
            if branch[place] == UNKNOWN and not entries[i] & GAP:
                branch[place] = int(kind == CUT and i > low) ^ flipped
        if kind == CUT:
            test["low"], test["high"] = row[entries[low] >> FLAG_BITS], row[entries[test["high"]] >> FLAG_BITS]
        return
    if kind == SUBSET:
        for i in range(test["first_item"], test["first_item"] + test["n_items"]):
            branch_of_code[items[i]["key"] + 1] = int(items[i]["value"])
    for place in range(len(row)):
        code = np.int64(columns.codes[row[place], slot])
        if branch[place] == UNKNOWN and code != GAP_CODE:
            if kind == SUBSET:
                branch[place] = branch_of_code[code]
            elif kind == MULTIWAY:
                branch[place] = code - 1
            else:
                branch[place] = int((kind == CUT and code > low) | (kind == EQUALS and code != low)) ^ flipped

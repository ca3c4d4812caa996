"""What the driver does with a batch's histograms: the engine's search and choice, and the children that follow."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.fit.on_dask.counting import Request
from hornbeam.grow.choose import Tests, name_categories
from hornbeam.grow.columns.histograms import Bins, Workspace
from hornbeam.grow.columns.prepare import GAP_CODE
from hornbeam.grow.criteria import SQUARED_ERROR, size
from hornbeam.grow.divide import heaviest_child
from hornbeam.grow.level import tolerance, weigh
from hornbeam.grow.parameters import FRACTIONAL, Parameters
from hornbeam.grow.search.candidates import OUT_OF_REACH, search_feature
from hornbeam.grow.search.selection import select
from hornbeam.grow.search.tally import NO_GAIN, Tally, add, start_tally
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import CUT, EQUALS, EVERY_BRANCH, SUBSET, UNKNOWN
from hornbeam.tree.routing import split_branch


class Nodes(NamedTuple):
    buds: np.ndarray
    stats: np.ndarray


class SearchSetup(NamedTuple):
    """What is the same at every node."""

    rules: Parameters
    info: np.ndarray  # COLUMN
    class_weight: np.ndarray
    space: Workspace
    row: np.ndarray  # 1 × features, for routing a bin


@kernel
def weigh_all(nodes: Nodes, class_weight: np.ndarray, rules: Parameters) -> None:
    for index in range(len(nodes.buds)):
        weigh(nodes.buds[index], nodes.stats[index], class_weight, rules)


@kernel
def search_histograms(
    setup: SearchSetup,
    nodes: Nodes,
    request: Request,
    histograms: np.ndarray,
    candidates: np.ndarray,
    winners: np.ndarray,
) -> None:
    """Fill in the requested candidates, and each node's winning feature with its score, as a TEST."""
    rules, no_entries, no_rows = setup.rules, request.shifts[:0], setup.class_weight[:0]
    for i in range(len(request.nodes)):
        index = request.nodes[i]
        bud, stats = nodes.buds[index], nodes.stats[index]
        floor = -OUT_OF_REACH * tolerance(bud)
        for place in range(len(request.shifts)):
            feature = request.features[i, place]
            histogram = histograms[i, request.first_bin[place] : request.first_bin[place + 1]]
            tally, bins = _take_bins(setup, stats, histogram)
            column, candidate = setup.info[feature], candidates[index, feature]
            candidate["gain"] = NO_GAIN
            search_feature(tally, rules, bud, len(stats), column, no_entries, no_rows, no_rows, bins, floor, candidate)
        winners[index]["feature"], winners[index]["score"] = select(candidates[index], setup.info, bud, rules)


@kernel
def split_nodes(
    setup: SearchSetup,
    nodes: Nodes,
    request: Request,
    histograms: np.ndarray,
    candidates: np.ndarray,
    found: Tests,
    children: Nodes,
) -> None:
    """Finish the test and count the children of each node that has none yet, and whose winner is in the request."""
    for i in range(len(request.nodes)):
        index = request.nodes[i]
        bud, test = nodes.buds[index], found.tests[index]
        for place in range(len(request.shifts)):
            if bud["n_tests"] or request.features[i, place] != test["feature"]:
                continue
            candidate, shift = candidates[index, test["feature"]], request.shifts[place]
            histogram = histograms[i, request.first_bin[place] : request.first_bin[place + 1]]
            bud["gain"], bud["missing_branch"] = candidate["gain"], candidate["missing_branch"]
            bud["first_test"], bud["n_tests"] = index, 1
            test["kind"], test["low"] = candidate["kind"], candidate["low"]
            if test["kind"] == CUT:
                # The last code of the lower bin, and the first of the higher.
                test["low"], test["high"] = candidate["low"] << shift, ((candidate["high"] - 1) << shift) + 1
                test["threshold"] = test["low"] - 1
            elif test["kind"] == SUBSET or test["kind"] == EQUALS:
                tally, bins = _take_bins(setup, nodes.stats[index], histogram)
                name_categories(tally, setup.rules, bins, bud, test, found)
            first, stop = bud["first_child"], bud["first_child"] + bud["n_children"]
            family = Nodes(children.buds[first:stop], children.stats[first:stop])
            _share_out(setup, bud, test, found.items, histogram, shift, family)


@jitable
def _take_bins(setup: SearchSetup, stats: np.ndarray, histogram: np.ndarray) -> tuple[Tally, Bins]:
    """One feature's bins that hold rows, in the classes that the node has."""
    criterion, space = setup.rules.criterion, setup.space
    tally = start_tally(space.vectors, criterion, stats, setup.class_weight)
    _copy_present(criterion, stats, histogram[GAP_CODE], tally.missing)
    count = 0
    for code in range(GAP_CODE + 1, len(histogram)):
        if size(criterion, histogram[code]) > 0:
            _copy_present(criterion, stats, histogram[code], space.bin_stats[count])
            space.bin_numbers[0, count], space.bin_numbers[1, count] = code, count
            count += 1
    codes, order, spare = space.bin_numbers[0], space.bin_numbers[1], space.bin_numbers[2]
    return tally, Bins(space.bin_stats[:count], codes[:count], order[:count], spare)


@inlined
def _copy_present(criterion: int, stats: np.ndarray, source: np.ndarray, destination: np.ndarray) -> None:
    width = 0
    for k in range(len(stats)):
        if criterion == SQUARED_ERROR or stats[k] > 0:
            destination[width] = source[k]
            width += 1


@jitable
def _share_out(
    setup: SearchSetup, bud: Any, test: Any, items: np.ndarray, histogram: np.ndarray, shift: int, family: Nodes
) -> None:
    """Route each bin as its rows will be routed, and then the gaps."""
    criterion = setup.rules.criterion
    for code in range(GAP_CODE + 1, len(histogram)):
        if size(criterion, histogram[code]) > 0:
            setup.row[0, test["feature"]] = (code << shift) - 1
            add(histogram[code], 1.0, family.stats[split_branch(test, items, setup.row, 0)])
    known = 0.0
    for branch in range(len(family.buds)):
        family.buds[branch]["depth"] = bud["depth"] + 1
        family.buds[branch]["weight"] = size(criterion, family.stats[branch])
        known += family.buds[branch]["weight"]
    if setup.rules.missing == FRACTIONAL:
        bud["missing_branch"] = EVERY_BRANCH
        for branch in range(len(family.buds)):
            add(histogram[GAP_CODE], family.buds[branch]["weight"] / known, family.stats[branch])
    else:
        if bud["missing_branch"] == UNKNOWN:
            bud["missing_branch"] = heaviest_child(family.buds)
        add(histogram[GAP_CODE], 1.0, family.stats[bud["missing_branch"]])

"""Surrogate splits, as in rpart: other features' splits that mimic a node's own, for rows that it cannot decide."""

from typing import Any

import numpy as np

from hornbeam.grow.choose import Tests, assign, claim_items, start_test
from hornbeam.grow.columns.histograms import Bins, Workspace, coded_slots, count_columns, take_bins
from hornbeam.grow.columns.prepare import SORTED, Columns
from hornbeam.grow.level import Level
from hornbeam.grow.parameters import JUST_UNDER
from hornbeam.grow.search.candidate import CUT, NO_GAIN, SUBSET
from hornbeam.objectives.base.class_criterion import GINI, ClassCriterion
from hornbeam.objectives.base.criterion import FLAG_BITS, GAP, NEW_VALUE, NodeRows, weight_at
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import LINEAR, TIE, UNKNOWN

MAX_SURROGATES = 5
MIN_SIDE = 2 * JUST_UNDER
MIN_ADJUSTED_AGREEMENT = 1e-10
# While surrogates are sought, a row's target is the side that the node's own split gave it.
LEFT, NEITHER, RIGHT = 0, 1, 2


@kernel
def mark_sides(level: Level, sides: np.ndarray) -> None:
    """Make each row's side its target, and sum each node's weight by side."""
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        for place in range(node["start"], node["stop"] if node["n_children"] else 0):
            branch = level.rows.branch[place]
            side = NEITHER if branch == UNKNOWN else RIGHT * branch
            level.rows.target[place] = side
            sides[index, side] += weight_at(level.rows.weight, place)


@kernel
def search_surrogates(
    level: Level,
    columns: Columns,
    sides: np.ndarray,
    features: tuple[int, int],
    space: Workspace,
    candidates: np.ndarray,
) -> None:
    """Each feature's closest mimic. Its `gain` is the weight that agrees, and its `missing_branch` its flip."""
    slots = coded_slots(columns, features)
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        if not node["n_children"]:
            continue
        start, stop = node["start"], node["stop"]
        rows, weights, side = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.target[start:stop]
        _count_sides(level, node, columns, slots, space)
        for feature in range(features[0], features[1]):
            column, candidate = columns.info[feature], candidates[index, feature]
            candidate["gain"], candidate["kind"], candidate["missing_branch"] = NO_GAIN, CUT, 0
            if column["slot"] == SORTED:
                entries = level.rows.entries[feature, start:stop]
                _mimic_entries(entries, side, weights, sides[index], TIE * node["weight"], candidate)
                continue
            bins = take_bins(columns, column["slot"], rows, space, space.vectors[0, :3])
            if column["is_unordered"]:
                candidate["gain"], candidate["kind"] = 0.0, SUBSET
                for i in range(len(bins.codes)):
                    candidate["gain"] += max(bins.sums[i, LEFT], bins.sums[i, RIGHT])
            else:
                _mimic_bins(bins, TIE * node["weight"], candidate)


@inlined
def _count_sides(level: Level, node: Any, columns: Columns, slots: tuple[int, int], space: Workspace) -> None:
    """The three sides are counted as classes would be."""
    start, stop, rows = node["start"], node["stop"], level.rows
    sides = NodeRows(rows.target[start:stop], rows.weight[start:stop], rows.target[:0])
    count_columns(
        ClassCriterion(space.vectors[0, :3], GINI), columns, slots, rows.row[start:stop], sides, space.histogram
    )


@inlined
def _consider(lead: float, lefts: float, rights: float, tie: float, low: int, high: int, candidate: Any) -> None:
    """Weigh a cut below which left-going rows outweigh right-going ones by `lead`, of `lefts` and `rights` in all."""
    straight, flipped = rights + lead, lefts - lead
    if max(straight, flipped) > candidate["gain"] + tie:
        candidate["gain"], candidate["missing_branch"] = max(straight, flipped), int(flipped > straight)
        candidate["low"], candidate["high"] = low, high


@inlined
def _mimic_entries(
    entries: np.ndarray, side: np.ndarray, weights: np.ndarray, sides: np.ndarray, tie: float, candidate: Any
) -> None:
    decided, lead = sides[LEFT] + sides[RIGHT], sides[LEFT] - sides[RIGHT]
    n_known = len(entries)
    while n_known and entries[n_known - 1] & GAP:
        n_known -= 1
        place = entries[n_known] >> FLAG_BITS
        vote = (NEITHER - side[place]) * weight_at(weights, place)
        decided -= abs(vote)
        lead -= vote
    lefts, rights = (decided + lead) / 2, (decided - lead) / 2
    best = max(sides[LEFT], sides[RIGHT])  # no surrogate is kept that does worse than the heavier side
    below = lead = 0.0
    following = entries[1:n_known]
    for i in range(len(following) if decided > best else 0):
        place = entries[i] >> FLAG_BITS
        vote = (NEITHER - side[place]) * weight_at(weights, place)
        below += abs(vote)
        lead += vote
        is_better = lead > best - rights or lead < lefts - best
        if is_better and following[i] & NEW_VALUE and min(below, decided - below) >= MIN_SIDE:
            _consider(lead, lefts, rights, tie, i, i + 1, candidate)
            best = candidate["gain"]


@inlined
def _mimic_bins(bins: Bins, tie: float, candidate: Any) -> None:
    lefts = rights = below = lead = 0.0
    for i in range(len(bins.codes)):
        lefts += bins.sums[i, LEFT]
        rights += bins.sums[i, RIGHT]
    for i in range(len(bins.codes) - 1):
        below += bins.sums[i, LEFT] + bins.sums[i, RIGHT]
        lead += bins.sums[i, LEFT] - bins.sums[i, RIGHT]
        if min(below, lefts + rights - below) >= MIN_SIDE:
            _consider(lead, lefts, rights, tie, bins.codes[i], bins.codes[i + 1], candidate)


@kernel
def adopt_surrogates(
    level: Level,
    columns: Columns,
    allowed: np.ndarray,
    sides: np.ndarray,
    candidates: np.ndarray,
    space: Workspace,
    found: Tests,
) -> None:
    """Keep the mimics that beat sending every row to the heavier side, and route the unknown rows by them."""
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        if not node["n_children"]:
            continue
        tie = TIE * node["weight"]
        decided = sides[index, LEFT] + sides[index, RIGHT]
        heavier = int(sides[index, RIGHT] > sides[index, LEFT] + tie)
        majority = sides[index, RIGHT * heavier]
        node["missing_branch"] = heavier
        primary = found.tests[node["first_test"]]
        if primary["kind"] != LINEAR:
            candidates[index, primary["feature"]]["gain"] = NO_GAIN
        while node["n_tests"] <= MAX_SURROGATES:
            chosen, best = -1, majority + MIN_ADJUSTED_AGREEMENT * (decided - majority)
            for feature in range(candidates.shape[1]):
                if candidates[index, feature]["gain"] > best + tie and allowed[node["context"], feature]:
                    chosen, best = feature, candidates[index, feature]["gain"]
            if chosen < 0:
                break
            candidate, test = candidates[index, chosen], found.tests[node["first_test"] + node["n_tests"]]
            candidate["gain"] = NO_GAIN
            node["n_tests"] += 1
            test["feature"], test["flipped"], test["score"] = chosen, candidate["missing_branch"], best / decided
            start_test(candidate, test)
            if candidate["kind"] == SUBSET:
                _name_sides(level, node, columns, space, test, found)
            assign(level.rows, node, columns, test, found.items, space.bin_numbers[2])


@jitable
def _name_sides(level: Level, node: Any, columns: Columns, space: Workspace, test: Any, found: Tests) -> None:
    """Send each category the way that most of its rows went, or in a tie the way that most of all categories' did.

    One with no decided rows stays unknown.
    """
    rows, slot = level.rows.row[node["start"] : node["stop"]], columns.info[test["feature"]]["slot"]
    _count_sides(level, node, columns, (slot, slot + 1), space)
    bins = take_bins(columns, slot, rows, space, space.vectors[0, :3])
    lead = 0.0
    for i in range(len(bins.codes)):
        lead += bins.sums[i, RIGHT] - bins.sums[i, LEFT]
    heavier, count = int(lead > TIE * node["weight"]), 0
    for i in range(len(bins.codes)):
        lefts, rights = bins.sums[i, LEFT], bins.sums[i, RIGHT]
        if lefts + rights > 0:
            item = found.items[found.n_items[0] + count]
            item["key"] = bins.codes[i] - 1
            item["value"] = heavier if abs(lefts - rights) <= TIE * node["weight"] else int(rights > lefts)
            count += 1
    claim_items(found, test, count)

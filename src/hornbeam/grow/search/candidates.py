"""Each feature's best split at each node of a level."""

import math
from typing import Any

import numpy as np

from hornbeam.grow.columns.histograms import Bins, Workspace, fill_histogram, take_bins
from hornbeam.grow.columns.prepare import SORTED, Columns
from hornbeam.grow.criteria import BEST_GAIN, RELEASE_8, impurity, information, mass, size
from hornbeam.grow.level import Level, tolerance
from hornbeam.grow.parameters import ANY_SUBSET, BRANCH_EACH, JUST_UNDER, LEARNED, Parameters
from hornbeam.grow.search.chance import category_discount
from hornbeam.grow.search.cuts import NO_CUT, best_cut, count_cuts, tally_gaps
from hornbeam.grow.search.groups import (
    PREFIXES,
    SINGLES,
    arrange_subsets,
    best_group,
    branch_each,
    branches_impurity,
    count_bin_cuts,
)
from hornbeam.grow.search.tally import NO_GAIN, Limits, Tally, add, clear, copy, split_gain, start_tally
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import CUT, EQUALS, MULTIWAY, PRESENT, SUBSET, UNKNOWN

CANDIDATE = np.dtype(
    [
        ("gain", "f8"),  # times the node's mass, after any penalty; NO_GAIN if the feature offers no split
        ("split_bits", "f8"),  # split information times the node's mass; only where ratios compete
        ("kind", "i4"),
        ("missing_branch", "i4"),  # UNKNOWN unless it was learned
        ("low", "i4"),  # a cut's neighbours, as entries or codes; else the number of a `best_group` candidate
        ("high", "i4"),
    ]
)

# A feature that falls this many tolerances short of an earlier one cannot matter, however threads share the features.
OUT_OF_REACH = 1000
# C4.5 asks each side of a cut for a tenth of the known rows per class, up to 25.
SIDE_SHARE = 0.1
MAX_SIDE_MINIMUM = 25.0


@kernel
def search(
    level: Level,
    columns: Columns,
    class_weight: np.ndarray,
    rules: Parameters,
    features: tuple[int, int],
    space: Workspace,
    candidates: np.ndarray,
) -> None:
    """Fill in the candidates of a span of features. Under BEST_GAIN, those that cannot win may be left at NO_GAIN."""
    slots = coded_slots(columns, features)
    no_bins = Bins(space.bin_stats[:0], space.bin_numbers[0, :0], space.bin_numbers[1, :0], space.bin_numbers[2])
    for index in range(len(level.buds)):
        bud = level.buds[index]
        if not bud["is_open"]:
            continue
        start, stop = bud["start"], bud["stop"]
        rows, weights, target = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.target[start:stop]
        tally = start_tally(space.vectors, rules.criterion, level.stats[index], class_weight)
        fill_histogram(columns, slots, rules.criterion, len(tally.total), rows, target, weights, space.histogram)
        floor = -OUT_OF_REACH * tolerance(bud)
        is_perfect = False
        for feature in range(features[0], features[1]):
            column, candidate = columns.info[feature], candidates[index, feature]
            entries, bins = level.rows.entries[feature, start:stop], no_bins
            if column["slot"] == SORTED:
                entries = entries[: tally_gaps(rules.criterion, entries, target, weights, tally.missing)]
            else:
                entries, bins = (
                    entries[:0],
                    take_bins(columns, column["slot"], rows, space, tally.missing),
                )
            candidate["gain"] = NO_GAIN
            if not is_perfect:
                search_feature(
                    tally, rules, bud, len(class_weight), column, entries, target, weights, bins, floor, candidate
                )
            if rules.selection == BEST_GAIN:
                floor = max(floor, candidate["gain"] - OUT_OF_REACH * tolerance(bud))
                is_perfect |= candidate["gain"] >= bud["impurity"] - tolerance(bud) / 2


@jitable
def coded_slots(columns: Columns, features: tuple[int, int]) -> tuple[int, int]:
    first = stop = 0
    for feature in range(features[1]):
        is_coded = int(columns.info[feature]["slot"] != SORTED)
        first += is_coded * int(feature < features[0])
        stop += is_coded
    return first, stop


@inlined
def fill_pool(tally: Tally, rules: Parameters) -> bool:
    """Set the rows to be split. Returns whether there are gaps among them, to be given a branch."""
    place_gaps = rules.missing == LEARNED and size(rules.criterion, tally.missing) > 0
    copy(tally.total, tally.pool)
    if not place_gaps:
        add(tally.missing, -1.0, tally.pool)
    return place_gaps


@inlined
def search_feature(
    tally: Tally,
    rules: Parameters,
    bud: Any,
    n_classes: int,
    column: Any,
    entries: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    bins: Bins,
    floor: float,
    candidate: Any,
) -> None:
    """Put a feature's best split in `candidate`, if it gains more than `floor`. It has known entries or bins."""
    n_groups = len(entries) + len(bins.codes)
    if n_groups == 0 or (n_groups == 1 and size(rules.criterion, tally.missing) == 0):
        return
    place_gaps = fill_pool(tally, rules)
    limits = Limits(
        rules.criterion, rules.min_leaf, impurity(rules.criterion, tally.pool, tally.class_weight), tolerance(bud)
    )
    if column["is_unordered"] and rules.grouping == BRANCH_EACH:
        if column["n_values"] <= rules.max_branches:
            candidate["gain"], candidate["split_bits"], candidate["missing_branch"] = branch_each(
                tally, limits, bins, place_gaps
            )
            candidate["kind"] = MULTIWAY
    elif n_groups > 1:
        kind, way, cost, trust, two_way_limits = CUT, PREFIXES, 0.0, 1.0, limits
        if column["is_unordered"]:
            kind, way = (SUBSET if rules.grouping == ANY_SUBSET else EQUALS), SINGLES
            if rules.category_penalty > 0:
                cost, trust = category_discount(tally, rules, bud, kind, column["n_values"], bins)
        elif rules.selection == RELEASE_8:
            two_way_limits, cost = _release_8_terms(tally, limits, bud, n_classes, entries, weights, bins)
        # A split that bears a cost must gain something after it.
        best = max(floor, 0.0) / trust + cost if cost > 0 or trust < 1 or rules.selection == RELEASE_8 else floor
        if kind == SUBSET:
            # No subset gains more than a branch for each bin and one for the gaps.
            finest = branches_impurity(tally, rules.criterion, bins)
            finest += impurity(rules.criterion, tally.missing, tally.class_weight) if place_gaps else 0.0
            if limits.pool_impurity - finest > best:
                way = arrange_subsets(tally, rules.criterion, rules.min_leaf, bins)
            else:
                best = math.inf
        if best < math.inf:
            _search_two_way(tally, two_way_limits, place_gaps, entries, target, weights, bins, way, best, candidate)
        if candidate["gain"] > NO_GAIN:
            candidate["gain"] = (candidate["gain"] - cost) * trust
            candidate["kind"] = kind
            if kind == CUT and len(bins.codes):
                candidate["low"], candidate["high"] = bins.codes[candidate["low"]], bins.codes[candidate["high"]]
            if rules.selection != BEST_GAIN:
                candidate["split_bits"] = _two_way_bits(tally, rules.criterion, tally.kept_left, place_gaps)
    if place_gaps:
        copy(tally.missing, tally.left)
        gain = split_gain(tally, limits)
        if gain > max(candidate["gain"], floor) + limits.tolerance:
            candidate["gain"], candidate["kind"], candidate["missing_branch"] = gain, PRESENT, 1
            candidate["split_bits"] = _two_way_bits(tally, rules.criterion, tally.missing, place_gaps)


@inlined
def _search_two_way(
    tally: Tally,
    limits: Limits,
    place_gaps: bool,
    entries: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    bins: Bins,
    way: int,
    best: float,
    candidate: Any,
) -> None:
    """Scan once, or with the gaps on the left and then on the right. In a tie the lower cut wins, then the left."""
    for side in range(2 if place_gaps else 1):
        clear(tally.left)
        if place_gaps and side == 0:
            copy(tally.missing, tally.left)
        if len(entries):
            gain, cut = best_cut(tally, limits, entries, target, weights, best)
        else:
            gain, cut = best_group(tally, limits, bins, way, best)
        if cut == NO_CUT:
            continue
        if gain > candidate["gain"] + limits.tolerance or cut < candidate["low"]:
            candidate["gain"], candidate["low"], candidate["high"] = gain, cut, cut + 1
            candidate["missing_branch"] = side if place_gaps else UNKNOWN
            copy(tally.best_left, tally.kept_left)
            best = gain - 2 * limits.tolerance


@inlined
def _two_way_bits(tally: Tally, criterion: int, left: np.ndarray, place_gaps: bool) -> float:
    """Split information times the mass. As in C4.5, gaps that take no side count as one more branch."""
    whole = mass(criterion, tally.total, tally.class_weight)
    one_side = mass(criterion, left, tally.class_weight)
    gaps = 0.0 if place_gaps else mass(criterion, tally.missing, tally.class_weight)
    return information(one_side, whole) + information(whole - one_side - gaps, whole) + information(gaps, whole)


@inlined
def _release_8_terms(
    tally: Tally, limits: Limits, bud: Any, n_classes: int, entries: np.ndarray, weights: np.ndarray, bins: Bins
) -> tuple[Limits, float]:
    """C4.5's least side for a cut, and its charge for choosing among the cuts that leave that much."""
    known = tally.right
    copy(tally.total, known)
    add(tally.missing, -1.0, known)
    share = min(SIDE_SHARE * size(limits.criterion, known) / n_classes, MAX_SIDE_MINIMUM)
    min_side = max(limits.min_side, share * JUST_UNDER)
    n_cuts = count_cuts(entries, weights, min_side) + count_bin_cuts(limits.criterion, bins, known, min_side)
    cost = math.log2(n_cuts) * bud["mass"] / bud["weight"] if n_cuts else math.inf
    return Limits(limits.criterion, min_side, limits.pool_impurity, limits.tolerance), cost

"""Each feature's best split at each node of a level."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.columns.histograms import Bins, Workspace, coded_slots, count_columns, take_bins
from hornbeam.grow.columns.prepare import SORTED, Columns
from hornbeam.grow.level import Level, rows_of, tolerance
from hornbeam.grow.parameters import ANY_SUBSET, BEST_GAIN, BRANCH_EACH, JUST_UNDER, RELEASE_8, Parameters
from hornbeam.grow.search.candidate import CUT, EQUALS, MULTIWAY, NO_CUT, NO_GAIN, PRESENT, SUBSET
from hornbeam.grow.search.chance import category_discount, chance_gain, cut_unit
from hornbeam.grow.search.cuts import best_cut, count_cuts, tally_gaps
from hornbeam.grow.search.groups import (
    PREFIXES,
    SINGLES,
    arrange_subsets,
    best_group,
    branch_each,
    branches_impurity,
    count_bin_cuts,
)
from hornbeam.grow.search.row_scan import ScanSpace, line_up_bins, line_up_entries, scan_gaps_alone, scan_splits
from hornbeam.grow.search.tally import (
    Limits,
    Tally,
    fill_pool,
    limits_at,
    limits_for,
    middle_value,
    split_gain,
    start_tally,
)
from hornbeam.objectives.base.class_criterion import information
from hornbeam.objectives.base.criterion import Criterion, NodeRows, clear, copy
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.tree.arrays import UNKNOWN

# A feature that falls this many tolerances short of an earlier one cannot matter, however threads share the features.
OUT_OF_REACH = 1000
# C4.5 asks each side of a cut for a tenth of the known rows per class, up to 25.
SIDE_SHARE = 0.1
MAX_SIDE_MINIMUM = 25.0


class FeatureRows(NamedTuple):
    """A node's rows as one feature has them. Those that have a value are either entries or bins."""

    column: Any  # COLUMN
    rows: NodeRows
    entries: np.ndarray
    bins: Bins
    hidden_cuts: int  # inside bins that hold several values, where no cut can be the best
    trend: int


class SplitTerms(NamedTuple):
    """On which a feature's two-way splits compete: each with (gain - cost) × trust."""

    kind: Any
    cost: float
    trust: float
    min_side: float


@kernel
def search(
    level: Level,
    columns: Columns,
    criterion: Criterion,
    parameters: Parameters,
    allowed: np.ndarray,
    features: tuple[int, int],
    space: Workspace,
    scan: ScanSpace | None,
    candidates: np.ndarray,
) -> None:
    """Fill in the candidates of a span of features. Under BEST_GAIN, those that cannot win may be left at NO_GAIN.

    `allowed` says which features each context may use. `scan` is None for a criterion that has sums, and Numba then
    compiles none of the code that needs it.
    """
    slots = coded_slots(columns, features)
    no_bins = Bins(space.bin_sums[:0], space.bin_numbers[0, :0], space.bin_numbers[1, :0], space.bin_numbers[2])
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        if not node["is_open"]:
            continue
        start, stop = node["start"], node["stop"]
        numbers, rows = level.rows.row[start:stop], rows_of(level.rows, node)
        tally = start_tally(space.vectors, criterion, parameters.event, level.stats[index], level.sums[index])
        count_columns(tally.criterion, columns, slots, numbers, rows, space.histogram)
        if scan is not None:
            tally.criterion.rank_rows(rows, scan.own)
        floor = -OUT_OF_REACH * tolerance(node)
        is_perfect, unit = False, cut_unit(tally, parameters, node)
        for feature in range(features[0], features[1]):
            column, candidate = columns.info[feature], candidates[index, feature]
            entries, bins = level.rows.entries[feature, start:stop], no_bins
            if column["slot"] == SORTED:
                if scan is not None:
                    line_up_entries(entries, scan)
                entries = entries[: tally_gaps(tally, entries, rows)]
            else:
                entries, bins = entries[:0], take_bins(columns, column["slot"], numbers, space, tally.missing)
                if scan is not None:
                    line_up_bins(tally, columns, column, numbers, rows, bins, scan)
            candidate["gain"] = NO_GAIN
            if allowed[node["context"], feature] and not is_perfect:
                known = FeatureRows(column, rows, entries, bins, 0, parameters.trends[feature])
                search_feature(tally, parameters, node, level.stats.shape[1], known, scan, unit, floor, candidate)
            if parameters.selection == BEST_GAIN:
                floor = max(floor, candidate["gain"] - OUT_OF_REACH * tolerance(node))
                is_perfect |= candidate["gain"] >= node["impurity"] - tolerance(node) / 2


@inlined
def search_feature(
    tally: Tally,
    parameters: Parameters,
    node: Any,
    n_classes: int,
    known: FeatureRows,
    scan: ScanSpace | None,
    unit: float,
    floor: float,
    candidate: Any,
) -> None:
    """Put a feature's best split in `candidate`, if it gains more than `floor`. `unit` is the node's `cut_unit`."""
    n_groups = len(known.entries) + len(known.bins.codes)
    if n_groups == 0 or (n_groups == 1 and tally.criterion.size(tally.missing) == 0):
        return
    place_gaps = fill_pool(tally, parameters)
    limits = limits_at(tally, parameters, node)
    if known.column["is_unordered"] and parameters.grouping == BRANCH_EACH:
        if known.column["n_values"] <= parameters.max_branches:
            candidate["kind"] = MULTIWAY
            candidate["gain"], candidate["split_bits"], candidate["missing_branch"] = branch_each(
                tally, limits, known.bins, place_gaps
            )
    elif n_groups > 1:
        terms = _terms_of(tally, parameters, node, n_classes, known, unit)
        _best_two_way(tally, parameters, limits, place_gaps, known, scan, terms, floor, candidate)
    if place_gaps:
        _try_gaps_alone(tally, node, limits, known, scan, floor, candidate)


@inlined
def _terms_of(
    tally: Tally, parameters: Parameters, node: Any, n_classes: int, known: FeatureRows, unit: float
) -> SplitTerms:
    kind, cost, trust, min_side = CUT, 0.0, 1.0, parameters.min_leaf
    if known.column["is_unordered"]:
        kind = SUBSET if parameters.grouping == ANY_SUBSET else EQUALS
        if parameters.category_penalty > 0:
            cost, trust = category_discount(tally, parameters, node, kind, known.column["n_values"], known.bins)
    elif parameters.selection == RELEASE_8:
        min_side, cost = _release_8_terms(tally, min_side, node, n_classes, known)
    elif parameters.cut_penalty > 0:
        cost = unit * chance_gain(known.entries, known.bins, known.hidden_cuts)
    return SplitTerms(np.int64(kind), cost, trust, min_side)


@inlined
def _best_two_way(
    tally: Tally,
    parameters: Parameters,
    limits: Limits,
    place_gaps: bool,
    known: FeatureRows,
    scan: ScanSpace | None,
    terms: SplitTerms,
    floor: float,
    candidate: Any,
) -> None:
    kind, cost, trust, min_side = terms
    # A split that bears a cost must gain something after it.
    best = max(floor, 0.0) / trust + cost if cost > 0 or trust < 1 or parameters.selection == RELEASE_8 else floor
    if not best < math.inf:
        return
    way = PREFIXES if kind == CUT else SINGLES
    if kind == SUBSET:
        if scan is None and not _finest_gain(tally, limits, known.bins, place_gaps) > best:
            return
        way = arrange_subsets(tally, parameters, known.bins)
    _search_sides(tally, limits_for(limits, min_side, known.trend), place_gaps, known, scan, way, best, candidate)
    if candidate["gain"] == NO_GAIN:
        return
    candidate["gain"], candidate["kind"] = (candidate["gain"] - cost) * trust, kind
    if kind == CUT and len(known.bins.codes):
        candidate["low"], candidate["high"] = known.bins.codes[candidate["low"]], known.bins.codes[candidate["high"]]
    if known.trend:
        candidate["middle"] = middle_value(tally, tally.kept_left)
    if parameters.selection != BEST_GAIN:
        candidate["split_bits"] = _two_way_bits(tally, tally.kept_left, place_gaps)


@inlined
def _try_gaps_alone(
    tally: Tally, node: Any, limits: Limits, known: FeatureRows, scan: ScanSpace | None, floor: float, candidate: Any
) -> None:
    copy(tally.missing, tally.left)
    gain = split_gain(tally, limits)
    if scan is not None and gain > NO_GAIN:
        gain = scan_gaps_alone(tally, node, known.rows, known.entries, known.bins, scan)
    if gain > max(candidate["gain"], floor) + limits.tolerance:
        candidate["gain"], candidate["kind"], candidate["missing_branch"] = gain, PRESENT, 1
        candidate["split_bits"] = _two_way_bits(tally, tally.missing, True)


@inlined
def _finest_gain(tally: Tally, limits: Limits, bins: Bins, place_gaps: bool) -> float:
    """Of a branch for each bin and one for the gaps, which no subset can beat."""
    gaps = tally.criterion.impurity(tally.missing) if place_gaps else 0.0
    return limits.pool_impurity - (branches_impurity(tally, bins) + gaps)


@inlined
def _search_sides(
    tally: Tally,
    limits: Limits,
    place_gaps: bool,
    known: FeatureRows,
    scan: ScanSpace | None,
    way: int,
    best: float,
    candidate: Any,
) -> None:
    """Search once, or with the gaps on the left and then on the right. In a tie the lower cut wins, then the left."""
    for side in range(2 if place_gaps else 1):
        gaps_side = side if place_gaps else UNKNOWN
        clear(tally.left)
        if gaps_side == 0:
            copy(tally.missing, tally.left)
        if scan is not None:
            gain, cut = scan_splits(tally, limits, known.rows, known.entries, known.bins, scan, way, gaps_side, best)
        elif len(known.entries):
            gain, cut = best_cut(tally, limits, known.entries, known.rows, best)
        else:
            gain, cut = best_group(tally, limits, known.bins, way, best)
        if cut != NO_CUT and (gain > candidate["gain"] + limits.tolerance or cut < candidate["low"]):
            candidate["gain"], candidate["low"], candidate["high"] = gain, cut, cut + 1
            candidate["missing_branch"] = gaps_side
            copy(tally.best_left, tally.kept_left)
            best = gain - 2 * limits.tolerance


@inlined
def _two_way_bits(tally: Tally, left: np.ndarray, place_gaps: bool) -> float:
    """Split information times the mass. As in C4.5, gaps that take no side count as one more branch."""
    whole, one_side = tally.criterion.mass(tally.total), tally.criterion.mass(left)
    gaps = 0.0 if place_gaps else tally.criterion.mass(tally.missing)
    return information(one_side, whole) + information(whole - one_side - gaps, whole) + information(gaps, whole)


@inlined
def _release_8_terms(
    tally: Tally, min_leaf: float, node: Any, n_classes: int, known: FeatureRows
) -> tuple[float, float]:
    """C4.5's least side for a cut, and its charge for choosing among the cuts that leave that much."""
    n_known = tally.criterion.size(tally.total) - tally.criterion.size(tally.missing)
    min_side = max(min_leaf, min(SIDE_SHARE * n_known / n_classes, MAX_SIDE_MINIMUM) * JUST_UNDER)
    n_cuts = count_cuts(tally, known.entries, known.rows, min_side)
    n_cuts += count_bin_cuts(tally, known.bins, n_known, min_side) + known.hidden_cuts
    cost = math.log2(n_cuts) * node["mass"] / node["weight"] if n_cuts else math.inf
    return min_side, cost

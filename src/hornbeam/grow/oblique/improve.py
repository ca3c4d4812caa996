"""Replacing a node's split by an oblique one, where that is clearly better."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.choose import Tests, claim_items
from hornbeam.grow.criteria import add_row
from hornbeam.grow.level import Level, tolerance, weight_at
from hornbeam.grow.oblique.coefficients import shorten
from hornbeam.grow.oblique.logistic import NO_COLUMN, LogisticFit, best_new_column, measure_columns, refit, set_pulls
from hornbeam.grow.oblique.plane import N_BINS, Cut, PlaneRows, best_parallel_cut
from hornbeam.grow.parameters import Parameters
from hornbeam.grow.search.chance import chance_unit
from hornbeam.grow.search.tally import N_VECTORS, NO_GAIN, Tally, clear, copy, start_tally
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import LINEAR, UNKNOWN

# Each column after the first must add this many times the gain of a chance split, and this share of the ordinary gain.
PRICE_IN_CHANCE_UNITS = 2.0
PRICE_IN_GAIN = 0.02
FIRST_TILT = 0.5
LAST_HOPEFUL_TILT = 0.2  # smaller tilts only refine a plane that is already worth taking


class Scratch(NamedTuple):
    vectors: np.ndarray  # for a Tally
    lines: np.ndarray  # by place: heights, pulls, and then the chosen columns
    places: np.ndarray  # by place: branches, and an order
    bins: np.ndarray
    system: np.ndarray
    moments: np.ndarray
    planes: np.ndarray  # the logistic plane, the best so far, and a trial
    chosen: np.ndarray  # the columns, in the order of the planes' terms


class ObliqueSearch:
    """A sample's numeric columns, from which oblique splits are made."""

    def __init__(self, sample: Sample, max_terms: int) -> None:
        features = [j for j, feature in enumerate(sample.schema.features) if feature.kind == "number"]
        self.features = np.array(features, np.int64)
        self.max_terms = min(max_terms, len(features))
        self.X = np.empty((len(sample), len(features)))
        for column, j in enumerate(features):
            self.X[:, column] = sample.table.columns[j]

    def improve(self, level: Level, largest: int, class_weight: np.ndarray, rules: Parameters, found: Tests) -> None:
        size, width = self.max_terms + 1, len(class_weight)
        scratch = Scratch(
            np.empty((N_VECTORS, width)),
            np.empty((size + 1, largest)),
            np.empty((2, largest), np.int64),
            np.zeros((N_BINS, width + 1)),
            np.empty((size + 2, size)),
            np.empty((size + 5, len(self.features))),
            np.empty((3, size)),
            np.empty(size - 1, np.int64),
        )
        _improve(level, self.X, self.features, class_weight, rules, scratch, found)


@kernel
def _improve(
    level: Level,
    X: np.ndarray,
    features: np.ndarray,
    class_weight: np.ndarray,
    rules: Parameters,
    scratch: Scratch,
    found: Tests,
) -> None:
    for index in range(len(level.buds)):
        bud = level.buds[index]
        if not bud["n_children"]:
            continue
        start, stop = bud["start"], bud["stop"]
        tally = start_tally(scratch.vectors, rules.criterion, level.stats[index], class_weight)
        price = PRICE_IN_CHANCE_UNITS * chance_unit(tally, rules.criterion, bud) + PRICE_IN_GAIN * bud["gain"]
        price += tolerance(bud)
        if bud["gain"] + price >= bud["impurity"]:
            continue
        rows, weights, target = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.target[start:stop]
        node = PlaneRows(rows, weights, target, scratch.lines[2:], scratch.lines[0, : len(rows)], scratch.bins)
        branch = level.rows.branch[start:stop]
        _tally_split(node, branch, rules.criterion, tally)
        n_terms = _add_columns(X, node, tally, rules, bud, price, scratch)
        if n_terms < 2:
            continue
        plane = scratch.planes[1, : n_terms + 1]
        needed = bud["gain"] + (n_terms - 1) * price
        cut = _polish(node, plane, scratch.planes[2, : n_terms + 1], needed, tally, rules, bud)
        if cut.gain > needed:
            _adopt(X, features, node, plane, cut, bud, scratch, branch, found)


@inlined
def _tally_split(node: PlaneRows, branch: np.ndarray, criterion: int, tally: Tally) -> None:
    clear(tally.pool)
    clear(tally.best_left)
    for place in range(len(branch)):
        add_row(criterion, tally.pool, node.target[place], weight_at(node.weights, place))
        if branch[place] == 0:
            add_row(criterion, tally.best_left, node.target[place], weight_at(node.weights, place))


@jitable
def _add_columns(
    X: np.ndarray, node: PlaneRows, tally: Tally, rules: Parameters, bud: Any, price: float, scratch: Scratch
) -> int:
    """Add columns one by one, for as long as each repays its price. Returns the plane's number of terms."""
    fit = LogisticFit(scratch.lines[1, : len(node.rows)], scratch.system, scratch.moments)
    plane, kept, trial = scratch.planes[0], scratch.planes[1], scratch.planes[2]
    measure_columns(X, node, fit.moments)
    set_pulls(node, tally, rules.criterion, fit.pulls)
    clear(plane)
    refit(node, fit, plane[:1])
    best, best_terms = NO_GAIN, 0
    for n_terms in range(1, len(plane)):
        column = best_new_column(X, node, fit, plane[:n_terms], scratch.chosen[: n_terms - 1])
        if column == NO_COLUMN:
            break
        scratch.chosen[n_terms - 1] = column
        for place in range(len(node.rows)):
            standard = (X[node.rows[place], column] - fit.moments[0, column]) * fit.moments[1, column]
            node.values[n_terms - 1, place] = standard
        refit(node, fit, plane[: n_terms + 1])
        if n_terms == 1:
            continue
        _normalise(plane, trial[: n_terms + 1])
        cut = best_parallel_cut(node, trial[: n_terms + 1], 1.0, tally, rules, bud)
        if cut.gain - n_terms * price <= best + tolerance(bud):
            break
        best, best_terms = cut.gain - n_terms * price, n_terms
        copy(trial, kept)
        kept[0] -= cut.height
        if n_terms + 1 < len(plane):
            set_pulls(node, tally, rules.criterion, fit.pulls)
            refit(node, fit, plane[: n_terms + 1])
    return best_terms


@inlined
def _normalise(plane: np.ndarray, unit: np.ndarray) -> None:
    squares = 0.0
    for i in range(1, len(unit)):
        squares += plane[i] ** 2
    for i in range(len(unit)):
        unit[i] = plane[i] / math.sqrt(squares)


@jitable
def _polish(
    node: PlaneRows, plane: np.ndarray, trial: np.ndarray, needed: float, tally: Tally, rules: Parameters, bud: Any
) -> Cut:
    """Tilt the plane by ever smaller steps while the criterion itself improves. The best cut ends up at height 0."""
    step = FIRST_TILT
    best = best_parallel_cut(node, plane, 0.25, tally, rules, bud)
    plane[0] -= best.height
    # More rows can tell smaller tilts apart.
    for _ in range(int(math.log2(bud["weight"] + 1) + 1e-9) - 1):
        if step < LAST_HOPEFUL_TILT and best.gain <= needed:
            break
        for term in range(1, len(plane)):
            for sign in (1.0, -1.0):
                copy(plane, trial)
                trial[term] += sign * step
                cut = best_parallel_cut(node, trial, 2 * step, tally, rules, bud)
                if cut.gain > best.gain + 1000 * tolerance(bud):
                    best = cut
                    trial[0] -= cut.height
                    _normalise(trial, plane)
                    break
        step /= 2
    return best


@jitable
def _adopt(
    X: np.ndarray,
    features: np.ndarray,
    node: PlaneRows,
    plane: np.ndarray,
    cut: Cut,
    bud: Any,
    scratch: Scratch,
    branch: np.ndarray,
    found: Tests,
) -> None:
    """Write the plane as the node's test, with its terms in column order and the first coefficient positive."""
    n_terms = len(plane) - 1
    terms, exact = found.items[found.n_items[0] :][:n_terms], scratch.planes[2]
    for i in range(n_terms):
        column, rank = scratch.chosen[i], 0
        for j in range(n_terms):
            rank += int(scratch.chosen[j] < column)
        terms[rank]["key"], exact[rank] = column, plane[i + 1] * scratch.moments[1, column]
        if not 0 < abs(exact[rank]) < math.inf:
            return
    flipped, sides = int(exact[0] < 0), scratch.places[0]
    for place in range(len(branch)):
        height = plane[0]
        for i in range(n_terms):
            height += plane[i + 1] * node.values[i, place]
        sides[place] = UNKNOWN if math.isnan(height) else int(height > 0) ^ flipped
    threshold = shorten(X, node.rows, sides, exact, terms, scratch.places[1])
    if math.isnan(threshold):
        return
    for place in range(len(branch)):
        branch[place] = sides[place]
    for i in range(n_terms):
        terms[i]["key"] = features[terms[i]["key"]]
    test = found.tests[bud["first_test"]]
    claim_items(found, test, n_terms)
    test["kind"], test["feature"], test["threshold"] = LINEAR, terms[0]["key"], threshold
    test["score"], bud["gain"] = cut.gain / bud["mass"], cut.gain
    bud["missing_branch"] = UNKNOWN if cut.missing_branch == UNKNOWN else cut.missing_branch ^ flipped

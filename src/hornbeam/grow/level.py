"""The nodes that are growing, and their rows.

Each node owns a run of places, [start, stop), in every array of its level. Its children divide that run among
themselves, so nodes never disturb each other. Only fractional rows, which enter several children, need new arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.criteria import SQUARED_ERROR, impurity, mass, size
from hornbeam.grow.parameters import Parameters
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import TIE

# A node while it grows.
BUD = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("depth", "i8"),
        ("is_open", "i8"),  # whether it may be split
        ("weight", "f8"),
        ("mass", "f8"),
        ("impurity", "f8"),  # times the mass
        ("mean", "f8"),
        ("ceiling", "f8"),  # the least gain among its ancestors, for growing best first
        # The rest describe its split.
        ("gain", "f8"),
        ("first_child", "i8"),
        ("n_children", "i8"),
        ("missing_branch", "i8"),
        ("n_spread", "i8"),  # rows that enter every child
        ("first_test", "i8"),  # its split and then its surrogates, among the TEST records
        ("n_tests", "i8"),
    ]
)
# A split while it grows. Thresholds come last, from the two neighbours of the cut.
TEST = np.dtype(
    [
        ("kind", "i4"),
        ("flipped", "i4"),
        ("feature", "i8"),
        ("low", "i8"),  # a row, for a sorted column; else a code
        ("high", "i8"),
        ("threshold", "f8"),
        ("first_item", "i8"),
        ("n_items", "i8"),
        ("score", "f8"),
    ]
)


class LevelRows(NamedTuple):
    """By place."""

    row: np.ndarray  # in the sample
    weight: np.ndarray  # empty while every row counts once
    target: np.ndarray  # the class's rank among those in the node, or the value less the node's mean
    branch: np.ndarray  # where the node's split sends it
    entries: np.ndarray  # features × places: each sorted column's order within each node


class Labels(NamedTuple):
    values: np.ndarray  # by row of the sample
    class_weight: np.ndarray


class Level(NamedTuple):
    buds: np.ndarray
    stats: np.ndarray  # buds × statistics
    rows: LevelRows


@inlined
def weight_at(weights: np.ndarray, place: int) -> float:
    return weights[place] if len(weights) else 1.0


@inlined
def tolerance(bud: Any) -> float:
    """Gains at this node that differ by no more are tied."""
    return TIE * bud["impurity"]


@kernel
def describe(level: Level, labels: Labels, rules: Parameters, ranks: np.ndarray) -> tuple[int, int]:
    """Fill in each bud's statistics and its rows' targets. Returns the rows in open buds, and in the largest."""
    n_open = largest = 0
    for index in range(len(level.buds)):
        bud, stats = level.buds[index], level.stats[index]
        start, stop = bud["start"], bud["stop"]
        rows, weights, target = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.target[start:stop]
        for place in range(len(rows)):
            target[place] = labels.values[rows[place]]
        if rules.criterion == SQUARED_ERROR:
            _centre(bud, stats, weights, target)
        else:
            _count_classes(stats, weights, target, ranks)
        is_open = weigh(bud, stats, labels.class_weight, rules)
        n_open += len(rows) * is_open
        largest = max(largest, len(rows) * is_open)
    return n_open, largest


@inlined
def weigh(bud: Any, stats: np.ndarray, class_weight: np.ndarray, rules: Parameters) -> bool:
    """Fill in what follows from a bud's statistics, and return whether it is open. Squared error is set beforehand."""
    if rules.criterion != SQUARED_ERROR:
        bud["impurity"] = impurity(rules.criterion, stats, class_weight)
    bud["weight"] = size(rules.criterion, stats)
    bud["mass"] = mass(rules.criterion, stats, class_weight)
    is_open = bud["impurity"] > 0 and bud["depth"] < rules.max_depth and bud["weight"] >= rules.min_split
    bud["is_open"] = is_open
    return is_open


@jitable
def _count_classes(counts: np.ndarray, weights: np.ndarray, target: np.ndarray, ranks: np.ndarray) -> None:
    """Renumbering the classes lets the search spend time only on those that are left in the node."""
    for place in range(len(target)):
        counts[np.uint32(target[place])] += weight_at(weights, place)
    n_present = 0
    for k in range(len(counts)):
        ranks[k] = n_present
        n_present += int(counts[k] > 0)
    if 1 < n_present < len(counts):
        for place in range(len(target)):
            target[place] = ranks[np.uint32(target[place])]


@jitable
def _centre(bud: Any, stats: np.ndarray, weights: np.ndarray, target: np.ndarray) -> None:
    weight = total = lost = 0.0
    is_constant = True
    for place in range(len(target)):
        # Carrying the rounding error along makes the mean the same in any row order.
        term = weight_at(weights, place) * target[place]
        rounded = total + term
        absorbed = rounded - total
        lost += (total - (rounded - absorbed)) + (term - absorbed)
        total = rounded
        weight += weight_at(weights, place)
        is_constant &= target[place] == target[0]
    mean = 0.0 if weight == 0 else target[0] if is_constant else (total + lost) / weight
    total = squares = 0.0
    for place in range(len(target)):
        target[place] -= mean
        total += weight_at(weights, place) * target[place]
        squares += weight_at(weights, place) * target[place] * target[place]
    stats[0], stats[1] = weight, total
    bud["mean"] = mean
    bud["impurity"] = squares - total * total / weight if squares > 0 else 0.0

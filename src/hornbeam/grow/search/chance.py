"""What a split gains by chance alone, so that columns with many categories and oblique splits can be charged for it."""

import math
from typing import Any

from hornbeam.grow.columns.histograms import Bins
from hornbeam.grow.criteria import ENTROPY, SQUARED_ERROR, size
from hornbeam.grow.parameters import JUST_UNDER, Parameters
from hornbeam.grow.search.tally import Tally
from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import SUBSET

# A numeric column's cuts overlap so much that they amount to about this many tries, and it pays nothing for them.
FREE_SPLITS = 8


@inlined
def chance_unit(tally: Tally, criterion: int, bud: Any) -> float:
    """The scale of a chance gain: at most about what a split fixed in advance gains if the target ignores it."""
    if criterion == SQUARED_ERROR:
        return bud["impurity"] / bud["weight"]
    if criterion == ENTROPY:
        return bud["mass"] / bud["weight"] / (2 * math.log(2))
    # The class indicators vary in several directions. This is the mean of those variances, weighted by themselves.
    squares = cubes = 0.0
    for k in range(len(tally.total)):
        share = tally.total[k] * tally.class_weight[k] / bud["mass"]
        squares += share * share
        cubes += share * share * share
    return max(squares - 2 * cubes + squares * squares, 0.0) / bud["impurity"] * bud["mass"] ** 2 / bud["weight"]


@jitable
def category_discount(
    tally: Tally, rules: Parameters, bud: Any, kind: int, n_categories: int, bins: Bins
) -> tuple[float, float]:
    """What to take from the gain of a split of categories, and the share of the rest to trust.

    The best of N chance splits gains up to about 2·ln(N) units. And a split says nothing of a new row whose category
    it has not seen, which happens about as often as a category has a single row (the Good-Turing estimate).
    """
    count = len(bins.codes)
    log_splits = (count - 1) * math.log(2) if kind == SUBSET else math.log(count)
    cost = 2 * max(log_splits - math.log(FREE_SPLITS), 0.0) * chance_unit(tally, rules.criterion, bud)
    lone = known = 0.0
    for i in range(count if kind == SUBSET else 0):
        rows = size(rules.criterion, bins.stats[i, : len(tally.total)])
        lone += rows if rows * JUST_UNDER <= 1 else 0.0
        known += rows
    unseen = min(lone / known, 1 - count / n_categories) if lone else 0.0
    return rules.category_penalty * cost, (1 - unseen) ** rules.category_penalty

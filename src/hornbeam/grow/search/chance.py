"""Charging a column with many categories for what its splits gain by chance alone."""

import math
from typing import Any

from hornbeam.grow.columns.histograms import Bins
from hornbeam.grow.parameters import JUST_UNDER, Parameters
from hornbeam.grow.search.candidate import SUBSET
from hornbeam.grow.search.tally import Tally
from hornbeam.runtime.jit import jitable

# A numeric column's cuts overlap so much that they amount to about this many tries, and it pays nothing for them.
FREE_SPLITS = 8


@jitable
def category_discount(
    tally: Tally, parameters: Parameters, node: Any, kind: int, n_categories: int, bins: Bins
) -> tuple[float, float]:
    """What to take from the gain of a split of categories, and the share of the rest to trust.

    The best of N chance splits gains up to about 2·ln(N) units. And a split says nothing of a new row whose category
    it has not seen, which happens about as often as a category has a single row (the Good-Turing estimate).
    """
    count = len(bins.codes)
    log_splits = (count - 1) * math.log(2) if kind == SUBSET else math.log(count)
    cost = 2 * max(log_splits - math.log(FREE_SPLITS), 0.0) * tally.criterion.chance_unit(node, tally.total)
    lone = known = 0.0
    for i in range(count if kind == SUBSET else 0):
        rows = tally.criterion.size(bins.sums[i, : len(tally.total)])
        lone += rows if rows * JUST_UNDER <= 1 else 0.0
        known += rows
    unseen = min(lone / known, 1 - count / n_categories) if lone else 0.0
    return parameters.category_penalty * cost, (1 - unseen) ** parameters.category_penalty

"""Which feature's split a node takes."""

from typing import Any

import numpy as np

from hornbeam.grow.criteria import BEST_GAIN, BEST_RATIO, RELEASE_8
from hornbeam.grow.level import tolerance
from hornbeam.grow.parameters import Parameters
from hornbeam.grow.search.tally import NO_GAIN
from hornbeam.runtime.jit import jitable
from hornbeam.tree.arrays import MULTIWAY

NO_FEATURE = -1
# C4.5 lets a feature compete whose gain per row falls this far short of the mean.
MEAN_GAIN_SLACK = 1e-3
# And it takes a gain ratio up to this for none.
LEAST_RATIO = 1e-6


@jitable
def select(candidates: np.ndarray, info: np.ndarray, bud: Any, rules: Parameters) -> tuple[int, float]:
    """The feature, or NO_FEATURE if the node stays a leaf, and its score: gain per row, or gain ratio."""
    least_gain = NO_GAIN
    if rules.selection != BEST_GAIN and rules.selection != BEST_RATIO:
        slack = MEAN_GAIN_SLACK * bud["mass"] if rules.selection == RELEASE_8 else tolerance(bud)
        least_gain = mean_gain(candidates, info, rules) - slack
    chosen, best = NO_FEATURE, LEAST_RATIO if rules.selection == RELEASE_8 else NO_GAIN
    for feature in range(len(candidates)):
        gain = candidates[feature]["gain"]
        if gain > least_gain:
            unit = bud["mass"] if rules.selection == BEST_GAIN else candidates[feature]["split_bits"]
            if unit > 0 and gain - tolerance(bud) > best * unit:
                chosen, best = feature, gain / unit
    if chosen == NO_FEATURE:
        return chosen, 0.0
    score, gain = max(best, 0.0), max(candidates[chosen]["gain"], 0.0)
    return chosen if score >= rules.min_score and gain >= rules.min_decrease else NO_FEATURE, score


@jitable
def mean_gain(candidates: np.ndarray, info: np.ndarray, rules: Parameters) -> float:
    """Over the features that offer a split, less C4.5's many-valued ones. Infinite if there are none."""
    total, count = 0.0, 0
    for feature in range(len(candidates)):
        if candidates[feature]["gain"] > NO_GAIN:
            is_many_valued = candidates[feature]["kind"] == MULTIWAY and info[feature]["n_values"] >= rules.many_valued
            if rules.selection != RELEASE_8 or not is_many_valued:
                total += candidates[feature]["gain"]
                count += 1
    return total / count if count else np.inf

"""Which feature's split a node takes."""

from typing import Any

import numpy as np

from hornbeam.grow.level import tolerance
from hornbeam.grow.parameters import BEST_GAIN, BEST_RATIO, RELEASE_8, Parameters
from hornbeam.grow.search.candidate import MULTIWAY, NO_GAIN
from hornbeam.runtime.jit import jitable

NO_FEATURE = -1
# C4.5 lets a feature compete whose gain per row falls this far short of the mean.
MEAN_GAIN_SLACK = 1e-3
# And it takes a gain ratio up to this for none.
LEAST_RATIO = 1e-6


@jitable
def select(candidates: np.ndarray, info: np.ndarray, node: Any, parameters: Parameters) -> tuple[int, float]:
    """The feature, or NO_FEATURE if the node stays a leaf, and its score: gain per row, or gain ratio."""
    least_gain = least_competing_gain(candidates, info, node, parameters)
    chosen, best = NO_FEATURE, LEAST_RATIO if parameters.selection == RELEASE_8 else NO_GAIN
    for feature in range(len(candidates)):
        gain = candidates[feature]["gain"]
        if gain > least_gain:
            unit = node["mass"] if parameters.selection == BEST_GAIN else candidates[feature]["split_bits"]
            if unit > 0 and gain - tolerance(node) > best * unit:
                chosen, best = feature, gain / unit
    if chosen == NO_FEATURE:
        return chosen, 0.0
    score, gain = max(best, 0.0), max(candidates[chosen]["gain"], 0.0)
    return chosen if score >= parameters.min_score and gain >= parameters.min_decrease else NO_FEATURE, score


@jitable
def least_competing_gain(candidates: np.ndarray, info: np.ndarray, node: Any, parameters: Parameters) -> float:
    """For filtered ratios, just under the mean gain of the features that offer a split, less C4.5's many-valued."""
    if parameters.selection == BEST_GAIN or parameters.selection == BEST_RATIO:
        return NO_GAIN
    total, count = 0.0, 0
    for feature in range(len(candidates)):
        if candidates[feature]["gain"] > NO_GAIN:
            is_many_valued = (
                candidates[feature]["kind"] == MULTIWAY and info[feature]["n_values"] >= parameters.many_valued
            )
            if parameters.selection != RELEASE_8 or not is_many_valued:
                total += candidates[feature]["gain"]
                count += 1
    slack = MEAN_GAIN_SLACK * node["mass"] if parameters.selection == RELEASE_8 else tolerance(node)
    return total / count - slack if count else np.inf

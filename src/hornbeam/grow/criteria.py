"""Impurity, as a function of a set of rows' statistics.

For classes the statistics are each class's weight. For squared error they are the weight and the weighted sum of the
targets, which are centred on the node's mean.
"""

import math

import numpy as np

from hornbeam.runtime.jit import inlined, kernel

GINI = 0
ENTROPY = 1
SQUARED_ERROR = 2

# How the features' best splits compete.
BEST_GAIN = 0
BEST_RATIO = 1
FILTERED_RATIO = 2
RELEASE_8 = 3

CRITERIA = {
    "gain": (ENTROPY, BEST_GAIN),
    "gain_ratio": (ENTROPY, BEST_RATIO),
    "filtered_gain_ratio": (ENTROPY, FILTERED_RATIO),
    "entropy": (ENTROPY, BEST_GAIN),
    "gini": (GINI, BEST_GAIN),
    "squared_error": (SQUARED_ERROR, BEST_GAIN),
}


@inlined
def add_row(criterion: int, stats: np.ndarray, target: float, weight: float) -> None:
    if criterion == SQUARED_ERROR:
        stats[0] += weight
        stats[1] += weight * target
    else:
        stats[int(target)] += weight


@inlined
def size(criterion: int, stats: np.ndarray) -> float:
    """The number of rows, which size limits count."""
    if criterion == SQUARED_ERROR:
        return stats[0]
    total = 0.0
    for k in range(len(stats)):
        total += stats[k]
    return total


@inlined
def mass(criterion: int, stats: np.ndarray, class_weight: np.ndarray) -> float:
    """The number of rows after class weights, which scores count."""
    if criterion == SQUARED_ERROR:
        return stats[0]
    total = 0.0
    for k in range(len(stats)):
        total += stats[k] * class_weight[k]
    return total


@inlined
def information(part: float, whole: float) -> float:
    """One term of an entropy in bits, times `whole`."""
    return part * math.log2(whole / part) if 0 < part < whole else 0.0


@inlined
def impurity(criterion: int, stats: np.ndarray, class_weight: np.ndarray) -> float:
    """Impurity times mass. Squared error leaves out the sum of squared targets, which cancels in every gain."""
    if criterion == SQUARED_ERROR:
        return -stats[1] * stats[1] / stats[0] if stats[0] > 0 else 0.0
    if criterion == GINI:
        # Summing over pairs of classes avoids the cancellation in 1 - Σp².
        pairs = earlier = 0.0
        for k in range(len(stats)):
            part = stats[k] * class_weight[k]
            pairs += part * earlier
            earlier += part
        return 2 * pairs / earlier if earlier > 0 else 0.0
    whole = mass(criterion, stats, class_weight)
    bits = 0.0
    for k in range(len(stats)):
        bits += information(stats[k] * class_weight[k], whole)
    return bits


def impurities(criterion: int, stats: np.ndarray, class_weight: np.ndarray | None = None) -> np.ndarray:
    """`impurity` of each row of `stats`."""
    result = np.empty(len(stats))
    class_weight = np.ones(stats.shape[1]) if class_weight is None else class_weight
    _fill_impurities(criterion, np.array(stats, np.float64, order="C"), np.array(class_weight, np.float64), result)
    return result


@kernel
def _fill_impurities(criterion: int, stats: np.ndarray, class_weight: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(stats)):
        result[i] = impurity(criterion, stats[i], class_weight)

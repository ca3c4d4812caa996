"""The textbooks' measures of a column of classes, and of a feature against it. Logarithms are base 2.

Each distinct value of `x` is a branch. Rows that lack `x` are treated as in C4.5: the scores are those of the other
rows, the gain is scaled by their share, and the split information counts the gaps as one more branch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.data.dashes import warn_of_dash
from hornbeam.data.features import learn_levels
from hornbeam.data.sources import name_of, open_column
from hornbeam.errors import HornbeamError
from hornbeam.objectives.base.class_criterion import ENTROPY, GINI, impurities
from hornbeam.runtime import jit

MAX_CELLS = 200_000_000


def entropy(y: Any = None, *, counts: Any = None) -> float:
    """H(y), of a column of classes, or of each class's `counts` or share, such as [8, 9]."""
    return _mean_impurity(ENTROPY, _class_counts(y, counts)[None])


def gini(y: Any = None, *, counts: Any = None) -> float:
    """1 - Σp², of a column of classes, or of each class's `counts` or share, such as [8, 9]."""
    return _mean_impurity(GINI, _class_counts(y, counts)[None])


def conditional_entropy(x: Any, y: Any) -> float:
    """H(y | x)."""
    return _mean_impurity(ENTROPY, _cross_table(x, y)[:-1])


def gini_index(x: Any, y: Any) -> float:
    """The mean Gini impurity of `y` over the values of `x`."""
    return _mean_impurity(GINI, _cross_table(x, y)[:-1])


def information_gain(x: Any, y: Any) -> float:
    """H(y) - H(y | x)."""
    return _gain(_cross_table(x, y))


def gain_ratio(x: Any, y: Any) -> float:
    """The information gain over H(x); 0 if `x` is constant."""
    table = _cross_table(x, y)
    split_information = _mean_impurity(ENTROPY, table.sum(axis=1)[None])
    return _gain(table) / split_information if split_information else 0.0


def _gain(table: np.ndarray) -> float:
    known = table[:-1]
    fall = _mean_impurity(ENTROPY, known.sum(axis=0)[None]) - _mean_impurity(ENTROPY, known)
    return max(fall, 0.0) * float(known.sum() / table.sum())


def _mean_impurity(criterion: int, counts: np.ndarray) -> float:
    if counts.size > 100_000:
        jit.expect(counts.size * 1e-6)
    return float(impurities(criterion, counts).sum() / (counts.sum() or 1))


def _class_counts(y: Any, counts: Any) -> np.ndarray:
    if (y is None) == (counts is None):
        raise HornbeamError("Pass either y, a column of classes, or counts, such as counts=[8, 9].")
    if counts is None:
        return np.bincount(_labels(y))
    try:
        numbers = np.array(list(counts.values() if isinstance(counts, Mapping) else counts))
        numbers = numbers.astype(np.float64) if numbers.dtype.kind in "iufO" else np.empty(0)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.ndim != 1 or not (np.isfinite(numbers) & (numbers >= 0)).all() or not numbers.any():
        raise HornbeamError("counts must hold a finite number of 0 or more for each class, and not only zeros.")
    return np.ldexp(numbers, -np.frexp(numbers.max())[1])  # which changes no digit, and keeps squares in range


def _labels(y: Any) -> np.ndarray:
    codes = learn_levels(open_column(y, "y").as_levels(), np.float64)[1]
    if len(codes) == 0:
        raise HornbeamError("y has no rows.")
    if np.isnan(codes).any():
        raise HornbeamError(f"y has a gap (null or NaN) in row {np.isnan(codes).argmax()}.")
    return codes.astype(np.intp)


def _cross_table(x: Any, y: Any) -> np.ndarray:
    """Rows by value of x and by class. The last line is for gaps in x."""
    labels = _labels(y)
    values, codes = learn_levels(open_column(x, "x").as_levels(), np.float64)
    warn_of_dash(name_of(x, "x"), values)
    if len(codes) != len(labels):
        raise HornbeamError(f"x has {len(codes):,} rows, but y has {len(labels):,}.")
    shape = len(values) + 1, int(labels.max()) + 1
    if shape[0] * shape[1] > MAX_CELLS:
        raise HornbeamError(f"x has {len(values):,} values and y {shape[1]:,}: too many pairs to count. Group them.")
    cells = np.nan_to_num(codes, nan=len(values)).astype(np.intp) * shape[1] + labels
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

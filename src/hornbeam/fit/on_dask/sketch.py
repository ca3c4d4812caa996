"""A column's distribution in a bounded number of points, which merge across partitions."""

from typing import NamedTuple

import numpy as np

LEVELLING_STEPS = 12


class Sketch(NamedTuple):
    """Every distinct value, if there are few enough. Otherwise each point also stands for those just below it."""

    values: np.ndarray  # rising
    weights: np.ndarray


EMPTY = Sketch(np.empty(0), np.empty(0))


def sketch_of(column: np.ndarray, weights: np.ndarray, size: int) -> Sketch:
    """`weights` is empty if every row counts once."""
    column = np.asarray(column, np.float64)
    order = np.argsort(column) if len(weights) else None
    values = np.sort(column) if order is None else column[order]
    n_known = int(np.searchsorted(values, np.nan))
    if n_known == 0:
        return EMPTY
    is_last = np.append(values[: n_known - 1] != values[1:n_known], True)
    if order is not None:
        lasts = np.flatnonzero(is_last)
        return thinned(Sketch(values[lasts], np.add.reduceat(weights[order[:n_known]], _firsts(lasts))), size)
    # Values that are all distinct weigh the same, so their quantiles are evenly spaced.
    lasts = np.arange(1, size + 1) * n_known // size - 1 if n_known > size and is_last.all() else is_last.nonzero()[0]
    return thinned(Sketch(values[lasts], np.diff(lasts, prepend=-1.0)), size)


def merge_sketches(sketches: list[Sketch], size: int) -> Sketch:
    values, weights = map(np.concatenate, zip(*sketches, strict=True))
    return sketch_of(values, weights, size)


def thinned(sketch: Sketch, size: int) -> Sketch:
    """At most `size` points of about equal weight. A very common value takes one, and leaves the rest to the others."""
    if len(sketch.values) <= size:
        return sketch
    levelled = sketch.weights
    for _ in range(LEVELLING_STEPS):
        step = levelled.sum() / size
        if levelled.max() <= 1.1 * step:
            break
        levelled = np.minimum(levelled, step)
    below = np.cumsum(levelled)
    quantiles = np.searchsorted(below, below[-1] * np.arange(1, size) / size)
    lasts = np.unique(np.append(quantiles, len(below) - 1))
    return Sketch(sketch.values[lasts], np.add.reduceat(sketch.weights, _firsts(lasts)))


def _firsts(lasts: np.ndarray) -> np.ndarray:
    return np.append(0, lasts[:-1] + 1)

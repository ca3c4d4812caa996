"""Proposing planes by logistic regression on the side that each row would rather take."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.grow.oblique.plane import PlaneRows
from hornbeam.grow.search.tally import Tally
from hornbeam.objectives.base.criterion import clear, weight_at
from hornbeam.runtime.jit import inlined, jitable

NEWTON_STEPS = 3  # each fit starts from the last
RIDGE = 0.1  # in rows; it keeps the plane finite where the sides separate
NO_COLUMN = -1


class LogisticFit(NamedTuple):
    pulls: np.ndarray  # by place: how much the row gains on the right, or loses if negative
    system: np.ndarray  # the Hessian's Cholesky factor, and then two lines of scratch
    moments: np.ndarray  # by column: its mean, 1 / its deviation (0 if unusable), and then scratch


@jitable
def set_pulls(run: PlaneRows, tally: Tally, pulls: np.ndarray) -> None:
    """What each row would gain on the right of the split whose left is `tally.best_left`."""
    for k in range(len(tally.left)):
        tally.left[k], tally.right[k] = tally.best_left[k], tally.pool[k] - tally.best_left[k]
    tally.criterion.preferences(tally.left, tally.right, run.rows, pulls)
    rows = total = 0.0
    for place in range(len(pulls)):
        pulls[place] *= weight_at(run.rows.weights, place)
        rows += weight_at(run.rows.weights, place)
        total += abs(pulls[place])
    for place in range(len(pulls)):
        pulls[place] *= rows / total


@jitable
def measure_columns(X: np.ndarray, run: PlaneRows, allowed: np.ndarray, moments: np.ndarray) -> None:
    """A column that is constant in the node, holds an infinity or is not `allowed` is unusable."""
    mean, inverse, weight, spread = moments[0], moments[1], moments[2], moments[3]
    for line in range(4):
        clear(moments[line])
    for place in range(len(run.numbers)):
        row, own = X[run.numbers[place]], weight_at(run.rows.weights, place)
        for j in range(len(row)):
            weight[j] += 0.0 if math.isnan(row[j]) else own
            mean[j] += 0.0 if math.isnan(row[j]) else own * row[j]
    for j in range(len(mean)):
        mean[j] /= weight[j]
    for place in range(len(run.numbers)):
        row, own = X[run.numbers[place]], weight_at(run.rows.weights, place)
        for j in range(len(row)):
            spread[j] += own * _centred(row[j], mean[j], 1.0) ** 2
    for j in range(len(mean)):
        deviation = math.sqrt(spread[j] / weight[j])
        inverse[j] = 1 / deviation if allowed[j] and 1e-12 * abs(mean[j]) < deviation < math.inf else 0.0


@jitable
def fit_plane(run: PlaneRows, fit: LogisticFit, plane: np.ndarray) -> None:
    """Newton's method from the plane given. A gap counts as the column's mean."""
    size = len(plane)
    factor, gradient, point = fit.system, fit.system[-2, :size], fit.system[-1, :size]
    for _ in range(NEWTON_STEPS):
        for i in range(size):
            clear(factor[i])
            factor[i, i] = RIDGE
            gradient[i] = -RIDGE * plane[i]
        for place in range(len(run.numbers)):
            residual, curvature = _row_terms(run, fit.pulls[place], plane, place, point)
            for i in range(size):
                gradient[i] += residual * point[i]
                for j in range(i + 1):
                    factor[i, j] += curvature * point[i] * point[j]
        _factorise(factor, size)
        _solve_lower(factor, gradient)
        # A step that promises more than there are rows to gain has left the region where the quadratic holds.
        promise = 0.0
        for i in range(size):
            promise += gradient[i] ** 2
        damping = min(1.0, math.sqrt(_total_pull(fit.pulls) / promise))
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                gradient[i] -= factor[j, i] * gradient[j]
            gradient[i] /= factor[i, i]
            plane[i] += damping * gradient[i]


@jitable
def best_new_column(X: np.ndarray, run: PlaneRows, fit: LogisticFit, plane: np.ndarray, chosen: np.ndarray) -> int:
    """The column that the score test expects to improve the plane most, or NO_COLUMN. `fit_plane` must have run."""
    size = len(plane)
    mean, inverse, gradient, own, cross = (
        fit.moments[0],
        fit.moments[1],
        fit.moments[2],
        fit.moments[3],
        fit.moments[5:],
    )
    standard, point = fit.moments[4], fit.system[-1, :size]
    for line in range(2, len(fit.moments)):
        clear(fit.moments[line])
    for place in range(len(run.numbers)):
        residual, curvature = _row_terms(run, fit.pulls[place], plane, place, point)
        row = X[run.numbers[place]]
        for j in range(len(row)):
            standard[j] = _centred(row[j], mean[j], inverse[j])
            gradient[j] += residual * standard[j]
            own[j] += curvature * standard[j] * standard[j]
        for i in range(size):
            for j in range(len(row)):
                cross[i, j] += curvature * point[i] * standard[j]
    for i in range(len(chosen)):
        gradient[chosen[i]] = 0.0
    best, column = 1e-9, NO_COLUMN
    for j in range(len(mean)):
        for i in range(size):
            point[i] = cross[i, j]
        _solve_lower(fit.system, point)
        unexplained = own[j] + RIDGE
        for i in range(size):
            unexplained -= point[i] ** 2
        score = gradient[j] ** 2 / max(unexplained, RIDGE)
        if inverse[j] > 0 and score > best * (1 + 1e-6):
            best, column = score, j
    return column


@inlined
def _total_pull(pulls: np.ndarray) -> float:
    total = 0.0
    for place in range(len(pulls)):
        total += abs(pulls[place])
    return total


@inlined
def _centred(value: float, mean: float, scale: float) -> float:
    return 0.0 if math.isnan(value) else (value - mean) * scale


@inlined
def _row_terms(run: PlaneRows, pull: float, plane: np.ndarray, place: int, point: np.ndarray) -> tuple[float, float]:
    """The row's residual and curvature. Its coordinates, after a leading 1, go in `point`."""
    point[0] = 1.0
    height = plane[0]
    for i in range(1, len(plane)):
        point[i] = _centred(run.values[i - 1, place], 0.0, 1.0)
        height += plane[i] * point[i]
    chance = 1 / (1 + math.exp(-max(height, -40.0)))
    return max(pull, 0.0) - abs(pull) * chance, abs(pull) * chance * (1 - chance)


@inlined
def _factorise(matrix: np.ndarray, size: int) -> None:
    for i in range(size):
        for j in range(i + 1):
            for k in range(j):
                matrix[i, j] -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = math.sqrt(max(matrix[i, j], RIDGE)) if i == j else matrix[i, j] / matrix[j, j]


@inlined
def _solve_lower(factor: np.ndarray, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        for j in range(i):
            vector[i] -= factor[i, j] * vector[j]
        vector[i] /= factor[i, i]

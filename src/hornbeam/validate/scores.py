"""How well predictions match true values, by scikit-learn's definitions.

Every score is worked out from a few sums, and the sums of two parts of a table add up to those of the whole. So one
formula serves rows in memory, folds and Dask partitions. A row counts for its weight.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.schema import Value


@dataclass(frozen=True)
class Spread:
    """Weighted values' mean and squares about it. A constant keeps a spread of exactly zero, however it is divided."""

    weight: float = 0.0
    mean: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> Self:
        mean = values[0] + np.average(values - values[0], weights=weights)
        return cls(float(weights.sum()), float(mean), float((values - mean) ** 2 @ weights))

    def __add__(self, other: Self) -> Self:
        """By Chan, Golub and LeVeque's update."""
        share, step = other.weight / (self.weight + other.weight or 1.0), other.mean - self.mean
        squares = self.squares + other.squares + step * step * self.weight * share
        return type(self)(self.weight + other.weight, self.mean + step * share, squares)

    @property
    def variance(self) -> float:
        return self.squares / self.weight


class ClassFigures(NamedTuple):
    precision: float  # NaN if the class is never predicted
    recall: float  # NaN if it never occurs
    rows: float


@dataclass(frozen=True)
class ClassScores:
    """A classifier's scores. `confusion` holds the weight of each pair of actual and predicted classes that occurs."""

    n_rows: int = 0
    confusion: dict[tuple[Value, Value], float] = field(default_factory=dict)

    @classmethod
    def of(cls, actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray, labels: list[Value]) -> Self:
        """From each row's indices into `labels`."""
        pairs, pair_of_row = np.unique((actual * len(labels) + predicted).astype(np.int64), return_inverse=True)
        names = ((labels[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist())
        return cls(len(actual), dict(zip(names, np.bincount(pair_of_row, weights).tolist(), strict=True)))

    def __add__(self, other: Self) -> Self:
        sums = {pair: self.confusion.get(pair, 0.0) + weight for pair, weight in other.confusion.items()}
        return type(self)(self.n_rows + other.n_rows, self.confusion | sums)

    @property
    def weight(self) -> float:
        return math.fsum(self.confusion.values())

    @property
    def accuracy(self) -> float:
        right = math.fsum(weight for (actual, predicted), weight in self.confusion.items() if actual == predicted)
        return _share(right, self.weight)

    score = accuracy

    def by_class(self, known: tuple[Value, ...] = ()) -> dict[Value, ClassFigures]:
        """For the `known` classes, and then any others in order."""
        actuals: dict[Value, float] = defaultdict(float)
        guesses: dict[Value, float] = defaultdict(float)
        for (actual, predicted), weight in self.confusion.items():
            actuals[actual] += weight
            guesses[predicted] += weight
        hits = {label: self.confusion.get((label, label), 0.0) for label in (*known, *sorted(actuals | guesses))}
        return {c: ClassFigures(_share(n, guesses[c]), _share(n, actuals[c]), actuals[c]) for c, n in hits.items()}

    def reweighted(self, class_weight: Mapping[Value, float]) -> Self:
        """With each row also counted by its true class's weight."""
        confusion = {pair: weight * class_weight.get(pair[0], 1.0) for pair, weight in self.confusion.items()}
        return replace(self, confusion=confusion)


@dataclass(frozen=True)
class RegressionScores:
    """A regression tree's scores, from the sums of its absolute errors, squared errors and deviances."""

    n_rows: int = 0
    target: Spread = Spread()
    absolute: float = 0.0
    squared: float = 0.0
    total_deviance: float = 0.0

    @classmethod
    def of(cls, actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray, deviances: np.ndarray) -> Self:
        errors = np.abs(actual - predicted)
        sums = (float(losses @ weights) for losses in (errors, errors**2, deviances))
        return cls(len(actual), Spread.of(actual, weights), *sums)

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: sums + getattr(other, name) for name, sums in vars(self).items()})

    @property
    def weight(self) -> float:
        return self.target.weight

    @property
    def r2(self) -> float:
        """NaN for a single row."""
        return explained(self.squared, self.target.squares) if self.n_rows > 1 else math.nan

    score = r2

    @property
    def rmse(self) -> float:
        return math.sqrt(self.squared / self.weight)

    @property
    def mae(self) -> float:
        return self.absolute / self.weight

    @property
    def deviance(self) -> float:
        """The mean of the tree's own loss: Poisson or gamma deviance, or squared or absolute error."""
        return self.total_deviance / self.weight


TreeScores = ClassScores | RegressionScores


def explained(loss: float, loss_of_a_constant: float) -> float:
    """R², or D² for another loss. Where a constant loses nothing, 1 if every prediction is right, and else 0."""
    return 1 - loss / loss_of_a_constant if loss_of_a_constant else float(loss == 0)


def expected(predicted: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """What to compare with the target: a rate predicts a count. An empty `exposure` is one unit for each row."""
    return predicted * exposure if len(exposure) else predicted


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan

"""How well predictions match true values, by scikit-learn's definitions.

Every score is worked out from a few sums, and the sums of two parts of a table add up to those of the whole. So one
formula serves rows in memory, folds and Dask partitions. A row counts for its weight.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.table import group_by
from hornbeam.objectives.base.class_losses import LEAST_PROBABILITY
from hornbeam.tree.decision import Decision
from hornbeam.validate.roc import Roc, summed_by

Confusion = dict[tuple[Value, Value], float]  # the weight of the rows with each actual and predicted class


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


class Guess(NamedTuple):
    """One class given to every row, and its accuracy or mean cost."""

    label: Value
    score: float


class Cases(NamedTuple):
    """Rows, or pools of rows that have one class and got one answer."""

    actual: np.ndarray  # an index into the labels, which start with the model's classes
    answer: np.ndarray  # an index into the predictions and probabilities
    weights: np.ndarray
    squares: np.ndarray  # of the rows' weights, summed

    @classmethod
    def of_rows(cls, actual: np.ndarray, weights: np.ndarray) -> Self:
        """Each with an answer of its own."""
        return cls(actual.astype(np.intp), np.arange(len(actual)), weights, weights**2)


@dataclass(frozen=True)
class ClassScores:
    """A classifier's scores. `confusion` holds the weight of each pair of actual and predicted classes that occurs."""

    n_rows: int = 0
    confusion: Confusion = field(default_factory=dict)
    nats: float = 0.0  # the sum of the log losses
    rocs: dict[int, Roc] = field(default_factory=dict, repr=False)  # by the index of a class, against all the others
    classes: tuple[Value, ...] = ()  # the model's
    event: Value | None = None
    decision: Decision = field(default_factory=Decision, repr=False)

    def counting(
        self,
        cases: Cases,
        labels: list[Value],
        predicted: np.ndarray,
        probabilities: np.ndarray | None = None,
        ranked: Collection[int] = (),
    ) -> Self:
        """The scores of these cases, with a `Roc` for the event and for the `ranked` classes."""
        actual, answer, weights, _ = cases
        confusion, n_classes = _confusion(actual, predicted[answer], weights, labels), len(self.classes)
        if probabilities is None:
            return replace(self, confusion=confusion, nats=math.nan)
        given = probabilities[answer, np.minimum(actual, n_classes - 1)] * (actual < n_classes)
        nats = 0.0 - np.log(np.maximum(given, LEAST_PROBABILITY)) @ weights
        ranked = {*ranked, *([] if self.event is None else [self.classes.index(self.event)])}
        return replace(self, confusion=confusion, nats=float(nats), rocs=_rocs(cases, probabilities, ranked))

    def __add__(self, other: Self) -> Self:
        confusion = {pair: self.confusion.get(pair, 0.0) + weight for pair, weight in other.confusion.items()}
        return replace(
            self,
            n_rows=self.n_rows + other.n_rows,
            confusion=self.confusion | confusion,
            nats=self.nats + other.nats,
            rocs=other.rocs | self.rocs | {k: roc + other.rocs[k] for k, roc in self.rocs.items() if k in other.rocs},
        )

    @property
    def weight(self) -> float:
        return math.fsum(self.confusion.values())

    @property
    def accuracy(self) -> float:
        right = math.fsum(weight for (actual, predicted), weight in self.confusion.items() if actual == predicted)
        return _share(right, self.weight)

    score = accuracy

    @property
    def log_loss(self) -> float:
        """In nats. No probability counts as less than one in a million."""
        return _share(self.nats, self.weight)

    @property
    def auc(self) -> float:
        """Of the event against all other classes. NaN without an event, or without rows of both kinds."""
        roc = None if self.event is None else self.rocs.get(self.classes.index(self.event))
        return roc.auc if roc else math.nan

    @property
    def commonest(self) -> Guess:
        """The class with the most weight in these rows, and the accuracy of always guessing it."""
        label, figures = max(self.by_class(self.classes).items(), key=lambda item: item[1].rows)
        return Guess(label, _share(figures.rows, self.weight))

    @property
    def mean_cost(self) -> float:
        """By the model's `costs`. A mistake that they do not name costs 1."""
        return self._mean_cost(self.confusion)

    @property
    def cheapest(self) -> Guess:
        """The class that costs least to give to all these rows, and its mean cost."""
        by_class = self.by_class().items()
        costs = (self._mean_cost({(actual, label): own.rows for actual, own in by_class}) for label in self.classes)
        return min(map(Guess, self.classes, costs), key=lambda guess: guess.score)

    def _mean_cost(self, confusion: Confusion) -> float:
        costs, index = self._costs
        total = math.fsum(
            weight * (costs[index[actual], index[predicted]] if actual in index else 1.0)
            for (actual, predicted), weight in confusion.items()
        )
        return _share(total, math.fsum(confusion.values()))

    @cached_property
    def _costs(self) -> tuple[np.ndarray, dict[Value, int]]:
        return self.decision.cost_table(len(self.classes)), {label: k for k, label in enumerate(self.classes)}

    def by_class(self, known: tuple[Value, ...] = ()) -> dict[Value, ClassFigures]:
        """For the `known` classes, and then any others in order."""
        actuals: dict[Value, float] = defaultdict(float)
        guesses: dict[Value, float] = defaultdict(float)
        for (actual, predicted), weight in self.confusion.items():
            actuals[actual] += weight
            guesses[predicted] += weight
        hits = {label: self.confusion.get((label, label), 0.0) for label in (*known, *sorted(actuals | guesses))}
        return {c: ClassFigures(_share(n, guesses[c]), _share(n, actuals[c]), actuals[c]) for c, n in hits.items()}

    def weighted_accuracy(self, class_weight: Mapping[Value, float]) -> float:
        """With each row also counted by its true class's weight."""
        confusion = {pair: weight * class_weight.get(pair[0], 1.0) for pair, weight in self.confusion.items()}
        return replace(self, confusion=confusion).accuracy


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


def _confusion(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray, labels: list[Value]) -> Confusion:
    pairs, sums = summed_by(actual * len(labels) + predicted, weights)
    names = ((labels[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist())
    return dict(zip(names, sums.tolist(), strict=True))


def _rocs(cases: Cases, probabilities: np.ndarray, ranked: Collection[int]) -> dict[int, Roc]:
    """The cases are summed by answer first, so that many classes do not each go through them all."""

    def sums(places: np.ndarray | slice) -> np.ndarray:
        return np.array(
            [np.bincount(cases.answer[places], each[places], len(probabilities)) for each in cases[2:]], float
        )

    whole, places_of, rocs = sums(slice(None)), dict(group_by(cases.actual)), {}
    for k in ranked:
        own = sums(places_of.get(k, slice(0)))
        rocs[k] = Roc.of(probabilities[:, k], *own, *np.maximum(whole - own, 0.0))
    return rocs


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan

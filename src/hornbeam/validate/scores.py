"""How well predictions match true values, by scikit-learn's definitions.

Every score is worked out from a few sums, and the sums of two parts of a table add up to those of the whole. So one
formula serves rows in memory, folds and Dask partitions. A row counts for its weight.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.objectives.classes import LEAST_PROBABILITY
from hornbeam.tree.decision import Decision

Tally = dict[tuple[Value, Any], float]  # the weight of the rows with each actual class and answer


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


@dataclass(frozen=True)
class ClassScores:
    """A classifier's scores. `confusion` holds the weight of each pair of actual and predicted classes that occurs.

    Probabilities are tallied by value, not by leaf, since a row that is shared among leaves gets a mix of theirs.
    """

    n_rows: int = 0
    confusion: Tally = field(default_factory=dict)
    own_probabilities: Tally = field(default_factory=dict, repr=False)  # of each row's actual class
    event_probabilities: Tally = field(default_factory=dict, repr=False)
    classes: tuple[Value, ...] = ()  # the model's
    event: Value | None = None
    decision: Decision = field(default_factory=Decision, repr=False)

    def counting(
        self,
        actual: np.ndarray,
        predicted: np.ndarray,
        weights: np.ndarray,
        labels: list[Value],
        probabilities: np.ndarray | None = None,
    ) -> Self:
        """The scores of these rows, from their indices into `labels`, which start with the model's classes."""
        actual, n_classes = actual.astype(np.intp), len(self.classes)
        own: Tally = {}
        of_event: Tally = {}
        if probabilities is not None:
            given = probabilities[np.arange(len(actual)), np.minimum(actual, n_classes - 1)] * (actual < n_classes)
            own = _tally_values(actual, given, weights, labels)
            if self.event is not None:
                of_event = _tally_values(actual, probabilities[:, self.classes.index(self.event)], weights, labels)
        confusion = _tally(actual, predicted, weights, labels, labels)
        return replace(
            self, n_rows=len(actual), confusion=confusion, own_probabilities=own, event_probabilities=of_event
        )

    def __add__(self, other: Self) -> Self:
        tallies: dict[str, Any] = {name: _added(tally, getattr(other, name)) for name, tally in self._tallies().items()}
        return replace(self, n_rows=self.n_rows + other.n_rows, **tallies)

    def _tallies(self) -> dict[str, Tally]:
        return {name: getattr(self, name) for name in ("confusion", "own_probabilities", "event_probabilities")}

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
        tally = self.own_probabilities
        nats = math.fsum(-weight * math.log(max(given, LEAST_PROBABILITY)) for (_, given), weight in tally.items())
        return _share(nats, math.fsum(tally.values()))

    @property
    def auc(self) -> float:
        """Of the event against all other classes. NaN without an event, or without rows of both kinds."""
        tally = self.event_probabilities
        _, ranks = np.unique([probability for _, probability in tally], return_inverse=True)
        is_event, weights = np.array([actual == self.event for actual, _ in tally]), np.array(list(tally.values()))
        if is_event.all() or not is_event.any():
            return math.nan
        events, others = (np.bincount(ranks, weights * kind) for kind in (is_event, ~is_event))
        return float(events / events.sum() @ (others.cumsum() - others / 2) / others.sum())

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

    def _mean_cost(self, confusion: Tally) -> float:
        total = math.fsum(weight * self._costs.get(pair, 1.0) for pair, weight in confusion.items())
        return _share(total, math.fsum(confusion.values()))

    @cached_property
    def _costs(self) -> dict[tuple[Value, Value], float]:
        table = self.decision.cost_table(len(self.classes))
        return dict(zip(product(self.classes, self.classes), table.ravel().tolist(), strict=True))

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
        tallies: dict[str, Any] = {
            name: {pair: weight * class_weight.get(pair[0], 1.0) for pair, weight in tally.items()}
            for name, tally in self._tallies().items()
        }
        return replace(self, **tallies)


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


def _tally(
    actual: np.ndarray, places: np.ndarray, weights: np.ndarray, labels: list[Value], answers: list[Any]
) -> Tally:
    """From each row's index into `labels`, and its place among the `answers`."""
    pairs, pair_of_row = np.unique((actual * len(answers) + places).astype(np.int64), return_inverse=True)
    names = ((labels[pair // len(answers)], answers[pair % len(answers)]) for pair in pairs.tolist())
    return dict(zip(names, np.bincount(pair_of_row, weights).tolist(), strict=True))


def _tally_values(actual: np.ndarray, values: np.ndarray, weights: np.ndarray, labels: list[Value]) -> Tally:
    distinct, places = np.unique(values, return_inverse=True)
    return _tally(actual, places, weights, labels, distinct.tolist())


def _added(one: Tally, other: Tally) -> Tally:
    return one | {pair: one.get(pair, 0.0) + weight for pair, weight in other.items()}


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan

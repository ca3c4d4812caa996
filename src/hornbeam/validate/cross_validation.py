"""Cross-validating several models on the same folds."""

import math
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hornbeam.algorithms import Learner
from hornbeam.checks import whole_number
from hornbeam.data.features import match_levels
from hornbeam.data.folds import make_folds
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_column, open_table
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError
from hornbeam.explain.frames import Columns
from hornbeam.grow.grower import expect_growth
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS, CostComplexity
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import TIE

LEAST_ROWS = 5
ROWS_FOR_FEWER_FOLDS = 10_000
FEWER_FOLDS = 5


class Result(NamedTuple):
    score: float
    se: float
    n_leaves: float  # NaN for a model that is no tree
    seconds: float


@dataclass
class CrossValidation:
    """The user's rows, and their folds."""

    X: Any
    y: Any
    sample: Sample
    folds: list[tuple[np.ndarray, np.ndarray]]  # training and test rows of the sample

    def run(self, models: Mapping[str, Any]) -> Columns:
        """A row for each model, in their order."""
        n_fits = len(models) * len(self.folds)
        expect_growth(*self.sample.table.shape, n_fits * (1 + CostComplexity().cross_validates(self.sample) * 3))
        with jit.settled():  # or the number of fits alone would have a tiny table compiled
            results = [self._assess(*named, place, len(models)) for place, named in enumerate(models.items())]
        columns = dict(zip(Result._fields, np.array(results).T.copy(), strict=True))
        return {"learner": list(map(str, models)), **columns, "chosen": np.arange(len(results)) == _choice(results)}

    def _assess(self, name: str, model: Any, place: int, n_models: int) -> Result:
        losses, leaves, seconds = [], [], []
        for number, (train, test) in enumerate(self.folds):
            X, y = self._rows(self.X, train), self._rows(self.y, train)
            weights = {"sample_weight": self.sample.weights[train]} if len(self.sample.weights) else {}
            try:
                with progress.step(str(name), (place + number / len(self.folds)) / n_models):
                    start = time.perf_counter()
                    fitted = _fit(model, X, y, weights)
                    seconds.append(time.perf_counter() - start)
                    losses.append(self._losses(fitted.predict(self._rows(self.X, test)), test))
            except (ValueError, TypeError) as error:
                raise HornbeamError(f"{name!r} failed on fold {number + 1}: {error}") from error
            leaves.append(_count_leaves(fitted))
        # The median leaves out any time spent compiling.
        return Result(*self._score(np.concatenate(losses)), statistics.fmean(leaves), statistics.median(seconds))

    def _rows(self, given: Any, rows: np.ndarray) -> Any:
        return _take(given, rows if self.sample.given_rows is None else self.sample.given_rows[rows])

    def _losses(self, predictions: Any, rows: np.ndarray) -> np.ndarray:
        classes, target = self.sample.schema.classes, self.sample.target
        if classes is None:
            return ((np.ravel(predictions) - target[rows]) / np.ptp(target)) ** 2
        return match_levels(open_column(predictions, "A prediction").as_levels(), classes, math.nan) != target[rows]

    def _score(self, losses: np.ndarray) -> tuple[float, float]:
        """Over all the held-out rows together, so that folds of a few rows do no harm."""
        sample, rows = self.sample, np.concatenate([test for _, test in self.folds])
        weights = sample.row_weights()[rows]
        unit = 1.0 if sample.schema.classes else _variance(sample.target[rows] / np.ptp(sample.target), weights)
        se = math.sqrt(_variance(losses, weights) / weights.sum())
        return 1 - np.average(losses, weights=weights) / unit, se / unit


def prepare_folds(
    X: Any, y: Any, sample_weight: Any, classifies: bool, cv: Any, random_state: int, categorical: Any = None
) -> CrossValidation:
    sample = learn_sample(open_table(X), y, sample_weight, classify=classifies, categorical=categorical)
    if len(sample) < LEAST_ROWS:
        raise HornbeamError(f"A comparison needs at least {LEAST_ROWS} rows, but there are {len(sample)}.")
    if np.ptp(sample.target) == 0:
        raise HornbeamError(f"{sample.schema.target!r} has one value only, so there is nothing to predict.")
    if cv is None:
        cv = FEWER_FOLDS if len(sample) > ROWS_FOR_FEWER_FOLDS else min(DEFAULT_FOLDS, len(sample))
    CostComplexity(cv=cv).check()
    folds = make_folds(cv, sample, whole_number("random_state", random_state, 0))
    return CrossValidation(X, y, sample, [(np.flatnonzero(train), test) for train, test in folds])


def _choice(results: list[Result]) -> int:
    best = max(results, key=lambda result: result.score)
    near = [place for place, result in enumerate(results) if result.score >= best.score - best.se - TIE]
    return min(near, key=lambda place: (np.nan_to_num(results[place].n_leaves, nan=np.inf), -results[place].score))


def _variance(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))


def _fit(model: Any, X: Any, y: Any, weights: dict[str, np.ndarray]) -> Any:
    """A fitted copy: the model itself stays as it was."""
    if isinstance(model, Learner) and not hasattr(model, "fit"):
        return model.learn(X, y, **weights)
    from sklearn.base import clone

    return clone(model).fit(X, y, **weights)


def _count_leaves(fitted: Any) -> float:
    """Looks inside searches and pipelines."""
    while hasattr(fitted, "best_estimator_") or hasattr(fitted, "steps"):
        fitted = fitted.best_estimator_ if hasattr(fitted, "best_estimator_") else fitted.steps[-1][1]
    return fitted.get_n_leaves() if hasattr(fitted, "get_n_leaves") else getattr(fitted, "n_leaves", math.nan)


def _take(given: Any, rows: np.ndarray) -> Any:
    """Some rows of a table or a column, in the form in which it came."""
    import narwhals as nw

    if isinstance(given, Mapping):
        return {name: _take(column, rows) for name, column in given.items()}
    if isinstance(given, list | tuple):
        return [given[row] for row in rows.tolist()]
    wrapped = nw.from_native(given, allow_series=True, pass_through=True)
    return np.asanyarray(given)[rows] if wrapped is given else wrapped[rows].to_native()

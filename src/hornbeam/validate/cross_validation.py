"""Cross-validating several models on the same folds."""

import math
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.algorithms import CARTRegression, Learner
from hornbeam.checks import whole_number
from hornbeam.data.features import match_levels
from hornbeam.data.folds import make_folds
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.samples import learn_sample
from hornbeam.data.schema import Value
from hornbeam.data.sources import open_column, open_table
from hornbeam.data.table import Sample, Table
from hornbeam.errors import HornbeamError
from hornbeam.explain.frames import Columns
from hornbeam.grow.grower import expect_growth
from hornbeam.objectives.base.choice import regression_objective
from hornbeam.objectives.base.objective import Objective, all_rows, labels_of, ratio
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS, CostComplexity
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import TIE
from hornbeam.validate.scores import ClassScores, Spread, expected, explained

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

    rows: LabelledRows
    sample: Sample
    folds: list[tuple[np.ndarray, np.ndarray]]  # training and test rows of the sample
    objective: Objective | None  # by whose loss a regression is judged

    def run(self, models: Mapping[str, Any]) -> Columns:
        """A row for each model, in their order."""
        n_fits = len(models) * len(self.folds)
        expect_growth(*self.sample.table.shape, n_fits * (1 + CostComplexity().cross_validates(self.sample) * 3))
        with jit.settled():  # or the number of fits alone would have a tiny table compiled
            results = [self._assess(*named, place, len(models)) for place, named in enumerate(models.items())]
        columns = dict(zip(Result._fields, np.array(results).T.copy(), strict=True))
        return {"learner": list(map(str, models)), **columns, "chosen": np.arange(len(results)) == _choice(results)}

    def _assess(self, name: str, model: Any, place: int, n_models: int) -> Result:
        predictions, leaves, seconds = [], [], []
        for number, (train, test) in enumerate(self.folds):
            training = self._take(train)
            try:
                with progress.step(str(name), (place + number / len(self.folds)) / n_models):
                    start = time.perf_counter()
                    fitted = _fit(model, training)
                    seconds.append(time.perf_counter() - start)
                    predictions.append(self._encoded(fitted.predict(self._take(test).X)))
            except (ValueError, TypeError) as error:
                raise HornbeamError(f"{name!r} failed on fold {number + 1}: {error}") from error
            leaves.append(_count_leaves(fitted))
        predicted = np.concatenate(predictions)
        score = self._explained(name, predicted, self.objective) if self.objective else self._accuracy(predicted)
        # The median leaves out any time spent compiling.
        return Result(*score, statistics.fmean(leaves), statistics.median(seconds))

    def _take(self, rows: np.ndarray) -> LabelledRows:
        """With the sample's weights, which are scaled for the whole table."""
        given_rows, weights = self.sample.given_rows, self.sample.weights
        taken = self.rows.take(rows if given_rows is None else given_rows[rows])
        return replace(taken, sample_weight=weights[rows] if len(weights) else None)

    def _encoded(self, predictions: Any) -> np.ndarray:
        """As the sample's target is."""
        if (classes := self.sample.schema.classes) is None:
            return np.ravel(predictions).astype(np.float64)
        codes = match_levels(open_column(predictions, "A prediction").as_levels(), classes, len(classes))
        return np.nan_to_num(codes, nan=len(classes))

    @cached_property
    def _held_out(self) -> Sample:
        """The test rows of all the folds. They are scored together, so that folds of a few rows do no harm."""
        return replace(self.sample, table=Table([])).take(np.concatenate([test for _, test in self.folds]))

    def _accuracy(self, predicted: np.ndarray) -> tuple[float, float]:
        """With its standard error."""
        actual, weights = self._held_out.target, self._held_out.row_weights()
        labels: list[Value] = list(range(len(self.sample.schema.classes or ()) + 1))
        accuracy = ClassScores.of(actual, predicted, weights, labels).accuracy
        return accuracy, _standard_error(1.0 * (actual != predicted), weights)

    def _explained(self, name: str, predicted: np.ndarray, objective: Objective) -> tuple[float, float]:
        """The share of the best constant's deviance that the predictions remove, with its standard error."""
        rows, objective = self._held_out, objective.scaled_for(self.sample.target)
        whole = objective.summarise(labels_of(rows), all_rows(rows))
        if not objective.are_sound(whole.weight, whole.stats, predicted):
            raise HornbeamError(f"{name!r} predicts {predicted.min():g}, which has no {objective.deviance_name}.")
        constant = np.full(len(rows), objective.best_values(whole.weight, whole.stats).item())
        own, base = (objective.deviances(expected(each, rows.exposure), rows.target) for each in (predicted, constant))
        weights = rows.row_weights()
        loss, base_loss = (float(np.average(losses, weights=weights)) for losses in (own, base))
        return explained(loss, base_loss), _standard_error(own / (base_loss or math.inf), weights)


def prepare_folds(rows: TrainingRows, cv: Any, random_state: int, categorical: Any = None) -> CrossValidation:
    objective = None if rows.classifies else regression_objective(rows.criterion or CARTRegression.criterion)
    sample = learn_sample(
        open_table(rows.X),
        rows.y,
        rows.sample_weight,
        classify=rows.classifies,
        exposure=rows.exposure,
        categorical=categorical,
    )
    if objective:
        objective.check_rows(sample)
    if len(sample) < LEAST_ROWS:
        raise HornbeamError(f"A comparison needs at least {LEAST_ROWS} rows, but there are {len(sample)}.")
    if np.ptp(sample.target) == 0:
        raise HornbeamError(f"{sample.schema.target!r} has one value only, so there is nothing to predict.")
    if cv is None:
        cv = FEWER_FOLDS if len(sample) > ROWS_FOR_FEWER_FOLDS else min(DEFAULT_FOLDS, len(sample))
    CostComplexity(cv=cv).check()
    folds = make_folds(cv, sample, whole_number("random_state", random_state, 0))
    return CrossValidation(rows, sample, [(np.flatnonzero(train), test) for train, test in folds], objective)


def _choice(results: list[Result]) -> int:
    best = max(results, key=lambda result: result.score)
    near = [place for place, result in enumerate(results) if result.score >= best.score - best.se - TIE]
    return min(near, key=lambda place: (np.nan_to_num(results[place].n_leaves, nan=np.inf), -results[place].score))


def _standard_error(losses: np.ndarray, weights: np.ndarray) -> float:
    spread = Spread.of(losses, weights)
    return math.sqrt(spread.variance / spread.weight)


def _fit(model: Any, rows: LabelledRows) -> Any:
    """A fitted copy: the model itself stays as it was."""
    if isinstance(model, Learner) and not hasattr(model, "fit"):
        return model.learn(**rows.arguments())
    from sklearn.base import clone

    others = (rows if rows.exposure is None or isinstance(model, Learner) else _as_rates(rows)).arguments()
    return clone(model).fit(others.pop("X"), others.pop("y"), **others)  # not every estimator calls them so


def _as_rates(rows: LabelledRows) -> LabelledRows:
    """Other libraries take no exposure, but rates that are weighted by it have the same Poisson deviance."""
    sample = rows.labels()
    rates = np.nan_to_num(ratio(sample.target, sample.exposure))
    return LabelledRows(rows.X, rates, sample.row_weights() * sample.exposure)


def _count_leaves(fitted: Any) -> float:
    """Looks inside searches and pipelines."""
    while hasattr(fitted, "best_estimator_") or hasattr(fitted, "steps"):
        fitted = fitted.best_estimator_ if hasattr(fitted, "best_estimator_") else fitted.steps[-1][1]
    return fitted.get_n_leaves() if hasattr(fitted, "get_n_leaves") else getattr(fitted, "n_leaves", math.nan)

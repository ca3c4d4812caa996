"""Cross-validating several models on the same folds."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

import numpy as np

from hornbeam.algorithms import CARTClassification, CARTRegression
from hornbeam.checks import whole_number
from hornbeam.data.folds import Fold, Part, deal_folds
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample, WeightKind
from hornbeam.data.weights import counts_cases
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.explain.frames import Columns
from hornbeam.fit.learner import Learner
from hornbeam.grow.grower import expect_growth
from hornbeam.objectives.base.choice import regression_objective
from hornbeam.objectives.base.objective import ratio
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS, CostComplexity
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import TIE
from hornbeam.validate.comparing.held_out_loss import ClassificationLoss, RegressionLoss
from hornbeam.validate.outcomes import no_class_scores

LEAST_ROWS = 5
ROWS_FOR_FEWER_FOLDS = 10_000
FEWER_FOLDS = 5


class Result(NamedTuple):
    score: float
    se: float
    figures: dict[str, float]  # a classifier's accuracy, AUC and so on
    n_leaves: float  # NaN for a model that is no tree
    seconds: float
    is_oblique: bool

    def burden(self) -> tuple[bool, bool, float, float]:
        """On a reader. A weighted sum of columns is harder to read than a few more leaves."""
        return math.isnan(self.n_leaves), self.is_oblique, np.nan_to_num(self.n_leaves), -round(self.score / TIE)

    def row(self) -> dict[str, float]:
        return {"score": self.score, "se": self.se, **self.figures, "n_leaves": self.n_leaves, "seconds": self.seconds}


@dataclass
class CrossValidation:
    """The user's rows, and their folds."""

    rows: TrainingRows
    sample: Sample
    folds: list[Fold]  # of the sample
    loss: ClassificationLoss | RegressionLoss
    scorer: Callable[[Any, LabelledRows], float] | None  # the user's, which takes the place of the loss's score

    def run(self, models: Mapping[str, Any]) -> Columns:
        """A row for each model, in their order."""
        n_fits = len(models) * len(self.folds)
        expect_growth(*self.sample.table.shape, n_fits * (1 + CostComplexity().cross_validates(self.sample) * 3))
        with jit.settled():  # the fits are one job
            results = [self._assess(*named, place, len(models)) for place, named in enumerate(models.items())]
        rows = [result.row() for result in results]
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return {"learner": list(map(str, models)), **columns, "chosen": np.arange(len(results)) == _choice(results)}

    def _assess(self, name: str, model: Any, place: int, n_models: int) -> Result:
        answers, scores, leaves, seconds = [], [], [], []
        if isinstance(model, Learner) and model.weight_kind == "auto":  # or a fold might suggest the other kind
            model = replace(model, weight_kind=self.sample.weight_kind)
        for number, (train, test) in enumerate(self.folds):
            training = self._take(train)
            try:
                with progress.step(str(name), (place + number / len(self.folds)) / n_models):
                    start = time.perf_counter()
                    fitted = _fit(model, training)
                    seconds.append(time.perf_counter() - start)
                    held_out = self._take(test)
                    answers.append(self.loss.ask(fitted, held_out.X, test))
                    if self.scorer:
                        scores.append(self.scorer(fitted, self._for_scorer(held_out, test)))
            except (ValueError, TypeError) as error:
                raise HornbeamError(f"{name!r} failed on fold {number + 1}: {error}") from error
            leaves.append(_count_leaves(fitted))
        score = _mean_of_folds(name, scores) if self.scorer else self.loss.score(name, answers)
        # The median leaves out any time spent compiling.
        size, pace = statistics.fmean(leaves), statistics.median(seconds)
        return Result(*score, self.loss.figures(answers), size, pace, getattr(model, "oblique", False))

    def _take(self, part: Part) -> LabelledRows:
        """With the sample's weights, which are scaled for the whole table."""
        given_rows, weights = self.sample.given_rows, self.sample.weights
        taken = self.rows.take(part.rows if given_rows is None else given_rows[part.rows])
        return replace(taken, sample_weight=part.weights(weights) if len(weights) else None)

    def _for_scorer(self, held_out: LabelledRows, test: Part) -> LabelledRows:
        """With a target that is spelt as the predictions are."""
        target = self.sample.target[test.rows]
        if isinstance(self.loss, ClassificationLoss):
            return replace(held_out, y=self.loss.root.classes[target.astype(np.intp)])
        return replace(held_out, y=target) if held_out.exposure is None else _as_rates(held_out)


def prepare_folds(
    rows: TrainingRows,
    cv: Any,
    random_state: int,
    categorical: Any = None,
    *,
    scoring: Any = None,
    event: Any = None,
    costs: Any = None,
    weight_kind: WeightKind = "auto",
) -> CrossValidation:
    if not rows.classifies and (event is not None or costs is not None):
        raise HornbeamError(f"{'costs' if event is None else 'event'} does not apply to regression.")
    check_choice("weight_kind", weight_kind, get_args(WeightKind))
    objective = None if rows.classifies else regression_objective(rows.criterion or CARTRegression.criterion)
    sample = learn_sample(
        open_table(rows.X),
        rows.y,
        rows.sample_weight,
        classify=rows.classifies,
        exposure=rows.exposure,
        groups=rows.groups,
        weight_kind=weight_kind,
        categorical=categorical,
    )
    if objective:
        objective.check_rows(sample)
    n_cases = int(sample.n_cases) if counts_cases(sample) else len(sample)
    if n_cases < LEAST_ROWS:
        raise HornbeamError(f"A comparison needs at least {LEAST_ROWS} rows, but there are {n_cases}.")
    if np.ptp(sample.target) == 0:
        raise HornbeamError(f"{sample.schema.target!r} has one value only, so there is nothing to predict.")
    folds = _folds(cv, sample, n_cases, random_state)
    loss: ClassificationLoss | RegressionLoss
    if objective:
        loss = RegressionLoss(sample, objective)
    else:
        constant = CARTClassification(max_depth=0, prune=None, event=event, costs=costs, categorical=categorical)
        loss = ClassificationLoss(sample, constant.learn(**rows.arguments()))
        event = no_class_scores(loss.root).event
    if scoring is None:
        return CrossValidation(rows, sample, folds, loss, None)
    from hornbeam.validate.comparing.sklearn_scorers import fold_scorer

    return CrossValidation(rows, sample, folds, loss, fold_scorer(scoring, event))


def _folds(cv: Any, sample: Sample, n_cases: int, random_state: int) -> list[Fold]:
    if cv is None:
        cv = FEWER_FOLDS if n_cases > ROWS_FOR_FEWER_FOLDS else min(DEFAULT_FOLDS, n_cases)
    CostComplexity(cv=cv).check()
    return deal_folds(cv, sample, whole_number("random_state", random_state, 0))


def _choice(results: list[Result]) -> int:
    best = max(results, key=lambda result: result.score)
    near = [place for place, result in enumerate(results) if result.score >= best.score - best.se - TIE]
    return min(near, key=lambda place: results[place].burden())


def _mean_of_folds(name: str, scores: list[float]) -> tuple[float, float]:
    """With its standard error."""
    if not (is_finite := np.isfinite(scores)).all():
        raise HornbeamError(f"{name!r} has no score on fold {is_finite.argmin() + 1}. Try fewer folds.")
    return statistics.fmean(scores), statistics.stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def _fit(model: Any, rows: LabelledRows) -> Any:
    """A fitted copy: the model itself stays as it was."""
    if isinstance(model, Learner) and not hasattr(model, "fit"):
        return model.learn(**rows.arguments())
    from sklearn.base import clone

    rows = rows if isinstance(model, Learner) else replace(rows, groups=None)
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

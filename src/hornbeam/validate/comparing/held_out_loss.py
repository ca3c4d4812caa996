"""How a comparison scores held-out predictions: by the share of the best constant's loss that they remove."""

import math
import statistics
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.features import match_levels
from hornbeam.data.folds import Part
from hornbeam.data.repeats import find_units
from hornbeam.data.sources import open_column
from hornbeam.data.table import Sample, Table
from hornbeam.data.weights import counts_cases
from hornbeam.errors import HornbeamError
from hornbeam.language import tr
from hornbeam.objectives.base.objective import Loss, Objective, Predictions, Summary, all_rows, labels_of
from hornbeam.tree.tree import Tree
from hornbeam.validate.metrics import Cases, expected, explained
from hornbeam.validate.outcomes import no_class_scores


class Answers(NamedTuple):
    """A model's, for the test rows of one fold."""

    part: Part  # of the sample
    predicted: np.ndarray  # encoded as the sample's target is
    probabilities: np.ndarray | None = None


@dataclass
class HeldOutLoss:
    sample: Sample

    def _tested(self, folds: list[Answers]) -> tuple[Sample, np.ndarray]:
        """The test rows of all the folds are scored together, so that folds of a few rows do no harm."""
        rows, shares = zip(*(fold.part for fold in folds), strict=True)
        tested = Part(np.concatenate(rows), None if shares[0] is None else np.concatenate(shares))
        labels = replace(self.sample, table=Table([]), groups=self._units)
        return tested.of(labels), np.concatenate([fold.predicted for fold in folds])

    @cached_property
    def _units(self) -> np.ndarray:
        """A number for each row, which it shares with its group or its copies. Empty where weights count cases."""
        if counts_cases(self.sample):
            return np.empty(0)
        units = find_units(self.sample)
        return np.arange(len(self.sample)) if units is None else units


@dataclass
class RegressionLoss(HeldOutLoss):
    """By the objective's deviance."""

    objective: Objective

    @property
    def measure(self) -> str:
        name = self.objective.deviance_name
        return tr("D² (the share of the {loss} explained)", loss=tr(name)) if name else "R²"

    def ask(self, fitted: Any, X: Any, part: Part) -> Answers:
        return Answers(part, np.ravel(fitted.predict(X)).astype(np.float64))

    def score(self, name: str, folds: list[Answers]) -> tuple[float, float]:
        rows, predicted = self._tested(folds)
        objective = self.objective.scaled_for(self.sample.target)
        whole = objective.summarise(labels_of(rows), all_rows(rows))
        if not objective.are_sound(whole.weight, whole.stats, predicted):
            raise HornbeamError(f"{name!r} predicts {predicted.min():g}, which has no {objective.deviance_name}.")
        constant = np.full(len(rows), objective.best_values(whole.weight, whole.stats).item())
        own, base = (objective.deviances(expected(each, rows.exposure), rows.target) for each in (predicted, constant))
        return _share_removed(own, base, rows)

    def figures(self, folds: list[Answers]) -> dict[str, float]:
        return {}


@dataclass
class ClassificationLoss(HeldOutLoss):
    """By the loss that default CART prunes by."""

    root: Tree  # of one leaf: the best constant, with the event and the costs

    @property
    def measure(self) -> str:
        return tr(
            "the share of a constant guess's loss (log loss and costs) that is removed"
            if self.root.decision.has_costs
            else "the share of a constant guess's loss (log loss and errors) that is removed"
        )

    def ask(self, fitted: Any, X: Any, part: Part) -> Answers:
        predicted = self._encoded(fitted.predict(X))
        if not hasattr(fitted, "predict_proba"):
            return Answers(part, predicted)
        known = self._encoded(fitted.classes if isinstance(fitted, Tree) else fitted.classes_)
        probabilities = np.zeros((len(predicted), len(self.root.classes)))  # a fold may lack a class
        probabilities[:, known] = fitted.predict_proba(X)
        return Answers(part, predicted, probabilities)

    def score(self, name: str, folds: list[Answers]) -> tuple[float, float]:
        given = [fold.probabilities for fold in folds if fold.probabilities is not None]
        if len(given) < len(folds):
            raise HornbeamError(f"{name!r} gives no probabilities. Compare by its classes, with scoring='accuracy'.")
        rows, predicted = self._tested(folds)
        at_root = np.zeros(len(rows), np.intp)
        own = self._losses(rows, np.concatenate(given), predicted)
        base = self._losses(rows, self.root.values[at_root], self.root.labels[at_root])
        return _share_removed(own, base, rows)

    def figures(self, folds: list[Answers]) -> dict[str, float]:
        """AUC is the mean of the folds', since their trees' probabilities do not rank against one another."""
        blank, target, weights = no_class_scores(self.root), self.sample.target, self.sample.row_weights()
        labels = list(blank.classes)
        by_fold = [
            blank.counting(Cases.of_rows(target[part.rows], part.weights(weights)), labels, predicted, probabilities)
            for part, predicted, probabilities in folds
        ]
        whole, aucs = reduce(add, by_fold), [auc for each in by_fold if not math.isnan(auc := each.auc)]
        figures = {"accuracy": whole.accuracy}
        if whole.event is not None:
            figures["auc"] = statistics.fmean(aucs or [math.nan])
        figures["log_loss"] = whole.log_loss
        return figures | ({"mean_cost": whole.mean_cost} if whole.decision.has_costs else {})

    def _losses(self, rows: Sample, probabilities: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Each row is charged as a node that holds it alone."""
        n_classes, ones = len(self.root.classes), np.ones(len(rows))
        alone = Summary(ones, 1.0 * (rows.target[:, None] == np.arange(n_classes)), 0 * ones)
        loss = Loss("combined", self.root.decision.matrix(n_classes))
        return self.root.objective.training_losses(alone, Predictions(probabilities[None], predicted[None]), loss)[0]

    def _encoded(self, labels: Any) -> np.ndarray:
        codes = match_levels(open_column(labels, "A prediction").as_levels(), self.root.schema.classes or (), math.nan)
        if np.isnan(codes).any():
            raise HornbeamError(f"It predicts something that is not a class of {self.sample.schema.target!r}.")
        return codes.astype(np.intp)


def _share_removed(own: np.ndarray, base: np.ndarray, rows: Sample) -> tuple[float, float]:
    """With the standard error of that ratio, in which the rows of a group count as one.

    A rare event costs every model much, and the constant too. Taking each row's two losses together cancels that
    noise, which would otherwise hide all the gain of a tree.
    """
    weights = rows.row_weights()
    score = explained(float(own @ weights), base_loss := float(base @ weights))
    residuals = (own - (1 - score) * base) / (base_loss or math.inf)
    if not len(rows.groups):  # each weight counts separate cases
        return score, math.sqrt(residuals**2 @ weights)
    return score, float(np.linalg.norm(np.bincount(rows.groups.astype(np.intp), residuals * weights)))

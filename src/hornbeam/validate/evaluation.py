"""`evaluate`, and the scores and tables that it returns."""

import math
import os
import statistics
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.annotations import Model, ModelFrame
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Value
from hornbeam.data.sources import library_of
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.language import Lang, speaking, tr
from hornbeam.objectives.base.objective import ratio
from hornbeam.objectives.base.regression import Regression
from hornbeam.runtime.dask_bridge import is_dask
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.validate.cutoffs import cutoff_columns
from hornbeam.validate.evaluation_sums import EvaluationSums, evaluation_sums, predicts_amounts
from hornbeam.validate.gains import Gains
from hornbeam.validate.metrics import ClassScores, RegressionScores, explained
from hornbeam.validate.outcomes import of_some_rows, sums_anywhere

MOST_CLASSES_IN_A_MATRIX = 30


def evaluate(
    model: Model, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, lang: Lang | None = None
) -> "Evaluation":
    """How well a fitted estimator or a Tree predicts labelled rows, in memory or on Dask.

    The result has the dict `scores`, the tables `gains`, `cutoffs`, `confusion` and `classes`, and `save`.
    With `exposure`, the counts in `y` are compared with rate × exposure.
    """
    sums = sums_anywhere(evaluation_sums, model, LabelledRows(X, y, sample_weight, exposure))
    library = "pandas" if is_dask(X) and hasattr(X, "columns") else library_of(X)
    return Evaluation(tree_of(model), sums, library, lang)


class Evaluation:
    """What `evaluate` returns. It holds sums, and no rows. A table that does not apply to the tree is None."""

    def __init__(self, tree: Tree, sums: EvaluationSums, library: str = "polars", lang: Lang | None = None) -> None:
        of_some_rows(sums.scores)
        self.tree, self.sums, self._library = tree, sums, library
        self.n_rows = sums.scores.n_rows
        with speaking(lang) as self.lang:
            self.leaves = Gains(tree, sums)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={score:.4g}" for name, score in self.scores.items())
        return f"Evaluation(n_rows={self.n_rows}, {scores})"

    @cached_property
    def scores(self) -> dict[str, float]:
        """By name. One that these rows leave undefined, as one class alone does the AUC, is NaN."""
        scores = self.sums.scores
        return self._class_scores(scores) if isinstance(scores, ClassScores) else self._regression_scores(scores)

    @property
    def gains(self) -> ModelFrame:
        """A row for each leaf, highest prediction first, beside its training figures."""
        with speaking(self.lang):
            return self._frame(self.leaves.by_leaf)

    @property
    def totals(self) -> dict[str, float]:
        """The figures of `gains` for all the leaves together."""
        return self.leaves.totals

    @property
    def cutoffs(self) -> ModelFrame:
        """For an event: what follows from accepting the rows whose probability is at most each `cutoff`."""
        return self._frame(self.cutoff_columns())

    @property
    def classes(self) -> ModelFrame:
        """Each class's precision, recall, F1 and AUC against the others."""
        return self._frame(self.class_columns())

    @property
    def confusion(self) -> ModelFrame:
        """A row for each `actual` class, with the weight that is predicted as each class."""
        if not self.tree.is_classifier:
            return None
        with speaking(self.lang):
            matrix = {tr("predicted_{label}", label=label): each for label, each in self.confusion_matrix().items()}
            return as_frame(self._library, {"actual": list(self._labels), **matrix}, verbatim=matrix)

    @property
    def new_classes(self) -> list[Value]:
        """Those of these rows that training never saw."""
        return list(self._labels)[len(self.tree.class_order) :] if self.tree.is_classifier else []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the scores, tables and plots as a workbook (.xlsx) or an offline page (.html)."""
        from hornbeam.validate.chapters import evaluation_document

        with speaking(self.lang):
            evaluation_document(self).save(path)

    def cutoff_columns(self) -> Columns | None:
        return None if self.tree.event is None else cutoff_columns(self.tree, self.tree.event, self._class_sums)

    def class_columns(self) -> Columns | None:
        if not self.tree.is_classifier:
            return None
        scores = self._class_sums
        precision, recall, rows = np.array(list(self._labels.values())).T
        aucs = {scores.classes[k]: roc.auc for k, roc in scores.rocs.items()}
        f1 = np.nan_to_num(ratio(2 * precision * recall, precision + recall))
        return {
            "class": list(self._labels),
            "precision": precision,
            "recall": recall,
            "f1": np.where(np.isnan(precision) & np.isnan(recall), np.nan, f1),
            "auc": np.array([aucs.get(label, math.nan) for label in self._labels]),
            "rows": rows,
        }

    def confusion_matrix(self) -> dict[Value, list[float]]:
        """By predicted class, the weight of each actual one."""
        cells = self._class_sums.confusion
        return {guess: [cells.get((actual, guess), 0.0) for actual in self._labels] for guess in self._labels}

    def mistake_columns(self) -> Columns | None:
        """The commonest mistakes, if the classes are too many for a matrix that a person could read."""
        if len(self._labels) <= MOST_CLASSES_IN_A_MATRIX:
            return None
        cells = self._class_sums.confusion
        mistakes = sorted((pair for pair in cells if pair[0] != pair[1]), key=lambda pair: (-cells[pair], pair))
        shown = mistakes[:MOST_CLASSES_IN_A_MATRIX]
        actual, predicted = ([pair[side] for pair in shown] for side in (0, 1))
        return {"actual": actual, "prediction": predicted, "rows": np.array([cells[pair] for pair in shown])}

    @property
    def _class_sums(self) -> ClassScores:
        assert isinstance(self.sums.scores, ClassScores)
        return self.sums.scores

    @cached_property
    def _labels(self) -> dict[Value, Any]:
        """The model's classes in the order of outputs, and then any others, with their figures."""
        scores = self._class_sums
        found: dict[Any, Any] = scores.by_class(tuple(scores.classes[k] for k in self.tree.class_order))
        is_mixed = len(set(map(type, found))) > 1  # as True is beside 2, which no column of a frame can hold
        return dict(zip(np.array(list(found)).tolist(), found.values(), strict=True)) if is_mixed else found

    def _frame(self, columns: Columns | None) -> Any:
        with speaking(self.lang):
            return None if columns is None else as_frame(self._library, columns)

    def _class_scores(self, scores: ClassScores) -> dict[str, float]:
        """Without an event, AUC and KS are the means over the classes that occur, each against the others."""
        event = self.tree.event
        rocs = list(scores.rocs.values()) if event is None else [scores.rocs[event]]
        ranked = [roc for roc in rocs if roc.has_both] or rocs
        auc = statistics.fmean(roc.auc for roc in ranked)
        found = {"accuracy": scores.accuracy, "auc": auc}
        if event is not None:
            found["auc_low"], found["auc_high"] = rocs[0].auc_interval(self.sums.has_counts)
        found |= {"gini": 2 * auc - 1, "ks": statistics.fmean(roc.ks for roc in ranked), "log_loss": scores.log_loss}
        found["brier"] = math.fsum(roc.brier for roc in rocs)
        if len(scores.classes) > 2:
            columns = self.class_columns() or {}
            found["balanced_accuracy"], found["macro_f1"] = (float(np.nanmean(columns[n])) for n in ("recall", "f1"))
        return found | ({"mean_cost": scores.mean_cost} if scores.decision.has_costs else {})

    def _regression_scores(self, scores: RegressionScores) -> dict[str, float]:
        found = {"r2": scores.r2, "rmse": scores.rmse, "mae": scores.mae, "deviance": scores.deviance}
        objective, totals = self.tree.objective, self.totals
        if not objective.has_sums:
            return found | {"above_share": totals["above_share"]}
        if not (predicts_amounts(self.tree) and isinstance(objective, Regression)):
            return found | {"bias": totals["predicted"] - totals["mean"]}
        at_best = objective.merge(list(self.sums.summaries)).impurity.item() * objective.deviance_factor
        exposure, total = self.leaves.curve()
        gini = float(2 * np.trapezoid(total, exposure) - 1)
        return found | {"d2": explained(scores.total_deviance, at_best), "gini": gini, "ae_ratio": totals["ae_ratio"]}

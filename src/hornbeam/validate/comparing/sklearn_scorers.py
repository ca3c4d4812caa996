"""Judging a comparison by one of scikit-learn's scorers. Importing this loads scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.tree.tree import Tree

# By name, these take the label 1 for the class of interest, and refuse text.
OF_ONE_CLASS: dict[str, tuple[Callable[..., float], dict[str, Any]]] = {
    "average_precision": (metrics.average_precision_score, {"response_method": "predict_proba"}),
    "neg_brier_score": (metrics.brier_score_loss, {"response_method": "predict_proba", "greater_is_better": False}),
    "f1": (metrics.f1_score, {}),
    "jaccard": (metrics.jaccard_score, {}),
    "precision": (metrics.precision_score, {"zero_division": 0}),
    "recall": (metrics.recall_score, {}),
}


class FittedTree(BaseEstimator):
    """What a scorer asks of an estimator."""

    def __init__(self, tree: Tree) -> None:
        self.tree = self.tree_ = tree

    def predict(self, X: Any) -> np.ndarray:
        return self.tree.predict(X)

    def get_n_leaves(self) -> int:
        return self.tree.n_leaves


class FittedRegressor(RegressorMixin, FittedTree):
    pass


class FittedClassifier(ClassifierMixin, FittedTree):
    @property
    def classes_(self) -> np.ndarray:
        return self.tree.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.tree.predict_proba(X)


def fold_scorer(scoring: Any, event: Value | None) -> Callable[[Any, LabelledRows], float]:
    """From a scorer or its name: the score of a fitted estimator or a Tree on some rows."""
    scorer = scoring if callable(scoring) else _named(scoring, event)

    def score(fitted: Any, rows: LabelledRows) -> float:
        if isinstance(fitted, Tree):
            fitted = (FittedClassifier if fitted.is_classifier else FittedRegressor)(fitted)
        weights = {} if rows.sample_weight is None else {"sample_weight": rows.sample_weight}
        try:
            return float(scorer(fitted, rows.X, rows.y, **weights))
        except AttributeError as error:  # as when it wants probabilities of a regressor
            raise HornbeamError(f"The scorer does not suit it. {error}") from error

    return score


def _named(name: Any, event: Value | None) -> Callable[..., float]:
    names = metrics.get_scorer_names()
    if name not in names:
        hint = suggestion(name, names)
        raise HornbeamError(f"scoring takes a scikit-learn scorer or its name, such as 'roc_auc'; not {name!r}.{hint}")
    if name in OF_ONE_CLASS and event is not None:
        metric, options = OF_ONE_CLASS[name]
        return metrics.make_scorer(metric, pos_label=event, **options)
    return metrics.get_scorer(name)

"""The learners as scikit-learn estimators."""

import functools
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils.metadata_routing import UNUSED

from hornbeam import algorithms
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.interop.boosting import is_weak_learner
from hornbeam.interop.estimator_names import (
    ScikitCARTNames,
    ScikitClassifierNames,
    ScikitEstimatorNames,
    warn_of_retired,
    with_scikit_choices,
)
from hornbeam.interop.typed_bases import BaseEstimator, ClassifierMixin, RegressorMixin
from hornbeam.prune import as_pruner
from hornbeam.tree.tree import Tree
from hornbeam.validate.outcomes import plain_score

if TYPE_CHECKING:
    from hornbeam.fit.learner import Learner as AnyLearner
else:
    AnyLearner = object  # each estimator names its own


class UnknownParameterError(HornbeamError, TypeError):
    """A TypeError from a constructor, and a ValueError from set_params, as in scikit-learn."""


class TreeEstimator(ScikitEstimatorNames, BaseEstimator, AnyLearner):
    """What makes an estimator of a learner."""

    tree_: Tree
    chosen_params_: dict[str, Any]
    n_features_in_: int
    feature_names_in_: np.ndarray

    # Where scikit-learn routes metadata, the groups of an outer cross-validation then reach the inner one unasked.
    __metadata_request__fit: ClassVar = {"groups": True, "check_input": UNUSED}
    __metadata_request__predict: ClassVar = {"check_input": UNUSED}

    def __new__(cls, *args: Any, **params: Any) -> Self:
        cls._check_names(params)
        warn_of_retired(params.get("criterion"))
        return super().__new__(cls)

    @classmethod
    def _check_names(cls, params: dict[str, Any]) -> None:
        for name in params:
            if name.partition("__")[0] not in cls.__dataclass_fields__:
                raise UnknownParameterError(f"Invalid parameter {name!r} for {cls.__name__}.{cls._hint_for(name)}")

    @classmethod
    def _hint_for(cls, name: str) -> str:
        known = [field.name for field in fields(cls)]
        if name == "categorical_features":
            return " Here it is categorical=, and columns of text or categories need no naming."
        is_carts = name in CARTClassifier.__dataclass_fields__ and "oblique" not in known
        return " Only CART takes it." if is_carts else suggestion(name, known)

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn would inspect the signature on every call, which takes a good part of a small fit."""
        return super()._get_param_names()

    def set_params(self, **params: Any) -> Self:
        self._check_names(params)
        if any(name.startswith("prune__") for name in params):
            params["prune"] = as_pruner(params.get("prune", self.prune))
        return super().set_params(**params)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        exposure: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        exposure_val: Any = None,
        feature_names: Iterable[str] | None = None,
        spellings: Any = None,
    ) -> Self:
        """Learn the tree. With an exposure, it predicts rates for a unit of that."""
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2)
        validation = {"X_val": X_val, "y_val": y_val, "exposure_val": exposure_val}
        unpruned: dict[str, Any] = {"prune": None} if is_weak_learner(self) else {}
        self.tree_ = (replace(self, **unpruned) if unpruned else self).learn(
            X,
            y,
            sample_weight,
            exposure=exposure,
            groups=groups,
            feature_names=feature_names,
            spellings=spellings,
            **validation,
        )
        self.chosen_params_, self.n_features_in_ = self.chosen_params(self.tree_) | unpruned, self.tree_.n_features_in_
        if self.tree_.schema.named:
            self.feature_names_in_ = self.tree_.feature_names_in_
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The class or value of each row."""
        return self._fitted().predict(X, self.n_jobs)

    def apply(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The number of each row's leaf."""
        return self._fitted().apply(X, self.n_jobs)

    def get_n_leaves(self) -> int:
        """The number of leaves, empty branches included."""
        return self._fitted().n_leaves

    def get_depth(self) -> int:
        """The most tests on a path from the root to a leaf."""
        return self._fitted().depth

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity."""
        return self._fitted().feature_importances_

    def _fitted(self) -> Tree:
        try:
            return self.tree_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self.missing != "surrogate" and not getattr(self, "oblique", False)
        return tags

    def _repr_html_inner(self) -> str:
        """In a notebook, a fitted estimator shows its tree below its parameters."""
        diagram = super()._repr_html_inner()
        if not hasattr(self, "tree_"):
            return diagram
        return f'{diagram}<div style="overflow: auto">{self.tree_._repr_svg_()}</div>'

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle


class Scoring:
    """Stands before scikit-learn's mixins, whose `score` cannot take Dask collections."""

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """Accuracy, or R² for regression. With `exposure`, the counts are compared with rate × exposure."""
        if self._fitted().schema.exposure and exposure is None:  # type: ignore[attr-defined]
            raise HornbeamError(
                "To score a tree of rates, rows need their exposure. For a scikit-learn search to pass it on, "
                "first call sklearn.set_config(enable_metadata_routing=True)."
            )
        return plain_score(self, X, y, sample_weight, exposure)


class TreeClassifier(Scoring, ScikitClassifierNames, ClassifierMixin, TreeEstimator):
    __metadata_request__predict_proba: ClassVar = {"check_input": UNUSED}

    @property
    def classes_(self) -> np.ndarray:
        return self._fitted().classes_

    def predict_proba(self, X: Any, check_input: bool = True) -> np.ndarray:
        """Each row's probabilities, in the order of `classes_`."""
        return self._fitted().predict_proba(X, self.n_jobs)


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(TreeClassifier, algorithms.ID3):
    """The textbook learner: a branch for each category, chosen by information gain, and no pruning."""


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(TreeClassifier, algorithms.C45):
    """Quinlan's C4.5, release 8: gain ratio, fractional rows for gaps, and error-based pruning with subtree raising."""


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(TreeClassifier, ScikitCARTNames, algorithms.CARTClassification):
    """Two-way splits by Gini impurity or entropy, pruned by cost-complexity with a cross-validated alpha."""

    criterion: Literal["gini", "entropy", "log_loss"] = "gini"

    choices = with_scikit_choices(algorithms.CARTClassification)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(Scoring, RegressorMixin, TreeEstimator, ScikitCARTNames, algorithms.CARTRegression):
    """Two-way splits, pruned by cost-complexity with a cross-validated alpha."""

    criterion: Literal["squared_error", "poisson", "gamma", "absolute_error", "friedman_mse"] = "squared_error"

    choices = with_scikit_choices(algorithms.CARTRegression)

    # Where scikit-learn routes metadata, a search then passes the exposure on unasked.
    __metadata_request__fit: ClassVar = {"exposure": True, "groups": True}
    __metadata_request__score: ClassVar = {"exposure": True}


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDClassifier(TreeClassifier, algorithms.CHAIDClassification):
    """Kass's CHAID: like categories are merged, and a node splits where Pearson's χ² is most significant."""


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDRegressor(Scoring, RegressorMixin, TreeEstimator, algorithms.CHAIDRegression):
    """CHAID for a number: categories with like means are merged, and a node splits where F is most significant."""

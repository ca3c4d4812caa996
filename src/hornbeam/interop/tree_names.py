"""The names by which scikit-learn's users and tools know a tree. `Tree` inherits them."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from hornbeam.data.date_classes import in_own_type
from hornbeam.errors import HornbeamError
from hornbeam.interop.two_way import (
    InexpressibleError,
    TwoWaySplits,
    gap_rule_text,
    two_way_splits,
    without_a_branch_for_gaps,
)
from hornbeam.tree.arrays import read_only

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from hornbeam.tree.tree import Tree


class NoClassesError(HornbeamError, AttributeError):
    """Also an AttributeError, since tools tell a classifier by `hasattr`."""


class ScikitTreeNames:
    @property
    def _tree(self) -> "Tree":
        return cast("Tree", self)

    # As a fitted estimator

    @cached_property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`, and in the type that `predict` returns."""
        if not self._tree.is_classifier:
            raise NoClassesError("A regression tree has no classes or probabilities.")
        return read_only(in_own_type(self._tree.classes, self._tree.schema.class_dates))

    @property
    def n_features_in_(self) -> int:
        return len(self._tree.schema.features)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._tree.schema.named:
            raise AttributeError("This tree was fitted on columns without names.")
        return np.array(self._tree.schema.names, object)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity."""
        from hornbeam.tree.importance import feature_importances

        return feature_importances(self._tree)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """Accuracy, or R² for regression. With `exposure`, the counts are compared with rate × exposure."""
        from hornbeam.validate.outcomes import plain_score

        return plain_score(self._tree, X, y, sample_weight, exposure)

    def predict_log_proba(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self._tree.predict_proba(X, n_jobs))

    def decision_path(self, X: Any) -> "csr_matrix":
        """A sparse matrix of rows × nodes, with a 1 at every node that the row, or any share of it, reaches."""
        from scipy.sparse import csr_matrix

        from hornbeam.tree.tree import refuse_dask

        refuse_dask(X)
        matrix = self._tree.encoded(X)
        counts, reached = np.zeros(len(matrix) + 1, np.intp), [np.empty(0, np.int32)]
        for rows, nodes, _ in self._tree.visits(matrix):
            np.add.at(counts, rows + 1, 1)
            reached.append(nodes.astype(np.int32))
        cells = np.ones(counts.sum(), np.intp), np.concatenate(reached), counts.cumsum()
        return csr_matrix(cells, shape=(len(matrix), self.node_count))

    def fit(self, *rows: Any, **columns: Any) -> NoReturn:
        """Always refused. Tools such as permutation_importance look for this method, and never call it."""
        raise HornbeamError(
            "A Tree cannot be fitted again. Fit an estimator, or give its splits new figures with hornbeam.refit."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from hornbeam import CARTClassifier, CARTRegressor

        return (CARTClassifier if self._tree.is_classifier else CARTRegressor)().__sklearn_tags__()

    def _repr_svg_(self) -> str:
        from hornbeam import draw

        return draw(self._tree).to_svg()

    # As an estimator's `tree_`. Any tree has these.

    @property
    def node_count(self) -> int:
        return self._tree.n_nodes

    capacity = node_count
    n_features = n_features_in_
    n_outputs = 1

    @property
    def max_depth(self) -> int:
        return self._tree.depth

    @property
    def max_n_classes(self) -> int:
        return self._tree.values.shape[1]

    @property
    def n_classes(self) -> np.ndarray:
        return np.array([self.max_n_classes])

    @cached_property
    def n_node_samples(self) -> np.ndarray:
        """Each node's `rows`, to the nearest whole number."""
        return read_only(self._tree.rows.round(), np.intp)

    @property
    def weighted_n_node_samples(self) -> np.ndarray:
        """Each node's rows, times their weights and the class weights. Both are scaled as in `weight`."""
        return self._tree.mass

    @property
    def value(self) -> np.ndarray:
        """Nodes × 1 × classes of probabilities, or nodes × 1 × 1 of predicted numbers."""
        return self._tree.shown_values[:, None]

    def compute_node_depths(self) -> np.ndarray:
        """Counted from 1 at the root."""
        return self._tree.depths + 1

    def compute_feature_importances(self, normalize: bool = True) -> np.ndarray:
        """Each feature's fall in impurity: as a share of all the falls, or else for each training row."""
        if normalize:
            return self.feature_importances_
        impurities = self._tree.summary.impurity
        return self.feature_importances_ * (impurities[0] - impurities[self._tree.is_leaf].sum()) / self._tree.mass[0]

    # Only a tree whose splits each cut one number in two has these.

    @cached_property
    def _two_way(self) -> TwoWaySplits:
        return two_way_splits(self._tree)

    @property
    def children_left(self) -> np.ndarray:
        """Each node's child for values up to its `threshold`; -1 at a leaf."""
        return self._two_way.left

    @property
    def children_right(self) -> np.ndarray:
        return self._two_way.right

    @property
    def feature(self) -> np.ndarray:
        """The column that each node tests; -2 at a leaf."""
        return self._two_way.feature

    @property
    def threshold(self) -> np.ndarray:
        """Each node's cut: infinite if only gaps go right, and -2 at a leaf."""
        return self._two_way.threshold

    @property
    def missing_go_to_left(self) -> np.ndarray:
        if len(nodes := without_a_branch_for_gaps(self._tree)):
            raise InexpressibleError(f"{gap_rule_text(self._tree, nodes[0])}.")
        return self._two_way.gaps_go_left

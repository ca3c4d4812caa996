"""One of scikit-learn's fitted trees as a `Tree`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import structs
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam.data.column import plain
from hornbeam.data.date_classes import date_type_of
from hornbeam.data.schema import SINGLE, Feature, Schema
from hornbeam.data.sources import open_table
from hornbeam.errors import HornbeamError
from hornbeam.grow.rescoring import rescored
from hornbeam.interop.estimator_names import SYNONYMS
from hornbeam.interop.two_way import NO_CHILD
from hornbeam.interop.wrappers import unwrap
from hornbeam.objectives.poisson import Poisson
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, GROUPS, ITEM, NODE, SPLIT, Routes
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import PROBABILITY_DECIMALS, SAME_COUNT, Tree
from hornbeam.tree.untested import stripped


def from_sklearn(tree: Any, *, feature_names: Iterable[str] | None = None, target: str = "y") -> Tree:
    """A `Tree` that answers every row as this fitted scikit-learn tree does, with nodes numbered breadth first.

    `tree` is a DecisionTreeClassifier or DecisionTreeRegressor, one of a forest's, or a search that holds one. It
    rounds values to 32 bits before it compares them, so each cut here is the last number that this sends left.
    scikit-learn keeps no name for the `target`, and none for the columns of an array.
    """
    estimator = _checked(tree)
    inner, order = estimator.tree_, _breadth_first(estimator.tree_)
    routes, values = _routes(inner, order), inner.value[order, 0]
    schema, settings = _schema(estimator, feature_names, target), _settings(estimator)
    mass, rows, sampled_rows = routes.weight, inner.n_node_samples[order].astype(np.float64), None
    if schema.classes is not None:
        stats, class_weight = _class_counts(values * mass[:, None], rows)
        settings, routes = structs.replace(settings, class_weight=class_weight), routes._replace(weight=stats.sum(1))
        values = _with_clear_winners(values)
    else:
        if not np.array_equal(mass, mass.round()):
            routes, sampled_rows = routes._replace(weight=mass * (rows[0] / mass[0])), rows[:, None]
        counts = values[:, 0] * routes.weight
        is_poisson = isinstance(settings.objective(schema), Poisson)
        stats = np.column_stack([counts, routes.weight, counts * values[:, 0]]) if is_poisson else values
    if sampled_rows is not None or not np.array_equal(routes.weight, rows):
        settings = structs.replace(settings, weight_kind="counts" if sampled_rows is None else "sampling")
    impurity = np.maximum(inner.impurity[order], 0.0)
    found = stripped(Tree(schema, settings, routes, stats, impurity, values, sampled_rows=sampled_rows))
    return rescored(found, ~found.is_leaf)


def _checked(model: Any) -> DecisionTreeClassifier | DecisionTreeRegressor:
    estimator, steps = unwrap(model)
    name = type(estimator).__name__
    if not isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor):
        hint = " Pass one of its estimators_." * hasattr(estimator, "estimators_")
        raise HornbeamError(f"Expected a DecisionTreeClassifier or a DecisionTreeRegressor, not a {name}.{hint}")
    if not hasattr(estimator, "tree_"):
        raise HornbeamError(f"This {name} is not fitted yet. Call fit first.")
    if steps:
        raise HornbeamError(
            "A Tree cannot hold a pipeline's earlier steps. "
            "Pass pipeline[-1], with feature_names=pipeline[:-1].get_feature_names_out()."
        )
    if estimator.n_outputs_ > 1:
        raise HornbeamError(f"This {name} predicts {estimator.n_outputs_} targets, and a Tree predicts one.")
    if getattr(estimator, "is_categorical_", None) is not None:  # from scikit-learn 1.10
        raise HornbeamError(
            f"This {name} has categorical_features, and only cuts of numbers can be converted. "
            "Fit a CARTClassifier or a CARTRegressor, which takes categories as they are."
        )
    return estimator


def _breadth_first(inner: Any) -> np.ndarray:
    """scikit-learn's number for each of our nodes."""
    order, left, right = [0], inner.children_left.tolist(), inner.children_right.tolist()
    for node in order:
        if left[node] != NO_CHILD:
            order += left[node], right[node]
    return np.array(order)


def _routes(inner: Any, order: np.ndarray) -> Routes:
    nodes, splits = np.zeros(len(order), NODE), np.zeros(len(order), SPLIT)
    at = np.flatnonzero(inner.children_left[order] != NO_CHILD)
    thresholds = inner.threshold[order[at]]
    nodes["parent"], nodes["missing_branch"] = np.append(-1, at.repeat(2)), EVERY_BRANCH
    nodes["first_child"][at], nodes["n_children"][at] = 1 + 2 * np.arange(len(at)), 2
    nodes["missing_branch"][at] = 1 - inner.missing_go_to_left[order[at]]
    nodes["unlisted_branch"] = nodes["missing_branch"]
    is_cut = thresholds < np.inf  # otherwise it parts the gaps from the values
    splits["kind"][at], splits["feature"][at] = np.where(is_cut, CUT, GROUPS), inner.feature[order[at]]
    splits["threshold"][at[is_cut]] = _last_to_go_left(thresholds[is_cut])
    return Routes(nodes, splits, splits[:0], np.empty(0, ITEM), inner.weighted_n_node_samples[order])


def _last_to_go_left(thresholds: np.ndarray) -> np.ndarray:
    """The largest doubles that round to a 32-bit float at or below the thresholds."""
    low = thresholds.astype(np.float32)
    low = np.where(low > thresholds, np.nextafter(low, -np.inf), low)
    middle = low.astype(np.float64) / 2 + np.nextafter(low, np.inf).astype(np.float64) / 2
    return np.where(middle.astype(np.float32) == low, middle, np.nextafter(middle, -np.inf))


def _schema(estimator: Any, feature_names: Iterable[str] | None, target: str) -> Schema:
    own_names, width = getattr(estimator, "feature_names_in_", None), estimator.n_features_in_
    names = open_table(np.empty((0, width)), own_names if feature_names is None else feature_names).names
    # Without gaps in training, scikit-learn sends them to the child with more rows. Any other way was learned.
    inner, has_gaps = estimator.tree_, np.zeros(width, bool)
    is_larger = inner.n_node_samples[inner.children_left] > inner.n_node_samples[inner.children_right]
    is_learned = (inner.missing_go_to_left != is_larger) | (inner.threshold == np.inf)
    has_gaps[inner.feature[is_learned & (inner.children_left != NO_CHILD)]] = True
    features = tuple(
        Feature(names[j] if names else f"x{j}", "number", has_gaps=own, spelling=SINGLE)
        for j, own in enumerate(has_gaps.tolist())
    )
    if not isinstance(estimator, DecisionTreeClassifier):
        return Schema(features, names is not None, str(target), None)
    classes = tuple(map(plain, estimator.classes_))
    return Schema(features, names is not None, str(target), classes, class_dates=date_type_of(estimator.classes_))


def _settings(estimator: Any) -> Settings:
    if not isinstance(estimator.criterion, str):
        raise HornbeamError(f"A Tree's criterion has a name, but this one is a {type(estimator.criterion).__name__}.")
    limits = {name: getattr(estimator, name) for name in ("max_depth", "max_leaf_nodes")}
    limits = {name: min(int(limit), 2**31 - 1) for name, limit in limits.items() if limit is not None}
    for name in ("min_samples_split", "min_samples_leaf"):
        size = getattr(estimator, name)
        limits[name] = float(np.ceil(size * estimator.tree_.n_node_samples[0]) if isinstance(size, float) else size)
    criterion = SYNONYMS.get(estimator.criterion, estimator.criterion)
    return Settings("cart", criterion, "learned", "subset", "midpoint", **limits)


def _class_counts(class_mass: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, tuple[float, ...]]:
    """The rows of each class, and the class weights. scikit-learn keeps only their products, and each node's rows.

    If no weight for each class explains those, rows had weights of their own. Whole ones stand as counts, and others
    are scaled to a mean of 1.
    """
    if not np.allclose(class_mass.sum(axis=1), rows, rtol=SAME_COUNT, atol=0) or not _are_nearly_whole(class_mass):
        rows_a_unit = np.linalg.lstsq(class_mass, rows)[0]
        counts = class_mass * rows_a_unit
        if (rows_a_unit > 0).all() and _are_nearly_whole(counts) and np.array_equal(counts.round().sum(axis=1), rows):
            weights = rows[0] / class_mass[0].sum() / rows_a_unit
            return counts.round(), () if np.allclose(weights, 1) else tuple(weights.tolist())
    return class_mass.round() if _are_nearly_whole(class_mass) else class_mass * (rows[0] / class_mass[0].sum()), ()


def _are_nearly_whole(counts: np.ndarray) -> bool:
    return np.allclose(counts, counts.round(), rtol=SAME_COUNT, atol=0)


def _with_clear_winners(probabilities: np.ndarray) -> np.ndarray:
    """A class that wins there by less than our probabilities' last decimal must win here too."""
    winners, shown = probabilities.argmax(axis=1), probabilities.round(PROBABILITY_DECIMALS)
    close = np.flatnonzero(shown.argmax(axis=1) != winners)
    probabilities[close, winners[close]] += 10.0**-PROBABILITY_DECIMALS
    return probabilities

"""A tree as one of scikit-learn's, for the tools that know only those."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _tree

from hornbeam.annotations import Model
from hornbeam.data.spelling.singles import as_decimals
from hornbeam.errors import warn
from hornbeam.interop.two_way import InexpressibleError, gap_rule_text, two_way_splits, without_a_branch_for_gaps
from hornbeam.language import speaking, tr
from hornbeam.tree.tree import Tree, tree_of

LAST_WHOLE_SINGLE = 2**24  # beyond which 32-bit floats skip whole numbers
# A cut is the shortest decimal near the middle of its gap. With more digits, no 32-bit float lies in that gap.
MOST_DIGITS = 11


def to_sklearn(model: Model) -> DecisionTreeClassifier | DecisionTreeRegressor:
    """A fitted scikit-learn tree with the same nodes and answers, for shap, dtreeviz, plot_tree or skl2onnx.

    Every split must cut one column of numbers or booleans in two, and any other tree is refused with the reason.
    scikit-learn rounds values to 32 bits, so one that is above a cut by less than that rounding goes left there.
    """
    tree = tree_of(model)
    with speaking(None):
        nodes, values = _nodes(tree), np.ascontiguousarray(tree.value)
        _check_decision(tree)
        _check_gaps(tree)
    estimator = _blank_estimator(tree)
    state = {"max_depth": tree.depth, "node_count": tree.n_nodes, "nodes": nodes, "values": values}
    estimator.tree_.__setstate__(state)
    return estimator


def _blank_estimator(tree: Tree) -> DecisionTreeClassifier | DecisionTreeRegressor:
    """With all but the nodes. It is fitted to one row first, since each release keeps attributes of its own."""
    settings = tree.settings
    estimator = DecisionTreeClassifier() if tree.is_classifier else DecisionTreeRegressor()
    estimator.fit(np.zeros((1, tree.n_features)), [0]).set_params(max_depth=settings.max_depth)
    # Built as unpickling builds it. Only a tree that has no nodes yet can safely be given some.
    n_features, _, *others = estimator.tree_.__reduce__()[1]
    estimator.tree_ = _tree.Tree(n_features, tree.n_classes.astype(np.intp), *others)
    if tree.schema.named:
        estimator.feature_names_in_ = tree.feature_names_in_
    if not tree.is_classifier:
        return estimator.set_params(criterion=settings.criterion)
    estimator.classes_, estimator.n_classes_ = tree.classes_.copy(), tree.max_n_classes
    return estimator.set_params(
        criterion="gini" if settings.criterion == "gini" else "entropy",
        class_weight=dict(zip(tree.classes_.tolist(), settings.class_weight, strict=False)) or None,
    )


def _nodes(tree: Tree) -> np.ndarray:
    splits, nodes = two_way_splits(tree), np.zeros(tree.n_nodes, _tree.NODE_DTYPE)
    nodes["left_child"], nodes["right_child"], nodes["feature"] = splits.left, splits.right, splits.feature
    nodes["threshold"], nodes["missing_go_to_left"] = _for_singles(tree, splits.threshold), splits.gaps_go_left
    nodes["impurity"], nodes["n_node_samples"] = tree.impurity, tree.n_node_samples
    nodes["weighted_n_node_samples"] = tree.weighted_n_node_samples
    return nodes


def _for_singles(tree: Tree, cuts: np.ndarray) -> np.ndarray:
    """As a 32-bit float, 0.3 lies above a cut at 0.3. The cut moves up to it, so that equality still goes left."""
    with np.errstate(over="ignore"):
        singles = cuts.astype(np.float32)
    is_rounded = np.isin(tree.feature, list(tree.schema.doubles)) & np.isfinite(singles)
    for node in np.flatnonzero(is_rounded & (as_decimals(singles) != cuts)).tolist():
        cut = cuts.item(node)
        if abs(cut) > LAST_WHOLE_SINGLE or float(f"{cut:.{MOST_DIGITS}g}") != cut:
            message = tr(
                "Node {node} cuts {column!r} at {cut}, more finely than scikit-learn's 32-bit floats can. Rows near "
                "such a cut may take the other branch there.",
                node=node,
                column=tree.schema.features[tree.feature[node]].name,
                cut=cut,
            )
            warn(message)
            break
    return np.where(is_rounded, np.maximum(cuts, singles), cuts)


def _check_decision(tree: Tree) -> None:
    is_other = tree.is_leaf & (tree.labels != tree.shown_values.argmax(axis=1))
    if is_other.any():
        cause = "its costs" if tree.decision.has_costs else "the tie that its event wins"
        raise InexpressibleError(f"by {cause}, leaf {is_other.argmax()} does not predict its first likeliest class.")


def _check_gaps(tree: Tree) -> None:
    """A rule that training never used need not stand in the way."""
    nodes = without_a_branch_for_gaps(tree).tolist()
    for node in nodes:
        if tree.schema.features[tree.feature[node]].has_gaps:
            raise InexpressibleError(f"{gap_rule_text(tree, node)}. Fit with missing='learned'.")
    if nodes:
        message = tr(
            "scikit-learn cannot share out a row with a gap, or follow surrogates. Training had no such row, and the "
            "two trees agree on rows without gaps."
        )
        warn(message)

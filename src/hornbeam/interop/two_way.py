"""A tree's splits as scikit-learn lays them out: each compares one number with a threshold, and has two children."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hornbeam.data.schema import Feature
from hornbeam.data.table import UNSEEN
from hornbeam.errors import HornbeamError
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, LINEAR, UNKNOWN, read_only
from hornbeam.tree.routing import value_branch

if TYPE_CHECKING:
    from hornbeam.tree.tree import Tree

NO_CHILD, UNDEFINED = -1, -2  # at a leaf


class InexpressibleError(HornbeamError, AttributeError):
    """Also an AttributeError, so that `hasattr` tells which trees have scikit-learn's arrays."""

    def __str__(self) -> str:
        return f"scikit-learn's trees cannot express this one: {self.args[0]}"


class TwoWaySplits(NamedTuple):
    """By node, in the tree's own numbering."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # infinite where only gaps go right
    gaps_go_left: np.ndarray  # where gaps have no branch of their own, whether the left one is the heavier


def two_way_splits(tree: "Tree") -> TwoWaySplits:
    _check_splits(tree)
    nodes, splits, is_inner = tree.nodes, tree.routes.splits, ~tree.is_leaf
    is_cut = splits["kind"] == CUT
    threshold = np.where(is_cut, splits["threshold"], np.inf)
    left_branch = np.where(is_cut, splits["flipped"], splits["others"]).astype(np.intp)
    for node in np.flatnonzero(is_inner & np.isin(splits["feature"], list(tree.schema.categorical))).tolist():
        on_false, on_true = (_boolean_branch(tree, node, value) for value in (False, True))
        left_branch[node], threshold[node] = on_false, np.inf if on_false == on_true else 0.5
    left = np.where(is_inner, nodes["first_child"] + left_branch, NO_CHILD)
    right = np.where(is_inner, nodes["first_child"] + 1 - left_branch, NO_CHILD)
    is_heavier = tree.weight[left] > tree.weight[right]
    gaps_go_left = np.where(nodes["missing_branch"] == EVERY_BRANCH, is_heavier, nodes["missing_branch"] == left_branch)
    feature = np.where(is_inner, splits["feature"], UNDEFINED).astype(np.intp)
    arrays = left, right, feature, np.where(is_inner, threshold, UNDEFINED), gaps_go_left.astype(np.uint8)
    return TwoWaySplits(*map(read_only, arrays))


def without_a_branch_for_gaps(tree: "Tree") -> np.ndarray:
    """The nodes at which a gap goes down every branch, or follows surrogates."""
    nodes = tree.nodes
    return np.flatnonzero(~tree.is_leaf & ((nodes["missing_branch"] == EVERY_BRANCH) | (nodes["n_surrogates"] > 0)))


def gap_rule_text(tree: "Tree", node: int) -> str:
    way = "by its surrogates" if tree.nodes["n_surrogates"][node] else "down every branch"
    return f"node {node} sends a row that lacks {_tested(tree, node).name!r} {way}"


def _check_splits(tree: "Tree") -> None:
    splits, n_children = tree.routes.splits, tree.nodes["n_children"]
    is_number = np.array([feature.kind == "number" or _is_boolean(feature) for feature in tree.schema.features])
    is_faulty = (n_children > 2) | (splits["kind"] == LINEAR) | (~tree.is_leaf & ~is_number[splits["feature"]])
    if not is_faulty.any():
        return
    node = int(is_faulty.argmax())
    feature = _tested(tree, node)
    if splits["kind"][node] == LINEAR:
        raise InexpressibleError(f"node {node} tests a weighted sum of columns. Fit with oblique=False.")
    if n_children[node] > 2:
        raise InexpressibleError(f"node {node} has {n_children[node]} branches on {feature.name!r}, and not two.")
    held = "dates" if feature.kind == "date" else "categories"
    raise InexpressibleError(
        f"node {node} tests the {held} of {feature.name!r}. Encode them as numbers, and fit again."
    )


def _is_boolean(feature: Feature) -> bool:
    """scikit-learn reads such a column as 0 and 1."""
    return bool(feature.categories) and all(isinstance(category, bool) for category in feature.categories)


def _boolean_branch(tree: "Tree", node: int, value: bool) -> int:
    split, categories = tree.routes.splits[node], _tested(tree, node).categories
    branch = value_branch(split, tree.items_of(split), categories.index(value) if value in categories else UNSEEN)
    if branch == UNKNOWN and node in without_a_branch_for_gaps(tree):
        raise InexpressibleError(f"node {node} has no branch for {value} in {_tested(tree, node).name!r}.")
    return int(tree.nodes["unlisted_branch"][node]) if branch == UNKNOWN else branch


def _tested(tree: "Tree", node: int) -> Feature:
    return tree.schema.features[tree.routes.splits["feature"][node]]

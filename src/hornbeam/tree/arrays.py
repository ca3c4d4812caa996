"""The flat arrays that hold a tree's shape and tests.

Nodes are numbered breadth first, so a node's children are consecutive and come after it.

A split takes a value to its group, and each group has a branch. A node has a child for each branch, and may have one
more that only gaps reach. Where the split cannot decide, the node's surrogates are asked, and then the node itself.

    value ── split ──▶ branch
                └─ UNKNOWN ── surrogates ──▶ branch
                                  └─ UNKNOWN ──▶ missing_branch, or for a category unlisted_branch
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

# How a split groups values.
LEAF = 0
# Into intervals, lowest first: `threshold` closes the first, and the items' values close any more. A flipped cut swaps
# its two branches. The codes of an ordered category can be cut too.
CUT = 1
GROUPS = 2  # items, sorted by key, give (category, branch); any other value takes the branch `others`
LINEAR = 3  # items give (feature, coefficient); their sum, taken in order, is cut at the threshold

UNKNOWN = -1
# As a node's `missing_branch` and `unlisted_branch`: the row goes down every branch, in proportion to their weights.
EVERY_BRANCH = -1

# Scores and weights that differ by less than this share are equal.
TIE = 1e-12

NODE = np.dtype(
    [
        ("parent", "i4"),
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("missing_branch", "i4"),  # for a gap
        # For a category that the split does not list, or that training never saw. It is the missing branch too, unless
        # the node tests a category and has no surrogates.
        ("unlisted_branch", "i4"),
        ("first_surrogate", "i4"),
        ("n_surrogates", "i4"),
    ]
)
SPLIT = np.dtype(
    [
        ("kind", "i1"),
        ("flipped", "i1"),
        ("others", "i2"),  # a branch, or UNKNOWN
        ("feature", "i4"),
        ("threshold", "f8"),
        ("first_item", "i4"),
        ("n_items", "i4"),
        ("score", "f8"),  # what chose it: gain per row or gain ratio; for a surrogate, its agreement
    ]
)
ITEM = np.dtype([("key", "i8"), ("value", "f8")])


class Routes(NamedTuple):
    """All that routing needs."""

    nodes: np.ndarray  # NODE
    splits: np.ndarray  # SPLIT, one a node
    surrogates: np.ndarray  # SPLIT
    items: np.ndarray  # ITEM
    weight: np.ndarray  # each node's training rows, before class weights


ROUTE_TYPES = (NODE, SPLIT, SPLIT, ITEM, np.dtype(np.float64))


def depths_of(nodes: np.ndarray) -> np.ndarray:
    level_ends, children_so_far = [0, 1], nodes["n_children"].cumsum()
    while level_ends[-1] < len(nodes):
        level_ends.append(1 + children_so_far.item(level_ends[-1] - 1))
    return np.arange(len(level_ends) - 1).repeat([stop - start for start, stop in pairwise(level_ends)])


def tested_features(routes: Routes) -> frozenset[int]:
    """Those that any split or surrogate reads."""
    features = [routes.splits["feature"][routes.splits["kind"] != LEAF], routes.surrogates["feature"]]
    for splits in (routes.splits, routes.surrogates) if len(routes.items) else ():
        linear = splits[splits["kind"] == LINEAR]
        features += [routes.items["key"][first : first + count] for first, count in linear[["first_item", "n_items"]]]
    return frozenset(np.bincount(np.concatenate(features)).nonzero()[0].tolist())


def tested_for_presence(routes: Routes) -> frozenset[int]:
    """The features of which no test names a category, so that all go where an unseen one would."""
    splits, nodes = routes.splits, routes.nodes
    if not np.count_nonzero(is_grouping := splits["kind"] == GROUPS):
        return frozenset()
    is_presence = is_grouping & (splits["n_items"] == 0)
    is_alike = is_presence & (splits["others"] == nodes["unlisted_branch"]) & (nodes["n_surrogates"] == 0)
    named = np.append(splits["feature"][~is_alike & (splits["kind"] != LEAF)], routes.surrogates["feature"])
    return frozenset(splits["feature"][is_alike].tolist()) - set(named.tolist())


def read_only(array: np.ndarray, dtype: np.dtype | type | None = None) -> np.ndarray:
    """The array itself, frozen; or a copy, if it shares another's memory or its byte order is not the `dtype`'s."""
    array = np.asarray(array, dtype)
    if array.base is not None and array.flags.writeable:
        array = array.copy()
    array.setflags(write=False)
    return array

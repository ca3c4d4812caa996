"""The flat arrays that hold a tree's shape and tests.

Nodes are numbered breadth first, so a node's children are consecutive and come after it.
"""

from typing import NamedTuple

import numpy as np

# Kinds of split. A split sends a row to a branch number, or to UNKNOWN.
LEAF = 0
CUT = 1  # value <= threshold is branch 0, unless flipped; also on the codes of an ordered category
SUBSET = 2  # items, sorted by key, give (category, branch); any other category is unknown
EQUALS = 3  # the category `threshold` is branch 0, and the rest branch 1
MULTIWAY = 4  # the branch is the category
PRESENT = 5  # any value is branch 0; the node sends gaps to branch 1
LINEAR = 6  # items give (feature, coefficient); their sum, taken in order, is cut at the threshold

UNKNOWN = -1
# As a node's `missing_branch`: the row goes down every branch, in proportion to their training weights.
EVERY_BRANCH = -1

# Scores and weights that differ by less than this share are equal.
TIE = 1e-12

NODE = np.dtype(
    [
        ("parent", "i4"),
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("missing_branch", "i4"),  # for a row that the split and all its surrogates leave unknown
        ("first_surrogate", "i4"),
        ("n_surrogates", "i4"),
    ]
)
SPLIT = np.dtype(
    [
        ("kind", "i2"),
        ("flipped", "i2"),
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

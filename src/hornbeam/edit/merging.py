"""The split that is left when some of its branches become one."""

from typing import Any

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.edit.division import Division, by_cuts, by_groups, by_presence, division_at, ways_of_gaps
from hornbeam.errors import HornbeamError
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.reach import node_number
from hornbeam.tree.tree import Tree


def siblings(tree: Tree, nodes: Any) -> tuple[int, list[int]]:
    """The nodes' parent, and the nodes in order."""
    if not np.iterable(nodes) or len(numbers := sorted({node_number(tree, node) for node in nodes})) < 2:
        raise HornbeamError(f"Merging takes a list of two or more different nodes, not {nodes!r}.")
    parents = tree.nodes["parent"][numbers].tolist()
    for node, parent in zip(numbers, parents, strict=True):
        if parent != parents[0]:
            first = f"is below node {parents[0]}" if numbers[0] else "is the root"
            raise HornbeamError(
                f"Only siblings can be merged, but node {numbers[0]} {first} and node {node} is below node {parent}."
            )
    return parents[0], numbers


def merged_division(tree: Tree, parent: int, nodes: list[int]) -> tuple[Division, np.ndarray]:
    """Of a parent that keeps two children or more. Also returns the new branch of each child."""
    old, children = division_at(tree, parent), np.array(tree.children(parent))
    assert old is not None  # a sum of columns has only two children
    feature, j = tree.schema.features[old.feature], old.feature
    places = np.unique(np.where(np.isin(children, nodes), nodes[0], children), return_inverse=True)[1]
    missing, by_value = UNKNOWN if old.missing == UNKNOWN else places.item(old.missing), places[: old.n_branches]
    if not by_value.any():
        return by_presence(j), places
    if old.cuts and (np.diff(by_value) >= 0).all():
        return by_cuts(j, [cut for cut, step in zip(old.cuts, np.diff(by_value), strict=True) if step], missing), places
    if not feature.categories:
        raise HornbeamError(
            f"Nodes {nodes[0]} and {nodes[-1]} are ranges of {feature.name!r} with another between them."
        )
    branches = np.append(by_value, UNKNOWN)[old.branches_of(len(feature.categories))]
    return by_groups(j, branches, missing), places


def ways_after_merge(tree: Tree, parent: int, division: Division, rows: Sample) -> tuple[int, int]:
    """As `ways_of_gaps`. Gaps that were placed keep their branch, and all else unseen takes the one now heaviest."""
    old = tree.nodes[parent]
    is_placed = tree.schema.features[division.feature].has_gaps or old["missing_branch"] != old["unlisted_branch"]
    is_default = not is_placed and tree.settings.missing != "fractional" and division.missing < division.n_branches
    return ways_of_gaps(tree, division._replace(missing=UNKNOWN) if is_default else division, rows)

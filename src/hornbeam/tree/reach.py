"""Finding the nodes that a user asks about, and the rows that reach them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam.checks import whole_number
from hornbeam.data.table import Sample, group_by
from hornbeam.errors import HornbeamError
from hornbeam.tree.tree import Tree


def node_number(tree: Tree, node: Any) -> int:
    if whole_number("node", node, 0) >= tree.n_nodes:
        raise HornbeamError(f"There is no node {node}: this tree's nodes are numbered 0 to {tree.n_nodes - 1}.")
    return int(node)


def with_ancestors(tree: Tree, nodes: Any) -> np.ndarray:
    """A mask of the `nodes` and of all those above them."""
    mask, level = np.zeros(tree.n_nodes, bool), np.asarray(nodes, np.intp)
    mask[0] = True
    while len(level := np.unique(level[~mask[level]])):
        mask[level] = True
        level = tree.nodes["parent"][level]
    return mask


def subtrees_of(tree: Tree, nodes: list[int]) -> np.ndarray:
    """A mask of the `nodes` and of all those below them."""
    mask, starts = np.zeros(tree.n_nodes, bool), np.searchsorted(tree.depths, np.arange(1, tree.depth + 2)).tolist()
    mask[nodes] = True
    for start, stop in pairwise(starts):
        mask[start:stop] |= mask[tree.nodes["parent"][start:stop]]
    return mask


def held_nodes(tree: Tree) -> np.ndarray:
    """A mask of the nodes that must stay as they are: those that a person chose, and those that lead to a choice."""
    steering = tree.steering
    above = [tree.nodes["parent"].item(node) for node, _ in steering.barred if node]
    return with_ancestors(tree, [*steering.chosen, *above]) & bool(steering.chosen or above)


def barred_at(tree: Tree, node: int) -> dict[int, int]:
    """Each feature that a person has kept out of this node, with the node from which that holds."""
    path = [node]
    while tree.steering.barred and path[-1]:
        path.append(tree.nodes["parent"].item(path[-1]))
    return {j: top for top, j in tree.steering.barred if top in path}


def rows_reaching(tree: Tree, matrix: np.ndarray, nodes: Collection[int]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each of `nodes`, the encoded rows that reach it and the share of each that does."""
    is_wanted = np.zeros(tree.n_nodes, bool)
    is_wanted[list(nodes)] = True
    batches = []
    for batch in tree.visits(matrix):
        wanted = np.flatnonzero(is_wanted.take(batch[1]))
        batches.append([array[wanted] for array in batch])
    rows, reached, shares = map(np.concatenate, zip(*batches, strict=True))
    places = dict.fromkeys(nodes, rows[:0]) | dict(group_by(reached))
    return {node: (rows[own], shares[own]) for node, own in places.items()}


def rows_at(tree: Tree, sample: Sample, nodes: list[int]) -> Iterator[tuple[int, Sample]]:
    """The rows that reach each node, weighted by the share of them that does. They keep their `given_rows`."""
    if nodes == [0]:
        yield 0, sample
        return
    for node, (rows, shares) in rows_reaching(tree, sample.table.matrix(), nodes).items():
        part = replace(sample.take(rows), given_rows=rows if sample.given_rows is None else sample.given_rows[rows])
        if (shares != 1).any():
            part = replace(part, weights=shares * part.row_weights(), shares=shares)
        yield node, part


def path_to(tree: Tree, node: int) -> list[int]:
    """The branches that lead to a node."""
    path = []
    while node:
        parent = tree.nodes["parent"].item(node)
        path.append(node - tree.children(parent).start)
        node = parent
    return path[::-1]


def same_nodes(old: Tree, new: Tree, nodes: list[int]) -> list[int]:
    """The numbers that some nodes have in a tree in which the splits above them are the same."""
    numbers, parents = {0: 0}, old.nodes["parent"]
    for node in np.flatnonzero(with_ancestors(old, nodes))[1:].tolist():
        parent = parents.item(node)
        numbers[node] = new.children(numbers[parent])[node - old.children(parent).start]
    return [numbers[node] for node in nodes]

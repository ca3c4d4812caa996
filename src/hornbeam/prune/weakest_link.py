"""The exact weakest-link sequence of a tree, in O(nodes × log nodes).

A link is a connected group of splits that are cut together. Its strength g is the risk that it saves for each leaf that
it adds. Bottom-up, a node's own split absorbs the links below it that are stronger than itself, since those would
outlast it. The rest wait in a heap, strongest first, which merges into the parent's.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from hornbeam.objectives.base.criterion import add
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import TIE

EMPTY = -1
# Strengths within this share of each other are tied.
SAME_ALPHA = 1e-9


@dataclass(frozen=True)
class Sequence:
    alphas: np.ndarray  # rising from 0; subtree k is the best from alphas[k] up to alphas[k + 1]
    strength: np.ndarray  # by node: the least alpha at which it is better as a leaf
    leaf_from: np.ndarray  # by node: the subtrees in which it is a leaf are range(leaf_from, leaf_until)
    leaf_until: np.ndarray

    @cached_property
    def n_leaves(self) -> np.ndarray:
        return self.totals(np.ones(len(self.strength))).astype(int)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """For each subtree, the sum of a value over its leaves."""
        size = len(self.alphas) + 1
        counted = np.where(self.leaf_from < self.leaf_until, values, 0.0)
        changes = np.bincount(self.leaf_from, counted, size) - np.bincount(self.leaf_until, counted, size)
        return np.maximum(changes[:-1].cumsum(), 0.0)

    def cuts(self, subtree: int, alpha: float) -> np.ndarray:
        """The leaves of the subtree that is best at `alpha`, and the nodes below them that would be cut anyway."""
        return ((self.leaf_from <= subtree) & (subtree < self.leaf_until)) | (self.strength <= alpha)

    def subtree_at(self, alpha: float) -> int:
        return int(self.alphas.searchsorted(alpha * (1 + SAME_ALPHA / 2), "right")) - 1


def weakest_links(nodes: np.ndarray, risks: np.ndarray) -> list[Sequence]:
    """A sequence for each line of the nodes' risks."""
    strengths, all_go_at = _strengths(nodes, risks)
    ordered, are_new = np.sort(all_go_at), np.ones(risks.shape, bool)
    are_new[:, 1:] = ordered[:, 1:] > ordered[:, :-1] * (1 + SAME_ALPHA)
    sequences = []
    for strength, goes_at, rising, is_new in zip(strengths, all_go_at, ordered, are_new, strict=True):
        alphas = rising[is_new]
        leaf_from = alphas.searchsorted(goes_at, "right") - 1
        leaf_until = leaf_from[nodes["parent"]]
        leaf_until[0] = len(alphas)
        sequences.append(Sequence(alphas, strength, leaf_from, leaf_until))
    return sequences


def totals_at(
    nodes: np.ndarray, roots: np.ndarray, risks: np.ndarray, alphas: list[np.ndarray], values: np.ndarray
) -> np.ndarray:
    """Trees × alphas × sums of `values`, over the leaves of each tree's best subtree at each alpha.

    Each line of `risks` has its own rising alphas and its own values. The lines' totals follow one another.
    """
    bounds = np.array([0, *accumulate(map(len, alphas))])
    totals, goes_at = np.zeros((roots.max() + 1, bounds[-1], values.shape[2])), _strengths(nodes, risks)[1]
    _total_leaves(nodes, roots, goes_at, np.concatenate(alphas), bounds, values, totals)
    return totals


def _strengths(nodes: np.ndarray, risks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least alpha at which each node is better as a leaf, and the least at which it or an ancestor is."""
    strengths, go_at = np.zeros(risks.shape), np.empty(risks.shape)
    _measure_all(nodes, risks, strengths, np.empty((len(nodes), 2)), np.empty((len(nodes), 3), np.int64), go_at)
    return strengths, go_at


@kernel
def _total_leaves(
    nodes: np.ndarray,
    roots: np.ndarray,
    goes_at: np.ndarray,
    alphas: np.ndarray,
    bounds: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
) -> None:
    """A node is a leaf from the alpha at which it goes until its parent does. `goes_at` becomes places in `alphas`."""
    for line in range(len(values)):
        start, end, places = bounds[line], bounds[line + 1], goes_at[line]
        for node in range(len(nodes)):
            parent, own = nodes[node]["parent"], totals[roots[node]]
            stop = int(places[parent]) if parent >= 0 else end
            first = _first_reaching(alphas, start, stop, places[node] / (1 + SAME_ALPHA / 2))
            places[node] = first
            for k in range(values.shape[2] if first < stop else 0):
                own[first, k] += values[line, node, k]
                if stop < end:
                    own[stop, k] -= values[line, node, k]
        for tree in range(len(totals)):
            for i in range(start + 1, end):
                add(totals[tree, i - 1], 1.0, totals[tree, i])


@inlined
def _first_reaching(alphas: np.ndarray, first: int, stop: int, needed: float) -> int:
    """Of those before `stop`. A binary search with no branch to guess, which most nodes are spared."""
    if needed == 0:
        return first
    count = stop - first
    if count == 0 or alphas[np.uint64(stop - 1)] < needed:
        return stop
    while count:
        half = (count + 1) >> 1
        first += half * int(alphas[np.uint64(first + half - 1)] < needed)
        count = min(count - half, stop - first)
    return first


@kernel
def _measure_all(
    nodes: np.ndarray, risks: np.ndarray, strengths: np.ndarray, links: np.ndarray, heap: np.ndarray, go_at: np.ndarray
) -> None:
    for line in range(len(risks)):
        strength, goes_at = strengths[line], go_at[line]
        _measure_links(nodes, risks[line], strength, links, heap)
        for node in range(len(nodes)):
            parent = nodes[node]["parent"]
            goes_at[node] = min(strength[node], goes_at[parent]) if parent >= 0 else strength[node]


@jitable
def _measure_links(
    nodes: np.ndarray, risk: np.ndarray, strength: np.ndarray, links: np.ndarray, heap: np.ndarray
) -> None:
    """By node, `links` holds its link's saving and leaves; `heap` its two heap children and its subtree's heap top."""
    for node in range(len(nodes) - 1, -1, -1):
        first, count = nodes[node]["first_child"], nodes[node]["n_children"]
        heap[node, 0] = heap[node, 1] = heap[node, 2] = EMPTY
        if count == 0:
            continue
        saving, leaves, top = risk[node], count - 1.0, EMPTY
        for child in range(first, first + count):
            saving -= risk[child]
            top = _merge(heap, strength, top, heap[child, 2])
        saving = saving if saving > TIE * risk[node] else 0.0
        while top != EMPTY and strength[top] * leaves > saving:
            saving += links[top, 0]
            leaves += links[top, 1]
            top = _merge(heap, strength, heap[top, 0], heap[top, 1])
        links[node, 0], links[node, 1] = saving, leaves
        strength[node] = saving / leaves
        heap[node, 2] = _merge(heap, strength, top, node)


@jitable
def _merge(heap: np.ndarray, strength: np.ndarray, one: int, other: int) -> int:
    """Merge two skew heaps, and return the top."""
    top = last = EMPTY
    while one != EMPTY and other != EMPTY:
        if strength[other] > strength[one]:
            one, other = other, one
        if last == EMPTY:
            top = one
        else:
            heap[last, 0] = one
        last = one
        one, heap[last, 1] = heap[last, 1], heap[last, 0]
    rest = other if one == EMPTY else one
    if last == EMPTY:
        return rest
    heap[last, 0] = rest
    return top

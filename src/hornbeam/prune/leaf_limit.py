"""The cheapest subtree that has at most so many leaves. The weakest-link sequence can skip that size altogether."""

from bisect import bisect_left

import numpy as np

from hornbeam.runtime import jit
from hornbeam.tree.sums import SAME_COST, leaf_counts
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree


def cheapest_within(tree: Tree, as_leaf: np.ndarray, max_leaves: int) -> np.ndarray:
    """The nodes to cut from a tree of two-way splits, given each one's cost as a leaf."""
    sizes = np.minimum(leaf_counts(tree.nodes), max_leaves)
    jit.expect(tree.n_nodes * max_leaves * UNCOMPILED_SECONDS_A_STEP / 10)
    starts = np.append(0, np.cumsum(sizes))
    costs, on_left = np.empty(starts[-1]), np.zeros(starts[-1], np.int64)
    allowed, cut = np.full(tree.n_nodes, sizes[0]), np.ones(tree.n_nodes, bool)
    _share_leaves(tree.nodes, as_leaf, starts, costs, on_left, allowed, cut)
    return cut


def weakest_until(tree: Tree, strength: np.ndarray, is_held: np.ndarray, max_leaves: int) -> np.ndarray:
    """Where some nodes are held: cut those of no strength, then the weakest while there are too many leaves."""
    limits = np.unique(np.append(0.0, strength[~is_held]))

    def is_enough(limit: float) -> bool:
        cut = (strength <= limit) & ~is_held
        return leaf_counts(tree.nodes, cut).item(0) <= max_leaves

    return (strength <= limits[min(bisect_left(limits, True, key=is_enough), len(limits) - 1)]) & ~is_held


@jit.kernel
def _share_leaves(
    nodes: np.ndarray,
    as_leaf: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    on_left: np.ndarray,
    allowed: np.ndarray,
    cut: np.ndarray,
) -> None:
    """Upwards, find each node's least cost with at most 1, 2, ... leaves. Downwards, hand out the leaves."""
    for node in range(len(nodes) - 1, -1, -1):
        own, first = costs[starts[node] : starts[node + 1]], nodes[node]["first_child"]
        own[0] = as_leaf[node]
        left, right = costs[starts[first] : starts[first + 1]], costs[starts[first + 1] : starts[first + 2]]
        for size in range(2, len(own) + 1):
            own[size - 1] = own[size - 2]  # a tie goes to the smaller subtree
            for n_left in range(max(size - len(right), 1), min(len(left), size - 1) + 1):
                cost = left[n_left - 1] + right[size - n_left - 1]
                if cost < own[size - 1] * (1 - SAME_COST):
                    own[size - 1], on_left[starts[node] + size - 1] = cost, n_left
    for node in range(len(nodes)):
        size, first = allowed[node], nodes[node]["first_child"]
        while size > 1 and on_left[starts[node] + size - 1] == 0:
            size -= 1
        if nodes[node]["n_children"]:
            n_left = on_left[starts[node] + size - 1]
            cut[node], allowed[first], allowed[first + 1] = size == 1, max(n_left, 1), max(size - n_left, 1)

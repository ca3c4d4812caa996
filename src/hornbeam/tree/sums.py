"""Sums over subtrees. Children come after their parents, so one backward pass does each."""

import numpy as np

from hornbeam.runtime.jit import kernel

# Costs within this share of each other are tied. It allows for the rounding in sums over millions of rows.
SAME_COST = 1e-9


def leaf_sums(nodes: np.ndarray, values: np.ndarray, cut: np.ndarray | None = None) -> np.ndarray:
    """For each node, the sum of `values` over the leaves below it, where `cut` nodes below count as leaves."""
    sums = np.empty(len(nodes))
    _sum_leaves(nodes, np.array(values, np.float64), np.zeros(len(nodes), bool) if cut is None else cut, sums)
    return sums


def leaf_counts(nodes: np.ndarray, cut: np.ndarray | None = None) -> np.ndarray:
    """For each node, how many leaves are below it."""
    return leaf_sums(nodes, np.ones(len(nodes)), cut).astype(np.intp)


def cheapest_subtrees(
    nodes: np.ndarray,
    as_leaf: np.ndarray,
    *,
    cut_ties: bool = True,
    slack: float = 0.0,
    only_above_leaves: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Bottom-up, cut each node whose cost as a leaf is below its pruned subtree's plus `slack`.

    Returns that subtree's cost, and whether the node is cut.
    """
    as_subtree, cut = np.empty(len(nodes)), np.zeros(len(nodes), bool)
    rounding = 1 - SAME_COST if cut_ties else 1 + SAME_COST
    _cut_cheapest(nodes, as_leaf, rounding, slack, only_above_leaves, as_subtree, cut)
    return as_subtree, cut


def child_sums(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(nodes["parent"][1:], values[1:], len(nodes))


def roots_of(nodes: np.ndarray) -> np.ndarray:
    """Each node's root, where the nodes are those of several trees."""
    roots = nodes["parent"].astype(np.intp)
    _hand_down_roots(roots)
    return roots


@kernel
def _hand_down_roots(above: np.ndarray) -> None:
    for node in range(len(above)):
        above[node] = node if above[node] < 0 else above[above[node]]


@kernel
def _sum_leaves(nodes: np.ndarray, values: np.ndarray, cut: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        first, count = nodes[node]["first_child"], nodes[node]["n_children"]
        total = 0.0 if count else values[node]
        for child in range(first, first + count):
            total += values[child] if cut[child] else sums[child]
        sums[node] = total


@kernel
def _cut_cheapest(
    nodes: np.ndarray,
    as_leaf: np.ndarray,
    rounding: float,
    slack: float,
    only_above_leaves: bool,
    as_subtree: np.ndarray,
    cut: np.ndarray,
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        first, count = nodes[node]["first_child"], nodes[node]["n_children"]
        total = 0.0 if count else as_leaf[node]
        may_cut = count > 0
        for child in range(first, first + count):
            total += as_leaf[child] if cut[child] else as_subtree[child]
            may_cut &= not only_above_leaves or cut[child] or nodes[child]["n_children"] == 0
        as_subtree[node] = total
        saving = total + slack - as_leaf[node] * rounding
        cut[node] = may_cut and (saving > 0 or (saving == 0 and rounding < 1))

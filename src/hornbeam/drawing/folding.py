"""Which nodes a picture shows, and which it folds.

A card is known by a key: its node's number, or ~node for the bundle of that node's lightest branches.
"""

import heapq
import math

import numpy as np

from hornbeam.tree.tree import Tree

MAX_BRANCHES = 12  # side by side under one node, in a tree that does not fit whole

Shown = dict[int, list[int]]  # each card's visible children; parents come first


class Folding:
    """The cards of the tree under `root`, for a picture with at most `max_leaves` ends."""

    def __init__(self, tree: Tree, root: int, max_leaves: float) -> None:
        self.tree, self.root = tree, root
        self._leaves = tree.is_leaf.astype(int)
        level_starts = np.searchsorted(tree.depths, np.arange(tree.depth + 2))
        for depth in range(tree.depth, 0, -1):
            level = slice(level_starts[depth], level_starts[depth + 1])
            np.add.at(self._leaves, tree.nodes["parent"][level], self._leaves[level].copy())
        self._max_leaves = max_leaves

    def children(self, key: int) -> list[int]:
        node = node_of(key)
        branches = self.tree.children(node)
        most = min(self._max_leaves, MAX_BRANCHES) if node == self.root else MAX_BRANCHES
        if len(branches) <= most or self._leaves[self.root] <= self._max_leaves:
            return list(branches)
        by_rows = (branches.start + np.argsort(-self.tree.weight[branches], kind="stable")).tolist()
        n_apart = int(most) - 1
        return sorted(by_rows[n_apart:]) if key < 0 else [*sorted(by_rows[:n_apart]), ~node]

    def rows(self, key: int) -> float:
        return float(self.tree.rows[self.children(key)].sum() if key < 0 else self.tree.rows[key])

    def n_leaves(self, key: int) -> int:
        return int(self._leaves[self.children(key)].sum() if key < 0 else self._leaves[key])

    def is_leaf(self, key: int) -> bool:
        return key >= 0 and bool(self.tree.is_leaf[key])

    def unfold(self, max_leaves: float, max_depth: float = math.inf, *, bundles: bool = False) -> Shown:
        """Open the heaviest cards first, until the next would make more than `max_leaves` ends."""
        shown: Shown = {self.root: []}
        waiting, n_ends = [(0.0, 0, self.root)], 1
        while waiting:
            _, depth, key = heapq.heappop(waiting)
            children = self.children(key)
            fits = n_ends + len(children) - 1 <= max_leaves
            if not children or depth >= max_depth or (key < 0 and not (bundles and fits)):
                continue
            if not fits:
                break
            shown[key] = children
            n_ends += len(children) - 1
            for child in children:
                shown[child] = []
                heapq.heappush(waiting, (-self.rows(child), depth + 1, child))
        return shown

    def folded(self, shown: Shown) -> list[int]:
        return [key for key, children in shown.items() if not children and not self.is_leaf(key)]


def node_of(key: int) -> int:
    """A card's node; for a bundle, the node whose branches it holds."""
    return ~key if key < 0 else key

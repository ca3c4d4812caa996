"""Which nodes a picture shows, and which it folds.

A card is known by a key: its node's number, or ~node for the bundle of that node's lightest branches.
"""

import heapq
import math

import numpy as np

from hornbeam.tree.sums import leaf_sums
from hornbeam.tree.tree import Tree

MAX_BRANCHES = 12  # side by side under one node, in a tree that does not fit whole

Shown = dict[int, list[int]]  # each card's visible children; parents come first


class Folding:
    """The cards of the tree under `root`, for a picture with at most `max_leaves` ends."""

    def __init__(self, tree: Tree, root: int, max_leaves: float) -> None:
        self.tree, self.root, self._max_leaves = tree, root, max_leaves
        self._leaves, self._rows = leaf_sums(tree.nodes, np.ones(tree.n_nodes)).astype(int).tolist(), tree.rows.tolist()

    def children(self, key: int) -> list[int]:
        node = node_of(key)
        branches = self.tree.children(node)
        most = min(self._max_leaves, MAX_BRANCHES) if node == self.root else MAX_BRANCHES
        if len(branches) <= most or self._leaves[self.root] <= self._max_leaves:
            return list(branches)
        by_rows = (branches.start + np.argsort(-self.tree.weight[branches], kind="stable")).tolist()
        n_apart = int(most) - 1
        return sorted(by_rows[n_apart:]) if key < 0 else [*sorted(by_rows[:n_apart]), ~node]

    def nodes(self, key: int) -> list[int]:
        """That a card stands for."""
        return self.children(key) if key < 0 else [key]

    def rows(self, key: int) -> float:
        return self._rows[key] if key >= 0 else math.fsum(self._rows[node] for node in self.children(key))

    def n_leaves(self, key: int) -> int:
        return self._leaves[key] if key >= 0 else sum(self._leaves[node] for node in self.children(key))

    def is_leaf(self, key: int) -> bool:
        return key >= 0 and self.tree.is_leaf.item(key)

    def unfold(
        self, max_leaves: float, max_depth: float = math.inf, *, bundles: bool = False, least_rows: float = 0
    ) -> Shown:
        """Open the heaviest cards first, until the next would make more than `max_leaves` ends or has too few rows."""
        shown: Shown = {self.root: []}
        waiting, n_ends = [(0.0, 0, self.root)], 1
        while waiting:
            _, depth, key = heapq.heappop(waiting)
            children = self.children(key)
            fits = n_ends + len(children) - 1 <= max_leaves
            if not children or depth >= max_depth or (key < 0 and not (bundles and fits)):
                continue
            if not fits or self.rows(key) < least_rows:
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

"""Growing best first, to a limit on the leaves, although growth goes by levels.

Best-first growth reaches a node only after its ancestors, so what counts is the least gain on the way to it. Levels
drop the nodes that cannot be among the best by that measure, and the order is then replayed on what has grown.
"""

import heapq

import numpy as np

from hornbeam.grow.parameters import JUST_UNDER


class BestSplits:
    """The best `n_splits` two-way splits so far."""

    def __init__(self, n_splits: int) -> None:
        self.n_splits = n_splits
        self.gains = np.empty(0)

    def close_hopeless(self, children: np.ndarray) -> None:
        self.gains = np.concatenate([self.gains, children["ceiling"][::2]])
        if len(self.gains) > self.n_splits:
            self.gains = np.partition(self.gains, -self.n_splits)[-self.n_splits :]
            if self.gains[0] > 0:
                children["is_open"][children["ceiling"] < self.gains[0] * JUST_UNDER] = 0


def beyond_the_best(buds: np.ndarray, max_leaves: int) -> np.ndarray:
    """The nodes to leave unsplit. Tied gains go to the earlier node, and a split that does not fit is passed over."""
    cut = np.ones(len(buds), bool)
    gains = (buds["gain"] / (buds["impurity"][0] or 1.0)).round(13).tolist()
    first_child, n_children = buds["first_child"].tolist(), buds["n_children"].tolist()
    waiting, n_leaves = [(-gains[0], 0)], 1
    while waiting and n_leaves < max_leaves:
        node = heapq.heappop(waiting)[1]
        if 0 < n_children[node] <= max_leaves - n_leaves + 1:
            cut[node] = False
            n_leaves += n_children[node] - 1
            for child in range(first_child[node], first_child[node] + n_children[node]):
                if n_children[child]:
                    heapq.heappush(waiting, (-gains[child], child))
    return cut

"""Taking encoded rows down a tree, and reading off what its nodes hold."""

from collections.abc import Callable

import numpy as np

from hornbeam.runtime.threads import Team
from hornbeam.tree.arrays import Routes
from hornbeam.tree.routing import blend, descend, shortcuts

ROWS_FOR_THREADS = 20_000
ROWS_A_CALL = 1 << 13  # few enough that scratch arrays are reused, and Ctrl-C is heard between calls

# The answers of rows that are spread among several leaves, from the mix of those leaves' values.
FromMix = Callable[[np.ndarray], np.ndarray]


class Predictor:
    def __init__(self, routes: Routes, values: np.ndarray) -> None:
        self._routes, self._values, self._shortcuts = routes, values, shortcuts(routes)

    def descend(self, matrix: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, bool]:
        """Each row's leaf, or the node that sends it down every branch; and whether any row stops so."""
        return descend(self._routes, self._shortcuts, matrix, start, stop)

    def blend(self, matrix: np.ndarray, start: int, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that stopped above the leaves, and their mixed values. Their `ends` become their heaviest leaves."""
        nodes = self._routes.nodes
        spread = np.flatnonzero(nodes["n_children"][ends])
        mixed, heaviest = np.zeros((len(spread), self._values.shape[1])), ends[spread]
        scratch = np.empty(len(nodes), np.intp), np.empty(len(nodes))
        blend(self._routes, self._values, matrix, start + spread, heaviest, mixed, *scratch)
        ends[spread] = heaviest
        return spread, mixed

    def look_up(
        self, matrix: np.ndarray, start: int, stop: int, by_node: np.ndarray, from_mix: FromMix | None
    ) -> np.ndarray:
        """Each row's entry in `by_node`. Without `from_mix`, a row that is spread gets that of its heaviest leaf."""
        ends, is_spread = descend(self._routes, self._shortcuts, matrix, start, stop)
        if not is_spread:
            return by_node.take(ends, axis=0)
        spread, mixed = self.blend(matrix, start, ends)
        found = by_node.take(ends, axis=0)
        if from_mix:
            found[spread] = from_mix(mixed)
        return found

    def look_up_all(self, matrix: np.ndarray, by_node: np.ndarray, from_mix: FromMix | None, team: Team) -> np.ndarray:
        """The same for many rows."""
        found = np.empty((len(matrix), *by_node.shape[1:]), by_node.dtype)

        def fill(start: int) -> None:
            stop = min(start + ROWS_A_CALL, len(found))
            found[start:stop] = self.look_up(matrix, start, stop, by_node, from_mix)

        team.map(fill, range(0, len(found), ROWS_A_CALL))
        return found

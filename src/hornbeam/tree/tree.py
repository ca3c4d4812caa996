"""The fitted tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.data.features import encode_rows
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.runtime import jit
from hornbeam.runtime.dask_bridge import is_dask, on_dask
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.arrays import LEAF, LINEAR, Routes
from hornbeam.tree.routing import blend, descend, list_visits, shortcuts
from hornbeam.tree.settings import PruningPath, Settings

PROBABILITY_DECIMALS = 12
UNCOMPILED_SECONDS_A_STEP = 4e-6
ROWS_FOR_THREADS = 20_000
ROWS_A_CALL = 1 << 13  # few enough that scratch arrays are reused, and Ctrl-C is heard between calls
VISITS_A_CALL = 1 << 17

FromMix = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable decision tree. Every array has an entry for each node, in breadth-first order from the root, 0."""

    schema: Schema
    settings: Settings
    routes: Routes
    stats: np.ndarray  # the training rows of each class, before class weights; for regression, one column: the mean
    impurity: np.ndarray  # per row, by the tree's own criterion
    path: PruningPath | None = None  # the table from which cost-complexity pruning chose
    frame_library: str = "polars"  # in which tables about the tree come back

    def __post_init__(self) -> None:
        for array in (*self.routes, self.stats, self.impurity):
            array.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"<Tree for {self.schema.target!r}: {self.n_leaves:,} leaves, depth {self.depth}>"

    @property
    def nodes(self) -> np.ndarray:
        return self.routes.nodes

    @property
    def weight(self) -> np.ndarray:
        """Training rows at each node."""
        return self.routes.weight

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def is_classifier(self) -> bool:
        return self.schema.classes is not None

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.nodes["n_children"] == 0

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def depths(self) -> np.ndarray:
        level_ends = [0, 1]
        children_so_far = np.cumsum(self.nodes["n_children"])
        while level_ends[-1] < self.n_nodes:
            level_ends.append(1 + int(children_so_far[level_ends[-1] - 1]))
        return np.repeat(np.arange(len(level_ends) - 1), np.diff(level_ends))

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def preorder(self) -> Iterator[int]:
        """Nodes in reading order: each before its children, and those before its next sibling."""
        first, count = self.nodes["first_child"].tolist(), self.nodes["n_children"].tolist()
        stack = [0]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(range(first[node], first[node] + count[node])))

    @cached_property
    def classes(self) -> np.ndarray:
        if self.schema.classes is None:
            raise HornbeamError("A regression tree has no classes or probabilities.")
        return np.array(self.schema.classes, object if isinstance(self.schema.classes[0], str) else None)

    @cached_property
    def class_weight(self) -> np.ndarray:
        return np.array(self.settings.class_weight or np.ones(self.stats.shape[1]))

    @cached_property
    def class_mass(self) -> np.ndarray:
        """The rows of each class at each node, times the class weights."""
        return self.stats * self.class_weight if self.settings.class_weight else self.stats

    @cached_property
    def mass(self) -> np.ndarray:
        """The rows at each node, times the class weights."""
        return self.class_mass.sum(axis=1) if self.settings.class_weight else self.weight

    @cached_property
    def values(self) -> np.ndarray:
        """What each node predicts: class probabilities, or the mean in one column. An empty node follows its parent."""
        empty = np.flatnonzero(self.mass == 0)
        values = self.stats.copy()
        if self.is_classifier:
            values = self.class_mass / np.where(self.mass > 0, self.mass, 1.0)[:, None]
        values[empty] = values[self.nodes["parent"][empty]]
        return values

    @cached_property
    def probabilities(self) -> np.ndarray:
        """`values` as predict_proba gives them."""
        return _rounded(self.values)

    @cached_property
    def labels(self) -> np.ndarray:
        """The index of each node's predicted class."""
        return self.probabilities.argmax(axis=1)

    @cached_property
    def predictions(self) -> np.ndarray:
        """Each node's predicted class or value."""
        return self.classes[self.labels] if self.is_classifier else self.values[:, 0]

    @cached_property
    def used_features(self) -> frozenset[int]:
        splits = np.concatenate([self.routes.splits, self.routes.surrogates])
        used = set(splits["feature"][splits["kind"] != LEAF].tolist())
        for split in splits[splits["kind"] == LINEAR]:
            used.update(self.items_of(split)["key"].tolist())
        return frozenset(used)

    def items_of(self, split: Any) -> np.ndarray:
        return self.routes.items[split["first_item"] : split["first_item"] + split["n_items"]]

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The class or value of each row."""
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "predict", X)
        return self._look_up(X, n_jobs, self.predictions, self._prediction_from)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """Each row's probabilities, in the order of `classes`."""
        self.classes  # noqa: B018 - refuses a regression tree
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "predict_proba", X)
        return self._look_up(X, n_jobs, self.probabilities, _rounded)

    def apply(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The number of each row's leaf; of its heaviest leaf, if it is split among several."""
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "apply", X)
        return self._look_up(X, n_jobs, self._numbers, None)

    def visits(self, matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Batches of (rows, nodes, shares): every node, inner ones too, that each encoded row reaches."""
        jit.expect(len(matrix) * self.depth * UNCOMPILED_SECONDS_A_STEP)
        room = self.n_nodes + min(len(matrix) * (self.depth + 1), VISITS_A_CALL + 4 * self.n_nodes)
        row = 0
        while row < len(matrix):
            rows, nodes, shares = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
            row, count = list_visits(self.routes, matrix, row, rows, nodes, shares)
            yield rows[:count], nodes[:count], shares[:count]

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.arange(self.n_nodes)

    @cached_property
    def _shortcuts(self) -> np.ndarray:
        return shortcuts(self.routes)

    def _look_up(self, X: Any, n_jobs: int | None, by_node: np.ndarray, from_mix: FromMix | None) -> np.ndarray:
        """Each row's entry in `by_node`. A row that is split among leaves gets `from_mix` of their mixed values."""
        n_rows = getattr(X, "shape", (0,))[0]
        if n_rows < ROWS_FOR_THREADS:
            matrix = encode_rows(self.schema, X, self.used_features)
            if not jit.is_compiled():
                jit.expect(len(matrix) * self.depth * UNCOMPILED_SECONDS_A_STEP)
            return self._look_up_rows(matrix, 0, len(matrix), by_node, from_mix)
        jit.expect(n_rows * self.depth * UNCOMPILED_SECONDS_A_STEP)
        found = np.empty((n_rows, *by_node.shape[1:]), by_node.dtype)
        with Team(count_threads(n_jobs)) as team:
            matrix = encode_rows(self.schema, X, self.used_features, team)

            def fill(start: int) -> None:
                stop = min(start + ROWS_A_CALL, n_rows)
                found[start:stop] = self._look_up_rows(matrix, start, stop, by_node, from_mix)

            team.map(fill, range(0, n_rows, ROWS_A_CALL))
        return found

    def _look_up_rows(
        self, matrix: np.ndarray, start: int, stop: int, by_node: np.ndarray, from_mix: FromMix | None
    ) -> np.ndarray:
        ends, is_spread = descend(self.routes, self._shortcuts, matrix, start, stop)
        if not is_spread:
            return by_node.take(ends, axis=0)
        spread = np.flatnonzero(~self.is_leaf[ends])
        mixed, heaviest = np.zeros((len(spread), self.values.shape[1])), ends[spread]
        scratch = np.empty(self.n_nodes, np.intp), np.empty(self.n_nodes)
        blend(self.routes, self.values, matrix, start + spread, heaviest, mixed, *scratch)
        ends[spread] = heaviest
        found = by_node.take(ends, axis=0)
        if from_mix:
            found[spread] = from_mix(mixed)
        return found

    def _prediction_from(self, mixed: np.ndarray) -> np.ndarray:
        return self.classes[_rounded(mixed).argmax(axis=1)] if self.is_classifier else mixed[:, 0]


def _rounded(probabilities: np.ndarray) -> np.ndarray:
    return probabilities.round(PROBABILITY_DECIMALS)


def tree_of(model: Any) -> Tree:
    """The tree of a fitted estimator, or a Tree itself."""
    tree = getattr(model, "tree_", model)
    if isinstance(tree, Tree):
        return tree
    if hasattr(model, "learn"):
        raise HornbeamError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
    raise HornbeamError(f"Expected a fitted hornbeam estimator or a Tree, not a {type(model).__name__}.")

"""The nodes grown so far, and the Tree that they make."""

from threading import Lock

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError
from hornbeam.grow.best_first import beyond_the_best
from hornbeam.grow.choose import Tests
from hornbeam.grow.columns.prepare import Columns, neighbour_values
from hornbeam.grow.level import BUD, TEST
from hornbeam.grow.thresholds import place_thresholds
from hornbeam.runtime.jit import jitable, kernel
from hornbeam.tree.arrays import CUT, ITEM, NODE, SPLIT, TIE, Routes
from hornbeam.tree.compact import compact
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

MAX_NODE_BYTES = 4 * 2**30
# C4.5 keeps a subtree only if it saves at least this many training errors.
COLLAPSE_SLACK = 1e-3


class Record:
    """Threads add to it in any order: the finished tree is numbered afresh."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.buds: list[np.ndarray] = []
        self.stats: list[np.ndarray] = []
        self.tests: list[np.ndarray] = []
        self.items: list[np.ndarray] = []
        self.n_buds = self.n_tests = self.n_items = 0
        self.lock = Lock()

    def new_buds(self, count: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Blank buds, their statistics, and the number of the first."""
        if (self.n_buds + count) * (BUD.itemsize + 8 * self.width) > MAX_NODE_BYTES:
            raise HornbeamError(
                f"The tree has grown past {self.n_buds + count:,} nodes, which is more than {MAX_NODE_BYTES >> 30} "
                "GiB. Set max_depth or min_samples_leaf, or leave out columns that identify rows."
            )
        buds, stats = np.zeros(count, BUD), np.zeros((count, self.width))
        with self.lock:
            first = self.n_buds
            self.n_buds += count
            self.buds.append(buds)
            self.stats.append(stats)
        return buds, stats, first

    def add_splits(self, buds: np.ndarray, found: Tests, first_child: int) -> None:
        """Take in the buds' tests, and turn the buds' numbers within their level into numbers within the record."""
        n_items = int(found.n_items[0])
        with self.lock:
            n_tests = _renumber(buds, found.tests, first_child, self.n_tests, self.n_items)
            self.tests.append(found.tests[:n_tests])
            self.n_tests += n_tests
            if n_items:
                self.items.append(found.items[:n_items].copy())
                self.n_items += n_items

    def to_tree(self, sample: Sample, columns: Columns, settings: Settings, target_scale: float) -> Tree:
        buds, tests, stats = _join(self.buds, BUD), _join(self.tests, TEST), np.concatenate(self.stats)
        _place_cuts(tests, sample, columns, settings.threshold == "observed")
        nodes, splits, surrogates = np.zeros(len(buds), NODE), np.zeros(len(buds), SPLIT), np.zeros(len(tests), SPLIT)
        impurity = np.empty(len(buds))
        _freeze(buds, tests, target_scale, nodes, splits, surrogates, impurity)
        cut = np.zeros(len(buds), bool)
        if settings.max_leaf_nodes is not None:
            cut = beyond_the_best(buds, settings.max_leaf_nodes)
        if settings.algorithm == "c45":
            class_mass = stats * (settings.class_weight or 1.0)
            _collapse(buds, buds["mass"] - class_mass.max(axis=1), COLLAPSE_SLACK, cut, np.empty(len(buds)))
        else:
            _collapse(buds, buds["impurity"].copy(), 0.0, cut, np.empty(len(buds)))
        if sample.schema.classes is None:
            stats = buds["mean"][:, None] / target_scale
        routes = Routes(nodes, splits, surrogates, _join(self.items, ITEM), buds["weight"].copy())
        return compact(Tree(sample.schema, settings, routes, stats, impurity), cut)


def _join(parts: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """Empties the list as it goes. Given records, np.concatenate takes longer than a small tree does to grow."""
    joined = bytearray()
    parts.reverse()
    while parts:
        joined += parts.pop().tobytes()
    return np.frombuffer(joined, dtype) if joined else np.empty(0, dtype)


def _place_cuts(tests: np.ndarray, sample: Sample, columns: Columns, observed: bool) -> None:
    cuts = (tests["kind"] == CUT).nonzero()[0]
    features = tests["feature"][cuts]
    low, high = (neighbour_values(sample, columns, features, tests[end][cuts]) for end in ("low", "high"))
    tests["threshold"][cuts] = place_thresholds(sample, features, low, high, observed)


@kernel
def _renumber(buds: np.ndarray, tests: np.ndarray, first_child: int, first_test: int, first_item: int) -> int:
    """Also packs the tests together, and returns their count."""
    count = 0
    for index in range(len(buds)):
        bud = buds[index]
        for i in range(bud["n_tests"]):
            tests[count + i] = tests[bud["first_test"] + i]
            tests[count + i]["first_item"] += first_item
        bud["first_child"] += first_child
        bud["first_test"] = first_test + count
        count += bud["n_tests"]
    return count


@kernel
def _freeze(
    buds: np.ndarray,
    tests: np.ndarray,
    target_scale: float,
    nodes: np.ndarray,
    splits: np.ndarray,
    surrogates: np.ndarray,
    impurity: np.ndarray,
) -> None:
    for index in range(len(buds)):
        bud, node = buds[index], nodes[index]
        impurity[index] = bud["impurity"] / bud["mass"] / target_scale / target_scale if bud["mass"] > 0 else 0.0
        if bud["n_children"]:
            node["first_child"], node["n_children"] = bud["first_child"], bud["n_children"]
            node["missing_branch"] = bud["missing_branch"]
            node["first_surrogate"], node["n_surrogates"] = bud["first_test"] + 1, bud["n_tests"] - 1
            _freeze_test(tests, bud["first_test"], splits, index)
            splits[index]["score"] = splits[index]["score"] / target_scale / target_scale
    for index in range(len(tests)):
        _freeze_test(tests, index, surrogates, index)


@jitable
def _freeze_test(tests: np.ndarray, source: int, splits: np.ndarray, index: int) -> None:
    test, split = tests[source], splits[index]
    split["kind"], split["flipped"], split["feature"] = test["kind"], test["flipped"], test["feature"]
    split["first_item"], split["n_items"] = test["first_item"], test["n_items"]
    split["threshold"], split["score"] = test["threshold"], test["score"]


@kernel
def _collapse(buds: np.ndarray, cost: np.ndarray, slack: float, cut: np.ndarray, below: np.ndarray) -> None:
    """Also cut each node whose leaves cost no less than it does."""
    for index in range(len(buds) - 1, -1, -1):
        first, count = buds[index]["first_child"], 0 if cut[index] else buds[index]["n_children"]
        below[index] = 0.0 if count else cost[index]
        for child in range(first, first + count):
            below[index] += below[child]
        cut[index] = below[index] >= cost[index] * (1 - TIE) - slack

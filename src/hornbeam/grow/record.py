"""The nodes grown so far, and the routes that they make."""

from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.grow.best_first import beyond_the_best
from hornbeam.grow.choose import Tests
from hornbeam.grow.level import GROWING_NODE, MAX_NODE_BYTES, TEST
from hornbeam.objectives.base.objective import Objective, Summary
from hornbeam.runtime.jit import jitable, kernel
from hornbeam.tree.arrays import CUT, ITEM, NODE, SPLIT, TIE, Routes, read_only
from hornbeam.tree.banding import restore_bounds
from hornbeam.tree.compact import compact_routes
from hornbeam.tree.settings import Settings
from hornbeam.tree.sums import leaf_sums
from hornbeam.tree.tree import Tree, new_tree

# C4.5 keeps a subtree only if it saves at least this many training errors.
COLLAPSE_SLACK = 1e-3
# With more, it pays to see whether they need copying: with many classes they are most of a tree's memory.
FEW_STATS = 10_000

# From the features of some cuts, and their tests' `low` and `high`, to their thresholds.
PlaceCuts = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Trees(NamedTuple):
    """Several in one set of arrays, numbered breadth first from all their roots, which have no parent."""

    routes: Routes
    summary: Summary


class Grown(NamedTuple):
    """Every node that was grown, the open nodes that it began with first, and those that are not to stay split."""

    routes: Routes
    summary: Summary  # in the objective's units
    cut: np.ndarray

    def to_tree(self, schema: Schema, settings: Settings, objective: Objective) -> Tree:
        return new_tree(schema, settings, *self._compacted(1), objective)

    def to_trees(self, n_roots: int, objective: Objective) -> Trees:
        routes, summary = self._compacted(n_roots)
        return Trees(Routes(*map(read_only, routes)), summary._replace(impurity=objective.unscaled(summary.impurity)))

    def _compacted(self, n_roots: int) -> tuple[Routes, Summary]:
        numbers, stats = np.arange(len(self.cut)), self.summary.stats
        routes, kept = compact_routes(self.routes, self.cut, numbers, n_roots)
        if stats.size < FEW_STATS or not np.array_equal(kept, numbers):
            stats = stats.take(kept, axis=0)
        return routes, Summary(routes.weight, stats, self.summary.impurity.take(kept))


class Record:
    """Threads add to it in any order: the finished tree is numbered afresh."""

    def __init__(self, schema: Schema, objective: Objective) -> None:
        self.schema, self.objective = schema, objective
        self.is_category = np.array([each.kind == "category" and each.bounds is None for each in schema.features])
        self.nodes: list[np.ndarray] = []
        self.stats: list[np.ndarray] = []
        self.tests: list[np.ndarray] = []
        self.items: list[np.ndarray] = []
        self.replaced: list[tuple[np.ndarray, np.ndarray]] = []
        self.n_nodes = self.n_tests = self.n_items = 0
        self.lock = Lock()

    def new_nodes(self, count: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Blank nodes, their stats, and the number of the first."""
        self._check_size(count)
        nodes, stats = np.zeros(count, GROWING_NODE), np.zeros((count, self.objective.n_stats))
        with self.lock:
            first = self.n_nodes
            self.n_nodes += count
            self.nodes.append(nodes)
            self.stats.append(stats)
        return nodes, stats, first

    def _check_size(self, count: int) -> None:
        if (self.n_nodes + count) * (GROWING_NODE.itemsize + 8 * self.objective.n_stats) > MAX_NODE_BYTES:
            raise HornbeamError(
                f"The tree has grown past {self.n_nodes + count:,} nodes, which is more than {MAX_NODE_BYTES >> 30} "
                "GiB. Set max_depth or min_samples_leaf, or leave out columns that identify rows."
            )

    def add_splits(self, nodes: np.ndarray, found: Tests, first_child: int) -> None:
        """Take in the nodes' tests, and turn the nodes' numbers within their level into numbers within the record."""
        n_items = int(found.n_items[0])
        with self.lock:
            n_tests = _renumber(nodes, found.tests, first_child, self.n_tests, self.n_items)
            self.tests.append(found.tests[:n_tests])
            self.n_tests += n_tests
            if n_items:
                self.items.append(found.items[:n_items].copy())
                self.n_items += n_items

    def replace(self, numbers: np.ndarray, nodes: np.ndarray) -> None:
        """Put these nodes in the place of some that were added before."""
        self.replaced.append((numbers, nodes))

    def find_neighbours(self, values: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        """Turn each cut's `low` and `high` into `values`, which takes their features and themselves."""
        self.tests = [tests := _join(self.tests, TEST)]
        cuts = (tests["kind"] == CUT).nonzero()[0]
        features, low, high = tests["feature"][cuts], tests["low"], tests["high"]
        both = values(np.concatenate([features, features]), np.concatenate([low[cuts], high[cuts]]))
        low[cuts], high[cuts] = both[: len(cuts)], both[len(cuts) :]

    def take_in(self, other: "Record", numbers: np.ndarray) -> None:
        """Add what grew below the nodes with these `numbers`, which are the other record's first."""
        nodes, tests, items = _join(other.nodes, GROWING_NODE), _join(other.tests, TEST), _join(other.items, ITEM)
        with self.lock:
            nodes["first_child"] += self.n_nodes - len(numbers)
            nodes["first_test"] += self.n_tests
            tests["first_item"] += self.n_items
            self.replace(numbers, nodes[: len(numbers)])
            self.nodes.append(nodes[len(numbers) :])
            self.stats += other.stats[1:]
            self.tests.append(tests)
            self.items.append(items)
            self.n_nodes += len(nodes) - len(numbers)
            self.n_tests += len(tests)
            self.n_items += len(items)
        self._check_size(0)

    def finish(self, settings: Settings, place_cuts: PlaceCuts, max_leaves: int | None, n_roots: int = 1) -> Grown:
        """This uses the record up."""
        nodes, tests, items = _join(self.nodes, GROWING_NODE), _join(self.tests, TEST), _join(self.items, ITEM)
        for numbers, own in self.replaced:
            nodes[numbers] = own
        if settings.is_chaid:
            restore_bounds(tests, items, self.schema)
        else:
            cuts = (tests["kind"] == CUT).nonzero()[0]
            tests["threshold"][cuts] = place_cuts(tests["feature"][cuts], tests["low"][cuts], tests["high"][cuts])
        routes = self.routes_of(nodes, tests, items)
        routes.splits["score"] = self.objective.unscaled(routes.splits["score"])
        summary = Summary(routes.weight, _stack(self.stats, len(nodes)), nodes["impurity"].copy())
        cut = np.zeros(len(nodes), bool) if max_leaves is None else beyond_the_best(nodes, max_leaves, n_roots)
        # A subtree stays only if its leaves cost less than its top does.
        cost, slack = summary.impurity, 0.0
        if settings.algorithm == "c45" and not settings.has_costs:  # a split can save costs and no errors
            cost, slack = self.objective.training_errors(summary), COLLAPSE_SLACK
        return Grown(routes, summary, cut | (leaf_sums(routes.nodes, cost, cut) >= cost * (1 - TIE) - slack))

    def routes_of(self, nodes: np.ndarray, tests: np.ndarray, items: np.ndarray) -> Routes:
        """In the record's own order, and without parents, which compacting fills in."""
        tables = np.zeros(len(nodes), NODE), np.zeros(len(nodes), SPLIT), np.zeros(len(tests), SPLIT)
        _freeze(nodes, tests, self.is_category, *tables)
        return Routes(*tables, items, nodes["weight"].copy())


def _join(parts: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """Empties the list as it goes. Given records, np.concatenate takes longer than a small tree does to grow."""
    if len(parts) == 1:
        return parts.pop()
    joined = bytearray()
    parts.reverse()
    while parts:
        joined += parts.pop().tobytes()
    return np.frombuffer(joined, dtype) if joined else np.empty(0, dtype)


def _stack(parts: list[np.ndarray], n_lines: int) -> np.ndarray:
    """Empties the list as it goes, newest first so that the memory can be given back."""
    stacked = np.empty((n_lines, parts[0].shape[1]))
    while parts:
        stop, n_lines = n_lines, n_lines - len(parts[-1])
        stacked[n_lines:stop] = parts.pop()
    return stacked


@kernel
def _renumber(nodes: np.ndarray, tests: np.ndarray, first_child: int, first_test: int, first_item: int) -> int:
    """Also packs the tests together, and returns their count."""
    count = 0
    for index in range(len(nodes)):
        node = nodes[index]
        for i in range(node["n_tests"]):
            tests[count + i] = tests[node["first_test"] + i]
            tests[count + i]["first_item"] += first_item
        node["first_child"] += first_child
        node["first_test"] = first_test + count
        count += node["n_tests"]
    return count


@kernel
def _freeze(
    grown: np.ndarray,
    tests: np.ndarray,
    is_category: np.ndarray,
    nodes: np.ndarray,
    splits: np.ndarray,
    surrogates: np.ndarray,
) -> None:
    for index in range(len(grown)):
        was, node = grown[index], nodes[index]
        if was["n_children"]:
            _freeze_test(tests[was["first_test"]], splits[index])
            node["first_child"], node["n_children"] = was["first_child"], was["n_children"]
            node["first_surrogate"], node["n_surrogates"] = was["first_test"] + 1, was["n_tests"] - 1
            node["missing_branch"] = was["missing_branch"]
            node["unlisted_branch"] = (
                was["unlisted_branch"] if is_category[splits[index]["feature"]] else was["missing_branch"]
            )
    for index in range(len(tests)):
        _freeze_test(tests[index], surrogates[index])


@jitable
def _freeze_test(test: Any, split: Any) -> None:
    split["kind"], split["flipped"], split["others"] = test["kind"], test["flipped"], test["others"]
    split["feature"], split["first_item"], split["n_items"] = test["feature"], test["first_item"], test["n_items"]
    split["threshold"], split["score"] = test["threshold"], test["score"]

"""Growing trees on a sample: from its root, on a part of its rows, or from any nodes of a tree that it has."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hornbeam.data.folds import Part
from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.binned_table import BinnedTable, suits_bins
from hornbeam.grow.draws import seed_at
from hornbeam.grow.growth import Growth, Start
from hornbeam.grow.level import Origin
from hornbeam.grow.parameters import BRANCH_EACH, GROUPINGS, Parameters, make_parameters
from hornbeam.grow.record import Grown, Record, Trees
from hornbeam.grow.small_nodes import grow_small_nodes
from hornbeam.grow.sorted_table import shared_table
from hornbeam.runtime import jit
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.compact import graft
from hornbeam.tree.monotonic import value_ranges
from hornbeam.tree.reach import path_to, rows_reaching, with_ancestors
from hornbeam.tree.settings import Settings
from hornbeam.tree.sums import leaf_counts
from hornbeam.tree.thresholds import place_thresholds
from hornbeam.tree.tree import Tree

UNCOMPILED_SECONDS_A_CELL = 2.5e-6  # on each level
CELLS_TOGETHER = 1 << 20  # in the folds whose trees grow at once


class Context(NamedTuple):
    """What holds in an open node, and in all that grows below it."""

    features: Collection[int] | None = None  # that it may test; None for all


class OpenNode(NamedTuple):
    """A node from which growth starts."""

    rows: np.ndarray | None = None  # None for all
    shares: np.ndarray | None = None  # of each, if some are fractional
    origin: Origin = Origin()
    context: Context = Context()


def expect_growth(n_rows: int, n_features: int, n_trees: int = 1) -> None:
    jit.expect(n_trees * n_rows * n_features * math.log2(n_rows + 1) * UNCOMPILED_SECONDS_A_CELL)


def origins_in(tree: Tree, nodes: Sequence[int]) -> Iterator[tuple[int, Origin]]:
    """What each of a tree's nodes has from its ancestors."""
    settings = tree.settings
    ranges = np.full((tree.n_nodes, 2), [-np.inf, np.inf])
    if settings.monotonic:
        ranges = value_ranges(settings, tree.routes, tree.values[:, settings.monotonic_class])[1]
    for node in nodes:
        seed = seed_at(settings.seed, path_to(tree, node) if settings.max_features else ())
        yield node, Origin(tree.depths.item(node), np.inf, ranges.item(node, 0), ranges.item(node, 1), seed)


def _weight_of(rows: np.ndarray, weights: np.ndarray) -> float:
    return float(weights.sum()) if len(weights) else len(rows)


class Grower:
    """All its trees share one coding of the columns, or on a small table one sort."""

    def __init__(self, sample: Sample, settings: Settings, team: Team = ALONE, *, from_roots: bool = True) -> None:
        """Only trees that grow `from_roots` can use the coding."""
        self.sample, self.settings = sample, settings
        self.objective = settings.objective(sample.schema).scaled_for(sample.target)
        self._root = Origin(seed=settings.seed)
        self._is_multiway = GROUPINGS[settings.categorical_split] == BRANCH_EACH
        is_binned = from_roots and suits_bins(sample, settings, self.objective)
        self._binned = BinnedTable(sample, settings, team) if is_binned else None
        self._sorted = None if self._binned else shared_table(sample, settings, self.objective, team)

    def grow(self, team: Team = ALONE, *, last: bool = False) -> Tree:
        """The tree of all the rows. The `last` tree may use up what the trees share."""
        grown = self._grow([OpenNode(origin=self._root)], self.settings.threshold, team, last)
        return grown.to_tree(self.sample.schema, self.settings, self.objective)

    def grow_together(self, parts: Sequence[Part], team: Team) -> Trees:
        """The trees of up to `most_together` parts. They share each level's calls, which is most of a small fit."""
        # A fold's cuts are never read, and rounding them would tie the pruning to each column's unit.
        rule = "midpoint" if self.settings.threshold == "round" else self.settings.threshold
        grown = self._grow([OpenNode(*part, self._root) for part in parts], rule, team, False)
        return grown.to_trees(len(parts), self.objective)

    def _grow(self, roots: list[OpenNode], rule: str, team: Team, last: bool) -> Grown:
        record = self._binned and self._grow_by_bins(self._binned, roots[0], team, last)
        if not record:
            growth = self.open(roots, team, last=last)
            growth.run(team)
            record = growth.record
        return record.finish(self.settings, partial(self._place_cuts, rule), self.settings.max_leaf_nodes)

    @property
    def most_together(self) -> int:
        """One, where a limit depends on the whole of a tree, or where a tree may be far larger than its table."""
        settings, (n_rows, n_features) = self.settings, self.sample.table.shape
        has_own_limits = settings.max_leaf_nodes or settings.min_impurity_decrease or settings.min_weight_fraction_leaf
        if has_own_limits or self._is_multiway or settings.is_chaid or self._binned:
            return 1
        return max(CELLS_TOGETHER // (n_rows * max(n_features, self.objective.n_stats)), 1)

    def grow_from(self, tree: Tree, contexts: Mapping[int, Context], team: Team = ALONE) -> Tree:
        """The sample's `tree`, grown afresh below the given nodes. They share what `max_leaf_nodes` leaves them."""
        nodes = sorted(contexts)
        if with_ancestors(tree, tree.nodes["parent"][[node for node in nodes if node]])[nodes].any() and nodes != [0]:
            raise ValueError("One open node lies below another.")
        reached = rows_reaching(tree, self.sample.table.matrix(), nodes)
        open_nodes = [OpenNode(*reached[node], origin, contexts[node]) for node, origin in origins_in(tree, nodes)]
        max_leaves = self.settings.max_leaf_nodes
        if max_leaves is not None:
            max_leaves -= tree.n_leaves - int(leaf_counts(tree.nodes)[nodes].sum())
        growth = self.open(open_nodes, team, total_weight=tree.weight.item(0), max_leaves=max_leaves)
        growth.run(team)
        place_cuts = partial(self._place_cuts, self.settings.threshold)
        routes, summary, cut = growth.record.finish(self.settings, place_cuts, max_leaves, len(nodes))
        summary = summary._replace(impurity=self.objective.unscaled(summary.impurity))
        return graft(tree, nodes, routes, summary, cut).counting(self.sample)

    def open(
        self,
        nodes: Sequence[OpenNode],
        team: Team,
        *,
        total_weight: float | None = None,
        max_leaves: int | None = None,
        last: bool = False,
    ) -> Growth:
        """Growth that is ready to start. By default the nodes make up the whole tree, and may have all its leaves."""
        table = self._sorted = self._sorted or shared_table(self.sample, self.settings, self.objective, team)
        runs = [self._run_of(node) for node in nodes]
        rows, weights = runs[0] if len(runs) == 1 else map(np.concatenate, zip(*runs, strict=True))
        if last and nodes[0].rows is None and self.objective.has_sums:
            entries = table.use_up()
        else:
            entries = table.entries_of([own for own, _ in runs], team)
        allowed = np.ones((len(nodes), len(entries)), bool)
        for index, node in enumerate(nodes):
            if node.context.features is not None:
                allowed[index] = np.isin(np.arange(len(entries)), list(node.context.features))
        start = Start([len(own) for own, _ in runs], [node.origin for node in nodes], allowed, rows, weights, entries)
        best_splits = self._best_splits(self.settings.max_leaf_nodes if max_leaves is None else max_leaves, len(nodes))
        return table.growth(start, self._parameters(total_weight or _weight_of(rows, weights)), best_splits)

    def _grow_by_bins(self, table: BinnedTable, root: OpenNode, team: Team, last: bool) -> Record | None:
        """None if bins are of no use even at the root of all the rows. Then every tree shares a sort instead."""
        run, record, is_whole = self._run_of(root), Record(self.sample.schema, self.objective), root.rows is None
        parameters, best_splits = self._parameters(_weight_of(*run)), self._best_splits(self.settings.max_leaf_nodes, 1)
        small = table.grow_large_nodes(run, parameters, best_splits, record, team, last and is_whole)
        if is_whole and small and record.n_nodes == 1:
            self._binned = None
            return None
        del run
        grow_small_nodes(small, self.sample, self.settings, self.objective, parameters, best_splits, record, team)
        return record

    def _parameters(self, total_weight: float) -> Parameters:
        return make_parameters(self.settings, self.sample.schema, self.objective, total_weight)

    def _best_splits(self, max_leaves: int | None, n_roots: int) -> BestSplits | None:
        features = self.sample.schema.features
        has_many_branches = self._is_multiway and any(len(feature.categories) > 2 for feature in features)
        if max_leaves is None or has_many_branches or self.settings.is_chaid:
            return None
        return BestSplits(max(max_leaves - n_roots, 1))

    def _place_cuts(self, rule: str, features: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return place_thresholds(self.sample.schema, self.sample.table.columns, features, low, high, rule)

    def _run_of(self, node: OpenNode) -> tuple[np.ndarray, np.ndarray]:
        """The node's rows, and their weights."""
        rows = np.arange(len(self.sample), dtype=np.uint32) if node.rows is None else node.rows.astype(np.uint32)
        weights = self.sample.weights[rows] if len(self.sample.weights) else NO_WEIGHTS
        if node.shares is not None:
            weights = node.shares * weights if len(weights) else node.shares.copy()
        if self.objective.has_sums:
            return rows, weights
        # Dividing a node keeps its rows in order, which spares a criterion that scans them a sort at every node.
        order = np.argsort(self.sample.target[rows])
        return rows[order], weights[order] if len(weights) else weights

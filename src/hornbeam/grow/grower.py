"""Driving growth: the steps of a level, and how levels are shared among threads.

While one node holds most of the rows, the threads share its features. After that each takes nodes of its own.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.choose import Tests, choose
from hornbeam.grow.columns.histograms import Workspace, new_workspace
from hornbeam.grow.columns.prepare import prepare_columns
from hornbeam.grow.columns.sorting import FLAG_BITS
from hornbeam.grow.divide import TO_FIRST, count_children, divide_entries, divide_rows, keep_entries
from hornbeam.grow.level import TEST, Labels, Level, LevelRows, describe
from hornbeam.grow.oblique.improve import ObliqueSearch
from hornbeam.grow.parameters import ANY_SUBSET, BRANCH_EACH, GROUPINGS, SURROGATE, make_parameters
from hornbeam.grow.record import Record
from hornbeam.grow.search.candidates import CANDIDATE, search
from hornbeam.grow.search.surrogates import MAX_SURROGATES, adopt_surrogates, mark_sides, search_surrogates
from hornbeam.runtime import jit, progress
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.arrays import ITEM
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

# A batch with more cells than this is halved and grown depth first, which keeps it in the cache and bounds the
# memory that fractional rows take.
BATCH_CELLS = 1 << 20
# Less work than this is not worth handing to another thread.
SHARED_CELLS = 1 << 16
UNCOMPILED_SECONDS_A_CELL = 2.5e-6  # on each level


class Batch(NamedTuple):
    """Some of a level's nodes, with the arrays that their children will use."""

    level: Level
    spare_row: np.ndarray
    spare_weight: np.ndarray
    moves: np.ndarray
    n_open: int  # rows in nodes that may be split
    largest: int  # and in the largest of those
    share: float = 1.0  # of the whole tree's work, for showing progress


def expect_growth(n_rows: int, n_features: int, n_trees: int = 1) -> None:
    jit.expect(n_trees * n_rows * n_features * math.log2(n_rows + 1) * UNCOMPILED_SECONDS_A_CELL)


def scale_for(largest_target: float) -> float:
    """A power of two changes no digit, and keeps squares of the target far from overflow and underflow."""
    return math.ldexp(1.0, -max(math.frexp(largest_target)[1], -1000))


class Grower:
    """Grows trees on a sample, or on parts of it, from one sort of its columns."""

    def __init__(self, sample: Sample, settings: Settings, team: Team = ALONE) -> None:
        self.sample, self.settings = sample, settings
        self.columns, self.entries = prepare_columns(sample, GROUPINGS[settings.categorical_split], team)
        self.oblique = ObliqueSearch(sample, settings.max_oblique_features) if settings.max_oblique_features else None
        self.workspaces: list[Workspace] = []  # that no thread is using
        classes = sample.schema.classes
        self.target_scale = 1.0 if classes else scale_for(np.abs(sample.target).max())
        self.labels = Labels(
            sample.target if classes else sample.target * self.target_scale,
            np.array(settings.class_weight) if settings.class_weight else np.ones(len(classes) if classes else 2),
        )

    def grow(self, team: Team = ALONE, keep: np.ndarray | None = None, *, last: bool = False) -> Tree:
        """The tree of all rows, or of those that the mask keeps. The `last` tree may use up the sort."""
        growth = Growth(self, *self.root_rows(team, keep, last))
        growth.run(team)
        return growth.record.to_tree(self.sample, self.columns, self.settings, self.target_scale)

    def root_rows(self, team: Team, keep: np.ndarray | None, last: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights = self.sample.weights
        if keep is None and last:
            entries, self.entries = self.entries, self.entries[:0]
            return np.arange(len(self.sample), dtype=np.uint32), weights.copy(), entries
        keep = np.ones(len(self.sample), bool) if keep is None else keep
        rows = np.flatnonzero(keep).astype(np.uint32)
        moves = np.zeros(len(keep), np.uint32)
        moves[rows] = np.arange(len(rows), dtype=np.uint32) << FLAG_BITS | TO_FIRST
        entries = np.empty((len(self.entries), len(rows) + 1), np.uint32)

        def keep_span(span: tuple[int, int]) -> None:
            keep_entries(self.entries, self.columns.info, span, moves, entries, np.empty(1, np.uint32))

        team.over(len(entries), keep_span)
        return rows, weights[rows] if len(weights) else weights, entries


class Growth:
    """One tree in the making."""

    def __init__(self, grower: Grower, rows: np.ndarray, weights: np.ndarray, entries: np.ndarray) -> None:
        self.columns, self.labels = grower.columns, grower.labels
        self.oblique = grower.oblique if grower.oblique and grower.oblique.max_terms > 1 else None
        settings, features = grower.settings, grower.sample.schema.features
        self.n_features = len(features)
        self.width = len(self.labels.class_weight)
        counts = [len(feature.categories) for feature in features]
        total_weight = float(weights.sum()) if len(weights) else len(rows)
        self.rules = make_parameters(settings, total_weight, min(counts), grower.target_scale)
        self.most_children = max(2, *counts) if self.rules.grouping == BRANCH_EACH else 2
        self.tests_a_node = 1 + MAX_SURROGATES if self.rules.missing == SURROGATE else 1
        lists_categories = self.rules.grouping == ANY_SUBSET or self.rules.missing == SURROGATE
        self.items_a_test = max(counts) if lists_categories else 0
        self.by_levels = settings.max_leaf_nodes is not None
        self.best_splits = (
            BestSplits(self.rules.max_branches - 1) if self.by_levels and self.most_children == 2 else None
        )
        self.workspaces = grower.workspaces
        self.done = 0.0

        self.record = Record(self.width)
        buds, stats, _ = self.record.new_buds(1)
        buds["stop"], buds["ceiling"] = len(rows), np.inf
        self.stack = [self._describe(Level(buds, stats, _new_rows(rows, weights, entries)))]

    def run(self, team: Team) -> None:
        while self.stack and (self.by_levels or self._is_lopsided(self.stack[0], team)):
            batch = self.stack.pop()
            self.stack = self._step(batch, team if batch.n_open * self.n_features > SHARED_CELLS else ALONE)
        team.drain(lambda batch: self._halve(batch, team) or self._step(batch, ALONE), self.stack)

    def _is_lopsided(self, batch: Batch, team: Team) -> bool:
        return batch.largest * team.size > 1.5 * batch.n_open and batch.n_open * self.n_features > SHARED_CELLS

    def _halve(self, batch: Batch, team: Team) -> list[Batch]:
        """Two batches with about the same rows, if this one is too large or a thread is idle; else none."""
        cells = batch.n_open * self.n_features
        if batch.largest == batch.n_open or cells < (SHARED_CELLS if team.idle and not self.stack else BATCH_CELLS):
            return []
        buds, stats, rows = batch.level
        sizes = (buds["stop"] - buds["start"]) * buds["is_open"]
        middle = 1 + int(np.abs(2 * np.cumsum(sizes[:-1]) - batch.n_open).argmin())
        halves = []
        for part in (slice(middle), slice(middle, None)):
            n_open, largest = int(sizes[part].sum()), int(sizes[part].max())
            level, share = Level(buds[part], stats[part], rows), batch.share * n_open / batch.n_open
            halves.append(batch._replace(level=level, n_open=n_open, largest=largest, share=share))
        return sorted(halves, key=lambda half: -half.n_open)

    def _step(self, batch: Batch, team: Team) -> list[Batch]:
        """Split the batch's nodes. Returns their children, if any may be split in turn."""
        found, n_children = self._find_splits(batch, team) if batch.n_open else (None, 0)
        if found is not None and n_children:
            children, first_child = self._divide(batch, n_children, team)
            self.record.add_splits(batch.level.buds, found, first_child)
            if children.n_open:
                return [children]
        self.done += batch.share
        progress.report("growing", self.done)
        return []

    def _find_splits(self, batch: Batch, team: Team) -> tuple[Tests, int]:
        level, columns, rules, class_weight = batch.level, self.columns, self.rules, self.labels.class_weight
        n_buds = len(level.buds)
        candidates = np.empty((n_buds, self.n_features), CANDIDATE)
        self._by_features(
            team, lambda span, space: search(level, columns, class_weight, rules, span, space, candidates)
        )
        n_items = self.tests_a_node * min(batch.n_open, n_buds * self.items_a_test)
        n_items += n_buds * self.oblique.max_terms if self.oblique else 0
        found = Tests(np.zeros(n_buds * self.tests_a_node, TEST), np.empty(n_items, ITEM), np.zeros(1, np.int64))
        space = self._borrow_workspace()
        n_children = choose(level, columns, class_weight, rules, candidates, space, found)
        if self.oblique:
            self.oblique.improve(level, batch.largest, class_weight, rules, found)
        if rules.missing == SURROGATE:
            sides = np.zeros((n_buds, 3))
            mark_sides(level, sides)
            self._by_features(
                team, lambda span, space: search_surrogates(level, columns, sides, span, space, candidates)
            )
            adopt_surrogates(level, columns, sides, candidates, space, found)
        self.workspaces.append(space)
        return found, int(n_children)

    def _divide(self, batch: Batch, n_children: int, team: Team) -> tuple[Batch, int]:
        level, old = batch.level, batch.level.rows
        buds, stats, first_child = self.record.new_buds(n_children)
        n_places, n_spread = count_children(level, self.rules.missing, buds)
        if n_spread:
            entries = np.empty((self.n_features, n_places), np.uint32)
            rows = _new_rows(np.empty(n_places, np.uint32), np.empty(n_places), entries)
        else:
            rows = LevelRows(batch.spare_row, batch.spare_weight, old.target, old.branch, old.entries)
        divide_rows(level, buds, rows, not n_spread, batch.moves, np.empty(self.most_children, np.int64))
        children = self._describe(Level(buds, stats, rows), None if n_spread else batch, batch.share)
        if self.best_splits:
            self.best_splits.close_hopeless(buds)

        def divide_span(span: tuple[int, int]) -> None:
            spare = np.empty((n_places if n_spread else batch.largest) + 1, np.uint32)
            cursors = np.empty((2, self.most_children), np.int64)
            divide_entries(level, buds, rows.entries, self.columns.info, span, batch.moves, spare, cursors)

        if children.n_open and self.columns.codes.shape[1] < self.n_features:
            team.over(self.n_features, divide_span)
        return children, first_child

    def _describe(self, level: Level, before: Batch | None = None, share: float = 1.0) -> Batch:
        """The level as a batch. It swaps arrays with the batch `before`, if it grew in that one's place."""
        n_open, largest = describe(level, self.labels, self.rules, np.empty(self.width))
        rows = level.rows
        if before:
            spares = before.level.rows.row, before.level.rows.weight, before.moves
        else:
            spares = np.empty_like(rows.row), np.empty_like(rows.weight), np.empty_like(rows.row)
        return Batch(level, *spares, int(n_open), int(largest), share)

    def _by_features(self, team: Team, work: Callable[[tuple[int, int], Workspace], None]) -> None:
        def run(span: tuple[int, int]) -> None:
            space = self._borrow_workspace()
            work(span, space)
            self.workspaces.append(space)

        team.over(self.n_features, run)

    def _borrow_workspace(self) -> Workspace:
        try:
            return self.workspaces.pop()
        except IndexError:
            return new_workspace(self.columns, self.width)


def _new_rows(rows: np.ndarray, weights: np.ndarray, entries: np.ndarray) -> LevelRows:
    return LevelRows(
        rows, weights if len(weights) else NO_WEIGHTS, np.empty(len(rows)), np.empty(len(rows), np.int32), entries
    )

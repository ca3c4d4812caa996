"""One tree in the making: the steps of a level, and how levels are shared among threads.

While one node holds most of the rows, the threads share its features. After that each takes nodes of its own.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.choose import Tests, choose
from hornbeam.grow.columns.histograms import Workspace, new_workspace
from hornbeam.grow.columns.prepare import Columns, neighbour_values
from hornbeam.grow.divide import count_children, divide_entries, divide_rows, share_entries
from hornbeam.grow.draws import hand_down_seeds, search_drawn
from hornbeam.grow.level import MAX_NODES, TEST, Level, LevelRows, Origin, describe_level
from hornbeam.grow.oblique.improve import ObliqueSearch
from hornbeam.grow.parameters import BRANCH_EACH, MERGED, NO_LIMIT, SURROGATE, Parameters
from hornbeam.grow.record import Record
from hornbeam.grow.search.best_splits import search
from hornbeam.grow.search.candidate import CANDIDATE
from hornbeam.grow.search.row_scan import ScanSpace, new_scan_space
from hornbeam.grow.search.surrogates import MAX_SURROGATES, adopt_surrogates, mark_sides, search_surrogates
from hornbeam.objectives.base.criterion import Criterion, Labels
from hornbeam.objectives.base.objective import Objective, labels_of
from hornbeam.objectives.base.respondents import counting_respondents
from hornbeam.objectives.significance.tested_sums import ExtendedCriterion
from hornbeam.runtime import progress
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.arrays import ITEM
from hornbeam.tree.settings import Settings

# A batch with more cells than this is halved and grown depth first, which keeps it in the cache and bounds the
# memory that fractional rows take.
BATCH_CELLS = 1 << 20
# Two children that share the rows of a larger node than this each get a batch.
APART_CELLS = 1 << 18
# Less work than this is not worth handing to another thread.
SHARED_CELLS = 1 << 16

Spaces = tuple[Workspace, ScanSpace | None]


class Setup(NamedTuple):
    """What is the same for all the trees of one sample."""

    sample: Sample
    settings: Settings
    objective: Objective
    columns: Columns
    oblique: ObliqueSearch | None
    may_stand_in: np.ndarray | None  # by feature, whether it may be a surrogate; None without surrogates
    idle_spaces: list[Spaces]  # that no thread is using


class Start(NamedTuple):
    """The open nodes, and their rows one node after another."""

    sizes: list[int]
    origins: list[Origin]
    allowed: np.ndarray  # nodes × features
    rows: np.ndarray
    weights: np.ndarray
    entries: np.ndarray


class Batch(NamedTuple):
    """Some of a level's nodes, with the arrays that their children will use."""

    level: Level
    spare_row: np.ndarray
    spare_weight: np.ndarray
    moves: np.ndarray
    n_open: int  # rows in nodes that may be split
    largest: int  # and in the largest of those
    share: float = 1.0  # of the whole tree's work, for showing progress


def criterion_and_labels(sample: Sample, objective: Objective, parameters: Parameters) -> tuple[Criterion, Labels]:
    if parameters.grouping == MERGED:
        n_classes = len(sample.schema.classes or ())
        return ExtendedCriterion(objective.criterion, n_classes, sample.is_sampled), labels_of(sample)
    if sample.is_sampled and parameters.min_split > 0:
        return counting_respondents(objective.criterion, sample)
    return objective.criterion, labels_of(sample)


class Growth:
    def __init__(self, setup: Setup, start: Start, parameters: Parameters, best_splits: BestSplits | None) -> None:
        self.setup, self.columns, self.allowed = setup, setup.columns, start.allowed
        self.criterion, self.labels = criterion_and_labels(setup.sample, setup.objective, parameters)
        self.oblique = setup.oblique if setup.oblique and setup.oblique.max_terms > 1 else None
        schema = setup.sample.schema
        self.parameters, self.best_splits = parameters, best_splits
        self.n_features, self.n_sums = len(schema.features), self.criterion.n_sums()
        self.cells_a_row = setup.sample.table.n_cells // len(setup.sample)
        self.has_entries = self.columns.codes.shape[1] < self.n_features  # some feature is sorted
        self.most_categories = max(len(feature.categories) for feature in schema.features)
        self.most_children = max(2, self.most_categories) if self.parameters.grouping == BRANCH_EACH else 2
        self.by_levels = parameters.max_branches != NO_LIMIT
        self.done: float | None = 0.0  # None if it is not to be reported

        self.record = Record(schema, setup.objective)
        nodes, stats, _ = self.record.new_nodes(len(start.sizes))
        for index, stop in enumerate(accumulate(start.sizes)):
            node = nodes[index]
            node["start"], node["stop"], node["context"] = stop - start.sizes[index], stop, index
            start.origins[index].give_to(node)
        self.stack = [self._describe(nodes, stats, self._new_rows(start.rows, start.weights, start.entries))]

    def run(self, team: Team) -> None:
        while self.stack and (self.by_levels or self._is_lopsided(self.stack[-1], team)):
            batch = self.stack.pop()
            self.stack += self._step(batch, team if batch.n_open * self.cells_a_row > SHARED_CELLS else ALONE)
        team.drain(lambda batch: self._halve(batch, team) or self._step(batch, ALONE), self.stack)
        self.record.find_neighbours(self._neighbour_values)

    def search(self, parameters: Parameters, team: Team, level: Level, allowed: np.ndarray) -> np.ndarray:
        """Nodes × features of CANDIDATE."""
        found = np.empty((len(level.nodes), self.n_features), CANDIDATE)
        self._by_features(
            team,
            lambda span, space, scan: search(
                level, self.columns, self.criterion, parameters, allowed, span, space, scan, found
            ),
        )
        return found

    def choose(self, level: Level, parameters: Parameters, candidates: np.ndarray, found: Tests) -> int:
        spaces = self._borrow_spaces()
        n_children = choose(level, self.columns, self.criterion, parameters, candidates, *spaces, found)
        self.setup.idle_spaces.append(spaces)
        return int(n_children)

    def _neighbour_values(self, features: np.ndarray, references: np.ndarray) -> np.ndarray:
        return neighbour_values(self.setup.sample, self.columns, features, references)

    def _is_lopsided(self, batch: Batch, team: Team) -> bool:
        return batch.largest * team.size > 1.5 * batch.n_open and batch.n_open * self.cells_a_row > SHARED_CELLS

    def _halve(self, batch: Batch, team: Team) -> list[Batch]:
        """Two batches with about the same rows, if this one is too large or a thread is idle; else none."""
        cells = batch.n_open * self.cells_a_row
        if batch.largest == batch.n_open or cells < (SHARED_CELLS if team.idle and not self.stack else BATCH_CELLS):
            return []
        nodes, stats, sums, rows = batch.level
        sizes = (nodes["stop"] - nodes["start"]) * nodes["is_open"]
        middle = 1 + int(np.abs(2 * np.cumsum(sizes[:-1]) - batch.n_open).argmin())
        halves = []
        for part in (slice(middle), slice(middle, None)):
            n_open, largest = int(sizes[part].sum()), int(sizes[part].max())
            level, share = Level(nodes[part], stats[part], sums[part], rows), batch.share * n_open / batch.n_open
            halves.append(batch._replace(level=level, n_open=n_open, largest=largest, share=share))
        return sorted(halves, key=lambda half: -half.n_open)

    def _step(self, batch: Batch, team: Team) -> list[Batch]:
        """Split the batch's nodes. Returns their children, if any may be split in turn."""
        found, n_children = self._find_splits(batch, team) if batch.n_open else (None, 0)
        if found is not None and n_children:
            children, first_child = self._divide(batch, n_children, team)
            self.record.add_splits(batch.level.nodes, found, first_child)
            if children:
                return children
        if self.done is not None:
            self.done += batch.share
            progress.report("growing", self.done)
        return []

    def _find_splits(self, batch: Batch, team: Team) -> tuple[Tests, int]:
        level, parameters, n_nodes = batch.level, self.parameters, len(batch.level.nodes)
        search, n_drawn = partial(self.search, parameters, team), self.setup.settings.max_features
        candidates = search_drawn(search, level, self.allowed, n_drawn) if n_drawn else search(level, self.allowed)
        tests_a_node = 1 + MAX_SURROGATES if parameters.missing == SURROGATE else 1
        # A two-way split lists no more categories than it has rows.
        n_items = tests_a_node * min(
            n_nodes * self.most_categories, MAX_NODES if parameters.grouping == BRANCH_EACH else batch.n_open
        )
        n_items += n_nodes * self.oblique.max_terms if self.oblique else 0
        found = Tests(np.zeros(n_nodes * tests_a_node, TEST), np.empty(n_items, ITEM), np.zeros(1, np.int64))
        n_children = self.choose(level, parameters, candidates, found)
        if self.oblique:
            self.oblique.improve(level, batch.largest, self.criterion, parameters, self.allowed, found)
        if parameters.missing == SURROGATE:
            self._add_surrogates(level, team, candidates, found)
        return found, n_children

    def _add_surrogates(self, level: Level, team: Team, candidates: np.ndarray, found: Tests) -> None:
        sides, columns = np.zeros((len(level.nodes), 3)), self.columns
        allowed = self.allowed & self.setup.may_stand_in & (self.parameters.trends == 0)
        mark_sides(level, sides)
        self._by_features(
            team, lambda span, space, _: search_surrogates(level, columns, sides, span, space, candidates)
        )
        self._by_features(
            ALONE, lambda _, space, __: adopt_surrogates(level, columns, allowed, sides, candidates, space, found)
        )

    def _divide(self, batch: Batch, n_children: int, team: Team) -> tuple[list[Batch], int]:
        """The batches of children that may be split, and the first child's number."""
        parents, old = batch.level.nodes, batch.level.rows
        nodes, stats, first_child = self.record.new_nodes(n_children)
        n_places, n_spread = count_children(parents, old.branch, old.weight, self.parameters.missing, nodes)
        if self.setup.settings.max_features:
            hand_down_seeds(parents, nodes)
        go_apart = n_spread > 0 and n_children == 2 and self._is_large_and_alone(batch)
        if n_spread:
            entries = np.empty((self.n_features, n_places * (self.has_entries and not go_apart)), np.uint32)
            rows = self._new_rows(np.empty(n_places, np.uint32), np.empty(n_places), entries)
        else:
            rows = LevelRows(batch.spare_row, batch.spare_weight, old.target, old.exposure, old.branch, old.entries)
        divide_rows(parents, old, nodes, rows.row, rows.weight, not n_spread, batch.moves)
        children = self._describe(nodes, stats, rows, None if n_spread else batch, batch.share)
        if self.best_splits:
            self.best_splits.close_hopeless(nodes)
        if go_apart:
            return self._apart(batch, children, team), first_child

        def divide_span(span: tuple[int, int]) -> None:
            spare = np.empty((n_places if n_spread else batch.largest) + 1, np.uint32)
            cursors = np.empty((2, self.most_children), np.int64)
            divide_entries(parents, old, nodes, rows.entries, self.columns.info, span, batch.moves, spare, cursors)

        if children.n_open and self.has_entries:
            team.over(self.n_features, divide_span)
        return [children] if children.n_open else [], first_child

    def _is_large_and_alone(self, batch: Batch) -> bool:
        nodes, is_large = batch.level.nodes, batch.n_open * self.cells_a_row > APART_CELLS
        return is_large and len(nodes) == 1 and nodes[0]["start"] == 0 and self.has_entries and not self.by_levels

    def _apart(self, parent: Batch, both: Batch, team: Team) -> list[Batch]:
        """A batch for each of two children that share rows. The larger keeps its parent's entries, and waits."""
        (nodes, stats, sums, rows), old, batches = both.level, parent.level.rows.entries, []
        sizes = (nodes["stop"] - nodes["start"]).tolist()
        larger, new = int(sizes[1] > sizes[0]), np.empty((self.n_features, min(sizes) + 1), np.uint32)
        first, second = entries = (new, old) if larger else (old, new)
        share_entries(old, self.columns.info, parent.moves[: parent.n_open], first, second, 0, team)
        for side in (larger, 1 - larger):
            node, one, size = nodes[side], slice(side, side + 1), sizes[side]
            run, node["start"], node["stop"] = slice(node["start"], node["stop"]), 0, size
            own = LevelRows(*(each[run] for each in rows))._replace(entries=entries[side])
            level = Level(nodes[one], stats[one], sums[one], own)
            spares = both.spare_row[run], both.spare_weight[run], both.moves[run]
            if node["is_open"]:
                batches.append(Batch(level, *spares, size, size, both.share * size / both.n_open))
        return batches

    def _describe(
        self, nodes: np.ndarray, stats: np.ndarray, rows: LevelRows, before: Batch | None = None, share: float = 1.0
    ) -> Batch:
        """The nodes as a batch. It swaps arrays with the batch `before`, if it grew in that one's place."""
        level = Level(nodes, stats, np.empty((len(nodes), self.n_sums)), rows)
        n_open, largest = describe_level(level, self.criterion, self.labels, self.parameters)
        if before:
            spares = before.level.rows.row, before.level.rows.weight, before.moves
        else:
            spares = np.empty_like(rows.row), np.empty_like(rows.weight), np.empty_like(rows.row)
        return Batch(level, *spares, int(n_open), int(largest), share)

    def _new_rows(self, rows: np.ndarray, weights: np.ndarray, entries: np.ndarray) -> LevelRows:
        exposure = np.empty(len(rows)) if len(self.labels.exposure) else NO_WEIGHTS
        return LevelRows(rows, weights, np.empty(len(rows)), exposure, np.empty(len(rows), np.int32), entries)

    def _by_features(self, team: Team, work: Callable[[tuple[int, int], Workspace, ScanSpace | None], None]) -> None:
        def run(span: tuple[int, int]) -> None:
            spaces = self._borrow_spaces()
            work(span, *spaces)
            self.setup.idle_spaces.append(spaces)

        team.over(self.n_features, run)

    def _borrow_spaces(self) -> Spaces:
        try:
            return self.setup.idle_spaces.pop()
        except IndexError:
            objective, columns = self.setup.objective, self.columns
            scan = None if objective.has_sums else new_scan_space(objective, columns, len(self.setup.sample))
            return new_workspace(columns.info, len(columns.bin_values), self.n_sums), scan

"""A sample with every column sorted once, for all the trees that grow on parts of it."""

from dataclasses import replace

import numpy as np

from hornbeam.data.identifiers import near_unique
from hornbeam.data.table import Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.columns.prepare import prepare_columns
from hornbeam.grow.divide import TO_FIRST, share_entries
from hornbeam.grow.growth import Growth, Setup, Start
from hornbeam.grow.merging.in_levels import MergingGrowth
from hornbeam.grow.oblique.improve import ObliqueSearch
from hornbeam.grow.parameters import GROUPINGS, Parameters
from hornbeam.grow.sparse.stored_growth import StoredTable
from hornbeam.objectives.base.criterion import FLAG_BITS
from hornbeam.objectives.base.objective import Objective
from hornbeam.runtime.threads import Team
from hornbeam.tree.banding import banded
from hornbeam.tree.settings import Settings

ENTRIES_A_CACHE_LINE = 32


class SortedTable:
    def __init__(self, sample: Sample, settings: Settings, objective: Objective, team: Team) -> None:
        columns, self._entries = prepare_columns(sample, GROUPINGS[settings.categorical_split], team)
        oblique = ObliqueSearch(sample, settings.max_oblique_features) if settings.max_oblique_features else None
        # Names mimic any split perfectly, tell nothing of a new row, and would all end up in the model.
        may_stand_in = ~near_unique(sample) if settings.missing == "surrogate" else None
        self.setup = Setup(sample, settings, objective, columns, oblique, may_stand_in, [])

    def growth(self, start: Start, parameters: Parameters, best_splits: BestSplits | None) -> Growth:
        kind = MergingGrowth if self.setup.settings.is_chaid else Growth
        return kind(self.setup, start, parameters, best_splits)

    def use_up(self) -> np.ndarray:
        """The entries of all the rows, without a copy."""
        entries, self._entries = self._entries, self._entries[:0]
        return entries

    def entries_of(self, runs: list[np.ndarray], team: Team) -> np.ndarray:
        """For nodes with these rows, one after another."""
        entries, start = np.empty((len(self._entries), sum(map(len, runs)) + 1), np.uint32), 0
        for rows in runs:
            self._keep(rows, entries, start, team)
            start += len(rows)
        return entries

    def _keep(self, rows: np.ndarray, kept: np.ndarray, start: int, team: Team) -> None:
        moves, info = np.zeros(len(self.setup.sample), np.uint32), self.setup.columns.info
        moves[rows] = np.arange(len(rows), dtype=np.uint32) << FLAG_BITS | TO_FIRST
        # Every entry is also written to the side that is dropped, so threads must not share a cache line there.
        dropped = np.empty((len(info), ENTRIES_A_CACHE_LINE), np.uint32)
        share_entries(self._entries, info, moves, kept, dropped, start, team)


def shared_table(sample: Sample, settings: Settings, objective: Objective, team: Team) -> SortedTable | StoredTable:
    if settings.is_chaid:
        return SortedTable(banded(replace(sample, table=sample.table.written_out()), team), settings, objective, team)
    if sample.table.is_sparse:
        return StoredTable(sample, settings, objective)
    return SortedTable(sample, settings, objective, team)

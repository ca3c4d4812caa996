"""A level's rows as the driver sees them: each question goes to every block, and the answers come back as one."""

import math
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, NamedTuple, Self

import numpy as np
from dask.delayed import Delayed

from hornbeam.fit.on_dask import block_level
from hornbeam.fit.on_dask.block_level import Asked, Descent, Description, GrowthRules, Listing
from hornbeam.fit.on_dask.capacity import Capacity
from hornbeam.fit.on_dask.fetched_rows import BYTES_A_ROW, divide_pool, gather_pool, join_opened, pool_rows
from hornbeam.fit.on_dask.tasks import added, computed, fields, kept, map_reduce, mapped, merged, task
from hornbeam.grow.binned.intervals import Opened, Parts
from hornbeam.grow.binned.row_block import some_distinct
from hornbeam.objectives.base.objective import Objective

POOLS_A_THREAD = 2


class Blocks(NamedTuple):
    """What is the same at every level."""

    values: list[Delayed]  # of Block
    rules: GrowthRules
    cluster: Capacity
    n_cells: int


class Search(NamedTuple):
    """What was fetched for a batch."""

    places: np.ndarray  # of its nodes
    fetched: list[Delayed]
    n_rows: int


@dataclass
class RemoteLevel:
    blocks: Blocks
    parts: list[Delayed]  # a BlockLevel for each block
    searches: list[Search] = field(default_factory=list)

    @classmethod
    def root(cls, blocks: Blocks) -> Self:
        return cls(blocks, mapped(block_level.at_root, blocks.values, blocks.rules))

    def settle(self) -> Description:
        """Have the workers keep the rows, and describe their nodes."""
        rules = self.blocks.rules
        descriptions = mapped(block_level.describe_nodes, self.parts, rules)
        whole, *self.parts = kept([merged(partial(_merge_descriptions, rules.objective), descriptions), *self.parts])
        return computed(whole)

    def count(self, asked: Asked, dtype: np.dtype) -> np.ndarray:
        return map_reduce(block_level.count_nodes, added, self.parts, self.blocks.rules, asked, dtype)

    def note_search(self, rows: "RowsOnWorkers") -> None:
        """Keep what it fetched for the descent, while that is less to read back than the blocks."""
        search = Search(rows.asked.places, rows.fetched, int(rows.intervals["rows"].sum()))
        n_rows = sum(each.n_rows for each in self.searches) + search.n_rows
        if n_rows * BYTES_A_ROW < 8 * self.blocks.n_cells:
            self.searches.append(search)

    def descend(self, descent: Descent) -> "RemoteLevel":
        pairs: list[tuple[Any, Delayed]]
        if self.searches and np.isin(descent.places, np.concatenate([each.places for each in self.searches])).all():
            batches = [each.fetched for each in self.searches if each.fetched]
            pairs = [([fetched[i] for fetched in batches], part) for i, part in enumerate(self.parts)]
        else:
            pairs = self.with_values()
        return RemoteLevel(self.blocks, mapped(block_level.descended, pairs, self.blocks.rules, descent))

    def with_values(self) -> list[tuple[Delayed, Delayed]]:
        parts = [task(block_level.loaded, part) for part in self.parts] if self.blocks.rules.least_size else self.parts
        return list(zip(self.blocks.values, parts, strict=True))


@dataclass
class RowsOnWorkers:
    """The `RowSource` for some nodes of a level. It knows which intervals will be opened, so one pass serves both."""

    level: RemoteLevel
    asked: Asked
    intervals: np.ndarray
    fetched: list[Delayed] = field(default_factory=list)  # the FetchedRows of each block

    def distinct_values(self, nodes: np.ndarray, features: np.ndarray, most: int) -> np.ndarray:
        self._fetch((nodes, features, most))
        return computed(merged(_merge_values, fields(self.fetched, "distinct_values")))

    def open(self, intervals: np.ndarray) -> "OpenedOnWorkers":
        """Blocks pool their rows, since each pool answers with sums for every part of every interval."""
        if not (self.fetched and np.array_equal(intervals, self.intervals)):
            self.intervals = intervals
            self._fetch(None)
        cluster = self.level.blocks.cluster
        n_pools = max(intervals["rows"].sum() * BYTES_A_ROW / cluster.piece_bytes, POOLS_A_THREAD * cluster.n_threads)
        step = max(math.floor(len(self.fetched) / n_pools), 1)
        pools = [task(pool_rows, self.fetched[first : first + step]) for first in range(0, len(self.fetched), step)]
        return OpenedOnWorkers(kept(pools))

    def _fetch(self, listing: Listing | None) -> None:
        pairs, rules = self.level.with_values(), self.level.blocks.rules
        self.fetched = kept(mapped(block_level.fetch_rows, pairs, rules, self.asked, self.intervals, listing))


@dataclass
class OpenedOnWorkers:
    pools: list[Delayed]  # of NarrowedRows
    numbers: np.ndarray | None = None  # that are yet to be applied

    def divide(self, intervals: np.ndarray) -> tuple[Parts, "OpenedOnWorkers"]:
        divided = mapped(divide_pool, self.pools, self.numbers, intervals)
        parts, *pools = kept([merged(_add_parts, fields(divided, "parts")), *divided])
        return computed(parts), OpenedOnWorkers(pools)

    def keep(self, numbers: np.ndarray) -> "OpenedOnWorkers":
        return OpenedOnWorkers(
            self.pools, numbers if self.numbers is None else np.append(numbers, np.int32(-1))[self.numbers]
        )

    def gather(self) -> Opened:
        return map_reduce(gather_pool, join_opened, self.pools, self.numbers)


def _merge_descriptions(objective: Objective, parts: list[Description]) -> Description:
    summaries, sizes = zip(*parts, strict=True)
    return Description(objective.merge(list(summaries)), np.sum(sizes, axis=0))


def _add_parts(parts: list[Parts]) -> Parts:
    bins, lows, highs = zip(*parts, strict=True)
    return Parts(reduce(np.add, bins), reduce(np.minimum, lows), reduce(np.maximum, highs))


def _merge_values(parts: list[np.ndarray]) -> np.ndarray:
    return some_distinct(np.hstack(parts), parts[0].shape[1])

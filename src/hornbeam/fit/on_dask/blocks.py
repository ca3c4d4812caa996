"""The second pass: the training rows as blocks that the workers keep, and the rows that are held out."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.folds import Fold, fold_by_chance, fold_by_hash
from hornbeam.data.repeats import row_hashes
from hornbeam.data.schema import Schema
from hornbeam.data.table import Sample, Table
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.capacity import Capacity
from hornbeam.fit.on_dask.partitions import Partition, joined_samples, naming
from hornbeam.fit.on_dask.tasks import fields, kept, mapped, merged
from hornbeam.fit.on_dask.weighing import Weighing
from hornbeam.grow.binned.binning import Binning
from hornbeam.objectives.base.objective import Objective

FIRST_LOOK = 64  # rows, which show most columns to need all their bits


@dataclass(frozen=True)
class Block:
    sample: Sample
    least_size: int = 0  # see `Capacity.spilling_size`

    def __sizeof__(self) -> int:
        """Dask spills by this."""
        return max(self.n_bytes, self.least_size)

    @property
    def table(self) -> Table:
        """For reading some cells. From one matrix that is unaligned, as Dask's from disk are, NumPy would copy all."""
        columns = self.sample.table.columns
        return self.sample.table if columns[0].flags.aligned else Table(list(columns))

    @property
    def n_bytes(self) -> int:
        sample = self.sample
        return sum(each.nbytes for each in (*sample.table.columns, sample.target, sample.weights, sample.exposure))


class Extent(NamedTuple):
    """Of the rows that the tree is grown on."""

    n_rows: int
    weight: float
    weights: np.ndarray  # the least and the greatest, if there are any
    exposure: np.ndarray  # likewise


@dataclass(frozen=True)
class Recipe:
    """What the whole table settles about each partition's encoding."""

    schema: Schema
    binning: Binning
    weighing: Weighing
    objective: Objective
    held_share: float
    seed: int


@dataclass(frozen=True)
class Encoded:
    block: Block
    held_out: Block | None
    extent: Extent

    def __sizeof__(self) -> int:
        return sum(each.n_bytes for each in (self.block, self.held_out) if each)


class EncodedTable(NamedTuple):
    blocks: list[Delayed]
    held_out: list[Delayed]  # of blocks
    extent: Delayed


def encode_table(partitions: list[Delayed], n_rows: list[int], recipe: Recipe, capacity: Capacity) -> EncodedTable:
    """Small partitions are joined, to spare tasks."""
    filled, first_rows = np.flatnonzero(n_rows), np.cumsum([0, *n_rows]).tolist()
    n_features = len(recipe.schema.features)
    sizes = np.array(n_rows)[filled] * (8 * n_features + 16)  # at most: the values and the labels
    groups = [filled[group].tolist() for group in _groups(sizes, capacity)]
    least_size = capacity.spilling_size(sizes.sum() + level_bytes(sum(n_rows), n_features))
    spans = [([partitions[i] for i in own], first_rows[own[0]], first_rows[own[-1] + 1]) for own in groups]
    encoded = mapped(_encode, spans, recipe, least_size)
    blocks, held_out = fields(encoded, "block"), fields(encoded, "held_out") if recipe.held_share else []
    extent, *rest = kept([merged(_merge_extents, fields(encoded, "extent")), *blocks, *held_out])
    return EncodedTable(rest[: len(blocks)], rest[len(blocks) :], extent)


def level_bytes(n_rows: int, n_features: int) -> int:
    """About what two levels take while one is made from the other: each row's codes, number and target."""
    return 2 * n_rows * (n_features + 16)


def _groups(sizes: np.ndarray, capacity: Capacity) -> list[slice]:
    """Runs of about equal size, and about as many for each thread."""
    n_groups = capacity.n_threads * math.ceil(sizes.sum() / capacity.piece_bytes / capacity.n_threads)
    group = (np.cumsum(sizes) - sizes / 2) * n_groups // sizes.sum()
    return [slice(*span) for span in pairwise([*np.unique(group, return_index=True)[1].tolist(), len(sizes)])]


def _encode(partitions: list[Partition], first_row: int, stop: int, recipe: Recipe, least_size: int) -> Encoded:
    sample, held_out = joined_samples([_weighed(partition, recipe) for partition in partitions]), None
    classes = recipe.schema.classes
    if len(sample) != stop - first_row or (classes and (sample.target == len(classes)).any()):
        raise HornbeamError("The table gave other rows when it was computed again. Call persist() on it first.")
    if recipe.held_share:
        fold = _fold(sample, first_row, recipe)
        sample, held_out = fold.train.of(sample), Block(fold.test.of(sample))
    sample = replace(sample, table=_narrowest(sample.table), weight_kind=recipe.weighing.kind)
    extent = Extent(len(sample), float(sample.row_weights().sum()), _ends(sample.weights), _ends(sample.exposure))
    return Encoded(Block(sample, least_size), held_out, extent)


def _weighed(partition: Partition, recipe: Recipe) -> Sample:
    with naming(partition.name):
        sample = partition.encoded(recipe.schema)
        recipe.objective.check_rows(sample)
    unit = recipe.weighing.unit
    return replace(sample, weights=partition.positive_weights / unit) if unit else sample


def _fold(sample: Sample, first_row: int, recipe: Recipe) -> Fold:
    if recipe.weighing.may_have_copies:
        return fold_by_hash(row_hashes(sample), recipe.held_share, recipe.seed)
    counts = sample.weights if recipe.weighing.counts_cases else None
    return fold_by_chance(first_row, len(sample), counts, recipe.held_share, recipe.seed)


def _narrowest(table: Table) -> Table:
    """Each column in 32 bits, if that loses nothing."""
    are_single = [_fits_32_bits(column[:FIRST_LOOK]) and _fits_32_bits(column) for column in table.columns]
    if not any(are_single):
        return table
    return Table([each.astype("f4" if fits else "f8") for each, fits in zip(table.columns, are_single, strict=True)])


@np.errstate(over="ignore")
def _fits_32_bits(values: np.ndarray) -> bool:
    singles = values.astype(np.float32)
    return not ((singles < values) | (singles > values)).any()


def _merge_extents(parts: list[Extent]) -> Extent:
    n_rows, weight, weights, exposure = zip(*parts, strict=True)
    return Extent(sum(n_rows), sum(weight), _ends(np.concatenate(weights)), _ends(np.concatenate(exposure)))


def _ends(amounts: np.ndarray) -> np.ndarray:
    return np.array([amounts.min(), amounts.max()]) if len(amounts) else amounts

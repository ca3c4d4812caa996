"""The second pass: the training rows as blocks of codes that the workers keep, and the rows that are held out."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.folds import fold_by_chance, fold_by_hash
from hornbeam.data.repeats import row_hashes
from hornbeam.data.samples import encode_sample
from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.fit.on_dask.coding import Coding, Extremes, code_rows, merge_extremes
from hornbeam.fit.on_dask.partitions import Partition, naming
from hornbeam.fit.on_dask.tasks import Capacity, computed, kept, merged, shared, task
from hornbeam.fit.on_dask.weighing import Weighing
from hornbeam.objectives.base.criterion import Labels
from hornbeam.objectives.base.objective import Objective
from hornbeam.runtime import jit
from hornbeam.tree.tree import Tree

UNCOMPILED_SECONDS_TO_CODE = 5e-6  # a cell


@dataclass(frozen=True)
class Block:
    codes: np.ndarray  # rows × features
    target: np.ndarray
    weights: np.ndarray  # empty when every row counts once
    exposure: np.ndarray  # likewise

    @property
    def labels(self) -> Labels:
        return Labels(self.target, self.exposure)

    def __sizeof__(self) -> int:
        """Dask spills by this."""
        return self.codes.nbytes + self.target.nbytes + self.weights.nbytes + self.exposure.nbytes


@dataclass(frozen=True)
class Recipe:
    """What the whole table settles about each partition's encoding."""

    schema: Schema
    coding: Coding
    weighing: Weighing
    objective: Objective
    held_share: float
    seed: int


class Encoded(NamedTuple):
    block: Block
    extremes: Extremes
    held_out: "HeldRows"


@dataclass(frozen=True)
class HeldRows:
    sample: Sample | None

    def __sizeof__(self) -> int:
        return 8 * len(self.sample) * (self.sample.table.shape[1] + 2) if self.sample else 0


def encode_table(
    partitions: list[Delayed], n_rows: list[int], recipe: Recipe, capacity: Capacity
) -> tuple[list[Delayed], list[Delayed], Extremes]:
    """The blocks, the held-out rows and the codes' extremes. Small partitions are joined, to spare tasks."""
    filled = np.flatnonzero(n_rows).tolist()
    first_rows, common = np.cumsum([0, *n_rows]).tolist(), shared(recipe)
    encoded = [task(_encode, partitions[number], first_rows[number], common) for number in filled]
    row_bytes = len(recipe.coding.info) * recipe.coding.dtype.itemsize + (16 if recipe.weighing.unit else 8)
    groups = _groups(np.array(n_rows)[filled] * row_bytes, capacity)
    blocks = [task(_join_blocks, [part.block for part in encoded[group]]) for group in groups]
    held_out = [part.held_out for part in encoded] if recipe.held_share else []
    extremes, *rest = kept([merged(merge_extremes, [part.extremes for part in encoded]), *blocks, *held_out])
    return rest[: len(blocks)], rest[len(blocks) :], computed(extremes)


def _groups(sizes: np.ndarray, capacity: Capacity) -> list[slice]:
    """Runs of about equal size, and about as many for each thread."""
    n_groups = capacity.n_threads * math.ceil(sizes.sum() / capacity.piece_bytes / capacity.n_threads)
    group = (np.cumsum(sizes) - sizes / 2) * n_groups // sizes.sum()
    return [slice(*span) for span in pairwise([*np.unique(group, return_index=True)[1].tolist(), len(sizes)])]


def count_rows(tree: Tree, partitions: list[Delayed], n_rows: list[int], recipe: Recipe) -> np.ndarray:
    """How many of the rows that the tree was grown on reach each node, whatever they weigh. It takes a pass."""
    first_rows, common = np.cumsum([0, *n_rows]).tolist(), (shared(recipe), shared(tree))
    counts = [task(_count_rows, partitions[i], first_rows[i], *common) for i in np.flatnonzero(n_rows).tolist()]
    return computed(merged(partial(np.sum, axis=0), counts))


def _count_rows(partition: Partition, first_row: int, recipe: Recipe, tree: Tree) -> np.ndarray:
    return tree.count_rows(_grown_and_held(partition, first_row, recipe)[0])


def _grown_and_held(partition: Partition, first_row: int, recipe: Recipe) -> tuple[Sample, Sample | None]:
    with naming(partition.name):
        sample = encode_sample(recipe.schema, partition.X, partition.y, partition.counted, partition.exposure)
        recipe.objective.check_rows(sample)
    if recipe.weighing.unit:
        sample = replace(sample, weights=partition.positive_weights / recipe.weighing.unit)
    if not recipe.held_share:
        return sample, None
    if recipe.weighing.has_copies:
        fold = fold_by_hash(row_hashes(sample), recipe.held_share, recipe.seed)
    else:
        counts = sample.weights if recipe.weighing.counts_cases else None
        fold = fold_by_chance(first_row, len(sample), counts, recipe.held_share, recipe.seed)
    return fold.train.of(sample), fold.test.of(sample)


def _encode(partition: Partition, first_row: int, recipe: Recipe) -> Encoded:
    sample, held_out = _grown_and_held(partition, first_row, recipe)
    jit.expect(math.prod(sample.table.shape) * UNCOMPILED_SECONDS_TO_CODE)
    codes, extremes = code_rows(recipe.coding, sample.table.matrix())
    weights = sample.weights if recipe.weighing.unit else NO_WEIGHTS
    return Encoded(Block(codes, sample.target, weights, sample.exposure), extremes, HeldRows(held_out))


def _join_blocks(blocks: list[Block]) -> Block:
    arrays = ((block.codes, block.target, block.weights, block.exposure) for block in blocks)
    return Block(*map(np.concatenate, zip(*arrays, strict=True)))

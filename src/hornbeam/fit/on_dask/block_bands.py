"""CHAID's passes over the blocks: its intervals, which are exactly those of the table in memory, and its tests' counts.

Each number is counted between the values of a sample. Only the few stretches that hold a quantile are then fetched.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.schema import Schema
from hornbeam.fit.on_dask.blocks import Block, Recipe
from hornbeam.fit.on_dask.tasks import kept, map_reduce, mapped
from hornbeam.grow.binned.binning import learn_binning
from hornbeam.grow.parameters import MERGED
from hornbeam.tree.banding import (
    Distribution,
    banded,
    banded_schema,
    bounded,
    bounds_of,
    deciding_shares,
    distribution_of,
    unbounded,
)
from hornbeam.tree.settings import Settings
from hornbeam.tree.significance import RowCounts, count_for_tests
from hornbeam.tree.tree import Tree

ROUNDING = 1e-9  # in a share of the weight


class Stretches(NamedTuple):
    """One column's known rows, between its edges."""

    weights: np.ndarray
    lows: np.ndarray  # the least value seen, or infinity
    highs: np.ndarray


@np.errstate(over="ignore")
def with_block_bounds(blocks: list[Delayed], schema: Schema, some_rows: np.ndarray, settings: Settings) -> Schema:
    """`some_rows` has a line for each feature. Each of its values is a stretch to itself."""
    seen = {j: some_rows[j][~np.isnan(some_rows[j])] for j in unbounded(schema, settings)}
    if not seen:
        return schema
    edges = {j: np.unique([values, np.nextafter(values, -np.inf)]) for j, values in seen.items()}
    counted = map_reduce(_count_stretches, _add_stretches, blocks, edges)
    wanted = {j: _deciding(stretches, settings) for j, stretches in counted.items()}
    fetched = map_reduce(_fetch, _add_distributions, blocks, edges, wanted)
    whole = {j: _joined([fetched[j], _by_ends(counted[j], ~wanted[j])]) for j in seen}
    return bounded(schema, {j: bounds_of(schema.features[j], whole[j], settings) for j in seen})


def banded_blocks(blocks: list[Delayed], recipe: Recipe) -> tuple[list[Delayed], Recipe]:
    """Divided into the intervals of the recipe's schema, with the recipe by which growth is to see them."""
    schema = banded_schema(recipe.schema)
    binning = learn_binning(schema, np.empty((len(schema.features), 0)), MERGED)
    return kept(mapped(_band, blocks, recipe.schema)), replace(recipe, schema=schema, binning=binning)


def counts_for_tests(tree: Tree, blocks: list[Delayed]) -> RowCounts:
    return map_reduce(_count_block, _add_counts, blocks, tree)


def _count_stretches(block: Block, edges: dict[int, np.ndarray]) -> dict[int, Stretches]:
    found = {}
    for j, own in edges.items():
        values, weights = distribution_of(block.sample.table.columns[j], block.sample.weights)
        places, count = np.searchsorted(own, values), len(own) + 1
        found[j] = Stretches(np.bincount(places, weights, count), np.full(count, np.inf), np.full(count, -np.inf))
        np.minimum.at(found[j].lows, places, values)
        np.maximum.at(found[j].highs, places, values)
    return found


def _add_stretches(parts: list[dict[int, Stretches]]) -> dict[int, Stretches]:
    stacked = {j: np.array([part[j] for part in parts]) for j in parts[0]}
    return {j: Stretches(each[:, 0].sum(0), each[:, 1].min(0), each[:, 2].max(0)) for j, each in stacked.items()}


def _deciding(stretches: Stretches, settings: Settings) -> np.ndarray:
    """A mask of those whose values the bounds depend on."""
    weights, shares = stretches.weights, deciding_shares(settings).ravel()
    if np.count_nonzero(weights) <= settings.intervals:
        return weights > 0
    ends, near = np.cumsum(weights) / weights.sum(), np.append(shares - ROUNDING, shares + ROUNDING)
    return np.isin(np.arange(len(weights)), np.searchsorted(ends, near))


def _fetch(block: Block, edges: dict[int, np.ndarray], wanted: dict[int, np.ndarray]) -> dict[int, Distribution]:
    found = {}
    for j, own in edges.items():
        values, weights = distribution_of(block.sample.table.columns[j], block.sample.weights)
        is_wanted = wanted[j][np.searchsorted(own, values)]
        found[j] = Distribution(values[is_wanted], weights[is_wanted])
    return found


def _by_ends(stretches: Stretches, chosen: np.ndarray) -> Distribution:
    """As if their rows were all at their two ends."""
    weights, lows, highs = (each[chosen & (stretches.weights > 0)] for each in stretches)
    return Distribution(np.append(lows, highs), np.tile(weights / 2, 2))


def _add_distributions(parts: list[dict[int, Distribution]]) -> dict[int, Distribution]:
    return {j: _joined([part[j] for part in parts]) for j in parts[0]}


def _joined(parts: list[Distribution]) -> Distribution:
    return distribution_of(*map(np.concatenate, zip(*parts, strict=True)))


def _band(block: Block, schema: Schema) -> Block:
    return replace(block, sample=banded(replace(block.sample, schema=schema)))


def _count_block(block: Block, tree: Tree) -> RowCounts:
    return count_for_tests(tree, block.sample)


def _add_counts(parts: list[RowCounts]) -> RowCounts:
    return RowCounts(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))

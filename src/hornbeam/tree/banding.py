"""The intervals in which CHAID sees a number or a date. They are set once, on all the rows."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Feature, Schema
from hornbeam.data.table import Sample, Table
from hornbeam.errors import HornbeamError
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.arrays import CUT
from hornbeam.tree.round_values import has_fractions, round_dates
from hornbeam.tree.settings import Settings
from hornbeam.tree.thresholds import place_thresholds

MAX_MERGED_CATEGORIES = 10_000  # merging takes time as their square
ROUNDING_REACH = 0.25  # of an interval's rows, on either side of a quantile
SHARE_DECIMALS = 12  # so that shares tie whatever the order in which weights were summed


class Distribution(NamedTuple):
    values: np.ndarray  # distinct and rising, without the gaps
    weights: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """Of the weight up to each value."""
        return (np.cumsum(self.weights) / self.weights.sum()).round(SHARE_DECIMALS)


def distribution_of(column: np.ndarray, weights: np.ndarray) -> Distribution:
    """`weights` is empty if every row counts once."""
    column = np.ascontiguousarray(column)
    known = ~np.isnan(column)
    if len(weights):
        values, ranks = np.unique(column[known], return_inverse=True)
        return Distribution(values.astype(np.float64), np.bincount(ranks, weights[known], len(values)))
    values, counts = np.unique(column[known], return_counts=True)
    return Distribution(values.astype(np.float64), counts)


def deciding_shares(settings: Settings) -> np.ndarray:
    """Three lines: the quantiles that the bounds aim at, and how far down and up they may go to be round."""
    reach = ROUNDING_REACH * (settings.threshold == "round")
    return ((np.arange(1, settings.intervals) + np.array([[0], [-reach], [reach]])) / settings.intervals).round(
        SHARE_DECIMALS
    )


def bounds_of(feature: Feature, distribution: Distribution, settings: Settings) -> tuple[float, ...]:
    """Equal values stay together. With no more values than intervals, each has its own."""
    values = distribution.values
    first = last = np.arange(max(len(values) - 1, 0))  # the steps between values within which each bound must fall
    if len(values) > settings.intervals:
        steps, (aims, lowest, highest) = distribution.shares[:-1], deciding_shares(settings)
        above = np.minimum(np.searchsorted(steps, aims), len(steps) - 1)
        below = np.maximum(above - 1, 0)
        nearest = np.where((steps[above] + steps[below] - 2 * aims).round(SHARE_DECIMALS - 1) >= 0, below, above)
        first = np.minimum(nearest, np.searchsorted(steps, lowest))
        last = np.maximum(nearest, np.searchsorted(steps, highest, side="right") - 1)
    low, high, alone = values[first], values[last + 1], Schema((feature,), False, "", None)
    bounds = place_thresholds(alone, [np.append(low, high)], np.zeros(len(low), np.intp), low, high, settings.threshold)
    if feature.kind == "date" and settings.threshold == "round":
        bounds = round_dates(low, high, not has_fractions(np.append(low, high)), bounds)
    return tuple(np.unique(bounds[np.isfinite(bounds)]).tolist())


def unbounded(schema: Schema, settings: Settings) -> list[int]:
    """The features whose intervals are needed and not yet known."""
    features = enumerate(schema.features if settings.intervals else ())
    return [j for j, feature in features if feature.kind != "category" and feature.bounds is None]


def bounded(schema: Schema, bounds: Mapping[int, tuple[float, ...] | None]) -> Schema:
    features = (structs.replace(f, bounds=bounds[j]) if j in bounds else f for j, f in enumerate(schema.features))
    return structs.replace(schema, features=tuple(features))


def with_bounds(
    sample: Sample, settings: Settings, features: Collection[int] | None = None, team: Team = ALONE
) -> Sample:
    """With the intervals that its schema lacks, or that these of its features do."""
    wanted = [j for j in unbounded(sample.schema, settings) if features is None or j in features]

    def learn(j: int) -> tuple[float, ...]:
        distribution = distribution_of(sample.table.columns[j], sample.weights)
        return bounds_of(sample.schema.features[j], distribution, settings)

    found = dict(zip(wanted, team.map(learn, wanted), strict=True))
    return replace(sample, schema=bounded(sample.schema, found)) if found else sample


def banded_schema(schema: Schema) -> Schema:
    """As growth sees it: a number is an ordered category, which keeps its `bounds`."""
    features = list(schema.features)
    for j, feature in enumerate(features):
        if len(feature.categories) > MAX_MERGED_CATEGORIES:
            raise HornbeamError(
                f"CHAID can merge up to {MAX_MERGED_CATEGORIES:,} categories, and {feature.name!r} has "
                f"{len(feature.categories):,}. If it identifies rows, leave it out."
            )
        if feature.kind != "category":
            bounds = feature.bounds or ()
            features[j] = Feature(feature.name, "category", tuple(range(len(bounds) + 1)), True, bounds=bounds)
    return structs.replace(schema, features=tuple(features))


def banded_table(schema: Schema, table: Table, team: Team = ALONE) -> Table:
    return Table(list(team.map(lambda j: levels_in(schema.features[j], table.columns[j]), range(len(schema.features)))))


def banded(sample: Sample, team: Team = ALONE) -> Sample:
    return replace(sample, schema=banded_schema(sample.schema), table=banded_table(sample.schema, sample.table, team))


def levels_in(feature: Feature, column: np.ndarray) -> np.ndarray:
    """Each cell's category or interval. A pass for each bound is quicker than a binary search's coin tosses."""
    if feature.kind == "category":
        return column
    values, codes = np.ascontiguousarray(column, np.float64), np.zeros(len(column), np.uint8)
    for bound in feature.bounds or ():
        codes += (values > bound).view(np.uint8)
    return np.where(np.isnan(values), np.float32(np.nan), codes)


def restore_bounds(splits: np.ndarray, items: np.ndarray, schema: Schema) -> None:
    """Turn the cuts between the codes of intervals into their bounds, in place."""
    cuts = items["value"]
    for node in np.flatnonzero(splits["kind"] == CUT).tolist():
        split = splits[node]
        if bounds := schema.features[split["feature"]].bounds:
            more = slice(split["first_item"], split["first_item"] + split["n_items"])
            split["threshold"], cuts[more] = bounds[int(split["threshold"])], np.take(bounds, cuts[more].astype(int))

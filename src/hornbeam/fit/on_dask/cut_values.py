"""Placing thresholds by the rules that look at a whole column, from the little that they need of it."""

from functools import partial, reduce

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.schema import Schema
from hornbeam.data.table import group_by
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.tasks import map_reduce
from hornbeam.tree.thresholds import observed_values, place_thresholds


def place_cuts(
    blocks: list[Delayed], schema: Schema, rule: str, features: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    telling = low  # which show a column to have fractions as well as any of its values do
    is_asked = np.array([feature.kind != "category" for feature in schema.features])[features] & (rule != "midpoint")
    if rule == "round":
        is_asked &= ~np.isin(features, features[np.floor(low) < low])
    if is_asked.any():
        cuts, telling = (features[is_asked], low[is_asked], high[is_asked]), low.copy()
        telling[is_asked] = map_reduce(_telling_values, partial(reduce, np.maximum), blocks, rule, *cuts)
    columns = {feature: telling[places] for feature, places in group_by(features)}
    return place_thresholds(schema, columns, features, low, high, rule)


def _telling_values(block: Block, rule: str, features: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each cut, the block's own choice of an observed value; or else ½ if its column has a fraction, and 0."""
    found = np.empty(len(features))
    for feature, places in group_by(features):
        column = block.sample.table.columns[feature]
        if rule == "observed":
            found[places] = observed_values(np.append(-np.inf, np.sort(column)), low[places], high[places])
        else:
            found[places] = (np.floor(column) < column).any() / 2
    return found

"""Putting the categories of some columns, or the classes, in the order that a user gives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.column import is_gap, plain
from hornbeam.data.schema import Feature, Schema, Value
from hornbeam.data.sources import Source
from hornbeam.data.spelling.labels import PLAIN_NUMBER, LabelTable
from hornbeam.data.table import Sample, Table
from hornbeam.errors import HornbeamError, suggestion


def ordered_columns(ordered: Any) -> list[Any]:
    if ordered is not None and not isinstance(ordered, Mapping):
        raise HornbeamError(f"ordered must be a dict, such as {{'grade': ['A', 'B', 'C']}}, not {ordered!r}.")
    return list(ordered or ())


def with_ordered(categorical: Any, ordered: Any, source: Source) -> Any:
    """`categorical`, with the columns that `ordered` names: numbers that are given an order are categories."""
    if not (columns := ordered_columns(ordered)):
        return categorical
    n_columns = source.shape[1]
    known = {*(source.names or (f"x{j}" for j in range(n_columns))), *range(n_columns)}
    return listed_columns(categorical, n_columns) + [column for column in columns if column in known]


def listed_columns(given: Any, n_columns: int) -> list[Any]:
    """The names or positions that a parameter gives: as one, as several, or as a mask."""
    if given is None:
        return []
    listed = [given] if isinstance(given, str) or not np.iterable(given) else list(given)
    is_mask = len(listed) == n_columns and all(isinstance(entry, bool | np.bool_) for entry in listed)
    return np.flatnonzero(listed).tolist() if is_mask else listed


def place_of(column: Any, names: list[str], parameter: str) -> int:
    """Of a column that is given by its name or its position."""
    if isinstance(column, int | np.integer) and not isinstance(column, bool) and 0 <= column < len(names):
        return int(column)
    if column not in names:
        raise HornbeamError(f"{parameter} names {column!r}, which is not a column of X.{suggestion(column, names)}")
    return names.index(column)


def ordered_schema(schema: Schema, ordered: Any) -> Schema:
    """A level that no row has keeps its place among the categories, so that later rows can have it."""
    features, class_order = list(schema.features), schema.class_order
    for column in ordered_columns(ordered):
        if column == schema.target and column not in schema.names:
            if schema.classes is None:
                raise HornbeamError(f"ordered names the target {column!r}, but a regression tree has no classes.")
            levels = _levels(Feature(schema.target, "category", schema.classes), ordered[column])
            class_order = tuple(schema.classes.index(level) for level in levels if level in schema.classes)
        else:
            feature = features[j := place_of(column, schema.names, "ordered")]
            if feature.kind != "category":
                raise HornbeamError(f"ordered names {column!r}, which the model takes for {feature.kind}s.")
            features[j] = structs.replace(feature, categories=_levels(feature, ordered[column]), ordered=True)
    return structs.replace(schema, features=tuple(features), class_order=class_order)


def recoded(sample: Sample, schema: Schema) -> Sample:
    """The sample in a schema that has the same categories, and perhaps more, in another order."""
    columns = sample.table.columns
    for j, (old, new) in enumerate(zip(sample.schema.features, schema.features, strict=True)):
        if old.categories != new.categories:
            codes = {category: code for code, category in enumerate(new.categories)}
            new_codes = np.array([*(codes[category] for category in old.categories), np.nan], np.float32)
            columns = list(columns)
            columns[j] = new_codes[np.nan_to_num(columns[j], nan=-1).astype(np.intp)]
    return replace(sample, schema=schema, table=sample.table if columns is sample.table.columns else Table(columns))


def _levels(feature: Feature, given: Any) -> tuple[Value, ...]:
    """The levels in their order, each as the column spells it."""
    if isinstance(given, str | set) or not np.iterable(given) or any(map(is_gap, given := list(given))):
        raise HornbeamError(f"ordered must give {feature.name!r} a list of its levels, lowest first, not {given!r}.")
    labels = LabelTable(feature)
    levels: dict[Value, None] = {}
    for level in given:
        code = labels.code(level)
        if (level := feature.categories[code] if code >= 0 else _as_the_others(plain(level), feature)) in levels:
            raise HornbeamError(f"ordered lists the level {level!r} of {feature.name!r} twice.")
        levels[level] = None
    if left_out := [category for category in feature.categories if category not in levels]:
        more = f", nor {len(left_out) - 1:,} more" * (len(left_out) > 1)
        raise HornbeamError(f"ordered does not list the value {left_out[0]!r} of {feature.name!r}{more}.")
    return tuple(levels)


def _as_the_others(level: Value, feature: Feature) -> Value:
    """A level that was typed as text is a number, if the column's categories are."""
    if not (isinstance(level, str) and PLAIN_NUMBER.fullmatch(level)) or str in map(type, feature.categories):
        return level
    return int(float(level)) if float(level).is_integer() else float(level)

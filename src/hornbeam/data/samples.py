"""Encoding labelled rows: X with its target and weights."""

import datetime as dt
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.column import Column
from hornbeam.data.date_classes import date_type_of
from hornbeam.data.features import learn_features, learn_levels, match_levels
from hornbeam.data.matrix import encode_rows
from hornbeam.data.repeats import in_order_of_appearance
from hornbeam.data.schema import MAX_CLASSES, Schema, Value
from hornbeam.data.sources import Source, check_same_order, name_of, open_column
from hornbeam.data.sparse.sparse_table import table_of
from hornbeam.data.table import NO_WEIGHTS, Sample, WeightKind
from hornbeam.data.weights import weighed
from hornbeam.errors import HornbeamError, RowError
from hornbeam.runtime.threads import ALONE, Team

MAX_ROWS = 2**30 - 1  # a row's place shares 32 bits with two flags
# Squares of targets, and of sums of weights, must not overflow.
MAX_TARGET = 1e150
MAX_WEIGHT = 1e50
# A target with more classes is a mistake, except in a table so small that it may be an exercise or a key.
MOST_CLASSES_A_ROW = 0.9
FEW_ROWS = 100


def learn_sample(
    source: Source,
    y: Any,
    sample_weight: Any,
    *,
    classify: bool,
    exposure: Any = None,
    groups: Any = None,
    weight_kind: WeightKind = "auto",
    categorical: Any = None,
    team: Team = ALONE,
    is_part: bool = False,
) -> Sample:
    """Training rows, with the schema that they define. Rows of zero weight have no part in it."""
    n_rows, n_columns = source.shape
    if not 0 < n_rows <= MAX_ROWS:
        raise HornbeamError(f"X has {n_rows:,} rows; the limit is {MAX_ROWS:,}." if n_rows else "X has no rows.")
    if n_columns == 0:
        raise HornbeamError(f"X has 0 feature(s) (shape={source.shape}) while a minimum of 1 is required.")
    weights, rows = encode_weights(sample_weight, n_rows)
    column = _target_column(y, n_rows, rows)
    classes, target = (
        _learn_classes(column, sample_weight is None and not is_part) if classify else (None, numbers_in(column))
    )
    _check_target(target, rows)
    _refuse_target_as_feature(source, name_of(y, ""), column, rows)
    features, table = learn_features(source, categorical, rows, team)
    exposure_name = None if exposure is None else name_of(exposure, "exposure")
    has_dates = classify and (column.kind == "date" or any(isinstance(level, dt.date) for level in column.levels[:1]))
    dates = date_type_of(np.asarray(y) if rows is None else np.asarray(y)[rows]) if has_dates else None
    schema = Schema(features, source.names is not None, name_of(y, "y"), classes, exposure_name, class_dates=dates)
    sample = Sample(schema, table, target, weights, rows, _encode_exposure(exposure, n_rows, rows))
    return weighed(with_groups(sample, groups, n_rows), weight_kind)


def encode_sample(
    schema: Schema,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    exposure: Any = None,
    weight_kind: WeightKind = "auto",
    *,
    used: Collection[int] | None = None,
) -> Sample:
    """Labelled rows in an existing schema."""
    check_exposure_given(schema, exposure)
    check_same_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    table = table_of(encode_rows(schema, X, used))
    if table.shape[0] == 0:
        raise HornbeamError("X has no rows.")
    weights, rows = encode_weights(sample_weight, table.shape[0])
    column = _target_column(y, table.shape[0], rows)
    if schema.classes is None:
        target = numbers_in(column)
    else:
        target = match_levels(column.as_levels(), schema.classes, unseen=len(schema.classes))
        if (target == len(schema.classes)).all():
            raise HornbeamError(f"y holds none of the model's classes, such as {schema.classes[0]!r}.")
    _check_target(target, rows)
    units = _encode_exposure(exposure, table.shape[0], rows)
    sample = Sample(schema, table if rows is None else table.take(rows), target, weights, rows, units)
    return weighed(sample, weight_kind)


def with_groups(sample: Sample, groups: Any, n_rows: int) -> Sample:
    """`n_rows` were given, before those of zero weight were dropped."""
    if groups is None:
        return sample
    column = open_column(groups, "groups")
    if len(column.values) != n_rows:
        raise HornbeamError(f"X has {n_rows:,} rows, but groups has {len(column.values):,}.")
    _, codes = learn_levels(
        (column if sample.given_rows is None else column.take(sample.given_rows)).as_levels(), np.float64
    )
    if (is_gap := np.isnan(codes)).any():
        raise sample.fault(int(is_gap.argmax()), "Every row needs a group", "a gap")
    return replace(sample, groups=in_order_of_appearance(codes))


def check_exposure_given(schema: Schema, exposure: Any) -> None:
    if (exposure is None) != (schema.exposure is None):
        raise HornbeamError(
            f"The model predicts a rate for each unit of {schema.exposure!r}, so these rows need their exposure too."
            if exposure is None
            else "The model was fitted without an exposure, so these rows can have none."
        )


def encode_weights(sample_weight: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The positive weights, and the rows that have them (None for all)."""
    if sample_weight is None:
        return NO_WEIGHTS, None
    if isinstance(sample_weight, int | float | np.number):
        sample_weight = np.full(n_rows, sample_weight)
    weights = checked_weights(sample_weight, n_rows)
    rows = None if weights.all() else np.flatnonzero(weights)
    if rows is not None:
        weights = weights[rows]
    if len(weights) == 0:
        raise HornbeamError("Every sample weight is zero, so there are no rows to learn from.")
    return NO_WEIGHTS if (weights == 1).all() else weights, rows


def checked_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> np.ndarray:
    """The weights as they were given."""
    weights = numbers_in(open_column(sample_weight, name), name)
    if len(weights) != n_rows:
        raise HornbeamError(f"X has {n_rows:,} rows, but {name} has {len(weights):,}.")
    allowed = (weights >= 0) & (weights <= MAX_WEIGHT)
    if not allowed.all():
        row = int(allowed.argmin())
        raise RowError(f"{name} must lie between 0 and {MAX_WEIGHT:g}", row, str(weights[row]))
    return weights


def _encode_exposure(exposure: Any, n_rows: int, rows: np.ndarray | None) -> np.ndarray:
    if exposure is None:
        return NO_WEIGHTS
    units = checked_weights(exposure, n_rows, "exposure")
    return units if rows is None else units[rows]


def _target_column(y: Any, n_rows: int, rows: np.ndarray | None) -> Column:
    if y is None:
        raise HornbeamError("This requires y to be passed, but the target y is None.")
    column = open_column(y, "y")
    if len(column.values) != n_rows:
        raise HornbeamError(f"X has {n_rows:,} rows, but y has {len(column.values):,}.")
    return column if rows is None else column.take(rows)


def _refuse_target_as_feature(source: Source, name: str, target: Column, rows: np.ndarray | None) -> None:
    """Only under the target's own name: by another, a perfect predictor may be a real one."""
    if not name or name not in (source.names or ()):
        return
    column = source.column(list(source.names or ()).index(name))
    column = column if rows is None else column.take(rows)
    own, other = (learn_levels(each.as_levels()._replace(ordered=False), np.float64) for each in (target, column))
    if own[0] == other[0] and np.array_equal(own[1], other[1]):
        raise HornbeamError(
            f"The target {name!r} is also a column of X, so the tree would only read it off. Drop it from X."
        )


def _learn_classes(column: Column, has_all_cases: bool) -> tuple[tuple[Value, ...], np.ndarray]:
    """Only where the rows are all the cases can a class be known to have a single one."""
    values = column.values
    if column.kind == "number" and values.dtype.kind == "f":
        continuous = np.isinf(values) | (values > np.floor(values))
        if continuous.any():
            raise HornbeamError(
                f"Unknown label type: y holds continuous values such as {values[continuous][0]}. "
                "Use CARTRegressor to predict a number."
            )
    classes, target = learn_levels(column.as_levels()._replace(ordered=False), np.float64)
    if len(classes) > MAX_CLASSES:
        raise HornbeamError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. Is it a number to predict?")
    if has_all_cases and len(target) >= FEW_ROWS and len(classes) > MOST_CLASSES_A_ROW * len(target):
        raise HornbeamError(
            f"y has {len(classes):,} classes in {len(target):,} rows, so nearly every row is a class of its own. "
            "Is it an ID, or a number to predict? For a number, use CARTRegressor."
        )
    if len({isinstance(label, str) for label in classes}) > 1:
        raise HornbeamError(f"y mixes numbers and text, such as {classes[0]!r} and {classes[-1]!r}.")
    return classes, target


def numbers_in(column: Column, name: str = "y") -> np.ndarray:
    if column.kind == "number":
        return np.array(column.values, np.float64)
    text = [level for level in column.levels if not isinstance(level, int | float | np.number | np.bool_ | None)]
    if text or column.kind == "date":
        raise HornbeamError(f"{name} must hold numbers here, but it holds {repr(text[0]) if text else 'dates'}.")
    return column.through(np.array(column.levels, np.float64))


def _check_target(target: np.ndarray, rows: np.ndarray | None) -> None:
    if not np.abs(target).max() <= MAX_TARGET:
        place = int((np.abs(target) <= MAX_TARGET).argmin())
        row = place if rows is None else rows[place]
        if np.isnan(target[place]):
            raise HornbeamError(f"y has a gap (null or NaN) in row {row}. Leave out rows that have no target.")
        raise HornbeamError(f"y must lie within ±{MAX_TARGET:g}, but row {row} has {target[place]}.")

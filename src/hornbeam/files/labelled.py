"""From a file to labelled rows by which to judge a model."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.files.by_schema import read_by_schema
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import FilePath, naming
from hornbeam.files.report import counted, quoted
from hornbeam.runtime.remarks import remark
from hornbeam.tree.tree import tree_of

AnyRows = TypeVar("AnyRows", bound=LabelledRows)


@dataclass(frozen=True)
class LabelledFile:
    """A file, folder or pattern; its columns that are not features; and how to read it.

    Read for a model, a `target` of None is the column that was the target in training.
    """

    path: FilePath
    target: str | None = None
    weight: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)


def read_labelled(file: LabelledFile, model: Any) -> LabelledRows:
    """A file's rows with their true values, read as a fitted model needs them. Those with no target are left out."""
    return read_in_schema(file, tree_of(model).schema)


def read_in_schema(file: LabelledFile, schema: Schema) -> LabelledRows:
    rows = all_rows(file, schema)
    with naming(file.path):
        return usable_table(rows)


def all_rows(file: LabelledFile, schema: Schema) -> LabelledRows:
    found = read_by_schema(file.path, schema, file.options, target=file.target or True, weight=file.weight)
    remark(*found.report)
    return LabelledRows(found.features, found.target, found.weights)


def usable_table(rows: AnyRows) -> AnyRows:
    """`usable_rows` of a whole table, which must have some."""
    name, n_unlabelled = quoted(rows.y.name), int((~_has_value(rows.y)).sum())
    if rows.y.is_empty():
        raise HornbeamError("The table has no rows of data.")
    if n_unlabelled == len(rows.y):
        raise HornbeamError(f"No row has a value for {name}.")
    if n_unlabelled:
        remark(f"Left out {counted(n_unlabelled, 'row')} with no value for {name}.")
    rows = usable_rows(rows)
    if rows.y.is_empty():
        raise HornbeamError(f"Every weight in {quoted(rows.sample_weight.name)} is zero.")
    return rows


def usable_rows(rows: AnyRows, rows_before: int = 0) -> AnyRows:
    """Without those that have no target or no weight. `rows_before` places a piece in its file, for messages."""
    if rows.y.dtype.is_float() and (infinite := rows.y.is_infinite()).any():
        raise HornbeamError(
            f"{quoted(rows.y.name)} is infinite in data row {rows_before + infinite.arg_true()[0] + 1}."
        )
    usable = _has_value(rows.y)
    if rows.sample_weight is not None:
        _check_weights(rows.sample_weight, usable, rows_before)
        usable &= rows.sample_weight.fill_null(0) > 0
    return rows if usable.all() else rows.where(usable)


def _has_value(y: pl.Series) -> pl.Series:
    return (y.fill_nan(None) if y.dtype.is_float() else y).is_not_null()


def _check_weights(weights: pl.Series, needed: pl.Series, rows_before: int) -> None:
    if not weights.dtype.is_numeric():
        raise HornbeamError(f"The weights in {quoted(weights.name)} must be numbers.")
    faulty = needed & ~(weights.is_finite() & (weights >= 0)).fill_null(False)
    if faulty.any():
        row = faulty.arg_true()[0]
        found = "a gap" if weights[row] is None else weights[row]
        raise HornbeamError(
            f"A weight must be 0 or more, but {quoted(weights.name)} has {found} in data row {rows_before + row + 1}."
        )

"""From a file to labelled rows by which to judge a model."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import polars as pl

from hornbeam.annotations import Model
from hornbeam.data.citing import cited, quoted, tallied
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.samples import check_exposure_given
from hornbeam.data.schema import Schema
from hornbeam.data.spelling.numbers import is_number
from hornbeam.errors import HornbeamError, RowError
from hornbeam.files.by_schema import read_by_schema, read_for_tree
from hornbeam.files.cells import RowPlaces
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import FilePath, naming
from hornbeam.language import tr
from hornbeam.objectives.base.choice import check_labels
from hornbeam.runtime.remarks import remark
from hornbeam.tree.settings import REGRESSION_CRITERIA
from hornbeam.tree.tree import tree_of


@dataclass(frozen=True)
class LabelledFile:
    """A file, folder or pattern; its columns that are not features; and how to read it.

    Read for a model, a `target` or an `exposure` of None is the column that had that part in training.
    A `weight` of None is the column that the file itself calls its weights, as ARFF and Orange's can.
    """

    path: FilePath
    target: str | None = None
    weight: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    exposure: str | None = None
    group: str | None = None  # read only where a tree is to be grown


class FileRows(NamedTuple):
    """Every row of a file, or of a piece of one."""

    rows: LabelledRows
    places: RowPlaces
    columns: tuple[str, ...] = ()  # all the file's, under the model's names where it has them


def read_labelled(file: LabelledFile, model: Model, *, every_column: bool = False) -> TrainingRows:
    """A file's rows with their true values, read as a fitted model needs them. Those with no target are left out.

    With `every_column`, X also has the columns that the model was offered and does not test. `spellings` says how
    the file writes those. Any groups are then read too.
    """
    tree = tree_of(model)
    columns: dict[str, Any] = {
        "used": tree.used_features,
        "any_value": tree.presence_features,
        "every_column": every_column,
    }
    columns["group"] = file.group if every_column else None
    return cast(TrainingRows, read_in_schema(file, tree.schema, tree.settings.criterion, **columns))


def read_in_schema(file: LabelledFile, schema: Schema, criterion: str | None, **columns: Any) -> LabelledRows:
    whole = all_rows(file, schema, **columns)
    with naming(file.path):
        return usable_table(whole, criterion)


def all_rows(file: LabelledFile, schema: Schema, **columns: Any) -> FileRows:
    """`columns` choose the features, as for `read_by_schema`."""
    exposure = file.exposure or schema.exposure
    check_exposure_given(schema, exposure)
    found = read_by_schema(
        file.path, schema, file.options, target=file.target or True, weight=file.weight, exposure=exposure, **columns
    )
    remark(*found.report)
    rows = TrainingRows(
        found.features,
        found.target,
        found.weights,
        found.exposure,
        found.groups,
        classifies=schema.classes is not None,
        spellings=found.spellings,
    )
    return FileRows(rows, found.cells.places, tuple(found.renamed.columns))


def read_unlabelled(path: FilePath, model: Any, options: ReadOptions, weight: str | None) -> tuple[pl.DataFrame, Any]:
    """The columns that a fitted model tests, and any weights."""
    found = read_for_tree(path, tree_of(model), options, weight=weight)
    remark(*found.report)
    with naming(path):
        if found.features.is_empty():
            raise HornbeamError("The table has no rows of data.")
        try:
            if found.weights is not None:
                _check_amounts(found.weights, "weight")
        except RowError as error:
            raise HornbeamError(error.naming(found.cells.places.name(error.row))) from None
    return found.features, found.weights


def usable_table(whole: FileRows, criterion: str | None) -> LabelledRows:
    """`usable_rows` of a whole table, which must have some."""
    y = whole.rows.y
    name, n_unlabelled = quoted(y.name), int((~_has_value(y)).sum())
    if y.is_empty():
        raise HornbeamError("The table has no rows of data.")
    if n_unlabelled == len(y):
        raise HornbeamError(f"No row has a value for {name}.")
    if n_unlabelled:
        remark(
            tr("Left out {rows} with no value for {target}.", rows=tallied(n_unlabelled, "row"), target=cited(y.name))
        )
    rows = usable_rows(whole, criterion)
    if rows.y.is_empty():
        raise HornbeamError(f"Every weight in {quoted(rows.sample_weight.name)} is zero.")
    return rows


def usable_rows(whole: FileRows, criterion: str | None) -> LabelledRows:
    """Without those that have no target or no weight.

    The rest are held to a regression `criterion` now, while it is still known where each stands in the file.
    """
    rows, places, _ = whole
    kept = _has_value(rows.y).arg_true()
    try:
        if rows.y.dtype.is_float():
            y = rows.y.gather(kept)
            _refuse(y, y.is_infinite(), f"The target {quoted(y.name)} must be finite")
        if rows.sample_weight is not None:
            _check_amounts(rows.sample_weight.gather(kept), "weight")
        kept = usable_places(rows)
        rows = rows if len(kept) == len(rows.y) else rows.take(kept.to_numpy())
        if rows.groups is not None:
            _refuse(rows.groups, ~_has_value(rows.groups), f"Every row needs a group in {quoted(rows.groups.name)}")
        if criterion in REGRESSION_CRITERIA and len(kept):
            _check_numbers(rows.y, "target")
            if rows.exposure is not None:
                _check_amounts(rows.exposure, "exposure")
            check_labels(rows, criterion)
    except RowError as error:
        raise HornbeamError(error.naming(places.name(kept[error.row]))) from None
    return rows


def usable_places(rows: LabelledRows) -> pl.Series:
    has_target = _has_value(rows.y)
    return (has_target if rows.sample_weight is None else has_target & (rows.sample_weight > 0)).arg_true()


def _has_value(y: pl.Series) -> pl.Series:
    return (y.fill_nan(None) if y.dtype.is_float() else y).is_not_null()


def _check_amounts(column: pl.Series, part: str) -> None:
    _check_numbers(column, part)
    is_amount = (column.is_finite() & (column >= 0)).fill_null(False)
    _refuse(column, ~is_amount, f"The {part} {quoted(column.name)} must be a finite number of 0 or more")


def _check_numbers(column: pl.Series, part: str) -> None:
    """The reader takes a few different numbers beside a word for categories, so it has not named the word."""
    rule = f"The {part} {quoted(column.name)} must hold numbers"
    if column.dtype == pl.String:
        _refuse(column, ~is_number(column), rule)
    if not column.dtype.is_numeric():
        raise HornbeamError(f"{rule}, not {'dates or times' if column.dtype.is_temporal() else 'categories'}.")


def _refuse(column: pl.Series, faulty: pl.Series, rule: str) -> None:
    if faulty.any():
        cell = column[row := faulty.arg_true()[0]]
        raise RowError(rule, row, "a gap" if cell is None else quoted(cell) if isinstance(cell, str) else str(cell))

"""From a file to labelled rows: to learn from, or to judge a model by."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import polars as pl
import typer

from hornbeam.cli.arguments import WeightColumn
from hornbeam.cli.console import note
from hornbeam.data.schema import MOST_NUMBERS_AS_CLASSES, Schema, pass_for_classes
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, find_column, read_by_schema, read_file
from hornbeam.files.reading import FilePath, naming
from hornbeam.files.report import counted, listed, quoted

LEAST_ROWS_FOR_TEXT_IDENTIFIERS = 20
IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)(?:$|[\W_])|^(?:no\.?|#|index|row)$)|[^A-Z]I[Dd]$|[编編序][号號]|[学工][号號]"
)


@dataclass
class TargetOptions:
    """What to predict, and from which columns."""

    target: Annotated[str, typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict.")]
    task: Annotated[
        Literal["classify", "regress"] | None,
        typer.Option(
            help=f"By default, text or at most {MOST_NUMBERS_AS_CLASSES} whole numbers that repeat are classes."
        ),
    ] = None
    weight: WeightColumn = None
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Use a column that looks like an identifier. Repeatable.")
    ] = None


@dataclass
class Rows:
    X: pl.DataFrame
    y: pl.Series
    weights: pl.Series | None
    classifies: bool

    def where(self, mask: Any) -> Self:
        weights = None if self.weights is None else self.weights.filter(mask)
        return type(self)(self.X.filter(mask), self.y.filter(mask), weights, self.classifies)


def read_training(path: FilePath, goal: TargetOptions, options: ReadOptions) -> Rows:
    """The rows to learn from. Tells the user how they were read, what was left out, and what the task is."""
    if goal.target in options.ignore:
        raise HornbeamError("--ignore cannot name the target.")
    reading = read_file(path, options)
    note(*reading.report)
    with naming(path):
        frame = reading.frame
        y = frame[find_column(goal.target, frame.columns)]
        weights = None if goal.weight is None else frame[find_column(goal.weight, frame.columns)]
        if weights is not None and weights.name == y.name:
            raise HornbeamError("The target cannot also be the weight.")
        X = frame.drop(column.name for column in (y, weights) if column is not None)
        X = _without_identifiers(X, [find_column(name, frame.columns) for name in goal.keep or ()])
        if X.width == 0:
            raise HornbeamError(f"There is no column to predict {quoted(y.name)} from.")
        rows = _usable(Rows(X, y, weights, classifies=True))
        rows.classifies = _classifies(rows.y, goal.task)
    if rows.classifies:
        rows.y = as_classes(rows.y)
    return rows


def as_classes(y: pl.Series) -> pl.Series:
    if y.dtype.is_float() and _is_whole(y):
        return y.cast(pl.Int64)
    return y.cast(pl.String) if y.dtype.is_float() or y.dtype.is_temporal() else y


def has_target(y: pl.Series) -> pl.Series:
    return (y.fill_nan(None) if y.dtype.is_float() else y).is_not_null()


def read_labelled(
    path: str, schema: Schema, options: ReadOptions, target: str | None = None, weight: str | None = None
) -> Rows:
    """Rows with their true values, read as a model needs them. Tells the user how."""
    found = read_by_schema(path, schema, options, target=target or True, weight=weight)
    note(*found.report)
    assert found.target is not None
    with naming(path):
        return _usable(Rows(found.features, found.target, found.weights, schema.classes is not None))


def _usable(rows: Rows) -> Rows:
    """Without the rows that have no target or no weight."""
    if rows.y.is_empty():
        raise HornbeamError("The table has no rows of data.")
    known = has_target(rows.y)
    if not known.any():
        raise HornbeamError(f"No row has a value for {quoted(rows.y.name)}.")
    if rows.y.dtype.is_float() and (infinite := rows.y.is_infinite()).any():
        raise HornbeamError(f"{quoted(rows.y.name)} is infinite in data row {infinite.arg_true()[0] + 1}.")
    if not known.all():
        note(f"Left out {counted(int((~known).sum()), 'row')} with no value for {quoted(rows.y.name)}.")
    if rows.weights is not None:
        check_weights(rows.weights, known)
        known &= rows.weights.fill_null(0) > 0
        if not known.any():
            raise HornbeamError(f"Every weight in {quoted(rows.weights.name)} is zero.")
    return rows if known.all() else rows.where(known)


def check_weights(weights: pl.Series, needed: pl.Series, rows_before: int = 0) -> None:
    if not weights.dtype.is_numeric():
        raise HornbeamError(f"The weights in {quoted(weights.name)} must be numbers.")
    faulty = needed & ~(weights.is_finite() & (weights >= 0)).fill_null(False)
    if faulty.any():
        row = faulty.arg_true()[0]
        found = "a gap" if weights[row] is None else weights[row]
        raise HornbeamError(
            f"A weight must be 0 or more, but {quoted(weights.name)} has {found} in data row {rows_before + row + 1}."
        )


def _without_identifiers(X: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    identifiers = [column.name for column in X if column.name not in keep and _is_identifier(column)]
    if identifiers:
        names = listed([quoted(name) for name in identifiers])
        note(f"Left out as identifying the rows, since no value repeats: {names}. --keep COLUMN overrides.")
    return X.drop(identifiers)


def _is_identifier(column: pl.Series) -> bool:
    is_long_text = column.dtype == pl.String and column.count() >= LEAST_ROWS_FOR_TEXT_IDENTIFIERS
    suspect = is_long_text or IDENTIFIER_NAME.search(column.name) is not None
    return suspect and column.drop_nulls().n_unique() == column.count() > 1


def _is_whole(y: pl.Series) -> bool:
    return y.dtype.is_integer() or bool(((y == y.floor()) & (y.abs() < 2**53)).all())


def _classifies(y: pl.Series, task: str | None) -> bool:
    name, count = quoted(y.name), y.n_unique()
    if y.dtype.is_temporal() and task != "classify":
        raise HornbeamError(f"{name} holds dates. Predict a number of days instead, or pass --task classify.")
    if not y.dtype.is_numeric() and task == "regress":
        raise HornbeamError(f"--task regress needs numbers, but {name} holds categories such as {quoted(str(y[0]))}.")
    if task:
        classifies, reason = task == "classify", "as --task asks"
    elif not y.dtype.is_numeric():
        classifies, reason = True, f"since it holds text ({count:,} distinct)"
    else:
        classifies = pass_for_classes(count, len(y)) and _is_whole(y)
        held = counted(count, "distinct whole number") + " that repeat" if classifies else f"{count:,} distinct numbers"
        reason = f"since it holds {held} (--task {'regress' if classifies else 'classify'} overrides)"
    note(f"{'Classifying' if classifies else 'Regressing'} {name}, {reason}.")
    return classifies

"""From a file to the rows to learn from: which columns and rows to use, and for which task."""

import re
from collections.abc import Sequence

import polars as pl

from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.data.task import are_whole, holds_classes
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.files.labelled import LabelledFile, read_in_schema, usable_table
from hornbeam.files.names import find_column, find_columns
from hornbeam.files.options import option
from hornbeam.files.reading import naming, read_file
from hornbeam.files.report import counted, listed, quoted
from hornbeam.runtime.remarks import remark

LEAST_ROWS_FOR_TEXT_IDENTIFIERS = 20
IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)(?:$|[\W_])|^(?:no\.?|#|index|row)$)|[^A-Z]I[Dd]$|[编編序][号號]|[学工][号號]"
)


def read_training(file: LabelledFile, *, task: str | None = None, keep: Sequence[str] = ()) -> TrainingRows:
    """A file's rows to learn from, without those that have no target and the columns that only identify rows.

    `task` is "classify" or "regress"; by default it follows the target's values. `keep` names identifiers to use.
    """
    check_choice("task", task, ("classify", "regress", None))
    if file.target is None:
        raise HornbeamError("Name the column to predict: LabelledFile(path, target).")
    if file.target in file.options.ignore:
        raise HornbeamError(f"{option('ignore', file.target)} cannot name the target.")
    reading = read_file(file.path, file.options)
    remark(*reading.report)
    with naming(file.path):
        frame = reading.frame
        y = frame[find_column(file.target, frame.columns)]
        weights = None if file.weight is None else frame[find_column(file.weight, frame.columns)]
        if weights is not None and weights.name == y.name:
            raise HornbeamError("The target cannot also be the weight.")
        X = frame.drop(column.name for column in (y, weights) if column is not None)
        X = _without_identifiers(X, find_columns([keep] if isinstance(keep, str) else keep, frame.columns))
        if X.width == 0:
            raise HornbeamError(f"There is no column to predict {quoted(y.name)} from.")
        rows = usable_table(LabelledRows(X, y, weights))
        classifies = _classifies(rows.y, task)
    return TrainingRows(**rows.arguments() | {"y": as_classes(rows.y) if classifies else rows.y}, classifies=classifies)


def read_validation(file: LabelledFile, training: TrainingRows) -> LabelledRows:
    """A file's rows to prune by, read as a model of the training rows would need them."""
    schema = learn_sample(open_table(training.X), training.y, None, classify=training.classifies).schema
    remark("Validation rows:")
    return read_in_schema(file, schema)


def as_classes(y: pl.Series) -> pl.Series:
    if y.dtype.is_float() and are_whole(y.to_numpy()):
        return y.cast(pl.Int64)
    return y.cast(pl.String) if y.dtype.is_float() or y.dtype.is_temporal() else y


def _without_identifiers(X: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    identifiers = [column.name for column in X if column.name not in keep and _is_identifier(column)]
    if identifiers:
        names = listed([quoted(name) for name in identifiers])
        remark(f"Left out as identifying the rows, since no value repeats: {names}. keep (--keep COLUMN) overrides.")
    return X.drop(identifiers)


def _is_identifier(column: pl.Series) -> bool:
    is_long_text = column.dtype == pl.String and column.count() >= LEAST_ROWS_FOR_TEXT_IDENTIFIERS
    suspect = is_long_text or IDENTIFIER_NAME.search(column.name) is not None
    return suspect and column.drop_nulls().n_unique() == column.count() > 1


def _classifies(y: pl.Series, task: str | None) -> bool:
    name, count = quoted(y.name), y.n_unique()
    if y.dtype.is_temporal() and task != "classify":
        raise HornbeamError(
            f"{name} holds dates. Predict a number of days instead, or pass {option('task', 'classify')}."
        )
    if not y.dtype.is_numeric() and task == "regress":
        raise HornbeamError(
            f"{option('task', task)} needs numbers, but {name} holds categories such as {quoted(str(y[0]))}."
        )
    classifies = task == "classify" if task else holds_classes(y)
    if task:
        reason = f"as {option('task', task)} asks"
    elif y.dtype.is_numeric():
        held = counted(count, "distinct whole number") + " that repeat" if classifies else f"{count:,} distinct numbers"
        reason = f"since it holds {held}; {option('task', 'regress' if classifies else 'classify')} overrides"
    else:
        reason = f"since it holds text ({count:,} distinct)"
    remark(f"{'Classifying' if classifies else 'Regressing'} {name}, {reason}.")
    return classifies

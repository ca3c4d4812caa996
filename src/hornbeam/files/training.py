"""From a file to the rows to learn from: which columns and rows to use, and for which task."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import polars as pl

from hornbeam.annotations import Task
from hornbeam.data.citing import cited, option, quoted, recited
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.names import find_column, find_columns, find_listed
from hornbeam.data.row_ids import is_row_id
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.data.spelling.numbers import is_number
from hornbeam.data.target_choice import as_classes, near_classes, regression_remark, settle_task
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import dash_among, label_counts
from hornbeam.files.examples import example_target
from hornbeam.files.labelled import FileRows, LabelledFile, read_in_schema, usable_table
from hornbeam.files.reading import naming, read_file
from hornbeam.language import marked, tr
from hornbeam.objectives.base.choice import implied_criterion
from hornbeam.runtime.remarks import remark


def read_training(
    file: LabelledFile, *, task: Task | None = None, criterion: str | None = None, keep: Sequence[str] = ()
) -> TrainingRows:
    """A file's rows to learn from, without those that have no target and the columns that only identify rows.

    `task` is "classify" or "regress". By default a regression `criterion` or an exposure settles it, or else the
    target's values. A row that such a criterion cannot take is refused. `keep` names identifiers to use.
    """
    criterion = implied_criterion(task, criterion, file.exposure is not None)
    with naming(file.path):
        file = replace(file, target=example_target(file.path)) if file.target is None else file
    if file.target is None:
        raise HornbeamError("Name the column to predict: LabelledFile(path, target).")
    parts = {"target": file.target, "weight": file.weight, "exposure": file.exposure, "group": file.group}
    for part, name in parts.items():
        if name in file.options.ignore:
            raise HornbeamError(f"{option('ignore', name)} cannot name the {part}.")
    reading = read_file(file.path, file.options)
    remark(*reading.report)
    with naming(file.path):
        frame = reading.frame
        if file.weight is None and reading.weight not in find_columns(filter(None, parts.values()), frame.columns):
            parts["weight"] = reading.weight
        y, weights, exposure, groups = columns = _distinct_columns(frame, parts)
        X = frame.drop(column.name for column in columns if column is not None)
        X = _without_identifiers(X, find_listed([keep] if isinstance(keep, str) else keep, frame.columns))
        X = X.cast({c.name: pl.Categorical for c in X if c.dtype == pl.String and _would_be_doubted(c.unique())})
        if X.width == 0:
            raise HornbeamError(f"There is no column to predict {quoted(y.name)} from.")
        rows = usable_table(FileRows(LabelledRows(X, y, weights, exposure, groups), reading.places), criterion)
        if criterion:
            remark(regression_remark(y, exposure, criterion))
        classifies = not criterion and settle_task(rows.y, task)
    y = as_classes(rows.y) if classifies else rows.y
    if y.dtype == pl.String:
        remark(*near_classes(label_counts(y)))
    return TrainingRows(
        **rows.arguments() | {"y": y}, classifies=classifies, criterion=criterion, spellings=reading.spellings
    )


def _would_be_doubted(labels: pl.Series) -> bool:
    """As plain text, a part that lacks the words would pass for numbers, and a dash would be pointed out again."""
    return bool(is_number(labels).any() or dash_among(labels))


def read_validation(file: LabelledFile, training: TrainingRows) -> LabelledRows:
    """A file's rows to prune by, read as a model of the training rows would need them."""
    source = open_table(training.X)
    schema = learn_sample(
        source, training.y, None, classify=training.classifies, exposure=training.exposure, is_part=True
    ).schema
    remark(tr("Validation rows:"))
    return read_in_schema(file, schema.spelt(training.spellings, range(len(schema.features))), training.criterion)


def _distinct_columns(frame: pl.DataFrame, parts: dict[str, str | None]) -> list[Any]:
    """The column that plays each part, or None."""
    names = {part: find_column(name, frame.columns) for part, name in parts.items() if name is not None}
    for one, other in combinations(names, 2):
        if names[one] == names[other]:
            raise HornbeamError(f"The {one} cannot also be the {other}.")
    return [frame[names[part]] if part in names else None for part in parts]


def _without_identifiers(X: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    identifiers = [column.name for column in X if column.name not in keep and is_row_id(column)]
    if identifiers:
        sentence = marked(
            "Left out as identifying the rows, since no value repeats: {columns}. To use one, pass {option}."
        )
        remark(tr(sentence, columns=recited([*map(cited, identifiers)]), option=option("keep", "COLUMN")))
    return X.drop(identifiers)

"""From a file to the rows to learn from: which columns and rows to use, and for which task."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import polars as pl

from hornbeam.annotations import Task
from hornbeam.data.citing import cited, option, quoted, recited, tallied
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.names import find_column, find_columns, find_listed, folded, unpunctuated
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.data.spelling.numbers import is_number
from hornbeam.data.task import are_whole, holds_classes
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import dash_among, label_counts
from hornbeam.files.examples import example_target
from hornbeam.files.labelled import FileRows, LabelledFile, read_in_schema, usable_table
from hornbeam.files.reading import naming, read_file
from hornbeam.language import marked, tr
from hornbeam.objectives.base.choice import implied_criterion
from hornbeam.runtime.remarks import remark

SLIPS_REMARK = marked("Kept as classes of their own, though they may be slips to mend: {slips}.")
IDENTIFIERS_REMARK = marked("Left out as identifying the rows, since no value repeats: {columns}. {option} overrides.")
LEAST_ROWS_FOR_IDENTIFIERS = 20
IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)(?:$|[\W_])|^(?:no\.?|#|index|row)$)|[^A-Z]I[Dd]$|[编編序][号號]|[学工][号號]"
    r"|(?i:^(?:row|record|line|case|obs|serial|seq|customer|cust|client|account|member|patient|policy|loan|order|user)"
    r"[\W_]?(?:id|number|num|nr|no\.?|names?|index)$|^unnamed: 0$)"
)
# Endings that words such as "unpaid" and "LIPID" have too, so that the values must also mostly be consecutive.
COUNTER_NAME = re.compile(r"(?:ID|\w{4}id|(?i:number|num|nr|no\.?|index|key|^obs))$")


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
            remark(_regression_remark(y, exposure, criterion))
        classifies = not criterion and _classifies(rows.y, task)
    y = as_classes(rows.y) if classifies else rows.y
    if y.dtype == pl.String:
        remark(*near_classes(label_counts(y)))
    return TrainingRows(
        **rows.arguments() | {"y": y}, classifies=classifies, criterion=criterion, spellings=reading.spellings
    )


def _would_be_doubted(labels: pl.Series) -> bool:
    """As plain text, a part that lacks the words would pass for numbers, and a dash would be pointed out again."""
    return bool(is_number(labels).any() or dash_among(labels))


def _regression_remark(y: pl.Series, exposure: pl.Series | None, criterion: str) -> str:
    words = {"target": cited(y.name), "option": option("criterion", criterion)}
    if exposure is None:
        return tr("Regressing {target}, by {option}.", **words)
    return tr("Regressing {target} for each unit of {exposure}, by {option}.", exposure=cited(exposure.name), **words)


def read_validation(file: LabelledFile, training: TrainingRows) -> LabelledRows:
    """A file's rows to prune by, read as a model of the training rows would need them."""
    source = open_table(training.X)
    schema = learn_sample(
        source, training.y, None, classify=training.classifies, exposure=training.exposure, is_part=True
    ).schema
    remark(tr("Validation rows:"))
    return read_in_schema(file, schema.spelt(training.spellings, range(len(schema.features))), training.criterion)


def as_classes(y: pl.Series) -> pl.Series:
    if y.dtype.is_float() and are_whole(y.to_numpy()):
        return y.cast(pl.Int64)
    return y.cast(pl.String) if y.dtype.is_float() or y.dtype.is_temporal() or y.dtype == pl.Categorical else y


def near_classes(counts: pl.DataFrame) -> list[str]:
    """A remark, if some of the classes in `label_counts` differ from a commoner one only in punctuation."""
    commonest: dict[str, str] = {}
    slips = []
    for label, n_rows in counts.sort("rows", "label", descending=[True, False]).select("label", "rows").iter_rows():
        usual = commonest.setdefault(unpunctuated(label), label)
        if folded(usual) != folded(label) and unpunctuated(label):
            slips.append(
                tr(
                    "{label} ({rows}) beside {usual}",
                    label=cited(label),
                    rows=tallied(n_rows, "row"),
                    usual=cited(usual),
                )
            )
    return [tr(SLIPS_REMARK, slips=recited(slips))] * bool(slips)


def _distinct_columns(frame: pl.DataFrame, parts: dict[str, str | None]) -> list[Any]:
    """The column that plays each part, or None."""
    names = {part: find_column(name, frame.columns) for part, name in parts.items() if name is not None}
    for one, other in combinations(names, 2):
        if names[one] == names[other]:
            raise HornbeamError(f"The {one} cannot also be the {other}.")
    return [frame[names[part]] if part in names else None for part in parts]


def _without_identifiers(X: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    identifiers = [column.name for column in X if column.name not in keep and _is_identifier(column)]
    if identifiers:
        remark(
            tr(
                IDENTIFIERS_REMARK,
                columns=recited([cited(name) for name in identifiers]),
                option=option("keep", "COLUMN"),
            )
        )
    return X.drop(identifiers)


def _is_identifier(column: pl.Series) -> bool:
    is_long_text = column.dtype == pl.String and column.count() >= LEAST_ROWS_FOR_IDENTIFIERS
    suspect = is_long_text or IDENTIFIER_NAME.search(column.name) is not None
    if not suspect and column.dtype.is_numeric() and COUNTER_NAME.search(column.name):
        steps = column.drop_nulls().sort().diff().drop_nulls()
        suspect = len(steps) >= LEAST_ROWS_FOR_IDENTIFIERS and bool((steps == 1).mean() > 0.5)  # type: ignore[operator]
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
        reason = tr("as {option} asks", option=option("task", task))
    elif not y.dtype.is_numeric():
        reason = tr("since it holds text ({count:,} distinct)", count=count)
    elif classifies:
        numbers, other = tallied(count, "distinct whole number"), option("task", "regress")
        reason = tr("since it holds {numbers} that repeat; {option} overrides", numbers=numbers, option=other)
    else:
        other = option("task", "classify")
        reason = tr("since it holds {count:,} distinct numbers; {option} overrides", count=count, option=other)
    words = {"target": cited(y.name), "reason": reason}
    remark(tr("Classifying {target}, {reason}." if classifies else "Regressing {target}, {reason}.", **words))
    return classifies

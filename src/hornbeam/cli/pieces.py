"""What a worker does with one piece of the files: the same reader as in memory, held to what the whole table shows."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.cli import scores
from hornbeam.cli.labelled import Rows, as_classes, check_weights, has_target
from hornbeam.data.schema import MAX_CATEGORIES, Schema
from hornbeam.data.table import NO_WEIGHTS
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, find_column, read_by_schema
from hornbeam.files.kinds import ColumnReader
from hornbeam.files.reading import data_columns, naming, read_cells
from hornbeam.files.report import Report, quoted
from hornbeam.files.sets import FileSet
from hornbeam.fit.on_dask.counting import merge_moments
from hornbeam.fit.on_dask.partitions import Partition
from hornbeam.fit.on_dask.scoring import error_moments
from hornbeam.tree.tree import Tree


@dataclass
class Plan:
    """How to read training rows."""

    options: ReadOptions
    types: dict[str, pl.DataType]  # of the features and the target, as a sample shows them
    target: str
    weight: str | None
    classifies: bool
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)  # for labels that the pieces spell differently


class LabelCounts(NamedTuple):
    n_rows: int
    n_left_out: int
    counts: dict[str, pl.DataFrame]  # the `rows` of each `label`, for the text columns and the classes


def labels_in(piece: FileSet, plan: Plan) -> LabelCounts:
    frame = _read_typed(piece, plan)
    partition = _partition(piece, plan, frame)
    columns = [column for column in partition.X if column.dtype == pl.String] + [partition.y] * plan.classifies
    counts = {c.name: c.drop_nulls().alias("label").value_counts(name="rows").cast({"rows": pl.Int64}) for c in columns}
    return LabelCounts(len(partition.y), frame.height - len(partition.y), counts)


def merge_labels(parts: list[LabelCounts]) -> LabelCounts:
    counts = {}
    for name in parts[0].counts:
        frames = [part.counts[name] for part in parts if name in part.counts]
        counts[name] = pl.concat(frames, how="vertical_relaxed").group_by("label").sum()
        if len(counts[name]) > MAX_CATEGORIES:
            raise HornbeamError(
                f"Column {quoted(name)} has more than {MAX_CATEGORIES:,} different values. Leave it out with --ignore."
            )
    return LabelCounts(sum(part.n_rows for part in parts), sum(part.n_left_out for part in parts), counts)


def training_rows(piece: FileSet, plan: Plan) -> Partition:
    return _partition(piece, plan, _read_typed(piece, plan))


def labelled_rows(
    piece: FileSet, schema: Schema, options: ReadOptions, target: str | None = None, weight: str | None = None
) -> Partition:
    found = read_by_schema(piece, schema, options, target=target or True, weight=weight)
    assert found.target is not None
    return _usable(piece, Rows(found.features, found.target, found.weights, schema.classes is not None))


def held_or_not(partition: Partition, seed: tuple[int, int], share: float, held: bool) -> Partition:
    mask = (np.random.default_rng(seed).random(len(partition.y)) < share) == held
    weights = partition.weights[mask] if len(partition.weights) else NO_WEIGHTS
    return Partition(partition.name, partition.X.filter(mask), partition.y.filter(mask), weights)


def score_rows(partition: Partition, tree: Tree) -> tuple[int, Any]:
    """The count of rows; and a classifier's outcomes, or the moments of a regression tree's errors."""
    if not partition.has_rows:
        return 0, None
    if not tree.is_classifier:
        return len(partition.y), error_moments(partition, tree)
    weights = pl.Series(partition.weights) if len(partition.weights) else None
    return len(partition.y), scores.outcomes(tree, Rows(partition.X, partition.y, weights, True))


def merge_scores(parts: list[tuple[int, Any]]) -> tuple[int, Any]:
    n_rows, found = sum(count for count, _ in parts), [part for count, part in parts if count]
    if found and isinstance(found[0], pl.DataFrame):
        pairs = pl.concat(found, how="vertical_relaxed")
        return n_rows, pairs.group_by("actual", "predicted", maintain_order=True).sum()
    return n_rows, merge_moments(found) if found else None


def _partition(piece: FileSet, plan: Plan, frame: pl.DataFrame) -> Partition:
    frame = frame.with_columns(frame[name].replace(changes) for name, changes in plan.spellings.items() if changes)
    X = frame.select(frame[name] for name in plan.types if name != plan.target)
    y, weights = frame[plan.target], frame[plan.weight] if plan.weight else None
    return _usable(piece, Rows(X, as_classes(y) if plan.classifies else y, weights, plan.classifies))


def _read_typed(piece: FileSet, plan: Plan) -> pl.DataFrame:
    report = Report()
    with naming(piece):
        cells = data_columns(read_cells(piece, plan.options, report, verbatim=True), plan.options, report)
        reader = ColumnReader(cells, plan.options, report)

        def read(name: str, dtype: pl.DataType) -> pl.Series:
            column = cells.frame[find_column(name, cells.frame.columns)].alias(name)
            if dtype.is_numeric():
                return reader.numbers(column)
            if dtype in (pl.Date, pl.Datetime):
                return reader.dates(column)
            return reader.categories(column) if dtype == pl.String else reader.infer(column)

        wanted = plan.types | ({plan.weight: pl.Float64()} if plan.weight else {})
        return pl.DataFrame([read(name, dtype) for name, dtype in wanted.items()])


def _usable(piece: FileSet, rows: Rows) -> Partition:
    """Without the rows that have no target or no weight. A piece may well have no others."""
    known = has_target(rows.y)
    if rows.weights is not None:
        with naming(piece):
            check_weights(rows.weights, known, piece.pieces[0].rows_before)
        known &= rows.weights.fill_null(0) > 0
    rows = rows.where(known)
    weights = NO_WEIGHTS if rows.weights is None else rows.weights.cast(pl.Float64).to_numpy()
    return Partition(piece.name, rows.X, rows.y, weights)

"""Reading each piece of the training files alike: by the reader used in memory, held to what the whole table shows."""

from dataclasses import dataclass, field, replace

import polars as pl

from hornbeam.cluster.file_tasks import usable_piece
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.schema import PLAIN, Spelling
from hornbeam.data.target_choice import as_classes
from hornbeam.files import ReadOptions, find_column
from hornbeam.files.categories import respelt
from hornbeam.files.kinds import ColumnReader
from hornbeam.files.labelled import FileRows
from hornbeam.files.reading import data_columns, naming, read_cells
from hornbeam.files.report import Report
from hornbeam.files.sets import FileSet


@dataclass(frozen=True)
class ReadingPlan:
    options: ReadOptions
    like: TrainingRows  # no rows, but the columns' names and types as a sample shows them
    labels: dict[str, Spelling] = field(default_factory=dict)  # of the text columns, once all pieces are counted

    @property
    def texts(self) -> list[str]:
        return [column.name for column in self.like.X if column.dtype in (pl.String, pl.Categorical)]


def training_piece(piece: FileSet, plan: ReadingPlan) -> LabelledRows:
    return usable_training(piece, plan, whole_piece(piece, plan))


def usable_training(piece: FileSet, plan: ReadingPlan, whole: FileRows) -> LabelledRows:
    rows = usable_piece(piece, whole, plan.like.criterion)
    return replace(rows, y=as_classes(rows.y)) if plan.like.classifies else rows


def whole_piece(piece: FileSet, plan: ReadingPlan) -> FileRows:
    report = Report()
    with naming(piece):
        cells = data_columns(read_cells(piece, plan.options, report, verbatim=True), plan.options, report)
        reader = ColumnReader(cells, plan.options, report)

        def read(like: pl.Series) -> pl.Series:
            column = cells.frame[find_column(like.name, cells.frame.columns)].alias(like.name)
            if like.dtype.is_numeric():
                return reader.numbers(column)
            if like.dtype in (pl.Date, pl.Datetime):
                return reader.dates(column)
            if like.dtype not in (pl.String, pl.Categorical):
                return reader.infer(column)
            column = respelt(reader.labels(column)[0], plan.labels.get(like.name, PLAIN))
            # As text, a piece of it could pass for numbers.
            return column.cast(pl.Categorical) if like.name in plan.texts else column

        others = {name: read(like) for name, like in plan.like.arguments().items() if name != "X"}
        return FileRows(LabelledRows(pl.DataFrame([read(like) for like in plan.like.X]), **others), cells.places)

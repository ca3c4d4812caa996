"""A file's rows, each with a tree's prediction."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hornbeam.annotations import Model
from hornbeam.data.citing import cited
from hornbeam.data.doubts import EmptyColumns, empty_columns
from hornbeam.data.matrix import encode_rows
from hornbeam.data.new_names import Names
from hornbeam.data.wording import enumerated
from hornbeam.errors import HornbeamError
from hornbeam.files.by_schema import read_for_tree
from hornbeam.files.formats.header import tidy_name
from hornbeam.files.options import ReadOptions
from hornbeam.files.output.lossless import with_lossless_types
from hornbeam.files.output.splicing import hidden_sheets, workbook_with
from hornbeam.files.output.writing import TYPED_SUFFIXES, write_table
from hornbeam.files.reading import FilePath, naming
from hornbeam.language import marked, speaking, tr
from hornbeam.runtime.atomic import replacing
from hornbeam.runtime.remarks import remark
from hornbeam.tree.tree import Tree, tree_of


def prediction_table(
    model: Model,
    path: FilePath,
    options: ReadOptions | None = None,
    *,
    output: FilePath | None = None,
    allow_empty: bool = False,
) -> pl.DataFrame:
    """Every row and column of a file, then the `prediction`, each class's probability and the `leaf`.

    Cells stay text, unless the `output` for which the table is meant is Excel or Parquet and a type loses nothing.
    Without `allow_empty`, a tested column that holds no value that the tree knows is refused.
    """
    return PredictedFile(model, path, options, allow_empty).table(output)


class PredictedFile:
    """A file as it came, and the columns that a tree adds to it. They are blank in empty rows, totals and notes."""

    def __init__(self, model: Any, path: FilePath, options: ReadOptions | None, allow_empty: bool) -> None:
        tree = tree_of(model)
        found = read_for_tree(path, tree, options, every_row=True)
        remark(*found.report)
        self.path, self.source = path, found.cells
        self.untyped = [] if self.source.declared or self.source.original else self.source.frame.columns
        is_data = self.source.is_data
        matrix = encode_rows(tree.schema, found.features.filter(is_data), tree.used_features)
        self.empty = empty_columns(tree.schema, matrix, tree.used_features - tree.presence_features)
        if not allow_empty:
            refuse_empty(self.empty, tree, path)
        places = (is_data.cum_sum().cast(pl.Int64) - 1).scatter((~is_data).arg_true(), None)
        names = Names(map(tidy_name, self.source.frame.columns))  # a name that is taken gets a number, as in the SQL
        self.added = [column.gather(places).alias(names.new(column.name)) for column in _answers(tree, matrix)]
        if (name := self.added[0].name) != "prediction":
            remark(tr("The file has predictions already, so the new ones are in {column}.", column=cited(name)))

    def cells(self, output: FilePath | None) -> pl.DataFrame:
        """The table, with the `untyped` columns still text."""
        with naming(self.path):
            own = self.source.original(_is_typed(output)) if self.source.original else self.source.frame
        return own.hstack(self.added)

    def table(self, output: FilePath | None) -> pl.DataFrame:
        return with_lossless_types(self.cells(output).lazy(), set(self.untyped) if _is_typed(output) else ()).collect()

    def write(self, output: FilePath | None) -> list[str]:
        """Write what `hornbeam predict` writes. Returns lines for the user."""
        if output and self.source.sheet and Path(output).suffix.lower() == ".xlsx":
            with naming(self.path):
                copy = workbook_with(self.source, self.added)
            if copy:
                with replacing(output) as file:
                    file.write(copy)
                return _copy_remarks(self.source.sheet, hidden_sheets(copy))
        return write_table(self.table(output), output)


def _copy_remarks(sheet: str, hidden: list[str]) -> list[str]:
    lines = [tr("Copied the whole workbook, and added the new columns to sheet {sheet}.", sheet=cited(sheet))]
    if hidden:
        sentence = marked("The copy has hidden sheets too: {sheets}. CSV or Parquet would hold the table alone.")
        lines.append(tr(sentence, sheets=enumerated(map(cited, hidden))))
    return lines


def refuse_empty(empty: EmptyColumns, tree: Tree, path: FilePath) -> None:
    with speaking("en"):  # as all errors are
        complaint = empty.complaint(tree.schema)
    if complaint:
        with naming(path):
            raise HornbeamError(f"{complaint} If that is right, pass allow_empty=True (--allow-empty).")


def _is_typed(output: FilePath | None) -> bool:
    return Path(output or "-").suffix.lower() in TYPED_SUFFIXES


def _answers(tree: Tree, matrix: np.ndarray) -> list[pl.Series]:
    leaves, values = tree.answers(matrix)
    if tree.schema.classes is None:
        return [pl.Series("prediction", values[:, 0]), pl.Series("leaf", leaves)]
    labels = pl.Series("prediction", tree.classes.tolist()).gather(tree.decision.decide(values))
    shares = (pl.Series(f"probability_{tree.schema.classes[k]}", values[:, k]) for k in tree.class_order)
    return [labels, *shares, pl.Series("leaf", leaves)]

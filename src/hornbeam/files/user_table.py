"""`read_table`: a file as a Python user gets it."""

import os
from collections.abc import Sequence
from typing import Literal

import polars as pl

from hornbeam.annotations import Model
from hornbeam.errors import warn
from hornbeam.files.by_schema import read_for_tree
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import FilePath, read_file
from hornbeam.files.report import Change
from hornbeam.language import Lang, speaking
from hornbeam.tree.tree import tree_of


def read_table(
    path: FilePath,
    *,
    model: Model | None = None,
    sheet: str | int | None = None,
    header: bool = True,
    header_row: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    missing: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    case: Literal["fold", "keep"] | None = None,
    lang: Lang | None = None,
) -> pl.DataFrame:
    """Read a CSV, Excel, Parquet, JSON lines, ARFF, SPSS, Stata or SAS file, packed or not; "-" is standard input.

    A folder or a pattern such as "sales/*.csv" reads its Parquet or CSV files as one table. "example:loan" names a
    bundled table.

    Whatever is not given is told from the file. Where the file is ambiguous, a HornbeamError names the option.
    A guess that changes the data, such as a row left out, gives a HornbeamWarning.

    model: read as `hornbeam predict` does: every row, with this tree's columns in its names, kinds and spellings.
    sheet: a sheet's name, or its number from 1. By default, the first visible one that holds a table.
    header: False if no row names the columns, which become column_1, column_2 and so on.
    header_row: the row that holds the names, from 1.
    encoding, separator: of a text file.
    decimal: "." or ",".
    date_order: "dmy", "mdy" or "ymd".
    missing: the words that mean a gap in any column, in place of the usual ones. An empty cell always does.
    categorical: columns to keep as text, whatever they hold.
    ignore: columns to leave out.
    case: "fold" or "keep" the case of labels. By default it is folded, except in codes of one or two letters.
    lang: "en" or "zh", for the warnings.
    """
    options = ReadOptions(
        sheet, header, header_row, encoding, separator, decimal, date_order, missing, categorical, ignore, case
    )
    with speaking(lang):
        if model is None:
            reading = read_file(path, options)
            frame, report = reading.frame, reading.report
        else:
            tree = tree_of(model)
            found = read_for_tree(path, tree, options, every_row=True, target=None)
            read = [*(found.features[tree.schema.names[j]] for j in tree.used_features), found.target]
            frame, report = found.renamed.with_columns(column for column in read if column is not None), found.report
    for line in report:
        if isinstance(line, Change):
            warn(f"{os.fspath(path)}: {line}")
    return frame

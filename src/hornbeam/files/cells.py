"""A table as its file holds it, before any column is given a kind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from hornbeam.data.citing import quoted
from hornbeam.data.schema import Spelling
from hornbeam.errors import HornbeamError
from hornbeam.files.options import ReadOptions
from hornbeam.files.report import Report


@dataclass(frozen=True)
class RawFile:
    """A file's bytes, and how they are to be read."""

    options: ReadOptions
    report: Report
    verbatim: bool  # otherwise a text file's columns of plain numbers may come as numbers, which is quicker
    every_row: bool
    data: bytes = b""
    path: Path = Path()
    part: Literal["whole", "inner", "last"] = "whole"  # of its file
    encoding: str | None = None  # guessed from the whole file, if this is a part


class RowPlaces(NamedTuple):
    """Where the user would find each row of a table."""

    rows: pl.Series
    files: pl.Series | None

    def name(self, index: int) -> str:
        return f"row {self.rows[index]}" + ("" if self.files is None else f" of {self.files[index]}")


@dataclass
class Cells:
    frame: pl.DataFrame  # text, except where the file itself says that a column holds numbers or dates
    rows: pl.Series  # each row's number in the file, as a spreadsheet would show it
    form: str  # the format, in words
    usual_decimal: str | None = "."  # the mark to assume for 1.234 when no other number shows one
    declared: bool = False  # the format states each column's type, so text stays text
    files: pl.Series | None = None  # each row's file, if there are several
    spellings: dict[str, Spelling] = field(default_factory=dict)  # the codes that the file gave for labels and gaps
    not_data: pl.Series | None = None  # which rows are empty, totals or notes, if `every_row` kept them
    weight: str | None = None  # the column that the file itself calls its rows' weights
    unused: tuple[str, ...] = ()  # the columns that the file itself says not to learn from
    # Where `frame` is not the file's cells as they came: those, for an output with types (True) or without.
    original: Callable[[bool], pl.DataFrame] | None = None
    workbook: bytes | None = None
    sheet: str | None = None
    header_row: int | None = None  # numbered as `rows` are
    column_numbers: tuple[int, ...] = ()  # of a sheet or a text file, from 1 for column A

    @property
    def places(self) -> RowPlaces:
        return RowPlaces(self.rows, self.files)

    @property
    def is_data(self) -> pl.Series:
        return self.rows.is_not_null() if self.not_data is None else ~self.not_data

    def fault(self, column: pl.Series, wrong: pl.Series, complaint: str) -> HornbeamError:
        """An error about the first cell of `column` that holds one of the `wrong` values."""
        index = column.is_in(wrong.implode()).arg_true().first()
        place = self.places.name(index) if isinstance(index, int) else "in another piece"
        cell = column[index] if isinstance(index, int) else wrong[0]
        return HornbeamError(f"Column {quoted(column.name)}, {place}: {quoted(cell)} {complaint}")


def row_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.UInt32, eager=True)

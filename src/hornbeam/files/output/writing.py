"""Writing a table as CSV, Parquet or Excel, so that a spreadsheet shows users' text and never runs it."""

import gzip
import io
import json
import math
import os
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import date, timedelta
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from hornbeam.data.citing import quoted, tallied
from hornbeam.data.spelling.numbers import is_number
from hornbeam.data.wording import printable
from hornbeam.errors import HornbeamError
from hornbeam.files.kinds import flattened
from hornbeam.files.output.lossless import with_lossless_types
from hornbeam.files.reading import FilePath, naming
from hornbeam.files.sets import files_of
from hornbeam.language import tr
from hornbeam.runtime.atomic import replacing

TYPED_SUFFIXES = (".parquet", ".xlsx")
_FORMULA = r"^(?:\s*[=＝]|\s*[-+@＋－＠]\s*\S|[\t\r])"  # a sign alone, as in the classes + and -, is not one
_SHEET_ROWS, _SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_DIGITS_IN_EXCEL = 15
_BATCH_ROWS = 100_000


def check_output(output: FilePath | None, *inputs: FilePath | None) -> None:
    """Before any work, refuse an output that has no folder, or that is one of the inputs under any name or link."""
    if output is None or output == "-":
        return
    target = Path(output).expanduser()
    if target.is_dir() or not target.parent.is_dir():
        fault = "is a folder" if target.is_dir() else "is in a folder that does not exist"
        raise HornbeamError(f"{os.fspath(output)} {fault}. Choose another output.")
    for source in chain.from_iterable(map(_files_of, filter(None, inputs))):
        with suppress(OSError):  # a file that does not exist is not overwritten
            read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
            if os.path.samestat(target.stat(), read):
                raise HornbeamError(
                    f"{os.fspath(output)} is also an input, and would be overwritten. Choose another output."
                )


def _files_of(path: FilePath) -> list[FilePath]:
    with naming(path):
        return [path] if path == "-" else [piece.path for piece in files_of(path)]


def write_table(
    frame: pl.DataFrame | Iterator[pl.DataFrame], path: FilePath | None = None, *, untyped: Collection[str] = ()
) -> list[str]:
    """Write in the format that the path's ending names, or CSV to standard output. Returns lines for the user.

    A table too large for memory may come as an iterator of its parts. In Parquet, its `untyped` columns of text then
    become numbers or dates where nothing is lost in any part.
    """
    parts = [frame] if isinstance(frame, pl.DataFrame) else frame
    if path is None or path == "-":
        sys.stdout.flush()
        return _write_csv(parts, sys.stdout.buffer, ",", mark=False)
    name = Path(path).name.lower()
    if not name.endswith((".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", *TYPED_SUFFIXES)):
        raise HornbeamError(f"{os.fspath(path)}: a table's name must end in .csv, .tsv, .csv.gz, .parquet or .xlsx.")
    with _unwritable(path), replacing(path) as file:
        if not name.endswith(TYPED_SUFFIXES):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else nullcontext(file) as stream:
                return _write_csv(parts, stream, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",", mark=True)
        if isinstance(frame, pl.DataFrame):
            # Built in memory, so that a full disk is an OSError and not each library's own error.
            buffer = io.BytesIO()
            (_write_workbook if name.endswith(".xlsx") else pl.DataFrame.write_parquet)(frame, buffer)
            file.write(buffer.getbuffer())
        elif name.endswith(".xlsx"):
            raise HornbeamError(f"{os.fspath(path)}: Excel cannot be written in parts. Write CSV or Parquet.")
        else:
            _write_parquet_parts(frame, file, Path(path).expanduser().parent, untyped)
    return []


def _write_parquet_parts(parts: Iterable[pl.DataFrame], file: BinaryIO, folder: Path, untyped: Collection[str]) -> None:
    """The parts wait on disk, since a later one may widen a column's type."""
    with tempfile.TemporaryDirectory(prefix=".hornbeam-", dir=folder) as spool:
        scans = []
        for number, part in enumerate(parts):
            part.write_parquet(Path(spool, str(number)), compression="lz4")
            scans.append(pl.scan_parquet(Path(spool, str(number)), glob=False))
        with_lossless_types(pl.concat(scans, how="vertical_relaxed"), untyped).sink_parquet(file)


@contextmanager
def _unwritable(path: FilePath) -> Iterator[None]:
    """A table may hold what its new format cannot, as Parquet cannot hold JSON's empty object."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise HornbeamError(f"{os.fspath(path)} could not be written: {error}") from error


def _write_csv(parts: Iterable[pl.DataFrame], file: BinaryIO | gzip.GzipFile, separator: str, mark: bool) -> list[str]:
    """`mark` is the byte-order mark, without which Excel does not take the file for UTF-8."""
    count, on_screen = 0, not mark and sys.stdout.isatty()
    for number, frame in enumerate(parts):
        if number == 0:
            names, count = _guarded(pl.Series(frame.columns, dtype=pl.String), on_screen)
            header = pl.DataFrame([names.to_list()], orient="row")
            file.write(b"\xef\xbb\xbf" * mark + header.write_csv(include_header=False, separator=separator).encode())
        columns: dict[str, pl.Series] = {}
        for column in frame:
            columns[str(len(columns))], guarded = _guarded(_flat(column), on_screen)
            count += guarded
        for batch in pl.DataFrame(columns).iter_slices(_BATCH_ROWS):
            file.write(batch.write_csv(include_header=False, separator=separator).encode())
    file.flush()
    remark = tr(
        "Put an apostrophe before {cells} that a spreadsheet would run as a formula.", cells=tallied(count, "cell")
    )
    return [remark] if count else []


def _flat(column: pl.Series) -> pl.Series:
    if not column.dtype.is_nested():
        return flattened(column)
    cells = [None if cell is None else json.dumps(cell, ensure_ascii=False, default=str) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)


def _guarded(column: pl.Series, on_screen: bool) -> tuple[pl.Series, int]:
    if column.dtype != pl.String:
        return column, 0
    if on_screen:  # a terminal obeys control codes
        column = column.map_elements(printable, pl.String)
    suspects = column.filter(column.str.contains(_FORMULA)).unique()
    formulas = suspects.filter(~is_number(suspects))
    if formulas.is_empty():
        return column, 0
    return column.replace(formulas, "'" + formulas), int(column.is_in(formulas.implode()).sum())


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    if n_rows >= _SHEET_ROWS or n_columns > _SHEET_COLUMNS:
        limit = f"{_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns"
        raise HornbeamError(f"An Excel sheet holds at most {limit}. Write CSV or Parquet instead.")


class _InFull(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def _write_workbook(frame: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    check_sheet_size(*frame.shape)
    columns = [_for_sheet(column) for column in frame]
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        patterns = {
            pl.Date: "yyyy-mm-dd",
            pl.Datetime: "yyyy-mm-dd hh:mm:ss",
            pl.Time: "hh:mm:ss",
            pl.Duration: "[h]:mm:ss",
        }
        styles: dict[Any, Any] = {dtype: book.add_format({"num_format": text}) for dtype, text in patterns.items()}
        for index, column in enumerate(columns):
            style = styles.get(column.dtype.base_type())
            sheet.set_column(index, index, 20 if style else min(40, max(10, 2 * len(column.name))))
            for row, value in enumerate([column.name, *column.to_list()]):
                if isinstance(value, float) and math.isfinite(value):
                    sheet.write_number(row, index, _InFull(value))
                elif isinstance(value, str | float):
                    write_text(sheet, row, index, str(value))
                elif value is not None:
                    sheet.write(row, index, value, style)
        sheet.freeze_panes(1, 0)


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """As text, whatever it starts with."""
    if text.startswith("<r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


def _for_sheet(column: pl.Series) -> pl.Series:
    """What Excel would change goes as text: long numbers, time zones, microseconds and dates out of its range."""
    if column.dtype == pl.Duration and (column >= timedelta()).all():
        return column
    column = _flat(column)
    dtype = column.dtype
    if dtype == pl.String and (column.str.len_chars() > CELL_CHARACTERS).any():
        raise HornbeamError(f"Column {quoted(column.name)} has text too long for Excel. Write CSV or Parquet instead.")
    is_exact = dtype.is_integer() or dtype.is_decimal()
    if (
        (is_exact and (column.cast(pl.String).str.count_matches("[0-9]") > _DIGITS_IN_EXCEL).any())
        or getattr(dtype, "time_zone", None)
        or (dtype in (pl.Datetime, pl.Time) and (column.dt.nanosecond() % 10**6 > 0).any())
        or (dtype in (pl.Date, pl.Datetime) and not column.dt.date().is_between(date(1900, 3, 1), date.max).all())
    ):
        return column.dt.to_string("iso") if dtype.is_temporal() else column.cast(pl.String)
    return column.cast(pl.String).cast(pl.Float64) if dtype in (pl.Float32, pl.Decimal) else column

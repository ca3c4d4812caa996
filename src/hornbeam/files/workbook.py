"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, row_numbers
from hornbeam.files.header import HEAD_ROWS, find_start, name_columns
from hornbeam.files.names import find_columns
from hornbeam.files.numbers import PLAIN, marks_shown
from hornbeam.files.options import ReadOptions, option
from hornbeam.files.report import Report, listed, quoted
from hornbeam.files.unpacking import BYTES_PER_CELL, check_unpacked


def read_workbook(data: bytes, options: ReadOptions, report: Report) -> Cells:
    import fastexcel

    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = fastexcel.read_excel(data)
        sheet, texts = _choose_sheet(book, options.sheet)
        grid = pl.DataFrame(list(map(_in_full, texts, _load(book, sheet, "float").to_polars())))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise HornbeamError(
            f"The file is not a readable Excel workbook: {str(error).partition(chr(10))[0]}."
        ) from error
    if options.sheet is None and (others := [name for name in book.sheet_names if name != sheet]):
        report.add(f"Other sheets, read as in {option('sheet', others[0])}: {listed([quoted(n) for n in others])}")
    head = grid.head(HEAD_ROWS).fill_null("").rows()
    start = find_start(head, options)
    first = start + options.header
    frame = grid[first:]
    typed = with_plain_types(frame)
    if doubtful := [text for text, c in zip(frame, typed, strict=True) if c.dtype.is_float() and not marks_shown(text)]:
        # Only a cell's own type tells the number 1.234 from text for 1234, and only a number converts to a truth value.
        numeric = _load(book, sheet, "boolean").to_polars()[first:]
        typed = typed.with_columns(text for text in doubtful if numeric[text.name].count() < text.count())
    body = Cells(typed, row_numbers(first + 1, frame.height), f"Excel sheet {quoted(sheet)}")
    return name_columns(body, head, start, options, report)


def with_plain_types(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn each text column that holds only plain numbers or ISO dates into what a spreadsheet would hold."""

    def typed(column: pl.Series) -> pl.Series:
        if column.dtype != pl.String or not column.count():
            return column
        for pattern, dtype in ((r"0|-?[1-9][0-9]{0,14}", pl.Int64), (PLAIN, pl.Float64), (r"\d{4}-\d\d-\d\d", pl.Date)):
            if column.str.contains(f"^(?:{pattern})$").all():
                cast = column.str.to_date("%F", strict=False) if dtype == pl.Date else column.cast(dtype, strict=False)
                return cast if cast.null_count() == column.null_count() else column
        return column

    return pl.DataFrame({column.name: typed(column) for column in frame})


def _load(book: Any, sheet: str, dtype: str) -> Any:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, wanted: str | int | None) -> tuple[str, pl.DataFrame]:
    """The wanted sheet, or else the first visible one that holds more than a cover note, with its cells as text."""
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        numbered = None if wanted in book.sheet_names else by_number.get(str(wanted))
        name = numbered or find_columns([str(wanted)], book.sheet_names, "sheet")[0]
        return name, _load(book, name, "string").to_polars()
    narrow = None
    for name in book.sheet_names:
        sheet = _load(book, name, "string")
        if sheet.visible == "visible" and sheet.height:
            if sheet.height > 1 and sheet.width > 1:
                return name, sheet.to_polars()
            narrow = narrow or (name, sheet.to_polars())
    if narrow is None:
        raise HornbeamError("The workbook has no visible sheet with anything in it.")
    return narrow


def _in_full(text: pl.Series, number: pl.Series) -> pl.Series:
    """A column as text. fastexcel rounds numbers to nine decimals there, and gives every date a time."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))


def _check_size(data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell costs as much as a sheet that is filled up to it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), data)
        for member in archive.infolist():
            height = width = 0
            with archive.open(member) as stream:  # reading also proves the stated size
                while chunk := stream.read(2**24):
                    height = max([height, *map(int, re.findall(rb'<row r="(\d{1,9})"[^>/]*>', chunk))])
                    filled = set(re.findall(rb'<c r="([A-Z]{1,3})\d+"[^>/]*>', chunk))
                    width = max([width, *map(_column_number, filled)])
            check_unpacked(height * width * BYTES_PER_CELL, data)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))

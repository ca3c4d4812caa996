"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl

from hornbeam.data.citing import cited, option, recited
from hornbeam.data.names import find_columns
from hornbeam.data.spelling.numbers import marks_shown
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile, row_numbers
from hornbeam.files.formats.footer import data_rows
from hornbeam.files.formats.header import HEAD_ROWS, find_start, name_columns
from hornbeam.files.formats.source_sheet import is_xls_or_xlsx, sheet_as_it_came
from hornbeam.files.formats.unpacking import BYTES_PER_CELL, check_unpacked, damaged
from hornbeam.language import tr


def read_workbook(source: RawFile) -> Cells:
    import fastexcel

    options = source.options
    with damaged("Excel"):
        if source.data.startswith(b"PK"):
            _check_size(source.data)
        book = fastexcel.read_excel(source.data)
        sheet = _choose_sheet(book, options.sheet)
        grid = pl.DataFrame(list(map(_in_full, sheet.to_polars(), _load(book, sheet.name, "float").to_polars())))
    if options.sheet is None and (others := [name for name in book.sheet_names if name != sheet.name]):
        words = {"option": option("sheet", others[0]), "sheets": recited([*map(cited, others)])}
        source.report.add(tr("The workbook also has {sheets}; {option} reads another sheet", **words))
    head = grid.head(HEAD_ROWS).fill_null("").rows()
    start = find_start(head, options)
    first = start + options.header
    body = Cells(
        grid[first:], row_numbers(first + 1, grid.height - first), tr("Excel sheet {sheet}", sheet=cited(sheet.name))
    )
    body = data_rows(body, source)
    truths = cache(lambda: _load(book, sheet.name, "boolean").to_polars()[body.rows - 1])

    def typed(text: pl.Series) -> pl.Series:
        """Text that only looks like a number, as 250.10 does, stays text."""
        for dtype, pattern in ((pl.Int64, r"^(0|-?[1-9][0-9]{0,14})$"), (pl.Date, r"^\d{4}-\d\d-\d\d$")):
            if text.count() and text.str.contains(pattern).all():
                cast = text.str.to_date("%F", strict=False) if dtype == pl.Date else text.cast(dtype)
                return cast if cast.count() == text.count() else text
        numbers = text.cast(pl.Float64, strict=False)
        if not numbers.count() == text.count() > 0:
            return text
        is_plain = (numbers.cast(pl.String).str.strip_suffix(".0") == text).all() and marks_shown(text)
        # Only a cell's own type tells the number 1.234 from text for 1234, and only a number converts to a truth value.
        return numbers if is_plain or truths()[text.name].count() == text.count() else text

    body = replace(body, frame=pl.DataFrame([typed(column) for column in body.frame]))
    cells = name_columns(body, head[start], start, source, sheet.selected_columns[0].absolute_index)
    cells.workbook, cells.sheet = source.data, sheet.name
    return replace(cells, original=partial(sheet_as_it_came, cells)) if is_xls_or_xlsx(source.data) else cells


def _load(book: Any, sheet: str, dtype: str) -> Any:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, wanted: str | int | None) -> Any:
    """The wanted sheet, or else the first visible one that holds more than a cover note, with its cells as text."""
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        numbered = None if wanted in book.sheet_names else by_number.get(str(wanted))
        name = numbered or find_columns([str(wanted)], book.sheet_names, "sheet")[0]
        return _load(book, name, "string")
    narrow = None
    for name in book.sheet_names:
        sheet = _load(book, name, "string")
        if sheet.visible == "visible" and sheet.height:
            if sheet.height > 1 and sheet.width > 1:
                return sheet
            narrow = narrow or sheet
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

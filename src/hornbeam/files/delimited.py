"""CSV and its relatives. Polars reads regular files; the csv module, slower but more forgiving, reads the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, row_numbers
from hornbeam.files.encoding import Buffer, to_utf8
from hornbeam.files.header import HEAD_ROWS, Rows, find_start, name_columns
from hornbeam.files.numbers import PLAIN
from hornbeam.files.options import ReadOptions, option
from hornbeam.files.report import Report, counted

# In order of preference where two fit equally well: a semicolon file may hold a decimal comma on every line.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_OPENING = re.compile(rb"(?:[^\r\n]*+[\r\n]?){%d}" % (4 * HEAD_ROWS))
_QUOTED_OR_BLANK = re.compile(rb'"[^"]*+"|\n(?=\r?\n)')
_BATCH_ROWS = 20_000

Types = dict[str, type[pl.DataType]]


def read_delimited(data: Buffer, path: Path, options: ReadOptions, report: Report, *, verbatim: bool) -> Cells:
    """Read the cells as text; unless `verbatim`, columns of plain numbers may come as numbers, which is quicker."""
    data, encoding = to_utf8(data, options, report)
    opening = next(_OPENING.finditer(data))[0]
    stated = re.match(rb'"?sep=([\t;,|])"?[\r\n]', opening)  # Excel's way to name the separator
    separator = options.separator or (stated[1].decode() if stated else _find_separator(opening))
    head = _head(opening, separator)
    if stated:
        head[0] = []
    start = find_start(head, options)
    first = start + options.header
    width = len(head[start])
    types = {} if verbatim else _number_types(head[first:], width)
    frame = _read_regular(data, path, separator, first, width, types)
    if frame is None:
        frame = _read_irregular(bytes(data), separator, first, head[start], options.header)
    form = f"{_SEPARATORS.get(separator, repr(separator))}-separated {encoding} text"
    body = Cells(frame, row_numbers(first + 1, frame.height), form, "." if separator == "," else None)
    return name_columns(body, head, start, options, report)


def _records(data: bytes, separator: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), delimiter=separator, **dialect)


def _head(data: bytes, separator: str) -> list[list[str]]:
    head: list[list[str]] = []
    with suppress(csv.Error):  # reading the whole file reports it, with its row
        head.extend(islice(_records(data, separator, skipinitialspace=True), HEAD_ROWS))
    return head or [["?"]] * bool(data)


def _find_separator(data: bytes) -> str:
    """The separator that cuts the largest share of the rows into the same number of cells."""

    def agreement(separator: str) -> float:
        widths = Counter(map(len, _head(data, separator)))
        return max((rows for width, rows in widths.items() if width > 1), default=0) / max(1, widths.total())

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _number_types(rows: Rows, width: int) -> Types:
    """The columns that open with plain whole numbers, or with decimals whose point cannot be grouping thousands."""
    whole = re.compile(r"|0|-?[1-9][0-9]*").fullmatch
    plain = re.compile(f"|{PLAIN}").fullmatch
    telling = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))").fullmatch
    types: Types = {}
    for index, cells in enumerate(zip(*(row for row in rows if len(row) == width), strict=True)):
        if any(cells) and all(map(whole, cells)):
            types[str(index)] = pl.Int64
        elif any(map(telling, cells)) and all(map(plain, cells)):
            types[str(index)] = pl.Float64
    return types


def _parse(source: bytes | Path, separator: str, first: int, width: int, types: Types) -> pl.DataFrame:
    schema = {name: pl.Float64 if types.get(name) == pl.Float64 else pl.String for name in map(str, range(width))}
    table = pl.scan_csv(source, has_header=False, separator=separator, skip_lines=first, schema=schema, glob=False)
    # Whole numbers pass through text, so that a code with a leading zero fails the cast instead of losing its zero.
    digits = pl.col([name for name in types if types[name] == pl.Int64])
    spoiled = pl.when(digits.str.starts_with("0") & (digits.str.len_bytes() > 1)).then(pl.lit("code")).otherwise(digits)
    return table.with_columns(spoiled.cast(pl.Int64).name.keep()).collect(engine="streaming")


def _read_regular(
    data: Buffer, path: Path, separator: str, first: int, width: int, types: Types
) -> pl.DataFrame | None:
    """The rows from `first` on, or None unless every one is well formed and complete."""
    above = re.match(rb"(?:[^\r\n]*+\r?\n){%d}" % first, data)
    if not above or any(line.count(b'"') % 2 for line in above[0].splitlines()):
        return None
    has_quotes = data.find(b'"', 0) >= 0
    if has_quotes and data.find(f'{separator} "'.encode(), 0) >= 0:
        return None
    try:
        frame = _parse(data if isinstance(data, bytes) else path.resolve(), separator, first, width, types)
    except pl.exceptions.PolarsError:
        return _read_regular(data, path, separator, first, width, {}) if types else None
    if width == 1:
        return None  # a lone carriage return would pass unnoticed, where otherwise it makes a row too long
    if frame.to_series(-1).has_nulls():
        # Polars pads a short row with nulls, so only the count of separators tells it from a row with gaps.
        between = bytes(data).count(separator.encode(), above.end())
        if has_quotes:
            texts = (column for column in frame if column.dtype == pl.String)
            between -= sum(int(column.str.count_matches(separator, literal=True).sum()) for column in texts)
        if between != (frame.height - _blank_lines(data, above.end(), frame)) * (width - 1):
            return None
    return frame


def _blank_lines(data: Buffer, start: int, frame: pl.DataFrame) -> int:
    """How many of the frame's rows stand for lines with nothing on them. Those within a quoted cell do not."""
    if not frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
        return 0
    return sum(match[0] == b"\n" for match in _QUOTED_OR_BLANK.finditer(data, max(start - 1, 0)))


def _read_irregular(data: bytes, separator: str, first: int, top: list[str], named: bool) -> pl.DataFrame:
    schema = {str(index): pl.String for index in range(len(top))}
    rows = _even_rows(data, separator, first, top, named)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pl.DataFrame(dict(zip(schema, zip(*batch, strict=True), strict=True)), schema=schema))
    return pl.concat(batches).select(pl.all().replace("", None))


def _even_rows(data: bytes, separator: str, first: int, top: list[str], named: bool) -> Iterator[list[str]]:
    """The rows from `first` on, each as wide as `top`. Only blank rows and trailing separators may differ from it."""
    width = len(top)
    needed = max(index + 1 for index, cell in enumerate(top) if cell.strip())
    if separator != " " and (b' "' in data or b'" ' in data):
        padded_quote = rb'(?<![^\r\n%s]) *+("(?:[^"]++|"")*+") *' % re.escape(separator.encode())
        data = re.sub(padded_quote, rb"\1", data)
    number = 0
    try:
        for number, row in enumerate(_records(data, separator, strict=True), 1):
            if number <= first:
                continue
            if len(row) != width:
                if "".join(row if len(row) < needed else row[width:]).strip():
                    raise HornbeamError(
                        f"Row {number} has {counted(len(row), 'cell')}, but the {'header' if named else 'first row'} "
                        f"has {width}. Mend the row, quoting any cell that holds {separator!r}, or name another "
                        f"separator, as in {option('separator', ',' if separator == ';' else ';')}."
                    )
                row = (row + [""] * width)[:width]
            yield row
    except csv.Error as error:
        raise HornbeamError(f"Row {number + 1} has a stray or unclosed quote, or an overlong cell: {error}.") from error

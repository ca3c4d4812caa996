"""CSV and its relatives, parsed by Polars."""

import re
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from hornbeam.data.citing import counted, option
from hornbeam.data.schema import Spelling
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile, row_numbers
from hornbeam.files.formats.dialect import row_widths, strict_csv
from hornbeam.files.formats.encoding import to_utf8
from hornbeam.files.formats.footer import data_rows
from hornbeam.files.formats.header import HEAD_ROWS, Rows, find_start, name_columns, tidy_name
from hornbeam.language import tr, tr_in

_HEAD = re.compile(rb'(?:(?:[^"\n]++|"[^"]*+")*+\n?){%d}' % HEAD_ROWS)
_WHOLE = re.compile(r"|0|-?[1-9][0-9]*")
_DECIMAL = re.compile(r"|-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NOT_THOUSANDS = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))")
_ORANGE_TYPE = re.compile(r"c|continuous|d|discrete|s|string|t|time")
_ORANGE_FLAG = re.compile(r"c|class|i|ignore|m|meta|w|weight|.+=.*")

Types = dict[int, type[pl.DataType]]


def read_delimited(source: RawFile) -> Cells:
    data, encoding = to_utf8(source)
    data, separator, separator_name = strict_csv(data, source.options)
    opening = next(_HEAD.finditer(data))[0]
    widths = row_widths(opening, separator)
    rows = _parse(opening, separator, 0, int(widths.max()), {}).fill_null("").rows()
    head = [row[:width] for row, width in zip(rows, widths, strict=False)]
    start = find_start(head, source.options)
    top = head[start]
    is_orange = source.options.header and separator == "\t" and _is_orange(head[start + 1 : start + 3])
    first = start + source.options.header + 2 * is_orange
    types = {} if source.verbatim or is_orange else _number_types(head[first:], len(top))
    frame, is_even = _read_rows(data, separator, first, len(top), types)
    form = tr("{separator}-separated {encoding} text", separator=tr_in("separator", separator_name), encoding=encoding)
    body = Cells(frame, row_numbers(first + 1, frame.height), form, "." if separator == "," else None)
    body = data_rows(body, source) if is_even else _even_rows(body, data, separator, top, source)
    cells = name_columns(body, top, start, source)
    return _as_orange_declares(cells, *head[start + 1 : first]) if is_orange else cells


def _parse(data: bytes, separator: str, first: int, width: int, types: Types, uneven: bool = True) -> pl.DataFrame:
    """The rows from `first` on."""
    schema = {f"c{j}": pl.Float64 if types.get(j) == pl.Float64 else pl.String for j in range(width)}
    scan = partial(pl.scan_csv, separator=separator, schema=schema, truncate_ragged_lines=uneven)
    if uneven:  # Polars takes the width from the first line, so uneven rows go under a header of our own
        header = separator.join(f'"{name}"' for name in schema)
        table = scan(f"{header}\n".encode() + data, skip_rows_after_header=first)
    else:
        table = scan(data, has_header=False, skip_rows=first)
    # Whole numbers pass through text, so that a code with a leading zero fails the cast instead of losing its zero.
    digits = pl.col([f"c{j}" for j in types if types[j] == pl.Int64])
    spoiled = pl.when(digits.str.starts_with("0") & (digits.str.len_bytes() > 1)).then(pl.lit("code")).otherwise(digits)
    return table.with_columns(spoiled.cast(pl.Int64).name.keep()).collect(engine="streaming")


def _read_rows(data: bytes, separator: str, first: int, width: int, types: Types) -> tuple[pl.DataFrame, bool]:
    """The rows, and whether each is sure to be as wide as the header."""
    with suppress(pl.exceptions.PolarsError):  # a row is too long, or a column holds more than numbers
        frame = _parse(data, separator, first, width, types, uneven=False)
        return frame, not frame.to_series(-1).has_nulls()
    return _parse(data, separator, first, width, {}), False


def _number_types(rows: Rows, width: int) -> Types:
    """The columns that open with plain whole numbers, or with decimals whose point cannot be grouping thousands."""
    types: Types = {}
    for index, cells in enumerate(zip(*(row for row in rows if len(row) == width), strict=True)):
        if any(cells) and all(map(_WHOLE.fullmatch, cells)):
            types[index] = pl.Int64
        elif any(map(_NOT_THOUSANDS.fullmatch, cells)) and all(map(_DECIMAL.fullmatch, cells)):
            types[index] = pl.Float64
    return types


def _even_rows(body: Cells, data: bytes, separator: str, top: tuple[str, ...], source: RawFile) -> Cells:
    """`data_rows`, of which only notes and trailing separators may make one differ in width from `top`."""
    widths, places = row_widths(data, separator), body.rows.to_numpy() - 1
    short = widths < max(index + 1 for index, cell in enumerate(top) if cell.strip())
    long = widths > len(top)
    if long[places].any():
        trimmed = b"\n".join(line.rstrip(f"{separator} \r".encode()) for line in data.split(b"\n"))
        long = row_widths(trimmed, separator) > len(top)
    cells = data_rows(body, source, pl.Series(short[places]))
    kept = cells.rows.filter(cells.is_data).to_numpy() - 1
    if len(wrong := np.append(kept[short[kept]], places[long[places]])):
        raise HornbeamError(
            f"Row {wrong.min() + 1} has {counted(widths[wrong.min()], 'cell')}, but the "
            f"{'header' if source.options.header else 'first row'} has {len(top)}. Mend the row, quoting any cell that "
            f"holds {separator!r}, or name another separator, as in {option('separator', ';,'[separator == ';'])}."
        )
    return cells


def _is_orange(rows: Rows) -> bool:
    """Orange puts a row of types, or lists of categories, and a row of flags under the names."""
    if len(rows) < 2 or not all(map(_ORANGE_FLAG.fullmatch, " ".join(rows[1]).split())):
        return False
    types = [cell.strip() for cell in rows[0] if cell.strip()]
    is_sure = "class" in rows[1] or any(map(_ORANGE_TYPE.fullmatch, types))
    return is_sure and all(" " in cell or _ORANGE_TYPE.fullmatch(cell) for cell in types)


def _as_orange_declares(cells: Cells, types: tuple[str, ...], flags: tuple[str, ...]) -> Cells:
    for name, number in zip(cells.frame.columns, cells.column_numbers, strict=True):
        kind, roles = "".join(types[number - 1 : number]).strip(), set("".join(flags[number - 1 : number]).split())
        if kind in ("d", "discrete") or " " in kind:  # even if its values are digits
            cells.spellings[tidy_name(name)] = Spelling(gaps=("?", "~"))
        if roles & {"i", "ignore", "m", "meta"}:
            cells.unused += (tidy_name(name),)
        cells.weight = tidy_name(name) if roles & {"w", "weight"} else cells.weight
    return cells

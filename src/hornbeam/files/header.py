"""Finding the table among titles, blank rows, empty columns and totals."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells
from hornbeam.files.names import folded
from hornbeam.files.numbers import GAPS, is_number
from hornbeam.files.options import ReadOptions, option
from hornbeam.files.report import Report, counted, quoted

HEAD_ROWS = 200  # the layout is judged on this many rows
INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__", "__null_dask_index__")  # what pandas, R and Dask call a row index
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|合计|总计|合計|總計")

Rows = Sequence[Sequence[str]]


def find_start(head: Rows, options: ReadOptions) -> int:
    """The index of the table's first row: the first that fills more than half of the usual width."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    used = sorted(count for count in filled if count)
    if not used:
        raise HornbeamError("The file is empty.")
    if options.header_row is not None:
        if options.header_row > len(head) or not filled[options.header_row - 1]:
            raise HornbeamError(f"Row {options.header_row} is empty or too far down to be the header.")
        return options.header_row - 1
    usual = used[len(used) * 3 // 4]
    for index, (count, following) in enumerate(pairwise([*filled, 0])):
        after_index = count > 0 and count == len(head[index]) - 1 and not head[index][0].strip()
        set_apart = count < usual and not following
        if count and (not options.header or after_index or (2 * count > usual and not set_apart)):
            return index
    raise AssertionError("the row of the usual width always qualifies")


def name_columns(body: Cells, head: Rows, start: int, options: ReadOptions, report: Report) -> Cells:
    """Drop what is not data from `body`, and give its columns the names in row `start` of `head`."""
    body = _without_total(_without_empty_rows(body, report), report)
    names = [f"column_{number + 1}" for number in range(body.frame.width)]
    if options.header:
        names = list(head[start])
        if options.header_row is None and _looks_like_data(names, body.frame.head(HEAD_ROWS)):
            raise HornbeamError(
                f"The file seems to have no header: row {start + 1} looks like data. Read it with "
                f"{option('header', False)}, or, if those are the names, with {option('header_row', start + 1)}."
            )
        if start:
            report.add(f"Skipped {counted(start, 'row')} above the header")
    kept = [
        (name, column) for name, column in zip(names, body.frame, strict=True) if name.strip() or _has_value(column)
    ]
    for name, column in kept[1:]:
        if not name.strip():
            raise HornbeamError(
                f"Column {body.frame.get_column_index(column.name) + 1} has values but no name in row {start + 1}. "
                f"Name it, or say where the header is, as in {option('header_row', start + 2)}."
            )
    check_names([name for name, _ in kept])
    return replace(body, frame=pl.DataFrame(dict(kept)))


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def check_names(names: Sequence[str]) -> None:
    for name, count in Counter(map(tidy_name, names)).items():
        if count > 1:
            raise HornbeamError(f"{count} columns are named {quoted(name)}. Give each its own name.")
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise HornbeamError(f"Rename column {quoted(name)}: Polars takes such a name for a pattern.")


def _is_filled(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() != "").fill_null(False) if column.dtype == pl.String else column.is_not_null()


def _has_value(column: pl.Series) -> bool:
    return _is_filled(column).any()


def _without_empty_rows(body: Cells, report: Report) -> Cells:
    filled = pl.repeat(False, body.frame.height, eager=True)
    # Columns of numbers first: one without gaps settles the matter at no cost.
    for column in sorted(body.frame, key=lambda column: column.dtype == pl.String):
        filled |= _is_filled(column)
        if filled.all():
            return body
    report.add(f"Skipped {counted(int((~filled).sum()), 'empty row')}")
    return replace(body, frame=body.frame.filter(filled), rows=body.rows.filter(filled))


def _without_total(body: Cells, report: Report) -> Cells:
    """Drop a last row that holds a word such as "Total", which no other row has, and then only numbers."""
    if body.frame.height < 3:
        return body
    (place, label), *others = (
        (j, str(c)) for j, c in enumerate(body.frame.row(-1)) if c is not None and str(c).strip()
    )
    if not _TOTAL.fullmatch(folded(label)) or (body.frame.to_series(place) == label).sum() > 1:
        return body
    if not is_number(pl.Series([cell for _, cell in others], dtype=pl.String)).all():
        return body
    report.add(f"Skipped row {body.rows[-1]}, which holds totals")
    return replace(body, frame=body.frame.head(-1), rows=body.rows.head(-1))


def _looks_like_data(names: Sequence[str], below: pl.DataFrame) -> bool:
    """Whether most names are of a piece with the values below them, and no word stands above a column of numbers."""
    numeric = is_number(pl.Series(names, dtype=pl.String))
    numbering = [int(name) for name in names if re.fullmatch(r"[0-9]{1,4}", name)]
    if len(numbering) == numeric.sum() > 1 and all(b == a + 1 for a, b in pairwise(numbering)):
        return False  # years, or 0, 1, 2 as pandas names an array's columns
    votes = []
    for name, name_is_number, column in zip(names, numeric, below, strict=True):
        values = column.cast(pl.String).str.strip_chars()
        values = values.filter(values != "")
        if values.is_empty() or name.strip().lower() in ("", *GAPS):
            continue
        if column.dtype.is_numeric() or 2 * is_number(values).sum() > len(values):
            if not name_is_number and name.strip() not in values:
                return False
            votes.append(True)
        elif 2 * values.n_unique() <= len(values) or name.strip() in values:
            votes.append(name.strip() in values)
    return any(votes) and 2 * sum(votes) >= len(votes)

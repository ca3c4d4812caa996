"""Telling a table's data from empty rows, and from the totals and notes under it."""

import math
import re
from contextlib import suppress
from dataclasses import replace

import polars as pl

from hornbeam.data.citing import tallied
from hornbeam.data.names import folded
from hornbeam.data.spelling.numbers import is_number
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile
from hornbeam.files.kinds import ColumnReader
from hornbeam.files.report import Report
from hornbeam.language import marked, tr

_MOST_NOTES = 20
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|合计|总计|合計|總計")
_NOTE = r"(?i)^\s*(?:[*#©†]+\s*\w|(?:sources?|notes?)\b|[^:]*\w: \w|\w*(?:注|来源|來源)\w*[:：])"
# Into other cells, unlike "Notes Ltd".
_NOTE_THAT_RUNS_ON = r"(?i)[*©†]|(?:sources?|notes?|\w*(?:注|来源|來源)\w*)\s*[:：]"
_ROUNDING = 0.002  # how far a total may be from the sum of the rounded figures above it


def is_filled(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() != "").fill_null(False) if column.dtype == pl.String else column.is_not_null()


def data_rows(body: Cells, source: RawFile, short: pl.Series | None = None) -> Cells:
    """The rows of data, or with `every_row` all but blank lines. `short` marks the lines that lack cells."""
    filled = pl.repeat(False, body.frame.height, eager=True)
    for column in sorted(body.frame, key=lambda column: column.dtype == pl.String):
        filled |= is_filled(column)
        if filled.all():  # one column of numbers without gaps settles the matter at no cost
            break
    data = _only(body, filled)
    end = data.frame.height
    if source.part != "inner":
        end -= _count_notes(data)
        end -= _ends_in_total(replace(data, frame=data.frame.head(end)), source)
    footer = filled & body.rows.is_in(data.rows[end:].implode())
    if footer.any():
        span = marked("row {first} to row {last}") if footer.sum() > 1 else marked("row {first}")
        blanked = marked("Read no values in {rows}, as totals or notes")
        sentence = blanked if source.every_row else marked("Skipped {rows}, as totals or notes")
        source.report.change(tr(sentence, rows=tr(span, first=data.rows[end], last=data.rows[-1])))
    kept = filled & ~footer
    if source.every_row:
        kept = filled | (True if short is None else ~short)
        body = replace(body, not_data=(footer | ~filled).filter(kept))
    if n_empty := int((~kept & ~filled).sum()):
        source.report.add(tr("Skipped {rows}", rows=tallied(n_empty, "empty row")))
    return _only(body, kept)


def _only(body: Cells, kept: pl.Series) -> Cells:
    return body if kept.all() else replace(body, frame=body.frame.filter(kept), rows=body.rows.filter(kept))


def _count_notes(data: Cells) -> int:
    """Notes are last rows that are mostly empty, and open with words that are unlike the first column's values."""
    labels, count = data.frame.to_series(0), 0
    for index in range(len(labels) - 1, max(len(labels) - 1 - _MOST_NOTES, 0), -1):
        label, *others = (str("" if cell is None else cell).strip() for cell in data.frame.row(index))
        if not others or 2 * sum(map(bool, others)) > len(others) or not re.search(r"[^\W\d]", label):
            break
        above = labels.head(index).cast(pl.String).drop_nulls()
        is_marked = re.match(_NOTE, label) and not above.head(_MOST_NOTES)[: index // 2 + 1].str.contains(_NOTE).any()
        is_long = " " in label and len(label) > 2 * above.str.len_chars().to_numpy().max(initial=0)
        is_set_apart = data.rows[index] > data.rows[index - 1] + 1 and data.rows[index - 1] - data.rows[0] < index
        runs_on = is_marked and (is_set_apart or re.match(_NOTE_THAT_RUNS_ON, label))
        if runs_on or ((is_marked or is_long or is_set_apart) and not any(others)):
            count = len(labels) - index
    return count


def _ends_in_total(data: Cells, source: RawFile) -> bool:
    """Whether the last row has a word such as "Total", which no other has, and then numbers of which one is a sum."""
    if data.frame.height < 3:
        return False
    last = data.frame.row(-1, named=True)
    filled = [(name, str(cell)) for name, cell in last.items() if cell is not None and str(cell).strip()]
    if not filled:  # Python takes some control codes for spaces, and Polars does not
        return False
    (name, label), *figures = filled
    if not _TOTAL.fullmatch(folded(label)) or (data.frame[name] == label).sum() > 1:
        return False
    if not is_number(pl.Series([cell for _, cell in figures], dtype=pl.String)).all():
        return False
    reader = ColumnReader(data, source.options, Report())
    for column, _ in figures:
        with suppress(HornbeamError):
            *parts, total = reader.numbers(data.frame[column]).fill_null(0).to_numpy()
            adds_up = total and math.isclose(total, sum(parts), rel_tol=_ROUNDING)  # a column of zeros shows nothing
            if adds_up or (source.part == "last" and total > sum(parts)):
                return True
    return not figures or is_number(data.frame[name].head(-1).drop_nulls()).all()  # where no word can be a value

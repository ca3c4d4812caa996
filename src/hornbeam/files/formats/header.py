"""Finding a table's names among titles, blank rows and empty columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import polars as pl

from hornbeam.data.citing import option, quoted, tallied
from hornbeam.data.spelling.gaps import NUMBER_GAPS
from hornbeam.data.spelling.numbers import is_number
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile
from hornbeam.files.formats.footer import is_filled
from hornbeam.files.options import ReadOptions
from hornbeam.language import tr

HEAD_ROWS = 200  # the layout is judged on this many rows
INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__", "__null_dask_index__")  # what pandas, R and Dask call a row index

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


def name_columns(body: Cells, top: Sequence[str], start: int, source: RawFile, columns_before: int = 0) -> Cells:
    """Give the columns the names in `top`, the row of index `start`, and drop those with neither name nor value."""
    options = source.options
    names = list(top) if options.header else [f"column_{number + 1}" for number in range(len(top))]
    if options.header and options.header_row is None and _looks_like_data(names, body.frame.head(HEAD_ROWS)):
        raise HornbeamError(
            f"The file seems to have no header: row {start + 1} looks like data. Read it with "
            f"{option('header', False)}, or, if those are the names, with {option('header_row', start + 1)}."
        )
    if start and options.header:
        tell = source.report.add if options.header_row else source.report.change
        tell(tr("Skipped {rows} above the header", rows=tallied(start, "row")))
    kept = [j for j, column in enumerate(body.frame) if names[j].strip() or is_filled(column).any()]
    if unnamed := [j for j in kept[1:] if not names[j].strip()]:
        raise HornbeamError(
            f"Column {columns_before + unnamed[0] + 1} has values but no name in row {start + 1}. "
            f"Name it, or say where the header is, as in {option('header_row', start + 2)}."
        )
    check_names([names[j] for j in kept])
    frame = pl.DataFrame({names[j]: body.frame.to_series(j) for j in kept})
    numbers = tuple(columns_before + j + 1 for j in kept)
    return replace(body, frame=frame, header_row=start + 1 if options.header else None, column_numbers=numbers)


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def check_names(names: Sequence[str]) -> None:
    for name, count in Counter(map(tidy_name, names)).items():
        if count > 1:
            raise HornbeamError(f"{count} columns are named {quoted(name)}. Give each its own name.")
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise HornbeamError(f"Rename column {quoted(name)}: Polars takes such a name for a pattern.")


def _looks_like_data(names: Sequence[str], below: pl.DataFrame) -> bool:
    """Whether most names are of a piece with the values below them, and no word stands above a column of numbers."""
    numeric = is_number(pl.Series(names, dtype=pl.String))
    numbering = [int(name) for name in names if re.fullmatch(r"[0-9]{1,4}", name)]
    if len(numbering) == numeric.sum() > 1 and all(b == a + 1 for a, b in pairwise(numbering)):
        return False  # years, or 0, 1, 2 as pandas names an array's columns
    votes, words = [], []
    for name, name_is_number, column in zip(names, numeric, below, strict=True):
        values = column.cast(pl.String).str.strip_chars()
        values = values.filter(values != "")
        if values.is_empty() or name.strip().lower() in NUMBER_GAPS:
            continue
        if column.dtype.is_numeric() or 2 * is_number(values).sum() > len(values):
            if not name_is_number and name.strip() not in values:
                return False
            votes.append(True)
        elif 2 * values.n_unique() <= len(values) or name.strip() in values:
            votes.append(name.strip() in values)
            words += [name.strip()] * votes[-1]
    if len(words) == sum(votes) == 1 and (len(words[0]) == 1 or len(votes) > 1):
        return False  # one column may be named as one of its values, as y is among y and n
    return any(votes) and 2 * sum(votes) >= len(votes)

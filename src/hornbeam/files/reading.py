"""From a path to a clean frame: the steps in order."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from hornbeam.data.citing import cited, option, tallied
from hornbeam.data.names import find_listed
from hornbeam.data.schema import Spelling
from hornbeam.data.wording import with_commas
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.files.cells import Cells, RawFile, RowPlaces
from hornbeam.files.examples import local_path
from hornbeam.files.formats import parse
from hornbeam.files.formats.declared import read_parquet_rows
from hornbeam.files.formats.header import INDEX_NAMES, tidy_name
from hornbeam.files.kinds import ColumnReader
from hornbeam.files.options import ReadOptions
from hornbeam.files.report import Report
from hornbeam.files.sets import Piece, file_set, joined
from hornbeam.language import tr, tr_in

FilePath = str | os.PathLike[str]


@dataclass
class Reading:
    """A table, and a few lines for the user on how it was read."""

    frame: pl.DataFrame
    report: list[str]
    places: RowPlaces
    spellings: dict[str, Spelling]  # how the file wrote each column, for a model to record
    weight: str | None = None  # the column that the file itself calls its rows' weights


def read_file(path: FilePath, options: ReadOptions | None = None) -> Reading:
    """`read_table`, with the report."""
    options, report = options or ReadOptions(), Report()
    with naming(path):
        verbatim = bool(options.categorical) or options.decimal == ","
        cells = data_columns(read_cells(path, options, report, verbatim=verbatim), options, report)
        if cells.frame.is_empty():
            raise HornbeamError("The table has no rows of data.")
        reader, context = ColumnReader(cells, options, report), copy_context()

        def read(column: pl.Series) -> pl.Series:
            # The context holds the language, which a thread would start without.
            return context.copy().run(reader.infer, column)

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            frame = pl.DataFrame(list(pool.map(read, cells.frame)))
    lines = [summary(frame, cells), *report.lines(frame.columns)]
    return Reading(frame, lines, cells.places, reader.spellings, cells.weight)


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before the message of any error."""
    name = "Standard input" if path == "-" else os.fspath(path)
    try:
        yield
    except HornbeamError as error:
        raise HornbeamError(f"{name}: {error}") from error.__cause__
    except OSError as error:
        raise HornbeamError(f"{name}: {error.strerror or error}.{_near_name(error)}") from error


def _near_name(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and error.filename:
        missing = Path(error.filename)
        with suppress(OSError):
            return suggestion(missing.name, (file.name for file in missing.parent.iterdir()))
    return ""


def read_cells(
    path: FilePath, options: ReadOptions, report: Report, *, verbatim: bool, every_row: bool = False
) -> Cells:
    """The own columns of a file, or of a set of files. `every_row` keeps empty rows, totals and notes."""
    source = RawFile(options, report, verbatim, every_row)
    if path == "-":
        return parse(replace(source, data=sys.stdin.buffer.read()))
    if (files := file_set(path)) is None:
        return _read_piece(Piece(local_path(path)), source)
    parts = []
    for piece in files.pieces:
        place = f"in the part after row {piece.rows_before:,}" if piece.rows_before else ""
        place = f"{piece.path} {place}".strip() if str(piece.path) != files.name else place
        with naming(place) if place else nullcontext():
            cells = _read_piece(piece, replace(source, verbatim=True))  # a column's kind depends on the other pieces
        parts.append(replace(cells, rows=cells.rows + piece.rows_before))
    return joined(files.pieces, parts)


def _read_piece(piece: Piece, source: RawFile) -> Cells:
    """The bytes are copied, since a mapped file that is cut short ends the process."""
    if piece.span and piece.head is None:
        return read_parquet_rows(piece.path, *piece.span)
    with piece.path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        start, stop = piece.span or (0, size)
        if piece.span:
            file.seek(start)
            source = replace(source, part="inner" if stop < size else "last", encoding=piece.encoding)
        data = file.read(stop - start if piece.span else -1)
    if len(data) < stop - start:
        raise HornbeamError("The file was cut short while it was being read.")
    return parse(replace(source, data=(piece.head or b"") + data, path=piece.path))


def data_columns(cells: Cells, options: ReadOptions, report: Report) -> Cells:
    """The columns under tidy names, without a row index and those to be ignored."""
    columns = {tidy_name(column.name): column for column in cells.frame}
    ignored = set(find_listed(options.ignore, list(columns)))
    if indexes := columns.keys() & INDEX_NAMES:
        report.change(tr("Left out the unnamed column, as a row index"))
    for name in cells.unused:
        report.change(tr("Left out, as the file asks"), name)
    if cells.weight in columns.keys() - ignored:
        column, way_out = cited(cells.weight), option("ignore", cells.weight)
        report.change(tr("Column {column} holds the rows' weights, unless {option}", column=column, option=way_out))
    left_out = ignored | indexes | set(cells.unused)
    frame = pl.DataFrame({name: column for name, column in columns.items() if name not in left_out})
    return replace(cells, frame=frame, weight=None if cells.weight in left_out else cells.weight)


def summary(frame: pl.DataFrame, cells: Cells) -> str:
    kinds = Counter("numeric" if t.is_numeric() else "date" if t.is_temporal() else "categorical" for t in frame.dtypes)
    return tr(
        "Read {rows} and {columns} ({kinds}) with {gaps}, from {form}.",
        rows=tallied(frame.height, "row"),
        columns=tallied(frame.width, "column"),
        kinds=with_commas(f"{count:,} {tr_in('kind of column', kind)}" for kind, count in sorted(kinds.items())),
        gaps=tallied(sum(column.null_count() for column in frame), "gap"),
        form=cells.form,
    )

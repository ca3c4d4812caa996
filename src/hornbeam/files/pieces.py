"""Cutting a large file into pieces that can be read apart."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import polars as pl

from hornbeam.files.formats import format_of
from hornbeam.files.formats.encoding import guess_encoding, is_utf8
from hornbeam.files.formats.unpacking import BYTES_PER_CELL, damaged
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import naming, read_cells
from hornbeam.files.report import Report
from hornbeam.files.sets import FileSet, Piece

PIECE_BYTES = 16 * 2**20
_OPENING_BYTES = 2**20
# A quoted cell that runs on for more lines than this is taken for a stray quote.
_MOST_LINES_A_ROW = 10_000


def cut_file(whole: Piece, options: ReadOptions, piece_bytes: int) -> list[Piece]:
    """Parquet and plain text can be cut. Anything else, such as gzip or UTF-16, stays whole."""
    if shape := parquet_shape(whole.path):
        n_rows, step = shape[0], max(piece_bytes // (BYTES_PER_CELL * max(shape[1], 1)), 1)
        starts = range(0, max(n_rows, 1), step)
        return [replace(whole, span=(start, min(start + step, n_rows)), rows_before=start) for start in starts]
    with whole.path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
        is_plain = b"\0" not in opening[:1024] and format_of(opening) == "text"
        if not is_plain or whole.path.stat().st_size <= piece_bytes:
            return [whole]
        return list(_cut_text(whole, file, options, piece_bytes)) or [whole]


def parquet_shape(path: Path) -> tuple[int, int] | None:
    with path.open("rb") as file:
        if format_of(file.read(5)) != "Parquet":
            return None
    with naming(path), damaged("Parquet"):
        table = pl.scan_parquet(path, glob=False)
        return table.select(pl.len()).collect().item(), len(table.collect_schema())


def _cut_text(whole: Piece, file: BinaryIO, options: ReadOptions, piece_bytes: int) -> Iterator[Piece]:
    """Each piece is read below a copy of the file's head, and decoded as the whole file would be."""

    def blocks() -> Iterator[bytes]:
        file.seek(0)
        return iter(lambda: _whole_rows(file, _OPENING_BYTES), b"")

    with naming(whole.path):
        if not (options.encoding or all(map(is_utf8, blocks()))):
            whole = replace(whole, encoding=guess_encoding(blocks()))
        opening = replace(whole, span=(0, len(next(blocks()))), head=b"")
        rows = read_cells(FileSet(str(whole.path), [opening]), options, Report(), verbatim=True).rows
    file.seek(0)
    head = b"".join(_whole_rows(file, 0) for _ in range(rows[0] - 1 if len(rows) else 0))
    start, rows_before = len(head), 0
    while len(rows) and (data := _whole_rows(file, piece_bytes)):
        yield replace(whole, span=(start, start + len(data)), head=head, rows_before=rows_before)
        start, rows_before = start + len(data), rows_before + data.count(b"\n")


def _whole_rows(file: BinaryIO, least_bytes: int) -> bytes:
    """Read on to the end of a line that is not within quotes."""
    lines = [file.read(least_bytes) + file.readline()]
    n_quotes = lines[0].count(b'"')
    while n_quotes % 2 and len(lines) < _MOST_LINES_A_ROW:
        lines.append(file.readline())
        n_quotes += lines[-1].count(b'"')
    return b"".join(lines)

"""One table in several files, named by a folder or a pattern; and pieces of files, for reading a part at a time."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from hornbeam.data.citing import quoted, tallied
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells
from hornbeam.files.examples import local_path
from hornbeam.language import tr

_TABLE_NAME = re.compile(r"(?i)\.(parquet|pq|(csv|tsv)(\.gz)?)$")
_HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Piece:
    path: Path
    keys: tuple[tuple[str, str], ...] = ()  # the columns that folders such as year=2024 stand for
    span: tuple[int, int] | None = None  # rows of a Parquet file, or bytes of a text file; None for all of it
    head: bytes | None = None  # the text file's lines above its data, if this is a span of one
    rows_before: int = 0  # of data, in the same file
    encoding: str | None = None  # of that file, if this is a span and the whole is not UTF-8


@dataclass(frozen=True)
class FileSet:
    """Readers take this in place of a path."""

    name: str
    pieces: Sequence[Piece]

    def __fspath__(self) -> str:
        return self.name


def file_set(path: str | os.PathLike[str]) -> FileSet | None:
    """The files of a folder or a pattern, in order of name; None for any other path."""
    if isinstance(path, FileSet):
        return path
    if address := re.match(r"(?i)[a-z][a-z0-9+]+://", os.fspath(path)):
        raise HornbeamError(f"Only local files are read, not {address[0]} addresses. Download the file first.")
    place = local_path(path)
    if place.is_dir():
        root, matches = place, [place]
    elif not place.exists() and glob.escape(str(place)) != str(place):
        root = next(parent for parent in place.parents if glob.escape(str(parent)) == str(parent))
        matches = [Path(match) for match in glob.glob(str(place), recursive=True)]  # noqa: PTH207 - may be absolute
    else:
        return None
    files = sorted({file for match in matches for file in _tables_in(match) if file.stat().st_size})
    if not files:
        raise HornbeamError("There is no Parquet or CSV file in this folder." if root == place else "No file matches.")
    return FileSet(os.fspath(path), [Piece(file, _keys(file.parent.relative_to(root))) for file in files])


def files_of(path: str | os.PathLike[str]) -> Sequence[Piece]:
    files = file_set(path)
    return files.pieces if files else [Piece(local_path(path))]


def _tables_in(place: Path) -> list[Path]:
    """Spark and others keep notes and unfinished work under names that open with a dot or an underscore."""
    if not place.is_dir():
        return [] if place.name.startswith("_") else [place]
    tables = (file for file in place.rglob("*") if _TABLE_NAME.search(file.name) and file.is_file())
    return [file for file in tables if not any(part[0] in "._" for part in file.relative_to(place).parts)]


def _keys(folder: Path) -> tuple[tuple[str, str], ...]:
    pairs = (part.partition("=") for part in folder.parts)
    return tuple((unquote(name), unquote(value)) for name, sign, value in pairs if name and sign)


def joined(pieces: Sequence[Piece], parts: Sequence[Cells]) -> Cells:
    """The pieces' cells as one table. Columns match by name."""
    frames = [_with_keys(piece, cells, cells.frame) for piece, cells in zip(pieces, parts, strict=True)]
    first, names = parts[0], frames[0].columns
    for piece, cells, frame in zip(pieces, parts, frames, strict=True):
        if cells.declared != first.declared:
            raise HornbeamError(f"{pieces[0].path} and {piece.path} are of different formats. Choose with a pattern.")
        if odd := set(frame.columns) ^ set(names):
            raise HornbeamError(f"Only one of {pieces[0].path} and {piece.path} has a column {quoted(min(odd))}.")
    try:
        frame = pl.concat([frame.select(names) for frame in frames], how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise HornbeamError(f"The files give a column different types: {error}") from error
    if len(parts) == 1 and not pieces[0].keys:
        return first

    def original(typed: bool) -> pl.DataFrame:
        own = [
            _with_keys(piece, cells, cells.original(typed) if cells.original else cells.frame).select(names)
            for piece, cells in zip(pieces, parts, strict=True)
        ]
        types = ({pl.Float64 if each[name].dtype.is_numeric() else each[name].dtype for each in own} for name in names)
        if typed and any(len(found - {pl.String}) > 1 for found in types):  # a common type could make TRUE a 1
            return original(False)
        return pl.concat(own, how="vertical_relaxed")

    first = replace(first, frame=frame, original=first.original and original, workbook=None)
    if len(parts) == 1:
        return first
    owners = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(cells.rows) for cells in parts])
    files = pl.Series([str(piece.path) for piece in pieces], dtype=pl.Categorical).gather(owners)
    form = tr("{files} of {form}", files=tallied(len({piece.path for piece in pieces}), "file"), form=first.form)
    rows = pl.concat(cells.rows for cells in parts)
    not_data = ~pl.concat(cells.is_data for cells in parts)
    return replace(first, rows=rows, files=files, form=form, not_data=not_data)


def _with_keys(piece: Piece, cells: Cells, frame: pl.DataFrame) -> pl.DataFrame:
    def typed(text: str) -> str | int | None:
        is_whole = cells.declared and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text)
        return None if text == _HIVE_GAP else int(text) if is_whole else text

    missing = [(name, typed(text)) for name, text in piece.keys if name not in frame.columns]
    return frame.with_columns(pl.lit(value).alias(name) for name, value in missing)

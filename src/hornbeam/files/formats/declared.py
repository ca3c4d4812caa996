"""Parquet and JSON lines."""

import json
import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path

import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile, row_numbers
from hornbeam.files.formats.encoding import to_utf8
from hornbeam.files.formats.header import check_names
from hornbeam.files.formats.unpacking import damaged, unpack_apart

_UNPACK = """
import polars as pl
table = pl.scan_parquet(data) if form == "Parquet" else pl.scan_ndjson(data, infer_schema_length=None)
check_cells(table.select(pl.len()).collect().item() * len(table.collect_schema()))
result = table.collect()
"""


def declared_cells(frame: pl.DataFrame, form: str) -> Cells:
    check_names(frame.columns)
    return Cells(frame, row_numbers(1, frame.height), form, declared=True)


def read_parquet(source: RawFile) -> Cells:
    return declared_cells(unpack_apart(_UNPACK, source.data, "Parquet"), "Parquet")


@damaged("Parquet")
def read_parquet_rows(path: Path, start: int, stop: int) -> Cells:
    return declared_cells(pl.scan_parquet(path, glob=False).slice(start, stop - start).collect(), "Parquet")


def read_json_lines(source: RawFile) -> Cells:
    """JSON has no dates, so its text is read as a CSV's is."""
    data = to_utf8(source)[0]
    if b"NaN" in data:  # no JSON, but how Python writes a gap
        data = re.sub(rb'("(?:[^"\\]|\\.)*+"?)|NaN', lambda found: found[1] or b"null", data)
    frame = unpack_apart(_UNPACK, data, "JSON lines")
    if frame.height == 1 and any(dtype.is_nested() for dtype in frame.dtypes):
        raise HornbeamError("This is a JSON document, which hornbeam does not read. Save it as JSON lines or CSV.")
    return replace(declared_cells(frame, "JSON lines"), declared=False, original=partial(_as_written, frame, data))


@damaged("JSON lines")
def _as_written(frame: pl.DataFrame, data: bytes, typed: bool) -> pl.DataFrame:
    """Numbers with the file's own digits. If `typed`, a column stays floats unless that would round one."""
    columns: dict[str, list[str | None]] = {c.name: [] for c in frame if c.dtype.is_float() or c.dtype == pl.String}
    decode = json.JSONDecoder(parse_float=str, parse_int=str, strict=False).decode
    for line in filter(bytes.strip, data.split(b"\n") if columns else ()):
        row = decode(line.decode()) or {}
        for name, cells in columns.items():
            cells.append(cell if isinstance(cell := row.get(name), str) else None)
    return frame.with_columns(
        pl.Series(name, cells, pl.String).fill_null(frame[name].cast(pl.String))
        for name, cells in columns.items()
        if not (typed and frame[name].dtype.is_float() and all(map(_survives_as_float, filter(None, cells))))
    )


def _survives_as_float(text: str) -> bool:
    """A program may well write more digits than a float needs, as 0.10000000000000001 for 0.1."""
    number = float(text)
    return Decimal(text) in (Decimal(repr(number)), Decimal(f"{number:.17g}"))

"""Parquet and JSON lines."""

import re
from dataclasses import replace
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
    return replace(declared_cells(frame, "JSON lines"), declared=False, original=lambda typed: frame)

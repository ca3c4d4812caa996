"""Parquet and Weka's ARFF, the formats that declare each column's type."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, row_numbers
from hornbeam.files.dates import read_dates
from hornbeam.files.encoding import Buffer, to_utf8
from hornbeam.files.header import check_names
from hornbeam.files.options import ReadOptions
from hornbeam.files.report import Report
from hornbeam.files.unpacking import BYTES_PER_CELL, check_unpacked, most_bytes, too_large

_TOO_LARGE = 3
_UNPACK_PARQUET = f"""
import sys, polars as pl
table = pl.scan_parquet(sys.stdin.buffer.read())
if table.select(pl.len()).collect().item() * len(table.collect_schema()) > int(sys.argv[1]):
    sys.exit({_TOO_LARGE})
table.collect().write_ipc_stream(sys.stdout.buffer)
"""
_DATE_ATTRIBUTE = re.compile(r"""(?im)^([ \t]*@attribute[ \t]+('[^'\n]*'|"[^"\n]*"|\S+)[ \t]+)date\b(.*)$""")


def is_parquet(data: Buffer) -> bool:
    return data[:5] == b"PAR1\x15" or data[:4] == data[-4:] == b"PAR1"


@contextmanager
def parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise HornbeamError(f"The Parquet file is damaged or cut short: {error}") from error


def read_parquet(data: bytes) -> Cells:
    """Damaged bytes can make Polars end the process, so it unpacks the file in one of its own."""
    command = [sys.executable, "-P", "-c", _UNPACK_PARQUET, str(most_bytes(data) // BYTES_PER_CELL)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "RUST_BACKTRACE": "0"}
    done = subprocess.run(command, input=data, capture_output=True, env=environment)
    if done.returncode == _TOO_LARGE:
        raise too_large()
    if done.returncode:
        cause = done.stderr.decode(errors="replace").partition("\nnote: ")[0].strip().rpartition("\n")[2]
        raise HornbeamError(f"The Parquet file is damaged, cut short or too large for memory: {cause}")
    return _parquet_cells(pl.read_ipc_stream(done.stdout))


def read_parquet_rows(path: Path, start: int, stop: int) -> Cells:
    with parquet_errors():
        return _parquet_cells(pl.scan_parquet(path, glob=False).slice(start, stop - start).collect())


def _parquet_cells(frame: pl.DataFrame) -> Cells:
    check_names(frame.columns)
    return Cells(frame, row_numbers(1, frame.height), "Parquet", declared=True)


def read_arff(data: bytes, options: ReadOptions, report: Report) -> Cells:
    import arff

    text = re.sub(r"\r\n?", "\n", str(to_utf8(data, options, report)[0], "utf-8"))
    date_patterns = {name.strip("'\""): pattern for _, name, pattern in _DATE_ATTRIBUTE.findall(text)}
    text = _DATE_ATTRIBUTE.sub(r"\1string", text)  # liac-arff has no date type
    text = re.sub(r"(?im)^([ \t]*@attribute.*[ \t])integer[ \t]*$", r"\1numeric", text)  # and would truncate these
    text = re.sub(r"(?im)^[ \t]*(@attribute|@relation)[ \t]+", r"\1 ", text)  # and wants a space here, not a tab
    text = re.sub(
        r"(?im)^(@attribute.*(?:\}|numeric|real|string))[ \t]*%[^}\n]*$", r"\1", text
    )  # and no comment after a type
    rows = []
    try:
        table = arff.loads(text, return_type=arff.DENSE_GEN)
        for row in table["data"]:
            rows.append(row)
            check_unpacked(len(rows) * len(row) * BYTES_PER_CELL, data)  # a sparse row stands for a full one
    except HornbeamError:
        raise
    except (arff.ArffException, ValueError, IndexError, StopIteration) as error:
        cause = _describe(error).replace("line -1", f"data row {len(rows) + 1}")
        raise HornbeamError(f"The ARFF file cannot be read: {cause!r}") from error
    check_names([name for name, _ in table["attributes"]])
    columns = {
        name: pl.Series([row[index] for row in rows], dtype=pl.Float64 if kind in ("NUMERIC", "REAL") else pl.String)
        for index, (name, kind) in enumerate(table["attributes"])
    }
    cells = Cells(pl.DataFrame(columns), row_numbers(1, len(rows)), "ARFF", declared=True)
    for name in date_patterns.keys() & columns.keys():
        order = "".join(dict.fromkeys(re.findall("[yMd]", date_patterns[name]))).lower()
        column = cells.frame[name]
        dates = read_dates(column, column.drop_nulls().unique(), cells, options.date_order or order or "ymd")
        cells.frame = cells.frame.with_columns(dates)
    return cells


def _describe(error: Exception) -> str:
    try:
        return str(error)
    except (TypeError, ValueError):  # liac-arff puts the user's text into a % template
        return type(error).__name__

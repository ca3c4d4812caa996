"""Unpacking gzip and zip, and the limit on what any input may unpack to, checked before the memory is spent."""

import gzip
import io
import math
import os
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import polars as pl

from hornbeam.data.citing import listed, quoted
from hornbeam.errors import HornbeamError

ALWAYS_ALLOWED_BYTES = 512 * 2**20
MAX_EXPANSION = 100
BYTES_PER_CELL = 8
_TABLE_SUFFIXES = ".csv .tsv .tab .data .xls .xlsx .parquet .jsonl .arff .sav .dta .sas7bdat .xpt".split()  # noqa: SIM905
_TOO_LARGE = 3
_CHILD = f"""
import pickle, sys
script, most_cells, names = pickle.load(sys.stdin.buffer)
names["check_cells"] = lambda count: count > most_cells and sys.exit({_TOO_LARGE})
exec(script, names)
pickle.dump(names["result"], sys.stdout.buffer)
"""


def most_bytes(packed: bytes) -> int:
    return max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * len(packed))


def check_unpacked(size: float, packed: bytes) -> None:
    if size > most_bytes(packed):
        raise HornbeamError(
            f"The file unpacks to more than the limit of {ALWAYS_ALLOWED_BYTES // 2**20} MiB or {MAX_EXPANSION} times "
            "its own size, whichever is larger. If it really is a table, save it as plain CSV."
        )


@contextmanager
def damaged(form: str) -> Iterator[None]:
    """Around a library that unpacks a file, since damage makes them raise errors of any class."""
    try:
        yield
    except HornbeamError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:200]
        raise HornbeamError(f"The {form} file is damaged or cut short: {cause!r}.") from error


def unpack_apart(script: str, data: bytes, form: str, **names: Any) -> Any:
    """The `result` of a script, run in a process of its own, since damage can make Polars or ReadStat end theirs."""
    job = pickle.dumps((script, most_bytes(data) // BYTES_PER_CELL, names | {"data": data, "form": form}))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "RUST_BACKTRACE": "0"}
    done = subprocess.run([sys.executable, "-P", "-c", _CHILD], input=job, capture_output=True, env=environment)
    check_unpacked(math.inf if done.returncode == _TOO_LARGE else 0, data)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").partition("\nnote: ")[0].strip().rpartition("\n")[2]
        raise HornbeamError(f"The {form} file is damaged, cut short or too large for memory: {cause[:200]!r}")
    return pickle.loads(done.stdout)


@damaged("gzip")
def gunzip(packed: bytes) -> bytes:
    with gzip.open(io.BytesIO(packed)) as stream:
        # Seeking unpacks without keeping anything, and stops at the end of the data.
        check_unpacked(stream.seek(most_bytes(packed) + 1), packed)
        stream.seek(0)
        return stream.read()


@damaged("zip or Excel")
def unzip(packed: bytes) -> bytes:
    """The one table in an archive. A workbook is an archive too, and stays as it is."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), packed)
        names = [name for name in archive.namelist() if not name.endswith("/") and PurePath(name).name[0] != "."]
        if "content.xml" in names or any(name.lower().startswith("xl/") for name in names):
            return packed
        if "[Content_Types].xml" in names:
            raise HornbeamError("This is a Word or PowerPoint document. Save its table as CSV or Excel.")
        tables = [name for name in names if PurePath(name).suffix.lower() in _TABLE_SUFFIXES] or names
        if len(tables) != 1:
            raise HornbeamError(f"Unzip the table to read. The archive holds: {listed([*map(quoted, tables)])}.")
        if archive.getinfo(tables[0]).flag_bits & 1:
            raise HornbeamError("The zip file has a password. Unzip it first.")
        with archive.open(tables[0]) as stream:
            return stream.read(archive.getinfo(tables[0]).file_size)  # which may be a lie

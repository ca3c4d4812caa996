"""Refusing a table that cannot fit in this machine's memory, before reading it."""

import os
from contextlib import suppress
from pathlib import Path

from hornbeam.errors import HornbeamError
from hornbeam.files.formats.unpacking import BYTES_PER_CELL, MAX_EXPANSION
from hornbeam.files.pieces import parquet_shape
from hornbeam.files.reading import naming
from hornbeam.files.sets import files_of

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_fits(file: str, remedy: str) -> None:
    with naming(file):
        paths, memory = [piece.path for piece in files_of(file) if piece.path.is_file()], machine_memory()
    may_be_large = sum(path.stat().st_size for path in paths) * MAX_EXPANSION > memory
    if may_be_large and (needed := sum(map(_least_memory, paths))) > memory:
        raise HornbeamError(
            f"{file} needs at least {needed / 1e9:,.1f} GB of memory, and this machine has {memory / 1e9:,.1f} GB. "
            f"{remedy}"
        )


def _least_memory(path: Path) -> int:
    shape = parquet_shape(path)
    return shape[0] * shape[1] * BYTES_PER_CELL if shape else path.stat().st_size


def machine_memory() -> float:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else float("inf")]
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)

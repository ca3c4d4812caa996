"""Time read_table against Polars alone on a clean CSV, and on a messy one of two sizes."""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import timed
from hornbeam.errors import HornbeamWarning
from hornbeam.files import read_table


def loans(rows: int) -> pl.DataFrame:
    """Six columns of decimals, three of whole numbers and three of labels."""
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {f"ratio_{n}": random.normal(50, 20, rows).round(4) for n in range(6)}
        | {f"count_{n}": random.integers(0, 10 ** (2 * n + 1), rows) for n in range(3)}
        | {"purpose": random.choice(["car", "education", "furniture", "business", "repairs"], rows)}
        | {"region": random.choice([f"region {n}" for n in range(40)], rows)}
        | {"repaid": random.choice(["yes", "no"], rows)}
    )


def messy(frame: pl.DataFrame) -> bytes:
    """A title, semicolons, decimal commas, euro signs, stray spaces and a blank last line, in Windows-1252."""
    frame = frame.with_columns(pl.format("{} €", "count_2").alias("count_2"), pl.col("purpose") + " ")
    return f"Prêts\r\n\r\n{frame.write_csv(separator=';', decimal_comma=True)}\r\n".encode("cp1252")


def fastest(readers: list[Callable[[Path], object]], path: Path, repeats: int) -> list[float]:
    """Each reader's best time. They take turns, so that a busy moment slows them alike."""
    runs = [[timed(partial(read, path))[0] for read in readers] for _ in range(repeats)]
    return np.min(runs, axis=0).tolist()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args(arguments).rows
    frame = loans(rows)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=HornbeamWarning):
        path = Path(folder, "loans.csv")
        frame.write_csv(path)
        alone, ours = fastest([pl.read_csv, read_table], path, 9)
        print(f"clean, {rows:,} rows: Polars {alone:.3f} s, read_table {ours:.3f} s, {ours / alone:.2f}x (target 1.5x)")
        for size in (rows // 4, rows):
            path.write_bytes(messy(frame.head(size)))
            [seconds] = fastest([read_table], path, 1)
            print(f"messy, {size:,} rows: {seconds:.3f} s, {1e6 * seconds / size:.1f} µs a row")


if __name__ == "__main__":
    main()

"""Time a fit on Dask beside Spark MLlib, on one worker and two, and on a table larger than the workers' memory."""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
from distributed import Client

import hornbeam as hb
from benchmarks import markdown
from benchmarks.data import continuous
from benchmarks.timing import peak_memory, timed
from hornbeam.cluster.connecting import local_cluster

COLUMNS = [f"x{j}" for j in range(20)]
FILES = 20
TEST_SHARE = 0.1
TIMES_THE_MEMORY = 4
MEGABYTE = 10**6

Figure = tuple[str, str, str]  # what was measured, the result, the target


def write_table(folder: Path, rows: int) -> tuple[list[str], str]:
    """The training files and the test file."""
    data = continuous(rows + int(rows * TEST_SHARE), len(COLUMNS))
    table = pd.DataFrame(data.X, columns=COLUMNS).assign(y=data.y)
    files = [str(folder / f"part-{number:02}.parquet") for number in range(FILES)]
    for number, file in enumerate(files):
        table[rows * number // FILES : rows * (number + 1) // FILES].to_parquet(file, index=False)
    table[rows:].to_parquet(folder / "test.parquet", index=False)
    return files, str(folder / "test.parquet")


def fit_on_dask(files: list[str], depth: int) -> hb.CARTClassifier:
    table = dd.read_parquet(files)
    return hb.CARTClassifier(max_depth=depth, prune=None).fit(table[COLUMNS], table["y"])


@contextmanager
def warm_cluster(files: list[str], n_workers: int, **options: object) -> Iterator[None]:
    """Started, with its imports done and its kernels loaded."""
    with local_cluster(n_workers, **options) as cluster, Client(cluster):
        fit_on_dask(files[: 2 * n_workers], 3)
        yield


def time_dask(files: list[str], depth: int, n_workers: int, repeats: int) -> tuple[float, hb.CARTClassifier]:
    with warm_cluster(files, n_workers):
        return min((timed(lambda: fit_on_dask(files, depth)) for _ in range(repeats)), key=lambda run: run[0])


def time_spark(files: list[str], test_file: str, depth: int, repeats: int) -> tuple[float, float]:
    """The seconds and the accuracy."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.memory": "8g", "spark.ui.enabled": "false"}
    settings |= {"spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        assemble = VectorAssembler(inputCols=COLUMNS, outputCol="features").transform
        learner = DecisionTreeClassifier(labelCol="y", maxDepth=depth, maxBins=256, seed=0)
        learner.fit(assemble(spark.read.parquet(*files[:2])))
        runs = (timed(lambda: learner.fit(assemble(spark.read.parquet(*files)))) for _ in range(repeats))
        seconds, model = min(runs, key=lambda run: run[0])
        test = model.transform(assemble(spark.read.parquet(test_file)))
        return seconds, test.where("prediction = y").count() / test.count()


def speed_figures(files: list[str], test_file: str, options: argparse.Namespace) -> Iterator[Figure]:
    test = pd.read_parquet(test_file)
    two, model = time_dask(files, options.depth, 2, options.repeats)
    accuracy = model.score(test[COLUMNS], test["y"])
    yield "Fit on two workers", f"{markdown.duration(two)}, accuracy {accuracy:.4f}", ""
    if not options.only_spark:
        one, _ = time_dask(files, options.depth, 1, options.repeats)
        yield "Fit on one worker", f"{markdown.duration(one)}; two are {one / two:.2f} times as fast", "1.6 times"
    if not options.no_spark:
        seconds, theirs = time_spark(files, test_file, options.depth, options.repeats)
        result = (
            f"{markdown.duration(seconds)}, accuracy {theirs:.4f}; two workers are {seconds / two:.1f} times as fast"
        )
        yield "Spark MLlib, `local[2]`, 256 bins", result, "5 times, at no lower accuracy"
    if options.only_spark:
        return
    table = pd.read_parquet(files)
    exact = hb.CARTClassifier(max_depth=options.depth, prune=None).fit(table[COLUMNS], table["y"])
    ours, theirs = (each.tree_.routes.splits[["feature", "threshold"]].tolist() for each in (model, exact))
    yield "The tree grown in memory", "the same splits" if ours == theirs else "other splits", "the same splits"


def memory_figures(files: list[str], options: argparse.Namespace) -> Iterator[Figure]:
    """The large table is the same files several times over."""
    table_bytes, limit = options.rows * (len(COLUMNS) + 1) * 8, options.worker_megabytes * MEGABYTE
    copies = options.copies or math.ceil(TIMES_THE_MEMORY * 2 * limit / table_bytes)
    with warm_cluster(files, 2, memory_limit=limit):
        small, _ = peak_memory(lambda: fit_on_dask(files, options.depth))
        seconds, (large, model) = timed(lambda: peak_memory(lambda: fit_on_dask(files * copies, options.depth)))
    rows, size = int(model.tree_.weight[0]), table_bytes * copies
    result = f"{markdown.duration(seconds)}; the table is {size / (2 * limit):.1f} times their memory"
    yield f"{rows:,} rows ({size / 1e9:.2f} GB) on two workers of {options.worker_megabytes} MB", result, "4 times"
    growth = f"{small / MEGABYTE:.0f} MB at {options.rows:,} rows, {large / MEGABYTE:.0f} MB at {rows:,}"
    yield "Peak memory that a fit adds to the driver", growth, "no growth with rows"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--depth", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=2, help="the fastest run counts")
    parser.add_argument("--worker-megabytes", type=int, default=1000, help="for the large table")
    parser.add_argument("--copies", type=int, help="of the files in the large table; by default, enough")
    spark = parser.add_mutually_exclusive_group()
    spark.add_argument("--no-spark", action="store_true")
    spark.add_argument("--only-spark", action="store_true", help="time only two workers, and Spark")
    options = parser.parse_args(arguments)
    print(markdown.table(["Measurement", "Result", "Target"]))
    with tempfile.TemporaryDirectory() as folder:
        files, test_file = write_table(Path(folder), options.rows)
        for figures in (
            speed_figures(files, test_file, options),
            () if options.only_spark else memory_figures(files, options),
        ):
            for figure in figures:
                print(markdown.row(figure), flush=True)


if __name__ == "__main__":
    main()

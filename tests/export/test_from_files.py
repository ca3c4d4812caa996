"""From a file to each engine, loaded as its users load it. The answer is that of `hornbeam predict`."""

import csv
import gzip
import json
import os
import re
import sqlite3
import warnings
from contextlib import closing
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import judges
from support.command import run
from support.databases import in_table
from support.messy_files import MESSES, write_messy
from support.tables import REAL_TABLES, real_folder

import hornbeam as hb
from hornbeam.data.spelling.labels import label_text

THOROUGH = bool(os.environ.get("HORNBEAM_THOROUGH"))
RARE_TABLES = [
    "attrition", "caravan", "card-default", "email-spam", "lending-club", "mortgage-denial", "taxi-tip", "telco-churn",
]  # fmt: skip
TRUTHS = dict.fromkeys(["t", "true", "y", "yes"], 1) | dict.fromkeys(["f", "false", "n", "no"], 0)

# The engines that fail, by the kind of file. ONNX takes no text for a number, and neither it nor PMML any for a date.
FAILING = {
    **dict.fromkeys(["percentages", "currency", "yuan", "decimal-commas"], "onnx"),
    **dict.fromkeys(["day-first", "month-first", "month-names", "chinese-dates"], "onnx|pmml"),
    **dict.fromkeys(["short-years", "recent-short-years"], "onnx|pmml|view"),  # whose day may have become the year
    "grouped-by-dots": "pandas|polars|view|postgres|mariadb",  # which have taken 1.250 for a fraction
}


def read_cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    return names, rows


def in_predict(tree, X):
    return tree.predict(X).tolist(), tree.predict_proba(X) if tree.is_classifier else None, tree.apply(X)


def by_pandas(judge, tree, path):
    """With the manual's options only where the export asks for them."""
    with warnings.catch_warnings(record=True, action="always") as asked:
        hb.to_python(tree)
    return judge(tree, pd.read_csv(path, **({"keep_default_na": False, "na_values": [""]} if asked else {})))


def by_polars(judge, tree, path):
    try:
        frame = pl.read_csv(path)
    except pl.exceptions.ComputeError:  # it types a column by its first 100 rows, and then asks for this
        frame = pl.read_csv(path, infer_schema_length=None)
    return judge(tree, frame if judge is in_predict else pd.DataFrame(frame.to_dict(as_series=False), dtype=object))


def by_duckdb(is_view, tree, path):
    with duckdb.connect() as database:
        database.execute(f"CREATE VIEW data AS FROM '{path}'")
        rows = database.execute(hb.to_sql(tree, "data" if is_view else str(path))).fetchall()
    return judges.split_outputs(rows, len(read_cells(path)[0]))


def by_sqlite(tree, path):
    """As its shell's .import does: every cell is text, and a gap is ''."""
    names, rows = read_cells(path)
    with closing(sqlite3.connect(":memory:")) as database:
        return in_table(database, "sqlite", tree, dict.fromkeys(names, "TEXT"), rows)


def by_server(database, dialect, tree, path):
    names, rows = read_cells(path)
    types, columns = zip(*map(typed, zip(*rows, strict=True)), strict=True)
    return in_table(database, dialect, tree, dict(zip(names, types, strict=True)), list(zip(*columns, strict=True)))


def typed(cells):
    """The narrowest type that holds a column, and the cells to insert."""
    values, cells = {cell.strip().lower() for cell in cells if cell}, [cell or None for cell in cells]
    if values <= TRUTHS.keys():
        return "BOOLEAN", [cell and bool(TRUTHS[cell.strip().lower()]) for cell in cells]
    if all(re.fullmatch(r"-?[0-9]{1,9}", value) for value in values):
        return "INTEGER", [cell and int(cell) for cell in cells]
    if all(re.fullmatch(r"-?[0-9]*\.?[0-9]+", value) for value in values):
        is_single = max(map(len, values)) <= 5
        return "FLOAT4" if is_single else "NUMERIC(50, 25)", [cell and cell.strip() for cell in cells]
    return f"CHAR({max(len(cell or '') for cell in cells) + 2})", cells


@pytest.fixture
def engines(postgres, mariadb, java):
    frames = {"predict": in_predict} | {name: getattr(judges, f"in_{name}") for name in judges.NAMES}
    return {
        **{f"pandas-{name}": partial(by_pandas, judge) for name, judge in frames.items()},
        **{f"polars-{name}": partial(by_polars, judge) for name, judge in frames.items()},
        "duckdb-view": partial(by_duckdb, True),
        "duckdb-file": partial(by_duckdb, False),
        "sqlite": by_sqlite,
        "postgres": partial(by_server, postgres, "postgres"),
        "mariadb": partial(by_server, mariadb, "mariadb"),
    }


def outcomes(engines, path, *options, reading=()):
    """The tree, and by engine how many rows differ from the command's or why the engine failed."""
    model, scored = path.with_name("model.json"), path.with_name("scored.csv")
    run("fit", path, "-o", model, "--no-score", *options, *reading)
    run("predict", model, path, "-o", scored)
    tree, (_, rows) = hb.load(model), read_cells(scored)
    predictions, probabilities, leaves = map(np.array, judges.split_outputs(rows, len(read_cells(path)[0])))
    is_shared = judges.is_shared_out(tree, pd.read_csv(path, dtype=str, keep_default_na=False))
    differing, failed = {}, {}
    for name, engine in engines.items():
        try:
            own_predictions, own_probabilities, own_leaves = engine(tree, path)
        except Exception as error:
            failed[name] = str(error)[:300]
            continue
        own_predictions = np.array(own_predictions, object)
        if tree.is_classifier:
            is_same = np.array(list(map(label_text, own_predictions))) == predictions
            is_same &= (abs(np.array(own_probabilities, float) - probabilities.astype(float)) <= 1e-9).all(axis=1)
        else:
            is_same = np.isclose(own_predictions.astype(float), predictions.astype(float), rtol=1e-13, atol=0)
        if own_leaves is not None:
            is_same &= np.array(own_leaves, float) == leaves.astype(float)
        if name.endswith("pmml"):  # which cannot share a row out, and says so
            is_same = np.where(is_shared, pd.isna(own_predictions), is_same)
        if not is_same.all():
            differing[name] = int((~is_same).sum())
    return tree, differing, failed


def with_algorithms(names):
    """CART and C4.5 take turns, unless the run is thorough."""
    return [
        (name, each) for i, name in enumerate(names) for j, each in enumerate(["cart", "c45"]) if THOROUGH or i % 2 == j
    ]


@pytest.mark.parametrize(("name", "algorithm"), with_algorithms(REAL_TABLES + RARE_TABLES))
def test_every_engine_scores_a_real_table(engines, tmp_path, name, algorithm):
    folder = real_folder() / ("rare" if name in RARE_TABLES else "")
    about = json.loads((folder / "datasets.json").read_text())[name]
    with (gzip.open if about["file"].endswith(".gz") else open)(folder / about["file"], "rb") as file:
        header, *lines = file
    (path := tmp_path / "table.csv").write_bytes(header + b"".join(lines[:: 1 if THOROUGH else 1 + len(lines) // 2000]))
    options = ["-t", about["target"], *(["-a", "c45"] if algorithm == "c45" else [])]
    if algorithm == "c45" and about["task"] != "classification":  # C4.5's cuts and gaps, for a number
        options[2:] = ["--threshold", "observed", "--missing-rule", "fractional"]
    if not THOROUGH:
        options += ["--prune", "none", "--max-leaf-nodes", 30]
    _, differing, failed = outcomes(engines, path, *options)
    assert (differing, failed) == ({}, {})


@pytest.mark.filterwarnings("ignore:Column 'x' has a category")
@pytest.mark.parametrize(("kind", "algorithm"), with_algorithms(MESSES))
@pytest.mark.parametrize("seed", range(2 if THOROUGH else 1))
def test_every_engine_scores_a_messy_file_or_fails(engines, tmp_path, kind, algorithm, seed):
    reading = write_messy(path := tmp_path / "table.csv", kind, seed)
    tree, differing, failed = outcomes(engines, path, "-t", "y", "-a", algorithm, "--prune", "none", reading=reading)
    assert 0 in tree.used_features
    assert failed.keys() == {name for name in engines if re.search(FAILING.get(kind, "^$"), name)}, failed
    assert differing == {}

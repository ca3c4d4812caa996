"""Real and generated tables."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CLASSIFICATION_TABLES = [
    "iris", "breast-cancer", "vote", "cylinder-bands", "soybean", "credit-a", "diabetes",
    "credit-g", "car", "segment", "hypothyroid", "mushroom", "letter", "adult",
]  # fmt: skip
REGRESSION_TABLES = ["auto-mpg", "ames", "abalone", "california-housing"]
REAL_TABLES = CLASSIFICATION_TABLES + REGRESSION_TABLES


def real_folder():
    if not os.environ.get("HORNBEAM_DATASETS"):
        pytest.skip("HORNBEAM_DATASETS does not name the folder of real tables")
    return Path(os.environ["HORNBEAM_DATASETS"])


def real_table(name):
    """X and y, in pandas."""
    about = json.loads((real_folder() / "datasets.json").read_text())[name]
    as_text = dict.fromkeys(about["categorical"], str)
    table = pd.read_csv(real_folder() / about["file"], keep_default_na=False, na_values=[""], dtype=as_text)
    return table.drop(columns=about["target"]), table[about["target"]]


def random_table(seed, n_rows=60, *, classes=3, gaps=0.0, kinds=("tied", "real", "text", "text")):
    """X and y, in pandas, where y depends on X with noise. With `classes=0`, y is a number.

    A column's kind is "tied" (a few whole numbers), "real", "text", "ordered", "boolean" or "date".
    """
    rng = np.random.default_rng(seed)
    columns, signal = {}, rng.normal(size=n_rows)
    for j, kind in enumerate(kinds):
        n_levels = 2 if kind == "boolean" else int(rng.integers(2, 7))
        codes = rng.integers(n_levels, size=n_rows)
        signal += rng.normal(size=n_levels)[codes]
        names = np.array(list("fbdaec"))[:n_levels]
        column = {
            "tied": pd.Series(codes * 1.0),
            "real": pd.Series(codes + rng.random(n_rows)),
            "text": pd.Series(names[codes]),
            "ordered": pd.Series(pd.Categorical(names[codes], names, ordered=True)),
            "boolean": pd.Series(codes == 1, dtype="boolean"),
            "date": pd.Series(np.datetime64("2024-01-01") + 30 * codes + rng.integers(30, size=n_rows)),
        }[kind]
        columns[f"{kind}{j}"] = column.mask(rng.random(n_rows) < gaps)
    if classes:
        ranks = signal.argsort().argsort() * classes // n_rows
        signal = np.array([f"c{k:02}" for k in range(classes)])[ranks]
    return pd.DataFrame(columns), pd.Series(signal, name="y")


def claims_table(seed, n_rows=600, *, base_rate=0.3):
    """X, claims and years of exposure, in pandas. The young claim thrice as often, and so do those in the north."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "region": rng.choice(["east", "north", "south", "west"], n_rows),
            "noise": rng.integers(100, size=n_rows),
        }
    )
    years = pd.Series(rng.uniform(0.1, 2, n_rows), name="years")
    rate = base_rate * np.where(X["age"] < 30, 3, 1) * np.where(X["region"] == "north", 3, 1)
    return X, pd.Series(rng.poisson(rate * years), name="claims"), years

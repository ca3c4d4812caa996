"""Printing figures."""

import math
from collections.abc import Collection
from typing import Any

import polars as pl

from hornbeam.cli.console import print_table
from hornbeam.data.wording import estimate_text, rows_text
from hornbeam.validate.scores import RegressionScores

TARGET_UNITS = ("mean", "sse", "sse_decrease")


def errors_text(scores: RegressionScores) -> str:
    r2 = "undefined" if math.isnan(scores.r2) else f"{scores.r2:.4f}"
    return f"R² {r2}, RMSE {scores.rmse:,.6g}, MAE {scores.mae:,.6g}"


def print_columns(frame: pl.DataFrame, in_target_units: Collection[str] = ()) -> None:
    """Shares and scores get four decimals; figures in the target's units, the digits that tell them apart."""
    columns = [_texts(column, column.name in in_target_units or column.name.endswith(TARGET_UNITS)) for column in frame]
    left = [place for place, column in enumerate(frame) if column.dtype == pl.String]
    print_table(frame.columns, zip(*columns, strict=True), left=left)


def _texts(column: pl.Series, in_target_units: bool) -> list[Any]:
    if column.name == "chosen":
        return ["*" * chosen for chosen in column]
    if not column.dtype.is_float():
        return column.to_list()
    values = [value for value in column if value is not None]
    spread = max(values, default=0.0) - min(values, default=0.0)

    def text(value: float) -> str:
        if column.name.endswith(("rows", "n_leaves")):
            return rows_text(value)
        if in_target_units and 1e6 <= abs(value) < 1e15 and spread > 100:
            return f"{value:.0f}"  # six digits would end in false zeros
        return estimate_text(value, spread) if in_target_units else f"{value:.4f}"

    return [None if value is None else text(value) for value in column]

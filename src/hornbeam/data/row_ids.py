"""Telling a column that only numbers or names the rows."""

import re

import polars as pl

LEAST_ROWS_FOR_IDENTIFIERS = 20
IDENTIFIER_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)(?:$|[\W_])|^(?:no\.?|#|index|row)$)|[^A-Z]I[Dd]$|[编編序][号號]|[学工][号號]"
    r"|(?i:^(?:row|record|line|case|obs|serial|seq|customer|cust|client|account|member|patient|policy|loan|order|user)"
    r"[\W_]?(?:id|number|num|nr|no\.?|names?|index)$|^unnamed: 0$)"
)
# Endings that words such as "unpaid" and "LIPID" have too, so that the values must also mostly be consecutive.
COUNTER_NAME = re.compile(r"(?:ID|\w{4}id|(?i:number|num|nr|no\.?|index|key|^obs))$")


def is_row_id(column: pl.Series) -> bool:
    is_long_text = column.dtype == pl.String and column.count() >= LEAST_ROWS_FOR_IDENTIFIERS
    suspect = is_long_text or IDENTIFIER_NAME.search(column.name) is not None
    if not suspect and column.dtype.is_numeric() and COUNTER_NAME.search(column.name):
        steps = column.drop_nulls().sort().diff().drop_nulls()
        suspect = len(steps) >= LEAST_ROWS_FOR_IDENTIFIERS and bool((steps == 1).mean() > 0.5)  # type: ignore[operator]
    return suspect and column.drop_nulls().n_unique() == column.count() > 1

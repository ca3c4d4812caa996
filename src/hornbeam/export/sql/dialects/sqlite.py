"""SQLite."""

import math
from decimal import Decimal

from hornbeam.export.sql.templates import BOUND_BY_SUBQUERY, Dialect
from hornbeam.export.sql.wrapping import unbreakable


def _sqlite_double(number: float) -> str:
    """SQLite may read a decimal one bit off, but divides whole numbers exactly: 0.15 is written (15 / 100.0)."""
    decimal = Decimal(repr(number))
    places = -int(decimal.as_tuple().exponent)
    whole = int(decimal.scaleb(places))
    if 0 < places <= 15 and abs(whole) < 2**53:
        return f"{decimal:f}" if decimal == number else f"({whole} / {10**places}.0)"
    fraction, power = math.frexp(number)
    steps, rest = divmod(abs(power - 53), 62)
    factors = [f"{int(fraction * 2**53)}.0", *[str(2**62)] * steps, str(2**rest)]
    return "(" + (" * " if power > 53 else " / ").join(factors) + ")"


SQLITE = Dialect(
    title="SQLite",
    grammar="sqlite",
    exact_double=_sqlite_double,
    double_type="REAL",
    text_type="TEXT",
    greatest="MAX({0})",
    same="{0} IS {1}",
    nan_as_null="{0}",
    regex="",
    like="{0} GLOB {1}",
    odd_pattern="{0}]*",
    is_odd="INSTR({0}, '\0\0') OR {0} GLOB '*[' || "
    "CHAR(1, 45, 31, 133, 160, 5760, 8192, 45, 8202, 8232, 8233, 8239, 8287, 12288) || {1}",
    fail="JSON_EXTRACT('0', {0})",
    text="{0}",  # any function of it is text, and loses the collation
    full_text="IIF(TYPEOF({0}) = 'real', QUOTE({0}), {0})",
    padded_text="CAST({0} AS TEXT) COLLATE BINARY",
    lowers_unicode=False,
    is_number="TYPEOF({0}) IN ('integer', 'real')",
    number="CAST({0} AS REAL)",
    # The comparison converts only text that is wholly a number. JSON's reader is the more exact.
    parse_number="CASE WHEN {0} = CAST({0} AS NUMERIC)\n"
    "  THEN CAST(IIF(TYPEOF({0}) = 'text' AND JSON_VALID({0}), JSON_EXTRACT({0}, '$'), {0}) AS REAL)\n"
    "  WHEN {0} LIKE 'inf' THEN 9e999 WHEN {0} LIKE '-inf' THEN -9e999 END",
    parses_any_cell=True,
    is_grouped="{0} NOT GLOB '*[.e]*_*' AND LTRIM({0}, '+-') || '.' GLOB "
    "REPLACE(PRINTF('%,d', CAST(REPLACE(LTRIM({0}, '+-'), '_', '') AS INT)), ',', '_') || '[.e]*'",
    # strftime takes 30 February, and rounds to milliseconds, so the fraction of a second is added afterwards.
    microseconds="IIF(DATE(SUBSTR({0}, 1, 10), '+0\0days') = SUBSTR({0}, 1, 10), "
    "STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')), NULL) * 1000000 "
    "+ IIF(SUBSTR({0}, 20, 1) = '.', CAST(ROUND(SUBSTR({0}, 20, 7) * 1000000) AS INTEGER), 0)",
    form="nested",
    barrier=" LIMIT 1 OFFSET 0",
    bind=BOUND_BY_SUBQUERY,
    # In double quotes, a column that the table lacks would pass for a text.
    lone_name=lambda name: unbreakable("`" + name.replace("`", "``") + "`"),
    max_columns=2000,
    max_nesting=7,  # its parser has a stack of 100
)

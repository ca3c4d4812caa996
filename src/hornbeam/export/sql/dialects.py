"""What differs between databases. SQLGlot spells what it can; the templates are for exactness, which it leaves open."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.generator import Generator

from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.export.new_names import Names

UNWRITABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Dialect:
    """The strings are templates, where {0} is an operand."""

    name: str  # as SQLGlot knows it
    title: str
    exact_text: str  # a column that compares byte by byte, whatever its collation
    microseconds: str  # of a date or date-time, since 1970
    max_columns: int
    double: str = "{digits}{exponent}"  # a literal; without an exponent, most databases read it as a decimal
    has_nan: bool = True
    constants: str = "{name} ({columns}) AS (VALUES{rows})"
    comparable_text: str = "{0}"  # a literal, to compare with `exact_text`
    partition_key: str = "{0}"
    names_ignore_case: bool = True
    not_in_names: str = "\0"  # a pattern
    not_in_new_names: str = "\0"
    max_name_bytes: int = 128
    max_characters: int = 64_000_000
    max_flat: float = math.inf  # nodes times new columns, beyond which the recursive form is written
    max_recursion: int = 1 << 30  # steps of a recursive query, under default settings

    @cached_property
    def _generator(self) -> Generator:
        return Grammar.get_or_raise(self.name).generator()

    def _spelled(self, expression: exp.Expr) -> str:
        return self._generator.generate(expression, copy=False)

    def cast(self, operand: str, type: str) -> str:
        return self._spelled(exp.Cast(this=exp.var(operand), to=exp.DataType.build(type)))

    def greatest(self, operands: Sequence[str]) -> str:
        first, *others = map(exp.var, operands)
        # No operand is NULL. DuckDB's own function skips NULLs, and SQLGlot would add tests to imitate the other way.
        return self._spelled(exp.Greatest(this=first, expressions=others, ignore_nulls=self.name == "duckdb"))

    def rounded(self, operand: str) -> str:
        decimals = exp.Literal.number(0) if self.name == "tsql" else None  # which only SQL Server demands
        return self._spelled(exp.Round(this=exp.var(operand), decimals=decimals))

    def same(self, left: str, right: str) -> str:
        """Equal, or both NULL."""
        if self.name == "postgres":  # which joins on IS NOT DISTINCT FROM only by trying every pair of rows
            return f"ARRAY[{left}] = ARRAY[{right}]"
        if self.name == "sqlite":  # which knows the standard's words only from version 3.39
            return f"{left} IS {right}"
        return self._spelled(exp.NullSafeEQ(this=exp.var(left), expression=exp.var(right)))

    def nan_as_null(self, number: str) -> str:
        if self.name == "bigquery":  # where NaN does not equal itself
            return f"IF(IS_NAN({number}), NULL, {number})"
        return f"NULLIF({number}, {self._nan})" if self.has_nan else number

    @cached_property
    def _nan(self) -> str:
        return self.cast("'NaN'", "DOUBLE")

    def constant_table(self, name: str, columns: list[str], rows: list[list[str]]) -> str:
        """An entry of a WITH clause. SQLGlot drops the columns' names for SQLite, and gives MySQL a UNION a row."""
        if self.name == "bigquery":  # where the first row names the columns
            rows = [[f"{cell} AS {column}" for cell, column in zip(rows[0], columns, strict=True)], *rows[1:]]
        opening = {"mysql": "ROW", "bigquery": "STRUCT"}.get(self.name, "")
        listed = ",".join(f"\n  {opening}({', '.join(row)})" for row in rows) + "\n"
        return self.constants.format(name=name, columns=", ".join(columns), rows=listed)

    def new_name(self, names: Names, wanted: str) -> str:
        return self.quoted(names.new(re.sub(self.not_in_new_names, "_", wanted)))

    def check_length(self, n_characters: int) -> None:
        if n_characters > self.max_characters:
            raise HornbeamError(
                f"The query would pass {self.max_characters:,} characters, the limit for {self.title}. "
                "Make the tree smaller with max_leaf_nodes."
            )

    def quoted(self, name: str) -> str:
        if not name or UNWRITABLE.search(name) or re.search(self.not_in_names, name):
            raise HornbeamError(f"{self.title} cannot take the name {name!r}. Rename it.")
        return self._spelled(exp.to_identifier(name, quoted=True))

    def literal(self, value: Value) -> str:
        if isinstance(value, bool):
            return str(int(value)) if self.name == "tsql" else self._spelled(exp.Boolean(this=value))
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, int):
            return str(value)
        digits = repr(value).removesuffix(".0")
        return self.double.format(digits=digits, exponent="" if "e" in digits else "e0")

    def exact(self, number: float) -> str:
        """A double that is right to the last bit."""
        return _sqlite_double(number) if self.name == "sqlite" else self.literal(float(number))

    def _text(self, text: str) -> str:
        if UNWRITABLE.search(text):
            raise HornbeamError(f"SQL cannot hold the text {text!r}. Correct that value and fit again.")
        quoted = self._spelled(exp.Literal.string(text))
        match self.name:
            case "mysql":  # whether a backslash escapes depends on the server's mode
                return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in quoted else f"_utf8mb4{quoted}"
            case "postgres" if "\\" in text:  # and here on standard_conforming_strings
                return "E" + quoted.replace("\\", "\\\\")
            case "tsql":  # a backslash before a line break would continue the line
                return "N" + re.sub(r"\\(?=[\r\n])", r"\\' + N'", quoted)
            case "spark":
                return quoted.replace("${", r"\u0024{")
        return quoted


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


# strftime rounds to milliseconds, so the fraction of a second is cut out of the text and added afterwards.
SQLITE_MICROSECONDS = (
    "STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) * 1000000"
    " + CAST(ROUND(CAST('0' || SUBSTR({0}, 20, 7) AS REAL) * 1000000) AS INTEGER)"
)

SELECTED_VALUES = "{name} AS (SELECT * FROM (VALUES{rows}) AS v ({columns}))"

DIALECTS = {
    dialect.name: dialect
    for dialect in [
        Dialect(
            "sqlite",
            "SQLite",
            exact_text="CAST({0} AS TEXT) COLLATE BINARY",
            microseconds=SQLITE_MICROSECONDS,
            max_columns=2000,
            has_nan=False,
        ),
        Dialect(
            "duckdb",
            "DuckDB",
            exact_text='{0}::TEXT COLLATE "C"',
            microseconds="EPOCH_US({0})",
            max_columns=10_000,
        ),
        Dialect(
            "postgres",
            "PostgreSQL",
            exact_text='{0}::TEXT COLLATE "C"',
            microseconds="(EXTRACT(EPOCH FROM {0}) * 1000000)",
            max_columns=1664,
            double="{digits}::FLOAT8",
            names_ignore_case=False,
            max_name_bytes=63,
            max_flat=4000,  # its just-in-time compiler takes minutes over long CASEs, and cannot be interrupted
        ),
        Dialect(
            "mysql",
            "MySQL",
            exact_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
            microseconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})",
            max_columns=4096,
            has_nan=False,
            max_name_bytes=64,
            max_recursion=1000,
        ),
        Dialect(
            "tsql",
            "SQL Server",
            exact_text="CAST(CAST({0} AS NVARCHAR(MAX)) AS VARBINARY(MAX))",
            microseconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIMEOFFSET), CAST({0} AS DATETIMEOFFSET))",
            max_columns=4096,
            has_nan=False,
            comparable_text="CAST({0} AS VARBINARY(MAX))",
            constants=SELECTED_VALUES,
            max_recursion=100,
        ),
        Dialect(
            "bigquery",
            "BigQuery",
            exact_text="CAST(CAST({0} AS STRING) AS BYTES)",
            microseconds="UNIX_MICROS(CAST({0} AS TIMESTAMP))",
            max_columns=10_000,
            comparable_text="CAST({0} AS BYTES)",
            not_in_names=r"[\\`\n\r]",
            not_in_new_names=r"[^\w ]",
            max_characters=1_024_000,
            max_recursion=500,
            constants="{name} AS (SELECT * FROM UNNEST([{rows}]))",
            partition_key="TO_JSON_STRING({0})",  # a double cannot be one
        ),
        Dialect(
            "snowflake",
            "Snowflake",
            exact_text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
            microseconds="DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_LTZ))",
            max_columns=10_000,
            double="'{digits}'::DOUBLE",
            constants=SELECTED_VALUES,
            names_ignore_case=False,
        ),
        Dialect(
            "spark",
            "Spark",
            exact_text="CAST(CAST({0} AS STRING) AS BINARY)",
            microseconds="UNIX_MICROS(CAST({0} AS TIMESTAMP))",
            max_columns=10_000,
            comparable_text="CAST({0} AS BINARY)",
            max_recursion=100,
            not_in_names=r"\$\{",  # which Spark expands anywhere in a query
            not_in_new_names=r"\$\{",
        ),
    ]
}
OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower().replace(" ", "")
    key = OTHER_NAMES.get(key, key)
    check_choice("dialect", key, DIALECTS)
    return DIALECTS[key]

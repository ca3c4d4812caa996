"""Spark, Hive and Trino, which read numbers as Java does."""

from dataclasses import replace

from hornbeam.export.sql.templates import Dialect

JAVA_NUMBER = "CASE WHEN {is_plain} THEN CAST(REGEXP_REPLACE({0}, 'inf.*', 'Infinity') AS DOUBLE) END"
JAVA_TYPES = "'^(tinyint|smallint|int|bigint|real|float|double|decimal)'"


def _unexpanded(text: str, quoted: str) -> str:
    """Spark and Hive expand ${name} anywhere in a query."""
    return quoted.replace("${", r"\u0024{")


SPARK = Dialect(
    title="Spark",
    grammar="spark",
    string=_unexpanded,
    text_type="STRING",
    regex="{0} RLIKE {1}",
    fail="RAISE_ERROR({0})",
    text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
    is_number=f"TYPEOF({{0}}) RLIKE {JAVA_TYPES}",
    parse_number=JAVA_NUMBER,
    microseconds="UNIX_MICROS(CAST({0} AS TIMESTAMP))",
    zoned_microseconds="UNIX_MICROS(CAST({0} AS TIMESTAMP))",
    not_in_names=r"\$\{",
    not_in_new_names=r"\$\{",
    max_recursion=100,
)

HIVE = replace(
    SPARK,
    title="Hive",
    grammar="hive",
    double="{digits}D",
    probability="{0}D",
    concat="CONCAT({0}, {1})",
    nan_as_null="IF(CAST({0} AS STRING) = 'NaN', NULL, {0})",
    fail="CAST(ASSERT_TRUE({0} IS NULL) AS {1})",
    text="CAST({0} AS STRING)",
    microseconds="((DATEDIFF(SUBSTR({0}, 1, 10), '1970-01-01') * 1440D + NVL(CAST(SUBSTR({0}, 12, 2) AS INT), 0) * 60 "
    "+ NVL(CAST(SUBSTR({0}, 15, 2) AS INT), 0)) * 60000000 + ROUND(NVL(CAST(SUBSTR({0}, 18) AS DOUBLE), 0) * 1000000))",
    zoned_microseconds="",
    step="LATERAL VIEW INLINE(ARRAY(STRUCT({values}\n))) {name} AS {columns}",
    constants="{name} AS (SELECT INLINE(ARRAY({rows}\n)) AS ({columns}))",
    row="STRUCT({cells})",
    not_in_names=r"\$\{|[.:]",
    not_in_new_names=r"\$\{|[.:]",
    max_recursion=0,
)

_TRINO_DIGITS = "IF({0} IS NOT NULL, FORMAT('%s', {0}))"  # a cast keeps only seven digits of a REAL
_TRINO_MICROSECONDS = "ROUND(TO_UNIXTIME(CAST(REGEXP_REPLACE({0}, '(?<=[0-9])T', '\0'){zone} AS {type})) * 1e6)"

TRINO = Dialect(
    title="Trino",
    grammar="trino",
    nan_as_null="IF(IS_NAN({0}), NULL, {0})",
    fail="CAST(FAIL({0}) AS {1})",
    full_text=_TRINO_DIGITS,
    number=f"CAST({_TRINO_DIGITS} AS DOUBLE)",
    is_number=f"REGEXP_LIKE(TYPEOF({{0}}), {JAVA_TYPES})",
    parse_number=JAVA_NUMBER,
    microseconds=_TRINO_MICROSECONDS.format("{0}", zone=" || '\0UTC'", type="TIMESTAMP(6) WITH TIME ZONE"),
    zoned_microseconds=_TRINO_MICROSECONDS.format("{0}", zone="", type="TIMESTAMP(6) WITH TIME ZONE"),
    max_characters=1_000_000,
    max_recursion=10,
)

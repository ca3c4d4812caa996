"""Single options that several commands take."""

from typing import Annotated, Any

from hornbeam.cli.options.declaring import Option, Section
from hornbeam.language import Lang

Output = Annotated[str | None, Option("Write to this file.", "FILE", names=("-o", "--output"))]
Node = Annotated[int | None, Option("A node, by the number that `hornbeam show` prints.", "N", min=0)]
Levels = Annotated[int | None, Option("Show only so many levels.", "N", min=0)]

Dialect = Annotated[
    str | None,
    Option(
        "sqlite, duckdb, postgres, mysql, mariadb, tsql, oracle, bigquery, snowflake, spark, trino or hive. "
        "Default: duckdb.",
        "NAME",
        Section.SQL,
    ),
]
SqlTable = Annotated[str | None, Option("The table that the query scores. Default: data.", "NAME", Section.SQL)]

Seed = Annotated[
    int,
    Option(
        "Seeds the folds, the held-out rows and any random draws.",
        "N",
        Section.GENERAL,
        names=("--seed", "--random-state"),
        min=0,
    ),
]
Threads = Annotated[int | None, Option("How many threads to use. Default: all cores.", "N", Section.GENERAL)]
Language = Annotated[
    Lang | None,
    Option("The language of what is printed or drawn. Default: HORNBEAM_LANG, or else en.", section=Section.GENERAL),
]


def given(**options: object) -> dict[str, Any]:
    """Those that were typed, so that the others keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}

"""The SELECT: its table, and the name and expression of each new column."""

import csv
import re
from typing import Any

from hornbeam.errors import HornbeamError
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.new_names import Names, output_names
from hornbeam.export.sql.cases import Cases
from hornbeam.export.sql.dialects import Dialect, dialect_named
from hornbeam.export.sql.predicates import Predicates, as_model_sees
from hornbeam.export.sql.walk import Walk
from hornbeam.export.value_types import as_one_type


def to_sql(model: Any, table: str = "data", dialect: str = "duckdb", *, prefix: str = "") -> str:
    """One SELECT that returns the table's columns, then `prediction`, each class's probability and `leaf`.

    `table` may be "schema.table". `dialect` is "sqlite", "duckdb", "postgres", "mysql", "tsql" (SQL Server),
    "bigquery", "snowflake" or "spark". `prefix` goes before the names of the new columns.
    """
    order, database = BranchOrder(model), dialect_named(dialect)
    _check_columns(order, database)
    *folders, name = (database.quoted(part) for part in _name_parts(table))
    source = f"{'.'.join(folders)}.{name} AS {name}" if folders else name
    schema = order.tree.schema
    labels = [database.literal(label) for label in as_one_type(schema.classes or (), schema.target).values()]
    taken = Names([*schema.names, schema.target], database.max_name_bytes)
    new_names = [database.new_name(taken, prefix + output) for output in output_names(schema)]
    if order.is_fractional or _is_too_large_for_cases(order, database, len(new_names)):
        query = Walk(order, database, name, source, new_names).query(labels)
    else:
        columns = {feature.name: as_model_sees(database, name, feature) for feature in order.features}
        outputs = Cases(order, Predicates(database, columns, order.features)).outputs(labels)
        selected = "".join(f",\n  {output} AS {new}" for output, new in zip(outputs, new_names, strict=True))
        query = f"SELECT\n  {name}.*{selected}\nFROM {source}\n"
    database.check_length(len(query))
    return query


def _is_too_large_for_cases(order: BranchOrder, dialect: Dialect, n_outputs: int) -> bool:
    return bool(order.features) and order.tree.n_nodes * n_outputs > dialect.max_flat


def _name_parts(table: str) -> list[str]:
    """Dots divide a name, except inside double quotes."""
    if not isinstance(table, str) or not table or re.search("[\r\n\0]", table):
        raise HornbeamError(f"table must be the name of a table, not {table!r}.")
    return next(csv.reader([table], delimiter="."))


def _check_columns(order: BranchOrder, dialect: Dialect) -> None:
    schema = order.tree.schema
    n_columns = len(order.features) + len(schema.classes or ()) + 2
    if n_columns > dialect.max_columns:
        raise HornbeamError(
            f"With a column for each class, the query would return at least {n_columns:,} columns, and "
            f"{dialect.title} allows {dialect.max_columns:,}. Merge rare classes, or export to Python or ONNX."
        )

    def as_known(name: str) -> str | bytes:
        return name.lower() if dialect.names_ignore_case else name.encode()[: dialect.max_name_bytes]

    first_named: dict[str | bytes, str] = {}
    used = {feature.name for feature in order.features}
    for name in schema.names:
        other = first_named.setdefault(as_known(name), name)
        if other != name and used & {name, other}:
            raise HornbeamError(
                f"{dialect.title} cannot tell the columns {other!r} and {name!r} apart. Rename one and fit again."
            )

"""The SELECT: its table, its heading, its new columns and the table of the leaves."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from hornbeam.annotations import DialectName, Model
from hornbeam.data.new_names import Names, output_names
from hornbeam.data.schema import Feature
from hornbeam.errors import HornbeamError
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.sql.cases import tree_case
from hornbeam.export.sql.dialects import dialect_named
from hornbeam.export.sql.predicates import Predicates
from hornbeam.export.sql.preparation import FORMS, Preparation, ScoredTable
from hornbeam.export.sql.templates import Dialect
from hornbeam.export.sql.walk import Walk
from hornbeam.export.sql.wrapping import finished, for_a_comment
from hornbeam.export.value_types import as_one_type

FILE = re.compile(r".+\.((?P<delimited>csv|tsv)|parquet|json|jsonl|ndjson)(\.gz|\.zst)?", re.IGNORECASE)


def to_sql(model: Model, table: str = "data", dialect: DialectName = "duckdb", *, prefix: str = "") -> str:
    """One SELECT that returns the table's columns, then `prediction`, each class's probability and `leaf`.

    `table` may be "schema.table", or in DuckDB a file such as "loans.csv". `dialect` is "sqlite", "duckdb", "postgres",
    "mysql", "mariadb", "tsql" (SQL Server), "oracle", "bigquery", "snowflake", "spark", "trino" or "hive". `prefix`
    goes before the names of the new columns.
    """
    order, database = BranchOrder(model), dialect_named(dialect)
    _check_columns(order, database)
    schema = order.tree.schema
    labels = [database.literal(label) for label in as_one_type(schema.classes or (), schema.target).values()]
    taken = Names([*schema.names, schema.target], database.max_name_bytes)
    new_names = [database.new_name(taken, prefix + output) for output in output_names(schema)]
    inputs = FORMS[database.form](database, scored_table(table, database, order.features), order, new_names)
    if order.is_fractional or (order.features and order.tree.n_nodes > database.max_flat):
        body = Walk(order, inputs, new_names).query(labels)
    else:
        body = _one_leaf_a_row(order, inputs, new_names, labels)
    query = finished(_heading(order, database) + body)
    database.check_length(len(query))
    database.check_terms(query)
    return query


def _heading(order: BranchOrder, dialect: Dialect) -> str:
    tree = order.tree
    target = for_a_comment(tree.schema.target)[:60]
    algorithm = tree.settings.algorithm.upper().replace("C45", "C4.5")
    return (
        f'-- A decision tree that predicts "{target}", for {dialect.title}.\n'
        f"-- {algorithm} by hornbeam. Leaves: {tree.n_leaves:,}. Depth: {tree.depth:,}.\n"
    )


def _one_leaf_a_row(order: BranchOrder, inputs: Preparation, new_names: list[str], labels: list[str]) -> str:
    tree, dialect = order.tree, inputs.dialect
    dialect.check_length(3 * tree.n_leaves * len(new_names))
    leaf = inputs.leaf(lambda columns: tree_case(order, Predicates(dialect, columns, order.features)))
    rows: list[list[str]] = []
    for node in np.flatnonzero(tree.is_leaf).tolist():
        values = map(
            dialect.probability.format if labels and rows else dialect.literal, tree.shown_values[node].tolist()
        )
        rows.append([str(node), *([labels[tree.labels[node]]] if labels else []), *values])
    name = inputs.table_name("leaves")
    leaves = "-- The leaves.\n" + dialect.constant_table(name, [new_names[-1], *new_names[:-1]], rows)
    entries = ",\n".join([*inputs.entries, leaves])
    join = dialect.join.format(name, f"{name}.{new_names[-1]} = {leaf}")
    return (
        f"WITH\n{entries}\n"
        f"SELECT {inputs.own}.*, {', '.join(f'{name}.{new}' for new in order.listed(new_names))}\n"
        f"FROM {inputs.rows}\n"
        f"{join}{inputs.order}\n"
    )


def scored_table(table: str, dialect: Dialect, features: Sequence[Feature] = ()) -> ScoredTable:
    if not isinstance(table, str) or not table or re.search("[\r\n\0]", table):
        raise HornbeamError(f"table must be the name of a table, not {table!r}.")
    if dialect.file and (file := FILE.fullmatch(table)):
        kept = [f"{dialect.literal(feature.name)}: 'VARCHAR'" for feature in features if _may_be_misread(feature)]
        types = dialect.text_columns.format(", ".join(kept)) if kept else ""
        template = dialect.delimited_file if file["delimited"] else dialect.file
        return ScoredTable(template.format(dialect.literal(table), types), "", table)
    parts = next(csv.reader([table], delimiter="."))  # dots divide a name, except inside double quotes
    *folders, name = map(dialect.quoted, parts)
    return ScoredTable(f"{'.'.join(folders)}.{name} {name}" if folders else name, name, parts[-1])


def _may_be_misread(feature: Feature) -> bool:
    """Whether a reader that guesses types could take 01/02/03 for the wrong day, or 1.000 and 1.0 for 1."""
    spelling = feature.spelling
    has_codes = any(isinstance(category, str) and category[:1].isdigit() for category in feature.categories)
    return feature.kind == "date" or spelling.whole or spelling.decimal != "." or has_codes


def _check_columns(order: BranchOrder, dialect: Dialect) -> None:
    schema = order.tree.schema
    n_columns = len(order.features) + len(schema.classes or ()) + 2
    if n_columns > dialect.max_columns:
        raise HornbeamError(
            f"With a column for each class, the query would return at least {n_columns:,} columns, and "
            f"{dialect.title} allows {dialect.max_columns:,}. Merge rare classes, or export to Python or ONNX."
        )
    dialect.check_names(schema.names, {feature.name for feature in order.features})

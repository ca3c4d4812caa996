"""What differs between databases: each fills in the templates of a `Dialect`."""

from hornbeam.errors import check_choice
from hornbeam.export.sql.dialects.bigquery import BIGQUERY
from hornbeam.export.sql.dialects.duck_db import DUCKDB
from hornbeam.export.sql.dialects.mysql import MARIADB, MYSQL
from hornbeam.export.sql.dialects.oracle import ORACLE
from hornbeam.export.sql.dialects.postgres import POSTGRES
from hornbeam.export.sql.dialects.snowflake import SNOWFLAKE
from hornbeam.export.sql.dialects.spark_hive_trino import HIVE, SPARK, TRINO
from hornbeam.export.sql.dialects.sql_server import TSQL
from hornbeam.export.sql.dialects.sqlite import SQLITE
from hornbeam.export.sql.templates import Dialect

DIALECTS = {
    "sqlite": SQLITE,
    "duckdb": DUCKDB,
    "postgres": POSTGRES,
    "mysql": MYSQL,
    "mariadb": MARIADB,
    "tsql": TSQL,
    "oracle": ORACLE,
    "bigquery": BIGQUERY,
    "snowflake": SNOWFLAKE,
    "spark": SPARK,
    "trino": TRINO,
    "hive": HIVE,
}
OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower().replace(" ", "")
    key = OTHER_NAMES.get(key, key)
    check_choice("dialect", key, DIALECTS)
    return DIALECTS[key]

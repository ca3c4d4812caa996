"""BigQuery."""

from hornbeam.export.sql.templates import Dialect

BIGQUERY = Dialect(
    title="BigQuery",
    grammar="bigquery",
    double_type="FLOAT64",
    text_type="STRING",
    nan_as_null="IF(IS_NAN({0}), NULL, {0})",  # NaN does not equal itself
    regex="REGEXP_CONTAINS({0}, {1})",
    fail="ERROR({0})",
    text="COLLATE(CAST({0} AS STRING), '')",
    is_number="REGEXP_CONTAINS(TYPEOF({0}), 'INT|FLOAT|NUMERIC')",
    number="CAST({0} AS FLOAT64)",
    microseconds="UNIX_MICROS(SAFE_CAST({0} AS TIMESTAMP))",
    zoned_microseconds="UNIX_MICROS(SAFE_CAST({0} AS TIMESTAMP))",
    step="CROSS JOIN UNNEST([STRUCT({selected}\n)]) {name}",
    constants="{name} AS (SELECT * FROM UNNEST([{rows}\n]))",
    row="STRUCT({cells})",
    first_row="STRUCT({named})",
    column_list="",
    join="JOIN {0} ON {1}",  # an outer one wants a plain equality
    partition_key="TO_JSON_STRING({0})",  # a double cannot be one
    not_in_names=r"[\\`\n\r]",
    not_in_new_names=r"[^\w ]",
    max_characters=1_024_000,
    max_recursion=500,
)

"""Snowflake."""

from hornbeam.export.sql.templates import SELECTED_VALUES, WIDE_SPACES, Dialect

_SNOWFLAKE_TYPE = "TYPEOF(TO_VARIANT({0}))"
_SNOWFLAKE_MICROSECONDS = "DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_TZ))"
_ISO = "'YYYY-MM-DD\0HH24:MI:SS.FF6'"

SNOWFLAKE = Dialect(
    title="Snowflake",
    grammar="snowflake",
    double="'{digits}'::DOUBLE",
    regex="REGEXP_INSTR({0}, {1}) > 0",
    odd_pattern="  |[[:cntrl:]{0}]",
    is_odd="REGEXP_INSTR({0}, {1} || '|[" + WIDE_SPACES.replace("\\", "\\u") + "]') > 0",
    text="COLLATE(CAST({0} AS VARCHAR), '')",
    full_text=f"COLLATE(IFF({_SNOWFLAKE_TYPE} = 'DOUBLE', TO_JSON(TO_VARIANT({{0}})), CAST({{0}} AS VARCHAR)), '')",
    date_text=f"COLLATE(CASE WHEN {_SNOWFLAKE_TYPE} = 'VARCHAR' THEN CAST({{0}} AS VARCHAR) "
    f"WHEN {_SNOWFLAKE_TYPE} IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ') "
    f"THEN TO_VARCHAR(CONVERT_TIMEZONE('UTC', CAST({{0}} AS TIMESTAMP_TZ)), {_ISO}) "
    f"ELSE TO_VARCHAR(CAST({{0}} AS TIMESTAMP_NTZ), {_ISO}) END, '')",
    is_number=f"{_SNOWFLAKE_TYPE} IN ('INTEGER', 'DECIMAL', 'DOUBLE')",
    number="CAST({0} AS DOUBLE)",
    microseconds=_SNOWFLAKE_MICROSECONDS,
    zoned_microseconds=_SNOWFLAKE_MICROSECONDS,
    step=", LATERAL (SELECT{selected}\n) {name}",
    join=", {0} WHERE {1}",  # it refuses a lateral view on the left of a JOIN
    constants=SELECTED_VALUES,
    names_ignore_case=False,
)

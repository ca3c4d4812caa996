"""DuckDB."""

from hornbeam.export.sql.templates import Dialect

DUCKDB = Dialect(
    title="DuckDB",
    grammar="duckdb",
    text_type="TEXT",
    cast="{0}::{1}",
    nan_as_null="NULLIF({0}, 'NaN')",
    regex="REGEXP_MATCHES({0}, {1})",
    fail="ERROR({0})",
    text='{0}::TEXT COLLATE "C"',
    number_text="{0}::TEXT",
    is_number="CAN_CAST_IMPLICITLY({0}, 0::DOUBLE)",
    is_double="TYPEOF({0}) IN ('DOUBLE', 'BIGINT')",
    parse_number="TRY_CAST(REGEXP_REPLACE({0}, '_|nan', '?') AS DOUBLE)",
    is_guessed_date="TYPEOF({0}) SIMILAR TO 'DATE|TIMESTAMP.*'",
    microseconds="EPOCH_US(TRY_CAST({0} AS TIMESTAMP))",
    zoned_microseconds="EPOCH_US(TRY_CAST({0} AS TIMESTAMPTZ))",
    form="chained",
    whole_row="STRUCT_PACK(*COLUMNS(*))",
    unpacked="{0}",
    file="{0}",
    # Left to guess, it strips 'single quotes' and drops a row that starts with #N/A.
    delimited_file="READ_CSV({0}, quote = '\"', comment = ''{1})",
    text_columns=", types = {{{0}}}",
    bind="LIST_TRANSFORM([{value}], LAMBDA {name}: {body})[1]",
    choice="[{labels}][LIST_POSITION([{scores}], {highest})]",  # CASE would copy its operand for each class
)

"""PostgreSQL."""

from hornbeam.export.sql.templates import BOUND_BY_SUBQUERY, WIDE_SPACES, Dialect

POSTGRES = Dialect(
    title="PostgreSQL",
    grammar="postgres",
    double="{digits}::FLOAT8",
    # Whether a backslash escapes depends on standard_conforming_strings.
    string=lambda text, quoted: "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted,
    double_type="FLOAT8",
    text_type="TEXT",
    cast="{0}::{1}",
    same="ARRAY[{0}] = ARRAY[{1}]",  # it joins on IS NOT DISTINCT FROM only by trying every pair of rows
    nan_as_null="NULLIF({0}, 'NaN')",
    regex="{0} ~ {1}",
    odd_pattern="  |[[:cntrl:]" + WIDE_SPACES.replace("\\", "\\u") + "{0}]",
    fail="({0})::INT::{1}",
    text='{0}::TEXT COLLATE "C"',
    number_text="{0}::TEXT",
    date_text="""(TO_JSON({0}) #>> '{{}}') COLLATE "C\"""",  # whatever the DateStyle
    lowers_unicode=False,
    is_number="PG_TYPEOF({0})::TEXT ~ '^(smallint|integer|bigint|real|double|numeric)'",
    is_double="PG_TYPEOF({0}) = 'float8'::REGTYPE",
    # The cast refuses all that is no number, but for hexadecimals and NaNs.
    read_number="COALESCE(SUBSTRING({0} FROM '^[-+.0-9einfty]+$'), {1})::FLOAT8",
    microseconds="(EXTRACT(EPOCH FROM {0}::TIMESTAMP) * 1000000)",
    zoned_microseconds="(EXTRACT(EPOCH FROM {0}::TIMESTAMPTZ) * 1000000)",
    form="chained",
    whole_row="COALESCE({0}.*)",
    unpacked="({0})",
    barrier=" OFFSET 0",
    bind=BOUND_BY_SUBQUERY,
    names_ignore_case=False,
    max_name_bytes=63,
    max_columns=1664,
    max_flat=4000,  # its just-in-time compiler takes minutes over long CASEs, and cannot be interrupted
)

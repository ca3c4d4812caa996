"""Oracle."""

from hornbeam.export.sql.templates import WIDE_SPACES, Dialect

_ORACLE_TYPE = "REGEXP_SUBSTR(DUMP({0}), '[0-9]+')"  # 1 and 96 are text, 2 is NUMBER, 100 and 101 are floats
_ZONED_TYPES = "'181', '188', '231'"  # Any other time would take on the session's zone if it were converted.
_ISO = "'YYYY-MM-DD\0HH24:MI:SS.FF6'"

ORACLE = Dialect(
    title="Oracle",
    grammar="oracle",
    double="{digits}d",
    booleans=("0", "1"),
    double_type="BINARY_DOUBLE",
    text_type="VARCHAR2(4000)",
    same="DECODE({0}, {1}, 1, 0) = 1",
    nan_as_null="NANVL({0}, NULL)",
    regex="REGEXP_LIKE({0}, {1}, 'c')",
    odd_pattern="  |[[:cntrl:]{0}]",
    is_odd="REGEXP_LIKE({0}, {1} || '|[' || TO_CHAR(UNISTR('" + WIDE_SPACES + "')) || ']', 'c')",
    text="TO_CHAR({0})",
    has_empty_text=False,
    date_text=f"CASE WHEN {_ORACLE_TYPE} IN ('1', '96') THEN TO_CHAR({{0}}) "
    f"WHEN {_ORACLE_TYPE} IN ({_ZONED_TYPES}) "
    f"THEN TO_CHAR(SYS_EXTRACT_UTC(CAST({{0}} AS TIMESTAMP WITH TIME ZONE)), {_ISO}) "
    f"ELSE TO_CHAR(CAST({{0}} AS TIMESTAMP), {_ISO}) END",
    is_number=f"{_ORACLE_TYPE} IN ('2', '100', '101')",
    number=f"CASE WHEN {_ORACLE_TYPE} = '100' THEN {{fail}} ELSE TO_BINARY_DOUBLE({{0}}) END",
    microseconds="((TO_DATE(SUBSTR({0}, 1, 10), 'YYYY-MM-DD') - DATE '1970-01-01') * 86400000000 "
    "+ NVL(SUBSTR({0}, 12, 2), '0') * 3600000000 + NVL(SUBSTR({0}, 15, 2), '0') * 60000000 "
    "+ NVL(SUBSTR({0}, 18, 2), '0') * 1000000 + NVL(RPAD(SUBSTR({0}, 21), 6, '0'), '0'))",
    step="CROSS APPLY (SELECT /*+\0NO_MERGE\0*/{selected}\nFROM DUAL) {name}",
    constants="{name} ({columns}) AS ({rows}\n)",
    row="UNION ALL SELECT {cells} FROM DUAL",
    first_row="SELECT {cells} FROM DUAL",
    row_separator="",
    recursive="WITH",
    names_ignore_case=False,
    not_in_names='"',
    not_in_new_names='"',
    max_columns=1000,
    max_list=1000,
    max_class=100,  # a pattern may have 512 bytes
)

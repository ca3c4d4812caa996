"""SQL Server."""

import re

from hornbeam.export.sql.templates import SELECTED_VALUES, Dialect

_TSQL_TYPE = "CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME)"
_TSQL_MICROSECONDS = "DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIMEOFFSET), TRY_CAST({0} AS DATETIMEOFFSET))"

TSQL = Dialect(
    title="SQL Server",
    grammar="tsql",
    encoding="utf-8-sig",  # without the mark, its tools read a file in the system's code page
    booleans=("0", "1"),
    # A backslash before a line break would continue the line.
    string=lambda text, quoted: "N" + re.sub(r"\\(?=[\r\n])", r"\\' + N'", quoted),
    double_type="FLOAT",
    text_type="NVARCHAR(4000)",
    concat="{0} + {1}",
    substring="SUBSTRING({0}, {1}, {2})",
    length="LEN({0})",
    trim="LTRIM(RTRIM({0}))",
    rounded="ROUND({0}, 0)",
    nan_as_null="{0}",
    regex="",
    like="{0} LIKE {1}",
    wildcard="%",
    odd_pattern="{0}]%",
    is_odd="{0} LIKE N'%\0\0%' OR {0} LIKE N'%[' + NCHAR(1) + N'-' + NCHAR(31) + NCHAR(133) + NCHAR(160) + NCHAR(5760) "
    "+ NCHAR(8192) + N'-' + NCHAR(8202) + NCHAR(8232) + NCHAR(8233) + NCHAR(8239) + NCHAR(8287) + NCHAR(12288) + {1}",
    text="CONVERT(NVARCHAR(4000), {0}, 126) COLLATE Latin1_General_100_BIN2",
    full_text="CONVERT(NVARCHAR(4000), {0}, 3) COLLATE Latin1_General_100_BIN2",
    padded_text="CAST({0} AS VARBINARY(8000))",
    is_number=f"{_TSQL_TYPE} NOT LIKE '%char'",
    number=f"IIF({_TSQL_TYPE} = 'real', {{fail}}, CAST({{0}} AS FLOAT))",
    parse_number="IIF({0} LIKE '%[0-9]%' AND {0} NOT LIKE '%[^-+.0-9e]%', TRY_CAST({0} AS FLOAT), NULL)",
    microseconds=_TSQL_MICROSECONDS,
    step="CROSS APPLY (SELECT TOP (1){selected}\n) {name}",
    constants=SELECTED_VALUES,
    recursive="WITH",
    max_columns=4096,
    max_terms=65_535,  # error 8632
    max_nesting=7,  # of ten, which leaves room for a surrogate's CASE
    max_recursion=100,
)

"""MySQL and MariaDB."""

from dataclasses import replace

from hornbeam.export.sql.templates import Dialect


def _mysql_string(text: str, quoted: str) -> str:
    """Whether a backslash escapes depends on the server's mode, and other text on the connection's character set."""
    if "\\" in quoted:
        return f"_utf8mb4 X'{text.encode().hex()}'"
    return quoted if text.isascii() else f"_utf8mb4{quoted}"


# A FLOAT prints six digits. If they do not give it back, more are tried.
_ROUNDED = [f"ROUND({{0}} + 0e0, {places} - FLOOR(LOG10(ABS({{0}}))))" for places in (6, 7, 8)]
MYSQL_NUMBER = (
    "CASE WHEN {0} + 0e0 = CONCAT({0}) OR {0} + 0e0 = CAST(CONCAT({0}) AS FLOAT) THEN CONCAT({0}) + 0e0"
    + "".join(f"\n  WHEN {{0}} + 0e0 = CAST({number} AS FLOAT) THEN {number}" for number in _ROUNDED[:-1])
    + f"\n  ELSE {_ROUNDED[-1]} END"
)

MYSQL = Dialect(  # which runs on MariaDB too
    title="MySQL",
    grammar="mysql",
    string=_mysql_string,
    text_type="CHAR",
    concat="CONCAT({0}, {1})",
    length="CHAR_LENGTH({0})",
    same="{0} <=> {1}",
    nan_as_null="{0}",
    regex="{0} REGEXP {1}",
    odd_pattern="(?! )[[:space:]]|  |[[:cntrl:]{0}]",
    fail="~0 + LENGTH({0})",  # the message of an overflow quotes the expression
    text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
    full_text="CONVERT(IF(COERCIBILITY({0}) < 5 OR {0} = CONCAT({0}), CONCAT({0}), "
    f"{MYSQL_NUMBER}) USING utf8mb4) COLLATE utf8mb4_bin",
    padded_text="CAST({0} AS BINARY)",
    is_number="COERCIBILITY({0}) > 4",
    number=MYSQL_NUMBER,
    microseconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})",
    step="CROSS JOIN JSON_TABLE(JSON_ARRAY({values}\n), '$' COLUMNS ({declared}\n)) {name}",  # MariaDB has no LATERAL
    step_types=("TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "DOUBLE"),
    constants="{name} ({columns}) AS ({rows}\n)",
    row="UNION ALL SELECT {cells}",
    first_row="SELECT {named}",
    row_separator="",
    text_key="LEFT({0}, {1})",  # a long text cannot be indexed
    not_in_names="[\U00010000-\U0010ffff]",
    not_in_new_names="[\U00010000-\U0010ffff]",
    max_name_bytes=64,
    max_columns=4096,
    max_recursion=1000,
)

MARIADB = replace(MYSQL, title="MariaDB", constants=Dialect.constants, row=Dialect.row, first_row="", row_separator=",")

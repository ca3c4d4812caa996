"""What a database must say about itself. SQLGlot spells what it can; templates are for what it leaves open."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.generator import Generator
from sqlglot.tokens import TokenType

from hornbeam.data.new_names import Names
from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError
from hornbeam.export.sql.wrapping import block, unbreakable

UNWRITABLE = re.compile("[\0\ud800-\udfff]")
SMALLER_TREE = "Make the tree smaller with max_leaf_nodes."
TERMS = {TokenType.VAR, TokenType.IDENTIFIER, TokenType.NUMBER, TokenType.STRING, TokenType.NATIONAL_STRING}

# Templates that several dialects share.
SELECTED_VALUES = "{name} AS (SELECT * FROM (VALUES{rows}\n) AS v ({columns}))"
BOUND_BY_SUBQUERY = "(SELECT {body} FROM (SELECT {value} AS {name} LIMIT 1 OFFSET 0) AS {name})"
# The white space beyond ASCII, for patterns that have no class for it.
WIDE_SPACES = r"\0085\00A0\1680\2000-\200A\2028\2029\202F\205F\3000"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The strings are templates, where {0} is an operand. A space inside a template's quotes is written \\0."""

    title: str
    grammar: str  # as SQLGlot knows it
    encoding: str = "utf-8"  # of a file that holds the query

    # Constants and operators
    double: str = "{digits}{exponent}"  # without an exponent, most databases read a decimal
    probability: str = "{0}"  # in a column that its first row has made one of doubles
    exact_double: Callable[[float], str] | None = None  # where `double` may be a bit off
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    string: Callable[[str, str], str] = lambda text, quoted: quoted  # mends how SQLGlot quoted a text
    double_type: str = "DOUBLE"
    text_type: str = "VARCHAR"
    cast: str = "CAST({0} AS {1})"
    concat: str = "{0} || {1}"
    substring: str = "SUBSTR({0}, {1}, {2})"
    length: str = "LENGTH({0})"
    trim: str = "TRIM({0})"
    rounded: str = "ROUND({0})"
    greatest: str = "GREATEST({0})"
    same: str = "{0} IS NOT DISTINCT FROM {1}"
    nan_as_null: str = "NULLIF({0}, CAST('NaN' AS DOUBLE))"

    # Patterns. A shape is made of characters, classes such as [0-9], and * for any run of characters.
    regex: str = "REGEXP_LIKE({0}, {1})"  # finds a pattern anywhere; empty if the database has none
    like: str = ""  # what matches a shape in its place
    wildcard: str = "*"  # in `like`
    odd_pattern: str = r"[^\P{{Z}} ]|  |[\p{{Cc}}{0}]"  # finds odd spacing, or one of the characters {0}
    is_odd: str = ""  # given that pattern as {1}; by default, `regex`

    # Reading a column of any type
    fail: str = "CAST(CAST({0} AS INT) AS {1})"  # stops the query with the message {0}; its type is {1}
    text: str = "CAST({0} AS VARCHAR)"  # whose comparisons heed case and accents, whatever the collation
    number_text: str = ""  # where a number needs less
    full_text: str = ""  # where `text` drops digits of a number
    date_text: str = ""  # where `text` may not write a date as ISO 8601 does
    padded_text: str = "{0}"  # a text whose comparisons also heed its last spaces
    lowers_unicode: bool = True
    has_empty_text: bool = True  # or '' is NULL
    is_number: str  # by its type
    is_double: str = ""  # a type that need not go by way of its text
    number: str = ""  # a typed number, a 32-bit one as its shortest decimal; empty where `text` gives just that
    parse_number: str = "CASE WHEN {is_plain} THEN {cast} END"  # lower-case text; NULL unless it is a plain number
    parses_any_cell: bool = False  # whether that also takes a typed number, or text with padding and capitals
    read_number: str = ""  # a short way to parse the text {0}, or else stop the query with the message {1}
    is_grouped: str = ""  # whether each _ stands between thousands, if there is no `regex`
    is_guessed_date: str = ""  # a typed date, if the database's reader of files guesses the order of its parts
    microseconds: str  # since 1970, of ISO text without a zone
    zoned_microseconds: str = ""  # and with one

    # The shape of the query. See preparation.py.
    form: Literal["chained", "lateral", "nested"] = "lateral"
    step: str = "CROSS JOIN LATERAL (SELECT{selected}\n) {name}"
    step_types: tuple[str, str] = ("", "")  # of text and of a number, if `step` must declare them
    whole_row: str = ""  # the table's row as one value
    unpacked: str = ""  # that value, before a dot
    barrier: str = ""  # keeps a step's expressions from being copied into each test
    file: str = ""  # how FROM names a file
    delimited_file: str = ""  # and a CSV file, with `text_columns` or nothing as {1}
    text_columns: str = ""  # keeps the columns {0} of that file as text
    join: str = "LEFT JOIN {0} ON {1}"  # of a table in which each row finds one match
    constants: str = "{name} ({columns}) AS (VALUES{rows}\n)"
    row: str = "({cells})"
    first_row: str = ""  # if it differs
    row_separator: str = ","

    # A condition that stands alone. See where.py.
    bind: str = ""  # the expression {body}, in which {name} stands for {value}
    lone_name: Callable[[str], str] | None = None  # a column without its table, if `quoted` will not do

    # The recursive form
    recursive: str = "WITH RECURSIVE"
    column_list: str = " ({0})"
    text_key: str = "{0}"  # for a join, where the first {1} characters are enough
    partition_key: str = "{0}"
    choice: str = "CASE {highest} {whens} END"

    # Names and limits
    names_ignore_case: bool = True
    not_in_names: str = "\0"  # a pattern
    not_in_new_names: str = "\0"
    max_name_bytes: int = 128
    max_columns: int = 10_000
    max_characters: int = 64_000_000
    max_terms: float = math.inf  # names and constants
    max_list: int = 1 << 30  # values after one IN
    max_class: int = 1 << 30  # characters in one class of a pattern
    max_nesting: int = 20  # of the tree's CASEs; deeper levels are written out flat
    max_flat: float = math.inf  # nodes, beyond which the recursive form is written
    max_recursion: int = 1 << 30  # steps of a recursive query, under default settings

    @cached_property
    def _generator(self) -> Generator:
        return Grammar.get_or_raise(self.grammar).generator()

    @property
    def has_nan(self) -> bool:
        return self.nan_as_null != "{0}"

    def as_double(self, operand: str) -> str:
        return self.cast.format(operand, self.double_type)

    def joined(self, first: str, *others: str) -> str:
        for other in others:
            first = self.concat.format(first, other)
        return first

    def among(self, operand: str, values: Iterable[str], negated: bool = False) -> str:
        listed = list(values)
        if len(listed) == 1:
            return f"{operand} {'<>' if negated else '='} {listed[0]}"
        lists = [", ".join(listed[start : start + self.max_list]) for start in range(0, len(listed), self.max_list)]
        if negated:
            return " AND ".join(f"{operand} NOT IN ({each})" for each in lists)
        return any_of([f"{operand} IN ({each})" for each in lists])

    def finds(self, text: str, pattern: str) -> str:
        return self.regex.format(text, self.literal(pattern))

    def fits(self, text: str, shape: str) -> str:
        if self.regex:
            return self.finds(text, f"^{shape}$".replace("*", ".*"))
        return self.like.format(text, self.literal(shape.replace("*", self.wildcard)))

    def constant_table(self, name: str, columns: list[str], rows: list[list[str]]) -> str:
        """An entry of a WITH clause."""
        named = ", ".join(f"{cell} AS {column}" for cell, column in zip(rows[0], columns, strict=True))
        first = (self.first_row or self.row).format(cells=", ".join(rows[0]), named=named)
        listed = block([first, *(self.row.format(cells=", ".join(row)) for row in rows[1:])], self.row_separator)
        return self.constants.format(name=name, columns=", ".join(columns), rows=listed)

    def new_name(self, names: Names, wanted: str) -> str:
        return self.quoted(names.new(re.sub(self.not_in_new_names, "_", wanted)))

    def check_length(self, n_characters: int) -> None:
        if n_characters > self.max_characters:
            raise HornbeamError(
                f"The query would pass {self.max_characters:,} characters, the limit for {self.title}. {SMALLER_TREE}"
            )

    def check_names(self, names: Iterable[str], used: set[str]) -> None:
        """Of the table's columns."""
        first_named: dict[str | bytes, str] = {}
        for name in names:
            as_known = name.lower() if self.names_ignore_case else name.encode()[: self.max_name_bytes]
            other = first_named.setdefault(as_known, name)
            if other != name and used & {name, other}:
                raise HornbeamError(
                    f"{self.title} cannot tell the columns {other!r} and {name!r} apart. Rename one and fit again."
                )

    def check_terms(self, query: str) -> None:
        if len(query) > self.max_terms:
            tokens = Grammar.get_or_raise(self.grammar).tokenize(query)
            if (n_terms := sum(token.token_type in TERMS for token in tokens)) > self.max_terms:
                raise HornbeamError(
                    f"The query would hold {n_terms:,} names and constants, and {self.title} allows "
                    f"{self.max_terms:,}. {SMALLER_TREE}"
                )

    def quoted(self, name: str) -> str:
        if not name or UNWRITABLE.search(name) or re.search(self.not_in_names, name):
            raise HornbeamError(f"{self.title} cannot take the name {name!r}. Rename it.")
        return unbreakable(self._generator.generate(exp.to_identifier(name, quoted=True), copy=False))

    def literal(self, value: Value) -> str:
        if isinstance(value, bool):
            return self.booleans[value]
        if isinstance(value, int):
            return str(value)
        if isinstance(value, float):
            digits = repr(value).removesuffix(".0")
            return self.double.format(digits=digits, exponent="" if "e" in digits else "e0")
        if UNWRITABLE.search(value):
            raise HornbeamError(f"SQL cannot hold the text {value!r}. Correct that value and fit again.")
        return unbreakable(self.string(value, self._generator.generate(exp.Literal.string(value), copy=False)))

    def exact(self, number: float) -> str:
        """A double that is right to the last bit."""
        return (self.exact_double or self.literal)(float(number))

    def bound(self, number: float) -> str:
        """To compare with a double. A number such as 7073.5 is the same whether it is read as a decimal or not."""
        is_short = abs(number) < 1e12 and (number * 8).is_integer()
        return repr(float(number)).removesuffix(".0") if is_short else self.exact(number)


def any_of(conditions: Sequence[str]) -> str:
    return f"({' OR '.join(conditions)})" if len(conditions) > 1 else conditions[0]

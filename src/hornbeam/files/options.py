"""The options that settle what a file leaves ambiguous."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hornbeam.data.spelling.dates import DATE_ORDERS
from hornbeam.errors import HornbeamError, check_choice

WIDE_COMMA = "，"  # as a Chinese keyboard types it


@dataclass
class ReadOptions:
    """The keywords of `read_table`, which describes them. None means "tell from the file"."""

    sheet: str | int | None = None
    header: bool = True
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    case: str | None = None
    elsewhere: Mapping[str, Sequence[str]] | None = None  # by column, telling cells from the table's other pieces

    def __post_init__(self) -> None:
        self.missing = None if self.missing is None else [word.strip() for word in _as_list(self.missing)]
        self.categorical = _as_list(self.categorical or ())
        self.ignore = _as_list(self.ignore or ())
        self.separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        if self.separator not in (None, WIDE_COMMA) and not re.fullmatch(r'(?!["\r\n])[\0-\x7f]', self.separator or ""):
            raise HornbeamError(
                f"separator must be one ASCII character, '{WIDE_COMMA}', 'tab' or 'space', not {self.separator!r}."
            )
        if self.header_row is not None and (self.header_row < 1 or not self.header):
            raise HornbeamError("header_row counts from 1, and needs a file with a header.")
        check_choice("decimal", self.decimal, (".", ",", None))
        check_choice("date_order", self.date_order, (*DATE_ORDERS, None))
        check_choice("case", self.case, ("fold", "keep", None))


def _as_list(values: Sequence[str]) -> list[str]:
    return [str(value) for value in ([values] if isinstance(values, str | int | float) else values)]

"""One raw column, from any source, in a form that NumPy can work on."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Kind, Value
from hornbeam.errors import HornbeamError

MICROSECONDS_A_DAY = 86_400_000_000
EPOCH = dt.datetime(1970, 1, 1)
EPOCH_UTC = EPOCH.replace(tzinfo=dt.UTC)


class CellTypeError(HornbeamError, TypeError):
    def __init__(self, name: str, cell: object) -> None:
        super().__init__(
            f"Column {name!r} holds a {type(cell).__name__}, but each argument must be a string, a boolean, "
            "a date or a number."
        )


class Column(NamedTuple):
    kind: Kind | None  # None when the cells are of several kinds
    values: np.ndarray  # numbers or days with NaN for a gap; else indices into `levels`, where -1 is a gap
    levels: Sequence[Any] = ()  # may hold gaps, and values that no row has
    ordered: bool = False
    declared: bool = False  # as categories, by its type

    @property
    def has_levels(self) -> bool:
        return self.kind is None or self.kind == "category"

    def take(self, rows: np.ndarray) -> "Column":
        return self._replace(values=self.values[rows])

    def through(self, by_level: Sequence[float] | np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Each row's entry in `by_level`, or NaN for a gap."""
        table: np.ndarray = np.empty(len(by_level) + 1, dtype)
        table[:-1], table[-1] = by_level, np.nan
        return table.take(self.values)

    def as_levels(self) -> "Column":
        if self.has_levels:
            return self
        values = self.values
        if values.dtype.kind in "iu" and len(values) and values.min() >= 0 and (top := int(values.max())) < 1024:
            return Column("category", values.astype(np.intp, copy=False), range(top + 1))
        distinct = np.unique(values)
        levels = distinct.tolist()
        if self.kind == "date":
            levels = [None if math.isnan(days) else date_text(days) for days in levels]
        return Column("category", np.searchsorted(distinct, values), levels)


def is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def plain(cell: Any) -> Value:
    """A category or class as a value that JSON holds; anything more exotic is known by its text."""
    if isinstance(cell, dt.date | np.datetime64):
        return date_text(to_days(cell))
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, Decimal):
        cell = float(cell)
    return cell if type(cell) in (str, int, bool) or (type(cell) is float and math.isfinite(cell)) else str(cell)


def to_days(moment: dt.date | np.datetime64) -> float:
    if isinstance(moment, np.datetime64):
        return float(from_array(np.array([moment]), "").values[0])
    if not isinstance(moment, dt.datetime):
        moment = dt.datetime.combine(moment, dt.time())
    # The base class subtracts many times as fast as pandas' Timestamp does.
    since = dt.datetime.__sub__(moment, EPOCH if moment.utcoffset() is None else EPOCH_UTC)
    return float(since // dt.timedelta(microseconds=1)) / MICROSECONDS_A_DAY


def to_microseconds(days: np.ndarray) -> np.ndarray:
    """The roundest count of microseconds that encodes to `days`: far from 1970, several do."""
    whole = np.floor(days)
    counts = whole.astype(np.int64) * MICROSECONDS_A_DAY + np.rint((days - whole) * MICROSECONDS_A_DAY).astype(np.int64)
    milliseconds = (counts + 500) // 1000 * 1000
    return np.where(milliseconds / MICROSECONDS_A_DAY == days, milliseconds, counts)


def date_text(days: float) -> str:
    """ISO text with no more of the time than it needs."""
    text = str(to_microseconds(np.array([days])).astype("datetime64[us]")[0])
    return text.removesuffix("000").removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")


def from_array(cells: np.ndarray, name: str) -> Column:
    match cells.dtype.kind:
        case "f" | "i" | "u":
            return Column("number", cells)
        case "b":
            return Column("category", cells.view(np.uint8), (False, True))
        case "M":
            days = cells.astype("datetime64[us]").view(np.int64) / MICROSECONDS_A_DAY
            days[np.isnat(cells)] = np.nan
            return Column("date", days)
        case "m":
            return Column("number", _seconds(cells))
        case "c":
            raise HornbeamError(f"Complex data not supported: column {name!r}.")
    return from_cells(cells.tolist(), name)


def from_cells(cells: list[Any], name: str) -> Column:
    if (numbers := _as_numbers(cells)) is not None:
        return Column("number", numbers)
    try:
        index = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise CellTypeError(name, next((cell for cell in cells if cell.__hash__ is None), cells[0])) from None
    return from_levels(np.fromiter(map(index.__getitem__, cells), np.intp, len(cells)), list(index))


def from_levels(indices: np.ndarray, levels: list[Any]) -> Column:
    """A column of Python objects, whose kind is that of its distinct values."""
    if (numbers := _as_numbers(levels)) is not None and (indices >= 0).all():
        return Column("number", numbers[indices])
    known = [level for level in levels if type(level) is str or not is_gap(level)]
    # A column with no values counts as categories, because those take whatever comes later as unseen.
    kinds = {kind_of(cell_type) for cell_type in set(map(type, known))} or {"category"}
    column = Column(kinds.pop() if len(kinds) == 1 else None, indices, levels)
    if column.has_levels:
        return column
    convert = to_days if column.kind == "date" else to_number
    return Column(column.kind, column.through([math.nan if is_gap(level) else convert(level) for level in levels]))


def _as_numbers(cells: list[Any]) -> np.ndarray | None:
    """Cells that are all plain numbers, as an array. Whole numbers stay whole, for use as classes or categories."""
    types = set(map(type, cells))
    if types and all(t in (int, float) or (issubclass(t, np.number) and np.dtype(t).kind in "fiu") for t in types):
        numbers = np.array(cells)
        return None if numbers.dtype == object else numbers
    return None


def to_number(cell: Any) -> float:
    """Durations count in seconds."""
    if isinstance(cell, np.timedelta64):
        return float(_seconds(cell))
    if isinstance(cell, int):
        cell = Decimal(cell)  # which rounds to infinity where an int would raise
    return cell.total_seconds() if isinstance(cell, dt.timedelta) else float(cell)


def _seconds(durations: Any) -> Any:
    """Months and years count at their mean length."""
    is_calendar = np.datetime_data(durations.dtype)[0] in ("M", "Y")
    return (durations.astype("timedelta64[s]") if is_calendar else durations) / np.timedelta64(1, "s")


def kind_of(cell_type: type) -> Kind:
    if issubclass(cell_type, dt.date | np.datetime64):
        return "date"
    is_number = issubclass(cell_type, Real | Decimal | dt.timedelta) and cell_type is not bool
    return "number" if is_number else "category"

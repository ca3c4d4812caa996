"""Encoding X for training: finding each column's kind and categories."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from hornbeam.data.column import Column, is_gap, kind_of, plain
from hornbeam.data.dashes import warn_of_dash
from hornbeam.data.ordering import listed_columns, place_of
from hornbeam.data.schema import MAX_CATEGORIES, PLAIN, SINGLE, Feature, Spelling, Value
from hornbeam.data.sources import Source
from hornbeam.data.sparse.scipy_input import stored_rows
from hornbeam.data.sparse.sparse_table import table_of
from hornbeam.data.spelling.gaps import NUMBER_GAPS
from hornbeam.data.spelling.labels import PLAIN_NUMBER
from hornbeam.data.table import Table
from hornbeam.errors import HornbeamError
from hornbeam.runtime.threads import ALONE, Team

# Up to this many cells, copying a frame of numbers whole is quicker than visiting its columns.
SMALL_FRAME = 100_000
CELLS_A_LOOK = 1 << 20
MOST_CODES = 10  # up to so many whole numbers held as text are always categories
CODE = re.compile(r"0[0-9]|[0-9]{16}")
MOST_FORMATTED = 20  # up to so many texts such as 1,5 or 10% may be bands
FORMATTED = re.compile(r"-?[$€£¥]?-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([.,][0-9]{3})+)([.,][0-9]+)? ?[%€]?")


def learn_features(
    source: Source, categorical: Any, rows: np.ndarray | None, team: Team = ALONE
) -> tuple[tuple[Feature, ...], Table]:
    """The features and encoded table of the given rows (None for all)."""
    names = source.names or [f"x{j}" for j in range(source.shape[1])]
    forced = {place_of(column, names, "categorical") for column in listed_columns(categorical, len(names))}
    if source.sparse is not None:
        return _learn_stored(source.sparse, names, forced, rows)
    whole = not forced and (source.is_array or math.prod(source.shape) < SMALL_FRAME)
    if whole and (numbers := source.numbers()) is not None:
        numbers = numbers if rows is None else numbers[rows]
        gaps = _columns_with_gaps(numbers, team)
        spelling = _spelling(numbers)
        features = (Feature(name, "number", (), False, own, spelling) for name, own in zip(names, gaps, strict=True))
        return tuple(features), Table(numbers.T)

    def learn(j: int) -> tuple[Feature, np.ndarray]:
        column = source.column(j) if rows is None else source.column(j).take(rows)
        spelling = _spelling(column.values)
        is_text = column.has_levels and not (j in forced or column.declared or column.ordered)
        if is_text and looks_measured(column.levels, source.is_array):
            column = _as_numbers(column)
        elif is_text and (example := formatted_number(column.levels)):
            raise HornbeamError(
                f"Column {names[j]!r} holds numbers as text, such as {example!r}. Convert it, as hornbeam.read_table "
                f"does, or pass categorical=[{names[j]!r}] if the values are categories."
            )
        if j in forced or column.kind == "category":
            categories, codes = learn_levels(column.as_levels(), np.float32)
            if len(categories) > MAX_CATEGORIES:
                raise HornbeamError(
                    f"Column {names[j]!r} has {len(categories):,} categories; the limit is {MAX_CATEGORIES:,}. "
                    "If it identifies rows, leave it out."
                )
            if is_text:
                warn_of_dash(names[j], categories)
            return Feature(names[j], "category", categories, column.ordered, _has_gaps(codes), spelling), codes
        if column.kind is None:
            raise _mixed_column(names[j], column)
        return Feature(names[j], column.kind, has_gaps=_has_gaps(column.values), spelling=spelling), column.values

    features, columns = zip(*team.map(learn, range(len(names))), strict=True)
    return features, Table(list(columns))


def _learn_stored(
    X: Any, names: list[str], forced: set[int], rows: np.ndarray | None
) -> tuple[tuple[Feature, ...], Table]:
    if forced:
        raise HornbeamError("The columns of a sparse X are numbers, and none can be taken as categories. Pass a frame.")
    stored, spelling = stored_rows(X) if rows is None else stored_rows(X).select(rows), _spelling(X)
    with_gaps = set(stored.features[np.isnan(stored.values)].tolist())
    features = (Feature(name, "number", (), False, j in with_gaps, spelling) for j, name in enumerate(names))
    return tuple(features), table_of(stored)


def _spelling(numbers: np.ndarray) -> Spelling:
    return SINGLE if numbers.dtype == np.float32 else PLAIN


def looks_measured(levels: Iterable[Any], is_untyped: bool = False) -> bool:
    """Whether these are measurements that one blank cell, or an array of mixed rows, has left as text. Not codes."""
    n_numbers, has_fractions = 0, False
    for level in levels:
        if isinstance(level, str) and level.strip().lower() in NUMBER_GAPS:
            is_untyped = True
        elif not is_gap(level):
            text = str(level).strip()
            if not PLAIN_NUMBER.fullmatch(text) or CODE.match(text):
                return False
            n_numbers, has_fractions = n_numbers + 1, has_fractions or ("." in text and float(text) % 1 > 0)
    return has_fractions or (is_untyped and n_numbers > MOST_CODES)


def formatted_number(levels: Iterable[Any]) -> str | None:
    """An example, if these are many numbers that a comma, a percent or a currency sign has left as text."""
    texts = set()
    for text in (str(level).strip() for level in levels if not is_gap(level)):
        if FORMATTED.fullmatch(text):
            texts.add(text)
        elif text.lower() not in NUMBER_GAPS:
            return None
    marked = (text for text in texts if not PLAIN_NUMBER.fullmatch(text))
    return min(marked, default=None) if len(texts) > MOST_FORMATTED else None


def _as_numbers(column: Column) -> Column:
    texts = ("" if is_gap(level) else str(level).strip() for level in column.levels)
    return Column(
        "number", column.through([math.nan if text.lower() in NUMBER_GAPS else float(text) for text in texts])
    )


def _columns_with_gaps(numbers: np.ndarray, team: Team) -> list[bool]:
    """A few rows at a time, so that they are read once and no mask is as large as the table."""

    def look(rows: np.ndarray) -> np.ndarray:
        return np.isnan(rows).any(axis=0) if _has_gaps(rows) else np.zeros(rows.shape[1], bool)

    if numbers.size <= CELLS_A_LOOK:
        return look(numbers).tolist()
    return np.any(team.map(look, np.array_split(numbers, min(numbers.size // CELLS_A_LOOK, len(numbers)))), 0).tolist()


def _has_gaps(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind == "f" and math.isnan(numbers.min())


def learn_levels(column: Column, dtype: type) -> tuple[tuple[Value, ...], np.ndarray]:
    """The values that occur, in their order or else sorted, and each row's index among them."""
    occurs = np.zeros(len(column.levels) + 1, bool)
    occurs[column.values] = True
    indices = occurs[:-1].nonzero()[0].tolist()
    present = [column.levels[index] for index in indices]
    if not column.ordered and set(map(type, present)) in ({str}, {int}) and len(set(present)) == len(present):
        # Plain text and whole numbers need no conversion, which matters with thousands of categories.
        indices.sort(key=column.levels.__getitem__)
        codes = [0] * len(column.levels)
        for code, index in enumerate(indices):
            codes[index] = code
        return tuple(map(column.levels.__getitem__, indices)), column.through(codes, dtype)
    values = list(dict.fromkeys(plain(level) for level in present if not is_gap(level)))
    if not column.ordered:
        values.sort(key=lambda value: (isinstance(value, str), value))
    return tuple(values), match_levels(column, values, math.nan, dtype)


def match_levels(column: Column, values: Iterable[Value], unseen: float, dtype: type = np.float64) -> np.ndarray:
    index = {value: code for code, value in enumerate(values)}

    def code(level: Any) -> float:
        return math.nan if is_gap(level) else index.get(plain(level), unseen)

    codes = [index.get(level, unseen) if type(level) is str else code(level) for level in column.levels]
    return column.through(codes, dtype)


def _mixed_column(name: str, column: Column) -> HornbeamError:
    kinds = [None if is_gap(level) else kind_of(type(level)) for level in column.levels]
    usual = "number" if "number" in kinds else "date"
    row = int((column.through([kind not in (None, usual) for kind in kinds]) == 1).argmax())
    return HornbeamError(
        f"Column {name!r} holds {usual}s, but row {row} holds {column.levels[column.values[row]]!r}. "
        f"Correct that cell, or pass categorical=[{name!r}] if the values are categories."
    )

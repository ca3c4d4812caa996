"""Tables as the user gets them."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.new_names import Names
from hornbeam.data.sources import frame_like, library_of
from hornbeam.language import catalogue, spoken, tr_in

Columns = dict[str, Any]  # by name, arrays or lists of one length; NaN is a cell with no value


class Repeated(NamedTuple):
    """A column of long texts that many rows share."""

    texts: list[str]
    places: np.ndarray  # by row, which text it has


def as_frame(like: Any, columns: Columns, verbatim: Collection[str] = ()) -> Any:
    """`frame_like`, with headings in the spoken language, and NaN as each library's own gap. It prints whole.

    `verbatim` names the headings that are the user's own words, such as classes.
    """
    library, names = like if isinstance(like, str) else library_of(like), Names(verbatim)
    columns = {name: _spelt_out(v, library) if isinstance(v, Repeated) else v for name, v in columns.items()}
    if library != "pandas":
        columns = {name: _with_nulls(values) for name, values in columns.items()}
    if spoken() != "en":
        columns = {name if name in verbatim else names.new(heading(name)): values for name, values in columns.items()}
    return _printing_whole(frame_like(like, columns))


def _printing_whole(frame: Any) -> Any:
    """An Arrow table's class cannot be extended."""
    library = library_of(frame)
    if library == "pandas":
        from hornbeam.explain.display.pandas_frame import PandasFrame

        frame = PandasFrame(frame)
    elif library == "polars":
        from hornbeam.explain.display.polars_frame import PolarsFrame

        frame = PolarsFrame(frame)
    else:
        return frame
    frame._lang = spoken()
    return frame


def heading(name: str) -> str:
    """What a table calls this column in the spoken language."""
    return tr_in("column", name)


def english_heading(shown: str) -> str:
    """The name that a heading stands for."""
    entries = catalogue(spoken()).items()
    return next((name for (context, name), words in entries if context == "column" and words == shown), shown)


def with_nones(values: np.ndarray) -> list[Any]:
    """As a list, with None for NaN."""
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]


def _spelt_out(column: Repeated, library: str) -> Any:
    if library in ("pandas", "pyarrow"):
        return np.array(column.texts, object)[column.places]
    import polars as pl

    return pl.Series(column.texts, dtype=pl.String).gather(column.places)  # which copies no text


def _with_nulls(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    if values.dtype.kind == "f" and np.isnan(values).any():
        return with_nones(values)
    return values.tolist() if values.dtype == object else values

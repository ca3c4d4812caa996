"""Frames, arrays and lists behind one interface, and results back in the user's kind of frame."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _FIRST_PROCESS
from hornbeam.data.column import CellTypeError, Column, from_array, from_cells, from_levels
from hornbeam.data.sparse.scipy_input import SparseColumnError, check_size, is_sparse
from hornbeam.errors import HornbeamError


class Source(NamedTuple):
    names: list[str] | None
    shape: tuple[int, int]
    column: Callable[[int], Column]
    numbers: Callable[[], np.ndarray | None]  # the whole table as one array, if it is all plain numbers
    is_array: bool = False  # whether `numbers` is free
    sparse: Any = None  # the SciPy matrix, if it is one


def library_of(value: object) -> str:
    """The package that defines the value's class, or the nearest base class that is a frame or series."""
    packages = [cls.__module__.partition(".")[0] for cls in type(value).__mro__]
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), packages[0])


def open_table(X: Any, feature_names: Iterable[str] | None = None) -> Source:
    """`feature_names` name the columns of a table that has no names of its own."""
    source = _open_any(X)
    return source if feature_names is None else source._replace(names=_checked_names(feature_names, source))


def _checked_names(feature_names: Iterable[str], source: Source) -> list[str]:
    if isinstance(feature_names, str | Set) or not isinstance(feature_names, Iterable):
        raise HornbeamError(f"feature_names must be a list with a name for each column, not {feature_names!r}.")
    names, width = _distinct_names(feature_names, "feature_names"), source.shape[1]
    if len(names) != width:
        hint = {1: " Leave out the target's name.", -1: " Is the target still a column of X?"}.get(
            len(names) - width, ""
        )
        raise HornbeamError(f"X has {width:,} columns, but feature_names has {len(names):,} names.{hint}")
    if source.names not in (None, names):
        raise HornbeamError("X names its own columns, and feature_names differs. Rename the columns of X instead.")
    return names


def _distinct_names(labels: Iterable[Any], owner: str) -> list[str]:
    names = list(map(str, labels))
    if len(set(names)) < len(names):
        raise HornbeamError(f"{owner} has more than one column named {Counter(names).most_common(1)[0][0]!r}.")
    return names


def _open_any(X: Any) -> Source:
    if isinstance(X, np.ndarray):
        return _open_array(X)
    if is_sparse(X):
        return _open_sparse(X)
    if isinstance(X, Mapping):
        return _open_columns(X)
    if isinstance(X, list | tuple):
        return _open_rows(X)
    if hasattr(type(X), "collect"):
        raise HornbeamError(f"X is a {type(X).__name__}, whose rows are not in memory yet. Pass X.collect().")
    if hasattr(X, "columns"):
        return _open_frame(X)
    return _open_array(np.asarray(X))


def open_new_rows(X: Any, width: int) -> Source:
    """Rows for a model of so many columns. These may also be one row, as a dict or a pandas Series."""
    if isinstance(X, np.ndarray) or is_sparse(X):  # a sparse matrix may be a dict too
        return _open_any(X)
    if library_of(X) == "pandas" and getattr(X, "ndim", 0) == 1 and hasattr(X, "index"):
        if X.index.inferred_type == "string":
            X = dict(zip(_distinct_names(X.index, "X"), X.to_numpy(), strict=True))
        elif len(X) == width and X.index.tolist() == list(range(width)):
            X = X.to_numpy()[None]
    if isinstance(X, Mapping) and X and all(map(_is_one_cell, X.values())):
        names, cells = _distinct_names(X, "X"), list(X.values())
        return Source(names, (1, len(cells)), lambda j: from_cells([cells[j]], names[j]), lambda: None)
    return open_table(X)


def _is_one_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def open_column(values: Any, name: str, subject: str = "") -> Column:
    """A target, weights or one feature: a series, an array, a list, or a table of one column."""
    subject = subject or name
    if is_sparse(values):
        raise SparseColumnError(f"{subject} is a sparse matrix, which only X may be. Pass a column of its values.")
    library = library_of(values)
    if library in ("pandas", "polars", "pyarrow") and not hasattr(values, "columns"):
        return _from_series(values, library, name)
    if isinstance(values, list | tuple) and not (values and isinstance(values[0], list | tuple | np.ndarray)):
        return from_cells(list(values), name)
    if not isinstance(values, list | tuple) and not hasattr(values, "columns"):
        values = _unmasked(values)
        if values.ndim == 1:
            return from_array(values, name)
        if values.ndim != 2:
            raise HornbeamError(f"{subject} must hold one value for each row, but it has shape {values.shape}.")
    source = open_table(values)
    if source.shape[1] != 1:
        raise HornbeamError(f"{subject} must be a single column, but it has shape {source.shape}.")
    return source.column(0)


def name_of(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default


def check_same_order(X: Any, **columns: Any) -> None:
    """Rows pair by position. pandas would pair the same labels in another order by label, so that is a mistake."""
    for name, column in columns.items() if library_of(X) == "pandas" else ():
        if library_of(column) == "pandas" and len(column) == len(X) and hasattr(column, "index"):
            own, other = X.index, column.index
            if not own.equals(other) and own.isin(other).all() and other.isin(own).all():
                raise HornbeamError(
                    f"X and {name} have the same index labels in different orders, and rows are paired by position. "
                    f"Pass {name}.loc[X.index], or {name}.to_numpy() if the order is right."
                )


def frame_like(like: Any, columns: Mapping[str, Any]) -> Any:
    """A table in the kind of frame that `like` is, or names; Polars for anything else."""
    import narwhals as nw

    library = like if isinstance(like, str) else library_of(like)
    return nw.from_dict(columns, backend=library if library in ("pandas", "pyarrow") else "polars").to_native()  # type: ignore[arg-type]


def _unmasked(values: Any) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    return np.asarray(values)


def _open_array(X: np.ndarray) -> Source:
    if X.dtype.names and X.ndim == 1:
        return _open_columns({name: X[name] for name in X.dtype.names})
    if X.ndim != 2:
        raise HornbeamError(
            f"X must be a table of rows and columns, but it has shape {X.shape}. Reshape your data with "
            "reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )
    cells = X if type(X) is np.ndarray else _unmasked(X)
    numbers = cells if cells.dtype.kind in "fiu" else None
    return Source(None, (len(X), X.shape[1]), lambda j: from_array(cells[:, j], f"x{j}"), lambda: numbers, True)


def _open_sparse(X: Any) -> Source:
    check_size(X)
    by_column = functools.cache(X.tocsc)

    def column(j: int) -> Column:
        return from_array(by_column()[:, [j]].toarray()[:, 0], f"x{j}")

    return Source(None, X.shape, column, lambda: None, sparse=X)


def _open_rows(rows: Sequence[Any]) -> Source:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _open_columns({name: [row.get(name) for row in rows] for name in names})
    if not all(map(_is_row, rows)):
        return _open_array(np.empty(len(rows)))
    width = len(rows[0]) if rows else 0
    for number, row in enumerate(rows):
        if len(row) != width:
            raise HornbeamError(f"Row {number} of X has {len(row)} values, but the first row has {width}.")
    columns = list(zip(*rows, strict=True))
    return Source(None, (len(rows), width), lambda j: from_cells(list(columns[j]), f"x{j}"), lambda: None)


def _is_row(value: Any) -> bool:
    """Whether it holds cells in an order."""
    has_order = hasattr(value, "__len__") and not isinstance(value, str | bytes | Set | Mapping)
    return has_order and getattr(value, "ndim", 1) > 0


def _open_columns(columns: Mapping[Any, Any]) -> Source:
    names = _distinct_names(columns, "X")
    opened = [
        open_column(values, name, f"Column {name!r}") for name, values in zip(names, columns.values(), strict=True)
    ]
    n_rows = len(opened[0].values) if opened else 0
    for name, column in zip(names, opened, strict=True):
        if len(column.values) != n_rows:
            raise HornbeamError(f"Column {name!r} has {len(column.values)} values, but {names[0]!r} has {n_rows}.")
    return Source(names, (n_rows, len(names)), opened.__getitem__, lambda: None)


def _open_frame(X: Any) -> Source:
    library = library_of(X)
    if library not in ("pandas", "polars", "pyarrow") or not hasattr(X, "shape"):
        raise HornbeamError(f"X is a {type(X).__name__}. Pass a pandas, Polars or Arrow table that is in memory.")
    labels = X.column_names if library == "pyarrow" else X.columns.tolist() if library == "pandas" else X.columns
    names = _distinct_names(labels, "X")

    def column(j: int) -> Column:
        return _from_series(X[labels[j]], library, names[j])

    def numbers() -> np.ndarray | None:
        if library == "pandas":
            types = set(X.dtypes.values)
            are_plain = all(isinstance(t, np.dtype) and t.kind in "fiu" for t in types)
        else:
            types = set(X.dtypes) if library == "polars" and not is_forked() else set()
            are_plain = bool(types) and all(map(_fits_numpy, types))
        hides_singles = len(types) > 1 and any(str(t).lower() == "float32" for t in types)
        return X.to_numpy() if are_plain and not hides_singles else None

    # pandas numbers its columns from 0 when it is given no names.
    return Source(None if labels == list(range(len(labels))) else names, X.shape, column, numbers)


def is_forked() -> bool:
    """In a forked worker, whatever Polars hands to its threads waits for ever."""
    return os.getpid() != _FIRST_PROCESS


def _fits_numpy(polars_dtype: Any) -> bool:
    return polars_dtype.is_float() or (polars_dtype.is_integer() and "128" not in str(polars_dtype))


def _from_series(series: Any, library: str, name: str) -> Column:
    """Text is indexed by each library's own hashing: it is most of the time spent on a table of categories."""
    if library == "pandas":
        return _from_pandas(series, name)
    if library == "pyarrow":
        import polars as pl

        if getattr(series.type, "ordered", False):
            whole = series.combine_chunks() if hasattr(series, "combine_chunks") else series
            return Column(
                "category", whole.indices.cast("int64").fill_null(-1).to_numpy(), whole.dictionary.to_pylist(), True
            )
        if hasattr(series.type, "index_type"):
            return _from_polars(pl.Series(series), name).as_levels()._replace(declared=True)
        series = pl.Series(series)
    return _from_polars(series, name)


def _from_pandas(series: Any, name: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy(), name)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_series(getattr(series, "array", series).__arrow_array__(), "pyarrow", name)
    if hasattr(dtype, "categories"):
        return Column(
            "category",
            np.asarray(getattr(series, "array", series).codes),
            dtype.categories.tolist(),
            bool(dtype.ordered),
            declared=True,
        )
    if dtype.kind in "fiu":
        has_gaps = series.isna().any()
        floats = np.float32 if dtype.name == "Float32" else np.float64
        return Column("number", series.to_numpy(floats, na_value=np.nan) if has_gaps else np.asarray(series))
    if dtype.name.startswith("period"):
        return from_array(getattr(series, "array", series).to_timestamp().to_numpy(), name)
    if getattr(dtype, "tz", None):
        return from_array(getattr(series, "array", series).tz_convert(None).to_numpy(), name)
    try:
        indices, levels = (series if isinstance(dtype, np.dtype) else getattr(series, "array", series)).factorize()
    except TypeError:
        return from_cells(series.tolist(), name)
    return from_levels(indices, levels.tolist())


def _from_polars(series: Any, name: str) -> Column:
    import polars as pl

    series, dtype = series.alias(""), series.dtype  # Polars reads a name such as ^a.*$ as a pattern
    if dtype.is_nested():
        raise CellTypeError(name, [])
    if is_forked() and dtype == pl.Enum:
        codes = {level: code for code, level in enumerate(dtype.categories.to_list())}
        return Column("category", np.array([codes.get(cell, -1) for cell in series.to_list()], int), list(codes), True)
    if is_forked() and not _fits_numpy(dtype):
        return from_cells(series.to_list(), name)
    if dtype == pl.String or dtype == pl.Categorical or dtype == pl.Enum:
        ordered = dtype == pl.Enum
        if not ordered:
            series = series.cast(pl.Enum(series.unique().drop_nulls().cast(pl.String)))
        indices = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Column("category", indices, series.dtype.categories.to_list(), ordered, dtype != pl.String)
    if dtype == pl.Boolean:
        return Column("category", series.cast(pl.Int8).fill_null(-1).to_numpy(), (False, True))
    if dtype == pl.Null:
        return from_levels(np.full(len(series), -1), [])
    if dtype.is_numeric() and not _fits_numpy(dtype):
        series = series.cast(pl.Float64)
    return from_array(series.to_numpy(), name)

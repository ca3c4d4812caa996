"""Dask collections as a list of partitions, each with its rows' target and weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.sizeof import sizeof

from hornbeam.data.samples import checked_weights, encode_sample
from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, Sample, Table
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.tasks import task
from hornbeam.runtime.dask_bridge import is_dask


@dataclass(frozen=True)
class Partition:
    name: str  # for messages, whose row numbers count from its start
    X: Any
    y: Any
    weights: np.ndarray  # as given, zeros included; empty if none were given
    exposure: Any = None

    def __sizeof__(self) -> int:
        """Dask spills by this, and does not know Polars."""
        parts = self.X, self.y, self.weights, self.exposure
        return sum(each.estimated_size() if hasattr(each, "estimated_size") else sizeof(each) for each in parts)

    @property
    def n_rows(self) -> int:
        """Without those of zero weight."""
        return int(np.count_nonzero(self.weights)) if len(self.weights) else len(self.X)

    @property
    def counted(self) -> np.ndarray | None:
        """Weights that drop the same rows. The real ones cannot be scaled until all partitions have been seen."""
        return np.sign(self.weights) if len(self.weights) else None

    @property
    def positive_weights(self) -> np.ndarray:
        return self.weights[self.weights > 0]

    def encoded(self, schema: Schema) -> Sample:
        """Its rows that count, as yet without their weights."""
        return encode_sample(schema, self.X, self.y, self.counted, self.exposure)


def joined_samples(samples: list[Sample]) -> Sample:
    columns = np.hstack([sample.table.written_out().columns for sample in samples])
    labels = ((sample.target, sample.weights, sample.exposure) for sample in samples)
    target, weights, exposure = map(np.concatenate, zip(*labels, strict=True))
    return Sample(samples[0].schema, Table(columns), target, weights, exposure=exposure)


def partitions_of(X: Any, y: Any, sample_weight: Any = None, exposure: Any = None, suffix: str = "") -> list[Delayed]:
    """Rows are paired by position, as in memory. `suffix` completes the arguments' names in messages."""
    if not is_dask(X) or getattr(X, "ndim", 0) != 2:
        raise HornbeamError(f"X{suffix} must be a Dask DataFrame or a two-dimensional Dask array here.")
    tables = _pieces(X)
    targets = _pieces_like(X, y, f"y{suffix}", len(tables))
    weights, exposures = (
        [None] * len(tables) if column is None else _pieces_like(X, column, name, len(tables))
        for column, name in ((sample_weight, "sample_weight"), (exposure, f"exposure{suffix}"))
    )
    return [
        task(_pair, number, *pieces)
        for number, pieces in enumerate(zip(tables, targets, weights, exposures, strict=True))
    ]


def whole_rows(array: da.Array) -> da.Array:
    return array.rechunk({1: -1}) if array.ndim == 2 and array.numblocks[1] > 1 else array


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except HornbeamError as error:
        raise HornbeamError(f"{name}: {error}") from None


def _pieces(collection: Any) -> list[Delayed]:
    # Optimised apart, X and y would each read the files, and might be divided differently.
    if isinstance(collection, da.Array):
        return whole_rows(collection).to_delayed(optimize_graph=False).ravel().tolist()
    return collection.to_delayed(optimize_graph=False)


def _pieces_like(X: Any, column: Any, name: str, count: int) -> list[Delayed]:
    if not is_dask(column) or not hasattr(column, "ndim"):
        raise HornbeamError(f"With a Dask table, {name} must be a Dask series or array, such as one of its columns.")
    if isinstance(X, da.Array) and isinstance(column, da.Array) and X.shape[0] == column.shape[0]:
        column = column.rechunk({0: X.chunks[0]})
    pieces = _pieces(column)
    if len(pieces) != count:
        raise HornbeamError(f"X has {count:,} partitions, but {name} has {len(pieces):,}. Take both from one table.")
    return pieces


def _pair(number: int, X: Any, y: Any, sample_weight: Any, exposure: Any) -> Partition:
    name = f"Partition {number}"
    with naming(name):
        if len(X) != len(y):
            raise HornbeamError(f"X has {len(X):,} rows, but y has {len(y):,}. Take both from one table.")
        is_weighted = sample_weight is not None and len(X) > 0
        return Partition(name, X, y, checked_weights(sample_weight, len(X)) if is_weighted else NO_WEIGHTS, exposure)

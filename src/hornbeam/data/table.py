"""Encoded rows: every cell is a number, and NaN is a gap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import RowError
from hornbeam.runtime.jit import kernel

WeightKind = Literal["auto", "counts", "sampling"]

NO_WEIGHTS = np.empty(0)
# A category that training never saw. As a NaN it decides no test, and routing alone tells it from a gap, by its sign.
UNSEEN = math.copysign(math.nan, -1.0)
NO_GROUP = -1
FEW_PLACES = 200  # for which the plainest call is the quickest


@dataclass(frozen=True)
class Table:
    """Columns that share the user's memory wherever they can, and so keep its dtype."""

    columns: np.ndarray | list[np.ndarray]  # an array is the transpose of the user's own

    is_sparse: ClassVar[bool] = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns[0]), len(self.columns)

    @property
    def n_cells(self) -> int:
        """That a pass over the table reads."""
        return math.prod(self.shape)

    def take(self, rows: np.ndarray) -> "Table":
        if isinstance(self.columns, np.ndarray):
            return Table(
                self.columns.T.take(rows, axis=0).T if self.columns.flags.f_contiguous else self.columns[:, rows]
            )
        return Table([column.take(rows) if column.flags.forc else column[rows] for column in self.columns])

    def matrix(self) -> np.ndarray:
        """Rows by columns, as routing takes them."""
        if isinstance(self.columns, np.ndarray):
            return routable(self.columns.T)
        return routable(np.array(self.columns, np.float64).T)

    def cells(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        if isinstance(self.columns, np.ndarray):
            if len(rows) <= FEW_PLACES or not self.columns.flags.forc:
                return self.columns[features, rows].astype(np.float64, copy=False)
            # One index is several times as quick as two, since the waits for memory overlap.
            per_feature, per_row = (stride // self.columns.itemsize for stride in self.columns.strides)
            places = rows.astype(np.intp) * per_row + features * np.intp(per_feature)
            return self.columns.ravel("K").take(places).astype(np.float64, copy=False)
        values = np.empty(len(rows))
        for feature, places in group_by(features):
            values[places] = self.columns[feature][rows[places]]
        return values

    def written_out(self) -> "Table":
        """With every cell, for the jobs that read them all."""
        return self

    def telling_columns(self) -> list[np.ndarray]:
        """Columns in which two rows agree only if they agree in all."""
        return list(self.columns)

    def varying_columns(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The columns of these rows, of which constant ones may be left out."""
        return (column[rows] for column in self.columns)


@dataclass(frozen=True)
class Sample:
    """Labelled rows."""

    schema: Schema
    table: Table
    target: np.ndarray  # float64: the value, or the class's index (the number of classes, for one never seen)
    weights: np.ndarray  # empty when every row counts once
    given_rows: np.ndarray | None = None  # each row's place in the input, if rows of zero weight were dropped
    exposure: np.ndarray = field(default_factory=lambda: NO_WEIGHTS)  # empty when every row has one unit
    groups: np.ndarray = field(default_factory=lambda: NO_WEIGHTS)  # rows of one number stay in one fold; or empty
    weight_kind: WeightKind = "auto"  # which stays so if no weights were given
    shares: np.ndarray | None = None  # of a node's fractional rows, whose weights include them

    def __len__(self) -> int:
        return len(self.target)

    def row_weights(self) -> np.ndarray:
        """A weight for every row, even where each counts once."""
        return self.weights if len(self.weights) else np.ones(len(self))

    @property
    def is_sampled(self) -> bool:
        """Whether it has unequal sampling weights, so that a sum of weights is no count of rows."""
        return self.weight_kind == "sampling" and len(self.weights) > 0

    @property
    def n_cases(self) -> float:
        return float(self.weights.sum()) if len(self.weights) and not self.is_sampled else len(self)

    def totals(self) -> np.ndarray:
        """The weight of each class or, without classes, of all the rows."""
        weights, classes = self.weights if len(self.weights) else None, self.schema.classes
        if classes is None:
            return np.array([self.n_cases], np.float64)
        totals = np.bincount(self.target.astype(np.intp), weights, len(classes))
        return adding_up_to(len(self), totals) if self.is_sampled else totals

    def take(self, rows: np.ndarray) -> "Sample":
        columns = {name: getattr(self, name) for name in ("target", "weights", "exposure", "groups", "shares")}
        taken = {name: column[rows] for name, column in columns.items() if column is not None and len(column)}
        return replace(self, table=self.table.take(rows), given_rows=None, **taken)

    def fault(self, place: int, rule: str, found: str) -> RowError:
        return RowError(rule, place if self.given_rows is None else int(self.given_rows[place]), found)


def adding_up_to(n_rows: int, totals: np.ndarray) -> np.ndarray:
    """Totals in proportion to these, whose sum is exact. Limits are rounded from it, so 399.999… would move them."""
    step = np.spacing(2.0 * n_rows)
    totals = np.ceil(totals * (n_rows / totals.sum()) / step) * step
    totals[totals.argmax()] -= totals.sum() - n_rows
    return totals


def routable(numbers: np.ndarray) -> np.ndarray:
    """A read-only, contiguous view in a float type, so that few versions of each kernel are compiled."""
    flags = numbers.flags
    if numbers.dtype not in (np.float64, np.float32) or not (flags.c_contiguous or flags.f_contiguous):
        numbers = numbers.astype(np.float64)
    return frozen_view(numbers)


def frozen_view(array: np.ndarray) -> np.ndarray:
    """Kernels are compiled apart for arrays that can be written and those that cannot."""
    view = array.view()
    view.setflags(write=False)
    return view


def group_by(keys: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each distinct key with the places that hold it."""
    is_short = len(keys) > FEW_PLACES and 0 <= keys.min() <= keys.max() < 2**16  # which NumPy sorts by radix
    order = (keys.astype(np.uint16) if is_short else keys).argsort(kind="stable")
    keys = keys[order]
    starts = [0, *((keys[1:] != keys[:-1]).nonzero()[0] + 1).tolist(), len(keys)] if len(keys) else []
    return [(keys.item(start), order[start:stop]) for start, stop in pairwise(starts)]


def group_rows(groups: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each group starts, and then their length; and the rows, group by group. Rows of NO_GROUP are left out."""
    bounds, rows = np.zeros(n_groups + 2, np.int64), np.empty(np.count_nonzero(groups != NO_GROUP), np.uint32)
    _counting_sort(groups, bounds, rows)
    return bounds[:-1], rows


@kernel
def _counting_sort(groups: np.ndarray, cursors: np.ndarray, rows: np.ndarray) -> None:
    """A group's cursor stands one place on, and ends where the next group starts."""
    for row in range(len(groups)):
        if groups[row] != NO_GROUP:
            cursors[groups[row] + 2] += 1
    for group in range(2, len(cursors)):
        cursors[group] += cursors[group - 1]
    for row in range(len(groups)):
        if groups[row] != NO_GROUP:
            rows[cursors[groups[row] + 1]] = row
            cursors[groups[row] + 1] += 1

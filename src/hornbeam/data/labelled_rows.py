"""Labelled rows as the user holds them, before any encoding."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from hornbeam.data.folds import Part
from hornbeam.data.samples import checked_weights, learn_sample
from hornbeam.data.schema import Spelling
from hornbeam.data.sources import check_same_order, library_of, open_column, open_table
from hornbeam.data.sparse.scipy_input import is_sparse
from hornbeam.data.table import Sample


@dataclass(frozen=True)
class LabelledRows:
    """A table and the columns that go with it row for row, each named as `fit` names it."""

    X: Any
    y: Any
    sample_weight: Any = None
    exposure: Any = None
    groups: Any = None

    def __post_init__(self) -> None:
        check_same_order(self.X, y=self.y, sample_weight=self.sample_weight, exposure=self.exposure, groups=self.groups)

    def arguments(self) -> dict[str, Any]:
        """The keywords for `fit`, or for any other function that takes labelled rows."""
        return {each.name: given for each in fields(LabelledRows) if (given := getattr(self, each.name)) is not None}

    def ungrouped(self) -> Self:
        """For a function that holds no rows out, and so takes no groups."""
        return replace(self, groups=None)

    def as_validation(self) -> dict[str, Any]:
        """The keywords that give `fit` these rows to prune by."""
        return {
            f"{name}_val": given for name, given in self.arguments().items() if name not in ("sample_weight", "groups")
        }

    def labels(self) -> Sample:
        """Encoded for regression, with a blank in place of the features, which take far longer."""
        blank = open_table(np.zeros((len(open_column(self.y, "y").values), 1)))
        return learn_sample(
            blank, self.y, self.sample_weight, classify=False, exposure=self.exposure, weight_kind="counts"
        )

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: _take(given, rows) for name, given in self.arguments().items()})

    def part(self, part: Part) -> Self:
        """A side of a fold. No row may have had a weight of zero."""
        taken = self.take(part.rows)
        if part.shares is None:
            return taken
        n_rows = len(open_column(self.y, "y").values)
        counts = np.full(n_rows, self.sample_weight) if np.isscalar(self.sample_weight) else self.sample_weight
        return replace(taken, sample_weight=part.weights(checked_weights(counts, n_rows)))

    def where(self, mask: Any) -> Self:
        return self.take(np.flatnonzero(mask))


@dataclass(frozen=True, kw_only=True)
class TrainingRows(LabelledRows):
    """Rows to learn from, and the task that they set."""

    classifies: bool
    criterion: str | None = None  # for regression, if one was named or an exposure calls for one
    spellings: Mapping[str, Spelling] = field(default_factory=dict)  # of the file's columns, for `fit` to record


def _take(given: Any, rows: np.ndarray) -> Any:
    """Some rows of a table or a column, in the form in which it came."""
    if library_of(given) == "polars":  # what files give, and the command need not wait for Narwhals to load
        return given[rows]
    if is_sparse(given):
        return given.tocsr()[rows]
    if isinstance(given, Mapping):
        return {name: _take(column, rows) for name, column in given.items()}
    if isinstance(given, list | tuple):
        return [given[row] for row in rows.tolist()]
    if np.isscalar(given):  # one weight for all rows
        return given
    import narwhals as nw

    wrapped = nw.from_native(given, allow_series=True, pass_through=True)
    return np.asanyarray(given)[rows] if wrapped is given else wrapped[rows].to_native()

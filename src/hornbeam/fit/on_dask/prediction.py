"""A tree's answers for a Dask table, as lazy Dask results."""

from typing import Any

import dask.array as da
import numpy as np
import pandas as pd

from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.partitions import whole_rows
from hornbeam.fit.on_dask.tasks import shared
from hornbeam.tree.tree import Tree


def answer_lazily(tree: Tree, method: str, X: Any) -> Any:
    """What the tree's "predict", "predict_proba" or "apply" gives: on X's index for a DataFrame, else an array."""
    if getattr(X, "ndim", 0) != 2:
        raise HornbeamError("X must be a Dask DataFrame or a two-dimensional Dask array.")
    if not isinstance(X, da.Array):
        blank = _answer_frame(X._meta, tree, method)  # refuses missing columns now, and not in a task
        return X.map_partitions(_answer_frame, shared(tree), method, meta=blank, enforce_metadata=False)
    X = whole_rows(X)
    blank = _answer(np.empty((0, X.shape[1]), X.dtype), tree, method)
    shape = {"drop_axis": 1} if blank.ndim == 1 else {"chunks": (X.chunks[0], blank.shape[1:])}
    return X.map_blocks(_answer, shared(tree), method, meta=blank, dtype=blank.dtype, **shape)


def _answer(X: Any, tree: Tree, method: str) -> np.ndarray:
    # Dask already runs a task on each core.
    return getattr(tree, method)(X, 1)


def _answer_frame(X: pd.DataFrame, tree: Tree, method: str) -> pd.Series | pd.DataFrame:
    answers = _answer(X, tree, method)
    if answers.ndim == 2:
        return pd.DataFrame(answers, X.index, tree.classes)
    return pd.Series(answers, X.index, answers.dtype, "leaf" if method == "apply" else "prediction")

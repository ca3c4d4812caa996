"""How well a tree predicts a Dask table, from sums that each partition makes."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.features import match_levels
from hornbeam.data.samples import encode_sample
from hornbeam.data.sources import open_column
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.counting import Moments, merge_moments
from hornbeam.fit.on_dask.partitions import Partition, naming, partitions_of
from hornbeam.fit.on_dask.tasks import computed, merged, shared, task
from hornbeam.tree.tree import Tree


class Misses(NamedTuple):
    """Weighted means over all the rows. A wrong class is an error of 1."""

    absolute: float
    squared: float
    variance: float  # of the true values


def score(tree: Tree, X: Any, y: Any, sample_weight: Any) -> float:
    """Accuracy or R², as scikit-learn defines them."""
    common = shared(tree)
    parts = [task(error_moments, partition, common) for partition in partitions_of(X, y, sample_weight)]
    found = misses(computed(merged(merge_moments, parts)))
    if tree.is_classifier:
        return 1 - found.absolute
    return 1 - found.squared / found.variance if found.variance else float(found.squared == 0)


def misses(moments: Moments) -> Misses:
    weight, mean, squares = moments
    if not weight[0]:
        raise HornbeamError("X has no rows to score.")
    return Misses(float(mean[0]), float(mean[1]), float(squares[2] / weight[2]))


def error_moments(partition: Partition, tree: Tree) -> Moments:
    """Of the absolute error, the squared error and the true value."""
    if not partition.has_rows:
        return Moments(*np.zeros((3, 3)))
    weights = partition.weights if len(partition.weights) else np.ones(len(partition.X))
    rows = np.flatnonzero(weights)
    with naming(partition.name):
        if tree.schema.classes is None:
            actual = encode_sample(tree.schema, partition.X, partition.y, partition.counted).target
            errors = np.abs(actual - tree.predict(partition.X, 1)[rows])
        else:
            actual = match_levels(open_column(partition.y, "y").as_levels(), tree.schema.classes, unseen=-1)[rows]
            if np.isnan(actual).any():
                raise HornbeamError(f"y has a gap (null or NaN) in row {rows[np.isnan(actual).argmax()]}.")
            errors = actual != tree.predict_proba(partition.X, 1).argmax(axis=1)[rows]
    columns, weights = np.array([errors, errors * errors, actual]), weights[rows]
    means = columns[:, 0] + np.average(columns - columns[:, :1], 1, weights)  # exact for a constant
    return Moments(np.full(3, weights.sum()), means, np.append([0, 0], (actual - means[2]) ** 2 @ weights))

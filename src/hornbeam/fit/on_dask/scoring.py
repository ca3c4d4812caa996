"""Adding up the scores that each partition makes of its own rows."""

from collections.abc import Callable
from typing import TypeVar

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.fit.on_dask.partitions import Partition, naming, partitions_of
from hornbeam.fit.on_dask.tasks import added, map_reduce

Sums = TypeVar("Sums")


def score_collections(score: Callable[[LabelledRows], Sums], rows: LabelledRows) -> Sums:
    return map_reduce(_score_partition, added, partitions_of(**rows.arguments() | {"y": rows.y}), score)


def _score_partition(partition: Partition, score: Callable[[LabelledRows], Sums]) -> Sums:
    with naming(partition.name):
        weights = partition.weights if len(partition.weights) else None
        return score(LabelledRows(partition.X, partition.y, weights, partition.exposure))

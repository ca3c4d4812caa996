"""Adding up the scores that each partition makes of its own rows."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import Any, TypeVar

from dask.delayed import Delayed

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.fit.on_dask.partitions import Partition, naming, partitions_of
from hornbeam.fit.on_dask.tasks import computed, merged, shared, task

Sums = TypeVar("Sums")


def score_collections(score: Callable[[LabelledRows], Sums], rows: LabelledRows) -> Sums:
    return summed(partial(_score_partition, score), partitions_of(**rows.arguments() | {"y": rows.y}))


def summed(work: Callable[[Any], Sums], parts: list[Delayed]) -> Sums:
    """The sum of what `work` makes of each part. `work`, with any tree that it holds, is sent once."""
    common = shared(work)
    return computed(merged(partial(reduce, add), [task(_apply, common, part) for part in parts]))


def _apply(work: Callable[[Any], Sums], part: Any) -> Sums:
    return work(part)


def _score_partition(score: Callable[[LabelledRows], Sums], partition: Partition) -> Sums:
    with naming(partition.name):
        weights = partition.weights if len(partition.weights) else None
        return score(LabelledRows(partition.X, partition.y, weights, partition.exposure))

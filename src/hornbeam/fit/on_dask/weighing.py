"""What a Dask table's weights and repeated rows mean."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.repeats import find_copies
from hornbeam.data.samples import encode_sample
from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, Sample, Table, WeightKind
from hornbeam.data.weights import counts_cases, weighed, weight_unit
from hornbeam.fit.on_dask.partitions import Partition
from hornbeam.fit.on_dask.survey import Findings
from hornbeam.fit.on_dask.tasks import computed, shared, task

ROWS_TO_JUDGE_BY = 20_000


class Weighing(NamedTuple):
    kind: WeightKind = "auto"
    unit: float | None = None  # None if every row counts once
    counts_cases: bool = False
    has_copies: bool = False


def weigh(
    partitions: list[Delayed], n_rows: list[int], findings: Findings, kind: WeightKind, holds_out: bool
) -> Weighing:
    """As in memory, but by the table's first rows."""
    least, most = findings.weight_range
    if least == most == 1 and not holds_out:
        return Weighing()
    wanted, schema = (
        np.minimum(ROWS_TO_JUDGE_BY - np.cumsum([0, *n_rows[:-1]]), n_rows).tolist(),
        shared(findings.schema),
    )
    heads = [task(_head, part, schema, count) for part, count in zip(partitions, wanted, strict=True) if count > 0]
    head = computed(task(_joined, heads))
    head = weighed(replace(head, weights=NO_WEIGHTS) if least == most == 1 else head, kind)
    unit = weight_unit(head.weight_kind, least, most, findings.total_weight / sum(n_rows))
    return Weighing(head.weight_kind, unit, counts_cases(head), find_copies(head) is not None)


def _head(partition: Partition, schema: Schema, n_rows: int) -> Sample:
    sample = encode_sample(schema, partition.X, partition.y, partition.counted, partition.exposure)
    return replace(sample, weights=partition.positive_weights).take(np.arange(n_rows))


def _joined(parts: list[Sample]) -> Sample:
    columns = ((part.table.matrix(), part.target, part.weights, part.exposure) for part in parts)
    matrix, target, weights, exposure = map(np.concatenate, zip(*columns, strict=True))
    return Sample(parts[0].schema, Table(matrix.T), target, weights, None, exposure)

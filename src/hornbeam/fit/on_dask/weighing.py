"""What a Dask table's weights and repeated rows mean."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.repeats import would_be_copies
from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, Sample, WeightKind
from hornbeam.data.weights import counts_cases, weighed, weight_unit
from hornbeam.fit.on_dask.partitions import Partition, joined_samples
from hornbeam.fit.on_dask.survey import Findings
from hornbeam.fit.on_dask.tasks import map_reduce

ROWS_TO_JUDGE_BY = 20_000


class Weighing(NamedTuple):
    kind: WeightKind = "auto"
    unit: float | None = None  # None if every row counts once
    counts_cases: bool = False
    may_have_copies: bool = False


def weigh(
    partitions: list[Delayed], n_rows: list[int], findings: Findings, kind: WeightKind, holds_out: bool
) -> Weighing:
    """As in memory, but by the table's first rows."""
    least, most = findings.weight_range
    if least == most == 1 and not holds_out:
        return Weighing()
    wanted = np.minimum(ROWS_TO_JUDGE_BY - np.cumsum([0, *n_rows[:-1]]), n_rows).tolist()
    firsts = [(part, count) for part, count in zip(partitions, wanted, strict=True) if count > 0]
    head = map_reduce(_head, joined_samples, firsts, findings.schema)
    if findings.has_zero_weights:  # which hints at bagging
        head = replace(head, given_rows=np.arange(len(head)))
    head = weighed(replace(head, weights=NO_WEIGHTS) if least == most == 1 else head, kind)
    unit = weight_unit(head.weight_kind, least, most, findings.total_weight / sum(n_rows))
    return Weighing(head.weight_kind, unit, counts_cases(head), would_be_copies(head))


def _head(partition: Partition, n_rows: int, schema: Schema) -> Sample:
    return replace(partition.encoded(schema), weights=partition.positive_weights).take(np.arange(n_rows))

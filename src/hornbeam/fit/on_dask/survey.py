"""The first pass: the schema, the totals and a sample of rows, from partitions that each see only a part."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed
from msgspec.structs import replace

from hornbeam.data.column import Column, plain
from hornbeam.data.features import learn_levels
from hornbeam.data.ordering import with_ordered
from hornbeam.data.samples import learn_sample
from hornbeam.data.schema import MAX_CATEGORIES, MAX_CLASSES, Feature, Schema, Value
from hornbeam.data.sources import Source, open_table
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner
from hornbeam.fit.on_dask.partitions import Partition, naming
from hornbeam.fit.on_dask.tasks import computed, kept, mapped, merged
from hornbeam.grow.binned.binning import SAMPLE_ROWS, sample_of

SHARE_TO_KEEP = 1 / 8  # of the memory. A larger table is read again for the second pass


class ColumnSurvey(NamedTuple):
    feature: Feature
    is_blank: bool
    order: tuple[Value, ...] = ()  # all that an ordered category declares, since a partition may hold only some


@dataclass
class Findings:
    """About some rows, of which there is at least one."""

    schema: Schema
    columns: list[ColumnSurvey]
    class_totals: dict[Value, float]
    total_weight: float
    gap_weights: np.ndarray  # by feature
    weight_range: tuple[float, float]
    largest_target: float
    sample: np.ndarray  # features × some rows, of which only the numbers mean the same in every partition
    has_zero_weights: bool = False  # set once all are merged, since a partition of nothing else has no findings


class TableSurvey(NamedTuple):
    n_rows: list[int]  # by partition, without those of zero weight
    n_given: int  # with them
    findings: Findings | None


def survey_table(
    partitions: list[Delayed], learner: Learner, total_bytes: int
) -> tuple[list[Delayed], list[int], Findings]:
    """The partitions, which the workers keep if the table is small; their counts of rows; and the findings."""
    most_cells = SHARE_TO_KEEP * total_bytes / 8 / len(partitions)
    surveys = mapped(_survey, partitions, learner.classifies, learner.categorical, learner.ordered)
    whole, *small = kept([merged(_merge_surveys, surveys), *mapped(_if_small, partitions, most_cells)])
    n_rows, n_given, findings = computed(whole)
    if findings is None:
        raise HornbeamError("X has no rows, or none with a weight above zero.")
    findings.schema, findings.has_zero_weights = learner.in_order(findings.schema), sum(n_rows) < n_given
    are_small = [count * len(findings.columns) <= most_cells for count in n_rows]
    return [(small if is_small else partitions)[i] for i, is_small in enumerate(are_small)], n_rows, findings


def _if_small(partition: Partition, most_cells: float) -> Partition | None:
    return partition if partition.n_rows * partition.X.shape[1] <= most_cells else None


def _survey(partition: Partition, classify: bool, categorical: Any, ordered: Any) -> TableSurvey:
    if not partition.n_rows:
        return TableSurvey([0], len(partition.X), None)
    with naming(partition.name):
        source = open_table(partition.X)
        sample = learn_sample(
            source,
            partition.y,
            partition.counted,
            classify=classify,
            exposure=partition.exposure,
            categorical=with_ordered(categorical, ordered, source),
            is_part=True,
        )
    schema, given = sample.schema, partition.positive_weights
    columns = [
        ColumnSurvey(feature, not feature.categories, _declared_order(source, j) if feature.ordered else ())
        if feature.kind == "category"
        else ColumnSurvey(feature, feature.has_gaps and bool(np.isnan(sample.table.columns[j]).all()))
        for j, feature in enumerate(schema.features)
    ]
    weights = given if len(given) else np.ones(len(sample))
    totals = np.bincount(sample.target.astype(np.intp), weights).tolist() if classify else []
    class_totals = dict(zip(schema.classes or (), totals, strict=True))
    weight_range, largest = (weights.min(), weights.max()), np.abs(sample.target).max()
    gaps = np.array(
        [weights @ np.isnan(sample.table.columns[j]) if f.has_gaps else 0 for j, f in enumerate(schema.features)]
    )
    findings = Findings(
        schema, columns, class_totals, weights.sum(), gaps, weight_range, largest, sample_of(sample.table)
    )
    return TableSurvey([len(sample)], len(partition.X), findings)


def _merge_surveys(surveys: list[TableSurvey]) -> TableSurvey:
    n_rows, n_given = [count for part in surveys for count in part.n_rows], sum(part.n_given for part in surveys)
    parts = [part.findings for part in surveys if part.findings]
    if not parts:
        return TableSurvey(n_rows, n_given, None)
    if len({tuple(part.schema.names) for part in parts}) > 1:
        raise HornbeamError("The partitions of X do not all have the same columns in the same order.")
    columns = [_merge_column(same) for same in zip(*(part.columns for part in parts), strict=True)]
    class_totals: Any = Counter()
    for part in parts:
        class_totals.update(part.class_totals)
    schema = replace(
        parts[0].schema,
        features=tuple(column.feature for column in columns),
        classes=_checked_classes(list(class_totals)) if class_totals else None,
    )
    weight_range = min(part.weight_range[0] for part in parts), max(part.weight_range[1] for part in parts)
    total_weight, largest = sum(part.total_weight for part in parts), max(part.largest_target for part in parts)
    sample = np.hstack([_thinned(each.sample, sum(own) / sum(n_rows)) for own, _, each in surveys if each])
    gaps = np.sum([part.gap_weights for part in parts], axis=0)
    findings = Findings(schema, columns, dict(class_totals), total_weight, gaps, weight_range, largest, sample)
    return TableSurvey(n_rows, n_given, findings)


def _thinned(sample: np.ndarray, share: float) -> np.ndarray:
    """What a part with this share of the rows adds to the sample of them all."""
    count = min(math.ceil(share * SAMPLE_ROWS), sample.shape[1])
    return sample[:, np.arange(count) * sample.shape[1] // count]


def _declared_order(source: Source, j: int) -> tuple[Value, ...]:
    return tuple(map(plain, source.column(j).levels))


def _merge_column(parts: tuple[ColumnSurvey, ...]) -> ColumnSurvey:
    """A partition in which the column is all gaps says nothing about its kind."""
    filled = [part for part in parts if not part.is_blank]
    if not filled:
        return parts[0]
    feature, _, order = filled[0]
    feature = replace(feature, has_gaps=any(part.feature.has_gaps for part in parts))
    for other in filled:
        if other.feature.kind != feature.kind:
            raise HornbeamError(
                f"Column {feature.name!r} is a {feature.kind} in one partition and a {other.feature.kind} in another. "
                "Give it one type."
            )
        if other.order != order:
            raise HornbeamError(f"The partitions order the categories of {feature.name!r} differently.")
    if feature.kind != "category":
        return ColumnSurvey(feature, False)
    present = dict.fromkeys(category for part in filled for category in part.feature.categories)
    if len(present) > MAX_CATEGORIES:
        raise HornbeamError(
            f"Column {feature.name!r} has more than {MAX_CATEGORIES:,} categories. If it identifies rows, leave it out."
        )
    categories = tuple(value for value in order if value in present) if order else _in_order(list(present))
    return ColumnSurvey(replace(feature, categories=categories), False, order)


def _checked_classes(labels: list[Value]) -> tuple[Value, ...]:
    if len(labels) > MAX_CLASSES:
        raise HornbeamError(f"y has more than {MAX_CLASSES:,} classes. Is it a number to predict?")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise HornbeamError("y holds numbers in some partitions and text in others. Give it one type.")
    return _in_order(labels)


def _in_order(values: list[Value]) -> tuple[Value, ...]:
    return learn_levels(Column("category", np.arange(len(values)), values), np.float32)[0]

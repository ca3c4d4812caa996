"""CHAID in the split tables: the tests of competing splits, and one column's levels with the groups that they join."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hornbeam.data.schema import Feature
from hornbeam.data.table import Sample
from hornbeam.data.wording import category_text
from hornbeam.explain.frames import Columns
from hornbeam.explain.significance_words import significance_columns
from hornbeam.explain.split_scores import Branches, Scores, branch_of_rows, count_branches
from hornbeam.language import tr
from hornbeam.objectives.base.objective import Objective, Summary, grouped, labels_of, ratio
from hornbeam.tree.arrays import CUT, UNKNOWN
from hornbeam.tree.banding import levels_in
from hornbeam.tree.condition_text import predicate_text
from hornbeam.tree.conditions import Comparison
from hornbeam.tree.routing import item_range
from hornbeam.tree.significance import Significance, are_ordered, group_means, significance_of_splits


class SplitTests(NamedTuple):
    """Of several splits of one node's rows."""

    significance: Significance
    effective: np.ndarray  # the rows that each branch counts as
    n_levels: np.ndarray  # by split, with gaps as one
    has_gaps: np.ndarray


class Levels(NamedTuple):
    """Those of one column that some rows have, in the order of their codes, with gaps last."""

    codes: np.ndarray
    of_rows: np.ndarray  # each row's place among them

    @classmethod
    def of(cls, rows: Sample, j: int) -> "Levels":
        return cls(*np.unique(levels_in(rows.schema.features[j], rows.table.columns[j]), return_inverse=True))

    def texts(self, feature: Feature) -> list[str]:
        ends, texts = list(pairwise([None, *(feature.bounds or ()), None])), []
        for code in self.codes.tolist():
            if math.isnan(code):
                texts.append(tr("is missing"))
            elif feature.kind == "category":
                texts.append(f"= {category_text(feature.categories[int(code)])}")
            else:
                texts.append(predicate_text(Comparison(((feature, 1.0),), *ends[int(code)])) or tr("is present"))
        return texts

    def summary(self, objective: Objective, rows: Sample) -> Summary:
        return objective.summarise(labels_of(rows), grouped(rows, self.of_rows.astype(np.int32), len(self.codes)))


def merged_branches(splits: np.ndarray, items: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """How many each split has, with any that only gaps take."""
    listed = np.array([items["value"][item_range(split)].max(initial=1) for split in splits])
    return np.maximum(np.where(splits["kind"] == CUT, splits["n_items"] + 1, listed), missing).astype(np.int64) + 1


def tested_splits(
    objective: Objective, rows: Sample, splits: np.ndarray, items: np.ndarray, branches: Branches
) -> SplitTests:
    parts, stops = branches.parts, np.append(branches.first[1:], len(branches.parts.weight))
    effective = parts.weight
    if rows.is_sampled:
        squared = replace(rows, weights=rows.weights**2)
        squares = count_branches(objective, squared, splits, items, stops - branches.first, branches.missing_branch)
        effective = np.nan_to_num(ratio(parts.weight**2, squares.parts.weight))
    codes = [np.unique(levels_in(rows.schema.features[j], rows.table.columns[j])) for j in splits["feature"].tolist()]
    counts = np.array(list(map(len, codes))), np.array([np.isnan(own).any() for own in codes])
    groups = group_means(parts, effective, None if objective.classifies else branches.whole.stats[:, 0])
    spans, is_ordered = np.column_stack([branches.first, stops]), are_ordered(rows.schema, splits)
    return SplitTests(significance_of_splits(groups, spans, *counts, is_ordered), effective, *counts)


def merged_scores(tests: SplitTests, plain: Scores, is_classifier: bool) -> Scores:
    """In place of the `plain` ones. A split competes by its logworth."""
    columns = significance_columns(tests.significance, is_classifier) | {"known_share": plain.columns["known_share"]}
    return Scores(columns, tests.significance.logworth, np.ones(len(plain.unit)))


def level_columns(
    objective: Objective, rows: Sample, j: int, split: np.ndarray, items: np.ndarray, missing: int, event: int | None
) -> Columns:
    """A row for each level, with the `group` that it has in an array of one split, from 1."""
    levels = Levels.of(rows, j)
    parts, groups = levels.summary(objective, rows), np.zeros(len(levels.codes), int)
    branches = branch_of_rows(rows, split, items, missing)
    groups[levels.of_rows] = np.where(branches == UNKNOWN, 0, branches) + 1
    figures = objective.branch_columns(parts) if event is None else {"rate": ratio(parts.stats[:, event], parts.weight)}
    sizes = np.bincount(levels.of_rows) if rows.is_sampled else parts.weight
    columns = {"split": levels.texts(rows.schema.features[j]), "rows": sizes}
    return columns | {"share": ratio(parts.weight, parts.weight.sum())} | figures | {"group": groups}

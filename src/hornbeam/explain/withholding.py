"""Which of a table's categories may be passed on with a tree, and a schema that names no others."""

from collections.abc import Collection

import numpy as np
from msgspec import structs

from hornbeam.data.identifiers import FEW_CATEGORIES, MANY_ROWS, near_unique, rows_by_category
from hornbeam.data.schema import Feature, Schema, Value
from hornbeam.data.table import Sample
from hornbeam.data.wording import RoundedFeature
from hornbeam.language import tr
from hornbeam.tree.tree import Tree

FEWEST_NAMES = 5  # fewer categories are not taken for names, even if none repeats
UNIQUE_SHARE = 0.75  # a short column of names has at least so many categories a row
LEAST_ID = 1e7  # an exercise's whole numbers are shorter than accounts' and telephones'


def open_categories(tree: Tree, sample: Sample, is_exercise: bool = False) -> dict[str, set[Value]]:
    """By feature: those that the finished `tree` holds anyway, and the common ones of a column that is no identifier.

    In an exercise's table every category is rare, so only a column of nearly unique ones stays closed.
    """
    found = {feature.name: set(feature.categories) for feature in tree.schema.features}
    is_near_unique = near_unique(sample)
    for j, counts in rows_by_category(sample):
        feature = sample.schema.features[j]
        if is_exercise:
            are_names = len(counts) > FEW_CATEGORIES or len(counts) >= max(FEWEST_NAMES, UNIQUE_SHARE * counts.sum())
            is_open = np.full(len(counts), not (are_names and is_near_unique[j]))
        else:
            is_open = (counts >= MANY_ROWS) & ~is_near_unique[j]
        found[feature.name].update(feature.categories[code] for code in np.flatnonzero(is_open))
    return found


def withholding_schema(tree: Tree, sample: Sample, is_exercise: bool) -> Schema:
    """The sample's, for wording only: the same codes, but a stand-in for each category that is not open.

    The cuts of the dates and numbers that the finished `tree` does not test are worded roundly, but for an exercise's
    ordinary numbers.
    """
    is_open = open_categories(tree, sample, is_exercise)

    def guarded(j: int, feature: Feature) -> Feature:
        if feature.kind == "category":
            return _with_stand_ins(feature, is_open[feature.name])
        is_ordinary = is_exercise and feature.kind == "number" and not _are_ids(sample.table.columns[j])
        return feature if is_ordinary or j in tree.used_features else RoundedFeature(*structs.astuple(feature))

    return structs.replace(sample.schema, features=tuple(guarded(*each) for each in enumerate(sample.schema.features)))


def _are_ids(column: np.ndarray) -> bool:
    known = column[np.isfinite(column)]
    return bool(len(known) and ((known >= LEAST_ID) & (known == known.round())).all())


def _with_stand_ins(feature: Feature, shown: Collection[Value]) -> Feature:
    categories = (
        category if category in shown else tr("withheld {number}", number=number)
        for number, category in enumerate(feature.categories, 1)
    )
    return structs.replace(feature, categories=tuple(categories))

"""The columns that a tree does not test: it forgets all but their names and kinds, and learns them again from rows."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.features import learn_levels
from hornbeam.data.identifiers import FEW_CATEGORIES
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.matrix import find_places
from hornbeam.data.samples import encode_weights
from hornbeam.data.schema import Feature, Spelling
from hornbeam.data.sources import open_table
from hornbeam.data.spelling.labels import GAP, UNLISTED, LabelTable
from hornbeam.data.table import Sample
from hornbeam.tree.banding import with_bounds
from hornbeam.tree.tree import Tree, refuse_dask


class Relearnt(NamedTuple):
    tree: Tree  # routes as the finished one does, but knows the rows' categories, so it must not be handed out
    sample: Sample
    features: Collection[int]  # that the rows have. Any other is blank


def stripped(tree: Tree) -> Tree:
    """The tree as it is handed out or saved, with nothing of its training table that its tests do not need."""
    features = [
        feature if j in tree.used_features else Feature(feature.name, feature.kind, ordered=feature.ordered)
        for j, feature in enumerate(tree.schema.features)
    ]
    for j in tree.presence_features:
        if len(features[j].categories) > FEW_CATEGORIES:
            features[j] = _without_categories(features[j])
    if tree.steering.edits:
        tree = replace(tree, steering=tree.steering.without_values(tree.used_features - tree.presence_features))
    return _with_features(tree, features)


def spelt(tree: Tree, spellings: Mapping[str, Spelling] | None) -> Tree:
    """The tree with a record of how its training file wrote the columns that it tests."""
    return stripped(replace(tree, schema=tree.schema.spelt(spellings, tree.used_features))) if spellings else tree


def relearn(tree: Tree, rows: LabelledRows) -> Relearnt:
    """The rows encoded in each of the tree's columns that they have. Training rows get their training codes."""
    refuse_dask(rows.X)
    source, features = open_table(rows.X), list(tree.schema.features)
    places = find_places(tree.schema, source, tree.used_features)
    places = dict(enumerate(range(len(features)))) if places is None else places
    weighty = encode_weights(rows.sample_weight, source.shape[0])[1]
    for j in places.keys() - (tree.used_features - tree.presence_features):
        if features[j].kind == "category":
            column = source.column(places[j])
            found, codes = learn_levels((column if weighty is None else column.take(weighty)).as_levels(), np.float32)
            if j in tree.used_features:  # what the tree takes for a gap stays one
                labels = LabelTable(features[j])
                found = tuple(category for category in found if labels.code(category) != GAP)
                spelling = structs.replace(features[j].spelling, variants=())
                features[j] = structs.replace(features[j], spelling=spelling)
            has_gaps = features[j].has_gaps or bool(np.isnan(codes).any())
            features[j] = structs.replace(features[j], categories=found, ordered=column.ordered, has_gaps=has_gaps)
    used = tree.used_features | places.keys()
    for j, feature in enumerate(features):
        if j not in used and feature.kind == "category":  # a blank is coded 0, and growth checks no code's bounds
            features[j] = structs.replace(feature, categories=("",))
    sample = _with_features(tree, features).labelled(rows.X, rows.y, rows.sample_weight, rows.exposure, used=used)
    for j in places.keys() - tree.used_features:
        if features[j].kind != "category" and np.isnan(sample.table.columns[j]).any():
            features[j] = structs.replace(features[j], has_gaps=True)
    sample = with_bounds(replace(sample, schema=_with_features(tree, features).schema), tree.settings, used)
    return Relearnt(_with_features(tree, list(sample.schema.features)), sample, used)


def _without_categories(feature: Feature) -> Feature:
    """But for those, such as "?", that would otherwise be read as gaps."""
    bare = structs.replace(feature, categories=(), spelling=structs.replace(feature.spelling, variants=()))
    labels = LabelTable(bare)
    return structs.replace(bare, categories=tuple(each for each in feature.categories if labels.code(each) != UNLISTED))


def _with_features(tree: Tree, features: list[Feature]) -> Tree:
    schema = structs.replace(tree.schema, features=tuple(features))
    return tree if schema == tree.schema else replace(tree, schema=schema)

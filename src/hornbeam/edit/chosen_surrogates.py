"""Surrogates for a split that a person chose, which the engine finds as it would for one of its own."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hornbeam.data.identifiers import near_unique
from hornbeam.data.schema import Feature, Schema
from hornbeam.data.table import Sample, Table
from hornbeam.edit.division import Division, with_split
from hornbeam.edit.editor import Editor
from hornbeam.grow.grower import Grower
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.compact import compact
from hornbeam.tree.settings import Settings
from hornbeam.tree.steering import Steering
from hornbeam.tree.tree import Tree


def with_surrogates(editor: Editor, node: int, rows: Sample, division: Division) -> Division:
    """A first column that holds each row's branch is the best split of that same target, and has its surrogates."""
    tree = editor.tree
    if tree.settings.missing != "surrogate" or division.n_branches != 2 or division.missing != UNKNOWN:
        return division
    stump = with_split(replace(tree, steering=Steering()), 0, division, 2, 2)
    branches = stump.answers(rows.table.matrix())[0] - 1.0
    usable = editor.usable_at(node) - {division.feature, *dict(tree.settings.monotonic)}
    usable -= set(np.flatnonzero(near_unique(editor.sample)).tolist())
    columns = [rows.table.columns[j] if j in usable else np.zeros(len(rows)) for j in range(rows.table.shape[1])]
    schema = Schema((Feature("", "number"), *rows.schema.features), True, "", (0, 1))
    sides = Sample(schema, Table([branches, *columns]), branches, rows.weights).take(np.flatnonzero(branches < 2))
    settings = Settings("cart", "gini", "surrogate", "subset", tree.settings.threshold, max_depth=1)
    found = Grower(sides, settings).grow().routes
    surrogates = found.surrogates.copy()
    surrogates["feature"] -= 1
    surrogates["first_item"] += len(division.items)
    return Division(np.append(division.splits, surrogates), np.append(division.items, found.items))


def without_surrogates(tree: Tree, nodes: np.ndarray, features: Collection[int]) -> Tree:
    """With no surrogate in these features at these nodes. It is yet to be counted."""
    records, surrogates = tree.nodes.copy(), tree.routes.surrogates.copy()
    for node in nodes[records["n_surrogates"][nodes] > 0].tolist():
        own = surrogates[records["first_surrogate"][node] :][: records["n_surrogates"][node]]
        kept = own[~np.isin(own["feature"], list(features))]
        own[: len(kept)], records["n_surrogates"][node] = kept, len(kept)
    return compact(replace(tree, routes=tree.routes._replace(nodes=records, surrogates=surrogates)), tree.is_leaf)

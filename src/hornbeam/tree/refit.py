"""New figures for the same splits: counting rows down a tree by the routing rule."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.annotations import Model
from hornbeam.data.column import plain
from hornbeam.data.sources import open_column
from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.errors import HornbeamError, suggestion, warn
from hornbeam.language import tr
from hornbeam.objectives.base.objective import Groups, Summary, all_rows, labels_of
from hornbeam.runtime import jit
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.tree.arrays import Routes
from hornbeam.tree.routing import node_branch
from hornbeam.tree.sharing import count_known, lay_out, share_out
from hornbeam.tree.steering import Edit
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree, tree_of
from hornbeam.tree.untested import stripped

RUN = np.dtype([("start", "i8"), ("stop", "i8"), ("weight", "f8")])
# Nodes that hold more rows than this between them are taken a half at a time, which bounds what fractional rows take.
ROWS_A_BATCH = 1 << 20


def refit(model: Model, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> Tree:
    """A `Tree` with the model's splits, and with the counts and predictions of these rows.

    A node that none of them reaches predicts as its parent does. Gaps and unseen categories keep their
    branches, but fractional rows are shared by the new counts.
    """
    tree = tree_of(model)
    sample = tree.labelled(X, y, sample_weight, exposure)
    check_classes(sample, y)
    # New rows may well list one by one what counts had summed up.
    if tree.settings.weight_kind == "sampling" and sample.weight_kind == "auto":
        warn(tr("The tree was counted with weights, but these rows have none. Give sample_weight (--weight) again."))
    summary = recount(tree, sample)
    if np.isnan(tree.objective.best_values(summary.weight[:1], summary.stats[:1])).any():
        raise HornbeamError("These rows have no exposure or class weight between them, so nothing can be estimated.")
    settings = structs.replace(tree.settings, weight_kind=sample.weight_kind)
    refitted = replace(stripped(tree), settings=settings).recounted(summary).counting(sample, is_new=True)
    steering = tree.steering if tree.knows(slice(None), summary) else tree.steering.after(Edit("refit"))
    return replace(refitted.with_event(tree), steering=steering)


def check_classes(sample: Sample, y: Any) -> None:
    if (classes := sample.schema.classes) and (is_new := sample.target == len(classes)).any():
        rows = np.flatnonzero(is_new)[:1]
        column = open_column(y, "y").take(rows if sample.given_rows is None else sample.given_rows[rows]).as_levels()
        label = plain(column.levels[column.values[0]])
        raise HornbeamError(
            f"The rows have the class {label!r}, which the model lacks.{suggestion(label, classes)} "
            "A new class needs a new fit."
        )


def recount(tree: Tree, sample: Sample) -> Summary:
    """What the rows say of each node."""
    jit.expect(len(sample) * (tree.depth + 1) * 2 * UNCOMPILED_SECONDS_A_STEP)
    objective = tree.objective.scaled_for(sample.target)
    X, labels = sample.table.matrix(), labels_of(sample)
    found = Summary(np.zeros(tree.n_nodes), np.zeros(tree.stats.shape), np.zeros(tree.n_nodes))
    stack = [(np.zeros(1, np.int64), all_rows(sample))]
    while stack:
        nodes, groups = stack.pop()
        if len(nodes) > 1 and groups.bounds[-1] - groups.bounds[0] > ROWS_A_BATCH:
            half = len(nodes) // 2
            stack += [(nodes[:half], groups._replace(bounds=groups.bounds[: half + 1]))]
            stack += [(nodes[half:], groups._replace(bounds=groups.bounds[half:]))]
            continue
        found.weight[nodes], found.stats[nodes], found.impurity[nodes] = objective.summarise(labels, groups)
        if not tree.is_leaf[nodes].all():
            stack.append(divide_among_children(tree.routes, X, nodes, groups))
    return found._replace(impurity=objective.unscaled(found.impurity))


@inlined
def route_run(
    routes: Routes,
    X: np.ndarray,
    node: int,
    rows: np.ndarray,
    weights: np.ndarray,
    branch: np.ndarray,
    family: np.ndarray,
) -> int:
    """Give each of an inner node's rows its branch, and count its `family`. Returns how many rows are spread."""
    for place in range(len(rows)):
        branch[place] = node_branch(routes, node, X, rows[place])
    return count_known(branch, weights, family)


def divide_among_children(
    routes: Routes, X: np.ndarray, nodes: np.ndarray, groups: Groups
) -> tuple[np.ndarray, Groups]:
    """The children of some nodes, and their rows."""
    firsts, counts = routes.nodes["first_child"][nodes], routes.nodes["n_children"][nodes]
    children = (firsts - np.cumsum(counts) + counts).repeat(counts) + np.arange(counts.sum())
    runs, n_spread = np.empty(len(children), RUN), np.zeros(len(nodes), np.int64)
    branch = np.empty(len(groups.rows), np.int32)
    n_places = _route_nodes(routes, X, nodes, groups, branch, runs, n_spread)
    weights = np.empty(n_places) if len(groups.weights) or n_spread.any() else NO_WEIGHTS
    divided = Groups(np.append(runs["start"], n_places), np.empty(n_places, np.uint32), weights)
    _divide_nodes(routes.nodes, nodes, groups, branch, runs, n_spread, divided, np.empty(len(groups.rows), np.uint32))
    return children, divided


@kernel
def _route_nodes(
    routes: Routes,
    X: np.ndarray,
    nodes: np.ndarray,
    groups: Groups,
    branch: np.ndarray,
    runs: np.ndarray,
    n_spread: np.ndarray,
) -> int:
    first = n_places = 0
    for i in range(len(nodes)):
        start, stop = groups.bounds[i], groups.bounds[i + 1]
        family = runs[first : first + routes.nodes[nodes[i]]["n_children"]]
        first += len(family)
        if len(family):
            rows, weights = groups.rows[start:stop], groups.weights[start:stop]
            n_spread[i] = route_run(routes, X, nodes[i], rows, weights, branch[start:stop], family)
            n_places = lay_out(family, n_spread[i], n_places)
    return n_places


@kernel
def _divide_nodes(
    records: np.ndarray,
    nodes: np.ndarray,
    groups: Groups,
    branch: np.ndarray,
    runs: np.ndarray,
    n_spread: np.ndarray,
    new: Groups,
    spare: np.ndarray,
) -> None:
    first = 0
    for i in range(len(nodes)):
        start, stop = groups.bounds[i], groups.bounds[i + 1]
        family = runs[first : first + records[nodes[i]]["n_children"]]
        first += len(family)
        if len(family):
            rows, weights = groups.rows[start:stop], groups.weights[start:stop]
            share_out(rows, weights, branch[start:stop], family, n_spread[i], new.rows, new.weights, spare)

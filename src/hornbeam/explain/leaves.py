"""The leaf table: how each rule does on labelled rows, beside its training figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.annotations import Model, returns_frame_like_X
from hornbeam.data.table import Sample, group_rows
from hornbeam.errors import HornbeamError
from hornbeam.explain.clauses import merged_clauses, rule_text
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.explain.notes import chosen_on_paths
from hornbeam.language import Lang, speaking
from hornbeam.objectives.base.objective import Groups, Objective, Summary, all_rows, grouped, labels_of, ratio
from hornbeam.tree.conditions import has_fractional_splits
from hornbeam.tree.decision import class_index
from hornbeam.tree.tree import Tree, tree_of

LEADING = ("leaf", "rule", "rate", "event_rows", "rows", "share", "lift", "low", "high")  # where one class is counted


@returns_frame_like_X
def leaf_table(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    of_class: Any = None,
    lang: Lang | None = None,
) -> Any:
    """A row for each leaf: its `rule` and `prediction`, and the `rows` and `share` of X that reach it.

    `rate` is the share of those rows in `of_class`, or else in the tree's event, and `event_rows` their count. With
    neither, it is the share in the leaf's predicted class; regression has their `mean`, `median` or `rate`. `low` and
    `high` bound its 95% interval, and `lift` divides it by the figure for all of X. The `train_` columns are the
    training rows' figures. In an edited tree, `chosen_by_hand` lists the nodes on the path that a person chose.
    """
    tree = tree_of(model)
    with speaking(lang):
        return as_frame(X, leaf_columns(tree, tree.labelled(X, y, sample_weight, exposure), of_class))


def leaf_columns(tree: Tree, sample: Sample, of_class: Any = None, rules: Mapping[int, str] | None = None) -> Columns:
    """`rules` are the tree's `node_rules`, if the caller has them."""
    is_leaf = tree.is_leaf.tolist()
    if rules is None:
        rules = {node: rule_text(clauses) for node, clauses in merged_clauses(tree) if is_leaf[node]}
    texts = {node: rule for node, rule in rules.items() if is_leaf[node]}
    leaves = np.fromiter(texts, np.intp)
    counted, groups = _counted_classes(tree, of_class)[leaves], _rows_by_leaf(tree, sample, leaves)
    objective = tree.objective.for_any_rows()
    found = objective.summarise(labels_of(sample), groups)
    overall = objective.summarise(labels_of(sample), all_rows(sample)).take(np.zeros(len(leaves), np.intp))
    figure, (low, high) = objective.estimates(found, counted), _intervals(objective, sample, groups, found, counted)
    counts = _counts(tree, sample, groups, found)
    columns = {
        "leaf": leaves,
        "rule": list(texts.values()),
        "prediction": tree.predictions[leaves],
        "rows": counts.weight,
        "share": found.weight / found.weight.sum(),
        objective.estimate_name: figure,
        "low": low,
        "high": high,
        "lift": ratio(figure, objective.estimates(overall, counted)),
        "train_rows": tree.rows[leaves],
        "train_share": tree.weight[leaves] / tree.weight[0],
        f"train_{objective.estimate_name}": objective.estimates(tree.summary.take(leaves), counted),
    }
    if any(chosen := chosen_on_paths(tree)):
        columns["chosen_by_hand"] = [chosen[leaf] for leaf in texts]
    if of_class is None and tree.event is None:
        return columns
    columns["event_rows"] = counts.stats[np.arange(len(leaves)), counted]
    return {name: columns[name] for name in LEADING} | columns


def _counts(tree: Tree, sample: Sample, groups: Groups, found: Summary) -> Summary:
    """The summary whose sums count rows: without their weights, if those are sampling weights."""
    if not sample.is_sampled:
        return found
    shares = np.nan_to_num(ratio(groups.weights, sample.row_weights()[groups.rows]))
    return tree.objective.for_any_rows().summarise(labels_of(sample), groups._replace(weights=shares))


def _counted_classes(tree: Tree, of_class: Any) -> np.ndarray:
    """For each node, the class whose rate is wanted."""
    classes = tree.schema.classes
    if of_class is None:
        return tree.labels if tree.event is None else np.full(tree.n_nodes, tree.event)
    if classes is None:
        raise HornbeamError(f"A regression tree has no classes, so no rate of {of_class!r}.")
    return np.full(tree.n_nodes, class_index(classes, of_class, "of_class"))


def _intervals(
    objective: Objective, sample: Sample, groups: Groups, found: Summary, counted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each set's sampling weights are scaled to add up to Kish's effective sample size, (Σw)² / Σw²."""
    if not sample.is_sampled:
        return objective.intervals(sample, groups, found, counted)
    sets = np.repeat(np.arange(len(groups.bounds) - 1), np.diff(groups.bounds))
    scales = ratio(np.bincount(sets, groups.weights), np.bincount(sets, groups.weights * sample.weights[groups.rows]))
    effective = groups._replace(weights=groups.weights * scales[sets])
    return objective.intervals(sample, effective, objective.summarise(labels_of(sample), effective), counted)


def _rows_by_leaf(tree: Tree, sample: Sample, leaves: np.ndarray) -> Groups:
    """A row that is shared among leaves stands in each, with its share of its weight."""
    place_of, batches = np.zeros(tree.n_nodes, np.int32), []
    place_of[leaves] = np.arange(len(leaves))
    if not has_fractional_splits(tree):
        every = replace(sample, weights=sample.row_weights())
        return grouped(every, place_of[tree.answers(sample.table.matrix())[0]], len(leaves))
    for rows, nodes, shares in tree.visits(sample.table.matrix()):
        ends = np.flatnonzero(tree.is_leaf.take(nodes))
        batches.append((rows[ends], place_of[nodes[ends]], shares[ends]))
    rows, places, shares = map(np.concatenate, zip(*batches, strict=True))
    bounds, order = group_rows(places, len(leaves))
    return Groups(bounds, rows[order].astype(np.uint32), shares[order] * sample.row_weights()[rows[order]])

"""What a person can do to a tree. Each step returns a new one, and leaves standing what earlier steps chose."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.annotations import Model
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.edit.chosen_surrogates import with_surrogates, without_surrogates
from hornbeam.edit.division import (
    Division,
    division_at,
    present_codes,
    tested_at,
    ways_of_gaps,
    with_children,
    with_split,
)
from hornbeam.edit.editor import Editor
from hornbeam.edit.merging import merged_division, siblings, ways_after_merge
from hornbeam.edit.overrides import param_texts, with_params
from hornbeam.edit.regrowth import own_regrowth, regrown
from hornbeam.edit.requested_splits import best_division, check_sides, groups_of, requested_division
from hornbeam.edit.trends import check_trends
from hornbeam.errors import HornbeamError
from hornbeam.grow.rescoring import rescored
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.compact import compact
from hornbeam.tree.reach import barred_at, held_nodes, node_number, rows_at, subtrees_of
from hornbeam.tree.steering import Edit
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import stripped


def split_node(
    model: Model,
    X: Any,
    y: Any,
    node: int,
    feature: str | int,
    at: Any = None,
    *,
    regrow: bool = True,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    ordered: Mapping[Any, Sequence[Any]] | None = None,
) -> Tree:
    """A `Tree` in which this node is split on this feature, with the figures of these rows.

    `at` is a cut, a list of cuts, or a list of groups of categories, to which any others of the node's are one more.
    Without it, the split is the feature's best. Below it the tree is grown and pruned as the model was, unless
    `regrow=False`. `ordered` gives again the order of a column that the tree did not test, and so forgot.
    """
    node = node_number(tree_of(model), node)
    editor = Editor.of(model, LabelledRows(X, y, sample_weight, exposure, groups), ordered)
    j = _usable_feature(editor, node, feature)
    ((_, rows),) = rows_at(editor.counted, editor.sample, [node])
    own, column = division_at(editor.tree, node), editor.tree.schema.features[j]
    is_as_grown = editor.counted is editor.tree
    if at is not None:
        check_sides(editor, node, rows, division := requested_division(column, j, at, rows))
    elif own and own.feature == j and is_as_grown and not editor.tree.is_chosen[node]:
        division = own
    else:
        division = best_division(editor, node, rows, j)
    if own and _divide_alike(own, division, rows):
        editor = editor.having(_marked_chosen(editor.tree, node))
        regrow = regrow and not is_as_grown
    else:
        editor.refuse_to_lose_choices(node)
        division = with_surrogates(editor, node, rows, division)
        tree = with_split(editor.tree, node, division, *ways_of_gaps(editor.tree, division, rows))
        editor = _with_new_split(editor, tree, node)
    if regrow:
        editor = _regrown_as_before(editor, editor.tree.children(node))
    cuts, sets = ((), groups_of(column, division)) if column.categories else (tuple(division.cuts), ())
    gaps = None if division.missing == UNKNOWN else division.missing
    return editor.finished(Edit("split", (node,), (j,), *((cuts, sets, gaps) if at is not None else ())))


def merge_nodes(
    model: Model,
    X: Any,
    y: Any,
    nodes: Iterable[int],
    *,
    regrow: bool = True,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    ordered: Mapping[Any, Sequence[Any]] | None = None,
) -> Tree:
    """A `Tree` in which these siblings are one node, with the figures of these rows.

    Merged leaves are a leaf, and so is a node all of whose children are merged. Otherwise the merged node is regrown
    without the feature that told them apart, unless `regrow=False`.
    """
    parent, nodes = siblings(tree_of(model), nodes)
    editor = Editor.of(model, LabelledRows(X, y, sample_weight, exposure, groups), ordered)
    tree, edit = editor.tree, Edit("merge", tuple(nodes))
    for node in nodes:
        editor.refuse_to_lose_choices(node)
    if len(nodes) == len(tree.children(parent)):
        return editor.having(_as_leaf(tree, parent)).finished(edit)
    division, places = merged_division(tree, parent, nodes)
    ((_, rows),) = rows_at(editor.counted, editor.sample, [parent])
    ways = ways_after_merge(tree, parent, division, rows)
    as_leaves = compact(tree, np.isin(np.arange(tree.n_nodes), nodes))
    editor = _with_new_split(editor, with_children(as_leaves, parent, division, places, *ways), parent)
    barred = {(nodes[0], division.feature), *((nodes[0], j) for top, j in tree.steering.barred if top in nodes)}
    editor = editor.steered(barred=tuple(sorted({*editor.tree.steering.barred, *barred})))
    if regrow and not tree.is_leaf[nodes].all():
        editor = editor.steered(chosen=tuple(node for node in editor.tree.steering.chosen if node != nodes[0]))
        editor = _regrown_as_before(editor, nodes[:1])
    return editor.finished(edit)


def cut_node(model: Model, node: int) -> Tree:
    """A `Tree` in which this node is a leaf. All that was below it goes, chosen or not."""
    tree = _as_leaf(tree_of(model), node := node_number(tree_of(model), node))
    return stripped(replace(tree, steering=tree.steering.after(Edit("cut", (node,)))))


def regrow(
    model: Model,
    X: Any,
    y: Any,
    node: int | None = None,
    without: Iterable[str | int] | str = (),
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    **params: Any,
) -> Tree:
    """A `Tree` that is grown and pruned again from this node, or from the root, with the figures of these rows.

    The features in `without` stay out of that branch from now on. `params` are the estimator's, such as `max_depth`,
    in place of the model's own. What a person chose stays, with the splits that lead to it. Naming a `node` gives up
    what was chosen there; together with `without`, only a leaf or a split on one of those features.
    """
    top = 0 if node is None else node_number(tree_of(model), node)
    editor = Editor.of(model, LabelledRows(X, y, sample_weight, exposure, groups), params.pop("ordered", None))
    editor, regrowth = with_params(editor, top, params)
    columns = () if without is None else without if np.iterable(without) and not np.isscalar(without) else [without]
    kept_out, before = sorted({editor.feature(column, "without") for column in columns}), editor.tree.settings
    editor = editor if node is None else _given_up(editor, top, kept_out)
    editor = editor.steered(barred=tuple(sorted({*editor.tree.steering.barred, *((top, j) for j in kept_out)})))
    editor = _with_kept_splits_checked(editor.having(replace(editor.tree, settings=regrowth.settings)), top, kept_out)
    tree = regrown(editor, [top], regrowth).tree
    if top:  # the parameters were for this step alone
        pruning = tree.settings.pruning if regrowth.settings.pruning else before.pruning
        tree = replace(tree, settings=structs.replace(before, pruning=pruning))
    editor = editor.having(tree.recounted(tree.summary))
    return editor.finished(Edit("regrow", (top,), tuple(kept_out), params=param_texts(params)))


def _given_up(editor: Editor, node: int, kept_out: list[int]) -> Editor:
    """Keeping a column out of a branch is one more choice there, and leaves the others standing."""
    tree, steering = editor.tree, editor.tree.steering
    if kept_out and not (tree.is_leaf[node] or tested_at(tree, node) & set(kept_out)):
        return editor
    barred = steering.barred if kept_out else tuple(bar for bar in steering.barred if bar[0] != node)
    return editor.steered(chosen=tuple(each for each in steering.chosen if each != node), barred=barred)


def _usable_feature(editor: Editor, node: int, feature: Any) -> int:
    j, barred = editor.feature(feature), barred_at(editor.tree, node)
    name = repr(editor.tree.schema.names[j])
    if j not in editor.features:
        raise HornbeamError(f"The rows have no column {name}.")
    if j in barred:
        raise HornbeamError(f"{name} is kept out from node {barred[j]} down. To let it in again, regrow that node.")
    if j not in editor.usable_at(node):
        raise HornbeamError(
            f"The tree has forgotten the order of {name}. Pass ordered again, or the command's --ordered."
        )
    if not editor.counted.weight[node]:
        raise HornbeamError(f"None of these rows reaches node {node}, so it cannot be split.")
    return j


def _divide_alike(own: Division, asked: Division, rows: Sample) -> bool:
    """In the values that the node's rows have, and in the gaps if the one that was asked for places them."""
    if own.feature != asked.feature:
        return False
    feature = rows.schema.features[own.feature]
    if not feature.categories or (own.cuts and asked.cuts):
        return own.cuts == asked.cuts and asked.missing in (UNKNOWN, own.missing)
    present = present_codes(rows, own.feature)
    before, after = (each.branches_of(len(feature.categories))[present].tolist() for each in (own, asked))
    pairs = {*zip(before, after, strict=True), *[(own.missing, asked.missing)] * (asked.missing != UNKNOWN)}
    return UNKNOWN not in before and len(pairs) == len({old for old, _ in pairs}) == len({new for _, new in pairs})


def _with_new_split(editor: Editor, tree: Tree, node: int) -> Editor:
    """With a tree that has a new split at this node, and is yet to be counted."""
    editor = editor.having(_marked_chosen(tree.with_event(editor.tree), node))
    check_trends(editor.counted, [node])
    return editor.having(rescored(editor.counted, np.arange(tree.n_nodes) == node))


def _regrown_as_before(editor: Editor, tops: Iterable[int]) -> Editor:
    return regrown(editor, list(tops), own_regrowth(editor.tree))


def _marked_chosen(tree: Tree, node: int) -> Tree:
    return replace(tree, steering=structs.replace(tree.steering, chosen=tuple(sorted({*tree.steering.chosen, node}))))


def _as_leaf(tree: Tree, node: int) -> Tree:
    return compact(replace(_marked_chosen(tree, node), path=None), np.arange(tree.n_nodes) == node)


def _with_kept_splits_checked(editor: Editor, top: int, kept_out: list[int]) -> Editor:
    """The splits that stay must obey what is asked now."""
    tree = editor.tree
    held = np.flatnonzero(subtrees_of(tree, [top]) & held_nodes(tree) & ~tree.is_leaf)
    for node in held.tolist():
        if clash := tested_at(tree, node) & set(kept_out):
            reason = "was chosen" if tree.is_chosen[node] else "leads to what was chosen below it"
            raise HornbeamError(
                f"Node {node} tests {tree.schema.names[min(clash)]!r}, and {reason}. "
                f"To give that up, first cut node {node}."
            )
    editor = editor.having(without_surrogates(tree, held, [*kept_out, *dict(tree.settings.monotonic)]))
    check_trends(editor.counted, held.tolist() if top == 0 else ())
    return editor

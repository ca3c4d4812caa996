"""One node's split, apart from any tree: how it is put in a node's place, and where it sends gaps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.table import Sample
from hornbeam.objectives.base.objective import Summary
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, GROUPS, ITEM, LINEAR, NODE, SPLIT, TIE, UNKNOWN, Routes
from hornbeam.tree.compact import compact, graft
from hornbeam.tree.refit import recount
from hornbeam.tree.steering import Steering
from hornbeam.tree.tree import Tree

NO_ITEMS = np.empty(0, ITEM)


class Division(NamedTuple):
    splits: np.ndarray  # SPLIT: its own, and then any surrogates
    items: np.ndarray
    missing: int = UNKNOWN  # the branch of gaps, if that is settled. It may be one of their own, after the others

    @property
    def feature(self) -> int:
        return self.splits["feature"].item(0)

    @property
    def own_items(self) -> np.ndarray:
        return self.items[self.splits["first_item"][0] :][: self.splits["n_items"][0]]

    @property
    def n_branches(self) -> int:
        """That values take."""
        if self.splits["kind"][0] == GROUPS:
            return 1 + int(max([self.splits["others"][0], *self.own_items["value"]]))
        return 2 + len(self.own_items) * (self.splits["kind"][0] == CUT)

    @property
    def cuts(self) -> list[float]:
        is_cut = self.splits["kind"][0] == CUT
        return [self.splits["threshold"].item(0), *self.own_items["value"].tolist()] if is_cut else []

    def branches_of(self, n_categories: int) -> np.ndarray:
        """By category code; UNKNOWN for one that it does not list."""
        if self.cuts:
            return np.searchsorted(self.cuts, np.arange(n_categories))
        branches = np.full(n_categories, self.splits["others"].item(0))
        branches[self.own_items["key"]] = self.own_items["value"]
        return branches


def by_cuts(feature: int, cuts: list[float], missing: int = UNKNOWN) -> Division:
    split = np.array([(CUT, 0, 0, feature, cuts[0], 0, len(cuts) - 1, 0.0)], SPLIT)
    return Division(split, np.array(list(enumerate(cuts[1:])), ITEM), missing)


def by_groups(feature: int, branches: np.ndarray, missing: int = UNKNOWN) -> Division:
    """`branches` are by category code."""
    items = np.array([(code, branch) for code, branch in enumerate(branches.tolist()) if branch != UNKNOWN], ITEM)
    return Division(np.array([(GROUPS, 0, UNKNOWN, feature, 0.0, 0, len(items), 0.0)], SPLIT), items, missing)


def by_presence(feature: int) -> Division:
    return Division(np.array([(GROUPS, 0, 0, feature, 0.0, 0, 0, 0.0)], SPLIT), NO_ITEMS, 1)


def division_at(tree: Tree, node: int) -> Division | None:
    """Without its surrogates. None for a leaf, or for a sum of columns."""
    if tree.is_leaf[node] or tree.routes.splits["kind"][node] == LINEAR:
        return None
    return Division(
        tree.routes.splits[node : node + 1].copy(), tree.routes.items, tree.nodes["missing_branch"].item(node)
    )


def present_codes(rows: Sample, j: int) -> np.ndarray:
    """Of the categories that these rows have."""
    codes = np.asarray(rows.table.columns[j])
    return np.unique(codes[~np.isnan(codes)]).astype(np.intp)


def tested_at(tree: Tree, node: int) -> set[int]:
    """The features of an inner node's own split."""
    split = tree.routes.splits[node]
    return set(tree.items_of(split)["key"].tolist()) if split["kind"] == LINEAR else {split["feature"].item()}


def with_split(tree: Tree, node: int, division: Division, missing: int, unlisted: int) -> Tree:
    """With the division in the node's place, and leaves below it. It is yet to be counted."""
    n_nodes = 1 + max(division.n_branches, missing + 1)
    nodes, splits = np.zeros(n_nodes, NODE), np.zeros(n_nodes, SPLIT)
    nodes[0], splits[0] = (-1, 1, n_nodes - 1, missing, unlisted, 0, len(division.splits) - 1), division.splits[0]
    blank = Summary(np.zeros(n_nodes), np.zeros((n_nodes, tree.stats.shape[1])), np.zeros(n_nodes))
    routes = Routes(nodes, splits, division.splits[1:], division.items, blank.weight)
    return graft(tree, [node], routes, blank, np.zeros(n_nodes, bool))


def children_of(tree: Tree, division: Division, rows: Sample, missing: int) -> Summary:
    """What a node's rows would say of its children."""
    stump = replace(tree, steering=Steering())
    return recount(with_split(stump, 0, division, missing, missing), rows).take(slice(1, None))


def known_weights(tree: Tree, division: Division, rows: Sample) -> np.ndarray:
    """Of the rows that the split itself sends down each branch, and last of those that it does not decide."""
    return children_of(tree, division._replace(splits=division.splits[:1]), rows, division.n_branches).weight


def ways_of_gaps(tree: Tree, division: Division, rows: Sample) -> tuple[int, int]:
    """The branches of gaps and of unlisted categories, by the tree's own rule unless the division has settled them."""
    *known, undecided = known_weights(tree, division, rows).tolist()
    rule, missing = tree.settings.missing, division.missing
    tied = [branch for branch, weight in enumerate(known) if weight * (1 + TIE) >= max(known)]
    heaviest = tied[-1 if rule == "learned" and len(known) == 2 else 0]
    if missing == UNKNOWN and rule == "fractional":
        return EVERY_BRANCH, EVERY_BRANCH
    if missing == UNKNOWN and rule == "learned" and undecided:
        losses = [children_of(tree, division, rows, branch).impurity.sum() for branch in range(len(known))]
        missing = next(branch for branch, loss in enumerate(losses) if loss <= min(losses) * (1 + TIE))
    missing = heaviest if missing == UNKNOWN else missing
    is_apart = tree.schema.features[division.feature].kind == "category" and len(division.splits) == 1
    return missing, heaviest if is_apart else missing


def with_children(tree: Tree, node: int, division: Division, places: np.ndarray, missing: int, unlisted: int) -> Tree:
    """With the division in the node's place. Each child moves to its entry in `places`, unless an earlier one has."""
    nodes, splits = tree.nodes.copy(), tree.routes.splits.copy()
    kept, children = np.unique(places, return_index=True)[1], np.array(tree.children(node))
    nodes["n_children"][node] = len(kept)
    nodes["missing_branch"][node], nodes["unlisted_branch"][node] = missing, unlisted
    splits[node] = division.splits[0]
    splits["first_item"][node] += len(tree.routes.items)
    routes = tree.routes._replace(nodes=nodes, splits=splits, items=np.append(tree.routes.items, division.items))
    stand_ins = np.arange(tree.n_nodes)
    stand_ins[children[: len(kept)]] = children[kept]
    is_gone = np.isin(np.arange(tree.n_nodes), np.delete(children, kept))
    steering = structs.replace(tree.steering, barred=tuple(bar for bar in tree.steering.barred if not is_gone[bar[0]]))
    return compact(replace(tree, routes=routes, steering=steering), tree.is_leaf, stand_ins)

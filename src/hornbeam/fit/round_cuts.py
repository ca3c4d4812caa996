"""Moving each cut of a finished tree to the roundest number that keeps nearly all of its gain.

Levels are taken from the root down, each with the rows that the rounded cuts above send it. A level's nodes try their
round numbers together, the coarsest first.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from hornbeam.data.table import Sample, frozen_view
from hornbeam.grow.parameters import JUST_UNDER
from hornbeam.grow.rescoring import rescored
from hornbeam.objectives.base.objective import Groups, all_rows, labels_of
from hornbeam.tree.arrays import CUT, Routes
from hornbeam.tree.compact import compact
from hornbeam.tree.refit import divide_among_children, recount
from hornbeam.tree.round_values import dates_around, numbers_around
from hornbeam.tree.tree import Tree

GAIN_KEPT = 0.98
# Of the smaller side's rows. A weak cut keeps its gain almost anywhere, but the splits below it count on its place.
MOST_MOVED = 0.2


def with_round_cuts(tree: Tree, sample: Sample, is_free: np.ndarray | None = None) -> Tree:
    """The `sample`'s tree, with round cuts at the nodes that are free."""
    splits, is_free = tree.routes.splits.copy(), ~tree.is_chosen if is_free is None else is_free
    is_category = np.array([feature.kind == "category" for feature in tree.schema.features])
    is_movable = is_free & (splits["kind"] == CUT) & (splits["n_items"] == 0) & ~is_category[splits["feature"]]
    levels = Rounding(tree, sample, tree.routes._replace(splits=splits))
    nodes, groups = np.zeros(1, np.int64), all_rows(sample)
    while is_movable[nodes[0] :].any():
        levels.round(nodes[is_movable[nodes]], _groups_of(groups, is_movable[nodes]))
        nodes, groups = divide_among_children(levels.frozen(), levels.X, nodes, groups)
    if not (is_moved := splits["threshold"] != tree.routes.splits["threshold"]).any():
        return tree
    rounded = rescored(_recounted(replace(tree, routes=levels.routes._replace(splits=splits.copy())), sample), is_moved)
    return replace(_without_small_sides(rounded, sample, is_free), path=tree.path)


class Rounding:
    """It changes the thresholds of its `routes` in place."""

    def __init__(self, tree: Tree, sample: Sample, routes: Routes) -> None:
        self.routes, self.X, self.labels = routes, sample.table.matrix(), labels_of(sample)
        self.objective = tree.objective.scaled_for(sample.target)
        self.is_date = np.array([feature.kind == "date" for feature in tree.schema.features])

    def frozen(self) -> Routes:
        return self.routes._replace(splits=frozen_view(self.routes.splits))

    def round(self, nodes: np.ndarray, groups: Groups) -> None:
        if not len(nodes):
            return
        thresholds, features = self.routes.splits["threshold"], self.routes.splits["feature"][nodes]
        cuts, owner = thresholds[nodes], np.arange(len(nodes)).repeat(np.diff(groups.bounds))
        values = self.X[groups.rows, features[owner]].astype(np.float64)

        def rows_below(at: np.ndarray) -> np.ndarray:
            return np.bincount(owner, values <= at[owner], len(nodes))

        below, known = rows_below(cuts), rows_below(np.full(len(nodes), np.inf))
        leeway, whole = MOST_MOVED * np.minimum(below, known - below), self.objective.summarise(self.labels, groups)
        needed = GAIN_KEPT * (whole.impurity - self._impurity_left(nodes, groups))
        is_waiting, chosen = np.ones(len(nodes), bool), cuts.copy()
        for pair in _trials(cuts, self.is_date[features]):
            best = needed.copy()
            for trial in pair:
                tried = is_waiting & (np.abs(rows_below(trial) - below) <= leeway) & np.isfinite(trial)
                if tried.any():
                    thresholds[nodes[tried]], gains = trial[tried], np.full(len(nodes), -np.inf)
                    gains[tried] = whole.impurity[tried] - self._impurity_left(nodes[tried], _groups_of(groups, tried))
                    chosen, best = np.where(gains > best, trial, chosen), np.maximum(gains, best)
            is_waiting &= (best == needed) & (pair[0] != cuts)
            if not is_waiting.any():
                break
        thresholds[nodes] = chosen

    def _impurity_left(self, nodes: np.ndarray, groups: Groups) -> np.ndarray:
        """In each node's children."""
        _, divided = divide_among_children(self.frozen(), self.X, nodes, groups)
        counts = self.routes.nodes["n_children"][nodes]
        return np.add.reduceat(self.objective.summarise(self.labels, divided).impurity, np.cumsum(counts) - counts)


def _trials(cuts: np.ndarray, is_date: np.ndarray) -> Iterator[np.ndarray]:
    """Pairs of lines, ever less round. Dates get no finer than days."""
    dates = list(dates_around(np.where(is_date, cuts, 0.0), True))
    for numbers, days in zip_longest(numbers_around(cuts), dates, fillvalue=dates[-1]):
        yield np.where(is_date, days, numbers)


def _groups_of(groups: Groups, is_kept: np.ndarray) -> Groups:
    sizes = np.diff(groups.bounds)
    places = np.flatnonzero(is_kept.repeat(sizes))
    weights = groups.weights[places] if len(groups.weights) else groups.weights
    return Groups(np.append(0, np.cumsum(sizes[is_kept])), groups.rows[places], weights)


def _recounted(tree: Tree, sample: Sample) -> Tree:
    return tree.recounted(recount(tree, sample)).counting(sample)


def _without_small_sides(tree: Tree, sample: Sample, is_free: np.ndarray) -> Tree:
    """Where cuts above have left a side of a two-way split too few rows, the other side takes the split's place."""
    settings, firsts = tree.settings, tree.nodes["first_child"]
    is_small = (tree.rows < settings.min_samples_leaf * JUST_UNDER) | (tree.rows == 0)
    is_small |= tree.mass < settings.min_weight_fraction_leaf * tree.mass[0] * JUST_UNDER
    pairs = np.flatnonzero(is_free & (tree.nodes["n_children"] == 2))
    if not len(lopsided := pairs[is_small[firsts[pairs]] | is_small[firsts[pairs] + 1]]):
        return tree
    stand_ins = np.arange(tree.n_nodes)
    for node in lopsided[::-1].tolist():
        stand_ins[node] = stand_ins[max(tree.children(node), key=tree.rows.item)]
    return _recounted(compact(tree, np.zeros(tree.n_nodes, bool), stand_ins), sample)

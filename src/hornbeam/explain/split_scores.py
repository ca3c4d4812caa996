"""The textbooks' scores of splits, from the statistics of their branches.

Statistics are each class's rows or, for regression, the rows and the sums of the centred target and of its square.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.explain.frames import Columns, ratio
from hornbeam.grow.competitors import entropies, ginis
from hornbeam.grow.criteria import BEST_GAIN, CRITERIA, impurities
from hornbeam.runtime.jit import kernel
from hornbeam.tree.arrays import MULTIWAY, UNKNOWN
from hornbeam.tree.routing import split_branch
from hornbeam.tree.tree import Tree


class Branches(NamedTuple):
    """Several splits of one node's rows."""

    stats: np.ndarray  # branches × statistics
    first: np.ndarray  # by split, its first branch
    gaps: np.ndarray  # by split, the statistics of the rows that it leaves undecided
    missing_branch: np.ndarray  # by split, the branch that counts those rows too, or UNKNOWN

    def of(self, split: int) -> np.ndarray:
        return self.stats[self.first[split] : self.first[split + 1] if split + 1 < len(self.first) else None]


def split_branches(tree: Tree, rows: Sample, splits: np.ndarray, items: np.ndarray, missing: np.ndarray) -> Branches:
    """Send the rows through each split, with the undecided ones to its branch in `missing`."""
    features = tree.schema.features
    counts = [
        len(features[j].categories) if kind == MULTIWAY else 2 for kind, j in splits[["kind", "feature"]].tolist()
    ]
    first = np.cumsum([0, *counts])
    stats = np.zeros((first[-1] + len(splits), width_of(tree)))
    _add_rows(splits, items, rows.table.matrix(), centred(rows), rows.weights, tree.is_classifier, first, stats)
    return with_gaps_placed(Branches(stats[: first[-1]], first[:-1], stats[first[-1] :], missing))


def with_gaps_placed(branches: Branches) -> Branches:
    placed = branches.missing_branch != UNKNOWN
    branches.stats[(branches.first + branches.missing_branch)[placed]] += branches.gaps[placed]
    return branches


def width_of(tree: Tree) -> int:
    return len(tree.class_weight) if tree.is_classifier else 3


def centred(rows: Sample) -> np.ndarray:
    if rows.schema.classes is not None or len(rows) == 0:
        return rows.target
    return rows.target - np.average(rows.target, weights=rows.weights if len(rows.weights) else None)


def sizes(tree: Tree, stats: np.ndarray) -> np.ndarray:
    return stats.sum(axis=1) if tree.is_classifier else stats[:, 0]


def masses(tree: Tree, stats: np.ndarray) -> np.ndarray:
    return stats @ tree.class_weight if tree.is_classifier else stats[:, 0]


def squared_errors(stats: np.ndarray) -> np.ndarray:
    return np.maximum(stats[:, 2] - stats[:, 1] * np.nan_to_num(ratio(stats[:, 1], stats[:, 0])), 0.0)


class Scores(NamedTuple):
    columns: Columns  # the table's
    decrease: np.ndarray  # per row, in the tree's own impurity
    unit: np.ndarray  # the score is the decrease, less any charge, over this
    mass: float  # of the node


def score(tree: Tree, branches: Branches) -> Scores:
    """Gaps that take no branch count as in C4.5: they scale the gain down, and add a branch's split information."""
    stats, first, gaps, missing_branch = branches
    pool = np.add.reduceat(stats, first)
    pool_mass, apart = masses(tree, pool), masses(tree, gaps) * (missing_branch == UNKNOWN)
    mass = float((pool_mass + apart)[:1].sum())
    unit = np.ones(len(first))
    if tree.is_classifier:
        weighted, pool = stats * tree.class_weight, pool * tree.class_weight
        entropy, gini = np.add.reduceat(entropies(weighted), first), np.add.reduceat(ginis(weighted), first)
        gain = ratio(np.maximum(entropies(pool) - entropy, 0.0), mass)
        split_info = np.add.reduceat(_bits(masses(tree, stats), mass), first) + _bits(apart, mass)
        columns = {
            "conditional_entropy": ratio(entropy, pool_mass),
            "gain": gain,
            "split_info": split_info,
            "gain_ratio": ratio(gain, split_info),
            "gini_index": ratio(gini, pool_mass),
        }
        criterion, selection = CRITERIA[tree.settings.criterion]
        left_over = np.add.reduceat(impurities(criterion, weighted), first)
        decrease = ratio(np.maximum(impurities(criterion, pool) - left_over, 0.0), mass)
        unit = unit if selection == BEST_GAIN else split_info
    else:
        sse = np.add.reduceat(squared_errors(stats), first)
        columns = {"sse": sse, "sse_decrease": np.maximum(squared_errors(pool) - sse, 0.0)}
        decrease = ratio(columns["sse_decrease"], mass)
    columns["known_share"] = np.maximum(1 - ratio(masses(tree, gaps), mass), 0.0)
    return Scores(columns, decrease, unit, mass)


def _bits(parts: np.ndarray, whole: float) -> np.ndarray:
    shares = np.minimum(ratio(parts, whole), 1.0)
    return shares * np.log2(1 / np.where(shares > 0, shares, 1.0))


@kernel
def _add_rows(
    splits: np.ndarray,
    items: np.ndarray,
    X: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    is_classifier: bool,
    first: np.ndarray,
    stats: np.ndarray,
) -> None:
    """After the branches, `stats` has a line for each split's undecided rows."""
    for row in range(len(target)):
        weight = weights[row] if len(weights) else 1.0
        for i in range(len(splits)):
            branch = split_branch(splits[i], items, X, row)
            line = first[len(splits)] + i if branch == UNKNOWN else first[i] + branch
            if is_classifier:
                stats[line, int(target[row])] += weight
            else:
                stats[line, 0] += weight
                stats[line, 1] += weight * target[row]
                stats[line, 2] += weight * target[row] * target[row]

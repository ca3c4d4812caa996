"""The scores of several splits of one node's rows, from what the objective makes of their branches."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import NO_GROUP, Sample
from hornbeam.explain.frames import Columns
from hornbeam.grow.parameters import RATIOS
from hornbeam.objectives.base.objective import Objective, Summary, all_rows, grouped, join, labels_of, ratio
from hornbeam.runtime.jit import kernel
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.routing import split_branch

CELLS_A_CALL = 1 << 22


class Branches(NamedTuple):
    """Several splits of one node's rows."""

    parts: Summary  # every split's branches
    first: np.ndarray  # by split, its first branch
    pools: Summary  # by split, the rows in its branches: all, or those that it decides
    gaps: np.ndarray  # by split, the mass of the rows that it leaves undecided
    missing_branch: np.ndarray  # by split, the branch that counts those rows too, or UNKNOWN
    whole: Summary  # of the node
    mass: float

    def of(self, split: int) -> Summary:
        return self.parts.take(slice(self.first[split], self.first[split + 1] if split + 1 < len(self.first) else None))


class Scores(NamedTuple):
    columns: Columns  # the table's
    decrease: np.ndarray  # per row, in the tree's own impurity
    unit: np.ndarray  # the score is the decrease, less any charge, over this


def count_branches(
    objective: Objective, rows: Sample, splits: np.ndarray, items: np.ndarray, counts: np.ndarray, missing: np.ndarray
) -> Branches:
    """Send the rows through each split, which has `counts` branches. Undecided ones take its branch in `missing`."""
    X, labels = rows.table.matrix(), labels_of(rows)
    whole = objective.summarise(labels, all_rows(rows))
    masses, step = objective.loss_weights(rows), max(CELLS_A_CALL // max(len(rows), 1), 1)
    parts, pools, gaps = [], [whole] * len(splits), np.zeros(len(splits))
    for start in range(0, len(splits), step):
        branches = np.empty((len(splits[start : start + step]), len(rows)), np.int32)
        _route_rows(splits[start : start + step], items, X, branches)
        for i, branch in enumerate(branches, start):
            if (is_gap := branch == UNKNOWN).any():
                gaps[i] = masses @ is_gap
                if missing[i] == UNKNOWN:
                    pools[i] = objective.summarise(labels, grouped(rows, is_gap.astype(np.int32) * NO_GROUP, 1))
                else:
                    branch[is_gap] = missing[i]
            parts.append(objective.summarise(labels, grouped(rows, branch, counts[i])))
    mass = objective.mass(whole.weight, whole.stats).item()
    return Branches(join(parts), np.cumsum(counts) - counts, join(pools), gaps, missing, whole, mass)


def score(objective: Objective, branches: Branches) -> Scores:
    parts, first, pools, gaps, _, _, mass = branches
    columns = objective.split_columns(parts, first, pools, mass)
    decrease = ratio(np.maximum(pools.impurity - np.add.reduceat(parts.impurity, first), 0.0), mass)
    unit = columns["split_info"] if objective.name in RATIOS else np.ones(len(first))
    return Scores(columns | {"known_share": np.maximum(1 - ratio(gaps, mass), 0.0)}, decrease, unit)


@kernel
def _route_rows(splits: np.ndarray, items: np.ndarray, X: np.ndarray, branches: np.ndarray) -> None:
    for first in range(0, len(X), 512):  # rows that stay in the cache for all the splits
        for i in range(len(splits)):
            split = splits[i]
            for row in range(first, min(first + 512, len(X))):
                branches[i, row] = split_branch(split, items, X, row)

"""The scores of several splits of one node's rows, from what the objective makes of their branches."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.explain.frames import Columns
from hornbeam.grow.parameters import RATIOS
from hornbeam.objectives.base.objective import Objective, Summary, all_rows, join, labels_of, ratio
from hornbeam.runtime.jit import kernel
from hornbeam.tree.arrays import UNKNOWN
from hornbeam.tree.routing import split_branch

CELLS_A_CALL = 1 << 22
RESIDUE = 1e-12  # of the figures from which a difference was taken: all that rounding can leave of a zero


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

    def gaps_branch(self, split: int) -> int:
        """UNKNOWN too if no row here needs one."""
        return int(self.missing_branch[split]) if self.gaps[split] else UNKNOWN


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
    parts, pools, gaps = [], whole.take(np.zeros(len(splits), np.intp)), np.zeros(len(splits))
    for start in range(0, len(splits), step):
        some = slice(start, start + step)
        branches = np.empty((len(splits[some]), len(rows)), np.int32)
        _route_rows(splits[some], items, missing[some].astype(np.int32), X, masses, branches, gaps[some])
        parts.append(objective.summarise_divisions(rows, branches, counts[some]))
        if len(partial := np.flatnonzero((missing[some] == UNKNOWN) & (branches.min(axis=1, initial=0) == UNKNOWN))):
            known = objective.summarise_divisions(rows, np.minimum(branches[partial], 0), np.ones_like(partial))
            for figures, own in zip(pools, known, strict=True):
                figures[start + partial] = own
    mass = objective.mass(whole.weight, whole.stats).item()
    return Branches(join(parts), np.cumsum(counts) - counts, pools, gaps, missing, whole, mass)


def score(objective: Objective, branches: Branches) -> Scores:
    parts, first, pools, gaps, _, _, mass = branches
    columns = objective.split_columns(parts, first, pools, mass)
    fall = np.maximum(pools.impurity - np.add.reduceat(parts.impurity, first), 0.0)
    is_void = fall <= RESIDUE * pools.impurity
    for name, values in columns.items():
        if objective.classifies:  # whose scores are bits or shares
            columns[name] = without_residue(values, 1.0)
        elif name.endswith("_decrease"):
            columns[name] = np.where(is_void, 0.0, values)
    decrease = ratio(np.where(is_void, 0.0, fall), mass)
    unit = columns["split_info"] if objective.name in RATIOS else np.ones(len(first))
    return Scores(columns | {"known_share": without_residue(1 - ratio(gaps, mass), 1.0)}, decrease, unit)


def without_residue(values: np.ndarray, scale: float) -> np.ndarray:
    """With zero for what differs from it only by the rounding of figures of this `scale`."""
    return np.where(np.abs(values) <= RESIDUE * scale, 0.0, values)


def branch_of_rows(rows: Sample, split: np.ndarray, items: np.ndarray, missing_branch: int) -> np.ndarray:
    """By an array of one split. Undecided rows take the `missing_branch`, which may be UNKNOWN."""
    branches, missing = np.empty((1, len(rows)), np.int32), np.array([missing_branch], np.int32)
    _route_rows(split, items, missing, rows.table.matrix(), np.ones(len(rows)), branches, np.zeros(1))
    return branches[0]


@kernel
def _route_rows(
    splits: np.ndarray,
    items: np.ndarray,
    missing: np.ndarray,
    X: np.ndarray,
    masses: np.ndarray,
    branches: np.ndarray,
    gaps: np.ndarray,
) -> None:
    for first in range(0, X.shape[0], 512):  # rows that stay in the cache for all the splits
        for i in range(len(splits)):
            split, own = splits[i], branches[i]
            for row in range(first, min(first + 512, X.shape[0])):
                own[row] = split_branch(split, items, X, row)
                if own[row] == UNKNOWN:
                    own[row] = missing[i]
                    gaps[i] += masses[row]

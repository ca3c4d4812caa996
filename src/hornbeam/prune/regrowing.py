"""Growing a tree again on each fold, for a pruner that cross-validates."""

import math
from typing import Any

import numpy as np

from hornbeam.data.folds import Fold, joined
from hornbeam.grow.grower import Grower
from hornbeam.prune.pruner import FoldScorer, Regrow
from hornbeam.runtime import progress
from hornbeam.runtime.threads import ALONE, Team

# Up to this size each thread grows a fold of its own. Beyond it they share one, so that memory stays flat.
# A sparse table is never copied for a fold, and its nodes are never shared.
CELLS_FOR_OWN_FOLDS = 1_000_000


def regrower(grower: Grower, team: Team) -> Regrow:
    def regrow(folds: list[Fold], score: FoldScorer) -> list[Any]:
        is_small = grower.sample.table.is_sparse or grower.sample.table.n_cells <= CELLS_FOR_OWN_FOLDS
        across, within = (team, ALONE) if is_small else (ALONE, team)
        n_batches = min(math.ceil(len(folds) / grower.most_together / across.size) * across.size, len(folds))

        def run(number: int) -> Any:
            progress.report("cross-validating", number / n_batches)
            train, test = zip(
                *folds[number * len(folds) // n_batches : (number + 1) * len(folds) // n_batches], strict=True
            )
            roots = np.arange(len(test)).repeat([len(part.rows) for part in test])
            return score(grower.grow_together(train, within), joined(test).of(grower.sample), roots)

        return across.map(run, range(n_batches))

    return regrow

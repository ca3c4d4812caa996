"""The cut-off table: what follows from accepting the rows up to each leaf's probability of the event."""

import numpy as np

from hornbeam.explain.frames import Columns
from hornbeam.objectives.base.objective import ratio
from hornbeam.tree.tree import Tree
from hornbeam.validate.metrics import ClassScores


def cutoff_columns(tree: Tree, event: int, scores: ClassScores) -> Columns:
    """The first line, which has no cut-off, accepts no row; the last accepts all."""
    roc, cutoffs = scores.rocs[event], np.unique(tree.shown_values[tree.is_leaf, event])
    stops = np.append(0, np.searchsorted(roc.probabilities, cutoffs, side="right"))
    stops[-1] = len(roc.probabilities)  # a mix of leaves may round to more than any of them
    missed, passed = (np.append(0.0, each.cumsum())[stops] for each in (roc.events, roc.others))
    caught, turned_away = missed[-1] - missed, passed[-1] - passed
    columns = {
        "cutoff": np.append(np.nan, cutoffs),
        "accepted_share": (missed + passed) / (missed[-1] + passed[-1]),
        "accepted_rate": ratio(missed, missed + passed),
        "rejected_rate": ratio(caught, caught + turned_away),
        "caught_share": ratio(caught, missed[-1]),
    }
    if tree.decision.has_costs and len(tree.classes) == 2:
        costs = tree.decision.cost_table(2)[np.ix_([event, 1 - event], [event, 1 - event])]
        columns["total_cost"] = costs.ravel() @ [caught, missed, turned_away, passed]
    return columns

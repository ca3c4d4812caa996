"""Sums by stretch against a mask for each condition."""

import numpy as np
from support.risky import risky_loans

import hornbeam as hb
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.mining.candidate_conditions import candidate_conditions, rows_meeting
from hornbeam.mining.condition_index import ConditionIndex
from hornbeam.tree.conditions import branch_conditions


def test_rows_and_sums_are_those_of_the_masks():
    X, y, _ = risky_loans(600)
    X.loc[::7, "home"], X.loc[::9, "noise"], X.loc[::11, "noise"] = None, np.inf, -np.inf
    sample, rng = learn_sample(open_table(X), y, None, classify=True), np.random.default_rng(0)
    tree = hb.CARTClassifier(prune=None).fit(X, y).tree_
    conditions = list(candidate_conditions([each.test for each in branch_conditions(tree).values()], sample))
    masks, index = np.array([rows_meeting([each], sample) for each in conditions]), ConditionIndex(conditions, sample)
    figures = rng.integers(9, size=(len(y), 4)).astype(float)
    for size in [0, 1, 2, 3] * 5:
        places = rng.choice(len(conditions), size).tolist()
        rows = np.flatnonzero(masks[places].all(axis=0))
        assert np.array_equal(index.rows(places), rows)
        assert np.array_equal(index.add_up(figures, rows), (masks[:, rows] @ figures[rows]).T)

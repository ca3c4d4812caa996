"""`apply_edits`. The command's tests have more."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.data.labelled_rows import LabelledRows

X, y = hb.datasets.load("loan")


def test_a_merge_that_clashes_is_named_by_its_own_nodes():
    steps = [hb.EditStep("merge_nodes", nodes=[2, 1]), hb.EditStep("split_node", node=0, feature=0)]
    for each in (steps, steps[::-1]):
        with pytest.raises(hb.HornbeamError, match=r"Merging nodes 1, 2 makes node 0 a leaf, .* changes node 0"):
            hb.apply_edits(hb.ID3Classifier().fit(X, y), X, y, each)


def test_held_out_rows_may_have_groups():
    held_out = LabelledRows(X, y, groups=np.arange(len(y)))
    _, changes = hb.apply_edits(
        hb.ID3Classifier().fit(X, y), X, y, [hb.EditStep("cut_node", node=0)], held_out=held_out
    )
    assert changes["accuracy_change"][0] == pytest.approx(9 / 15 - 1)

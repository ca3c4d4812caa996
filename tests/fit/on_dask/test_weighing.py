"""Counts, sampling weights and copies on Dask."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.partitioned import assert_same_tree, partitioned

import hornbeam as hb
from hornbeam.cluster import TrainingFiles
from hornbeam.fit.on_dask import survey, weighing

COUNTS = pd.DataFrame({"x": [0, 0, 1, 1], "y": [1, 0, 1, 0], "n": [90, 8910, 300, 700]})


def noise(n_rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"x": rng.random(n_rows), "y": rng.integers(2, size=n_rows), "n": rng.uniform(1e3, 9e3, n_rows)}
    )


def on_dask(table):
    return partitioned(table[["x"]], table.y, table.n, cuts=[1, len(table) // 2])


def test_a_cells_cases_are_divided(tmp_path):
    model = hb.CARTClassifier().fit(*on_dask(COUNTS))
    assert (model.get_n_leaves(), model.chosen_params_["weight_kind"]) == (2, "counts")
    assert_allclose(model.tree_.rows, [9000, 8100, 900], rtol=0.05)
    COUNTS.to_csv(path := tmp_path / "counts.csv", index=False)
    scores, n_others, _ = TrainingFiles(hb.LabelledFile(path, "y", "n")).honest_score(model)
    assert (scores.n_rows, scores.n_rows + n_others) == (pytest.approx(2500, rel=0.1), 10_000)


@pytest.mark.parametrize("limits", [{}, {"min_samples_leaf": 9}, {"min_samples_split": 30}])
def test_sampling_weights_give_the_tree_and_the_rows_that_they_do_in_memory(limits):
    table, model = noise(100), hb.CARTClassifier(prune=None, max_depth=3, **limits)
    found, expected = model.learn(*on_dask(table)), model.learn(table[["x"]], table.y, table.n / 7)
    assert_same_tree(found, expected)
    assert_allclose(found.rows, expected.rows)


@pytest.mark.parametrize("zeros", [slice(0), slice(0, None, 7), slice(150, None)], ids=["none", "some", "a partition"])
def test_zero_weights_sway_the_guess_of_their_kind_as_in_memory(zeros):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(3, size=300), "y": rng.integers(2, size=300), "n": rng.integers(1, 4, 300)})
    table.iloc[zeros, 2] = 0
    model = hb.CARTClassifier(prune=None)
    found, expected = model.learn(*on_dask(table)), model.learn(table[["x"]], table.y, table.n)
    assert (found.settings.weight_kind, found.weight[0]) == (
        expected.settings.weight_kind,
        pytest.approx(expected.weight[0]),
    )


def test_copies_are_held_out_together(tmp_path):
    table = pd.concat([noise(80)] * 5, ignore_index=True)
    assert not (hb.CARTClassifier(prune="rep").learn(*on_dask(table)[:2]).stats % 5).any()
    table[["x", "y"]].to_csv(path := tmp_path / "copies.csv", index=False)
    assert TrainingFiles(hb.LabelledFile(path, "y")).honest_score(hb.ID3Classifier()).scores.accuracy < 0.8


def test_so_are_copies_that_the_first_rows_do_not_show(monkeypatch):
    monkeypatch.setattr(weighing, "ROWS_TO_JUDGE_BY", 50)
    table = pd.concat([noise(80)] * 5, ignore_index=True)
    assert not (hb.CARTClassifier(prune="rep").learn(*on_dask(table)[:2]).stats % 5).any()


def test_a_table_that_changes_between_its_passes_is_refused(monkeypatch):
    monkeypatch.setattr(survey, "SHARE_TO_KEEP", 0)
    sizes = iter(range(50, 1000))
    table = dd.from_map(lambda _: noise(next(sizes)), [0], meta=noise(0))
    with pytest.raises(hb.HornbeamError, match="gave other rows when it was computed again"):
        hb.CARTClassifier().fit(table[["x"]], table.y)


def test_what_is_refused():
    X, y, _ = on_dask(noise(40))
    with pytest.raises(hb.HornbeamError, match="groups cannot run on Dask"):
        hb.CARTClassifier().fit(X, y, groups=y)
    with pytest.raises(hb.HornbeamError, match="cannot run on a cluster"):
        TrainingFiles(hb.LabelledFile("people.csv", "y", group="person"))

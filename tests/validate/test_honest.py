import numpy as np
import polars as pl
import pytest
from support.command import TABLES, run

import hornbeam as hb


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_dicts])
def test_python_gives_the_commands_score(form):
    X, y = hb.datasets.load("penguins")
    model = hb.C45Classifier()
    scores, n_others, _ = hb.honest_score(model, form(X), y.to_list(), random_state=2)
    printed = run("fit", TABLES / "penguins.csv", "-t", "species", "-a", "c45", "--seed", 2).stdout
    assert f"accuracy {scores.accuracy:.4f}" in printed
    assert f"{scores.n_rows} unseen rows" in printed
    assert n_others == 344 - scores.n_rows
    assert not hasattr(model, "tree_")


def test_classes_are_held_out_in_proportion_among_the_rows_that_weigh_something():
    y, weights = ["a"] * 8 + ["b"] * 24, [1] * 24 + [0] * 8
    scores, n_others, n_leaves = hb.honest_score(hb.ID3Classifier(), np.zeros((32, 1)), y, weights)
    assert (scores.confusion, n_others, n_leaves) == ({("a", "b"): 2, ("b", "b"): 4}, 18, 1)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (hb.ID3Classifier(), [0, 1, 1], "too few rows"),
        (hb.ID3Classifier(), [0, 1], "X has 3 rows, but y has 2"),
        ("cart", [0, 1, 1], "needs a hornbeam estimator"),
    ],
)
def test_mistakes_are_named(model, y, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.honest_score(model, [[1], [2], [3]], y)

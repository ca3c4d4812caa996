import pytest

import hornbeam as hb

# Rows, columns and gaps.
SHAPES = {
    "loan": (15, 4, 0),
    "regression": (10, 1, 0),
    "watermelon2": (17, 6, 0),
    "watermelon2_missing": (17, 6, 13),
    "watermelon3": (17, 8, 0),
    "penguins": (344, 7, 19),
    "credit": (3000, 5, 150),
}


@pytest.mark.parametrize("name", hb.datasets.CREDITS)
def test_each_table_is_whole(name):
    X, y = hb.datasets.load(name)
    assert (*X.shape, sum(X.null_count().row(0))) == SHAPES[name]
    assert y.count() == len(X)


def test_a_misspelt_name():
    with pytest.raises(hb.HornbeamError, match="Did you mean 'penguins'"):
        hb.datasets.load("penguin")

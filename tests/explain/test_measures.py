import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

import hornbeam as hb


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 2)), min_size=1, max_size=30))
def test_against_scipy_and_scikit_learn(rows):
    x, y = zip(*rows, strict=True)
    assert hb.entropy(y) == pytest.approx(stats.entropy([y.count(label) for label in set(y)], base=2))
    assert hb.gini(y) == pytest.approx(sum(a != b for a in y for b in y) / len(y) ** 2)
    assert hb.information_gain(x, y) == pytest.approx(mutual_info_score(x, y) / math.log(2), abs=1e-12)
    assert hb.conditional_entropy(x, y) == pytest.approx(hb.entropy(y) - hb.information_gain(x, y))


@pytest.mark.parametrize("x", [["a", "a"], [None, None], [math.nan, 1.5]])
def test_a_column_that_tells_nothing_scores_zero(x):
    assert hb.information_gain(x, [0, 1]) == hb.gain_ratio(x, [0, 1]) == 0


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [([], [], "y has no rows"), ([1, 2], [1], "x has 2 rows, but y has 1"), ([1, 2], [1, None], "gap .* row 1")],
)
def test_bad_input(x, y, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.gain_ratio(x, y)

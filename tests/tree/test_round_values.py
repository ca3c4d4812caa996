"""Round numbers and dates, against answers that can be read off."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.tree.round_values import dates_around, numbers_around, round_dates


def days(*texts):
    return np.array(texts, "M8[h]").astype(float) / 24


def test_numbers_get_less_round_and_the_nearer_comes_first():
    pairs = [pair[:, 0].tolist() for pair in numbers_around(np.array([-372.6]))]
    assert pairs[:5] == [[0, -1000], [-500, 0], [-400, -300], [-350, -400], [-370, -380]]


def test_dates_end_a_year_a_quarter_a_month_and_a_day():
    expected = [
        ("2021-12-31", "2020-12-31"),
        ("2021-09-30", "2021-06-30"),
        ("2021-08-31", "2021-07-31"),
        ("2021-08-20", "2021-08-21"),
    ]
    for pair, ends in zip(dates_around(days("2021-08-20"), True), expected, strict=True):
        assert pair[:, 0].tolist() == days(*ends).tolist()


@pytest.mark.parametrize(
    ("low", "cut", "high", "is_whole", "expected"),
    [
        ("2020-11-15", "2021-03-01", "2021-05-01", True, "2020-12-31"),
        ("2021-01-15", "2021-02-25", "2021-03-31", True, "2021-02-28"),
        ("2021-01-15", "2021-01-17", "2021-01-20", True, "2021-01-17"),
        (
            "2020-12-30T09",
            "2020-12-31T12",
            "2021-01-01T15",
            False,
            "2021-01-01",
        ),  # all of the year's last day goes left
        ("2021-01-15T09", "2021-01-15T12", "2021-01-15T15", False, "2021-01-15T12"),
    ],
)
def test_the_roundest_date_in_a_gap(low, cut, high, is_whole, expected):
    assert round_dates(days(low), days(high), is_whole, days(cut)) == days(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (7000, 7111, 7000),
        (12, 13, 12),
        (0, 1, 0),
        (-7, 3, 0),
        (6990, 7111, 7000),
        (7001, 7111, 7100),
        (41, 49, 45),
        (-13, -12, -13),
        (12.0, 13.5, 13),
        (0.3, 0.4, 0.35),
        (6999.5, 7111, 7050),
        (1.2e-7, 3.9e-7, 3e-7),
    ],
)
def test_a_round_cut(low, high, expected):
    tree = hb.CARTClassifier(threshold="round", prune=None).fit([[low], [high]], [0, 1]).tree_
    assert tree.routes.splits["threshold"][0] == pytest.approx(expected, rel=1e-15, abs=0)


def test_a_round_cut_between_whole_values_of_a_column_that_has_others_lies_well_inside_the_gap():
    tree = hb.CARTClassifier(threshold="round", prune=None).fit([[0.5], [12], [13]], [0, 0, 1]).tree_
    assert tree.routes.splits["threshold"][0] == 12.5


@pytest.mark.parametrize("seed", range(10))
def test_round_cuts_divide_the_rows_as_midpoints_do(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 4)) * 10.0 ** rng.integers(-25, 25, 4)
    X[:, 0], X[:3, 1] = rng.integers(-50, 50, 120) * 10 ** rng.integers(16), [np.inf, -np.inf, np.nan]
    y = rng.normal(size=120)
    leaves = [hb.CARTRegressor(threshold=rule, prune=None).fit(X, y).apply(X) for rule in ("round", "midpoint")]
    assert leaves[0].tolist() == leaves[1].tolist()

"""Round numbers and dates, against answers that can be read off."""

import numpy as np
import pytest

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

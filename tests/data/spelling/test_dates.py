"""Moments written by strftime, and read back by the reader and by strptime with the formats that it records."""

import random
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

from hornbeam.data.spelling.dates import is_date, is_format, known_order, read_dates
from hornbeam.errors import CellError

DAYS = {
    None: [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d %b %Y", "%d-%b-%y", "%d %B %Y", "%d. %B %Y"),
        *("%b %d, %Y", "%B %d, %Y", "%B %d %Y", "%b-%d-%y", "%Y-%b-%d", "%Y %B %d", "%b.%d, %Y", "%d.%b %Y"),
        *("%b %Y", "%B %Y", "%b. %Y", "%b-%Y", "%Y-%b", "%Y年%m月"),
    ],
    "dmy": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d. %m. %Y", "%d/%m/%y", "%d.%m.%y", "%d/%m-%Y"],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"],
    "ymd": ["%y/%m/%d", "%y-%m-%d"],
}
CLOCKS = ["", " %H:%M", "T%H:%M:%S", " %H:%M:%S.%f", ", %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S%z", " %H:%M %z"]


def in_utc(moment):
    if not isinstance(moment, datetime):
        return datetime(moment.year, moment.month, moment.day)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def by_formats(text, formats):
    for format in formats:
        with suppress(ValueError):
            return datetime.strptime(text, format)
    return datetime.fromisoformat(text)


@pytest.mark.parametrize(("order", "day"), [(order, day) for order, days in DAYS.items() for day in days])
def test_the_recorded_formats_give_the_same_moments(order, day):
    rng = random.Random(day)
    for clock in ["", *rng.sample(CLOCKS[1:], 2 * ("%d" in day))]:
        zone = timezone(timedelta(minutes=30 * rng.randint(-20, 20)))
        moments = [datetime(1969, 1, 2, tzinfo=zone) + timedelta(rng.random() * 36_000) for _ in range(40)]
        texts = [moment.strftime(day + clock) for moment in moments]
        expected = [in_utc(datetime.strptime(text, day + clock)) for text in texts]
        assert is_date(pl.Series(texts)).all()
        found, spelling = read_dates(pl.Series(texts), order)
        assert list(map(in_utc, found)) == expected
        assert [in_utc(by_formats(text, spelling.formats)) for text in texts] == expected
        assert all(map(is_format, spelling.formats))
        assert known_order(spelling) == order


@pytest.mark.parametrize(
    "text",
    [
        *("2024-9-3", "2024/9/3", "3rd September 2024", "Sept 3, 2024", "SEP 3RD 2024", "3 sep 24", "2024年9月3日"),
        *(" 2024-09-03 ", "2024-09-03T00:00:00Z", "2024-09-03 02:00+02", "2024-09-03 00:00 UTC", "2024. 9. 3"),
        *("2024-09-03 12:00am", "2024-09-03 0:00", "3-Sept-2024", "2024 Sep 3", "2024年 9月 3日", "3/September/2024"),
        *(
            "03-SEP-24",
            "3. Sep. 2024",
            "Sep. 3 2024",
            "Sep.03.2024",
            "2024.Sep.03",
            "2024年9月3",
            "2024-09-03 00:00 AM",
        ),
    ],
)
def test_spellings_that_strftime_does_not_write(text):
    assert is_date(pl.Series([text])).item()
    assert read_dates(pl.Series([text]), None)[0].item() == date(2024, 9, 3)


@pytest.mark.parametrize(
    "text", ["1.2.10", "25 03-2024", "36-24-36", "2024-02-30", "20240131", "may", "12:30", "2024-01-31 25:00"]
)
def test_what_is_no_date(text):
    assert not is_date(pl.Series([text])).item()


def test_the_order_of_training_settles_only_what_the_cells_leave_open():
    assert read_dates(pl.Series(["01/02/2024"]), None, "dmy")[0].item() == date(2024, 2, 1)
    assert read_dates(pl.Series(["01/31/2024"]), None, "dmy")[0].item() == date(2024, 1, 31)
    with pytest.raises(CellError, match="which is the day"):
        read_dates(pl.Series(["01/02/2024"]), None)

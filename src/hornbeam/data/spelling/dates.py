"""Dates in their common spellings, with or without a time: a list of formats for Polars to try."""

import re
from collections.abc import Sequence
from functools import cache

import polars as pl

from hornbeam.data.schema import Spelling
from hornbeam.errors import CellError

_MARKS = ("-", "/", ". ", ".", " ")
# Formats that leave no doubt of the order, and by order those that do.
_CLEAR = [
    *(f"%Y{mark}%m{mark}%d" for mark in _MARKS),
    *("%Y年%m月%d日", "%y年%m月%d日", "%Y年%m月%d"),
    *(
        layout.format(month, year)
        for layout in (
            *("%d {} {}", "%d-{}-{}", "%d/{}/{}", "%d.{}.{}", "%d. {} {}", "%d {}, {}", "%d {}. {}"),
            *("{} %d, {}", "{} %d {}", "{}-%d-{}", "{}/%d/{}", "{}. %d, {}"),
            *("%d. {}. {}", "%d-{} {}", "{}. %d {}", "{}.%d.{}", "%d.{} {}", "%d {}.{}", "{}.%d, {}", "{}.%d {}"),
        )
        for month in ("%b", "%B")
        for year in ("%Y", "%y")
    ),
    *(f"%Y{mark}{month}{mark}%d" for month in ("%b", "%B") for mark in "-/. "),
    *("%b-%Y", "%b %Y", "%B %Y", "%B-%Y", "%b/%Y", "%Y-%b", "%Y年%m月", "%b-%y", "%b. %Y", "%b.%Y"),
]
_ENDINGS = [*((mark, f"{mark}%Y") for mark in _MARKS), *((mark, f"{mark}%y") for mark in "-/."), ("/", " %Y")]
_BY_ORDER = {
    "dmy": [*(f"%d{mark}%m{year}" for mark, year in _ENDINGS), "%d/%m-%Y", "%d/%m-%y"],
    "mdy": [f"%m{mark}%d{year}" for mark, year in _ENDINGS],
    "ymd": [f"%y{mark}%m{mark}%d" for mark in "-/."],
}
_TIMES = ("%M:%S", "%M", "%M:%S.%f")
_CLOCKS = [
    clock + zone
    for zone in ("", " %z", "%z")
    for clock in (
        *(f"%H:{time}" for time in _TIMES),
        *(f"%I:{time}{half}" for half in (" %p", "%p") for time in _TIMES),
    )
]
_DAYS = [*_CLEAR, *(each for formats in _BY_ORDER.values() for each in formats)]
DATE_ORDERS = tuple(_BY_ORDER)

# What each directive takes. Left to itself, Polars would take 24 for a year of four digits, and overlook a space.
_WIDTHS = {
    **dict.fromkeys(["%d", "%m", "%H", "%I"], " *[0-9]{1,2}"),
    **dict.fromkeys(["%y", "%M", "%S"], " *[0-9]{2}"),
    **{"%Y": " *[0-9]{4}", "%f": "[0-9]+", "%z": "[-+][0-9:]+", ".": "[.]", " ": " +", ", ": ", *"},
    **{"%b": "[A-Za-z]{3}", "%B": "[A-Za-z]+", "%p": "[A-Za-z]{2}"},
}
_PART_OF_A_DAY = r"(?i)[0-9][-/. 年]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"  # a quick test, which most fail
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:(?P<between>[Tt]|,? +)(?P<clock>[0-9]{1,2}:[0-9]{2}.*))?$"
_VERSION = r"^(?:\d\d?\W+\d\d?\W+\d|(?:\d[-.] ?\d\d?|\d\d[-.] ?\d)[-.] ?\d\d)$"  # such as 1.2.10, which %y would take


def is_date(texts: pl.Series) -> pl.Series:
    """Which texts are a date, in any order of day and month."""
    if not texts.str.contains(_PART_OF_A_DAY).any() or (parts := _parts(texts))["day"].count() == 0:
        return pl.repeat(False, len(texts), eager=True)
    days = _first_fitting(parts["day"], _DAYS)
    return days["moment"].is_not_null() & _times(parts)["moment"].is_not_null()


def is_format(format: str) -> bool:
    """Whether `read_dates` could record it."""
    day, *clock = re.split(r"(?:[Tt]|,? +)(?=%[HI])", format, maxsplit=1)
    return day in _DAYS and set(clock) <= set(_CLOCKS)


def known_order(spelling: Spelling) -> str | None:
    """The order of day and month in a training column, if its formats had need of one."""
    orders = (
        order for order, days in _BY_ORDER.items() if any(each.startswith(tuple(days)) for each in spelling.formats)
    )
    return next(orders, None)


def read_dates(texts: pl.Series, order: str | None, usual: str | None = None) -> tuple[pl.Series, Spelling]:
    """Dates, or UTC datetimes if any has a time of day. Without an `order`, the `usual` one holds if it fits."""
    parts = _parts(texts)
    clear = _first_fitting(parts["day"], _CLEAR)
    unclear = parts["day"].clone().scatter(clear["moment"].is_not_null().arg_true(), None)
    readings = {}
    for each in [order] if order else DATE_ORDERS:
        found = _first_fitting(unclear, _BY_ORDER[each])
        readings[each] = pl.DataFrame([column.fill_null(found[column.name]) for column in clear])
    days, times = _the_one_reading(texts, readings, usual), _times(parts)
    moments = days["moment"] + (times["moment"] - pl.Series([0]).cast(pl.Datetime("us")))
    formats = (days["format"] + (parts["between"] + times["format"]).fill_null("")).unique()
    spelling = Spelling(formats=tuple(sorted(each for each in formats if not _is_iso(each))))
    return moments.dt.date() if (moments == moments.dt.truncate("1d")).all() else moments, spelling


def _the_one_reading(texts: pl.Series, readings: dict[str, pl.DataFrame], usual: str | None) -> pl.DataFrame:
    valid = {order: reading for order, reading in readings.items() if not reading["moment"].has_nulls()}
    if usual in valid:
        return valid[usual]
    best = min(readings.values(), key=lambda reading: reading["moment"].null_count())
    if not valid:
        raise CellError(texts.filter(best["moment"].is_null()), "is not a valid date like the others.")
    for reading in valid.values():
        if (differs := reading["moment"] != best["moment"]).any():
            settings = (("date_order", order) for order in valid)
            raise CellError(texts.filter(differs), "does not show which is the day and which the month.", *settings)
    return best


def _is_iso(format: str) -> bool:
    return format.startswith("%Y-%m-%d") and not any(part in format for part in ("%p", ",", " %z"))


def _parts(texts: pl.Series) -> pl.DataFrame:
    """The day, what follows it, and the clock; with no day where the text is no date."""
    parts = texts.str.strip_chars().str.extract_groups(_DAY_AND_CLOCK).struct.unnest()
    day = pl.col("day").str.replace(r"(?i)([0-9])(?:st|nd|rd|th)\b|\b(sep)t\b", "$1$2").str.to_titlecase()
    clock = pl.col("clock").str.replace(r"(?i) ?(?:z|utc)$", "+00:00").str.replace(r"([-+][0-9]{2})$", "$1:00")
    clock = clock.str.replace(r"(?i)^((?:1[3-9]|2[0-3]):[0-9:.]+) ?pm|^(0?0:[0-9:.]+) ?am", "$1$2")  # said twice
    return parts.with_columns(pl.when(day.str.contains(_shape(*_DAYS)) & ~day.str.contains(_VERSION)).then(day), clock)


def _times(parts: pl.DataFrame) -> pl.DataFrame:
    """Each clock's moment on the first day of 1970."""
    return _first_fitting("1970-01-01 " + parts["clock"].fill_null("00:00"), _CLOCKS, "%Y-%m-%d ")


@cache
def _shape(*formats: str) -> str:
    """A pattern for the texts that are worth trying by any of the formats."""
    shapes = (re.sub("%.|, |.", lambda part: _WIDTHS.get(part[0], part[0]), format) for format in formats)
    return f"^(?:{'|'.join(shapes)})$"


def _first_fitting(texts: pl.Series, formats: Sequence[str], prefix: str = "") -> pl.DataFrame:
    """The `moment` of each text, and the first `format` that gives it."""
    left = texts.drop_nulls().unique().alias("text")
    found = [pl.DataFrame(schema={"text": pl.String, "moment": pl.Datetime("us"), "format": pl.String})]
    for format in formats:
        if left.is_empty():
            break
        tried = left.filter(left.str.contains(_shape(prefix + format)))
        moments = tried.str.to_datetime(prefix + format.replace(".%f", "%.f"), time_unit="us", strict=False)
        if moments.count():
            moments = moments.dt.replace_time_zone(None)
            if "%y" in format:  # 69 is 1969 to strptime, and 2069 to Polars
                moments = moments.zip_with(moments.dt.year() != 2069, moments.dt.offset_by("-100y"))
            found.append(pl.DataFrame({"text": tried, "moment": moments, "format": format}).drop_nulls())
            left = left.filter(~left.is_in(found[-1]["text"].implode()))
    return texts.to_frame("text").join(pl.concat(found), on="text", how="left", maintain_order="left").drop("text")

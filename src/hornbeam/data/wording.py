"""Values, thresholds and counts in words. Everything that shows them to a person takes them from here."""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from itertools import repeat

from hornbeam.data.column import date_text
from hornbeam.data.schema import Feature, Value
from hornbeam.language import Lang, spoken, tr, tr_in

# Control codes, line breaks and changes of writing direction: each could disguise the text around it.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
AMBIGUOUS = {"en": re.compile(r'^$|^\s|\s$|[,{}]|^"|\b(or|and) |^missing$|^unlisted$|^unseen$')}
AMBIGUOUS["zh"] = re.compile(AMBIGUOUS["en"].pattern + r"|[，；“”]|\s[且或]|^缺失$")
SMOOTHED = "~"  # before an estimate, so that it is not taken for the rows' own figure
CUT_DIGITS = 3  # of a cut that must give nobody's value away


class RoundedFeature(Feature, frozen=True):
    """One whose thresholds are worded by `rounded_threshold_text`."""


def printable(value: object) -> str:
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def category_text(value: Value) -> str:
    """A category as typed, in quotes if it could be read as part of the sentence around it."""
    return _category_text(value, spoken())


@functools.lru_cache(1 << 16, typed=True)  # a large tree's rules name each category many times
def _category_text(value: Value, lang: Lang) -> str:
    text = number_text(value) if isinstance(value, float) else printable(value)
    return '"' + text.replace('"', '""') + '"' if AMBIGUOUS[lang].search(text) else text


def categories_text(values: Sequence[Value], limit: int | None = None) -> str:
    shown = list(map(_category_text, values[:limit], repeat(spoken())))
    if len(shown) < len(values):
        shown.append(tr("… {count:,} more", count=len(values) - len(shown)))
    return "{" + ", ".join(shown) + "}"


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def threshold_text(feature: Feature, threshold: float) -> str:
    if isinstance(feature, RoundedFeature):
        return rounded_threshold_text(feature, threshold)
    return date_text(threshold) if feature.kind == "date" else number_text(threshold)


def rounded_threshold_text(feature: Feature, threshold: float) -> str:
    """To a few digits, or to the month."""
    if feature.kind == "date" and math.isfinite(threshold):
        return tr("about {value}", value=date_text(math.floor(threshold)).rpartition("-")[0])
    rounded = float(f"{threshold:.{CUT_DIGITS}g}")
    return number_text(threshold) if rounded == threshold else tr("about {value}", value=number_text(rounded))


@functools.lru_cache(1 << 12)  # a large tree's nodes share few counts
def rows_text(weight: float) -> str:
    """A count of rows, which weights and fractional rows may leave broken."""
    return f"{weight:.2g}" if 0 < weight < 0.1 else f"{weight:,.2f}".rstrip("0").removesuffix(".")


def count_text(count: float, one: str = "row", many: str = "rows") -> str:
    """With its noun, which the catalogue has under [count] by the plural."""
    noun = tr_in("count", many)
    return f"{rows_text(count)} {one if count == 1 and noun == many else noun}"


def with_commas(phrases: Iterable[str]) -> str:
    return tr(", ").join(phrases)


def with_semicolons(phrases: Iterable[str]) -> str:
    return tr("; ").join(phrases)


def enumerated(names: Iterable[str]) -> str:
    """A list of nouns, which Chinese parts by a comma of their own."""
    return tr_in("list", ", ").join(names)


@functools.lru_cache(1 << 12)
def share_text(share: float) -> str:
    """A percentage that never rounds to all or none. A small one keeps two significant digits."""
    if 0 < share < 0.1:
        return "<0.0001%" if share < 1e-6 else f"{100 * share:.2g}%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{round(share, 12):.0%}"


def probability_text(probability: float, is_smoothed: bool) -> str:
    if not is_smoothed:
        return share_text(probability)
    return SMOOTHED + (f"{min(probability, 0.999):.1%}" if probability >= 0.995 else share_text(probability))


def lift_text(lift: float) -> str:
    return f"{lift:.2g}" if lift < 10 else f"{lift:,.0f}"


def estimate_text(value: float, spread: float = 0.0, digits: int = 6) -> str:
    """A mean in so many digits, or in as many more as it takes to show differences of the size of `spread`."""
    while digits < 15 and spread > 0 and abs(value) > spread * 10 ** (digits - 3):
        digits += 1
    return number_text(float(f"{value:.{digits}g}"))

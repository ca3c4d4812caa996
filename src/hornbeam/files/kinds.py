"""Deciding whether a column holds numbers, dates or categories, and reading it as such."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import polars as pl
from msgspec.structs import replace

from hornbeam.data.citing import cited, option
from hornbeam.data.features import formatted_number, looks_measured
from hornbeam.data.names import find_listed
from hornbeam.data.schema import PLAIN, Spelling
from hornbeam.data.spelling.dates import is_date, known_order, read_dates
from hornbeam.data.spelling.gaps import NUMBER_GAPS
from hornbeam.data.spelling.numbers import is_among, is_number, known_mark, marks_shown, read_numbers
from hornbeam.errors import CellError
from hornbeam.files.categories import label_counts, respelt, tidy, unify_labels
from hornbeam.files.cells import Cells
from hornbeam.files.options import ReadOptions
from hornbeam.files.report import Report
from hornbeam.language import marked, tr

_FEW_LEVELS = 10  # up to so many whole numbers beside a word are categories: 2, 4, more
_FEW_MEASUREMENTS = 4  # the same for dates, fractions, and numbers that seldom repeat
_VALUES_PER_STRAY = 4  # with more different words than one for so many numbers, the column holds codes
TELLING_ROWS = 200
_CODE = r"^\s*(?:0[0-9]+|[0-9]{19,})\s*$"  # a leading zero, or more digits than a number can keep
Test = Callable[[pl.Series], pl.Series]
_NOT_EVERY = {
    "date": marked("Categories, since not every value is a date"),
    "number": marked("Categories, since not every value is a number"),
}


class ColumnReader:
    """Reads the columns of one table, and notes their `spellings`. Work on text is done once for each distinct value.

    What is `known` of a column, from a model's training file, settles what this table leaves open.
    """

    def __init__(self, cells: Cells, options: ReadOptions, report: Report) -> None:
        self.cells = cells
        self.options = options
        self.report = report
        self.spellings = dict(cells.spellings)

    @cached_property
    def categorical(self) -> set[str]:
        return set(find_listed(self.options.categorical, self.cells.frame.columns))

    def infer(self, column: pl.Series) -> pl.Series:
        """The column as whatever the options declare, or else its values show it to be."""
        if column.name in self.categorical:
            return self.categories(column)
        if column.dtype.is_numeric():
            return self.numbers(column)
        if column.dtype not in (pl.String, pl.Time):
            return column
        if self.cells.declared or column.dtype == pl.Time or column.name in self.cells.spellings:
            return self.categories(column)
        if (plain := self._plain_numbers(column, PLAIN)) is not None and not column.str.contains(_CODE).any():
            return plain
        levels = distinct(column)
        values = self._without_gaps(levels)
        if values.is_empty():
            is_blank = is_among(levels, ["", "?", *(self.options.missing or ())]).all()
            return column.clear(len(column)).cast(pl.Float64) if is_blank else self.categories(column)
        if values.str.contains(r"[\d]|(?i)^\s*[-+]?inf").any():
            if not values.str.contains(_CODE).any() and self._holds(column, values, is_number(values), "number"):
                return self._numbers(column, values, PLAIN)
            if self._holds(column, values, is_date(values), "date"):
                return self._dates(column, values, PLAIN)
            self._refuse_units(column, values)
        if is_among(values, ["true", "false"]).all():
            return self._read(column, values, lambda texts: (is_among(texts, ["true"]), PLAIN))
        return self.categories(column, levels)

    def categories(self, column: pl.Series, levels: pl.Series | None = None) -> pl.Series:
        column, labels = self.labels(column, levels)
        spelling = unify_labels(labels, lambda: label_counts(column), self.options, self.report)
        self._note(column, spelling)
        column = respelt(column, spelling)
        # An estimator takes text for numbers if it looks like measurements, unless its type says otherwise.
        return column.cast(pl.Categorical) if looks_measured(iter(labels)) or formatted_number(iter(labels)) else column

    def labels(self, column: pl.Series, levels: pl.Series | None = None) -> tuple[pl.Series, pl.Series]:
        """The column as text, and its distinct `levels`, both without the words that mean a gap."""
        column, declared = as_text(column), self.cells.spellings.get(column.name, PLAIN)
        levels = distinct(column) if levels is None else levels
        words = ["", *declared.gaps, *(["?"] if self.options.missing is None else self.options.missing)]
        is_gap = tidy(levels).is_in(words)
        return column.replace(levels.filter(is_gap), None) if is_gap.any() else column, levels.filter(~is_gap)

    def codes(self, column: pl.Series) -> pl.Series:
        """The column's text, with the file's own codes in place of its value labels."""
        variants = self.cells.spellings.get(column.name, PLAIN).variants
        return as_text(column).replace({label: code for code, label in variants}) if variants else as_text(column)

    def numbers(self, column: pl.Series, known: Spelling = PLAIN) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            column = column if column.dtype.is_integer() or column.dtype == pl.Float32 else column.cast(pl.Float64)
            if column.dtype.is_float() and column.is_nan().any():
                column = column.fill_nan(None)
            if words := [*(self.options.missing or ()), *known.gaps]:
                gaps = pl.Series(words).cast(pl.Float64, strict=False).to_list()
                column = column.clone().scatter(column.cast(pl.Float64).is_in(gaps).arg_true(), None)
            self._note(column, PLAIN)
            return column
        if column.dtype == pl.Duration:
            return column
        column = self.codes(column)
        if (plain := self._plain_numbers(column, known)) is not None:
            return plain
        return self._numbers(column, self._all_fitting(column, known, is_number, "number"), known)

    def dates(self, column: pl.Series, known: Spelling = PLAIN) -> pl.Series:
        if column.dtype in (pl.Date, pl.Datetime):
            return column
        column = as_text(column)
        return self._dates(column, self._all_fitting(column, known, is_date, "date"), known)

    def _all_fitting(self, column: pl.Series, known: Spelling, fits: Test, noun: str) -> pl.Series:
        """The column's distinct values, of which none may fail to fit."""
        values = self._without_gaps(distinct(column), known)
        self._refuse_strays(column, values.filter(~fits(values)), noun)
        return values

    def _plain_numbers(self, column: pl.Series, known: Spelling) -> pl.Series | None:
        """A short cut for long columns of digits, a decimal mark and gaps, which Polars can convert by itself."""
        head = column.head(TELLING_ROWS)
        head = head.filter(head.str.contains(r"^-?[0-9]+(?:[.,][0-9]+)?$"))
        others = self._elsewhere(column, is_number)
        if len(column) <= TELLING_ROWS or 2 * len(head) < TELLING_ROWS or others.str.contains("[^-0-9.,]").any():
            return None
        marks = {self.options.decimal} if self.options.decimal else marks_shown(pl.concat([head, others]))
        if not (head.str.contains("[.,]").any() or others.str.contains(",").any()):
            numbers = column.cast(pl.Int64, strict=False)
        elif marks == {"."} and not others.str.contains(",").any():
            numbers = column.cast(pl.Float64, strict=False)
        elif marks == {","} and not pl.concat([column, others]).str.contains(".", literal=True).any():
            numbers = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        else:
            return None
        unread = distinct(column.filter(numbers.is_null()))
        if len(self._without_gaps(unread, known)):
            return None
        numbers = self.numbers(numbers, known)
        self._note(column, Spelling(decimal=",") if marks == {","} and numbers.dtype.is_float() else PLAIN, unread)
        return numbers

    def _without_gaps(self, levels: pl.Series, known: Spelling = PLAIN) -> pl.Series:
        gaps = NUMBER_GAPS if self.options.missing is None else self.options.missing
        return levels.filter(~is_among(levels, ["", *gaps, *known.gaps]))

    def _elsewhere(self, column: pl.Series, fits: Test) -> pl.Series:
        cells = self._without_gaps(self._telling_cells(column))
        return cells.filter(fits(cells)) if len(cells) else cells

    def _telling_cells(self, column: pl.Series) -> pl.Series:
        return pl.Series((self.options.elsewhere or {}).get(column.name, []), dtype=pl.String)

    def _holds(self, column: pl.Series, values: pl.Series, fit: pl.Series, noun: str) -> bool:
        """Whether every value fits. A few that do not, among many that do, are mistakes and not categories."""
        fitting, strays = values.filter(fit), values.filter(~fit)
        if len(fitting) > _FEW_MEASUREMENTS and len(strays) <= max(3, len(fitting) // _VALUES_PER_STRAY):
            measured = noun == "date" or fitting.str.contains("[.,]").any() or 2 * len(fitting) > column.count()
            if measured or len(fitting) > _FEW_LEVELS:
                self._refuse_strays(column, strays, noun, f", or use {option('categorical', column.name)}")
        if len(strays) and len(fitting) > len(strays):
            self.report.add(tr(_NOT_EVERY[noun]), column.name, cited(str(strays.min())))
        return strays.is_empty()

    def _refuse_strays(self, column: pl.Series, strays: pl.Series, noun: str, other_way: str = "") -> None:
        if len(strays):
            first = column.filter(column.is_in(strays.implode())).head(1)
            advice = f"Mend it, or name it as a gap with {option('missing', first[0].strip()[:40])}{other_way}."
            raise self.cells.fault(column, first, f"is not a {noun}. {advice}")

    def _refuse_units(self, column: pl.Series, values: pl.Series) -> None:
        """Measurements such as "12 kg" would otherwise become as many categories."""
        units = values.str.extract(r"^\s*[-+]?[0-9][0-9.,]*\s*([\p{L}°℃][\p{L}/²³]{0,7})\s*$")
        units = units.replace(["x", "xx", "xxx", "X", "XX", "XXX"], None)  # the masked digits of a code, as in 169xx
        if units.count() > max(2 * _FEW_LEVELS, len(values) / 2) and units.drop_nulls().n_unique() <= 2:
            advice = f"Move the unit to the column's name, or use {option('categorical', column.name)}."
            raise self.cells.fault(column, values.filter(units.is_not_null()), f"is a number with a unit. {advice}")

    def _numbers(self, column: pl.Series, values: pl.Series, known: Spelling) -> pl.Series:
        values = pl.concat([values, self._elsewhere(column, is_number)]).unique(maintain_order=True)
        decimal = self.options.decimal or max(marks_shown(values), default=None)
        if decimal is None and values.str.contains("[.,．，]").any():
            decimal = self._mark_from_outside(known)
        return self._read(column, values, lambda texts: read_numbers(texts, decimal, known.unit))

    def _mark_from_outside(self, known: Spelling) -> str | None:
        """The decimal mark of a column that shows none. The other columns outrank training, but not the format."""
        if trained := known_mark(known):
            marks = self._marks_in_table or {trained}
        else:
            marks = self._marks_in_table.union(self.cells.usual_decimal or ())
        return min(marks) if len(marks) == 1 else None

    def _dates(self, column: pl.Series, values: pl.Series, known: Spelling) -> pl.Series:
        values = pl.concat([values, self._elsewhere(column, is_date)]).unique(maintain_order=True)
        return self._read(column, values, lambda texts: read_dates(texts, self.options.date_order, known_order(known)))

    def _read(self, column: pl.Series, values: pl.Series, read: Callable[[pl.Series], Any]) -> pl.Series:
        """Any cell that is not among the `values` is a gap."""
        try:
            found, spelling = read(values)
        except CellError as error:
            choices = " or ".join(option(*setting) for setting in error.settings)
            advice = f"Choose {choices}." if choices else f"Or use {option('categorical', column.name)}."
            raise self.cells.fault(column, error.cells, f"{error} {advice}") from None
        found = column.replace_strict(values, found, default=None, return_dtype=found.dtype)
        self._note(column, spelling, distinct(column.filter(found.is_null())))
        return found

    def _note(self, column: pl.Series, spelling: Spelling, gap_words: pl.Series | None = None) -> None:
        name, own = column.name, self.cells.spellings.get(column.name, PLAIN)
        gaps = {*own.gaps, *(self.options.missing or ())}
        if gap_words is not None:
            others = self._telling_cells(column)
            gaps |= {word.strip() for word in {*gap_words, *others}.difference(self._without_gaps(others))}
        labels = dict(spelling.variants)
        variants = (*((code, labels.get(str(label), label)) for code, label in own.variants), *spelling.variants)
        self.spellings[name] = replace(spelling, gaps=tuple(sorted(gaps - {""})), variants=variants)
        for is_so, remark in (
            (spelling.decimal == "," and not spelling.whole, marked("Decimal commas")),
            (spelling.thousands, marked("Thousands separators")),
            (spelling.unit == "%", marked("Percentages, read as fractions")),
            (spelling.unit not in ("", "%"), marked("Currency signs dropped")),
        ):
            if is_so:
                self.report.add(tr(remark), name)
        if any("%y" in each for each in spelling.formats):
            self.report.change(tr("Years of two digits read as 1969 to 2068; write four to choose otherwise"), name)

    @cached_property
    def _marks_in_table(self) -> set[str]:
        """The decimal marks that its columns of numbers show."""
        shown = set()
        for column in self.cells.frame:
            if column.dtype.is_float():
                shown.add(".")
            elif column.dtype == pl.String and is_number(values := self._without_gaps(distinct(column))).all():
                shown |= marks_shown(pl.concat([values, self._elsewhere(column, is_number)]))
        return shown


def distinct(column: pl.Series) -> pl.Series:
    return column.unique().drop_nulls()


def as_text(column: pl.Series) -> pl.Series:
    """A column's values as a person would write them: 2, not 2.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return flattened(column).cast(pl.String)


def flattened(column: pl.Series) -> pl.Series:
    """The column in a type that a cell can hold."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [None if value is None else str(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column

"""Branch conditions in SQL. No predicate is ever negated, so NULL may stand for false."""

import math
import re
import sys
from collections.abc import Sequence

from hornbeam.data.column import MICROSECONDS_A_DAY
from hornbeam.data.schema import Feature, Value
from hornbeam.export.branch_order import date_of
from hornbeam.export.sql.dialects import Dialect
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test

NEVER = "1 = 0"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?")


def as_model_sees(dialect: Dialect, table: str, feature: Feature) -> str:
    """A column as a double, as days since 1970 or as exact text."""
    column = f"{table}.{dialect.quoted(feature.name)}"
    if feature.kind == "date":
        return f"({dialect.cast(dialect.microseconds.format(column), 'DOUBLE')} / {MICROSECONDS_A_DAY})"
    held = float if feature.kind == "number" else common_type(feature.categories)
    if held is float:  # SQLite's CSV import leaves '' for a gap, which casts to 0
        return dialect.cast(f"NULLIF({column}, '')" if dialect.name == "sqlite" else column, "DOUBLE")
    return dialect.exact_text.format(column) if held is str else column


class Predicates:
    def __init__(
        self, dialect: Dialect, columns: dict[str, str], features: list[Feature], *, nan_is_null: bool = False
    ) -> None:
        """`columns` has the SQL for each feature. With `nan_is_null`, none of them gives NaN."""
        self.dialect, self.columns, self.nan_is_null = dialect, columns, nan_is_null
        self.literals = {feature.name: self._literals(feature) for feature in features}

    def takes(self, condition: Condition) -> str:
        """Whether a row takes the branch, in a tree that never shares one."""
        test = condition.test
        if len(condition.tests) > 1:
            asked = (f"WHEN {self.holds(test)} THEN 1 WHEN {self.decided(test)} THEN 0" for test in condition.tests)
            return f"CASE {' '.join(asked)} ELSE {condition.missing_share:.0f} END = 1"
        if not condition.missing_share:
            return self.holds(test)
        holds, undecided = self.holds(test), self.undecided(test)
        return undecided if holds == NEVER else f"({holds} OR {undecided})"

    def holds(self, test: Test) -> str:
        if isinstance(test, Comparison):
            return self._comparison(test)
        if isinstance(test, Membership):
            return self._among(test.feature, test.accepted)
        return self.decided(test) if test.present else NEVER

    def decided(self, test: Test) -> str:
        if test.feature.kind != "category":
            return f"{self._number(test)} IS NOT NULL"
        return self._among(test.feature, test.known if isinstance(test, Membership) else test.feature.categories)

    def undecided(self, test: Test) -> str:
        if test.feature.kind != "category":
            return f"{self._number(test)} IS NULL"
        return f"({self.columns[test.feature.name]} IS NULL OR NOT ({self.decided(test)}))"

    def _comparison(self, test: Comparison) -> str:
        sign, threshold = ">" if test.above else "<=", test.threshold
        if threshold == -math.inf:  # which not every database can write
            sign, threshold = ">=" if test.above else "<", -sys.float_info.max
        # Where NaN is a value, it lies above all others or compares with none.
        subject = self._number(test) if test.above else self._sum(test)
        note = f" /* {date} */" if (date := date_of(test)) else ""
        return f"{subject} {sign} {self.dialect.exact(threshold)}{note}"

    def _among(self, feature: Feature, values: Sequence[Value]) -> str:
        listed = ", ".join(self.literals[feature.name][value] for value in values)
        return f"{self.columns[feature.name]} IN ({listed})" if values else NEVER

    def _number(self, test: Test) -> str:
        may_be_nan = not self.nan_is_null or (isinstance(test, Comparison) and test.is_oblique)
        return self.dialect.nan_as_null(self._sum(test)) if may_be_nan else self._sum(test)

    def _sum(self, test: Test) -> str:
        if not (isinstance(test, Comparison) and test.is_oblique):
            return self.columns[test.feature.name]
        terms = (f"{self.dialect.exact(weight)} * {self.columns[feature.name]}" for feature, weight in test.terms)
        return f"({' + '.join(terms)})"

    def _literals(self, feature: Feature) -> dict[Value, str]:
        dialect = self.dialect
        typed = as_one_type(feature.categories, feature.name)
        # A date that serves as a category is known by its text, to which a timestamp column adds midnight.
        are_dates = all(isinstance(value, str) and ISO_DATE.fullmatch(value) for value in typed)

        def written(value: Value) -> str:
            if isinstance(value, int) and dialect.name == "sqlite":  # which imports numbers and booleans as text
                texts = dict.fromkeys([f"{value:d}", str(value), str(value).lower(), str(value).upper()])
                return ", ".join([f"{value:d}", *map(dialect.literal, texts)])
            if not isinstance(value, str):
                return dialect.exact(value) if isinstance(value, float) else dialect.literal(value)
            midnight = f"{value} 00:00:00"
            spellings = [value, midnight] if are_dates and " " not in value and midnight not in typed else [value]
            return ", ".join(dialect.comparable_text.format(dialect.literal(text)) for text in spellings)

        return {category: written(value) for category, value in typed.items()}

"""Branch conditions in SQL. No predicate is ever negated, so NULL may stand for false."""

import math
import re
import sys
from collections.abc import Sequence

from hornbeam.data.column import MICROSECONDS_A_DAY
from hornbeam.data.schema import Feature, Value
from hornbeam.export.branch_order import dates_of
from hornbeam.export.sql.dialects import Dialect
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, is_oblique, known_categories

NEVER = "1 = 0"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?")


def as_model_sees(dialect: Dialect, table: str, feature: Feature) -> str:
    """A column as a double, as days since 1970 or as exact text."""
    column = f"{table}.{dialect.quoted(feature.name)}"
    if feature.kind == "date":
        return f"({dialect.cast(dialect.microseconds.format(column), 'DOUBLE')} / {MICROSECONDS_A_DAY})"
    held = float if feature.kind == "number" else common_type(feature.categories)
    if held is str:
        column = dialect.exact_text.format(column)
    if dialect.name == "sqlite" and "" not in feature.categories:  # its CSV import leaves '' for a gap
        column = f"NULLIF({column}, '')"
    return dialect.cast(column, "DOUBLE") if held is float else column


class Predicates:
    def __init__(
        self, dialect: Dialect, columns: dict[str, str], features: list[Feature], *, nan_is_null: bool = False
    ) -> None:
        """`columns` has the SQL for each feature. With `nan_is_null`, no column of numbers gives NaN."""
        self.dialect, self.columns, self.nan_is_null = dialect, columns, nan_is_null
        self.literals = {feature.name: self._literals(feature) for feature in features}

    def takes(self, condition: Condition) -> str:
        """Whether a row takes the branch, in a tree that never shares one."""
        test = condition.test
        if len(condition.tests) > 1:
            asked = (f"WHEN {self.holds(test)} THEN 1 WHEN {self.decided(test)} THEN 0" for test in condition.tests)
            return f"CASE {' '.join(asked)} ELSE {condition.missing_share:.0f} END = 1"
        ways = [self.holds(test)]
        if condition.missing_share and condition.unlisted_share:
            ways.append(self.undecided(test))
        elif condition.missing_share:
            ways.append(f"{self.value(test)} IS NULL")
        elif condition.unlisted_share:
            ways.append(f"({self.value(test)} IS NOT NULL AND NOT ({self.decided(test)}))")
        ways = [way for way in ways if way != NEVER] or [NEVER]
        return f"({' OR '.join(ways)})" if len(ways) > 1 else ways[0]

    def holds(self, test: Test) -> str:
        if isinstance(test, Comparison):
            return self._comparison(test)
        if isinstance(test, Membership):
            return self._among(test.feature, test.accepted)
        return self.decided(test) if test.present else NEVER

    def decided(self, test: Test) -> str:
        if test.feature.kind != "category":
            return f"{self.value(test)} IS NOT NULL"
        return self._among(test.feature, known_categories(test))

    def undecided(self, test: Test) -> str:
        if test.feature.kind != "category":
            return f"{self.value(test)} IS NULL"
        return f"({self.columns[test.feature.name]} IS NULL OR NOT ({self.decided(test)}))"

    def value(self, test: Test) -> str:
        """What a test looks at, as NULL for a gap and for nothing else."""
        feature, value = test.feature, self._sum(test)
        if feature.kind != "category":
            return self.dialect.nan_as_null(value) if is_oblique(test) or not self.nan_is_null else value
        if self.dialect.has_nan and common_type(feature.categories) in (int, float):
            return self.dialect.nan_as_null(self.dialect.cast(value, "DOUBLE"))
        return value

    def _comparison(self, test: Comparison) -> str:
        bounds = [self._bound(test, sign, threshold) for sign, threshold in test.bounds]
        note = f" /* {dates} */" if (dates := dates_of(test)) else ""
        return (f"({' AND '.join(bounds)})" if len(bounds) > 1 else bounds[0]) + note

    def _bound(self, test: Comparison, sign: str, threshold: float) -> str:
        if threshold == -math.inf:  # which not every database can write
            sign, threshold = ">=" if sign == ">" else "<", -sys.float_info.max
        # Where NaN is a value, it lies above all others or compares with none.
        subject = self.value(test) if test.high is None else self._sum(test)
        return f"{subject} {sign} {self.dialect.exact(threshold)}"

    def _among(self, feature: Feature, values: Sequence[Value]) -> str:
        listed = ", ".join(self.literals[feature.name][value] for value in values)
        return f"{self.columns[feature.name]} IN ({listed})" if values else NEVER

    def _sum(self, test: Test) -> str:
        if not is_oblique(test):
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

"""Branch conditions in SQL. NULL stands for false."""

import math
import sys
from collections.abc import Mapping, Sequence

from hornbeam.data.schema import Feature, Value
from hornbeam.data.spelling.labels import LabelTable
from hornbeam.export.branch_order import dates_of
from hornbeam.export.sql.category_input import tokens_of
from hornbeam.export.sql.templates import Dialect, any_of
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, is_oblique, known_categories

NEVER = "1 = 0"


class Predicates:
    def __init__(self, dialect: Dialect, columns: Mapping[str, str], features: list[Feature]) -> None:
        """`columns` has the SQL for each feature's input."""
        self.dialect, self.columns = dialect, columns
        tokens = {feature.name: tokens_of(LabelTable(feature)) for feature in features}
        self.literals = {name: {each: dialect.literal(own[each]) for each in own} for name, own in tokens.items()}

    def takes(self, condition: Condition) -> str:
        """Whether a row takes the branch, in a tree that never shares one."""
        test = condition.test
        if len(condition.tests) > 1:
            asked = (f"WHEN {self.holds(test)} THEN 1 WHEN {self.decided(test)} THEN 0" for test in condition.tests)
            return f"CASE {' '.join(asked)} ELSE {condition.missing_share:.0f} END = 1"
        ways, value = [self.holds(test)], self.value(test)
        if condition.unlisted_share and test.feature.kind == "category":  # all but what its siblings take
            own = set(test.accepted if isinstance(test, Membership) else known_categories(test) * (ways != [NEVER]))
            others = [category for category in known_categories(test) if category not in own]
            ways = [self._among(test.feature, others, negated=True) if others else f"{value} IS NOT NULL"]
        if condition.missing_share and condition.gaps_arrive:
            ways.append(f"{value} IS NULL")
        return any_of([way for way in ways if way != NEVER] or [NEVER])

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

    def value(self, test: Test) -> str:
        """What a test looks at, as NULL for a gap and for nothing else."""
        if not is_oblique(test):
            return self.columns[test.feature.name]
        terms = (f"{self.dialect.exact(weight)} * {self.columns[feature.name]}" for feature, weight in test.terms)
        return self.dialect.nan_as_null.format(f"({' + '.join(terms)})")  # infinities may cancel

    def _comparison(self, test: Comparison) -> str:
        bounds = [self._bound(test, sign, threshold) for sign, threshold in test.bounds]
        note = f" /* {dates} */" if (dates := dates_of(test)) else ""
        return (f"({' AND '.join(bounds)})" if len(bounds) > 1 else bounds[0]) + note

    def _bound(self, test: Comparison, sign: str, threshold: float) -> str:
        if threshold == -math.inf:  # which not every database can write
            sign, threshold = ">=" if sign == ">" else "<", -sys.float_info.max
        return f"{self.value(test)} {sign} {self.dialect.bound(threshold)}"

    def _among(self, feature: Feature, values: Sequence[Value], negated: bool = False) -> str:
        literals = map(self.literals[feature.name].__getitem__, values)
        return self.dialect.among(self.columns[feature.name], literals, negated) if values else NEVER

"""The conditions that rules are made of: the trees' tests, with round cuts and short lists of categories.

A gap meets a condition only if its words say so, and a category that it does not name never does.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hornbeam.data.schema import Feature, Value
from hornbeam.data.table import Sample
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.grow.search.chance import FREE_SPLITS
from hornbeam.tree.conditions import Comparison, Condition, Membership, Presence, Test
from hornbeam.tree.round_values import has_fractions, round_dates, round_numbers

# How far a cut may move to a round number, as a share of the rows on its smaller side. The roundest comes first.
LEEWAYS = (0.3, 0.08, 0.01)
# What a reader's effort costs, as a share of a rule's score.
CONDITION_COST, DIGIT_COST, GAPS_COST, CATEGORY_COST = 0.03, 0.02, 0.01, 0.003
ROWS_AT_THE_MEAN = 20  # added to each category's own, when categories are ranked


def candidate_conditions(tests: Iterable[Test], sample: Sample) -> dict[Condition, float]:
    """Each condition with its cost, column by column."""
    by_name = defaultdict(list)
    for test in tests:
        by_name[test.feature.name].append(test)
    costs: dict[Condition, float] = {}
    for feature, column in zip(sample.schema.features, sample.table.columns, strict=True):
        if own := by_name[feature.name]:
            is_category = feature.kind == "category"
            readable = _groups(feature, column, own, sample) if is_category else _cuts(feature, column, own)
            for condition, cost in _with_gaps(feature, readable):
                costs.setdefault(condition, CONDITION_COST + cost)
    return costs


def meets(condition: Condition, column: np.ndarray) -> np.ndarray:
    """A mask of an encoded column's cells."""
    match test := condition.test:
        case Comparison():
            ((sign, cut),) = test.bounds
            holds = column > np.float64(cut) if sign == ">" else column <= np.float64(cut)
        case Membership():
            accepted = set(test.accepted)
            by_code = np.array([*(category in accepted for category in test.feature.categories), False])
            holds = by_code[np.fmin(column, len(by_code) - 1).astype(np.intp)]
        case Presence():
            holds = ~np.isnan(column) & test.present
    return holds | np.isnan(column) if condition.missing_share else holds


def rows_meeting(conditions: Sequence[Condition], sample: Sample) -> np.ndarray:
    names, columns = sample.schema.names, sample.table.columns
    return np.logical_and.reduce([meets(each, columns[names.index(each.test.feature.name)]) for each in conditions])


def _with_gaps(feature: Feature, tests: Iterable[tuple[Test, float]]) -> Iterator[tuple[Condition, float]]:
    def condition(test: Test, takes_gaps: bool = False, takes_unseen: bool = False) -> Condition:
        return Condition((test,), float(takes_gaps), float(takes_unseen), False, True, False)

    if feature.has_gaps:
        yield condition(Presence(((feature, 1.0),), False), takes_gaps=True), 0.0
        yield condition(Presence(((feature, 1.0),), True), takes_unseen=True), 0.0
    for test, cost in tests:
        yield condition(test), cost
        if feature.has_gaps:
            yield condition(test, takes_gaps=True), cost + GAPS_COST


def _cuts(feature: Feature, column: np.ndarray, tests: list[Test]) -> Iterator[tuple[Test, float]]:
    cuts = np.unique([test.high for test in tests if isinstance(test, Comparison) and test.high is not None])
    values = np.sort(column[~np.isnan(column)]).astype(np.float64)
    is_whole, n_left = not has_fractions(values), np.searchsorted(values, cuts, side="right")
    n_side = np.minimum(n_left, len(values) - n_left)
    rounded = round_dates if feature.kind == "date" else round_numbers
    for digits, leeway in enumerate(LEEWAYS):
        n_moved = np.maximum(leeway * n_side, np.sqrt(n_side - 1)).astype(np.intp)  # chance alone moves it so far
        for cut in np.unique(rounded(values[n_left - 1 - n_moved], values[n_left + n_moved], is_whole, cuts)).tolist():
            if feature.kind == "number":
                cut = _shorter(cut, values.item(np.searchsorted(values, cut, side="right") - 1))
            yield Comparison(((feature, 1.0),), None, cut), DIGIT_COST * digits
            yield Comparison(((feature, 1.0),), cut, None), DIGIT_COST * digits


def _shorter(cut: float, below: float) -> float:
    """The highest value below a cut parts the same rows. Among cents, 0.98 reads better than 0.985."""
    is_shorter = len(np.format_float_scientific(below)) < len(np.format_float_scientific(cut))
    return below if below == 0 or (is_shorter and math.isfinite(below)) else cut


def _groups(feature: Feature, column: np.ndarray, tests: list[Test], sample: Sample) -> Iterator[tuple[Test, float]]:
    """A group that is too long to read gives way to the column's riskiest categories."""
    groups = [test.accepted for test in tests if isinstance(test, Membership) and test.accepted]
    if any(len(group) > MAX_CATEGORIES_SHOWN for group in groups):
        groups = [group for group in groups if len(group) <= MAX_CATEGORIES_SHOWN] + _riskiest(feature, column, sample)
    n_events = sample.row_weights() @ sample.target
    for group in groups:
        # The more ways there are to pick it, the likelier that it is risky by luck.
        luck = max(math.log(math.comb(len(feature.categories), len(group))) - math.log(FREE_SPLITS), 0.0) / n_events
        yield Membership(feature, group, feature.categories, False), CATEGORY_COST * (len(group) - 1) + luck


def _riskiest(feature: Feature, column: np.ndarray, sample: Sample) -> list[tuple[Value, ...]]:
    """The riskiest category, the riskiest two, and so on."""
    is_known, weights = ~np.isnan(column), sample.row_weights()
    codes, excess = column[is_known].astype(np.intp), weights * (sample.target - np.average(sample.target, 0, weights))
    rates = np.bincount(codes, excess[is_known]) / (np.bincount(codes, weights[is_known]) + ROWS_AT_THE_MEAN)
    ranked = np.argsort(-rates, kind="stable")[:MAX_CATEGORIES_SHOWN].tolist()
    return [tuple(feature.categories[code] for code in sorted(ranked[: last + 1])) for last in range(len(ranked))]

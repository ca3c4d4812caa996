"""Joining a few conditions into the best rule.

A beam of promising starts grows by one condition at a time. The best rules then swap conditions, and the winner is
widened to take in the rows beside it that are as risky.
"""

from collections.abc import Iterable, Iterator, Mapping
from heapq import nlargest
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.mining.condition_index import ConditionIndex
from hornbeam.tree.conditions import Condition

# A rule's score is its rate's excess over the table's, times a power of its rows. The power is high until the rule has
# its fair part of `max_share`, and low from there on, so that a small pocket wins only if it is far riskier.
POWER_WHILE_SMALL, POWER_WHEN_LARGE = 0.7, 0.1
FAIR_PART, FAIR_ROWS = 1.1, 25  # times max_share / max_rules, and at least so many rows
LEAST_ROWS = 10
# A rate is estimated with so many more rows at the risk that the trees give. Widening has few choices to be lucky in.
ROWS_TO_CHOOSE, ROWS_TO_WIDEN = 1000, 30
AS_RISKY = 0.8  # of a rule's rate
WIDTH, N_SWAPPING, N_ROUNDS = 8, 3, 4
TINY = 1e-9  # of a row

Places = frozenset[int]  # of a rule's conditions, among the candidates


class RuleLimits(NamedTuple):
    max_rules: int
    max_conditions: int
    max_share: float


class SegmentSums(NamedTuple):
    """By condition. All but the first leave out the rows that earlier rules took."""

    all_rows: np.ndarray
    rows: np.ndarray
    events: np.ndarray
    risk: np.ndarray

    def rate(self, more_rows: float) -> np.ndarray:
        return (self.events + more_rows * self.risk / np.maximum(self.rows, TINY)) / (abs(self.rows) + more_rows)


class Beam:
    def __init__(self, sample: Sample, risk: np.ndarray, costs: Mapping[Condition, float], limits: RuleLimits) -> None:
        self._conditions, self._costs, self._limits = list(costs), np.array(list(costs.values())), limits
        self._index = ConditionIndex(self._conditions, sample)
        weights = sample.row_weights()
        self._rate, self._most_rows = np.average(sample.target, weights=weights), limits.max_share * weights.sum()
        self._fair_rows = max(FAIR_PART * self._most_rows / limits.max_rules, FAIR_ROWS)
        figures = np.column_stack([weights, weights, weights * sample.target, weights * risk])
        grain = np.spacing(2 * weights.sum())  # its multiples add up exactly, so equal segments tie
        self._figures = np.round(figures / grain) * grain
        self._sums: dict[Places, np.ndarray] = {}

    def best_rules(self) -> Iterator[list[Condition]]:
        """The best first, each widened and then as it was found."""
        scores: dict[Places, float] = {}
        beam, most = [Places()], self._limits.max_conditions
        for _ in range(most):
            starts = self._extend(beam, scores)
            beam = nlargest(WIDTH, starts, starts.__getitem__)
        for _ in range(N_ROUNDS):
            best = nlargest(N_SWAPPING, scores, scores.__getitem__)
            self._extend((part for rule in best for part in _parts(rule, most)), scores)
        for found in sorted(scores, key=scores.__getitem__, reverse=True):
            yield from self.widened([self._conditions[place] for place in found])

    def widened(self, rule: list[Condition]) -> Iterator[list[Condition]]:
        """Its widest form first, and last the rule as it is."""
        for places in reversed(list(self._widenings(Places(map(self._conditions.index, rule))))):
            yield [self._conditions[place] for place in sorted(places)]

    def set_aside(self, rule: list[Condition]) -> None:
        """Later rules get no credit for its rows."""
        self._figures[self._index.rows([self._conditions.index(each) for each in rule]), 1:] = 0
        self._sums = {}

    def _extend(self, rules: Iterable[Places], scores: dict[Places, float]) -> dict[Places, float]:
        """Score each rule with each further condition. Returns the most promising of those, as starts."""
        starts: dict[Places, float] = {}
        for rule in rules:
            sums = SegmentSums(*self._sums_of(rule))
            ease = np.exp(-self._costs - self._costs[sorted(rule)].sum())
            excess = (sums.rate(ROWS_TO_CHOOSE) - self._rate) * ease * (sums.rows >= LEAST_ROWS)
            excess[list(rule)] = 0
            size = sums.rows / self._fair_rows
            promise = excess * size**POWER_WHILE_SMALL
            own = np.where(size < 1, promise, excess * size**POWER_WHEN_LARGE) * (sums.all_rows <= self._most_rows)
            scores |= _leaders(rule, own, np.argsort(-own, kind="stable"))
            ranked = np.argsort(-promise, kind="stable")
            _, firsts = np.unique(self._index.columns[ranked], return_index=True)  # or one column's cuts fill the beam
            starts |= _leaders(rule, promise, ranked[np.sort(firsts)])
        return starts

    def _widenings(self, rule: Places) -> Iterator[Places]:
        """The rule, and then each step that loosens a condition or drops it."""
        price = AS_RISKY * SegmentSums(*self._sums_of(rule)[:, min(rule)]).rate(ROWS_TO_CHOOSE)
        gain = 1.0
        while gain > TINY:
            yield rule
            gain, rule = max((self._loosened(rule, place, price) for place in sorted(rule)), key=lambda each: each[0])

    def _loosened(self, rule: Places, place: int, price: np.ndarray) -> tuple[float, Places]:
        """The events gained beyond `price` for each new row, less any cost, by the best change to one condition."""
        rest, within = rule - {place}, self._sums_of(rule)
        own, wider = SegmentSums(*within[:, place]), SegmentSums(*self._sums_of(rest))
        added = SegmentSums(*(self._sums_of(rest) - within[:, [place]]))
        costs, is_looser = self._costs - self._costs[place], self._index.columns == self._index.columns[place]
        costs[list(rest)], is_looser[list(rest)] = -self._costs[place], True  # a repeat stands for no condition
        is_looser &= (SegmentSums(*within).all_rows == own.all_rows) & (wider.all_rows <= self._most_rows)
        gains = (added.rows * (added.rate(ROWS_TO_WIDEN) - price) - costs * own.rows * price) * is_looser
        return gains.max(), rest | {int(gains.argmax())}

    def _sums_of(self, rule: Places) -> np.ndarray:
        """`SegmentSums` of the rule with each further condition."""
        if rule not in self._sums:
            self._sums[rule] = self._index.add_up(self._figures, self._index.rows(rule))
        return self._sums[rule]


def _leaders(rule: Places, scores: np.ndarray, ranked: np.ndarray) -> dict[Places, float]:
    return {rule | {place}: scores[place] for place in ranked[:WIDTH].tolist() if scores[place] > 0}


def _parts(rule: Places, max_conditions: int) -> Iterator[Places]:
    """To which one condition can be added, to make a rule that is longer than this one, as long or shorter."""
    for count in range(len(rule) == max_conditions, 3):
        yield from (rule.difference(dropped) for dropped in combinations(sorted(rule), count))

"""The conditions on the way to each node, merged into one clause for each thing that they test."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.language import tr
from hornbeam.tree.condition_text import question_text, subject_text, with_undecided
from hornbeam.tree.conditions import (
    Comparison,
    Condition,
    Membership,
    Presence,
    Test,
    conditions_in_order,
    had_gaps,
    is_oblique,
)
from hornbeam.tree.tree import Tree

MAX_CATEGORIES_SHOWN = 20  # where a list need not be whole, as it must in a rule


@dataclass(slots=True)
class Clause:
    """What a path asks of one column, or of one weighted sum. It is worded only when it is shown."""

    node: int  # into which the latest condition leads
    latest: Condition
    low: float | None = None
    high: float | None = None
    categories: tuple[Value, ...] | None = None  # None for all values, and empty for none
    missing_share: float = 1.0  # of a row that lacks the value, how much gets through without a surrogate
    takes_unseen: bool = True  # a category that training never saw; False where those go as gaps do
    by_surrogate: bool = False
    _term: str = ""

    @property
    def subject(self) -> str:
        return subject_text(self.latest.test)

    def known_text(self, limit: int | None = None) -> str:
        """As it reads for a row that has the value, listing at most `limit` categories."""
        test = self.latest.tests[0]
        if self.categories is None:
            is_bounded = self.low is not None or self.high is not None
            return question_text(
                Comparison(test.terms, self.low, self.high) if is_bounded else Presence(test.terms, True)
            )
        if self.categories:
            return question_text(Membership(test.feature, self.categories, test.feature.categories, False), limit)
        subject = self.subject
        if self.missing_share > 0:
            return tr(
                "{subject} is missing or unseen" if self.takes_unseen else "{subject} is missing", subject=subject
            )
        return tr("{subject} is unseen", subject=subject) if self.takes_unseen else f"{subject} {tr('in')} {{}}"

    def gaps_text(self) -> str:
        """To follow `known_text`: which rows that lack the value meet it.

        Fractional ones are left to a note, and so are gaps in a column that had none in training.
        """
        unseen = self.takes_unseen and self.categories
        takes_gaps = self.missing_share > 0 and not self.latest.fractional and self.categories != ()
        if takes_gaps and had_gaps(self.latest.test):
            return tr("or missing/unseen" if unseen else "or missing")
        return tr("or unseen") if unseen else tr("or by surrogate") if self.by_surrogate else ""

    def whole_text(self) -> str:
        return with_undecided(self.known_text(), self.gaps_text())

    def term(self) -> str:
        """The whole clause, to stand between ands. Many rules share it."""
        if not self._term:
            self._term = tr("({clause})", clause=self.whole_text()) if self.gaps_text() else self.known_text()
        return self._term


Clauses = dict[Hashable, Clause]


def subject_of(test: Test) -> Hashable:
    if is_oblique(test):
        return tuple((feature.name, coefficient) for feature, coefficient in test.terms)
    return test.feature.name


def merged_clauses(tree: Tree, wanted: np.ndarray | None = None) -> Iterator[tuple[int, Clauses]]:
    """Each node, in reading order, with its clauses in the order of their first tests.

    `wanted` is a mask of nodes. A subtree whose top it lacks is left out.
    """
    depths = tree.depths.tolist()
    path: list[Clauses] = [{}]
    yield 0, path[0]
    for node, condition in conditions_in_order(tree, wanted):
        del path[depths[node] :]
        clauses, subject = path[-1].copy(), subject_of(condition.tests[0])
        clauses[subject] = narrowed(clauses.get(subject), node, condition)
        path.append(clauses)
        yield node, clauses


def rule_text(clauses: Clauses) -> str:
    if len(clauses) < 2:
        return next((clause.whole_text() for clause in clauses.values()), tr("always"))
    return tr(" and ").join([clause.term() for clause in clauses.values()])


def narrowed(before: Clause | None, node: int, condition: Condition) -> Clause:
    """A clause, with one more condition on its subject."""
    test, clause = condition.tests[0], Clause(node, condition)
    if before:
        clause.low, clause.high, clause.categories = before.low, before.high, before.categories
        clause.missing_share, clause.takes_unseen = before.missing_share, before.takes_unseen
        clause.by_surrogate = before.by_surrogate
    has_surrogates = len(condition.tests) > 1
    takes_unlisted = condition.unlisted_share > 0 and not (condition.fractional or has_surrogates)
    match test:
        case Comparison():
            if test.low is not None and (clause.low is None or test.low > clause.low):
                clause.low = test.low
            if test.high is not None and (clause.high is None or test.high < clause.high):
                clause.high = test.high
        case Presence(present=False):
            clause.categories = ()
        case Presence() if condition.names_unseen and not takes_unlisted and clause.categories is None:
            clause.categories = test.feature.categories
        case Membership():
            clause.categories = _narrowed_categories(clause.categories, test, takes_unlisted)
    clause.takes_unseen &= condition.names_unseen
    if has_surrogates:
        takes_gaps = clause.missing_share > 0 and had_gaps(test)
        clause.by_surrogate |= takes_gaps or clause.takes_unseen or _leaves_unlisted(before, test)
        clause.missing_share = 0.0
    else:
        clause.by_surrogate &= takes_unlisted or (condition.missing_share > 0 and not condition.fractional)
        clause.missing_share *= condition.missing_share
    clause.takes_unseen &= takes_unlisted
    return clause


def _narrowed_categories(before: tuple[Value, ...] | None, test: Membership, takes_unlisted: bool) -> tuple[Value, ...]:
    if takes_unlisted and test.has_others:
        refused = set(test.known).difference(test.accepted)
        return tuple(filterfalse(refused.__contains__, test.feature.categories if before is None else before))
    return test.accepted if before is None else tuple(filter(set(test.accepted).__contains__, before))


def _leaves_unlisted(before: Clause | None, test: Test) -> bool:
    """Whether the test leaves undecided any category that meets the clause so far."""
    if not (isinstance(test, Membership) and test.has_others):
        return False
    return before is None or before.categories is None or not set(test.known).issuperset(before.categories)

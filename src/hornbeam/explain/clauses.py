"""The conditions on the way to each node, merged into one clause for each thing that they test."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.wording import threshold_text
from hornbeam.tree.condition_text import predicate_text, question_text, subject_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Presence, Test, conditions_in_order
from hornbeam.tree.tree import Tree

ALWAYS = "always"
MAX_CATEGORIES_SHOWN = 20  # where a list need not be whole, as it must in a rule


@dataclass(slots=True)
class Clause:
    """What a path asks of one column, or of one weighted sum. It is worded only when it is shown."""

    node: int  # into which the latest condition leads
    latest: Condition
    above: Comparison | None = None
    at_most: Comparison | None = None
    categories: tuple[Value, ...] | None = None  # None for all
    takes_values: bool = True
    missing_share: float = 1.0  # of a row that lacks the value, how much gets through without a surrogate
    by_surrogate: bool = False
    _term: str = ""
    _brief: str = ""

    @property
    def subject(self) -> str:
        return subject_text(self.latest.test)

    def known_text(self, limit: int | None = None) -> str:
        """As it reads for a row that has the value, listing at most `limit` categories."""
        latest, above, at_most = self.latest.tests[0], self.above, self.at_most
        test: Test
        if self._takes_only_gaps():
            test = Presence(latest.feature, False)
        elif self.categories:
            test = Membership(latest.feature, self.categories, latest.feature.categories, False)
        elif above and at_most:
            return f"{threshold_text(above.feature, above.threshold)} < {question_text(at_most)}"
        else:
            test = above or at_most or Presence(latest.feature, True)
        return f"{subject_text(latest)} {predicate_text(test, limit)}"

    def brief(self) -> str:
        self._brief = self._brief or self.known_text(MAX_CATEGORIES_SHOWN)
        return self._brief

    def gaps_text(self) -> str:
        """To follow `known_text`: which rows that lack the value meet it. Fractional ones are left to a note."""
        if self.missing_share > 0 and not (self.latest.fractional or self._takes_only_gaps()):
            return " or missing"
        return " or by surrogate" * self.by_surrogate

    def term(self) -> str:
        """The whole clause, to stand between ands. Many rules share it."""
        if not self._term:
            gaps = self.gaps_text()
            self._term = f"({self.known_text()}{gaps})" if gaps else self.known_text()
        return self._term

    def _takes_only_gaps(self) -> bool:
        return not self.takes_values or self.categories == ()


Clauses = dict[Hashable, Clause]


def subject_of(test: Test) -> Hashable:
    if isinstance(test, Comparison) and test.is_oblique:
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
        return next((clause.known_text() + clause.gaps_text() for clause in clauses.values()), ALWAYS)
    return " and ".join([clause.term() for clause in clauses.values()])


def narrowed(before: Clause | None, node: int, condition: Condition) -> Clause:
    """A clause, with one more condition on its subject."""
    test, clause = condition.tests[0], Clause(node, condition)
    if before:
        clause.above, clause.at_most, clause.categories = before.above, before.at_most, before.categories
        clause.takes_values, clause.by_surrogate = before.takes_values, before.by_surrogate
        clause.missing_share = before.missing_share
    has_surrogates = len(condition.tests) > 1
    takes_undecided = condition.missing_share > 0 and not (condition.fractional or has_surrogates)
    match test:
        case Presence(present=present):
            clause.takes_values &= present
        case Comparison(above=True) if not clause.above or test.threshold > clause.above.threshold:
            clause.above = test
        case Comparison(above=False) if not clause.at_most or test.threshold < clause.at_most.threshold:
            clause.at_most = test
        case Membership():
            clause.categories = _narrowed_categories(clause.categories, test, takes_undecided)
    if has_surrogates:
        clause.by_surrogate |= clause.missing_share > 0 or _leaves_unlisted(before, test)
        clause.missing_share = 0.0
    else:
        clause.by_surrogate &= takes_undecided
        clause.missing_share *= condition.missing_share
    return clause


def _narrowed_categories(
    before: tuple[Value, ...] | None, test: Membership, takes_undecided: bool
) -> tuple[Value, ...]:
    if takes_undecided and test.has_others:
        refused = set(test.known).difference(test.accepted)
        return tuple(filterfalse(refused.__contains__, test.feature.categories if before is None else before))
    return test.accepted if before is None else tuple(filter(set(test.accepted).__contains__, before))


def _leaves_unlisted(before: Clause | None, test: Test) -> bool:
    """Whether the test leaves undecided any category that meets the clause so far."""
    if not (isinstance(test, Membership) and test.has_others):
        return False
    return before is None or before.categories is None or not set(test.known).issuperset(before.categories)

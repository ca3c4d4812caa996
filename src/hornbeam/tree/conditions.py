"""The condition on a branch: the one form in which text, rules, pictures and exports see a split."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Feature, Value
from hornbeam.runtime import jit
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, GROUPS, LINEAR, SPLIT, UNKNOWN
from hornbeam.tree.routing import value_branch
from hornbeam.tree.sharing import branch_share
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree

MANY_CATEGORIES = 200  # worth telling the compiler's switch of

Terms = tuple[tuple[Feature, float], ...]  # the columns that a test looks at, each with its coefficient


class Comparison(NamedTuple):
    """Σ coefficient × value, summed in order, lies in an interval: `low` < sum <= `high`. One end may be None.

    It is undecided if the sum is missing. An ordinary cut has one term, with coefficient 1. Dates count in days.
    """

    terms: Terms
    low: float | None
    high: float | None

    @property
    def feature(self) -> Feature:
        return self.terms[0][0]

    @property
    def bounds(self) -> list[tuple[str, float]]:
        """The (sign, threshold) of each end that it has, lowest first."""
        return [(sign, end) for sign, end in ((">", self.low), ("<=", self.high)) if end is not None]


class Membership(NamedTuple):
    """The category is one of `accepted`. It is undecided for a gap and for any category outside `known`.

    Both list only categories that can reach the node.
    """

    feature: Feature
    accepted: tuple[Value, ...]
    known: tuple[Value, ...]
    has_others: bool  # whether training categories outside `known` can reach the node

    @property
    def terms(self) -> Terms:
        return ((self.feature, 1.0),)


class Presence(NamedTuple):
    """Holds for any value if `present`, and for none otherwise. It is undecided for a gap or an unseen category."""

    terms: Terms
    present: bool

    @property
    def feature(self) -> Feature:
        return self.terms[0][0]


Test = Comparison | Membership | Presence


def is_oblique(test: Test) -> bool:
    return not isinstance(test, Membership) and (len(test.terms) > 1 or test.terms[0][1] != 1)


def had_gaps(test: Test) -> bool:
    """Whether a column that the test looks at had gaps in training. Only then do words say where they go."""
    return test.feature.has_gaps or (len(test.terms) > 1 and any(feature.has_gaps for feature, _ in test.terms))


def known_categories(test: Test) -> tuple[Value, ...]:
    """The categories for which a test is decided."""
    return test.known if isinstance(test, Membership) else test.feature.categories


class Condition(NamedTuple):
    """The first of `tests` that is decided says whether a row takes the branch. Tests after the first are surrogates.

    If none is decided, `missing_share` of a row with a gap takes it, and `unlisted_share` of a row with a category that
    the test does not know. Each is 0 or 1, or any share if `fractional`. They differ only for a lone category test.
    """

    tests: tuple[Test, ...]
    missing_share: float
    unlisted_share: float
    fractional: bool
    gaps_arrive: bool  # False if an earlier test sent every gap in this column elsewhere
    # Whether categories that training never saw need words of their own: they can arrive, and somewhere the tree tells
    # them from this column's gaps. Otherwise what is said of gaps is true of them.
    names_unseen: bool

    @property
    def test(self) -> Test:
        return self.tests[0]


class Arrivals(NamedTuple):
    """What the tests above a node let through."""

    codes: dict[int, np.ndarray]  # by feature, the categories that can reach the node, where not all can
    gapless: frozenset[int]  # the features whose gaps cannot
    unseen: frozenset[int]  # those whose unseen categories can, and are told from gaps


class Grouping(NamedTuple):
    """The category codes that reach a split, by where it sends them. Each array is sorted."""

    by_branch: list[np.ndarray]
    undecided: np.ndarray

    def reaching(self, branch: int, takes_undecided: bool) -> np.ndarray:
        own = self.by_branch[branch] if branch < len(self.by_branch) else self.undecided[:0]
        if takes_undecided and len(self.undecided):
            return np.sort(np.concatenate([own, self.undecided]), kind="stable")
        return own


def branch_conditions(tree: Tree) -> Mapping[int, Condition]:
    """The condition on the branch into each node but the root. Each is worked out when it is first asked for."""
    return _Conditions(tree)


class _Conditions(Mapping[int, Condition]):
    def __init__(self, tree: Tree) -> None:
        self._tree, self._reader = tree, _BranchReader(tree)
        self._conditions: dict[int, Condition] = {}
        # The inner nodes whose own conditions are known, but not their children's.
        self._unread = {0: _at_root(tree)}

    def __getitem__(self, node: int) -> Condition:
        if node not in self._conditions:
            if not 0 < node < self._tree.n_nodes:
                raise KeyError(node)
            parents = self._tree.nodes["parent"]
            above = [int(parents[node])]
            while above[-1] not in self._unread:
                above.append(int(parents[above[-1]]))
            for parent in reversed(above):
                for child, condition, arrivals in self._reader.branches(parent, self._unread.pop(parent)):
                    self._conditions[child] = condition
                    if not self._tree.is_leaf[child]:
                        self._unread[child] = arrivals
        return self._conditions[node]

    def __iter__(self) -> Iterator[int]:
        return iter(range(1, self._tree.n_nodes))

    def __len__(self) -> int:
        return self._tree.n_nodes - 1


def conditions_in_order(tree: Tree, wanted: np.ndarray | None = None) -> Iterator[tuple[int, Condition]]:
    """Each node but the root, in reading order, with its condition. None is kept, which suits one pass of a large tree.

    `wanted` is a mask of nodes. A subtree whose top it lacks is left out.
    """
    reader, is_leaf = _BranchReader(tree), tree.is_leaf.tolist()
    is_wanted = [True] * tree.n_nodes if wanted is None else wanted.tolist()
    stack = [] if is_leaf[0] else reader.branches(0, _at_root(tree))[::-1]
    while stack:
        node, condition, arrivals = stack.pop()
        if is_wanted[node]:
            yield node, condition
            if not is_leaf[node]:
                stack += reader.branches(node, arrivals)[::-1]


def has_fractional_splits(tree: Tree) -> bool:
    return bool((tree.nodes["missing_branch"][~tree.is_leaf] == EVERY_BRANCH).any())


def split_tests(features: tuple[Feature, ...], split: Any, items: np.ndarray) -> list[Test]:
    """The test on each branch of a split, as it would stand at the root."""
    return _SplitReader(features, items).tests(split.item(), Arrivals({}, frozenset(), frozenset()))[0]


def _at_root(tree: Tree) -> Arrivals:
    nodes, splits = tree.nodes, tree.routes.splits
    tests_presence = (splits["kind"] == GROUPS) & (splits["n_items"] == 0)
    parted = splits["feature"][tests_presence | (nodes["missing_branch"] != nodes["unlisted_branch"])].tolist()
    return Arrivals({}, frozenset(), frozenset(j for j in parted if tree.schema.features[j].kind == "category"))


class _SplitReader:
    """Turns splits into tests."""

    def __init__(self, features: tuple[Feature, ...], items: np.ndarray) -> None:
        self._features, self._items = features, items
        self._categories: dict[int, np.ndarray] = {}

    def tests(self, split: tuple[Any, ...], arrivals: Arrivals) -> tuple[list[Test], Grouping | None]:
        """The test on each branch of a split, which is a plain tuple for speed, and how it groups any categories."""
        kind, flipped, _, j, threshold, first_item, n_items, _ = split
        feature = self._features[j]
        if kind == CUT and not (n_items or flipped or feature.categories):  # most splits
            return [
                Comparison(((feature, 1.0),), None, threshold),
                Comparison(((feature, 1.0),), threshold, None),
            ], None
        items = self._items[first_item : first_item + n_items]
        if kind == GROUPS and not n_items:
            return [Presence(((feature, 1.0),), True)], None
        if kind == LINEAR or feature.kind != "category":
            terms: Terms = ((feature, 1.0),)
            cuts = [threshold]
            if kind == LINEAR:
                terms = tuple((self._features[key], coefficient) for key, coefficient in items.tolist())
            elif n_items:
                cuts += items["value"].tolist()
            intervals: list[Test] = [Comparison(terms, *ends) for ends in pairwise([None, *cuts, None])]
            return intervals[::-1] if flipped else intervals, None
        if j not in self._categories:
            self._categories[j] = np.array(feature.categories, object)
        categories = self._categories[j]
        codes = arrivals.codes[j] if j in arrivals.codes else np.arange(len(categories))
        branches = np.empty(len(codes), np.int32)
        if len(codes) > MANY_CATEGORIES:
            jit.expect(len(codes) * UNCOMPILED_SECONDS_A_STEP)
        n_branches = _route_codes(np.array([split], SPLIT), items, codes, branches)
        undecided = branches == UNKNOWN
        known = tuple(categories[codes[~undecided]].tolist())
        groups, has_others = _by_branch(codes, branches, n_branches), len(known) < len(codes)
        tests: list[Test] = [Membership(feature, tuple(categories[own].tolist()), known, has_others) for own in groups]
        return tests, Grouping(groups, codes[undecided])


class _BranchReader(_SplitReader):
    """Turns a tree's nodes into conditions."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree.schema.features, tree.routes.items)
        self._routes = tree.routes

    def branches(self, node: int, arrivals: Arrivals) -> list[tuple[int, Condition, Arrivals]]:
        """Each child of an inner node, with its condition and what reaches it."""
        routes = self._routes
        _, first_child, n_children, missing_branch, unlisted_branch, first, n_surrogates = routes.nodes.item(node)
        kind, _, _, feature, *_ = split = routes.splits.item(node)
        tests, grouping = self.tests(split, arrivals)
        if len(tests) < n_children:
            tests.append(_gaps_test(tests[0], unlisted_branch == len(tests)))
        surrogates = [self.tests(routes.surrogates.item(i), arrivals)[0] for i in range(first, first + n_surrogates)]
        fractional, gaps_arrive = missing_branch == EVERY_BRANCH, kind == LINEAR or feature not in arrivals.gapless
        found = []
        for branch, own_tests in enumerate(zip(tests, *surrogates, strict=True)):
            child, (codes, gapless, unseen) = first_child + branch, arrivals
            missing, unlisted = float(branch == missing_branch), float(branch == unlisted_branch)
            if fractional:
                missing = unlisted = branch_share(routes.weight.item(child), routes.weight.item(node), n_children)
            if gaps_arrive and not (missing or n_surrogates) and kind != LINEAR:
                gapless = gapless | {feature}
            if feature in unseen and not (unlisted or n_surrogates):
                unseen = unseen - {feature}
            if grouping:
                codes = codes | {feature: grouping.reaching(branch, unlisted > 0 or n_surrogates > 0)}
            condition = Condition(own_tests, missing, unlisted, fractional, gaps_arrive, feature in arrivals.unseen)
            is_same = gapless is arrivals.gapless and unseen is arrivals.unseen and not grouping
            found.append((child, condition, arrivals if is_same else Arrivals(codes, gapless, unseen)))
        return found


def _gaps_test(sibling: Test, takes_unlisted: bool) -> Test:
    """The test on a child that has no values of its own."""
    if takes_unlisted and isinstance(sibling, Membership) and sibling.has_others:
        return sibling._replace(accepted=())
    return Presence(sibling.terms, False)


def _by_branch(codes: np.ndarray, branches: np.ndarray, n_branches: int) -> list[np.ndarray]:
    if n_branches == 2:
        return [codes[branches == 0], codes[branches == 1]]
    order = np.argsort(branches, kind="stable")
    codes, edges = codes[order], np.searchsorted(branches[order], np.arange(n_branches + 1)).tolist()
    return [codes[start:stop] for start, stop in pairwise(edges)]


@jit.kernel
def _route_codes(splits: np.ndarray, items: np.ndarray, codes: np.ndarray, branches: np.ndarray) -> int:
    """Fill in the branches of one split's categories. Returns how many branches it has."""
    split = splits[0]
    for i in range(len(codes)):
        branches[i] = value_branch(split, items, float(codes[i]))
    last = int(split["others"])
    for i in range(len(items)):
        last = max(last, int(items[i]["value"]) if split["kind"] == GROUPS else 0)
    return len(items) + 2 if split["kind"] == CUT else last + 1

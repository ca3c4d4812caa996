"""Scores of classes, in the notation of Zhou Zhihua's Machine Learning: entropy, the gain ratio and Gini."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np

from hornbeam.explain.candidates import Candidates
from hornbeam.explain.frames import heading
from hornbeam.explain.text import class_text
from hornbeam.language import tr, tr_in
from hornbeam.objectives.base.class_criterion import informations
from hornbeam.objectives.base.objective import Summary
from hornbeam.solution.document import Blocks, Figures
from hornbeam.solution.formula import Equation, Expression, Figure, Symbol, apply, fraction, log2, over_all, total
from hornbeam.solution.naming import MOST_CLASSES, listed_classes
from hornbeam.solution.scorings.scoring_base import KNOWN, A, D, RowSet, SplitScoring, WorkedSplit
from hornbeam.tree.tree import Tree

SHARE, BRANCH, RHO = Symbol("p", "k"), Symbol("D", sup="v"), Symbol("ρ")
ENT, GINI, IV, RATIO = map(Symbol, ("Ent", "Gini", "IV", "Gain_ratio"))


class ByImpurity(SplitScoring):
    measure: Symbol  # of one set
    average: Symbol  # over a split's branches
    column: str  # of the split table, which has that average
    fall: str

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._order = listed_classes(tree)

    @abstractmethod
    def impurity(self, shares: list[Expression]) -> Expression: ...

    def gain(self, subject: Expression, is_net: bool = False) -> Expression:
        return Symbol(self.fall + ("′" if is_net else ""))(D, subject)

    def definitions(self, has_gaps: bool) -> Blocks:
        yield Equation(self.average(D, A), over_all("v", abs(BRANCH) / abs(D) * self.measure(BRANCH)))
        yield Equation(self.gain(A), self.measure(D) - self.average(D, A))
        if has_gaps:
            yield tr(
                "Where a feature has gaps, its score is that of the rows D̃ that have a value, times their share ρ."
            )
            yield Equation(self.gain(A), RHO * (self.measure(KNOWN) - self.average(KNOWN, A)))

    def of_set(self, rows: RowSet) -> Blocks:
        yield Equation(self.measure(rows.symbol), self._impurity_of(rows.stats), rows.impurity / rows.mass)

    def of_split(self, worked: WorkedSplit) -> Blocks:
        subject, known, average = worked.subject, worked.known, worked.figures[self.column]
        terms = (fraction(each.mass, known.mass) * (each.impurity / each.mass) for each in worked.filled)
        yield Equation(self.average(known.symbol, subject), total(terms), average)
        fall: Expression = Figure(known.impurity / known.mass) - average
        if worked.has_gaps:
            share = fraction(known.mass, worked.whole.mass)
            yield Equation(RHO, share, worked.figures["known_share"])
            fall = share * fall
        yield Equation(self.gain(subject), fall, worked.decrease)
        yield from self.charged(worked)

    def of_candidate(self, name: Expression, candidates: Candidates, index: int) -> Blocks:
        assert candidates.branches
        sides = [stats for stats in candidates.branches.of(index).stats if self._masses(stats).any()]
        masses = [self._masses(stats).sum() for stats in sides]
        pairs = zip(masses, sides, strict=True)
        terms = (fraction(mass, sum(masses)) * self._impurity_of(stats) for mass, stats in pairs)
        pool = D if np.isclose(sum(masses), candidates.branches.mass) else KNOWN
        yield Equation(self.average(pool, name), total(terms), candidates.columns[self.column][index])

    def set_figures(self, sets: Summary) -> Figures:
        masses = sets.stats * self.tree.class_weight
        return [*self._by_class(masses), (tr_in("working", "in all"), masses.sum(axis=1))]

    def candidate_figures(self, candidates: Candidates) -> Figures:
        assert candidates.branches
        masses, figures = candidates.branches.parts.stats * self.tree.class_weight, []
        for side in (0, 1):
            counts = self._by_class(masses[side::2], MOST_CLASSES // 2)
            counts = counts or [(heading("rows"), masses[side::2].sum(axis=1))]
            figures += [(tr("right {label}" if side else "left {label}", label=name), own) for name, own in counts]
        return [*figures, *self._scores(candidates.columns)]

    def competitor_figures(self, columns: Mapping[str, np.ndarray], gains: np.ndarray) -> Figures:
        leaves_out = self.tree.settings.missing != "learned" and (columns["known_share"] < 1).any()
        shares: Figures = [(RHO, columns["known_share"])] * bool(leaves_out)
        return [*shares, (self.average(D, A), columns[self.column]), (self.gain(A), gains)]

    def _scores(self, columns: Mapping[str, np.ndarray]) -> Figures:
        return [(self.average, columns[self.column])]

    def _by_class(self, masses: np.ndarray, most: int = MOST_CLASSES) -> Figures:
        order = self._order if len(self._order) <= most else []
        return [(class_text(self.tree, k), masses[:, k]) for k in order]

    def _masses(self, stats: np.ndarray) -> np.ndarray:
        return (stats * self.tree.class_weight)[self._order]

    def _impurity_of(self, stats: np.ndarray) -> Expression:
        masses = self._masses(stats)
        return self.impurity(_shares(masses, masses.sum()))


class ByGini(ByImpurity):
    measure, average, column, fall = GINI, Symbol("Gini_index"), "gini_index", "ΔGini"

    def impurity(self, shares: list[Expression]) -> Expression:
        return apply("-", 1, *(share**2 for share in shares))

    def definitions(self, has_gaps: bool) -> Blocks:
        yield tr("A node takes the split that lowers the Gini impurity most.")
        yield Equation(GINI(D), 1 - over_all("k", SHARE**2))
        yield from super().definitions(has_gaps)

    def verdict(self, feature: str, has_gaps: bool) -> str:
        if has_gaps:
            return tr("{feature} lowers the Gini impurity most, so the node splits on it.", feature=feature)
        return tr("{feature} has the least Gini index, so the node splits on it.", feature=feature)


class ByEntropy(ByImpurity):
    measure, average, column, fall = ENT, ENT, "conditional_entropy", "Gain"

    def impurity(self, shares: list[Expression]) -> Expression:
        return _entropy(shares)

    def definitions(self, has_gaps: bool) -> Blocks:
        yield self._rule()
        yield Equation(ENT(D), -over_all("k", SHARE * log2(SHARE)))
        yield from super().definitions(has_gaps)

    def verdict(self, feature: str, has_gaps: bool) -> str:
        return tr("{feature} has the largest gain, so the node splits on it.", feature=feature)

    def _rule(self) -> str:
        return tr("A node takes the split with the largest information gain.")

    def _scores(self, columns: Mapping[str, np.ndarray]) -> Figures:
        return [*super()._scores(columns), (Symbol("Gain"), columns["gain"])]


class ByGainRatio(ByEntropy):
    def score(self, subject: Expression, is_net: bool) -> Expression:
        return RATIO(D, subject)

    def definitions(self, has_gaps: bool) -> Blocks:
        yield from super().definitions(has_gaps)
        yield tr("The gain ratio divides the gain by the entropy of the branches' own sizes.")
        share = abs(BRANCH) / abs(D)
        yield Equation(IV(A), -over_all("v", share * log2(share)))
        yield Equation(RATIO(D, A), self.gain(A) / IV(A))
        if has_gaps:
            yield tr("As in C4.5, the rows that lack the value count in IV as one more branch.")

    def of_split(self, worked: WorkedSplit) -> Blocks:
        yield from super().of_split(worked)
        subject, whole, known = worked.subject, worked.whole.mass, worked.known.mass
        masses = np.array([branch.mass for branch in worked.filled])
        bits, net = worked.figures["split_info"], worked.decrease - np.nan_to_num(worked.charge)
        yield Equation(IV(subject), _entropy(_shares([*masses, whole - known], whole)), bits)
        if bits > 0:
            yield Equation(RATIO(D, subject), fraction(net, bits), net / bits)
        if worked.has_gaps and (bits := informations(masses, known).sum() / known) > 0:
            yield tr("For comparison only, with IV over just the rows that have a value:")
            yield Equation(IV(KNOWN, subject), _entropy(_shares(masses, known)), bits)
            yield Equation(self.gain(subject, worked.charge > 0) / IV(KNOWN, subject), fraction(net, bits), net / bits)

    def competitor_figures(self, columns: Mapping[str, np.ndarray], gains: np.ndarray) -> Figures:
        return [*super().competitor_figures(columns, gains), (IV(A), columns["split_info"])]

    def verdict(self, feature: str, has_gaps: bool) -> str:
        if self.tree.settings.criterion == "gain_ratio":
            return tr("{feature} has the largest gain ratio, so the node splits on it.", feature=feature)
        return tr(
            "Of the features that compete, {feature} has the largest gain ratio, so the node splits on it.",
            feature=feature,
        )

    def _rule(self) -> str:
        if self.tree.settings.criterion == "gain_ratio":
            return tr("A node takes the split with the largest gain ratio. A number offers its cut of largest gain.")
        return tr(
            "The features whose gain is at least the mean compete, and the largest gain ratio wins. A number offers "
            "its cut of largest gain."
        )


def _shares(parts: Iterable[float], whole: float) -> list[Expression]:
    return [fraction(part, whole) for part in parts if part > 0]


def _entropy(shares: list[Expression]) -> Expression:
    return -total(share * log2(share) for share in shares)

"""Scores of a regression tree, in the notation of Li Hang's Statistical Learning Methods: c₁, c₂ and m(s)."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.explain.candidates import Candidates
from hornbeam.language import tr
from hornbeam.objectives.base.regression import Regression
from hornbeam.objectives.poisson import COUNT, EXPOSURE
from hornbeam.solution.document import Blocks, Figures
from hornbeam.solution.formula import Equation, Expression, Figure, Symbol, fraction, ln, over_all, times, total
from hornbeam.solution.scorings.scoring_base import KNOWN, A, D, RowSet, SplitScoring, WorkedSplit
from hornbeam.tree.tree import Tree

MOST_TERMS = 12  # rows, in a sum that is written out
L, M, C = Symbol("L"), Symbol("m"), Symbol("c")
Y, E = Symbol("y", "i"), Symbol("e", "i")


def _poisson(y: Expression, expected: Expression) -> Expression:
    return expected if y == Figure(0.0) else y * ln(y / expected) - y + expected


# By criterion: a row's loss, from its target and what is expected of it. Under any other, only the sums are given.
ROW_LOSSES: dict[str, Callable[[Expression, Expression], Expression]] = {
    "squared_error": lambda y, c: (y - c) ** 2,
    "absolute_error": lambda y, c: abs(y - c),
    "poisson": _poisson,
    "gamma": lambda y, c: y / c - 1 - ln(y / c),
}


def summed_loss(tree: Tree, rows: Sample | None, value: float) -> Expression | None:
    """Of predicting the value for these rows, if they are few enough to write out."""
    row_loss = ROW_LOSSES.get(tree.settings.criterion)
    if rows is None or row_loss is None or not 0 < len(rows) <= MOST_TERMS:
        return None
    exposures = rows.exposure if len(rows.exposure) else np.ones(len(rows))
    figures = zip(rows.row_weights(), rows.target.tolist(), exposures, strict=True)
    return total(times(weight, row_loss(Figure(y), times(exposure, value))) for weight, y, exposure in figures)


class ByLoss(SplitScoring):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        assert isinstance(tree.objective, Regression)
        self._objective = tree.objective

    def unit(self, mass: float) -> float:
        return mass

    def gain(self, subject: Expression, is_net: bool = False) -> Expression:
        return Symbol("ΔL" + ("′" if is_net else ""))(subject)

    def definitions(self, has_gaps: bool) -> Blocks:
        yield tr(
            "A set of rows predicts the value c that makes its loss L least, and a node takes the split that lowers L "
            "most."
        )
        if self._objective.takes_exposure:
            yield tr(
                "Each row has a count y and an exposure e, which is 1 unless it was given. L is half the deviance."
            )
            yield Equation(C, over_all("i", Y) / over_all("i", E))
        elif self._objective.has_sums:
            yield Equation(C, over_all("i", Y) / abs(D))
        else:
            yield tr("c is the median of the targets y.")
        if row_loss := ROW_LOSSES.get(self._objective.name):
            yield Equation(L(D), over_all("i", row_loss(Y, E * C if self._objective.takes_exposure else C)))
        yield tr("A split s gives its branches the values c₁ and c₂, and m(s) is the loss that is left.")
        yield Equation(M(Symbol("s")), L(Symbol("D", sup="1")) + L(Symbol("D", sup="2")))
        yield Equation(self.gain(A), L(D) - M(Symbol("s")))
        if has_gaps:
            yield tr("Where a feature has gaps, only the rows D̃ that have a value count in its score.")
            yield Equation(self.gain(A), L(KNOWN) - M(Symbol("s")))

    def of_set(self, rows: RowSet) -> Blocks:
        value = self._objective.best_values(np.array([rows.mass]), rows.stats[None]).item()
        if np.isnan(value):
            return
        yield Equation(replace(rows.symbol, name="c", sub=rows.symbol.sup, sup=""), self._value_step(rows), value)
        yield Equation(L(rows.symbol), summed_loss(self.tree, rows.rows, value), rows.impurity)

    def of_split(self, worked: WorkedSplit) -> Blocks:
        left_over = worked.figures[self._objective.total_loss_name]
        yield Equation(M(Symbol("s")), total(branch.impurity for branch in worked.filled), left_over)
        fall = worked.decrease * worked.whole.mass
        yield Equation(self.gain(worked.subject), Figure(worked.known.impurity) - left_over, fall)
        yield from self.charged(worked)

    def candidate_figures(self, candidates: Candidates) -> Figures:
        value, loss = self._objective.estimate_name, self._objective.total_loss_name
        headings = {
            f"left_{value}": Symbol("c", "1"),
            f"right_{value}": Symbol("c", "2"),
            f"left_{loss}": L(Symbol("D", sup="1")),
            f"right_{loss}": L(Symbol("D", sup="2")),
            loss: M(Symbol("s")),
        }
        return [(heading, candidates.columns[name]) for name, heading in headings.items()]

    def competitor_figures(self, columns: Mapping[str, np.ndarray], gains: np.ndarray) -> Figures:
        return [(M(Symbol("s")), columns[self._objective.total_loss_name]), (self.gain(A), gains)]

    def verdict(self, feature: str, has_gaps: bool) -> str:
        if has_gaps:
            return tr("{feature} lowers the loss most, so the node splits on it.", feature=feature)
        return tr("{feature} leaves the least loss m(s), so the node splits on it.", feature=feature)

    def _value_step(self, rows: RowSet) -> Expression | None:
        if self._objective.takes_exposure:
            return fraction(rows.stats[COUNT], rows.stats[EXPOSURE])
        if not self._objective.has_sums or rows.mass == 1:
            return None
        if rows.rows is None or len(rows.rows) > MOST_TERMS:
            return fraction(rows.stats.item(0) * rows.mass, rows.mass)
        return total(map(times, rows.rows.row_weights(), rows.rows.target)) / rows.mass

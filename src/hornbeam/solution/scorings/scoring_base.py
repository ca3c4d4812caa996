"""What a way of scoring is given, and what it must set out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.explain.candidates import Candidates
from hornbeam.objectives.base.objective import Summary
from hornbeam.solution.document import Blocks, Figures
from hornbeam.solution.formula import Equation, Expression, Figure, Symbol
from hornbeam.tree.tree import Tree

D, KNOWN, A = Symbol("D"), Symbol("D", has_tilde=True), Symbol("a")
CHARGE = Symbol("q")


class RowSet(NamedTuple):
    symbol: Symbol
    rows: Sample | None  # None if they are withheld, or too many to list
    mass: float
    stats: np.ndarray
    impurity: float  # times the mass


class WorkedSplit(NamedTuple):
    """One split of a node's rows, with the engine's figures for it."""

    subject: Expression  # the feature, as a formula names it
    whole: RowSet
    known: RowSet  # the rows that the branches hold: `whole` itself, unless gaps are left out
    branches: list[RowSet]
    figures: Mapping[str, float]  # the split table's
    decrease: float  # per row
    charge: float  # per row; NaN if the split is not allowed
    charge_step: Expression | None  # its formula, where it has a simple one

    @property
    def filled(self) -> list[RowSet]:
        return [branch for branch in self.branches if branch.mass > 0]

    @property
    def has_gaps(self) -> bool:
        return self.known is not self.whole


class SplitScoring(ABC):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @abstractmethod
    def definitions(self, has_gaps: bool) -> Blocks:
        """The formulas in symbols, and the rule of choice. `has_gaps` if scores leave out rows that lack a value."""

    @abstractmethod
    def of_set(self, rows: RowSet) -> Blocks: ...

    @abstractmethod
    def of_split(self, worked: WorkedSplit) -> Blocks:
        """What follows the formulas of its sets, up to its score."""

    @abstractmethod
    def gain(self, subject: Expression, is_net: bool = False) -> Expression:
        """The name of what a split saves; `is_net` after its charge."""

    @abstractmethod
    def candidate_figures(self, candidates: Candidates) -> Figures: ...

    @abstractmethod
    def competitor_figures(self, columns: Mapping[str, np.ndarray], gains: np.ndarray) -> Figures:
        """From the split table's columns, and each feature's `gain`."""

    @abstractmethod
    def verdict(self, feature: str, has_gaps: bool) -> str:
        """Why the feature wins, where no score has a charge. `has_gaps` if any leaves out rows."""

    def score(self, subject: Expression, is_net: bool) -> Expression:
        """The name of the figure whose largest wins."""
        return self.gain(subject, is_net)

    def of_candidate(self, name: Expression, candidates: Candidates, index: int) -> Blocks:
        """The formula of one category against the rest, if its line of the table does not say it all."""
        yield from ()

    def set_figures(self, sets: Summary) -> Figures:
        """What a table gives for each of several sets of rows."""
        return [(abs(Symbol("D", sup="v")), sets.weight)]

    def unit(self, mass: float) -> float:
        """A `gain` over the decrease per row."""
        return 1.0

    def charged(self, worked: WorkedSplit) -> Blocks:
        if not worked.charge > 0:
            return
        unit, name = self.unit(worked.whole.mass), CHARGE(worked.subject)
        gain, charge = worked.decrease * unit, worked.charge * unit
        yield Equation(name, worked.charge_step, charge)
        yield Equation(self.gain(worked.subject, True), Figure(gain) - charge, gain - charge)

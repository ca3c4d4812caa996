"""One feature at one node: each of its cuts or categories, with the rows and impurity of each branch."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.data.wording import category_text, threshold_text
from hornbeam.errors import HornbeamError
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.competing_splits import (
    IN_FULL,
    SAME,
    CompetingSplits,
    own_feature,
    rounding,
    why_not_taken,
    with_gaps_text,
)
from hornbeam.explain.frames import Columns
from hornbeam.explain.merged_levels import level_columns
from hornbeam.explain.split_scores import Branches, score, without_residue
from hornbeam.grow.competitors import TOO_SMALL
from hornbeam.grow.search.best_splits import MAX_SIDE_MINIMUM, SIDE_SHARE
from hornbeam.grow.search.candidate import EQUALS, PRESENT, SUBSET
from hornbeam.language import marked, tr
from hornbeam.objectives.base.objective import Objective, Summary, grouped, join, labels_of, ratio
from hornbeam.tree.arrays import CUT, LEAF, SPLIT, UNKNOWN
from hornbeam.tree.condition_text import predicate_text
from hornbeam.tree.conditions import split_tests
from hornbeam.tree.thresholds import place_thresholds
from hornbeam.tree.tree import Tree

MAX_CELLS = 100_000_000
# By the kind of the search's best split, why another with a higher gain lost. A cut can lose only by its size.
PASSED_OVER = {SUBSET: marked("not tried by the subset search"), PRESENT: marked("lost by its charge or its size")}


class Candidates(NamedTuple):
    columns: Columns  # the table's
    branches: Branches | None = None  # of two-way candidates, one for each line


class ByValue:
    """A node's rows, in a group for each distinct value of a feature and a last one for its gaps."""

    def __init__(self, objective: Objective, rows: Sample, j: int) -> None:
        self.objective, self.rows = objective, rows
        column = np.asarray(rows.table.columns[j], np.float64)
        known = ~np.isnan(column)
        self.values, ranks = np.unique(column[known], return_inverse=True)
        self.gaps, self.has_gaps = len(self.values), not known.all()
        self.groups = np.full(len(column), self.gaps, np.int32)
        self.groups[known] = ranks
        if (self.gaps + 1) * objective.n_stats > MAX_CELLS:
            raise HornbeamError(
                f"{self.gaps:,} values by {objective.n_stats:,} classes are too many to list. Pass fewer rows."
            )

    def each(self) -> Summary:
        return self.objective.summarise(labels_of(self.rows), grouped(self.rows, self.groups, self.gaps + 1))

    def known_and_gaps(self) -> Summary:
        return self.objective.summarise(
            labels_of(self.rows), grouped(self.rows, (self.groups == self.gaps).astype(np.int32), 2)
        )

    def sides(self, singly: bool, gaps_side: int) -> tuple[Summary, Summary]:
        """The left and the right of each cut, or of each value against the rest."""
        values = np.arange(self.gaps)
        left_gaps, right_gaps = ([self.gaps] * (gaps_side == side) for side in (0, 1))
        if singly:
            left = self._after(left_gaps, np.column_stack([values, ~values]).ravel())
            right = self._after([*values, *right_gaps], np.column_stack([~values, values]).ravel())
            return left.take(slice(0, None, 2)), right.take(slice(0, None, 2))
        return self._after(left_gaps, values[:-1]), self._after(right_gaps, values[:0:-1]).take(slice(None, None, -1))

    def _after(self, start: list[int], steps: np.ndarray) -> Summary:
        found = self.objective.running(self.rows, self.groups, self.gaps + 1, np.append(np.array(start, int), steps))
        return found.take(slice(len(start), None))


def list_candidates(competing: CompetingSplits, sample: Sample, rows: Sample, j: int) -> Candidates:
    """A row for each two-way candidate or, for a multiway split, for each branch; in CHAID, for each level."""
    tree, objective, feature = competing.tree, competing.objective, competing.tree.schema.features[j]
    if competing.tests:
        split, missing = competing.splits[j : j + 1], competing.branches.missing_branch.item(j)
        return Candidates(level_columns(objective, rows, j, split, competing.items, missing, tree.event))
    by_value, is_multiway = ByValue(objective, rows, j), tree.settings.categorical_split == "multiway"
    if feature.kind != "category" or (feature.ordered and not is_multiway):
        return BinaryCandidates(competing, j, by_value).candidates(_cut_texts(tree, sample, j, by_value.values), False)
    texts = [f"= {category_text(feature.categories[int(code)])}" for code in by_value.values]
    if not is_multiway:
        return BinaryCandidates(competing, j, by_value).candidates(texts if len(texts) > 1 else [], True)
    texts += [tr("is missing")] * by_value.has_gaps
    parts = by_value.each().take(slice(len(texts)))
    shares = ratio(parts.weight, parts.weight.sum())
    return Candidates({"split": texts, "rows": parts.weight, "share": shares} | objective.branch_columns(parts))


def count_allowed_cuts(competing: CompetingSplits, rows: Sample, j: int) -> int:
    by_value = ByValue(competing.objective, rows, j)
    sizes = by_value.each().weight[:-1]
    left = np.cumsum(sizes)[:-1]
    return int((np.minimum(left, sizes.sum() - left) >= BinaryCandidates(competing, j, by_value).least_side()).sum())


def _cut_texts(tree: Tree, sample: Sample, j: int, values: np.ndarray) -> list[str]:
    feature, low, high = tree.schema.features[j], values[:-1].copy(), values[1:].copy()
    thresholds = place_thresholds(
        tree.schema, sample.table.columns, np.full(len(low), j), low, high, tree.settings.threshold
    )
    if feature.kind != "category":
        sign = tr("<=")
        return [f"{sign} {threshold_text(feature, threshold)}" for threshold in thresholds.tolist()]
    cuts = np.zeros(len(low), SPLIT)
    cuts["kind"], cuts["feature"], cuts["threshold"] = CUT, j, thresholds
    tests = (split_tests(tree.schema.features, cut, tree.routes.items)[0] for cut in cuts)
    return [predicate_text(test, MAX_CATEGORIES_SHOWN) for test in tests]


class BinaryCandidates:
    """One feature's cuts, or each of its values against the rest."""

    def __init__(self, competing: CompetingSplits, j: int, by_value: ByValue) -> None:
        self.competing, self.j, self.by_value, self.apart = competing, j, by_value, by_value.known_and_gaps()
        self.tree, self.objective, self.found = competing.tree, competing.objective, competing.found
        self.whole, self.mass = competing.branches.whole, competing.branches.mass

    def candidates(self, texts: list[str], singly: bool) -> Candidates:
        (texts, branches), best, own = self._count(texts, singly), None, None
        if self.found.splits["kind"][self.j] != LEAF:
            branches, best = self._place_of(self.j, texts, branches)
        if own_feature(self.competing) == self.j and len(self.tree.children(self.competing.node)) == 2:
            branches, own = self._place_of(len(self.found.splits), texts, branches)
        scores, chosen = score(self.objective, branches), np.arange(len(texts)) == own
        left, right = branches.parts.take(slice(0, None, 2)), branches.parts.take(slice(1, None, 2))
        notes = np.full(len(texts), "", object) if best is None else self._notes(left, right, scores.decrease, best)
        notes[chosen] = ""
        columns: Columns = {"split": texts}
        for name, side in (("left", left), ("right", right)):
            figures = {"rows": side.weight} | self.objective.branch_columns(side)
            columns |= {f"{name}_{figure}": values for figure, values in figures.items()}
        return Candidates(columns | scores.columns | {"chosen": chosen, "note": notes}, branches)

    def least_side(self) -> float:
        """In rows, a little less for rounding. C4.5 asks more of a cut at a large node."""
        least = self.tree.settings.min_samples_leaf
        if self.tree.settings.algorithm == "c45" and self.found.kinds[self.j] == CUT:
            least = max(least, min(SIDE_SHARE * self.apart.weight.item(0) / len(self.tree.classes), MAX_SIDE_MINIMUM))
        return least * (1 - SAME)

    def _count(self, texts: list[str], singly: bool) -> tuple[list[str], Branches]:
        """Where gaps are learned, each candidate is tried with them on either side, and they are tried alone."""
        by_value, apart = self.by_value, self.apart
        is_learned = self.tree.settings.missing == "learned" and by_value.has_gaps and len(by_value.values) > 0
        gaps_sides = (0, 1) if is_learned else (UNKNOWN,)
        sides = [side for gaps_side in gaps_sides for side in by_value.sides(singly, gaps_side)] if texts else []
        order = np.arange(len(sides) * len(texts)).reshape(len(sides), len(texts)).T.ravel()
        missing = np.tile(gaps_sides, len(texts))
        if is_learned:
            order, missing = np.append(order, [len(order), len(order) + 1]), np.append(missing, 1)
            texts = [with_gaps_text(text, takes) for text in texts for takes in (True, False)] + [tr("is present")]
        pools = (self.whole if is_learned else apart).take(np.zeros(len(texts), int))
        gaps = np.full(len(texts), self.objective.mass(apart.weight, apart.stats)[1])
        parts = join([*map(self._without_residue, sides), apart]).take(order)
        return texts, Branches(parts, 2 * np.arange(len(texts)), pools, gaps, missing, self.whole, self.mass)

    def _without_residue(self, sides: Summary) -> Summary:
        """Running sums leave traces of the rows that were taken away."""
        whole = self.whole
        spread = self.objective.spread(whole.stats[0], whole.impurity.item() / (self.mass or 1.0))
        stats = without_residue(sides.stats, whole.weight.item() if self.objective.classifies else spread)
        return Summary(sides.weight, stats, without_residue(sides.impurity, whole.impurity.item()))

    def _notes(self, left: Summary, right: Summary, decrease: np.ndarray, best: int) -> np.ndarray:
        kind, leeway = self.found.kinds.item(self.j), rounding(self.competing, decrease[best])
        notes = np.full(len(decrease), "", object)
        tied = np.flatnonzero(np.abs(decrease - decrease[best]) <= leeway)
        notes[tied] = tr("tie")
        if kind in (SUBSET, EQUALS):
            is_mirror = np.isclose(left.stats[tied], right.stats[best], rtol=SAME, atol=0).all(axis=1)
            is_mirror &= np.isclose(left.weight[tied], right.weight[best], rtol=SAME, atol=0)
            notes[tied[is_mirror]] = tr("the best, with sides swapped")
        notes[decrease > decrease[best] + leeway] = tr(PASSED_OVER.get(kind, TOO_SMALL))
        if not self.tree.has_sampling_weights:  # there the limit counts rows, which these sums do not
            notes[np.minimum(left.weight, right.weight) < self.least_side()] = tr(TOO_SMALL)
        standing = why_not_taken(self.competing) if self.found.best == self.j else tr("best of this feature")
        notes[best] = tr(self.found.obstacles[self.j]) or standing
        return notes

    def _place_of(self, entry: int, texts: list[str], branches: Branches) -> tuple[Branches, int]:
        """Of one of the competing splits, among the candidates. A new one, such as a subset, is added."""
        text, theirs = IN_FULL.split(self.competing, entry), self.competing.branches
        if text not in texts:
            texts.append(text)
            branches = branches._replace(
                parts=join([branches.parts, theirs.of(entry)]),
                first=2 * np.arange(len(texts)),
                pools=join([branches.pools, theirs.pools.take([entry])]),
                gaps=np.append(branches.gaps, theirs.gaps[entry]),
                missing_branch=np.append(branches.missing_branch, theirs.missing_branch[entry]),
            )
        return branches, texts.index(text)

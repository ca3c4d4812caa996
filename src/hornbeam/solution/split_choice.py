"""The features at one node: each one's split worked out, then their scores side by side, and the choice."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.data.wording import RoundedFeature, printable
from hornbeam.explain.candidates import Candidates, count_allowed_cuts, list_candidates
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.competing_splits import (
    IN_FULL,
    CompetingSplits,
    charges,
    is_own_split,
    own_feature,
    rounding,
    with_gaps_text,
)
from hornbeam.explain.frames import heading
from hornbeam.explain.split_scores import branch_of_rows
from hornbeam.grow.competitors import BELOW_MEAN, NOT_REPAID, ONE_VALUE
from hornbeam.grow.parameters import RATIOS, make_parameters
from hornbeam.grow.search.candidate import EQUALS, MULTIWAY
from hornbeam.grow.search.selection import MEAN_GAIN_SLACK
from hornbeam.language import tr, tr_in
from hornbeam.objectives.base.objective import Summary, ratio
from hornbeam.solution.document import Blocks, Figures, Heading, Tabular
from hornbeam.solution.formula import Equation, Expression, Inequality, Symbol, log2, named, total
from hornbeam.solution.naming import MOST_VALUES, feature_in_formula, listed, row_numbers_text
from hornbeam.solution.replay import is_unnumbered, unnumbered
from hornbeam.solution.scorings.scoring_base import KNOWN, A, D, RowSet, SplitScoring, WorkedSplit
from hornbeam.tree.arrays import LEAF, LINEAR, UNKNOWN
from hornbeam.tree.condition_text import predicate_text, question_text
from hornbeam.tree.conditions import Membership, split_tests

MOST_ROWS_LISTED = 60  # in a node whose branches list theirs
MOST_FEATURES = 12  # that are worked out
MOST_COMPETITORS = 30  # in the table


class SplitChoice:
    def __init__(
        self,
        competing: CompetingSplits,
        sample: Sample,
        rows: Sample,
        scoring: SplitScoring,
        closed: frozenset[int],
        untraced: frozenset[int],
    ) -> None:
        """`rows` are those of the training `sample` that reach the node. `closed` features show only their scores.

        The splits of `untraced` ones do not list their rows. The node's own split counts as one past the last feature.
        """
        self.untraced = untraced
        self.competing, self.sample, self.rows, self.scoring = competing, sample, rows, scoring
        self.tree, self.found, self.n_features = competing.tree, competing.found, len(competing.found.gain)
        self.names = list(map(printable, self.tree.schema.names))
        self.whole = self._row_set(D, competing.branches.whole, slice(None))
        self.charges = charges(competing)
        self.net = competing.scores.decrease[: self.n_features] - self.charges  # NaN where no split is allowed
        self.scores = ratio(self.net, competing.scores.unit[: self.n_features])
        self.is_charged = bool(np.nan_to_num(self.charges).any())
        self.offered = np.flatnonzero(self.found.splits["kind"] != LEAF)
        self.closed = [feature for feature in self.offered.tolist() if feature in closed]

    def whole_blocks(self) -> Blocks:
        """The node's own figures, against which splits are scored."""
        if self.whole.mass > 0 and (self.whole.impurity > 0 or not self.tree.is_classifier):
            yield from self.scoring.of_set(self.whole)

    def _scope(self) -> Blocks:
        if idle := [name for name, why in zip(self.names, self.found.obstacles, strict=True) if why == ONE_VALUE]:
            yield tr("These features cannot divide the rows here: {features}.", features=listed(idle))
        if len(self.offered) > MOST_FEATURES:
            counts = {"shown": MOST_FEATURES, "count": len(self.offered)}
            yield tr("Of {count:,} features, the {shown} with the best scores are worked out.", **counts)
        if self.closed:
            names = listed([self.names[feature] for feature in self.closed])
            yield tr("The rows are so few that only the scores are given for these: {features}.", features=names)

    def scoring_blocks(self) -> Blocks:
        """Every feature's score."""
        yield from self._scope()
        for feature in self._worked_out():
            yield Heading(4, self.names[feature])
            yield from self._candidates(feature)
            yield from self._split(feature, feature_in_formula(self.tree, feature))
            if (obstacle := self.found.obstacles[feature]) not in ("", BELOW_MEAN):
                yield tr("This split is not allowed: {reason}.", reason=tr(obstacle))
        own = own_feature(self.competing)
        if own is not None and not (own < self.n_features and is_own_split(self.competing, own)):
            yield Heading(4, tr("The tree's own split"))
            yield from self._split(self.n_features, A)
        yield Heading(4, tr_in("working", "The choice"))
        if len(self.offered) > 1 or self.closed:
            yield self._table()
        if self.tree.settings.criterion == "filtered_gain_ratio":
            yield from self._mean_gain()

    def choice_blocks(self) -> Blocks:
        """At an inner node."""
        tree, best, settings = self.tree, self.found.best, self.tree.settings
        if tree.is_chosen[self.competing.node]:
            yield tr("A person chose the split of this node, whatever the scores.")
        elif best is not None and is_own_split(self.competing, best):
            yield from self._winner(best)
        elif tree.routes.splits["kind"][self.competing.node] == LINEAR:
            yield tr("The node cuts a weighted sum of features, which a search found better than any single one.")
        elif settings.round_cuts and own_feature(self.competing) == best:
            yield tr("The best cut was moved to a rounder number, which keeps nearly all of its gain.")
        elif settings.max_features or settings.monotonic:
            yield tr("The node takes the best split that max_features and the monotonic constraints left open.")
        else:
            yield tr("The node's split is not the best on these rows: it was chosen on others.")

    def _worked_out(self) -> list[int]:
        return [feature for feature in self._best(MOST_FEATURES) if feature not in self.closed]

    def _best(self, count: int) -> list[int]:
        """Of the features that offer a split, in the order of the columns. The winner is always one."""
        scores = np.nan_to_num(self.scores[self.offered], nan=-np.inf)
        return sorted(self.offered[np.lexsort((-scores, self.offered != self.found.best))[:count]].tolist())

    def _candidates(self, feature: int) -> Blocks:
        if self.found.kinds[feature] == MULTIWAY:
            return
        column, own = self.rows.table.columns[feature], self.tree.schema.features[feature]
        n_values, split = len(np.unique(column[~np.isnan(column)])), IN_FULL.split(self.competing, feature)
        if n_values > MOST_VALUES:
            yield tr(
                "Its {count:,} values give too many candidates to list. split_table lists them all.", count=n_values
            )
        elif isinstance(own, RoundedFeature):
            yield tr("Its candidates are withheld.")
        elif own.kind != "category" or own.ordered or self.tree.settings.categorical_split != "multiway":
            yield from self._candidate_table(feature, list_candidates(self.competing, self.sample, self.rows, feature))
        yield tr("Its best split is: {feature} {split}", feature=self.names[feature], split=split)

    def _candidate_table(self, feature: int, candidates: Candidates) -> Blocks:
        texts, own = candidates.columns["split"], self.tree.schema.features[feature]
        if candidates.branches is None or len(texts) < 2:
            return
        notes = np.where(candidates.columns["chosen"], heading("chosen"), candidates.columns["note"])
        columns: Figures = [(tr_in("working", "candidate"), texts), *self.scoring.candidate_figures(candidates)]
        columns += [(heading("note"), notes)] * any(notes)
        if own.kind != "category" or own.ordered:
            yield Tabular.of(columns)
            return
        if self.tree.settings.categorical_split == "subset" and len(own.categories) > 3:
            yield tr("The search tries sets of categories too. Single ones are listed, and the best set.")
        symbols = [Symbol("s", str(index + 1)) for index in range(len(texts))]
        yield Tabular.of([("", symbols), *columns])
        for index, (text, symbol) in enumerate(zip(texts, symbols, strict=True)):
            yield from self.scoring.of_candidate(named(f"{self.names[feature]} {text}", symbol), candidates, index)

    def _split(self, entry: int, subject: Expression) -> Blocks:
        competing, parts = self.competing, self.competing.branches.of(entry)
        gaps_branch = competing.branches.gaps_branch(entry)
        branch_of = branch_of_rows(self.rows, competing.splits[entry : entry + 1], competing.items, gaps_branch)
        worked = self._worked_split(entry, subject, branch_of)
        if worked.has_gaps:
            lacking = self.rows_text(entry, branch_of == UNKNOWN)
            yield tr("Rows without a value, which the score leaves out: {rows}.", rows=lacking)
        if len(worked.branches) > MOST_VALUES:
            yield tr("Its {count:,} branches are too many to list.", count=len(worked.branches))
            shown = []
        else:
            shown, labels = worked.filled, self._branch_texts(entry, len(parts.weight))
            members = [row_numbers_text(self.rows, branch_of == branch) for branch in range(len(labels))]
            columns: Figures = [("", [each.symbol for each in worked.branches]), (tr_in("working", "branch"), labels)]
            columns += [(tr_in("working", "row numbers"), members)] * self._lists_rows(entry)
            yield Tabular.of(columns + self.scoring.set_figures(parts))
        if worked.known.mass > 0:
            for rows in [worked.known] * worked.has_gaps + shown:
                yield from self.scoring.of_set(rows)
            yield from self.scoring.of_split(worked)

    def _lists_rows(self, entry: int) -> bool:
        return self.whole.rows is not None and entry not in self.untraced

    def rows_text(self, entry: int, chosen: np.ndarray) -> str:
        """Of those that a split singles out."""
        return row_numbers_text(unnumbered(self.rows) if entry in self.untraced else self.rows, chosen)

    def _worked_split(self, entry: int, subject: Expression, branch_of: np.ndarray) -> WorkedSplit:
        branches, scores, known = self.competing.branches, self.competing.scores, self.whole
        parts, is_small = branches.of(entry), self._lists_rows(entry)
        if (branch_of == UNKNOWN).any():
            known = self._row_set(KNOWN, branches.pools.take([entry]), branch_of != UNKNOWN if is_small else None)
        sets = [
            self._row_set(replace(known.symbol, sup=str(i + 1)), parts.take([i]), branch_of == i if is_small else None)
            for i in range(len(parts.weight))
        ]
        figures = {name: values.item(entry) for name, values in scores.columns.items()}
        return WorkedSplit(subject, self.whole, known, sets, figures, scores.decrease.item(entry), *self._charge(entry))

    def _charge(self, entry: int) -> tuple[float, Expression | None]:
        """Per row, with C4.5's formula for it. The search gives none for a cut that does not repay it."""
        if entry == self.n_features:
            return np.nan, None
        charge, weight = self.charges.item(entry), self.competing.branches.whole.weight.item()
        if self.tree.settings.algorithm != "c45":
            return charge, None
        if self.found.obstacles[entry] == NOT_REPAID and not self.rows.is_sampled:
            owed = np.log2(max(count_allowed_cuts(self.competing, self.rows, entry), 1)) / weight
            charge = owed if owed >= self.competing.scores.decrease[entry] else charge
        return charge, log2(round(2 ** (charge * weight))) / weight if charge > 0 else None

    def _row_set(self, symbol: Symbol, summary: Summary, members: np.ndarray | slice | None) -> RowSet:
        # A regression's targets, written out, would tell which the unnumbered rows are.
        is_listed = members is not None and len(self.rows) <= MOST_ROWS_LISTED and not is_unnumbered(self.rows)
        rows = self.rows.take(np.arange(len(self.rows))[members]) if is_listed else None
        mass = self.competing.objective.mass(summary.weight, summary.stats).item()
        return RowSet(symbol, rows, mass, summary.stats[0], summary.impurity.item())

    def _branch_texts(self, entry: int, count: int) -> list[str]:
        gaps_branch = self.competing.branches.gaps_branch(entry)
        tests = split_tests(self.tree.schema.features, self.competing.splits[entry], self.competing.items)
        if entry < self.n_features and self.found.kinds[entry] == EQUALS:
            tests = [self._among_rows(test, entry) if isinstance(test, Membership) else test for test in tests]
        worded = question_text if entry == self.n_features else predicate_text
        texts = [with_gaps_text(worded(test, MAX_CATEGORIES_SHOWN), i == gaps_branch) for i, test in enumerate(tests)]
        return (texts + [tr("is missing")] * count)[:count]

    def _among_rows(self, test: Membership, j: int) -> Membership:
        """So that "the rest" lists no category that the node lacks."""
        column = self.rows.table.columns[j]
        known = tuple(test.feature.categories[int(code)] for code in np.unique(column[~np.isnan(column)]))
        return Membership(test.feature, tuple(filter(set(test.accepted).__contains__, known)), known, False)

    def _table(self) -> Tabular:
        shown, unit, scoring = self._best(MOST_COMPETITORS), self.scoring.unit(self.whole.mass), self.scoring
        columns = {name: values[shown] for name, values in self.competing.scores.columns.items()}
        figures = scoring.competitor_figures(columns, self.competing.scores.decrease[shown] * unit)
        figures += [(scoring.gain(A, True), self.net[shown] * unit)] * self.is_charged
        if (score := scoring.score(A, self.is_charged)) != scoring.gain(A, self.is_charged):
            figures.append((score, self.scores[shown]))
        notes = [tr(self.found.obstacles[feature]) for feature in shown]
        names = [self.names[feature] for feature in shown]
        return Tabular.of([(heading("feature"), names), *figures, *[(heading("note"), notes)] * any(notes)])

    def _mean_gain(self) -> Blocks:
        tree, counted = self.tree, ~np.isnan(self.net)
        if is_c45 := tree.settings.algorithm == "c45":
            many = make_parameters(tree.settings, tree.schema, tree.objective, tree.weight.item(0)).many_valued
            sizes = np.array([len(feature.categories) for feature in tree.schema.features])
            if (is_left_out := counted & (self.found.kinds == MULTIWAY) & (sizes >= many)).any():
                names = listed([self.names[feature] for feature in np.flatnonzero(is_left_out)])
                yield tr("C4.5 leaves features with many values out of the mean gain: {features}.", features=names)
            counted &= ~is_left_out
        if counted.any():
            gains = self.net[counted]
            yield Equation(Symbol("mean")(Symbol("Gain")), total(gains) / len(gains), gains.mean())
            names = listed([name for name, why in zip(self.names, self.found.obstacles, strict=True) if not why])
            if is_c45:
                yield tr("Gains of at least the mean, less {slack}: {features}.", features=names, slack=MEAN_GAIN_SLACK)
            else:
                yield tr("Gains of at least the mean: {features}.", features=names)

    def _tie_text(self, tied: list[int], best: int) -> str:
        names = {"features": listed([self.names[j] for j in tied]), "feature": self.names[best]}
        return tr(
            "{features} tie for the best score. The earliest column wins, so the node splits on {feature}.", **names
        )

    def _winner(self, best: int) -> Blocks:
        settings, scores, name = self.tree.settings, self.scores, self.names[best]
        others = [j for j, why in enumerate(self.found.obstacles) if not why and j != best and scores[j] >= 0]
        if tied := [j for j in others if scores[j] >= scores[best] - rounding(self.competing, scores[best])]:
            yield self._tie_text(sorted([best, *tied]), best)
            return
        if others:
            second, unit = max(others, key=scores.item), self.scoring.unit(self.whole.mass)
            one, other = (
                self.scoring.score(feature_in_formula(self.tree, j), self.charges[j] > 0) for j in (best, second)
            )
            yield Inequality(one, scores[best] * unit, other, scores[second] * unit)
        if self.is_charged and settings.criterion not in RATIOS:
            yield tr("{feature} has the best score, so the node splits on it.", feature=name)
        else:
            has_gaps = settings.missing != "learned" and bool(self.competing.branches.gaps[self.offered].any())
            yield self.scoring.verdict(name, has_gaps)

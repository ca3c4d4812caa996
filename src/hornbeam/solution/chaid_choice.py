"""CHAID at one node: each feature's levels, their merges, the test of the groups that are left, and the choice."""

import math

import numpy as np

from hornbeam.data.wording import enumerated, number_text
from hornbeam.explain.competing_splits import is_own_split, own_feature, rounding
from hornbeam.explain.frames import heading
from hornbeam.explain.merged_levels import Levels
from hornbeam.explain.text import class_text
from hornbeam.grow.competitors import ONE_VALUE, TOO_MANY_BRANCHES, TOO_SMALL
from hornbeam.grow.merging.history import Merge, merges_of
from hornbeam.language import tr, tr_in
from hornbeam.objectives.base.objective import Summary
from hornbeam.objectives.significance.homogeneity import log_p_value
from hornbeam.solution.document import Blocks, Cell, Figures, Heading, Tabular
from hornbeam.solution.formula import Equation, Expression, Figure, Symbol, fraction, over_all, total
from hornbeam.solution.naming import MOST_CLASSES, MOST_VALUES, listed_classes
from hornbeam.solution.split_choice import MOST_COMPETITORS, SplitChoice
from hornbeam.tree.significance import are_ordered
from hornbeam.tree.tree import Tree

CHI, F, DF, P, B = Symbol("χ", sup="2"), Symbol("F"), Symbol("df"), Symbol("p"), Symbol("B")
DF_1, DF_2, ADJUSTED, CHOOSE = Symbol("df", "1"), Symbol("df", "2"), Symbol("p", "adj"), Symbol("C")
BETWEEN, WITHIN, MEAN = Symbol("SSB"), Symbol("SSW"), Symbol("m")
GROUPS, ROWS = Symbol("r"), Symbol("n")
GROUP_ROWS, GROUP_MEAN, GROUP_SQUARES = Symbol("n", "v"), Symbol("m", "v"), Symbol("SS", "v")
LOG_RANGE = 690  # of a float


def chaid_method(tree: Tree, is_sampled: bool) -> Blocks:
    settings = tree.settings
    yield tr(
        "A feature starts as c levels: its categories or, for a number, up to {count} intervals of about equal size. "
        "Missing values are one more level.",
        count=settings.intervals,
    )
    yield tr(
        "The two groups of levels that differ least are merged, while their p-value is above {alpha} and more than two "
        "groups are left. In an ordered feature only neighbours may merge, but missing values may join any group. "
        "Then each group of fewer than {rows} rows joins the one most like it, which leaves r groups v.",
        alpha=number_text(settings.alpha_merge),
        rows=number_text(settings.min_samples_leaf),
    )
    if tree.is_classifier:
        seen, expected = Symbol("O", "vk"), Symbol("E", "vk")
        yield tr("Pearson's test compares each group's rows O of each of the K classes with the rows E to be expected.")
        yield Equation(expected, GROUP_ROWS * Symbol("n", "k") / ROWS)
        yield Equation(CHI, over_all("vk", (seen - expected) ** 2 / expected))
        yield Equation(DF, (GROUPS - 1) * (Symbol("K") - 1))
    else:
        yield tr("The F test compares the squares between the groups' means m with the squares SS within the groups.")
        yield Equation(BETWEEN, over_all("v", GROUP_ROWS * (GROUP_MEAN - MEAN) ** 2))
        yield Equation(WITHIN, over_all("v", GROUP_SQUARES))
        yield Equation(F, (BETWEEN / (GROUPS - 1)) / (WITHIN / (ROWS - GROUPS)))
    if is_sampled:
        yield tr("In a test, each group's weights w are scaled to add up to its effective sample size.")
        yield Equation(GROUP_ROWS, over_all("i", Symbol("w", "i")) ** 2 / over_all("i", Symbol("w", "i") ** 2))
    yield tr(
        "Bonferroni's multiplier B is the number of ways in which c levels can make r groups. It is Stirling's number "
        "S(c, r) for categories without an order, and otherwise follows from the binomial coefficients C."
    )
    yield Equation(ADJUSTED, Symbol("min")(B * P, 1))
    yield tr(
        "The feature with the least adjusted p-value splits the node, if that is at most {alpha}. In a tie, the "
        "earliest column wins.",
        alpha=number_text(settings.alpha_split),
    )


class ChaidChoice(SplitChoice):
    def whole_blocks(self) -> Blocks:
        if not self.tree.is_classifier:
            yield Equation(MEAN, self.whole.stats.item(0))

    def scoring_blocks(self) -> Blocks:
        yield from self._scope()
        shown = self._worked_out()
        for feature, merges in merges_of(self.rows, self.tree.settings, shown).items():
            yield Heading(4, self.names[feature])
            yield from self._merges(feature, merges)
            if self.found.obstacles[feature]:
                yield tr("All its levels end in one group, so it offers no split.")
            else:
                yield from self._test(feature)
        if (own := own_feature(self.competing)) is not None and not is_own_split(self.competing, own):
            yield Heading(4, tr("The tree's own split"))
            yield from self._test(self.n_features)
        yield Heading(4, tr_in("working", "The choice"))
        if any(why != ONE_VALUE for why in self.found.obstacles):
            yield self._table()

    def _merges(self, feature: int, merges: list[Merge]) -> Blocks:
        levels = Levels.of(self.rows, feature)
        if len(levels.codes) > MOST_VALUES:
            yield tr("Its {count:,} levels are too many to list. split_table lists them all.", count=len(levels.codes))
            return
        numbers, texts = (
            [str(place + 1) for place in range(len(levels.codes))],
            levels.texts(self.rows.schema.features[feature]),
        )
        size = tr_in("working", "weight") if self.rows.is_sampled else GROUP_ROWS
        figures = self._figures(levels.summary(self.competing.objective, self.rows), size)
        yield Tabular.of([("", numbers), (tr_in("working", "level"), texts), *figures])
        if not merges:
            yield tr("No two of its levels are merged.")
            return
        pairs = [" + ".join(_group_text(numbers, side) for side in merge[:2]) for merge in merges]
        tests = self._test_figures(*np.array([merge.outcome for merge in merges]).T)
        log_ps = [log_p_value(merge.outcome) for merge in merges]
        reasons = [self._reason(merge, log_p) for merge, log_p in zip(merges, log_ps, strict=True)]
        yield Tabular.of(
            [(tr_in("working", "merged"), pairs), *tests, (P, map(_p_figure, log_ps)), (heading("note"), reasons)]
        )

    def _reason(self, merge: Merge, log_p: float) -> str:
        if merge.is_small:
            return tr(TOO_SMALL)
        is_alike = log_p > math.log(self.tree.settings.alpha_merge)
        return tr("no significant difference") if is_alike else tr(TOO_MANY_BRANCHES)

    def _test(self, entry: int) -> Blocks:
        assert self.competing.tests
        branches, found = self.competing.branches, self.competing.tests.significance
        parts, (statistic, df, error_df, log_p, log_multiplier) = branches.of(entry), (own.item(entry) for own in found)
        if math.isnan(statistic):
            return
        filled = np.flatnonzero(parts.weight)
        rows, parts = self.competing.tests.effective[branches.first[entry] + filled], parts.take(filled)
        scales = rows / parts.weight
        parts = Summary(
            rows, parts.stats * (scales[:, None] if self.tree.is_classifier else 1), parts.impurity * scales
        )
        if len(filled) > MOST_VALUES:
            yield tr("Its {count:,} branches are too many to list.", count=len(filled))
        else:
            texts = self._branch_texts(entry, filled[-1] + 1)
            yield Tabular.of([(tr_in("working", "branch"), [texts[i] for i in filled]), *self._figures(parts)])
        yield from (
            _chi_square_test(parts, statistic, df)
            if self.tree.is_classifier
            else _f_test(parts, statistic, df, error_df)
        )
        yield Equation(B, self._ways(entry, len(filled)), _multiplier_figure(log_multiplier))
        yield Equation(P, _p_figure(log_p))
        product = B * P if log_p + log_multiplier < 0 else None
        yield Equation(ADJUSTED, product, _p_figure(min(log_p + log_multiplier, 0.0)))

    def _ways(self, entry: int, r: int) -> Expression:
        assert self.competing.tests
        c = max(self.competing.tests.n_levels.item(entry), r)
        if not are_ordered(self.tree.schema, self.competing.splits[entry : entry + 1])[0]:
            return Symbol("S")(c, r)
        if self.competing.tests.has_gaps[entry] and c > r:
            return CHOOSE(c - 2, r - 2) + r * CHOOSE(c - 2, r - 1)
        return CHOOSE(c - 1, r - 1)

    def _figures(self, sets: Summary, size: Cell = GROUP_ROWS) -> Figures:
        if not self.tree.is_classifier:
            return [(size, sets.weight), (GROUP_MEAN, sets.stats[:, 0]), (GROUP_SQUARES, sets.impurity)]
        order = listed_classes(self.tree) if len(self.tree.classes) <= MOST_CLASSES else []
        return [
            *((class_text(self.tree, k), sets.stats[:, k]) for k in order),
            (size, sets.weight),
        ]

    def _test_figures(self, statistic: np.ndarray, df: np.ndarray, error_df: np.ndarray) -> Figures:
        return (
            [(CHI, statistic), (DF, df)] if self.tree.is_classifier else [(F, statistic), (DF_1, df), (DF_2, error_df)]
        )

    def _table(self) -> Tabular:
        assert self.competing.tests
        refused = [j for j, why in enumerate(self.found.obstacles) if why not in ("", ONE_VALUE)]
        shown = sorted({*self._best(MOST_COMPETITORS), *refused[:MOST_COMPETITORS]})
        found, is_allowed = self.competing.tests.significance, ~np.isnan(self.found.gain[shown])
        *test, log_p, log_b, adjusted = (
            np.where(is_allowed, own[shown], np.nan) for own in (*found, found.log_adjusted_p)
        )
        figures = [
            (P, map(_p_figure, log_p)),
            (B, map(_multiplier_figure, log_b)),
            (ADJUSTED, map(_p_figure, adjusted)),
        ]
        names, notes = [self.names[j] for j in shown], [tr(self.found.obstacles[j]) for j in shown]
        return Tabular.of(
            [
                (heading("feature"), names),
                *self._test_figures(*test),
                *figures,
                *[(heading("note"), notes)] * any(notes),
            ]
        )

    def _winner(self, best: int) -> Blocks:
        least = self.scores[best] - rounding(self.competing, self.scores[best])
        if len(tied := np.flatnonzero(self.scores >= least)) > 1:
            yield self._tie_text(tied.tolist(), best)
        else:
            yield tr("{feature} has the least adjusted p-value, so the node splits on it.", feature=self.names[best])


def _chi_square_test(parts: Summary, statistic: float, df: float) -> Blocks:
    seen = parts.stats[:, parts.stats.any(axis=0)]
    expected = np.outer(parts.weight, seen.sum(axis=0)) / parts.weight.sum()
    terms = ((Figure(o) - e) ** 2 / e for o, e in zip(seen.ravel().tolist(), expected.ravel().tolist(), strict=True))
    yield Equation(CHI, total(terms), statistic)
    yield Equation(DF, (Figure(len(seen)) - 1) * (Figure(seen.shape[1]) - 1), df)


def _f_test(parts: Summary, statistic: float, df: float, error_df: float) -> Blocks:
    rows, means = parts.weight, parts.stats[:, 0]
    mean = np.average(means, weights=rows)
    between, within = rows @ (means - mean) ** 2, parts.impurity.sum()
    yield Equation(
        BETWEEN, total(n * (Figure(m) - mean) ** 2 for n, m in np.column_stack([rows, means]).tolist()), between
    )
    yield Equation(WITHIN, total(parts.impurity), within)
    is_defined = 0 < statistic < math.inf
    yield Equation(F, fraction(between, df) / fraction(within, error_df) if is_defined else None, statistic)


def _group_text(numbers: list[str], places: list[int]) -> str:
    return numbers[places[0]] if len(places) == 1 else f"({enumerated(numbers[place] for place in places)})"


def _p_figure(log_p: float) -> Expression | float:
    """Beyond the range of a float, as a product with a power of ten."""
    if not LOG_RANGE < abs(log_p) < math.inf:
        return math.exp(log_p)
    power = math.floor(log_p / math.log(10))
    return Figure(math.exp(log_p - power * math.log(10))) * Figure(10) ** power


def _multiplier_figure(log_multiplier: float) -> Expression | float:
    figure = _p_figure(log_multiplier)
    return np.round(figure) if isinstance(figure, float) else figure

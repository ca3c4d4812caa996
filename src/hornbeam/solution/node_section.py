"""One node's growth: its rows, its split or the reason that it is a leaf, and what it predicts."""

import numpy as np

from hornbeam.data.wording import count_text, number_text, rows_text
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.frames import heading
from hornbeam.explain.split_scores import branch_of_rows
from hornbeam.explain.text import class_text, prediction_text
from hornbeam.grow.competitors import ONE_VALUE, PURE
from hornbeam.grow.parameters import make_parameters
from hornbeam.language import tr, tr_in
from hornbeam.solution.document import Blocks, Cell, Heading, Tabular
from hornbeam.solution.formula import Equation, Expression, Figure, Inequality, Symbol, fraction, times, total
from hornbeam.solution.naming import (
    MOST_CLASSES,
    MOST_VALUES,
    NodeNames,
    class_in_formula,
    feature_in_formula,
    listed,
    listed_classes,
    row_numbers_text,
)
from hornbeam.solution.split_choice import SplitChoice
from hornbeam.tree.arrays import EVERY_BRANCH, UNKNOWN
from hornbeam.tree.condition_text import question_text

MOST_WEIGHTS = 8  # that are listed with their rows


class NodeSection:
    def __init__(self, choice: SplitChoice, names: NodeNames, is_regrown: bool, known_above: float) -> None:
        """`known_above` is the weight of the rows that the parent's test decides, over which gaps were shared."""
        self.choice, self.names, self.is_regrown, self.known_above = choice, names, is_regrown, known_above
        self.tree, self.node, self.rows = choice.tree, choice.competing.node, choice.rows

    def blocks(self) -> Blocks:
        tree, node, choice = self.tree, self.node, self.choice
        yield Heading(3, self.names.title(node))
        if len(self.rows) == 0:
            yield tr(
                "No row reaches this node, so it predicts as its parent does: {prediction}.",
                prediction=prediction_text(tree, node),
            )
            return
        yield from self._rows()
        if tree.is_classifier:
            yield from self._counts()
        yield from choice.whole_blocks()
        yield from self._smoothing()
        if not tree.is_leaf[node]:
            yield from choice.scoring_blocks()
            yield from choice.choice_blocks()
            yield from self._children()
            return
        if reason := self._stop_before_scoring():
            yield reason
        else:
            yield from choice.scoring_blocks()
            yield from self._stop_after_scoring()
        yield from self._prediction()

    def _rows(self) -> Blocks:
        weights = self.rows.row_weights().round(12)
        distinct = np.unique(weights)[::-1].tolist()
        if distinct == [1] or len(distinct) > MOST_WEIGHTS:
            yield tr("Rows: {rows}.", rows=row_numbers_text(self.rows))
            if distinct != [1]:
                yield tr("They have {count:,} different weights.", count=len(distinct))
        else:
            lines: list[list[Cell]] = [
                [row_numbers_text(self.rows, weights == each), self._weight(weights == each)] for each in distinct
            ]
            yield Tabular([tr_in("working", "row numbers"), tr("weight of each")], lines)
        if distinct != [1] and not self.tree.settings.class_weight:
            terms = (times(int((weights == each).sum()), self._weight(weights == each)) for each in distinct)
            step = total(terms) if len(distinct) <= MOST_WEIGHTS else None
            yield Equation(abs(Symbol("D")), step, self.tree.weight[self.node])

    def _weight(self, alike: np.ndarray) -> Expression:
        """As the books write it, unreduced, if it is so many of the parent's known rows."""
        weight, whole = self.rows.row_weights()[alike][0], self.known_above
        is_spread = self.rows.shares is not None and self.rows.shares[alike][0] < 1
        is_simple = is_spread and whole > 0 and np.allclose([weight * whole, whole], np.round([weight * whole, whole]))
        return fraction(round(weight * whole), round(whole)) if is_simple and weight * whole > 0.5 else Figure(weight)

    def _counts(self) -> Blocks:
        tree, counts = self.tree, self.tree.stats[self.node]
        order = [k for k in listed_classes(tree) if counts[k] > 0 or len(counts) <= MOST_CLASSES]
        if (counts == counts.round()).all():
            texts = [f"{class_text(tree, k)} {rows_text(counts[k])}" for k in order]
            yield tr("Class counts: {counts}; {total} in all.", counts=listed(texts), total=rows_text(counts.sum()))
        else:
            lines: list[list[Cell]] = [[class_text(tree, k), counts[k]] for k in order[:MOST_VALUES]]
            yield Tabular([tr_in("working", "class"), tr_in("working", "weight")], lines)
        if tree.settings.class_weight:
            yield tr("Times the class weights:")
            for k in order[:MOST_CLASSES]:
                step = Figure(tree.class_weight[k]) * counts[k]
                yield Equation(Symbol("n")(class_in_formula(tree, k)), step, tree.class_mass[self.node, k])

    def _smoothing(self) -> Blocks:
        tree, node, amount = self.tree, self.node, self.tree.settings.smoothing
        if node == 0 or not tree.is_smoothed:
            return
        above, n_rows = tree.values[tree.nodes["parent"][node]], tree.objective.rows_behind(tree.summary)[node]
        own = np.nan_to_num(tree.objective.best_values(tree.weight[[node]], tree.stats[[node]])[0])
        if amount and not tree.is_constrained:
            yield tr("Smoothed, as if it also held {rows} at its parent's prediction:", rows=count_text(amount))
        else:
            yield tr("Within the monotonic constraints, it predicts:")
        for k in listed_classes(tree)[:MOST_CLASSES] or [0]:
            name = Symbol("p")(class_in_formula(tree, k)) if tree.is_classifier else Symbol("c′")
            held = Figure(tree.class_mass[node, k]) if tree.is_classifier else Figure(n_rows) * own[k]
            step = (held + Figure(amount or 0) * above[k]) / (Figure(n_rows) + (amount or 0))
            yield Equation(name, None if tree.is_constrained else step, tree.values[node, k])

    def _children(self) -> Blocks:
        tree, node, competing = self.tree, self.node, self.choice.competing
        children = tree.children(node)
        name = self.names.short if len(children) <= MOST_VALUES else self.names.number
        yield tr("Its children: {nodes}.", nodes=listed(list(map(name, children)), MOST_VALUES))
        is_undecided = branch_of_rows(self.rows, competing.splits[-1:], competing.items, UNKNOWN) == UNKNOWN
        if tree.nodes["n_surrogates"][node]:
            yield from self._surrogates(self.rows.row_weights()[~is_undecided].sum())
        if not is_undecided.any():
            return
        lacking = self.choice.rows_text(self.choice.n_features, is_undecided)
        branch = tree.nodes["missing_branch"][node]
        if branch == EVERY_BRANCH:
            yield tr(
                "Rows without a value ({rows}) enter every branch, each by its share of the rows that have one:",
                rows=lacking,
            )
            weights = competing.branches.of(len(competing.splits) - 1).weight
            for i, child in enumerate(children[:MOST_VALUES]):
                share = tree.weight[child] / tree.weight[node]
                yield Equation(Symbol("r", str(i + 1), has_tilde=True), fraction(weights[i], weights.sum()), share)
        elif tree.nodes["n_surrogates"][node]:
            way = {"rows": lacking, "node": self.names.number(children[branch])}
            yield tr(
                "Rows without a value ({rows}) follow the first surrogate that they have, or else go to {node}.", **way
            )
        else:
            yield tr(
                "Rows without a value ({rows}) go to {node}.", rows=lacking, node=self.names.number(children[branch])
            )

    def _surrogates(self, known: float) -> Blocks:
        tree, child = self.tree, self.tree.children(self.node)[0]
        first, count = self.tree.nodes[["first_surrogate", "n_surrogates"]][self.node].item()
        yield tr("Surrogate splits, with the share of the rows with a value that each sends the same way:")
        scores = tree.routes.surrogates["score"][first : first + count]
        tests = [question_text(test, MAX_CATEGORIES_SHOWN) for test in self.names.conditions[child].tests[1:]]
        lines: list[list[Cell]] = [
            [test, fraction(score * known, known), score] for test, score in zip(tests, scores, strict=True)
        ]
        yield Tabular(
            [tr("to {node} if", node=self.names.number(child)), tr_in("working", "agreement"), heading("score")], lines
        )

    def _stop_before_scoring(self) -> str:
        tree, node, found, settings = self.tree, self.node, self.choice.found, self.tree.settings
        if tree.is_chosen[node]:
            return tr("A person made this node a leaf.")
        if set(found.obstacles) == {PURE}:
            if tree.is_classifier:
                return tr("Its rows are all of one class, so it is a leaf.")
            return tr("It has no loss to lower, so it is a leaf.")
        if set(found.obstacles) == {ONE_VALUE}:
            return tr("No feature is left that can divide its rows, so it is a leaf.")
        if settings.max_depth is not None and tree.depths[node] >= settings.max_depth:
            return tr("It is at the greatest depth allowed, {depth}, so it is a leaf.", depth=settings.max_depth)
        least = make_parameters(settings, tree.schema, tree.objective, tree.weight.item(0)).min_split
        if found.stop == "too few rows" or (tree.weight[node] < least and not self.rows.is_sampled):
            return tr("A split needs {count} rows, and it has fewer, so it is a leaf.", count=rows_text(least))
        return ""

    def _stop_after_scoring(self) -> Blocks:
        choice, settings, best = self.choice, self.tree.settings, self.choice.found.best
        if best is None:
            yield tr("No split that is allowed gains anything, so the node is a leaf.")
            return
        yield tr("The best split is on {feature}.", feature=choice.names[best])
        if choice.found.stop == "alpha_split":
            yield tr(
                "No adjusted p-value is {alpha} or less, so the node is a leaf.",
                alpha=number_text(settings.alpha_split),
            )
        elif (limit := choice.found.stop) in ("min_gain", "min_impurity_decrease"):
            yield from self._short_of(limit, best)
            yield tr("The best split falls short, so the node is a leaf.")
        elif not self.is_regrown:
            yield tr("It could be split, but in this model it is a leaf.")
        elif settings.max_leaf_nodes is not None:
            yield tr(
                "Growth was limited to {count:,} leaves, and no split of this node was kept.",
                count=settings.max_leaf_nodes,
            )
        elif settings.max_features or settings.monotonic:
            yield tr("max_features and the monotonic constraints left no useful split open, so the node is a leaf.")
        elif settings.algorithm == "c45" and not settings.has_costs:
            yield tr("What grew from the best split made no fewer training errors, so C4.5 made the node a leaf again.")
        else:
            yield tr("What grew from the best split lowered the impurity no further, so the node is a leaf.")

    def _short_of(self, limit: str, best: int) -> Blocks:
        """min_gain is for a row of the node, and min_impurity_decrease for a row of the whole table."""
        choice, value, whole = self.choice, getattr(self.tree.settings, limit), self.tree.weight.item(0)
        scoring, mass, of_best = (
            choice.scoring,
            choice.whole.mass,
            (feature_in_formula(self.tree, best), choice.charges[best] > 0),
        )
        unit = scoring.unit(mass)
        if limit == "min_gain":
            name, figure, step, least = scoring.score(*of_best), choice.scores[best], times(unit, value), value
        else:
            name, figure, least = scoring.gain(*of_best), choice.net[best], value * whole / mass
            step = (Figure(whole) if unit == mass else fraction(whole, mass)) * value
        yield tr("{limit} is {value}, which sets the least gain ε here.", limit=limit, value=number_text(value))
        yield Equation(Symbol("ε"), step, least * unit)
        yield Inequality(name, figure * unit, Symbol("ε"), least * unit)

    def _prediction(self) -> Blocks:
        tree, values, prediction = self.tree, self.tree.shown_values[self.node], prediction_text(self.tree, self.node)
        if tree.decision.has_costs:
            costs, order = tree.decision.cost_table(len(values)), listed_classes(tree)
            for k in order[:MOST_CLASSES]:
                step = total(Figure(values[actual]) * costs[actual, k] for actual in order if costs[actual, k])
                yield Equation(Symbol("cost")(class_in_formula(tree, k)), step, values @ costs[:, k])
            yield tr("It predicts the class of least expected cost: {prediction}.", prediction=prediction)
        elif not tree.is_classifier or np.count_nonzero(values == values.max()) == 1:
            yield tr("It predicts {prediction}.", prediction=prediction)
        elif tree.labels[self.node] == tree.decision.tie_winner:
            yield tr("The classes tie, so it predicts the event: {prediction}.", prediction=prediction)
        else:
            yield tr(
                "The classes tie, so it predicts the first of them in sorted order: {prediction}.",
                prediction=prediction,
            )

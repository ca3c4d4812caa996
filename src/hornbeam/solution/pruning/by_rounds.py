"""Cost-complexity pruning: the weakest link of each round, and the choice among the subtrees that are left."""

import numpy as np

from hornbeam.language import tr, tr_in
from hornbeam.prune import CostComplexity
from hornbeam.prune.subtrees import Subtrees
from hornbeam.prune.weakest_link import SAME_ALPHA
from hornbeam.solution.document import Blocks, Figures, Heading, Tabular
from hornbeam.solution.formula import Equation, Expression, Figure, Symbol, fraction, total
from hornbeam.solution.pruning.common_steps import LEAF, MOST_LEAVES, SUBTREE, Steps
from hornbeam.solution.replay import Replay, kept_nodes
from hornbeam.tree.settings import PruningPath
from hornbeam.tree.sums import leaf_counts, leaf_sums

C, G, ALPHA = Symbol("C"), Symbol("g"), Symbol("α")
MOST_SUBTREES = 25  # in the table, around the chosen one


class CostComplexitySteps(Steps):
    pruner: CostComplexity

    def __init__(self, replay: Replay, shown: np.ndarray) -> None:
        super().__init__(replay, shown)
        assert self.tree.path
        self.path: PruningPath = self.tree.path
        subtrees = Subtrees(self.tree, self.path.risk, [])
        self.risk, self.sequence = subtrees.risks[0], subtrees.sequences[0]

    def blocks(self) -> Blocks:
        yield from self.method()
        inner = np.flatnonzero(self.shown & ~self.tree.is_leaf)
        yield Heading(3, tr("Each node's cost as a leaf"))
        for node in np.flatnonzero(self.shown).tolist():
            yield Equation(C(self.names.as_leaf(node)), self._cost(node), self.risk[node])
        first, last = self.sequence.leaf_from[inner], self.sequence.leaf_until[inner]
        if len(idle := inner[(first == 0) & (last > 0)]):
            yield tr(
                "These nodes' subtrees save no cost, so they are cut at α = 0: {nodes}.", nodes=self.names.numbers(idle)
            )
        rounds = np.unique(first[(first > 0) & (first < last)]).tolist()
        if len(inner) < np.count_nonzero(~self.tree.is_leaf):
            counts = {"count": len(self.path.alpha) - 1, "shown": len(rounds)}
            yield tr(
                "Of {count:,} rounds, the {shown:,} that cut a node shown above follow, with g for those nodes only.",
                **counts,
            )
        for number in rounds:
            yield from self._round(number, inner[first >= number])
        yield Heading(3, tr("The choice of a subtree"))
        yield from self._table()
        yield from self._choice()

    def method(self) -> Blocks:
        yield tr(
            "Cost-complexity pruning charges α for each leaf. A subtree's cost C is the sum over its leaves. In each "
            "round it cuts the node that saves least for each leaf that it adds, and that least g is the next α."
        )
        yield Equation(G(LEAF), (C(LEAF) - C(SUBTREE)) / (abs(SUBTREE) - 1))
        if not self.tree.is_classifier:
            yield tr("A leaf's cost is its loss, over the number of all the rows.")
        elif self.path.risk == "impurity":
            yield tr("A leaf's cost is its impurity, times its share of all the rows.")
        elif self.path.risk == "error":
            yield tr("A leaf's cost is that of its mistakes, over the number of all the rows.")
        else:
            yield tr("A leaf's cost is its log loss plus twice its mistakes, over the number of all the rows.")

    def _cost(self, node: int) -> Expression:
        tree, whole = self.tree, self.tree.mass[0]
        if tree.is_classifier and self.path.risk == "impurity":
            return fraction(tree.mass[node], whole) * tree.impurity[node]
        return fraction(self.risk[node] * whole, whole)

    def _round(self, number: int, nodes: np.ndarray) -> Blocks:
        """It starts from subtree `number - 1`, of which the `nodes` are inner ones."""
        tree, is_cut = self.tree, self.sequence.leaf_from < number
        below, sizes = leaf_sums(tree.nodes, self.risk, is_cut), leaf_counts(tree.nodes, is_cut)
        yield Heading(3, tr("Round {number:,}: {count:,} leaves", number=number, count=self.path.n_leaves[number - 1]))
        for node in nodes:
            is_small = sizes[node] <= MOST_LEAVES
            subtree = total(self.risk[self.leaves_under(node, is_cut)]) if is_small else Figure(below[node])
            step = (self.risk[node] - subtree) / (Figure(float(sizes[node])) - 1)
            yield Equation(G(self.names.as_leaf(node)), step, (self.risk[node] - below[node]) / (sizes[node] - 1))
        yield Equation(Symbol("α", str(number)), self.path.alpha[number])
        weakest = nodes[(self.sequence.leaf_from[nodes] == number) & (self.sequence.leaf_until[nodes] > number)]
        for node in weakest:
            yield tr("This node has the least g, so it is cut: {node}.", node=self.names.long(node))

    def _table(self) -> Blocks:
        path, count = self.path, len(self.path.alpha)
        start = max(min((path.chosen or 0) - MOST_SUBTREES // 2, count - MOST_SUBTREES), 0)
        shown = slice(start, start + MOST_SUBTREES)
        if count > MOST_SUBTREES:
            yield tr("Of {count:,} subtrees, those around the chosen one are listed.", count=count)
        k = Symbol("k")
        columns: Figures = [
            (k, range(count)),
            (Symbol("α", "k"), path.alpha),
            (abs(Symbol("T", "k")), path.n_leaves),
            (C, path.cost),
        ]
        if path.cv_error and path.cv_se:
            columns += [
                (tr_in("working", "held-out loss"), path.cv_error),
                (tr_in("working", "standard error"), path.cv_se),
            ]
        yield Tabular.of([(name, values[shown]) for name, values in columns])

    def _held_out_loss(self) -> Blocks:
        if not self.tree.is_classifier:
            return
        if self.pruner.loss == "error" and not self.tree.decision.has_costs:
            yield tr("It is the share of those rows that are classified wrongly.")
        elif self.pruner.loss == "combined":
            yield tr("It is their log loss plus twice their mistakes, per row.")

    def _least_loss(self) -> Blocks:
        """Under a limit on leaves, the least of all may belong to a subtree that is not allowed."""
        if self.tree.settings.max_pruned_leaves or not (self.path.cv_error and self.path.cv_se):
            return
        losses, name = np.array(self.path.cv_error), Symbol("Loss", "min")
        best = np.flatnonzero(losses <= losses.min() * (1 + SAME_ALPHA))[-1]
        yield Equation(name, losses[best])
        if self.pruner.rule == "1se":
            se = self.path.cv_se[best]
            yield Equation(name + Symbol("SE"), Figure(losses[best]) + se, losses[best] + se)

    def _choice(self) -> Blocks:
        path, pruning = self.path, self.tree.settings.pruning
        if path.chosen is None or pruning is None:
            yield tr("With under 30 rows and no α given, there is nothing to choose by, so the whole tree is kept.")
            return
        if not path.cv_error:
            yield Equation(ALPHA, self.pruner.alpha or pruning.alpha or 0.0)
            yield tr("The subtree that is best at this α is number {number:,}.", number=path.chosen)
        else:
            yield tr(
                "The held-out loss is measured on the validation rows if the fit had any, and else by cross-validation."
            )
            yield from self._held_out_loss()
            yield from self._least_loss()
            if self.pruner.rule == "1se":
                yield tr(
                    "The smallest subtree within one standard error of the least loss is number {number:,}.",
                    number=path.chosen,
                )
            elif self.pruner.rule == "near":
                yield tr(
                    "Of all the amounts of smoothing that were tried, the smallest subtree whose loss is near the "
                    "least is number {number:,}.",
                    number=path.chosen,
                )
            else:
                yield tr("The subtree with the least loss is number {number:,}.", number=path.chosen)
        kept = kept_nodes(self.verdict)
        if np.count_nonzero((self.tree.is_leaf | self.is_cut)[kept]) != path.n_leaves[path.chosen]:
            yield tr(
                "It has more leaves than max_leaf_nodes, so the cheapest subtree within that limit takes its place."
            )

"""Pruning by entropy with a price on each leaf: Li Hang's algorithm 5.4."""

from dataclasses import dataclass

from hornbeam.checks import non_negative
from hornbeam.errors import check_choice
from hornbeam.objectives.base.class_criterion import ENTROPY, impurities
from hornbeam.prune.pruner import Evidence, Pruner, Verdict
from hornbeam.tree.sums import cheapest_subtrees
from hornbeam.tree.tree import Tree


@dataclass
class EntropyLoss(Pruner):
    """The smallest subtree that minimises Σ rows × entropy + `alpha` × leaves.

    With `greedy=True`, merge only sibling leaves, as the algorithm is printed. That can miss the minimum.
    """

    alpha: float = 1.0
    greedy: bool = False

    name = "entropy_loss"
    why_not_regression = "entropy is a measure of classes"

    def check(self) -> None:
        non_negative("alpha", self.alpha)
        check_choice("greedy", self.greedy, (False, True))

    def judge(self, tree: Tree, evidence: Evidence) -> Verdict:
        as_leaf = impurities(ENTROPY, tree.class_mass) + self.alpha
        as_subtree, cut = cheapest_subtrees(tree.nodes, as_leaf, only_above_leaves=self.greedy)
        return Verdict(tree, cut, as_leaf, as_subtree)

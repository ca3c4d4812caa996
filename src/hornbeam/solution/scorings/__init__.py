"""The ways in which a split is scored, each as formulas. A new way is a `SplitScoring`, and a line in `scoring_of`."""

from hornbeam.grow.parameters import RATIOS
from hornbeam.objectives.base.class_criterion import GINI, IMPURITIES
from hornbeam.solution.scorings.by_impurity import ByEntropy, ByGainRatio, ByGini
from hornbeam.solution.scorings.by_loss import ByLoss
from hornbeam.solution.scorings.scoring_base import SplitScoring
from hornbeam.tree.tree import Tree


def scoring_of(tree: Tree) -> SplitScoring:
    criterion = tree.settings.criterion
    if not tree.is_classifier:
        return ByLoss(tree)
    if criterion in RATIOS:
        return ByGainRatio(tree)
    return ByGini(tree) if IMPURITIES[criterion] == GINI else ByEntropy(tree)

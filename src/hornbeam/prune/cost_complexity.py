"""CART's cost-complexity pruning, and the choice of its α."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import numpy as np
from msgspec import structs

from hornbeam.checks import non_negative, whole_number
from hornbeam.data.folds import deal_folds
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.prune.leaf_limit import cheapest_within, weakest_until
from hornbeam.prune.pruner import Evidence, Pruner, Verdict
from hornbeam.prune.subtrees import HeldOutScores, Subtrees
from hornbeam.prune.weakest_link import Sequence
from hornbeam.tree.settings import PruningPath, Risk
from hornbeam.tree.sums import leaf_counts, leaf_sums
from hornbeam.tree.tree import Tree

ChoosingRule = Literal["min", "near", "1se"]
HeldOutLoss = Literal["error", "brier", "combined"]

DEFAULT_FOLDS = 10
MIN_ROWS_FOR_FOLDS = 30
ENOUGH_HELD_OUT = 400_000  # rows, after which the other default folds would not change the choice by much
CHOOSING_ALPHA = ("cv", "rule", "loss")


@dataclass
class CostComplexity(Pruner):
    """The smallest subtree that minimises risk + `alpha` × leaves, where risk is per training row.

    With no `alpha`, it is chosen on the validation rows if there are any, and else by cross-validation. `cv` is a
    number of folds, a list of (train, test) indices or a scikit-learn splitter. None means ten folds, except under 30
    rows, where the grown tree is kept. Of those ten, a large table uses only enough to hold out 400,000 rows.

    A classifier's held-out `loss` is "error", "brier" or "combined": the log loss plus twice the errors. The training
    `risk` is "impurity", "error" or "combined". `rule` takes the least held-out loss ("min"), or the smallest tree that
    is "near" it or within one standard error ("1se"). Where neither `loss` nor `risk` is given, CART on 30 rows or
    more takes "combined" for both, and "near", and chooses the smoothing too.
    """

    alpha: float | None = None
    cv: Any = None
    rule: ChoosingRule | None = None
    risk: Risk | None = None
    loss: HeldOutLoss | None = None

    name = "ccp"
    reads_costs = True

    def check(self) -> None:
        if self.alpha is not None:
            non_negative("alpha", self.alpha)
        if self.cv is not None and (
            isinstance(self.cv, str) or not (hasattr(self.cv, "split") or isinstance(self.cv, Iterable))
        ):
            whole_number("cv", self.cv, 2)
        check_choice("rule", self.rule, (None, *get_args(ChoosingRule)))
        if self.rule == "near" and not {self.loss, self.risk} <= {None, "combined"}:
            raise HornbeamError("rule='near' belongs to the 'combined' loss and risk. Leave them out.")
        check_choice("risk", self.risk, (None, *get_args(Risk)))
        check_choice("loss", self.loss, (None, *get_args(HeldOutLoss)))

    def unused(self, is_classifier: bool, has_validation: bool) -> dict[str, str]:
        if self.alpha is not None:
            named = (name for name in CHOOSING_ALPHA if getattr(self, name) not in ("min", "error"))
            return dict.fromkeys(named, "with {alpha}, which leaves nothing to choose")
        unused = {"loss": "to regression"} if self.loss == "brier" and not is_classifier else {}
        return unused | ({"cv": "with {X_val}, whose rows take the place of folds"} if has_validation else {})

    def set_params(self, **params: Any) -> Self:
        """Setting `alpha` replaces the way of choosing it, so that a search over it can start from any pruner."""
        if params.get("alpha") is not None:
            params = {name: getattr(CostComplexity, name) for name in CHOOSING_ALPHA} | params
        return super().set_params(**params)

    def reads_validation(self) -> bool:
        return self.alpha is None

    def reads_training(self, has_validation: bool) -> bool:
        return self.alpha is None and not has_validation

    def cross_validates(self, training: Sample) -> bool:
        return self.alpha is None and (self.cv is not None or training.n_cases >= MIN_ROWS_FOR_FOLDS)

    def settled(self, algorithm: str, is_classifier: bool, rows: float, has_validation: bool) -> Self:
        loss, risk = self.loss, self.risk
        is_default_cart = algorithm == "cart" and rows >= MIN_ROWS_FOR_FOLDS and risk is None
        if self.alpha is not None or not (has_validation or self.cv is not None or rows >= MIN_ROWS_FOR_FOLDS):
            return replace(self, risk=risk or "impurity")
        loss = loss or ("combined" if is_default_cart or risk == "combined" or self.rule == "near" else "error")
        by_error = loss == "error" and is_classifier and not has_validation
        risk = risk or ("combined" if loss == "combined" else "error" if by_error else "impurity")
        return replace(self, loss=loss, risk=risk, rule=self.rule or ("near" if loss == "combined" else "min"))

    def judge(self, tree: Tree, evidence: Evidence) -> Verdict:
        is_free = self.loss == "combined" and tree.settings.smoothing is None
        risk_name: Any = self.risk
        subtrees = Subtrees(tree, risk_name, list(tree.objective.smoothings) if is_free else [])
        scores = None if self.alpha is not None else self._held_out_scores(subtrees, evidence)
        amount, chosen = subtrees.choose(scores, self.rule or "min") if scores else (0, None)
        risk, sequence = subtrees.risks[amount], subtrees.sequences[amount]
        path = path_of(sequence, risk, risk_name)
        if scores:
            loss, standard_error, _ = (tuple(each[subtrees.span(amount)].tolist()) for each in scores)
            path = structs.replace(path, chosen=chosen, cv_error=loss, cv_se=standard_error)
            tree = tree.smoothed(subtrees.amounts[amount]) if is_free else tree
        elif self.alpha is not None:
            path = structs.replace(path, chosen=sequence.subtree_at(self.alpha))
        alpha = sequence.alphas[path.chosen or 0] if self.alpha is None else self.alpha
        cut = np.zeros(tree.n_nodes, bool) if path.chosen is None else sequence.cuts(path.chosen, alpha)
        max_leaves = tree.settings.max_pruned_leaves or tree.n_nodes
        if evidence.is_held is not None and evidence.is_held.any():
            cut = weakest_until(tree, np.where(cut, 0.0, sequence.strength), evidence.is_held, max_leaves)
        elif path.n_leaves[path.chosen or 0] > max_leaves:
            cut = cheapest_within(tree, risk + alpha, max_leaves)
        below, n_leaves = leaf_sums(tree.nodes, risk, cut), leaf_counts(tree.nodes, cut)
        g = np.maximum(risk - below, 0.0) / np.maximum(n_leaves - 1, 1)
        return Verdict(replace(tree, path=path), cut, risk + alpha, below + alpha * n_leaves, {"g": g})

    def _held_out_scores(self, subtrees: Subtrees, evidence: Evidence) -> HeldOutScores | None:
        """None if there are too few rows to tell."""
        loss = self.loss or "error"
        if evidence.validation is not None:
            return subtrees.on_validation(evidence.validation, loss)
        if evidence.training is None:
            raise HornbeamError(
                "Choosing alpha needs the training rows (X and y) or validation rows (X_val and y_val). "
                "Without rows, give it: CostComplexity(alpha=...)."
            )
        if not (evidence.regrow and self.cross_validates(evidence.training)):
            return None
        training, seed = evidence.training, subtrees.tree.settings.seed
        if self.cv is None:
            folds = deal_folds(
                DEFAULT_FOLDS, training, seed, math.ceil(DEFAULT_FOLDS * ENOUGH_HELD_OUT / len(training))
            )
        else:
            folds = deal_folds(self.cv, training, seed)
        return subtrees.on_folds(evidence.regrow, folds, loss, evidence.unpruned)


def path_of(sequence: Sequence, risk: np.ndarray, name: Risk = "impurity") -> PruningPath:
    alpha, n_leaves, cost = (
        tuple(each.tolist()) for each in (sequence.alphas, sequence.n_leaves, sequence.totals(risk))
    )
    return PruningPath(alpha, n_leaves, cost, risk=name)

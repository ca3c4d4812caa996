"""CART's cost-complexity pruning, and the choice of its α."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from msgspec import structs

from hornbeam.checks import non_negative, whole_number
from hornbeam.data.folds import make_folds
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.prune.held_out import RemoteRows, held_out_losses
from hornbeam.prune.pruner import Evidence, Pruner, Verdict, training_errors
from hornbeam.prune.weakest_link import SAME_ALPHA, Sequence, weakest_links
from hornbeam.tree.settings import PruningPath
from hornbeam.tree.sums import leaf_sums
from hornbeam.tree.tree import Tree

DEFAULT_FOLDS = 10
MIN_ROWS_FOR_FOLDS = 30
CHOOSING_ALPHA = ("cv", "rule", "loss")


@dataclass
class CostComplexity(Pruner):
    """The smallest subtree that minimises risk + `alpha` × leaves, where risk is per training row.

    With no `alpha`, it is chosen on the validation rows if there are any, and else by cross-validation. `cv` is a
    number of folds, a list of (train, test) indices or a scikit-learn splitter. None means ten folds, except under 30
    rows, where the grown tree is kept. `rule` takes the least held-out loss ("min") or the smallest tree within one
    standard error of it ("1se"). A classifier's held-out `loss` is "error" or "brier". The training
    `risk` is "impurity" or "error"; None means impurity, but the error where that is what is cross-validated.
    """

    alpha: float | None = None
    cv: Any = None
    rule: str = "min"
    risk: str | None = None
    loss: str = "error"

    name = "ccp"

    def check(self) -> None:
        if self.alpha is not None:
            non_negative("alpha", self.alpha)
        if self.cv is not None and (
            isinstance(self.cv, str) or not (hasattr(self.cv, "split") or isinstance(self.cv, Iterable))
        ):
            whole_number("cv", self.cv, 2)
        check_choice("rule", self.rule, ("min", "1se"))
        check_choice("risk", self.risk, (None, "impurity", "error"))
        check_choice("loss", self.loss, ("error", "brier"))

    def unused(self, is_classifier: bool, has_validation: bool) -> dict[str, str]:
        if self.alpha is not None:
            return dict.fromkeys(CHOOSING_ALPHA, "with {alpha}, which leaves nothing to choose")
        unused = {} if is_classifier else {"loss": "to regression"}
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
        return self.alpha is None and (self.cv is not None or len(training) >= MIN_ROWS_FOR_FOLDS)

    def judge(self, tree: Tree, evidence: Evidence) -> Verdict:
        if self.risk is None:
            has_folds = evidence.validation is None and evidence.training and self.cross_validates(evidence.training)
            by_error = has_folds and tree.is_classifier and self.loss == "error"
            return replace(self, risk="error" if by_error else "impurity").judge(tree, evidence)
        risk = self.node_risks(tree)
        sequence = weakest_links(tree, risk)
        path = path_of(sequence, risk, "error" if self.risk == "error" else "impurity")
        if self.alpha is not None:
            path = structs.replace(path, chosen=int(sequence.subtree_at(self.alpha)))
        elif (scores := self._held_out_scores(tree, sequence, evidence)) is not None:
            errors, standard_errors = scores
            least = np.flatnonzero(errors <= errors.min() * (1 + SAME_ALPHA))[-1]
            limit = errors[least] + (standard_errors[least] if self.rule == "1se" else 0.0)
            held_out = {"cv_error": tuple(errors.tolist()), "cv_se": tuple(standard_errors.tolist())}
            path = structs.replace(path, chosen=int(np.flatnonzero(errors <= limit)[-1]), **held_out)
        alpha = sequence.alphas[path.chosen or 0] if self.alpha is None else self.alpha
        cut = np.zeros(tree.n_nodes, bool) if path.chosen is None else sequence.cuts(path.chosen, alpha)
        below, n_leaves = leaf_sums(tree.nodes, risk, cut), leaf_sums(tree.nodes, np.ones(tree.n_nodes), cut)
        g = np.maximum(risk - below, 0.0) / np.maximum(n_leaves - 1, 1)
        return Verdict(replace(tree, path=path), cut, risk + alpha, below + alpha * n_leaves, {"g": g})

    def node_risks(self, tree: Tree) -> np.ndarray:
        total = training_errors(tree) if self.risk == "error" else tree.summary.impurity
        return total / (tree.mass[0] or 1.0)

    def _held_out_scores(
        self, tree: Tree, sequence: Sequence, evidence: Evidence
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Each subtree's mean loss and its standard error; None if there are too few rows to tell."""
        unit = tree.objective.loss_unit(tree.impurity.item(0))

        def sums(scored: Tree, rows: Sample | RemoteRows, subtrees: Sequence, at: np.ndarray) -> np.ndarray:
            losses = held_out_losses(scored, rows, self.loss, unit)
            total, squares = subtrees.totals(losses.total)[at], subtrees.totals(losses.squares)[at]
            return np.array([total / unit, squares, np.full(len(at), losses.weight)])

        def fold_sums(grown: Tree, rows: Sample) -> np.ndarray:
            subtrees = weakest_links(grown, self.node_risks(grown))
            return sums(grown, rows, subtrees, subtrees.subtree_at(trials))

        if evidence.validation is not None:
            total, squares, weight = sums(tree, evidence.validation, sequence, np.arange(len(sequence.alphas)))
        elif evidence.training is None:
            raise HornbeamError(
                "Choosing alpha needs the training rows (X and y) or validation rows (X_val and y_val). "
                "Without rows, give it: CostComplexity(alpha=...)."
            )
        elif evidence.regrow and self.cross_validates(evidence.training):
            folds = make_folds(DEFAULT_FOLDS if self.cv is None else self.cv, evidence.training, tree.settings.seed)
            trials = self._trial_alphas(sequence, evidence.unpruned)
            total, squares, weight = np.sum(evidence.regrow(folds, fold_sums), axis=0)
        else:
            return None
        weight = np.maximum(weight, 1e-300)
        return unit * total / weight, unit * np.sqrt(np.maximum(squares - total * total / weight, 0.0)) / weight

    def _trial_alphas(self, sequence: Sequence, unpruned: Tree | None) -> np.ndarray:
        """The α at which the folds' trees stand for each subtree: the geometric middle of its range.

        The folds' trees are never pruned beforehand. So a subtree of a tree that was takes the range of the unpruned
        tree's subtree of its size.
        """
        ranges = sequence if unpruned is None else weakest_links(unpruned, self.node_risks(unpruned))
        middles = np.append(np.sqrt(ranges.alphas[:-1]) * np.sqrt(ranges.alphas[1:]), np.inf)
        return middles if unpruned is None else middles[np.searchsorted(-ranges.n_leaves, -sequence.n_leaves)]


def path_of(sequence: Sequence, risk: np.ndarray, name: Literal["impurity", "error"] = "impurity") -> PruningPath:
    alpha, n_leaves, cost = (
        tuple(each.tolist()) for each in (sequence.alphas, sequence.n_leaves, sequence.totals(risk))
    )
    return PruningPath(alpha, n_leaves, cost, risk=name)

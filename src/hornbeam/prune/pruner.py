"""What every pruner is given, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from msgspec import structs

from hornbeam.checks import refuse_changed
from hornbeam.data.column import plain
from hornbeam.data.folds import Fold
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.grow.record import Trees
from hornbeam.prune.held_out import RemoteRows
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.compact import compact
from hornbeam.tree.reach import held_nodes
from hornbeam.tree.settings import Pruning, Settings
from hornbeam.tree.tree import Tree


class FoldScorer(Protocol):
    def __call__(self, trees: Tree | Trees, rows: Sample, roots: np.ndarray | None = None) -> Any:
        """`roots` says which of several trees each test row belongs to."""


# Grows a tree on each fold, and returns what the scorer makes of them: of one at a time, or of several, in order.
Regrow = Callable[[list[Fold], FoldScorer], list[Any]]


@dataclass(frozen=True)
class Evidence:
    """The rows at hand, beyond the counts in the tree."""

    training: Sample | None = None
    validation: Sample | RemoteRows | None = None
    regrow: Regrow | None = None
    unpruned: Tree | None = None  # what `regrow` gives on all rows, if the tree at hand may have been pruned before
    shows_working: bool = False  # a comparison must be finished even once its outcome is certain
    team: Team = ALONE
    is_held: np.ndarray | None = None  # by node, whether it must stay as it is


@dataclass(frozen=True)
class Verdict:
    """A pruner's decision at each node, and the numbers that it compared there."""

    tree: Tree  # the input, unless the pruner changed its counts or noted a path
    cut: np.ndarray
    as_leaf: np.ndarray
    as_subtree: np.ndarray
    details: dict[str, np.ndarray] = field(default_factory=dict)
    stand_ins: np.ndarray | None = None  # for raised subtrees

    def pruned(self) -> Tree:
        return compact(self.tree, self.cut, self.stand_ins)


@dataclass
class Pruner(ABC):
    name: ClassVar[str]
    # Whether it needs rows that the tree was not grown on, so that `fit` holds some out if it is given none.
    needs_validation: ClassVar[bool] = False
    # Whether it charges each mistake its own cost. Any other sees the costs as class weights.
    reads_costs: ClassVar[bool] = False
    # Why the method has no meaning for a regression tree, if it has none.
    why_not_regression: ClassVar[str] = ""

    def check(self) -> None:  # noqa: B027 - a pruner need not have settings
        """Refuse bad settings."""

    def unused(self, is_classifier: bool, has_validation: bool) -> dict[str, str]:
        """The settings that would have no effect, each with the reason, as `refuse_unused` takes them."""
        return {}

    def check_use(self, is_classifier: bool, has_validation: bool) -> None:
        """Refuse a task that the method does not suit, and settings that would have no effect on it."""
        if self.why_not_regression and not is_classifier:
            raise HornbeamError(
                f"{type(self).__name__} cannot prune a regression tree, since {self.why_not_regression}. "
                "Use 'ccp', 'rep', 'mep' or 'early'."
            )
        refuse_changed(self.unused(is_classifier, has_validation), self)

    def reads_validation(self) -> bool:
        return self.needs_validation

    def reads_training(self, has_validation: bool) -> bool:
        return False

    def cross_validates(self, training: Sample) -> bool:
        """Whether it regrows the tree on folds, when it has no validation rows."""
        return False

    def settled(self, algorithm: str, is_classifier: bool, rows: float, has_validation: bool) -> Self:
        """With the settings that were left open filled in, for such a tree."""
        return self

    @abstractmethod
    def judge(self, tree: Tree, evidence: Evidence) -> Verdict: ...

    def verdict(self, tree: Tree, evidence: Evidence) -> Verdict:
        """As `judge`, for a tree that may have costs. The verdict's tree has a record of this pruner."""
        if tree.steering.chosen or tree.steering.barred:
            evidence = replace(evidence, is_held=held_nodes(tree) | (evidence.is_held is not None and evidence.is_held))
        verdict = self.judge(judged := self.as_judged(tree), evidence)
        if evidence.is_held is not None:
            verdict = replace(verdict, cut=verdict.cut & ~evidence.is_held)
        tree, path = verdict.tree if judged is tree else _with_settings(verdict.tree, tree.settings), verdict.tree.path
        params = tuple((name, value) for name, value in self.plain_params(tree).items() if value is not None)
        alpha = path.alpha[path.chosen] if path and path.chosen is not None else None
        settings = structs.replace(tree.settings, pruning=Pruning(self.name, params, alpha))
        return replace(verdict, tree=replace(tree, settings=settings))

    def plain_params(self, tree: Tree) -> dict[str, Any]:
        """As a model file can hold them. Any that it cannot, such as a list of folds, is None."""
        params = {name: plain(value) if np.isscalar(value) else None for name, value in self.get_params().items()}
        return {name: value if isinstance(value, str | int | float) else None for name, value in params.items()}

    def as_judged(self, tree: Tree) -> Tree:
        """The tree with its costs as class weights, unless the method reads costs itself."""
        if self.reads_costs or not tree.decision.has_costs:
            return tree
        weights = tree.class_weight * tree.decision.matrix(len(tree.classes)).max(axis=1)
        weights *= tree.weight[0] / (tree.stats[0] @ weights or 1.0)
        return _with_settings(tree, structs.replace(tree.settings, class_weight=tuple(weights.tolist())))

    # With these two, a scikit-learn search can tune prune__alpha and the like.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            check_choice(f"A setting of {type(self).__name__}", name, self.get_params())
            setattr(self, name, value)
        return self


def _with_settings(tree: Tree, settings: Settings) -> Tree:
    tree = replace(tree, settings=settings)
    return tree.recounted(tree.objective.from_sums(tree.stats, tree.summary))


def training_errors(tree: Tree) -> np.ndarray:
    """Each node's loss as a leaf: the mass that it misclassifies, its sum of squares, and so on."""
    return tree.objective.training_errors(tree.summary)

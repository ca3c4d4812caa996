"""Pruning a tree that is already fitted, and the evidence for it."""

from dataclasses import replace
from typing import Any

from hornbeam.annotations import Model
from hornbeam.data.folds import HOLD_OUT_PARTS, held_fold
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import with_groups
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError
from hornbeam.grow.grower import Grower, expect_growth
from hornbeam.prune import CostComplexity, EarlyStopping, PrunerName, as_pruner
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS, path_of
from hornbeam.prune.pruner import Evidence, Pruner, Verdict
from hornbeam.prune.regrowing import regrower
from hornbeam.prune.subtrees import Subtrees
from hornbeam.runtime import jit
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.compact import compact
from hornbeam.tree.refit import recount
from hornbeam.tree.settings import PruningPath
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree, tree_of
from hornbeam.tree.untested import relearn, stripped


def prune_tree(
    model: Model,
    method: PrunerName | Pruner,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    groups: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    exposure_val: Any = None,
) -> Tree:
    """A pruned copy of a fitted estimator's tree, or of a Tree. `X`, `y` and `sample_weight` are the training rows.

    Cross-validation and subtree raising need those. Reduced-error pruning needs `X_val` and `y_val`, unless `fit`
    held out a third of `X`, which is then used again.
    """
    if isinstance(as_pruner(method), EarlyStopping):
        raise HornbeamError("Early stopping acts while a tree grows: fit with prune='early', or use 'rep' here.")
    verdict, training = judge_fitted(
        model, method, (X, y, sample_weight, exposure), (X_val, y_val, None, exposure_val), groups
    )
    return stripped(verdict.pruned() if training is None else verdict.pruned().counting(training))


def stored_or_own_path(tree: Tree) -> PruningPath:
    if tree.path:
        return tree.path
    jit.expect(tree.n_nodes * 4 * UNCOMPILED_SECONDS_A_STEP)
    subtrees = Subtrees(tree, "impurity", [])
    return path_of(subtrees.sequences[0], subtrees.risks[0])


def judge_fitted(
    model: Any,
    method: Any,
    rows: tuple[Any, ...],
    validation_rows: tuple[Any, ...],
    groups: Any,
    shows_working: bool = False,
) -> tuple[Verdict, Sample | None]:
    """The two sets of rows are as `Tree.labelled` takes them. Also returns the training rows, if they were read."""
    (X, y, *_), (X_val, y_val, *_) = rows, validation_rows
    tree, pruner = replace(tree_of(model), path=None), as_pruner(method)
    if pruner is None:
        raise HornbeamError("Name a pruning method, such as 'ccp', or pass a pruner object.")
    pruner.check_use(tree.is_classifier, X_val is not None)
    path = tree_of(model).path
    if path and isinstance(pruner, CostComplexity) and pruner.alpha is not None and pruner.risk is None:
        pruner = replace(pruner, risk=path.risk)  # so that an alpha from the model's own path means the same
    if (X is None) != (y is None) or (X_val is None) != (y_val is None):
        raise HornbeamError("Pass X with y, and X_val with y_val.")
    jit.expect(tree.n_nodes * 4 * UNCOMPILED_SECONDS_A_STEP)
    validation = None if X_val is None else tree.labelled(*validation_rows)
    pruner = pruner.settled(tree.settings.algorithm, tree.is_classifier, tree.rows[0], validation is not None)
    lacks_validation = pruner.needs_validation and validation is None
    if X is None or not (lacks_validation or pruner.reads_training(validation is not None)):
        return pruner.verdict(tree, Evidence(None, validation)), None
    tree, sample, features = relearn(tree, LabelledRows(*rows))
    training, held = _grown_and_held(tree, with_groups(sample, groups, open_table(X).shape[0]))
    if pruner.cross_validates(training):
        # Folds that had only the columns that won on all the rows would flatter the larger subtrees.
        if absent := [name for j, name in enumerate(tree.schema.names) if j not in features]:
            raise HornbeamError(
                f"To grow the tree again on folds, X needs every training column, such as {absent[0]!r}."
            )
        expect_growth(*training.table.shape, DEFAULT_FOLDS + 1)
    with Team(count_threads(getattr(model, "n_jobs", None))) as team:
        if not pruner.cross_validates(training):
            validation = held if lacks_validation else validation
            return pruner.verdict(
                tree, Evidence(training, validation, shows_working=shows_working, team=team)
            ), training
        grower = Grower(training, tree.settings, team)
        return pruner.verdict(tree, Evidence(training, None, regrower(grower, team), grower.grow(team))), training


def find_grown_and_held(tree: Tree, rows: Sample) -> tuple[Sample, Sample | None] | None:
    """The rows that give the tree's counts, and the third that `fit` held out of them, if it did. None if none do."""
    if _are_counted(tree, rows):
        return rows, None
    if fold := held_fold(rows, HOLD_OUT_PARTS, tree.settings.seed):
        grown, held = (
            replace(part.of(rows), given_rows=part.rows if rows.given_rows is None else rows.given_rows[part.rows])
            for part in fold
        )
        if _are_counted(tree, grown):
            return grown, held
    return None


def _grown_and_held(tree: Tree, rows: Sample) -> tuple[Sample, Sample | None]:
    """Only the figures of the root and its children are compared."""
    if found := find_grown_and_held(compact(tree, tree.depths > 0), rows):
        return found
    raise HornbeamError(
        f"X, y and sample_weight must be the {tree.rows[0]:,.6g} rows that the tree was grown on, "
        "but they do not give its counts. Validation rows go in X_val and y_val."
    )


def _are_counted(tree: Tree, rows: Sample) -> bool:
    has_new_class = tree.schema.classes is not None and rows.target.max() == len(tree.schema.classes)
    return not has_new_class and tree.knows(slice(None), recount(tree, rows))

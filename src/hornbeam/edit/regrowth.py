"""Growing a tree again below some nodes, and pruning what is new, with all that a person chose left standing."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.data.folds import Fold, hold_out
from hornbeam.data.table import Sample
from hornbeam.data.wording import printable
from hornbeam.edit.editor import Editor
from hornbeam.errors import warn
from hornbeam.fit.in_memory import team_for
from hornbeam.fit.round_cuts import with_round_cuts
from hornbeam.grow.grower import Context, Grower
from hornbeam.language import tr
from hornbeam.prune import CostComplexity, recorded_pruner
from hornbeam.prune.pruner import Evidence, Pruner
from hornbeam.runtime import progress
from hornbeam.runtime.threads import Team
from hornbeam.tree.reach import held_nodes, same_nodes, subtrees_of
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

# The α that held-out rows chose is the price of noise in the fitted tree. It is too low for one this much less pure.
MOST_IMPURITY_RISE = 1.2
ENOUGH_HELD_OUT = 40_000  # rows, which keeps an edit to a large table quicker than a fit


class Regrowth(NamedTuple):
    settings: Settings  # whose `pruning` is None where the pruner is not the tree's own
    pruner: Pruner | None
    chooser: Pruner | None = None  # what chose the pruner's α, and can choose another


def own_regrowth(tree: Tree) -> Regrowth:
    """A leaf costs what it did in the fit, so as a rule no folds are grown."""
    pruner, pruning = recorded_pruner(tree), tree.settings.pruning
    if pruner:  # a model file may leave settings open
        pruner = pruner.settled(tree.settings.algorithm, tree.is_classifier, tree.rows[0], False)
        pruner.check_use(tree.is_classifier, False)
    if not (pruning and isinstance(pruner, CostComplexity) and pruner.alpha is None):
        return Regrowth(tree.settings, pruner)
    if pruning.alpha is None:
        return Regrowth(tree.settings, None)
    return Regrowth(tree.settings, CostComplexity(pruning.alpha, risk=pruner.risk), pruner)


def open_nodes(tree: Tree, tops: Collection[int]) -> list[int]:
    """The highest nodes, from the `tops` down, below which a person has chosen nothing."""
    is_free = subtrees_of(tree, list(tops)) & ~held_nodes(tree)
    return np.flatnonzero(is_free & ~np.append(False, is_free[tree.nodes["parent"][1:]])).tolist()


def regrown(editor: Editor, tops: Collection[int], regrowth: Regrowth) -> Editor:
    """The result has the settings by which it was regrown."""
    if not (nodes := open_nodes(editor.tree, tops)):
        return editor
    for j in sorted(editor.unordered & set(editor.features)):
        name = printable(editor.tree.schema.names[j])
        warn(tr("Left out {column}, whose order the tree has forgotten. Give ordered (--ordered) again.", column=name))
    training, validation = editor, None
    if regrowth.pruner and regrowth.pruner.needs_validation:
        sample, validation = hold_out(editor.sample, regrowth.settings.seed)
        training = replace(editor, sample=sample)
    sample = training.sample
    with team_for(sample.table.shape, editor.n_jobs) as team:
        branches = OpenBranches(training, nodes, regrowth.settings, team)
        tree = branches.grown(training)
        evidence = Evidence(sample, validation, branches.in_folds, team=team, is_held=~branches.within(tree))
        tree = _pruned(tree, regrowth, evidence, editor.given)
    if regrowth.settings.round_cuts:
        tree = with_round_cuts(tree.counting(sample), sample, branches.within(tree))
    return editor.having(replace(tree, path=None).with_event(editor.tree))


class OpenBranches:
    """The nodes of an editor's tree below which all is grown again."""

    def __init__(self, editor: Editor, nodes: list[int], settings: Settings, team: Team) -> None:
        self._editor, self._nodes, self._settings, self._team = editor, nodes, settings, team
        self._contexts = {node: Context(editor.usable_at(node)) for node in nodes}

    def grown(self, editor: Editor) -> Tree:
        """On the rows of an editor that has the same tree."""
        grower = Grower(editor.sample, self._settings, self._team, from_roots=False)
        return grower.grow_from(replace(editor.counted, settings=self._settings), self._contexts, self._team)

    def within(self, tree: Tree) -> np.ndarray:
        """A mask of the nodes that were grown, in a tree that has them."""
        return subtrees_of(tree, same_nodes(self._editor.tree, tree, self._nodes))

    def in_folds(self, folds: list[Fold], score: Callable[[Tree, Sample], Any]) -> list[Any]:
        """A `Regrow` whose trees keep what a person chose, and keep out what they barred."""
        sample, scores = self._editor.sample, []
        folds = folds[: math.ceil(ENOUGH_HELD_OUT / len(folds[0].test.rows))]
        for done, (train, test) in enumerate(folds):
            progress.report("cross-validating", done / len(folds))
            scores.append(score(self.grown(replace(self._editor, sample=train.of(sample))), test.of(sample)))
        return scores


def _pruned(grown: Tree, regrowth: Regrowth, evidence: Evidence, given: Tree) -> Tree:
    """α is chosen again where the fit's says nothing of this tree, as after dropping a column that leaked."""
    settings, pruner, chooser = regrowth
    if pruner is None:
        return grown
    tree = pruner.verdict(grown, evidence).pruned()
    is_noisier = _impurity_left(tree) > MOST_IMPURITY_RISE * _impurity_left(given)
    is_too_low = is_noisier or not _alpha_of(settings)
    if chooser and is_too_low and evidence.training and chooser.cross_validates(evidence.training):
        verdict = chooser.verdict(grown, evidence)
        if _alpha_of(verdict.tree.settings) > _alpha_of(settings):
            return verdict.pruned()
    return replace(tree, settings=structs.replace(tree.settings, pruning=settings.pruning or tree.settings.pruning))


def _alpha_of(settings: Settings) -> float:
    return (settings.pruning and settings.pruning.alpha) or 0.0


def _impurity_left(tree: Tree) -> float:
    return tree.summary.impurity[tree.is_leaf].sum() / tree.mass[0]

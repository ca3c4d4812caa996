"""A model is usually pruned, and keeps nothing of what was cut. So its tree is grown and pruned again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.samples import with_groups
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample
from hornbeam.data.wording import rows_text
from hornbeam.edit.division import tested_at
from hornbeam.errors import HornbeamError
from hornbeam.explain.withholding import withholding_schema
from hornbeam.fit.round_cuts import with_round_cuts
from hornbeam.grow.grower import Grower, expect_growth
from hornbeam.prune import PRUNERS, CostComplexity, recorded_pruner
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS
from hornbeam.prune.functions import find_grown_and_held
from hornbeam.prune.pruner import Evidence, Pruner, Verdict
from hornbeam.prune.regrowing import regrower
from hornbeam.runtime.threads import Team
from hornbeam.tree.compact import compact_routes
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import relearn

EXERCISE_ROWS = 30  # a table of fewer is taken for a textbook's, whose values are its point
UNNUMBERED = -2  # the row numbered 0 has the place -1


@dataclass(frozen=True)
class Replay:
    """In its samples, `given_rows` are the rows' numbers, less one."""

    tree: Tree  # before pruning; or the model's own, if growing it again gives another
    is_regrown: bool
    numbers: np.ndarray  # by node: its number in the model or, if pruning removed it, one past the model's last
    n_in_model: int
    training: Sample
    validation: Sample | None
    is_held_out: bool  # whether the validation rows are the third that `fit` set aside
    pruner: Pruner | None
    verdict: Verdict | None
    rounded: Tree | None  # the model, if its cuts were rounded after all this
    guarded: frozenset[int] = frozenset()  # the features of which some values are withheld
    guards_small_nodes: bool = False
    untraced: frozenset[int] = frozenset()  # the features by whose values no rows are listed

    @property
    def result(self) -> Tree:
        return self.rounded or (self.verdict.pruned() if self.verdict else self.tree)

    def is_untraced(self, node: int) -> bool:
        """Whether the rows of its branches would give away their values of a column that the model does not test."""
        return not (self.tree.is_leaf[node] or self.untraced.isdisjoint(tested_at(self.tree, node)))

    def as_listed(self, node: int, rows: Sample) -> Sample:
        """Its rows, without their numbers if such a split leads to it."""
        while node and self.untraced:
            if self.is_untraced(node := self.tree.nodes["parent"].item(node)):
                return unnumbered(rows)
        return rows


def replay(model: Tree, rows: LabelledRows, checks: LabelledRows | None, other: Pruner | None, team: Team) -> Replay:
    """`checks` are validation rows, and `other` is a pruner to take the place of the model's."""
    model, sample, features = relearn(model, rows)
    if absent := [name for j, name in enumerate(model.schema.names) if j not in features]:
        raise HornbeamError(f"The working scores every column that the tree was offered, but {absent[0]!r} is missing.")
    training, held = _grown_and_held(model, with_groups(sample, rows.groups, open_table(rows.X).shape[0]))
    given = model.labelled(checks.X, checks.y, None, checks.exposure, used=features) if checks else None
    expect_growth(*training.table.shape)
    grower, pruner = Grower(training, model.settings, team), _own_pruner(model)
    tree, validation = grower.grow(team).deciding(model.decision).counting(training), held or given
    verdict, kept = None, None
    if not model.steering.edits and not (other and pruner and pruner.needs_validation and validation is None):
        evidence = Evidence(training, validation, shows_working=True, team=team)
        verdict = _verdict_again(model, pruner, tree, evidence) if pruner else None
        kept = _nodes_of_model(model, tree, verdict, training)
    if kept is None:
        tree, pruner, verdict = replace(model, path=None), None, None
    if other:
        validation = given or held
        other.check_use(model.is_classifier, validation is not None)
        pruner = other.settled(model.settings.algorithm, model.is_classifier, tree.rows[0], validation is not None)
        if validation is None and pruner.cross_validates(training):
            expect_growth(*training.table.shape, DEFAULT_FOLDS)
        unpruned = grower.grow(team) if kept is None else None
        verdict = pruner.verdict(tree, Evidence(training, validation, regrower(grower, team), unpruned, True, team))
    numbers = np.arange(tree.n_nodes) if kept is None else _numbers(tree.n_nodes, kept)
    is_held_out = held is not None and validation is held
    rounded = model if model.settings.round_cuts and kept is not None and other is None else None
    samples = training, validation, is_held_out
    return Replay(tree, kept is not None, numbers, model.n_nodes, *samples, pruner, verdict, rounded)


def with_values_withheld(found: Replay, model: Tree, n_rows: int) -> Replay:
    """For a table of `n_rows`. All that is worded takes its values from the schema, so pruned nodes are covered too."""
    is_exercise, known = n_rows < EXERCISE_ROWS, found.training.schema.features
    schema = withholding_schema(model, found.training, is_exercise)
    return replace(
        found,
        tree=replace(found.tree, schema=schema),
        training=replace(found.training, schema=schema),
        verdict=found.verdict and replace(found.verdict, tree=replace(found.verdict.tree, schema=schema)),
        guarded=frozenset(j for j, feature in enumerate(schema.features) if feature != known[j]),
        guards_small_nodes=not is_exercise,
        untraced=frozenset(() if is_exercise else range(len(known))) - model.used_features,
    )


def row_places(rows: Sample) -> np.ndarray:
    return np.arange(len(rows)) if rows.given_rows is None else rows.given_rows


def unnumbered(rows: Sample) -> Sample:
    return replace(rows, given_rows=np.full(len(rows), UNNUMBERED))


def is_unnumbered(rows: Sample) -> bool:
    return UNNUMBERED in row_places(rows)[:1]


def renumbered(rows: Sample, numbers: Any, n_given: int, name: str) -> Sample:
    """With the user's own numbers for the `n_given` rows that these came from."""
    if numbers is None:
        return rows
    found = np.asarray(numbers)
    if found.shape != (n_given,) or found.dtype.kind not in "iu" or found.min() < 0:
        raise HornbeamError(f"{name} must be {n_given:,} whole numbers of 0 or more, one for each row.")
    return replace(rows, given_rows=found.astype(np.int64)[row_places(rows)] - 1)


def kept_nodes(verdict: Verdict) -> np.ndarray:
    """For each node of the pruned tree, the one that it was."""
    return compact_routes(verdict.tree.routes, verdict.cut, verdict.stand_ins)[1]


def _grown_and_held(model: Tree, rows: Sample) -> tuple[Sample, Sample | None]:
    if found := find_grown_and_held(model, rows):
        return found
    raise HornbeamError(
        f"The working needs the {rows_text(model.rows.item(0))} rows that the tree was fitted on, with the same "
        "weights, but these do not give its counts. split_table scores splits on other rows."
    )


def _own_pruner(model: Tree) -> Pruner | None:
    """None too for a pruner of the user's own, which cannot be made again."""
    pruning = model.settings.pruning
    return recorded_pruner(model) if pruning and pruning.name in PRUNERS else None


def _verdict_again(model: Tree, pruner: Pruner, tree: Tree, evidence: Evidence) -> Verdict:
    if pruner.needs_validation and evidence.validation is None:
        raise HornbeamError(
            "This tree was pruned on validation rows, so its working needs them too: "
            "pass X_val and y_val, or --validation."
        )
    if not isinstance(pruner, CostComplexity):
        return pruner.verdict(tree, evidence)
    # The model has the α that was chosen and the held-out losses that chose it, so no fold is grown again.
    alpha = model.settings.pruning.alpha if model.settings.pruning else None
    verdict = CostComplexity(alpha, risk=pruner.risk).verdict(tree, Evidence(evidence.training))
    path = verdict.tree.path
    if path and model.path and model.path.n_leaves == path.n_leaves:
        return replace(verdict, tree=replace(verdict.tree, path=model.path))
    return verdict


def _nodes_of_model(model: Tree, tree: Tree, verdict: Verdict | None, training: Sample) -> np.ndarray | None:
    """For each node of the model, the one of `tree` that it is. None unless the verdict leaves the model."""
    result = verdict.pruned() if verdict else tree
    if model.settings.round_cuts and result.n_nodes == model.n_nodes:
        result = with_round_cuts(result, training)
    tests = ["kind", "feature", "threshold", "n_items"]
    pairs = (
        (result.nodes, model.nodes),
        (result.routes.splits[tests], model.routes.splits[tests]),
        (result.routes.items, model.routes.items),
    )
    if not all(np.array_equal(*pair) for pair in pairs):
        return None
    return kept_nodes(verdict) if verdict else np.arange(tree.n_nodes)


def _numbers(n_nodes: int, kept: np.ndarray) -> np.ndarray:
    numbers = np.full(n_nodes, -1)
    numbers[kept] = np.arange(len(kept))
    numbers[numbers < 0] = np.arange(len(kept), n_nodes)
    return numbers

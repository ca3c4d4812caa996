"""From Dask collections to a pruned tree: what is refused, and the passes in order."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import msgspec
import numpy as np
from dask.delayed import Delayed

from hornbeam.data.folds import HOLD_OUT_PARTS
from hornbeam.data.schema import Schema
from hornbeam.data.table import NO_WEIGHTS, adding_up_to
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner
from hornbeam.fit.on_dask.block_bands import banded_blocks, counts_for_tests, with_block_bounds
from hornbeam.fit.on_dask.block_growth import BlockGrowth, histogram_bytes
from hornbeam.fit.on_dask.blocks import Block, EncodedTable, Recipe, encode_table
from hornbeam.fit.on_dask.capacity import Capacity, active_client, capacity
from hornbeam.fit.on_dask.cut_values import place_cuts
from hornbeam.fit.on_dask.partitions import Partition, partitions_of
from hornbeam.fit.on_dask.survey import Findings, survey_table
from hornbeam.fit.on_dask.tasks import added, computed, map_reduce, shared
from hornbeam.fit.on_dask.validation_rows import Validation, given_rows
from hornbeam.fit.on_dask.weighing import Weighing, weigh
from hornbeam.grow.binned.binning import MAX_BINS, learn_binning
from hornbeam.grow.parameters import GROUPINGS
from hornbeam.language import marked, tr
from hornbeam.objectives import OBJECTIVES
from hornbeam.prune import CostComplexity, ErrorBased
from hornbeam.prune.cost_complexity import MIN_ROWS_FOR_FOLDS
from hornbeam.prune.pruner import Evidence, Pruner
from hornbeam.runtime import progress
from hornbeam.runtime.dask_bridge import is_dask
from hornbeam.runtime.threads import count_threads
from hornbeam.tree.settings import Settings
from hornbeam.tree.significance import with_tests
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import stripped

DEFAULT_MAX_LEAVES = 20_000
# Alpha is chosen on this share of the rows, or on up to a third if that would be fewer than ENOUGH_ROWS.
ALPHA_SHARE = 0.1
ENOUGH_ROWS = 1_000
IN_MEMORY_ONLY = {"oblique": "oblique=False", "max_features": "max_features=None", "round_cuts": "threshold='round'"}


def learn_tree(
    learner: Learner, X: Any, y: Any, sample_weight: Any, exposure: Any, validation: tuple[Any, Any, Any]
) -> Tree:
    """`Learner.learn`, for a Dask table."""
    X_val, y_val, exposure_val = validation
    pruner = checked_pruner(learner, X_val, y_val)
    partitions = partitions_of(X, y, sample_weight, exposure)
    if is_dask(X_val):
        checks = partitions_of(X_val, y_val, None, exposure_val, suffix="_val")
    else:
        checks = [] if X_val is None else [shared(Partition("X_val", X_val, y_val, NO_WEIGHTS, exposure_val))]
    with dask.config.set(_thread_limit(learner.n_jobs)):
        tree = learn_partitions(learner, pruner, partitions, lambda schema: checks)
    return replace(tree, frame_library="pandas") if hasattr(X, "columns") else tree


def learn_partitions(
    learner: Learner, pruner: Pruner | None, partitions: list[Delayed], checks_for: Callable[[Schema], list[Delayed]]
) -> Tree:
    """`checks_for` gives the partitions of validation rows, if there are any."""
    progress.report("surveying")
    cluster = capacity()
    partitions, n_rows, findings = survey_table(partitions, learner, cluster.total_bytes)
    checks = checks_for(findings.schema)
    holds_out = not checks and pruner is not None and pruner.reads_validation()
    weighing = weigh(partitions, n_rows, findings, learner.weight_kind, holds_out)
    classes, totals = findings.schema.classes, _totals(findings, sum(n_rows), weighing)
    held_share = _held_share(pruner, totals.sum()) if pruner and holds_out else 0.0
    pruner = learner.settled_pruner(pruner, totals.sum(), bool(checks or held_share))
    settings = learner.settings(
        findings.schema, totals, pruner, bool(held_share) and isinstance(pruner, CostComplexity)
    )
    settings = msgspec.structs.replace(settings, weight_kind=weighing.kind)
    decision = learner.decision(classes)
    learner.warn_if_small(totals.sum())
    recipe = _recipe(findings, weighing, settings, held_share, int(learner.max_bins))
    progress.report("encoding")
    table = encode_table(partitions, n_rows, recipe, cluster)
    del partitions  # so that the workers drop each one as soon as it is encoded
    tree = _grow(table, recipe, settings, findings.sample, cluster).deciding(decision)
    is_capped = tree.settings != settings
    if pruner and (checks or held_share or not pruner.reads_validation()):
        progress.report("pruning")
        validation = given_rows(checks, tree.schema, tree.objective) if checks else Validation(table.held_out)
        tree = pruner.verdict(tree, Evidence(None, validation)).pruned()
    if is_capped and tree.n_leaves > DEFAULT_MAX_LEAVES // 2:
        sentence = marked("Growth stopped at {leaves:,} leaves, the default on Dask. Set max_leaf_nodes for more.")
        warnings.warn(tr(sentence, leaves=DEFAULT_MAX_LEAVES), stacklevel=5)
    return stripped(_counting(tree, table.blocks, findings, weighing))


def _recipe(findings: Findings, weighing: Weighing, settings: Settings, held_share: float, max_bins: int) -> Recipe:
    schema = findings.schema
    binning = learn_binning(schema, findings.sample, GROUPINGS[settings.categorical_split], min(max_bins, MAX_BINS))
    objective = settings.objective(schema).scaled_for(np.array([findings.largest_target]))
    histogram_bytes(binning, objective.criterion.n_sums())  # to refuse too many before the rows are read again
    return Recipe(schema, binning, weighing, objective, held_share, settings.seed)


def _grow(table: EncodedTable, recipe: Recipe, settings: Settings, some_rows: np.ndarray, cluster: Capacity) -> Tree:
    """The tree's settings name the default limit on leaves only if growth reached it."""
    schema, blocks = recipe.schema, table.blocks
    if settings.is_chaid:
        schema = with_block_bounds(blocks, schema, some_rows, settings)
        blocks, recipe = banded_blocks(blocks, replace(recipe, schema=schema))
    capped = msgspec.structs.replace(settings, max_leaf_nodes=settings.max_leaf_nodes or DEFAULT_MAX_LEAVES)
    frontier = BlockGrowth(blocks, computed(table.extent), recipe, capped, cluster).run()
    is_full = np.count_nonzero(frontier.gather()[0]["n_children"] == 0) >= DEFAULT_MAX_LEAVES
    settings = capped if is_full else settings
    grown = frontier.finish(settings, partial(place_cuts, blocks, schema, settings.threshold), settings.max_leaf_nodes)
    return grown.to_tree(schema, settings, recipe.objective)


def _counting(tree: Tree, blocks: list[Delayed], findings: Findings, weighing: Weighing) -> Tree:
    """As `Tree.counting`."""
    is_sampled = weighing.kind == "sampling" and weighing.unit is not None
    gap_shares = {j: findings.gap_weights[j] / findings.total_weight for j in tree.used_features}
    tree = replace(tree, schema=tree.schema.with_gap_shares(gap_shares))
    if tree.settings.is_chaid:
        tree = with_tests(tree, counts_for_tests(tree, blocks), is_sampled)
    return replace(tree, sampled_rows=map_reduce(_count_rows, added, blocks, tree)) if is_sampled else tree


def _count_rows(block: Block, tree: Tree) -> np.ndarray:
    return tree.count_rows(block.sample)


def checked_pruner(learner: Learner, X_val: Any, y_val: Any) -> Pruner | None:
    """As the learner's own, but it also refuses every setting that cannot run on Dask."""
    pruner = learner.checked_pruner(X_val, y_val)
    settings = learner.settings(None, np.ones(1), None, False)
    if not OBJECTIVES[settings.criterion].has_sums:
        raise _refusal(f"criterion={settings.criterion!r}, which has no sums to add up,", "criterion='squared_error'")
    if settings.missing == "surrogate":
        raise _refusal("missing='surrogate'", "missing='learned'")
    for name, nearest in IN_MEMORY_ONLY.items():
        if value := getattr(learner, name, None):
            raise _refusal(f"{name}={value!r}", nearest)
    if isinstance(pruner, CostComplexity) and pruner.cv is not None:
        raise _refusal(f"cv={pruner.cv!r}", "cv=None, which chooses alpha on held-out rows")
    if isinstance(pruner, ErrorBased) and pruner.raising:
        if learner.prune != "ebp":
            raise _refusal("Subtree raising", f"prune=ErrorBased(confidence={pruner.confidence}, raising=False)")
        return replace(pruner, raising=False)
    return pruner


def _thread_limit(n_jobs: int | None) -> dict[str, int]:
    """Dask's configuration for it."""
    if n_jobs in (None, -1):
        return {}
    if active_client():
        raise _refusal(f"With a client, n_jobs={n_jobs!r}", "n_jobs=None, and the cluster's own number of threads")
    return {"num_workers": count_threads(n_jobs)}


def _refusal(setting: str, nearest: str) -> HornbeamError:
    return HornbeamError(f"{setting} cannot run on Dask. The nearest that can is {nearest}.")


def _held_share(pruner: Pruner, n_rows: float) -> float:
    if pruner.needs_validation:
        return 1 / HOLD_OUT_PARTS
    return 0.0 if n_rows < MIN_ROWS_FOR_FOLDS else min(max(ALPHA_SHARE, ENOUGH_ROWS / n_rows), 1 / HOLD_OUT_PARTS)


def _totals(findings: Findings, n_rows: int, weighing: Weighing) -> np.ndarray:
    """As `Sample.totals` would give them."""
    totals = np.array(
        [findings.class_totals[label] for label in findings.schema.classes or ()] or [findings.total_weight]
    )
    return totals / weighing.unit if weighing.kind == "counts" and weighing.unit else adding_up_to(n_rows, totals)

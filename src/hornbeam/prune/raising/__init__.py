"""Error-based pruning with subtree raising, which sends the training rows down the tree again."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.criteria import BEST_GAIN, CRITERIA, impurities
from hornbeam.prune.pruner import Verdict
from hornbeam.prune.raising.judging import TRIAL_BLOCK, judge_nodes
from hornbeam.prune.raising.runs import ENTRY, NO_ROOM, NOTE, RUN, State
from hornbeam.prune.upper_bound import Bound
from hornbeam.runtime import jit, progress
from hornbeam.runtime.threads import Team
from hornbeam.tree.arrays import LINEAR, SUBSET
from hornbeam.tree.sums import SAME_COST, child_sums
from hornbeam.tree.tree import ROWS_FOR_THREADS, UNCOMPILED_SECONDS_A_STEP, Tree

STEPS_A_CALL = 20_000_000  # so that Ctrl-C is heard between calls
ROOM_A_ROW = 16  # generous, since memory that is never written is never taken
SUBTREE_SHARE = 1 / 8
MAX_CROWN = 64


def prune_with_raising(tree: Tree, training: Sample, bound: Bound, shows_working: bool, team: Team) -> Verdict:
    jit.expect(len(training) * tree.depth * UNCOMPILED_SECONDS_A_STEP)
    X, n_rows, n_nodes = training.table.matrix(), len(training), tree.n_nodes
    may_spread = _may_spread(tree, X)
    entries = np.empty(n_rows, ENTRY)
    entries["row"], entries["label"] = np.arange(n_rows), training.target
    entries["weight"] = training.weights if len(training.weights) else 1.0
    counts, notes, stand_ins = tree.stats.copy(), np.zeros(n_nodes, NOTE), np.arange(n_nodes)
    runs, trial_counts = np.zeros((2, n_nodes), RUN), np.empty_like(counts)

    def start(place: int, entries: np.ndarray) -> State:
        """All states share what is kept by node, since subtrees have no node in common."""
        arena, stacks = np.empty(ROOM_A_ROW * len(entries), ENTRY), np.empty((2, n_nodes + 1), np.int64)
        arena[: len(entries)] = entries
        runs[0, place], stacks[0, :2] = (0, len(entries), len(entries), 0.0), (1, place)
        branches, row_block = np.empty(len(entries), np.int32), np.empty((2, TRIAL_BLOCK), np.uint32)
        return State(counts, notes, stand_ins, runs, stacks, arena, branches, trial_counts, row_block)

    def advance(state: State, one_step: bool = False) -> State:
        while state.stacks[0, 0] and not team.stopping:
            progress.report("pruning")
            if (
                judge_nodes(tree.routes, X, bound, may_spread, shows_working, 1 if one_step else STEPS_A_CALL, state)
                == NO_ROOM
            ):
                larger = np.empty(2 * len(state.arena), ENTRY)
                larger[: len(state.arena)] = state.arena
                state = state._replace(arena=larger)
            elif one_step:
                break
        return state

    def prune_apart(place: int) -> None:
        run = runs[0, place].copy()
        advance(start(place, state.arena[run["start"] : run["stop"]]))
        runs[0, place] = run

    state, top = start(0, entries), n_rows
    del entries
    crown, subtrees = _crown(tree) if n_rows >= ROWS_FOR_THREADS else ([], [])
    if crown:
        for place in crown:
            runs["top"][0, place], state.stacks[0, :2] = top, (1, place)
            state = advance(state, one_step=True)
            top = int(runs["top"][0, tree.children(place)[0]])
        runs["top"][0] = top
        team.map(prune_apart, subtrees)
        state.stacks[0, : len(crown) + 1] = len(crown), *crown
    advance(state)

    details = {"as_branch": notes["as_branch"], "raised": notes["raised"]}
    recounted = _recounted(tree, counts, stand_ins)
    return Verdict(recounted, notes["cut"].copy(), notes["as_leaf"], notes["as_subtree"], details, stand_ins)


def _crown(tree: Tree) -> tuple[list[int], list[int]]:
    """The heaviest inner nodes, parents first, and the subtrees below them, which threads can prune apart.

    They do not depend on the number of threads, so neither does the order in which weights are summed.
    """
    is_heavy = ~tree.is_leaf & (tree.weight > SUBTREE_SHARE * tree.weight[0]) & (tree.nodes["n_children"] <= MAX_CROWN)
    crown: list[int] = []
    for node in np.flatnonzero(is_heavy)[:MAX_CROWN].tolist():
        if node == 0 or tree.nodes["parent"][node] in crown:
            crown.append(node)
    subtrees = {child for node in crown for child in tree.children(node)} - set(crown)
    return crown, sorted(subtrees, key=lambda node: -tree.weight[node])


def _recounted(tree: Tree, counts: np.ndarray, stand_ins: np.ndarray) -> Tree:
    """The tree with new counts. A split that raising gave more rows is scored again, from its branches' counts."""
    criterion, selection = CRITERIA[tree.settings.criterion]
    mass, risk = counts @ tree.class_weight, impurities(criterion, counts, tree.class_weight)
    whole = np.where(mass > 0, mass, 1)
    unit = whole
    if selection != BEST_GAIN:
        shares = mass[stand_ins] / whole[tree.nodes["parent"]]
        unit = child_sums(tree.nodes, -mass[stand_ins] * np.log2(np.where(shares > 0, shares, 1)))
    gain = np.maximum(risk - child_sums(tree.nodes, risk[stand_ins]), 0)
    splits, weight = tree.routes.splits.copy(), counts.sum(axis=1)
    changed = ~tree.is_leaf & ~np.isclose(weight, tree.weight, rtol=SAME_COST, atol=0)
    splits["score"][changed] = (gain / np.where(unit > 0, unit, np.inf))[changed]
    return replace(tree, routes=tree.routes._replace(splits=splits, weight=weight), stats=counts, impurity=risk / whole)


def _may_spread(tree: Tree, X: np.ndarray) -> bool:
    """Whether some row could go down every branch: for a gap, a category that a subset lacks, or ∞ − ∞ in a sum."""
    if tree.settings.missing != "fractional":
        return False
    has_unknowns = np.isin(tree.routes.splits["kind"], (SUBSET, LINEAR)).any()
    return bool(has_unknowns) or any(np.isnan(X[:, j]).any() for j in tree.used_features)

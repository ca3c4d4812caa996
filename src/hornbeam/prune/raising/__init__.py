"""Error-based pruning with subtree raising, which sends the training rows down the tree again."""

import numpy as np

from hornbeam.data.table import NO_WEIGHTS, Sample
from hornbeam.grow.rescoring import rescored
from hornbeam.prune.pruner import Evidence, Verdict
from hornbeam.prune.raising.judging import TRIAL_BLOCK, judge_nodes
from hornbeam.prune.raising.runs import NO_ROOM, NOTE, REAL, RUN, State
from hornbeam.prune.upper_bound import Bound
from hornbeam.runtime import jit, progress
from hornbeam.tree.arrays import LINEAR, UNKNOWN
from hornbeam.tree.conditions import has_fractional_splits
from hornbeam.tree.predictor import ROWS_FOR_THREADS
from hornbeam.tree.sums import SAME_COST
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree

STEPS_A_CALL = 20_000_000  # so that Ctrl-C is heard between calls
ROOM_A_ROW = 16  # generous, since memory that is never written is never taken
SUBTREE_SHARE = 1 / 8
MAX_TOP_NODES = 64


def prune_with_raising(tree: Tree, training: Sample, bound: Bound, evidence: Evidence) -> Verdict:
    shows_working, team = evidence.shows_working, evidence.team
    jit.expect(len(training) * tree.depth * UNCOMPILED_SECONDS_A_STEP)
    X, n_rows, n_nodes = training.table.matrix(), len(training), tree.n_nodes
    may_spread = _may_spread(tree, X)
    labels, is_weighted = training.target.astype(np.uint16), len(may_spread) > 0 or len(training.weights) > 0
    counts, notes, stand_ins = tree.stats.copy(), np.zeros(n_nodes, NOTE), np.arange(n_nodes)
    notes["is_held"] = False if evidence.is_held is None else evidence.is_held
    runs, trial_counts = np.zeros((2, n_nodes), RUN), np.empty_like(counts)
    whole_counts = np.empty_like(counts if len(may_spread) else counts[:0])

    def start(place: int, rows: np.ndarray, weights: np.ndarray) -> State:
        """All states share what is kept by node, since subtrees have no node in common."""
        stacks, count = np.empty((2, n_nodes + 1), np.int64), len(rows)
        runs[REAL, place], stacks[REAL, :2] = (0, count, count, 0.0), (1, place)
        arena = _with_room(rows, ROOM_A_ROW), _with_room(weights, ROOM_A_ROW)
        scratch = (
            np.empty(count, np.int32),
            np.empty(count, np.uint32),
            trial_counts,
            np.empty((2, TRIAL_BLOCK), np.uint32),
        )
        return State(counts, whole_counts, notes, stand_ins, runs, stacks, labels, may_spread, *arena, *scratch)

    def advance(state: State, one_step: bool = False) -> State:
        while state.stacks[REAL, 0] and not team.stopping:
            progress.report("pruning")
            steps = 1 if one_step else STEPS_A_CALL
            if judge_nodes(tree.routes, X, bound, shows_working, steps, state) == NO_ROOM:
                state = state._replace(rows=_with_room(state.rows, 2), weights=_with_room(state.weights, 2))
            elif one_step:
                break
        return state

    def prune_apart(place: int) -> None:
        run = runs[REAL, place].copy()
        advance(start(place, state.rows[run["start"] : run["stop"]], state.weights[run["start"] : run["stop"]]))
        runs[REAL, place] = run

    state = start(0, np.arange(n_rows, dtype=np.uint32), training.row_weights() if is_weighted else NO_WEIGHTS)
    top = n_rows
    top_nodes, subtrees = _top_nodes(tree) if n_rows >= ROWS_FOR_THREADS else ([], [])
    if top_nodes:
        for place in top_nodes:
            runs["top"][REAL, place], state.stacks[REAL, :2] = top, (1, place)
            state = advance(state, one_step=True)
            top = int(runs["top"][REAL, tree.children(place)[0]])
        runs["top"][REAL] = top
        team.map(prune_apart, subtrees)
        state.stacks[REAL, : len(top_nodes) + 1] = len(top_nodes), *top_nodes
    advance(state)

    details = {"as_branch": notes["as_branch"], "raised": notes["raised"]}
    recounted = _recounted(tree, counts, stand_ins)
    return Verdict(recounted, notes["cut"].copy(), notes["as_leaf"], notes["as_subtree"], details, stand_ins)


def _top_nodes(tree: Tree) -> tuple[list[int], list[int]]:
    """The heaviest inner nodes, parents first, and the subtrees below them, which threads can prune apart.

    They do not depend on the number of threads, so neither does the order in which weights are summed.
    """
    is_heavy = (
        ~tree.is_leaf & (tree.weight > SUBTREE_SHARE * tree.weight[0]) & (tree.nodes["n_children"] <= MAX_TOP_NODES)
    )
    top_nodes: list[int] = []
    for node in np.flatnonzero(is_heavy)[:MAX_TOP_NODES].tolist():
        if node == 0 or tree.nodes["parent"][node] in top_nodes:
            top_nodes.append(node)
    subtrees = {child for node in top_nodes for child in tree.children(node)} - set(top_nodes)
    return top_nodes, sorted(subtrees, key=lambda node: -tree.weight[node])


def _with_room(values: np.ndarray, times: int) -> np.ndarray:
    larger = np.empty(times * len(values), values.dtype)
    larger[: len(values)] = values
    return larger


def _recounted(tree: Tree, counts: np.ndarray, stand_ins: np.ndarray) -> Tree:
    """The tree with new counts. A split that raising gave more rows is scored again, from its branches' counts."""
    summary = tree.objective.from_sums(counts, tree.summary)
    is_changed = ~np.isclose(summary.weight, tree.weight, rtol=SAME_COST, atol=0)
    return rescored(tree.recounted(summary, tree.routes), is_changed, stand_ins)


def _may_spread(tree: Tree, X: np.ndarray) -> np.ndarray:
    """By row, whether it could go down every branch: for a gap, a category that a split lacks, or ∞ − ∞ in a sum.

    It is empty if none could.
    """
    if not has_fractional_splits(tree):
        return np.empty(0, bool)
    splits, n_categories = tree.routes.splits, np.array([len(feature.categories) for feature in tree.schema.features])
    lacks_some = (splits["others"] == UNKNOWN) & (splits["n_items"] < n_categories[splits["feature"]])
    found = np.full(len(X), ((splits["kind"] == LINEAR) | lacks_some).any())
    for j in tree.used_features:
        found |= np.isnan(X[:, j])
    return found if found.any() else found[:0]

"""Comparing each node as a leaf, as its subtree, and as its largest branch given all its rows."""

import math
from typing import Any

import numpy as np

from hornbeam.objectives.base.criterion import copy, weight_at
from hornbeam.prune.raising.runs import NO_ROOM, REAL, TRIAL, State, add_classes, count_family, count_leaf, divide_run
from hornbeam.prune.upper_bound import Bound, estimated_errors
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.tree.arrays import TIE, Routes
from hornbeam.tree.routing import node_branch

# C4.5 prefers the simpler tree unless the other saves more than this many estimated errors.
SLACK = 0.1
TRIAL_BLOCK = 16  # rows that descend together, so that the processor overlaps their waits for memory


@kernel
def judge_nodes(routes: Routes, X: np.ndarray, bound: Bound, shows_working: bool, max_steps: int, state: State) -> int:
    """Judge each node after its children. It can stop, and go on in the next call. Returns NO_ROOM or 0."""
    stack, runs = state.stacks[REAL], state.runs[REAL]
    steps = 0
    while stack[0] and steps < max_steps:
        place = stack[stack[0]]
        node, run = state.stand_ins[place], runs[place]
        note, first = state.notes[node], routes.nodes[node]["first_child"]
        n_children = 0 if note["cut"] else routes.nodes[node]["n_children"]
        if not note["is_divided"]:
            if n_children and divide_run(routes, X, node, place, REAL, state) == NO_ROOM:
                return NO_ROOM
            steps += run["stop"] - run["start"]
            if n_children == 0:
                count_leaf(run, node, state)
                note["cost"] = estimated_errors(state.counts[node], bound)
            note["is_divided"] = n_children > 0
            stack[0] -= n_children == 0
            for child in range(first, first + n_children):
                _push(stack, child)
            continue
        as_subtree, largest = 0.0, first
        count_family(node, state.stand_ins[first : first + n_children], state)
        for child in range(first, first + n_children):
            as_subtree += state.notes[state.stand_ins[child]]["cost"]
            if runs[child]["weight"] >= runs[largest]["weight"] * (1 - TIE):
                largest = child
        as_leaf = estimated_errors(state.counts[node], bound)
        as_branch, trial_steps = as_leaf, 0
        if _is_split(routes, state, state.stand_ins[largest]) and not note["is_held"]:
            limit = math.inf if shows_working else as_subtree + SLACK
            if len(state.may_spread):
                as_branch, trial_steps = _try_with_spread(routes, X, bound, place, largest, limit, state)
            else:
                as_branch, trial_steps = _try_other_rows(routes, X, bound, place, largest, limit, state)
        if trial_steps == NO_ROOM:
            return NO_ROOM
        steps += trial_steps
        note["as_leaf"], note["as_subtree"], note["as_branch"] = as_leaf, as_subtree, as_branch
        note["is_divided"] = False
        note["cut"] = as_leaf <= min(as_subtree, as_branch) + SLACK and not note["is_held"]
        note["cost"] = as_leaf if note["cut"] else as_subtree
        if not (note["cut"] or note["is_held"]) and as_branch <= as_subtree + SLACK:
            # The place stays on the stack, so that the raised subtree is recounted and pruned again.
            note["raised"] = True
            state.stand_ins[place] = state.stand_ins[largest]
        else:
            stack[0] -= 1
    return 0


@inlined
def _try_with_spread(
    routes: Routes, X: np.ndarray, bound: Bound, place: int, largest: int, limit: float, state: State
) -> tuple[float, int]:
    """The estimated errors of a node's largest branch if it took all the node's rows, and the steps that this took.

    The other rows change the shares of the branch's own spread rows, so those are sent again too. The trial ends once
    the errors pass `limit`.
    """
    stack, runs, whole = state.stacks[TRIAL], state.runs[TRIAL], state.runs[REAL, place]
    errors, steps = 0.0, whole["stop"] - whole["start"]
    if state.runs[REAL, largest]["top"] + steps >= len(state.rows):
        return 0.0, NO_ROOM
    _gather_moving(routes, place, largest, state)
    stack[0] = 0
    _push(stack, largest)
    while stack[0] and errors <= limit:
        at = stack[stack[0]]
        stack[0] -= 1
        node, run = state.stand_ins[at], runs[at]
        steps += 1 + run["stop"] - run["start"]
        if not _is_split(routes, state, node):
            copy(state.whole_counts[node], state.trial_counts[node])
            add_classes(run, state, state.trial_counts[node])
            errors += estimated_errors(state.trial_counts[node], bound)
            continue
        if divide_run(routes, X, node, at, TRIAL, state) == NO_ROOM:
            return 0.0, NO_ROOM
        first = routes.nodes[node]["first_child"]
        for child in range(first, first + routes.nodes[node]["n_children"]):
            if runs[child]["weight"] > 0 or runs[child]["stop"] > runs[child]["start"]:
                _push(stack, child)
    return errors, steps


@inlined
def _gather_moving(routes: Routes, place: int, largest: int, state: State) -> None:
    """Start the trial's run with the node's rows that may be spread, and the other branches' whole rows."""
    node, runs = routes.nodes[state.stand_ins[place]], state.runs[REAL]
    stop = _keep_rows(runs[place], True, runs[largest]["top"], state)
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        if child != largest:
            stop = _keep_rows(runs[child], False, stop, state)
    run = state.runs[TRIAL, largest]
    run["start"], run["stop"], run["top"] = runs[largest]["top"], stop, stop


@inlined
def _keep_rows(run: Any, may_spread: bool, stop: int, state: State) -> int:
    """Copy a run's rows of one kind to the arena, from `stop` on. Returns where they stop."""
    rows, weights = state.rows[run["start"] : run["stop"]], state.weights[run["start"] : run["stop"]]
    for i in range(len(rows)):
        state.rows[np.uint64(stop)], state.weights[np.uint64(stop)] = rows[i], weights[i]
        stop += int(state.may_spread[rows[i]] == may_spread)
    return stop


@inlined
def _try_other_rows(
    routes: Routes, X: np.ndarray, bound: Bound, place: int, largest: int, limit: float, state: State
) -> tuple[float, int]:
    """The same, where no row is fractional. The branch's own rows end where they did, so only the others are sent.

    No row lowers a leaf's estimate, so the errors pass `limit` sooner.
    """
    whole, own, top = state.runs[REAL, place], state.runs[REAL, largest], state.stand_ins[largest]
    changed, errors, steps = state.stacks[TRIAL], state.notes[top]["cost"], 0
    changed[0] = 0
    for first, stop in ((whole["start"], own["start"]), (own["stop"], whole["stop"])):
        while first < stop and errors <= limit:
            rows = state.rows[first : min(first + TRIAL_BLOCK, stop)]
            steps += _find_leaves(routes, X, top, rows, state)
            for i in range(len(rows)):
                errors += _add_to_leaf(state.row_block[0, i], first + i, bound, state)
            first += len(rows)
    for i in range(changed[0]):
        state.notes[changed[1 + i]]["is_changed"] = False
    return errors, steps


@inlined
def _find_leaves(routes: Routes, X: np.ndarray, top: int, rows: np.ndarray, state: State) -> int:
    """Take a block of rows down from `top`. Returns the steps that this took."""
    ends, moving = state.row_block[0], state.row_block[1]
    count, steps = len(rows), 0
    for i in range(count):
        ends[i], moving[i] = top, i
    while count:
        steps += count
        still = 0
        for lane in range(count):
            i = moving[lane]
            branch = node_branch(routes, ends[i], X, rows[i])
            ends[i] = state.stand_ins[routes.nodes[ends[i]]["first_child"] + branch]
            moving[still] = i
            still += int(_is_split(routes, state, ends[i]))
        count = still
    return steps


@inlined
def _add_to_leaf(leaf: int, place: int, bound: Bound, state: State) -> float:
    """Returns what the row at this place in the arena adds to the leaf's estimated errors."""
    note, counts = state.notes[leaf], state.trial_counts[leaf]
    if not note["is_changed"]:
        note["is_changed"], note["trial_cost"] = True, note["cost"]
        copy(state.counts[leaf], counts)
        _push(state.stacks[TRIAL], leaf)
    counts[state.labels[state.rows[place]]] += weight_at(state.weights, place)
    before, note["trial_cost"] = note["trial_cost"], estimated_errors(counts, bound)
    return note["trial_cost"] - before


@inlined
def _is_split(routes: Routes, state: State, node: int) -> bool:
    return (routes.nodes[node]["n_children"] > 0) & (state.notes[node]["cut"] == 0)


@inlined
def _push(stack: np.ndarray, place: int) -> None:
    stack[0] += 1
    stack[stack[0]] = place

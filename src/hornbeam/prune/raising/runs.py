"""The training rows at each node, and dividing them among its children.

A node's rows are a run in one arena. Dividing a run reorders it in place, unless fractional rows make the children
longer than their parent: then they are stacked on top, and dropped once the node is judged.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.search.tally import clear
from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import EVERY_BRANCH, Routes
from hornbeam.tree.routing import node_branch

NO_ROOM = -1

ENTRY = np.dtype([("row", "u4"), ("label", "u4"), ("weight", "f8")])
RUN = np.dtype([("start", "i8"), ("stop", "i8"), ("top", "i8"), ("known", "f8")])  # `top`: the arena is free from here
NOTE = np.dtype(
    [
        ("as_leaf", "f8"),
        ("as_subtree", "f8"),
        ("as_branch", "f8"),
        ("cost", "f8"),  # of what it has become
        ("trial_cost", "f8"),
        ("is_divided", "?"),
        ("is_changed", "?"),  # by the trial under way
        ("cut", "?"),
        ("raised", "?"),
    ],
    align=True,
)


class State(NamedTuple):
    counts: np.ndarray
    notes: np.ndarray  # NOTE
    stand_ins: np.ndarray  # the node that now stands in each node's place
    runs: np.ndarray  # 2 × places of RUN: the real ones, and those of a trial
    stacks: np.ndarray  # 2 × places, likewise; a stack's first entry is its height
    arena: np.ndarray  # ENTRY
    branches: np.ndarray  # scratch, by row of a run
    trial_counts: np.ndarray  # scratch, by leaf
    row_block: np.ndarray  # scratch, 2 × TRIAL_BLOCK: where each row is, and which still move


@jitable
def divide_run(routes: Routes, X: np.ndarray, node: int, place: int, runs: np.ndarray, state: State) -> int:
    """Give each of the node's children its run. Returns NO_ROOM, with the node's own run untouched, or 0."""
    run, first = runs[place], routes.nodes[node]["first_child"]
    family = runs[first : first + routes.nodes[node]["n_children"]]
    entries, branches, arena = state.arena[run["start"] : run["stop"]], state.branches, state.arena
    n_spread = 0
    for i in range(len(entries)):
        branches[i] = node_branch(routes, node, X, entries[i]["row"])
        n_spread += int(branches[i] == EVERY_BRANCH)
    if len(family) == 2 and n_spread == 0 and run["top"] + len(entries) <= len(arena):
        _divide_in_two(entries, branches, arena[run["top"] :], run, family)
        return 0
    for branch in range(len(family)):
        family[branch]["stop"], family[branch]["known"] = 0, 0.0
    known = 0.0
    for i in range(len(entries)):
        if branches[i] != EVERY_BRANCH:
            family[branches[i]]["stop"] += 1
            family[branches[i]]["known"] += entries[i]["weight"]
            known += entries[i]["weight"]
    top = run["top"]
    for branch in range(len(family)):
        child = family[branch]
        count = child["stop"] + n_spread * int(child["stop"] > 0 or known == 0)
        child["start"] = child["stop"] = top
        top += count
    if top > len(arena):
        return NO_ROOM
    for i in range(len(entries)):
        if branches[i] != EVERY_BRANCH:
            _append(arena, family, branches[i], entries, i, 1.0)
            continue
        for branch in range(len(family)):
            if family[branch]["known"] > 0 or known == 0:
                _append(
                    arena, family, branch, entries, i, family[branch]["known"] / known if known else 1 / len(family)
                )
    shift = 0 if n_spread else run["top"] - run["start"]
    for i in range(0 if n_spread else len(entries)):
        entries[i] = arena[run["top"] + i]
    for branch in range(len(family)):
        family[branch]["start"] -= shift
        family[branch]["stop"] -= shift
        family[branch]["top"] = top if n_spread else run["top"]
    return 0


@inlined
def _divide_in_two(entries: np.ndarray, branches: np.ndarray, spare: np.ndarray, run: Any, family: np.ndarray) -> None:
    """The common case, in one pass. Each row is written to both sides and kept on one, which needs no guess."""
    n_right, left, right = 0, 0.0, 0.0
    for i in range(len(entries)):
        left += entries[i]["weight"] * (1 - branches[i])
        right += entries[i]["weight"] * branches[i]
        spare[n_right] = entries[i]
        entries[i - n_right] = entries[i]
        n_right += branches[i]
    n_left = len(entries) - n_right
    for i in range(n_right):
        entries[n_left + i] = spare[i]
    family[0] = family[1] = run
    family[0]["stop"] = family[1]["start"] = run["start"] + n_left
    family[0]["known"], family[1]["known"] = left, right


@inlined
def _append(arena: np.ndarray, family: np.ndarray, branch: int, entries: np.ndarray, i: int, share: float) -> None:
    at = family[branch]["stop"]
    arena[at] = entries[i]
    arena[at]["weight"] = entries[i]["weight"] * share
    family[branch]["stop"] = at + 1


@inlined
def count_classes(entries: np.ndarray, counts: np.ndarray) -> None:
    clear(counts)
    for i in range(len(entries)):
        counts[entries[i]["label"]] += entries[i]["weight"]

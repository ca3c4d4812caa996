"""The training rows at each node, and dividing them among its children.

A node's rows are a run in one arena. Dividing a run reorders it in place, unless fractional rows make the children
longer than their parent: then they are stacked on top, and dropped once the node is judged.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.objectives.base.criterion import add, clear, copy, weight_at
from hornbeam.runtime.jit import inlined, jitable
from hornbeam.tree.arrays import Routes
from hornbeam.tree.refit import route_run
from hornbeam.tree.sharing import lay_out, share_out

NO_ROOM = -1
REAL, TRIAL = np.int64(0), np.int64(1)  # the lines of `runs` and `stacks`. Each plain int would be compiled apart

# `weight` is of the rows that the parent's split decides; the arena is free from `top` on.
RUN = np.dtype([("start", "i8"), ("stop", "i8"), ("top", "i8"), ("weight", "f8")])
NOTE = np.dtype(
    [
        ("as_leaf", "f8"),
        ("as_subtree", "f8"),
        ("as_branch", "f8"),
        ("cost", "f8"),  # of what it has become
        ("trial_cost", "f8"),
        ("whole_weight", "f8"),  # of its rows that are never spread
        ("is_divided", "?"),
        ("is_changed", "?"),  # by the trial under way
        ("is_held", "?"),
        ("cut", "?"),
        ("raised", "?"),
    ],
    align=True,
)


class State(NamedTuple):
    counts: np.ndarray
    whole_counts: np.ndarray  # of the rows that are never spread; empty if none ever is
    notes: np.ndarray  # NOTE
    stand_ins: np.ndarray  # the node that now stands in each node's place
    runs: np.ndarray  # 2 × places of RUN
    stacks: np.ndarray  # 2 × places; a stack's first entry is its height
    labels: np.ndarray  # by row of the sample
    may_spread: np.ndarray  # likewise, or empty if no row may
    rows: np.ndarray  # the arena
    weights: np.ndarray  # beside it; empty if every row counts once and none can be spread
    branches: np.ndarray  # scratch, by row of a run
    places: np.ndarray  # likewise
    trial_counts: np.ndarray  # scratch, by leaf
    row_block: np.ndarray  # scratch, 2 × TRIAL_BLOCK: where each row is, and which still move


@jitable
def divide_run(routes: Routes, X: np.ndarray, node: int, place: int, line: np.int64, state: State) -> int:
    """Give each of the node's children its run. Returns NO_ROOM, with the node's own run untouched, or 0."""
    runs = state.runs[line]
    run, first = runs[place], routes.nodes[node]["first_child"]
    family = runs[first : first + routes.nodes[node]["n_children"]]
    rows, weights = state.rows[run["start"] : run["stop"]], state.weights[run["start"] : run["stop"]]
    branches = state.branches[: len(rows)]
    n_spread = route_run(routes, X, node, rows, weights, branches, family)
    for i in range(len(family) if line == TRIAL else 0):  # which leaves the children's whole rows where they are
        family[i]["weight"] += state.notes[state.stand_ins[first + i]]["whole_weight"]
    top = lay_out(family, n_spread, run["top"])
    if top > len(state.rows):
        return NO_ROOM
    share_out(rows, weights, branches, family, n_spread, state.rows, state.weights, state.places)
    shift = 0
    if not n_spread:
        shift, top = run["top"] - run["start"], run["top"]
        copy(state.rows[top:], rows)
        copy(state.weights[top:], weights)
    for i in range(len(family)):
        family[i]["start"] -= shift
        family[i]["stop"] -= shift
        family[i]["top"] = top
    return 0


@inlined
def add_classes(run: Any, state: State, counts: np.ndarray) -> None:
    for place in range(run["start"], run["stop"]):
        counts[state.labels[state.rows[place]]] += weight_at(state.weights, place)


@inlined
def count_leaf(run: Any, node: int, state: State) -> None:
    clear(state.counts[node])
    add_classes(run, state, state.counts[node])
    if len(state.may_spread):
        clear(state.whole_counts[node])
        total = 0.0
        for place in range(run["start"], run["stop"]):
            weight = 0.0 if state.may_spread[state.rows[place]] else state.weights[place]
            state.whole_counts[node, state.labels[state.rows[place]]] += weight
            total += weight
        state.notes[node]["whole_weight"] = total


@inlined
def count_family(node: int, children: np.ndarray, state: State) -> None:
    """An inner node's counts, from those of the nodes that stand in its children's places."""
    clear(state.counts[node])
    for child in children:
        add(state.counts[child], 1.0, state.counts[node])
    if len(state.may_spread):
        clear(state.whole_counts[node])
        total = 0.0
        for child in children:
            add(state.whole_counts[child], 1.0, state.whole_counts[node])
            total += state.notes[child]["whole_weight"]
        state.notes[node]["whole_weight"] = total

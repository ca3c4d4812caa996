"""Sharing a node's rows among its children, those with gaps included. Growth, refitting and raising all do it here.

A family is the children's records, each with a `start`, a `stop` and a `weight`. A row that goes down every branch is
spread: it comes first in each child that takes a share, so that it has the same place in all of them.

    rows     a  b  c  d  e           first child    c×¼  a
    branch   0  1  *  1  1    ──▶    second child   c×¾  b  d  e
"""

import numpy as np

from hornbeam.objectives.base.criterion import weight_at
from hornbeam.runtime.jit import inlined
from hornbeam.tree.arrays import EVERY_BRANCH, TIE


@inlined
def branch_share(weight: float, whole: float, n_branches: int) -> float:
    """How much of a spread row takes a branch that has this much of the weight. With none, all take the same."""
    return weight / whole if whole > 0 else 1 / n_branches


@inlined
def count_known(branch: np.ndarray, weights: np.ndarray, family: np.ndarray) -> int:
    """Put each child's count of decided rows in its `stop`, and their weight in its `weight`. Returns the others."""
    if len(family) == 2:
        n_first = n_second = 0
        for place in range(len(branch)):
            n_first += int(branch[place] == 0)
            n_second += int(branch[place] == 1)
        first = second = 0.0
        for place in range(len(weights)):
            first += weights[place] * (branch[place] == 0)
            second += weights[place] * (branch[place] == 1)
        family[0]["stop"], family[0]["weight"] = n_first, first if len(weights) else n_first
        family[1]["stop"], family[1]["weight"] = n_second, second if len(weights) else n_second
        return len(branch) - n_first - n_second
    for i in range(len(family)):
        family[i]["stop"], family[i]["weight"] = 0, 0.0
    n_undecided = 0
    for place in range(len(branch)):
        if branch[place] == EVERY_BRANCH:
            n_undecided += 1
        else:
            family[branch[place]]["stop"] += 1
            family[branch[place]]["weight"] += weight_at(weights, place)
    return n_undecided


@inlined
def known_weight(family: np.ndarray) -> float:
    known = 0.0
    for i in range(len(family)):
        known += family[i]["weight"]
    return known


@inlined
def heaviest_child(family: np.ndarray) -> int:
    heaviest = 0
    for i in range(len(family)):
        if family[i]["weight"] > family[heaviest]["weight"] * (1 + TIE):
            heaviest = i
    return heaviest


@inlined
def lay_out(family: np.ndarray, n_spread: int, start: int) -> int:
    """After `count_known`: give each child its run of places, from `start` on. Returns where the last one stops."""
    known = known_weight(family)
    for i in range(len(family)):
        takes_share = branch_share(family[i]["weight"], known, len(family)) > 0
        family[i]["start"] = start
        start += family[i]["stop"] + n_spread * int(takes_share)
        family[i]["stop"] = start
    return start


@inlined
def share_out(
    rows: np.ndarray,
    weights: np.ndarray,
    branch: np.ndarray,
    family: np.ndarray,
    n_spread: int,
    new_rows: np.ndarray,
    new_weights: np.ndarray,
    places: np.ndarray,
) -> None:
    """After `lay_out`: copy the rows to their children's runs, and note in `places` where each stands in its child.

    `new_weights` may be empty if every row counts once and none is spread.
    """
    if len(family) == 2 and n_spread == 0:
        _share_out_to_two(rows, weights, branch, family, new_rows, new_weights, places)
        return
    known, spread = known_weight(family), 0
    for i in range(len(family)):
        family[i]["stop"] = family[i]["start"] + n_spread * int(family[i]["stop"] > family[i]["start"])
    for place in range(len(rows)):
        weight = weight_at(weights, place)
        if branch[place] != EVERY_BRANCH:
            child = family[np.uint32(branch[place])]
            at = child["stop"]
            child["stop"], places[place] = at + 1, at - child["start"]
            new_rows[np.uint64(at)] = rows[place]
            if len(new_weights):
                new_weights[np.uint64(at)] = weight
            continue
        for i in range(len(family)):
            if family[i]["stop"] > family[i]["start"]:
                new_rows[family[i]["start"] + spread] = rows[place]
                new_weights[family[i]["start"] + spread] = weight * branch_share(
                    family[i]["weight"], known, len(family)
                )
        places[place] = spread
        spread += 1


@inlined
def _share_out_to_two(
    rows: np.ndarray,
    weights: np.ndarray,
    branch: np.ndarray,
    family: np.ndarray,
    new_rows: np.ndarray,
    new_weights: np.ndarray,
    places: np.ndarray,
) -> None:
    """The common case, whose cursors can stay in registers."""
    start, offset, n_second = family[0]["start"], family[1]["start"] - family[0]["start"], 0
    for place in range(len(rows)):
        is_second = np.int64(branch[place])
        own = place - n_second + is_second * (2 * n_second - place)
        at = np.uint64(start + is_second * offset + own)
        new_rows[at], places[place] = rows[place], own
        if len(new_weights):
            new_weights[at] = weight_at(weights, place)
        n_second += int(is_second)

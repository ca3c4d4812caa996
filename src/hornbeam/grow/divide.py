"""Making the next level: each node's rows go to its children, and every sorted column stays sorted.

An entry names a row by its place in the node, so it is renamed as it moves. With rows a to d in places 0 to 3:

    branch of a b c d    0  1  0  1         first child    a c    entries   1 0  (c < a)
    entries              2  3  0  1   ──▶   second child   b d    entries   1 0  (d < b)
"""

from typing import Any

import numpy as np

from hornbeam.grow.columns.prepare import SORTED
from hornbeam.grow.level import LevelRows
from hornbeam.grow.parameters import FRACTIONAL, LEARNED
from hornbeam.objectives.base.criterion import FLAG_BITS, GAP, NEW_VALUE, copy
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.runtime.threads import Team
from hornbeam.tree.arrays import EVERY_BRANCH, TIE, UNKNOWN
from hornbeam.tree.sharing import count_known, heaviest_child, lay_out, share_out

# A move is a row's place in its child, shifted past these two flags. They serve splits with two branches.
TO_FIRST = 1
TO_SECOND = 2
TO_BOTH = 3


@kernel
def count_children(
    nodes: np.ndarray, all_branches: np.ndarray, all_weights: np.ndarray, missing_rule: int, children: np.ndarray
) -> tuple[int, int]:
    """Settle where undecided rows go and lay out the children. Returns the children's rows, and the spread ones."""
    first = n_places = n_spread = 0
    for index in range(len(nodes)):
        node = nodes[index]
        if not node["n_children"]:
            continue
        node["first_child"] = first
        family = children[first : first + node["n_children"]]
        first += len(family)
        branch = all_branches[node["start"] : node["stop"]]
        n_undecided = count_known(branch, all_weights[node["start"] : node["stop"]], family)
        adopt_children(node, family, missing_rule)
        if node["missing_branch"] == EVERY_BRANCH:
            node["n_spread"] = n_undecided
        elif n_undecided:
            family[node["missing_branch"]]["stop"] += n_undecided
            for place in range(len(branch)):
                branch[place] = node["missing_branch"] if branch[place] == UNKNOWN else branch[place]
        n_places = lay_out(family, node["n_spread"], n_places)
        n_spread += node["n_spread"]
    return n_places, n_spread


@inlined
def adopt_children(node: Any, family: np.ndarray, missing_rule: int) -> None:
    """From the children's known weights, settle the ways of gaps and of unlisted categories. Hand down the context."""
    heaviest = EVERY_BRANCH if missing_rule == FRACTIONAL else heaviest_child(family)
    if missing_rule == LEARNED and len(family) == 2:  # of equal sides the second, as in scikit-learn
        heaviest = int(family[0]["weight"] <= family[1]["weight"] * (1 + TIE))
    if node["missing_branch"] == UNKNOWN:
        node["missing_branch"] = heaviest
    node["unlisted_branch"] = heaviest if missing_rule == LEARNED else node["missing_branch"]
    for i in range(len(family)):
        child = family[i]
        child["depth"], child["context"] = node["depth"] + 1, node["context"]
        child["ceiling"] = min(node["ceiling"], node["gain"])
        side = node["trend"] * (2 * i - 1)  # 1 for the child whose values must be the higher
        child["lowest"] = node["middle"] if side > 0 else node["lowest"]
        child["highest"] = node["middle"] if side < 0 else node["highest"]


@kernel
def divide_rows(
    nodes: np.ndarray,
    old: LevelRows,
    children: np.ndarray,
    new_rows: np.ndarray,
    new_weights: np.ndarray,
    in_place: bool,
    moves: np.ndarray,
) -> None:
    """Copy the rows to the children, and note each row's move. Children `in_place` divide their parent's own run."""
    for index in range(len(nodes)):
        node = nodes[index]
        family = children[node["first_child"] : node["first_child"] + node["n_children"]]
        if len(family) == 0:
            continue
        start, stop = node["start"], node["stop"]
        shift = start - family[0]["start"] if in_place else 0
        for i in range(len(family)):
            family[i]["start"] += shift
            family[i]["stop"] += shift
        rows, weights, branch, own = (
            old.row[start:stop],
            old.weight[start:stop],
            old.branch[start:stop],
            moves[start:stop],
        )
        share_out(rows, weights, branch, family, node["n_spread"], new_rows, new_weights, own)
        for place in range(len(own)):
            sides = TO_BOTH if branch[place] == EVERY_BRANCH else TO_FIRST + (branch[place] & 1)
            own[place] = own[place] << FLAG_BITS | sides


@kernel
def divide_entries(
    nodes: np.ndarray,
    old: LevelRows,
    children: np.ndarray,
    new_entries: np.ndarray,
    info: np.ndarray,
    features: tuple[int, int],
    moves: np.ndarray,
    spare: np.ndarray,
    cursors: np.ndarray,
) -> None:
    """Partition a span of the sorted columns. `new_entries` may be the level's own."""
    for index in range(len(nodes)):
        node = nodes[index]
        family = children[node["first_child"] : node["first_child"] + node["n_children"]]
        is_needed = False
        for i in range(len(family)):
            is_needed |= family[i]["is_open"] != 0
        start, stop = node["start"], node["stop"]
        for feature in range(features[0], features[1] if is_needed else 0):
            if info[feature]["slot"] == SORTED:
                entries, line = old.entries[feature, start:stop], new_entries[feature]
                if len(family) == 2:
                    divide_in_two(entries, moves[start:stop], line[family[0]["start"] :], spare)
                    copy(spare, line[family[1]["start"] : family[1]["stop"]])
                else:
                    _divide_in_many(entries, moves[start:stop], old.branch[start:stop], family, spare, cursors)
                    copy(spare, line[family[0]["start"] : family[len(family) - 1]["stop"]])


@inlined
def divide_in_two(entries: np.ndarray, moves: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Write each entry to both sides and advance only its own, since a branch here would be a coin toss.

    Each side needs room for one entry more than it gets. Either may be `entries` itself.
    """
    common_flags = NEW_VALUE
    for i in range(len(entries)):
        common_flags &= int(entries[i])
    n_first = n_second = unseen = 0  # `unseen` flags the sides that have had no entry with the current value
    for i in range(len(entries)):
        entry = int(entries[i])
        move = int(moves[entry >> FLAG_BITS])
        if common_flags:
            for_first = for_second = (move & ~TO_BOTH) | (entry & (GAP | NEW_VALUE))
        else:
            unseen |= (entry & NEW_VALUE) * TO_BOTH
            moved = (move & ~TO_BOTH) | (entry & GAP)
            for_first, for_second = moved | (unseen & TO_FIRST), moved | (unseen >> 1)
            unseen &= ~move
        first[np.uint64(n_first)], second[np.uint64(n_second)] = for_first, for_second
        n_first += move & TO_FIRST
        n_second += (move & TO_SECOND) >> 1


@jitable
def _divide_in_many(
    entries: np.ndarray, moves: np.ndarray, branch: np.ndarray, family: Any, out: np.ndarray, cursors: np.ndarray
) -> None:
    at, last_value = cursors[0], cursors[1]
    for child in range(len(family)):
        at[child], last_value[child] = family[child]["start"] - family[0]["start"], 0
    value = 0
    for i in range(len(entries)):
        entry = int(entries[i])
        place = entry >> FLAG_BITS
        value += entry & NEW_VALUE
        moved = (int(moves[place]) & ~TO_BOTH) | (entry & GAP)
        taken = branch[place]
        is_spread = taken == EVERY_BRANCH
        for child in range(0 if is_spread else taken, len(family) if is_spread else taken + 1):
            if not is_spread or family[child]["stop"] > family[child]["start"]:
                out[at[child]] = moved | int(last_value[child] != value)
                at[child] += 1
                last_value[child] = value


def share_entries(
    entries: np.ndarray,
    info: np.ndarray,
    moves: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    start: int,
    team: Team,
) -> None:
    """Divide one node's sorted columns between two arrays, from `start` on in the first. Either may be `entries`.

    This is also how folds and open nodes share one sort.
    """
    team.over(len(info), lambda span: _share_entries(entries, info, span, moves, first, second, start))


@kernel
def _share_entries(
    entries: np.ndarray,
    info: np.ndarray,
    features: tuple[int, int],
    moves: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    start: int,
) -> None:
    for feature in range(features[0], features[1]):
        if info[feature]["slot"] == SORTED:
            divide_in_two(entries[feature, : len(moves)], moves, first[feature, start:], second[feature])

"""Making the next level: each node's rows go to its children, and every sorted column stays sorted."""

from typing import Any

import numpy as np

from hornbeam.grow.columns.prepare import SORTED
from hornbeam.grow.columns.sorting import FLAG_BITS, GAP, NEW_VALUE
from hornbeam.grow.level import Level, LevelRows, weight_at
from hornbeam.grow.parameters import FRACTIONAL
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import EVERY_BRANCH, TIE, UNKNOWN

# A move is a row's place in its child, shifted past these two flags. They serve splits with two branches.
TO_FIRST = 1
TO_SECOND = 2
TO_BOTH = 3


@kernel
def count_children(level: Level, missing_rule: int, children: np.ndarray) -> tuple[int, int]:
    """Settle where unknown rows go and size the children. Returns the children's rows, and the spread ones."""
    first = n_places = n_spread = 0
    for index in range(len(level.buds)):
        bud = level.buds[index]
        if not bud["n_children"]:
            continue
        bud["first_child"] = first
        family = children[first : first + bud["n_children"]]
        first += len(family)
        branch, weights = level.rows.branch[bud["start"] : bud["stop"]], level.rows.weight[bud["start"] : bud["stop"]]
        n_unknown = _count_known(branch, weights, family)
        if missing_rule == FRACTIONAL:
            bud["missing_branch"], bud["n_spread"] = EVERY_BRANCH, n_unknown
            n_spread += n_unknown
        else:
            if bud["missing_branch"] == UNKNOWN:
                bud["missing_branch"] = heaviest_child(family)
            family[bud["missing_branch"]]["stop"] += n_unknown
            for place in range(len(branch) if n_unknown else 0):
                branch[place] = bud["missing_branch"] if branch[place] == UNKNOWN else branch[place]
        for i in range(len(family)):
            child = family[i]
            child["stop"] += bud["n_spread"] * int(child["stop"] > 0)
            child["depth"], child["ceiling"] = bud["depth"] + 1, min(bud["ceiling"], bud["gain"])
            n_places += child["stop"]
    return n_places, n_spread


@inlined
def _count_known(branch: np.ndarray, weights: np.ndarray, family: np.ndarray) -> int:
    """Put each child's known rows in its `stop`, and their weight in its `weight`. Returns the unknown rows."""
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
    n_unknown = 0
    for place in range(len(branch)):
        if branch[place] == UNKNOWN:
            n_unknown += 1
        else:
            family[branch[place]]["stop"] += 1
            family[branch[place]]["weight"] += weight_at(weights, place)
    return n_unknown


@inlined
def heaviest_child(family: np.ndarray) -> int:
    heaviest = 0
    for i in range(len(family)):
        if family[i]["weight"] > family[heaviest]["weight"] * (1 + TIE):
            heaviest = i
    return heaviest


@kernel
def divide_rows(
    level: Level, children: np.ndarray, new: LevelRows, in_place: bool, moves: np.ndarray, filled: np.ndarray
) -> None:
    """Place the children in `new`, copy their rows there, and note each row's move.

    Spread rows come first in every child, so that each has one new place.
    """
    cursor = 0
    for index in range(len(level.buds)):
        bud = level.buds[index]
        family = children[bud["first_child"] : bud["first_child"] + bud["n_children"]]
        if len(family) == 0:
            continue
        start, stop = bud["start"], bud["stop"]
        cursor = start if in_place else cursor
        known = 0.0
        for i in range(len(family)):
            family[i]["start"] = cursor
            cursor += family[i]["stop"]
            family[i]["stop"] = cursor
            filled[i] = bud["n_spread"]
            known += family[i]["weight"]
        rows, weights, branch = level.rows.row[start:stop], level.rows.weight[start:stop], level.rows.branch[start:stop]
        own_moves = moves[start:stop]
        n_spread = 0
        for place in range(len(rows)):
            taken = branch[place]
            if taken != EVERY_BRANCH:
                at = filled[taken]
                filled[taken] = at + 1
                own_moves[place] = at << FLAG_BITS | (TO_FIRST + (taken & 1))
                _put_row(new, family[taken]["start"] + at, rows[place], weight_at(weights, place))
                continue
            own_moves[place] = n_spread << FLAG_BITS | TO_BOTH
            for i in range(len(family)):
                if family[i]["stop"] > family[i]["start"]:
                    share = family[i]["weight"] / known
                    _put_row(new, family[i]["start"] + n_spread, rows[place], weight_at(weights, place) * share)
            n_spread += 1


@inlined
def _put_row(new: LevelRows, place: int, row: int, weight: float) -> None:
    new.row[place] = row
    if len(new.weight):
        new.weight[place] = weight


@kernel
def divide_entries(
    level: Level,
    children: np.ndarray,
    new_entries: np.ndarray,
    info: np.ndarray,
    features: tuple[int, int],
    moves: np.ndarray,
    spare: np.ndarray,
    cursors: np.ndarray,
) -> None:
    """Partition a span of the sorted columns. `new_entries` may be the level's own."""
    for index in range(len(level.buds)):
        bud = level.buds[index]
        family = children[bud["first_child"] : bud["first_child"] + bud["n_children"]]
        is_needed = False
        for i in range(len(family)):
            is_needed |= family[i]["is_open"] != 0
        start, stop = bud["start"], bud["stop"]
        for feature in range(features[0], features[1] if is_needed else 0):
            if info[feature]["slot"] == SORTED:
                entries, line = level.rows.entries[feature, start:stop], new_entries[feature]
                if len(family) == 2:
                    divide_in_two(entries, moves[start:stop], line[family[0]["start"] :], spare)
                    _copy(spare, line[family[1]["start"] : family[1]["stop"]])
                else:
                    _divide_in_many(entries, moves[start:stop], level.rows.branch[start:stop], family, spare, cursors)
                    _copy(spare, line[family[0]["start"] : family[len(family) - 1]["stop"]])


@inlined
def divide_in_two(entries: np.ndarray, moves: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Write each entry to both sides and advance only its own, since a branch here would be a coin toss.

    Each side needs room for one entry more than it gets. `first` may be `entries` itself.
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


@inlined
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for i in range(len(destination)):
        destination[i] = source[i]


@kernel
def keep_entries(
    entries: np.ndarray,
    info: np.ndarray,
    features: tuple[int, int],
    moves: np.ndarray,
    kept: np.ndarray,
    spare: np.ndarray,
) -> None:
    """The sorted columns of the rows whose move is TO_FIRST. This is how folds share one sort."""
    for feature in range(features[0], features[1]):
        if info[feature]["slot"] == SORTED:
            divide_in_two(entries[feature], moves, kept[feature], spare)

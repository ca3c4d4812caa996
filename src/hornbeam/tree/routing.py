"""The one routing rule: which way a row goes at a node, and the kernels that follow it down the tree."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.sparse.stored_rows import SparseRows
from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import CUT, EVERY_BRANCH, GROUPS, LINEAR, TIE, UNKNOWN, Routes
from hornbeam.tree.sharing import branch_share

# Rows that descend together, so that the processor overlaps their waits for memory.
ROW_BLOCK = 8
VISITS_A_CALL = 1 << 17
ONE_ROOT = np.empty(0, np.intp)  # in place of each row's own
SHORTCUT = np.dtype([("threshold", "f8"), ("feature", "u4"), ("first_child", "u4")])
STEP = np.dtype([("threshold", "f8"), ("feature", "u4"), ("node", "u4")])
LOOKUP = np.dtype([("start", "u4"), ("last", "u4")])
MOST_LOOKED_UP = 1 << 20  # categories, over all the nodes; deeper nodes then search their items


class LeftRuns(NamedTuple):
    """The cuts, each followed by its first child's. Zeros go left, so a sparse row reads long runs of them in order."""

    steps: np.ndarray  # STEP. NaN ends a run
    places: np.ndarray  # by node


class Shortcuts(NamedTuple):
    """The common splits in a form that takes no decisions to follow, and so none for the processor to guess wrong."""

    cuts: np.ndarray  # SHORTCUT, by node. A leaf leads to itself, and NaN marks a node that has no shortcut
    lookups: np.ndarray  # LOOKUP, by node: its run of `branches`. Empty if no node has one
    branches: np.ndarray  # for each category up to the last listed, and then for all others; below 0 if undecided
    left_runs: Callable[[], LeftRuns]  # laid out when sparse rows first need them


@inlined
def linear_value(items: np.ndarray, X: np.ndarray, row: int) -> float:
    total = 0.0
    for i in range(len(items)):
        total += items[i]["value"] * np.float64(X[row, items[i]["key"]])
    return total


@inlined
def value_branch(split: Any, own_items: np.ndarray, value: float) -> int:
    """The branch of a value's group, or UNKNOWN."""
    if math.isnan(value):
        return UNKNOWN
    if split["kind"] == GROUPS:
        return _category_branch(own_items, value, split["others"])
    branch = int(value > split["threshold"]) ^ int(split["flipped"])
    for i in range(len(own_items) if split["kind"] == CUT else 0):
        branch += int(value > own_items[i]["value"])
    return branch


@inlined
def _category_branch(items: np.ndarray, category: float, others: int) -> int:
    first, count = 0, len(items)
    if count == 0:
        return int(others)
    if items[count - 1]["key"] == count - 1:  # no category is passed over, so each stands at its own number
        return int(items[int(category)]["value"]) if 0 <= category < count else int(others)
    while count > 1:
        half = count // 2
        first += half * int(items[first + half]["key"] <= category)
        count -= half
    return int(items[first]["value"]) if items[first]["key"] == category else int(others)


@inlined
def item_range(split: Any) -> slice:
    return slice(split["first_item"], split["first_item"] + split["n_items"])


@inlined
def split_branch(split: Any, items: np.ndarray, X: np.ndarray, row: int) -> int:
    if split["n_items"] == 0:  # the common case, from which the compiler can drop every loop
        return value_branch(split, items[:0], np.float64(X[row, split["feature"]]))
    own_items = items[item_range(split)]
    value = linear_value(own_items, X, row) if split["kind"] == LINEAR else np.float64(X[row, split["feature"]])
    return value_branch(split, own_items, value)


@inlined
def is_gap(value: float) -> bool:
    """A NaN with its sign set is an UNSEEN category. In other columns the two go the same way."""
    return math.isnan(value) and math.copysign(1.0, value) > 0


@inlined
def decide(routes: Routes, node: int, X: np.ndarray, row: int) -> tuple[int, int]:
    """A row's branch at an inner node, and the test that gave it: 0 for the split, its surrogate's rank, or UNKNOWN."""
    branch = split_branch(routes.splits[node], routes.items, X, row)
    if branch != UNKNOWN:
        return branch, 0
    here = routes.nodes[node]
    for rank in range(here["n_surrogates"]):
        branch = split_branch(routes.surrogates[here["first_surrogate"] + rank], routes.items, X, row)
        if branch != UNKNOWN:
            return branch, rank + 1
    lacks_value = is_gap(np.float64(X[row, routes.splits[node]["feature"]]))
    return int(here["missing_branch"] if lacks_value else here["unlisted_branch"]), UNKNOWN


@inlined
def node_branch(routes: Routes, node: int, X: np.ndarray, row: int) -> int:
    """The branch that a row takes at an inner node, or EVERY_BRANCH."""
    return decide(routes, node, X, row)[0]


def visits(
    routes: Routes, depth: int, X: np.ndarray, roots: np.ndarray = ONE_ROOT
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of (rows, nodes, shares): every node, inner ones too, that each row reaches from its entry in `roots`.

    `depth` only sizes the batches.
    """
    n_nodes = len(routes.nodes)
    room = n_nodes + min(len(X) * (depth + 1), VISITS_A_CALL + 4 * n_nodes)
    row = 0
    while row < len(X):
        rows, nodes, shares = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
        row, count = _list_visits(routes, X, roots, row, rows, nodes, shares)
        yield rows[:count], nodes[:count], shares[:count]


def shortcuts(routes: Routes) -> Shortcuts:
    splits, is_leaf = routes.splits, routes.nodes["n_children"] == 0
    is_plain = (splits["kind"] == CUT) & (splits["flipped"] == 0) & (splits["n_items"] == 0)
    cuts = np.empty(len(splits), SHORTCUT)
    cuts["threshold"] = np.where(is_leaf, np.inf, np.where(is_plain, splits["threshold"], np.nan))
    cuts["feature"] = splits["feature"]
    cuts["first_child"] = np.where(is_leaf, np.arange(len(splits)), routes.nodes["first_child"])
    left_runs = functools.cache(functools.partial(_left_runs, cuts))
    grouping = np.flatnonzero((splits["kind"] == GROUPS) & (splits["n_items"] > 0))
    if not len(grouping):
        return Shortcuts(cuts, np.empty(0, LOOKUP), np.empty(0, np.int32), left_runs)
    sizes = routes.items["key"][splits["first_item"][grouping] + splits["n_items"][grouping] - 1] + 2
    fits = sizes.cumsum() <= MOST_LOOKED_UP
    cuts["threshold"][grouping[fits]] = np.inf
    return Shortcuts(cuts, *_lookups(routes, grouping[fits], sizes[fits]), left_runs)


def _left_runs(cuts: np.ndarray) -> LeftRuns:
    nodes = np.arange(len(cuts))
    heads, is_inner = nodes.copy(), cuts["first_child"] != nodes
    heads[cuts["first_child"][is_inner]] = nodes[is_inner]
    while (heads != (higher := heads[heads])).any():
        heads = higher
    order, steps, places = heads.argsort(kind="stable"), np.empty(len(cuts), STEP), np.empty(len(cuts), np.uint32)
    steps["threshold"] = np.where(is_inner, cuts["threshold"], np.nan)[order]
    steps["feature"], steps["node"], places[order] = cuts["feature"][order], order, nodes
    return LeftRuns(steps, places)


def _lookups(routes: Routes, nodes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every other node looks up the first of the branches, which adds 0."""
    lookups, splits, starts = np.zeros(len(routes.splits), LOOKUP), routes.splits[nodes], 1 + sizes.cumsum() - sizes
    lookups["start"][nodes], lookups["last"][nodes] = starts, sizes - 1
    is_settled = (splits["others"] == UNKNOWN) & (routes.nodes["n_surrogates"][nodes] == 0)
    others = np.where(is_settled, routes.nodes["unlisted_branch"][nodes], splits["others"])  # as in `decide`
    branches, counts = np.append(0, others.repeat(sizes)).astype(np.int32), splits["n_items"]
    items = routes.items.take(
        (splits["first_item"] - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
    )
    branches[starts.repeat(counts) + items["key"]] = items["value"]
    return lookups, branches


def descend(routes: Routes, ways: Shortcuts, X: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, bool]:
    """Take each row to its leaf, or to the node that sends it down every branch. Also returns whether any stops so."""
    if isinstance(X, SparseRows):  # which holds no categories
        ends = np.empty(stop - start, np.uint32)
        return ends, _descend_stored(routes, ways.left_runs(), X, start, np.zeros((1, X.shape[1])), ends)
    ends = np.empty(-(-(stop - start) // ROW_BLOCK) * ROW_BLOCK, np.uint32)
    is_spread = _descend_in_blocks(routes, ways.cuts, ways.lookups, ways.branches, X, start, stop, ends)
    return ends[: stop - start], is_spread


@kernel
def _descend_in_blocks(
    routes: Routes,
    cuts: np.ndarray,
    lookups: np.ndarray,
    branches: np.ndarray,
    X: np.ndarray,
    start: int,
    stop: int,
    ends: np.ndarray,
) -> bool:
    """Only a loop of fixed length is unrolled, so the last block is filled up with copies of the last row."""
    n_stopped, last = 0, np.uint64(max(stop - 1, 0))
    for first in range(0, len(ends), ROW_BLOCK):
        at = ends[first : first + ROW_BLOCK]
        for lane in range(ROW_BLOCK):
            at[lane] = 0
        moved = 1
        while moved:
            moved = undecided = 0  # which has a bit for each lane
            for lane in range(ROW_BLOCK):
                node, row = at[lane], min(np.uint64(start + first + lane), last)
                cut = cuts[node]
                value = X[row, cut["feature"]]
                child = np.uint32(cut["first_child"] + (value > cut["threshold"]))
                is_undecided = math.isnan(value) | math.isnan(cut["threshold"])
                if len(lookups):
                    branch = _looked_up(lookups[node], branches, np.float64(value))
                    child, is_undecided = np.uint32(child + max(branch, 0)), is_undecided | (branch < 0)
                if is_undecided:
                    child, undecided = node, undecided | 1 << lane
                moved |= int(np.int64(child ^ node))
                at[lane] = child
            if undecided:  # a call in the loop above would cost it its registers
                moved |= _follow_rule(routes, X, start + first, stop, undecided, at)
        for lane in range(ROW_BLOCK):
            n_stopped += int(cuts[at[lane]]["first_child"] != at[lane])
    return n_stopped > 0


@jitable
def _follow_rule(routes: Routes, X: np.ndarray, first_row: int, stop: int, lanes: int, at: np.ndarray) -> int:
    """Take the rows in these `lanes` one step on. Returns 0 if none moves."""
    moved = 0
    for lane in range(ROW_BLOCK):
        if lanes >> lane & 1:
            node = int(np.int64(at[lane]))
            at[lane] = child = _next_node(routes, node, X, min(first_row + lane, stop - 1))
            moved |= int(child) ^ node
    return moved


@inlined
def _looked_up(lookup: Any, branches: np.ndarray, value: float) -> int:
    last = np.float64(lookup["last"])
    return int(branches[lookup["start"] + np.uint32(value if (value >= 0) & (value < last) else last)])


@kernel
def _descend_stored(
    routes: Routes, runs: LeftRuns, X: SparseRows, start: int, dense: np.ndarray, ends: np.ndarray
) -> bool:
    """Each row is written out in turn, since a path may ask for hundreds of cells that it lacks."""
    is_spread, steps = False, runs.steps
    for i in range(len(ends)):
        own = range(X.starts[start + i], X.starts[start + i + 1])
        for cell in own:
            dense[0, X.features[cell]] = X.values[cell]
        node, child = -1, 0
        while child != node:
            at = np.uint64(runs.places[child])
            while dense[0, steps[at]["feature"]] <= steps[at]["threshold"]:
                at += np.uint64(1)
            node = int(np.int64(steps[at]["node"]))
            child = _next_node(routes, node, dense, 0)
        ends[i], is_spread = node, is_spread or routes.nodes[node]["n_children"] > 0
        for cell in own:
            dense[0, X.features[cell]] = 0.0
    return is_spread


@jitable
def _next_node(routes: Routes, node: int, X: np.ndarray, row: int) -> int:
    branch = node_branch(routes, node, X, row) if routes.nodes[node]["n_children"] else EVERY_BRANCH
    return node if branch == EVERY_BRANCH else routes.nodes[node]["first_child"] + branch


@jitable
def reach(routes: Routes, X: np.ndarray, row: int, start: int, reached: np.ndarray, shares: np.ndarray) -> int:
    """List every node that a row reaches from `start`, in rising order, with its share. Returns their count."""
    reached[0] = start
    shares[0] = 1.0
    done, count = 0, 1
    while done < count:
        node = reached[done]
        first, n_children = routes.nodes[node]["first_child"], routes.nodes[node]["n_children"]
        if n_children:
            branch = node_branch(routes, node, X, row)
            if branch != EVERY_BRANCH:
                reached[count] = first + branch
                shares[count] = shares[done]
                count += 1
            else:
                for child in range(first, first + n_children):
                    share = branch_share(routes.weight[child], routes.weight[node], n_children)
                    if share > 0:
                        reached[count] = child
                        shares[count] = shares[done] * share
                        count += 1
        done += 1
    return count


@kernel
def blend(
    routes: Routes,
    values: np.ndarray,
    X: np.ndarray,
    rows: np.ndarray,
    ends: np.ndarray,
    blended: np.ndarray,
    reached: np.ndarray,
    shares: np.ndarray,
) -> None:
    """For rows that `descend` stopped: mix the values of their leaves, and make the heaviest one their end."""
    for i in range(len(rows)):
        heaviest = 0.0
        for j in range(reach(routes, X, rows[i], int(np.int64(ends[i])), reached, shares)):
            node = reached[j]
            if routes.nodes[node]["n_children"] == 0:
                for k in range(values.shape[1]):
                    blended[i, k] += shares[j] * values[node, k]
                if shares[j] > heaviest * (1 + TIE):
                    heaviest = shares[j]
                    ends[i] = node


@kernel
def _list_visits(
    routes: Routes,
    X: np.ndarray,
    roots: np.ndarray,
    first_row: int,
    rows: np.ndarray,
    reached: np.ndarray,
    shares: np.ndarray,
) -> tuple[int, int]:
    """List (row, node, share) from `first_row` on, while there is room. Returns the next row and the count."""
    count = 0
    row = first_row
    while row < X.shape[0] and count + len(routes.nodes) <= len(rows):
        for _ in range(reach(routes, X, row, roots[row] if len(roots) else 0, reached[count:], shares[count:])):
            rows[count] = row
            count += 1
        row += 1
    return row, count

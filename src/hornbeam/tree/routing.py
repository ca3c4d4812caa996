"""The one routing rule: which way a row goes at a node, and the kernels that follow it down the tree."""

import math
from typing import Any

import numpy as np

from hornbeam.runtime.jit import inlined, jitable, kernel
from hornbeam.tree.arrays import CUT, EQUALS, EVERY_BRANCH, LINEAR, MULTIWAY, SUBSET, TIE, UNKNOWN, Routes

# Rows that descend together, so that the processor overlaps their waits for memory.
ROW_BLOCK = 8
SHORTCUT = np.dtype([("threshold", "f8"), ("feature", "u4"), ("first_child", "u4")])


@inlined
def linear_value(items: np.ndarray, X: np.ndarray, row: int) -> float:
    total = 0.0
    for i in range(len(items)):
        total += items[i]["value"] * np.float64(X[row, items[i]["key"]])
    return total


@inlined
def subset_branch(items: np.ndarray, category: float) -> int:
    first, count = 0, len(items)
    while count > 1:
        half = count // 2
        first += half * int(items[first + half]["key"] <= category)
        count -= half
    return int(items[first]["value"]) if items[first]["key"] == category else UNKNOWN


@inlined
def split_branch(split: Any, items: np.ndarray, X: np.ndarray, row: int) -> int:
    kind = split["kind"]
    own_items = items[split["first_item"] : split["first_item"] + split["n_items"]]
    value = linear_value(own_items, X, row) if kind == LINEAR else np.float64(X[row, split["feature"]])
    if math.isnan(value):
        return UNKNOWN
    if kind == CUT or kind == LINEAR:
        return int(value > split["threshold"]) ^ int(split["flipped"])
    if kind == SUBSET:
        return subset_branch(own_items, value)
    if kind == EQUALS:
        return int(value != split["threshold"])
    return int(value) if kind == MULTIWAY else 0


@inlined
def node_branch(routes: Routes, node: int, X: np.ndarray, row: int) -> int:
    """The branch that a row takes at an inner node, or EVERY_BRANCH."""
    branch = split_branch(routes.splits[node], routes.items, X, row)
    if branch != UNKNOWN:
        return branch
    here = routes.nodes[node]
    for surrogate in range(here["first_surrogate"], here["first_surrogate"] + here["n_surrogates"]):
        branch = split_branch(routes.surrogates[surrogate], routes.items, X, row)
        if branch != UNKNOWN:
            return branch
    return int(here["missing_branch"])


def shortcuts(routes: Routes) -> np.ndarray:
    """Plain cuts in a form that takes no decisions to follow. A leaf leads to itself, and NaN marks any other node."""
    splits, is_leaf = routes.splits, routes.nodes["n_children"] == 0
    is_plain = (splits["kind"] == CUT) & (splits["flipped"] == 0)
    table = np.empty(len(splits), SHORTCUT)
    table["threshold"] = np.where(is_leaf, np.inf, np.where(is_plain, splits["threshold"], np.nan))
    table["feature"] = splits["feature"]
    table["first_child"] = np.where(is_leaf, np.arange(len(splits)), routes.nodes["first_child"])
    return table


def descend(routes: Routes, cuts: np.ndarray, X: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, bool]:
    """Take each row to its leaf, or to the node that sends it down every branch. Also returns whether any stops so.

    `cuts` are the tree's `shortcuts`.
    """
    ends = np.empty(-(-(stop - start) // ROW_BLOCK) * ROW_BLOCK, np.uint32)
    is_spread = _descend_in_blocks(routes, cuts, X, start, stop, ends)
    return ends[: stop - start], is_spread


@kernel
def _descend_in_blocks(
    routes: Routes, cuts: np.ndarray, X: np.ndarray, start: int, stop: int, ends: np.ndarray
) -> bool:
    """Only a loop of fixed length is unrolled, so the last row_block is filled up with copies of the last row."""
    n_stopped, last = 0, np.uint64(max(stop - 1, 0))
    for first in range(0, len(ends), ROW_BLOCK):
        at = ends[first : first + ROW_BLOCK]
        for lane in range(ROW_BLOCK):
            at[lane] = 0
        moved = 1
        while moved:
            moved = 0
            for lane in range(ROW_BLOCK):
                node, row = at[lane], min(np.uint64(start + first + lane), last)
                cut = cuts[node]
                value = X[row, cut["feature"]]
                child = np.uint32(cut["first_child"] + (value > cut["threshold"]))
                if math.isnan(value) | math.isnan(cut["threshold"]):
                    child = np.uint32(_next_node(routes, int(np.int64(node)), X, int(np.int64(row))))
                moved |= int(np.int64(child ^ node))
                at[lane] = child
        for lane in range(ROW_BLOCK):
            n_stopped += int(cuts[at[lane]]["first_child"] != at[lane])
    return n_stopped > 0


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
                    if routes.weight[child] > 0:
                        reached[count] = child
                        shares[count] = shares[done] * (routes.weight[child] / routes.weight[node])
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
def list_visits(
    routes: Routes, X: np.ndarray, first_row: int, rows: np.ndarray, reached: np.ndarray, shares: np.ndarray
) -> tuple[int, int]:
    """List (row, node, share) from `first_row` on, while there is room. Returns the next row and the count."""
    count = 0
    row = first_row
    while row < len(X) and count + len(routes.nodes) <= len(rows):
        for _ in range(reach(routes, X, row, 0, reached[count:], shares[count:])):
            rows[count] = row
            count += 1
        row += 1
    return row, count

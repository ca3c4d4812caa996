"""Cutting nodes out of a tree, and numbering what is left breadth first."""

from dataclasses import replace

import numpy as np

from hornbeam.runtime.jit import jitable, kernel
from hornbeam.tree.arrays import EVERY_BRANCH, LEAF, Routes
from hornbeam.tree.tree import Tree


def compact(tree: Tree, cut: np.ndarray, stand_ins: np.ndarray | None = None) -> Tree:
    """The tree with the `cut` nodes made leaves, and each node's place taken by its entry in `stand_ins`.

    The input's nodes may stand in any order, so long as siblings are consecutive.
    """
    old = tree.routes
    new = Routes(*(np.empty_like(array) for array in old))
    kept = np.empty(len(old.nodes), np.intp)
    stand_ins = np.arange(len(kept)) if stand_ins is None else stand_ins
    n_nodes, n_surrogates, n_items = _copy_kept(old, cut, stand_ins, new, kept)
    lengths = (n_nodes, n_nodes, n_surrogates, n_items, n_nodes)
    routes = Routes(*(a if n == len(a) else a[:n].copy() for a, n in zip(new, lengths, strict=True)))
    kept = kept[:n_nodes]
    return replace(tree, routes=routes, stats=tree.stats.take(kept, axis=0), impurity=tree.impurity.take(kept))


@jitable
def _copy_items(old: Routes, new: Routes, splits: np.ndarray, index: int, n_items: int) -> int:
    first, count = splits[index]["first_item"], splits[index]["n_items"]
    for i in range(count):
        new.items[n_items + i] = old.items[first + i]
    splits[index]["first_item"] = n_items if count else 0
    return n_items + count


@kernel
def _copy_kept(
    old: Routes, cut: np.ndarray, stand_ins: np.ndarray, new: Routes, kept: np.ndarray
) -> tuple[int, int, int]:
    kept[0] = stand_ins[0]
    new.nodes[0]["parent"] = -1
    done, n_nodes, n_surrogates, n_items = 0, 1, 0, 0
    while done < n_nodes:
        source = kept[done]
        was, node = old.nodes[source], new.nodes[done]
        new.weight[done] = old.weight[source]
        new.splits[done] = old.splits[source]
        if cut[source] or was["n_children"] == 0:
            node["first_child"] = node["n_children"] = node["first_surrogate"] = node["n_surrogates"] = 0
            node["missing_branch"] = EVERY_BRANCH
            split = new.splits[done]
            split["kind"] = LEAF
            split["flipped"] = split["feature"] = split["first_item"] = split["n_items"] = 0
            split["threshold"] = split["score"] = 0.0
        else:
            node["first_child"], node["n_children"] = n_nodes, was["n_children"]
            node["first_surrogate"], node["n_surrogates"] = n_surrogates, was["n_surrogates"]
            node["missing_branch"] = was["missing_branch"]
            n_items = _copy_items(old, new, new.splits, done, n_items)
            for i in range(was["n_surrogates"]):
                new.surrogates[n_surrogates] = old.surrogates[was["first_surrogate"] + i]
                n_items = _copy_items(old, new, new.surrogates, n_surrogates, n_items)
                n_surrogates += 1
            for branch in range(was["n_children"]):
                kept[n_nodes] = stand_ins[was["first_child"] + branch]
                new.nodes[n_nodes]["parent"] = done
                n_nodes += 1
        done += 1
    return n_nodes, n_surrogates, n_items

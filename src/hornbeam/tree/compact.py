"""Cutting nodes out of a tree or grafting others in, and numbering the result breadth first."""

from dataclasses import replace

import numpy as np

from hornbeam.objectives.base.objective import Summary, join
from hornbeam.runtime.jit import jitable, kernel
from hornbeam.tree.arrays import EVERY_BRANCH, LEAF, Routes, read_only
from hornbeam.tree.tree import Tree


def compact(tree: Tree, cut: np.ndarray, stand_ins: np.ndarray | None = None) -> Tree:
    """The tree with the `cut` nodes made leaves, and each node's place taken by its entry in `stand_ins`."""
    routes, kept = compact_routes(tree.routes, cut, stand_ins)
    by_node = {name: getattr(tree, name) for name in ("stats", "impurity", "values", "sampled_rows", "test_counts")}
    figures = {name: array.take(kept, axis=0) for name, array in by_node.items() if array is not None}
    return replace(tree, routes=routes, steering=tree.steering.renumbered(kept, stand_ins), **figures)


def compact_routes(
    old: Routes, cut: np.ndarray, stand_ins: np.ndarray | None = None, n_roots: int = 1
) -> tuple[Routes, np.ndarray]:
    """Also returns each node's old number. After the roots, old nodes may stand in any order that keeps siblings."""
    old, new = Routes(*map(read_only, old)), Routes(*map(np.empty_like, old))
    kept = np.empty(len(old.nodes), np.intp)
    stand_ins = np.arange(len(kept)) if stand_ins is None else stand_ins
    n_nodes, n_surrogates, n_items = _copy_kept(old, cut, stand_ins, n_roots, new, kept)
    lengths = (n_nodes, n_nodes, n_surrogates, n_items, n_nodes)
    return Routes(*(a if n == len(a) else a[:n].copy() for a, n in zip(new, lengths, strict=True))), kept[:n_nodes]


def graft(tree: Tree, nodes: list[int], routes: Routes, summary: Summary, cut: np.ndarray) -> Tree:
    """The tree with its `nodes` replaced by the first nodes of `routes`, and by all that is below those."""
    old, new = tree.routes, Routes(*map(np.copy, routes))
    new.nodes["first_child"] += len(old.nodes)
    new.nodes["first_surrogate"] += len(old.surrogates)
    new.splits["first_item"] += len(old.items)
    new.surrogates["first_item"] += len(old.items)
    stand_ins = np.arange(len(old.nodes) + len(new.nodes))
    stand_ins[nodes] = len(old.nodes) + np.arange(len(nodes))
    both = Routes(*map(np.concatenate, zip(old, new, strict=True)))
    joined, kept = compact_routes(both, np.append(np.zeros(tree.n_nodes, bool), cut), stand_ins)
    places = np.append(np.arange(tree.n_nodes), [*nodes, *[-1] * (len(new.nodes) - len(nodes))])
    steering = tree.steering.renumbered(places[kept])
    return replace(tree, steering=steering).recounted(join([tree.summary, summary]).take(kept), joined)


@jitable
def _copy_items(old: Routes, new: Routes, splits: np.ndarray, index: int, n_items: int) -> int:
    first, count = splits[index]["first_item"], splits[index]["n_items"]
    for i in range(count):
        new.items[n_items + i] = old.items[first + i]
    splits[index]["first_item"] = n_items if count else 0
    return n_items + count


@kernel
def _copy_kept(
    old: Routes, cut: np.ndarray, stand_ins: np.ndarray, n_roots: int, new: Routes, kept: np.ndarray
) -> tuple[int, int, int]:
    for root in range(n_roots):
        kept[root], new.nodes[root]["parent"] = stand_ins[root], -1
    done, n_nodes, n_surrogates, n_items = 0, n_roots, 0, 0
    while done < n_nodes:
        source = kept[done]
        was, node = old.nodes[source], new.nodes[done]
        new.weight[done] = old.weight[source]
        new.splits[done] = old.splits[source]
        if cut[source] or was["n_children"] == 0:
            node["first_child"] = node["n_children"] = node["first_surrogate"] = node["n_surrogates"] = 0
            node["missing_branch"] = node["unlisted_branch"] = EVERY_BRANCH
            split = new.splits[done]
            split["kind"] = LEAF
            split["flipped"] = split["others"] = split["feature"] = split["first_item"] = split["n_items"] = 0
            split["threshold"] = split["score"] = 0.0
        else:
            node["first_child"], node["n_children"] = n_nodes, was["n_children"]
            node["first_surrogate"], node["n_surrogates"] = n_surrogates, was["n_surrogates"]
            node["missing_branch"], node["unlisted_branch"] = was["missing_branch"], was["unlisted_branch"]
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

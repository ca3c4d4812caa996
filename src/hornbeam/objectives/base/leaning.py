"""Smoothed class probabilities for a tree whose nodes lack most classes, worked out only where they are asked for."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import frozen_view
from hornbeam.runtime.jit import inlined, kernel


class FilledCells(NamedTuple):
    """Some of nodes × classes."""

    nodes: np.ndarray
    classes: np.ndarray
    counts: np.ndarray


def filled_cells(counts: np.ndarray) -> FilledCells:
    room = np.count_nonzero(counts > 0) + 1
    nodes, classes, rows = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
    count = _list_cells(frozen_view(counts), nodes, classes, rows)
    return FilledCells(nodes[:count], classes[:count], rows[:count])


class Leaning(NamedTuple):
    """Each node's probabilities lean from its own shares towards its parent's probabilities."""

    parents: np.ndarray
    pulls: np.ndarray  # amounts of smoothing × nodes: how far
    class_mass: np.ndarray  # nodes × classes
    mass: np.ndarray
    filled: FilledCells  # all that have mass, class by class

    def probabilities(self, cells: FilledCells) -> np.ndarray:
        """Amounts × cells. The cells are listed row by row or class by class, each time from the root down."""
        n_classes, mass = self.class_mass.shape[1], self.mass[cells.nodes]
        own = self.class_mass[cells.nodes, np.minimum(cells.classes, n_classes - 1)] * (cells.classes < n_classes)
        found, latest = np.empty((len(self.pulls), len(own))), np.empty(len(self.mass))
        _lean(cells.nodes, own / np.where(mass > 0, mass, 1.0), self.parents, self.pulls, latest, found)
        return found

    def likeliest(self, order: list[int]) -> np.ndarray:
        """Amounts × nodes of classes, which win ties in this `order`."""
        labels, tops = np.zeros(self.pulls.shape, np.intp), np.full(self.pulls.shape, -1.0)
        found, ranks = self.probabilities(self.filled), np.argsort(order)
        _find_likeliest(self.filled, found, self.parents, self.pulls, ranks, tops, labels)
        return labels


@kernel
def _list_cells(counts: np.ndarray, nodes: np.ndarray, classes: np.ndarray, rows: np.ndarray) -> int:
    """Writes every cell and keeps only the filled ones, since a branch here would be a coin toss."""
    count = 0
    for node in range(len(counts)):
        for k in range(counts.shape[1]):
            at = np.uint64(count)
            nodes[at], classes[at], rows[at] = node, k, counts[node, k]
            count += int(counts[node, k] > 0)
    return count


@kernel
def _lean(
    nodes: np.ndarray, own: np.ndarray, parents: np.ndarray, pulls: np.ndarray, latest: np.ndarray, found: np.ndarray
) -> None:
    for trial in range(len(pulls)):
        for i in range(len(nodes)):
            node = nodes[i]
            above = latest[parents[node]] if parents[node] >= 0 else own[i]
            found[trial, i] = latest[node] = own[i] + pulls[trial, node] * (above - own[i])


@kernel
def _find_likeliest(
    cells: FilledCells,
    found: np.ndarray,
    parents: np.ndarray,
    pulls: np.ndarray,
    ranks: np.ndarray,
    tops: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Of the classes that a node lacks, only its parent's likeliest can win, since all shrink by the same factor."""
    for trial in range(len(pulls)):
        top, label = tops[trial], labels[trial]
        for i in range(len(cells.nodes)):
            _offer(cells.nodes[i], cells.classes[i], found[trial, i], ranks, top, label)
        for node in range(len(parents)):
            if parents[node] >= 0:
                _offer(node, label[parents[node]], pulls[trial, node] * top[parents[node]], ranks, top, label)


@inlined
def _offer(node: int, k: int, probability: float, ranks: np.ndarray, top: np.ndarray, label: np.ndarray) -> None:
    if probability > top[node] or (probability == top[node] and ranks[k] < ranks[label[node]]):
        top[node], label[node] = probability, k

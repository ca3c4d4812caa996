"""Colours for classes and for numbers, which readers with any common colour blindness can tell apart."""

from collections.abc import Sequence

import numpy as np

from hornbeam.tree.tree import Tree

OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
PETROFF = ("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd")
BLUE, ORANGE, GREY = OKABE_ITO[0], OKABE_ITO[1], "#aab2bd"
LOW_TO_HIGH = np.array([(0, 90, 160), (86, 170, 225), (176, 182, 190), (238, 160, 50), (200, 70, 0)])


def class_colours(n_classes: int) -> Sequence[str]:
    """A colour for each class; none if there are too many to tell apart."""
    return next((palette[:n_classes] for palette in (OKABE_ITO, PETROFF) if n_classes <= len(palette)), ())


class Palette:
    """The colours of one picture. Numbers run from blue, through grey at the root's, to orange."""

    def __init__(self, tree: Tree, nodes: list[int]) -> None:
        self.tree = tree
        self.classes = class_colours(tree.stats.shape[1]) if tree.is_classifier else ()
        values = tree.values[[0, *nodes], 0]
        self.low, self.middle, self.high = values.min(), values[0], values.max()

    def of_node(self, node: int) -> str:
        if self.tree.is_classifier:
            return self.of_class(self.tree.labels[node], node)
        return self.of_value(self.tree.values[node, 0])

    def of_class(self, label: int, node: int) -> str:
        """Where classes outnumber colours, each node's own prediction is blue and the others are grey."""
        return self.classes[label] if self.classes else BLUE if label == self.tree.labels[node] else GREY

    def of_value(self, value: float) -> str:
        reach = self.high - self.middle if value > self.middle else self.middle - self.low
        return ramp((value - self.middle) / reach if reach else 0.0)


def ramp(position: float) -> str:
    """The colour at a position from -1 to 1."""
    place = 2 + 2 * min(max(position, -1.0), 1.0)
    below = min(int(place), 3)
    mixed = LOW_TO_HIGH[below] + (place - below) * (LOW_TO_HIGH[below + 1] - LOW_TO_HIGH[below])
    return "#" + bytes(mixed.round().astype(np.uint8)).hex()

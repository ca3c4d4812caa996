"""Colours for classes and for numbers, which readers with any common colour blindness can tell apart."""

from collections.abc import Sequence
from functools import lru_cache

from hornbeam.tree.tree import Tree

OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
PETROFF = ("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd")
BLUE, ORANGE, GREY = OKABE_ITO[0], OKABE_ITO[1], "#aab2bd"
EVENT = "#832db6"  # its rows, in a colour that no rate has
LOW_TO_HIGH = ((0, 90, 160), (86, 170, 225), (176, 182, 190), (238, 160, 50), (200, 70, 0))


def class_colours(n_classes: int) -> Sequence[str]:
    """A colour for each class; none if there are too many to tell apart."""
    return next((palette[:n_classes] for palette in (OKABE_ITO, PETROFF) if n_classes <= len(palette)), ())


class Palette:
    """The colours of one picture. Numbers and an event's rates run from blue, through grey at the root's, to orange."""

    def __init__(self, tree: Tree, nodes: list[int]) -> None:
        self.tree = tree
        self.is_by_class = tree.is_classifier and tree.event is None
        self.classes = class_colours(tree.stats.shape[1]) if self.is_by_class else ()
        self._values = tree.values[:, tree.event or 0]
        values = self._values[[0, *nodes]].tolist()
        self.low, self.middle, self.high = min(values), values[0], max(values)

    def of_node(self, node: int) -> str:
        if self.is_by_class:
            return self.of_class(self.tree.labels.item(node), node)
        return self.of_value(self._values.item(node))

    def of_class(self, label: int, node: int) -> str:
        """Where classes have no colours of their own, one stands out and the others are grey."""
        if self.classes:
            return self.classes[label]
        return GREY if label != self.leading_class(node) else BLUE if self.is_by_class else EVENT

    def leading_class(self, node: int) -> int:
        return self.tree.labels.item(node) if self.tree.event is None else self.tree.event

    def of_value(self, value: float) -> str:
        reach = self.high - self.middle if value > self.middle else self.middle - self.low
        return ramp((value - self.middle) / reach if reach else 0.0)


@lru_cache(maxsize=1 << 12)  # a card asks for its colour several times
def ramp(position: float) -> str:
    """The colour at a position from -1 to 1."""
    place = 2 + 2 * min(max(position, -1.0), 1.0)
    below = min(int(place), 3)
    ends = zip(LOW_TO_HIGH[below], LOW_TO_HIGH[below + 1], strict=True)
    return "#" + bytes(round(low + (place - below) * (high - low)) for low, high in ends).hex()

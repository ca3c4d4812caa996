"""The order in which exports write a tree's branches, so that a deep tree does not become deep code.

At each node the child with the most leaves comes last and needs no block of its own: it is what remains. Every other
child has at most half the leaves, so blocks nest no deeper than log2(leaves), and a renderer may recurse over them.

    if a: ...            if a: ...
    else:         ->     if b: ...
        if b: ...        ...
        else: ...
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from hornbeam.data.wording import threshold_text
from hornbeam.tree.conditions import Comparison, Condition, Test, conditions_in_order, has_fractional_splits, is_oblique
from hornbeam.tree.sums import leaf_counts
from hornbeam.tree.tree import tree_of

T = TypeVar("T")


class BranchOrder:
    def __init__(self, model: Any) -> None:
        self.tree = tree = tree_of(model)
        self.conditions = dict(conditions_in_order(tree))
        self.is_fractional = has_fractional_splits(tree)
        self.features = [tree.schema.features[j] for j in sorted(tree.used_features)]
        self.inputs = self.features or [tree.schema.features[0]]  # some formats need one to count the rows
        self.children = [
            range(first, first + count) for first, count in tree.nodes[["first_child", "n_children"]].tolist()
        ]
        self.n_leaves: list[int] = leaf_counts(tree.nodes).tolist()
        self.tell_gaps_apart = telling_gaps_apart(self.conditions.values())

    def spine(self, node: int) -> Iterator[tuple[list[int], int]]:
        """Follow the largest child down to a leaf. At each step: its siblings, and that child."""
        while children := self.children[node]:
            node = max(reversed(children), key=self.n_leaves.__getitem__)
            yield [child for child in children if child != node], node

    def listed(self, outputs: Sequence[T]) -> list[T]:
        """From an item for each of `output_names`, whose classes are sorted, to the order of `hornbeam predict`."""
        prediction, *probabilities, leaf = outputs
        return [prediction, *(probabilities[k] for k in self.tree.class_order), leaf]


def telling_gaps_apart(conditions: Iterable[Condition]) -> set[str]:
    """The columns in which an unseen category does not always go as a gap does."""
    return {each.test.feature.name for each in conditions if each.missing_share != each.unlisted_share}


def dates_of(test: Test) -> str:
    """The dates that thresholds in days stand for, to put in a comment; empty for any other test."""
    if isinstance(test, Comparison) and test.feature.kind == "date" and not is_oblique(test):
        return " to ".join(threshold_text(test.feature, end) for _, end in test.bounds)
    return ""

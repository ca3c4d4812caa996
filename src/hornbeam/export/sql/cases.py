"""For a tree that takes each row to one leaf: a nested CASE for each new column."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.sql.predicates import Predicates

# SQL Server nests ten CASEs, and SQLite's parser has a stack of 100. Deeper levels are written out flat.
MAX_NESTING = 7


class Cases:
    def __init__(self, order: BranchOrder, predicates: Predicates) -> None:
        self.order, self.dialect = order, predicates.dialect
        self.takes = cache(lambda node: predicates.takes(order.conditions[node]))
        self.written = 0
        preorder = np.fromiter(order.tree.preorder(), np.intp)
        is_leaf = order.tree.is_leaf[preorder]
        self.leaves = preorder[is_leaf]  # in reading order, where each node's leaves are consecutive
        self.first_leaf = (is_leaf.cumsum() - is_leaf)[preorder.argsort()]
        self.last_leaf = self.first_leaf + order.n_leaves - 1

    def outputs(self, labels: list[str]) -> list[str]:
        """The prediction, each class's probability and the leaf."""
        tree = self.order.tree
        prediction = [self._choice(tree.labels, labels.__getitem__)] if labels else []
        leaf = self._choice(np.arange(tree.n_nodes), str)
        return [*prediction, *(self._choice(column, self.dialect.literal) for column in tree.shown_values.T), leaf]

    def _choice(self, values: np.ndarray, literal: Callable[[Any], str]) -> str:
        """The value of the row's leaf, without the tests that cannot change it."""
        in_order = values[self.leaves]
        changes = np.append(0, (in_order[1:] != in_order[:-1]).cumsum())
        settled = changes[self.first_leaf] == changes[self.last_leaf]

        def arms(node: int, level: int) -> Iterator[tuple[list[str], str]]:
            for siblings, largest in self.order.spine(node):
                if settled[node]:
                    break
                for child in siblings:
                    test = self._counted(self.takes(child))
                    if level < MAX_NESTING:
                        yield [test], case(child, level + 1)
                    else:
                        yield from (([test, *tests], result) for tests, result in arms(child, level))
                node = largest
            yield [], literal(in_order.item(self.first_leaf[node]))

        def case(node: int, level: int) -> str:
            *tested, (_, otherwise) = arms(node, level)
            margin = "\n" + "  " * level
            whens = "".join(f"{margin}  WHEN {' AND '.join(tests)} THEN {result}" for tests, result in tested)
            return f"CASE{whens}{margin}  ELSE {otherwise}{margin}END" if tested else otherwise

        return case(0, 1)

    def _counted(self, text: str) -> str:
        """Refuse a query that is too long before the rest of it is built."""
        self.written += len(text)
        self.dialect.check_length(self.written)
        return text

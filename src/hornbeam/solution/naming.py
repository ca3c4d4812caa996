"""How the working names nodes, rows, features and classes."""

from collections.abc import Iterable, Sequence

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.data.wording import enumerated, printable, with_semicolons
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.text import branch_text, class_text, prediction_text
from hornbeam.language import tr, tr_in
from hornbeam.solution.document import Blocks, Cell, Outline, Tabular
from hornbeam.solution.formula import Expression, Symbol, named
from hornbeam.solution.replay import is_unnumbered, row_places
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.tree import Tree

MOST_RUNS = 30  # of consecutive rows, in a list
MOST_NAMES = 12
MOST_CONDITIONS = 6  # in a node's title
MOST_INDENTS = 12
MOST_CLASSES = 8  # that a table has columns for
MOST_VALUES = 30  # of a feature whose candidates or branches are listed


class NodeNames:
    """A tree's nodes, by the numbers that the reader sees."""

    def __init__(self, tree: Tree, numbers: np.ndarray) -> None:
        self.tree, self._numbers, self.conditions = tree, numbers, branch_conditions(tree)

    def number(self, node: int) -> str:
        return f"[{self._numbers[node]}]"

    def numbers(self, nodes: Iterable[int]) -> str:
        return listed([self.number(node) for node in nodes])

    def as_leaf(self, node: int) -> Symbol:
        return Symbol("t", str(self._numbers[node]))

    def as_subtree(self, node: int) -> Symbol:
        return Symbol("T", str(self._numbers[node]))

    def branch(self, node: int) -> str:
        """The condition that leads from its parent, as `to_text` has it."""
        if node == 0:
            return printable(self.tree.schema.target)
        return branch_text(self.conditions[node], MAX_CATEGORIES_SHOWN)

    def short(self, node: int) -> str:
        return f"{self.number(node)} {self.branch(node) if node else tr_in('working', 'the root')}"

    def title(self, node: int) -> str:
        return tr("Node {node}: {conditions}", node=self.number(node), conditions=self._way(node))

    def long(self, node: int) -> str:
        return f"{self.number(node)} {self._way(node)}"

    def _way(self, node: int) -> str:
        """The last conditions on the way to it."""
        path: list[str] = []
        above = int(node)
        while above and len(path) < MOST_CONDITIONS:
            path.append(self.branch(above))
            above = int(self.tree.nodes["parent"][above])
        return with_semicolons(["…"] * (above > 0) + path[::-1]) or tr_in("working", "the root")

    def outline(self, nodes: Sequence[int]) -> Outline:
        """Of nodes in reading order. One whose children are not among them trails off."""
        tree, lines, parents = self.tree, [], set(self.tree.nodes["parent"][nodes].tolist())
        for node in nodes:
            ending = f" → {prediction_text(tree, node)}" if tree.is_leaf[node] else " …" * (node not in parents)
            depth = int(tree.depths[node] - tree.depths[nodes[0]])
            lines.append((min(depth, MOST_INDENTS), f"{self.number(node)} {self.branch(node)}{ending}"))
        return Outline(lines)


def listed_classes(tree: Tree) -> list[int]:
    """The event first, as the books put their positive class."""
    return sorted(tree.class_order, key=lambda label: label != tree.event)


def class_in_formula(tree: Tree, label: int) -> Expression:
    return named(class_text(tree, label), Symbol("k", str(label + 1)))


def feature_in_formula(tree: Tree, j: int) -> Expression:
    return named(printable(tree.schema.names[j]), Symbol("a", str(j + 1)))


def symbols_for_names(tree: Tree) -> Blocks:
    """The key to the names that cannot stand in a formula."""
    features = () if tree.settings.is_chaid else enumerate(tree.schema.names)
    pairs = [(class_in_formula(tree, k), class_text(tree, k)) for k in listed_classes(tree)[:MOST_CLASSES]]
    pairs += [(feature_in_formula(tree, j), printable(name)) for j, name in features]
    lines: list[list[Cell]] = [[symbol, text] for symbol, text in pairs if isinstance(symbol, Symbol)]
    if lines:
        yield tr("Where a name cannot stand in a formula, a class is k and a feature a, with its number:")
        yield Tabular([tr_in("working", "symbol"), tr_in("working", "name")], lines[:MOST_VALUES])


def listed(names: Sequence[str], most: int = MOST_NAMES) -> str:
    return _cut_short(names[:most], len(names) - most)


def row_numbers_text(rows: Sample, chosen: np.ndarray | slice = slice(None)) -> str:
    """Such as 1–6, 8, 10."""
    places = row_places(rows)[chosen]
    if is_unnumbered(rows) and len(places):
        return tr("{count:,} withheld", count=len(places))
    numbers = np.sort(places) + 1
    starts = np.flatnonzero(np.diff(numbers, prepend=numbers[:1] - 2) != 1)
    runs = np.split(numbers, starts[1 : MOST_RUNS + 1])
    texts = [f"{run[0]}–{run[-1]}" if len(run) > 2 else enumerated(map(str, run)) for run in runs[:MOST_RUNS]]
    return _cut_short(texts, sum(map(len, runs[MOST_RUNS:])))


def _cut_short(texts: Sequence[str], n_more: int) -> str:
    return enumerated([*texts, tr("… {count:,} more", count=n_more)] if n_more > 0 else texts)

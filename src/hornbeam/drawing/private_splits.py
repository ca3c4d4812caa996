"""What the page says of competing splits. A page is made to be passed on, so they must give nobody's values away."""

from collections.abc import Sequence

import numpy as np

from hornbeam.data.identifiers import MANY_ROWS, distinct_rows
from hornbeam.data.schema import Feature, Value
from hornbeam.data.table import Sample
from hornbeam.data.wording import categories_text, rounded_threshold_text
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.competing_splits import IN_FULL, CompetingSplits, SplitWords
from hornbeam.explain.withholding import open_categories
from hornbeam.language import marked, tr
from hornbeam.tree.conditions import Comparison, Membership, Test
from hornbeam.tree.tree import Tree

WITHHELD_NOTE = marked(
    "To keep individuals private, the cuts of the other splits are rounded. A category that fewer than {count} "
    "different rows share is withheld, and so are all those of a column that is nearly unique, such as a name. "
    "At a node with fewer than {count} different rows, the other splits are withheld altogether."
)


def withheld_note() -> str:
    return tr(WITHHELD_NOTE, count=MANY_ROWS)


class PrivateSplitWords(SplitWords):
    """The categories that the finished `tree` holds are on the page anyway, as are its own splits."""

    def __init__(self, tree: Tree, sample: Sample) -> None:
        self._open = open_categories(tree, sample)
        visits = tree.visits(sample.table.take(distinct_rows(sample)).matrix())
        self._n_rows = np.sum([np.bincount(nodes, minlength=tree.n_nodes) for _, nodes, _ in visits], axis=0)

    def split(self, competing: CompetingSplits, entry: int) -> str:
        if entry == len(competing.found.splits):
            return IN_FULL.split(competing, entry)
        # Among fewer rows, the cuts of every feature together would spell out the rows' values.
        return super().split(competing, entry) if self._n_rows[competing.node] >= MANY_ROWS else tr("withheld")

    def predicate(self, test: Test) -> str:
        if isinstance(test, Comparison):
            return ", ".join(f"{tr(sign)} {rounded_threshold_text(test.feature, end)}" for sign, end in test.bounds)
        if isinstance(test, Membership) and not self._open[test.feature.name].issuperset(test.known):
            return f"{tr('in')} {self.categories(test.feature, test.accepted)}"
        return super().predicate(test)

    def categories(self, feature: Feature, categories: Sequence[Value]) -> str:
        shown = [category for category in categories if category in self._open[feature.name]]
        listed = [categories_text(shown, MAX_CATEGORIES_SHOWN)[1:-1]] * bool(shown)
        n_hidden = len(categories) - len(shown)
        return "{" + ", ".join(listed + [tr("{count:,} withheld", count=n_hidden)] * bool(n_hidden)) + "}"

"""How the finished tree answers for new rows, which a gap may send to several leaves."""

import numpy as np

from hornbeam.data.table import group_by
from hornbeam.data.wording import category_text
from hornbeam.explain.frames import heading
from hornbeam.language import tr, tr_in
from hornbeam.solution.document import Blocks, Cell, Heading, Tabular
from hornbeam.solution.formula import Equation, Symbol, times, total
from hornbeam.solution.naming import MOST_CLASSES, NodeNames, class_in_formula, listed_classes

MOST_NEW_ROWS = 50
MOST_LEAVES_LISTED = 30


def prediction_blocks(names: NodeNames, matrix: np.ndarray) -> Blocks:
    """For encoded rows."""
    tree = names.tree
    yield Heading(2, tr_in("working", "New rows"))
    if len(matrix) > MOST_NEW_ROWS:
        yield tr("The first {shown} of {count:,} rows are worked out.", shown=MOST_NEW_ROWS, count=len(matrix))
    matrix, order = matrix[:MOST_NEW_ROWS], listed_classes(tree)[:MOST_CLASSES] or [0]
    symbols = [
        Symbol("p")(class_in_formula(tree, k)) if tree.is_classifier else Symbol("f")(Symbol("x")) for k in order
    ]
    rows, nodes, shares = map(np.concatenate, zip(*tree.visits(matrix), strict=True))
    answers = tree.answers(matrix)[1]
    for row, visits in group_by(rows):
        ends = visits[tree.is_leaf[nodes[visits]] & (shares[visits] > 0)]
        yield Heading(3, tr("New row {number}", number=row + 1))
        lines: list[list[Cell]] = [
            [names.long(nodes[end]), shares[end], *tree.values[nodes[end], order]] for end in ends[:MOST_LEAVES_LISTED]
        ]
        yield Tabular([heading("leaf"), tr_in("working", "weight"), *symbols], lines)
        for symbol, k in zip(symbols, order, strict=True):
            yield Equation(symbol, total(map(times, shares[ends], tree.values[nodes[ends], k])), answers[row, k])
        if tree.is_classifier:
            label = tree.predictions_from(answers[[row]]).item()
            yield tr("The tree predicts {prediction}.", prediction=category_text(label))

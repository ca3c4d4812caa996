"""The textbooks' style: black on white, a box for each question with its gain or Gini, and an oval for each leaf."""

import numpy as np

from hornbeam.data.wording import count_text, enumerated, estimate_text, rows_text
from hornbeam.drawing import captions
from hornbeam.drawing.captions import TEXT_WIDTH
from hornbeam.drawing.cards import LEAST_WIDTH, PADDING, Body, CardRenderer, CardText, Edge
from hornbeam.drawing.distributions import Histogram
from hornbeam.drawing.lettering import DETAIL, HEADING
from hornbeam.drawing.marks import rect
from hornbeam.explain.text import class_text
from hornbeam.language import tr
from hornbeam.objectives.classes import MAX_CLASSES_SHOWN
from hornbeam.tree.conditions import Comparison, Test, had_gaps
from hornbeam.tree.tree import Tree

OVAL = 1.42  # an oval must be √2 times as wide and high as the text inside it


class TextbookRenderer(CardRenderer):
    style = "textbook"
    is_coloured = False

    def edge(self, key: int) -> Edge:
        return Edge(0, [(0, 'class="edge"' if self.folding.rows(key) else 'class="edge empty"')])

    def _heading(self, node: int) -> str:
        if self.tree.is_leaf[node]:
            return captions.prediction(self.tree, node)
        test = self.test_at(node)
        return captions.question(test, "?" if isinstance(test, Comparison) else "\u00a0=\u00a0?")

    def _details(self, node: int) -> list[str]:
        if not self.tree.weight[node]:
            return super()._details(node)
        if self.tree.settings.is_chaid:
            return [*captions.test_lines(self.tree, node), *_counts(self.tree, node)]
        scores = {} if self.tree.is_leaf[node] else _scores(self.tree, node, self.test_at(node))
        return [*(f"{name} =\u00a0{_score_text(score)}" for name, score in scores.items()), *_counts(self.tree, node)]

    def _body(self, key: int, text: CardText, histogram: Histogram | None, least_width: float) -> Body:
        heading, details = text.inner_lines()
        width = max(HEADING.width(*heading), DETAIL.width(*details), least_width, LEAST_WIDTH - PADDING)
        height = len(heading) * HEADING.leading + len(details) * DETAIL.leading + 2
        top = PADDING
        if self.folding.is_leaf(key):
            top = round(height * (OVAL - 1) / 2) + 1
            width, height = round(width * OVAL), height + 2 * top
            frame = f'<ellipse cy="{height / 2}" rx="{width / 2}" ry="{height / 2}" class="{self.frame_class(key)}"/>'
        else:
            width, height = round(width) + 2 * PADDING, height + top + 4
            frame = rect(-width / 2, 0, width, height, f'class="{self.frame_class(key)}"')
        words = HEADING.write(heading, 0, top) + DETAIL.write(details, 0, top + len(heading) * HEADING.leading + 1)
        return Body(frame + words, width, height)


def _counts(tree: Tree, node: int) -> list[str]:
    """The rows of each class, or else all the rows."""
    if not tree.is_classifier:
        return [count_text(tree.rows[node])]
    counts = (tree.stats if tree.sampled_rows is None else tree.sampled_rows)[node]
    present = [k for k in tree.class_order if counts[k] > 0]
    if len(present) > MAX_CLASSES_SHOWN:
        return [count_text(tree.rows[node])]
    texts = [tr("{subject}: {detail}", subject=class_text(tree, k), detail=rows_text(counts[k])) for k in present]
    return [line] if DETAIL.width(line := enumerated(texts)) <= TEXT_WIDTH else texts


def _scores(tree: Tree, node: int, test: Test) -> dict[str, float]:
    """The node's impurity and its split's score, under the names that the books give them."""
    criterion, impurity, children = tree.settings.criterion, tree.impurity.item(node), tree.children(node)
    measure = "gini" if criterion == "gini" else "entropy"
    figures = tree.objective.branch_columns(tree.summary.take([node]))
    own = {tr("Gini" if measure == "gini" else "entropy"): figures[measure].item()} if tree.is_classifier else {}
    is_ratio, stored = criterion.endswith("gain_ratio"), tree.routes.splits["score"].item(node)
    if had_gaps(test) and tree.settings.missing != "learned" and stored > 0 and not tree.is_chosen[node]:
        # The split was scored on the rows that have the value, which the children's counts no longer tell apart.
        if criterion == "gini" or not tree.is_classifier:
            return own | {tr("fall in Gini" if tree.is_classifier else "fall in loss per row"): stored}
        return own | {tr("gain ratio" if is_ratio else "gain"): stored}
    columns = tree.objective.split_columns(
        tree.summary.take(children), np.zeros(1, np.intp), tree.summary.take([node]), tree.mass.item(node)
    )
    found = {name: values.item() for name, values in columns.items()}
    if not tree.is_classifier:
        before = impurity * tree.mass.item(node)
        return {tr("loss before"): before, tr("loss after"): next(iter(found.values()))}
    if criterion == "gini":
        return own | {tr("Gini index"): found["gini_index"]}
    return own | {tr("gain"): found["gain"]} | ({tr("gain ratio"): found["gain_ratio"]} if is_ratio else {})


def _score_text(score: float) -> str:
    score = np.nan_to_num(score).item()
    return f"{score:.3f}" if 0.01 <= score < 10 else captions.grouped(estimate_text(score, digits=4))

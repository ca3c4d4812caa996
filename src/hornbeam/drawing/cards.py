"""Each node as a card, with the label of its edge above it. The picture and the page place the same cards."""

from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from hornbeam.data.table import Sample
from hornbeam.data.wording import count_text
from hornbeam.drawing import captions
from hornbeam.drawing.captions import TEXT_WIDTH
from hornbeam.drawing.colours import GREY, Palette
from hornbeam.drawing.distributions import Histogram, histograms
from hornbeam.drawing.folding import Folding, Shown
from hornbeam.drawing.layout import Box
from hornbeam.drawing.lettering import BODY, DETAIL, HEADING, SMALL, TICK
from hornbeam.drawing.marks import BAR_HEIGHT, HISTOGRAM_HEIGHT, class_bar, histogram_chart, rect, value_bar
from hornbeam.explain.text import summary_text
from hornbeam.tree.condition_text import condition_text, surrogates_text
from hornbeam.tree.conditions import Comparison, Condition

PADDING = 9
LABEL_WIDTH = 144
LEAST_WIDTH = 56
LEAST_WIDTH_WITH_HISTOGRAM = 132
LABEL_LIFT = 12  # of edge left visible between a label and its card
FOLD_HEIGHT = 26
MAX_EDGE_WIDTH = 36
LEAST_STRAND = 1.2


class Card(NamedTuple):
    """SVG around the middle of the card's top edge."""

    face: str
    fold: str  # drawn behind the face, while the card is folded
    box: Box  # while it is not
    edge_width: float  # 0 for a branch without rows
    strands: list[tuple[float, str]]  # of the edge: how far each runs from its middle, and its attributes


class Deck:
    """Makes the cards of one picture."""

    def __init__(
        self, folding: Folding, conditions: Mapping[int, Condition], palette: Palette, sample: Sample | None
    ) -> None:
        self.folding, self.tree, self.conditions, self.palette = folding, folding.tree, conditions, palette
        self.sample = sample

    def cards(self, shown: Shown) -> dict[int, Card]:
        inner = [key for key in shown if key >= 0 and not self.tree.is_leaf[key]]
        tests = {node: [self.conditions[child].test for child in self.tree.children(node)] for node in inner}
        charts = histograms(self.tree, self.sample, tests) if self.sample and inner else {}
        return {key: self._card(key, charts.get(key)) for key in shown}

    def heading(self, key: int) -> str:
        if key < 0:
            return f"{len(self.folding.children(key)):,} more branches"
        if self.tree.is_leaf[key]:
            return captions.outcome(self.tree, key)
        return captions.question(self.conditions[self.tree.children(key)[0]].test)

    def _card(self, key: int, histogram: Histogram | None) -> Card:
        rows = self.folding.rows(key)
        colour = self.palette.of_node(key) if key >= 0 else GREY
        folded = "" if self.folding.is_leaf(key) else f"+ {count_text(self.folding.n_leaves(key), 'leaf', 'leaves')}"
        content, width, height = self._content(key, histogram, SMALL.width(folded))
        frame = rect(-width / 2, 0, width, height, f'rx="7" class="frame{" empty" * (rows == 0)}"')
        if not folded and rows > 0:
            frame += rect(-width / 2, 0, width, height, f'rx="7" class="tint" fill="{colour}" stroke="{colour}"')
        label, label_width, above = self._label(key)
        face = self._tooltip(key) + label + frame + content + _badge(key, width)
        edge_width = (
            round(max(MAX_EDGE_WIDTH * rows / self.folding.rows(self.folding.root), LEAST_STRAND), 2) if rows else 0
        )
        box = Box(max(width, label_width), above, height)
        return Card(face, _fold(folded, width, height), box, edge_width, self._strands(key, colour, edge_width))

    def _strands(self, key: int, colour: str, width: float) -> list[tuple[float, str]]:
        """An edge has a strand for each class whose rows are enough to be seen."""
        if not width:
            return [(0, 'class="edge empty"')]
        by_colour: dict[str, float] = {}
        if key >= 0 and self.palette.classes:
            rows = zip(self.palette.classes, self.tree.stats[key].tolist(), strict=True)
            by_colour = {own: count for own, count in rows if count * width >= LEAST_STRAND * self.tree.weight[key]}
        by_colour = by_colour or {colour: 1.0}
        strands, left, look = [], -width / 2, "edge thin" if width < 3 else "edge"
        for own, count in by_colour.items():
            own_width = width * count / sum(by_colour.values())
            strands.append(
                (round(left + own_width / 2, 2), f'class="{look}" stroke="{own}" stroke-width="{own_width:.2f}"')
            )
            left += own_width
        return strands

    def _content(self, key: int, histogram: Histogram | None, least_width: float) -> tuple[str, float, float]:
        """What stands inside the frame, and the frame's width and height."""
        heading = HEADING.wrap(self.heading(key), TEXT_WIDTH, max_lines=8)
        details = [line for text in self._details(key) for line in DETAIL.wrap(text, TEXT_WIDTH, max_lines=3)]
        least_width = max(least_width, LEAST_WIDTH_WITH_HISTOGRAM if histogram else LEAST_WIDTH)
        width = round(max(HEADING.width(*heading), DETAIL.width(*details), least_width) + 0.5)
        content, y = HEADING.write(heading, 0, PADDING), PADDING + len(heading) * HEADING.leading + 4
        if histogram:
            content += histogram_chart(histogram, self.palette, key, width, y + 1)
            y += HISTOGRAM_HEIGHT + 1
        if key >= 0 and self.tree.weight[key] > 0:
            content += (class_bar if self.tree.is_classifier else value_bar)(self.palette, key, width, y)
            y += BAR_HEIGHT + 3
        content += DETAIL.write(details, 0, y)
        return content, width + 2 * PADDING, y + len(details) * DETAIL.leading + 5

    def _details(self, key: int) -> list[str]:
        if key < 0:
            return [count_text(self.folding.rows(key))]
        lines = captions.totals(self.tree, key)
        if (
            self.palette.is_by_class
            and not (self.palette.classes or self.tree.settings.class_weight)
            and self.tree.weight[key]
        ):
            lines.append(captions.runners_up(self.tree, key))
        return lines

    def _label(self, key: int) -> tuple[str, float, float]:
        """The answer that leads to a card, its width, and the height that it needs."""
        if key == self.folding.root:
            return "", 0, 8
        branches = [self.conditions[node] for node in (self.folding.children(key) if key < 0 else [key])]
        items = [item for branch in branches for item in captions.answers(branch.test)]
        # A threshold is never broken or cut short.
        room = max(LABEL_WIDTH, BODY.width(*items)) if isinstance(branches[0].test, Comparison) else LABEL_WIDTH
        answers = BODY.wrap_list(items, room, max_lines=3 if len(items) > 1 else 6)
        notes = SMALL.wrap(max(map(captions.if_missing, branches), key=len), room)
        width = round(max(BODY.width(*answers), SMALL.width(*notes)) + 12)
        height = len(answers) * BODY.leading + len(notes) * SMALL.leading + 3
        top = -LABEL_LIFT - height
        label = rect(-width / 2, top, width, height, 'rx="6" class="label"') + BODY.write(answers, 0, top + 1.5)
        return label + SMALL.write(notes, 0, top + len(answers) * BODY.leading), width, -top + 2

    def _tooltip(self, key: int) -> str:
        if key < 0:
            return ""
        lines = [f"[{key}] {summary_text(self.tree, key)}"]
        if key:
            lines += [condition_text(self.conditions[key], 100), surrogates_text(self.conditions[key], 10)]
        return "<title>" + escape("\n".join(filter(None, lines))) + "</title>"


def _badge(key: int, card_width: float) -> str:
    if key < 0:
        return ""
    width, left = max(TICK.width(str(key)) + 8, 15), 5 - card_width / 2
    return rect(left, -7, width, 14, 'rx="7" class="badge"') + TICK.write([str(key)], left + width / 2, -5.8)


def _fold(text: str, width: float, height: float) -> str:
    """The edges of more cards under this one, and how many leaves they hold."""
    if not text:
        return ""
    sheets = [rect(4 * n - width / 2, 4 * n, width - 8 * n, height, 'rx="7" class="frame"') for n in (2, 1)]
    return "".join(sheets) + SMALL.write([text], 0, height + 10)


def box_of(card: Card, is_open: bool) -> Box:
    return card.box._replace(below=card.box.below + FOLD_HEIGHT) if card.fold and not is_open else card.box

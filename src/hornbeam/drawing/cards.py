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
from hornbeam.drawing.marks import BAR_HEIGHT, chart_width, histogram_chart, outcome_bar, rect
from hornbeam.explain.text import summary_text
from hornbeam.language import tr, tr_in
from hornbeam.tree.condition_text import condition_text, surrogates_text
from hornbeam.tree.conditions import Comparison, Condition, Test

PADDING = 9
LABEL_WIDTH = 144
LEAST_WIDTH = 56
LABEL_LIFT = 12  # of edge left visible between a label and its card
FOLD_HEIGHT = 26
MAX_EDGE_WIDTH = 36
LEAST_STRAND = 1.2


class Body(NamedTuple):
    """A card's frame with what stands inside it."""

    svg: str
    width: float
    height: float


class Card(NamedTuple):
    """SVG around the middle of the card's top edge."""

    face: str
    fold: str  # drawn behind the face, while the card is folded
    box: Box  # while it is not
    edge_width: float  # 0 for a plain line
    strands: list[tuple[float, str]]  # of the edge: how far each runs from its middle, and its attributes


class CardRenderer:
    """Makes the cards of one picture."""

    style = "colour"  # as `draw` and picture.css name it
    is_coloured = True  # or else it has no key, charts or curved edges either

    def __init__(
        self, folding: Folding, conditions: Mapping[int, Condition], palette: Palette, sample: Sample | None
    ) -> None:
        self.folding, self.tree, self.conditions, self.palette = folding, folding.tree, conditions, palette
        self.sample = sample

    def cards(self, shown: Shown) -> dict[int, Card]:
        charts = self.histograms(shown)
        return {key: self.card(key, charts.get(key)) for key in shown}

    def histograms(self, shown: Shown) -> dict[int, Histogram]:
        inner = [key for key in shown if key >= 0 and not self.tree.is_leaf[key]]
        tests = {node: [self.conditions[child].test for child in self.tree.children(node)] for node in inner}
        return histograms(self.tree, self.sample, tests) if self.sample and inner and self.is_coloured else {}

    def card(self, key: int, histogram: Histogram | None = None) -> Card:
        folded = self.fold_text(key)
        least_width = max(SMALL.width(folded), sum(TICK.width(text) + 10 for text in self._tags(key)) - PADDING)
        body, width, height = self._body(key, histogram, least_width)
        label, label_width, above = self._label(key)
        face = self._tooltip(key) + label + body + self.badges(key, width)
        return Card(face, _fold(folded, width, height), Box(max(width, label_width), above, height), *self._edge(key))

    def test_at(self, node: int) -> Test:
        return self.conditions[self.tree.children(node)[0]].test

    def heading(self, key: int) -> str:
        if key < 0:
            return tr("{count:,} more branches", count=len(self.folding.children(key)))
        return captions.outcome(self.tree, key) if self.tree.is_leaf[key] else captions.question(self.test_at(key))

    def details(self, key: int) -> list[str]:
        if key < 0:
            return [count_text(self.folding.rows(key))]
        lines = captions.totals(self.tree, key)
        if (
            self.palette.is_by_class
            and not (self.palette.classes or self.tree.settings.class_weight)
            and self.tree.weight[key]
        ):
            lines.append(captions.runners_up(self.tree, key))
        return lines + captions.test_lines(self.tree, key)

    def fold_text(self, key: int) -> str:
        return "" if self.folding.is_leaf(key) else f"+ {count_text(self.folding.n_leaves(key), 'leaf', 'leaves')}"

    def answer(self, key: int, width: float, max_lines: int) -> tuple[list[str], list[str]]:
        """The lines of the answer that leads to a card, and of the rows that go there without one."""
        if key == self.folding.root:
            return [], []
        branches = [self.conditions[node] for node in (self.folding.children(key) if key < 0 else [key])]
        items = [item for branch in branches for item in captions.answers(branch.test)]
        # A threshold is never broken or cut short.
        room = max(width, BODY.width(*items)) if isinstance(branches[0].test, Comparison) else width
        answers = BODY.wrap_list(items, room, max_lines if len(items) > 1 else 2 * max_lines)
        return answers, SMALL.wrap(max(map(captions.if_missing, branches), key=len), room)

    def frame_class(self, key: int) -> str:
        return "frame" + " empty" * (self.folding.rows(key) == 0) + " chosen" * self.is_chosen(key)

    def frame(self, key: int, width: float, height: float) -> str:
        frame = rect(-width / 2, 0, width, height, f'rx="7" class="{self.frame_class(key)}"')
        if not (self.is_coloured and self.folding.is_leaf(key) and self.folding.rows(key)):
            return frame
        colour, tint = self.palette.of_node(key), "tint" + " chosen" * self.is_chosen(key)
        return frame + rect(-width / 2, 0, width, height, f'rx="7" class="{tint}" fill="{colour}" stroke="{colour}"')

    def badges(self, key: int, card_width: float) -> str:
        """On the frame's top edge: the node's number on the left, and on the right whether a person chose it."""
        badges = ""
        for text, side in zip(self._tags(key), (-1, 1), strict=False):
            width = max(TICK.width(text) + 8, 15)
            x = side * (card_width / 2 - 5 - width / 2)
            badges += rect(x - width / 2, -7, width, 14, 'rx="7" class="badge"') + TICK.write([text], x, -5.8)
        return badges

    def is_chosen(self, key: int) -> bool:
        return key >= 0 and bool(self.tree.is_chosen[key])

    def _tags(self, key: int) -> list[str]:
        return [str(key)] * (key >= 0) + [tr_in("badge", "chosen")] * self.is_chosen(key)

    def _lines(self, key: int) -> tuple[list[str], list[str]]:
        details = [line for text in self.details(key) for line in DETAIL.wrap(text, TEXT_WIDTH, max_lines=3)]
        return HEADING.wrap(self.heading(key), TEXT_WIDTH, max_lines=8), details

    def _body(self, key: int, histogram: Histogram | None, least_width: float) -> Body:
        heading, details = self._lines(key)
        least_width = max(least_width, chart_width(histogram) if histogram else LEAST_WIDTH)
        width = round(max(HEADING.width(*heading), DETAIL.width(*details), least_width) + 0.5)
        content, y = HEADING.write(heading, 0, PADDING), PADDING + len(heading) * HEADING.leading + 4.0
        if histogram:
            chart, y = histogram_chart(histogram, self.palette, key, width, y)
            content += chart
        if key >= 0 and self.tree.weight[key] > 0:
            content += outcome_bar(self.palette, key, width, y)
            y += BAR_HEIGHT + 3
        width, height = width + 2 * PADDING, y + len(details) * DETAIL.leading + 5
        return Body(self.frame(key, width, height) + content + DETAIL.write(details, 0, y), width, height)

    def _edge(self, key: int) -> tuple[float, list[tuple[float, str]]]:
        """Its width, and a strand for each class whose rows are enough to be seen."""
        if not (rows := self.folding.rows(key)):
            return 0, [(0, 'class="edge empty"')]
        width = round(max(MAX_EDGE_WIDTH * rows / self.folding.rows(self.folding.root), LEAST_STRAND), 2)
        by_colour: dict[str, float] = {}
        if key >= 0 and self.palette.classes:
            counts = ((self.palette.classes[k], self.tree.stats.item(key, k)) for k in self.tree.class_order)
            by_colour = {own: count for own, count in counts if count * width >= LEAST_STRAND * self.tree.weight[key]}
        by_colour = by_colour or {self.palette.of_node(key) if key >= 0 else GREY: 1.0}
        strands, left, look = [], -width / 2, "edge thin" if width < 3 else "edge"
        for own, count in by_colour.items():
            own_width = width * count / sum(by_colour.values())
            strands.append(
                (round(left + own_width / 2, 2), f'class="{look}" stroke="{own}" stroke-width="{own_width:.2f}"')
            )
            left += own_width
        return width, strands

    def _label(self, key: int) -> tuple[str, float, float]:
        """The answer that leads to a card, its width, and the height that it needs."""
        answers, notes = self.answer(key, LABEL_WIDTH, max_lines=3)
        if not answers:
            return "", 0, 8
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


def _fold(text: str, width: float, height: float) -> str:
    """The edges of more cards under this one, and how many leaves they hold."""
    if not text:
        return ""
    sheets = [rect(4 * n - width / 2, 4 * n, width - 8 * n, height, 'rx="7" class="frame"') for n in (2, 1)]
    return "".join(sheets) + SMALL.write([text], 0, height + 10)


def box_of(card: Card, is_open: bool) -> Box:
    return card.box._replace(below=card.box.below + FOLD_HEIGHT) if card.fold and not is_open else card.box

"""Each node as a card, with the label of its edge above it. The picture and the page place the same cards."""

from html import escape
from typing import NamedTuple

from hornbeam.data.table import Sample
from hornbeam.data.wording import count_text
from hornbeam.drawing import captions
from hornbeam.drawing.captions import TEXT_WIDTH
from hornbeam.drawing.colours import GREY, Palette
from hornbeam.drawing.distributions import Histogram, histograms
from hornbeam.drawing.folding import Folding, Shown, node_of
from hornbeam.drawing.layout import Box
from hornbeam.drawing.lettering import BODY, DETAIL, HEADING, SMALL, TICK
from hornbeam.drawing.marks import BAR_HEIGHT, chart_width, histogram_chart, outcome_bar, rect
from hornbeam.explain.text import summary_text
from hornbeam.language import tr, tr_in
from hornbeam.tree.condition_text import condition_text, surrogates_text
from hornbeam.tree.conditions import Comparison, Test, branch_conditions

PADDING = 9
LABEL_WIDTH = 144
LEAST_WIDTH = 56
LABEL_LIFT = 12  # of edge left visible between a label and its card
FOLD_HEIGHT = 26
MAX_EDGE_WIDTH = 36
LEAST_STRAND = 1.2


class CardText(NamedTuple):
    """All that a card says, before it is wrapped. Each look of the card sets it in its own way."""

    heading: str
    details: list[str]
    answers: list[str]  # on the edge that leads to it
    are_bounds: bool  # whether the answers are, which are never broken or cut short
    if_missing: str  # the rows that come without an answer
    tags: list[str]  # its number, and whether a person chose it
    folded: str  # how many leaves it hides while it is folded
    summary: str  # its figures on one line

    def answer_lines(self, width: float, max_lines: int) -> tuple[list[str], list[str]]:
        """Of the `answers`, and of `if_missing`."""
        room = max(width, BODY.width(*self.answers)) if self.are_bounds else width
        answers = BODY.wrap_list(self.answers, room, max_lines if len(self.answers) > 1 else 2 * max_lines)
        return answers, SMALL.wrap(self.if_missing, room)

    def inner_lines(self) -> tuple[list[str], list[str]]:
        """Of the `heading`, and of the `details`."""
        details = [line for text in self.details for line in DETAIL.wrap(text, TEXT_WIDTH, max_lines=3)]
        return HEADING.wrap(self.heading, TEXT_WIDTH, max_lines=8), details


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


class Edge(NamedTuple):
    width: float  # 0 for a plain line
    strands: list[tuple[float, str]]  # how far each runs from the middle, and its attributes


class CardRenderer:
    """Makes the cards of one picture."""

    style = "colour"  # as `draw` and picture.css name it
    is_coloured = True  # or else it has no key, charts or curved edges either

    def __init__(self, folding: Folding, shown: Shown, sample: Sample | None) -> None:
        """The colours span the `shown` cards, and the histograms are of the `sample`."""
        self.folding, self.tree, self.sample = folding, folding.tree, sample
        self.conditions, self.palette = branch_conditions(self.tree), Palette(self.tree, list(map(node_of, shown)))

    def cards(self, shown: Shown) -> dict[int, Card]:
        charts = self.histograms(shown)
        return {key: self.card(key, self.text(key), charts.get(key)) for key in shown}

    def histograms(self, shown: Shown) -> dict[int, Histogram]:
        inner = [key for key in shown if key >= 0 and not self.folding.is_leaf(key)]
        if not (self.sample and inner and self.is_coloured):
            return {}
        tests = {node: [self.conditions[child].test for child in self.tree.children(node)] for node in inner}
        return histograms(self.tree, self.sample, tests)

    def text(self, key: int) -> CardText:
        folding = self.folding
        branches = [] if key == folding.root else [self.conditions[node] for node in folding.nodes(key)]
        if key < 0:
            heading, summary = tr("{count:,} more branches", count=len(branches)), count_text(folding.rows(key))
            details, tags = [summary], []
        else:
            heading, details, summary = self._heading(key), self._details(key), summary_text(self.tree, key)
            tags = [str(key), tr_in("badge", "chosen")] if self.is_chosen(key) else [str(key)]
        return CardText(
            heading,
            details,
            answers=[answer for branch in branches for answer in captions.answers(branch.test)],
            are_bounds=bool(branches) and isinstance(branches[0].test, Comparison),
            if_missing=max(map(captions.if_missing, branches), key=len, default=""),
            tags=tags,
            folded="" if folding.is_leaf(key) else f"+ {count_text(folding.n_leaves(key), 'leaf', 'leaves')}",
            summary=summary,
        )

    def card(self, key: int, text: CardText, histogram: Histogram | None = None) -> Card:
        least_width = max(SMALL.width(text.folded), sum(TICK.width(tag) + 10 for tag in text.tags) - PADDING)
        body, width, height = self._body(key, text, histogram, least_width)
        label, label_width, above = _label(text)
        face = self._tooltip(key, text) + label + body + badges(text, width)
        box = Box(max(width, label_width), above, height)
        return Card(face, _fold(text.folded, width, height), box)

    def test_at(self, node: int) -> Test:
        return self.conditions[self.tree.children(node)[0]].test

    def frame_class(self, key: int) -> str:
        return "frame" + " empty" * (self.folding.rows(key) == 0) + " chosen" * self.is_chosen(key)

    def frame(self, key: int, width: float, height: float) -> str:
        frame = rect(-width / 2, 0, width, height, f'rx="7" class="{self.frame_class(key)}"')
        if not (self.is_coloured and self.folding.is_leaf(key) and self.folding.rows(key)):
            return frame
        colour, tint = self.palette.of_node(key), "tint" + " chosen" * self.is_chosen(key)
        return frame + rect(-width / 2, 0, width, height, f'rx="7" class="{tint}" fill="{colour}" stroke="{colour}"')

    def is_chosen(self, key: int) -> bool:
        return key >= 0 and self.tree.is_chosen.item(key)

    def _heading(self, node: int) -> str:
        is_leaf = self.folding.is_leaf(node)
        return captions.outcome(self.tree, node) if is_leaf else captions.question(self.test_at(node))

    def _details(self, node: int) -> list[str]:
        lines = captions.totals(self.tree, node)
        lacks_colours = self.palette.is_by_class and not self.palette.classes
        if lacks_colours and not self.tree.settings.class_weight and self.folding.rows(node):
            lines.append(captions.runners_up(self.tree, node))
        return lines + captions.test_lines(self.tree, node)

    def _body(self, key: int, text: CardText, histogram: Histogram | None, least_width: float) -> Body:
        heading, details = text.inner_lines()
        least_width = max(least_width, chart_width(histogram) if histogram else LEAST_WIDTH)
        width = round(max(HEADING.width(*heading), DETAIL.width(*details), least_width) + 0.5)
        content, y = HEADING.write(heading, 0, PADDING), PADDING + len(heading) * HEADING.leading + 4.0
        if histogram:
            chart, y = histogram_chart(histogram, self.palette, key, width, y)
            content += chart
        if key >= 0 and self.folding.rows(key):
            content += outcome_bar(self.palette, key, width, y)
            y += BAR_HEIGHT + 3
        width, height = width + 2 * PADDING, y + len(details) * DETAIL.leading + 5
        return Body(self.frame(key, width, height) + content + DETAIL.write(details, 0, y), width, height)

    def edge(self, key: int) -> Edge:
        """That leads to the card, with a strand for each class whose rows are enough to be seen."""
        if not (rows := self.folding.rows(key)):
            return Edge(0, [(0, 'class="edge empty"')])
        width = round(max(MAX_EDGE_WIDTH * rows / self.folding.rows(self.folding.root), LEAST_STRAND), 2)
        by_colour: dict[str, float] = {}
        if key >= 0 and self.palette.classes:
            least = LEAST_STRAND * self.tree.weight.item(key)
            counts = ((self.palette.classes[k], self.tree.stats.item(key, k)) for k in self.tree.class_order)
            by_colour = {own: count for own, count in counts if count * width >= least}
        by_colour = by_colour or {self.palette.of_node(key) if key >= 0 else GREY: 1.0}
        strands, left, look = [], -width / 2, "edge thin" if width < 3 else "edge"
        total = sum(by_colour.values())
        for own, count in by_colour.items():
            own_width = width * count / total
            strands.append(
                (round(left + own_width / 2, 2), f'class="{look}" stroke="{own}" stroke-width="{own_width:.2f}"')
            )
            left += own_width
        return Edge(width, strands)

    def _tooltip(self, key: int, text: CardText) -> str:
        if key < 0:
            return ""
        lines = [f"[{key}] {text.summary}"]
        if key:
            condition = self.conditions[key]
            lines += [condition_text(condition, 100), surrogates_text(condition, 10)]
        return "<title>" + escape("\n".join(filter(None, lines))) + "</title>"


def badges(text: CardText, card_width: float) -> str:
    """On the frame's top edge: the first tag on the left, and any second on the right."""
    svg = ""
    for tag, side in zip(text.tags, (-1, 1), strict=False):
        width = max(TICK.width(tag) + 8, 15)
        x = side * (card_width / 2 - 5 - width / 2)
        svg += rect(x - width / 2, -7, width, 14, 'rx="7" class="badge"') + TICK.write([tag], x, -5.8)
    return svg


def _label(text: CardText) -> tuple[str, float, float]:
    """The answer that leads to a card, its width, and the height that it needs."""
    answers, notes = text.answer_lines(LABEL_WIDTH, max_lines=3)
    if not answers:
        return "", 0, 8
    width = round(max(BODY.width(*answers), SMALL.width(*notes)) + 12)
    height = len(answers) * BODY.leading + len(notes) * SMALL.leading + 3
    top = -LABEL_LIFT - height
    label = rect(-width / 2, top, width, height, 'rx="6" class="label"') + BODY.write(answers, 0, top + 1.5)
    return label + SMALL.write(notes, 0, top + len(answers) * BODY.leading), width, -top + 2


def _fold(text: str, width: float, height: float) -> str:
    """The edges of more cards under this one, and how many leaves they hold."""
    if not text:
        return ""
    sheets = [rect(4 * n - width / 2, 4 * n, width - 8 * n, height, 'rx="7" class="frame"') for n in (2, 1)]
    return "".join(sheets) + SMALL.write([text], 0, height + 10)


def box_of(card: Card, is_open: bool) -> Box:
    return card.box._replace(below=card.box.below + FOLD_HEIGHT) if card.fold and not is_open else card.box

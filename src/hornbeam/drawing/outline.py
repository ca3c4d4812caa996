"""Each node as one wide, low card, for the page's indented outline: a tree that needs no room sideways."""

from hornbeam.drawing.cards import PADDING, Card, CardRenderer, CardText, badges
from hornbeam.drawing.layout import Box
from hornbeam.drawing.lettering import BODY, DETAIL, HEADING, SMALL
from hornbeam.drawing.marks import outcome_bar

WIDTH = 320
SIDE_WIDTH = 70  # on the right, for the bar and the count of folded leaves


def outline_card(renderer: CardRenderer, key: int, text: CardText) -> Card:
    """The answer that leads to the node stands inside its frame."""
    left, side, room = PADDING - WIDTH / 2, (WIDTH - SIDE_WIDTH) / 2 - PADDING, WIDTH - 2 * PADDING
    answers, notes = text.answer_lines(room - SIDE_WIDTH, max_lines=2)
    details = text.details[: None if renderer.tree.event is None else 2]
    blocks = [
        (BODY, answers),
        (SMALL, notes),
        (HEADING, HEADING.wrap(text.heading, room - SIDE_WIDTH, max_lines=8)),
        (DETAIL, DETAIL.wrap(" · ".join(filter(None, details)), room if answers else room - SIDE_WIDTH, max_lines=3)),
    ]
    content, y = "", 7.0
    for style, lines in blocks:
        content += style.write(lines, left, y, "start")
        y += len(lines) * style.leading
    if renderer.is_coloured and key >= 0 and renderer.folding.rows(key):
        bar = outcome_bar(renderer.palette, key, SIDE_WIDTH - 8, 11 + SMALL.leading)
        content += f'<g transform="translate({side + 4})">{bar}</g>'
    face = renderer.frame(key, WIDTH, y + 4) + content + badges(text, WIDTH)
    fold = SMALL.write([text.folded] if text.folded else [], -left, 6, "end")
    return Card(face, fold, Box(WIDTH, 8, y + 4))

"""A whole picture as SVG: the title and key, the cards and edges, and the footnotes."""

import math
from html import escape
from importlib import resources

from hornbeam.algorithms import ALGORITHMS
from hornbeam.data.wording import count_text, printable, rows_text, share_text
from hornbeam.drawing.captions import value_text
from hornbeam.drawing.cards import Card, CardRenderer, box_of
from hornbeam.drawing.colours import BLUE, EVENT, GREY
from hornbeam.drawing.folding import Folding, Shown
from hornbeam.drawing.guide import event_in_full
from hornbeam.drawing.layout import Layout, arrange, edge_path
from hornbeam.drawing.lettering import BODY, DETAIL, TITLE
from hornbeam.drawing.marks import rect
from hornbeam.explain.notes import exposure_note, tree_notes
from hornbeam.explain.text import class_text, event_name
from hornbeam.language import marked, tr
from hornbeam.tree.conditions import had_gaps
from hornbeam.tree.tree import Tree

MARGIN = 20
LEAST_WIDTH = 340
SURROGATE_NOTE = marked(
    "Edges name the first column that stands in for a missing value. If that is missing too, others follow."
)


def asset(name: str, package: str = "hornbeam.drawing") -> str:
    return resources.files(package).joinpath("assets", name).read_text(encoding="utf-8")


def picture(renderer: CardRenderer, shown: Shown) -> tuple[str, int, int]:
    """The SVG, with its width and height."""
    cards = renderer.cards(shown)
    layout = arrange(shown, {key: box_of(card, bool(shown[key])) for key, card in cards.items()})
    inner = max(layout.width, LEAST_WIDTH)
    head, top = _head(renderer, inner)
    notes = [folding_note(renderer.folding, shown), *footnotes(renderer, shown)]
    lines = [line for note in notes for line in DETAIL.wrap(note, inner)]
    bottom = top + layout.height + 14 * bool(lines)
    width, height = round(inner + 2 * MARGIN), round(bottom + len(lines) * DETAIL.leading + MARGIN)
    faces = (
        f'<g class="card" data-key="{key}" transform="translate({x:.1f} {y:.1f})">'
        f"{'' if shown[key] else cards[key].fold}{cards[key].face}</g>"
        for key, (x, y, _) in layout.places.items()
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="hornbeam {renderer.style}" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" xml:space="preserve" '
        f'aria-label="{escape(f"{title(renderer.folding)}: {subtitle(renderer.folding)}")}">',
        f"<style>{asset('picture.css')}</style>",
        rect(0, 0, width, height, 'class="paper"') + head,
        f'<g transform="translate({MARGIN + (inner - layout.width) / 2:.1f} {top:.1f})">',
        *_edges(renderer, shown, cards, layout),
        *faces,
        "</g>" + DETAIL.write(lines, MARGIN, bottom, "start") + "</svg>\n",
    ]
    return "\n".join(parts), width, height


def title(folding: Folding) -> str:
    target = printable(folding.tree.schema.target)
    return tr("{target}, from node {node}", target=target, node=folding.root) if folding.root else target


def subtitle(folding: Folding) -> str:
    rows, leaves = folding.rows(folding.root), folding.n_leaves(folding.root)
    algorithm = ALGORITHMS[folding.tree.settings.algorithm].title
    return f"{algorithm} · {count_text(rows, 'training row', 'training rows')} · {count_text(leaves, 'leaf', 'leaves')}"


def colour_key(renderer: CardRenderer) -> list[tuple[str, str]]:
    """(colour, meaning) pairs."""
    tree, palette = renderer.tree, renderer.palette
    if not renderer.is_coloured:
        return []
    if not palette.is_by_class:
        texts = {value: _key_text(tree, value) for value in (palette.low, palette.middle, palette.high)}
        texts[palette.middle] = tr("{value} (all rows)", value=texts[palette.middle])
        scale = [(palette.of_value(value), text) for value, text in texts.items()]
        return scale if tree.event is None else [*scale, (EVENT, tr("{event}, in the bars", event=event_in_full(tree)))]
    if palette.classes:
        return [(palette.classes[k], class_text(tree, k)) for k in tree.class_order]
    own = tr("the node's predicted class" if tree.decision.has_costs else "the node's likeliest class")
    return [(BLUE, own), (GREY, tr("the other {count:,}", count=len(tree.classes) - 1))]


def _key_text(tree: Tree, value: float) -> str:
    if tree.event is None:
        return value_text(tree, value)
    is_weighted = tree.settings.class_weight or tree.has_sampling_weights
    return tr(
        "{event}: {rate} weighted" if is_weighted else "{event}: {rate}", event=event_name(tree), rate=share_text(value)
    )


def folding_note(folding: Folding, shown: Shown) -> str:
    folded = folding.folded(shown)
    if not folded:
        return ""
    hidden, heaviest = sum(map(folding.n_leaves, folded)), max(map(folding.rows, folded))
    stacks = count_text(len(folded), "stack", "stacks")
    sentence = marked("Folded: {leaves:,} leaves, in {stacks} of {rows} rows or fewer.")
    return tr(sentence, leaves=hidden, stacks=stacks, rows=rows_text(heaviest))


def footnotes(renderer: CardRenderer, shown: Shown) -> list[str]:
    conditions = [renderer.conditions[key] for key in shown if key > 0]
    surrogates = any(len(condition.tests) > 1 and had_gaps(condition.test) for condition in conditions)
    notes = tree_notes(renderer.tree) + [tr(SURROGATE_NOTE)] * surrogates
    if any(map(renderer.is_chosen, shown)):
        notes.append(tr("A card with a heavy frame was split, or made a leaf, by a person."))
    if note := exposure_note(renderer.tree):
        notes.append(note)
    sample = renderer.sample if renderer.is_coloured else None
    if sample and not math.isclose(sample.weights.sum() or len(sample), renderer.tree.weight[0]):
        sentence = marked("Histograms show the {rows} given. The other figures on the cards are from training.")
        notes.append(tr(sentence, rows=count_text(len(sample))))
    return notes


def _head(renderer: CardRenderer, width: float) -> tuple[str, float]:
    """The title and the key to the colours, and where they end."""
    head, y = "", MARGIN - 4.0
    for style, text in ((TITLE, title(renderer.folding)), (DETAIL, subtitle(renderer.folding))):
        lines = style.wrap(text, width)
        head += style.write(lines, MARGIN, y, "start")
        y += len(lines) * style.leading + 3
    x = 0.0
    for colour, meaning in colour_key(renderer):
        name = BODY.wrap(meaning, LEAST_WIDTH - 15, max_lines=1)
        if x + 15 + BODY.width(*name) > width:
            x, y = 0, y + BODY.leading + 2
        head += rect(MARGIN + x, y + 3, 10, 10, f'rx="2" fill="{colour}"') + BODY.write(
            name, MARGIN + x + 15, y, "start"
        )
        x += BODY.width(*name) + 28
    return head, y + BODY.leading * renderer.is_coloured + 8


def _edges(renderer: CardRenderer, shown: Shown, cards: dict[int, Card], layout: Layout) -> list[str]:
    """Edges leave a card side by side, so that the rows are seen to divide."""
    edges, paths = {key: renderer.edge(key) for key in shown}, []
    for key, children in shown.items():
        x, y, _ = layout.places[key]
        total = sum(edges[child].width for child in children)
        squeeze = min(1.0, 2 * edges[key].width / (total or 1))
        x -= squeeze * total / 2
        for child in children:
            width, strands = edges[child]
            start = x + squeeze * width / 2, y + cards[key].box.below
            for aside, style in strands:
                path = edge_path(*start, layout.places[child], aside, renderer.is_coloured)
                paths.append(f'<path {style} d="{path}"/>')
            x += squeeze * width
    return paths

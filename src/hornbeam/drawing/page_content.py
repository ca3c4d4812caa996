"""All that the page's scripts show and say of a tree, as `Page.load` takes it."""

from typing import Any

import numpy as np

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.drawing import guide, layout
from hornbeam.drawing.cards import FOLD_HEIGHT, CardRenderer
from hornbeam.drawing.distributions import Histogram
from hornbeam.drawing.folding import Shown, node_of
from hornbeam.drawing.outline import outline_card
from hornbeam.drawing.page_routing import MAX_CATEGORIES_SHOWN, routing_data
from hornbeam.drawing.page_tables import leaf_table_cells, split_table_cells
from hornbeam.drawing.private_splits import withheld_note
from hornbeam.drawing.svg import colour_key, footnotes, subtitle, title
from hornbeam.explain.rules import node_rules
from hornbeam.runtime.collector import without_collector
from hornbeam.tree.condition_text import question_text, surrogates_text

MAX_PAGE_LEAVES = 2_000  # lighter nodes stay folded, though rows are still routed through them
SPACING = {
    "sibling": layout.SIBLING_GAP,
    "level": layout.LEVEL_GAP,
    "perRun": layout.GAP_PER_RUN,
    "maxLevel": layout.MAX_LEVEL_GAP,
    "fold": FOLD_HEIGHT,
}


@without_collector()  # which would take a quarter of a large page's time
def page_data(
    renderer: CardRenderer, shown: Shown, rows: LabelledRows | None, held_out: Sample | None = None
) -> dict[str, Any]:
    """Split tables need the `rows`. Without them, the leaf table has the training figures, beside any of `held_out`."""
    tree, cards = renderer.tree, _cards_on_page(renderer, shown)
    rules, nodes = node_rules(tree), [key for key in cards if key >= 0]
    return _canvas_data(renderer, shown, cards, rules, split_table_cells(tree, rows, nodes) if rows else {}) | {
        "hasRows": rows is not None,
        "leafTable": leaf_table_cells(tree, renderer.sample if rows else None, rules, set(nodes), held_out),
        "model": routing_data(tree, renderer.conditions),
    }


def preview_data(renderer: CardRenderer, shown: Shown, least_rows: float) -> dict[str, Any]:
    """Enough to draw the tree while no card of fewer rows is open: no lighter cards, no tables and no routing."""
    cards = _cards_on_page(renderer, shown, least_rows)
    rules = node_rules(renderer.tree, np.isin(np.arange(renderer.tree.n_nodes), list(cards)))
    return _canvas_data(renderer, shown, cards, rules, {})


def _cards_on_page(renderer: CardRenderer, shown: Shown, least_rows: float = 0) -> Shown:
    most = renderer.folding.unfold(MAX_PAGE_LEAVES, bundles=True, least_rows=least_rows)
    return {key: shown.get(key) or most.get(key, []) for key in shown | most}


def _canvas_data(
    renderer: CardRenderer, shown: Shown, cards: Shown, rules: dict[int, str], split_tables: dict[int, Any]
) -> dict[str, Any]:
    tree, histograms = renderer.tree, renderer.histograms(cards)
    return {
        "title": title(renderer.folding),
        "subtitle": subtitle(renderer.folding),
        "key": colour_key(renderer),
        "style": renderer.style,
        "isCurved": renderer.is_coloured,
        "hasHistograms": bool(histograms),
        "cards": [
            _card(renderer, key, histograms.get(key))
            | {"children": children, "rule": rules[node_of(key)], "splits": split_tables.get(key)}
            for key, children in cards.items()
        ],
        "open": [key for key, children in shown.items() if children],
        "spacing": SPACING,
        "guide": {
            "line": guide.reading_line(tree),
            "purpose": guide.purpose_text(tree),
            "tips": guide.reading_tips(renderer),
            "score": guide.score_note(tree),
            "withheld": withheld_note(),
        },
        "edits": tree.edit_texts,
        "notes": footnotes(renderer, cards),
    }


def _card(renderer: CardRenderer, key: int, histogram: Histogram | None) -> dict[str, Any]:
    text, is_leaf = renderer.text(key), renderer.folding.is_leaf(key)
    lines = [text.summary]
    if key >= 0 and not is_leaf:
        first = renderer.conditions[renderer.tree.children(key)[0]]
        if surrogates := surrogates_text(first, MAX_CATEGORIES_SHOWN):
            lines.append(f"{question_text(first.test, MAX_CATEGORIES_SHOWN)}? {surrogates}")
    looks = {"cards": renderer.card(key, text), "outline": outline_card(renderer, key, text)}
    if histogram:
        looks["histograms"] = renderer.card(key, text, histogram)
    return {
        "key": key,
        "heading": text.heading,
        "lines": lines,
        "rows": renderer.folding.rows(key),
        "isLeaf": is_leaf,
        "isChosen": renderer.is_chosen(key),
        "looks": {
            name: {"face": face, "fold": fold, "box": box._asdict()} for name, (face, fold, box) in looks.items()
        },
        "edge": renderer.edge(key)._asdict(),
    }

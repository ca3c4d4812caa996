"""The HTML page: one offline file with the cards, the tables, the routing conditions and the script that shows them."""

import base64
import datetime as dt
import hashlib
import json
import re
from html import escape
from string import Template
from typing import Any

import numpy as np

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Feature
from hornbeam.data.spelling.labels import GAP, LabelTable
from hornbeam.data.spelling.regexes import NumberText
from hornbeam.data.table import Sample
from hornbeam.data.wording import category_text, count_text, printable
from hornbeam.drawing import captions, guide, layout
from hornbeam.drawing.cards import FOLD_HEIGHT, CardRenderer
from hornbeam.drawing.distributions import Histogram
from hornbeam.drawing.folding import Shown, node_of
from hornbeam.drawing.outline import outline_card
from hornbeam.drawing.page_tables import leaf_table_cells, split_table_cells
from hornbeam.drawing.private_splits import withheld_note
from hornbeam.drawing.svg import asset, colour_key, footnotes, subtitle, title
from hornbeam.explain.rules import node_rules
from hornbeam.explain.text import summary_text
from hornbeam.language import catalogue, spoken, tr_in
from hornbeam.tree.condition_text import question_text, surrogates_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test

MAX_PAGE_LEAVES = 2_000  # lighter nodes stay folded, though rows are still routed through them
MAX_CATEGORIES_SHOWN = 8
EXAMPLE_MOMENT = dt.datetime(2024, 3, 31, 14, 5, tzinfo=dt.UTC)
# Each after those that it imports.
MODULES = (
    "dom",
    "layout",
    "routing",
    "scene",
    "viewport",
    "canvas",
    "tables",
    "panel",
    "leaves",
    "row",
    "paper",
    "page",
)
MODULE_SYNTAX = re.compile(r"^import .*\n|^export ", re.MULTILINE)
WORDING = re.compile(r"\{\{(.+?)\}\}")  # in page.html
LANGUAGE_TAGS = {"en": "en", "zh": "zh-Hans"}


def page(renderer: CardRenderer, shown: Shown, rows: LabelledRows | None) -> str:
    """The page, which opens with as many of the `shown` cards as fit. The `rows` have all their columns."""
    data = script_value(page_data(renderer, shown, rows))
    return html_document(title(renderer.folding), f"const DATA = {data};\nconst page = new Page(DATA);")


def html_document(name: str, script: str, controls: str = "", styles: str = "") -> str:
    """The HTML, whose `script` follows the page's own modules. Only one with more `controls` may call its server."""
    # A file on disk cannot import, so the modules become one script.
    modules = (asset(f"{module}.js") for module in MODULES)
    script = "\n".join(['"use strict";', *(MODULE_SYNTAX.sub("", each) for each in (*modules, script))])
    return Template(translated(asset("page.html"), "page")).substitute(
        language=LANGUAGE_TAGS[spoken()],
        connect="'self'" if controls else "'none'",
        title=escape(name),
        styles=asset("picture.css") + asset("page.css") + styles,
        controls=controls,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def script_value(value: Any) -> str:
    """JSON without the only two sequences that can end or disguise a script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/").replace("<!", "<\\u0021")


def translated(html: str, context: str) -> str:
    return WORDING.sub(lambda words: escape(tr_in(context, words[1])), html)


def script_words(context: str) -> dict[str, str]:
    """As `speak` takes them, in dom.js."""
    return {text: words for (own, text), words in catalogue(spoken()).items() if own == context}


def page_data(
    renderer: CardRenderer, shown: Shown, rows: LabelledRows | None, held_out: Sample | None = None
) -> dict[str, Any]:
    """All that the scripts show and say, as `Page.load` takes it.

    Split tables need the `rows`. Without them, the leaf table has the training figures, beside any of `held_out`.
    """
    tree, sample = renderer.tree, renderer.sample if rows else None
    most = renderer.folding.unfold(MAX_PAGE_LEAVES, bundles=True)
    held = {key: shown.get(key) or most.get(key, []) for key in shown | most}
    histograms, rules = renderer.histograms(held), node_rules(tree)
    split_tables = split_table_cells(tree, rows, [key for key in held if key >= 0]) if rows else {}
    return {
        "words": script_words("page"),
        "title": title(renderer.folding),
        "subtitle": subtitle(renderer.folding),
        "key": colour_key(renderer),
        "style": renderer.style,
        "isCurved": renderer.is_coloured,
        "cards": [
            _card(renderer, key, histograms.get(key))
            | {"children": children, "rule": rules[node_of(key)], "splits": split_tables.get(key)}
            for key, children in held.items()
        ],
        "open": [key for key, children in shown.items() if children],
        "spacing": {
            "sibling": layout.SIBLING_GAP,
            "level": layout.LEVEL_GAP,
            "perRun": layout.GAP_PER_RUN,
            "maxLevel": layout.MAX_LEVEL_GAP,
            "fold": FOLD_HEIGHT,
        },
        "hasRows": sample is not None,
        "guide": _guide(renderer),
        "edits": tree.edit_texts,
        "notes": footnotes(renderer, held),
        "leafTable": leaf_table_cells(tree, sample, held, held_out),
        "model": _model(renderer),
    }


def _guide(renderer: CardRenderer) -> dict[str, Any]:
    return {
        "line": guide.reading_line(renderer.tree),
        "purpose": guide.purpose_text(renderer.tree),
        "tips": guide.reading_tips(renderer),
        "score": guide.score_note(renderer.tree),
        "withheld": withheld_note(),
    }


def _card(renderer: CardRenderer, key: int, histogram: Histogram | None) -> dict[str, Any]:
    tree, card = renderer.tree, renderer.card(key)
    lines = [summary_text(tree, key) if key >= 0 else count_text(renderer.folding.rows(key))]
    if key >= 0 and not tree.is_leaf[key]:
        first = renderer.conditions[tree.children(key)[0]]
        if surrogates := surrogates_text(first, MAX_CATEGORIES_SHOWN):
            lines.append(f"{question_text(first.test, MAX_CATEGORIES_SHOWN)}? {surrogates}")
    looks = {"cards": card, "outline": outline_card(renderer, key)}
    if histogram:
        looks["histograms"] = renderer.card(key, histogram)
    return {
        "key": key,
        "heading": renderer.heading(key),
        "lines": lines,
        "rows": renderer.folding.rows(key),
        "isLeaf": renderer.folding.is_leaf(key),
        "isChosen": renderer.is_chosen(key),
        "looks": {name: {"face": own.face, "fold": own.fold, "box": own.box._asdict()} for name, own in looks.items()},
        "edgeWidth": card.edge_width,
        "strands": card.strands,
    }


def _model(renderer: CardRenderer) -> dict[str, Any]:
    """All that routing.js needs to predict as the tree does."""
    tree, features = renderer.tree, renderer.tree.schema.features
    codes = {features[j].name: {c: code for code, c in enumerate(features[j].categories)} for j in tree.used_features}
    asked_first = tree.routes.splits["feature"][~tree.is_leaf].tolist() + sorted(tree.used_features)
    used = [features[j] for j in dict.fromkeys(asked_first) if j in tree.used_features]
    places = {feature.name: place for place, feature in enumerate(used)}

    def test_data(test: Test) -> dict[str, Any]:
        terms = [(places[feature.name], coefficient) for feature, coefficient in test.terms]
        data: dict[str, Any] = {"text": question_text(test, MAX_CATEGORIES_SHOWN), "terms": terms}
        if isinstance(test, Comparison):
            return data | {"bounds": dict(test.bounds)}
        if isinstance(test, Membership):
            return data | {"accepted": [codes[test.feature.name][c] for c in test.accepted]}
        return data | {"present": test.present}

    def node_data(node: int, condition: Condition | None) -> dict[str, Any]:
        data: dict[str, Any] = {"children": list(tree.children(node))}
        if condition:
            data["tests"] = list(map(test_data, condition.tests))
            data |= {"missingShare": condition.missing_share, "unlistedShare": condition.unlisted_share}
        if tree.is_leaf[node]:
            values = [(k, tree.values[node, k]) for k in np.flatnonzero(tree.values[node]).tolist()]
            data |= {"values": values, "prediction": captions.prediction(tree, node)}
        return data

    n_classes = len(tree.schema.classes or ())
    return {
        "target": printable(tree.schema.target),
        "classes": tree.schema.classes and list(map(category_text, tree.schema.classes)),
        "classOrder": tree.class_order,
        "event": tree.event,
        "decision": {"order": tree.decision.order(n_classes), "terms": tree.decision.terms(n_classes)},
        "scale": tree.scale,
        "features": list(map(_field, used)),
        "nodes": [node_data(node, renderer.conditions.get(node)) for node in range(tree.n_nodes)],
    }


def _field(feature: Feature) -> dict[str, Any]:
    """How the form reads a column, and an example of what to type."""
    spelling, text = feature.spelling, NumberText(feature.spelling)
    data = {"name": printable(feature.name), "kind": feature.kind}
    if feature.kind == "category":
        gap = LabelTable(feature).gap
        return data | {"categories": list(map(category_text, feature.categories)), "gap": None if gap == GAP else gap}
    if feature.kind == "date":
        example = EXAMPLE_MOMENT.strftime(spelling.formats[0] if spelling.formats else "%Y-%m-%d")
        return data | {"gaps": text.gap_words, "formats": spelling.formats, "example": example}
    digits = f"1{''.join(spelling.thousands[:1])}234{spelling.decimal}5"
    example = f"12{spelling.decimal}5%" if spelling.unit == "%" else spelling.unit + digits
    reading = {"pattern": text.pattern, "noise": text.noise, "decimal": spelling.decimal}
    return data | reading | {"gaps": [*text.gap_words, *text.gap_numbers], "example": example}

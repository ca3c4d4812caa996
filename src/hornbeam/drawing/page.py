"""The HTML page: one offline file with the cards, the tables, the routing conditions and the script that shows them."""

import base64
import hashlib
import re
from collections.abc import Iterable
from html import escape
from string import Template
from typing import Any

import msgspec

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.drawing.cards import CardRenderer
from hornbeam.drawing.folding import Shown
from hornbeam.drawing.page_content import page_data
from hornbeam.drawing.svg import asset, title
from hornbeam.language import catalogue, spoken, tr_in

# Each after those that it imports.
MODULES = "dom layout routing scene viewport canvas tables panel leaves row paper page"
MODULE_SYNTAX = re.compile(r"^import .*\n|^export ", re.MULTILINE)
WORDING = re.compile(r"\{\{(.+?)\}\}")  # in page.html
LANGUAGE_TAGS = {"en": "en", "zh": "zh-Hans"}


def page(renderer: CardRenderer, shown: Shown, rows: LabelledRows | None) -> str:
    """The page, which opens with as many of the `shown` cards as fit. The `rows` have all their columns."""
    data = _script_value(page_data(renderer, shown, rows))
    return html_document(title(renderer.folding), f"const DATA = {data};\nconst page = new Page(DATA);")


def html_document(
    name: str, script: str, kind: str = "page", more_modules: Iterable[str] = (), controls: str = "", styles: str = ""
) -> str:
    """The HTML, whose `script` follows the modules. Only a page with more `controls` may call its server.

    Their words stand in the catalogue under the page's `kind`.
    """
    # A file on disk cannot import, so the modules become one script.
    modules = (asset(f"{module}.js") for module in MODULES.split())
    code = MODULE_SYNTAX.sub("", "\n".join([*modules, *more_modules]))
    words = {text: own for (context, text), own in catalogue(spoken()).items() if context in ("page", kind)}
    script = f'"use strict";\n{code}\nspeak({_script_value(words)});\n{script}'
    return Template(_translated(asset("page.html"), "page")).substitute(
        language=LANGUAGE_TAGS[spoken()],
        connect="'self'" if controls else "'none'",
        title=escape(name),
        styles=asset("picture.css") + asset("page.css") + styles,
        controls=_translated(controls, kind),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def as_json(value: Any) -> bytes:
    """NumPy's numbers too."""
    return msgspec.json.encode(value, enc_hook=lambda number: number.item())


def _script_value(value: Any) -> str:
    """JSON without the only two sequences that can end or disguise a script element."""
    return as_json(value).decode().replace("</", "<\\/").replace("<!", "<\\u0021")


def _translated(html: str, context: str) -> str:
    return WORDING.sub(lambda words: escape(tr_in(context, words[1])), html)

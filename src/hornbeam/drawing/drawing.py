"""`draw`, and the drawing that it returns."""

import math
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from hornbeam.annotations import ModelOrPipeline
from hornbeam.checks import whole_number
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.drawing.cards import CardRenderer
from hornbeam.drawing.folding import Folding, Shown
from hornbeam.drawing.fonts import cjk_families
from hornbeam.drawing.svg import picture, subtitle, title
from hornbeam.drawing.textbook import TextbookRenderer
from hornbeam.errors import HornbeamError, check_choice, import_extra
from hornbeam.language import Lang, speaking
from hornbeam.runtime.atomic import replacing
from hornbeam.tree.reach import node_number
from hornbeam.tree.tree import Tree, tree_of

RENDERERS = {renderer.style: renderer for renderer in (CardRenderer, TextbookRenderer)}
MAX_LEAVES = 20
PNG_ZOOM = 2.0
MAX_PNG_SIDE = 32_000
MAX_PNG_PIXELS = 100_000_000


def draw(
    model: ModelOrPipeline,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    max_leaves: int | None = MAX_LEAVES,
    max_depth: int | None = None,
    node: int = 0,
    style: Literal["colour", "textbook"] = "colour",
    lang: Lang | None = None,
) -> "Drawing":
    """A picture of a fitted estimator's tree, or of a Tree. It shows itself in a notebook, and `save` writes it.

    With rows `X` and `y`, each question has a histogram of them. The lightest nodes are folded until at most
    `max_leaves` ends are left (None shows all), and so is everything more than `max_depth` levels below `node`, at
    which the picture starts. The "textbook" `style` is black and white, with each node's gain or Gini and no histogram.
    """
    tree = tree_of(model, in_pipeline=X is None)
    if (X is None) != (y is None) or (X is None and not (sample_weight is None and exposure is None)):
        raise HornbeamError("Pass X and y together, with any sample_weight or exposure, or none of them.")
    check_choice("style", style, RENDERERS)
    most_leaves = math.inf if max_leaves is None else whole_number("max_leaves", max_leaves, 2)
    most_levels = math.inf if max_depth is None else whole_number("max_depth", max_depth, 0)
    sample = None if X is None else tree.labelled(X, y, sample_weight, exposure)
    rows = None if X is None else LabelledRows(X, y, sample_weight, exposure)
    with speaking(lang) as spoken:
        return Drawing(
            *folded_view(tree, sample, node_number(tree, node), most_leaves, most_levels, style), rows, spoken
        )


def folded_view(
    tree: Tree,
    sample: Sample | None,
    root: int = 0,
    leaves: float = MAX_LEAVES,
    levels: float = math.inf,
    style: str = "colour",
) -> tuple[CardRenderer, Shown]:
    """A tree's cards, and those of them that are shown within so many leaves and levels."""
    folding = Folding(tree, root, leaves)
    shown = folding.unfold(leaves, levels)
    return RENDERERS[style](folding, shown, sample), shown


class Drawing:
    """A picture of a tree, as `draw` returns it."""

    def __init__(self, renderer: CardRenderer, shown: Shown, rows: LabelledRows | None, lang: Lang) -> None:
        self._renderer, self._shown, self._rows, self._lang = renderer, shown, rows, lang

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture in the format that the name ends in: .svg, .png or .html."""
        formats: dict[str, Callable[[], str | bytes]] = {
            ".svg": self.to_svg,
            ".png": self.to_png,
            ".html": self.to_html,
        }
        suffix = Path(path).suffix.lower()
        if suffix not in formats:
            raise HornbeamError(f"A picture's name must end in .svg, .png or .html, but it is {os.fspath(path)!r}.")
        content = formats[suffix]()
        with replacing(path) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def to_svg(self) -> str:
        return self._picture[0]

    def to_png(self) -> bytes:
        """The picture at twice its size, or less if it is very large. Needs the [plot] extra."""
        resvg = import_extra("resvg_py", "plot")
        svg, width, height = self._picture
        zoom = min(PNG_ZOOM, MAX_PNG_SIDE / max(width, height), math.sqrt(MAX_PNG_PIXELS / (width * height)))
        if zoom < 1:
            raise HornbeamError(
                f"At {width:,} × {height:,} pixels this picture is too large for a PNG. "
                "Save it as .svg or .html, or lower max_leaves."
            )
        cjk_families(svg)
        return bytes(resvg.svg_to_bytes(svg_string=svg, zoom=zoom))

    def to_html(self) -> str:
        """One offline page on which to explore the tree and try rows. It holds totals, and none of the rows given."""
        from hornbeam.drawing.page import page  # its split tables need the growing engine

        with speaking(self._lang):
            return page(self._renderer, self._shown, self._rows)

    @cached_property
    def _picture(self) -> tuple[str, int, int]:
        with speaking(self._lang):
            return picture(self._renderer, self._shown)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return (
            f"<Drawing of {title(self._renderer.folding)} ({subtitle(self._renderer.folding)}): call save('tree.svg')>"
        )

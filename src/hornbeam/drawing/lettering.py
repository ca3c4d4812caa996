"""Measuring, wrapping and writing text, with no font at hand."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from html import escape

from hornbeam.language import tr

# Widths in ems, rounded up from DejaVu Sans: it is the widest font that a viewer is likely to pick.
EMS = {
    0.33: " \u00a0',.IJijl·",
    0.42: "!()-/:;[\\]ftr|",
    0.56: '"*?L_`cksz',
    0.64: "$0123456789EFPSTYabdeghnopquvxy{}",
    0.72: "ABCKRVXZ",
    0.84: "#&+<=>DGHNOQU^w~≤≠±",
    1.0: "%@MWm…",
}
EMS_OF = {character: ems for ems, characters in EMS.items() for character in characters}
BOLD_STRETCH = 1.17
CJK = re.compile("[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\ufe30-\uffef\U00020000-\U0003ffff]")
# A line may end after a space, after punctuation in a name, inside camelCase, and between CJK characters.
BREAKS = re.compile(rf"(?<=[ _/])(?=[^ _/?])|(?<=[a-z])(?=[A-Z])|(?<=[a-z][-.])(?=\w)|(?<={CJK.pattern})(?=[\w“（])")


@dataclass(frozen=True)
class TextStyle:
    """A style of text. Its name is its class in picture.css, which gives the same size and weight."""

    name: str
    size: int
    bold: bool = False

    @cached_property
    def leading(self) -> int:
        return self.size + 4

    def width(self, *lines: str) -> float:
        """The most pixels that the longest line takes."""
        return self.size * _widest(lines, self.bold)

    def wrap(self, text: str, width: float, max_lines: int = 5) -> list[str]:
        """Lines no wider than `width`. An ellipsis stands for whatever is left after `max_lines`."""
        if self.width(text) <= width:
            return [text] if text else []
        lines = [""]
        for word in BREAKS.split(text):
            for piece in word if self.width(word.rstrip()) > width else [word]:
                if lines[-1] and self.width(lines[-1] + piece.rstrip()) > width:
                    if len(lines) == max_lines:
                        return [line.rstrip() for line in lines[:-1]] + [self._cut_short(lines[-1], width)]
                    lines.append("")
                lines[-1] += piece
        return [line.rstrip() for line in lines]

    def wrap_list(self, items: Sequence[str], width: float, max_lines: int) -> list[str]:
        """As many whole items as fit, with commas between them, and then a count of the rest."""
        lines: list[str] = []
        for n, item in enumerate(items):
            item += "," * (n + 1 < len(items))
            if lines and self.width(f"{lines[-1]} {item}") <= width:
                lines[-1] += f" {item}"
            elif len(lines) < max_lines or n + 1 == len(items):
                lines += self.wrap(item, width, max_lines)
            else:
                return [*lines, tr("and {count:,} more", count=len(items) - n)]
        return lines

    def _cut_short(self, line: str, width: float) -> str:
        while line and self.width(line + "…") > width:
            line = line[:-1]
        return line.rstrip() + "…"

    def write(self, lines: list[str], x: float, top: float, anchor: str = "middle") -> str:
        """SVG for lines of text, the first of which starts at `top`."""
        svg, y = "", top + self.size
        for line in lines:
            svg += _text_element(line, self.name, anchor, x, y)
            y += self.leading
        return svg


TITLE = TextStyle("title", 17, bold=True)
HEADING = TextStyle("heading", 13, bold=True)
BODY = TextStyle("body", 12)
DETAIL = TextStyle("detail", 11)
SMALL = TextStyle("small", 10)
TICK = TextStyle("tick", 9)


# A large tree's cards repeat a few lines many times.
@lru_cache(maxsize=1 << 14)
def _text_element(line: str, style: str, anchor: str, x: float, y: float) -> str:
    style += " cjk" * bool(CJK.search(line))
    return f'<text class="{style}" text-anchor="{anchor}" x="{x:z.1f}" y="{y:z.1f}">{escape(line)}</text>'


@lru_cache(maxsize=1 << 14)
def _widest(lines: tuple[str, ...], bold: bool) -> float:
    return max((_ems(line, bold) for line in lines), default=0.0)


@lru_cache(maxsize=1 << 14)
def _ems(text: str, bold: bool) -> float:
    stretch = BOLD_STRETCH if bold else 1.0
    return sum(1.0 if CJK.match(c) else stretch * (EMS_OF.get(c) or _rare_ems(c)) for c in text)


def _rare_ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    unaccented = unicodedata.normalize("NFD", character)[0]
    return EMS_OF.get(unaccented) or (0.8 if character.islower() else 1.0 if character.isalpha() else 1.3)

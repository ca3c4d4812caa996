"""The working as a LaTeX document, for XeLaTeX. One that has Chinese in it needs ctex."""

import re
import unicodedata

from rich.cells import cell_len

from hornbeam.solution.document import Block, Heading, Manuscript, Outline, Tabular
from hornbeam.solution.formula import Expression, Symbol
from hornbeam.solution.writers.as_text import cell_texts
from hornbeam.solution.writers.notation import Notation

# Signs that TeX's text fonts lack, as math has them.
MATH_SIGNS = {
    "α": r"\alpha", "χ": r"\chi", "ε": r"\varepsilon", "₁": "_1", "₂": "_2", "ₖ": "_k", "ᵢ": "_i", "ᵛ": "^v",
    "ρ": r"\rho", "π": r"\pi", "Δ": r"\Delta", "Σ": r"\sum", "→": r"\to",
    "∈": r"\in", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "·": r"\cdot", "−": "-", "′": "'",
}  # fmt: skip
ESCAPES = (
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "-": "-{}", '"': r"\textquotedbl{}", "'": r"\textquotesingle{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", ",": ",{}"}
    | {sign: f"${command}$" for sign, command in MATH_SIGNS.items()}
)
SIGNS = {"*": r" \cdot ", ",": ", ", "negative": "-", "<": " < ", ">": " > "}
SECTIONS = {2: "section", 3: "subsection", 4: "subsubsection"}
WRAPPED_LETTERS = 36  # a wider column of text wraps
CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f]")
OPENING = r"""% !TEX program = xelatex
\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,graphicx,fontspec}
"""
DEFINITIONS = r"""\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
\newcolumntype{L}{>{\raggedright\arraybackslash}p{17em}}
% A formula that may break at its signs, a line of a tree, and a table that shrinks to fit the page.
\newcommand{\hanging}[2]{{\raggedright\leftskip=#1\noindent\hspace*{-2em}#2\par}}
\newcommand{\step}[1]{\hanging{4em}{\lineskiplimit=4pt\lineskip=4pt$\displaystyle #1$}}
\newcommand{\branch}[2]{{\parskip=0pt\hanging{\dimexpr 4em+1.5em*#1\relax}{#2}}}
\newcommand{\fitted}[1]{\smallskip\hspace*{2em}%
  \resizebox{\ifdim\width>0.95\linewidth 0.95\linewidth\else\width\fi}{!}{\small #1}\par\smallskip}
\begin{document}"""


class LatexNotation(Notation):
    def number(self, text: str) -> str:
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else text.replace("inf", r"\infty")

    def symbol(self, symbol: Symbol) -> str:
        stem = symbol.name.removesuffix("′")
        text = rf"\tilde{{{_letters(stem)}}}" if symbol.has_tilde else _letters(stem)
        scripts = (f"{mark}{{{_letters(own)}}}" for mark, own in (("_", symbol.sub), ("^", symbol.sup)) if own)
        return text + "'" * (stem != symbol.name) + "".join(scripts)

    def name(self, text: str) -> str:
        """An underscore stands outside the text, where every math engine escapes it alike."""
        return r"\_".join(rf"\text{{{part}}}" for part in text.split("_"))

    def sign(self, sign: str) -> str:
        return SIGNS.get(sign, f" {sign} ")

    def brackets(self, inner: str, pair: str, is_tall: bool) -> str:
        """Of a fixed size, since a line cannot break within those that stretch."""
        left, right = (r"\lvert ", r"\rvert ") if pair == "||" else tuple(pair)
        return rf"\Bigl{left}{inner}\Bigr{right}" if is_tall else left + inner + right

    def fraction(self, part: str, whole: str) -> str:
        return rf"\frac{{{part}}}{{{whole}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{{{exponent}}}"

    def root(self, inner: str) -> str:
        return rf"\sqrt{{{inner}}}"

    def prefix(self, function: Symbol) -> str:
        return self.symbol(function) + " "


LATEX = LatexNotation()


def as_latex(document: Manuscript) -> str:
    blocks = [_block(block, document.digits) for block in document.blocks]
    body = "\n\n".join([rf"\begin{{center}}\LARGE {_escaped(document.title)}\end{{center}}", *blocks])
    fonts = "\\usepackage[scheme=plain]{ctex}\n" if CHINESE.search(body) else ""
    if GREEK_OR_CYRILLIC.search(body):
        fonts += "\\IfFontExistsTF{DejaVu Serif}{\\setmainfont{DejaVu Serif}}{}\n"
    return f"{OPENING}{fonts}{DEFINITIONS}\n\n{body}\n\n\\end{{document}}\n"


def _block(block: Block, digits: int) -> str:
    match block:
        case str():
            return _escaped(block)
        case Heading(level, text):
            return rf"\{SECTIONS[level]}*{{{_escaped(text)}}}"
        case Tabular():
            return _table(block, digits)
        case Outline(lines):
            return "\\smallskip\n" + "\n".join(rf"\branch{{{depth}}}{{{_escaped(text)}}}" for depth, text in lines)
    return rf"\step{{{LATEX.line(block, digits)}}}"


def _table(table: Tabular, digits: int) -> str:
    def cell(content: str | Expression) -> str:
        return _escaped(content) if isinstance(content, str) else f"${LATEX.write(content, digits)}$"

    header, *rows = (" & ".join(map(cell, line)) + r" \\" for line in table.lines())
    lines = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\fitted{{\begin{{tabular}}{{{_columns(table, digits)}}}", *lines, r"\end{tabular}}"])


def _columns(table: Tabular, digits: int) -> str:
    widths = (max(map(cell_len, column)) for column in zip(*cell_texts(table, digits), strict=True))
    kinds = zip(widths, table.is_numeric, strict=True)
    return "".join("r" if is_numeric else "l" if width <= WRAPPED_LETTERS else "L" for width, is_numeric in kinds)


def _letters(text: str) -> str:
    if text in ("log", "ln"):
        return "\\" + text
    if text[0] in MATH_SIGNS:
        return MATH_SIGNS[text[0]] + (" " + _letters(text[1:]) if text[1:] else "")
    return text if len(text) == 1 or text.isdigit() else r"\mathrm{" + text.replace("_", r"\_") + "}"


def _escaped(text: str) -> str:
    """The empty groups that keep TeX from joining dashes and commas stay only where it would."""
    escaped = unicodedata.normalize("NFC", text).translate(str.maketrans(ESCAPES))
    escaped = escaped.replace("D\N{COMBINING TILDE}", r"$\tilde{D}$")
    return re.sub(r"([-,])\{\}(?!\1)", r"\1", escaped)

"""The blocks that a working is made of. Any text in them is plain, and each writer escapes it for its format."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hornbeam.language import Lang
from hornbeam.solution.formula import Equation, Expression, Figure, Inequality

Cell = str | float | Expression  # NaN is an empty cell
Figures = list[tuple[Cell, Any]]  # columns of a table, each with its heading


class Heading(NamedTuple):
    level: int  # 1 for the title
    text: str


class Tabular(NamedTuple):
    """A table."""

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, columns: Figures) -> "Tabular":
        header, cells = zip(*columns, strict=True)
        return cls(header, list(zip(*cells, strict=True)))

    @property
    def is_numeric(self) -> list[bool]:
        return [not any(isinstance(cell, str) for cell in column) for column in zip(*self.rows, strict=True)]

    def lines(self) -> list[list[str | Expression]]:
        """The header, and then the rows."""
        return [list(map(_shown, line)) for line in (self.header, *self.rows)]


class Outline(NamedTuple):
    """A tree, a line a node."""

    lines: Sequence[tuple[int, str]]  # each with its depth


Formula = Equation | Inequality
Block = Heading | str | Formula | Tabular | Outline  # a text is a paragraph
Blocks = Iterator[Block]


class Manuscript(NamedTuple):
    title: str
    blocks: list[Block]
    lang: Lang
    digits: int


def _shown(cell: Cell) -> str | Expression:
    return cell if isinstance(cell, str | Expression) else Figure(float(cell)) if cell == cell else ""

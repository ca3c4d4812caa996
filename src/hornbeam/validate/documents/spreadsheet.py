"""A document as an Excel workbook: a sheet for each chapter, with number formats, frozen headers and fitted widths."""

import io
import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from rich.cells import cell_len

from hornbeam.errors import HornbeamError
from hornbeam.files.output.writing import CELL_CHARACTERS, check_sheet_size, write_text
from hornbeam.language import tr
from hornbeam.validate.documents.content import (
    COLOURS,
    GUIDE_COLOUR,
    Chapter,
    Chart,
    Facts,
    FigureTable,
    Listing,
    Notes,
    Picture,
    ShownColumn,
)

PIECE = CELL_CHARACTERS // 2  # Excel counts some characters twice
# In characters, and then in points and pixels.
USUAL_WIDTH, HEADING_WIDTH, WIDEST, PROSE_WIDTH = 9, 12, 100, 110
LINE_POINTS, TALLEST_POINTS, LINE_PIXELS = 15, 409, 20
CHART_SIZE = {"width": 620, "height": 440}
# More systems have Arial than Calibri, and a wider stand-in stretches the picture.
FONT = {"font_name": "Arial", "font_size": 10}
TITLE = {"bold": True, "font_size": 15}
SUBTITLE = {"bold": True, "font_size": 12}
HEADER = {"bold": True, "bg_color": "#e8edf3", "bottom": 1, "text_wrap": True, "valign": "bottom"}
TOTAL = {"bold": True, "top": 1}


def to_workbook(title: str, chapters: Sequence[Chapter]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_format_properties": FONT}) as book:
        formats: dict[tuple[Any, ...], Any] = {}
        sheets = [SheetWriter(book, formats, chapter) for chapter in chapters]
        for sheet, heading in zip(sheets, [title, *(chapter.title for chapter in chapters[1:])], strict=True):
            sheet.write(heading)
    return buffer.getvalue()


class SheetWriter:
    """Writes a chapter's blocks one below another."""

    def __init__(self, book: Any, formats: dict[tuple[Any, ...], Any], chapter: Chapter) -> None:
        self.book, self.formats, self.blocks = book, formats, chapter.blocks
        self.sheet, self.row = book.add_worksheet(chapter.title), 0
        self.grids = {place: block.shown() for place, block in enumerate(self.blocks) if isinstance(block, FigureTable)}
        self.widths: dict[int, int] = {}
        labels = [cell_len(label) + 2 for block in self.blocks if isinstance(block, Facts) for label, _ in block.pairs]
        for place, width in (each for grid in self.grids.values() for each in enumerate(map(_width, grid))):
            self.widths[place] = max(self.widths.get(place, 0), width)
        if labels:
            self.widths[0] = min(max(self.widths.get(0, 0), *labels), WIDEST)

    def write(self, title: str) -> None:
        self.sheet.hide_gridlines(2)
        is_drawn = any(isinstance(block, Chart | Picture) for block in self.blocks)  # which no page break may cut
        self.sheet.fit_to_pages(1, int(is_drawn))
        if not isinstance(next(iter(self.blocks), None), Chart):
            self.sheet.set_landscape()
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for place, width in self.widths.items():
            self.sheet.set_column(place, place, width)
        self._line(title, TITLE)
        for place, block in enumerate(self.blocks):
            self.row += 1
            if block.title and not isinstance(block, Chart):
                self._line(block.title, SUBTITLE)
            match block:
                case FigureTable():
                    self._grid(self.grids[place], block, leads=place == 0 and len(self.grids) == 1)
                case Facts():
                    self._facts(block)
                case Notes():
                    for line in block.lines:
                        self._prose(line, 0, {"font_color": "#434d5b"})
                case Listing():
                    self._listing(block.text)
                case Picture():
                    self._picture(block)
                case Chart():
                    self._chart(block)

    def _format(self, style: dict[str, Any]) -> Any:
        if (key := tuple(style.items())) not in self.formats:
            self.formats[key] = self.book.add_format(style)
        return self.formats[key]

    def _text(self, column: int, text: str, style: dict[str, Any]) -> None:
        """A text too long for a cell goes on in those to its right. The quote keeps one text even if it is edited."""
        for place, start in enumerate(range(0, len(text) or 1, PIECE)):
            piece = text[start : start + PIECE]
            own = style | {"quote_prefix": True} if piece.lstrip().startswith(("=", "+", "-", "@")) else style
            write_text(self.sheet, self.row, column + place, piece, self._format(own))

    def _line(self, text: str, style: dict[str, Any]) -> None:
        self._text(0, text, style)
        self.row += 1

    def _prose(self, text: str, first: int, style: dict[str, Any]) -> None:
        """Wrapped, over as many columns as make a line. Excel does not fit the height of merged cells."""
        last, width = first - 1, 0
        while width < PROSE_WIDTH or last <= first:
            last += 1
            width += self.widths.get(last, USUAL_WIDTH)
        style = style | {"text_wrap": True, "valign": "top"}
        most = width * (TALLEST_POINTS // LINE_POINTS) // 2
        for piece in (text[start : start + most] for start in range(0, len(text) or 1, most)):
            self.sheet.merge_range(self.row, first, self.row, last, None, self._format(style))
            self.sheet.set_row(self.row, LINE_POINTS * max(math.ceil(cell_len(piece) / width), 1))
            self._text(first, piece, style)
            self.row += 1

    def _facts(self, facts: Facts) -> None:
        for label, value in facts.pairs:
            self._text(0, label, {"font_color": "#434d5b", "valign": "top"})
            self._prose(value if isinstance(value, str) else f"{value:,}", 1, {})

    def _grid(self, columns: list[ShownColumn], grid: FigureTable, leads: bool) -> None:
        n_lines = len(columns[0].cells)
        check_sheet_size(self.row + n_lines, len(columns))
        if any(len(cell) > PIECE for column in columns[:-1] for cell in column.cells if isinstance(cell, str)):
            raise HornbeamError("A name or a class is too long for a cell of Excel. Save the page (.html) instead.")
        if leads:
            self.sheet.freeze_panes(self.row + 1, 0)
            self.sheet.repeat_rows(self.row)
        styles = [_cell_style(column, place) for place, column in enumerate(columns)]
        for place, column in enumerate(columns):
            self._text(place, column.title, styles[place] | HEADER)
        n_header_lines = max(_n_lines(column.title, self.widths[place] - 1) for place, column in enumerate(columns))
        self.sheet.set_row(self.row, LINE_POINTS * n_header_lines + 3)
        for line in range(n_lines):
            self.row += 1
            if isinstance(last := columns[-1].cells[line], str) and cell_len(last) > WIDEST - 3:
                height = LINE_POINTS * math.ceil(cell_len(last) / (0.9 * WIDEST))
                self.sheet.set_row(self.row, min(height, TALLEST_POINTS))
            for place, column in enumerate(columns):
                cell, style = column.cells[line], styles[place] | TOTAL if line in grid.totals else styles[place]
                if isinstance(cell, str):
                    self._text(place, cell, style | {"text_wrap": cell_len(cell) > WIDEST - 3})
                else:
                    self.sheet.write(self.row, place, cell, self._format(style))
        self.row += 1

    def _listing(self, text: str) -> None:
        lines = text.rstrip("\n").split("\n")
        check_sheet_size(self.row + len(lines) + 2, 1 + max(map(len, lines)) // PIECE)
        if any(len(line) > PIECE for line in lines):
            self._prose(tr("A line too long for one cell goes on in the cells to its right."), 0, {"italic": True})
            self.row += 1
        for line in lines:
            self._line(line, {"font_name": "Consolas", "font_size": 10})

    def _picture(self, picture: Picture) -> None:
        try:
            png = picture.png()
        except HornbeamError as error:  # it is too large, or the extra that draws it is not installed
            self._prose(tr("The tree is given as text. {reason}", reason=error), 0, {"italic": True})
            self._listing(picture.as_text())
            return
        options = {"x_scale": 0.5, "y_scale": 0.5, "object_position": 3, "description": tr("The tree")}
        self.sheet.insert_image(self.row, 0, "tree.png", {"image_data": io.BytesIO(png), **options})
        self.row += math.ceil(int.from_bytes(png[20:24]) / 2 / LINE_PIXELS)  # by the height in the PNG's header

    def _chart(self, chart: Chart) -> None:
        drawn, guide = self.book.add_chart({"type": "scatter", "subtype": "straight"}), chart.limits
        dashes = {"line": {"color": GUIDE_COLOUR, "width": 1, "dash_type": "dash"}}
        for curve, colour in zip(chart.curves, cycle(COLOURS)):
            dot = {"type": "circle", "size": 6, "fill": {"color": colour}, "border": {"color": colour}}
            look = {"line": {"color": colour, "width": 1.75}} | ({"marker": dot} if chart.has_markers else {})
            drawn.add_series(self._series(curve.name, curve.x.tolist(), curve.y.tolist()) | look)
        drawn.add_series(self._series(chart.diagonal, guide, guide) | dashes)
        axis: dict[str, Any] = {"min": guide[0], "max": guide[1], "num_format": "0%" if chart.is_share else "General"}
        axis |= {"major_gridlines": {"visible": True, "line": {"color": "#e3e7ec"}}, "label_position": "low"}
        drawn.set_x_axis(axis | {"name": chart.x_label, "name_font": {"bold": False}})
        drawn.set_y_axis(axis | {"name": chart.y_label, "name_font": {"bold": False}})
        drawn.set_title({"name": chart.title, "name_font": {"size": 12}})
        drawn.set_legend({"position": "bottom"})
        drawn.set_size(CHART_SIZE)
        self.sheet.insert_chart(self.row, 0, drawn)
        self.row += CHART_SIZE["height"] // LINE_PIXELS

    def _series(self, name: str, x: Sequence[float], y: Sequence[float]) -> dict[str, Any]:
        """The points go on a sheet of their own, which is hidden."""
        title = tr("Chart points")
        points = self.book.get_worksheet_by_name(title) or self.book.add_worksheet(title)
        points.hide()
        first = 0 if points.dim_colmax is None else points.dim_colmax + 1
        write_text(points, 0, first + 1, name[:PIECE])
        points.write_column(1, first, x)
        points.write_column(1, first + 1, y)
        across, up = ([title, 1, column, len(x), column] for column in (first, first + 1))
        return {"name": [title, 0, first + 1], "categories": across, "values": up}


def _cell_style(column: ShownColumn, place: int) -> dict[str, Any]:
    side = {"align": "right", "num_format": column.style.pattern} if column.style else {"align": "left"}
    return {"valign": "top", "indent": int(place > 0 and not column.style), **side}


def _width(column: ShownColumn) -> int:
    """A long heading wraps."""
    title = min(cell_len(column.title), HEADING_WIDTH)
    return min(max([title + 2, *map(cell_len, column.texts())]) + 2 + (column.style is None), WIDEST)


def _n_lines(title: str, width: int) -> int:
    count, used = 1, -1
    for size in map(cell_len, title.split()):
        count, used = (count, used + 1 + size) if used + 1 + size <= width or used < 0 else (count + 1, size)
        count += max(used - 1, 0) // width
    return min(count, 6)

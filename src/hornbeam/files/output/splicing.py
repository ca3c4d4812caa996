"""Adding columns to a sheet of an .xlsx file, and changing nothing else.

Cells are spliced into the sheet's XML, since openpyxl would save formulas without their values, and round numbers.
"""

import io
import posixpath
import re
from html import escape
from typing import Any
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import polars as pl

from hornbeam.files.cells import Cells
from hornbeam.files.output.writing import check_sheet_size

_BOOK = "xl/workbook.xml"
_ROW = re.compile(r'(<(\w+:|)row\b[^>]*?\sr="(\d+)"[^>]*(?<!/)>)(.*?)(</\2row>)', re.S)
_CELL = r'<(?:\w+:)?c\b[^>]*?\sr="([A-Z]+)\d+"[^>]*'
_FILLED, _BLANK = re.compile(_CELL + r"(?<!/)>(?!\s*</)"), re.compile(_CELL + r"(?:/>|>\s*</(?:\w+:)?c>)")
_MERGED = re.compile(r'<(?:\w+:)?mergeCell ref="\w+:([A-Z]+)(\d+)')
_HIDDEN = re.compile(r'<(?:\w+:)?col\b(?=[^>]*\shidden="(?:1|true)")[^>]*/>')
_UNPLACED = re.compile(r'<(?:\w+:)?(?:c|row)\b(?![^>]*?\sr=")')


def workbook_with(sheet: Cells, added: list[pl.Series]) -> bytes | None:
    """None unless the workbook is a plain .xlsx file, with no macros, whose cells state their addresses."""
    copy = io.BytesIO()
    try:
        source = ZipFile(io.BytesIO(sheet.workbook or b""))
        part = _part(source, sheet.sheet)
        xml, types = source.read(part).decode(), source.read("[Content_Types].xml")
    except (BadZipFile, KeyError, UnicodeError, StopIteration, ElementTree.ParseError):
        return None
    if b"spreadsheetml.sheet.main" not in types or _UNPLACED.search(xml):
        return None
    with ZipFile(copy, "w") as target:
        for member in source.infolist():
            content = _spliced(xml, sheet, added) if member.filename == part else source.read(member)
            target.writestr(member, content, ZIP_DEFLATED)
    return copy.getvalue()


def hidden_sheets(workbook: bytes) -> list[str]:
    sheets = _sheets(ZipFile(io.BytesIO(workbook)))
    return [each.attrib["name"] for each in sheets if each.get("state", "visible") != "visible"]


def _sheets(source: ZipFile) -> list[ElementTree.Element]:
    return ElementTree.fromstring(source.read(_BOOK)).findall("{*}sheets/*")


def _part(source: ZipFile, name: str | None) -> str:
    """The sheet's file within the workbook."""
    links = ElementTree.fromstring(source.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in _sheets(source) if each.get("name") == name)
    key = next(value for label, value in sheet.items() if label.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return posixpath.normpath(posixpath.join("/xl", target))[1:]


def _spliced(xml: str, sheet: Cells, added: list[pl.Series]) -> str:
    from openpyxl.utils import column_index_from_string, get_column_letter

    # A merged cell would cover the new ones, unless it is a title above them.
    merged = (letters for letters, row in _MERGED.findall(xml) if int(row) >= (sheet.header_row or sheet.rows[0]))
    width = max(map(column_index_from_string, {*_FILLED.findall(xml), *merged}))
    check_sheet_size(0, width + len(added))
    letters = [get_column_letter(place) for place in range(width + 1, width + 1 + len(added))]
    answers = zip(sheet.rows, pl.DataFrame(added).iter_rows(), strict=True)
    new = {number: values for number, values in answers if values[0] is not None}
    new[sheet.header_row or 0] = tuple(column.name for column in added)

    def extended(row: re.Match[str]) -> str:
        start, prefix, number, cells, end = row.groups()
        if int(number) not in new:
            return row[0]
        # Cells must stand in order, so those beyond the table that hold only a format give way.
        cells = _BLANK.sub(lambda cell: cell[0] * (column_index_from_string(cell[1]) <= width), cells)
        for letter, value in zip(letters, new[int(number)], strict=True):
            cells += f'<{prefix}c r="{letter}{number}"{_cell_xml(value, prefix)}</{prefix}c>'
        return re.sub(' spans="[^"]*"', "", start) + cells + end

    xml = re.sub(r'(<(?:\w+:)?dimension ref="\w+:)[A-Z]+', rf"\g<1>{letters[-1]}", xml, count=1)
    xml = _HIDDEN.sub(lambda columns: _hidden_but_for(columns[0], width + 1, width + len(added)), xml)
    return _ROW.sub(extended, xml)


def _hidden_but_for(columns: str, first: int, last: int) -> str:
    """A range of hidden columns, without the new ones. Many a sheet hides all those that it does not use."""
    ends = dict(re.findall(r'\s(min|max)="(\d+)"', columns))
    low, high, bare = int(ends["min"]), int(ends["max"]), re.sub(r'\s(min|max)="\d+"', "", columns)[:-2]
    ranges = (low, min(high, first - 1)), (max(low, last + 1), high)
    return "".join(f'{bare} min="{start}" max="{stop}"/>' for start, stop in ranges if start <= stop)


def _cell_xml(value: Any, prefix: str) -> str:
    """The type and content of a cell. Inline text is never run."""
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 10**15):
        return f' t="{"b" if isinstance(value, bool) else "n"}"><{prefix}v>{value + 0}</{prefix}v>'
    text = re.sub("[\0-\b\v-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)", lambda c: f"_x{ord(c[0]):04X}_", str(value))
    return f' t="inlineStr"><{prefix}is><{prefix}t xml:space="preserve">{escape(text)}</{prefix}t></{prefix}is>'

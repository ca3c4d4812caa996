"""Finding a text table's separator, and rewriting loose text in the one strict form that Polars reads."""

import re
from collections import Counter

import numpy as np
import polars as pl

from hornbeam.errors import HornbeamError
from hornbeam.files.formats.header import HEAD_ROWS
from hornbeam.files.options import WIDE_COMMA, ReadOptions

# In order of preference where two fit equally well: a semicolon file may hold a decimal comma on every line.
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_OPENING = re.compile(rb"(?:[^\r\n]*+[\r\n]?){%d}" % (4 * HEAD_ROWS))
# A cell ends at any space, or else only at two, so that it may hold "New York".
_SPACED_CELLS = (r'"(?:[^"]|"")*"|[^ \t\r]+', r"[^ \t\r]+(?: [^ \t\r]+)*")


def strict_csv(data: bytes, options: ReadOptions) -> tuple[bytes, str, str]:
    """The text in strict form, its separator, and the name of the separator that it came with."""
    separator = options.separator
    if stated := re.match(rb'"?sep=([\t;,|])"?(?=[\r\n])', data):  # Excel's way to name the separator
        separator, data = separator or stated[1].decode(), data[stated.end() :]
    opening = next(_OPENING.finditer(data))[0]
    if narrow := _for_wide_commas(opening, separator):
        return _requoted(_narrowed(data, narrow), narrow), narrow, "full-width comma"
    may_be_spaced = separator == " "
    if not separator:
        scores = {each: _agreement(opening, each) for each in ",\t;|"}
        separator = max(SEPARATORS, key=scores.__getitem__) if any(scores.values()) else ","
        may_be_spaced = scores[separator] <= 0.5 or (separator == "\t" and bool(re.match(rb"[^\t\n]*\S  +\S", opening)))
    if may_be_spaced and (cell := _spaced_cell(opening, options)):
        data = "\n".join(_lines(data).str.extract_all(cell).list.join("\t")).encode()
        return _requoted(data, "\t"), "\t", "space"
    return _requoted(data, separator), separator, SEPARATORS.get(separator, repr(separator))


def row_widths(data: bytes, separator: str) -> np.ndarray:
    """How many cells each row of strict text has. Polars pads a short row with gaps, so only this tells of one."""
    marks = data.translate(None, bytes(set(range(256)) - set(f'{separator}"\n'.encode())))
    marks = b"".join(marks.replace(b'""', b"").split(b'"')[::2]) + b"\n"
    return np.diff(np.flatnonzero(np.frombuffer(marks, np.uint8) == ord("\n")), prepend=-1)


def _for_wide_commas(opening: bytes, separator: str | None) -> str | None:
    """If full-width commas part the cells: a comma to take their place, or a tab where cells hold plain commas.

    A table typed by hand may mix the two widths. Chinese prose is full of them, so any other separator wins a tie.
    """
    if separator != WIDE_COMMA and (separator or WIDE_COMMA.encode() not in opening):
        return None
    texts = {narrow: _narrowed(opening, narrow) for narrow in ",\t"}
    narrow = max(texts, key=lambda each: _agreement(texts[each], each))
    rival = max(_agreement(opening, each) for each in SEPARATORS)
    is_even = _agreement(texts[narrow], narrow) == 1 > rival
    return narrow if separator or is_even or _agreement(texts[narrow], narrow, 3) > 0.5 >= rival else None


def _narrowed(data: bytes, separator: str) -> bytes:
    """With the separator for each full-width comma that is not in a quoted cell."""
    wide, narrow = WIDE_COMMA.encode(), separator.encode()
    parts = re.split(rb'(?:(?<![^\r\n,])|(?<=%s))( *+"(?:[^"]++|"")*+")' % wide, data) if b'"' in data else [data]
    return b"".join(part if place % 2 else part.replace(wide, narrow) for place, part in enumerate(parts))


def _agreement(opening: bytes, separator: str, least_cells: int = 2) -> float:
    """The largest share of the rows that the separator cuts into the same number of cells."""
    text = re.sub(rb"\n\s*\n", b"\n", _requoted(opening, separator, strict=False).strip(b"\r\n"))
    widths = Counter(row_widths(text, separator)[:HEAD_ROWS].tolist())
    return max((rows for width, rows in widths.items() if width >= least_cells), default=0) / widths.total()


def _lines(data: bytes) -> pl.Series:
    return pl.Series(data.splitlines(), dtype=pl.Binary).cast(pl.String)


def _spaced_cell(opening: bytes, options: ReadOptions) -> str | None:
    """The pattern that finds the same number of cells on every line, unless they seem to be phrases of two words."""
    lines = _lines(opening)[(options.header_row or 1) - 1 :]
    for cell in _SPACED_CELLS:
        widths = set(lines.str.count_matches(cell)) - {0}
        if len(widths) == 1 and min(widths) > (1 if options.separator or re.search(rb"\d|  ", opening) else 2):
            return cell
    return None


def _requoted(data: bytes, separator: str, strict: bool = True) -> bytes:
    """The text with no lone carriage return, no spaces around a quoted cell, and no bare quote, as in 5" disk."""
    if _is_strict(data, separator):
        return data
    ends, pad = rb"\r\n" + re.escape(separator.encode()), b"" if separator == " " else b" *+"

    def mended(match: re.Match[bytes]) -> bytes:
        if strict and match[2] and match[2].lstrip(b" ").startswith(b'"') and match[2].count(b'"') % 2:
            row = len(row_widths(_requoted(data[: match.start()], separator), separator))
            raise HornbeamError(f"Row {row} has a stray or unclosed quote.")
        return match[1] or (b'"%s"' % match[2].replace(b'"', b'""') if match[2] else b"\n")

    quoted, bare = rb'%s("(?:[^"]++|"")*+")%s(?![^%s])' % (pad, pad, ends), rb'([^"%s]*+"[^%s]*+)' % (ends, ends)
    return re.sub(rb"(?<![^%s])(?:%s|%s)|\r(?!\n)" % (ends, quoted, bare), mended, data)


def _is_strict(data: bytes, separator: str) -> bool:
    """Whether each quote is at the edge of a cell or beside another, and no carriage return is alone."""
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        return False
    if b'"' not in data:
        return True
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    outside = text.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip").tobytes()
    return len(quotes) % 2 == 0 and not outside.translate(None, f'{separator}"\r\n'.encode())

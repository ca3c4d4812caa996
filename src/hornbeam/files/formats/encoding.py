"""Bytes to text."""

import re
from collections.abc import Iterable
from itertools import chain

from hornbeam.data.citing import cited, option
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import RawFile
from hornbeam.language import tr

_CELL_BEYOND_ASCII = re.compile(rb"(?<![^\r\n\t,;])[^\r\n\t,;\x80-\xff]*+[\x80-\xff][^\r\n\t,;]*")
# Beyond ASCII, but not £5, which shows no language. A digit may be part of a character in GB 18030.
_WORD = re.compile(
    rb"(?<![0-9@-\xff])(?=[0-9@-\x7f]*+[\x80-\xff])[0-9@-\xff]*?(?:[\x80-\xff][@-\xff]|[A-Za-z][\x80-\xff])[0-9@-\xff]*"
)
_ADVICE = f"Name its encoding, as in {option('encoding', 'cp1252')} or {option('encoding', 'gbk')}."


def to_utf8(source: RawFile) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and the name of the encoding that it was in."""
    data, named = source.data, source.options.encoding
    if not (named or source.encoding) and is_utf8(data):
        return data.removeprefix(b"\xef\xbb\xbf"), "utf-8"
    encoding = named or source.encoding or guess_encoding([data])
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise HornbeamError(f"The file cannot be read as {encoding}: {error}. {_ADVICE}") from error
    if not named and not encoding.lower().startswith("utf") and (cell := _CELL_BEYOND_ASCII.search(data)):
        words = {
            "encoding": encoding,
            "cell": cited(cell[0].decode(encoding, "replace")),
            "option": option("encoding", "NAME"),
        }
        source.report.change(tr("As {encoding}, one cell reads {cell}. If garbled, use {option}", **words))
    return text.encode(), encoding


def is_utf8(data: bytes) -> bool:
    try:
        return b"\0" not in data[:16] and (data.isascii() or bool(data.decode()))  # UTF-16 can be valid UTF-8
    except UnicodeError:
        return False


def guess_encoding(blocks: Iterable[bytes]) -> str:
    """Of a file's blocks of whole lines. chardet gets the distinct words, since digits and repeats mislead it."""
    import chardet

    opening = next(rest := iter(blocks))
    words = opening if b"\0" in opening else _distinct_words(chain([opening], rest), chardet.DEFAULT_MAX_BYTES)
    guess = chardet.detect(
        words, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, empty_input_encoding="cp1252"
    )
    if guess["encoding"] is None:
        raise HornbeamError(f"The file is {guess['mime_type']}, which hornbeam does not read. Is it text? {_ADVICE}")
    return guess["encoding"]


def _distinct_words(blocks: Iterable[bytes], most_bytes: int) -> bytes:
    """No more are sought than chardet would read."""
    words: dict[bytes, None] = {}
    for word in chain.from_iterable(map(_WORD.finditer, blocks)):
        words[word[0]] = None
        if len(words) > most_bytes:
            break
    return b" ".join(words)

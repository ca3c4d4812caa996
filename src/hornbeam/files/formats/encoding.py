"""Bytes to text."""

import re
from collections.abc import Iterable
from itertools import chain

from hornbeam.data.citing import cited, option, quoted
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import RawFile
from hornbeam.language import marked, tr

_WESTERN = "Windows-1252"
# chardet holds all languages equally likely, so it takes a lone Genève for Slovene. Another reading must be so many
# times as likely as the Western one to count at all, and to be believed on the strength of a Latin word or two.
_RIVAL_ODDS, _SURE_ODDS, _FEW_WORDS = 1.5, 8, 3
_LEAST_CONFIDENCE = 0.002  # signs such as £ and µ fit no language, so lower figures are noise
# Bounded by bytes that are part of no other character. In GB 18030, two digits can be.
_BEYOND_ASCII = re.compile(rb"(?<![@-\xff])[@-\x7f]*+(?=[\x80-\xff])(?:(?:[\x80-\xff][0-9]){2}|[@-\xff])++")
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
    if not named and not encoding.lower().startswith("utf") and (word := _BEYOND_ASCII.search(data)):
        sentence = marked("As {encoding}, one word reads {word}. If garbled, use {option}")
        shown = cited(word[0].decode(encoding, "replace"))
        source.report.change(tr(sentence, encoding=encoding, word=shown, option=option("encoding", "NAME")))
    return text.encode(), encoding


def is_utf8(data: bytes) -> bool:
    try:
        return b"\0" not in data[:16] and (data.isascii() or bool(data.decode()))  # UTF-16 can be valid UTF-8
    except UnicodeError:
        return False


def guess_encoding(blocks: Iterable[bytes]) -> str:
    """Of a file's blocks of whole lines."""
    import chardet

    opening = next(rest := iter(blocks))
    text = opening if b"\0" in opening else _without_ascii(chain([opening], rest), chardet.DEFAULT_MAX_BYTES)
    guesses = chardet.detect_all(text, True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if (best := guesses[0]["encoding"]) is None:
        kind = guesses[0]["mime_type"]
        raise HornbeamError(f"The file is {kind}, which hornbeam does not read. Is it text? {_ADVICE}")
    western = max([_LEAST_CONFIDENCE, *(guess["confidence"] for guess in guesses if guess["encoding"] == _WESTERN)])
    odds = guesses[0]["confidence"] / western
    if odds < _RIVAL_ODDS:
        return _WESTERN
    as_western, as_best = text.decode(_WESTERN, "replace"), text.decode(best, "replace")
    is_latin = len(as_best) == len(text) and re.search(rb"[A-Za-z]", text) and "\ufffd" not in as_western
    if is_latin and as_western != as_best and odds < _SURE_ODDS and len(text.split()) <= _FEW_WORDS:
        raise HornbeamError(
            f"Too little shows the file's encoding: it holds {quoted(as_western)} or {quoted(as_best)}. "
            f"Choose {option('encoding', _WESTERN)} or {option('encoding', best)}."
        )
    return best


def _without_ascii(blocks: Iterable[bytes], most: int) -> bytes:
    """All that encodings read differently, once. chardet scores only 16 KB, which figures and repeats would fill."""
    words: dict[bytes, None] = {}
    for word in chain.from_iterable(map(_BEYOND_ASCII.finditer, blocks)):
        words[word[0]] = None
        if len(words) > most:
            break
    return b" ".join(words)

"""A column of categories as text that the tree compares: a category's token, NULL for a gap, or any other text.

`LabelTable` is the rule. SQL can trim a cell, lower it and replace a few characters, which nearly always gives its key.
A cell that needs more is odd. It is matched if training held that very text, and stops the query otherwise.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from hornbeam.data.schema import Value
from hornbeam.data.spelling.labels import AMBIGUOUS, GAP, MOST_EXACT, NARROW, Key, LabelTable, label_key, label_text
from hornbeam.export.matching import texts_apart
from hornbeam.export.sql.input_column import CELL, Arm, InputColumn, case
from hornbeam.export.value_types import as_one_type

WIDE = "０-９Ａ-Ｚａ-ｚ"


def tokens_of(labels: LabelTable) -> dict[Value, str]:
    """Each category's key. One that has no key to itself gets a text that starts with a space, as no key does."""
    feature, tokens = labels.feature, {}
    as_one_type(feature.categories, feature.name)
    for code, category in enumerate(feature.categories):
        key = label_key(text := label_text(category), labels.keeps_case)
        tokens[category] = key if key and labels.by_key.get(key) == code else f' "{text}"'
    return tokens


class CategoryInput:
    def __init__(self, source: InputColumn) -> None:
        self.source, self.dialect, self.labels = source, source.dialect, LabelTable(source.feature)
        self.tokens = list(tokens_of(self.labels).values())
        self.keys = self._needed(_clock_keys(self.labels.by_key) | self.labels.by_key)
        self.replacements: dict[str, str] = {}
        self.odd = WIDE
        self._sort_characters()

    def stages(self) -> list[str]:
        source, dialect, labels = self.source, self.dialect, self.labels
        text = ((labels.by_number and dialect.full_text) or dialect.text).format(source.column)
        stages = source.folded(text, "" if labels.keeps_case else "LOWER", self.replacements)
        respelt = {key: code for key, code in self.keys.items() if code < 0 or key != self.tokens[code]}
        arms = [
            *self._typed_arms(),
            *self._exact_arms(),
            *self._arms(respelt, source.is_one_of),
            *([(f"{CELL} IS NULL", self._result(labels.gap))] if labels.gap != GAP else []),
            *self._odd_arms(),
        ]
        numbers = {number: code for number, code in self._needed(labels.by_number).items() if code != AMBIGUOUS}
        whens = [
            f"WHEN {dialect.bound(n)} THEN {self._result(code)}" for n, code in numbers.items() if math.isfinite(n)
        ]
        if not whens:
            return [*stages, case(arms, CELL)]
        arms.append((source.is_one_of(self.tokens), CELL))
        number = source.parsed(f"LOWER({CELL})" if labels.keeps_case else CELL)
        return [*stages, case(arms, f"CASE {number}\n  {' '.join(whens)} ELSE {CELL} END")]

    def _needed(self, codes: dict[Key, int]) -> dict[Key, int]:
        """Where the tree sends gaps and unseen categories the same way, a word for a gap can pass for unseen."""
        return {key: code for key, code in codes.items() if code != GAP or self.source.tells_gaps_apart}

    def _sort_characters(self) -> None:
        """Of the characters that `label_key` turns into those of a key, replace the ordinary ones. The rest are odd.

        Full-width signs are ordinary beside Chinese, but not in a column of ASCII.
        """
        keeps_case = self.labels.keeps_case
        alphabet = {character for key in self.keys if len(key) > 1 for character in key}
        alphabet.update("+-." if self.labels.by_number else "")
        characters = set("".join(self.keys))
        is_ascii = all(map(str.isascii, characters))
        odd = {mark for character in characters for mark in unicodedata.normalize("NFD", character)[1:]} - characters
        for character, image in _changed_characters(keeps_case).items():
            is_ordinary = character == unicodedata.normalize("NFC", character) and not (
                ord(character) in NARROW
                and (image.isalnum() or unicodedata.combining(image[0]) or (is_ascii and image in alphabet))
            )
            if not (alphabet.issuperset(image) or image in self.keys or image in odd):
                continue
            if not is_ordinary or image in odd:
                odd.add(character)
            elif alphabet.issuperset(image) or character.lower() != character:
                self.replacements[character] = image
            else:  # a whole key, such as the ? of a gap
                self.keys[character] = self.keys[image]
        if self.dialect.lowers_unicode and not keeps_case and any("i" in key for key in self.keys):
            self.replacements["İ"] = "İ".lower()  # which LOWER would make a plain i
        self.odd += re.sub(f"[{WIDE}]", "", "".join(sorted(odd)))

    def _typed_arms(self) -> list[Arm]:
        """A typed number has lost its spelling, so it may stand for several codes. NaN is a gap only if it is typed."""
        source, labels, arms = self.source, self.labels, []
        if self.dialect.has_nan and any(labels.code(text) != labels.gap for text in ("nan", "NaN")):
            is_nan = f"LOWER({CELL}) = 'nan' AND {source.is_number}"
            arms.append((is_nan, self._result(labels.gap)))
        if shared := [n for n, code in labels.by_number.items() if code == AMBIGUOUS and math.isfinite(n)]:
            is_shared = self.dialect.among(source.parsed(f"LOWER({CELL})"), map(self.dialect.bound, shared))
            if long := [key for key in self.keys if re.fullmatch("-?[0-9]+", key) and abs(float(key)) >= MOST_EXACT]:
                is_shared += f" AND NOT ({source.is_one_of(long)})"  # an integer keeps all its digits
            arms.append((f"{source.is_number} AND {is_shared}", self._result(AMBIGUOUS)))
        return arms

    def _exact_arms(self) -> list[Arm]:
        """For the texts that their key does not settle, or whose key SQL cannot make."""
        dialect = self.dialect
        odd = re.compile(rf"[^\S ]|  |[\x00-\x1f\x7f-\x9f{self.odd}]")
        apart = texts_apart(self.labels)
        texts = {
            text: code
            for text, code in self.labels.texts.items()
            if text in apart or odd.search(text.strip(" ")) or text != unicodedata.normalize("NFC", text)
        }
        cell, padded = dialect.padded_text.format(self.source.text), dialect.padded_text.format
        return self._arms(texts, lambda own: dialect.among(cell, (padded(dialect.literal(text)) for text in own)))

    def _odd_arms(self) -> list[Arm]:
        dialect = self.dialect
        classes = (self.odd[start : start + dialect.max_class] for start in range(0, len(self.odd), dialect.max_class))
        patterns = map(dialect.literal, map(dialect.odd_pattern.format, classes))
        return [((dialect.is_odd or dialect.regex).format(CELL, each), self._result(AMBIGUOUS)) for each in patterns]

    def _arms(self, codes: dict[str, int], is_one_of: Callable[[Iterable[str]], str]) -> list[Arm]:
        by_code = defaultdict(list)
        for text, code in codes.items():
            by_code[code].append(text)
        return [(is_one_of(texts), self._result(code)) for code, texts in by_code.items()]

    def _result(self, code: int) -> str:
        if code == AMBIGUOUS:
            return self.source.failure(self.dialect.text_type)
        return "NULL" if code == GAP else self.dialect.literal(self.tokens[code])


def _clock_keys(keys: dict[str, int]) -> dict[str, int]:
    """Some databases print a typed time with all the zeros of its precision."""
    return {
        f"{key}.{'0' * places}": code
        for key, code in keys.items()
        if re.fullmatch(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d", key)
        for places in (3, 6)
    }


@cache
def _changed_characters(keeps_case: bool) -> dict[str, str]:
    """Each character beyond ASCII that is not its own key, with that key. White space is left out."""
    changed = (
        character
        for character in map(chr, range(0x80, 0x30000))
        if character.lower() != character or character == "ς" or unicodedata.decomposition(character)
    )
    images = {character: label_key(character, keeps_case) for character in changed}
    return {character: image for character, image in images.items() if image and image != character}

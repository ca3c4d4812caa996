"""`LabelTable` for formats that have tables and regular expressions, but cannot work out a text's key."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from hornbeam.data.schema import Feature
from hornbeam.data.spelling.labels import GAP, LabelTable, label_key
from hornbeam.data.spelling.regexes import SPACE, gap_words, keys_regex
from hornbeam.errors import warn
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.value_types import as_one_type
from hornbeam.language import tr
from hornbeam.tree.conditions import Membership

CHARACTERS_A_REGEX = 5_000  # RE2 refuses a pattern that needs over 8 MB

_WIDE_NUMBER = r"[-+－＋]?(?:[0-9０-９]+[.．]?[0-9０-９]*|[.．][0-9０-９]+)(?:[eEｅＥ][-+－＋]?[0-9０-９]+)?"
# Texts whose key is a number; those too large for a double, which are no code; and those that engines can parse.
ANY_NUMBER = f"{SPACE}*{_WIDE_NUMBER}{SPACE}*"
HUGE_NUMBER = r".*[1-9].*[eE]\+?0*(?:30[89]|3[1-9][0-9]|[4-9][0-9]{2}|[1-9][0-9]{3,})\s*"
PARSED_NUMBER = r"[\t-\r ]*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[\t-\r ]*"
# Such a text may be a typed number that has lost its zeros or its last digits, so it must not pass for a new code.
PRINTED_FLOAT = r"-?[0-9]+(?:\.[0-9]+|(?:\.[0-9]+)?[eE][-+]?[0-9]+)"


def texts_apart(labels: LabelTable) -> dict[str, int]:
    """The texts whose meaning does not follow from their key."""
    keys = labels.by_key
    return {text: code for text, code in labels.texts.items() if keys.get(label_key(text, labels.keeps_case)) != code}


def expected_gaps(feature: Feature) -> list[str]:
    """The words for a gap among numbers or dates. A column that had no gaps is spared most, and fails on them."""
    return gap_words(feature.spelling) if feature.has_gaps or feature.spelling.gaps else ["", "nan"]


def warn_of_pandas_gaps(features: list[Feature]) -> None:
    """An export sees one row at a time, so it cannot notice, as `predict` does, that a category has gone missing."""
    for feature in features:
        if (labels := LabelTable(feature)).lost_in_pandas and labels.gap == GAP:
            message = tr(
                "Column {column!r} has a category {word!r}, which pandas would read as a gap. If pandas loads the rows "
                "for this export, pass it keep_default_na=False and na_values=[''].",
                column=feature.name,
                word=labels.lost_in_pandas[0],
            )
            warn(message)


class Matcher:
    """Look for a text among those of `labels`, then try `regexes`, then, if it is a number, `labels.by_number`.

    Categories that go the same way at every test form a group, so that one regular expression serves for them all.
    """

    def __init__(self, order: BranchOrder, feature: Feature) -> None:
        as_one_type(feature.categories, feature.name)
        self.feature, self.labels = feature, LabelTable(feature)
        branches = defaultdict(list)
        for node, condition in order.conditions.items():
            for rank, test in enumerate(condition.tests):
                if isinstance(test, Membership) and test.feature.name == feature.name:
                    for category in test.accepted:
                        branches[category].append((node, rank))
        firsts: dict[tuple[tuple[int, int], ...], int] = {}
        # For each category, the first of its group.
        self.leaders = [firsts.setdefault(tuple(branches[each]), code) for code, each in enumerate(feature.categories)]

    def regexes(self) -> Iterator[tuple[str, int]]:
        """Patterns that share no text, each with what it means: a group's first category, GAP or AMBIGUOUS."""
        groups = defaultdict(list)
        for key, code in self.labels.by_key.items():
            groups[self.leaders[code] if code >= 0 else code].append(key)
        for code, keys in groups.items():
            ends = itertools.accumulate(map(len, keys))
            for _, run in itertools.groupby(zip(ends, keys, strict=True), lambda each: each[0] // CHARACTERS_A_REGEX):
                yield keys_regex((key for _, key in run), self.labels.keeps_case), code

"""Matching a name to a column regardless of case and spaces."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from hornbeam.data.citing import listed, quoted
from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError, suggestion

_TYPED_ITEM = re.compile(r'(?:\s*+"((?:[^"]|"")*+)"\s*+|\s*+“([^“”]*+)”\s*+|([^,，、]*+))[,，、]')


def folded(text: str) -> str:
    """What is left of a name or label once case, spacing and character width are set aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def unpunctuated(label: Value) -> str:
    """What a class has in common with a slip such as "bad." for "bad"."""
    return folded(str(label)).strip(" .,;:!'\"")


def typed_list(text: str) -> list[str]:
    """The items of a list that was typed with commas of either width, or with the Chinese comma for lists.

    An item in double quotes may hold commas.
    """
    items = _TYPED_ITEM.findall(text + ",")
    return [straight.replace('""', '"') or curly or bare.strip() for straight, curly, bare in items]


def find_listed(entries: Iterable[str], columns: Sequence[str]) -> list[str]:
    """`find_columns`, where an entry that is no column's name may be a list of names."""
    known = set(map(folded, columns))
    lists = (
        [entry] if folded(entry) in known else list(filter(None, typed_list(entry))) or [entry] for entry in entries
    )
    return find_columns([name for names in lists for name in names], columns)


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column that `name` means: itself, or the only one that differs from it just in case or spaces."""
    return find_columns([name], columns)[0]


def find_class(name: str, classes: Iterable[Value]) -> Value:
    """The class that a typed `name` means."""
    by_text = {str(label): label for label in classes}
    return by_text[find_columns([name], list(by_text), "class label")[0]]


def find_columns(names: Iterable[str], columns: Sequence[str], noun: str = "column") -> list[str]:
    """`find_column` for many names, in time that grows with the table's width and not with its square."""
    alike: dict[str, list[str]] = {}
    for column in columns:
        alike.setdefault(folded(column), []).append(column)
    found = []
    for name in names:
        matches = alike.get(folded(name), [])
        if not matches:
            hint = suggestion(name, columns) or f" The {noun}s are {listed([quoted(c) for c in columns])}."
            raise HornbeamError(f"There is no {noun} {quoted(name)}.{hint}")
        if len(matches) > 1 and name not in matches:
            raise HornbeamError(f"{quoted(name)} could be {' or '.join(map(quoted, matches))}. Spell it exactly.")
        found.append(name if name in matches else matches[0])
    return found

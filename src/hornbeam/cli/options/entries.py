"""Taking apart what is typed after an option: grade=A,B,C."""

import re
from collections.abc import Sequence

from hornbeam.data.citing import quoted
from hornbeam.data.names import find_column, find_listed, folded, typed_list
from hornbeam.errors import HornbeamError


def column_and_rest(entry: str, columns: Sequence[str]) -> tuple[str, str]:
    """The column that is named before = or <=, and what follows. Either may itself hold such a sign."""
    known, whole = set(map(folded, columns)), (entry, "")
    parts = [(entry[: sign.start()], entry[sign.end() :]) for sign in re.finditer("<?[=＝]|≤", entry)]
    name, rest = next((part for part in [whole, *parts] if folded(part[0]) in known), parts[0] if parts else whole)
    return find_column(name, columns), rest.strip()


def orders(entries: Sequence[str], columns: Sequence[str]) -> dict[str, list[str]]:
    """Entries such as grade=A,B,C."""
    found = {}
    for entry in entries:
        name, levels = column_and_rest(entry, columns)
        if not levels:
            raise HornbeamError(f"--ordered takes COLUMN=LOWEST,...,HIGHEST, not {quoted(entry)}.")
        found[name] = typed_list(levels)
    return found


def numbered_entries(entries: Sequence[str]) -> list[str]:
    """Each NAME=NUMBER on its own, where several were typed with commas between them, or with full-width signs."""
    pattern = r"(.*?)[=＝]\s*([-+.\deE]+)\s*(?:[,，、](?=.*[=＝])|$)"
    found = ((entry, re.findall(pattern, entry)) for entry in entries)
    return [
        each for entry, pairs in found for each in [f"{name.strip()}={number}" for name, number in pairs] or [entry]
    ]


def directions(
    increasing: Sequence[str] | None, decreasing: Sequence[str] | None, columns: Sequence[str]
) -> dict[str, int]:
    """As `monotonic_cst` takes them."""
    rising, falling = (find_listed(entries or (), columns) for entries in (increasing, decreasing))
    if both := set(rising) & set(falling):
        raise HornbeamError(f"{quoted(min(both))} cannot be both --increasing and --decreasing.")
    return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)

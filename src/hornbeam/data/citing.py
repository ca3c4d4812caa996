"""How a message cites a user's text, a list, a count or an option.

Errors are in English, and use `quoted`, `listed` and `counted`. Remarks use their twins in the spoken language:
`cited`, `recited` and `tallied`.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from hornbeam.data.wording import enumerated
from hornbeam.language import speaking, spoken, tr, tr_in

_MOST_LISTED = 6
_LONGEST_QUOTE = 60
_controls: ContextVar[Mapping[str, str] | None] = ContextVar("controls", default=None)


def quoted(text: str) -> str:
    """A user's text, shortened, with terminal control characters escaped."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def cited(text: str) -> str:
    return quoted(text) if spoken() == "en" else tr("'{text}'", text=quoted(text)[1:-1])


def listed(items: Sequence[str]) -> str:
    with speaking("en"):
        return recited(items)


def recited(items: Sequence[str]) -> str:
    shown, rest = enumerated(items[:_MOST_LISTED]), len(items) - _MOST_LISTED
    return tr("{items} and {rest:,} more", items=shown, rest=rest) if rest > 0 else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tallied(count: int, noun: str) -> str:
    """The catalogue has the noun under [tally]."""
    word = tr_in("tally", noun)
    return counted(count, noun) if word == noun else f"{count:,} {word}"


def option(keyword: str, value: object) -> str:
    """An option as both Python and the command spell it."""
    if control := (_controls.get() or {}).get(f"{keyword}={value}"):
        return control
    if value is False:
        return f"{keyword}=False (--no-{keyword})"
    return f"{keyword}={value!r} (--{keyword.replace('_', '-')} {shlex.quote(repr(value).strip(chr(39)))})"


@contextmanager
def options_named(controls: Mapping[str, str]) -> Iterator[None]:
    """Within the block, messages name these controls of a screen in place of options. A key is "keyword=value"."""
    token = _controls.set(controls)
    try:
        yield
    finally:
        _controls.reset(token)

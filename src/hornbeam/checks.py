"""Checking the parameters that users pass."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any

from hornbeam.errors import HornbeamError

# Python's own types come first, since asking an abstract class is slow.
WHOLE, REAL = (int, Integral), (float, int, Real)


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, WHOLE) or int(value) < least:
        raise HornbeamError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def non_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, REAL) or not 0 <= float(value) < math.inf:
        raise HornbeamError(f"{name} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def refuse_unused(unused: Mapping[str, str], given: Collection[str], spell: Callable[[str], str] = str) -> None:
    """`unused` says why each of its parameters would have no effect. `spell` words the names, which are in braces."""
    if name := min(unused.keys() & given, default=None):
        reason = re.sub(r"{(\w+)}", lambda other: spell(other[1]), unused[name])
        raise HornbeamError(f"{spell(name)} does not apply {reason}.")


def refuse_changed(unused: Mapping[str, str], settings: Any) -> None:
    """For a dataclass, in which a parameter counts as given unless it is at its default."""

    def is_changed(name: str) -> bool:
        value, default = getattr(settings, name), getattr(type(settings), name)
        return value is not None if default is None else value != default

    refuse_unused(unused, list(filter(is_changed, unused)))

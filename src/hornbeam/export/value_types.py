"""Categories and classes in formats that give a column one type."""

from collections.abc import Sequence

from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError


def common_type(values: Sequence[Value]) -> type:
    """The one of bool, int, float and str that holds all the values."""
    types = set(map(type, values))
    return types.pop() if len(types) == 1 else float if types == {int, float} else str


def as_one_type(values: Sequence[Value], column: str) -> dict[Value, Value]:
    """Each value in the common type."""
    convert = common_type(values)
    converted = {value: convert(value) for value in values}
    if len(set(converted.values())) < len(values):
        raise HornbeamError(
            f"Column {column!r} mixes types, and some of its values would become the same in this format. "
            "Give the column one type and fit again."
        )
    return converted

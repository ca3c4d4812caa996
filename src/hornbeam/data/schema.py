"""What a tree knows about its columns and its target."""

from functools import cached_property
from typing import Literal

import msgspec

Value = str | int | float | bool
Kind = Literal["number", "date", "category"]

MAX_CLASSES = 5_000
MAX_CATEGORIES = 1_000_000


class Feature(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column. Encoded, a date is days since 1970 (UTC) and a category is its index in `categories`."""

    name: str
    kind: Kind
    categories: tuple[Value, ...] = ()
    ordered: bool = False
    has_gaps: bool = False  # in training


class Schema(msgspec.Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    features: tuple[Feature, ...]
    named: bool  # False when the training columns had no names, so that they match by position
    target: str
    classes: tuple[Value, ...] | None  # None for regression
    exposure: str | None = None  # its name, if the target was counted over one

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def all_numbers(self) -> bool:
        return all(feature.kind == "number" for feature in self.features)

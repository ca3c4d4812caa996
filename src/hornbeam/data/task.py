"""Telling from a target's values whether to classify or to regress."""

from typing import Any

import numpy as np

from hornbeam.data.sources import open_column

MOST_NUMBERS_AS_CLASSES = 20


def holds_classes(y: Any) -> bool:
    """Whether the target is anything but numbers, or is a few whole numbers that repeat."""
    column = open_column(y, "y")
    if column.kind != "number":
        return True
    values = np.unique(column.values)
    return len(values) <= MOST_NUMBERS_AS_CLASSES and len(values) < len(column.values) and are_whole(values)


def are_whole(values: np.ndarray) -> bool:
    """Beyond 2⁵³ a float has no room for a fraction, so its having none says nothing."""
    return values.dtype.kind != "f" or bool(((values == np.floor(values)) & (np.abs(values) < 2**53)).all())

"""The rows' three parts. Rows that decide which rules stay would flatter them, so others are held out to judge them.

├─────────────────────── fit ───────────────────────┼─── held ───┤
├─────────────── search ───────────────┼ validation ┤
"""

from typing import NamedTuple

import numpy as np

from hornbeam.data.folds import Part, held_fold
from hornbeam.data.table import Sample

N_PARTS = 5  # of which one is held out, and one validates


class RowSplit(NamedTuple):
    fit: Part
    held: Part
    search: Part
    validation: Part


def split_rows(sample: Sample, seed: int) -> RowSplit | None:
    """None unless each part has both events and other rows."""
    if (outer := held_fold(sample, N_PARTS, seed)) is None:
        return None
    if (inner := held_fold(outer.train.of(sample), N_PARTS - 1, seed)) is None:
        return None
    split = RowSplit(*outer, *(_within(outer.train, part) for part in inner))
    return split if all(np.ptp(sample.target[part.rows]) for part in split) else None


def _within(outer: Part, inner: Part) -> Part:
    """A part of a part, as one of the whole sample."""
    rows = outer.rows[inner.rows]
    if outer.shares is None:
        return Part(rows, inner.shares)
    return Part(rows, outer.shares[inner.rows] * (1.0 if inner.shares is None else inner.shares))

"""Dividing rows into folds, and holding some out. A row goes whole, whatever its weight."""

from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError

Fold = tuple[np.ndarray, np.ndarray]  # a mask of the rows to grow on, and the rows to test on
HOLD_OUT_PARTS = 3


def _labels(sample: Sample) -> np.ndarray | None:
    return None if sample.schema.classes is None else sample.target.astype(np.uint16)


def deal_rows(n_rows: int, labels: np.ndarray | None, n_parts: int, seed: int) -> np.ndarray:
    """A part for each row, at random, with each label spread evenly."""
    order = np.random.default_rng(seed).permutation(n_rows)
    if labels is not None:
        order = order[np.argsort(labels[order], kind="stable")]
    parts = np.empty(n_rows, np.intp)
    parts[order] = np.arange(n_rows) % n_parts
    return parts


def held_evenly(n_rows: int, labels: np.ndarray | None, n_parts: int, seed: int) -> np.ndarray:
    """A mask of one row in `n_parts`, with each label in proportion."""
    return deal_rows(n_rows, labels, n_parts, seed) == n_parts - 1


def held_by_chance(first_row: int, n_rows: int, share: float, seed: int) -> np.ndarray:
    """A mask for one part of a table.

    Each row takes its own place in one stream of numbers, so how the table is divided does not matter.
    """
    return np.random.Generator(np.random.PCG64(seed).advance(first_row)).random(n_rows) < share


def hold_out(sample: Sample, seed: int) -> tuple[Sample, Sample]:
    if len(sample) < HOLD_OUT_PARTS:
        raise HornbeamError(f"{len(sample)} sample(s) are too few to hold out a third. Give validation rows.")
    held = held_evenly(len(sample), _labels(sample), HOLD_OUT_PARTS, seed)
    return sample.take(np.flatnonzero(~held)), sample.take(np.flatnonzero(held))


def make_folds(cv: Any, sample: Sample, seed: int) -> list[Fold]:
    """`cv` is a number of folds, a scikit-learn splitter, or pairs of training and test rows."""
    if isinstance(cv, Integral):
        if int(cv) > len(sample):
            raise HornbeamError(f"cv asks for {cv} folds, but there are only {len(sample)} rows.")
        parts = deal_rows(len(sample), _labels(sample), int(cv), seed)
        return [(parts != fold, np.flatnonzero(parts == fold)) for fold in range(int(cv))]
    try:
        folds = _listed_folds(cv, sample)
    except (TypeError, ValueError) as error:
        raise HornbeamError(f"cv must give pairs of training and test rows: {error}") from None
    if not folds:
        raise HornbeamError("cv has no fold with both training and test rows. If it is a generator, make it a list.")
    return folds


def _listed_folds(cv: Any, sample: Sample) -> list[Fold]:
    is_splitter = hasattr(cv, "split")
    given = cv.split(np.empty((len(sample), 0)), sample.target) if is_splitter else cv
    pairs = [(_row_numbers(train), _row_numbers(test)) for train, test in given]
    last = max((part.max(initial=0) for pair in pairs for part in pair), default=0)
    rows = np.arange(len(sample))
    # Lists, and splitters that hold one, count the rows of zero weight that the sample has dropped.
    if sample.given_rows is not None and (not is_splitter or last >= len(sample)):
        rows = sample.given_rows
    elif last >= len(sample):
        raise ValueError(f"it names row {last:,}, but there are only {len(sample):,} rows.")
    folds = [(np.isin(rows, train), np.flatnonzero(np.isin(rows, test))) for train, test in pairs]
    return [(train, test) for train, test in folds if train.any() and len(test)]


def _row_numbers(rows: Any) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.ndim != 1 or (rows.size and (rows.dtype.kind not in "biu" or rows.min() < 0)):
        raise ValueError("each is a mask, or a list of row numbers from 0.")
    return np.flatnonzero(rows) if rows.dtype == bool else rows

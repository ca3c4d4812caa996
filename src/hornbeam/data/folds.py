"""Dividing rows into folds, and holding some out, so that no case stands on both sides.

A group goes whole, and so do the copies of a row. The cases of a table of counts are dealt one by one.
"""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.repeats import find_units, first_rows, mixed
from hornbeam.data.table import Sample
from hornbeam.data.weights import counts_cases
from hornbeam.errors import HornbeamError

HOLD_OUT_PARTS = 3
# Up to so many, counted cases are dealt exactly as repeated rows would be. More are drawn without being listed.
MOST_CASES_LISTED = 2_000_000
MOST_CASES_A_ROW = 2**53


class Part(NamedTuple):
    """Some of a sample's cases."""

    rows: np.ndarray
    shares: np.ndarray | None = None  # of each row's weight, if its cases were divided

    def of(self, sample: Sample) -> Sample:
        taken = sample.take(self.rows)
        return taken if self.shares is None else replace(taken, weights=self.weights(sample.weights))

    def weights(self, of_all_rows: np.ndarray) -> np.ndarray:
        """Whole counts stay whole."""
        weights = of_all_rows[self.rows]
        if self.shares is None:
            return weights
        divided = weights * self.shares
        return np.where(weights == np.floor(weights), np.maximum(divided.round(), 1.0), divided)


def joined(parts: Sequence[Part]) -> Part:
    """One after another. Either all have shares, or none."""
    shares = [part.shares for part in parts if part.shares is not None]
    return Part(np.concatenate([part.rows for part in parts]), np.concatenate(shares) if shares else None)


class Fold(NamedTuple):
    train: Part
    test: Part


def deal_folds(cv: Any, sample: Sample, seed: int, most: int | None = None) -> list[Fold]:
    """`cv` is a number of folds, of which only the first `most` are wanted.

    Or it is a scikit-learn splitter or pairs of training and test rows, which are obeyed.
    """
    if isinstance(cv, Integral):
        if int(cv) > sample.n_cases:
            raise HornbeamError(f"cv asks for {cv} folds, but there are only {sample.n_cases:g} rows.")
        folds = _dealt_folds(sample, int(cv), range(int(cv))[:most], seed)
        if not folds:
            raise HornbeamError("Cross-validation needs at least two groups, or two rows.")
        return folds
    try:
        folds = _listed_folds(cv, sample)
    except (TypeError, ValueError) as error:
        raise HornbeamError(f"cv must give pairs of training and test rows: {error}") from None
    if not folds:
        raise HornbeamError("cv has no fold with both training and test rows. If it is a generator, make it a list.")
    return folds


def held_fold(sample: Sample, n_parts: int, seed: int) -> Fold | None:
    """With one part in `n_parts` to test on. None if there are too few rows or groups."""
    if len(sample.groups):
        n_parts = min(n_parts, len(np.unique(sample.groups)))
    return next(iter(_dealt_folds(sample, n_parts, range(n_parts - 1, n_parts), seed)), None)


def hold_out(sample: Sample, seed: int) -> tuple[Sample, Sample]:
    if (fold := held_fold(sample, HOLD_OUT_PARTS, seed)) is None:
        few = f"{len(np.unique(sample.groups))} group(s)" if len(sample.groups) else f"{len(sample)} sample(s)"
        raise HornbeamError(f"{few} are too few to hold out a third. Give validation rows.")
    return fold.train.of(sample), fold.test.of(sample)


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


def fold_by_chance(first_row: int, n_rows: int, counts: np.ndarray | None, share: float, seed: int) -> Fold:
    """For one part of a table. With `counts`, it is each of their cases that may be held out."""
    if counts is None:
        # Each row takes its own place in one stream of numbers, so how the table is divided does not matter.
        return _whole_fold(np.random.Generator(np.random.PCG64(seed).advance(first_row)).random(n_rows) < share)
    cases = _cases(counts)
    return _divided_fold(np.random.default_rng([seed, first_row]).binomial(cases, share), cases)


def fold_by_hash(hashes: np.ndarray, share: float, seed: int) -> Fold:
    """For one part of a table that may have copies. They hash alike, in whichever part they stand."""
    return _whole_fold(mixed(hashes + np.uint64(seed % 2**64)) < share * 2.0**64)


def _dealt_folds(sample: Sample, n_parts: int, tested: range, seed: int) -> list[Fold]:
    if counts_cases(sample):
        cases = _cases(sample.weights)
        dealt = _deal_cases(cases, _labels(sample), n_parts, seed)
        folds = [_divided_fold(dealt[:, part], cases) for part in tested]
    else:
        parts = _deal_whole(sample, n_parts, seed)
        folds = [_whole_fold(parts == part) for part in tested]
    return [fold for fold in folds if len(fold.train.rows) and len(fold.test.rows)]


def _deal_whole(sample: Sample, n_parts: int, seed: int) -> np.ndarray:
    """A part for each row, which it shares with its group or else with its copies."""
    labels = _labels(sample)
    if (units := find_units(sample)) is None:
        return deal_rows(len(sample), labels, n_parts, seed)
    first = first_rows(units)
    return deal_rows(len(first), None if labels is None else labels[first], n_parts, seed)[units]


def _deal_cases(cases: np.ndarray, labels: np.ndarray | None, n_parts: int, seed: int) -> np.ndarray:
    """Rows × parts: how many of each row's cases go to each."""
    if cases.sum(dtype=np.float64) > MOST_CASES_LISTED:
        return np.random.default_rng(seed).multinomial(cases, np.full(n_parts, 1 / n_parts))
    rows = np.repeat(np.arange(len(cases)), cases)
    parts = deal_rows(len(rows), None if labels is None else labels[rows], n_parts, seed)
    return np.bincount(rows * n_parts + parts, minlength=len(cases) * n_parts).reshape(-1, n_parts)


def _cases(counts: np.ndarray) -> np.ndarray:
    return np.minimum(np.ceil(counts), MOST_CASES_A_ROW).astype(np.int64)


def _whole_fold(is_held: np.ndarray) -> Fold:
    return Fold(_part_where(~is_held), _part_where(is_held))


def _part_where(mask: np.ndarray) -> Part:
    return Part(mask.nonzero()[0].astype(np.uint32))


def _divided_fold(held: np.ndarray, cases: np.ndarray) -> Fold:
    return Fold(*(Part(np.flatnonzero(own), (own / cases)[own > 0]) for own in (cases - held, held)))


def _listed_folds(cv: Any, sample: Sample) -> list[Fold]:
    is_splitter = hasattr(cv, "split")
    groups = [sample.groups] if len(sample.groups) else []
    given = cv.split(np.empty((len(sample), 0)), sample.target, *groups) if is_splitter else cv
    pairs = [(_row_numbers(train), _row_numbers(test)) for train, test in given]
    last = max((part.max(initial=0) for pair in pairs for part in pair), default=0)
    rows = np.arange(len(sample))
    # Lists, and splitters that hold one, count the rows of zero weight that the sample has dropped.
    if sample.given_rows is not None and (not is_splitter or last >= len(sample)):
        rows = sample.given_rows
    elif last >= len(sample):
        raise ValueError(f"it names row {last:,}, but there are only {len(sample):,} rows.")
    folds = [Fold(*(_part_where(np.isin(rows, part)) for part in pair)) for pair in pairs]
    return [fold for fold in folds if len(fold.train.rows) and len(fold.test.rows)]


def _row_numbers(rows: Any) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.ndim != 1 or (rows.size and (rows.dtype.kind not in "biu" or rows.min() < 0)):
        raise ValueError("each is a mask, or a list of row numbers from 0.")
    return np.flatnonzero(rows) if rows.dtype == bool else rows

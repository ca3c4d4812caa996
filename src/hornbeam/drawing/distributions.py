"""Counting the rows at a node by the value that it asks about. Only totals over rounded bins come out."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.data.column import date_text
from hornbeam.data.table import Sample
from hornbeam.data.wording import category_text, estimate_text, number_text
from hornbeam.tree.conditions import Comparison, Membership, Test, terms_of
from hornbeam.tree.reach import rows_reaching
from hornbeam.tree.tree import Tree

MAX_BINS = 22
MIN_ROWS = 5  # a histogram of fewer would give their values away
TAIL = 0.01  # far outliers among this share of rows join the end bins, so that they do not squeeze the rest
MAX_VALUE = 1e150  # beyond it, differences could overflow


class Binning(NamedTuple):
    of_row: np.ndarray  # -1 for a row without an answer
    n_bins: int
    cuts: list[int]  # the first bin after the cut; none for a split in many ways
    ticks: list[tuple[float, str]]  # in bins from the left, the most important first


class Histogram(NamedTuple):
    rows: np.ndarray  # by bin and class, or in one column for regression. The last bin is for missing values
    means: np.ndarray  # of the target in each bin
    cuts: list[int]
    ticks: list[tuple[float, str]]


def histograms(tree: Tree, sample: Sample, tests: dict[int, list[Test]]) -> dict[int, Histogram]:
    """The histogram of each node in `tests`, which gives the test on each of its branches."""
    matrix, place_of = sample.table.matrix(), {name: j for j, name in enumerate(tree.schema.names)}
    n_columns = len(tree.classes) + 1 if tree.is_classifier else 1
    found = {}
    for node, (rows, shares) in rows_reaching(tree, matrix, tests).items():
        if len(rows) < MIN_ROWS:
            continue
        terms = terms_of(tests[node][0])
        with np.errstate(invalid="ignore", over="ignore"):
            values = np.sum(
                [weight * matrix[rows, place_of[term.name]].astype(float) for term, weight in terms], axis=0
            )
        bins = _bin(values, tests[node])
        weights = shares * sample.weights[rows] if len(sample.weights) else shares
        target, of_row = sample.target[rows], bins.of_row % (bins.n_bins + 1)
        cells = of_row * n_columns + (target.astype(np.intp) if tree.is_classifier else 0)
        counts = np.bincount(cells, weights, (bins.n_bins + 1) * n_columns).reshape(-1, n_columns)
        means = np.bincount(of_row, weights * target, bins.n_bins + 1) / np.maximum(counts.sum(axis=1), 1e-300)
        found[node] = Histogram(counts, means, bins.cuts, bins.ticks)
    return found


def _bin(values: np.ndarray, tests: list[Test]) -> Binning:
    test = tests[0]
    if isinstance(test, Comparison):
        return _bin_numbers(values, test)
    if isinstance(test, Membership):
        return _bin_categories(values, [test for test in tests if isinstance(test, Membership)])
    return Binning(np.isnan(values).astype(np.intp), 2, [1], [(0.5, "present"), (1.5, "missing")])


def _bin_numbers(values: np.ndarray, test: Comparison) -> Binning:
    """Binning of a round width, one of which ends at the cut."""
    cut, usual = test.threshold, values[np.abs(values) < MAX_VALUE]
    is_date = test.feature.kind == "date" and not test.is_oblique
    cut_text = date_text(cut) if is_date else number_text(cut)
    if not (len(usual) and abs(cut) < MAX_VALUE):
        return Binning(np.where(np.isnan(values), -1, values > cut), 2, [1], [(1, cut_text)])
    low, high = np.quantile(usual, [TAIL, 1 - TAIL], method="nearest")
    low, high = max(usual.min(), low - (high - low) / 4), min(usual.max(), high + (high - low) / 4)
    step = _round_step((max(high, cut) - min(low, cut)) / min(MAX_BINS - 2, 3 * len(usual) ** 0.5))
    if (usual == usual.round()).all():
        step = max(step, 1.0)
    first, last = min(math.ceil((low - cut) / step), 0), max(math.ceil((high - cut) / step), 1)
    edges = cut + step * np.arange(first, last)
    of_row = np.where(np.isnan(values), -1, np.searchsorted(edges, values))

    def middle_text(k: int) -> str:
        # A cut at a whole value closes the bin of that value, so halves round up.
        middle = round(cut + (k - 0.499) * step, -math.floor(math.log10(step)))
        return date_text(round(middle)) if is_date else estimate_text(middle, step)

    count = last - first + 1
    bottom = (0.5, "≤" * int(usual.min() < edges[0] - step) + middle_text(first))
    top = (count - 0.5, middle_text(last) + "+" * int(usual.max() > edges[-1] + step))
    return Binning(
        of_row, count, [1 - first], [(1 - first, cut_text), *(end for end in (bottom, top) if end[1] != cut_text)]
    )


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 … (at any scale) that is no less than `least`."""
    unit = 10.0 ** math.floor(math.log10(least)) if least > 1e-300 else 1.0
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least * (1 - 1e-9))


def _bin_categories(values: np.ndarray, tests: list[Membership]) -> Binning:
    """A bin for each category, branch by branch. Where they are too many, neighbours share one."""
    code_of = {category: code for code, category in enumerate(tests[0].feature.categories)}
    listed = [category for test in tests for category in test.accepted]
    per_bin = math.ceil(len(listed) / MAX_BINS)
    bin_of = np.full(len(code_of) + 1, -1)
    starts = [0]
    for group in [listed] if len(tests) > MAX_BINS else [test.accepted for test in tests]:
        bin_of[[code_of[category] for category in group]] = starts[-1] + np.arange(len(group)) // per_bin
        starts.append(starts[-1] + math.ceil(len(group) / per_bin))
    ticks = [(k + 0.5, category_text(category)) for k, category in enumerate(listed)] if per_bin == 1 else []
    return Binning(
        bin_of[np.nan_to_num(values, nan=-1).astype(np.intp)], starts[-1], starts[1:2] if len(tests) == 2 else [], ticks
    )

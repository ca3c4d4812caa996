"""The two kinds of weight. A count says how many cases a row stands for; of sampling weights only the ratios matter."""

from dataclasses import replace

import numpy as np

from hornbeam.data.repeats import are_cases, find_cells, is_coarse
from hornbeam.data.table import NO_WEIGHTS, Sample, WeightKind
from hornbeam.data.task import are_whole

# Whole weights from 1 up, with no greater mean than this, are what resampling leaves.
MEAN_OF_RESAMPLING = 5.0
# A cross-table leaves out its empty cells, and counts of rare cells are often 1.
SHARE_LISTED_EQUALLY, SHARE_OF_ONES = 0.4, 0.05


def weighed(sample: Sample, kind: WeightKind) -> Sample:
    """The sample with the kind of its weights settled, and with the weights scaled to suit it."""
    weights = sample.weights
    if not len(weights):
        return sample
    kind = _likely_kind(sample) if kind == "auto" else kind
    unit = weight_unit(kind, weights.min(), weights.max(), weights.mean())
    return replace(sample, weights=NO_WEIGHTS if unit is None else weights / unit, weight_kind=kind)


def weight_unit(kind: WeightKind, least: float, most: float, mean: float) -> float | None:
    """The weight that counts as one row; None if every row counts once."""
    if least == most and (kind == "sampling" or most <= 1):
        return None
    return mean if kind == "sampling" else min(mean, 1.0)


def counts_cases(sample: Sample) -> bool:
    """Whether the weights count independent cases, which may be parted, and not copies of one."""
    if sample.weight_kind != "counts" or not len(sample.weights) or len(sample.groups):
        return False
    is_resampled = sample.given_rows is not None and sample.weights.mean() <= MEAN_OF_RESAMPLING  # some weighed 0
    return not is_resampled and are_cases(sample, find_cells(sample))


def _likely_kind(sample: Sample) -> WeightKind:
    weights = sample.weights
    if not are_whole(weights) or weights.min() == weights.max():
        return "sampling"
    if weights.min() == 1 and weights.mean() <= MEAN_OF_RESAMPLING:
        return "counts"
    cells = find_cells(sample)
    # A cross-table lists each cell once or, less a column, equally often. A survey's respondents repeat unevenly.
    listings = np.ones(1) if cells is None else np.bincount(cells)
    is_cross_table = (listings == listings.max()).mean() >= SHARE_LISTED_EQUALLY
    has_ones = (weights == 1).mean() >= SHARE_OF_ONES
    return "counts" if (is_cross_table or has_ones) and is_coarse(sample, cells) else "sampling"

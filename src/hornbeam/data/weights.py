"""The two kinds of weight. A count says how many cases a row stands for; of sampling weights only the ratios matter."""

from dataclasses import replace

import numpy as np

from hornbeam.data.repeats import are_cases, find_cells, is_coarse
from hornbeam.data.table import NO_WEIGHTS, Sample, WeightKind
from hornbeam.data.task import are_whole

# Whole weights from 1 up, with no greater mean than this, are what resampling leaves.
MEAN_OF_RESAMPLING = 5.0
SHARE_LISTED_EQUALLY = 0.4  # and not 1, since a cross-table leaves out its empty cells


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
    cells, are_small = find_cells(sample), weights.min() == 1 and weights.mean() <= MEAN_OF_RESAMPLING
    if (are_small and sample.given_rows is not None) or not is_coarse(sample, cells):
        return "counts" if are_small else "sampling"
    # Here counts would be parted among the folds, and a survey's respondent would then be tested on themselves.
    # A cross-table lists each cell once or, less a column, equally often. Respondents repeat unevenly.
    listings = np.ones(1) if cells is None else np.bincount(cells)
    return "counts" if (listings == listings.max()).mean() >= SHARE_LISTED_EQUALLY else "sampling"

"""How many bins pay, and when a node is quicker to sort. Costs are in cells of one level of a sorted search."""

import math

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.binned.binning import MAX_BINS, Binning, sampled_rows
from hornbeam.grow.parameters import Parameters
from hornbeam.runtime import jit

LEAST_ROWS = 150_000  # of a table. A smaller one stays in the cache, and its folds share one sort
ROWS_A_CATEGORY = 8  # with fewer, only the top few nodes are larger than their histograms
SORTING_COST = 6.0  # of a cell, once
COUNTING_COST = 0.5  # of a cell, on each level
BIN_COST = 2.0  # of each number in a node's histogram
STEP_COST = 400_000  # of Python, for a batch
FEW_ROWS = 5_000  # of a batch, which are sorted rather than counted into finer bins
# Bounds are of no use where this share of a node's cells, and of its rows, would have to be opened.
OPENED_CELLS, OPENED_ROWS = 0.1, 1.0
NOISE_DEVIATIONS = 4.5  # which no cut of a sample passes by chance
MOST_FINE_BINS, MOST_CLASSES_IN_FINE_BINS = 8191, 3


def bins_for(sample: Sample) -> int:
    """For each number. A byte's worth is quickest, unless no cut stands out and so every bin would reach the best.

    On noise the best cut leads by a few times √rows, so a bin must hold fewer rows than that.
    """
    if len(sample.schema.classes or ()) > MOST_CLASSES_IN_FINE_BINS or _has_clear_cut(sample):
        return MAX_BINS
    return min(max(2 * math.isqrt(len(sample)), MAX_BINS), MOST_FINE_BINS)


def _has_clear_cut(sample: Sample) -> bool:
    """Whether, in a few thousand rows, the targets below some value of a number differ from those above it."""
    rows = sampled_rows(len(sample))
    target = sample.target[rows] - sample.target[rows].mean()
    below = np.arange(len(rows) // 20 + 1, len(rows) - len(rows) // 20)
    by_chance = NOISE_DEVIATIONS * target.std() * np.sqrt(below * (1 - below / len(rows)))
    columns = zip(sample.schema.features, sample.table.columns, strict=True)
    numbers = (column[rows] for feature, column in columns if feature.kind != "category")
    return any((np.abs(target[np.argsort(values)].cumsum()[below - 1]) > by_chance).any() for values in numbers)


def are_quicker_sorted(nodes: np.ndarray, binning: Binning, width: int, parameters: Parameters) -> np.ndarray:
    """Which of a batch's nodes are so small, and have so many levels to come, that sorting them pays."""
    sizes, levels_left = (nodes["stop"] - nodes["start"]) * jit.scale(), parameters.max_depth - nodes["depth"]
    cells, histogram_cost = sizes * len(binning.info), BIN_COST * binning.first_bin[-1] * width
    halvings = np.log2(np.maximum(sizes / max(parameters.min_split, 1), 1))
    n_levels = np.minimum(levels_left, np.minimum(1 + 2 * halvings, 60))
    counted_to_the_end = (2**n_levels - 1) * histogram_cost + n_levels * COUNTING_COST * cells
    is_small = (histogram_cost + COUNTING_COST * cells > cells) & (
        counted_to_the_end > (SORTING_COST + n_levels) * cells
    )
    is_last_of_few = cells[~is_small & (nodes["is_open"] != 0)].sum() < STEP_COST
    return is_small | (is_last_of_few & (levels_left > 2))


def are_vague(sizes: np.ndarray, rows_to_open: np.ndarray, binning: Binning) -> np.ndarray:
    return rows_to_open > sizes * max(OPENED_CELLS * len(binning.info), OPENED_ROWS)

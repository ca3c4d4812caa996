"""A large sample with every cell coded once, for all the trees that grow on parts of it."""

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.best_first import BestSplits
from hornbeam.grow.binned import costs
from hornbeam.grow.binned.binning import SAMPLE_ROWS, Codes, code_table, learn_binning, new_codes, sample_of
from hornbeam.grow.binned.large_nodes import LargeNodes, SmallNode
from hornbeam.grow.binned.row_block import CodedRows
from hornbeam.grow.growth import criterion_and_labels
from hornbeam.grow.parameters import GROUPINGS, Parameters
from hornbeam.grow.record import Record
from hornbeam.objectives.base.criterion import Labels, NodeRows
from hornbeam.objectives.base.objective import Objective
from hornbeam.runtime import jit
from hornbeam.runtime.threads import Team
from hornbeam.tree.settings import Settings

SAMPLED_ROWS_A_BIN = 16


def suits_bins(sample: Sample, settings: Settings, objective: Objective) -> bool:
    """C4.5's charge for a cut, surrogates and oblique splits each need every value at every node."""
    if settings.algorithm == "c45" or settings.missing == "surrogate" or settings.max_oblique_features:
        return False
    if settings.is_chaid:  # whose columns are few bins already
        return False
    if settings.max_features or sample.table.is_sparse:  # which would count all the features' bins, to use a few
        return False
    n_categories = sum(len(feature.categories) for feature in sample.schema.features)
    least_rows = max(costs.LEAST_ROWS, costs.ROWS_A_CATEGORY * n_categories)
    return objective.has_sums and len(sample) * jit.scale() >= least_rows


class BinnedTable:
    def __init__(self, sample: Sample, settings: Settings, team: Team) -> None:
        self.sample = sample
        n_bins, grouping = costs.bins_for(sample), GROUPINGS[settings.categorical_split]
        some_rows = sample_of(sample.table, max(SAMPLE_ROWS, SAMPLED_ROWS_A_BIN * n_bins))
        self._binning = learn_binning(sample.schema, some_rows, grouping, n_bins)
        self._codes = code_table(self._binning, sample.table, team)

    def grow_large_nodes(
        self,
        run: tuple[np.ndarray, np.ndarray],
        parameters: Parameters,
        best_splits: BestSplits | None,
        record: Record,
        team: Team,
        uses_up: bool,
    ) -> list[SmallNode]:
        """From a root with this run of rows and weights. Returns the nodes that are left to be sorted."""
        criterion, labels = criterion_and_labels(self.sample, record.objective, parameters)
        large = LargeNodes(self.sample, self._binning, criterion, parameters, record, best_splits)
        return large.grow(self._coded(*run, labels, uses_up), team)

    def _coded(self, rows: np.ndarray, weights: np.ndarray, labels: Labels, uses_up: bool) -> CodedRows:
        """What is used up is all the rows, in their order."""
        if uses_up:
            codes, self._codes = self._codes, new_codes(self._binning, 0)
            target, exposure = labels.target.copy(), labels.exposure.copy()
        else:
            places = rows.astype(np.intp)
            codes = Codes(*(each.take(places, axis=0) for each in self._codes))
            target, exposure = (each.take(places) if len(each) else each for each in labels)
        return CodedRows(codes, rows, NodeRows(target, weights, exposure))

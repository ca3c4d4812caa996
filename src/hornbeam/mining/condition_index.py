"""Which rows meet which conditions, in a form whose size does not grow with the conditions on a column.

Neighbouring values that no condition tells apart form a stretch. Sums by condition come from sums by stretch:

    values       1  2  3 | 4  5 | 6  7  8 | gap
    x <= 3          1       0        0       0
    x > 5           0       0        1       0
"""

from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np
from scipy import sparse

from hornbeam.data.table import Sample
from hornbeam.mining.candidate_conditions import meets
from hornbeam.tree.conditions import Condition


class ConditionIndex:
    """The conditions come column by column, and are known by their places."""

    def __init__(self, conditions: Sequence[Condition], sample: Sample) -> None:
        names, blocks, self._stretches = sample.schema.names, [], []
        for name, own in groupby(conditions, lambda each: each.test.feature.name):
            values, places = np.unique(sample.table.columns[names.index(name)], return_inverse=True)
            by_value = np.array([meets(condition, values) for condition in own])
            is_first = np.append(True, (by_value[:, 1:] != by_value[:, :-1]).any(axis=0))
            blocks.append(by_value[:, is_first])
            self._stretches.append((np.cumsum(is_first, dtype=np.int32) - 1)[places])
        self.columns = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])  # by condition
        self._meets = [line for block in blocks for line in block]
        self._all_meets = sparse.block_diag(list(map(sparse.coo_array, blocks)), "csr", np.float64)
        firsts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])], dtype=np.int32)
        self._by_row = np.column_stack(self._stretches) + firsts
        self._ones = np.ones(self._by_row.size)

    def rows(self, places: Collection[int]) -> np.ndarray:
        """That meet all these conditions."""
        rows = np.arange(len(self._by_row))
        for place in places:
            rows = rows.compress(self._meets[place].take(self._stretches[self.columns[place]].take(rows)))
        return rows

    def add_up(self, figures: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From all rows × figures to figures × conditions, over those of the `rows` that meet each."""
        stretches, n_columns = self._by_row.take(rows, axis=0).ravel(), self._by_row.shape[1]
        starts = np.arange(0, len(stretches) + 1, n_columns, dtype=np.int32)
        shape = self._all_meets.shape[1], len(rows)
        lies_in = sparse.csc_array((self._ones[: len(stretches)], stretches, starts), shape)
        return (self._all_meets @ (lies_in @ figures.take(rows, axis=0))).T

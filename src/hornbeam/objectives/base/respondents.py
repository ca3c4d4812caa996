"""Any criterion, with sizes that count rows whatever they weigh. Only sampling weights need it, or compile it."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.objectives.base.criterion import FLAG_BITS, Criterion, Labels, NodeRows, TrendRoom, size_at
from hornbeam.runtime.jit import inlined, method


class Wrapped(NamedTuple):
    inner: Any
    has_exposure: bool


class RespondentCriterion(Criterion, Wrapped):
    """The inner criterion's sums, and then the count of rows.

    Rows without an exposure carry 1 / weight in its place, so that a fractional row counts for its share.
    """

    def summarise(self, rows: NodeRows, stats: np.ndarray, spare: np.ndarray) -> None:
        self.inner.summarise(_inner_rows(self, rows), stats, spare)

    def frame(self, stats: np.ndarray) -> tuple[float, float]:
        return self.inner.frame(stats)

    def centre(self, target: np.ndarray, stats: np.ndarray, spare: np.ndarray) -> None:
        self.inner.centre(target, stats, spare)

    def add_up(self, rows: NodeRows, stats: np.ndarray, sums: np.ndarray) -> tuple[float, float, float]:
        own, count = sums[:-1], 0.0
        n_in_use = self.inner.narrow(stats, own, own)
        totals = self.inner.add_up(_inner_rows(self, rows), stats, own)
        for place in range(len(rows.target)):
            count += size_at(self, rows, place)
        sums[n_in_use] = sums[-1] = count
        return totals

    def narrow(self, stats: np.ndarray, whole: np.ndarray, in_use: np.ndarray) -> int:
        n_inner = self.inner.n_sums()
        count = self.inner.narrow(stats, whole[:n_inner], in_use)
        in_use[count] = whole[n_inner]
        return count + 1

    def at_node(self, stats: np.ndarray, spare: np.ndarray) -> "RespondentCriterion":
        return RespondentCriterion(self.inner.at_node(stats, spare), self.has_exposure)

    def n_sums(self) -> int:
        return self.inner.n_sums() + 1

    def add_row(self, sums: np.ndarray, first: Any, weight: float, target: float, exposure: float) -> None:
        self.inner.add_row(sums, first, weight, target, exposure if self.has_exposure else 1.0)
        sums[first + np.uint64(self.inner.n_sums())] += self.row_size(weight, exposure)

    def row_size(self, weight: float, exposure: float) -> float:
        return 1.0 if self.has_exposure else weight * exposure

    def node_size(self, weight: float, sums: np.ndarray) -> float:
        return sums[-1]

    def size(self, sums: np.ndarray) -> float:
        return sums[self.inner.n_sums()]

    def weight_of(self, sums: np.ndarray) -> float:
        return self.inner.size(sums[: self.inner.n_sums()])

    def mass(self, sums: np.ndarray) -> float:
        return self.inner.mass(sums[: self.inner.n_sums()])

    def impurity(self, sums: np.ndarray) -> float:
        return self.inner.impurity(sums[: self.inner.n_sums()])

    def allows(self, side: np.ndarray, pool: np.ndarray) -> bool:
        return self.inner.allows(side[:-1], pool[:-1])

    def chance_unit(self, node: Any, sums: np.ndarray) -> float:
        return self.inner.chance_unit(node, sums[:-1])

    def exhaustive_limit(self) -> int:
        return self.inner.exhaustive_limit()

    def find_direction(self, bins: np.ndarray, pool: np.ndarray, spare: np.ndarray) -> None:
        self.inner.find_direction(bins, pool[:-1], spare)

    def sort_key(self, sums: np.ndarray, direction: np.ndarray) -> float:
        return self.inner.sort_key(sums[:-1], direction)

    def screen(self, pool: np.ndarray, spare: np.ndarray) -> Any:
        return self.inner.screen(pool[:-1], spare)

    def may_beat(self, screen: Any, left: np.ndarray, best: float) -> bool:
        return self.inner.may_beat(screen, left[:-1], best)

    def skip(
        self,
        screen: Any,
        room: TrendRoom,
        left: np.ndarray,
        entries: np.ndarray,
        rows: NodeRows,
        start: int,
        best: float,
    ) -> int:
        stop = self.inner.skip(screen, room, left[:-1], entries, _inner_rows(self, rows), start, best)
        for i in range(start, stop if stop < len(entries) else start):
            left[-1] += size_at(self, rows, entries[i] >> FLAG_BITS)
        return stop

    def n_moments(self) -> int:
        return self.inner.n_moments()

    def moment(self, weight: float, target: float, exposure: float) -> float:
        return self.inner.moment(weight, target, exposure if self.has_exposure else 1.0)

    def reframe(self, sums: np.ndarray, moment: float, shift: float, factor: float) -> float:
        return self.inner.reframe(sums, moment, shift, factor)

    def skip_bins(self, screen: Any, left: np.ndarray, bins: np.ndarray, moment: int, start: int, best: float) -> int:
        stop = self.inner.skip_bins(screen, left[:-1], bins, moment, start, best)
        for i in range(start, stop if stop < len(bins) else start):
            left[-1] += bins[i, len(left) - 1]
        return stop

    def bound(self, pool: np.ndarray, left: np.ndarray, own: np.ndarray, moment: float, spare: np.ndarray) -> float:
        return self.inner.bound(pool[:-1], left[:-1], own[:-1], moment, spare)

    def excess(
        self, sums: np.ndarray, moment: float, direction: np.ndarray, level: float
    ) -> tuple[float, float, float]:
        return self.inner.excess(sums[:-1], moment, direction, level)

    def preferences(self, left: np.ndarray, right: np.ndarray, rows: NodeRows, gains: np.ndarray) -> None:
        self.inner.preferences(left[:-1], right[:-1], _inner_rows(self, rows), gains)

    @method
    def rank_rows(self, rows: NodeRows, space: Any) -> None:
        self.inner.rank_rows(_inner_rows(self, rows), space)

    @method
    def scan(self, space: Any, n_rows: int, moves: np.ndarray, only_adds: bool, impurities: np.ndarray) -> None:
        self.inner.scan(space, n_rows, moves, only_adds, impurities)


def counting_respondents(criterion: Criterion, sample: Sample) -> tuple[Criterion, Labels]:
    """The criterion for a sample with sampling weights, and the labels that it reads."""
    has_exposure = len(sample.exposure) > 0
    sizes = 1.0 if sample.shares is None else sample.shares
    carried = sample.exposure if has_exposure else sizes / np.maximum(sample.weights, 1e-300)
    return RespondentCriterion(criterion, has_exposure), Labels(sample.target, carried)


@inlined
def _inner_rows(criterion: RespondentCriterion, rows: NodeRows) -> NodeRows:
    return NodeRows(rows.target, rows.weights, rows.exposure[: len(rows.exposure) if criterion.has_exposure else 0])

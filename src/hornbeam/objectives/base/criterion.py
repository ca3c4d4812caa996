"""What kernels ask of an objective, and the form in which they hand it a node's rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam.runtime.jit import inlined, method

# An entry of a sorted column is a row's place in its node, shifted past two flags.
NEW_VALUE = 1  # the value differs from the previous entry's, as every gap does
GAP = 2  # the value is missing; these entries come last
FLAG_BITS = 2

MAX_EXHAUSTIVE = 10  # categories, all of whose subsets are tried where no order of them is sure to hold the best


class Labels(NamedTuple):
    """By row of the sample."""

    target: np.ndarray
    exposure: np.ndarray  # empty when every row has one unit


class NodeRows(NamedTuple):
    """By place in a node."""

    target: np.ndarray
    weights: np.ndarray  # empty when every row counts once
    exposure: np.ndarray


class TrendRoom(NamedTuple):
    """Where a constraint lets a cut's values lie. D is how far the left's total lies above its share of the pool's."""

    sign: float  # that D must have; 0 without a constraint
    left_room: float  # how far that side's value may be from the pool's
    right_room: float
    slack: float  # in D, for rounding
    event: int  # of classes, the place of the one whose total counts


class Criterion:
    """The base of a named tuple. `stats` is what a node keeps; `sums` add up over rows, and score its splits.

    Sums may be relative to their node, so the methods below `at_node` are called on the criterion that it returns.
    """

    @method
    def summarise(self, rows: NodeRows, stats: np.ndarray, spare: np.ndarray) -> None:
        """Fill in a node's stats, which start at zero. `spare` has a whole number for each row."""
        raise NotImplementedError

    @method
    def frame(self, stats: np.ndarray) -> tuple[float, float]:
        """An origin and a factor: at a node with these stats, sums take a target as (target - origin) × factor."""
        return 0.0, 1.0

    @method
    def centre(self, target: np.ndarray, stats: np.ndarray, spare: np.ndarray) -> None:
        """Restate the targets relative to their node. `spare` is as long as the sums."""

    @method
    def add_up(self, rows: NodeRows, stats: np.ndarray, sums: np.ndarray) -> tuple[float, float, float]:
        """Fill in the sums of a node's centred rows. Returns its weight, its mass, and its impurity times that mass."""
        raise NotImplementedError

    @method
    def narrow(self, stats: np.ndarray, whole: np.ndarray, in_use: np.ndarray) -> int:
        """Copy those of the sums that a node with these stats has a use for. Returns their count."""
        copy(whole, in_use[: len(whole)])
        return len(whole)

    @method
    def at_node(self, stats: np.ndarray, spare: np.ndarray) -> Self:
        """The criterion for one node's centred rows. It may keep `spare`, which is as long as the sums."""
        return self

    @method
    def n_sums(self) -> int:
        raise NotImplementedError

    @method
    def add_row(self, sums: np.ndarray, first: Any, weight: float, target: float, exposure: float) -> None:
        """Add a row to the sums that start at `first`, which is unsigned to spare the check for negative indices."""
        raise NotImplementedError

    @method
    def size(self, sums: np.ndarray) -> float:
        """The number of rows, which size limits count."""
        raise NotImplementedError

    @method
    def row_size(self, weight: float, exposure: float) -> float:
        """What one row adds to the size."""
        return weight

    @method
    def node_size(self, weight: float, sums: np.ndarray) -> float:
        """The size of a node of this weight, whose sums `add_up` has filled in."""
        return weight

    @method
    def weight_of(self, sums: np.ndarray) -> float:
        return self.size(sums)

    @method
    def mass(self, sums: np.ndarray) -> float:
        """The number of rows after class weights, which scores count."""
        return self.size(sums)

    @method
    def impurity(self, sums: np.ndarray) -> float:
        """Impurity times mass, less any term that is a plain sum over rows and so cancels in every gain."""
        raise NotImplementedError

    @method
    def allows(self, side: np.ndarray, pool: np.ndarray) -> bool:
        """Whether a part of the pool may become a node."""
        return True

    @method
    def chance_unit(self, node: Any, sums: np.ndarray) -> float:
        """The scale of a chance gain: at most about what a split fixed in advance gains if the target ignores it."""
        return node["impurity"] / node["weight"]

    @method
    def exhaustive_limit(self) -> int:
        """Up to how many categories every subset is tried; 0 if the best is a prefix by `sort_key`."""
        return 0

    @method
    def find_direction(self, bins: np.ndarray, pool: np.ndarray, spare: np.ndarray) -> None:
        """Put in the first line of `spare` whatever `sort_key` needs to know of all the bins."""

    @method
    def sort_key(self, sums: np.ndarray, direction: np.ndarray) -> float:
        """By which categories are put in order, before their prefixes are tried."""
        raise NotImplementedError

    @method
    def shortlist(
        self, sums: tuple[np.ndarray, ...], entries: np.ndarray, rows: NodeRows, min_side: float, best: float
    ) -> tuple[int, int]:
        """The span of entries between which the best cut must lie, if it beats `best`.

        `sums` are the pool's, those that are left anyway, and three spare lines.
        """
        return 0, len(entries)

    @method
    def screen(self, pool: np.ndarray, spare: np.ndarray) -> Any:
        """What `may_beat` and `skip` need to bound the gains in a pool. It may keep three lines of `spare`."""
        return 0.0

    @method
    def may_beat(self, screen: Any, left: np.ndarray, best: float) -> bool:
        """False only if the split that has these sums on its left is sure to gain no more than `best`."""
        return True

    @method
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
        """Add entries to `left`, from `start` up to the next cut that may beat `best`. Returns the first beyond it."""
        for i in range(start + 1, len(entries)):
            add_place(self, left, rows, entries[i - 1] >> FLAG_BITS)
            if entries[i] & NEW_VALUE:
                return i
        return len(entries)

    # What a histogram needs to bound the cuts inside its bins. A bin holds the sums, and then `n_moments` more.

    @method
    def n_moments(self) -> int:
        """1 if a bin also sums `moment`, to tell how its targets spread; else 0."""
        return 0

    @method
    def moment(self, weight: float, target: float, exposure: float) -> float:
        return 0.0

    @method
    def reframe(self, sums: np.ndarray, moment: float, shift: float, factor: float) -> float:
        """Restate sums for targets that become target × factor + shift. Returns the moment, restated too."""
        return moment

    @method
    def skip_bins(self, screen: Any, left: np.ndarray, bins: np.ndarray, moment: int, start: int, best: float) -> int:
        """Add bins to `left`, from `start` up to the next in which a cut may beat `best`, and return that one.

        `moment` is its place in a bin. Where no bin is left, `left` is of no further use.
        """
        return start

    @method
    def bound(self, pool: np.ndarray, left: np.ndarray, own: np.ndarray, moment: float, spare: np.ndarray) -> float:
        """The most that a cut can gain which has `left` on its left, and any part of a bin with these `own` sums."""
        return np.inf

    @method
    def excess(
        self, sums: np.ndarray, moment: float, direction: np.ndarray, level: float
    ) -> tuple[float, float, float]:
        """How far these rows' total lies above what it would be if their `sort_key` were `level`.

        Then the least and the most of that which a part of them can have.
        """
        return 0.0, -np.inf, np.inf

    @method
    def preferences(self, left: np.ndarray, right: np.ndarray, rows: NodeRows, gains: np.ndarray) -> None:
        """What a unit of each row would gain on the right side of a split rather than the left. It may spoil both."""
        raise NotImplementedError


@inlined
def describe(
    criterion: Criterion,
    labels: Labels,
    numbers: np.ndarray,
    rows: NodeRows,
    stats: np.ndarray,
    sums: np.ndarray,
    spare: np.ndarray,
) -> tuple[float, float, float]:
    """Fill in a node's `rows`, stats and sums from the sample's rows with these `numbers`. Returns as `add_up` does."""
    target, exposure = rows.target, rows.exposure
    for place in range(len(numbers)):
        target[place] = labels.target[numbers[place]]
    for place in range(len(exposure)):
        exposure[place] = labels.exposure[numbers[place]]
    return describe_rows(criterion, rows, stats, sums, spare)


@inlined
def describe_rows(
    criterion: Criterion, rows: NodeRows, stats: np.ndarray, sums: np.ndarray, spare: np.ndarray
) -> tuple[float, float, float]:
    """The same for rows that have their targets, which this centres."""
    criterion.summarise(rows, stats, spare)
    criterion.centre(rows.target, stats, sums)
    return criterion.add_up(rows, stats, sums)


@inlined
def weight_at(weights: np.ndarray, place: int) -> float:
    return weights[place] if len(weights) else 1.0


@inlined
def size_at(criterion: Criterion, rows: NodeRows, place: int) -> float:
    return criterion.row_size(weight_at(rows.weights, place), weight_at(rows.exposure, place))


@inlined
def add_place(criterion: Criterion, sums: np.ndarray, rows: NodeRows, place: int) -> None:
    weight, exposure = weight_at(rows.weights, place), weight_at(rows.exposure, place)
    criterion.add_row(sums, np.uint64(0), weight, rows.target[place], exposure)


@inlined
def clear(sums: np.ndarray) -> None:
    for k in range(len(sums)):
        sums[k] = 0.0


@inlined
def copy(source: np.ndarray, sums: np.ndarray) -> None:
    for k in range(len(sums)):
        sums[k] = source[k]


@inlined
def add_bins(bins: np.ndarray, start: int, stop: int, sums: np.ndarray) -> None:
    for k in range(len(sums)):
        total = sums[k]
        for i in range(start, stop):
            total += bins[np.uint64(i), k]
        sums[k] = total


@inlined
def add(source: np.ndarray, times: float, sums: np.ndarray) -> None:
    for k in range(len(sums)):
        sums[k] += times * source[k]

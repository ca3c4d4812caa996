"""What the rest of the library asks of an objective, so that none of it need know which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.table import Sample, group_rows
from hornbeam.data.wording import estimate_text
from hornbeam.errors import HornbeamError
from hornbeam.language import tr_in
from hornbeam.objectives.base.criterion import Criterion, Labels, NodeRows, describe
from hornbeam.objectives.base.leaning import Leaning
from hornbeam.runtime.jit import kernel

UPPER_QUANTILE = 0.975  # of a 95% interval

OBJECTIVES: dict[str, type["Objective"]] = {}  # by the name of a criterion


class Summary(NamedTuple):
    """What is known of each of several sets of rows."""

    weight: np.ndarray
    stats: np.ndarray  # sets × statistics
    impurity: np.ndarray  # times the mass

    def take(self, sets: Any) -> "Summary":
        return Summary(*(array[sets] for array in self))


class Groups(NamedTuple):
    """Sets of a sample's rows, one after another."""

    bounds: np.ndarray  # where each starts; then their length
    rows: np.ndarray
    weights: np.ndarray  # by place in `rows`; empty when every row counts once


class Predictions(NamedTuple):
    """Several sets that are tried, each with an entry for every node."""

    values: np.ndarray
    labels: np.ndarray
    leaning: Leaning | None = None  # in place of the values, which are then empty


class Loss(NamedTuple):
    """How predictions are charged. Only classes tell the kinds apart."""

    kind: str  # "error", "brier" or "combined"
    costs: np.ndarray  # actual × predicted; empty if every mistake costs 1
    unit: float = 1.0  # a typical loss, by which losses are divided so that their squares cannot overflow
    bounds: tuple[float, float] = (-np.inf, np.inf)  # beyond which targets and predictions are drawn in


# Batches of (rows, nodes, shares): every node that each row reaches.
Visits = Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]
# What is summed over a node's rows, each times its weight: the loss, its square, and for classes the log loss.
LOSS, SQUARE, NATS = range(3)


class NodeFigures(NamedTuple):
    """One node, as it is put into words."""

    stats: np.ndarray
    impurity: float  # per row
    values: np.ndarray
    label: int
    scale: float  # the root's spread, which says how many digits matter
    is_leaf: bool
    is_smoothed: bool  # whether `values` lean towards the parent's
    has_counts: bool  # whether sums of weights are counts of rows, which sampling weights are not
    class_order: tuple[int, ...]  # empty unless one was given


class Objective(ABC):
    criteria: ClassVar[tuple[str, ...]] = ()  # the names by which users ask for it
    classifies: ClassVar[bool] = False
    takes_exposure: ClassVar[bool] = False
    # Without sums, splits are scored by scanning rows: Dask and oblique splits cannot be used.
    has_sums: ClassVar[bool] = True
    # The amounts of smoothing among which default CART chooses.
    smoothings: ClassVar[tuple[float, ...]]
    # Its wording: a leaf's figure, and the mean held-out loss. These names are English, and keys to the catalogue.
    estimate_name: ClassVar[str]
    loss_name: ClassVar[str]
    # The mean of `deviances`, with which scores lead; None if accuracy or R² does.
    deviance_name: ClassVar[str | None] = None

    criterion: Criterion
    n_stats: int
    n_values: int  # that a node predicts

    def __init_subclass__(cls) -> None:
        OBJECTIVES.update(dict.fromkeys(vars(cls).get("criteria", ()), cls))

    def __init__(self, name: str, classes: tuple[Value, ...] | None = None, class_weight: Any = ()) -> None:
        self.name = name

    # Rows

    def check_rows(self, sample: Sample) -> None:
        """Refuse a target or an exposure that has no meaning here."""
        if len(sample.exposure) and not self.takes_exposure:
            suited = " or ".join(map(repr, exposure_criteria()))
            raise HornbeamError(f"exposure needs criterion={suited}, not {self.name!r}.")

    def for_any_rows(self) -> Self:
        """The objective for rows that the tree was not grown on."""
        return self

    def scaled_for(self, targets: np.ndarray) -> Self:
        """The objective in units that keep its sums from overflowing, whose impurities `unscaled` converts back."""
        return self

    def scaled(self, impurity: Any) -> Any:
        return impurity

    def unscaled(self, impurity: Any) -> Any:
        return impurity

    # Sums

    def summarise(self, labels: Labels, groups: Groups) -> Summary:
        count, largest = len(groups.bounds) - 1, int(np.diff(groups.bounds).max(initial=0))
        found = Summary(np.empty(count), np.zeros((count, self.n_stats)), np.empty(count))
        room = NodeRows(np.empty(largest), groups.weights, np.empty(largest if len(labels.exposure) else 0))
        sums, spare = np.empty(self.criterion.n_sums()), np.empty(largest, np.int32)
        _summarise(self.criterion, labels, groups.bounds, groups.rows, room, sums, spare, *found)
        return found

    def summarise_divisions(self, sample: Sample, divisions: np.ndarray, n_groups: np.ndarray) -> Summary:
        """Each line of `divisions` gives every row a group, or NO_GROUP. Their groups follow one another."""
        sets = (grouped(sample, groups, count) for groups, count in zip(divisions, n_groups, strict=True))
        return join([self.summarise(labels_of(sample), groups) for groups in sets])

    def to_sums(self, parts: Summary, reference: Summary) -> np.ndarray:
        """Figures that add up over sets of rows. They lose no precision for sets that are like the `reference`."""
        raise NotImplementedError

    def from_sums(self, sums: np.ndarray, reference: Summary) -> Summary:
        raise NotImplementedError

    def scan_space(self, n_rows: int) -> Any:
        """Without sums: the memory that the criterion's `rank_rows` and `scan` need for so many rows."""
        raise NotImplementedError

    def merge(self, parts: list[Summary]) -> Summary:
        """Each set's summary, from those of its rows in several parts of a table."""
        stacked = Summary(*map(np.array, zip(*parts, strict=True)))
        merged = stacked.take((stacked.weight.argmax(axis=0), np.arange(len(parts[0].weight))))
        for _ in range(2):  # the first pass finds the whole's own value, from which no part is infinitely far
            merged = self.from_sums(np.sum([self.to_sums(part, merged) for part in parts], axis=0), merged)
        return merged

    def running(self, sample: Sample, groups: np.ndarray, n_groups: int, steps: np.ndarray) -> Summary:
        """The summary of a set of rows after each step. Step g adds the rows of group g, and ~g takes them away."""
        parts = self.summarise(labels_of(sample), grouped(sample, groups, n_groups))
        whole = self.summarise(labels_of(sample), all_rows(sample))
        sums = self.to_sums(parts, whole)[np.where(steps < 0, ~steps, steps)]
        return self.from_sums(np.cumsum(np.where(steps[:, None] < 0, -sums, sums), axis=0), whole)

    def mass(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        """The rows that scores count."""
        return weight

    def rows_behind(self, summary: Summary) -> np.ndarray:
        """How many ordinary rows each node's best value rests on. The first node is the root."""
        return self.mass(summary.weight, summary.stats)

    # Predictions and their losses

    @abstractmethod
    def best_values(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        """What fits each node's own rows best; NaN where they tell nothing."""

    @abstractmethod
    def training_errors(self, summary: Summary) -> np.ndarray:
        """Each node's loss on its own rows, as a leaf."""

    @abstractmethod
    def training_losses(self, summary: Summary, tried: Predictions, loss: Loss) -> np.ndarray:
        """The same for each set that is tried, whose predictions need not be the best for those rows."""

    @abstractmethod
    def held_out_losses(self, sample: Sample, visits: Visits, tried: Predictions, loss: Loss) -> np.ndarray:
        """Sets × nodes × (LOSS, SQUARE, NATS), in the loss's unit."""

    def deviances(self, predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """For regression: each row's loss as scores report it. With exposure, `predicted` holds expected counts."""
        raise NotImplementedError

    @abstractmethod
    def log_losses(self, sums: np.ndarray, weight: float) -> np.ndarray:
        """In nats, less a constant, from lines of such sums over rows of this weight."""

    def outlier_bounds(self, leaves: Summary, few_rows: float) -> tuple[float, float]:
        """Beyond which a few rows could outweigh all the others in a held-out loss."""
        return -np.inf, np.inf

    def loss_weights(self, sample: Sample) -> np.ndarray:
        """What each row's loss counts for."""
        return sample.row_weights()

    @abstractmethod
    def loss_unit(self, root_impurity: float) -> float:
        """A typical loss, by which losses are divided before they are squared."""

    @abstractmethod
    def estimates(self, summary: Summary, labels: np.ndarray) -> np.ndarray:
        """The one figure that a table gives for each set of rows. With classes, it is the rate of its `labels`."""

    @abstractmethod
    def intervals(
        self, sample: Sample, groups: Groups, summary: Summary, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bounds of each estimate's 95% interval; NaN where the rows are too few."""

    @abstractmethod
    def are_sound(self, weight: np.ndarray, stats: np.ndarray, values: np.ndarray) -> bool:
        """Whether rows could have given these figures, which a model file holds."""

    # Wording

    def spread(self, stats: np.ndarray, impurity: Any) -> Any:
        """How far rows lie from their node's value, in its units."""
        return np.sqrt(impurity)

    @abstractmethod
    def details(self, node: NodeFigures) -> dict[str, float]:
        """The figures that go beside the prediction of a node that has rows, by name."""

    def detail_texts(self, node: NodeFigures, digits: int = 4) -> list[str]:
        details = self.details(node).items()
        return [named_figure(name, estimate_text(float(f"{value:.{digits}g}"))) for name, value in details]

    def value_text(self, value: float, scale: float) -> str:
        """One of the values that nodes predict, in the digits that matter at this `scale`."""
        return estimate_text(value, scale)

    def value_label(self, node: NodeFigures) -> str:
        """For regression: the value of the node's own rows, by name."""
        raise NotImplementedError

    def observed_texts(self, node: NodeFigures) -> list[str]:
        """The rows' own figure, where the prediction is smoothed and the details do not give it."""
        return []

    @abstractmethod
    def prediction_text(self, node: NodeFigures) -> str: ...

    @abstractmethod
    def summary_text(self, node: NodeFigures) -> str:
        """What follows the count of a node's rows."""

    @abstractmethod
    def branch_columns(self, branches: Summary) -> dict[str, np.ndarray]:
        """A split table's figures for single branches."""

    @abstractmethod
    def split_columns(self, branches: Summary, first: np.ndarray, pools: Summary, mass: float) -> dict[str, np.ndarray]:
        """Its figures for splits of a node of this `mass`. Each divides its pool among branches from `first` on."""


def exposure_criteria() -> list[str]:
    return [name for name, kind in OBJECTIVES.items() if kind.takes_exposure]


def named_figure(name: str, figure: str) -> str:
    """A figure after the name that its column has in tables."""
    return f"{tr_in('column', name).replace('_', ' ')} {figure}"


def join(summaries: list[Summary]) -> Summary:
    return Summary(*map(np.concatenate, zip(*summaries, strict=True)))


def labels_of(sample: Sample) -> Labels:
    return Labels(sample.target, sample.exposure)


def grouped(sample: Sample, groups: np.ndarray, n_groups: int) -> Groups:
    bounds, rows = group_rows(groups, n_groups)
    return Groups(bounds, rows, sample.weights[rows] if len(sample.weights) else sample.weights)


def all_rows(sample: Sample) -> Groups:
    return Groups(np.array([0, len(sample)]), np.arange(len(sample), dtype=np.uint32), sample.weights)


def ratio(part: Any, whole: Any) -> np.ndarray:
    """NaN where `whole` is not positive."""
    return np.divide(part, whole, out=np.full(np.broadcast(part, whole).shape, np.nan), where=np.greater(whole, 0))


@kernel
def _summarise(
    criterion: Criterion,
    labels: Labels,
    bounds: np.ndarray,
    numbers: np.ndarray,
    room: NodeRows,
    sums: np.ndarray,
    spare: np.ndarray,
    weight: np.ndarray,
    stats: np.ndarray,
    impurity: np.ndarray,
) -> None:
    for group in range(len(weight)):
        start, stop = bounds[group], bounds[group + 1]
        rows = NodeRows(room.target[: stop - start], room.weights[start:stop], room.exposure[: stop - start])
        weight[group], _, impurity[group] = describe(
            criterion, labels, numbers[start:stop], rows, stats[group], sums, spare
        )

"""Classes: a node knows the rows of each, and predicts their shares."""

from statistics import NormalDist
from typing import Any, Self

import numpy as np

from hornbeam.data.schema import Value
from hornbeam.data.table import NO_GROUP, Sample
from hornbeam.data.wording import category_text, probability_text, rows_text, share_text
from hornbeam.language import marked, tr, tr_in
from hornbeam.objectives.base.class_criterion import ENTROPY, GINI, IMPURITIES, ClassCriterion, impurities, informations
from hornbeam.objectives.base.class_losses import class_losses
from hornbeam.objectives.base.criterion import (
    weight_at,
)
from hornbeam.objectives.base.leaning import FilledCells, filled_cells
from hornbeam.objectives.base.objective import (
    LOSS,
    NATS,
    UPPER_QUANTILE,
    Groups,
    Loss,
    NodeFigures,
    Objective,
    Predictions,
    Summary,
    Visits,
    named_figure,
    ratio,
)
from hornbeam.runtime.jit import kernel

MAX_CLASSES_SHOWN = 4


class Classes(Objective):
    criteria = tuple(IMPURITIES)
    classifies = True
    estimate_name = "rate"
    loss_name = marked("error per row")
    smoothings = (1.0, 4.0, 16.0, 64.0)

    criterion: ClassCriterion

    def __init__(self, name: str, classes: tuple[Value, ...] | None = None, class_weight: Any = ()) -> None:
        super().__init__(name)
        self.classes, self.is_weighted = classes or (), len(class_weight) > 0
        self.n_stats = self.n_values = len(self.classes)
        self.criterion = ClassCriterion(
            np.array(class_weight) if self.is_weighted else np.ones(self.n_stats), IMPURITIES[name]
        )

    def for_any_rows(self) -> Self:
        """With one more class, for all those that training never saw."""
        class_weight = np.append(self.criterion.class_weight, 1.0) if self.is_weighted else ()
        return type(self)(self.name, (*self.classes, "unseen"), class_weight)

    def class_mass(self, stats: np.ndarray) -> np.ndarray:
        """The rows of each class, times the class weights."""
        return stats * self.criterion.class_weight if self.is_weighted else stats

    def summarise_divisions(self, sample: Sample, divisions: np.ndarray, n_groups: np.ndarray) -> Summary:
        """Counts need no grouping of the rows."""
        counts, starts = np.zeros((n_groups.sum(), self.n_stats)), np.cumsum(n_groups) - n_groups
        _count_divisions(divisions, starts, sample.target.astype(np.uint32), sample.weights, counts)
        return self.from_sums(counts)

    def to_sums(self, parts: Summary, reference: Summary) -> np.ndarray:
        return parts.stats

    def from_sums(self, sums: np.ndarray, reference: Summary | None = None) -> Summary:
        counts = np.maximum(sums, 0.0)
        return Summary(counts.sum(axis=1), counts, impurities(self.criterion.measure, self.class_mass(counts)))

    def mass(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        return self.class_mass(stats).sum(axis=1) if self.is_weighted else weight

    def best_values(self, weight: np.ndarray, stats: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.class_mass(stats) / self.mass(weight, stats)[:, None]

    def training_errors(self, summary: Summary) -> np.ndarray:
        class_mass = self.class_mass(summary.stats)
        return np.maximum(class_mass.sum(axis=1) - class_mass.max(axis=1), 0.0)

    def training_losses(self, summary: Summary, tried: Predictions, loss: Loss) -> np.ndarray:
        cells = tried.leaning.filled if tried.leaning else filled_cells(self.class_mass(summary.stats))
        return class_losses([cells], tried, loss)[..., LOSS].copy()

    def held_out_losses(self, sample: Sample, visits: Visits, tried: Predictions, loss: Loss) -> np.ndarray:
        labels, weights = sample.target.astype(np.intp), self.loss_weights(sample)
        if tried.leaning:
            cells = (FilledCells(nodes, labels[rows], shares * weights[rows]) for rows, nodes, shares in visits)
            return class_losses(cells, tried, loss)
        counts = np.zeros((tried.values.shape[1], self.n_stats + 1))
        for rows, nodes, shares in visits:
            _count_visits(labels, weights, rows, nodes, shares, counts)
        return class_losses([filled_cells(counts)], tried, loss)

    def log_losses(self, sums: np.ndarray, weight: float) -> np.ndarray:
        return sums[:, NATS]

    def loss_weights(self, sample: Sample) -> np.ndarray:
        return sample.row_weights() * np.append(self.criterion.class_weight, 1.0)[sample.target.astype(np.intp)]

    def loss_unit(self, root_impurity: float) -> float:
        return 1.0

    def estimates(self, summary: Summary, labels: np.ndarray) -> np.ndarray:
        return ratio(summary.stats[np.arange(len(summary.stats)), labels], summary.weight)

    def intervals(
        self, sample: Sample, groups: Groups, summary: Summary, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's."""
        rate, rows, z = self.estimates(summary, labels), summary.weight, NormalDist().inv_cdf(UPPER_QUANTILE)
        centre = (rate * rows + z * z / 2) / (rows + z * z)
        margin = z * np.sqrt(rate * (1 - rate) * rows + z * z / 4) / (rows + z * z)
        return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)

    def are_sound(self, weight: np.ndarray, stats: np.ndarray, values: np.ndarray) -> bool:
        is_in_range = min(stats.min(), values.min()) >= 0 and np.allclose(values.sum(axis=1), 1, rtol=1e-9, atol=0)
        return bool(is_in_range and np.allclose(stats.sum(axis=1), weight, rtol=1e-9, atol=0))

    def details(self, node: NodeFigures) -> dict[str, float]:
        counts = node.stats.tolist()
        return {"confidence": counts[node.label] / sum(counts)}

    def detail_texts(self, node: NodeFigures, digits: int = 4) -> list[str]:
        return [named_figure(name, share_text(share)) for name, share in self.details(node).items()]

    def prediction_text(self, node: NodeFigures) -> str:
        return category_text(self.classes[node.label])

    def summary_text(self, node: NodeFigures) -> str:
        """Counts are true; shares follow class weights and smoothing."""
        counts, shares = node.stats.tolist(), node.values.tolist()
        present = sorted((k for k, count in enumerate(counts) if count > 0), key=lambda k: -shares[k])
        shown = present[:MAX_CLASSES_SHOWN]
        parts = [self._class_text(node, k) for k in sorted(shown, key=(node.class_order or shown).index)]
        if len(present) > MAX_CLASSES_SHOWN:
            parts.append(tr_in("classes", "{count} more", count=len(present) - MAX_CLASSES_SHOWN))
        text = tr_in("classes", ", ").join(parts)
        return tr_in("classes", "{shares} weighted", shares=text) if self.is_weighted else text

    def _class_text(self, node: NodeFigures, k: int) -> str:
        label, share = category_text(self.classes[k]), probability_text(node.values.item(k), node.is_smoothed)
        if not node.has_counts:
            return tr("{event}: {rate}", event=label, rate=share)
        words = {"label": label, "count": rows_text(node.stats.item(k)), "share": share}
        return tr("{label}: {count} {share}" if node.is_smoothed else "{label}: {count} = {share}", **words)

    def branch_columns(self, branches: Summary) -> dict[str, np.ndarray]:
        counts, mass = self.class_mass(branches.stats), self.mass(branches.weight, branches.stats)
        return {"entropy": ratio(impurities(ENTROPY, counts), mass), "gini": ratio(impurities(GINI, counts), mass)}

    def split_columns(self, branches: Summary, first: np.ndarray, pools: Summary, mass: float) -> dict[str, np.ndarray]:
        """Rows outside the pool count as in C4.5: they scale the gain down, and add a branch's split information."""
        counts, pool_mass = self.class_mass(branches.stats), self.mass(pools.weight, pools.stats)
        entropy, gini = (np.add.reduceat(impurities(measure, counts), first) for measure in (ENTROPY, GINI))
        gain = ratio(np.maximum(impurities(ENTROPY, self.class_mass(pools.stats)) - entropy, 0.0), mass)
        bits = np.add.reduceat(informations(counts.sum(axis=1), mass), first) + informations(mass - pool_mass, mass)
        return {
            "conditional_entropy": ratio(entropy, pool_mass),
            "gain": gain,
            "split_info": ratio(bits, mass),
            "gain_ratio": ratio(gain, ratio(bits, mass)),
            "gini_index": ratio(gini, pool_mass),
        }


@kernel
def _count_divisions(
    divisions: np.ndarray, starts: np.ndarray, labels: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(divisions)):
        groups, own = divisions[i], counts[starts[i] :]
        for row in range(len(groups)):
            if groups[row] != NO_GROUP:
                own[np.uint32(groups[row]), labels[row]] += weight_at(weights, row)


@kernel
def _count_visits(
    labels: np.ndarray, weights: np.ndarray, rows: np.ndarray, nodes: np.ndarray, shares: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(rows)):
        counts[nodes[i], labels[rows[i]]] += shares[i] * weights[rows[i]]

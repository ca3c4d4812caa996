"""The gains table: the leaves in order of risk, each with what it predicts and what its rows did."""

from functools import cached_property

import numpy as np

from hornbeam.explain.frames import Columns
from hornbeam.explain.rules import node_rules
from hornbeam.objectives.base.objective import ratio
from hornbeam.tree.tree import SAME_COUNT, Tree
from hornbeam.validate.evaluation_sums import EvaluationSums, predicts_amounts

MOST_LINES, N_BANDS = 12, 10


class Gains:
    """A line of the table is a leaf, a band of neighbouring leaves, or all of them."""

    def __init__(self, tree: Tree, found: EvaluationSums) -> None:
        self.tree = tree
        counted = counted_classes(tree)
        predicted, leaves = tree.shown_values[np.arange(tree.n_nodes), counted], np.flatnonzero(tree.is_leaf)
        self.leaves = leaves[np.argsort(-predicted[leaves], kind="stable")]
        self._predicted = predicted[self.leaves]
        self._trained = tree.objective.estimates(tree.summary, counted)[self.leaves]
        sums = {"exposure": found.by_node["weight"]} | found.by_node
        if found.has_counts:
            sums |= {"rows": sums["weight"], "event_rows": sums["total"]}
        if found.medians is not None:
            sums["medians"] = np.nan_to_num(found.medians) * sums["exposure"]
        behind = tree.weight if tree.is_classifier else tree.objective.rows_behind(tree.summary)
        sums |= {"train_rows": tree.rows, "train_weight": tree.weight, "train_exposure": behind}
        self._sums = {name: each[self.leaves] for name, each in sums.items()}
        self._sums["expected"] = self._predicted * self._sums["exposure"]
        self._sums["train_total"] = np.nan_to_num(self._trained) * self._sums["train_exposure"]

    @property
    def actual_name(self) -> str:
        """What predictions are compared with. Medians do not add up over partitions, so there it is the mean."""
        objective = self.tree.objective
        return objective.estimate_name if objective.has_sums or "medians" in self._sums else "mean"

    @cached_property
    def by_leaf(self) -> Columns:
        rules, columns = node_rules(self.tree), self._lines(np.arange(len(self.leaves)))
        has_own_class = self.tree.is_classifier and self.tree.event is None
        leading = {"leaf": self.leaves} | ({"prediction": self.tree.predictions[self.leaves]} if has_own_class else {})
        return leading | columns | {"rule": [rules[leaf] for leaf in self.leaves.tolist()]}

    @property
    def totals(self) -> dict[str, float]:
        columns = self._lines(np.zeros(1, np.intp))
        if "medians" in self._sums:
            columns[self.actual_name] = np.full(1, np.nan)  # the mean of the leaves' medians is not the table's
        return {name: each.item() for name, each in columns.items() if not name.startswith(("woe", "cum_", "reversal"))}

    def in_brief(self) -> Columns:
        return self.by_leaf if len(self.leaves) <= MOST_LINES else self.by_band()

    def by_band(self) -> Columns:
        """A line for each prediction or, if they are many, for each tenth of the rows, with its count of `leaves`."""
        starts = self._tie_starts
        if len(starts) > MOST_LINES:
            starts = starts[band_starts(self._pooled("exposure", starts), N_BANDS)]
        return {"leaves": np.diff(starts, append=len(self.leaves))} | self._lines(starts)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """From 0 to 1: the shares of the exposure, and of the target's total, above each cut-off."""
        exposure, total = (
            np.append(0.0, self._pooled(name, self._tie_starts).cumsum()) for name in ("exposure", "total")
        )
        return ratio(exposure, exposure[-1]), ratio(total, total[-1])

    @property
    def has_shares(self) -> bool:
        """Whether the leaves' shares of the target's total mean anything."""
        return bool(self._sums["total"].min() >= 0 and self._sums["total"].any())

    @property
    def is_of_training_rows(self) -> bool:
        """Other rows all but never give each leaf its training count, and the same total."""
        sums, totals = self._sums, self.totals
        actual, trained = totals[self.actual_name], totals[f"train_{self.tree.objective.estimate_name}"]
        is_alike = not self.tree.objective.has_sums or np.isclose(
            actual, trained, SAME_COUNT, SAME_COUNT * self.tree.scale
        )
        return bool(is_alike and np.allclose(sums["rows"], sums["train_rows"], SAME_COUNT, 0))

    @cached_property
    def _tie_starts(self) -> np.ndarray:
        """Leaves that predict alike have no order."""
        return np.flatnonzero(np.append(True, np.diff(self._predicted) != 0))

    def _pooled(self, name: str, starts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(self._sums[name], starts)

    def _lines(self, starts: np.ndarray) -> Columns:
        tree, sums = self.tree, {name: self._pooled(name, starts) for name in self._sums}
        total, exposure = sums["total"], sums["exposure"]
        compared, predicted, trained = sums.get("medians", total), self._predicted, self._trained
        if len(starts) < len(self.leaves):
            predicted = ratio(sums["expected"], exposure)
            trained = ratio(sums["train_total"], sums["train_exposure"] * tree.objective.has_sums)
        columns = {"rows": sums["rows"]} | ({"event_rows": sums["event_rows"]} if tree.event is not None else {})
        columns["share"] = sums["weight"] / sums["weight"].sum()
        if predicts_amounts(tree):
            columns |= {"exposure": exposure} if tree.schema.exposure else {}
            columns |= {"total": total, "expected": sums["expected"], "ae_ratio": ratio(total, sums["expected"])}
        columns |= {"predicted": predicted, self.actual_name: ratio(compared, exposure)}
        columns |= {"mean": ratio(total, exposure)} if "medians" in sums else {}
        for name, key in (("mae", "absolute"), ("above_share", "above")):
            columns |= {name: ratio(sums[key], sums["weight"])} if key in sums else {}
        if tree.event is not None or predicts_amounts(tree):
            columns |= _gains(total, exposure, tree.event is not None)
        return columns | {
            "train_rows": sums["train_rows"],
            "train_share": sums["train_weight"] / tree.weight[0],
            f"train_{tree.objective.estimate_name}": trained,
            "reversal": _reversals(predicted, compared, exposure),
        }


def counted_classes(tree: Tree) -> np.ndarray:
    """By node, the column of `shown_values` that ranks it: the event's, or that of its own prediction."""
    return tree.labels if tree.event is None else np.full(tree.n_nodes, tree.event)


def _gains(total: np.ndarray, exposure: np.ndarray, is_event: bool) -> Columns:
    overall, others = ratio(total.sum(), exposure.sum()), exposure - total
    columns = {"lift": ratio(ratio(total, exposure), overall)}
    if is_event:
        odds = ratio(ratio(total, total.sum()), ratio(others, others.sum()))
        columns["woe"] = np.log(np.where(odds > 0, odds, np.nan))
    return columns | {
        "cum_share": ratio(exposure.cumsum(), exposure.sum()),
        "cum_event_share" if is_event else "cum_total_share": ratio(total.cumsum(), total.sum()),
        "cum_lift": ratio(ratio(total.cumsum(), exposure.cumsum()), overall),
    }


def _reversals(predicted: np.ndarray, total: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The lines whose rows came out higher than those with the next higher prediction. Empty lines are passed over."""
    filled, found = np.flatnonzero(exposure), np.zeros(len(total), bool)
    ranks = np.cumsum(np.diff(predicted[filled], prepend=np.inf) != 0)
    above = ratio(np.bincount(ranks, total[filled]), np.bincount(ranks, exposure[filled]))[ranks - 1]
    found[filled] = total[filled] / exposure[filled] > above + SAME_COUNT * np.abs(above)
    return found


def band_starts(weights: np.ndarray, n_bands: int) -> np.ndarray:
    """Where to divide a run of items into at most so many bands, of about the same weight and none empty."""
    filled = np.flatnonzero(weights)
    middles = (weights.cumsum() - weights / 2)[filled] / weights.sum()
    return np.append(0, filled[1:][np.diff(np.minimum(middles * n_bands // 1, n_bands - 1)) > 0])

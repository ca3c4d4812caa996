"""The one rule by which a classifier's probabilities become a class."""

from typing import Annotated, Any

import msgspec
import numpy as np

from hornbeam.checks import non_negative
from hornbeam.data.column import plain
from hornbeam.data.schema import Value
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.tree.settings import Count

MAX_COST = 1e100
Cost = Annotated[float, msgspec.Meta(ge=0, le=MAX_COST)]


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Predict the class of least expected cost, which is the one of highest score. Classes are known by their index.

    A class's score is what predicting it saves, against paying for every row: the sum of its `terms`, in their order.
    By default every mistake costs 1, so that the scores are the probabilities themselves.
    """

    tie_winner: Count | None = None  # the event, if one was named; after it, ties go to the first class
    costs: tuple[Cost, ...] = ()  # by actual class, of predicting any other
    pair_costs: tuple[tuple[Count, Count, Cost], ...] = ()  # (actual, predicted, cost), where that differs
    event: Count | None = None  # one that was not named, once new counts no longer show it to be the rarer

    @property
    def has_costs(self) -> bool:
        return bool(self.costs or self.pair_costs)

    def order(self, n_classes: int) -> list[int]:
        """The classes, in the order in which they win ties."""
        return sorted(range(n_classes), key=lambda label: label != self.tie_winner)

    def terms(self, n_classes: int) -> list[list[tuple[int, float]]]:
        """For each class, the (class, coefficient) pairs whose probabilities times coefficients make its score."""
        costs = self.costs or (1.0,) * n_classes
        savings = [{label: cost} for label, cost in enumerate(costs)]
        for actual, predicted, cost in self.pair_costs:
            savings[predicted][actual] = costs[actual] - cost
        return [sorted(own.items()) for own in savings]

    def cost_table(self, n_classes: int) -> np.ndarray:
        """Actual × predicted, in the user's units."""
        costs = np.array(self.costs or np.ones(n_classes))[:, None] * (1 - np.eye(n_classes))
        for actual, predicted, cost in self.pair_costs:
            costs[actual, predicted] = cost
        return costs

    def matrix(self, n_classes: int) -> np.ndarray:
        """Actual × predicted, scaled so that a class's worst mistake costs 1 on average. Empty without costs."""
        if not self.has_costs:
            return np.empty((0, 0))
        costs = self.cost_table(n_classes)
        return costs / (costs.max(axis=1).mean() or 1.0)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The class for each line of probabilities, as `predict_proba` rounds them."""
        scores, n_classes = probabilities, probabilities.shape[1]
        if self.has_costs:
            sums = (sum(probabilities[:, k] * factor for k, factor in own) for own in self.terms(n_classes))
            scores = np.column_stack(list(sums))
        labels = scores.argmax(axis=1)
        if self.tie_winner is not None:
            labels[scores[:, self.tie_winner] == scores.max(axis=1)] = self.tie_winner
        return labels


def decision_for(classes: tuple[Value, ...], event: Any, costs: Any) -> Decision:
    """From the parameters, which name classes by their labels."""
    winner = None if event is None else class_index(classes, event, "event")
    if costs is None:
        return Decision(winner)
    if not hasattr(costs, "items"):
        raise HornbeamError(f"costs must be a dict, such as {{{classes[0]!r}: 5}}, not {costs!r}.")
    by_actual, pairs = [1.0] * len(classes), []
    for key, given in costs.items():
        if (cost := float(non_negative(f"The cost of {key!r}", given))) > MAX_COST:
            raise HornbeamError(f"The cost of {key!r} must be at most {MAX_COST:g}.")
        if isinstance(key, tuple) and len(key) == 2:
            pairs.append((class_index(classes, key[0], "costs"), class_index(classes, key[1], "costs"), cost))
        else:
            by_actual[class_index(classes, key, "costs")] = cost
    decision = Decision(
        winner, costs=tuple(by_actual) if set(by_actual) != {1} else (), pair_costs=tuple(sorted(pairs))
    )
    if decision.has_costs and not decision.matrix(len(classes)).any():
        raise HornbeamError("costs makes every mistake free.")
    return decision


def class_index(classes: tuple[Value, ...], label: Any, parameter: str) -> int:
    if plain(label) not in classes:
        raise HornbeamError(f"{parameter} names {label!r}, which is not a class.{suggestion(label, classes)}")
    return classes.index(plain(label))

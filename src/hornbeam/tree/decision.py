"""The one rule by which a classifier's probabilities become a class."""

from typing import Annotated

import msgspec
import numpy as np

from hornbeam.tree.settings import Count

Cost = Annotated[float, msgspec.Meta(ge=0, le=1e100)]


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Predict the class of least expected cost, which is the one of highest score. Classes are known by their index.

    A class's score is what predicting it saves, against paying for every row: the sum of its `terms`, in their order.
    By default every mistake costs 1, so that the scores are the probabilities themselves.
    """

    tie_winner: Count | None = None  # after it, ties go to the first class
    costs: tuple[Cost, ...] = ()  # by actual class, of predicting any other
    pair_costs: tuple[tuple[Count, Count, Cost], ...] = ()  # (actual, predicted, cost), where that differs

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

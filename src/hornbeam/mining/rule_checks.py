"""What the validation rows must show before a rule is kept.

A small rule has too few of them to prove itself alone. So all the rows that are left must first show that they
differ in risk, which noise does not, and then the rule must keep a part of its lift.
"""

import numpy as np

from hornbeam.data.folds import Part
from hornbeam.data.repeats import find_units
from hornbeam.data.table import Sample
from hornbeam.data.weights import counts_cases

LEAST_Z = 2.5
LIFT_KEPT = 0.2  # of the excess over 1 that it had on the rows that were searched


class ScoreTest:
    """Of whether a part's events go with `log_odds` that were estimated without them."""

    def __init__(self, sample: Sample, part: Part, log_odds: np.ndarray) -> None:
        self._rows, self._log_odds = part.rows, log_odds
        self._events, self._weights = sample.target[part.rows], part.weights(sample.row_weights())
        self._are_cases = counts_cases(sample)
        units = None if self._are_cases else find_units(sample)
        self._units = None if units is None else units[part.rows].astype(np.intp)

    def finds_risk(self, is_left: np.ndarray) -> bool:
        """Among a mask of the sample's rows."""
        weights = self._weights * is_left[self._rows]
        if not weights.any() or np.ptp(self._log_odds[weights > 0]) == 0:
            return False
        rate = np.average(self._events, weights=weights)
        spread = self._log_odds - np.average(self._log_odds, weights=weights)
        terms, residuals = weights * spread, self._events - rate
        variance = rate * (1 - rate) * (terms @ (spread if self._are_cases else terms))
        if self._units is not None:
            # A unit's rows are not independent. They vary together as they are seen to, and at most as one row.
            seen, as_one = (np.square(np.bincount(self._units, own)).sum() for own in (terms * residuals, terms))
            variance = max(variance, min(seen, rate * (1 - rate) * as_one))
        return bool(variance > 0 and terms @ residuals > LEAST_Z * np.sqrt(variance))


def keeps_lift(in_search: float, in_validation: float) -> bool:
    """A lift is NaN where the rule has no rows."""
    return in_search > 1 and in_validation - 1 >= LIFT_KEPT * (in_search - 1)

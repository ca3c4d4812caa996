"""Finding rules one after another, each among the rows that the earlier ones leave."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hornbeam.data.folds import Part
from hornbeam.data.table import Sample
from hornbeam.language import marked
from hornbeam.mining.beam import Beam, RuleLimits
from hornbeam.mining.boosted_trees import BoostedTrees
from hornbeam.mining.candidate_conditions import candidate_conditions, rows_meeting
from hornbeam.mining.coverage import Coverage
from hornbeam.mining.row_split import RowSplit
from hornbeam.mining.rule_checks import ScoreTest, keeps_lift
from hornbeam.tree.conditions import Condition

MOST_EVENTS, MOST_OTHERS = 25_000, 75_000  # that the search looks at
MOST_DROPPED = 6

# Why the list ends where it does.
NO_RISK = marked(
    "On the validation rows, the columns do not tell the risky rows from the others any better than chance."
)
NO_RISK_LEFT = marked("Among them, the columns predict the event no better than chance.")
NONE_FITS = marked("No risky segment is small enough for max_share and yet has enough rows to judge.")
NONE_PASSES = marked("The best rules lost their lift on the validation rows.")


class Segment(NamedTuple):
    conditions: list[Condition]
    mask: np.ndarray  # of all the rows


class Cover(NamedTuple):
    kept: list[Segment]
    dropped: list[Segment]
    reason: str  # why there are no more; empty if there are `max_rules`


def cover(sample: Sample, split: RowSplit, limits: RuleLimits, seed: int) -> Cover:
    """The sample's target is 1 for the event and 0 otherwise."""
    rng = np.random.default_rng(seed)
    searched = _thinned(sample, split.search, rng)
    trees = BoostedTrees(searched, rng)
    if not (costs := candidate_conditions(trees.tests(), searched)):
        return Cover([], [], NO_RISK)
    check = ScoreTest(sample, split.validation, trees.log_odds(sample.table.take(split.validation.rows)))
    fitted, is_left = _thinned(sample, split.fit, rng), np.ones(len(sample), bool)
    beam = Beam(searched, trees.risk, costs, limits)
    widener = Beam(fitted, expit(trees.log_odds(fitted.table)), costs, limits)  # more rows place a rule's edges better
    whole, fit, _, search, validation = (Coverage(sample, part) for part in (None, *split))

    def small_enough(rules: Iterable[list[Condition]]) -> Iterator[Segment]:
        segments = (Segment(rule, rows_meeting(rule, sample)) for rule in rules)
        return (each for each in segments if whole.share(each.mask) <= limits.max_share)

    kept: list[Segment] = []
    dropped: list[Segment] = []
    while len(kept) < limits.max_rules:
        if not check.finds_risk(is_left):
            return Cover(kept, dropped, NO_RISK_LEFT if kept else NO_RISK)
        if (best := next(small_enough(beam.best_rules()), None)) is None:
            return Cover(kept, dropped, NONE_PASSES if dropped else NONE_FITS)
        if keeps_lift(search.lift(best.mask & is_left), validation.lift(best.mask & is_left)):
            best = next(small_enough(widener.widened(best.conditions)))
            kept = _joined(kept, best, fit, is_left)
            is_left &= ~best.mask
            widener.set_aside(best.conditions)
        else:
            dropped.append(best)
            if len(dropped) == MOST_DROPPED:
                return Cover(kept, dropped, NONE_PASSES)
        beam.set_aside(best.conditions)  # even if it is dropped, or its near copies would be tried until one passed
    return Cover(kept, dropped, "")


def _joined(kept: list[Segment], new: Segment, fit: Coverage, is_left: np.ndarray) -> list[Segment]:
    """The new rule comes last, or replaces one that it contains, unless that is clearly riskier than the rest."""
    for place, old in enumerate(kept):
        if new.mask[old.mask].all() and not fit.is_riskier(old.mask, new.mask & is_left):
            return [*kept[:place], new, *kept[place + 1 :]]
    return [*kept, new]


def _thinned(sample: Sample, part: Part, rng: np.random.Generator) -> Sample:
    """Of a large part, a draw of its events and of its other rows, weighted to keep its rate."""
    is_event = sample.target[part.rows] > 0
    kinds = [(np.flatnonzero(is_event), MOST_EVENTS), (np.flatnonzero(~is_event), MOST_OTHERS)]
    if all(len(places) <= most for places, most in kinds):
        return part.of(sample)
    drawn = [rng.choice(places, min(len(places), most), replace=False) for places, most in kinds]
    of_events, of_others = (len(own) / len(places) for own, (places, _) in zip(drawn, kinds, strict=True))
    places = np.sort(np.concatenate(drawn))
    weights = part.weights(sample.row_weights())[places] * np.where(is_event[places], of_others / of_events, 1.0)
    return replace(sample.take(part.rows[places]), weights=weights)

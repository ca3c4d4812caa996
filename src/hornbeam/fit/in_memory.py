"""From encoded rows to a pruned tree."""

import math

from hornbeam.data.folds import hold_out
from hornbeam.data.table import Sample
from hornbeam.fit.round_cuts import with_round_cuts
from hornbeam.grow.grower import Grower
from hornbeam.prune.pruner import Evidence, Pruner
from hornbeam.prune.regrowing import regrower
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.decision import Decision
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree

CELLS_FOR_THREADS = 10_000


def team_for(shape: tuple[int, int], n_jobs: int | None) -> Team:
    """The threads that growing trees on such a table can keep busy."""
    n_threads = count_threads(n_jobs)
    return Team(n_threads if math.prod(shape) > CELLS_FOR_THREADS else 1)


def train(
    sample: Sample, validation: Sample | None, settings: Settings, decision: Decision, pruner: Pruner | None, team: Team
) -> Tree:
    objective = settings.objective(sample.schema)
    for rows in filter(None, (sample, validation)):
        objective.check_rows(rows)
    if pruner is None:
        return _finished(Grower(sample, settings, team).grow(team, last=True).deciding(decision), sample)
    if pruner.needs_validation and validation is None:
        sample, validation = hold_out(sample, settings.seed)
    grower = Grower(sample, settings, team)
    regrows = validation is None and pruner.cross_validates(sample)
    tree = grower.grow(team, last=not regrows).deciding(decision)
    evidence = Evidence(sample, validation, regrower(grower, team), team=team)
    return _finished(pruner.verdict(tree, evidence).pruned(), sample)


def _finished(tree: Tree, sample: Sample) -> Tree:
    return (with_round_cuts(tree, sample) if tree.settings.round_cuts else tree).counting(sample)

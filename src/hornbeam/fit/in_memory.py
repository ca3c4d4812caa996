"""From encoded rows to a pruned tree."""

from hornbeam.data.folds import hold_out
from hornbeam.data.table import Sample
from hornbeam.grow.grower import Grower
from hornbeam.prune.pruner import Evidence, Pruner
from hornbeam.prune.regrowing import regrower
from hornbeam.runtime.threads import Team
from hornbeam.tree.decision import Decision
from hornbeam.tree.settings import Settings
from hornbeam.tree.tree import Tree


def train(
    sample: Sample, validation: Sample | None, settings: Settings, decision: Decision, pruner: Pruner | None, team: Team
) -> Tree:
    objective = settings.objective(sample.schema)
    for rows in filter(None, (sample, validation)):
        objective.check_rows(rows)
    if pruner is None:
        return Grower(sample, settings, team).grow(team, last=True).deciding(decision).counting(sample)
    if pruner.needs_validation and validation is None:
        sample, validation = hold_out(sample, settings.seed)
    grower = Grower(sample, settings, team)
    regrows = validation is None and pruner.cross_validates(sample)
    tree = grower.grow(team, last=not regrows).deciding(decision)
    return (
        pruner.verdict(tree, Evidence(sample, validation, regrower(grower, team), team=team)).pruned().counting(sample)
    )

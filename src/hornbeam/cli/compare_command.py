"""`hornbeam compare`: cross-validate the learners and pruners, and print the command that fits the best small tree."""

import shlex
from dataclasses import asdict
from typing import Annotated, Literal

from hornbeam.cli.console import note, progress_bar, say
from hornbeam.cli.figures import print_columns, weight_kind_notes
from hornbeam.cli.options.declaring import Option, flag
from hornbeam.cli.options.input_files import DataFile, FileOptions
from hornbeam.cli.options.learning import Costs, Event
from hornbeam.cli.options.recipe import decision_parameters
from hornbeam.cli.options.shared import Seed, Threads
from hornbeam.cli.options.targets import KindOfWeight, TargetOptions
from hornbeam.data.wording import printable
from hornbeam.explain.frames import as_frame, english_heading
from hornbeam.files.training import read_training
from hornbeam.language import marked, tr
from hornbeam.tree.settings import REGRESSION_CRITERIA
from hornbeam.validate.comparing.comparison import VERDICT, compare_learners
from hornbeam.validate.comparing.configurations import Configuration
from hornbeam.validate.comparing.cross_validation import prepare_folds

EXAMPLES = (
    "hornbeam compare loans.xlsx --target repaid",
    "hornbeam compare loans.xlsx -t repaid --cost no=5",
    "hornbeam compare loans.xlsx -t repaid --scoring roc_auc",
    "hornbeam compare policies.csv -t claims --exposure years",
)
SCORE_NOTE = marked("score is {measure} over {folds} folds; n_leaves and seconds are those of one fit.")
RegressionCriterionName = Literal[REGRESSION_CRITERIA]  # type: ignore[valid-type]


def compare(
    file: DataFile,
    goal: TargetOptions,
    reading: FileOptions,
    criterion: Annotated[
        RegressionCriterionName | None,
        Option(f"Regress, and judge the learners, by this loss: {', '.join(REGRESSION_CRITERIA)}.", "NAME"),
    ] = None,
    scoring: Annotated[
        str | None, Option("Judge by a scikit-learn scorer, such as roc_auc or accuracy.", "NAME")
    ] = None,
    cv: Annotated[int | None, Option("The folds. Default: 10, or 5 above 10,000 rows.", "N", min=2)] = None,
    event: Event = None,
    costs: Costs = None,
    weight_kind: KindOfWeight = None,
    n_jobs: Threads = None,
    random_state: Seed = 0,
) -> None:
    """Cross-validate the learners and pruners that suit a table, and mark the smallest tree that is about the best."""
    with progress_bar("Comparing"):
        rows = read_training(goal.of(file, reading), task=goal.task, criterion=criterion, keep=goal.keep or ())
        decision = decision_parameters(event, costs, rows)
        folded = prepare_folds(rows, cv, random_state, scoring=scoring, weight_kind=weight_kind or "auto", **decision)
        shared = decision | {"weight_kind": weight_kind, "random_state": random_state}
        columns, configurations, _ = compare_learners(folded, n_jobs, **shared)
    note(*weight_kind_notes(weight_kind, folded.sample.weight_kind))
    print_columns(as_frame("polars", columns).rename(english_heading))
    measure = tr("the mean {scoring}", scoring=scoring) if scoring else folded.loss.measure
    say("\n" + tr(SCORE_NOTE, measure=measure, folds=len(folded.folds)))
    options = asdict(goal) | {"criterion": rows.criterion, "weight_kind": weight_kind} | asdict(reading)
    options |= {"event": event, "costs": costs, "random_state": random_state or None}
    say(tr("* {verdict}:", verdict=tr(VERDICT)))
    say(f"    {printable(fit_command(file, configurations[columns['chosen'].argmax()], options))}")


def fit_command(file: str, configuration: Configuration, options: dict[str, object]) -> str:
    """For a POSIX shell, with the options that were given."""
    own = {
        "algorithm": configuration.algorithm,
        "prune": configuration.prune or "none",
        "oblique": configuration.oblique,
    }
    words = ["hornbeam", "fit", file]
    for name, given in (options | own | {"rule": "1se" if configuration.one_se else None}).items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words += [flag(name)] if value is True else [flag(name), str(value)]
    return shlex.join([*words, "-o", "model.json"])

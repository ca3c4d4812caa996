"""`hornbeam compare`: cross-validate the learners and pruners, and print the command that fits the best small tree."""

import shlex
from dataclasses import asdict
from typing import Annotated

import typer

from hornbeam.cli.arguments import DataFile, FileOptions, flag
from hornbeam.cli.console import say, working
from hornbeam.cli.figures import print_columns
from hornbeam.cli.targets import TargetOptions
from hornbeam.data.wording import printable
from hornbeam.explain.frames import as_frame
from hornbeam.files.training import read_training
from hornbeam.validate.comparison import VERDICT
from hornbeam.validate.configurations import Configuration, configurations_for
from hornbeam.validate.cross_validation import prepare_folds

EXAMPLES = ("hornbeam compare loans.xlsx --target repaid",)


def compare(
    file: DataFile,
    goal: TargetOptions,
    reading: FileOptions,
    cv: Annotated[int | None, typer.Option(min=2, metavar="N", help="Folds: 10, or 5 above 10,000 rows.")] = None,
    n_jobs: Annotated[int | None, typer.Option(metavar="N", help="Threads; all cores by default.")] = None,
    random_state: Annotated[
        int, typer.Option("--random-state", "--seed", min=0, metavar="N", help="Seeds the folds and the learners.")
    ] = 0,
) -> None:
    """Cross-validate the learners and pruners that suit a table, and mark the smallest tree that is about the best."""
    with working("Comparing"):
        rows = read_training(goal.of(file, reading), task=goal.task, keep=goal.keep or ())
        folded = prepare_folds(rows, rows.classifies, cv, random_state)
        configurations = configurations_for(folded.sample.schema)
        columns = folded.run(
            {
                each.name: each.learner(rows.classifies, random_state=random_state, n_jobs=n_jobs)
                for each in configurations
            }
        )
    print_columns(as_frame("polars", columns))
    measure = "accuracy" if rows.classifies else "R²"
    say(f"\nscore is {measure} over {len(folded.folds)} folds; n_leaves and seconds are those of one fit.")
    options = asdict(goal) | asdict(reading) | {"random_state": random_state or None}
    say(f"* {VERDICT}:\n    {printable(fit_command(file, configurations[columns['chosen'].argmax()], options))}")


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

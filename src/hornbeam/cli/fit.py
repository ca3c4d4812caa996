"""`hornbeam fit`: learn a tree from a file, print it, save it and score it."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hornbeam.algorithms import ALGORITHMS
from hornbeam.cli.arguments import DataFile, FileOptions
from hornbeam.cli.console import note, say, working
from hornbeam.cli.distributed import ClusterOptions, MaxBins
from hornbeam.cli.honest_score import SCORE_PARTS, honest_score, second_fit
from hornbeam.cli.labelled import Rows, TargetOptions, read_labelled, read_training
from hornbeam.cli.recipe import GrowthOptions, PruningOptions, learn, make_learner
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.data.wording import count_text
from hornbeam.errors import HornbeamError
from hornbeam.explain.text import to_text
from hornbeam.files import ReadOptions, check_output
from hornbeam.tree.model_file import save
from hornbeam.tree.tree import Tree

EXAMPLES = (
    "hornbeam fit loans.xlsx --target repaid -o model.json",
    "hornbeam fit loans.csv -t repaid --algorithm c45 --confidence 0.1",
    "hornbeam fit loans.csv -t repaid --max-leaf-nodes 8 --class-weight no=5",
    "hornbeam fit train.csv -t repaid --prune rep --validation check.csv",
)
NOT_MODELS = (".svg", ".png", ".html", ".csv", ".tsv", ".gz", ".xlsx", ".parquet", ".arff")
MOST_LINES_IN_A_TERMINAL = 100


def fit(
    file: DataFile,
    goal: TargetOptions,
    growth: GrowthOptions,
    pruning: PruningOptions,
    reading: FileOptions,
    cluster: ClusterOptions,
    max_bins: MaxBins = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the tree here, as JSON.")
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="ccp, rep, early: the rows to prune by.", rich_help_panel="Pruning"),
    ] = None,
    validation_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of those rows.", rich_help_panel="Pruning")
    ] = None,
    no_score: Annotated[bool, typer.Option("--no-score", help="Skip the second fit that gives the score.")] = False,
) -> None:
    """Learn a tree from all the rows of a table, print it, and score the method on held-out rows."""
    check_output(output, file, validation)
    if output and (str(output) == "-" or output.suffix.lower() in NOT_MODELS):
        raise HornbeamError(
            "-o names the model file, such as model.json. `hornbeam show` and `predict` write the rest."
        )
    if validation_sheet and not validation:
        raise HornbeamError("--validation-sheet does not apply without --validation.")
    options = reading.read_options()
    check_options = replace(options, sheet=validation_sheet, ignore=() if options.header else options.ignore)
    with ExitStack() as stack:
        if on_cluster := cluster.runner(file):
            stack.enter_context(on_cluster.connecting(cluster, growth.n_jobs))
            with working("Fitting", ends_cleanly=True):
                job = on_cluster.Fit(file, goal, options, validation, check_options)
                tree = job.learn(growth, pruning, max_bins)
            fit_again = partial(job.second_fit, 1 / SCORE_PARTS)
        elif max_bins:
            raise HornbeamError("--max-bins does not apply without --distributed or --scheduler.")
        else:
            with working("Fitting"):
                rows = read_training(file, goal, options)
                learner = make_learner(growth, pruning, rows, validates=validation is not None)
                checks = _read_validation(validation, rows, check_options) if validation else None
                tree = learn(learner, rows, checks)
            fit_again = partial(second_fit, learner, rows, checks)
        if output:
            save(tree, output)
        _print_tree(tree)
        if not no_score:
            with working("Scoring", ends_cleanly=bool(on_cluster)):
                score = honest_score(fit_again, tree)
            say(score)
    note(f"Saved the tree to {output}." if output else "The tree was not saved. To keep it, add -o model.json.")


def _read_validation(path: str, rows: Rows, options: ReadOptions) -> Rows:
    schema = learn_sample(open_table(rows.X), rows.y, None, classify=rows.classifies).schema
    note("Validation rows:")
    return read_labelled(path, schema, options)


def _print_tree(tree: Tree) -> None:
    """A terminal gets the levels that fit in a few screens; a file or a pipe gets them all."""
    depth = tree.depth
    if sys.stdout.isatty() and tree.n_nodes > MOST_LINES_IN_A_TERMINAL:
        depth = max(int(tree.depths[MOST_LINES_IN_A_TERMINAL]) - 1, 1)
    say(f"\n{to_text(tree, depth)}\n")
    leaves = count_text(tree.n_leaves, "leaf", "leaves")
    cut = f" Shown to depth {depth}; `hornbeam show` prints a saved tree in full." * (depth < tree.depth)
    say(f"{ALGORITHMS[tree.settings.algorithm].title} tree: {leaves}, depth {tree.depth}.{cut}")

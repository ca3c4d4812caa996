"""`hornbeam working`: the worked solution of a saved tree."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import hornbeam
from hornbeam.cli.console import note, note_written, progress_bar, say
from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, ValidationOptions, load_model
from hornbeam.cli.options.learning import PruningOptions
from hornbeam.cli.options.recipe import make_pruner
from hornbeam.cli.options.shared import Levels, Node, Output
from hornbeam.cli.options.targets import GroupInTraining, LabelOptions
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.errors import HornbeamError
from hornbeam.files import check_output
from hornbeam.files.by_schema import read_for_tree
from hornbeam.language import tr
from hornbeam.solution.numbered_rows import read_numbered
from hornbeam.solution.working import checked_ending

EXAMPLES = (
    "hornbeam working model.json melons.csv -o homework.tex",
    "hornbeam working model.json example:watermelon2 --lang zh",
    "hornbeam working model.json train.csv --prune rep --validation check.csv",
    "hornbeam working model.json loans.csv --node 5",
)


def working(
    model: ModelFile,
    file: DataFile,
    labels: LabelOptions,
    pruning: PruningOptions,
    validation: ValidationOptions,
    reading: FileOptions,
    output: Annotated[Output, "Write a .md, .tex, .html or .txt file. Default: print text."] = None,
    node: Annotated[Node, "Work out only this node."] = None,
    max_depth: Annotated[Levels, "The levels to work out, below --node or the root."] = None,
    digits: Annotated[int, Option("The decimals of each result.", "N", min=1)] = 3,
    new: Annotated[str | None, Option("Rows whose predictions to work out.", "FILE")] = None,
    all_values: Annotated[bool, Option("Withhold no value of the columns that the model does not test.")] = False,
    row_numbers: Annotated[
        str | None, Option("The column that numbers the rows, if not from 1 in order.", "COLUMN", Section.COLUMNS)
    ] = None,
    group: GroupInTraining = None,
) -> None:
    """Show how a tree was grown and pruned on its training rows, with the numbers put into every formula.

    The pruning is the model's own, unless --prune names another method for the grown tree.
    """
    check_output(output, model, file, validation.validation, new)
    if output:
        checked_ending(Path(output))
    if pruning.prune == "none":
        raise HornbeamError("--prune none does not apply here: the growth of the whole tree is always shown.")
    with progress_bar("Working"):
        tree, training = load_model(model), labels.of(file, reading)
        rows, numbers = read_numbered(replace(training, group=group), tree, row_numbers)
        more: dict[str, Any] = {"node": node, "max_depth": max_depth, "digits": digits, "row_numbers": numbers}
        more["prune"] = make_pruner(pruning, "none", TrainingRows(rows.X, rows.y, classifies=tree.is_classifier), False)
        if checks := validation.beside(replace(training, weight=None)):
            note(tr("Validation rows:"))
            held, more["row_numbers_val"] = read_numbered(checks, tree, row_numbers)
            more |= held.as_validation()
        if new:
            more["X_new"] = read_for_tree(new, tree, replace(training.options, sheet=None), every_column=True).features
        solution = hornbeam.working(tree, **rows.arguments(), all_values=all_values, **more)
    if output:
        solution.save(output)
        note_written(output)
    else:
        say(str(solution))

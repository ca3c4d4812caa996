"""`hornbeam edit`: steer a saved tree, and see what each step costs."""

from dataclasses import replace

from hornbeam.cli.console import note, progress_bar, say
from hornbeam.cli.figures import print_columns
from hornbeam.cli.new_tree import ModelOutput, check_model_output, note_where_saved, print_tree
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, ValidationOptions, load_model, table_name
from hornbeam.cli.options.step_options import StepOptions
from hornbeam.cli.options.targets import GroupInTraining, LabelOptions
from hornbeam.data.wording import printable
from hornbeam.edit.sequence import apply_edits
from hornbeam.explain.frames import english_heading
from hornbeam.files.labelled import read_labelled
from hornbeam.language import tr
from hornbeam.tree.model_file import save

EXAMPLES = (
    "hornbeam edit model.json loans.csv --split 0:product -o steered.json",
    "hornbeam edit model.json loans.csv --split 2:income=30000 --cut 7",
    "hornbeam edit model.json loans.csv --split '1:region=north,east|south'",
    "hornbeam edit model.json loans.csv --merge 4,5 --regrow 2:age",
    "hornbeam edit model.json loans.csv --increasing debt --event bad",
)


def edit(
    model: ModelFile,
    file: DataFile,
    steps: StepOptions,
    labels: LabelOptions,
    validation: ValidationOptions,
    reading: FileOptions,
    group: GroupInTraining = None,
    output: ModelOutput = None,
) -> None:
    """Split, merge, cut or regrow the nodes of a saved tree, and see what each step costs.

    FILE holds its training rows. Nodes go by the numbers that `hornbeam show` prints.
    """
    check_model_output(output, file, validation.validation)
    tree, training = load_model(model), labels.of(file, reading)
    asked, checks = steps.of(tree), validation.beside(training)
    with progress_bar("Editing"):
        rows = read_labelled(replace(training, group=group), tree, every_column=True)
        held_out = None
        if checks:
            note(tr("Validation rows:"))
            held_out = read_labelled(checks, tree, every_column=True)
        tree, changes = apply_edits(tree, **rows.arguments(), edits=asked, held_out=held_out, spellings=rows.spellings)
    if output:
        save(tree, output)
    print_tree(tree)
    say()
    print_columns(changes.rename(english_heading), has_units=not tree.is_classifier)
    say()
    if checks:
        say(tr("Each change is on the rows of {file}.", file=printable(table_name(checks))))
    else:
        say(tr("Each change is on held-out rows, between the branch grown on the others with the step and without it."))
    note_where_saved(output)

"""`hornbeam refit`: the same splits, with the figures of other rows."""

import hornbeam
from hornbeam.cli.console import progress_bar, say
from hornbeam.cli.figures import print_columns
from hornbeam.cli.new_tree import ModelOutput, check_model_output, note_where_saved
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model
from hornbeam.cli.options.targets import LabelOptions
from hornbeam.edit.side_by_side import side_by_side, side_by_side_notes
from hornbeam.files.labelled import read_labelled
from hornbeam.tree.model_file import save

EXAMPLES = ("hornbeam refit model.json this_year.csv -o refreshed.json",)


def refit(
    model: ModelFile, file: DataFile, labels: LabelOptions, reading: FileOptions, output: ModelOutput = None
) -> None:
    """Keep a saved tree's splits, give it a file's counts and predictions, and show the old and the new by leaf."""
    check_model_output(output, file)
    old = load_model(model)
    with progress_bar("Fitting"):
        new = hornbeam.refit(old, **read_labelled(labels.of(file, reading), old).arguments())
    if output:
        save(new, output)
    print_columns(side_by_side(old, new), has_units=not old.is_classifier)
    say("\n".join(["", *side_by_side_notes(old, new)]))
    note_where_saved(output)

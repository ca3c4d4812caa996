"""`hornbeam show`: a saved tree as text or as a picture."""

from typing import Annotated, Literal

import hornbeam
from hornbeam.cli.console import note, progress_bar, say
from hornbeam.cli.options.declaring import Option, Section, flag
from hornbeam.cli.options.input_files import FileOptions, ModelFile, load_model
from hornbeam.cli.options.shared import Levels, Node, Output, given
from hornbeam.cli.options.targets import ExposureInFile, LabelOptions, TargetInFile
from hornbeam.errors import HornbeamError
from hornbeam.explain.notes import edit_notes
from hornbeam.explain.text import to_text
from hornbeam.files import check_output
from hornbeam.files.labelled import read_labelled
from hornbeam.language import tr

EXAMPLES = (
    "hornbeam show model.json -o tree.svg",
    "hornbeam show model.json --max-depth 3",
    "hornbeam show model.json -o tree.html --data loans.csv",
    "hornbeam show model.json -o tree.png --style textbook --lang zh",
)


def show(
    model: ModelFile,
    reading: FileOptions,
    output: Annotated[Output, "Draw a .svg, .png or .html file. Default: print text."] = None,
    max_depth: Levels = None,
    node: Annotated[Node, "Start a picture at this node."] = None,
    data: Annotated[str | None, Option("Labelled rows to show in the picture.", "FILE", Section.PICTURE)] = None,
    max_leaves: Annotated[int | None, Option("Fold the picture to so many ends.", "N", Section.PICTURE, min=2)] = None,
    style: Annotated[
        Literal["colour", "textbook"] | None,
        Option("A textbook's is black and white, with each node's gain or Gini.", section=Section.PICTURE),
    ] = None,
    target: TargetInFile = None,
    exposure: ExposureInFile = None,
) -> None:
    """Print a saved tree, or draw it."""
    if data is None and (target or exposure or reading != FileOptions()):
        raise HornbeamError("--target, --exposure and the options for reading a file do not apply without --data.")
    view = given(max_leaves=max_leaves, node=node, style=style)
    if output is None:
        if data or view:
            raise HornbeamError(f"{flag(min(view, default='data'))} applies to a picture. Add -o tree.svg.")
        tree = load_model(model)
        say("\n".join([to_text(tree, max_depth), *edit_notes(tree)]))
        return
    check_output(output, model, data)
    with progress_bar("Drawing"):
        tree = load_model(model)
        rows = {}
        if data is not None:
            is_page = output.lower().endswith(".html")  # which ranks the other columns' splits too
            labelled = LabelOptions(target, exposure=exposure).of(data, reading)
            rows = read_labelled(labelled, tree, every_column=is_page).arguments()
        drawing = hornbeam.draw(tree, **rows, max_depth=max_depth, **view)
    drawing.save(output)
    note(tr("Drew the tree in {file}.", file=output))

"""What the commands that make a tree do with it: check where it is to go, print it, and say where it went."""

import sys
from pathlib import Path
from typing import Annotated

from hornbeam.algorithms import ALGORITHMS
from hornbeam.cli.console import note, say
from hornbeam.cli.options.input_files import NOT_MODELS
from hornbeam.cli.options.shared import Output
from hornbeam.data.wording import count_text
from hornbeam.errors import HornbeamError
from hornbeam.explain.text import to_text
from hornbeam.files import check_output
from hornbeam.language import tr
from hornbeam.tree.tree import Tree

MOST_LINES_IN_A_TERMINAL = 100

ModelOutput = Annotated[Output, "Save the tree here, such as model.json."]


def check_model_output(output: str | None, *inputs: str | Path | None) -> None:
    check_output(output, *inputs)
    if output and (output == "-" or Path(output).suffix.lower() in NOT_MODELS):
        raise HornbeamError(
            "-o names the model file, such as model.json. `hornbeam show` and `predict` write the rest."
        )


def print_tree(tree: Tree) -> None:
    """A terminal gets the levels that fit in a few screens; a file or a pipe gets them all."""
    depth = tree.depth
    if sys.stdout.isatty() and tree.n_nodes > MOST_LINES_IN_A_TERMINAL:
        depth = max(int(tree.depths[MOST_LINES_IN_A_TERMINAL]) - 1, 1)
    say(f"\n{to_text(tree, depth)}\n")
    title, leaves = ALGORITHMS[tree.settings.algorithm].title, count_text(tree.n_leaves, "leaf", "leaves")
    size = tr("{algorithm} tree: {leaves}, depth {depth}.", algorithm=title, leaves=leaves, depth=tree.depth)
    shown = tr(" Shown to depth {depth}; `hornbeam show` prints a saved tree in full.", depth=depth)
    say(size + shown * (depth < tree.depth))


def note_where_saved(output: str | None) -> None:
    note(
        tr(
            "Saved the tree to {file}." if output else "The tree was not saved. To keep it, add -o model.json.",
            file=output,
        )
    )

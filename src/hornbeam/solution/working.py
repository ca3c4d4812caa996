"""The worked solution of a fitted tree."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam.algorithms import ALGORITHMS
from hornbeam.annotations import Model
from hornbeam.checks import whole_number
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.sources import open_table
from hornbeam.errors import HornbeamError
from hornbeam.language import Lang, speaking, tr
from hornbeam.prune import PrunerName, as_pruner
from hornbeam.prune.pruner import Pruner
from hornbeam.runtime.atomic import replacing
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.solution.document import Manuscript
from hornbeam.solution.replay import Replay, renumbered, replay, with_values_withheld
from hornbeam.solution.sections import Sections
from hornbeam.solution.writers import WRITERS, as_html, as_latex, as_markdown, as_text
from hornbeam.solution.writers.as_html import as_fragment
from hornbeam.tree.tree import tree_of

MOST_DIGITS = 10


def working(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    groups: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    exposure_val: Any = None,
    X_new: Any = None,
    prune: PrunerName | Pruner | None = None,
    node: int | None = None,
    max_depth: int | None = None,
    digits: int = 3,
    row_numbers: Any = None,
    row_numbers_val: Any = None,
    all_values: bool = False,
    lang: Lang | None = None,
) -> "Working":
    """How the tree was grown and pruned, with the numbers put into every formula. Print the result, or `save` it.

    Pass the rows as `fit` had them. `prune` names another pruner to apply to the grown tree, and `X_new` has rows
    whose predictions are to be worked out. Rows are numbered from 1, unless `row_numbers` says otherwise.

    A large tree gets its top levels. `node` asks for one node, and `max_depth` for so many levels below it or the root.
    Values that could identify someone, in columns that the model does not test, are withheld unless `all_values`.
    """
    tree, n_jobs = tree_of(model), getattr(model, "n_jobs", None)
    if whole_number("digits", digits, 1) > MOST_DIGITS:
        raise HornbeamError(f"digits must be at most {MOST_DIGITS}, not {digits}.")
    if (X_val is None) != (y_val is None):
        raise HornbeamError("Pass X_val and y_val together.")
    if X_val is None and not (exposure_val is None and row_numbers_val is None):
        raise HornbeamError("exposure_val and row_numbers_val belong to validation rows. Pass X_val and y_val too.")
    depth = (None if node is None else 0) if max_depth is None else whole_number("max_depth", max_depth, 0)
    checks = None if X_val is None else LabelledRows(X_val, y_val, None, exposure_val)
    with speaking(lang) as spoken, Team(count_threads(n_jobs)) as team:
        found = replay(tree, LabelledRows(X, y, sample_weight, exposure, groups), checks, as_pruner(prune), team)
        n_rows = open_table(X).shape[0]
        own = row_numbers, n_rows, "row_numbers"
        found = replace(found, training=renumbered(found.training, *own))
        if found.validation is not None:
            given = own if found.is_held_out else (row_numbers_val, len(found.validation), "row_numbers_val")
            found = replace(found, validation=renumbered(found.validation, *given))
        new_rows = None if X_new is None else found.result.encoded(X_new)
        found = found if all_values else with_values_withheld(found, tree, n_rows)
        blocks = Sections(found, _node_of(found, node), depth, n_jobs).blocks(new_rows)
        title = tr("The working of a decision tree: {algorithm}", algorithm=ALGORITHMS[tree.settings.algorithm].title)
        return Working(Manuscript(title, list(blocks), spoken, int(digits)))


class Working:
    """`str` gives it as text, and a notebook shows it with its formulas set."""

    def __init__(self, document: Manuscript) -> None:
        self._document = document

    def save(self, path: str | os.PathLike[str]) -> None:
        """As the name's ending says: .md, .tex, .html or .txt."""
        text = WRITERS[checked_ending(path)](self._document)
        with replacing(path) as file:
            file.write(text.encode())

    def to_markdown(self) -> str:
        return as_markdown(self._document)

    def to_latex(self) -> str:
        """A whole document, for XeLaTeX."""
        return as_latex(self._document)

    def to_html(self) -> str:
        """A page that needs no network."""
        return as_html(self._document)

    def __repr__(self) -> str:
        return as_text(self._document).rstrip("\n")

    def _repr_html_(self) -> str:
        return as_fragment(self._document)


def checked_ending(path: str | os.PathLike[str]) -> str:
    if (ending := Path(path).suffix.lower()) not in WRITERS:
        raise HornbeamError(f"A working is saved as {', '.join(WRITERS)}, so {os.fspath(path)!r} will not do.")
    return ending


def _node_of(found: Replay, number: int | None) -> int:
    if number is None:
        return 0
    if whole_number("node", number, 0) >= len(found.numbers):
        raise HornbeamError(
            f"There is no node {number}: this working's nodes are numbered 0 to {len(found.numbers) - 1}."
        )
    return int(np.flatnonzero(found.numbers == number)[0])

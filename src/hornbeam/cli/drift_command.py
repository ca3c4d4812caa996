"""`hornbeam drift`: whether a file's rows still resemble those that a saved tree was made for."""

import sys
from collections.abc import Iterator
from typing import Annotated

from hornbeam.checks import non_negative
from hornbeam.cli.console import note, note_written, progress_bar, say
from hornbeam.cli.figures import DocumentFile, check_document, print_columns
from hornbeam.cli.options.declaring import Option
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model, second_table
from hornbeam.cli.options.targets import Weight
from hornbeam.data.wording import count_text, printable
from hornbeam.files.labelled import LabelledFile, read_unlabelled
from hornbeam.language import tr
from hornbeam.validate import stability
from hornbeam.validate.chapters import unknown_gap_notes

EXAMPLES = (
    "hornbeam drift model.json this_month.csv --fail-above 0.25",
    "hornbeam drift model.json this_month.csv --reference loans.csv -o drift.xlsx",
    "hornbeam drift model.json loans.xlsx --sheet 2025 --reference-sheet 2024",
)
DRIFTED = 3  # the exit status; 1 is an error, and 2 a mistake in the options
MOST_LEAVES_SHOWN = 10


def drift(
    model: ModelFile,
    file: DataFile,
    reading: FileOptions,
    output: DocumentFile = None,
    reference: Annotated[
        str | None, Option("Compare with these rows, which gives each column's index too.", "FILE")
    ] = None,
    reference_sheet: Annotated[str | None, Option("Their sheet, in that file or else in FILE.", "NAME")] = None,
    fail_above: Annotated[
        float | None, Option(f"Exit with status {DRIFTED} if the leaves' index, or a column's, is higher.", "PSI")
    ] = None,
    weight: Weight = None,
) -> None:
    """Compare a file's rows with the training rows: the population stability index, gaps and unseen categories."""
    check_document(output, model, file, reference)
    if fail_above is not None:
        non_negative("--fail-above", fail_above)
    options = reading.read_options()
    other = second_table(LabelledFile(file, options=options), reference, reference_sheet)
    with progress_bar("Comparing"):
        tree = load_model(model)
        X, weights = read_unlabelled(file, tree, options, weight)
        base, base_weights = read_unlabelled(other.path, tree, other.options, weight) if other else (None, None)
        found = stability.drift(tree, X, base, sample_weight=weights, reference_weight=base_weights)
    if output:
        found.save(output)
    _print(found, other is not None)
    if output:
        note_written(output)
    if fail_above is not None and found.highest_psi > fail_above:
        note(*_excesses(found, fail_above))
        sys.exit(DRIFTED)


def _excesses(found: stability.Drift, limit: float) -> Iterator[str]:
    """The leaves may well be stable while a column is not."""
    if found.psi > limit:
        yield tr("A PSI of {psi:.4f} is above the limit of {limit:g}.", psi=found.psi, limit=limit)
    for name, psi in zip(found.column_figures["feature"], found.column_figures.get("psi", ()), strict=False):
        if psi > limit:
            values = {"feature": printable(name), "psi": psi, "limit": limit}
            yield tr("The PSI of {feature}, {psi:.4f}, is above the limit of {limit:g}.", **values)


def _print(found: stability.Drift, has_reference: bool) -> None:
    base = tr("the reference rows" if has_reference else "the training rows")
    values = {"psi": found.psi, "rows": count_text(found.n_rows), "base": base, "verdict": found.verdict()}
    say(tr("PSI {psi:.4f} on {rows}, against {base}: {verdict}.", **values))
    say(tr("Chance alone passes {psi:.4f} one time in twenty.", psi=found.chance_psi))
    say()
    print_columns(
        {name: cells[:MOST_LEAVES_SHOWN] for name, cells in found.leaf_columns.items() if name != "reference_rows"}
    )
    if (n_more := found.tree.n_leaves - MOST_LEAVES_SHOWN) > 0:
        say(tr("Not shown: the {leaves} that moved least.", leaves=count_text(n_more, "leaf", "leaves")))
    if found.tree.used_features:
        say()
        print_columns(found.column_figures)
    for line in unknown_gap_notes(found):
        say(line)

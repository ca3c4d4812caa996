"""`hornbeam report`: the validation report of a saved tree."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Annotated

import hornbeam
from hornbeam.cli.console import note_written, progress_bar
from hornbeam.cli.figures import DocumentFile, check_document
from hornbeam.cli.options.declaring import Option
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model, second_table, table_name
from hornbeam.cli.options.shared import Dialect, SqlTable, given
from hornbeam.cli.options.targets import LabelOptions
from hornbeam.errors import HornbeamError
from hornbeam.files.labelled import LabelledFile

DEFAULT_NAME = "report.xlsx"
EXAMPLES = (
    "hornbeam report model.json loans.csv --check holdout.csv -o report.xlsx",
    "hornbeam report model.json loans.csv --check 'Q4=q4.csv' -o report.html",
    "hornbeam report model.json loans.xlsx --sheet 2024 --check-sheet 2025",
)


def report(
    model: ModelFile,
    file: DataFile,
    labels: LabelOptions,
    reading: FileOptions,
    output: DocumentFile = DEFAULT_NAME,
    check: Annotated[list[str] | None, Option("Other labelled rows to score.", "[NAME=]FILE")] = None,
    check_sheet: Annotated[list[str] | None, Option("Their sheet, in those files or else in FILE.", "NAME")] = None,
    table: SqlTable = None,
    dialect: Dialect = None,
) -> None:
    """Write a validation report: the data, settings, picture, segments, scores, stability and SQL.

    FILE holds the tree's training rows. The report holds no rows.
    """
    output, main = output or DEFAULT_NAME, labels.of(file, reading)
    checks = _checks(main, check or [], check_sheet or [])
    check_document(output, model, file, *(str(each.path) for each in checks.values()))
    with progress_bar("Reporting"):
        written = hornbeam.report(load_model(model), main, checks=checks, **given(table=table, dialect=dialect))
    written.save(output)
    note_written(output)


def _checks(main: LabelledFile, files: Sequence[str], sheets: Sequence[str | None]) -> dict[str, LabelledFile]:
    """Each of the sheets in each of the files, by name."""
    checks = {}
    for (name, path), sheet in product(list(map(_named, files)) or [(None, None)], sheets or [None]):
        if check := second_table(main, path, sheet):
            name = f"{name}!{sheet}" if name and len(sheets) > 1 else name or table_name(check)
            if name in checks:
                raise HornbeamError("Two checks have the same name. Name each, as in --check 'Last quarter=q4.csv'.")
            checks[name] = check
    return checks


def _named(check: str) -> tuple[str | None, str | None]:
    """A path such as loans/year=2024 is no name."""
    name, sign, path = check.partition("=")
    return (name, path) if sign and "/" not in name and not Path(check).exists() else (None, check)

"""Where a report's rows came from: their name, size and fingerprint, and what was left out."""

import hashlib
from dataclasses import dataclass, field
from os import fspath
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam.data.gap_shares import gaps_in
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.sources import name_of, open_table
from hornbeam.data.table import Sample
from hornbeam.data.wording import enumerated, printable
from hornbeam.errors import HornbeamError
from hornbeam.files.labelled import LabelledFile, all_rows, usable_table
from hornbeam.files.reading import naming
from hornbeam.files.sets import files_of
from hornbeam.language import tr
from hornbeam.tree.tree import Tree, refuse_dask
from hornbeam.validate.documents.content import Facts


@dataclass(frozen=True)
class Provenance:
    """Labelled rows, with what is known of their table. The reader's remarks may quote cells, so none is kept."""

    rows: LabelledRows
    n_given: int
    columns: list[str]  # the table's
    file_name: str = ""
    files: list[Path] = field(default_factory=list)
    sheet: str | int | None = None  # if one was asked for

    @classmethod
    def of(cls, tree: Tree, given: Any) -> "Provenance":
        """From a `LabelledFile`, or a tuple of X, y and any weights and exposure."""
        if isinstance(given, LabelledFile):
            return cls._of_file(tree, given)
        if isinstance(given, tuple | list) and 2 <= len(given) <= 4:
            given = LabelledRows(*given)
        if not isinstance(given, LabelledRows):
            raise HornbeamError("Give each check as (X, y), as (X, y, sample_weight, exposure) or as a LabelledFile.")
        refuse_dask(given.X)
        source = open_table(given.X)
        return cls(given, source.shape[0], list(source.names or ()) if tree.schema.named else [])

    @classmethod
    def _of_file(cls, tree: Tree, file: LabelledFile) -> "Provenance":
        whole = all_rows(file, tree.schema, used=tree.used_features, any_value=tree.presence_features)
        with naming(file.path):
            rows = usable_table(whole, tree.settings.criterion)
        paths = [] if file.path == "-" else [piece.path for piece in files_of(file.path)]
        name = "" if file.path == "-" else Path(fspath(file.path)).name
        columns = [*whole.columns, *file.options.ignore] if tree.schema.named else []
        return cls(rows, len(whole.rows.y), columns, name, list(filter(Path.is_file, paths)), file.options.sheet)

    def facts(self, title: str, tree: Tree, sample: Sample) -> Facts:
        rows = self.rows
        pairs: list[tuple[str, str | int]] = [(tr("File"), printable(self.file_name))] * bool(self.file_name)
        pairs += [(tr("Sheet"), printable(self.sheet))] * (self.sheet is not None)
        pairs += [(tr("Rows used"), len(sample))]
        n_left_out = self.n_given - len(sample)
        left_out = tr("{count:,}, for having no target or no weight", count=n_left_out) if n_left_out else tr("none")
        pairs += [(tr("Rows left out"), left_out)]
        parts = {name_of(each, "") for each in (rows.y, rows.sample_weight, rows.exposure)}
        if others := [name for name in self.columns if name not in parts.union(tree.schema.names)]:
            pairs += [(tr("Columns left out of the model"), enumerated(map(printable, others)))]
        for label, column in ((tr("Weights"), rows.sample_weight), (tr("Exposure"), rows.exposure)):
            pairs += [(label, printable(name_of(column, tr("yes"))))] * (column is not None)
        if self.files:
            pairs += [(tr("SHA-256 of the file"), _file_digest(self.files))]
        return Facts(printable(title), [*pairs, (tr("Fingerprint of the rows"), _fingerprint(tree, sample))])


def _file_digest(paths: list[Path]) -> str:
    """Of the files one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _fingerprint(tree: Tree, sample: Sample) -> str:
    """SHA-256 of the tested columns as the tree reads them, then of the target, the weights and the exposure."""
    digest = hashlib.sha256()
    for j in sorted(tree.used_features):
        column = np.asarray(sample.table.columns[j], np.float64)
        is_gap = gaps_in(tree.schema, j, column)
        digest.update(is_gap.tobytes())
        digest.update(_bytes(np.where(np.isnan(column), -1.0, column)))  # a NaN has many forms
    for column in (sample.target, sample.weights, sample.exposure):
        digest.update(_bytes(column))
    return digest.hexdigest()


def _bytes(numbers: np.ndarray) -> memoryview:
    return np.ascontiguousarray(numbers + 0.0, "<f8").data

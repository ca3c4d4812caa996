"""`report`, and the order of its chapters."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from hornbeam.annotations import DialectName, Model
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.data.wording import printable
from hornbeam.drawing.drawing import draw
from hornbeam.errors import HornbeamError, warn
from hornbeam.explain.leaves import leaf_columns
from hornbeam.explain.rules import rule_notes
from hornbeam.explain.text import to_text
from hornbeam.export.sql import to_sql
from hornbeam.export.sql.dialects import dialect_named
from hornbeam.files.labelled import LabelledFile
from hornbeam.language import Lang, marked, speaking, tr
from hornbeam.reports.model_facts import setting_facts, summary_facts
from hornbeam.reports.provenance import Provenance
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import stripped
from hornbeam.validate.chapters import drift_chapters, evaluation_chapters, psi_blocks, score_blocks
from hornbeam.validate.documents import Document
from hornbeam.validate.documents.content import Block, Chapter, FigureTable, Listing, Notes, Picture
from hornbeam.validate.evaluation import Evaluation, evaluate
from hornbeam.validate.gains import counted_classes
from hornbeam.validate.stability import Drift, drift

MOVED_NOTE = marked(
    "Predicted is the leaf's probability, which decides its prediction. "
    "Smoothing or a constraint has moved it from the training rate."
)
CHOSEN_NOTE = marked("Chosen by hand lists the nodes on the leaf's path that a person split, or made a leaf.")


def report(
    model: Model,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    checks: Mapping[str, Any] | None = None,
    name: str | None = None,
    table: str = "data",
    dialect: DialectName = "duckdb",
    lang: Lang | None = None,
) -> "ValidationReport":
    """The validator's pack, which `save` writes as a workbook (.xlsx) or an offline page (.html). It holds no rows.

    X and y are usually the training rows, and `name` is what to call them. `checks` names other labelled rows, each as
    (X, y) or (X, y, sample_weight, exposure). A `LabelledFile` may stand for any of these, and then its name and
    SHA-256 are given too. `table` and `dialect` are those of `to_sql`.
    """
    tree = stripped(tree_of(model))
    dialect_named(dialect)
    if not isinstance(checks, Mapping | None):
        raise HornbeamError("checks must be a dict, such as {'last quarter': (X, y)}.")
    if (y is None) != isinstance(X, LabelledFile) or (y is None and not (sample_weight is None and exposure is None)):
        raise HornbeamError("Pass X and y, with any sample_weight or exposure; or else a LabelledFile alone.")
    with speaking(lang) as spoken:
        main = Provenance.of(tree, X if y is None else LabelledRows(X, y, sample_weight, exposure))
        origins = {name or main.file_name or tr("Development"): main}
        for own, given in (checks or {}).items():
            if not str(own) or str(own) in origins:
                raise HornbeamError(f"Each set of rows needs a name of its own, but {str(own)!r} is empty or taken.")
            with _naming(str(own), given):
                origins[str(own)] = Provenance.of(tree, given)
        return ValidationReport(tree, origins, _sql_block(tree, table, dialect), spoken)


class ValidationReport:
    """What `report` returns. `evaluations` and `drifts` hold the results, by the name of their rows."""

    def __init__(self, tree: Tree, origins: dict[str, Provenance], sql: Block, lang: Lang) -> None:
        self.evaluations: dict[str, Evaluation] = {}
        samples: dict[str, Sample] = {}
        for name, origin in origins.items():
            rows = origin.rows
            with _naming(name, rows):
                self.evaluations[name] = evaluate(tree, rows.X, rows.y, rows.sample_weight, exposure=rows.exposure)
                samples[name] = tree.labelled(rows.X, rows.y, rows.sample_weight, rows.exposure)
        main, self._lang = next(iter(origins)), lang
        is_training = self.evaluations[main].leaves.is_of_training_rows
        self.drifts = _drifts(tree, {name: origin.rows for name, origin in origins.items()}, is_training)
        summary = [summary_facts(tree), *score_blocks(self.evaluations, tr("Scores"))]
        summary += psi_blocks(self.drifts, tr("Stability against the training rows")) if self.drifts else []
        chapters = [
            Chapter(tr("Summary"), summary),
            _data_chapter(tree, origins, samples),
            Chapter(tr("Settings"), [setting_facts(tree), Notes(_edit_lines(tree), tr("Edits"))]),
            Chapter(tr("Tree"), [_picture(tree, lang)]),
            _segments_chapter(tree, main, samples[main], is_training),
            *evaluation_chapters(self.evaluations),
            *(drift_chapters(self.drifts) if self.drifts else ()),
            Chapter("SQL", [sql]),
        ]
        self._document = Document(
            tr("Validation of the tree for {target}", target=printable(tree.schema.target)), chapters
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the pack in the form that the name ends in: .xlsx or .html."""
        with speaking(self._lang):
            self._document.save(path)

    def content(self, suffix: str) -> bytes:
        """What `save` would write to a name that ends in ".xlsx" or ".html"."""
        with speaking(self._lang):
            return self._document.content(suffix)

    def __repr__(self) -> str:
        return f"<Report on {', '.join(map(repr, self.evaluations))}: call save('report.xlsx') or save('report.html')>"


@contextmanager
def _naming(name: str, given: Any) -> Iterator[None]:
    """A fault in a file names that file already."""
    try:
        yield
    except HornbeamError as error:
        if isinstance(given, LabelledFile):
            raise
        raise HornbeamError(f"{name!r}: {error}") from error


def _drifts(tree: Tree, rows: dict[str, LabelledRows], is_training: bool) -> dict[str, Drift]:
    """If the first rows are those of training, they are the reference, which gives each column's index too."""
    first, *others = rows
    base = {"reference": rows[first].X, "reference_weight": rows[first].sample_weight} if is_training else {}
    names = others if is_training else rows
    return {name: drift(tree, rows[name].X, sample_weight=rows[name].sample_weight, **base) for name in names}


def _data_chapter(tree: Tree, origins: dict[str, Provenance], samples: dict[str, Sample]) -> Chapter:
    note = tr(
        "The fingerprint is the SHA-256 of the tested columns as the tree reads them, with the target and any weights "
        "and exposure. The same rows in the same order give the same one, in any kind of file or frame."
    )
    return Chapter(
        tr("Data"), [*(each.facts(name, tree, samples[name]) for name, each in origins.items()), Notes([note])]
    )


def _edit_lines(tree: Tree) -> list[str]:
    lines = [f"{number}. {text}" for number, text in enumerate(tree.edit_texts, 1)]
    return (
        [*lines, tr("Nodes have the numbers that they had at each step.")] if lines else [tr("Nobody edited the tree.")]
    )


def _picture(tree: Tree, lang: Lang) -> Picture:
    drawing = draw(tree)
    return Picture("", drawing.to_svg(), drawing.to_png, partial(to_text, tree, lang=lang))


def _segments_chapter(tree: Tree, name: str, sample: Sample, is_training: bool) -> Chapter:
    """The rule goes last, where a long one pushes no figure out of sight."""
    notes = [tr("The figures are those of {name}. Low and high bound a 95% interval.", name=printable(name))]
    figures, columns = leaf_columns(tree, sample), {}
    for key, cells in figures.items():
        if key == "prediction" and tree.is_classifier and tree.is_smoothed:
            columns["predicted"] = tree.shown_values[figures["leaf"], counted_classes(tree)[figures["leaf"]]]
            notes.append(tr(MOVED_NOTE))
        if not (is_training and key.startswith("train_")):
            columns[key] = cells
    columns["rule"] = columns.pop("rule")
    notes += [tr(CHOSEN_NOTE)] * ("chosen_by_hand" in columns)
    return Chapter(tr("Segments"), [FigureTable("", columns, not tree.is_classifier), Notes(notes + rule_notes(tree))])


def _sql_block(tree: Tree, table: str, dialect: DialectName) -> Block:
    """A tree that the database cannot run still gets its report, whereas a bad name for the table is refused."""
    try:
        query = to_sql(tree, dialect=dialect)
    except HornbeamError as error:
        warn(f"The report has no SQL. {error}")
        return Notes([tr("There is no SQL for this tree. {reason}", reason=printable(error))])
    return Listing("", query if table == "data" else to_sql(tree, table, dialect))

"""`report`, and the order of its chapters."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from hornbeam.annotations import DialectName, Model
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.sources import library_of
from hornbeam.data.table import Sample
from hornbeam.data.weights import weighed
from hornbeam.data.wording import printable
from hornbeam.drawing.drawing import draw
from hornbeam.errors import HornbeamError, warn
from hornbeam.explain.leaves import leaf_columns
from hornbeam.explain.notes import edit_notes
from hornbeam.explain.rules import rule_notes
from hornbeam.explain.text import to_text
from hornbeam.export.sql import to_sql
from hornbeam.export.sql.dialects import dialect_named
from hornbeam.export.sql.query import scored_table
from hornbeam.files.labelled import LabelledFile
from hornbeam.language import Lang, marked, speaking, tr
from hornbeam.reports.model_facts import setting_facts, summary_facts
from hornbeam.reports.provenance import Provenance
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import stripped
from hornbeam.validate.chapters import drift_chapters, evaluation_chapters, psi_blocks, score_blocks
from hornbeam.validate.documents import Document
from hornbeam.validate.documents.content import Block, Chapter, FigureTable, Listing, Notes, Picture
from hornbeam.validate.evaluation import Evaluation
from hornbeam.validate.evaluation_sums import sums_of_outcomes
from hornbeam.validate.gains import counted_classes
from hornbeam.validate.outcomes import Outcomes, outcomes_of
from hornbeam.validate.stability import Drift, Population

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
    """A validation report, which `save` writes as a workbook (.xlsx) or an offline page (.html). It holds no rows.

    X and y are usually the training rows, and `name` is what to call them. `checks` names other labelled rows, each as
    (X, y) or (X, y, sample_weight, exposure). A `LabelledFile` may stand for any of these, and then its name and
    SHA-256 are given too. `table` and `dialect` are those of `to_sql`.
    """
    tree = stripped(tree_of(model))
    scored_table(table, dialect_named(dialect))  # bad names are refused, whereas a tree without SQL gets its report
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
        outcomes: dict[str, Outcomes] = {}
        for name, origin in origins.items():
            with _naming(name, origin.rows):
                self.evaluations[name], outcomes[name] = _evaluated(tree, origin.rows)
        main, self._lang = next(iter(origins)), lang
        is_training = self.evaluations[main].leaves.is_of_training_rows
        samples = {name: weighed(each.sample(), tree.settings.weight_kind) for name, each in outcomes.items()}
        populations = {name: Population(each.routed, each.weights) for name, each in outcomes.items()}
        base = populations.pop(main) if is_training else None  # reference rows give each column's index too
        self.drifts = {
            name: Drift.between(tree, each, base, library_of(origins[name].rows.X), lang)
            for name, each in populations.items()
        }
        summary = [summary_facts(tree), *score_blocks(self.evaluations, tr("Scores"))]
        summary += psi_blocks(self.drifts, tr("Stability against the training rows")) if self.drifts else []
        edits = edit_notes(tree) or [tr("Nobody edited the tree.")]
        chapters = [
            Chapter(tr("Summary"), summary),
            _data_chapter(tree, origins, samples),
            Chapter(tr("Settings"), [setting_facts(tree), Notes(edits, tr("Edits"))]),
            Chapter(tr("Tree"), [_picture(tree, lang)]),
            _segments_chapter(tree, main, samples[main], is_training),
            *evaluation_chapters(self.evaluations),
            *(drift_chapters(self.drifts) if self.drifts else ()),
            Chapter("SQL", [sql]),
        ]
        title = tr("Validation of the tree for {target}", target=printable(tree.schema.target))
        self._document = Document(title, chapters)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report in the form that the name ends in: .xlsx or .html."""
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


def _evaluated(tree: Tree, rows: LabelledRows) -> tuple[Evaluation, Outcomes]:
    """The rows are encoded and routed once, for all the chapters."""
    n_rows, outcomes = outcomes_of(tree, rows, None)
    evaluation = Evaluation(tree, sums_of_outcomes(tree, n_rows, outcomes), library_of(rows.X))
    assert outcomes  # or the evaluation would have refused the rows
    return evaluation, outcomes


def _data_chapter(tree: Tree, origins: dict[str, Provenance], samples: dict[str, Sample]) -> Chapter:
    note = tr(
        "The fingerprint is the SHA-256 of the tested columns as the tree reads them, with the target and any weights "
        "and exposure. The same rows in the same order give the same one, in any kind of file or frame."
    )
    return Chapter(
        tr("Data"), [*(each.facts(name, tree, samples[name]) for name, each in origins.items()), Notes([note])]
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
    try:
        return Listing("", to_sql(tree, table, dialect))
    except HornbeamError as error:
        warn(f"The report has no SQL. {error}")
        return Notes([tr("There is no SQL for this tree. {reason}", reason=printable(error))])

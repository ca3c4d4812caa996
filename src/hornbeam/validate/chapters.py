"""Evaluations and drifts as the chapters of a document, with the notes that say how to read them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.data.wording import categories_text, category_text, printable
from hornbeam.explain.frames import Columns
from hornbeam.explain.notes import SAMPLING_NOTE, cost_notes, exposure_note
from hornbeam.language import tr
from hornbeam.tree.conditions import has_fractional_splits
from hornbeam.tree.tree import Tree
from hornbeam.validate.charts import Evaluations, calibration_chart, gains_chart, roc_chart
from hornbeam.validate.documents import Document
from hornbeam.validate.documents.content import Block, Chapter, FigureTable, Notes
from hornbeam.validate.evaluation import Evaluation
from hornbeam.validate.stability import Drift

MOST_NEW_CLASSES_NAMED = 5


def evaluation_document(evaluation: Evaluation) -> Document:
    title = tr("Evaluation of the tree for {target}", target=printable(evaluation.tree.schema.target))
    alone = {"": evaluation}
    return Document(title, [Chapter(tr("Scores"), score_blocks(alone)), *evaluation_chapters(alone)])


def drift_document(drift: Drift) -> Document:
    title = tr("Stability of the tree for {target}", target=printable(drift.tree.schema.target))
    return Document(title, [Chapter(tr("Summary"), psi_blocks({"": drift})), *drift_chapters({"": drift})])


def score_blocks(evaluations: Evaluations, title: str = "") -> list[Block]:
    tree, lines = _tree_of(evaluations), {}
    for name, each in evaluations.items():
        counts = {key: each.totals[key] for key in ("rows", "event_rows") if key in each.totals}
        rate = {"rate": each.totals["rate"]} if tree.event is not None else {}
        scores = {"gini_coefficient" if key == "gini" else key: score for key, score in each.scores.items()}
        lines[name] = {key: [figure] for key, figure in (counts | rate | scores).items()}
    notes = [note for name, each in evaluations.items() for note in caution_notes(each, name)]
    if tree.event is not None:
        notes.append(tr("The event is {event}. AUC low and high bound DeLong's 95% interval.", event=_event(tree)))
    elif tree.is_classifier:
        notes.append(tr("AUC, Gini and KS are means over the classes, each against the others."))
    return [_stacked(title, lines, tree), Notes(notes + cost_notes(tree))]


def caution_notes(evaluation: Evaluation, name: str = "") -> list[str]:
    """Why the scores may mislead, or are missing."""
    notes = []
    if evaluation.leaves.is_of_training_rows:
        notes.append(tr("These are the training rows, so the scores flatter the tree."))
    if evaluation.tree.is_classifier and np.isnan(evaluation.scores["auc"]):
        notes.append(tr("AUC, Gini and KS are undefined, since they need rows both in and out of a class."))
    if new := evaluation.new_classes:
        classes = categories_text(new, MOST_NEW_CLASSES_NAMED)
        notes.append(
            tr("Training never saw {classes} among its classes, so those rows count as errors.", classes=classes)
        )
    return [_named(name, note) for note in notes]


def evaluation_chapters(evaluations: Evaluations) -> list[Chapter]:
    tree = _tree_of(evaluations)
    gains = {name: with_totals(each.leaves.by_leaf, each.totals) for name, each in evaluations.items()}
    chapters = [Chapter(tr("Gains"), [_stacked("", gains, tree, has_totals=True), Notes(_gains_notes(evaluations))])]
    if tree.event is not None:
        cutoffs = _stacked("", {name: each.cutoff_columns() or {} for name, each in evaluations.items()}, tree)
        note = tr(
            "A row is accepted if its probability of {event} is at most the cut-off. The line without one accepts "
            "none. The caught share is that of the events that are rejected.",
            event=_event(tree),
        )
        chapters.append(Chapter(tr("Cut-offs"), [cutoffs, Notes([note])]))
    if tree.is_classifier:
        classes = _stacked("", {name: each.class_columns() or {} for name, each in evaluations.items()}, tree)
        chapters.append(Chapter(tr("Classes"), [classes, *map(_confusion, evaluations, evaluations.values())]))
    charts = (make(evaluations) for make in (gains_chart, roc_chart, calibration_chart))
    return [*chapters, Chapter(tr("Charts"), [chart for chart in charts if chart.curves])]


def with_totals(lines: Columns, totals: Mapping[str, float]) -> Columns:
    last: dict[str, Any] = {next(iter(lines)): tr("Total"), **totals}
    return {name: [*_listed(cells), last.get(name)] for name, cells in lines.items()}


def reversal_note() -> str:
    return tr("A reversal is a line whose rows came out higher than those with the next higher prediction.")


def psi_blocks(drifts: Mapping[str, Drift], title: str = "") -> list[Block]:
    lines = {
        name: {"rows": [each.n_rows], "psi": [each.psi], "chance_psi": [each.chance_psi], "verdict": [each.verdict()]}
        for name, each in drifts.items()
    }
    note = tr(
        "PSI is the population stability index over the leaves. By the usual rule, below 0.1 is stable and from 0.25 "
        "the shift is large. Chance alone passes the PSI by chance one time in twenty."
    )
    return [_stacked(title, lines, _tree_of(drifts)), Notes([note])]


def drift_chapters(drifts: Mapping[str, Drift]) -> list[Chapter]:
    tree = _tree_of(drifts)
    leaves = _stacked("", {name: each.leaf_columns for name, each in drifts.items()}, tree)
    columns = _stacked("", {name: each.column_figures for name, each in drifts.items()}, tree)
    empty = tr("A leaf that is empty on one side counts there as a share of 0.0001, or as half the other's if less.")
    unseen = tr("Unseen values are categories that training never saw.")
    return [
        Chapter(tr("Stability by leaf"), [leaves, Notes([empty])]),
        Chapter(tr("Stability by column"), [columns, Notes([unseen, *unknown_gap_notes(*drifts.values())])]),
    ]


def unknown_gap_notes(*drifts: Drift) -> list[str]:
    is_unknown = any(np.isnan(each.column_figures["reference_gap_share"]).any() for each in drifts)
    return [tr("This model does not record its training gaps. Reference rows would give them.")] * is_unknown


def _gains_notes(evaluations: Evaluations) -> list[str]:
    tree, notes = _tree_of(evaluations), [reversal_note()]
    if tree.event is not None:
        notes.append(
            tr(
                "Rates are of {event}. The weight of evidence is ln(share of the events / share of the others), and "
                "is blank where a leaf lacks either.",
                event=_event(tree),
            )
        )
    elif tree.is_classifier:
        notes.append(tr("Rates are of the class that each leaf predicts."))
    if has_fractional_splits(tree):
        notes.append(tr("A row that goes down several branches is shared among their leaves."))
    is_sampled = any(each.sums.is_sampled for each in evaluations.values())
    return [*notes, *filter(None, [exposure_note(tree)]), *[tr(SAMPLING_NOTE)] * is_sampled]


def _confusion(name: str, evaluation: Evaluation) -> FigureTable:
    mistakes = evaluation.mistake_columns()
    title = _named(name, tr("Confusion matrix" if mistakes is None else "The commonest mistakes"))
    if mistakes is not None:
        return FigureTable(title, mistakes)
    matrix = evaluation.confusion_matrix()
    titles = {f"{k}_rows": tr("Predicted {label}", label=printable(label)) for k, label in enumerate(matrix)}
    return FigureTable(
        title, {"actual": list(matrix), **dict(zip(titles, matrix.values(), strict=True))}, titles=titles
    )


def _stacked(title: str, tables: Mapping[str, Columns], tree: Tree, has_totals: bool = False) -> FigureTable:
    """One below another, each with its name in a first column. A report lists the rules once, apart."""
    parts = list(tables.values())
    sizes = [len(next(iter(part.values()))) for part in parts]
    columns = {key: [cell for part in parts for cell in _listed(part[key])] for key in parts[0]}
    if any(tables):
        columns.pop("rule", None)
        columns = {"data": [name for name, size in zip(tables, sizes, strict=True) for _ in range(size)]} | columns
    return FigureTable(
        title, columns, not tree.is_classifier, set((np.cumsum(sizes) - 1).tolist()) if has_totals else ()
    )


def _named(name: str, text: str) -> str:
    return tr("{subject}: {detail}", subject=printable(name), detail=text) if name else text


def _listed(cells: Any) -> list[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _tree_of(results: Mapping[str, Evaluation | Drift]) -> Tree:
    return next(iter(results.values())).tree


def _event(tree: Tree) -> str:
    return category_text(tree.classes.item(tree.event or 0))

"""Printing figures, and the option that saves them all."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl

from hornbeam.cli.console import print_table
from hornbeam.cli.options.shared import Output
from hornbeam.data.wording import category_text, estimate_text, rows_text, with_commas, with_semicolons
from hornbeam.explain.frames import Columns, heading
from hornbeam.files import check_output
from hornbeam.language import marked, tr
from hornbeam.objectives.base.objective import Objective
from hornbeam.tree.tree import Tree
from hornbeam.validate.documents import check_document_name
from hornbeam.validate.metrics import ClassScores, RegressionScores, TreeScores

WITHOUT_UNITS = ("share", "lift", "ratio")
SMALL_SHARES = ("rate", "share")
WEIGHTS_TAKEN = {
    "counts": marked(
        "Took the weights as counts, so a row stands for that many rows; --weight-kind sampling overrides."
    ),
    "sampling": marked(
        "Took the weights as sampling weights, so only their ratios matter; --weight-kind counts overrides."
    ),
}

DocumentFile = Annotated[Output, "Save it all, as a workbook (.xlsx) or an offline page (.html)."]


def check_document(output: str | None, *inputs: str | Path | None) -> None:
    """Before any work."""
    if output is not None:
        check_document_name(output)
        check_output(output, *inputs)


def weight_kind_notes(asked: str | None, taken: str) -> list[str]:
    return [tr(WEIGHTS_TAKEN[taken])] if asked in (None, "auto") and taken in WEIGHTS_TAKEN else []


def scores_text(scores: TreeScores, tree: Tree) -> str:
    return _class_text(scores, tree) if isinstance(scores, ClassScores) else _errors_text(scores, tree.objective)


def _class_text(scores: ClassScores, tree: Tree) -> str:
    """Accuracy and cost mean little without those of a constant guess."""
    label, accuracy = scores.commonest
    beside = [_guess_text(f"{accuracy:.4f}", label)]
    if class_weight := tree.settings.class_weight:
        weighted = scores.weighted_accuracy(dict(zip(tree.classes.tolist(), class_weight, strict=True)))
        beside.insert(0, tr("{score:.4f} with the class weights", score=weighted))
    figures = [tr("accuracy {score:.4f} ({beside})", score=scores.accuracy, beside=with_semicolons(beside))]
    if not math.isnan(auc := scores.auc) and scores.event is not None:
        named = tr("AUC {score:.4f} for {label}", score=auc, label=category_text(scores.event))
        figures.append(named if len(scores.classes) > 2 else f"AUC {auc:.4f}")
    figures.append(tr("log loss {score:.4f}", score=scores.log_loss))
    if scores.decision.has_costs:
        label, cost = scores.cheapest
        figures.append(
            tr("mean cost {score:,.6g} ({beside})", score=scores.mean_cost, beside=_guess_text(f"{cost:,.6g}", label))
        )
    return with_commas(figures)


def _guess_text(score: str, label: Any) -> str:
    return tr("{score} by always guessing {label}", score=score, label=category_text(label))


def _errors_text(scores: RegressionScores, objective: Objective) -> str:
    """The objective's own loss leads."""
    own = {tr(objective.deviance_name): f"{scores.deviance:,.6g}"} if objective.deviance_name else {}
    r2 = tr("undefined") if math.isnan(scores.r2) else f"{scores.r2:.4f}"
    figures = own | {"R²": r2, "RMSE": f"{scores.rmse:,.6g}", "MAE": f"{scores.mae:,.6g}"}
    return with_commas(f"{name} {figure}" for name, figure in figures.items())


def print_columns(table: pl.DataFrame | Columns, has_units: bool = False) -> None:
    """From a table with English names. Figures get four decimals; those in a target's units, the digits that matter."""
    given = table.to_dict(as_series=False) if isinstance(table, pl.DataFrame) else table
    columns = {name: cells.tolist() if isinstance(cells, np.ndarray) else cells for name, cells in given.items()}
    texts = [_texts(name, cells, has_units and not name.endswith(WITHOUT_UNITS)) for name, cells in columns.items()]
    left = [place for place, cells in enumerate(columns.values()) if any(isinstance(cell, str) for cell in cells)]
    print_table(list(map(heading, columns)), zip(*texts, strict=True), left=left)


def _texts(name: str, cells: list[Any], in_target_units: bool) -> list[Any]:
    if name in ("chosen", "reversal"):
        return ["*" * bool(is_marked) for is_marked in cells]
    values = [value for value in cells if isinstance(value, float) and not math.isnan(value)]
    spread = max(values, default=0.0) - min(values, default=0.0)

    def text(value: float) -> str | None:
        if math.isnan(value):
            return None
        if name.endswith(("rows", "n_leaves")):
            return rows_text(value)
        if in_target_units and 1e6 <= abs(value) < 1e15 and spread > 100:
            return f"{value:.0f}"  # six digits would end in false zeros
        if 0 < value < 0.001 and not in_target_units and name.endswith(SMALL_SHARES):
            return f"{value:.{1 - math.floor(math.log10(value))}f}"  # two significant digits
        return estimate_text(value, spread) if in_target_units else f"{value:z.4f}"

    return [text(value) if isinstance(value, float) else value for value in cells]

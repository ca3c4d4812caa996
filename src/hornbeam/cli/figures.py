"""Printing figures."""

import math
from typing import Any

import polars as pl

from hornbeam.cli.console import print_table
from hornbeam.data.wording import category_text, estimate_text, rows_text
from hornbeam.objectives.base.objective import Objective
from hornbeam.tree.tree import Tree
from hornbeam.validate.scores import ClassScores, RegressionScores, TreeScores

WITHOUT_UNITS = ("share", "lift")
SMALL_SHARES = ("rate", "share")
WEIGHTS_TAKEN = {
    "counts": "counts, so a row stands for that many rows; --weight-kind sampling",
    "sampling": "sampling weights, so only their ratios matter; --weight-kind counts",
}


def weight_kind_notes(asked: str | None, taken: str) -> list[str]:
    was_guessed = asked in (None, "auto") and taken in WEIGHTS_TAKEN
    return [f"Took the weights as {WEIGHTS_TAKEN[taken]} overrides."] if was_guessed else []


def scores_text(scores: TreeScores, tree: Tree) -> str:
    return _class_text(scores, tree) if isinstance(scores, ClassScores) else _errors_text(scores, tree.objective)


def _class_text(scores: ClassScores, tree: Tree) -> str:
    """Accuracy and cost mean little without those of a constant guess."""
    label, accuracy = scores.commonest
    beside = f"{accuracy:.4f} by always guessing {category_text(label)}"
    if class_weight := tree.settings.class_weight:
        weighted = scores.reweighted(dict(zip(tree.classes.tolist(), class_weight, strict=True)))
        beside = f"{weighted.accuracy:.4f} with the class weights; {beside}"
    figures = [f"accuracy {scores.accuracy:.4f} ({beside})"]
    if not math.isnan(auc := scores.auc):
        whose = f" for {category_text(scores.event)}" if scores.event is not None and len(scores.classes) > 2 else ""
        figures.append(f"AUC {auc:.4f}{whose}")
    figures.append(f"log loss {scores.log_loss:.4f}")
    if scores.decision.has_costs:
        label, cost = scores.cheapest
        figures.append(f"mean cost {scores.mean_cost:,.6g} ({cost:,.6g} by always guessing {category_text(label)})")
    return ", ".join(figures)


def _errors_text(scores: RegressionScores, objective: Objective) -> str:
    """The objective's own loss leads."""
    own = {objective.deviance_name: f"{scores.deviance:,.6g}"} if objective.deviance_name else {}
    r2 = "undefined" if math.isnan(scores.r2) else f"{scores.r2:.4f}"
    figures = own | {"R²": r2, "RMSE": f"{scores.rmse:,.6g}", "MAE": f"{scores.mae:,.6g}"}
    return ", ".join(f"{name} {figure}" for name, figure in figures.items())


def print_columns(frame: pl.DataFrame, has_units: bool = False) -> None:
    """Figures get four decimals; those in a regression target's units, the digits that tell them apart."""
    columns = [_texts(column, has_units and not column.name.endswith(WITHOUT_UNITS)) for column in frame]
    left = [place for place, column in enumerate(frame) if column.dtype == pl.String]
    print_table(frame.columns, zip(*columns, strict=True), left=left)


def _texts(column: pl.Series, in_target_units: bool) -> list[Any]:
    if column.name == "chosen":
        return ["*" * chosen for chosen in column]
    if not column.dtype.is_float():
        return column.to_list()
    values = [value for value in column if value is not None]
    spread = max(values, default=0.0) - min(values, default=0.0)

    def text(value: float) -> str:
        if column.name.endswith(("rows", "n_leaves")):
            return rows_text(value)
        if in_target_units and 1e6 <= abs(value) < 1e15 and spread > 100:
            return f"{value:.0f}"  # six digits would end in false zeros
        if 0 < value < 0.001 and not in_target_units and column.name.endswith(SMALL_SHARES):
            return f"{value:.{1 - math.floor(math.log10(value))}f}"  # two significant digits
        return estimate_text(value, spread) if in_target_units else f"{value:z.4f}"

    return [None if value is None else text(value) for value in column]

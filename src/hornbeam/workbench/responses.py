"""What the browser is sent: the page with its controls, how the file was read, and the state of the work."""

import math
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.algorithms import ALGORITHMS, REGRESSORS
from hornbeam.data.citing import cited
from hornbeam.data.wording import category_text, count_text, printable
from hornbeam.drawing.drawing import folded_view
from hornbeam.drawing.page import html_document
from hornbeam.drawing.page_content import page_data, preview_data
from hornbeam.drawing.svg import asset
from hornbeam.export.sql.dialects import DIALECTS
from hornbeam.language import marked, tr, tr_in
from hornbeam.validate.documents.content import FigureTable
from hornbeam.validate.leaks import perfect_predictors
from hornbeam.workbench.first_tree import InputFiles, Plan
from hornbeam.workbench.snapshots import Snapshot
from hornbeam.workbench.state import Workbench

PACKAGE = "hornbeam.workbench"
MODULES = ("requests", "setup", "split_editor", "node_tools", "workbench")  # each after those that it imports
SCORES = ("auc", "ks", "accuracy", "log_loss", "r2", "d2", "rmse", "mae")  # the first that a tree has leads
LEAVES_FOR_PREVIEW = 300  # a smaller tree is sent whole at once
EXAMPLES_SHOWN, EXAMPLE_LENGTH = 3, 24
LEAK_NOTE = marked("{feature} alone gives {target} away. If it is known only after the outcome, leave it out.")
COUNTED_ON = marked("The tree, and so the saved model, is grown and counted on {rows}.")


def document(workbench: Workbench) -> str:
    return html_document(
        printable(Path(workbench.files.file.path).name),
        "const workbench = new WorkbenchPage();",
        kind="workbench",
        more_modules=[asset(f"{name}.js", PACKAGE) for name in MODULES],
        controls=asset("workbench.html", PACKAGE),
        styles=asset("workbench.css", PACKAGE),
    )


def file_facts(workbench: Workbench) -> dict[str, Any]:
    """What stays the same throughout."""
    files = workbench.files
    return {
        "name": printable(files.file.path),
        "output": workbench.output and printable(workbench.output),
        "hasValidation": files.validation is not None,
        "remarks": list(map(printable, files.reading.report)),
        "columns": list(map(_column_facts, files.reading.frame)),
        "choices": workbench.first_choices,
        "dialects": list(DIALECTS),
    }


def _column_facts(column: pl.Series) -> dict[str, Any]:
    is_number, is_date, known = column.dtype.is_numeric(), column.dtype.is_temporal(), column.drop_nulls()
    kind = tr_in("kind", "numeric" if is_number else "date" if is_date else "categorical")
    if not (is_number or is_date) or known.is_empty():
        firsts = known.unique(maintain_order=True).head(EXAMPLES_SHOWN + 1).to_list()
        values = ", ".join([*map(_example, firsts[:EXAMPLES_SHOWN]), *["…"] * (len(firsts) > EXAMPLES_SHOWN)])
    else:
        values = f"{_example(known.min())} – {_example(known.max())}"
    cells = [kind, f"{column.null_count():,}", f"{known.n_unique():,}", values]
    return {"name": column.name, "label": printable(column.name), "cells": cells}


def _example(value: Any) -> str:
    text = f"{value:.7g}" if isinstance(value, float) else printable(value)
    return text if len(text) <= EXAMPLE_LENGTH else text[:EXAMPLE_LENGTH] + "…"


def target_facts(files: InputFiles, plan: Plan) -> dict[str, Any]:
    """What follows from the target and the columns that go with it."""
    rows, remarks, _ = files.rows_for(plan)
    algorithms = ALGORITHMS if rows.classifies else {"cart": REGRESSORS["cart"]} if rows.criterion else REGRESSORS
    leaks = perfect_predictors(algorithms["cart"].recipe(), **rows.arguments())
    counts = rows.y.rename("label").value_counts().sort("count", "label").rows() if rows.classifies else []
    return {
        "remarks": list(map(printable, remarks)),
        "warnings": [tr(LEAK_NOTE, feature=cited(name), target=cited(rows.y.name)) for name in leaks],
        "features": rows.X.columns,
        "classes": [(str(label), f"{category_text(label)} ({count_text(count)})") for label, count in counts],
        "algorithms": [(name, each.title) for name, each in algorithms.items()],
    }


def history(workbench: Workbench) -> dict[str, Any]:
    befores = [None, *workbench.history]
    return {
        "version": workbench.version,
        "position": workbench.position,
        "isUnsaved": workbench.is_unsaved,
        "steps": [_step_line(snapshot, before) for snapshot, before in zip(workbench.history, befores, strict=False)],
    }


def state(workbench: Workbench, has_histograms: bool = False, least_rows: float | None = None) -> dict[str, Any]:
    """Histograms take long, so they come on request. With `least_rows`, a large tree's page is only a preview."""
    if not workbench.history:
        return history(workbench)
    snapshot, start = workbench.snapshot, workbench.snapshot.start
    before = workbench.history[workbench.position - 1] if workbench.position else None
    renderer, shown = folded_view(snapshot.tree, snapshot.sample(start.training) if has_histograms else None)
    if least_rows is None or snapshot.tree.n_leaves < LEAVES_FOR_PREVIEW:
        page = page_data(renderer, shown, None, snapshot.sample(start.held_out))
    else:
        page = preview_data(renderer, shown, 0.999 * least_rows)  # fractional rows may be summed in another order
    return history(workbench) | {
        "page": page | {"hasHistograms": True},
        "script": snapshot.script(),
        "scores": _score_table(snapshot, before if before and before.start is start else None),
        "holdout": [
            start.holdout,
            tr(COUNTED_ON, rows=count_text(snapshot.tree.rows[0], "training row", "training rows")),
        ],
        "remarks": list(map(printable, snapshot.remarks)),
        "plan": start.plan,
    }


def _score_table(snapshot: Snapshot, before: Snapshot | None) -> list[list[str]]:
    """Its headings, a line for each side, and what the last step changed on the last of those."""
    names = [name for name in SCORES if name in snapshot.scores[0]]
    lines, labels = list(snapshot.scores), [tr("Training"), tr("Held out")][: len(snapshot.scores)]
    if before:
        lines.append({"rows": math.nan} | {name: lines[-1][name] - before.scores[-1][name] for name in names})
    columns = {name: [line[name] for line in lines] for name in ("rows", *names)}
    shown = FigureTable("", columns, not snapshot.tree.is_classifier).shown()
    table = [list(line) for line in zip(*(column.texts() for column in shown), strict=True)]
    if before:
        labels.append(tr("Change"))
        table[-1] = ["+" * (text[:1].isdigit() and bool(text.strip("0.,"))) + text for text in table[-1]]
    return [
        ["", *(column.title for column in shown)],
        *([label, *line] for label, line in zip(labels, table, strict=True)),
    ]


def _step_line(snapshot: Snapshot, before: Snapshot | None) -> dict[str, Any]:
    tree, plan = snapshot.tree, snapshot.start.plan
    names = {"algorithm": ALGORITHMS[tree.settings.algorithm].title, "target": printable(tree.schema.target)}
    if before and before.start is snapshot.start:
        text = tree.edit_texts[-1]
    elif plan is None:
        text = tr("Opened a saved {algorithm} tree for {target}.", **names)
    elif plan.from_root:
        text = tr("Started from the root, with {algorithm} advising on {target}.", **names)
    else:
        text = tr("Grew a {algorithm} tree for {target}.", **names)
    lead = next(name for name in SCORES if name in snapshot.scores[0])
    (column,) = FigureTable("", {lead: [each[lead] for each in snapshot.scores]}).shown()
    scores = " / ".join(score or "–" for score in column.texts())
    return {"text": text, "figures": f"{count_text(tree.n_leaves, 'leaf', 'leaves')} · {column.title} {scores}"}

"""What a person takes away. Each is made in memory, since the workbench writes no file but the model's."""

from typing import Literal

from hornbeam.annotations import DialectName
from hornbeam.drawing.drawing import draw
from hornbeam.export.sql import to_sql
from hornbeam.language import tr
from hornbeam.reports.validation_report import report
from hornbeam.tree.model_file import model_bytes
from hornbeam.workbench.snapshots import Snapshot

Download = Literal["model.json", "score.sql", "tree.svg", "tree.png", "tree.html", "report.xlsx", "report.html"]


def content(snapshot: Snapshot, name: Download, table: str = "data", dialect: DialectName = "duckdb") -> bytes | str:
    """`table` and `dialect` are for the SQL, and for that in the report."""
    tree, rows, held_out = snapshot.tree, snapshot.start.training.ungrouped(), snapshot.start.held_out
    stem, _, ending = name.partition(".")
    match stem:
        case "model":
            return model_bytes(tree)
        case "score":
            return to_sql(tree, table, dialect)
        case "tree":
            drawing = draw(tree, **rows.arguments())
            return {"svg": drawing.to_svg, "png": drawing.to_png, "html": drawing.to_html}[ending]()  # type: ignore[return-value]
    checks = {} if held_out is None else {tr("Held out"): held_out}
    pack = report(tree, **rows.arguments(), checks=checks, name=tr("Training"), table=table, dialect=dialect)
    return pack.content(".xlsx" if ending == "xlsx" else ".html")

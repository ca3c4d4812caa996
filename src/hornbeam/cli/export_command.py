"""`hornbeam export`: a saved tree as a query, a program or a document for another tool."""

import sys
from pathlib import Path
from typing import Annotated, Literal, get_args

import hornbeam
from hornbeam.cli.console import note_written
from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.input_files import ModelFile, load_model
from hornbeam.cli.options.shared import Dialect, Output, SqlTable, given
from hornbeam.data.wording import printable
from hornbeam.errors import HornbeamError
from hornbeam.files import check_output
from hornbeam.runtime.atomic import replacing
from hornbeam.tree.tree import Tree

EXAMPLES = (
    "hornbeam export model.json --dialect postgres --table loans -o scoring.sql",
    "hornbeam export model.json --format rules",
    "hornbeam export model.json -o scoring.py",
    "hornbeam export model.json -o model.onnx",
)
Format = Literal["sql", "python", "onnx", "pmml", "dot", "rules"]
FORMATS = get_args(Format)
BY_ENDING = {f".{name}": name for name in FORMATS} | {".py": "python"}


def export(
    model: ModelFile,
    output: Annotated[Output, "Write this file, whose ending names the format. Default: print."] = None,
    format: Annotated[Format | None, Option(f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]}.", "NAME")] = None,
    dialect: Dialect = None,
    table: SqlTable = None,
    prefix: Annotated[str | None, Option("Start the new columns' names with this.", "TEXT", Section.SQL)] = None,
) -> None:
    """Write a saved tree as SQL, Python, ONNX, PMML, a Graphviz graph (dot) or rules."""
    for_sql = given(table=table, dialect=dialect, prefix=prefix)
    chosen = format or BY_ENDING.get(Path(output or "").suffix.lower(), "sql" if for_sql else None)
    if chosen is None:
        raise HornbeamError(f"Choose --format {', '.join(FORMATS[:-1])} or {FORMATS[-1]}.")
    if for_sql and chosen != "sql":
        raise HornbeamError(f"--{next(iter(for_sql))} applies only to --format sql.")
    check_output(output, model)
    content = _exported(load_model(model), chosen, for_sql)
    if output is None or output == "-":
        _print(content)
        return
    with replacing(output) as file:
        file.write(content.encode(_encoding(dialect)) if isinstance(content, str) else content)
    note_written(output)


def _encoding(dialect: str | None) -> str:
    if dialect is None:
        return "utf-8"
    from hornbeam.export.sql.dialects import dialect_named

    return dialect_named(dialect).encoding


def _exported(tree: Tree, format: str, options: dict[str, str]) -> str | bytes:
    content = str(hornbeam.rules(tree)) if format == "rules" else getattr(hornbeam, f"to_{format}")(tree, **options)
    return content if isinstance(content, bytes) else content.rstrip("\n") + "\n"


def _print(content: str | bytes) -> None:
    """Exact bytes, in UTF-8 whatever the locale, because an escaped category would no longer match."""
    if sys.stdout.isatty() and (
        isinstance(content, bytes) or any(printable(line) != line for line in content.replace("\t", "").split("\n"))
    ):
        raise HornbeamError("This export holds bytes that a terminal cannot show. Add -o FILE.")
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
    sys.stdout.buffer.flush()

"""`hornbeam predict`: a file's rows, each with the tree's prediction."""

from itertools import count
from typing import Annotated

import polars as pl
import typer

from hornbeam.cli.arguments import DataFile, FileOptions, ModelFile
from hornbeam.cli.console import note, working
from hornbeam.cli.distributed import ClusterOptions
from hornbeam.files import ReadOptions, check_output, read_by_schema, write_table
from hornbeam.files.names import folded
from hornbeam.files.reading import FilePath
from hornbeam.files.report import counted, quoted
from hornbeam.tree.model_file import load
from hornbeam.tree.tree import Tree

EXAMPLES = (
    "hornbeam predict model.json applicants.xlsx -o decisions.xlsx",
    "cat applicants.csv | hornbeam predict model.json - > decisions.csv",
)


def predict(
    model: ModelFile,
    file: DataFile,
    reading: FileOptions,
    cluster: ClusterOptions,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .parquet or .xlsx file. By default, print."),
    ] = None,
) -> None:
    """Write every row and column of a table, then the prediction and each class's probability."""
    check_output(output, model, file)
    tree = load(model)
    if on_cluster := cluster.runner(file):
        with on_cluster.running("Predicting", cluster):
            n_rows = on_cluster.predict(_with_predictions, tree, file, reading.read_options(), output)
    else:
        with working("Predicting"):
            table, remarks = _with_predictions(file, tree, reading.read_options(), output)
        note(*remarks, *write_table(table, output))
        n_rows = table.height
    if output not in (None, "-"):
        note(f"Wrote {counted(n_rows, 'row')} to {output}.")


def _with_predictions(
    file: FilePath, tree: Tree, options: ReadOptions, output: str | None
) -> tuple[pl.DataFrame, list[str]]:
    """The table to write, and lines for the user."""
    found = read_by_schema(file, tree.schema, options)
    table = found.original_for(output)
    columns = _named_apart(_predictions(tree, found.features), table.columns)
    if columns[0].name != "prediction":
        found.report.append(f"The file has predictions already, so the new ones are in {quoted(columns[0].name)}.")
    return table.hstack(columns), found.report


def _predictions(tree: Tree, X: pl.DataFrame) -> list[pl.Series]:
    if tree.schema.classes is None:
        return [pl.Series("prediction", tree.predict(X))]
    shares = tree.predict_proba(X)
    labels = pl.Series("prediction", tree.classes.tolist()).gather(shares.argmax(axis=1))
    return [labels, *(pl.Series(f"probability_{label}", shares[:, k]) for k, label in enumerate(tree.schema.classes))]


def _named_apart(columns: list[pl.Series], taken: list[str]) -> list[pl.Series]:
    """The input keeps its own names, so the new columns take a number if any of theirs is among them."""
    used = set(map(folded, taken))
    suffixes = (f"_{number}" if number > 1 else "" for number in count(1))
    suffix = next(each for each in suffixes if not any(folded(column.name + each) in used for column in columns))
    return [column.alias(column.name + suffix) for column in columns]

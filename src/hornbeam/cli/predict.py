"""`hornbeam predict`: a file's rows, each with the tree's prediction."""

from typing import Annotated

import typer

from hornbeam.cli.arguments import DataFile, FileOptions, ModelFile
from hornbeam.cli.console import note, working
from hornbeam.cli.distributed import ClusterOptions
from hornbeam.files import check_output, write_table
from hornbeam.files.predictions import prediction_table
from hornbeam.files.report import counted
from hornbeam.tree.model_file import load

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
    if cluster.is_wanted(file):
        from hornbeam.cluster import predict_files

        with cluster.running("Predicting"):
            n_rows = predict_files(tree, file, output or "-", reading.read_options())
    else:
        with working("Predicting"):
            table = prediction_table(tree, file, reading.read_options(), output=output)
        note(*write_table(table, output))
        n_rows = table.height
    if output not in (None, "-"):
        note(f"Wrote {counted(n_rows, 'row')} to {output}.")

"""`hornbeam predict`: a file's rows, each with the tree's prediction."""

from typing import Annotated

import typer

from hornbeam.cli.arguments import DataFile, FileOptions, ModelFile
from hornbeam.cli.console import note, working
from hornbeam.cli.distributed import ClusterOptions
from hornbeam.data.citing import tallied
from hornbeam.files import check_output
from hornbeam.files.output.predictions import PredictedFile
from hornbeam.language import tr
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
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Go on if a tested column holds no value that the tree knows.")
    ] = False,
) -> None:
    """Write every row and column of a table, then the prediction, each class's probability and the leaf."""
    check_output(output, model, file)
    tree = load(model)
    if cluster.is_wanted(file):
        from hornbeam.cluster import predict_files

        with cluster.running("Predicting"):
            n_rows = predict_files(tree, file, output or "-", reading.read_options(), allow_empty=allow_empty)
    else:
        with working("Predicting"):
            predicted = PredictedFile(tree, file, reading.read_options(), allow_empty)
        note(*predicted.write(output))
        n_rows = predicted.source.frame.height
    if output not in (None, "-"):
        note(tr("Wrote {rows} to {file}.", rows=tallied(n_rows, "row"), file=output))

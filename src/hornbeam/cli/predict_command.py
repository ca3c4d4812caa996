"""`hornbeam predict`: a file's rows, each with the tree's prediction."""

from typing import Annotated

from hornbeam.cli.console import note, progress_bar
from hornbeam.cli.options.declaring import Option
from hornbeam.cli.options.distributed import ClusterOptions
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model
from hornbeam.cli.options.shared import Output
from hornbeam.data.citing import tallied
from hornbeam.files import check_output
from hornbeam.files.output.predictions import PredictedFile
from hornbeam.language import tr

EXAMPLES = (
    "hornbeam predict model.json applicants.xlsx -o decisions.xlsx",
    "hornbeam predict model.json - < applicants.csv > decisions.csv",
)


def predict(
    model: ModelFile,
    file: DataFile,
    reading: FileOptions,
    cluster: ClusterOptions,
    output: Annotated[Output, "Write a .csv, .tsv, .parquet or .xlsx file. Default: print CSV."] = None,
    allow_empty: Annotated[bool, Option("Go on if a tested column holds no value that the tree knows.")] = False,
) -> None:
    """Write every row and column of a table, then the prediction, each class's probability and the leaf."""
    check_output(output, model, file)
    tree = load_model(model)
    if cluster.is_wanted(file):
        from hornbeam.cluster import predict_files

        with cluster.running("Predicting"):
            n_rows = predict_files(tree, file, output or "-", reading.read_options(), allow_empty=allow_empty)
    else:
        with progress_bar("Predicting"):
            predicted = PredictedFile(tree, file, reading.read_options(), allow_empty)
        note(*predicted.write(output))
        n_rows = predicted.source.frame.height
    if output not in (None, "-"):
        note(tr("Wrote {rows} to {file}.", rows=tallied(n_rows, "row"), file=output))

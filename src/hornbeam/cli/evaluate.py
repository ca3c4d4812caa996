"""`hornbeam evaluate`: how well a saved tree predicts a labelled file."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from hornbeam.cli import scores
from hornbeam.cli.arguments import DataFile, FileOptions, ModelFile, TargetInFile, WeightColumn
from hornbeam.cli.console import print_table, say, working
from hornbeam.cli.distributed import ClusterOptions
from hornbeam.cli.labelled import read_labelled
from hornbeam.data.schema import Value
from hornbeam.data.wording import rows_text
from hornbeam.files.report import counted
from hornbeam.tree.model_file import load

EXAMPLES = ("hornbeam evaluate model.json last_quarter.csv",)
MOST_CLASSES_IN_A_MATRIX = 30


def evaluate(
    model: ModelFile,
    file: DataFile,
    reading: FileOptions,
    cluster: ClusterOptions,
    target: TargetInFile = None,
    weight: WeightColumn = None,
) -> None:
    """Score a saved tree: accuracy, confusion matrix, precision and recall; or R², RMSE and MAE."""
    tree = load(model)
    if on_cluster := cluster.runner(file):
        with on_cluster.running("Evaluating", cluster):
            found, n_rows = on_cluster.evaluate(tree, file, reading.read_options(), target, weight)
    else:
        with working("Evaluating"):
            rows = read_labelled(file, tree.schema, reading.read_options(), target, weight)
            found, n_rows = scores.outcomes(tree, rows) if rows.classifies else scores.errors(tree, rows), len(rows.y)
    scope = f"on {counted(n_rows, 'weighted row' if weight else 'row')}"
    if isinstance(found, scores.Errors):
        say(f"{scores.errors_text(found)} {scope}.")
        return
    say(f"Accuracy {scores.accuracy(found):.4f} {scope}.\n")
    classes = list(dict.fromkeys([*(tree.schema.classes or ()), *found["actual"].unique().sort()]))
    _print_confusion(found, classes)
    say()
    _print_classes(found, classes)


def _print_confusion(pairs: pl.DataFrame, classes: Sequence[Value]) -> None:
    if len(classes) > MOST_CLASSES_IN_A_MATRIX:
        say(f"{len(classes):,} classes are too many for a confusion matrix. The commonest mistakes:")
        mistakes = sorted((pair for pair in pairs.rows() if pair[0] != pair[1]), key=lambda pair: -pair[2])
        shown = [(*pair, rows_text(weight)) for *pair, weight in mistakes[:MOST_CLASSES_IN_A_MATRIX]]
        print_table(["actual", "predicted", "rows"], shown, left=(0, 1))
        return
    cells = {(actual, predicted): weight for actual, predicted, weight in pairs.rows()}
    matrix = [[actual, *(rows_text(cells.get((actual, guess), 0)) for guess in classes)] for actual in classes]
    print_table(["actual \\ predicted", *classes], matrix)


def _print_classes(pairs: pl.DataFrame, classes: Sequence[Value]) -> None:
    actuals: dict[Value, float] = defaultdict(float)
    guesses: dict[Value, float] = defaultdict(float)
    hits: dict[Value, float] = defaultdict(float)
    for actual, predicted, weight in pairs.rows():
        actuals[actual] += weight
        guesses[predicted] += weight
        hits[actual] += weight * (actual == predicted)
    lines = [[c, _share(hits[c], guesses[c]), _share(hits[c], actuals[c]), rows_text(actuals[c])] for c in classes]
    print_table(["class", "precision", "recall", "rows"], lines)


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.4f}" if whole else "-"

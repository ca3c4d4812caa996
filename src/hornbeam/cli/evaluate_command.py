"""`hornbeam evaluate`: how well a saved tree predicts a labelled file."""

import math

import hornbeam
from hornbeam.cli.console import note, print_table, progress_bar, say
from hornbeam.cli.figures import DocumentFile, check_document, print_columns, scores_text
from hornbeam.cli.options.distributed import ClusterOptions
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model
from hornbeam.cli.options.targets import LabelOptions
from hornbeam.data.wording import category_text, count_text, rows_text, with_commas
from hornbeam.explain.frames import heading
from hornbeam.files.labelled import read_labelled
from hornbeam.language import marked, tr
from hornbeam.validate.chapters import caution_notes, reversal_note, with_totals
from hornbeam.validate.evaluation import Evaluation

EXAMPLES = (
    "hornbeam evaluate model.json last_quarter.csv",
    "hornbeam evaluate model.json loans.xlsx --sheet 2025 -o evaluation.xlsx",
)
MORE_SCORES = {
    "auc": marked("mean AUC {score:.4f}"),
    "gini": marked("Gini {score:z.4f}"),
    "ks": marked("KS {score:.4f}"),
    "brier": marked("Brier score {score:.4f}"),
    "balanced_accuracy": marked("balanced accuracy {score:.4f}"),
    "macro_f1": marked("macro F1 {score:.4f}"),
    "d2": marked("D² {score:z.4f}"),
    "ae_ratio": marked("actual / expected {score:.4f}"),
    "bias": marked("mean prediction less mean target {score:z,.6g}"),
    "above_share": marked("share of rows above their prediction {score:.4f}"),
}
NOT_ON_SCREEN = (
    "event_rows",
    "share",
    "expected",
    "woe",
    "cum_total_share",
    "cum_lift",
    "train_rows",
    "train_share",
    "rule",
)
MOST_CLASSES_BESIDE_GAINS = 4


def evaluate(
    model: ModelFile,
    file: DataFile,
    labels: LabelOptions,
    reading: FileOptions,
    cluster: ClusterOptions,
    output: DocumentFile = None,
) -> None:
    """Score a saved tree on labelled rows.

    Classes get AUC, Gini, KS, the confusion matrix and the gains by leaf; numbers get R², RMSE, MAE and deviance.
    """
    check_document(output, model, file)
    tree, labelled = load_model(model), labels.of(file, reading)
    if cluster.is_wanted(file):
        from hornbeam.cluster import evaluate_files

        with cluster.running("Evaluating"):
            found = evaluate_files(tree, labelled)
    else:
        with progress_bar("Evaluating"):
            found = hornbeam.evaluate(tree, **read_labelled(labelled, tree).arguments())
    if output:
        found.save(output)
    _print_scores(found, bool(labels.weight))
    if tree.is_classifier:
        _print_classes(found)
    if tree.event is not None or len(tree.class_order) <= MOST_CLASSES_BESIDE_GAINS:
        _print_gains(found)
    note(tr("Wrote {file}.", file=output) if output else tr("For all the tables and plots, add -o evaluation.xlsx."))


def _print_scores(found: Evaluation, has_weights: bool) -> None:
    sums, scores = found.sums.scores, found.scores
    is_weighted = has_weights or sums.weight != sums.n_rows  # a file may name its own weights
    rows = count_text(sums.n_rows, "weighted row", "weighted rows") if is_weighted else count_text(sums.n_rows)
    _say_sentence(tr("{scores} on {rows}.", scores=scores_text(sums, found.tree), rows=rows))
    known = {name: score for name, score in scores.items() if not math.isnan(score)}
    if found.tree.event is not None:
        known.pop("auc", None)
    more = [tr(MORE_SCORES[name], score=score) for name, score in known.items() if name in MORE_SCORES]
    if "auc_low" in known:
        more.insert(0, tr("AUC's 95% interval {auc_low:.4f} to {auc_high:.4f}", **known))
    if more:
        _say_sentence(tr("{scores}.", scores=with_commas(more)))
    for line in caution_notes(found):
        say(line)


def _say_sentence(text: str) -> None:
    say(text[0].upper() + text[1:])


def _print_classes(found: Evaluation) -> None:
    say()
    classes = found.class_columns() or {}
    if (mistakes := found.mistake_columns()) is not None:
        count = len(classes["class"])
        say(tr("{count:,} classes are too many for a confusion matrix. The commonest mistakes:", count=count))
        print_columns(mistakes)
    else:
        matrix = found.confusion_matrix()
        lines = zip(matrix, *(map(rows_text, weights) for weights in matrix.values()), strict=True)
        print_table([tr("actual \\ predicted"), *matrix], lines)
    say()
    figures = (classes[name].tolist() for name in ("precision", "recall", "rows"))
    shown = [
        [label, *map(_share, shares), rows_text(n)]
        for label, *shares, n in zip(classes["class"], *figures, strict=True)
    ]
    print_table(list(map(heading, ("class", "precision", "recall", "rows"))), shown)


def _print_gains(found: Evaluation) -> None:
    tree, lines = found.tree, found.leaves.in_brief()
    hidden = (*NOT_ON_SCREEN, *["lift", "cum_share"] * (not tree.is_classifier))
    say()
    shown = {name: cells for name, cells in lines.items() if name not in hidden}
    print_columns(with_totals(shown, found.totals), has_units=not tree.is_classifier)
    notes = [tr("Rates are of the class that each leaf predicts.")] * tree.is_classifier
    if tree.event is not None:
        notes = [tr("Rates are of {event}.", event=category_text(tree.classes.item(tree.event)))]
    notes += [tr("Leaves with like predictions are pooled.")] * ("leaves" in lines)
    for line in notes + [reversal_note()] * bool(lines["reversal"].any()):
        say(line)


def _share(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.4f}"

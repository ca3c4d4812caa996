"""`hornbeam explain`: the leaf table, a node's split table, or one row's path."""

from typing import Annotated, Any

import polars as pl

from hornbeam.cli.console import note, print_table, progress_bar, say
from hornbeam.cli.figures import print_columns
from hornbeam.cli.options.declaring import Option, flag
from hornbeam.cli.options.input_files import DataFile, FileOptions, ModelFile, load_model
from hornbeam.cli.options.shared import Node, Output, given
from hornbeam.cli.options.targets import LabelOptions
from hornbeam.data.citing import counted
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.names import find_class, find_columns
from hornbeam.data.wording import category_text, printable, share_text, with_semicolons
from hornbeam.errors import HornbeamError
from hornbeam.explain.contributions import has_contributions, largest_contributions
from hornbeam.explain.frames import english_heading, heading
from hornbeam.explain.leaves import leaf_table
from hornbeam.explain.notes import cost_notes, figure_notes, one_leaf_notes
from hornbeam.explain.rows import row_path
from hornbeam.explain.rules import node_rule, rule_notes
from hornbeam.explain.splits import split_table
from hornbeam.explain.text import event_name, summary_text
from hornbeam.files import check_output, write_table
from hornbeam.files.by_schema import read_for_tree
from hornbeam.files.labelled import read_labelled
from hornbeam.language import marked, tr
from hornbeam.tree.tree import Tree

EXAMPLES = (
    "hornbeam explain model.json last_quarter.csv --class bad -o leaves.xlsx",
    "hornbeam explain model.json loans.csv --node 0",
    "hornbeam explain model.json loans.csv --node 2 --feature age",
    "hornbeam explain model.json applicants.csv --row 17",
)
MOST_CONTRIBUTIONS = 5


def explain(
    model: ModelFile,
    file: DataFile,
    labels: LabelOptions,
    reading: FileOptions,
    output: Annotated[Output, "Save the table as a .csv, .parquet or .xlsx file."] = None,
    node: Annotated[Node, "Show each column's best split at this node."] = None,
    feature: Annotated[str | None, Option("Show every split of this column, at --node or the root.", "COLUMN")] = None,
    row: Annotated[int | None, Option("Show the path and the largest SHAP values of this row, from 1.", "N")] = None,
    of_class: Annotated[
        str | None, Option("Give every leaf's rate of this class, not the event's.", "CLASS", names=("--class",))
    ] = None,
) -> None:
    """Show how each leaf does on a file's rows, how a node chose its split, or how one row reached its leaf."""
    if row is not None:
        of_tables = {"weight": labels.weight, "exposure": labels.exposure, "output": output, "class": of_class}
        _refuse("--row", node=node, feature=feature, **of_tables)
        _explain_row(load_model(model), file, reading, row)
        return
    if at_node := (node is not None or feature is not None):
        _refuse("a split table", **{"class": of_class})
    check_output(output, model, file)
    with progress_bar("Explaining"):
        tree = load_model(model)
        rows = read_labelled(labels.of(file, reading), tree, every_column=at_node)
        table = _split_table(tree, rows, node or 0, feature) if at_node else _leaf_table(tree, rows, of_class)
    if output:
        note(*write_table(table, output), *[tr("Saved the table to {file}.", file=output)] * (output != "-"))
    elif at_node:
        _print_splits(tree, table, node or 0)
    else:
        _print_leaves(tree, table, of_class)


def _refuse(mode: str, **options: Any) -> None:
    for name in given(**options):
        raise HornbeamError(f"{flag(name)} does not apply to {mode}.")


def _split_table(tree: Tree, rows: LabelledRows, node: int, feature: str | None) -> pl.DataFrame:
    name = None if feature is None else find_columns([feature], tree.schema.names, "feature")[0]
    return split_table(tree, **rows.arguments(), node=node, feature=name)


def _leaf_table(tree: Tree, rows: LabelledRows, of_class: str | None) -> pl.DataFrame:
    classes = tree.schema.classes
    label = find_class(of_class, classes) if of_class is not None and classes else of_class
    return leaf_table(tree, **rows.arguments(), of_class=label)


def _print_splits(tree: Tree, table: pl.DataFrame, node: int) -> None:
    rule = node_rule(tree, node) if node else tr("The root")
    say(f"[{node}] {_in_training(rule, tree, node)}\n")
    if (charge := heading("charge")) in table.columns and not table[charge].sum():
        table = table.drop(charge)
    print_columns(table.rename(english_heading), has_units=not tree.is_classifier)


def _in_training(name: str, tree: Tree, node: int) -> str:
    return tr("{node}. In training, {figures}.", node=name, figures=summary_text(tree, node))


def _print_leaves(tree: Tree, table: pl.DataFrame, of_class: str | None) -> None:
    """The rule goes last, so that a long one pushes no figure off the screen."""
    table = table.rename(english_heading)
    print_columns(table.select(pl.exclude("rule"), "rule"), has_units=not tree.is_classifier)
    figure = heading(tree.objective.estimate_name)
    bounds = tr("low and high bound the {figure}'s 95% interval; lift divides it by the whole file's.", figure=figure)
    say("\n" + with_semicolons([*_meaning(tree, figure, of_class), bounds]))
    for line in (*one_leaf_notes(tree), *cost_notes(tree), *rule_notes(tree)):
        say(line)


def _meaning(tree: Tree, figure: str, of_class: str | None) -> list[str]:
    """What the leaf table's figure is, where its name does not say."""
    if tree.schema.exposure:
        target, exposure = printable(tree.schema.target), printable(tree.schema.exposure)
        return [tr("{figure} is {target} for each unit of {exposure}", figure=figure, target=target, exposure=exposure)]
    if not tree.is_classifier:
        return []
    if of_class is None and tree.event is None:
        return [tr("{figure} is the share of the leaf's predicted class", figure=figure)]
    label = event_name(tree) if of_class is None else printable(of_class)
    return [tr("{figure} is the share of class {label}", figure=figure, label=label)]


def _explain_row(tree: Tree, file: str, reading: FileOptions, row: int) -> None:
    with progress_bar("Explaining"):
        found = read_for_tree(file, tree, reading.read_options())
    note(*found.report)
    tree.encoded(found.features)  # for its warnings, which one row could not give
    if not 1 <= row <= len(found.features):
        raise HornbeamError(f"There is no row {row}: the file has {counted(len(found.features), 'data row')}, from 1.")
    X = found.features.slice(row - 1, 1)
    steps, share = row_path(tree, X)
    if steps:
        print_table([heading("node"), heading("reason"), tr("row {first}", first=row)], steps, left=(1, 2))
        say()
    leaf = steps[-1].node if steps else 0
    say(_in_training(tr("Leaf {leaf}", leaf=leaf), tree, leaf))
    if share < 1:
        sentence = marked("It takes {share} of the row, and the prediction blends all the leaves that take some.")
        say(tr(sentence, share=share_text(share)))
    for line in (*_prediction_lines(tree, X), *figure_notes(tree, shows_estimates=tree.is_classifier)):
        say(line)
    if has_contributions(tree):
        _print_contributions(tree, X)


def _print_contributions(tree: Tree, X: pl.DataFrame) -> None:
    found = largest_contributions(tree, X, MOST_CONTRIBUTIONS)
    if not found.largest:
        return

    def text(number: float) -> str:
        return f"{number:z.4f}" if tree.is_classifier else tree.objective.value_text(number, tree.scale)

    means = {"mean": text(found.mean), "value": text(found.prediction)}
    if tree.is_classifier:
        sentence = marked("What moves the probability of {label} from the training mean, {mean}, to {value}:")
        say("\n" + tr(sentence, label=category_text(tree.classes.item(found.label)), **means))
    else:
        say("\n" + tr("What moves the prediction from the training mean, {mean}, to {value}:", **means))
    effects = [*found.largest.items(), *([] if found.rest is None else [(tr("all other features"), found.rest)])]
    rows = [(name, "+-"[effect < 0] + text(abs(effect))) for name, effect in effects]
    print_table([heading("feature"), tr("SHAP value")], rows)


def _prediction_lines(tree: Tree, X: pl.DataFrame) -> list[str]:
    (prediction,), lines = tree.predict(X).tolist(), []
    if tree.is_classifier:
        probabilities = tree.predict_proba(X)
        label = tree.decision.decide(probabilities).item()
        words = {"label": category_text(prediction), "probability": probabilities[0, label]}
        outcome = tr("{label}, with probability {probability:.4f}", **words)
        if tree.event not in (None, label):
            share = share_text(probabilities[0, tree.event].item())
            lines.append(tr("Probability of {event}: {share}.", event=event_name(tree), share=share))
    else:
        outcome = tree.objective.value_text(prediction, tree.scale)
        if tree.schema.exposure:
            outcome = tr("{value} for each unit of {exposure}", value=outcome, exposure=printable(tree.schema.exposure))
    return [*lines, tr("Prediction: {target} = {outcome}.", target=printable(tree.schema.target), outcome=outcome)]

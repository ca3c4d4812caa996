"""`hornbeam find-rules`: a short list of small, risky segments, with their figures and their SQL."""

from typing import Annotated

import polars as pl

import hornbeam
from hornbeam.cli.console import note, note_written, print_table, progress_bar, say
from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.input_files import DataFile, FileOptions
from hornbeam.cli.options.learning import Event
from hornbeam.cli.options.recipe import decision_parameters
from hornbeam.cli.options.shared import Dialect, Output, Seed, given
from hornbeam.cli.options.targets import Group, Keep, KindOfWeight, Target, TargetOptions, Weight
from hornbeam.data.citing import quoted
from hornbeam.data.wording import printable, rows_text
from hornbeam.errors import HornbeamError
from hornbeam.explain.frames import heading
from hornbeam.files import check_output, write_table
from hornbeam.files.training import read_training
from hornbeam.language import marked, tr

EXAMPLES = (
    "hornbeam find-rules loans.csv --target repaid",
    "hornbeam find-rules loans.csv -t repaid --max-share 0.02 -o rules.xlsx",
    "hornbeam find-rules loans.csv -t repaid --sql --dialect postgres",
)
ALONE = ("rows", "share", "rate", "lift")
IN_TURN = ("added_rows", "added_lift", "cumulative_share", "cumulative_lift", "remaining_rate")
SIDES = {"fit": marked("On the fitting rows:"), "held": marked("On the held-out rows:")}


def find_rules(
    file: DataFile,
    reading: FileOptions,
    target: Annotated[Target, "The column of classes."] = None,
    output: Annotated[Output, "Save the whole table as a .csv, .parquet or .xlsx file; - prints CSV."] = None,
    max_rules: Annotated[int, Option("The most rules.", "N", min=1)] = 5,
    max_conditions: Annotated[int, Option("The most conditions in a rule.", "N", min=1)] = 3,
    max_share: Annotated[float, Option("The largest share of the rows in one rule.", "X")] = 0.05,
    event: Event = None,
    weight: Weight = None,
    weight_kind: KindOfWeight = None,
    group: Group = None,
    keep: Keep = None,
    sql: Annotated[bool, Option("Also print each rule's SQL condition.", section=Section.SQL)] = False,
    dialect: Dialect = None,
    random_state: Seed = 0,
) -> None:
    """Find a few short rules that select small segments of high risk, and measure them on held-out rows."""
    check_output(output, file)
    if weight_kind and weight is None:
        raise HornbeamError("--weight-kind does not apply without --weight.")
    with progress_bar("Finding rules"):
        labelled = TargetOptions(target=target, weight=weight, group=group).of(file, reading)
        rows = read_training(labelled, keep=keep or ())
        if not rows.classifies:
            raise HornbeamError(
                f"Rules find a class, but {quoted(rows.y.name)} holds amounts. Add a column that marks the event."
            )
        found = hornbeam.find_rules(
            **rows.arguments(),
            **decision_parameters(event, None, rows),
            max_rules=max_rules,
            max_conditions=max_conditions,
            max_share=max_share,
            spellings=rows.spellings,
            **given(weight_kind=weight_kind, dialect=dialect),
            random_state=random_state,
        )
    if output:
        note(*write_table(found, output))
    if output == "-":
        return
    if len(found):
        _print_rules(found, sql)
    if output:
        note_written(output)


def _print_rules(found: pl.DataFrame, with_sql: bool) -> None:
    _print_figures(found, (*ALONE, "rule"))
    for side, title in SIDES.items():
        say(f"\n{tr(title)}")
        _print_figures(found, ALONE + IN_TURN, f"{side}_")
    if with_sql:
        _print_conditions(found[heading("sql")].to_list())
    else:
        note(tr("For each rule's SQL, add --sql or -o rules.csv."))


def _print_conditions(conditions: list[str]) -> None:
    if any(printable(condition) != condition for condition in conditions):  # escaped, it would match other rows
        raise HornbeamError("This SQL holds characters that a terminal cannot show. Save it with -o FILE.")
    for number, condition in enumerate(conditions, 1):
        say(f"\n-- {number}\n{condition}")


def _print_figures(found: pl.DataFrame, names: tuple[str, ...], prefix: str = "") -> None:
    columns = [[_figure_text(name, value) for value in found[heading(prefix + name)]] for name in names]
    numbered = zip(range(1, len(found) + 1), *columns, strict=True)
    print_table(["", *map(heading, names)], numbered, left=[len(names)] * (names[-1] == "rule"))


def _figure_text(name: str, value: float | None) -> str | float | None:
    if value is None or name == "rule":
        return value
    if name.endswith("rows"):
        return rows_text(value)
    return f"{value:.2f}" if name.endswith("lift") else f"{value:.2%}" if value >= 0.001 else f"{100 * value:.2g}%"

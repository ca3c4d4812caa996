"""The options that name a file's target and the columns that go with it."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import typer

from hornbeam.cli.arguments import FileOptions
from hornbeam.data.task import MOST_NUMBERS_AS_CLASSES
from hornbeam.errors import HornbeamError
from hornbeam.files.examples import example_target
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.reading import naming
from hornbeam.objectives.base.objective import exposure_criteria

TargetInFile = Annotated[
    str | None,
    typer.Option("--target", "-t", metavar="COLUMN", help="The column of true values, if not named as in training."),
]
ExposureInFile = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of exposures, if not named as in training.")
]
WeightColumn = Annotated[
    str | None, typer.Option("--weight", metavar="COLUMN", help="A column of counts, or of sampling weights.")
]


@dataclass
class LabelOptions:
    """For a file by which a saved tree is judged."""

    target: TargetInFile = None
    weight: WeightColumn = None
    exposure: ExposureInFile = None

    def of(self, file: str, reading: FileOptions) -> LabelledFile:
        return LabelledFile(file, self.target, self.weight, reading.read_options(), self.exposure)


@dataclass
class TargetOptions(LabelOptions):
    """For a file to learn from: what to predict, and from which columns."""

    target: Annotated[
        str | None,
        typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict. An example: table needs none."),
    ] = None
    exposure: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="What the target was counted over, such as years. The tree predicts rates, "
            f"by --criterion {' or '.join(exposure_criteria())}.",
        ),
    ] = None
    task: Annotated[
        Literal["classify", "regress"] | None,
        typer.Option(
            help=f"By default, text or at most {MOST_NUMBERS_AS_CLASSES} whole numbers that repeat are classes."
        ),
    ] = None
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Use a column that looks like an identifier. Repeatable.")
    ] = None
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Rows that share its value, such as one person's, are held out together."),
    ] = None

    def of(self, file: str, reading: FileOptions) -> LabelledFile:
        with naming(file):
            target = example_target(file) if self.target is None else self.target
        if target is None:
            raise HornbeamError("Name the column to predict, with --target COLUMN.")
        return replace(super().of(file, reading), target=target, group=self.group)

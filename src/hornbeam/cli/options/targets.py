"""The options that name a file's target and the columns that go with it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from hornbeam.annotations import Task
from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.input_files import FileOptions
from hornbeam.data.table import WeightKind
from hornbeam.data.task import MOST_NUMBERS_AS_CLASSES
from hornbeam.errors import HornbeamError
from hornbeam.files.examples import example_target
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.reading import naming
from hornbeam.objectives.base.objective import exposure_criteria

_column = partial(Option, metavar="COLUMN", section=Section.COLUMNS)

Target = Annotated[str | None, Option("The column to predict.", "COLUMN", names=("-t", "--target"))]
TargetInFile = Annotated[
    str | None, _column("The column of true values, if not named as in training.", names=("-t", "--target"))
]
ExposureInFile = Annotated[str | None, _column("The column of exposures, if not named as in training.")]
Weight = Annotated[str | None, _column("A column of counts, or of sampling weights.")]
KindOfWeight = Annotated[
    WeightKind | None,
    Option(
        "counts (a row stands for so many cases), sampling (only the ratios matter) or auto. Default: auto.",
        "KIND",
        Section.COLUMNS,
    ),
]
Group = Annotated[str | None, _column("Hold out together the rows that share its value, such as one person's.")]
GroupInTraining = Annotated[Group, "The column that kept rows together in training."]
Keep = Annotated[list[str] | None, _column("Use a column that looks like an identifier.")]


@dataclass
class LabelOptions:
    """For a file by which a saved tree is judged."""

    target: TargetInFile = None
    weight: Weight = None
    exposure: ExposureInFile = None

    def of(self, file: str, reading: FileOptions) -> LabelledFile:
        return LabelledFile(file, self.target, self.weight, reading.read_options(), self.exposure)


@dataclass
class TargetOptions(LabelOptions):
    """For a file to learn from: what to predict, and from which columns."""

    target: Annotated[Target, "The column to predict. Only a bundled table needs none."] = None
    exposure: Annotated[
        ExposureInFile,
        "What the target was counted over, such as years. The tree then predicts rates, "
        f"by --criterion {' or '.join(exposure_criteria())}.",
    ] = None
    task: Annotated[
        Task | None,
        Option(
            f"Default: classify text, and up to {MOST_NUMBERS_AS_CLASSES} whole numbers that repeat; regress the rest."
        ),
    ] = None
    keep: Keep = None
    group: Group = None

    def of(self, file: str, reading: FileOptions) -> LabelledFile:
        with naming(file):
            target = example_target(file) if self.target is None else self.target
        if target is None:
            raise HornbeamError("Name the column to predict, with --target COLUMN.")
        return replace(super().of(file, reading), target=target, group=self.group)

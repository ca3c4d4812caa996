"""The files that commands read: the model, the table, any validation rows, and how to read them."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from hornbeam.cli.options.declaring import Option, Section
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions
from hornbeam.files.labelled import LabelledFile
from hornbeam.tree.model_file import load
from hornbeam.tree.tree import Tree

NOT_MODELS = (".svg", ".png", ".html", ".csv", ".tsv", ".gz", ".xls", ".xlsx", ".parquet", ".arff")

ModelFile = Annotated[Path, Option("A model file, as `hornbeam fit -o` saves it.", "MODEL", Section.ARGUMENTS)]
DataFile = Annotated[
    str,
    Option(
        "A CSV, Excel, Parquet, JSON lines, ARFF, SPSS, Stata or SAS file; a folder or pattern; - for a pipe; "
        "or a bundled table, such as example:loan.",
        "FILE",
        Section.ARGUMENTS,
    ),
]

_reading = partial(Option, section=Section.READING)
_column = partial(Option, metavar="COLUMN", section=Section.COLUMNS)


def load_model(path: Path) -> Tree:
    """A table in the model's place is most often the arguments swapped."""
    try:
        return load(path)
    except HornbeamError as error:
        if path.suffix.lower() not in NOT_MODELS:
            raise
        raise HornbeamError(
            f"{path} is not a hornbeam model. Name the model first: it is the file that `hornbeam fit -o` saved."
        ) from error


@dataclass
class FileOptions:
    sheet: Annotated[str | None, _reading("The sheet of FILE: its name, or its number from 1.", "NAME")] = None
    no_header: Annotated[bool, _reading("No row names the columns.")] = False
    header_row: Annotated[int | None, _reading("The row that names the columns.", "N", min=1)] = None
    encoding: Annotated[str | None, _reading("Such as utf-8, gbk or cp1251.", "NAME")] = None
    separator: Annotated[str | None, _reading("One character, 'tab' or 'space'.", "CHAR")] = None
    decimal: Annotated[Literal[".", ","] | None, _reading("The decimal mark: a point or a comma.", "CHAR")] = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _reading("The order of day, month and year.")] = None
    missing: Annotated[list[str] | None, _reading("A word that means a gap.", "WORD")] = None
    case: Annotated[Literal["fold", "keep"] | None, _reading("Whether Yes and yes fold into one category.")] = None
    ignore: Annotated[list[str] | None, _column("Leave out a column, or a list: A,B.")] = None
    categorical: Annotated[list[str] | None, _column("Read a column, or a list, as categories.")] = None

    def read_options(self) -> ReadOptions:
        values = asdict(self)
        return ReadOptions(header=not values.pop("no_header"), **values)


@dataclass
class ValidationOptions:
    validation: Annotated[
        str | None,
        Option("Rows to prune or judge by, in place of holding out some of FILE.", "FILE", Section.VALIDATION),
    ] = None
    validation_sheet: Annotated[
        str | None, Option("Their sheet, in that file or else in FILE.", "NAME", Section.VALIDATION)
    ] = None

    def beside(self, main: LabelledFile) -> LabelledFile | None:
        return second_table(main, self.validation, self.validation_sheet)


def second_table(main: LabelledFile, path: str | None, sheet: str | None) -> LabelledFile | None:
    """Another file, or another sheet of the main one, to be read in the same way. It never inherits the sheet."""
    if path is None and sheet is None:
        return None
    if "" in (path, sheet):  # as from a shell variable that is not set
        raise HornbeamError("The name of a file or a sheet is empty.")
    if (path or main.path) == main.path == "-":
        raise HornbeamError("Only one of the two tables can come from standard input.")
    return replace(main, path=path or main.path, options=replace(main.options, sheet=sheet))


def table_name(file: LabelledFile) -> str:
    """As a spreadsheet writes it: loans.xlsx, or loans.xlsx!2025."""
    name = Path(file.path).name
    return name if file.options.sheet is None else f"{name}!{file.options.sheet}"

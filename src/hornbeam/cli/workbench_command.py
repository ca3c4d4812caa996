"""`hornbeam workbench`: build a tree by hand, in the browser."""

from pathlib import Path
from typing import Annotated

import hornbeam
from hornbeam.cli.console import progress_bar
from hornbeam.cli.new_tree import ModelOutput, check_model_output
from hornbeam.cli.options.declaring import Option
from hornbeam.cli.options.input_files import DataFile, FileOptions, ValidationOptions
from hornbeam.cli.options.targets import Group, Target, Weight
from hornbeam.files.labelled import LabelledFile

EXAMPLES = (
    "hornbeam workbench loans.xlsx --target repaid -o model.json",
    "hornbeam workbench loans.csv --model model.json -o steered.json",
    "hornbeam workbench example:penguins --lang zh",
)


def workbench(
    file: DataFile,
    validation: ValidationOptions,
    reading: FileOptions,
    target: Annotated[Target, "The column to predict. Default: choose it in the browser."] = None,
    output: ModelOutput = None,
    model: Annotated[Path | None, Option("Start from this saved tree.", "MODEL")] = None,
    weight: Weight = None,
    group: Group = None,
    port: Annotated[int, Option("The port on 127.0.0.1; 0 is any that is free.", "N", min=0, max=65535)] = 0,
    no_browser: Annotated[bool, Option("Only print the address.")] = False,
) -> None:
    """Build a tree by hand in the browser, with its competing splits ranked and its held-out scores at every step."""
    check_model_output(output, file, model, validation.validation)
    main = LabelledFile(file, target, weight, reading.read_options(), group=group)
    checks = validation.beside(LabelledFile(file, options=main.options))
    with progress_bar("Opening"):
        bench = hornbeam.Workbench(main, model=model, output=output, validation=checks)
    bench.serve(port=port, browser=not no_browser)

"""What makes a command of a function: its parameters, its `--help`, and errors without a traceback."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn

import click
from click.core import ParameterSource

from hornbeam.cli.console import note
from hornbeam.cli.options.declaring import Parameter, Section
from hornbeam.cli.options.shared import Language
from hornbeam.errors import HornbeamError, HornbeamWarning
from hornbeam.language import speaking, tr
from hornbeam.runtime.remarks import remarks_to

NAMES_WIDTH = 24  # of the help's first column; longer names get a line to themselves


class Subcommand(click.Command):
    """A parameter whose type is a dataclass stands for that class's fields, so that commands can share options.

    Every command also takes `--lang`, and runs in that language.
    """

    allow_extra_args = True  # `invoke` refuses them, with advice

    def __init__(self, name: str, function: Callable[..., None], examples: Sequence[str]) -> None:
        self.function, self.examples = function, examples
        self.groups: dict[str, Any] = {}
        declared: list[inspect.Parameter] = []
        for each in inspect.signature(function).parameters.values():
            if is_dataclass(each.annotation):
                self.groups[each.name] = each.annotation
                declared += inspect.signature(self.groups[each.name]).parameters.values()
            else:
                declared.append(each)
        declared.append(inspect.Parameter("lang", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Language))
        self.parameters = list(map(Parameter, declared))
        super().__init__(
            name,
            params=[each.for_click() for each in self.parameters],
            help=function.__doc__,
            no_args_is_help=any(not each.names for each in self.parameters),
        )

    def invoke(self, ctx: click.Context) -> None:
        if ctx.args:
            ctx.fail(
                f"Did not expect {ctx.args[0]!r}. Put quotes around a name with spaces, commas between the items of a "
                f"list, and its option before each value, as in:\n  {self.examples[0]}"
            )
        values: dict[str, Any] = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in ctx.params.items()
            if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        with _reporting_errors(), speaking(values.pop("lang", None)), remarks_to(note), _warnings_as_remarks():
            for name, group in self.groups.items():
                values[name] = group(
                    **{each.name: values.pop(each.name) for each in fields(group) if each.name in values}
                )
            self.function(**values)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in Section:
            rows = [each.help_row() for each in self.parameters if each.option.section is section]
            if section is Section.GENERAL:
                rows.append(("-h, --help", "Show this message and exit."))
            if rows:
                with formatter.section(section.value):
                    formatter.write_dl([(names.ljust(NAMES_WIDTH), text) for names, text in rows], col_max=NAMES_WIDTH)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  {example}\n" for example in self.examples))  # never wrapped, so as to paste


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # Click ends quietly
    except HornbeamError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory for this job.")
    except OSError as error:
        _drop_unwritten_output()
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")


@contextmanager
def _warnings_as_remarks() -> Iterator[None]:
    with warnings.catch_warnings(action="default", category=HornbeamWarning):
        warnings.showwarning = lambda message, *_: note(tr("Warning: {message}", message=message))
        yield


def _drop_unwritten_output() -> None:
    """If standard output is on a full disk, Python would try it again on exit and print the exception."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(1)

"""How a parameter is declared: `max_depth: Annotated[int | None, Option("The most tests on a path.", "N")] = None`.

Its type says what is parsed: a bool is a flag, a list may be repeated, and a Literal is a choice. A command gives a
shared option words of its own with `Annotated[Output, "Save the table here."]`.
"""

import inspect
import re
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click


class Section(Enum):
    """The headings of `--help`, in order."""

    ARGUMENTS = "Arguments"
    MAIN = "Options"
    STEPS = "Steps"
    COLUMNS = "Columns"
    CLASSES = "Classes and costs"
    SIZE = "Size of the tree"
    SHAPE = "Cuts and constraints"
    SEARCH = "The search for splits"
    PRUNING = "Pruning"
    VALIDATION = "Validation rows"
    PICTURE = "The picture"
    SQL = "SQL"
    READING = "Reading the file (worked out unless given)"
    CLUSTER = "Tables larger than memory"
    GENERAL = "General"


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str = ""  # by default, any choices
    section: Section = Section.MAIN
    _: KW_ONLY
    names: tuple[str, ...] = ()  # by default, the parameter's own with hyphens
    min: int | None = None
    max: Any = None  # of the parameter's own type


class LenientChoice(click.Choice):
    """Takes CART for cart, and C4.5 for c45."""

    def normalize_choice(self, choice: Any, ctx: click.Context | None) -> str:
        return re.sub(r"\b\.\b", "", str(choice).lower().replace("-", "_"))


class Parameter:
    """A function's parameter, as Click parses it and as `--help` lists it."""

    def __init__(self, declared: inspect.Parameter) -> None:
        kind, option, *own_words = get_args(declared.annotation)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (each for each in get_args(kind) if each is not NoneType)
        self.name, self.default = declared.name, declared.default
        self.option: Option = replace(option, help=own_words[-1]) if own_words else option
        self.repeats = get_origin(kind) is list
        self.kind = get_args(kind)[0] if self.repeats else kind
        self.names = () if option.section is Section.ARGUMENTS else option.names or (flag(self.name),)

    def for_click(self) -> click.Parameter:
        if not self.names:
            return click.Argument([self.name], type=self._type(), metavar=self.option.metavar)
        if self.kind is bool:
            return click.Option([*self.names, self.name], is_flag=True)
        return click.Option([*self.names, self.name], type=self._type(), multiple=self.repeats)

    def help_row(self) -> tuple[str, str]:
        choices = get_args(self.kind)
        term = f"{', '.join(self.names)} {self.option.metavar or '|'.join(choices)}"
        has_default = self.default is not inspect.Parameter.empty and self.default is not None and self.kind is not bool
        return (
            term.strip(),
            self.option.help + " Repeatable." * self.repeats + f" Default: {self.default}." * has_default,
        )

    def _type(self) -> Any:
        if get_origin(self.kind) is Literal:
            return LenientChoice(get_args(self.kind))
        if self.option.min is not None:
            bounded = (click.IntRange if self.kind is int else click.FloatRange)(self.option.min, self.option.max)
            bounded.name = "whole number" if self.kind is int else "number"  # for its errors
            return bounded
        return click.Path(path_type=Path, readable=False) if self.kind is Path else self.kind


def flag(name: str) -> str:
    """A parameter as the command spells it."""
    return {"X_val": "--validation", "costs": "--cost"}.get(name, f"--{name.replace('_', '-')}")

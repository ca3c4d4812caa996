"""Formulas as expression trees. Python's operators build them, and a plain number among them is a `Figure`."""

import functools
import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

EXACT = 1e-12  # a figure this close to its rounded self, for its size, is shown without trailing zeros
HALF_UP = 1 + 1e-15  # so that 8.4575 rounds to 8.458, as on paper, though its float lies just below
SAME_FIGURE = 1e-9
MOST_EXTRA_DIGITS = 12
MOST_FIGURES = 150  # in a step that is written out
HALF_A_UNIT = 0.505  # with a little slack, for a result that lies halfway between two roundings
# What may stand inside a formula. Markdown's math engines do not agree on how to escape anything else.
PLAIN_NAME = re.compile(r"\w(?:[\w .=/°℃（）、-]|\([\w ./°℃-]+\)){0,31}")

Operand: TypeAlias = "Expression | float"


class Expression:
    def __add__(self, other: Operand) -> "Operation":
        return apply("+", self, other)

    def __radd__(self, other: float) -> "Operation":
        return apply("+", other, self)

    def __sub__(self, other: Operand) -> "Operation":
        return apply("-", self, other)

    def __rsub__(self, other: float) -> "Operation":
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> "Operation":
        return apply("*", self, other)

    def __rmul__(self, other: float) -> "Operation":
        return apply("*", other, self)

    def __truediv__(self, other: Operand) -> "Operation":
        return apply("/", self, other)

    def __rtruediv__(self, other: float) -> "Operation":
        return apply("/", other, self)

    def __pow__(self, other: Operand) -> "Operation":
        return apply("^", self, other)

    def __neg__(self) -> "Operation":
        return apply("negative", self)

    def __abs__(self) -> "Operation":
        return apply("abs", self)


@dataclass(frozen=True)
class Figure(Expression):
    value: float

    def decimals(self, digits: int) -> int:
        """Below 0.01, or where there is an exponent, the `digits` are significant ones."""
        size = abs(self.value)
        is_ordinary = size == 0 or 0.01 <= size < 1e12 or not math.isfinite(size)
        return digits if is_ordinary else digits - 1 - math.floor(math.log10(size))

    @functools.lru_cache(1 << 12)  # noqa: B019 - figures are tiny, and a working repeats few of them many times
    def text(self, digits: int) -> str:
        size, value = abs(self.value), self.value * HALF_UP
        is_fixed = size == 0 or 1e-6 <= size < 1e12
        text = f"{value:z.{self.decimals(digits)}f}" if is_fixed else f"{value:.{digits - 1}e}"
        if len(text) > len(shortest := repr(self.value)) and is_fixed and "e" not in shortest:
            text = shortest
        mantissa, _, exponent = text.partition("e")
        if "." in mantissa and math.isclose(float(text), self.value, rel_tol=EXACT):
            mantissa = mantissa.rstrip("0").removesuffix(".")
        return f"{mantissa}e{int(exponent)}" if exponent else mantissa


@dataclass(frozen=True)
class Symbol(Expression):
    """A single letter is set in italics, and a word upright."""

    name: str
    sub: str = ""
    sup: str = ""
    has_tilde: bool = False

    def __call__(self, *arguments: Operand) -> "Operation":
        return apply("of", self, *arguments)


@dataclass(frozen=True)
class Name(Expression):
    """A user's text, which `named` has found plain enough."""

    text: str


@dataclass(frozen=True)
class Operation(Expression):
    operator: str
    operands: tuple[Expression, ...]


def apply(operator: str, *operands: Operand) -> Operation:
    return Operation(operator, tuple(map(expression, operands)))


def expression(operand: Operand) -> Expression:
    return operand if isinstance(operand, Expression) else Figure(float(operand))


def named(text: str, otherwise: Symbol) -> Expression:
    return Name(text) if PLAIN_NAME.fullmatch(text) else otherwise


def total(terms: Iterable[Operand]) -> Expression:
    listed = list(terms) or [0]
    return apply("+", *listed) if len(listed) > 1 else expression(listed[0])


def times(factor: float, term: Operand) -> Expression:
    """A factor of 1 goes without saying."""
    return expression(term) if factor == 1 else apply("*", factor, term)


def fraction(part: Operand, whole: Operand) -> Operation:
    return apply("/", part, whole)


def log2(operand: Operand) -> Operation:
    return apply("log2", operand)


def ln(operand: Operand) -> Operation:
    return apply("ln", operand)


def root(operand: Operand) -> Operation:
    return apply("root", operand)


def over_all(index: str, term: Expression) -> Operation:
    """Σ, in a formula of symbols."""
    return apply("sum", Symbol("Σ", index), term)


ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": lambda *terms: sum(terms),
    "-": lambda first, *others: first - sum(others),
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "negative": operator.neg,
    "abs": abs,
    "log2": math.log2,
    "ln": math.log,
    "root": math.sqrt,
}


def calculate(step: Expression, digits: int) -> float:
    """What a reader gets from the figures as they are printed. NaN if there is a symbol, or no answer."""
    if isinstance(step, Figure):
        return float(step.text(digits))
    if not isinstance(step, Operation) or step.operator not in ARITHMETIC:
        return math.nan
    try:
        return ARITHMETIC[step.operator](*(calculate(each, digits) for each in step.operands))
    except (ArithmeticError, ValueError):
        return math.nan


def count_figures(step: Expression) -> int:
    return sum(map(count_figures, step.operands)) if isinstance(step, Operation) else isinstance(step, Figure)


class Link(NamedTuple):
    """A part of a chain of signs, as it is printed."""

    sign: str  # before it; empty for the first
    step: Expression
    digits: int


class Equation:
    """A name, its steps, and its result, which is the engine's figure and is never calculated from those steps."""

    def __init__(self, name: Expression, *steps: "Operand | None") -> None:
        self.name, self.steps = name, [expression(step) for step in steps if step is not None]

    def links(self, digits: int) -> list[Link]:
        """Each step has as many more digits as a reader needs to reach the printed result."""
        *steps, result = self.steps
        steps = [step for step in steps if isinstance(step, Operation | Symbol) and count_figures(step) <= MOST_FIGURES]
        middle = [Link("=", step, _digits_to_reach(step, result, digits)) for step in steps]
        return [Link("", self.name, digits), *middle, Link("=", result, digits)]


class Inequality(NamedTuple):
    """Two named figures, with the sign that holds between them."""

    left_name: Expression
    left: float
    right_name: Expression
    right: float

    def links(self, digits: int) -> list[Link]:
        """With enough digits to tell them apart."""
        left, right = Figure(self.left), Figure(self.right)
        if math.isclose(self.left, self.right, rel_tol=SAME_FIGURE):
            other = []
        else:
            other, tried = [("<" if self.left < self.right else ">", right)], range(digits, digits + MOST_EXTRA_DIGITS)
            digits = next((each for each in tried if calculate(left, each) != calculate(right, each)), digits)
        parts = ("", self.left_name), ("=", left), *other, ("=", self.right_name)
        return [Link(sign, step, digits) for sign, step in parts]


def _digits_to_reach(step: Expression, result: Expression, digits: int) -> int:
    if not isinstance(result, Figure):
        return digits
    wanted, leeway = calculate(result, digits), HALF_A_UNIT * 10.0 ** -result.decimals(digits)
    tried = range(digits, digits + MOST_EXTRA_DIGITS)
    return next((each for each in tried if abs(calculate(step, each) - wanted) <= leeway), digits)

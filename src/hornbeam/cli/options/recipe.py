"""The learner and the pruner that the options describe."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from hornbeam.algorithms import ALGORITHMS, REGRESSORS
from hornbeam.checks import refuse_unused
from hornbeam.cli.options.declaring import flag
from hornbeam.cli.options.entries import directions, numbered_entries, orders
from hornbeam.cli.options.learning import GrowthOptions, PruningOptions
from hornbeam.cli.options.shared import given
from hornbeam.data.citing import quoted
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.data.names import find_class
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner
from hornbeam.prune import PRUNERS
from hornbeam.prune.pruner import Pruner

PARAMETER_OF = {"missing_rule": "missing", "increasing": "monotonic_cst", "decreasing": "monotonic_cst"}


def make_learner(growth: GrowthOptions, pruning: PruningOptions, rows: TrainingRows, validates: bool) -> Learner:
    """The learner for these rows. An option that would have no effect on it is refused."""
    growth = replace(growth, criterion=rows.criterion or growth.criterion)
    kind = _checked_recipe(growth, pruning, rows)
    parameters = _learner_parameters(growth, rows)
    if pruning.ccp_alpha is None:
        parameters["prune"] = make_pruner(pruning, str(kind.prune or "none"), rows, validates)
    else:
        _refuse(_given(pruning).keys() - {"ccp_alpha"} | ({"validation"} if validates else set()), "with --ccp-alpha")
        parameters["ccp_alpha"] = pruning.ccp_alpha
    learner = kind(**parameters)
    refuse_unused(learner.unused(), parameters.keys() - {"prune"}, flag)
    return learner


def _checked_recipe(growth: GrowthOptions, pruning: PruningOptions, rows: TrainingRows) -> Any:
    """The learner's class, which must take every option that was given."""
    title = ALGORITHMS[growth.algorithm].title
    if not rows.classifies and growth.algorithm not in REGRESSORS:
        cause = "--exposure" if rows.exposure is not None else f"--criterion {rows.criterion}"
        remedy = f"leave out {cause}" if rows.criterion else "--task classify"
        raise HornbeamError(f"{title} only classifies. Pass --algorithm cart, or {remedy}.")
    kind = (ALGORITHMS if rows.classifies else REGRESSORS)[growth.algorithm].recipe
    title += "" if rows.classifies else " regression"
    typed = _given(growth) | given(ccp_alpha=pruning.ccp_alpha)
    taken = _parameters(kind) | {"algorithm"}
    if rows.exposure is not None and "criterion" not in taken:
        _refuse(["exposure"], f"to {title}")
    _refuse([name for name in typed if PARAMETER_OF.get(name, name) not in taken], f"to {title}")
    if growth.weight_kind and rows.sample_weight is None:
        _refuse(["weight_kind"], "without --weight")
    for name, value in typed.items():
        if (choices := kind.choices.get(PARAMETER_OF.get(name, name))) and value not in choices:
            raise HornbeamError(f"For {title}, {flag(name)} is one of {', '.join(choices)}; not {quoted(value)}.")
    return kind


def _learner_parameters(growth: GrowthOptions, rows: TrainingRows) -> dict[str, Any]:
    """With classes and columns as the rows spell them."""
    found = {PARAMETER_OF.get(name, name): value for name, value in _given(growth).items() if name != "algorithm"}
    if growth.class_weight:
        balanced = growth.class_weight == ["balanced"]
        found["class_weight"] = "balanced" if balanced else _class_weights(growth.class_weight, rows)
    if growth.ordered:
        found["ordered"] = orders(growth.ordered, [*rows.X.columns, rows.y.name])
    if growth.increasing or growth.decreasing:
        found["monotonic_cst"] = directions(growth.increasing, growth.decreasing, rows.X.columns)
    if (drawn := growth.max_features) and drawn.replace(".", "", 1).isdecimal():
        found["max_features"] = float(drawn) if "." in drawn else int(drawn)
    if growth.min_samples_split == 1:
        found["min_samples_split"] = 1  # one row, where 1.0 would be all of them
    return found | decision_parameters(growth.event, growth.costs, rows)


def decision_parameters(event: str | None, costs: list[str] | None, rows: TrainingRows) -> dict[str, Any]:
    """Those that were given, with classes as the rows spell them."""
    if not rows.classifies:
        _refuse(["event"] * (event is not None) + ["costs"] * bool(costs), "to regression")
    found = {} if event is None else {"event": find_class(event, _classes(rows))}
    return found | ({"costs": _costs(costs, rows)} if costs else {})


def make_pruner(pruning: PruningOptions, default: str, rows: TrainingRows, validates: bool) -> Pruner | None:
    typed = _given(pruning)
    name = typed.pop("prune", default)
    named = typed.keys() | ({"validation"} if validates else set())
    if name == "none":
        _refuse(named, "without pruning. Choose a method with --prune")
        return None
    kind = PRUNERS[name]
    _refuse(typed.keys() - _parameters(kind), f"to --prune {name}")
    pruner = kind(**typed)
    if validates and not pruner.reads_validation():
        _refuse(["validation"], f"to --prune {name}" + " with --alpha" * kind().reads_validation())
    refuse_unused(pruner.unused(rows.classifies, validates), typed, flag)
    return pruner.set_params(priors=_by_class("priors", pruning.priors, rows)) if pruning.priors else pruner


def _given(options: GrowthOptions | PruningOptions) -> dict[str, Any]:
    return given(**asdict(options))


def _parameters(kind: type) -> set[str]:
    return {field.name for field in fields(kind)}


def _refuse(names: Collection[str], where: str) -> None:
    refuse_unused(dict.fromkeys(names, where), names, flag)


def _class_weights(entries: Sequence[str], rows: TrainingRows) -> dict[Any, float]:
    """Every class is named, so that the weights also suit a part of the rows that lacks one."""
    return dict.fromkeys(rows.y.unique(), 1.0) | _by_class("class_weight", entries, rows)


def _classes(rows: TrainingRows) -> list[Any]:
    return rows.y.unique().sort().to_list()


def _costs(entries: Sequence[str], rows: TrainingRows) -> dict[Any, float]:
    def find(name: str, classes: list[Any]) -> Any:
        """A class may itself hold a colon."""
        actual, colon, predicted = name.replace("：", ":").partition(":")
        if not colon or name in classes:
            return find_class(name, classes)
        return find_class(actual, classes), find_class(predicted, classes)

    return _by_class("cost", entries, rows, find)


def _by_class(
    parameter: str, entries: Sequence[str], rows: TrainingRows, find: Callable[[str, list[Any]], Any] = find_class
) -> dict[Any, float]:
    """Entries such as bad=5. A class may itself hold an equals sign, as <=50K does."""
    classes = _classes(rows)
    numbers: dict[Any, float] = {}
    for entry in numbered_entries(entries):
        name, sign, number = entry.rpartition("=")
        try:
            value = float(number if sign else "")
        except ValueError:
            raise HornbeamError(f"{flag(parameter)} takes CLASS=NUMBER, not {quoted(entry)}.") from None
        label = find(name, classes)
        if label in numbers:
            raise HornbeamError(f"{flag(parameter)} names {quoted(name)} twice.")
        numbers[label] = value
    return numbers

"""The learners' and pruners' parameters as options, and the learner that they describe."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Any, Literal

import typer

from hornbeam import algorithms
from hornbeam.algorithms import ALGORITHMS
from hornbeam.checks import refuse_unused
from hornbeam.cli.arguments import flag
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.errors import HornbeamError
from hornbeam.files.names import find_class
from hornbeam.files.report import quoted
from hornbeam.prune import PRUNERS
from hornbeam.prune.pruner import Pruner
from hornbeam.tree.settings import CLASS_CRITERIA, REGRESSION_CRITERIA

PrunerName = Literal[(*PRUNERS, "none")]  # type: ignore[valid-type]
CRITERION_HELP = (
    f"cart: {', '.join(CLASS_CRITERIA['cart'])}; or, for regression, {', '.join(REGRESSION_CRITERIA)}. "
    f"id3: {', '.join(CLASS_CRITERIA['id3'])}."
)
Event = Annotated[
    str | None, typer.Option(help="The class of interest; of two, the rarer by default.", metavar="CLASS")
]
Costs = Annotated[
    list[str] | None,
    typer.Option(
        "--cost", help="Of missing a class (bad=5), or of one mistake (bad:good=5). Repeatable.", metavar="CLASS=X"
    ),
]
KindOfWeight = Annotated[
    Literal["auto", "counts", "sampling"] | None,
    typer.Option(help="Whether --weight counts cases, or only its ratios matter. Told from the table by default."),
]


def _growing(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Growing", **more)


def _pruning(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Pruning", **more)


@dataclass
class GrowthOptions:
    """Named as the learners name them. None leaves the learner's own default."""

    algorithm: Annotated[Literal["cart", "c45", "id3"], typer.Option("--algorithm", "-a", help="The learner.")] = "cart"
    criterion: Annotated[str | None, _growing(CRITERION_HELP, metavar="NAME")] = None
    max_depth: Annotated[int | None, _growing("The most tests on a path.", min=0, metavar="N")] = None
    max_leaf_nodes: Annotated[int | None, _growing("The most leaves; best splits first.", min=1, metavar="N")] = None
    min_samples_split: Annotated[float | None, _growing("The fewest rows to split.", min=0, metavar="N")] = None
    min_samples_leaf: Annotated[float | None, _growing("The fewest rows in a leaf.", min=0, metavar="N")] = None
    min_gain: Annotated[float | None, _growing("The least score of a split (ε).", min=0, metavar="X")] = None
    min_impurity_decrease: Annotated[
        float | None, _growing("The least fall in the whole tree's impurity.", min=0, metavar="X")
    ] = None
    missing_rule: Annotated[
        str | None, _growing("Where gaps go: learned, fractional or (cart) surrogate.", metavar="NAME")
    ] = None
    threshold: Annotated[
        str | None, _growing("Cut at the midpoint, or at an observed or round value.", metavar="NAME")
    ] = None
    categorical_split: Annotated[str | None, _growing("cart: subset or one_vs_rest.", metavar="NAME")] = None
    category_penalty: Annotated[
        float | None, _growing("cart: the handicap of columns with many categories.", min=0, metavar="X")
    ] = None
    cut_penalty: Annotated[
        float | None, _growing("cart: the handicap of numeric columns with many values.", min=0, metavar="X")
    ] = None
    oblique: Annotated[bool | None, _growing("cart: also split on weighted sums of columns.", "--oblique")] = None
    max_oblique_features: Annotated[
        int | None, _growing("With --oblique: the most columns in a sum.", min=2, metavar="N")
    ] = None
    class_weight: Annotated[
        list[str] | None, _growing("Such as bad=5 (repeatable), or 'balanced'.", metavar="CLASS=X")
    ] = None
    event: Event = None
    costs: Costs = None
    smoothing: Annotated[
        float | None, _growing("Rows at the parent's prediction that each node adds.", min=0, metavar="N")
    ] = None
    weight_kind: KindOfWeight = None
    n_jobs: Annotated[int | None, _growing("Threads; all cores by default.", metavar="N")] = None
    random_state: Annotated[
        int, _growing("Seeds folds and held-out rows.", "--random-state", "--seed", min=0, metavar="N")
    ] = 0


@dataclass
class PruningOptions:
    """Named as the pruners name them."""

    prune: Annotated[
        PrunerName | None,
        _pruning(
            "ccp (cost-complexity; cart's default), ebp (error-based; c45's), rep (reduced-error), pep (pessimistic), "
            "mep (minimum-error), entropy_loss, early (stopping) or none (id3's).",
            metavar="NAME",
        ),
    ] = None
    alpha: Annotated[float | None, _pruning("ccp, entropy_loss: the price of a leaf.", min=0, metavar="X")] = None
    cv: Annotated[int | None, _pruning("ccp: the folds that choose alpha (10).", min=2, metavar="N")] = None
    rule: Annotated[Literal["min", "near", "1se"] | None, _pruning("ccp: 1se prefers a smaller tree.")] = None
    risk: Annotated[Literal["impurity", "error", "combined"] | None, _pruning("ccp: the cost on training rows.")] = None
    loss: Annotated[Literal["error", "brier", "combined"] | None, _pruning("ccp: the cost on held-out rows.")] = None
    confidence: Annotated[float | None, _pruning("ebp: smaller prunes more (0.25).", metavar="X")] = None
    raising: Annotated[bool | None, _pruning("ebp: raise subtrees (yes).", "--raising/--no-raising")] = None
    ties: Annotated[Literal["prune", "keep"] | None, _pruning("rep: what to do where errors are equal.")] = None
    z: Annotated[float | None, _pruning("pep: standard errors (1).", "--z", min=0, metavar="X")] = None
    m: Annotated[float | None, _pruning("mep: imaginary rows (one a class).", "--m", min=0, metavar="X")] = None
    priors: Annotated[list[str] | None, _pruning("mep: one for each class (equal).", metavar="CLASS=X")] = None
    greedy: Annotated[bool | None, _pruning("entropy_loss: merge only sibling leaves.", "--greedy")] = None


def make_learner(
    growth: GrowthOptions, pruning: PruningOptions, rows: TrainingRows, validates: bool
) -> algorithms.Learner:
    """The learner for these rows. An option that would have no effect on it is refused."""
    given = _given(replace(growth, criterion=rows.criterion or growth.criterion))
    algorithm = given.pop("algorithm")
    if not rows.classifies and algorithm != "cart":
        cause = "--exposure" if rows.exposure is not None else f"--criterion {rows.criterion}"
        remedy = f"leave out {cause}" if rows.criterion else "--task classify"
        raise HornbeamError(f"{ALGORITHMS[algorithm].title} only classifies. Pass --algorithm cart, or {remedy}.")
    kind = ALGORITHMS[algorithm].recipe if rows.classifies else algorithms.CARTRegression
    title = ALGORITHMS[algorithm].title + ("" if rows.classifies else " regression")
    _refuse(given.keys() - _parameters(kind) - {"missing_rule"}, f"to {title}")
    if growth.weight_kind and rows.sample_weight is None:
        _refuse(["weight_kind"], "without --weight")
    if growth.missing_rule:
        given["missing"] = given.pop("missing_rule")
    for name, choices in kind.choices.items():
        if name in given and given[name] not in choices:
            option = flag("missing_rule" if name == "missing" else name)
            raise HornbeamError(f"For {title}, {option} is one of {', '.join(choices)}; not {quoted(given[name])}.")
    if growth.class_weight:
        balanced = growth.class_weight == ["balanced"]
        given["class_weight"] = "balanced" if balanced else _class_weights(growth.class_weight, rows)
    given |= decision_parameters(growth.event, growth.costs, rows)
    learner = kind(**given, prune=_make_pruner(pruning, str(kind.prune or "none"), rows, validates))
    refuse_unused(learner.unused(), given, flag)
    return learner


def decision_parameters(event: str | None, costs: list[str] | None, rows: TrainingRows) -> dict[str, Any]:
    """Those that were given, with classes as the rows spell them."""
    if not rows.classifies:
        _refuse(["event"] * (event is not None) + ["costs"] * bool(costs), "to regression")
    given = {} if event is None else {"event": find_class(event, _classes(rows))}
    return given | ({"costs": _costs(costs, rows)} if costs else {})


def _make_pruner(pruning: PruningOptions, default: str, rows: TrainingRows, validates: bool) -> Pruner | None:
    given = _given(pruning)
    name = given.pop("prune", default)
    named = given.keys() | ({"validation"} if validates else set())
    if name == "none":
        _refuse(named, "without pruning. Choose a method with --prune")
        return None
    kind = PRUNERS[name]
    _refuse(given.keys() - _parameters(kind), f"to --prune {name}")
    pruner = kind(**given)
    if validates and not pruner.reads_validation():
        _refuse(["validation"], f"to --prune {name}" + " with --alpha" * kind().reads_validation())
    refuse_unused(pruner.unused(rows.classifies, validates), given, flag)
    return pruner.set_params(priors=_by_class("priors", pruning.priors, rows)) if pruning.priors else pruner


def _given(options: GrowthOptions | PruningOptions) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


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
        actual, colon, predicted = name.partition(":")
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
    for entry in entries:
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

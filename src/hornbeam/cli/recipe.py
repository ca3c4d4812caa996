"""The learners' and pruners' parameters as options, and the learner that they describe."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Any, Literal

import typer

from hornbeam.algorithms import ALGORITHMS, REGRESSORS
from hornbeam.checks import refuse_unused
from hornbeam.cli.arguments import flag
from hornbeam.cli.entries import column_and_rest, directions, numbered_entries
from hornbeam.data.citing import quoted
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.data.names import find_class, typed_list
from hornbeam.errors import HornbeamError
from hornbeam.fit.learner import Learner
from hornbeam.prune import PRUNERS
from hornbeam.prune.pruner import Pruner
from hornbeam.tree.settings import CLASS_CRITERIA, REGRESSION_CRITERIA

PrunerName = Literal[(*PRUNERS, "none")]  # type: ignore[valid-type]
TRENDS = {"increasing", "decreasing"}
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


Ordered = Annotated[
    list[str] | None,
    typer.Option(
        help="A column's categories, or the classes, lowest first: grade=A,B,C. Repeatable.",
        metavar="COLUMN=LEVELS",
        rich_help_panel="Growing",
    ),
]


def _growing(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Growing", **more)


def _pruning(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Pruning", **more)


@dataclass
class GrowthOptions:
    """Named as the learners name them. None leaves the learner's own default."""

    algorithm: Annotated[
        Literal["cart", "c45", "id3", "chaid"], typer.Option("--algorithm", "-a", help="The learner.")
    ] = "cart"
    criterion: Annotated[str | None, _growing(CRITERION_HELP, metavar="NAME")] = None
    max_depth: Annotated[int | None, _growing("The most tests on a path.", min=0, metavar="N")] = None
    max_leaf_nodes: Annotated[int | None, _growing("The most leaves; best splits first.", min=1, metavar="N")] = None
    min_samples_split: Annotated[float | None, _growing("The fewest rows to split.", min=0, metavar="N")] = None
    min_samples_leaf: Annotated[float | None, _growing("The fewest rows in a leaf.", min=0, metavar="N")] = None
    min_weight_fraction_leaf: Annotated[
        float | None, _growing("cart: the least share of all weight in a leaf.", min=0, max=0.5, metavar="X")
    ] = None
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
    round_cuts: Annotated[
        bool | None, _growing("Move each cut to the roundest number that keeps nearly all its gain.", "--round-cuts")
    ] = None
    ordered: Ordered = None
    increasing: Annotated[
        list[str] | None, _growing("cart: predictions never fall as this rises. Repeatable.", metavar="COLUMN")
    ] = None
    decreasing: Annotated[
        list[str] | None, _growing("cart: predictions never rise as this rises. Repeatable.", metavar="COLUMN")
    ] = None
    max_features: Annotated[
        str | None, _growing("cart: the columns drawn at each node: a count, a share, sqrt or log2.", metavar="N")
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
    alpha_split: Annotated[
        float | None, _growing("chaid: the largest adjusted p-value of a split (0.05).", metavar="P")
    ] = None
    alpha_merge: Annotated[
        float | None, _growing("chaid: two categories merge if their p-value is above this (0.05).", metavar="P")
    ] = None
    intervals: Annotated[
        int | None, _growing("chaid: how many intervals a number starts in (10).", min=2, metavar="N")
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
            "mep (minimum-error), entropy_loss, early (stopping) or none (id3's and chaid's).",
            metavar="NAME",
        ),
    ] = None
    alpha: Annotated[float | None, _pruning("ccp, entropy_loss: the price of a leaf.", min=0, metavar="X")] = None
    ccp_alpha: Annotated[
        float | None,
        _pruning("cart: scikit-learn's price of a leaf, in place of any other pruning.", min=0, metavar="X"),
    ] = None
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


def make_learner(growth: GrowthOptions, pruning: PruningOptions, rows: TrainingRows, validates: bool) -> Learner:
    """The learner for these rows. An option that would have no effect on it is refused."""
    given = _given(replace(growth, criterion=rows.criterion or growth.criterion))
    algorithm = given.pop("algorithm")
    if not rows.classifies and algorithm not in REGRESSORS:
        cause = "--exposure" if rows.exposure is not None else f"--criterion {rows.criterion}"
        remedy = f"leave out {cause}" if rows.criterion else "--task classify"
        raise HornbeamError(f"{ALGORITHMS[algorithm].title} only classifies. Pass --algorithm cart, or {remedy}.")
    kind = (ALGORITHMS if rows.classifies else REGRESSORS)[algorithm].recipe
    title = ALGORITHMS[algorithm].title + ("" if rows.classifies else " regression")
    if rows.exposure is not None and "criterion" not in _parameters(kind):
        _refuse(["exposure"], f"to {title}")
    _refuse(given.keys() - _parameters(kind) - {"missing_rule", *TRENDS}, f"to {title}")
    if "monotonic_cst" not in _parameters(kind):
        _refuse(_given(pruning).keys() & {"ccp_alpha"} | given.keys() & TRENDS, f"to {title}")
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
    given = {name: value for name, value in given.items() if name not in TRENDS}
    given |= decision_parameters(growth.event, growth.costs, rows) | _column_parameters(growth, rows)
    if growth.min_samples_split == 1:
        given["min_samples_split"] = 1  # one row, where 1.0 would be all of them
    if pruning.ccp_alpha is not None:
        _refuse(_given(pruning).keys() - {"ccp_alpha"} | ({"validation"} if validates else set()), "with --ccp-alpha")
        given["ccp_alpha"] = pruning.ccp_alpha
        learner = kind(**given)
    else:
        learner = kind(**given, prune=make_pruner(pruning, str(kind.prune or "none"), rows, validates))
    refuse_unused(learner.unused(), given, flag)
    return learner


def decision_parameters(event: str | None, costs: list[str] | None, rows: TrainingRows) -> dict[str, Any]:
    """Those that were given, with classes as the rows spell them."""
    if not rows.classifies:
        _refuse(["event"] * (event is not None) + ["costs"] * bool(costs), "to regression")
    given = {} if event is None else {"event": find_class(event, _classes(rows))}
    return given | ({"costs": _costs(costs, rows)} if costs else {})


def orders(entries: Sequence[str], columns: Sequence[str]) -> dict[str, list[str]]:
    """Entries such as grade=A,B,C."""
    found = {}
    for entry in entries:
        name, levels = column_and_rest(entry, columns)
        if not levels:
            raise HornbeamError(f"--ordered takes COLUMN=LOWEST,...,HIGHEST, not {quoted(entry)}.")
        found[name] = typed_list(levels)
    return found


def _column_parameters(growth: GrowthOptions, rows: TrainingRows) -> dict[str, Any]:
    """Those that name or count columns."""
    given: dict[str, Any] = {}
    if growth.ordered:
        given["ordered"] = orders(growth.ordered, [*rows.X.columns, rows.y.name])
    if trends := directions(growth.increasing, growth.decreasing, rows.X.columns):
        given["monotonic_cst"] = trends
    if (drawn := growth.max_features) and drawn.replace(".", "", 1).isdecimal():
        given["max_features"] = float(drawn) if "." in drawn else int(drawn)
    return given


def make_pruner(pruning: PruningOptions, default: str, rows: TrainingRows, validates: bool) -> Pruner | None:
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

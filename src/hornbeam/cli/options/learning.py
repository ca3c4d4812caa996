"""The learners' and pruners' parameters as options. None leaves the library's default."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.shared import Seed, Threads
from hornbeam.cli.options.targets import KindOfWeight
from hornbeam.prune import PRUNERS
from hornbeam.tree.settings import CLASS_CRITERIA, REGRESSION_CRITERIA

PrunerName = Literal[(*PRUNERS, "none")]  # type: ignore[valid-type]
CRITERION_HELP = (
    f"cart: {', '.join(CLASS_CRITERIA['cart'])}; or, for regression, {', '.join(REGRESSION_CRITERIA)}. "
    f"id3: {', '.join(CLASS_CRITERIA['id3'])}."
)

_classes = partial(Option, section=Section.CLASSES)
_size = partial(Option, section=Section.SIZE)
_shape = partial(Option, section=Section.SHAPE)
_search = partial(Option, section=Section.SEARCH)
_pruning = partial(Option, section=Section.PRUNING)

Event = Annotated[str | None, _classes("The class of interest. Default: the rarer of two.", "CLASS")]
Costs = Annotated[
    list[str] | None,
    _classes("The cost of missing a class (bad=5), or of one mistake (bad:good=5).", "CLASS=X", names=("--cost",)),
]
MaxDepth = Annotated[int | None, _size("The most tests on a path.", "N", min=0)]
MinLeaf = Annotated[float | None, _size("The fewest rows in a leaf; below 1, a share of all the rows.", "N", min=0)]
RoundCuts = Annotated[bool | None, _shape("Move each cut to the roundest number that keeps nearly all its gain.")]
Increasing = Annotated[
    list[str] | None, _shape("cart: predictions, or the rate of --event, never fall as this rises.", "COLUMN")
]
Decreasing = Annotated[
    list[str] | None, _shape("cart: predictions, or the rate of --event, never rise as this rises.", "COLUMN")
]
Ordered = Annotated[
    list[str] | None, _shape("A column's categories, or the classes, lowest first: grade=A,B,C.", "COLUMN=LEVELS")
]


@dataclass
class GrowthOptions:
    """Named as the learners name them."""

    algorithm: Annotated[
        Literal["cart", "c45", "id3", "chaid"], Option("cart, c45, id3 or chaid.", "NAME", names=("-a", "--algorithm"))
    ] = "cart"
    weight_kind: KindOfWeight = None

    event: Event = None
    costs: Costs = None
    class_weight: Annotated[
        list[str] | None,
        _classes("Such as bad=5, or 'balanced'. Unlike --cost, it shifts the probabilities.", "CLASS=X"),
    ] = None

    max_leaf_nodes: Annotated[int | None, _size("The most leaves; the best splits come first.", "N", min=1)] = None
    max_depth: MaxDepth = None
    min_samples_leaf: MinLeaf = None
    min_samples_split: Annotated[float | None, _size("The fewest rows in a node that splits.", "N", min=0)] = None
    min_weight_fraction_leaf: Annotated[
        float | None, _size("cart: the least share of all weight in a leaf.", "X", min=0, max=0.5)
    ] = None
    min_gain: Annotated[float | None, _size("The least score of a split (ε).", "X", min=0)] = None
    min_impurity_decrease: Annotated[
        float | None, _size("The least fall in the whole tree's impurity.", "X", min=0)
    ] = None

    round_cuts: RoundCuts = None
    threshold: Annotated[
        str | None, _shape("Where a cut goes between two values: midpoint, observed or round.", "NAME")
    ] = None
    increasing: Increasing = None
    decreasing: Decreasing = None
    ordered: Ordered = None

    criterion: Annotated[str | None, _search(CRITERION_HELP, "NAME")] = None
    missing_rule: Annotated[str | None, _search("Where gaps go: learned, fractional or (cart) surrogate.", "NAME")] = (
        None
    )
    categorical_split: Annotated[str | None, _search("cart: subset or one_vs_rest.", "NAME")] = None
    category_penalty: Annotated[
        float | None, _search("cart: the handicap of columns with many categories.", "X", min=0)
    ] = None
    cut_penalty: Annotated[
        float | None, _search("cart: the handicap of numeric columns with many values.", "X", min=0)
    ] = None
    max_features: Annotated[
        str | None, _search("cart: the columns drawn at each node: a count, a share, sqrt or log2.", "N")
    ] = None
    oblique: Annotated[bool | None, _search("cart: also split on weighted sums of columns.")] = None
    max_oblique_features: Annotated[int | None, _search("With --oblique: the most columns in a sum.", "N", min=2)] = (
        None
    )
    alpha_split: Annotated[
        float | None, _search("chaid: the largest adjusted p-value of a split. Default: 0.05.", "P")
    ] = None
    alpha_merge: Annotated[
        float | None, _search("chaid: two categories merge if their p-value is above this. Default: 0.05.", "P")
    ] = None
    intervals: Annotated[
        int | None, _search("chaid: how many intervals a number starts in. Default: 10.", "N", min=2)
    ] = None

    smoothing: Annotated[
        float | None,
        _pruning("Each node predicts as if it also held so many rows at its parent's prediction.", "N", min=0),
    ] = None
    n_jobs: Threads = None
    random_state: Seed = 0


@dataclass
class PruningOptions:
    """Named as the pruners name them."""

    prune: Annotated[
        PrunerName | None,
        _pruning(
            "ccp (cost-complexity), ebp (error-based), rep (reduced-error), pep (pessimistic), mep (minimum-error), "
            "entropy_loss, early (stopping) or none. Default: ccp for cart, ebp for c45, otherwise none.",
            "NAME",
        ),
    ] = None
    rule: Annotated[Literal["min", "near", "1se"] | None, _pruning("ccp: 1se prefers a smaller tree.")] = None
    cv: Annotated[int | None, _pruning("ccp: the folds that choose alpha. Default: 10.", "N", min=2)] = None
    alpha: Annotated[float | None, _pruning("ccp, entropy_loss: the price of a leaf.", "X", min=0)] = None
    risk: Annotated[
        Literal["impurity", "error", "combined"] | None,
        _pruning("ccp: the cost on training rows: impurity, error or combined.", "NAME"),
    ] = None
    loss: Annotated[
        Literal["error", "brier", "combined"] | None,
        _pruning("ccp: the cost on held-out rows: error, brier or combined.", "NAME"),
    ] = None
    ccp_alpha: Annotated[
        float | None, _pruning("cart: scikit-learn's price of a leaf, in place of any other pruning.", "X", min=0)
    ] = None
    confidence: Annotated[float | None, _pruning("ebp: smaller prunes more. Default: 0.25.", "X")] = None
    raising: Annotated[
        bool | None, _pruning("ebp: whether to raise subtrees. Default: raise.", names=("--raising/--no-raising",))
    ] = None
    ties: Annotated[Literal["prune", "keep"] | None, _pruning("rep: what to do where the errors are equal.")] = None
    z: Annotated[float | None, _pruning("pep: how many standard errors. Default: 1.", "X", min=0)] = None
    m: Annotated[float | None, _pruning("mep: imaginary rows. Default: one a class.", "X", min=0)] = None
    priors: Annotated[list[str] | None, _pruning("mep: a class's prior; equal unless given.", "CLASS=X")] = None
    greedy: Annotated[bool | None, _pruning("entropy_loss: merge only sibling leaves.")] = None

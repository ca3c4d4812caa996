"""ID3, C4.5, CART and CHAID as recipes: their parameters, and the engine's settings that these stand for."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from hornbeam.checks import non_negative, whole_number
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError, HornbeamWarning, check_choice, warn
from hornbeam.fit.constraints import directions_of, monotonic_settings, with_booleans_in_order
from hornbeam.fit.learner import LARGEST_LIMIT, Classification, Learner
from hornbeam.language import marked, speaking, tr
from hornbeam.objectives import OBJECTIVES
from hornbeam.prune import PrunerName
from hornbeam.prune.cost_complexity import CostComplexity
from hornbeam.prune.pruner import Pruner
from hornbeam.tree.settings import CLASS_CRITERIA, MAX_INTERVALS, REGRESSION_CRITERIA, Missing, Threshold

OBLIQUE_SLOWDOWN = 20
# Under max_leaf_nodes, default CART grows this many times as many leaves, and pruning picks the best of them.
SPARE_LEAVES = 8
SMALL_TABLE = marked(
    "The table is too small for CHAID's default node sizes, of 100 rows to split and 50 in a branch. "
    "Lower both min_samples_split and min_samples_leaf, for example to 20 and 10."
)


class SmallTableWarning(HornbeamWarning):
    """A learner's defaults are meant for more rows."""


@dataclass(kw_only=True, eq=False, repr=False)
class ID3(Classification):
    criterion: Literal["gain", "gain_ratio", "filtered_gain_ratio", "gini"] = "gain"

    choices = Learner.choices | {"criterion": CLASS_CRITERIA["id3"]}

    def _own_settings(self) -> dict[str, Any]:
        return {"algorithm": "id3", "criterion": self.criterion, "categorical_split": "multiway"}


@dataclass(kw_only=True, eq=False, repr=False)
class C45(Classification):
    prune: PrunerName | Pruner | None = "ebp"
    threshold: Threshold | None = "observed"
    min_samples_leaf: float | None = 2

    def _own_settings(self) -> dict[str, Any]:
        return {"algorithm": "c45", "criterion": "filtered_gain_ratio", "categorical_split": "multiway"}


@dataclass(kw_only=True, eq=False, repr=False)
class CART(Learner):
    prune: PrunerName | Pruner | None = "ccp"
    missing: Missing = "learned"
    threshold: Threshold | None = None
    criterion: str = "gini"
    categorical_split: Literal["subset", "one_vs_rest"] = "subset"
    category_penalty: float | None = None
    cut_penalty: float | None = None
    oblique: bool = False
    max_oblique_features: int = 4
    monotonic_cst: Any = None
    ccp_alpha: float | None = None
    max_features: float | Literal["sqrt", "log2"] | None = None
    min_weight_fraction_leaf: float = 0.0

    choices = Learner.choices | {
        "missing": ("learned", "surrogate", "fractional"),
        "categorical_split": ("subset", "one_vs_rest"),
        "oblique": (False, True),
    }

    def unused(self) -> dict[str, str]:
        return {} if self.oblique else {"max_oblique_features": "without {oblique}"}

    def slowdown(self) -> int:
        return OBLIQUE_SLOWDOWN if self.oblique else 1

    def in_order(self, schema: Schema) -> Schema:
        schema = super().in_order(schema)
        constrained = directions_of(self.monotonic_cst, schema)
        return with_booleans_in_order(schema, constrained) if constrained else schema

    def _pruner(self) -> Pruner | None:
        if self.ccp_alpha is None:
            return super()._pruner()
        if self.prune not in ("ccp", None):
            raise HornbeamError(f"ccp_alpha takes the place of prune, so it cannot go with prune={self.prune!r}.")
        return CostComplexity(alpha=non_negative("ccp_alpha", self.ccp_alpha), risk="impurity")

    def _settings_for(self, schema: Schema, totals: np.ndarray) -> dict[str, Any]:
        found = super()._settings_for(schema, totals)
        if self.max_features is not None:
            found["max_features"] = _n_drawn(self.max_features, len(schema.features))
        if self.monotonic_cst is not None:
            found |= monotonic_settings(self.monotonic_cst, schema, self.decision(schema.classes).tie_winner)
        return found

    def _with_defaults(
        self, given: dict[str, Any], totals: np.ndarray, pruner: Pruner | None, cross_validated: bool
    ) -> dict[str, Any]:
        """docs/quality.md has the reasons and the measurements."""
        rows, defaults = float(totals.sum()), {"threshold": "midpoint"}
        if not isinstance(pruner, CostComplexity):
            return defaults | given
        if pruner.risk == "combined" and (leaves := given.get("max_leaf_nodes")):
            given = given | {"max_leaf_nodes": min(SPARE_LEAVES * leaves, LARGEST_LIMIT), "max_pruned_leaves": leaves}
        penalty = {"category_penalty": 1.0 if self.classifies else 0.5}
        if pruner.loss == "combined":
            n_classes = max(len(totals), 2)
            sizes = {
                "min_samples_leaf": max(2.0, 2 * rows**0.25 // n_classes),
                "min_samples_split": max(5.0, 2 * rows**0.5 // n_classes**2),
            }
            return {"threshold": "round", "cut_penalty": 0.5 * self.classifies} | sizes | penalty | given
        if cross_validated:
            sizes = {"min_samples_split": 5.0} if self.classifies else {"min_samples_leaf": min(10.0, rows // 20)}
            return defaults | sizes | penalty | given
        return defaults | given

    def _own_settings(self) -> dict[str, Any]:
        if self.oblique and not OBJECTIVES[self.criterion].has_sums:
            raise HornbeamError(f"Oblique splits cannot be scored by criterion={self.criterion!r}, which has no sums.")
        if (least_share := non_negative("min_weight_fraction_leaf", self.min_weight_fraction_leaf)) > 0.5:
            raise HornbeamError(f"min_weight_fraction_leaf must be at most 0.5, not {least_share}.")
        return {
            "algorithm": "cart",
            "criterion": self.criterion,
            "categorical_split": self.categorical_split,
            "min_weight_fraction_leaf": least_share,
            **self._amounts("category_penalty", "cut_penalty"),
            "max_oblique_features": whole_number("max_oblique_features", self.max_oblique_features, 2) * self.oblique,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassification(CART, Classification):
    choices = CART.choices | {"criterion": CLASS_CRITERIA["cart"]}


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegression(CART):
    criterion: str = "squared_error"

    classifies = False
    choices = CART.choices | {"criterion": REGRESSION_CRITERIA}


@dataclass(kw_only=True, eq=False, repr=False)
class CHAID(Learner):
    """The defaults are those of SPSS."""

    missing: Missing = "learned"
    threshold: Threshold | None = "round"
    max_depth: int | None = 3
    min_samples_split: float | None = 100
    min_samples_leaf: float | None = 50
    alpha_split: float = 0.05
    alpha_merge: float = 0.05
    intervals: int = 10

    few_rows: ClassVar[int] = 200  # below which the default sizes allow a split or two at most
    choices = Learner.choices | {"missing": ("learned",)}

    def unused(self) -> dict[str, str]:
        by_gain = dict.fromkeys(("min_gain", "min_impurity_decrease"), "to CHAID, which stops by {alpha_split}")
        return by_gain | {"round_cuts": "to CHAID, whose intervals have round bounds already"}

    def check_exposure(self, exposure: Any) -> None:
        if exposure is not None:
            raise HornbeamError("CHAID takes no exposure. For rates, use CARTRegressor(criterion='poisson').")

    def warn_if_small(self, rows: float) -> None:
        has_default = (
            self.min_samples_split == CHAID.min_samples_split or self.min_samples_leaf == CHAID.min_samples_leaf
        )
        if has_default and rows < self.few_rows:
            with speaking(None):
                warn(tr(SMALL_TABLE), SmallTableWarning)

    def _with_defaults(
        self, given: dict[str, Any], totals: np.ndarray, pruner: Pruner | None, cross_validated: bool
    ) -> dict[str, Any]:
        return {"threshold": "round"} | given

    def _own_settings(self) -> dict[str, Any]:
        alphas = {name: non_negative(name, getattr(self, name)) for name in ("alpha_split", "alpha_merge")}
        for name, alpha in alphas.items():
            if not 0 < alpha <= 1:
                raise HornbeamError(f"{name} is a p-value, so it must be above 0 and at most 1, not {alpha:g}.")
        if whole_number("intervals", self.intervals, 2) > MAX_INTERVALS:
            raise HornbeamError(f"intervals must be at most {MAX_INTERVALS}, not {self.intervals}.")
        criterion = "gini" if self.classifies else "squared_error"
        own = {"algorithm": "chaid", "criterion": criterion, "categorical_split": "merged"}
        return own | alphas | {"intervals": int(self.intervals)}


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDClassification(CHAID, Classification):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDRegression(CHAID):
    classifies = False


class Algorithm(NamedTuple):
    title: str
    estimator: str
    recipe: type[Learner]


ALGORITHMS = {
    "cart": Algorithm("CART", "CARTClassifier", CARTClassification),
    "c45": Algorithm("C4.5", "C45Classifier", C45),
    "id3": Algorithm("ID3", "ID3Classifier", ID3),
    "chaid": Algorithm("CHAID", "CHAIDClassifier", CHAIDClassification),
}
REGRESSORS = {
    "cart": Algorithm("CART", "CARTRegressor", CARTRegression),
    "chaid": Algorithm("CHAID", "CHAIDRegressor", CHAIDRegression),
}


def _n_drawn(max_features: Any, n_features: int) -> int:
    """As scikit-learn counts them, but 0 for all."""
    if isinstance(max_features, str):
        check_choice("max_features", max_features, ("sqrt", "log2"))
        count = int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features))
    elif isinstance(max_features, Integral):
        count = whole_number("max_features", max_features, 1)
    elif 0 < non_negative("max_features", max_features) <= 1:
        count = int(max_features * n_features)
    else:
        raise HornbeamError(
            f"As a share of the columns, max_features must be above 0 and at most 1, not {max_features}."
        )
    return max(count, 1) if max(count, 1) < n_features else 0

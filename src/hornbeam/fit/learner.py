"""What all learners share: their common parameters, and the way from a raw table to a finished tree."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, get_args

import numpy as np
from msgspec import structs

from hornbeam.checks import non_negative, refuse_changed, whole_number
from hornbeam.data.ordering import ordered_schema, recoded, with_ordered
from hornbeam.data.samples import encode_sample, learn_sample
from hornbeam.data.schema import Schema, Spelling, Value
from hornbeam.data.sources import Source, check_same_order, library_of, open_table
from hornbeam.data.table import Sample, WeightKind
from hornbeam.errors import HornbeamError, check_choice, suggestion
from hornbeam.fit.in_memory import team_for, train
from hornbeam.grow.grower import expect_growth
from hornbeam.prune import PrunerName, as_pruner
from hornbeam.prune.cost_complexity import DEFAULT_FOLDS, CostComplexity
from hornbeam.prune.pruner import Pruner
from hornbeam.runtime.dask_bridge import is_dask, on_dask
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.banding import with_bounds
from hornbeam.tree.decision import Decision, decision_for
from hornbeam.tree.settings import Missing, Settings, Threshold
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import spelt, stripped

LARGEST_LIMIT = 2**31 - 1
SETTLED_BY_DEFAULTS = (
    "smoothing",
    "threshold",
    "min_samples_split",
    "min_samples_leaf",
    "category_penalty",
    "cut_penalty",
)


@dataclass(kw_only=True, eq=False, repr=False)
class Learner:
    """What all learners take. docs/api.md describes each parameter."""

    prune: PrunerName | Pruner | None = None
    missing: Missing = "fractional"
    threshold: Threshold | None = "midpoint"
    round_cuts: bool = False
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    min_gain: float | None = None
    min_impurity_decrease: float | None = None
    smoothing: float | None = None
    weight_kind: WeightKind = "auto"
    categorical: Any = None
    ordered: Mapping[Any, Sequence[Any]] | None = None
    max_bins: int = 256
    n_jobs: int | None = None
    random_state: Any = 0

    classifies: ClassVar[bool] = True
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {
        "missing": ("fractional", "learned"),
        "threshold": get_args(Threshold),
        "round_cuts": (False, True),
        "weight_kind": get_args(WeightKind),
    }

    def learn(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        exposure_val: Any = None,
        feature_names: Iterable[str] | None = None,
        spellings: Mapping[str, Spelling] | None = None,
    ) -> Tree:
        """Encode, grow and prune."""
        if X_val is None and exposure_val is not None:
            raise HornbeamError("exposure_val belongs to validation rows. Pass it with X_val and y_val.")
        self.check_exposure(exposure)
        if is_dask(X):
            if groups is not None:
                raise HornbeamError("groups cannot run on Dask. Hold some groups out yourself, as X_val and y_val.")
            if feature_names is not None:
                raise HornbeamError(
                    "feature_names cannot run on Dask. Pass a Dask DataFrame, whose columns have names."
                )
            tree = on_dask("fitting").learn_tree(self, X, y, sample_weight, exposure, (X_val, y_val, exposure_val))
            return spelt(tree, spellings)
        check_same_order(X, y=y, sample_weight=sample_weight, exposure=exposure, groups=groups)
        pruner = self.checked_pruner(X_val, y_val)
        source = open_table(X, feature_names)
        n_trees = 1 + DEFAULT_FOLDS * (isinstance(pruner, CostComplexity) and pruner.alpha is None and X_val is None)
        expect_growth(*source.shape, n_trees * self.slowdown())
        with team_for(source.shape, self.n_jobs) as team:
            sample = self.encode(source, y, sample_weight, exposure, groups, team)
            validation = None if X_val is None else encode_sample(sample.schema, X_val, y_val, None, exposure_val)
            cross_validated = pruner is not None and validation is None and pruner.cross_validates(sample)
            classes, totals = sample.schema.classes, sample.totals()
            pruner = self.settled_pruner(pruner, sample.n_cases, validation is not None)
            settings = self.settings(sample.schema, totals, pruner, cross_validated)
            settings = structs.replace(settings, weight_kind=sample.weight_kind)
            self.warn_if_small(sample.n_cases)
            sample = with_bounds(sample, settings, team=team)
            tree = stripped(train(sample, validation, settings, self.decision(classes), pruner, team))
        tree, library = spelt(tree, spellings), library_of(X)
        return replace(tree, frame_library=library) if library in ("pandas", "pyarrow") else tree

    def encode(
        self, source: Source, y: Any, sample_weight: Any, exposure: Any, groups: Any, team: Team = ALONE
    ) -> Sample:
        sample = learn_sample(
            source,
            y,
            sample_weight,
            classify=self.classifies,
            exposure=exposure,
            groups=groups,
            weight_kind=self.weight_kind,
            categorical=with_ordered(self.categorical, self.ordered, source),
            team=team,
        )
        schema = self.in_order(sample.schema)
        return sample if schema is sample.schema else recoded(sample, schema)

    def in_order(self, schema: Schema) -> Schema:
        """With the order that the parameters give to any categories or classes."""
        return ordered_schema(schema, self.ordered) if self.ordered else schema

    def checked_pruner(self, X_val: Any, y_val: Any) -> Pruner | None:
        """Refuse bad choices, a pruner that does not suit the task, and whatever would have no effect."""
        for name, choices in self.choices.items():
            if getattr(self, name) is not getattr(type(self), name):
                check_choice(name, getattr(self, name), choices)
        whole_number("max_bins", self.max_bins, 2)  # allowed in memory, so that one learner serves any table
        refuse_changed(self.unused(), self)
        pruner = self._pruner()
        if pruner:
            pruner.check_use(self.classifies, X_val is not None)
        if (X_val is None) != (y_val is None):
            raise HornbeamError("Pass X_val and y_val together.")
        if X_val is not None and not (pruner and pruner.reads_validation()):
            raise HornbeamError(
                f"prune={self.prune!r} has no use for validation rows. "
                "They serve 'rep', 'early', and 'ccp' without alpha."
            )
        return pruner

    def settled_pruner(self, pruner: Pruner | None, rows: float, has_validation: bool) -> Pruner | None:
        return pruner and pruner.settled(self._own_settings()["algorithm"], self.classifies, rows, has_validation)

    def unused(self) -> dict[str, str]:
        """The parameters that would have no effect, each with the reason, as `refuse_unused` takes them."""
        return {}

    def slowdown(self) -> int:
        """About how many times as long as a plain tree its own takes to grow."""
        return 1

    def check_exposure(self, exposure: Any) -> None:
        """Refuse one, if the algorithm has no use for it whatever the criterion."""

    def warn_if_small(self, rows: float) -> None:
        """If the defaults are meant for a larger table."""

    def decision(self, classes: tuple[Value, ...] | None) -> Decision:
        return Decision()

    def settings(
        self, schema: Schema | None, totals: np.ndarray, pruner: Pruner | None, cross_validated: bool
    ) -> Settings:
        """For a table with these `totals` (the rows of each class, or else of all), and a settled pruner.

        Without a schema, it only checks the parameters.
        """
        rows = float(totals.sum())
        given: dict[str, Any] = {
            "missing": self.missing,
            "round_cuts": bool(self.round_cuts),
            "seed": _seed(self.random_state),
        }
        for name, least in (("max_depth", 0), ("max_leaf_nodes", 1)):
            if (value := getattr(self, name)) is not None:
                given[name] = min(whole_number(name, value, least), LARGEST_LIMIT)
        for name, size in self._amounts("min_samples_split", "min_samples_leaf").items():
            is_all = name == "min_samples_split" and size == 1 and not isinstance(self.min_samples_split, Integral)
            given[name] = float(math.ceil(size * rows)) if size < 1 or is_all else size
        given |= self._amounts("min_gain", "min_impurity_decrease", "smoothing")
        if self.threshold is not None:
            given["threshold"] = self.threshold
        given |= self._own_settings() | (self._settings_for(schema, totals) if schema else {})
        return Settings(**self._with_defaults(given, totals, pruner, cross_validated))

    def chosen_params(self, tree: Tree) -> dict[str, Any]:
        """What the defaults and the held-out rows settled for this learner's tree."""
        kind = {} if tree.settings.weight_kind == "auto" else {"weight_kind": tree.settings.weight_kind}
        if tree.path is None or tree.path.cv_error is None:
            return kind
        alpha = tree.path.alpha[tree.path.chosen or 0]
        settled = {name: getattr(tree.settings, name) for name in SETTLED_BY_DEFAULTS if getattr(self, name, 0) is None}
        chosen = {name: value for name, value in settled.items() if value or (name, value) == ("smoothing", 0)}
        return {"prune": CostComplexity(alpha=alpha, risk=tree.path.risk), **chosen, **kind}

    def _with_defaults(
        self, given: dict[str, Any], totals: np.ndarray, pruner: Pruner | None, cross_validated: bool
    ) -> dict[str, Any]:
        """With what None stands for."""
        return given

    def _pruner(self) -> Pruner | None:
        return as_pruner(self.prune)

    def _amounts(self, *names: str) -> dict[str, float]:
        """Those of these parameters that were given."""
        return {name: non_negative(name, value) for name in names if (value := getattr(self, name)) is not None}

    def _settings_for(self, schema: Schema, totals: np.ndarray) -> dict[str, Any]:
        """Those that depend on the table's columns or classes."""
        return {}

    def _own_settings(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(kw_only=True, eq=False, repr=False)
class Classification(Learner):
    class_weight: Any = None
    event: Any = None
    costs: Any = None

    def decision(self, classes: tuple[Value, ...] | None) -> Decision:
        return decision_for(classes or (), self.event, self.costs)

    def _settings_for(self, schema: Schema, totals: np.ndarray) -> dict[str, Any]:
        class_weight = _class_weights(self.class_weight, schema.classes, totals)
        return {"class_weight": class_weight, "has_costs": self.costs is not None}


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return 0 if random_state is None else whole_number("random_state", random_state, 0) % 2**63


def _class_weights(class_weight: Any, classes: tuple[Value, ...] | None, counts: np.ndarray) -> tuple[float, ...]:
    """A weight for each class, scaled so that the rows keep their total; none if the classes weigh the same."""
    if class_weight is None or classes is None:
        return ()
    if isinstance(class_weight, Mapping):
        # A fold may lack a class, so a stray key is a mistake only if some class has no weight.
        stray = [label for label in class_weight if label not in classes]
        if stray and len(class_weight) - len(stray) < len(classes):
            raise HornbeamError(
                f"class_weight names {stray[0]!r}, which is not a class.{suggestion(stray[0], classes)}"
            )
        weights = np.array([non_negative(f"The class_weight of {c!r}", class_weight.get(c, 1)) for c in classes])
    elif isinstance(class_weight, str) and class_weight == "balanced":
        weights = 1 / counts
    else:
        hint = suggestion(class_weight, ["balanced"])
        raise HornbeamError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.{hint}")
    if not weights.any():
        raise HornbeamError("class_weight gives every class a weight of zero.")
    return () if weights.min() == weights.max() else tuple((weights * (counts.sum() / (counts @ weights))).tolist())

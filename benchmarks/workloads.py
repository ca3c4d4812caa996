"""What is timed: each workload's data, tree, rivals, targets and sizes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.learners import PRUNINGS, Settings

PYTHON_PEERS = ("scikit-learn", "LightGBM", "XGBoost hist", "XGBoost exact", "YDF")
SIZES = (1_000, 10_000, 100_000, 500_000, 1_000_000)
LARGE = 100_000
DEPTH_12 = Settings(max_depth=12)


@dataclass(frozen=True)
class Goal:
    """Hornbeam is to be `times` as fast as the fastest of `peers`, from `rows` rows, at up to `threads` threads."""

    times: float
    peers: tuple[str, ...]
    rows: int = 0
    threads: int = 2


TWICE = Goal(2, PYTHON_PEERS, LARGE)
CONTINUOUS_GOALS = (Goal(15, ("scikit-learn",), LARGE, threads=1), TWICE)
CART_GOALS = (Goal(10, ("rpart",), 10_000),)
C45_GOALS = (Goal(10, ("J48",), 10_000), Goal(3, ("C5.0",), 10_000))


@dataclass(frozen=True)
class Workload:
    """`task` is "fit", "predict", "predict one" or "prune". The default plan runs `sizes`, the full `all_sizes`."""

    make: Callable[[int], data.Data]
    goals: tuple[Goal, ...] = CONTINUOUS_GOALS
    settings: Settings = DEPTH_12
    task: str = "fit"
    sizes: tuple[int, ...] = (LARGE,)
    all_sizes: tuple[int, ...] = SIZES
    resizable: bool = True

    @property
    def learners(self) -> list[str]:
        """Hornbeam, then what it is compared with."""
        peers = dict.fromkeys(peer for goal in self.goals for peer in goal.peers)
        return ["hornbeam", *(PRUNINGS if self.task == "prune" else peers)]


def _one_size(rows: int, make: Callable[[int], data.Data], *goals: Goal, **more: Any) -> Workload:
    return Workload(make, goals, sizes=(rows,), all_sizes=(rows,), **more)


def _against_sklearn(times: float) -> Goal:
    return Goal(times, ("scikit-learn",))


def _scored_by(criterion: str) -> Settings:
    return replace(DEPTH_12, criterion=criterion)


def _synthetic() -> dict[str, Workload]:
    regression = partial(data.continuous, columns=20, classes=0)
    narrow = partial(data.continuous, columns=10)
    # Unguarded, the best subset of 5,000 categories fits noise, and the tree would be quick only by being poor.
    guarded = Settings(max_depth=12, category_penalty=1)
    slow = {"sizes": (10_000, LARGE), "all_sizes": SIZES[:-1]}
    wide = {"sizes": (5_000,), "all_sizes": (1_000, 5_000, LARGE)}
    return {
        "continuous": Workload(data.continuous, sizes=SIZES),
        "regression": Workload(regression, sizes=(10_000, LARGE, 500_000)),
        "entropy": Workload(data.continuous, settings=_scored_by("entropy")),
        "poisson": _one_size(200_000, data.counts, _against_sklearn(10), settings=_scored_by("poisson")),
        "absolute-error": _one_size(200_000, regression, _against_sklearn(10), settings=_scored_by("absolute_error")),
        "unlimited": Workload(data.continuous, settings=Settings()),
        "integers": Workload(data.integers, (TWICE,)),
        "strings-pandas": Workload(data.pandas_strings, (TWICE,), guarded),
        "strings-polars": Workload(data.polars_strings, (TWICE,), guarded),
        "missing-learned": Workload(data.with_gaps, (TWICE,)),
        "missing-fractional": Workload(
            data.with_gaps, (Goal(3, ("C5.0",)),), Settings("c45"), all_sizes=slow["all_sizes"]
        ),
        "missing-surrogate": Workload(
            data.with_gaps, (Goal(10, ("rpart",)),), Settings(max_depth=12, missing="surrogate")
        ),
        "weights": Workload(data.weighted),
        "float32": Workload(partial(data.laid_out, dtype=np.float32, order="C")),
        "fortran": Workload(partial(data.laid_out, dtype=np.float64, order="F")),
        "float32-fortran": Workload(partial(data.laid_out, dtype=np.float32, order="F"), sizes=()),
        "200-columns": Workload(partial(data.continuous, columns=200), (), **wide),
        # Too large for 100,000 rows in the default plan, so it is held to the targets at every size.
        "2000-columns": Workload(partial(data.continuous, columns=2000), (Goal(2, PYTHON_PEERS),), **wide),
        "default-cart": Workload(
            data.continuous, (*CART_GOALS, Goal(1, ("scikit-learn",), 10_000)), Settings("cart"), **slow
        ),
        "default-c45": Workload(data.continuous, C45_GOALS, Settings("c45"), **slow),
        "small": _one_size(1_000, narrow, _against_sklearn(3), settings=Settings(), resizable=False),
        "iris": _one_size(135, lambda _: data.iris(), _against_sklearn(1.5), settings=Settings(), resizable=False),
        "predict": Workload(data.continuous, (_against_sklearn(2.5),), task="predict", sizes=(500_000,)),
        "predict-one": _one_size(10_000, data.continuous, _against_sklearn(5), task="predict one"),
        # With this much noise a full tree has a leaf for every five rows.
        "pruning": _one_size(500_000, partial(narrow, noise=0.6), settings=Settings(), task="prune"),
    }


def _real(name: str, about: Mapping[str, Any]) -> dict[str, Workload]:
    """A real table's unpruned and default trees. The default plan takes the tables to which a target applies."""
    rows = int(np.count_nonzero(data.fold_numbers(about["rows"])))
    table = partial(
        Workload, lambda _: data.real(name), sizes=(rows,) if rows >= 10_000 else (), all_sizes=(rows,), resizable=False
    )
    workloads = {f"real-{name}": table((TWICE,), Settings())}
    if rows >= 10_000:
        workloads[f"real-{name}-cart"] = table(CART_GOALS, Settings("cart"))
        if about["task"] == "classification":
            workloads[f"real-{name}-c45"] = table(C45_GOALS, Settings("c45"))
    return workloads


WORKLOADS = _synthetic()
for _name, _about in data.real_tables().items():
    WORKLOADS |= _real(_name, _about)

"""`compare`: choosing the models to cross-validate, and saying which is the smallest that is about as good as any."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hornbeam.algorithms import CARTRegression
from hornbeam.annotations import Task, returns_frame_like_first
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.data.table import WeightKind
from hornbeam.data.task import holds_classes
from hornbeam.data.wording import printable
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.fit.learner import Learner
from hornbeam.language import Lang, marked, speaking, tr, tr_in
from hornbeam.objectives.base.choice import implied_criterion
from hornbeam.runtime import progress
from hornbeam.tree.settings import REGRESSION_CRITERIA
from hornbeam.validate.comparing.configurations import Configuration, configurations_for
from hornbeam.validate.comparing.cross_validation import CrossValidation, prepare_folds

VERDICT = marked("The smallest tree within one standard error of the best")


class ComparedLearners(NamedTuple):
    """Each part has an entry for each learner."""

    columns: Columns
    configurations: list[Configuration]
    calls: list[str]  # as Python source


@returns_frame_like_first
def compare(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    groups: Any = None,
    weight_kind: WeightKind = "auto",
    models: Mapping[str, Any] | None = None,
    task: Task | None = None,
    criterion: str | None = None,
    scoring: Any = None,
    event: Any = None,
    costs: Any = None,
    cv: Any = None,
    categorical: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    lang: Lang | None = None,
) -> Any:
    """Cross-validate the learners and pruners that suit the table, or the estimators in `models`, on the same folds.

    Each `learner` has its `score` with its standard error `se`, its mean `n_leaves` and the `seconds` of one fit; a
    classifier also its `accuracy`, `auc` and `log_loss`. `chosen` marks the smallest tree within one standard error of
    the best, whose `call` is printed. `score` is the share of a constant guess's loss that a learner removes, in the
    loss that default CART prunes by; or the mean over the folds of `scoring`, a scikit-learn scorer or its name.
    `event` and `costs` go to the scores, and to the learners unless you give `models`.
    `task` is "classify" or "regress"; by default it follows the models, or else the values of `y`.

    A regression `criterion` goes to the learners, and makes `score` the share of its deviance that they explain (D²).
    By default it is "poisson" with an `exposure`, or else the one that the CARTRegressors in `models` agree on.
    """
    if models is not None and not (isinstance(models, Mapping) and models):
        raise HornbeamError("models must be a dict of names and estimators, with at least one.")
    if criterion is not None:
        check_choice("criterion", criterion, REGRESSION_CRITERIA)
    criterion = implied_criterion(task, criterion, exposure is not None)
    classifies = _classifies(y, models, "regress" if criterion else task)
    criterion = criterion or _common(models or {}, CARTRegression, "criterion")
    if weight_kind == "auto":
        weight_kind = _common(models or {}, Learner, "weight_kind") or "auto"
    rows = TrainingRows(X, y, sample_weight, exposure, groups, classifies=classifies, criterion=criterion)
    with speaking(lang):
        folded = prepare_folds(
            rows, cv, random_state, categorical, scoring=scoring, event=event, costs=costs, weight_kind=weight_kind
        )
        with _progress_bar(verbose):
            if models is None:
                shared = _as_written(event, costs, random_state, weight_kind, categorical)
                columns, _, calls = compare_learners(folded, n_jobs, **shared)
            else:
                columns, calls = folded.run(models), [f"models[{name!r}]" for name in models]
        keywords = "".join(f", {name}={name}" for name in rows.arguments() if name not in ("X", "y"))
        columns["call"] = [f"{call}.fit(X, y{keywords})" for call in calls]
        if verbose:
            print(tr("{verdict}:", verdict=tr(VERDICT)))
            print(f"    {printable(columns['call'][columns['chosen'].argmax()])}")
        return as_frame(X, columns)


def compare_learners(folded: CrossValidation, n_jobs: int | None, **shared: Any) -> ComparedLearners:
    """Those that suit the rows. Each takes the rows' criterion, and the `shared` parameters that are not None."""
    rows, sample = folded.rows, folded.sample
    shared = {name: value for name, value in ({"criterion": rows.criterion} | shared).items() if value is not None}
    configurations = configurations_for(sample.schema, rows.criterion, sample.n_cases)
    columns = folded.run({each.name: each.learner(rows.classifies, n_jobs=n_jobs, **shared) for each in configurations})
    return ComparedLearners(columns, configurations, [each.call(rows.classifies, **shared) for each in configurations])


def _as_written(event: Any, costs: Any, random_state: int, weight_kind: WeightKind, categorical: Any) -> dict[str, Any]:
    """The learners' parameters, without NumPy's types, whose repr would not run in the printed call."""
    return {
        "event": event.item() if isinstance(event, np.generic) else event,
        "costs": costs,
        "random_state": random_state,
        "weight_kind": weight_kind,
        "categorical": None if categorical is None else np.atleast_1d(np.asarray(categorical, object)).tolist(),
    }


def _common(models: Mapping[str, Any], kind: type, parameter: str) -> Any:
    """The value that all the models of this kind give a parameter; None if they differ."""
    values = {getattr(model, parameter) for model in models.values() if isinstance(model, kind)}
    return values.pop() if len(values) == 1 else None


def _classifies(y: Any, models: Mapping[str, Any] | None, task: str | None) -> bool:
    if models:
        from sklearn.base import is_classifier

        for name, model in models.items():
            if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "__sklearn_tags__")):
                raise HornbeamError(f"models[{name!r}] must be an estimator, such as hornbeam.CARTClassifier().")
        tasks = {is_classifier(model) for model in models.values()} | ({task == "classify"} if task else set())
        if len(tasks) > 1:
            raise HornbeamError("The models, and any task, must agree: classifiers and regressors cannot be compared.")
        return tasks.pop()
    if task or y is None:
        return task == "classify"
    return holds_classes(y)


@contextmanager
def _progress_bar(wanted: bool) -> Iterator[None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not (wanted and (console.is_terminal or console.is_jupyter))
    ) as bar:
        task = bar.add_task(tr_in("progress", "Comparing"), total=1)
        with progress.listening(
            lambda stage, done: bar.update(
                task, description=escape(printable(tr_in("progress", stage))), completed=done
            )
        ):
            yield

"""Regression criteria by name, before there is a tree: which one is asked for, and which rows it takes."""

from typing import get_args

from hornbeam.annotations import Task
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.objectives.base.objective import OBJECTIVES, Objective, exposure_criteria


def implied_criterion(task: str | None, criterion: str | None, has_exposure: bool) -> str | None:
    """The regression criterion that is named, or that an exposure calls for. If there is one, it settles the task."""
    check_choice("task", task, (*get_args(Task), None))
    if criterion is not None:
        check_choice("criterion", criterion, OBJECTIVES)
    if has_exposure and criterion not in (None, *exposure_criteria()):
        suited = " or ".join(map(repr, exposure_criteria()))
        raise HornbeamError(f"An exposure needs the criterion {suited}, not {criterion!r}.")
    implied = criterion or (exposure_criteria()[0] if has_exposure else None)
    if implied is None or OBJECTIVES[implied].classifies:
        return None
    if task == "classify":
        cause = f"The criterion {criterion!r}" if criterion else "An exposure"
        raise HornbeamError(f"{cause} is for regression, so the task cannot be 'classify'.")
    return implied


def regression_objective(criterion: str) -> Objective:
    check_choice("criterion", criterion, [name for name, kind in OBJECTIVES.items() if not kind.classifies])
    return OBJECTIVES[criterion](criterion)


def check_labels(rows: LabelledRows, criterion: str) -> None:
    """Call it before the rows are divided, so that a RowError counts them as they were given."""
    regression_objective(criterion).check_rows(rows.labels())

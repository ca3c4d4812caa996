"""The score that `hornbeam fit` prints, from a second fit without a quarter of the rows."""

from collections.abc import Callable
from typing import Any

from hornbeam.algorithms import Learner
from hornbeam.cli import scores
from hornbeam.cli.labelled import Rows
from hornbeam.cli.recipe import learn
from hornbeam.data.folds import deal_rows
from hornbeam.errors import HornbeamError
from hornbeam.files.report import counted
from hornbeam.tree.tree import Tree

SCORE_PARTS = 4
ROWS_FOR_A_STEADY_SCORE = 30


def honest_score(fit_again: Callable[[], tuple[Any, int, int]], tree: Tree) -> str:
    """The score of a second tree, fitted in the same way, on rows that it never saw."""
    try:
        found, n_held, n_others = fit_again()
    except HornbeamError as error:
        return f"No honest score, since the fit without a quarter of the rows failed: {error}"
    if not n_held:
        return "No honest score: there are too few rows to hold any out."
    score = scores.errors_text(found) if isinstance(found, scores.Errors) else f"accuracy {scores.accuracy(found):.4f}"
    if class_weight := tree.settings.class_weight:
        weights = dict(zip(tree.classes.tolist(), class_weight, strict=True))
        score += f" ({scores.accuracy(found, weights):.4f} with the class weights)"
    caution = " So few rows make it a rough guide." * (n_held < ROWS_FOR_A_STEADY_SCORE)
    unseen = counted(n_held, "unseen row")
    return f"Honest score: {score} on {unseen}, from a separate fit on the other {n_others:,}.{caution}"


def second_fit(learner: Learner, rows: Rows, checks: Rows | None) -> tuple[Any, int, int]:
    """Its scores on the held-out rows, their count, and the others'."""
    labels = rows.y.rank("dense").to_numpy() if rows.classifies else None
    held = deal_rows(len(rows.y), labels, SCORE_PARTS, learner.random_state) == SCORE_PARTS - 1
    if not held.any():
        return None, 0, len(held)
    tree, test = learn(learner, rows.where(~held), checks), rows.where(held)
    found = scores.outcomes(tree, test) if rows.classifies else scores.errors(tree, test)
    return found, len(test.y), len(held) - len(test.y)

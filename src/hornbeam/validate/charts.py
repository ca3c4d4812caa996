"""The curves of gains, ROC and calibration. Matplotlib, the page and the workbook each draw them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from hornbeam.data.wording import category_text, printable
from hornbeam.errors import HornbeamError
from hornbeam.language import tr
from hornbeam.objectives.base.objective import ratio
from hornbeam.validate.documents.content import COLOURS, Chart, Curve
from hornbeam.validate.evaluation import Evaluation
from hornbeam.validate.metrics import ClassScores
from hornbeam.validate.roc import Roc

Evaluations = Mapping[str, Evaluation]  # by the name of their rows, which is "" for one alone
MOST_POINTS = 1_000


def gains_chart(evaluations: Evaluations) -> Chart:
    curves = []
    for name, roc in _rocs(evaluations):
        rows = np.cumsum(np.append(0.0, (roc.events + roc.others)[::-1]))
        curves.append(_curve(name, ratio(rows, rows[-1]), roc.curve()[1]))
    for name, each in evaluations.items():
        if not each.tree.is_classifier and each.leaves.has_shares:
            curves.append(_curve(printable(name or each.tree.schema.target), *each.leaves.curve()))
    tree = next(iter(evaluations.values())).tree
    across = tr(
        "share of the exposure, highest prediction first"
        if tree.schema.exposure
        else "share of the rows, highest prediction first"
    )
    found = tr("share of the events" if tree.event is not None else "share of the class")
    up = found if tree.is_classifier else tr("share of the total")
    return Chart(tr("Cumulative gains"), across, up, curves, tr("by chance"))


def roc_chart(evaluations: Evaluations) -> Chart:
    curves = [_curve(f"{name}: AUC {roc.auc:.3f}", *roc.curve()) for name, roc in _rocs(evaluations)]
    return Chart(tr("ROC curve"), tr("false positive rate"), tr("true positive rate"), curves, tr("by chance"))


def calibration_chart(evaluations: Evaluations) -> Chart:
    """A point for each prediction or, if they are many, for each tenth of the rows."""
    first, curves = next(iter(evaluations.values())), []
    tree = first.tree
    subject = printable(tree.schema.target) if tree.event is None else category_text(tree.classes.item(tree.event))
    for name, each in evaluations.items():
        lines = each.leaves.by_band()
        x, y = lines["predicted"], lines[each.leaves.actual_name]
        if (is_known := ~np.isnan(y)).any():
            curves.append(Curve(printable(name) or subject, x[is_known], y[is_known]))
    values = np.concatenate([np.append(curve.x, curve.y) for curve in curves] or [np.zeros(1)])
    limits = _round_limits(0.0 if tree.is_classifier else values.min(), values.max())
    labels = _calibration_labels(first)
    return Chart(tr("Calibration"), *labels, curves, tr("as predicted"), limits, tree.is_classifier, has_markers=True)


def _calibration_labels(evaluation: Evaluation) -> tuple[str, str]:
    tree, actual = evaluation.tree, evaluation.leaves.actual_name
    if tree.is_classifier and tree.event is None:
        return tr("probability of the predicted class"), tr("accuracy")
    if actual == "rate":
        return tr("predicted rate"), tr("actual rate")
    return tr("predicted value"), tr("actual median" if actual == "median" else "actual mean")


def with_curves(chart: Chart) -> Chart:
    if not chart.curves:
        raise HornbeamError(
            "There is no such curve for these rows. A classifier's needs rows both in and out of a class. "
            "A regression tree has no ROC curve, and has gains only if its leaves' totals are not negative."
        )
    return chart


def _rocs(evaluations: Evaluations) -> Iterator[tuple[str, Roc]]:
    """The event's, or else those of as many of the commonest classes as there are colours."""
    for name, each in evaluations.items():
        if not isinstance(scores := each.sums.scores, ClassScores):
            continue
        tree = each.tree
        ranked = [k for k in (tree.class_order if tree.event is None else [tree.event]) if scores.rocs[k].has_both]
        commonest = sorted(ranked, key=lambda k: -tree.stats[0, k])[: max(len(COLOURS) // len(evaluations), 1)]
        for k in filter(commonest.__contains__, ranked):
            label = category_text(scores.classes[k])
            names = [printable(name)] * bool(name) + [label] * (not name or tree.event is None)
            yield " · ".join(names), scores.rocs[k]


def _curve(name: str, x: np.ndarray, y: np.ndarray) -> Curve:
    """Without the points that lie too close along it to be told apart."""
    kept = np.append(0, 1 + np.flatnonzero(np.diff(((x + y) * MOST_POINTS / 2).round(6) // 1)))
    return Curve(name, x[kept], y[kept])


def _round_limits(low: float, high: float) -> tuple[float, float]:
    """Five round steps that span these."""
    span = high - low or abs(high) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 5))
    steps = (unit * factor for factor in (1, 2, 3, 4, 5, 6, 8, 10, 20))
    step = next(step for step in steps if (low // step + 5) * step >= high)
    return float(low // step * step), float((low // step + 5) * step)

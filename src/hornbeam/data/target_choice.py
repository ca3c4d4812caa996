"""Settling whether a column is to be classified or regressed, and telling the user why."""

import polars as pl

from hornbeam.data.citing import cited, option, quoted, recited, tallied
from hornbeam.data.names import folded, unpunctuated
from hornbeam.data.task import are_whole, holds_classes
from hornbeam.errors import HornbeamError
from hornbeam.language import marked, tr
from hornbeam.runtime.remarks import remark


def settle_task(y: pl.Series, task: str | None) -> bool:
    """Whether to classify."""
    name, count = quoted(y.name), y.n_unique()
    if y.dtype.is_temporal() and task != "classify":
        raise HornbeamError(
            f"{name} holds dates. Predict a number of days instead, or pass {option('task', 'classify')}."
        )
    if not y.dtype.is_numeric() and task == "regress":
        raise HornbeamError(
            f"{option('task', task)} needs numbers, but {name} holds categories such as {quoted(str(y[0]))}."
        )
    classifies = task == "classify" if task else holds_classes(y)
    if task:
        reason = tr("as {option} asks", option=option("task", task))
    elif not y.dtype.is_numeric():
        reason = tr("since it holds text ({count:,} distinct)", count=count)
    elif classifies:
        numbers, other = tallied(count, "distinct whole number"), option("task", "regress")
        reason = tr("since it holds {numbers} that repeat; {option} overrides", numbers=numbers, option=other)
    else:
        other = option("task", "classify")
        reason = tr("since it holds {count:,} distinct numbers; {option} overrides", count=count, option=other)
    words = {"target": cited(y.name), "reason": reason}
    remark(tr("Classifying {target}, {reason}." if classifies else "Regressing {target}, {reason}.", **words))
    return classifies


def regression_remark(y: pl.Series, exposure: pl.Series | None, criterion: str) -> str:
    words = {"target": cited(y.name), "option": option("criterion", criterion)}
    if exposure is None:
        return tr("Regressing {target}, by {option}.", **words)
    return tr("Regressing {target} for each unit of {exposure}, by {option}.", exposure=cited(exposure.name), **words)


def as_classes(y: pl.Series) -> pl.Series:
    if y.dtype.is_float() and are_whole(y.to_numpy()):
        return y.cast(pl.Int64)
    return y.cast(pl.String) if y.dtype.is_float() or y.dtype.is_temporal() or y.dtype == pl.Categorical else y


def near_classes(counts: pl.DataFrame) -> list[str]:
    """A remark, if some labels differ from one with more `rows` only in punctuation."""
    commonest: dict[str, str] = {}
    slips = []
    for label, n_rows in counts.sort("rows", "label", descending=[True, False]).select("label", "rows").iter_rows():
        usual = commonest.setdefault(unpunctuated(label), label)
        if folded(usual) != folded(label) and unpunctuated(label):
            rows = tallied(n_rows, "row")
            slips.append(tr("{label} ({rows}) beside {usual}", label=cited(label), rows=rows, usual=cited(usual)))
    sentence = marked("Kept as classes of their own, though they may be slips to mend: {slips}.")
    return [tr(sentence, slips=recited(slips))] * bool(slips)

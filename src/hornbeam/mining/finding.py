"""`find_rules`: from the user's rows to the table of rules."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from hornbeam.annotations import DialectName, returns_frame_like_first
from hornbeam.checks import non_negative, whole_number
from hornbeam.data.samples import learn_sample
from hornbeam.data.schema import Spelling
from hornbeam.data.sources import check_same_order, open_table
from hornbeam.data.table import Sample, WeightKind
from hornbeam.data.wording import category_text, count_text, share_text
from hornbeam.errors import HornbeamError, check_choice, warn
from hornbeam.explain.clauses import Clauses, narrowed, rule_text, subject_of
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.export.sql.dialects import dialect_named
from hornbeam.export.sql.templates import Dialect
from hornbeam.export.sql.where import where_condition
from hornbeam.export.sql.wrapping import for_a_comment
from hornbeam.language import Lang, marked, speaking, tr
from hornbeam.mining.beam import RuleLimits
from hornbeam.mining.coverage import Coverage
from hornbeam.mining.covering import Cover, Segment, cover
from hornbeam.mining.row_split import RowSplit, split_rows
from hornbeam.runtime.remarks import remark
from hornbeam.tree.conditions import Condition
from hornbeam.tree.decision import decision_for
from hornbeam.tree.tree import refuse_dask

MOST_CONDITIONS = 10

ONE_CLASS = marked("Every row has the same class.")
TOO_FEW = marked("There are too few rows, events or groups to hold some out.")


@returns_frame_like_first
def find_rules(
    X: Any,
    y: Any,
    event: Any = None,
    max_rules: int = 5,
    max_conditions: int = 3,
    max_share: float = 0.05,
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    weight_kind: WeightKind = "auto",
    categorical: Any = None,
    spellings: Mapping[str, Spelling] | None = None,
    dialect: DialectName = "duckdb",
    random_state: int = 0,
    lang: Lang | None = None,
) -> Any:
    """A short list of rules that each select a small segment where the `event`, by default the rarer class, is common.

    Each has at most `max_conditions`, selects at most `max_share` of the rows, and is found among the rows that the
    earlier ones leave. A rule that loses its lift on validation rows is dropped. If none is left, the table is empty
    and a warning says why. A fifth of the rows, with copies and `groups` kept whole, are held out of every choice.

    `rows`, `share`, `rate` and `lift` are those of the `rule` alone, on all the rows. Columns that start with `fit_`
    and `held_` give them for the fitting and the held-out rows, with what the rule adds to the earlier ones. `sql` is
    the rule as a condition for a WHERE clause, in any `dialect` that `to_sql` takes.
    """
    limits, database = _checked_limits(max_rules, max_conditions, max_share), dialect_named(dialect)
    seed = whole_number("random_state", random_state, 0)
    check_choice("weight_kind", weight_kind, get_args(WeightKind))
    if exposure is not None:
        raise HornbeamError("Rules select rows by their class, so they take no exposure.")
    refuse_dask(X)
    check_same_order(X, y=y, sample_weight=sample_weight, groups=groups)
    if (source := open_table(X)).sparse is not None:
        raise HornbeamError("find_rules does not take a sparse matrix. Pass X.toarray().")
    sample = learn_sample(
        source, y, sample_weight, classify=True, groups=groups, weight_kind=weight_kind, categorical=categorical
    )
    with speaking(lang):
        sample = _marking_events(sample, event)
        if sample.weight_kind != weight_kind and len(sample.weights):
            remark(tr("Took the weights as {kind!r}; weight_kind (--weight-kind) overrides.", kind=sample.weight_kind))
        sample = replace(sample, schema=sample.schema.spelt(spellings or {}, range(len(sample.schema.features))))
        split = split_rows(sample, seed)
        if sample.target.min() == sample.target.max():
            found = Cover([], [], ONE_CLASS)
        elif split is None:
            found = Cover([], [], TOO_FEW)
        else:
            found = cover(sample, split, limits, seed)
            _remark_on(found, sample, split)
        if not found.kept:
            warn(tr("No rule was found. {reason}", reason=tr(found.reason)))
        return as_frame(X, _columns(found.kept, sample, split, database))


def _checked_limits(max_rules: Any, max_conditions: Any, max_share: Any) -> RuleLimits:
    if not 0 < non_negative("max_share", max_share) <= 1:
        raise HornbeamError(f"max_share must be above 0 and at most 1, such as 0.05 for 5%, not {max_share!r}.")
    if whole_number("max_conditions", max_conditions, 1) > MOST_CONDITIONS:
        raise HornbeamError(f"max_conditions must be at most {MOST_CONDITIONS}, not {max_conditions!r}.")
    return RuleLimits(whole_number("max_rules", max_rules, 1), int(max_conditions), float(max_share))


def _marking_events(sample: Sample, event: Any) -> Sample:
    """With a target of 1 for the event, and 0 for every other class."""
    classes, totals = sample.schema.classes or (), sample.totals()
    if (index := decision_for(classes, event, None).tie_winner) is None:
        if len(classes) > 2:
            raise HornbeamError(
                f"The target has {len(classes):,} classes. Name the one that the rules should find with event "
                f"(--event), such as {classes[totals.argmin()]!r}."
            )
        index = len(classes) - 1 - int(totals[::-1].argmin())  # the later of two that tie, as in a tree
    share = share_text(totals[index] / totals.sum())
    remark(tr("The event is {event}, in {share} of the rows.", event=category_text(classes[index]), share=share))
    return replace(sample, target=(sample.target == index).astype(np.float64))


def _remark_on(found: Cover, sample: Sample, split: RowSplit) -> None:
    counts = {name: count_text(Coverage(sample, part).n_rows) for name, part in split._asdict().items()}
    remark(tr("Searched {search}, validated on {validation}, and held out {held}.", **counts))
    remark(*(tr("Dropped, as it failed validation: {rule}", rule=_text(each.conditions)) for each in found.dropped))
    if found.kept and found.reason:
        remark(tr("No further rule was found among the rows that are left. {reason}", reason=tr(found.reason)))


def _columns(rules: list[Segment], sample: Sample, split: RowSplit | None, dialect: Dialect) -> Columns:
    masks = [rule.mask for rule in rules]
    columns: Columns = {"rule": np.array([_text(rule.conditions) for rule in rules], str)}
    columns |= Coverage(sample).alone(masks)
    for side in ("fit", "held"):
        coverage = Coverage(sample, getattr(split, side, None))  # without a split, there are no rules to count
        columns |= {f"{side}_{name}": own for name, own in (coverage.alone(masks) | coverage.in_turn(masks)).items()}
    return columns | {"sql": np.array([rule_sql(rule.conditions, sample, dialect) for rule in rules], str)}


def _text(conditions: list[Condition]) -> str:
    clauses: Clauses = {}
    for condition in conditions:
        subject = subject_of(condition.test)
        clauses[subject] = narrowed(clauses.get(subject), 0, condition)
    return rule_text(clauses)


def rule_sql(conditions: list[Condition], sample: Sample, dialect: Dialect) -> str:
    """The cuts are hard to find among the code that reads the cells, so the rule leads, in a comment."""
    names, features = sample.schema.names, [condition.test.feature for condition in conditions]
    dialect.check_names(names, {feature.name for feature in features})
    dates = {each.name: sample.table.columns[names.index(each.name)] for each in features if each.kind == "date"}
    sql = where_condition(conditions, dialect, [name for name, days in dates.items() if _has_late_days(days)])
    with speaking("en"):
        words = _text(conditions).translate(str.maketrans("{}", "()"))
    return f"/* {for_a_comment(words)} */ {sql}"


def _has_late_days(days: np.ndarray) -> bool:
    """Whether any is after the 12th of its month, so that no reader can take its day for its month."""
    dates = np.floor(days[np.isfinite(days)]).astype("M8[D]")
    return bool((dates - dates.astype("M8[M]") >= np.timedelta64(12, "D")).any())

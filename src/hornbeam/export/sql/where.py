"""Conditions as one expression for a WHERE clause. It is never NULL, so its NOT selects all the other rows.

With no query around it to prepare the inputs, each stage of an input is written into the next.
"""

from collections.abc import Collection, Sequence

from hornbeam.data.new_names import Names
from hornbeam.export.branch_order import telling_gaps_apart
from hornbeam.export.sql.input_column import CELL, InputColumn
from hornbeam.export.sql.predicates import Predicates
from hornbeam.export.sql.preparation import STAGES
from hornbeam.export.sql.templates import Dialect
from hornbeam.export.sql.wrapping import on_one_line
from hornbeam.tree.conditions import Condition

MOST_REPEATED = 600  # characters, beyond which a stage is named once if the dialect has a way


def where_condition(conditions: Sequence[Condition], dialect: Dialect, with_late_days: Collection[str] = ()) -> str:
    """True for the rows that meet all the conditions. `with_late_days` names the dates that go past a month's 12th."""
    features = {feature.name: feature for each in conditions for feature, _ in each.test.terms}
    tell_gaps_apart = telling_gaps_apart(conditions)
    names, inputs = Names(features), {}
    for name, feature in features.items():
        column = dialect.quoted(name)  # which refuses a name that the database cannot take
        column = dialect.lone_name(name) if dialect.lone_name else column
        source = InputColumn(dialect, feature, column, name in tell_gaps_apart, name in with_late_days)
        inputs[name] = _composed(STAGES[feature.kind](source), dialect, names)
    predicates = Predicates(dialect, inputs, list(features.values()))
    test = " AND ".join(map(predicates.takes, conditions))
    dialect.check_length(len(test))
    has_booleans = dialect.literal(False) == "FALSE"
    return on_one_line(f"COALESCE({test}, FALSE)" if has_booleans else f"(CASE WHEN {test} THEN 1 ELSE 0 END = 1)")


def _composed(stages: list[str], dialect: Dialect, names: Names) -> str:
    """A stage is a name, a call or a CASE, and so needs no brackets."""
    value, *later = stages
    for stage in later:
        if dialect.bind and len(value) * (stage.count(CELL) - 1) > MOST_REPEATED:
            name = names.new("cell")
            value = dialect.bind.format(name=name, value=value, body=stage.replace(CELL, name))
        else:
            dialect.check_length(len(value) * stage.count(CELL))  # before it is built
            value = stage.replace(CELL, value)
    return value

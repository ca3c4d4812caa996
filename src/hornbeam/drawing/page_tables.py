"""The page's split tables and leaf table, as text ready to show."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.data.wording import estimate_text, printable, rows_text, share_text
from hornbeam.drawing import captions
from hornbeam.drawing.distributions import NodeCounts
from hornbeam.drawing.guide import verdict
from hornbeam.drawing.private_splits import PrivateSplitWords
from hornbeam.explain.competing_splits import SAME
from hornbeam.explain.frames import Columns, heading
from hornbeam.explain.leaves import leaf_columns
from hornbeam.explain.notes import chosen_on_paths
from hornbeam.explain.significance_words import p_text, statistic_text
from hornbeam.explain.splits import split_tables
from hornbeam.explain.text import class_text
from hornbeam.language import marked, tr
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import relearn

MAX_SPLIT_TABLES = 500
MAX_FEATURES = 25
MAX_SPLIT_LENGTH = 60
MAX_CLASSES_RATED = 30
SHARES = {"share", "train_share", "support"}
CLASS_SHARES = {"rate", "low", "high", "train_rate", "event_probability"}
OF_A_CLASS = CLASS_SHARES | {"event_rows", "lift"}
CLASS_HEADINGS = {
    "rate": marked("rate of {name}"),
    "event_rows": marked("rows of {name}"),
    "event_probability": marked("probability of {name}"),
}
OF_GIVEN_ROWS = marked("The figures are those of the rows given. Low and high bound a 95% interval.")
OF_TRAINING_ROWS = marked("The figures are those of the training rows.")
OF_BOTH = marked("The figures are those of the training rows, but for the two columns of held-out rows.")

Formatter = Callable[[Any], str]
Column = dict[str, Any]  # as tables.js takes it

SPLIT_FORMS: dict[str, Formatter] = {
    "known_share": share_text,
    **dict.fromkeys(("chi_square", "f_statistic"), statistic_text),
    **dict.fromkeys(("df", "error_df"), rows_text),
    **dict.fromkeys(("p_value", "adjusted_p"), lambda p: p_text(math.log(p)) if p > 1e-300 else "<1e-300"),
    "multiplier": lambda ways: f"{ways:,.0f}" if ways < 1e9 else f"{ways:.1e}" if ways < 1e300 else ">1e300",
    "charge": lambda charge: np.format_float_positional(charge, precision=2, fractional=False, trim="-"),
}
# A column is left out where it would only repeat another, as it does on the training rows.
REPEATS = {"train_rows": "rows", "train_share": "share", "event_probability": "rate"}


def split_table_cells(tree: Tree, rows: LabelledRows, nodes: list[int]) -> dict[int, dict[str, Any]]:
    """The best features at the heaviest of the inner `nodes`."""
    inner = sorted((node for node in nodes if not tree.is_leaf[node]), key=lambda node: -tree.weight[node])
    if not inner:
        return {}
    relearnt = relearn(tree, rows)
    tables = split_tables(relearnt, inner[:MAX_SPLIT_TABLES], PrivateSplitWords(tree, relearnt.sample))
    return {node: _split_table(columns, bool(tree.is_chosen[node])) for node, columns in tables.items()}


def ranked(columns: Columns) -> list[int]:
    """The lines of a split table: the tree's own split first, and then the others by their scores."""
    return np.lexsort((-np.nan_to_num(columns["score"], nan=-np.inf), ~columns["chosen"])).tolist()


def _split_table(columns: Columns, is_chosen: bool) -> dict[str, Any]:
    best = ranked(columns)[:MAX_FEATURES]
    own, scores = columns.pop("chosen"), columns.pop("score")
    features, splits, notes = (_taken(columns.pop(name), best) for name in ("feature", "split", "note"))
    features = list(map(printable, features))
    texts = zip(features, map(shortened, splits), notes, strict=True)
    figures = {"score": scores, "charge": columns.pop("charge")} | columns
    if not np.nan_to_num(figures["charge"]).any():
        del figures["charge"]
    if (figures["known_share"] == 1).all():
        del figures["known_share"]
    shown = [_column("feature", ["\n".join(map(printable, filter(None, lines))) for lines in texts])]
    for name, values in figures.items():
        shown.append(_column(name, values[best], SPLIT_FORMS.get(name) or distinguishing_formatter(values[best])))
    first, *others = zip(features, (text for text, _ in shown[1]["cells"]), strict=True)
    competitor, lead = (others[0], scores[best[0]] - scores[best[1]]) if others and others[0][1] else (None, 0.0)
    return {"columns": shown, "verdict": verdict(first, competitor, lead, is_chosen), "leftOut": len(own) - len(best)}


def distinguishing_formatter(values: np.ndarray) -> Formatter:
    """Three digits of the largest, and as many more decimals as it takes to tell unequal values apart."""
    known = np.sort(values[np.isfinite(values)])
    size = np.abs(known).max(initial=0.0) or 1.0
    unequal = known[np.diff(known, prepend=-np.inf) > SAME * size].tolist()
    is_plain, power = 1e-6 < size < 1e12, math.floor(math.log10(size))
    for digits in range(2, 11):
        decimals = max(digits - power, 0)
        form = f"{{:z,.{decimals}f}}" if is_plain else f"{{:.{digits}e}}"
        if len(set(map(form.format, unequal))) == len(unequal):
            break
    return form.format


def leaf_table_cells(
    tree: Tree, sample: Sample | None, rules: dict[int, str], on_page: Collection[int], held_out: Sample | None = None
) -> dict[str, Any]:
    """The leaves `on_page`, on the rows given or else on the training rows. Each view has the figures of one class.

    The `rules` are those of all nodes, in reading order.
    """
    columns = leaf_columns(tree, sample, rules=rules) if sample else _training_columns(tree, rules)
    leaves = np.array(columns["leaf"], np.intp)
    rows = [row for row, leaf in enumerate(leaves.tolist()) if leaf in on_page]

    def shown(figures: Columns) -> dict[str, Column]:
        return {
            name: _column(name, _taken(values, rows), _form_of(tree, name, values)) for name, values in figures.items()
        }

    views: list[dict[str, Any]] = []
    checked = NodeCounts.of(tree, held_out, leaves[rows].tolist()) if held_out else None
    dropped = {"prediction"} | (OF_A_CLASS if tree.is_classifier else set())
    for label in _rated_classes(tree):
        name, own = class_text(tree, label), shown(_class_figures(tree, sample, rules, leaves, label))
        for column, words in CLASS_HEADINGS.items():
            own[column]["heading"] = tr(words, name=name)
        own |= _held_out_columns(tree, checked, label) if checked else {}
        views.append({"name": name, "columns": own, "isEvent": label == tree.event})
    shared = shown({name: values for name, values in columns.items() if name not in dropped})
    shared["prediction"] = _predictions(tree, leaves[rows].tolist())
    shared |= _held_out_columns(tree, checked, 0) if checked and not views else {}
    tables = [view["columns"] | shared for view in views] or [shared]
    return {
        "order": _order(tables, tree.objective.estimate_name),
        "shared": shared,
        "views": views,
        "sizes": _taken(columns["rows"], rows),
        "leftOut": len(leaves) - len(rows),
        "source": tr(OF_GIVEN_ROWS if sample else OF_BOTH if held_out else OF_TRAINING_ROWS),
    }


def _training_columns(tree: Tree, rules: dict[int, str]) -> Columns:
    leaves = [node for node in rules if tree.is_leaf.item(node)]
    columns: Columns = {"leaf": leaves, "rule": [rules[leaf] for leaf in leaves], "rows": tree.rows[leaves]}
    columns["support"] = tree.weight[leaves] / tree.weight[0]
    if not tree.is_classifier:
        details = [tree.objective.details(tree.figures(leaf)) if tree.rows[leaf] else {} for leaf in leaves]
        columns |= {name: [own.get(name) for own in details] for name in tree.objective.details(tree.figures(0))}
    if any(chosen := chosen_on_paths(tree)):
        columns["chosen_by_hand"] = [chosen[leaf] for leaf in leaves]
    return columns


def _held_out_columns(tree: Tree, counts: NodeCounts, label: int) -> dict[str, Column]:
    name = tree.objective.estimate_name
    estimates = counts.estimates(tree, label)
    columns = {
        "held_estimate": _column(name, estimates, _form_of(tree, name, estimates)),
        "held_rows": _column("rows", counts.rows, rows_text),
    }
    return {
        key: own | {"name": key, "heading": tr("held-out {figure}", figure=own["heading"])}
        for key, own in columns.items()
    }


def _order(tables: list[dict[str, Column]], estimate: str) -> list[str]:
    """The columns to show. Those that a phone has room for come first."""
    first = ["leaf", estimate if estimate in tables[0] else "prediction", "held_estimate", "rows", "held_rows"]
    first = [name for name in (*first, "rule", "prediction") if name in tables[0]]
    repeats = REPEATS | {f"train_{estimate}": estimate}

    def texts(name: str) -> list[str]:
        return [text for table in tables for text, *_ in table[name]["cells"]]

    def tells(name: str) -> bool:
        return any(texts(name)) and (name not in repeats or texts(name) != texts(repeats[name]))

    return [name for name in dict.fromkeys([*first, *tables[0]]) if name in first or tells(name)]


def _rated_classes(tree: Tree) -> list[int]:
    """The event and the commonest classes."""
    kept = sorted(tree.class_order, key=lambda label: (label != tree.event, -tree.stats[0, label]))[:MAX_CLASSES_RATED]
    return [label for label in tree.class_order if label in kept]


def _class_figures(tree: Tree, sample: Sample | None, rules: dict[int, str], leaves: np.ndarray, label: int) -> Columns:
    as_event = tree.deciding(structs.replace(tree.decision, tie_winner=label))
    trained = {name: values[leaves] for name, values in as_event.event_figures.items()}
    if not sample:
        return trained
    given = leaf_columns(as_event, sample, rules=rules)
    return {name: given[name] for name in given if name in OF_A_CLASS} | {
        "event_probability": trained["event_probability"]
    }


def _predictions(tree: Tree, leaves: list[int]) -> Column:
    if tree.is_classifier:
        return _column("prediction", [captions.prediction(tree, leaf) for leaf in leaves])
    return _column("prediction", tree.predictions[leaves], lambda value: captions.value_text(tree, value))


def _taken(values: Any, rows: list[int]) -> list[Any]:
    return values[rows].tolist() if isinstance(values, np.ndarray) else [values[row] for row in rows]


def shortened(split: str) -> str:
    return split if len(split) <= MAX_SPLIT_LENGTH else split[:MAX_SPLIT_LENGTH] + "…"


def _column(name: str, values: Sequence[Any] | np.ndarray, form: Formatter | None = None) -> Column:
    """A cell is its text and, for a number, its rank: the page sorts by exact values without holding them."""
    column = {"name": name, "heading": heading(name).replace("_", " "), "isNumeric": form is not None}
    if form is None:
        return column | {"cells": [[text] for text in values]}
    numbers = np.array(values, float)
    distinct, ranks = np.unique(numbers, return_inverse=True)
    cells = [
        ["", None] if math.isnan(number) else [form(number), rank] for rank, number in enumerate(distinct.tolist())
    ]
    return column | {"cells": [cells[rank] for rank in ranks.tolist()]}


def _form_of(tree: Tree, name: str, values: Any) -> Formatter | None:
    if isinstance(values[0], str):
        return None
    if name.endswith("rows"):
        return rows_text
    if name in SHARES or (tree.is_classifier and name in CLASS_SHARES):
        return share_text
    forms: dict[str, Formatter] = {"leaf": "{:.0f}".format, "lift": "{:.2f}".format}
    return forms.get(name, lambda value: captions.grouped(estimate_text(value, tree.scale)))

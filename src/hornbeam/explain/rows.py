"""Why each row gets its prediction."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hornbeam.annotations import Model, returns_frame_like_X
from hornbeam.data.matrix import encode_rows
from hornbeam.data.wording import category_text, printable, share_text, threshold_text, with_commas
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN, merged_clauses
from hornbeam.explain.frames import Repeated, as_frame
from hornbeam.language import Lang, marked, speaking, tr
from hornbeam.runtime import jit
from hornbeam.tree.arrays import UNKNOWN, Routes
from hornbeam.tree.condition_text import question_text, subject_text
from hornbeam.tree.conditions import Condition, Presence, Test, branch_conditions, is_oblique
from hornbeam.tree.reach import with_ancestors
from hornbeam.tree.routing import decide, is_gap
from hornbeam.tree.tree import UNCOMPILED_SECONDS_A_STEP, Tree, tree_of

BLEND_NOTE = marked("this leaf takes {share} of the row, and the prediction blends all that take some")


class Fallback(NamedTuple):
    """A step on which the node's own test could not decide."""

    child: int
    surrogate: int  # which of the condition's tests decided, or 0 if none did
    is_unlisted: bool  # in a column of categories: the row has one, but not one that the test lists


class Fallbacks(NamedTuple):
    """Those of all the rows, row after row, each row's from the root down."""

    rows: np.ndarray
    places: np.ndarray  # in `distinct`
    distinct: list[Fallback]  # rows share few


class Paths(NamedTuple):
    """The clauses on the ways to some leaves. A clause is known by the node at which it was last narrowed."""

    clauses: np.ndarray  # those of one leaf after another
    spans: np.ndarray  # by leaf, where its own start and stop
    texts: np.ndarray  # by clause
    conditions: dict[int, Condition]  # by each node into which a fallback leads
    slots: np.ndarray  # by such a node, which of a leaf's clauses its condition narrows


class Step(NamedTuple):
    node: int
    reason: str
    values: str  # the row's own


@returns_frame_like_X
def explain_rows(model: Model, X: Any, *, lang: Lang | None = None) -> Any:
    """For each `row` of X, counted from 0: its `leaf`, `prediction`, that class's `probability`, and the `reasons`.

    With an event, the row's `event_probability` leads, and the `train_` columns are its leaf's training figures. A row
    that a fractional split spreads over several leaves is followed to the heaviest.
    """
    tree = tree_of(model)
    matrix = encode_rows(tree.schema, X, tree.used_features)
    leaves, values = tree.answers(matrix)
    rows = np.arange(len(leaves))
    columns = {"row": rows, "leaf": leaves}
    if tree.event is not None:
        columns["event_probability"] = values[:, tree.event]
        trained = tree.event_figures | {"rows": tree.rows, "share": tree.weight / tree.weight[0]}
        columns |= {f"train_{name}": own[leaves] for name, own in trained.items() if name not in columns}
    columns["prediction"] = tree.predictions_from(values)
    if tree.is_classifier:
        columns["probability"] = values[rows, tree.decision.decide(values)]
    with speaking(lang):
        return as_frame(X, columns | {"reasons": _reasons(tree, leaves, _fallbacks(tree, matrix, leaves))})


def row_path(tree: Tree, X: Any) -> tuple[list[Step], float]:
    """Each step of X's first row to its leaf, and the share of the row that gets there."""
    matrix, conditions = encode_rows(tree.schema, X, tree.used_features), branch_conditions(tree)
    leaves = tree.answers(matrix[:1])[0]
    fallbacks = {fallback.child: fallback for fallback in _fallbacks(tree, matrix[:1], leaves).distinct}
    steps, node = [], int(leaves[0])
    while node:
        condition, fallback = conditions[node], fallbacks.get(node)
        reason = question_text(condition.test, MAX_CATEGORIES_SHOWN)
        if fallback:
            reason = _fallback_text(conditions, reason, [fallback])
        steps.append(
            Step(node, reason, _values_text(tree, condition.tests[fallback.surrogate if fallback else 0], matrix[0]))
        )
        node = int(tree.nodes["parent"][node])
    return steps[::-1], _share(conditions, list(fallbacks.values()))


def _reasons(tree: Tree, leaves: np.ndarray, fallbacks: Fallbacks) -> Repeated:
    """One line for all the rows that go straight to the same leaf, and one for each other row."""
    children = [fallback.child for fallback in fallbacks.distinct]
    paths = _read_paths(tree, leaves, set(children))
    reached, line_of_row = np.unique(leaves, return_inverse=True)
    rows, first_fallbacks = np.unique(fallbacks.rows, return_index=True)
    line_of_row[rows] = len(reached) + np.arange(len(rows))
    starts, stops = paths.spans[np.append(reached, leaves[rows])].T
    bounds = np.append(0, np.cumsum(stops - starts))
    clauses = paths.clauses[np.repeat(starts - bounds[:-1], stops - starts) + np.arange(bounds[-1])]
    cells = bounds[line_of_row[fallbacks.rows]] + paths.slots[children][fallbacks.places]
    texts, semicolon = _clause_texts(paths, clauses, cells, fallbacks), tr("; ")
    lines = [semicolon.join(texts[start:stop]) for start, stop in pairwise(bounds.tolist())]
    by_fallback = np.array([_share(paths.conditions, [fallback]) for fallback in fallbacks.distinct], float)
    shares = np.multiply.reduceat(by_fallback[fallbacks.places], first_fallbacks)
    for line, share in zip(line_of_row[rows[shares < 1]].tolist(), shares[shares < 1].tolist(), strict=True):
        lines[line] += semicolon + tr(BLEND_NOTE, share=share_text(share))
    return Repeated(lines if tree.n_nodes > 1 else [tr("the tree has no tests")], line_of_row)


def _read_paths(tree: Tree, leaves: np.ndarray, after_fallbacks: set[int]) -> Paths:
    is_leaf, listed, conditions = tree.is_leaf.tolist(), list[int](), {}
    spans, texts, slots = [(0, 0)] * tree.n_nodes, [""] * tree.n_nodes, [0] * tree.n_nodes
    for node, clauses in merged_clauses(tree, with_ancestors(tree, leaves)):
        if node in after_fallbacks:
            slots[node], clause = next(each for each in enumerate(clauses.values()) if each[1].node == node)
            conditions[node] = clause.latest
        if is_leaf[node]:
            spans[node] = len(listed), len(listed) + len(clauses)
            for clause in clauses.values():
                listed.append(clause.node)
                texts[clause.node] = texts[clause.node] or clause.known_text(MAX_CATEGORIES_SHOWN)
    return Paths(np.array(listed, np.intp), np.array(spans), np.array(texts, object), conditions, np.array(slots))


def _clause_texts(paths: Paths, clauses: np.ndarray, cells: np.ndarray, fallbacks: Fallbacks) -> list[str]:
    """Each fallback bears on the clause at its place in `cells`. Many clauses have the same, and are worded once."""
    order = np.argsort(cells, kind="stable")
    cells, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
    places, kinds, left = fallbacks.places[order], clauses[cells], np.arange(len(cells))
    for rank in range(counts.max(initial=0)):  # tell the cells apart by one more fallback each time
        left = left[counts[left] > rank]
        pairs = kinds[left] * len(fallbacks.distinct) + places[starts[left] + rank]
        kinds[left] = kinds.max() + 1 + np.unique(pairs, return_inverse=True)[1]
    _, examples, kinds = np.unique(kinds, return_index=True, return_inverse=True)
    texts, worded = paths.texts[clauses], []
    for cell, start, count in np.column_stack([cells, starts, counts])[examples].tolist():
        own = [fallbacks.distinct[place] for place in places[start : start + count].tolist()]
        worded.append(_fallback_text(paths.conditions, texts[cell], own))
    texts[cells] = np.array(worded, object)[kinds]
    return texts.tolist()


def _fallback_text(conditions: Mapping[int, Condition], outcome: str, fallbacks: Sequence[Fallback]) -> str:
    """How a row came to count as `outcome`, on steps that all test the same thing."""
    test = conditions[fallbacks[0].child].test
    is_unlisted = fallbacks[0].is_unlisted and test.feature.kind == "category"
    if is_unlisted and isinstance(test, Presence) and test.present:
        return outcome
    subject = subject_text(test)
    if is_oblique(test):
        lack = tr("a value in {subject} is missing", subject=subject)
    else:
        lack = tr(
            "{subject} has a category that the test does not list" if is_unlisted else "{subject} is missing",
            subject=subject,
        )
    own_tests = [conditions[fallback.child].test for fallback in fallbacks]
    if not is_unlisted and any(isinstance(own, Presence) and not own.present for own in own_tests):
        return lack
    if conditions[fallbacks[0].child].fractional:
        sentence = marked("{lack}, so a fractional split counts {share} of the row as {outcome}")
        return tr(sentence, lack=lack, share=share_text(_share(conditions, fallbacks)), outcome=outcome)
    asked = [
        question_text(conditions[fallback.child].tests[fallback.surrogate], MAX_CATEGORIES_SHOWN)
        for fallback in fallbacks
        if fallback.surrogate
    ]
    if asked:
        tests = tr(" and ").join(dict.fromkeys(asked))
        return tr("{lack}, so by the surrogate {tests} it counts as {outcome}", lack=lack, tests=tests, outcome=outcome)
    return tr("{lack}, which goes with {outcome}", lack=lack, outcome=outcome)


def _share(conditions: Mapping[int, Condition], fallbacks: Sequence[Fallback]) -> float:
    return math.prod(conditions[child].missing_share for child, _, _ in fallbacks if conditions[child].fractional)


def _values_text(tree: Tree, test: Test, row: np.ndarray) -> str:
    texts = []
    for feature, _ in test.terms:
        value = float(row[tree.schema.names.index(feature.name)])
        if not math.isnan(value):
            text = (
                category_text(feature.categories[int(value)]) if feature.categories else threshold_text(feature, value)
            )
            texts.append(f"{printable(feature.name)} = {text}")
    return with_commas(texts)


def _fallbacks(tree: Tree, matrix: np.ndarray, leaves: np.ndarray) -> Fallbacks:
    jit.expect(len(matrix) * tree.depth * UNCOMPILED_SECONDS_A_STEP)
    counts = np.zeros(len(leaves), np.intp)
    _list_fallbacks(tree.routes, matrix, leaves, counts, np.empty((0, len(Fallback._fields)), np.intp))
    found = np.empty((counts.sum(), len(Fallback._fields)), np.intp)
    if len(found):
        _list_fallbacks(tree.routes, matrix, leaves, counts, found)
    keys = (found[:, 0] * (found[:, 1].max(initial=0) + 1) + found[:, 1]) * 2 + found[:, 2]
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return Fallbacks(
        np.repeat(np.arange(len(leaves)), counts), places, [Fallback(*each) for each in found[firsts].tolist()]
    )


@jit.kernel
def _list_fallbacks(routes: Routes, X: np.ndarray, leaves: np.ndarray, counts: np.ndarray, found: np.ndarray) -> None:
    """Climb from each row's leaf, counting its fallbacks or, once `found` has room for all, listing them."""
    place = len(found)
    for row in range(len(leaves) - 1, -1, -1):
        child = leaves[row] if len(found) == 0 or counts[row] else 0
        while child:
            parent = routes.nodes[child]["parent"]
            rank = decide(routes, parent, X, row)[1]
            if rank and len(found) == 0:
                counts[row] += 1
            elif rank:
                place -= 1
                found[place, 0], found[place, 1] = child, 0 if rank == UNKNOWN else rank
                found[place, 2] = not is_gap(np.float64(X[row, routes.splits[parent]["feature"]]))
            child = parent

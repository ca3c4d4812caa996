"""The rest of the way for rows that the tree operator cannot place: one Loop moves them through a table of steps."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.schema import MAX_CATEGORIES
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.onnx.graph import ML, Graph, declared, onnx
from hornbeam.export.onnx.inputs import FIRST_GROUP, MISSING, Inputs
from hornbeam.tree.conditions import Comparison, Membership, Presence, Test
from hornbeam.tree.tree import Tree

NOWHERE = -1
Walkers = tuple[str, ...]  # tensors with an entry for each part of a row: its row, its step and its share


@dataclass(slots=True)
class LoopStep:
    """One test, and the step that follows each outcome. The first steps are the nodes, under their own numbers."""

    terms: list[tuple[int, float]] = field(default_factory=list)  # (input, coefficient)
    threshold: float = math.inf
    low: int = NOWHERE
    high: int = NOWHERE
    by_category: dict[float, int] = field(default_factory=dict)
    unlisted: int = NOWHERE  # for any other category, unless it goes on undecided
    undecided: int = NOWHERE
    share: float = 1.0  # of an undecided row that goes on to `undecided`
    copy: int = NOWHERE  # where the whole of an undecided row goes too, to be offered to the next branch


def blended_values(graph: Graph, order: BranchOrder, inputs: Inputs, matrix: str, nodes: str) -> str:
    """For each row of the matrix, starting from its entry in `nodes`: its leaves' values, added up by their shares."""
    gaps = [MISSING if name in inputs.categories else math.nan for name in inputs.places]
    gaps += [math.nan] * len(inputs.sums)
    matrix = graph.Where(graph.Equal(matrix, gaps), math.nan, matrix)
    cells = graph.Reshape(graph.Pad(matrix, [0, 0, 0, 1]), [-1])  # the zeros are read by terms that pad a short sum
    rows, leaves, shares = _walk(graph, order.tree, _steps(order, inputs), cells, nodes, len(gaps) + 1)
    parts = graph.Mul(graph.Gather(order.tree.values, leaves), graph.Unsqueeze(shares, [1]))
    places = graph.Expand(graph.Unsqueeze(rows, [1]), graph.Shape(parts))
    zeros = graph.Expand(0.0, graph.Concat(graph.Shape(nodes), [order.tree.values.shape[1]], axis=0))
    return graph.ScatterElements(zeros, places, parts, reduction="add")


def _steps(order: BranchOrder, inputs: Inputs) -> list[LoopStep]:
    places, codes = inputs.places, {name: each.groups for name, each in inputs.categories.items()}
    steps = [LoopStep() for _ in order.children]

    def appended() -> int:
        steps.append(LoopStep())
        return len(steps) - 1

    def fill(step: LoopStep, tests: dict[int, Test]) -> None:
        """From the test on each child."""
        cuts, top = [], NOWHERE
        step.terms = [(places[feature.name], coefficient) for feature, coefficient in next(iter(tests.values())).terms]
        for child, test in tests.items():
            match test:
                case Comparison() if test.high is not None:
                    cuts.append((test.high, child))
                case Comparison():
                    top = child
                case Membership():
                    step.by_category.update((codes[test.feature.name][value], child) for value in test.accepted)
                case Presence(present=True) if test.feature.kind == "category":
                    step.by_category = dict.fromkeys(codes[test.feature.name].values(), child)
                case Presence(present=True):
                    step.low = child
        for rank, cut in enumerate(cuts):  # a value above one cut goes on to the next
            if rank:
                step.high = appended()
                steps[-1].terms, step = step.terms, steps[-1]
            (step.threshold, step.low), step.high = cut, top

    for node in np.flatnonzero(~order.tree.is_leaf).tolist():
        conditions = {child: order.conditions[child] for child in order.children[node]}
        step = steps[node]
        for rank, tests in enumerate(zip(*(condition.tests for condition in conditions.values()), strict=True)):
            if rank:
                step.undecided = appended()
                step = steps[-1]
            fill(step, dict(zip(conditions, tests, strict=True)))
        for child, condition in conditions.items():
            if condition.unlisted_share > condition.missing_share:
                step.unlisted = child
        for rank, child in enumerate(child for child in conditions if conditions[child].missing_share):
            if rank:
                step.copy = appended()
                step = steps[-1]
            step.undecided, step.share = child, conditions[child].missing_share
    return steps


def _walk(graph: Graph, tree: Tree, steps: list[LoopStep], cells: str, nodes: str, width: int) -> Walkers:
    """Start every row at its node, and loop until all of its parts have arrived at leaves."""
    body = graph.inner()
    types = (np.int64, np.int64, float) * 2
    carried = [body.name() for _ in types]
    moving, arrived = tuple(carried[:3]), carried[3:]
    is_leaf = body.GatherElements(np.pad(tree.is_leaf, (0, len(steps) - tree.n_nodes)), moving[1])
    arrived = [body.Concat(*pair, axis=0) for pair in zip(arrived, _kept(body, moving, is_leaf), strict=True)]
    moving = _advance(body, steps, _kept(body, moving, body.Not(is_leaf)), cells, width)
    going_on = body.Greater(body.Size(moving[0]), 0)

    def ports(names: Any) -> list[Any]:
        return [declared(name, dtype, None) for name, dtype in zip(names, types, strict=True)]

    inputs = [declared(body.name(), np.int64), declared(body.name(), bool), *ports(carried)]
    outputs = [declared(going_on, bool), *ports([*moving, *arrived])]
    n_rows = graph.Shape(nodes)
    start = [graph.Range(0, graph.Squeeze(n_rows), 1), nodes, graph.Expand(1.0, n_rows)]
    results = [graph.name() for _ in types]
    loop = onnx.helper.make_graph(body.nodes, "step", inputs, outputs)
    graph.add("Loop", ["", True, *start, *(np.empty(0, dtype) for dtype in types[:3])], results, body=loop)
    return tuple(results[3:])


def _advance(graph: Graph, steps: list[LoopStep], walkers: Walkers, cells: str, width: int) -> Walkers:
    """Take one step."""
    rows, at, shares = walkers

    def own(attribute: str) -> str:
        return graph.GatherElements([getattr(step, attribute) for step in steps], at)

    value = _tested_value(graph, steps, at, cells, graph.Mul(rows, width), width - 1)
    is_gap = graph.IsNaN(value)
    following = graph.Where(graph.Greater(value, own("threshold")), own("high"), own("low"))
    stride = int(FIRST_GROUP) + MAX_CATEGORIES
    lookup = {n * stride + int(code): child for n, step in enumerate(steps) for code, child in step.by_category.items()}
    if lookup:
        code = graph.Where(graph.And(graph.Less(following, 0), graph.Not(is_gap)), value, 0.0)
        key = graph.Add(graph.Mul(at, stride), graph.cast(code, np.int64))
        table = {"keys_int64s": list(lookup), "values_int64s": list(lookup.values()), "default_int64": NOWHERE}
        following = graph.Max(following, graph.LabelEncoder(key, domain=ML, **table))
    if any(step.unlisted != NOWHERE for step in steps):
        following = graph.Where(graph.Less(following, 0), own("unlisted"), following)
    undecided = graph.Or(is_gap, graph.Less(following, 0))
    following = graph.Where(undecided, own("undecided"), following)
    if all(step.copy == NOWHERE for step in steps):
        return rows, following, graph.Identity(shares)
    copy = own("copy")
    copies = _kept(graph, (rows, copy, shares), graph.And(undecided, graph.Greater(copy, NOWHERE)))
    moved = rows, following, graph.Mul(shares, graph.Where(undecided, own("share"), 1.0))
    return tuple(graph.Concat(*pair, axis=0) for pair in zip(moved, copies, strict=True))


def _tested_value(graph: Graph, steps: list[LoopStep], at: str, cells: str, row_starts: str, zero_column: int) -> str:
    parts = []
    for rank in range(max(1, *(len(step.terms) for step in steps))):
        terms = [step.terms[rank] if rank < len(step.terms) else (zero_column, 1.0) for step in steps]
        places, coefficients = (graph.GatherElements(column, at) for column in zip(*terms, strict=True))
        parts.append(graph.Mul(coefficients, graph.GatherElements(cells, graph.Add(row_starts, places))))
    return graph.total(parts)


def _kept(graph: Graph, walkers: Walkers, mask: str) -> Walkers:
    places = graph.Squeeze(graph.NonZero(mask), [0])
    return tuple(graph.GatherElements(tensor, places) for tensor in walkers)

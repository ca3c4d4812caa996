"""A tree as an ONNX graph.

ONNX's own tree operators know neither surrogates nor fractional rows, and copying subtrees to imitate them takes
exponential room. So the tree becomes a table of steps, and one Loop moves all rows through it together.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam.data.schema import Feature, Value
from hornbeam.errors import HornbeamError, import_extra
from hornbeam.explain.notes import exposure_note
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.tree.conditions import Comparison, Membership, Presence, Test
from hornbeam.tree.tree import PROBABILITY_DECIMALS, Tree

onnx: Any = import_extra("onnx", "onnx")

OPSETS = {"": 20, "ai.onnx.ml": 2}
IR_VERSION = 9
OUTPUTS = ("prediction", "probabilities")
NOWHERE = -1
GAP = "<missing>"  # a tensor of strings has no null
Walkers = tuple[str, ...]  # tensors with an entry for each part of a row: its row, its step and its share


@dataclass(slots=True)
class LoopStep:
    """One test, and the step that follows each outcome. The first steps are the nodes, under their own numbers."""

    terms: list[tuple[int, float]] = field(default_factory=list)  # (input, coefficient)
    threshold: float = math.inf
    low: int = NOWHERE
    high: int = NOWHERE
    by_category: dict[int, int] = field(default_factory=dict)
    unlisted: int = NOWHERE  # for any other category, unless it goes on undecided
    undecided: int = NOWHERE
    share: float = 1.0  # of an undecided row that goes on to `undecided`
    copy: int = NOWHERE  # where the whole of an undecided row goes too, to be offered to the next branch


class Graph:
    """Writes nodes: `graph.Add(a, b)` appends one and returns the name of its result."""

    def __init__(self, prefix: str, constants: list[Any] | None = None) -> None:
        self.prefix = prefix
        self.nodes: list[Any] = []
        self.constants = [] if constants is None else constants
        self.counter = itertools.count()

    def name(self) -> str:
        return f"{self.prefix}{next(self.counter)}"

    def constant(self, value: Any) -> str:
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(value), name := self.name()))
        return name

    def add(self, operator: str, inputs: Any, outputs: Any, **attributes: Any) -> None:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(onnx.helper.make_node(operator, names, outputs, **attributes))

    def __getattr__(self, operator: str) -> Any:
        def write(*inputs: Any, **attributes: Any) -> str:
            self.add(operator, inputs, [name := self.name()], **attributes)
            return name

        return write


def to_onnx(model: Any) -> bytes:
    """An ONNX model with an input of shape [N, 1] for each column that the tree uses.

    Numbers, booleans and dates (days since 1970) are doubles, with NaN for a gap. Categories are strings, with
    "<missing>" for a gap. The outputs are `prediction` and, for a classifier, `probabilities`.
    """
    order = BranchOrder(model)
    tree, features = order.tree, order.inputs
    for feature in features:
        if feature.name in ("", *OUTPUTS):
            raise HornbeamError(f"An ONNX input cannot be named {feature.name!r}. Rename that column and fit again.")
    prefix = "_"
    while any(feature.name.startswith(prefix) for feature in features):
        prefix += "_"
    graph = Graph(prefix)
    columns = [_encoded(graph, feature) for feature in features]
    n_rows = graph.Shape(columns[0], end=1)
    zeros = graph.Expand(0.0, graph.Shape(columns[0]))  # read by the terms that pad a short sum
    cells = graph.Reshape(graph.Concat(*columns, zeros, axis=1), [-1])
    arrived = _walk(graph, tree, _steps(order, features), cells, n_rows, features)
    outputs = _predict(graph, tree, arrived, n_rows)
    inputs = list(map(_input, features))
    whole = onnx.helper.make_graph(graph.nodes, "tree", inputs, outputs, graph.constants, exposure_note(tree))
    opsets = [onnx.helper.make_opsetid(*opset) for opset in OPSETS.items()]
    exported = onnx.helper.make_model(whole, opset_imports=opsets, ir_version=IR_VERSION, producer_name="hornbeam")
    return bytes(exported.SerializeToString())


def _steps(order: BranchOrder, features: list[Feature]) -> list[LoopStep]:
    places = {feature.name: place for place, feature in enumerate(features)}
    codes = {feature.name: {value: code for code, value in enumerate(feature.categories)} for feature in features}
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


def _encoded(graph: Graph, feature: Feature) -> str:
    """An input as doubles, where a category is its index, and an unseen one has the index after the last."""
    if feature.kind != "category":
        return feature.name
    unseen = float(len(feature.categories))
    if not _takes_text(feature):
        result = graph.Where(graph.IsNaN(feature.name), math.nan, unseen)
        for code, value in enumerate(feature.categories):
            result = graph.Where(graph.Equal(feature.name, float(value)), float(code), result)
        return str(result)
    typed = as_one_type(feature.categories, feature.name).values()
    codes = {text: float(code) for code, value in enumerate(typed) for text in _spellings(value)}
    codes[_gap_text(feature)] = math.nan
    lookup = {"keys_strings": list(codes), "values_floats": list(codes.values()), "default_float": unseen}
    return str(graph.Cast(graph.LabelEncoder(feature.name, domain="ai.onnx.ml", **lookup), to=_code(float)))


def _gap_text(feature: Feature) -> str:
    """GAP, in as many more brackets as it takes to differ from every category."""
    text = GAP
    while text in feature.categories:
        text = f"<{text}>"
    return text


def _input(feature: Feature) -> Any:
    declared = _declared(feature.name, object if _takes_text(feature) else float, "N", 1)
    declared.doc_string = f"A gap is {_gap_text(feature) if _takes_text(feature) else 'NaN'}"
    return declared


def _spellings(value: Value) -> list[str]:
    """A gap turns a column of whole numbers into floats, so 1 may arrive as "1" or as "1.0"."""
    is_whole = not isinstance(value, str) and value == int(value)
    return [str(value), f"{int(value)}", f"{int(value)}.0"] if is_whole else [str(value)]


def _walk(graph: Graph, tree: Tree, steps: list[LoopStep], cells: str, n_rows: str, features: list[Feature]) -> Walkers:
    """Start every row at the root, and loop until all of its parts have arrived at leaves."""
    body = Graph(graph.prefix + "loop", graph.constants)
    types = (np.int64, np.int64, float) * 2
    carried = [body.name() for _ in types]
    moving, arrived = tuple(carried[:3]), carried[3:]
    is_leaf = body.GatherElements(np.pad(tree.is_leaf, (0, len(steps) - tree.n_nodes)), moving[1])
    arrived = [body.Concat(*pair, axis=0) for pair in zip(arrived, _kept(body, moving, is_leaf), strict=True)]
    moving = _advance(body, steps, _kept(body, moving, body.Not(is_leaf)), cells, features)
    going_on = body.Greater(body.Size(moving[0]), 0)

    def declared(names: Any) -> list[Any]:
        return [_declared(name, dtype, None) for name, dtype in zip(names, types, strict=True)]

    inputs = [_declared(body.name(), np.int64), _declared(body.name(), bool), *declared(carried)]
    outputs = [_declared(going_on, bool), *declared([*moving, *arrived])]
    start = [graph.Range(0, graph.Squeeze(n_rows), 1), graph.Expand(0, n_rows), graph.Expand(1.0, n_rows)]
    results = [graph.name() for _ in types]
    loop = onnx.helper.make_graph(body.nodes, "step", inputs, outputs)
    graph.add("Loop", ["", True, *start, *(np.empty(0, dtype) for dtype in types[:3])], results, body=loop)
    return tuple(results[3:])


def _advance(graph: Graph, steps: list[LoopStep], walkers: Walkers, cells: str, features: list[Feature]) -> Walkers:
    """Take one step."""
    rows, at, shares = walkers

    def own(attribute: str) -> str:
        return str(graph.GatherElements([getattr(step, attribute) for step in steps], at))

    value = _tested_value(graph, steps, at, cells, graph.Mul(rows, len(features) + 1), len(features))
    is_gap = graph.IsNaN(value)
    following = graph.Where(graph.Greater(value, own("threshold")), own("high"), own("low"))
    stride = 1 + max(len(feature.categories) for feature in features)
    lookup = {n * stride + code: child for n, step in enumerate(steps) for code, child in step.by_category.items()}
    if lookup:
        code = graph.Where(graph.And(graph.Less(following, 0), graph.Not(is_gap)), value, 0.0)
        key = graph.Add(graph.Mul(at, stride), graph.Cast(code, to=_code(np.int64)))
        table = {"keys_int64s": list(lookup), "values_int64s": list(lookup.values()), "default_int64": NOWHERE}
        following = graph.Max(following, graph.LabelEncoder(key, domain="ai.onnx.ml", **table))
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
    """The step's sum, added term by term: a matrix product would round differently."""
    total = ""
    for rank in range(max(1, *(len(step.terms) for step in steps))):
        terms = [step.terms[rank] if rank < len(step.terms) else (zero_column, 1.0) for step in steps]
        places, coefficients = (graph.GatherElements(column, at) for column in zip(*terms, strict=True))
        term = graph.Mul(coefficients, graph.GatherElements(cells, graph.Add(row_starts, places)))
        total = graph.Add(total, term) if total else term
    return total


def _predict(graph: Graph, tree: Tree, arrived: Walkers, n_rows: str) -> list[Any]:
    """Add up each row's leaves. Returns the outputs' declarations."""
    rows, leaves, shares = arrived
    width = tree.values.shape[1]
    parts = graph.Mul(graph.Gather(tree.values, leaves), graph.Unsqueeze(shares, [1]))
    places = graph.Expand(graph.Unsqueeze(rows, [1]), graph.Shape(parts))
    zeros = graph.Expand(0.0, graph.Concat(n_rows, [width], axis=0))
    totals = graph.ScatterElements(zeros, places, parts, reduction="add")
    if tree.schema.classes is None:
        graph.add("Squeeze", [totals, [1]], ["prediction"])
        return [_declared("prediction", float, "N")]
    scale = 10.0**PROBABILITY_DECIMALS
    graph.add("Div", [graph.Round(graph.Mul(totals, scale)), scale], ["probabilities"])
    classes = list(as_one_type(tree.schema.classes, tree.schema.target).values())
    labels = np.array(classes, object if common_type(classes) is str else None)
    order, terms = tree.decision.order(width), tree.decision.terms(width)
    scores = _scores(graph, [terms[label] for label in order])
    graph.add("Gather", [labels[order], graph.ArgMax(scores, axis=1, keepdims=0)], ["prediction"])
    return [_declared("prediction", labels.dtype, "N"), _declared("probabilities", float, "N", width)]


def _scores(graph: Graph, terms: list[list[tuple[int, float]]]) -> str:
    """A column for each sum of probabilities, added term by term."""
    total = ""
    for column in itertools.zip_longest(*terms, fillvalue=(0, 0.0)):
        classes, factors = zip(*column, strict=True)
        term = graph.Mul(graph.Gather("probabilities", classes, axis=1), np.array(factors, float))
        total = graph.Add(total, term) if total else term
    return total


def _kept(graph: Graph, walkers: Walkers, mask: str) -> Walkers:
    places = graph.Squeeze(graph.NonZero(mask), [0])
    return tuple(graph.GatherElements(tensor, places) for tensor in walkers)


def _takes_text(feature: Feature) -> bool:
    return feature.kind == "category" and common_type(feature.categories) is not bool


def _code(dtype: Any) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _declared(name: str, dtype: Any, *shape: int | str | None) -> Any:
    return onnx.helper.make_tensor_value_info(name, _code(dtype), shape)

"""The whole graph: the inputs as a matrix, the tree operator, a loop for any row that stops short, and the outputs."""

import itertools
from typing import Any

import numpy as np

from hornbeam.annotations import Model
from hornbeam.errors import HornbeamError
from hornbeam.explain.notes import exposure_note
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.matching import warn_of_pandas_gaps
from hornbeam.export.onnx.ensemble import Ensemble, first_sums
from hornbeam.export.onnx.graph import ML, Graph, declared, onnx
from hornbeam.export.onnx.inputs import Inputs
from hornbeam.export.onnx.loop import blended_values
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.language import speaking
from hornbeam.tree.tree import PROBABILITY_DECIMALS, Tree

OPSETS = {"": 21, ML: 5}
IR_VERSION = 10
OUTPUTS = ("prediction", "probabilities")


def to_onnx(model: Model) -> bytes:
    """An ONNX model with an input of shape [N, 1] for each column that the tree uses.

    Numbers, booleans and dates (days since 1970) are doubles, with NaN for a gap. Categories are strings, with "" for
    a gap. The outputs are `prediction` and, for a classifier, `probabilities`.
    """
    order = BranchOrder(model)
    warn_of_pandas_gaps(order.features)
    for feature in order.inputs:
        if feature.name in ("", *OUTPUTS):
            raise HornbeamError(f"An ONNX input cannot be named {feature.name!r}. Rename that column and fit again.")
    prefix = "_"
    while any(feature.name.startswith(prefix) for feature in order.inputs):
        prefix += "_"
    tree, graph, inputs = order.tree, Graph(prefix), Inputs(order, first_sums(order))
    ports: list[tuple[Any, ...]] = [("prediction", float, "N")]
    if tree.is_classifier:
        ports = [("prediction", _classes(tree).dtype, "N"), ("probabilities", float, "N", len(tree.classes))]
    for result, (name, *_) in zip(_answers(graph, order, inputs, [port[1] for port in ports]), ports, strict=True):
        graph.add("Identity", [result], [name])
    outputs = [declared(*port) for port in ports]
    with speaking("en"):
        note = exposure_note(tree)
    whole = onnx.helper.make_graph(graph.nodes, "tree", inputs.declarations(), outputs, graph.constants, note)
    opsets = [onnx.helper.make_opsetid(*opset) for opset in OPSETS.items()]
    exported = onnx.helper.make_model(whole, opset_imports=opsets, ir_version=IR_VERSION, producer_name="hornbeam")
    return bytes(exported.SerializeToString())


def _answers(graph: Graph, order: BranchOrder, inputs: Inputs, dtypes: list[Any]) -> list[str]:
    tree, matrix, ensemble = order.tree, inputs.matrix(graph), Ensemble(order, inputs)
    all_arrive = tree.is_leaf[ensemble.ends].all()
    if all_arrive and not tree.is_classifier:
        return [graph.Squeeze(ensemble.write(graph, matrix, tree.values[:, 0]), [1])]
    nodes = graph.cast(graph.Squeeze(ensemble.write(graph, matrix, np.arange(tree.n_nodes)), [1]), np.int64)

    def stored(graph: Graph) -> list[str]:
        if not tree.is_classifier:
            return [graph.GatherElements(tree.values[:, 0], nodes)]
        return [graph.GatherElements(_classes(tree)[tree.labels], nodes), graph.Gather(tree.probabilities, nodes)]

    def blended(graph: Graph) -> list[str]:
        return _predicted(graph, tree, blended_values(graph, order, inputs, matrix, nodes))

    if all_arrive:
        return stored(graph)
    return graph.choose(graph.GatherElements(tree.is_leaf.astype(np.float32), nodes), [stored, blended], dtypes)


def _predicted(graph: Graph, tree: Tree, values: str) -> list[str]:
    if not tree.is_classifier:
        return [graph.Squeeze(values, [1])]
    scale, n_classes = 10.0**PROBABILITY_DECIMALS, len(tree.classes)
    probabilities = graph.Div(graph.Round(graph.Mul(values, scale)), scale)
    order, terms = tree.decision.order(n_classes), tree.decision.terms(n_classes)
    parts = []
    for column in itertools.zip_longest(*(terms[label] for label in order), fillvalue=(0, 0.0)):
        classes, factors = zip(*column, strict=True)
        parts.append(graph.Mul(graph.Gather(probabilities, classes, axis=1), np.array(factors, float)))
    return [graph.Gather(_classes(tree)[order], graph.ArgMax(graph.total(parts), axis=1, keepdims=0)), probabilities]


def _classes(tree: Tree) -> np.ndarray:
    classes = list(as_one_type(tree.schema.classes or (), tree.schema.target).values())
    return np.array(classes, object if common_type(classes) is str else None)

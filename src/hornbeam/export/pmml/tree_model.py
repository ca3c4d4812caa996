"""A tree as a PMML 4.4 TreeModel, where the first child whose predicate is true takes the row."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from hornbeam.annotations import Model
from hornbeam.data.new_names import Names, output_names
from hornbeam.data.schema import Feature, Value
from hornbeam.errors import warn
from hornbeam.explain.notes import exposure_note
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.matching import warn_of_pandas_gaps
from hornbeam.export.pmml.elements import DOUBLE, TEXT, element, xml_text
from hornbeam.export.pmml.fields import Fields, input_field
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.language import marked, speaking, tr
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, known_categories

NAMESPACE = "http://www.dmg.org/PMML-4_4"
DATA_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
# Evaluators recurse over nested nodes, so a deeper tree has its largest branches written as siblings.
MAX_NESTING = 50
FRACTIONAL_NOTE = marked(
    "PMML cannot split a row among branches, so a row whose tested value is missing or unknown gets no prediction. "
    "To score every row, fit with missing='learned', or export to SQL, Python or ONNX."
)


def to_pmml(model: Model) -> str:
    """A PMML 4.4 document with the outputs `prediction`, each class's probability and `leaf`.

    Plain numbers are doubles, and other inputs text, with dates as days since 1970. With `missing="fractional"`, a
    row that the model would split among branches gets no prediction; a warning and the document's header say so.
    """
    order = BranchOrder(model)
    warn_of_pandas_gaps(order.features)
    with speaking("en"):
        text = xml_text(PmmlWriter(order).root())
    if order.is_fractional:
        warn(tr(FRACTIONAL_NOTE))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class PmmlWriter:
    def __init__(self, order: BranchOrder) -> None:
        self.order, self.tree = order, order.tree
        schema = self.tree.schema
        self.names = Names(feature.name for feature in order.inputs)
        self.classes = list(as_one_type(schema.classes or (), schema.target).values())
        if order.is_fractional and common_type(self.classes) in (bool, int):
            # pypmml has no null of these types: "no prediction" would come out as false, or as the lowest integer.
            fits = all(label == float(label) for label in self.classes)
            self.classes = [float(label) if fits else str(label) for label in self.classes]
        self.target = self.names.new(schema.target or "target")
        self.fields = Fields(order, self.names)

    def root(self) -> Element:
        nodes = self._node(0, element("True"))
        fields = list(map(input_field, self.order.inputs))
        target_kind = TEXT | {"dataType": DATA_TYPES[common_type(self.classes)]} if self.classes else DOUBLE
        values = [element("Value", value=label) for label in self.classes]
        fields.append(element("DataField", *values, name=self.target, **target_kind))
        texts = FRACTIONAL_NOTE * self.order.is_fractional, exposure_note(self.tree)
        notes = [element("Annotation", text=text) for text in texts if text]
        model = element(
            "TreeModel",
            element("MiningSchema", *self._mining_fields()),
            element("Output", *self._outputs(target_kind)),
            element("LocalTransformations", *self.fields.derived),
            nodes,
            functionName="classification" if self.classes else "regression",
            missingValueStrategy="none",
            noTrueChildStrategy="returnNullPrediction",
        )
        header = element("Header", element("Application", name="hornbeam"), *notes)
        dictionary = element("DataDictionary", *fields, numberOfFields=len(fields))
        return element("PMML", header, dictionary, model, xmlns=NAMESPACE, version="4.4")

    def _mining_fields(self) -> Iterator[Element]:
        for feature in self.order.inputs:
            yield element("MiningField", name=feature.name, invalidValueTreatment="returnInvalid")
        yield element("MiningField", name=self.target, usageType="target")

    def _outputs(self, target_kind: dict[str, Any]) -> Iterator[Element]:
        prediction, *probabilities, leaf = map(self.names.new, output_names(self.tree.schema))
        yield element("OutputField", name=prediction, feature="predictedValue", **target_kind)
        for k in self.tree.class_order:
            yield element("OutputField", name=probabilities[k], feature="probability", value=self.classes[k], **DOUBLE)
        yield element("OutputField", name=leaf, feature="entityId", **TEXT)

    def _node(self, node: int, predicate: Element) -> Element:
        tree = self.tree
        score = self.classes[tree.labels[node]] if self.classes else tree.values.item(node, 0)
        made = element("Node", predicate, id=node, score=score, recordCount=tree.weight.item(node))
        for k, label in enumerate(self.classes):
            count, share = tree.stats.item(node, k), tree.shown_values.item(node, k)
            made.append(element("ScoreDistribution", value=label, recordCount=count, probability=share))
        made.extend(list(self._children(node)))
        return made

    def _children(self, node: int) -> Iterator[Element]:
        conditions = self.order.conditions
        if self.tree.depth <= MAX_NESTING:
            yield from (self._node(child, self._takes(conditions[child])) for child in self.order.children[node])
            return
        for siblings, largest in self.order.spine(node):
            if any(0 < conditions[child].missing_share < 1 for child in (*siblings, largest)):
                # A node without a true child gives no prediction.
                undecided = _joined("and", list(map(self._undecided, conditions[largest].tests)))
                dead_end = element("Node", element("False"), id=f"{largest} undecided, end")
                yield element("Node", undecided, dead_end, id=f"{largest} undecided")
            yield from (self._node(child, self._takes(conditions[child])) for child in siblings)
            if not self.order.children[largest]:
                yield self._node(largest, element("True"))

    def _takes(self, condition: Condition) -> Element:
        """PMML's own "surrogate" operator cannot pass on a category that is valid but absent from the node."""
        if condition.missing_share != condition.unlisted_share:
            test = condition.test
            apart = self._simple(test, "isMissing") if condition.missing_share else self._unlisted(test)
            return _joined("or", [self._holds(test), apart])
        otherwise = element("True" if condition.missing_share == 1 else "False")
        for test in reversed(condition.tests):
            otherwise = _joined("or", [self._holds(test), _joined("and", [self._undecided(test), otherwise])])
        return otherwise

    def _holds(self, test: Test) -> Element:
        if isinstance(test, Membership):
            return self._among(test.feature, test.accepted, True)
        if isinstance(test, Comparison):
            return _joined("and", [self._bound(test, sign, threshold) for sign, threshold in test.bounds])
        if test.present and test.feature.kind == "category":
            return self._among(test.feature, test.feature.categories, True)
        return self._simple(test, "isNotMissing") if test.present else element("False")

    def _bound(self, test: Comparison, sign: str, threshold: float) -> Element:
        if threshold == -math.inf:  # which evaluators spell in different ways
            return self._simple(test, "greaterOrEqual" if sign == ">" else "lessThan", value=-sys.float_info.max)
        return self._simple(test, "greaterThan" if sign == ">" else "lessOrEqual", value=threshold)

    def _undecided(self, test: Test) -> Element:
        if test.feature.kind != "category":
            return self._simple(test, "isMissing")
        outside = self._among(test.feature, known_categories(test), False)
        return _joined("or", [self._simple(test, "isMissing"), outside])

    def _unlisted(self, test: Test) -> Element:
        outside = self._among(test.feature, known_categories(test), False)
        return _joined("and", [self._simple(test, "isNotMissing"), outside])

    def _simple(self, test: Test, operator: str, **value: float) -> Element:
        return element("SimplePredicate", field=self.fields.tested(test), operator=operator, **value)

    def _among(self, feature: Feature, categories: Sequence[Value], inside: bool) -> Element:
        field, values = self.fields.read[feature.name], [self.fields.labels[feature.name][each] for each in categories]
        if not values:
            return element("False" if inside else "True")
        if len(values) == 1:
            return element("SimplePredicate", field=field, operator="equal" if inside else "notEqual", value=values[0])
        array = element("Array", text=" ".join(f'"{value}"' for value in values), type="string", n=len(values))
        return element("SimpleSetPredicate", array, field=field, booleanOperator="isIn" if inside else "isNotIn")


def _joined(operator: str, predicates: list[Element]) -> Element:
    """The predicates joined by "and" or "or", less any constants."""
    neutral, decisive = ("True", "False") if operator == "and" else ("False", "True")
    kept = [predicate for predicate in predicates if predicate.tag != neutral]
    if not kept or any(predicate.tag == decisive for predicate in kept):
        return element(decisive if kept else neutral)
    return kept[0] if len(kept) == 1 else element("CompoundPredicate", *kept, booleanOperator=operator)

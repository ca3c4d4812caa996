"""A tree as a PMML 4.4 TreeModel, where the first child whose predicate is true takes the row."""

import math
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from hornbeam.data.schema import Feature, Value
from hornbeam.errors import HornbeamError
from hornbeam.explain.notes import exposure_note
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.new_names import Names, output_names
from hornbeam.export.value_types import as_one_type, common_type
from hornbeam.tree.conditions import Comparison, Condition, Membership, Terms, Test, is_oblique, known_categories

NAMESPACE = "http://www.dmg.org/PMML-4_4"
DATA_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
DOUBLE: dict[str, Any] = {"optype": "continuous", "dataType": "double"}
TEXT: dict[str, Any] = {"optype": "categorical", "dataType": "string"}
# Evaluators recurse over nested nodes, so a deeper tree has its largest branches written as siblings.
MAX_NESTING = 50
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Evaluators disagree on escapes and white space inside an Array.
PLAIN_ENTRY = re.compile(r'[^\s"\\]+( [^\s"\\]+)*')
FRACTIONAL_NOTE = (
    "PMML cannot split a row among branches, so a row whose tested value is missing or unknown gets no prediction. "
    "To score every row, fit with missing='learned', or export to SQL, Python or ONNX."
)


def to_pmml(model: Any) -> str:
    """A PMML 4.4 document with the outputs `prediction`, each class's probability and `leaf`.

    Dates are days since 1970. With `missing="fractional"`, a row that the model would split among branches gets no
    prediction; a warning and the document's header say so.
    """
    order = BranchOrder(model)
    root = Document(order).root()
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    if order.is_fractional:
        warnings.warn(FRACTIONAL_NOTE, stacklevel=2)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class Document:
    def __init__(self, order: BranchOrder) -> None:
        self.order, self.tree = order, order.tree
        schema = self.tree.schema
        self.names = Names(feature.name for feature in order.inputs)
        self.spellings = {feature.name: _spellings(feature) for feature in order.inputs}
        self.classes = list(as_one_type(schema.classes or (), schema.target).values())
        if order.is_fractional and common_type(self.classes) in (bool, int):
            # pypmml has no null of these types: "no prediction" would come out as false, or as the lowest integer.
            fits = all(label == float(label) for label in self.classes)
            self.classes = [float(label) if fits else str(label) for label in self.classes]
        self.target = self.names.new(schema.target or "target")
        self.sums: dict[Terms, str] = {}

    def root(self) -> Element:
        nodes = self._node(0, _element("True"))
        fields = [_input_field(feature, self.spellings[feature.name]) for feature in self.order.inputs]
        target_kind = TEXT | {"dataType": DATA_TYPES[common_type(self.classes)]} if self.classes else DOUBLE
        fields.append(_data_field(self.target, self.classes, target_kind))
        texts = FRACTIONAL_NOTE * self.order.is_fractional, exposure_note(self.tree)
        notes = [_element("Annotation", text=text) for text in texts if text]
        model = _element(
            "TreeModel",
            _element("MiningSchema", *self._mining_fields()),
            _element("Output", *self._outputs(target_kind)),
            *([_element("LocalTransformations", *map(_derived_field, self.sums.items()))] if self.sums else []),
            nodes,
            functionName="classification" if self.classes else "regression",
            missingValueStrategy="none",
            noTrueChildStrategy="returnNullPrediction",
        )
        header = _element("Header", _element("Application", name="hornbeam"), *notes)
        dictionary = _element("DataDictionary", *fields, numberOfFields=len(fields))
        return _element("PMML", header, dictionary, model, xmlns=NAMESPACE, version="4.4")

    def _mining_fields(self) -> Iterator[Element]:
        for feature in self.order.inputs:
            yield _element("MiningField", name=feature.name, invalidValueTreatment="asMissing")
        yield _element("MiningField", name=self.target, usageType="target")

    def _outputs(self, target_kind: dict[str, Any]) -> Iterator[Element]:
        prediction, *probabilities, leaf = map(self.names.new, output_names(self.tree.schema))
        yield _element("OutputField", name=prediction, feature="predictedValue", **target_kind)
        for name, label in zip(probabilities, self.classes, strict=True):
            yield _element("OutputField", name=name, feature="probability", value=label, **DOUBLE)
        yield _element("OutputField", name=leaf, feature="entityId", **TEXT)

    def _node(self, node: int, predicate: Element) -> Element:
        tree = self.tree
        score = self.classes[tree.labels[node]] if self.classes else tree.values.item(node, 0)
        element = _element("Node", predicate, id=node, score=score, recordCount=tree.weight.item(node))
        for k, label in enumerate(self.classes):
            count, share = tree.stats.item(node, k), tree.shown_values.item(node, k)
            element.append(_element("ScoreDistribution", value=label, recordCount=count, probability=share))
        element.extend(list(self._children(node)))
        return element

    def _children(self, node: int) -> Iterator[Element]:
        conditions = self.order.conditions
        if self.tree.depth <= MAX_NESTING:
            yield from (self._node(child, self._takes(conditions[child])) for child in self.order.children[node])
            return
        for siblings, largest in self.order.spine(node):
            if any(0 < conditions[child].missing_share < 1 for child in (*siblings, largest)):
                # A node without a true child gives no prediction.
                undecided = _joined("and", list(map(self._undecided, conditions[largest].tests)))
                yield _element("Node", undecided, _element("Node", _element("False")))
            yield from (self._node(child, self._takes(conditions[child])) for child in siblings)
            if not self.order.children[largest]:
                yield self._node(largest, _element("True"))

    def _takes(self, condition: Condition) -> Element:
        """PMML's own "surrogate" operator cannot pass on a category that is valid but absent from the node."""
        if condition.missing_share != condition.unlisted_share:
            test = condition.test
            apart = self._simple(test, "isMissing") if condition.missing_share else self._unlisted(test)
            return _joined("or", [self._holds(test), apart])
        otherwise = _element("True" if condition.missing_share == 1 else "False")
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
        return self._simple(test, "isNotMissing") if test.present else _element("False")

    def _bound(self, test: Comparison, sign: str, threshold: float) -> Element:
        if threshold == -math.inf:  # which evaluators spell in different ways
            return self._simple(test, "greaterOrEqual" if sign == ">" else "lessThan", value=-sys.float_info.max)
        return self._simple(test, "greaterThan" if sign == ">" else "lessOrEqual", value=threshold)

    def _undecided(self, test: Test) -> Element:
        if test.feature.kind != "category":
            return self._simple(test, "isMissing")
        return _joined(
            "or", [self._simple(test, "isMissing"), self._among(test.feature, known_categories(test), False)]
        )

    def _unlisted(self, test: Test) -> Element:
        outside = self._among(test.feature, known_categories(test), False)
        return _joined("and", [self._simple(test, "isNotMissing"), outside])

    def _simple(self, test: Test, operator: str, **value: float) -> Element:
        name = test.feature.name
        if is_oblique(test):
            if test.terms not in self.sums:
                self.sums[test.terms] = self.names.new(f"sum {len(self.sums) + 1}")
            name = self.sums[test.terms]
        return _element("SimplePredicate", field=name, operator=operator, **value)

    def _among(self, feature: Feature, categories: Sequence[Value], inside: bool) -> Element:
        values = [value for category in categories for value in self.spellings[feature.name][category]]
        if len(values) > 2 and all(isinstance(value, str) and PLAIN_ENTRY.fullmatch(value) for value in values):
            array = _element("Array", text=" ".join(f'"{value}"' for value in values), type="string", n=len(values))
            operator = "isIn" if inside else "isNotIn"
            return _element("SimpleSetPredicate", array, field=feature.name, booleanOperator=operator)
        operator = "equal" if inside else "notEqual"
        each = [_element("SimplePredicate", field=feature.name, operator=operator, value=value) for value in values]
        return _joined("or" if inside else "and", each)


def _spellings(feature: Feature) -> dict[Value, list[Value]]:
    """What each category may arrive as: doubles or text, since pypmml reads a gap in other types as 0 or false."""
    typed = as_one_type(feature.categories, feature.name)
    if common_type(feature.categories) is bool:
        return {value: [str(value).lower(), str(value), str(int(value)), str(float(value))] for value in typed}
    as_text = any(isinstance(value, int) and abs(value) >= 2**53 for value in typed.values())
    return {category: [str(value) if as_text else value] for category, value in typed.items()}


def _input_field(feature: Feature, spellings: dict[Value, list[Value]]) -> Element:
    """It lists no categories, or evaluators would take an unseen one for invalid, and so for a gap."""
    is_text = any(isinstance(listed[0], str) for listed in spellings.values())
    # pypmml matches numbers only in a continuous field.
    kind = TEXT if is_text or (feature.kind == "category" and not spellings) else DOUBLE
    shown = {"displayName": f"{feature.name} (days since 1970)"} if feature.kind == "date" else {}
    return _data_field(feature.name, (), kind | shown)


def _data_field(name: str, values: Sequence[Value], kind: dict[str, Any]) -> Element:
    return _element("DataField", *(_element("Value", value=value) for value in values), name=name, **kind)


def _derived_field(named_sum: tuple[Terms, str]) -> Element:
    terms, name = named_sum
    total, *others = (
        _element(
            "Apply",
            _element("Constant", text=repr(coefficient), dataType="double"),
            _element("FieldRef", field=feature.name),
            function="*",
        )
        for feature, coefficient in terms
    )
    for term in others:
        total = _element("Apply", total, term, function="+", invalidValueTreatment="asMissing")
    return _element("DerivedField", total, name=name, **DOUBLE)


def _joined(operator: str, predicates: list[Element]) -> Element:
    """The predicates joined by "and" or "or", less any constants."""
    neutral, decisive = ("True", "False") if operator == "and" else ("False", "True")
    kept = [predicate for predicate in predicates if predicate.tag != neutral]
    if not kept or any(predicate.tag == decisive for predicate in kept):
        return _element(decisive if kept else neutral)
    return kept[0] if len(kept) == 1 else _element("CompoundPredicate", *kept, booleanOperator=operator)


def _element(tag: str, *children: Element, text: Any = None, **attributes: Any) -> Element:
    element = Element(tag, {name: _text(value) for name, value in attributes.items()})
    element.text = text
    element.extend(children)
    return element


def _text(value: Value) -> str:
    if isinstance(value, str) and NOT_XML.search(value):
        raise HornbeamError(f"XML cannot hold the control code in {value!r}. Correct that text and fit again.")
    return str(value).lower() if isinstance(value, bool) else str(value)

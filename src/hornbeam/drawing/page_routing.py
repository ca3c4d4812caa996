"""The tree as the page's routing.js takes it: each branch's tests, and how to read a typed value."""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Any

from hornbeam.data.schema import Feature
from hornbeam.data.spelling.labels import GAP, LabelTable
from hornbeam.data.spelling.regexes import NumberText
from hornbeam.data.wording import category_text, number_text, printable
from hornbeam.drawing import captions
from hornbeam.tree.condition_text import question_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, is_oblique
from hornbeam.tree.tree import Tree

MAX_CATEGORIES_SHOWN = 8
EXAMPLE_MOMENT = dt.datetime(2024, 3, 31, 14, 5, tzinfo=dt.UTC)


def routing_data(tree: Tree, conditions: Mapping[int, Condition]) -> dict[str, Any]:
    """All that routing.js needs to predict as the tree does."""
    features = tree.schema.features
    codes = {features[j].name: {c: code for code, c in enumerate(features[j].categories)} for j in tree.used_features}
    asked_first = tree.routes.splits["feature"][~tree.is_leaf].tolist() + sorted(tree.used_features)
    used = [features[j] for j in dict.fromkeys(asked_first) if j in tree.used_features]
    places = {feature.name: place for place, feature in enumerate(used)}

    def test_data(test: Test) -> dict[str, Any]:
        terms = [(places[feature.name], coefficient) for feature, coefficient in test.terms]
        data: dict[str, Any] = {"text": question_text(test, MAX_CATEGORIES_SHOWN), "terms": terms}
        if isinstance(test, Comparison):
            # JSON has no infinity, and JavaScript compares this word as the number.
            return data | {"bounds": {sign: "-Infinity" if end == -math.inf else end for sign, end in test.bounds}}
        if isinstance(test, Membership):
            return data | {"accepted": [codes[test.feature.name][c] for c in test.accepted]}
        return data | {"present": test.present}

    def node_data(node: int, condition: Condition | None) -> dict[str, Any]:
        data: dict[str, Any] = {"children": list(tree.children(node))}
        if condition:
            data["tests"] = list(map(test_data, condition.tests))
            data |= {"missingShare": condition.missing_share, "unlistedShare": condition.unlisted_share}
        if not data["children"]:
            values = [(k, tree.values.item(node, k)) for k in tree.values[node].nonzero()[0].tolist()]
            data |= {"values": values, "prediction": captions.prediction(tree, node)}
        return data

    first_cuts = {  # from the last node up, so that the highest stays
        test.feature.name: test.high
        for test in (conditions[node].test for node in range(tree.n_nodes - 1, 0, -1))
        if isinstance(test, Comparison) and test.high not in (None, -math.inf) and not is_oblique(test)
    }
    n_classes = len(tree.schema.classes or ())
    return {
        "target": printable(tree.schema.target),
        "classes": tree.schema.classes and list(map(category_text, tree.schema.classes)),
        "classOrder": tree.class_order,
        "event": tree.event,
        "decision": {"order": tree.decision.order(n_classes), "terms": tree.decision.terms(n_classes)},
        "scale": tree.scale,
        "features": [_field(feature, first_cuts.get(feature.name)) for feature in used],
        "nodes": [node_data(node, conditions.get(node)) for node in range(tree.n_nodes)],
    }


def _field(feature: Feature, cut: float | None) -> dict[str, Any]:
    """How the form reads a column, and an example of what to type: a `cut` of it, if that needs no marks."""
    spelling, text = feature.spelling, NumberText(feature.spelling)
    data = {"name": printable(feature.name), "kind": feature.kind}
    if feature.kind == "category":
        gap = LabelTable(feature).gap
        return data | {"categories": list(map(category_text, feature.categories)), "gap": None if gap == GAP else gap}
    if feature.kind == "date":
        example = EXAMPLE_MOMENT.strftime(spelling.formats[0] if spelling.formats else "%Y-%m-%d")
        return data | {"gaps": text.gap_words, "formats": spelling.formats, "example": example}
    digits = f"1{''.join(spelling.thousands[:1])}234{spelling.decimal}5"
    example = f"12{spelling.decimal}5%" if spelling.unit == "%" else spelling.unit + digits
    if cut is not None and not (spelling.unit or spelling.thousands):
        example = number_text(cut).replace(".", spelling.decimal)
    reading = {"pattern": text.pattern, "noise": text.noise, "decimal": spelling.decimal}
    return data | reading | {"gaps": [*text.gap_words, *text.gap_numbers], "example": example}

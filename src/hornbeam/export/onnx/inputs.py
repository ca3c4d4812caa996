"""From the graph's inputs to a matrix of doubles, in which a category is the number of its group."""

import json
import math
from typing import Any

import numpy as np

from hornbeam.data.schema import Feature, Value
from hornbeam.data.spelling.labels import AMBIGUOUS, GAP, UNLISTED
from hornbeam.data.spelling.regexes import NumberText
from hornbeam.data.wording import printable
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.matching import ANY_NUMBER, HUGE_NUMBER, PARSED_NUMBER, PRINTED_FLOAT, Matcher
from hornbeam.export.onnx.graph import ML, Graph, declared
from hornbeam.export.value_types import common_type
from hornbeam.tree.conditions import Terms

# What a column of categories holds besides groups. A pending cell is not in the table, and needs a closer look.
PENDING, MISSING, UNSEEN, FIRST_GROUP = 0.0, 1.0, 2.0, 3.0
UNCLEAR = -1.0
NAMED_GAP = "<missing>"


class CategoryPort:
    def __init__(self, order: BranchOrder, feature: Feature) -> None:
        self.name, self.matcher = feature.name, Matcher(order, feature)
        self.labels = self.matcher.labels
        self.takes_text = common_type(feature.categories) is not bool
        numbers = {leader: FIRST_GROUP + rank for rank, leader in enumerate(dict.fromkeys(self.matcher.leaders))}
        groups = [numbers[leader] for leader in self.matcher.leaders]
        self.groups: dict[Value, float] = dict(zip(feature.categories, groups, strict=True))
        self._by_code = dict(enumerate(groups)) | {GAP: MISSING, UNLISTED: UNSEEN, AMBIGUOUS: UNCLEAR}
        self.gap_text = ""  # a tensor of strings has no null
        while self.labels.code(self.gap_text) not in (self.labels.gap, UNLISTED):
            self.gap_text = f"<{self.gap_text}>" if self.gap_text else NAMED_GAP

    def looked_up(self, graph: Graph) -> str:
        """The groups of the texts that training held, and of their likeliest respellings."""
        if not self.takes_text:
            found = self._by_number(graph, self.name)
            return graph.Where(graph.IsNaN(self.name), self._by_code[self.labels.gap], found)
        texts = [form for text in self.labels.texts for form in (text, text.lower(), text.upper(), text.title())]
        codes = {text: self.labels.code(text) for text in dict.fromkeys(texts)} | {self.gap_text: self.labels.gap}
        if self.labels.code(NAMED_GAP) == UNLISTED:
            codes[NAMED_GAP] = self.labels.gap
        printed = {repr(number): self.labels.code(number) for number in self.labels.by_number}
        codes = {text: code for text, code in printed.items() if code == self.labels.code(text)} | codes
        table = {text: self._by_code[code] for text, code in codes.items() if code not in (AMBIGUOUS, UNLISTED)}
        values = {"values_tensor": np.array(list(table.values())), "default_tensor": np.array([PENDING])}
        return graph.LabelEncoder(self.name, domain=ML, keys_strings=list(table), **values)

    def settled(self, graph: Graph, column: str) -> str:
        """The column with no pending cell."""

        def match_pending(graph: Graph) -> list[str]:
            rows = graph.Transpose(graph.NonZero(graph.Equal(graph.Squeeze(column, [1]), PENDING)))
            return [graph.ScatterElements(column, rows, self._matched(graph, graph.GatherElements(self.name, rows)))]

        return graph.choose(column, [lambda graph: [graph.Identity(column)], match_pending], [float])[0]

    def _matched(self, graph: Graph, texts: str) -> str:
        def matching(pattern: str) -> str:
            return graph.RegexFullMatch(texts, pattern=pattern)

        found: Any = UNSEEN
        if self.labels.by_number:
            is_number = graph.And(matching(ANY_NUMBER), graph.Not(matching(HUGE_NUMBER)))
            is_parsed = graph.And(is_number, matching(PARSED_NUMBER))
            found = self._by_number(graph, graph.cast(graph.Where(is_parsed, texts, np.array("NaN", object)), float))
            is_new = graph.And(graph.Equal(found, UNCLEAR), graph.Not(matching(PRINTED_FLOAT)))
            found = graph.Where(graph.Xor(is_number, is_parsed), UNCLEAR, graph.Where(is_new, UNSEEN, found))
        for pattern, code in self.matcher.regexes():
            found = graph.Where(matching(pattern), self._by_code[code], found)
        complaint = f"Column {printable(self.name)!r} holds a text that could be several of its categories"
        return graph.refusing(found, graph.Equal(found, UNCLEAR), complaint)

    def _by_number(self, graph: Graph, numbers: str) -> str:
        table = self.labels.by_number
        keys, values = np.array(list(table), float), np.array([self._by_code[code] for code in table.values()])
        return graph.LabelEncoder(
            numbers, domain=ML, keys_tensor=keys, values_tensor=values, default_tensor=np.array([UNSEEN])
        )


class Inputs:
    """The matrix has a column for each input, and then one for each of `sums`."""

    def __init__(self, order: BranchOrder, sums: list[Terms]) -> None:
        self.features, self.sums = order.inputs, sums
        self.categories = {each.name: CategoryPort(order, each) for each in self.features if each.kind == "category"}
        self.places = {feature.name: place for place, feature in enumerate(self.features)}
        self._texts = {name: each for name, each in self.categories.items() if each.takes_text}

    def declarations(self) -> list[Any]:
        ports = [declared(name, object if name in self._texts else float, "N", 1) for name in self.places]
        for port in ports:
            gap = json.dumps(self._texts[port.name].gap_text) if port.name in self._texts else "NaN"
            port.doc_string = f"A gap is {gap}"
        return ports

    def matrix(self, graph: Graph) -> str:
        columns = {feature.name: self._column(graph, feature) for feature in self.features}
        sums = [graph.total([graph.Mul(columns[each.name], factor) for each, factor in terms]) for terms in self.sums]
        if not self._texts:
            return graph.Concat(*columns.values(), *sums, axis=1)

        def as_found(graph: Graph) -> list[str]:
            return [graph.Concat(*columns.values(), *sums, axis=1)]

        def as_settled(graph: Graph) -> list[str]:
            settled = {name: each.settled(graph, columns[name]) for name, each in self._texts.items()}
            return [graph.Concat(*(columns | settled).values(), *sums, axis=1)]

        looked_up = graph.Concat(*(columns[name] for name in self._texts), axis=0)
        return graph.choose(looked_up, [as_found, as_settled], [float])[0]

    def _column(self, graph: Graph, feature: Feature) -> str:
        if feature.kind == "category":
            return self.categories[feature.name].looked_up(graph)
        column = feature.name
        if feature.kind == "date":
            return column
        for gap in NumberText(feature.spelling).gap_numbers:
            column = graph.Where(graph.Equal(column, gap), math.nan, column)
        if feature.spelling.whole:
            complaint = f"Column {printable(feature.name)!r} holds a fraction, but in training 1.234 stood for 1234"
            column = graph.refusing(column, graph.Less(graph.Floor(column), column), complaint)
        return column

"""One node, as a person chooses its split: the competing splits, and what any cuts or groups would do."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from msgspec import structs

from hornbeam.data.ordering import place_of
from hornbeam.data.schema import PLAIN, Feature, Value
from hornbeam.data.spelling.numbers import read_numbers
from hornbeam.data.wording import category_text, printable, rows_text, share_text, threshold_text
from hornbeam.drawing import captions
from hornbeam.drawing.colours import Palette
from hornbeam.drawing.distributions import NodeCounts, histogram_of
from hornbeam.drawing.marks import chart_width, histogram_chart
from hornbeam.drawing.page_routing import MAX_CATEGORIES_SHOWN
from hornbeam.drawing.page_tables import distinguishing_formatter, ranked, shortened
from hornbeam.edit.editor import Editor
from hornbeam.edit.requested_splits import cut_value
from hornbeam.errors import HornbeamError
from hornbeam.explain.candidates import ByValue
from hornbeam.explain.competing_splits import CompetingSplits, competitor_columns, own_feature
from hornbeam.explain.frames import heading
from hornbeam.explain.splits import competing_at
from hornbeam.explain.text import class_text
from hornbeam.language import tr
from hornbeam.objectives.base.objective import Summary
from hornbeam.tree.arrays import LEAF
from hornbeam.tree.condition_text import question_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, branch_conditions, split_tests
from hornbeam.tree.model_file.soundness import MAX_DAYS
from hornbeam.tree.reach import rows_at
from hornbeam.workbench.snapshots import Snapshot

MAX_CHARTS = 12
MAX_RATES = 6  # of a competing split's branches
MAX_LINES = 100  # of categories. The rarest share the last
MAX_CUTS = 100
CHART_WIDTH = 220
SLIDER_STOPS = 200

GroupNumber = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


class Proposal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A split as the page sends it. With no cuts, groups or gaps, it is the node's own or else the feature's best."""

    feature: str
    cuts: Annotated[tuple[float | str, ...], msgspec.Meta(max_length=MAX_CUTS)] = ()  # numbers, or as typed
    groups: tuple[GroupNumber, ...] = ()  # for each line of categories
    gaps: GroupNumber | None = None  # their group. Beside cuts, any number gives them their own branch


class NodeStudy:
    def __init__(self, snapshot: Snapshot, node: int) -> None:
        self.snapshot, self.node = snapshot, node
        editor = Editor.of(snapshot.edited, snapshot.start.training)
        self.tree, self._sample, self._usable = editor.tree, editor.sample, sorted(editor.usable_at(node))
        ((_, self.rows),) = rows_at(self.tree, self._sample, [node])
        self._palette = Palette(self.tree, np.flatnonzero(self.tree.is_leaf).tolist())
        self._label = self._palette.leading_class(node)

    @cached_property
    def _competing(self) -> CompetingSplits:
        return competing_at(self.tree, self._sample, [(self.node, self.rows)])[0]

    def best_feature(self) -> str:
        """The algorithm's choice or, if its limits allow none, the feature that does most without them."""
        found, scores = self._competing.found, self._competing.scores
        able = [j for j in self._usable if found.splits["kind"][j] != LEAF]
        if not able:
            raise HornbeamError(f"No column can split node {self.node}.")
        best = max(
            able, key=lambda j: (j == found.best, not found.obstacles[j], scores.decrease[j] / (scores.unit[j] or 1))
        )
        return self.tree.schema.names[best]

    def description(self) -> dict[str, Any]:
        """What the node's panel offers."""
        parent, conditions = self.tree.nodes["parent"].item(self.node), branch_conditions(self.snapshot.tree)
        siblings = [node for node in self.tree.children(parent) if node != self.node] if self.node else []
        return {
            "competitors": self.competitors(),
            "hasChoicesBelow": self.snapshot.has_choices_below(self.node),
            "parent": parent,
            "siblings": [(node, question_text(conditions[node].test, MAX_CATEGORIES_SHOWN)) for node in siblings],
        }

    def competitors(self) -> list[dict[str, Any]]:
        """Each feature's split: the node's own first, and then the others by their scores."""
        found, columns = self._competing.found, competitor_columns(self._competing, set(self._usable))
        order, scores, lines = ranked(columns), columns["score"], []
        score_text = distinguishing_formatter(scores[order[:MAX_CHARTS]])
        if self.tree.is_leaf[self.node] and found.best in self._usable and not found.stop:
            # It would say that the split was cut back, though this leaf may never have been grown.
            columns["note"][self._usable.index(found.best)] = ""
        for rank, row in enumerate(order):
            is_own = bool(columns["chosen"][row])
            line = {
                "name": printable(columns["feature"][row]),
                "split": shortened(columns["split"][row]),
                "score": "" if math.isnan(scores[row]) else score_text(scores[row]),
                "note": columns["note"][row],
                "isOwn": is_own,
                "feature": None,
            }
            can_be_taken = row < len(self._usable) and columns["split"][row]  # a last row may be a sum of columns
            lines.append(line | self._offer(self._usable[row], is_own, rank < MAX_CHARTS) if can_be_taken else line)
        return lines

    def _offer(self, j: int, is_own: bool, has_chart: bool) -> dict[str, Any]:
        competing, features = self._competing, self.tree.schema.features
        entry = len(features) if is_own else j
        chart = self._chart(j, split_tests(features, competing.splits[entry], competing.items)) if has_chart else ""
        return {"feature": features[j].name, "rates": self._rates(competing.branches.of(entry)), "chart": chart}

    def at(self, proposal: Proposal) -> list[Any] | None:
        """The proposal as `split_node` takes it."""
        j = place_of(proposal.feature, self.tree.schema.names, "feature")
        feature = self.tree.schema.features[j]
        if feature.kind != "category":
            return [self._cut(feature, cut) for cut in proposal.cuts] + [None] * bool(proposal.gaps) or None
        if not (proposal.groups or proposal.gaps):
            return None
        lines, groups = self._lines(j)[0], dict[int, list[Value | None]]()
        if len(proposal.groups) != len(lines):
            raise HornbeamError(f"{feature.name!r} needs a group for each of its {len(lines)} lines.")
        for number, codes in zip(proposal.groups, lines, strict=True):
            groups.setdefault(number, []).extend(feature.categories[code] for code in codes)
        if proposal.gaps:
            groups.setdefault(proposal.gaps, []).append(None)
        return [groups[number] for number in sorted(groups)]

    def trial(self, proposal: Proposal) -> dict[str, Any]:
        """The branches that a split would have, and the cuts or groups by which to change it. No step is taken."""
        j, at = place_of(proposal.feature, self.tree.schema.names, "feature"), self.at(proposal)
        is_own = at is None and own_feature(self._competing) == j
        snapshot = self.snapshot if is_own else self.snapshot.split(self.node, proposal.feature, at, regrow=False)
        tree, feature = snapshot.tree, self.tree.schema.features[j]
        conditions = list(map(branch_conditions(tree).__getitem__, tree.children(self.node)))
        tests = [condition.test for condition in conditions]
        controls = self._groups(j, tests) if feature.kind == "category" else self._cuts(j, tests)
        gaps = tree.nodes["missing_branch"].item(self.node)
        is_apart = gaps > len(controls.get("cuts", ())) or feature.kind == "category"
        has_gaps = bool(np.isnan(self.rows.table.columns[j]).any())
        return controls | {
            "hasGaps": has_gaps,
            "gaps": gaps + 1 if has_gaps and gaps >= 0 and is_apart else None,
            "chart": self._chart(j, tests),
            "figure": self._figure_name(),
            "branches": self._branches(snapshot, conditions),
        }

    def _branches(self, snapshot: Snapshot, conditions: list[Condition]) -> list[list[str]]:
        """Each one's answer, its training rows and their figure, and those of any held-out rows."""
        tree, children = snapshot.tree, list(snapshot.tree.children(self.node))
        counts = [NodeCounts(tree.rows[children], tree.summary.take(children))]
        if sample := snapshot.sample(snapshot.start.held_out):
            counts.append(NodeCounts.of(tree, sample, children))
        columns = [texts for own in counts for texts in (map(rows_text, own.rows.tolist()), self._texts(own.summary))]
        return [list(line) for line in zip(map(_answer, conditions), *columns, strict=True)]

    def _cuts(self, j: int, tests: Sequence[Test]) -> dict[str, Any]:
        feature = self.tree.schema.features[j]
        cuts = [test.high for test in tests if isinstance(test, Comparison) and test.high is not None]
        stops = _stops(np.asarray(self.rows.table.columns[j], float), feature.kind == "date")
        decimal = self.snapshot.start.spellings.get(feature.name, PLAIN).decimal if feature.kind == "number" else "."
        pairs = ([(cut, threshold_text(feature, cut).replace(".", decimal)) for cut in own] for own in (cuts, stops))
        return dict(zip(("cuts", "stops"), pairs, strict=True))

    def _cut(self, feature: Feature, cut: float | str) -> float | str:
        """Text is read as the file writes its column, though people part thousands where their files do not."""
        feature = structs.replace(feature, spelling=self.snapshot.start.spellings.get(feature.name, PLAIN))
        if feature.kind == "number" and isinstance(cut, str):
            with suppress(HornbeamError):
                cut = read_numbers(pl.Series([cut]), feature.spelling.decimal, feature.spelling.unit)[0].item()
        if feature.kind != "date":
            return cut_value(feature, cut)
        is_day = not isinstance(cut, str) and abs(cut) < MAX_DAYS  # as the slider sends it
        return threshold_text(feature, float(cut) if is_day else cut_value(feature, str(cut)))

    def _lines(self, j: int) -> tuple[list[list[int]], Summary]:
        """The codes on each line of the node's categories, in their own order or by their figures; and its rows."""
        by_value = ByValue(self.tree.objective, self.rows, j)
        each, codes = by_value.each().take(slice(by_value.gaps)), by_value.values.astype(int)
        heaviest = np.argsort(-each.weight, kind="stable")
        own = np.sort(heaviest[: MAX_LINES - 1] if len(codes) > MAX_LINES else heaviest)
        if not self.tree.schema.features[j].ordered:
            own = own[np.argsort(-self._estimates(each.take(own)), kind="stable")]
        rest = np.delete(codes, own).tolist()
        return [[code] for code in codes[own].tolist()] + [rest] * bool(rest), each.take(own)

    def _groups(self, j: int, tests: Sequence[Test]) -> dict[str, Any]:
        categories, (lines, summary) = self.tree.schema.features[j].categories, self._lines(j)
        accepted = (test.accepted if isinstance(test, Membership) else () for test in tests)
        number_of = {category: number for number, own in enumerate(accepted, 1) for category in own}
        figures = zip(lines, summary.weight.tolist(), self._texts(summary), strict=False)
        texts = [[category_text(categories[code]), rows_text(round(rows, 1)), text] for (code,), rows, text in figures]
        texts += [[tr("({count:,} others)", count=len(rest)), "", ""] for rest in lines[len(texts) :]]
        return {"lines": texts, "groups": [number_of.get(categories[codes[0]], 1) for codes in lines]}

    def _chart(self, j: int, tests: list[Test]) -> str:
        rows, values = self.rows, np.asarray(self.rows.table.columns[j], float)
        feature = self.tree.schema.features[j]  # a finished tree may have forgotten its categories
        tests = [each._replace(feature=feature) if isinstance(each, Membership) else each for each in tests]
        histogram = histogram_of(self.tree, rows, np.arange(len(rows)), rows.row_weights(), values, tests)
        return histogram_chart(histogram, self._palette, self.node, max(CHART_WIDTH, chart_width(histogram)), 0)[0]

    def _figure_name(self) -> str:
        if self.tree.is_classifier:
            return tr("rate of {name}", name=class_text(self.tree, self._label))
        return heading(self.tree.objective.estimate_name)

    def _estimates(self, summary: Summary) -> np.ndarray:
        return NodeCounts(summary.weight, summary).estimates(self.tree, self._label)

    def _texts(self, summary: Summary) -> list[str]:
        form = share_text if self.tree.is_classifier else lambda value: captions.value_text(self.tree, value)
        return ["" if math.isnan(value) else form(value) for value in self._estimates(summary).tolist()]

    def _rates(self, branches: Summary) -> str:
        texts = self._texts(branches.take(np.flatnonzero(branches.weight)))
        detail = " | ".join(texts[:MAX_RATES] + ["…"] * (len(texts) > MAX_RATES))
        return tr("{subject}: {detail}", subject=self._figure_name(), detail=detail)


def _answer(condition: Condition) -> str:
    answers = shortened(", ".join(captions.answers(condition.test)))
    return f"{answers} {captions.if_missing(condition)}".rstrip()


def _stops(values: np.ndarray, is_date: bool) -> list[float]:
    """Short numbers for a slider, evenly spread among the rows. Each leaves some rows on either side."""
    values = values[np.abs(values) < (MAX_DAYS if is_date else 1e300)]
    if not len(values):
        return []
    stops = np.unique(np.quantile(values, np.linspace(0, 1, SLIDER_STOPS + 1), method="lower"))
    digits = 0 if is_date or len(stops) < 2 else 1 - math.floor(math.log10(np.median(np.diff(stops))))
    rounded = {round(stop, digits) for stop in stops.tolist()}
    return sorted(stop for stop in rounded if stops[0] <= stop < stops[-1])

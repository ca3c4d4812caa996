"""The steps of `hornbeam edit`, as they are typed."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from hornbeam.cli.options.declaring import Option, Section
from hornbeam.cli.options.entries import column_and_rest, directions, orders
from hornbeam.cli.options.learning import Decreasing, Event, Increasing, MaxDepth, MinLeaf, Ordered, RoundCuts
from hornbeam.cli.options.shared import given
from hornbeam.data.citing import quoted
from hornbeam.data.names import find_class, find_listed, folded, typed_list
from hornbeam.data.schema import Feature
from hornbeam.edit.sequence import EditStep
from hornbeam.errors import HornbeamError
from hornbeam.tree.tree import Tree

GAP_WORDS = ("missing", "缺失")
IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


_step = partial(Option, section=Section.STEPS)


@dataclass
class StepOptions:
    split: Annotated[
        list[str] | None,
        _step(
            "Split a node at a column's best place (2:age), at cuts ('2:age=30|60') or into groups "
            "('2:region=a,b|c,missing').",
            "NODE:COLUMN[=AT]",
        ),
    ] = None
    merge: Annotated[list[str] | None, _step("Make siblings one node.", "NODE,NODE")] = None
    cut: Annotated[list[str] | None, _step("Make a node, or each of a list, a leaf.", "NODE")] = None
    regrow: Annotated[
        list[str] | None, _step("Grow a branch again, and keep any named columns out of it.", "NODE[:COLUMNS]")
    ] = None
    no_regrow: Annotated[bool, _step("Leave what --split and --merge make as leaves.")] = False
    event: Annotated[Event, "The class whose rate --increasing and --decreasing constrain."] = None
    max_depth: Annotated[MaxDepth, "With --regrow: the most tests on a path."] = None
    min_samples_leaf: Annotated[MinLeaf, "With --regrow: the fewest rows in a leaf."] = None
    round_cuts: Annotated[RoundCuts, "Regrow with the roundest cuts that keep nearly all their gain."] = None
    increasing: Annotated[Increasing, "Regrow so that predictions never fall as this rises."] = None
    decreasing: Annotated[Decreasing, "Regrow so that predictions never rise as this rises."] = None
    ordered: Ordered = None

    def of(self, tree: Tree) -> list[EditStep]:
        names = tree.schema.names
        shared: dict[str, Any] = {"ordered": orders(self.ordered, [*names, tree.schema.target])} if self.ordered else {}
        limits = given(max_depth=self.max_depth, min_samples_leaf=self.min_samples_leaf)
        if limits and not self.regrow:
            raise HornbeamError("--max-depth and --min-samples-leaf do not apply without --regrow.")
        # At one node, each of these would undo those that follow it.
        steps = [
            EditStep("cut_node", node=node) for entry in self.cut or () for node in _nodes(entry, "--cut takes NODE")
        ]
        for entry in self.regrow or ():
            node, columns = _node_and_rest(entry, "--regrow takes NODE or NODE:COLUMN,COLUMN")
            without = find_listed([columns], names) if columns else ()
            steps.append(EditStep("regrow", node=node, without=without, **limits, **shared))
        for entry in self.split or ():
            steps.append(EditStep("split_node", **_split(entry, tree), regrow=not self.no_regrow, **shared))
        for entry in self.merge or ():
            nodes = _nodes(entry, "--merge takes NODE,NODE")
            steps.append(EditStep("merge_nodes", nodes=nodes, regrow=not self.no_regrow, **shared))
        if throughout := self._constraints(tree) | given(round_cuts=self.round_cuts):
            steps.append(EditStep("regrow", **throughout, **shared))
        if not steps:
            raise HornbeamError(
                "Name a step: --split, --merge, --cut, --regrow, --round-cuts, --increasing or --decreasing."
            )
        return steps

    def _constraints(self, tree: Tree) -> dict[str, Any]:
        """With those that the tree already has."""
        asked, settings = directions(self.increasing, self.decreasing, tree.schema.names), tree.settings
        if self.event is not None and not (asked and tree.is_classifier):
            raise HornbeamError("--event applies only to a classifier's --increasing and --decreasing.")
        event: dict[str, Any] = {} if self.event is None else {"event": find_class(self.event, tree.classes.tolist())}
        if settings.monotonic and tree.is_classifier:
            own = tree.classes.item(settings.monotonic_class)
            if event.setdefault("event", own) != own:
                raise HornbeamError(
                    f"The tree's constraints are on the rate of {quoted(own)}, so --event must name it."
                )
        kept = {tree.schema.names[j]: sign for j, sign in settings.monotonic}
        return event | {"monotonic_cst": kept | asked} if asked else {}


def _split(entry: str, tree: Tree) -> dict[str, Any]:
    node, rest = _node_and_rest(entry, usage := "--split takes NODE:COLUMN or NODE:COLUMN=AT")
    if not rest:
        raise HornbeamError(f"{usage}, not {quoted(entry)}.")
    name, at = column_and_rest(rest, tree.schema.names)
    feature = tree.schema.features[tree.schema.names.index(name)]
    return {"node": node, "feature": name, "at": _cuts_or_groups(at, feature) if at else None}


def _cuts_or_groups(text: str, feature: Feature) -> list[Any]:
    """One level of an ordered column is a cut above it."""
    parts = re.findall(r'(?:"[^"]*"|[^|｜])+', text)
    if feature.kind != "category":
        return [None if folded(cut) in GAP_WORDS else cut for part in parts for cut in _cuts(part.strip(), feature)]
    gap_words = set(GAP_WORDS) - {folded(str(category)) for category in feature.categories}
    groups = [[None if folded(item) in gap_words else item for item in typed_list(part)] for part in parts]
    return groups[0] if len(groups) == len(groups[0]) == 1 else groups


def _cuts(text: str, feature: Feature) -> list[str]:
    """A comma may part two cuts, mark thousands, or be the column's own decimal mark."""
    if feature.kind == "date" or feature.spelling.decimal == ",":
        return [text]
    if not IN_THOUSANDS.fullmatch(text):
        return typed_list(text)
    if ",0" not in text:
        one, several = text.replace(",", ""), text.replace(",", "|")
        raise HornbeamError(f"{quoted(text)} could be one cut or several. Type {one}, or '{several}'.")
    return [text.replace(",", "")]


def _node_and_rest(entry: str, usage: str) -> tuple[int, str]:
    node, *rest = re.split("[:：]", entry, maxsplit=1)
    return _node(node, usage, entry), "".join(rest).strip()


def _nodes(entry: str, usage: str) -> list[int]:
    return [_node(each, usage, entry) for each in typed_list(entry)]


def _node(text: str, usage: str, entry: str) -> int:
    if not (number := text.strip(" []")).isdecimal():
        raise HornbeamError(f"{usage}, where a node is its number; not {quoted(entry)}.")
    return int(number)

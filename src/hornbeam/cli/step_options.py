"""The steps of `hornbeam edit`, as they are typed."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from hornbeam.cli.entries import column_and_rest, directions
from hornbeam.cli.recipe import Event, Ordered, orders
from hornbeam.data.citing import quoted
from hornbeam.data.names import find_class, find_listed, folded, typed_list
from hornbeam.data.schema import Feature
from hornbeam.edit.sequence import EditStep
from hornbeam.errors import HornbeamError
from hornbeam.tree.tree import Tree

GAP_WORDS = ("missing", "缺失")
IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def _step(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Steps (each is repeatable)", **more)


def _regrowing(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Growing", **more)


@dataclass
class StepOptions:
    split: Annotated[
        list[str] | None,
        _step(
            "Split a node at a column's best place, or at cuts (2:age=30|60) or into groups (2:region=a,b|c,missing).",
            metavar="NODE:COLUMN[=AT]",
        ),
    ] = None
    merge: Annotated[list[str] | None, _step("Make siblings one node.", metavar="NODE,NODE")] = None
    cut: Annotated[list[int] | None, _step("Make a node a leaf.", min=0, metavar="NODE")] = None
    regrow: Annotated[
        list[str] | None, _step("Grow a branch again, and keep any named columns out of it.", metavar="NODE[:COLUMNS]")
    ] = None
    increasing: Annotated[
        list[str] | None, _step("Regrow so that predictions never fall as this rises.", metavar="COLUMN")
    ] = None
    decreasing: Annotated[
        list[str] | None, _step("Regrow so that predictions never rise as this rises.", metavar="COLUMN")
    ] = None
    event: Event = None
    no_regrow: Annotated[bool, _regrowing("Leave what --split and --merge make as leaves.", "--no-regrow")] = False
    max_depth: Annotated[int | None, _regrowing("--regrow: the most tests on a path.", min=0, metavar="N")] = None
    min_samples_leaf: Annotated[
        float | None, _regrowing("--regrow: the fewest rows in a leaf.", min=0, metavar="N")
    ] = None
    ordered: Ordered = None

    def of(self, tree: Tree) -> list[EditStep]:
        names = tree.schema.names
        shared: dict[str, Any] = {"ordered": orders(self.ordered, [*names, tree.schema.target])} if self.ordered else {}
        limits = {
            name: value for name in ("max_depth", "min_samples_leaf") if (value := getattr(self, name)) is not None
        }
        if limits and not self.regrow:
            raise HornbeamError("--max-depth and --min-samples-leaf do not apply without --regrow.")
        # At one node, each of these would undo those that follow it.
        steps = [EditStep("cut_node", node=node) for node in self.cut or ()]
        for entry in self.regrow or ():
            node, columns = _node_and_rest(entry, "--regrow takes NODE or NODE:COLUMN,COLUMN")
            without = find_listed([columns], names) if columns else ()
            steps.append(EditStep("regrow", node=node, without=without, **limits, **shared))
        for entry in self.split or ():
            steps.append(EditStep("split_node", **_split(entry, tree), regrow=not self.no_regrow, **shared))
        for entry in self.merge or ():
            nodes = [_node(each, "--merge takes NODE,NODE", entry) for each in typed_list(entry)]
            steps.append(EditStep("merge_nodes", nodes=nodes, regrow=not self.no_regrow, **shared))
        if constraints := self._constraints(tree):
            steps.append(EditStep("regrow", **constraints, **shared))
        if not steps:
            raise HornbeamError("Name a step: --split, --merge, --cut, --regrow, --increasing or --decreasing.")
        return steps

    def _constraints(self, tree: Tree) -> dict[str, Any]:
        """With those that the tree already has."""
        asked, settings = directions(self.increasing, self.decreasing, tree.schema.names), tree.settings
        if self.event is not None and not (asked and tree.is_classifier):
            raise HornbeamError("--event applies only to a classifier's --increasing and --decreasing.")
        given: dict[str, Any] = {} if self.event is None else {"event": find_class(self.event, tree.classes.tolist())}
        if settings.monotonic and tree.is_classifier:
            own = tree.classes.item(settings.monotonic_class)
            if given.setdefault("event", own) != own:
                raise HornbeamError(
                    f"The tree's constraints are on the rate of {quoted(own)}, so --event must name it."
                )
        kept = {tree.schema.names[j]: sign for j, sign in settings.monotonic}
        return given | {"monotonic_cst": kept | asked} if asked else {}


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


def _node(text: str, usage: str, entry: str) -> int:
    if not (number := text.strip(" []")).isdecimal():
        raise HornbeamError(f"{usage}, where a node is its number; not {quoted(entry)}.")
    return int(number)

"""What the page can ask of a workbench. A request names nodes, columns and numbers, and never a file."""

from typing import Annotated, Any, cast

import msgspec
from msgspec import structs

from hornbeam.annotations import DialectName
from hornbeam.workbench import responses
from hornbeam.workbench.downloads import Download, content
from hornbeam.workbench.first_tree import Plan
from hornbeam.workbench.node_study import Proposal
from hornbeam.workbench.state import Workbench

Name = Annotated[str, msgspec.Meta(max_length=1000)]


class PageRequest(msgspec.Struct, forbid_unknown_fields=True, tag_field="action", tag=str.lower, kw_only=True):
    """A request's `action` is the name of its class."""

    version: int | None = None  # of the tree that the page shows
    histograms: bool = False  # whether the cards need them
    least_rows: float | None = None  # of the cards that are open, if a preview of the tree will do at first

    def is_stale(self, workbench: Workbench) -> bool:
        """In another tab, the tree may have changed, and with it the numbers of its nodes."""
        return self.version != workbench.version

    def answer(self, workbench: Workbench) -> Any:
        self.act(workbench)
        return responses.state(workbench, self.histograms, self.least_rows)

    def act(self, workbench: Workbench) -> None:
        pass


class ShowTree(PageRequest):
    def is_stale(self, workbench: Workbench) -> bool:
        return False


class AboutFile(ShowTree):
    def answer(self, workbench: Workbench) -> Any:
        return responses.file_facts(workbench)


class AboutTarget(ShowTree):
    plan: Plan

    def answer(self, workbench: Workbench) -> Any:
        return responses.target_facts(workbench.files, self.plan)


class AboutNode(PageRequest):
    node: int

    def answer(self, workbench: Workbench) -> Any:
        return workbench.study(self.node).description()


class TrySplit(PageRequest):
    node: int
    split: Proposal

    def answer(self, workbench: Workbench) -> Any:
        return workbench.study(self.node).trial(self.split)


class StartTree(PageRequest):
    plan: Plan

    def act(self, workbench: Workbench) -> None:
        workbench.start(**structs.asdict(self.plan))


class TakeSplit(PageRequest):
    node: int
    split: Proposal
    regrow: bool = False

    def act(self, workbench: Workbench) -> None:
        workbench.split(self.node, self.split.feature, workbench.study(self.node).at(self.split), regrow=self.regrow)


class MergeNodes(PageRequest):
    nodes: list[int]
    regrow: bool = False

    def act(self, workbench: Workbench) -> None:
        workbench.merge(self.nodes, regrow=self.regrow)


class CutNode(PageRequest):
    node: int

    def act(self, workbench: Workbench) -> None:
        workbench.cut(self.node)


class GrowLevel(PageRequest):
    node: int

    def act(self, workbench: Workbench) -> None:
        workbench.grow_level(self.node)


class GrowAll(PageRequest):
    node: int

    def act(self, workbench: Workbench) -> None:
        workbench.grow_all(self.node)


class GoTo(PageRequest):
    position: int

    def act(self, workbench: Workbench) -> None:
        workbench.go_to(self.position)


class SaveModel(PageRequest):
    def answer(self, workbench: Workbench) -> Any:
        workbench.save()
        return responses.history(workbench)


class GotModel(PageRequest):
    """The browser has the model. That saves the work, unless a file was named for it."""

    def answer(self, workbench: Workbench) -> Any:
        if workbench.output is None:
            workbench.mark_saved()
        return responses.history(workbench)


class GetFile(PageRequest):
    name: Download
    table: Name = "data"
    dialect: Name = "duckdb"

    def answer(self, workbench: Workbench) -> bytes:
        made = content(workbench.snapshot, self.name, self.table, cast(DialectName, self.dialect))
        return made.encode() if isinstance(made, str) else made


AnyRequest = (
    ShowTree
    | AboutFile
    | AboutTarget
    | AboutNode
    | TrySplit
    | StartTree
    | TakeSplit
    | MergeNodes
    | CutNode
    | GrowLevel
    | GrowAll
    | GoTo
    | SaveModel
    | GotModel
    | GetFile
)

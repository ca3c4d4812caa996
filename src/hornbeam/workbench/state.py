"""`Workbench`: one person's work on a tree, with its history."""

import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from hornbeam.edit.sequence import EditStep
from hornbeam.errors import HornbeamError, HornbeamWarning, import_extra
from hornbeam.files import check_output, find_column
from hornbeam.files.examples import example_target
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.reading import FilePath, naming
from hornbeam.language import Lang, speaking
from hornbeam.runtime.remarks import remarks_to
from hornbeam.tree.model_file import save
from hornbeam.tree.reach import node_number
from hornbeam.tree.tree import Tree
from hornbeam.workbench.first_tree import InputFiles, Plan
from hornbeam.workbench.node_study import NodeStudy
from hornbeam.workbench.snapshots import Snapshot


class Workbench:
    """Build a tree by hand from a `file`, which is a path or a `LabelledFile`. `serve` opens the work in a browser.

    It starts from any saved `model`, and `save` writes to `output`. The rows of a `validation` file are held out in
    place of some of the file's own. `lang` is "en" or "zh". A step that fails changes nothing.

    Examples
    --------
    >>> import hornbeam as hb
    >>> workbench = hb.Workbench("example:penguins")
    >>> workbench.start(from_root=True)
    >>> workbench.split(0, "island")
    >>> workbench.tree.n_leaves
    2
    """

    def __init__(
        self,
        file: FilePath | LabelledFile,
        *,
        model: FilePath | None = None,
        output: FilePath | None = None,
        validation: FilePath | LabelledFile | None = None,
        lang: Lang | None = None,
    ) -> None:
        file = file if isinstance(file, LabelledFile) else LabelledFile(file)
        if not isinstance(validation, LabelledFile | None):
            validation = LabelledFile(validation)
        check_output(output, file.path, model, validation.path if validation else None)
        self.output, self.history, self.position = output, list[Snapshot](), -1
        self.version = 0  # changes whenever the tree does, and so the numbers of its nodes
        self._study: NodeStudy | None = None
        with speaking(lang) as self.lang:
            self.files = InputFiles(file, validation)
        if model is not None:
            self._advance(lambda: Snapshot(start := self.files.loaded(model), start.tree))
        self._saved = self.history[0] if self.history else None
        self.first_choices = self._first_choices()

    @property
    def snapshot(self) -> Snapshot:
        if not self.history:
            raise HornbeamError("There is no tree yet. Start one first.")
        return self.history[self.position]

    @property
    def tree(self) -> Tree:
        """Counted on the training rows."""
        return self.snapshot.tree

    @property
    def is_unsaved(self) -> bool:
        return bool(self.history) and self.snapshot is not self._saved

    def start(self, **choices: Any) -> None:
        """Grow a new tree, as a step that can be undone. With `from_root=True`, keep only its root and settings."""
        try:
            plan = msgspec.convert(self.first_choices | choices, Plan)
        except msgspec.ValidationError as error:
            raise HornbeamError(f"These choices cannot be used: {error}.") from None

        def grown() -> Snapshot:
            snapshot = Snapshot(start := self.files.grown(plan), start.tree)
            return snapshot.after(EditStep("cut_node", node=0)) if plan.from_root else snapshot

        self._advance(grown)

    def split(self, node: int, feature: str, at: Any = None, *, regrow: bool = False) -> None:
        """As `split_node`, but whatever was chosen below the node gives way."""
        self._advance(lambda: self.snapshot.split(node, feature, at, regrow))

    def merge(self, nodes: Iterable[int], *, regrow: bool = False) -> None:
        """As `merge_nodes`, but whatever was chosen below the nodes gives way."""
        self._advance(lambda: self.snapshot.merged(nodes, regrow))

    def cut(self, node: int) -> None:
        self._advance(lambda: self.snapshot.after(EditStep("cut_node", node=node_number(self.tree, node))))

    def grow_level(self, node: int) -> None:
        """Split the node on the feature that the algorithm would take."""
        self.split(node, self.study(node).best_feature())

    def grow_all(self, node: int = 0) -> None:
        """Grow and prune from the node down. What was chosen below it stays."""
        self._advance(lambda: self.snapshot.regrown(node))

    def undo(self) -> None:
        self.go_to(self.position - 1)

    def redo(self) -> None:
        self.go_to(self.position + 1)

    def go_to(self, position: int) -> None:
        """To a position in the `history`. The later ones are kept until a new step is taken."""
        if not 0 <= position < len(self.history):
            raise HornbeamError(f"There is nothing to {'undo' if position < 0 else 'redo'}.")
        self.position, self.version = position, self.version + 1

    def study(self, node: int) -> NodeStudy:
        if not (self._study and self._study.snapshot is self.snapshot and self._study.node == node):
            self._study = NodeStudy(self.snapshot, node_number(self.tree, node))
        return self._study

    def script(self) -> str:
        """The Python that makes this tree again from the files."""
        return self.snapshot.script()

    def save(self) -> None:
        if self.output is None:
            raise HornbeamError("No file was named to save the model in. Download it instead.")
        save(self.tree, self.output)
        self.mark_saved()

    def mark_saved(self) -> None:
        self._saved = self.snapshot

    def serve(self, *, port: int = 0, browser: bool = True) -> None:
        """Print the address, open it in the `browser`, and answer until Ctrl-C. A `port` of 0 is any that is free."""
        for module in ("starlette", "uvicorn"):
            import_extra(module, "workbench")
        from hornbeam.workbench.server import WorkbenchServer

        with speaking(self.lang):
            WorkbenchServer(self, port).run_until_stopped(browser)

    def _advance(self, make: Callable[[], Snapshot]) -> None:
        """All that can fail comes before anything changes."""
        remarks: list[str] = []
        with speaking(self.lang), remarks_to(remarks.append), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", HornbeamWarning)
            snapshot = make()
            snapshot.scores  # noqa: B018 - rows that cannot be scored refuse the step
        remarks += [str(each.message) for each in caught if issubclass(each.category, HornbeamWarning)]
        snapshot.remarks.extend(dict.fromkeys(remarks))
        self.history[self.position + 1 :] = [snapshot]
        self.go_to(self.position + 1)

    def _first_choices(self) -> dict[str, Any]:
        """The columns that were named, as the file spells them."""
        file, reading = self.files.file, self.files.reading
        named = {"target": example_target(file.path), "weight": reading.weight}
        if self.history:
            named |= {"target": self.tree.schema.target, "exposure": self.tree.schema.exposure}
        named |= {part: name for part in ("target", "weight", "exposure", "group") if (name := getattr(file, part))}
        with naming(os.fspath(file.path)):
            return {part: find_column(name, reading.frame.columns) for part, name in named.items() if name}

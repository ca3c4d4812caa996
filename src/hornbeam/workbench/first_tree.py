"""From the files on the command line and a person's choices to a first tree, and the Python that does the same."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from hornbeam.algorithms import ALGORITHMS, REGRESSORS, Algorithm
from hornbeam.data.citing import options_named
from hornbeam.data.labelled_rows import LabelledRows, TrainingRows
from hornbeam.data.names import find_class, find_columns
from hornbeam.data.schema import Spelling
from hornbeam.data.table import WeightKind
from hornbeam.data.wording import count_text, printable
from hornbeam.edit.editor import check_weights_given
from hornbeam.errors import HornbeamError
from hornbeam.files.labelled import LabelledFile, read_labelled
from hornbeam.files.reading import read_file
from hornbeam.files.training import read_training
from hornbeam.language import marked, tr
from hornbeam.runtime.remarks import remark, remarks_to
from hornbeam.tree.model_file import load
from hornbeam.tree.refit import refit
from hornbeam.tree.tree import Tree
from hornbeam.validate.honest import SCORE_PARTS
from hornbeam.workbench.replay_functions import encoded, set_aside
from hornbeam.workbench.replay_script import call_text, file_text, given, path_text

Limit = Annotated[int, msgspec.Meta(ge=1, le=10**9)] | None

ONE_IN = marked("One row in {parts} is held out, at random, with copies and groups kept whole.")
RECOUNTED = marked("The model was counted on other rows. It now has the figures of this file's {rows}.")
OF_MODEL = marked(
    "No rows are held out, since the model may have seen them all. To score it on others, start with --validation FILE."
)


class Plan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a person chooses before a tree is grown. docs/workbench.md explains each."""

    target: str
    task: Literal["classify", "regress"] | None = None
    event: str | None = None
    weight: str | None = None
    weight_kind: WeightKind = "auto"
    exposure: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # of the columns that look like identifiers
    one_in: Annotated[int, msgspec.Meta(ge=2, le=100)] | None = SCORE_PARTS
    algorithm: Literal["cart", "c45", "id3", "chaid"] = "cart"
    max_depth: Limit = None
    max_leaf_nodes: Limit = None
    min_samples_leaf: Limit = None
    round_cuts: bool = False
    from_root: bool = False


@dataclass(frozen=True)
class FirstTree:
    """A first tree, and the rows on which it is edited and checked."""

    tree: Tree
    training: LabelledRows
    held_out: LabelledRows | None
    spellings: Mapping[str, Spelling]
    code: list[str]
    holdout: str  # how rows are held out, in words
    plan: Plan | None = None  # None for a saved model


class ReadRows(NamedTuple):
    rows: TrainingRows
    remarks: list[str]
    code: str


class InputFiles:
    """The only files that are read."""

    def __init__(self, file: LabelledFile, validation: LabelledFile | None) -> None:
        if "-" in (file.path, validation and validation.path):
            raise HornbeamError("The workbench reads its file again when the target changes, so it cannot read a pipe.")
        self.file, self.validation = file, validation
        self.reading = read_file(file.path, file.options)
        self._last_read: dict[str, ReadRows] = {}

    def rows_for(self, plan: Plan) -> ReadRows:
        """With the columns that the plan ignores, so that leaving one out never changes which rows are held out."""
        file = replace(self.file, target=plan.target, weight=plan.weight, exposure=plan.exposure, group=plan.group)
        if (own := self.reading.weight) and not plan.weight and own not in (plan.target, plan.exposure, plan.group):
            # Or else the reader would still weigh the rows by the column that the file calls its weights.
            file = replace(file, options=replace(file.options, ignore=[*file.options.ignore, own]))
        options = given({"task": plan.task, "keep": list(plan.keep) or None})
        code = f"rows = {call_text('hb.read_training', file_text(file), **options)}"
        if code not in self._last_read:
            remarks: list[str] = []
            with remarks_to(remarks.append), options_named(_controls()):
                self._last_read = {code: ReadRows(read_training(file, **options), remarks, code)}
        return self._last_read[code]

    def grown(self, plan: Plan) -> FirstTree:
        rows, _, first_line = self.rows_for(plan)
        algorithm, params = _learner_of(plan, rows)
        code, training, held_out, side = [first_line], rows, None, "rows"
        holdout = tr("No rows are held out.")
        if plan.one_in and not self.validation:
            kind = given({"weight_kind": params.get("weight_kind")})
            training, held_out = set_aside(rows, plan.one_in, **kind)
            code.append(f"kept, held_out = {call_text('hb.set_aside', 'rows', one_in=plan.one_in, **kind)}")
            side, holdout = "kept", tr(ONE_IN, parts=plan.one_in)
        ignored = [name for name in find_columns(plan.ignore, self.reading.frame.columns) if name in rows.X.columns]
        if set(ignored) == set(rows.X.columns):
            raise HornbeamError("Choose at least one column to split on.")
        used = LabelledRows(
            training.X.drop(ignored), training.y, training.sample_weight, training.exposure, training.groups
        )
        tree = algorithm.recipe(**params).learn(**used.arguments(), spellings=rows.spellings)
        parts = {name: f"{side}.{name}" for name in used.arguments()}
        parts["X"] += f".drop({ignored!r})" if ignored else ""
        fit = "fit(**training, spellings=rows.spellings)"
        code += [
            "training = {" + ", ".join(f"{name!r}: {part}" for name, part in parts.items()) + "}",
            f"tree = {call_text(f'hb.{algorithm.estimator}', **params)}.{fit}.tree_",
        ]
        return self._validated(FirstTree(tree, used, held_out, rows.spellings, code, holdout, plan), plan.weight)

    def loaded(self, path: str | os.PathLike[str]) -> FirstTree:
        """A saved tree, counted on the file's rows."""
        tree = load(path)
        rows = read_labelled(self.file, tree, every_column=True)
        check_weights_given(tree, rows)
        code = [
            f"tree = hb.load({path_text(path)})",
            f"rows = hb.read_labelled({file_text(self.file)}, tree, every_column=True)",
            "training = rows.arguments()",
            "tree = hb.refit(tree, rows.X, rows.y, rows.sample_weight, exposure=rows.exposure)",
        ]
        counted = refit(tree, **rows.ungrouped().arguments())
        if counted.steering != tree.steering:
            remark(tr(RECOUNTED, rows=count_text(counted.rows[0])))
        return self._validated(FirstTree(counted, rows, None, rows.spellings, code, tr(OF_MODEL)), self.file.weight)

    def _validated(self, start: FirstTree, weight: str | None) -> FirstTree:
        if not self.validation:
            return start
        file = replace(self.validation, weight=self.validation.weight or weight)
        line = f"held_out = hb.read_labelled({file_text(file)}, tree, every_column=True)"
        holdout = tr("The held-out rows are those of {file}.", file=printable(file.path))
        held_out = read_labelled(file, start.tree, every_column=True)
        return replace(start, held_out=held_out, code=[*start.code, line], holdout=holdout)


def _controls() -> dict[str, str]:
    """What the first screen has in place of the reader's options."""
    return {
        "task=classify": tr("“Take it as: Classes”"),
        "task=regress": tr("“Take it as: A number”"),
        "keep=COLUMN": tr("Ticking a column"),
    }


def _learner_of(plan: Plan, rows: TrainingRows) -> tuple[Algorithm, dict[str, Any]]:
    """The algorithm, and the parameters that differ from its defaults."""
    algorithms = ALGORITHMS if rows.classifies else REGRESSORS
    if plan.algorithm not in algorithms or (rows.criterion and plan.algorithm != "cart"):
        raise HornbeamError(f"{ALGORITHMS[plan.algorithm].title} cannot predict this target. Choose CART.")
    if plan.event is not None and not rows.classifies:
        raise HornbeamError("A number has no event. Leave it out, or take the target as classes.")
    params = {
        "criterion": rows.criterion,
        "event": None if plan.event is None else find_class(plan.event, rows.y.unique()),
        # Told from the whole table, of which a part might suggest the other kind.
        "weight_kind": None if rows.sample_weight is None else encoded(rows, plan.weight_kind).weight_kind,
        "max_depth": plan.max_depth,
        "max_leaf_nodes": plan.max_leaf_nodes,
        "min_samples_leaf": plan.min_samples_leaf,
        "round_cuts": plan.round_cuts or None,
    }
    return algorithms[plan.algorithm], given(params)

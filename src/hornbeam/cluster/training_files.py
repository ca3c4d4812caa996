"""Learning a tree from files, and its honest score."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from os import fspath

import numpy as np
import polars as pl
from dask.delayed import Delayed
from msgspec import structs

from hornbeam.annotations import Task
from hornbeam.checks import whole_number
from hornbeam.cluster.applying import score_pieces
from hornbeam.cluster.file_tasks import check_classes, cut, for_each, labelled_piece
from hornbeam.cluster.label_counts import LabelCounts, count_labels, merge_labels
from hornbeam.cluster.reading_plan import ReadingPlan, training_piece
from hornbeam.cluster.telling_cells import with_telling_cells
from hornbeam.data.citing import option, tallied
from hornbeam.data.folds import fold_by_chance, fold_by_hash
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.repeats import would_be_copies
from hornbeam.data.schema import PLAIN, Schema, Spelling, Value
from hornbeam.data.sources import open_table
from hornbeam.data.table import NO_WEIGHTS
from hornbeam.data.target_choice import near_classes
from hornbeam.data.weights import counts_cases
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import respelt, unify_labels
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.report import Report
from hornbeam.files.sets import FileSet
from hornbeam.files.training import read_training
from hornbeam.fit.learner import Learner
from hornbeam.fit.on_dask.fitting import checked_pruner, learn_partitions
from hornbeam.fit.on_dask.partitions import Partition
from hornbeam.fit.on_dask.tasks import computed, merged, task
from hornbeam.language import marked, tr
from hornbeam.prune.pruner import Pruner
from hornbeam.runtime import progress
from hornbeam.runtime.remarks import remark
from hornbeam.tree.tree import Tree
from hornbeam.tree.untested import spelt
from hornbeam.validate.honest import SCORE_PARTS, TOO_FEW, HonestScore, second_fit

SAMPLE_PIECES = 4


class TrainingFiles:
    """The rows that `read_training` would read, left in their files, and any rows to prune by.

    `sample` holds the rows of a few pieces, which settle the columns' kinds and the task.
    """

    def __init__(
        self,
        file: LabelledFile,
        *,
        task: Task | None = None,
        criterion: str | None = None,
        keep: Sequence[str] = (),
        validation: LabelledFile | None = None,
    ) -> None:
        if file.group is not None:
            raise HornbeamError(
                f"{option('group', file.group)} cannot run on a cluster. Put some groups in a validation file."
            )
        self._pieces = pieces = cut(file.path, file.options)
        file = replace(file, options=with_telling_cells(pieces, file.options))
        chosen = np.unique(np.linspace(0, len(pieces) - 1, SAMPLE_PIECES).astype(int))
        sentence = marked("The table is in {pieces}. A sample of {count} shows its columns:")
        remark(tr(sentence, pieces=tallied(len(pieces), "piece"), count=len(chosen)))
        sampled = FileSet(fspath(file.path), [pieces[i].pieces[0] for i in chosen])
        self.sample = read_training(replace(file, path=sampled), task=task, criterion=criterion, keep=keep)
        self._plan = ReadingPlan(file.options, self.sample.take(np.arange(0)))
        self._validation_pieces = checks = cut(validation.path, validation.options) if validation else []
        self._validation = validation and replace(validation, options=with_telling_cells(checks, validation.options))

    @property
    def classes(self) -> pl.Series:
        """Those of the whole table, which takes a pass over it; none for regression."""
        target = self._plan.like.y
        if target.name not in self._labels.counts:
            return target
        labels = respelt(self._labels.counts[target.name]["label"], self._spellings.get(target.name, PLAIN))
        return labels.unique().sort().alias(target.name)

    def check(self, model: Learner) -> Pruner | None:
        """Refuse an estimator that cannot learn from these files, without reading them. Returns its pruner."""
        if model.classifies != self.sample.classifies:
            wanted = option("task", "classify" if model.classifies else "regress")
            raise HornbeamError(f"{type(model).__name__} needs the files to be read with {wanted}.")
        return checked_pruner(model, self._validation, self._validation)

    def learn(self, model: Learner) -> Tree:
        """The tree of all the rows, by the estimator's recipe. The estimator stays as it was."""
        return spelt(self._learn(model, self.check(model), self._rows(model)), self._all_spellings)

    def honest_score(self, model: Learner, random_state: int = 0) -> HonestScore:
        """As `hornbeam.honest_score`, but each row is held out by chance, without regard to its class."""
        pruner, seed = self.check(model), whole_number("random_state", random_state, 0)
        rows = self.sample
        sample = model.encode(open_table(rows.X), rows.y, rows.sample_weight, rows.exposure, None)
        divides, by_hash = counts_cases(sample), would_be_copies(sample)
        model = replace(model, weight_kind="counts") if divides else model
        first_rows = np.cumsum([0, *self._labels.n_rows]).tolist()
        placed = list(zip(self._rows(model), first_rows, strict=False))
        training, test = (
            [task(_held_or_not, *pair, seed, divides, by_hash, held) for pair in placed] for held in (False, True)
        )
        with second_fit(), warnings.catch_warnings(action="ignore"):  # the first fit has given them
            tree = self._learn(model, pruner, training)
        scores = score_pieces(tree, test)
        if not scores.n_rows:
            raise HornbeamError(TOO_FEW)
        if not divides:
            return HonestScore(scores, first_rows[-1] - scores.n_rows, tree.n_leaves)
        n_cases = computed(task(sum, [task(_count_cases, part) for part in training]))
        return HonestScore(replace(scores, n_rows=round(scores.weight)), round(n_cases), tree.n_leaves)

    @cached_property
    def _labels(self) -> LabelCounts:
        progress.report("listing the categories")
        labels = computed(merged(merge_labels, for_each(count_labels, self._pieces, self._plan)))
        remark(tr("Found {rows} to learn from.", rows=tallied(sum(labels.n_rows), "row")))
        if labels.n_left_out:
            remark(tr("Left out {rows} with no target or no weight.", rows=tallied(labels.n_left_out, "row")))
        if self.sample.y.dtype == pl.String and len(self._pieces) > SAMPLE_PIECES:
            remark(*near_classes(labels.counts[self.sample.y.name]))
        return labels

    @cached_property
    def _spellings(self) -> dict[str, Spelling]:
        texts = {name: counts for name, counts in self._labels.counts.items() if counts["label"].dtype == pl.String}
        options = self._plan.options
        return {
            name: unify_labels(own["label"].alias(name), own.clone, options, Report()) for name, own in texts.items()
        }

    @property
    def _all_spellings(self) -> dict[str, Spelling]:
        """The whole table's labels, beside the codes and gaps that the sample's files declare."""
        spellings = dict(self.sample.spellings)
        for name, whole in self._spellings.items():
            sampled, texts = spellings.get(name, PLAIN), {*self._labels.counts[name]["label"], *dict(whole.variants)}
            codes = tuple(variant for variant in sampled.variants if variant[0] not in texts)
            spellings[name] = structs.replace(whole, gaps=sampled.gaps, variants=codes + whole.variants)
        return spellings

    def _rows(self, model: Learner) -> list[Delayed]:
        like = replace(self._plan.like, criterion=_criterion(model))
        return for_each(training_piece, self._pieces, replace(self._plan, like=like, labels=self._spellings))

    def _learn(self, model: Learner, pruner: Pruner | None, rows: list[Delayed]) -> Tree:
        def validation_for(schema: Schema) -> list[Delayed]:
            pieces, schema = self._validation_pieces, schema.spelt(self._all_spellings, range(len(schema.features)))
            checks = for_each(labelled_piece, pieces, self._validation, schema, _criterion(model))
            if self._validation and schema.classes:
                found = computed(task(set.union, *(task(_classes_in, part) for part in checks)))
                check_classes(self._validation.path, found, schema)
            return _partitions(pieces, checks)

        return learn_partitions(model, pruner, _partitions(self._pieces, rows), validation_for)


def _criterion(model: Learner) -> str | None:
    return getattr(model, "criterion", None)


def _held_or_not(
    rows: LabelledRows, first_row: int, seed: int, divides: bool, by_hash: bool, held: bool
) -> LabelledRows:
    if by_hash:
        # One piece may read as whole numbers what another reads as floats.
        cells = rows.X.with_columns(rows.y).cast({pl.selectors.numeric(): pl.Float64, pl.Categorical: pl.String})
        fold = fold_by_hash(cells.hash_rows().to_numpy(), 1 / SCORE_PARTS, seed)
    else:
        counts = np.asarray(rows.sample_weight, np.float64) if divides else None
        fold = fold_by_chance(first_row, len(rows.y), counts, 1 / SCORE_PARTS, seed)
    return rows.part(fold.test if held else fold.train)


def _classes_in(rows: LabelledRows) -> set[Value]:
    return set(rows.y.unique())


def _count_cases(rows: LabelledRows) -> float:
    return float(rows.sample_weight.sum())


def _partitions(pieces: list[FileSet], rows: list[Delayed]) -> list[Delayed]:
    return [task(_as_partition, piece.name, part) for piece, part in zip(pieces, rows, strict=True)]


def _as_partition(name: str, rows: LabelledRows) -> Partition:
    weights = NO_WEIGHTS if rows.sample_weight is None else np.asarray(rows.sample_weight, np.float64)
    return Partition(name, rows.X, rows.y, weights, rows.exposure)

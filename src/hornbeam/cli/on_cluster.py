"""`fit`, `predict` and `evaluate` on a Dask cluster: the files are cut into pieces, and each piece is a task."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from dask.delayed import Delayed

from hornbeam.algorithms import Learner
from hornbeam.cli import scores
from hornbeam.cli.console import note, working
from hornbeam.cli.distributed import ClusterOptions
from hornbeam.cli.labelled import Rows, TargetOptions, read_training
from hornbeam.cli.pieces import (
    LabelCounts,
    Plan,
    held_or_not,
    labelled_rows,
    labels_in,
    merge_labels,
    merge_scores,
    score_rows,
    training_rows,
)
from hornbeam.cli.recipe import GrowthOptions, PruningOptions, make_learner
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, pieces, write_table
from hornbeam.files.categories import keeps_case, label_keys
from hornbeam.files.reading import naming
from hornbeam.files.report import counted, quoted
from hornbeam.files.sets import FileSet, Piece, file_set
from hornbeam.fit.on_dask.cluster import connected
from hornbeam.fit.on_dask.fitting import checked_pruner, learn_partitions
from hornbeam.fit.on_dask.scoring import misses
from hornbeam.fit.on_dask.tasks import computed, merged, one_by_one, shared, task
from hornbeam.prune import ErrorBased
from hornbeam.runtime import progress
from hornbeam.runtime.threads import count_threads
from hornbeam.tree.tree import Tree

SAMPLE_PIECES = 4
MOST_REMARKS = 8


@contextmanager
def running(job: str, cluster: ClusterOptions) -> Iterator[None]:
    with working(job, ends_cleanly=True), connecting(cluster):
        yield


def connecting(cluster: ClusterOptions, n_jobs: int | None = None) -> AbstractContextManager[None]:
    if cluster.scheduler and (cluster.distributed or n_jobs):
        other = "--distributed" if cluster.distributed else "--n-jobs"
        raise HornbeamError(f"{other} does not apply with --scheduler, whose cluster is already running.")
    return connected(cluster.scheduler, None if n_jobs is None else count_threads(n_jobs))


class Fit:
    """The training files, and the learner for them. A sample of the pieces settles the columns' kinds and the task."""

    def __init__(
        self, file: str, goal: TargetOptions, options: ReadOptions, validation: str | None, check_options: ReadOptions
    ) -> None:
        self.pieces = cut(file, options)
        chosen = np.unique(np.linspace(0, len(self.pieces) - 1, SAMPLE_PIECES).astype(int))
        note(f"The table is in {counted(len(self.pieces), 'piece')}. A sample of {len(chosen)} shows its columns:")
        self.sample = rows = read_training(FileSet(file, [self.pieces[i].pieces[0] for i in chosen]), goal, options)
        weight = None if rows.weights is None else rows.weights.name
        self.plan = Plan(options, {**rows.X.schema, rows.y.name: rows.y.dtype}, rows.y.name, weight, rows.classifies)
        self.check_options = check_options
        self.checks = cut(validation, self.check_options) if validation else []

    def learn(self, growth: GrowthOptions, pruning: PruningOptions, max_bins: int | None) -> Tree:
        # Refusals come before the pass that finds all the classes, which the other options may name.
        self._learner(replace(growth, class_weight=None), replace(pruning, priors=None), max_bins, self.sample)
        progress.report("listing the categories")
        labels = computed(merged(merge_labels, _each(labels_in, self.pieces, self.plan)))
        self.n_rows = labels.n_rows
        note(f"Found {counted(labels.n_rows, 'row')} to learn from.")
        if labels.n_left_out:
            note(f"Left out {counted(labels.n_left_out, 'row')} with no target or no weight.")
        plan, classes = _with_spellings(self.plan, labels)
        self.learner = self._learner(growth, pruning, max_bins, replace(self.sample, y=classes))
        self.partitions = _each(training_rows, self.pieces, plan)
        with warnings.catch_warnings(record=True) as remarks:
            tree = self._learn(self.partitions)
        note(*(str(remark.message) for remark in remarks if "max_leaf_nodes" in str(remark.message)))
        return tree

    def second_fit(self, share: float) -> tuple[Any, int, int]:
        """The scores of a second tree on a share of the rows that it never saw, their count, and the others'."""
        seeded = [(part, (self.learner.random_state, number)) for number, part in enumerate(self.partitions)]
        train, test = ([task(held_or_not, *pair, share, held) for pair in seeded] for held in (False, True))
        with warnings.catch_warnings(action="ignore"):
            tree = self._learn(train)
        found, n_held = _scored(tree, test)
        return found, n_held, self.n_rows - n_held

    def _learner(self, growth: GrowthOptions, pruning: PruningOptions, max_bins: int | None, rows: Rows) -> Learner:
        learner = make_learner(growth, pruning, rows, validates=bool(self.checks))
        learner.max_bins = max_bins or learner.max_bins
        if isinstance(learner.prune, ErrorBased) and pruning.raising is None:
            learner.prune.raising = False
        self.pruner = checked_pruner(learner, None, None)
        return learner

    def _learn(self, partitions: list[Delayed]) -> Tree:
        def checks_for(schema: Schema) -> list[Delayed]:
            return _each(labelled_rows, self.checks, schema, self.check_options)

        return learn_partitions(self.learner, self.pruner, partitions, checks_for)


def evaluate(tree: Tree, file: str, options: ReadOptions, target: str | None, weight: str | None) -> tuple[Any, int]:
    """What `scores` gives for the rows, and their count."""
    return _scored(tree, _each(labelled_rows, cut(file, options), tree.schema, options, target, weight))


def predict(work: Callable[..., Any], tree: Tree, file: str, options: ReadOptions, output: str | None) -> int:
    """Write the table that `work` makes of each piece, in order, and return the count of rows."""
    parts, n_rows, remarks = _each(work, cut(file, options), tree, options, output), 0, []

    def tables() -> Iterator[pl.DataFrame]:
        nonlocal n_rows
        columns: list[str] = []
        for table, lines in one_by_one(parts, "predicting"):
            columns = columns or table.columns
            if odd := set(columns) ^ set(table.columns):
                raise HornbeamError(f"{file}: only some of the files have a column {quoted(min(odd))}.")
            n_rows += table.height
            remarks.extend(lines[1:])
            yield table.select(columns)

    note(*write_table(tables(), output))
    note(*(f"In part of the table: {line}" for line in list(dict.fromkeys(remarks))[:MOST_REMARKS]))
    return n_rows


def cut(file: str, options: ReadOptions) -> list[FileSet]:
    """The table's pieces, each as a set of its own, by a path that holds in any worker's directory."""
    if file == "-":
        raise HornbeamError("A cluster cannot read standard input. Name a file, a folder or a pattern.")
    progress.report("listing the files")
    with naming(file):
        files = file_set(file) or FileSet(file, [Piece(Path(file).expanduser())])
        wholes = [replace(whole, path=whole.path.resolve(strict=True)) for whole in files.pieces]
    parts = computed(task(list, _each(pieces.cut_file, wholes, options, pieces.PIECE_BYTES)))
    return [FileSet(str(piece.path), [piece]) for part in parts for piece in part]


def _each(work: Callable[..., Any], subjects: list[Any], *arguments: Any) -> list[Delayed]:
    common = [shared(argument) for argument in arguments]
    return [task(partial(work, subject), *common) for subject in subjects]


def _scored(tree: Tree, partitions: list[Delayed]) -> tuple[Any, int]:
    progress.report("scoring")
    common = shared(tree)
    n_rows, found = computed(merged(merge_scores, [task(score_rows, part, common) for part in partitions]))
    if not n_rows:
        raise HornbeamError("There are no rows to score.")
    if tree.is_classifier:
        return found, n_rows
    absolute, squared, variance = misses(found)
    return scores.Errors(1 - squared / variance if variance else np.nan, np.sqrt(squared), absolute), n_rows


def _with_spellings(plan: Plan, labels: LabelCounts) -> tuple[Plan, pl.Series]:
    """The plan with each label's commonest spelling over the pieces, and the classes so spelt."""
    spellings, classes = {}, pl.Series(plan.target, [])
    for name, counts in labels.counts.items():
        counts = counts.sort("rows", "label", descending=[True, False])
        usual = written = counts["label"]
        if written.dtype == pl.String:
            keys = label_keys(written, keeps_case(written, plan.options))
            usual = counts.select(pl.col("label").first().over(keys)).to_series()
            spellings[name] = {old: new for old, new in zip(written, usual, strict=True) if old != new}
        classes = usual.alias(name) if name == plan.target else classes
    return replace(plan, spellings=spellings), classes

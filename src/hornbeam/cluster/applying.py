"""A fitted tree on files: its scores, and its predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import fspath
from typing import Any

import polars as pl
from dask.delayed import Delayed

from hornbeam.annotations import Model
from hornbeam.cluster.file_tasks import check_classes, cut, for_each, labelled_piece
from hornbeam.cluster.telling_cells import with_telling_cells
from hornbeam.data.citing import quoted
from hornbeam.data.doubts import EmptyColumns, in_part_of_a_table, warn_of_empty
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, check_output, write_table
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.output.predictions import PredictedFile, refuse_empty
from hornbeam.files.reading import FilePath
from hornbeam.files.sets import FileSet
from hornbeam.fit.on_dask.tasks import added, computed, map_reduce, one_by_one
from hornbeam.language import Lang, speaking, spoken, tr
from hornbeam.runtime import progress
from hornbeam.runtime.remarks import remark, remarks_to
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.validate.evaluation import Evaluation
from hornbeam.validate.evaluation_sums import evaluation_sums
from hornbeam.validate.metrics import ClassScores
from hornbeam.validate.outcomes import score_rows

MOST_REMARKS = 8


def evaluate_files(model: Model, file: LabelledFile, *, lang: Lang | None = None) -> Evaluation:
    """What `evaluate` gives for the rows that `read_labelled` would read."""
    tree, pieces = tree_of(model), cut(file.path, file.options)
    file = replace(file, options=with_telling_cells(pieces, file.options))
    rows = for_each(labelled_piece, pieces, file, tree.schema, tree.settings.criterion, tree.used_features)
    evaluation = Evaluation(tree, score_pieces(tree, rows, evaluation_sums), lang=lang)
    if isinstance(scores := evaluation.sums.scores, ClassScores):
        check_classes(file.path, {actual for actual, _ in scores.confusion}, tree.schema)
    return evaluation


def score_pieces(tree: Tree, pieces: list[Delayed], score: Callable[[Tree, LabelledRows], Any] = score_rows) -> Any:
    progress.report("scoring")
    scored = map_reduce(_score_piece, added, pieces, partial(score, tree))
    warn_of_empty(tree.schema, scored.empty)
    return scored.scores


@dataclass
class _ScoredPieces:
    scores: Any
    empty: EmptyColumns

    def __add__(self, other: "_ScoredPieces") -> "_ScoredPieces":
        return _ScoredPieces(self.scores + other.scores, self.empty + other.empty)


def _score_piece(rows: LabelledRows, score: Callable[[LabelledRows], Any]) -> _ScoredPieces:
    with in_part_of_a_table() as empty:
        return _ScoredPieces(score(rows), sum(empty, EmptyColumns()))


def predict_files(
    model: Model, path: FilePath, output: FilePath, options: ReadOptions | None = None, *, allow_empty: bool = False
) -> int:
    """Write the `prediction_table`, piece by piece, to one CSV or Parquet file. Returns the count of rows."""
    check_output(output, path)
    tree, pieces = tree_of(model), cut(path, options or ReadOptions())
    options = with_telling_cells(pieces, options or ReadOptions())
    if not allow_empty:
        refuse_empty(_empty_in_all(pieces, tree, options), tree, path)
    parts = for_each(_predict_piece, pieces, tree, options, output, spoken())
    n_rows, remarks = 0, []
    untyped: set[str] = set()

    def tables() -> Iterator[pl.DataFrame]:
        nonlocal n_rows
        columns: list[str] = []
        for table, names, lines in one_by_one(parts, "predicting"):
            columns = columns or table.columns
            if odd := set(columns) ^ set(table.columns):
                raise HornbeamError(f"{fspath(path)}: only some of the files have a column {quoted(min(odd))}.")
            n_rows += table.height
            untyped.update(names)
            remarks.extend(lines)
            yield table.select(columns)

    remark(*write_table(tables(), output, untyped=untyped))
    remark(*(tr("In part of the table: {remark}", remark=line) for line in list(dict.fromkeys(remarks))[:MOST_REMARKS]))
    return n_rows


def _empty_in_all(pieces: list[FileSet], tree: Tree, options: ReadOptions) -> EmptyColumns:
    """Settled before any row is written, since a pipe cannot take it back. The first piece usually does."""
    empty = computed(for_each(_empty_in_piece, pieces[:1], tree, options)[0])
    if pieces[1:] and (empty.has_unseen or not empty.n_rows):
        for part in one_by_one(for_each(_empty_in_piece, pieces[1:], tree, options), "looking for values"):
            empty += part
            if empty.n_rows and not empty.has_unseen:
                break
    return empty


def _empty_in_piece(piece: FileSet, tree: Tree, options: ReadOptions) -> EmptyColumns:
    with remarks_to(lambda line: None):  # they come with the predictions
        return PredictedFile(tree, piece, options, allow_empty=True).empty


def _predict_piece(
    piece: FileSet, tree: Tree, options: ReadOptions, output: FilePath, lang: Lang
) -> tuple[pl.DataFrame, list[str], list[str]]:
    lines: list[str] = []
    with speaking(lang), remarks_to(lines.append):
        predicted = PredictedFile(tree, piece, options, allow_empty=True)
        return predicted.cells(output), predicted.untyped, lines[1:]  # the first only gives the piece's size

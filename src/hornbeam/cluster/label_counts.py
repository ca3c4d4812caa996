"""The first pass over the training files: how many rows each piece has, and how the pieces spell their labels."""

from typing import NamedTuple

import polars as pl

from hornbeam.cluster.reading_plan import ReadingPlan, usable_training, whole_piece
from hornbeam.data.citing import option, quoted
from hornbeam.data.schema import MAX_CATEGORIES
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import label_counts
from hornbeam.files.kinds import flattened
from hornbeam.files.sets import FileSet


class LabelCounts(NamedTuple):
    n_rows: list[int]  # in each piece
    n_left_out: int
    counts: dict[str, pl.DataFrame]  # the `rows` of each `label`, for the text columns and the classes


def count_labels(piece: FileSet, plan: ReadingPlan) -> LabelCounts:
    whole = whole_piece(piece, plan)
    rows = usable_training(piece, plan, whole)
    columns = [column for column in rows.X if column.name in plan.texts] + [rows.y] * plan.like.classifies
    counts = {column.name: label_counts(flattened(column)) for column in columns}
    return LabelCounts([len(rows.y)], len(whole.rows.y) - len(rows.y), counts)


def merge_labels(parts: list[LabelCounts]) -> LabelCounts:
    counts = {}
    for name in parts[0].counts:
        frames = [part.counts[name] for part in parts if name in part.counts]
        counts[name] = pl.concat(frames, how="vertical_relaxed").group_by("label").sum()
        if len(counts[name]) > MAX_CATEGORIES:
            raise HornbeamError(
                f"Column {quoted(name)} has more than {MAX_CATEGORIES:,} different values. "
                f"Leave it out with {option('ignore', name)}."
            )
    return LabelCounts([n for part in parts for n in part.n_rows], sum(part.n_left_out for part in parts), counts)

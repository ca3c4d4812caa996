"""The first pass over the training files: how many rows each piece has, and how the pieces spell their labels."""

from typing import NamedTuple

import polars as pl

from hornbeam.cluster.reading_plan import ReadingPlan, usable_training, whole_piece
from hornbeam.data.schema import MAX_CATEGORIES
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import keeps_case, label_keys
from hornbeam.files.options import ReadOptions, option
from hornbeam.files.report import quoted
from hornbeam.files.sets import FileSet


class LabelCounts(NamedTuple):
    n_rows: list[int]  # in each piece
    n_left_out: int
    counts: dict[str, pl.DataFrame]  # the `rows` of each `label`, for the text columns and the classes


def count_labels(piece: FileSet, plan: ReadingPlan) -> LabelCounts:
    whole = whole_piece(piece, plan)
    rows = usable_training(piece, plan, whole)
    columns = [column for column in rows.X if column.dtype == pl.String] + [rows.y] * plan.like.classifies
    counts = {c.name: c.drop_nulls().alias("label").value_counts(name="rows").cast({"rows": pl.Int64}) for c in columns}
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


def respellings(counts: pl.DataFrame, options: ReadOptions) -> dict[str, str]:
    """The commonest spelling of each of a column's labels that is spelt otherwise."""
    counts = counts.sort("rows", "label", descending=[True, False])
    written = counts["label"]
    if written.dtype != pl.String:
        return {}
    usual = counts.select(pl.col("label").first().over(label_keys(written, keeps_case(written, options)))).to_series()
    return {old: new for old, new in zip(written, usual, strict=True) if old != new}

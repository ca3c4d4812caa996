"""Giving a column of text a type only where that would give every cell's text back."""

from collections.abc import Collection

import polars as pl


def with_lossless_types(table: pl.LazyFrame, names: Collection[str]) -> pl.LazyFrame:
    """Any cell may rule a type out, so this takes a pass over the named columns."""
    texts = [name for name, dtype in table.collect_schema().items() if name in names and dtype == pl.String]
    found = table.select(_lossless_type(name).alias(name) for name in texts).collect(engine="streaming")
    return table.with_columns(_as_type(pl.col(each.name), each.item()) for each in found if each.item())


def _as_type(text: pl.Expr, kind: str) -> pl.Expr:
    if kind == "date":
        return text.str.to_date("%F", strict=False)
    return text.cast(pl.Int64 if kind == "whole" else pl.Float64, strict=False)


def _lossless_type(name: str) -> pl.Expr:
    text = pl.when(pl.col(name) != "").then(name)
    day, whole, real = (_as_type(text, kind).cast(pl.String) for kind in ("date", "whole", "real"))
    is_real = text.eq_missing(real).all() | text.eq_missing(real.str.strip_suffix(".0")).all()
    may_be_thousands = text.str.contains(r"^-?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$").all()
    fits_a_sheet = text.str.contains(r"^-?[0-9]{1,15}(\.[0-9]+)?$").all()
    return pl.when(text.count() > 0).then(
        pl.coalesce(
            pl.when(text.eq_missing(day).all()).then(pl.lit("date")),
            pl.when(fits_a_sheet & text.eq_missing(whole).all()).then(pl.lit("whole")),
            pl.when(fits_a_sheet & is_real & ~may_be_thousands).then(pl.lit("real")),
        )
    )

"""Cleaning labels that differ only in case or spaces to one spelling."""

from collections.abc import Callable

import polars as pl

from hornbeam.data.citing import cited, option
from hornbeam.data.dashes import DASHES, PLUSES, doubtful_dash
from hornbeam.data.schema import Spelling
from hornbeam.data.spelling.dates import is_date, read_dates
from hornbeam.data.spelling.labels import label_key
from hornbeam.errors import CellError
from hornbeam.files.options import ReadOptions
from hornbeam.files.report import Report
from hornbeam.language import marked, tr


def tidy(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars(None).str.strip_chars_end("\0").str.normalize("NFC")


def label_counts(column: pl.Series) -> pl.DataFrame:
    return column.drop_nulls().alias("label").value_counts(name="rows").cast({"rows": pl.Int64})


def dash_among(labels: pl.Series) -> str | None:
    return doubtful_dash(labels.filter(labels.is_in([*DASHES, *PLUSES])).to_list())


def unify_labels(
    labels: pl.Series, counts: Callable[[], pl.DataFrame], options: ReadOptions, report: Report
) -> Spelling:
    """Each of a column's distinct labels that is to take the commonest of its spellings, as a variant."""
    name, spellings = labels.name, tidy(labels)
    # Case carries meaning in codes of one or two letters, such as the genotypes AA, Aa and aa.
    keeps_case = options.case == "keep" if options.case else spellings.str.contains(r"^\p{Cased}{1,2}$").all()
    keys = pl.Series([label_key(text, keeps_case) for text in spellings], dtype=pl.String)
    if keeps_case and not options.case and keys.str.to_lowercase().n_unique() < keys.n_unique():
        report.add(tr("Case kept in short codes, unless {option}", option=option("case", "fold")), name)
    if options.missing is None and spellings.is_in(["NA", "N/A", "#N/A"]).any():
        report.add(
            tr("NA or N/A kept as a category, unless named as in {option}", option=option("missing", "NA")), name
        )
    if options.missing is None and (dash := dash_among(spellings)):
        remark = marked("{dash} kept as a category, unless named as a gap with {option}")
        report.add(tr(remark, dash=cited(dash), option=option("missing", dash)), name)
    if keys.n_unique() < spellings.n_unique():
        table = pl.DataFrame({"label": labels, "spelling": spellings, "key": keys})
        table = table.join(counts(), "label", maintain_order="left").with_columns(pl.col("rows").sum().over("spelling"))
        commonest = pl.col("spelling").sort_by("rows", "spelling", descending=[True, False]).first().over("key")
        spellings = table.select(commonest).to_series()
    changed = spellings != labels
    variants = tuple(sorted(zip(labels.filter(changed), spellings.filter(changed), strict=True)))
    if variants:
        variant, usual = map(cited, variants[0])
        report.change(tr("Spellings made one"), name, tr("{variant} as {usual}", variant=variant, usual=usual))
    variants += _as_iso(labels, spellings, options.date_order)
    return Spelling(tuple(sorted(set(options.missing or ()) - {""})), variants, keeps_case=options.case == "keep")


def _as_iso(labels: pl.Series, spellings: pl.Series, order: str | None) -> tuple[tuple[str, str], ...]:
    """Dates kept as categories, as a database that gave them a type would write them."""
    if labels.is_empty() or not (is_date(labels.head(1)).all() and is_date(labels).all()):
        return ()
    try:
        texts = read_dates(labels, order)[0].cast(pl.String).str.strip_suffix(".000000")
    except CellError:
        return ()
    is_new = texts.is_unique() & ~texts.is_in(labels.implode())
    return tuple(sorted(zip(texts.filter(is_new), spellings.filter(is_new), strict=True)))


def respelt(column: pl.Series, spelling: Spelling) -> pl.Series:
    return column.replace(dict(spelling.variants)) if spelling.variants else column

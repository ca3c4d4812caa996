"""Reading a file for a fitted model: each column takes the model's name, kind and spellings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hornbeam.data.schema import Schema, Value
from hornbeam.errors import HornbeamError
from hornbeam.files.categories import is_gap, keeps_case, label_keys, tidy
from hornbeam.files.cells import RowPlaces
from hornbeam.files.dates import is_date
from hornbeam.files.kinds import ColumnReader, as_text, distinct
from hornbeam.files.names import find_column, find_columns
from hornbeam.files.numbers import is_number
from hornbeam.files.options import ReadOptions, option
from hornbeam.files.reading import FilePath, data_columns, naming, read_cells, summary
from hornbeam.files.report import Report, counted, quoted
from hornbeam.files.workbook import with_plain_types
from hornbeam.files.writing import TYPED_SUFFIXES


@dataclass
class ModelInput:
    features: pl.DataFrame  # the model's columns in its order; an unseen category is a value that the model lacks
    target: pl.Series | None
    weights: pl.Series | None
    original: pl.DataFrame  # every column of the file as it stands there, row for row with `features`
    report: list[str]
    declared: bool  # the file stated its columns' types, so its text is never taken for numbers
    exposure: pl.Series | None
    places: RowPlaces

    def original_for(self, output: FilePath | None) -> pl.DataFrame:
        """The file's columns to write to `output`: untouched for CSV, with plain numbers as numbers otherwise."""
        typed = Path(output or "-").suffix.lower() in TYPED_SUFFIXES
        return with_plain_types(self.original) if typed and not self.declared else self.original


def read_by_schema(
    path: FilePath,
    schema: Schema,
    options: ReadOptions | None = None,
    *,
    target: bool | str = False,
    weight: str | None = None,
    exposure: str | None = None,
) -> ModelInput:
    """Read the model's features from a file and, if `target` is True or a column's name, its target too."""
    options, report = options or ReadOptions(), Report()
    with naming(path):
        original = read_cells(path, options, report, verbatim=True)
        cells = data_columns(original, options, report)
        reader = ColumnReader(cells, options, report)
        wanted = [target if isinstance(target, str) else schema.target] if target else []
        exposure = exposure and _find_exposure(exposure, cells.frame.columns)
        columns = [cells.frame[name] for name in _locate(schema, wanted, exposure, cells.frame.columns, options)]
        forced = find_columns(options.categorical, cells.frame.columns)
        features = {}
        for feature, column in zip(schema.features, columns, strict=False):
            if feature.kind == "category":
                values, strangers = _match(column, feature.categories, reader)
                if count := strangers.count():
                    example = f"{counted(count, 'value')}, such as {quoted(strangers.drop_nulls()[0])}"
                    report.add("Categories not seen in training", column.name, example)
                    values = _with_unseen(values, strangers, feature.categories)
                features[feature.name] = values
            elif column.name in forced:
                raise HornbeamError(
                    f"{option('categorical', column.name)} does not apply: the model takes it for a {feature.kind}."
                )
            else:
                features[feature.name] = reader.dates(column) if feature.kind == "date" else reader.numbers(column)
        labels = _read_target(columns[-1], schema, reader).alias(schema.target) if target else None
        weights = reader.numbers(cells.frame[find_column(weight, cells.frame.columns)]) if weight else None
        units = reader.numbers(cells.frame[exposure]) if exposure else None
    frame = pl.DataFrame(features)
    lines = [summary(frame, cells), *report.lines(cells.frame.columns)]
    return ModelInput(frame, labels, weights, original.frame, lines, cells.declared, units, cells.places)


def _find_exposure(name: str, columns: list[str]) -> str:
    try:
        return find_column(name, columns)
    except HornbeamError as error:
        raise HornbeamError(f"{error} The model needs each row's exposure: --exposure names its column.") from None


def _locate(
    schema: Schema, target: list[str], exposure: str | None, columns: list[str], options: ReadOptions
) -> list[str]:
    """The file's column for each feature, then for the target: by name, or by position if either side has none."""
    names = [*schema.names, *target]
    if set(names) <= set(columns) or (schema.named and options.header):
        found = find_columns(names, columns)
        if twice := [name for name, count in Counter(found).items() if count > 1]:
            raise HornbeamError(f"Column {quoted(twice[0])} matches more than one of the model's. Name each exactly.")
        return found
    columns = [column for column in columns if column != exposure]
    others = [column for column in columns if column not in (*target, schema.target)]
    if len(others) == len(schema.features) and len(columns) > len(others):
        return others + find_columns(target, columns)
    if len(columns) != len(names):
        raise HornbeamError(
            f"Without names, columns match by position: {len(names)} are needed, but the file has {len(columns)}. "
            f"Leave out any others, as in {option('ignore', columns[-1] if columns else 'id')}."
        )
    return columns


def _with_unseen(values: pl.Series, strangers: pl.Series, categories: Sequence[Value]) -> pl.Series:
    """Unseen categories are not gaps. Where their text cannot stand, a negative number that is unseen too does."""
    if values.dtype == pl.String:
        return values.fill_null(strangers)
    stand_in = max(set(range(-len(categories) - 1, 0)).difference(categories))
    if values.dtype == pl.Object:
        cells = [value if stranger is None else stand_in for value, stranger in zip(values, strangers, strict=True)]
        return pl.Series(cells, dtype=pl.Object)
    return pl.select(pl.when(strangers.is_null()).then(values).otherwise(stand_in)).to_series()


def _read_target(column: pl.Series, schema: Schema, reader: ColumnReader) -> pl.Series:
    """A class that training never saw stays as it is, so that its rows count as errors and not as gaps."""
    if schema.classes is None:
        return reader.numbers(column)
    labels, strangers = _match(_as_classes_are_spelt(column, schema.classes, reader), schema.classes, reader)
    if not strangers.count():
        return labels
    reader.report.add("Classes not seen in training", column.name, counted(strangers.count(), "row"))
    if labels.dtype == pl.String:
        return labels.fill_null(tidy(strangers))
    if labels.dtype.is_numeric():
        return labels.fill_null(reader.numbers(strangers))
    raise reader.cells.fault(strangers, distinct(strangers), "is not one of the model's classes.")


def _as_classes_are_spelt(column: pl.Series, classes: Sequence[Value], reader: ColumnReader) -> pl.Series:
    """Fractions and dates that serve as classes are held as text in one spelling, whichever the file had."""
    spellings = pl.Series([str(label) for label in classes])
    levels = reader.without_gaps(distinct(as_text(column)))
    if levels.is_in(spellings.implode()).all():
        return column
    if spellings.str.contains(r"^-?\d+\.\d+$").all() and is_number(levels).all():
        return reader.numbers(column).cast(pl.Float64).cast(pl.String)
    if spellings.str.contains(r"^\d{4}-\d\d-\d\d").all() and is_date(levels).all():
        return reader.dates(column).cast(pl.String)
    return column


def _match(column: pl.Series, categories: Sequence[Value], reader: ColumnReader) -> tuple[pl.Series, pl.Series]:
    """The column in the model's own values, and the text of the cells that match none and are not gaps."""
    column = as_text(column)
    levels = distinct(column)
    types = {type(value) for value in categories}
    dtype = pl.Float64 if types == {int, float} else pl.Object if len(types) > 1 else None if types else pl.String
    known = pl.Series(categories, dtype=dtype)
    spellings = pl.Series([str(value) for value in categories], dtype=pl.String)
    keep_case = keeps_case(spellings, reader.options)
    keys = [(levels, spellings), (label_keys(levels, keep_case), label_keys(spellings, keep_case))]
    if known.dtype == pl.String:
        # A spreadsheet turns the code 007 into 7, and pandas turns 7 into 7.0 beside a gap.
        whole = r"^\s*0*([0-9]+)(?:\.0+)?\s*$"
        keys.append((levels.str.extract(whole), spellings.str.extract(whole)))
    elif known.dtype != pl.Object:
        keys.append((_as_numbers(column, levels, reader), known.cast(pl.Float64)))
    places = pl.select(pl.coalesce(_place(ours, theirs) for ours, theirs in keys)).to_series()
    positions = column.replace_strict(levels, places, default=None, return_dtype=pl.UInt32)
    strangers = levels.filter(places.is_null() & ~is_gap(levels, reader.options))
    if known.dtype != pl.String:
        strangers = reader.without_gaps(strangers)
    return known.gather(positions), column.replace_strict(strangers, strangers, default=None, return_dtype=pl.String)


def _place(keys: pl.Series, known: pl.Series) -> pl.Series:
    """Where each key stands in `known`, if it stands there exactly once."""
    once = (known.is_unique() & known.is_not_null()).arg_true()
    return keys.replace_strict(known.gather(once), once, default=None, return_dtype=pl.UInt32)


def _as_numbers(column: pl.Series, levels: pl.Series, reader: ColumnReader) -> pl.Series:
    """The number that each level spells, if any. It is read in its column, so that an error can name the row."""
    spelled = levels.filter(is_number(levels))
    numbers = reader.numbers(column.replace_strict(spelled, spelled, default=None, return_dtype=pl.String))
    first = column.arg_unique()
    return levels.replace_strict(column.gather(first), numbers.gather(first), return_dtype=pl.Float64)

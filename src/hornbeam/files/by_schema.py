"""Reading a file for a fitted model: each column takes the model's name, kind and spellings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from hornbeam.data.citing import cited, option, quoted, tallied
from hornbeam.data.names import find_column, find_columns, folded, unpunctuated
from hornbeam.data.schema import PLAIN, Feature, Schema, Spelling, Value
from hornbeam.data.spelling.dates import is_date
from hornbeam.data.spelling.labels import AMBIGUOUS, GAP, UNLISTED, LabelTable, label_text
from hornbeam.data.spelling.numbers import is_number
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.files.categories import tidy
from hornbeam.files.cells import Cells
from hornbeam.files.kinds import ColumnReader, as_text, distinct
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import FilePath, data_columns, naming, read_cells, summary
from hornbeam.files.report import Report
from hornbeam.language import tr
from hornbeam.tree.tree import Tree


@dataclass
class ModelInput:
    features: pl.DataFrame  # the model's columns in its order; an unseen category keeps its text
    target: pl.Series | None
    weights: pl.Series | None
    exposure: pl.Series | None
    groups: pl.Series | None
    cells: Cells  # the file as it stands, row for row with `features`
    renamed: pl.DataFrame  # its columns unread, under the model's names where it has them
    report: list[str]
    spellings: dict[str, Spelling]  # of the untested features that were read, for a tree that comes to test them


def read_for_tree(path: FilePath, tree: Tree, options: ReadOptions | None = None, **more: Any) -> ModelInput:
    """`read_by_schema`, of the columns that the tree tests."""
    return read_by_schema(path, tree.schema, options, used=tree.used_features, any_value=tree.presence_features, **more)


def read_by_schema(
    path: FilePath,
    schema: Schema,
    options: ReadOptions | None = None,
    *,
    used: Collection[int] | None = None,
    any_value: Collection[int] = (),
    every_column: bool = False,
    every_row: bool = False,
    target: bool | str | None = False,
    weight: str | None = None,
    exposure: str | None = None,
    group: str | None = None,
    is_part: bool = False,
) -> ModelInput:
    """Read the model's features from a file, and its `target` if that is True, a name, or None and the file has one.

    Only the `used` features (all, if None) are needed, and read. With `every_column`, so are any others that it has.
    Those that take `any_value` have no unseen categories. `every_row` keeps empty rows, totals and notes, as gaps.
    If the file `is_part` of a table, the caller must look for a `mistaken_class` in the whole.
    """
    options, report = options or ReadOptions(), Report()
    used = range(len(schema.features)) if used is None else used
    with naming(path):
        original = read_cells(path, options, report, verbatim=True, every_row=every_row)
        cells = data_columns(original, options, report)
        unread, columns = cells.frame, cells.frame.columns
        if not cells.is_data.all():
            cells.frame = unread.select(pl.when(cells.is_data).then(pl.all()))
        reader = ColumnReader(cells, options, report)
        exposure = exposure and _find_exposure(exposure, columns)
        group = group and find_column(group, columns)
        wants_weights, weight = bool(weight), find_column(weight, columns) if weight else cells.weight
        if target is None:
            has_spare = not (schema.named and options.header) and len(set(columns) - {weight}) > len(schema.features)
            target = has_spare or folded(schema.target) in map(folded, columns)
        wanted = [target if isinstance(target, str) else schema.target] if target else []
        found = _locate(schema, used, wanted, (exposure, weight, group), columns, options)
        frame, spellings = _read_features(schema, found, reader, used, any_value, every_column)
        labels = _read_target(cells.frame[found[-1]], schema, reader, is_part).alias(schema.target) if target else None
        has_weights = (target or wants_weights) and weight not in found[len(schema.features) :]
        weights = reader.numbers(cells.frame[weight]) if weight and has_weights else None
        units = reader.numbers(cells.frame[exposure]) if exposure else None
        groups = reader.infer(cells.frame[group]) if group else None
    names = dict(zip(found, [*schema.names, schema.target], strict=False))
    renamed = pl.DataFrame({names.get(column.name, column.name): column for column in unread})
    lines = [summary(frame, cells), *report.lines(columns)]
    return ModelInput(frame, labels, weights, units, groups, original, renamed, lines, spellings)


def _find_exposure(name: str, columns: list[str]) -> str:
    try:
        return find_column(name, columns)
    except HornbeamError as error:
        raise HornbeamError(f"{error} The model needs each row's exposure: --exposure names its column.") from None


def _locate(
    schema: Schema,
    used: Collection[int],
    target: list[str],
    aside: Collection[str | None],
    columns: list[str],
    options: ReadOptions,
) -> list[str]:
    """The file's column for each feature, then for the target: by name, or by position if either side has none.

    An unused feature that the file lacks has "". The columns set `aside`, such as weights, take no position.
    """
    names = [*schema.names, *target]
    if set(names) <= set(columns) or (schema.named and options.header):
        needed = [*sorted(used), *range(len(schema.features), len(names))]
        found = dict(zip(needed, find_columns([names[j] for j in needed], columns), strict=True))
        if twice := [name for name, count in Counter(found.values()).items() if count > 1]:
            raise HornbeamError(f"Column {quoted(twice[0])} matches more than one of the model's. Name each exactly.")
        spare = set(columns).difference(found.values())
        alike = {folded(column): column for column in sorted(spare.difference(names))}
        return [
            found.get(j) or (name if name in spare else alike.get(folded(name), "")) for j, name in enumerate(names)
        ]
    columns = [column for column in columns if column not in aside]
    others = [column for column in columns if column not in (*target, schema.target)]
    if len(others) == len(schema.features) and len(columns) > len(others):
        return others + find_columns(target, columns)
    if len(columns) != len(names):
        raise HornbeamError(
            f"Without names, columns match by position: {len(names)} are needed, but the file has {len(columns)}. "
            f"Leave out any others, as in {option('ignore', columns[-1] if columns else 'id')}."
        )
    return columns


def _read_features(
    schema: Schema,
    found: list[str],
    reader: ColumnReader,
    used: Collection[int],
    any_value: Collection[int],
    untested: bool,
) -> tuple[pl.DataFrame, dict[str, Spelling]]:
    """From the columns `found` for them; and the spellings of the `untested`, of which only the kind is known."""
    columns, features, spellings = reader.cells.frame, {}, {}
    by_kind: Any = {"category": reader.categories, "number": reader.numbers, "date": reader.dates}
    for j, feature in enumerate(schema.features):
        if j in used:
            features[feature.name] = _read_feature(columns[found[j]], feature, reader, j in any_value)
        elif untested and found[j]:
            features[feature.name] = by_kind[feature.kind](columns[found[j]])
            spellings[feature.name] = reader.spellings.get(found[j], PLAIN)
        elif not schema.named or not (used or features):  # to hold a place, or to count the rows
            features[feature.name] = pl.repeat(None, len(reader.cells.rows), dtype=pl.Float64, eager=True)
    return pl.DataFrame(features), spellings


def _read_feature(column: pl.Series, feature: Feature, reader: ColumnReader, takes_any: bool) -> pl.Series:
    if feature.kind == "category":
        values, strangers = _match(column, feature, reader)
        if (count := strangers.count()) and not takes_any:
            how_many, first = tallied(count, "value"), cited(strangers.drop_nulls()[0])
            example = tr("{values}, such as {example}", values=how_many, example=first)
            reader.report.add(tr("Categories not seen in training"), column.name, example)
        return as_text(values).fill_null(strangers) if count else values
    if column.name in reader.categorical:
        raise HornbeamError(
            f"{option('categorical', column.name)} does not apply: the model takes it for a {feature.kind}."
        )
    if feature.kind == "date":
        return reader.dates(column, feature.spelling)
    numbers = reader.numbers(column, feature.spelling)
    # The model would take a fraction that is already a number for a thousands mark that was misread.
    is_doubted = feature.spelling.whole and column.dtype == pl.String and numbers.dtype.is_float()
    return numbers.cast(pl.String).str.replace(".", ",", literal=True) if is_doubted else numbers


def _read_target(column: pl.Series, schema: Schema, reader: ColumnReader, is_part: bool) -> pl.Series:
    """A class that training never saw stays as it is, so that its rows count as errors and not as gaps."""
    if schema.classes is None:
        return reader.numbers(column)
    labels, strangers = _match(column, Feature(schema.target, "category", schema.classes, has_gaps=True), reader)
    if not strangers.count():
        return labels
    if not is_part and (mistake := mistaken_class([*distinct(labels), *distinct(strangers)], schema.classes)):
        raise reader.cells.fault(strangers, pl.Series([mistake[0]]), mistake[1])
    reader.report.add(tr("Classes not seen in training"), column.name, tallied(strangers.count(), "row"))
    if labels.dtype == pl.String:
        return labels.fill_null(tidy(strangers))
    if labels.dtype.is_numeric():
        return labels.fill_null(reader.numbers(strangers))
    raise reader.cells.fault(strangers, distinct(strangers), "is not one of the model's classes.")


def mistaken_class(found: Collection[Value], classes: Collection[Value]) -> tuple[str, str] | None:
    """A table's label, and the complaint, if it nearly matches a class that the table lacks, or no label is a class."""
    absent = set(classes).difference(found)
    by_key = {unpunctuated(label): label for label in absent}
    for text in sorted(map(str, set(found).difference(classes))):
        if (near := by_key.get(unpunctuated(text))) is not None or len(absent) == len(classes):
            hint = suggestion(text, classes) if near is None else f" Did you mean {near!r}?"
            return text, f"is not one of the model's classes.{hint}"
    return None


def _match(column: pl.Series, feature: Feature, reader: ColumnReader) -> tuple[pl.Series, pl.Series]:
    """The column in the model's own values, and the text of the cells that match none and are not gaps."""
    labels, is_typed = LabelTable(feature), column.dtype.is_numeric()
    texts, declared = as_text(column), reader.cells.spellings.get(column.name, PLAIN)
    first = texts.arg_unique()
    levels, cells = texts.gather(first), (column if is_typed else texts).gather(first)
    is_gap = tidy(levels).is_in([*(reader.options.missing or ()), *declared.gaps])
    cells = cells.clone().scatter(is_gap.arg_true(), None)
    codes = pl.Series([labels.code(cell) for cell in cells], dtype=pl.Int32)
    if (unlisted := codes == UNLISTED).any() and not is_typed:
        values = _as_typed(reader.codes(texts.replace(levels.filter(~unlisted), None)), feature, reader).gather(first)
        for cells in (values, as_text(values)):  # a class that was a date-time is known by the latter
            retyped = pl.Series(map(labels.code, cells), dtype=pl.Int32)
            codes = retyped.zip_with((codes == UNLISTED) & cells.is_not_null(), codes)
    if (ambiguous := codes == AMBIGUOUS).any():
        raise reader.cells.fault(texts, levels.filter(ambiguous), "could be several of the model's categories.")
    is_mixed = len(set(map(type, feature.categories))) != 1
    known = pl.Series([label_text(value) if is_mixed else value for value in feature.categories] or [""])
    codes = texts.replace_strict(levels, codes).cast(pl.Int32)
    strangers = texts.clone().scatter((codes != UNLISTED).arg_true(), None)
    return known.gather(codes.clone().scatter((codes <= GAP).arg_true(), None)), strangers


def _as_typed(column: pl.Series, feature: Feature, reader: ColumnReader) -> pl.Series:
    """Where numbers or dates serve as categories, a file may spell them in any of its ways. Null for any other cell."""
    known, levels = pl.Series(map(label_text, feature.categories), dtype=pl.String), distinct(column)
    for pattern, fits, read in (
        (r"^-?[\d.]+$", is_number, reader.numbers),
        (r"^\d{4}-\d\d-\d\d", is_date, reader.dates),
    ):
        if len(known) and known.str.contains(pattern).all():
            return read(column.replace(levels.filter(~fits(levels)), None))
    return column.clear(len(column))

"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.data.schema import Spelling
from hornbeam.data.spelling.labels import label_key, label_text
from hornbeam.errors import HornbeamError, import_extra
from hornbeam.files.cells import Cells, RawFile
from hornbeam.files.formats.declared import declared_cells
from hornbeam.files.formats.unpacking import unpack_apart
from hornbeam.files.kinds import as_text
from hornbeam.language import tr

_UNPACK = """
import io, pyreadstat
read = getattr(pyreadstat, "read_" + reader)
settings = {"output_format": "polars"} | ({"encoding": encoding} if encoding else {})
if reader != "sas7bcat":
    about = read(io.BytesIO(data), metadataonly=True, **settings)[1]
    check_cells((about.number_rows or 0) * about.number_columns)
# Only SPSS declares ordinary codes missing. Stata's .a and SAS's .A come as gaps.
result = read(io.BytesIO(data), **settings, **({"user_missing": True} if reader == "sav" else {}))
"""


def read_statistical(form: str, reader: str, source: RawFile) -> Cells:
    """`reader` ends the name of a function of pyreadstat."""
    import_extra("pyreadstat", "stats")
    if form == "SAS transport" and len(source.data) % 80:  # it states no count of rows, but fills records of 80 bytes
        raise HornbeamError("The SAS transport file is damaged, cut short within a record.")
    unpack = partial(unpack_apart, _UNPACK, encoding=source.options.encoding)
    frame, about = unpack(source.data, form, reader=reader)
    label_sets, set_names = about.value_labels, about.variable_to_label
    catalogs = (source.path.parent / f"{name}.sas7bcat" for name in (source.path.stem, "formats"))
    if form.startswith("SAS") and source.path.name and (catalog := next(filter(Path.is_file, catalogs), None)):
        formats = unpack(catalog.read_bytes(), catalog.name, reader="sas7bcat")[1].value_labels
        label_sets = {_format_name(name): labels for name, labels in formats.items()}
        set_names = {column: _format_name(name) for column, name in set_names.items()}
    frame = frame.cast({name: pl.Float32 for name, kind in about.readstat_variable_types.items() if kind == "float"})
    cells, columns = declared_cells(frame, form), []
    for column in frame:
        labels = label_sets.get(set_names.get(column.name), {})
        if column.dtype.is_numeric() or column.dtype == pl.String:
            column = _labelled(column, labels, about.missing_ranges.get(column.name, []), cells, source)
        columns.append(column.cast(pl.Float64) if column.dtype == pl.Null else column)
    return replace(cells, frame=pl.DataFrame(columns), original=lambda typed: frame if typed else _as_codes(frame))


def _format_name(format: str) -> str:
    """A column may give SAS's format SEXF as SEXF. or, with a width, as SEXF8.; no name ends in a digit."""
    return format.upper().rstrip("0123456789.")


def _as_codes(frame: pl.DataFrame) -> pl.DataFrame:
    """These formats hold the code 1 as 1.0."""
    return frame.with_columns(as_text(column) for column in frame if column.dtype.is_float())


def _labelled(
    column: pl.Series, labels: dict[Any, str], missing: list[Any], cells: Cells, source: RawFile
) -> pl.Series:
    """The column without its missing codes, and in labels unless it is a measurement with a few labelled points."""
    if not labels and not missing:
        return column
    present, is_text = column.drop_nulls().unique().sort().to_list(), column.dtype == pl.String
    labels = {
        code: label.strip() for code, label in labels.items() if isinstance(code, str) == is_text and label.strip()
    }
    ends = [end for span in missing for end in span.values() if is_text or abs(end) < 1e300]
    gaps = {code for code in (*present, *labels, *ends) if any(span["lo"] <= code <= span["hi"] for span in missing)}
    codes = [code for code in present if code not in gaps and code != ""]
    uses = Counter(map(label_key, labels.values()))  # two codes that share a label are still two categories
    labels = {
        code: f"{text} ({label_text(code)})" if uses[label_key(text)] > 1 else text for code, text in labels.items()
    }
    words = [labels.get(code, label_text(code)) for code in codes]
    variants = tuple((label_text(code), labels[code]) for code in codes if code in labels)
    in_labels = bool(variants) and (is_text or 2 * len(variants) > len(codes))
    if variants and not in_labels:
        source.report.add(tr("Numbers, since few of the values have labels"), column.name)
    gap_words = tuple(word for code in sorted(gaps) for word in (label_text(code), labels.get(code)) if word)
    cells.spellings[column.name] = Spelling(gaps=gap_words, variants=variants if in_labels else ())
    dtype = pl.String if in_labels else column.dtype
    old, new = pl.Series(codes, dtype=column.dtype), pl.Series(words if in_labels else codes, dtype=dtype)
    return column.replace_strict(old, new, default=None, return_dtype=dtype)

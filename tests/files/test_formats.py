"""Formats besides CSV and Excel: read with all that they declare, or refused by name."""

import gzip
import io
import json
import lzma
import os
import pickle
import sys
import zipfile
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pyreadstat
import pytest
from support.saved_forms import as_workbook

from hornbeam.data.schema import Spelling
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, read_file, read_table
from hornbeam.files.reading import read_cells
from hornbeam.files.report import Report

TABLE = pl.DataFrame({"N": [1.5, None, 3.0], "TOWN": ["Leeds", "007", "York"], "DAY": [date(2024, 1, 31)] * 3})


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def spellings(path):
    return read_cells(path, ReadOptions(), Report(), verbatim=True).spellings


@pytest.mark.parametrize(
    ("writer", "settings"),
    [("sav", {}), ("sav", {"compress": True}), ("por", {}), ("dta", {}), ("dta", {"version": 10}), ("xport", {})],
)
def test_statistical_files_by_their_content(tmp_path, saved, writer, settings):
    getattr(pyreadstat, f"write_{writer}")(TABLE, tmp_path / "t", **settings)
    assert read_table(tmp_path / "t").equals(TABLE)
    with pytest.raises(HornbeamError, match="damaged, cut short"):
        read_table(saved((tmp_path / "t").read_bytes()[: -70 if writer == "xport" else 230]))


def test_labels_and_declared_missing_values(tmp_path):
    columns = {"sex": [1, 2, 9, 1], "age": [20, 98, 99, 45], "scale": [1, 2, 3, 5], "job": [1, 2, 3, 4]}
    labels = {
        "sex": {1: "Man", 2: "Woman", 9: "Refused"},
        "age": {99: "Unknown"},
        "scale": {1: "Never", 5: "Always"},
        "job": {1: "Other", 2: "Other", 3: "Cook"},
        "area": {"n": "North", "x": "Not asked"},
    }
    missing = {"sex": [9], "age": [{"lo": 97, "hi": 99}], "area": ["x"]}
    frame = pl.DataFrame(columns | {"area": ["n", "s", "x", "n"]})
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels, missing_ranges=missing)
    assert read_table(path).to_dict(as_series=False) == {
        "sex": ["Man", "Woman", None, "Man"],
        "age": [20, None, None, 45],
        "scale": [1, 2, 3, 5],
        "job": ["Other (1)", "Other (2)", "Cook", "4"],
        "area": ["North", "s", None, "North"],
    }
    assert spellings(path)["sex"] == Spelling(gaps=("9", "Refused"), variants=(("1", "Man"), ("2", "Woman")))
    assert spellings(path)["age"] == Spelling(gaps=("97", "98", "99", "Unknown"))


def test_stata_labels_and_lettered_gaps(tmp_path):
    frame = pl.DataFrame({"sex": pl.Series([1, 2, "a"], dtype=pl.Object)})
    labels = {"sex": {1: "Man", 2: "Woman", "a": "Refused"}}
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_value_labels=labels, missing_user_values={"sex": ["a"]})
    assert read_table(tmp_path / "t.dta")["sex"].to_list() == ["Man", "Woman", None]


@pytest.mark.parametrize("form", ["sas7bdat", "xpt"])
def test_a_catalog_beside_a_sas_file_labels_it(saved, form):
    """ReadStat's C library wrote the two files in sas/, since pyreadstat writes neither kind."""
    folder = Path(__file__).with_name("sas")
    codes = pl.DataFrame({"SEX": [1.0, 2.0], "WIDE": [1.0, 2.0], "AREA": ["n", "s"]})
    path = saved((folder / "people.sas7bdat.gz").read_bytes(), f"people.{form}")
    if form == "xpt":
        pyreadstat.write_xport(codes, path, variable_format={"SEX": "SEXF", "WIDE": "SEXF8.", "AREA": "$AREAF"})
    assert read_table(path).equals(codes)
    saved(gzip.decompress((folder / "formats.sas7bcat.gz").read_bytes()), "formats.sas7bcat")
    assert read_table(path).rows() == [("Man", "Man", "North"), ("Woman", "Woman", "South")]
    saved("", "people.sas7bcat")
    with pytest.raises(HornbeamError, match=r"people\.sas7bcat file is damaged"):
        read_table(path)


def test_an_opendocument_spreadsheet(saved):
    def row(*cells):
        texts = (f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>' for c in cells)
        return f"<table:table-row>{''.join(texts)}</table:table-row>"

    content = f'<table:table table:name="S">{row("k", "n")}{row("a", 1)}</table:table>'
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    assert read_table(saved(zipped(members | {"content.xml": content}))).rows() == [("a", 1)]


def test_a_missing_extra_is_named(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(HornbeamError, match=r"\[stats\]"):
        read_table(saved(b"$FL2@(#) SPSS"))


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.jsonl"])
def test_a_zipped_table(saved, name):
    content = {"t.csv": TABLE.write_csv(), "t.xlsx": as_workbook(TABLE.drop("DAY")), "t.jsonl": TABLE.write_ndjson()}
    archive = zipped({f"data/{name}": content[name], f"__MACOSX/._{name}": "x", "README.txt": "About"})
    assert read_table(saved(archive)).select("N", "TOWN").equals(TABLE.drop("DAY"))


def test_json_lines_with_late_keys_and_dates(saved):
    frame = read_table(saved('{"n": 1, "day": "2024-01-31"}\r\n' * 200 + '\n{"n": 2.5, "ok": true}'))
    assert frame[-2:].rows() == [(1, date(2024, 1, 31), None), (2.5, None, True)]


def test_json_lines_with_pythons_gaps(saved):
    rows = [{"n": float("nan"), "k": 'a" NaN'}, {"n": 1.5, "k": "b"}]
    assert read_table(saved("\n".join(map(json.dumps, rows)))).rows() == [(None, 'a" NaN'), (1.5, "b")]


def test_arff_ranges_escapes_and_weights(saved):
    header = "@relation r\n@attribute n integer [1,10]\n@attribute 'a b' {'it\\'s', 5%}\n@data\n"
    reading = read_file(saved(header + "1,'it\\'s',{2.5}\n?, 5% % a comment\n{0 3}, {4}\n,5%\n"))
    assert reading.frame.rows() == [(1, "it's", 2.5), (None, "5%", 1), (3, "it's", 4), (None, "5%", 1)]
    assert reading.weight == "weight"
    assert "holds the rows' weights" in reading.report[1]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4", mtime=0), "R data"),
        (b"%PDF-1.4\n1 0 obj\n", "PDF"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
        (zipped({"a.csv": "x\n1", "b.csv": "x\n2"}), "'a.csv', 'b.csv'"),
        (b"SQLite format 3\0\x10\0", "SQLite"),
        (pickle.dumps({"a": [1]}), "pickle"),
        ('[{"a": 1}, {"a": 2}]', "JSON document"),
        ('{\n "a": [1, 2]\n}', "JSON document"),
        ('{"a": {"0": 1, "1": 2}}', "JSON document"),
        ("<html><table>", "HTML"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "7z"),
        (lzma.compress(b"a,b\n1,2\n"), "xz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(saved, content, name):
    with pytest.raises(HornbeamError, match=f"table.csv: .*{name}"):
        read_table(saved(content))


@pytest.mark.parametrize("name", ["[id]", "{id}", "PK", "%PD"])
def test_a_name_that_only_opens_like_another_format(saved, name):
    assert read_table(saved(f"{name},n\nx,1\n")).columns == [name, "n"]


@pytest.mark.parametrize("scheme", ["http://", "s3://"])
def test_a_remote_address_is_refused(scheme):
    with pytest.raises(HornbeamError, match=f"not {scheme} addresses"):
        read_table(f"{scheme}example.invalid/t.csv?x=*")


def test_a_file_cut_short_while_it_is_read(saved, monkeypatch):
    path, fstat = saved("a,b\n" + "1,2\n" * 500_000), os.fstat

    def measure_then_cut(descriptor):
        size = fstat(descriptor).st_size
        os.truncate(path, 4_000)
        return SimpleNamespace(st_size=size)

    with monkeypatch.context() as patch, pytest.raises(HornbeamError, match="cut short while"):
        patch.setattr(os, "fstat", measure_then_cut)
        read_table(path)

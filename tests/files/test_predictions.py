"""Every pair of formats, read back by csv, PyArrow and openpyxl."""

import csv
import io
import os
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from support.command import COMMAND, finish, refusal, run, start

import hornbeam as hb
from hornbeam import algorithms
from hornbeam.files.output.predictions import prediction_table

ADDED = {"prediction": ["no", "yes"], "probability_no": [1, 0], "probability_yes": [0, 1], "leaf": [1, 2]}
STAY_TEXT = {
    "thousands": ["1.200", "950"],
    "maybe thousands": ["1.234", "950"],
    "price": ["250.10", "250.1"],
    "three": ["3", "3.0"],
    "code": ["12E3", "1E400"],
    "long": ["0.12345678901234567891", "0.12345678901234567892"],
    "card": ["4111111111111111", "1"],
    "zip": ["00501", "10001"],
    "signed": ["+1", "2"],
    "padded": [" 4", "5 "],
    "comma": ["3,5", "4"],
    "gap": ["NA", "1"],
    "day": ["2024-1-5", "2024-02-30"],
    "words": ["Crème brûlée, déjà vu; à côté", 'a "b"\nc'],
    "markup": ["<r>&</r>", "<b>"],
}
TYPED = {
    "x": [1, 9],
    "whole": [42, None],
    "real": [3.5, 42],
    "pandas": [3.0, 0.30000000000000004],
    "date": [date(2024, 1, 31), date(1999, 12, 1)],
}


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(["no", "yes"])


def save_model(classes):
    hb.save(algorithms.CART(prune=None).learn(pl.DataFrame({"x": [1, 9]}), classes), "model.json")


def predicted(source, output, *options):
    run("predict", "model.json", source, "-o", output, *options)
    if output.endswith(".parquet"):
        return pq.read_table(output).to_pydict()
    if output.endswith(".xlsx"):
        rows = openpyxl.load_workbook(output, data_only=True).active.values
    else:
        text = io.StringIO(Path(output).read_bytes().decode("utf-8-sig"), newline="")
        rows = csv.reader(text, delimiter="\t" if output.endswith(".tsv") else ",")
    return {name: cells for name, *cells in zip(*rows, strict=True)}


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")])
def test_text_is_typed_only_where_nothing_is_lost(separator, encoding, output):
    texts = {name: ["" if cell is None else str(cell) for cell in cells] for name, cells in TYPED.items()} | STAY_TEXT
    with Path("in.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([texts, *zip(*texts.values(), strict=True)])
    found = predicted("in.csv", output, "--encoding", encoding)
    assert list(found) == [*texts, *ADDED]
    if output.endswith("sv"):
        assert {name: found[name] for name in texts} == texts
    else:
        days = {"date": [datetime(2024, 1, 31), datetime(1999, 12, 1)]} if output == "out.xlsx" else {}
        assert found == TYPED | days | STAY_TEXT | ADDED


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_arff_keeps_its_declared_types(output):
    Path("in.arff").write_text("@relation r\n@attribute x real\n@attribute id {1,2}\n@data\n1.5,1\n9.5,2\n")
    found = predicted("in.arff", output)
    assert (found["x"], found["id"]) == (["1.5", "9.5"] if output == "out.csv" else [1.5, 9.5], ["1", "2"])


NOON = datetime(2024, 1, 31, 12, tzinfo=ZoneInfo("Asia/Tokyo"))
PARQUET = pa.table(
    {
        "x": pa.array([1, 9], pa.int8()),
        "noon": pa.array([NOON] * 2, pa.timestamp("us", "Asia/Tokyo")),
        "instant": [datetime(2024, 1, 31, 1, 2, 3, 456789)] * 2,
        "single": pa.array([0.3, float("inf")], pa.float32()),
        "money": [Decimal("250.10"), None],
        "fine": [Decimal("0.12345678901234567891")] * 2,
        "id": pa.array([2**64 - 1, 1], pa.uint64()),
        "flag": [True, None],
        "digits": ["1", "2"],
        "lasted": [timedelta(hours=30), None],
        "list": [[1, 2], []],
    }
)


def test_parquet_keeps_its_types():
    pq.write_table(PARQUET, "in.parquet")
    assert predicted("in.parquet", "out.parquet") == PARQUET.to_pydict() | ADDED
    assert pq.read_schema("out.parquet").types[:8] == PARQUET.schema.types[:8]


def test_what_excel_would_change_is_text():
    pq.write_table(PARQUET, "in.parquet")
    book, text = predicted("in.parquet", "out.xlsx"), predicted("in.parquet", "out.csv")
    assert datetime.fromisoformat(book["noon"][0]) == datetime.fromisoformat(text["noon"][0]) == NOON
    for output in ("out.xlsx", "out.csv"):
        assert hb.read_table(output)["noon"][0].replace(tzinfo=UTC) == NOON
    assert [book[name][0] for name in ("instant", "fine", "id", "digits")] == [
        "2024-01-31 01:02:03.456789",
        "0.12345678901234567891",
        "18446744073709551615",
        "1",
    ]
    assert (book["single"], book["money"], book["flag"]) == ([0.3, "inf"], [250.1, None], [True, None])


SHEET = {  # the number format, the cells, and their text
    "x": ("General", [1, 9], ["1", "9"]),
    "at": ("hh:mm", [time(9, 30), time(17)], ["09:30:00", "17:00:00"]),
    "lasted": ("[h]:mm", [timedelta(hours=30), timedelta(minutes=5)], ["30:00:00", "0:05:00"]),
    "day": ("dd/mm/yyyy", [date(2024, 1, 31), None], ["2024-01-31", ""]),
    "flag": ("General", [True, False], ["TRUE", "FALSE"]),
    "zip": ("00000", [501, 10001], ["00501", "10001"]),
    "zip+4": ("00000\\-0000", [5011234, 100011234], ["00501-1234", "10001-1234"]),
    "price": ("#,##0.00", [250.1, 3], ["250.1", "3"]),
    "mixed": ("General", [7, "250.10"], ["7", "250.10"]),
    "digits": ("@", ["1", "2"], ["1", "2"]),
}


def write_workbook():
    """A cover, then a sheet with a title, a table from B3 with an empty row in it, and formatted blanks beside it."""
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("Cover").write("A1", 2)
        sheet = book.add_worksheet("R&D")
        sheet.write("A1", "Applicants")
        for place, (name, (pattern, cells, _)) in enumerate(SHEET.items(), 1):
            sheet.write(2, place, name)
            for row, cell in zip((3, 5), cells, strict=True):
                sheet.write(row, place, cell, book.add_format({"num_format": pattern}))
        sheet.write("L3", "formula")
        sheet.write_formula("L4", "=B4*Cover!A1", None, 2)
        sheet.write_formula("L6", "=NA()", None, "#N/A")
        for address in ("M4", "Z4"):
            sheet.write_blank(address, None, book.add_format({"bold": True}))


def cells_of(path, **options):
    return {
        (sheet.title, cell.coordinate): (cell.value, cell.data_type, cell.number_format)
        for sheet in openpyxl.load_workbook(path, **options)
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }


def rewrite(part, change):
    with zipfile.ZipFile("in.xlsx") as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    with zipfile.ZipFile("in.xlsx", "w") as book:
        for name, text in parts.items():
            book.writestr(name, change(text) if name == part else text)


SPELLINGS = {
    "plain": lambda xml: xml,
    "prefixed": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "address last": lambda xml: re.sub(r'<(c|row)( r="\w+")([^>]*?)(/?)>', r"<\1\3\2\4>", xml),
    "indented": lambda xml: re.sub(r"(<c [^>]*)/>", r"\1></c>", xml).replace("><", ">\n  <"),
    "an error with no formula": lambda xml: xml.replace("<f>NA()</f>", ""),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_workbook_is_copied_with_columns_added(spelling):
    write_workbook()
    rewrite("xl/worksheets/sheet2.xml", SPELLINGS[spelling])
    run("predict", "model.json", "in.xlsx", "-o", "out.xlsx")
    added = {
        ("R&D", f"{letter}{row}"): (value, "s" if isinstance(value, str) else "n", "General")
        for letter, (name, values) in zip("MNOP", ADDED.items(), strict=True)
        for row, value in zip((3, 4, 6), [name, *values], strict=True)
    }
    for options in ({}, {"data_only": True}, {"read_only": True}):
        assert cells_of("out.xlsx", **options) == cells_of("in.xlsx", **options) | added
    assert hb.read_table("out.xlsx")["prediction"].to_list() == ["no", "yes"]


@pytest.mark.parametrize("classes", [["=1+1", "<b> & \x1b"], [False, True], [1, 2]])
def test_new_cells_keep_their_type(classes):
    write_workbook()
    save_model(classes)
    run("predict", "model.json", "in.xlsx", "-o", "out.xlsx")
    found = [cells_of("out.xlsx")["R&D", address] for address in ("M4", "M6")]
    assert [cell[1] for cell in found] == [{str: "s", bool: "b", int: "n"}[type(classes[0])]] * 2
    assert [cell[0] for cell in found] == [{"<b> & \x1b": "<b> & _x001B_"}.get(label, label) for label in classes]


def around(blank, columns):
    """With the workbook's empty row."""
    return {name: [first, blank, last] for name, (first, last) in columns.items()}


def test_a_workbook_as_text_and_as_parquet():
    write_workbook()
    texts = {name: text for name, (_, _, text) in SHEET.items()} | {"formula": ["2", "#N/A"]}
    found = predicted("in.xlsx", "out.csv")
    assert {name: found[name] for name in list(found)[:-4]} == around("", texts)
    typed = {name: SHEET[name][1] for name in ("x", "at", "lasted", "day", "flag", "price")}
    assert predicted("in.xlsx", "out.parquet") == around(None, texts | typed | ADDED)


def test_the_old_format_of_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for place, (name, (pattern, cells, _)) in enumerate(SHEET.items()):
        sheet.write(0, place, name)
        for row, cell in enumerate(cells, 1):
            value = cell / timedelta(days=1) if name == "lasted" else cell
            sheet.write(row, place, value, xlwt.easyxf(num_format_str=pattern))
    sheet.write(0, len(SHEET), "error")
    sheet.row(1).set_cell_error(len(SHEET), 0x2A)
    book.save("in.xls")
    texts = {name: text for name, (_, _, text) in SHEET.items()} | {"error": ["#N/A", ""]}
    assert list(predicted("in.xls", "out.csv").items())[:-4] == list(texts.items())
    found = predicted("in.xls", "out.xlsx")
    assert all(found[name] == SHEET[name][1] for name in ("x", "at", "lasted", "flag", "price", "digits"))


def test_a_workbook_with_macros_gives_its_table_alone():
    write_workbook()
    plain, macros = "openxmlformats-officedocument.spreadsheetml.sheet.main", "ms-excel.sheet.macroEnabled.main"
    rewrite("[Content_Types].xml", lambda xml: xml.replace(plain, macros))
    found = predicted("in.xlsx", "out.xlsx")
    expected = around(None, {"at": SHEET["at"][1], "zip": SHEET["zip"][2], "leaf": [1, 2]})
    assert {name: found[name] for name in expected} == expected


def test_new_columns_are_named_as_in_the_sql():
    X = pl.DataFrame({"x": [1, 9], "Leaf": [0, 0]})
    tree = algorithms.CART(prune=None).learn(X, ["A", "a"])
    X.write_csv("in.csv")
    table = hb.prediction_table(tree, "in.csv", output="out.parquet")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE data (x, Leaf); INSERT INTO data VALUES (1, 0), (9, 0)")
        cursor = database.execute(hb.to_sql(tree, dialect="sqlite"))
        assert (table.columns, table.rows()) == ([column[0] for column in cursor.description], cursor.fetchall())


def test_control_codes_are_text_on_a_terminal_only():
    pty = pytest.importorskip("pty")
    Path("in.csv").write_text("x,\x1b[2Jnote\n1,\x1b]0;title\x07\x9b31m\n9,é\n", encoding="utf-8")
    screen, terminal = pty.openpty()
    assert finish(start([*COMMAND, "predict", "model.json", "in.csv"], stdout=terminal))[0] == 0
    shown = os.read(screen, 4096).decode().splitlines()
    os.close(screen), os.close(terminal)
    assert [line.split(",")[1] for line in shown] == [r"\x1b[2Jnote", r"\x1b]0;title\x07\x9b31m", "é"]
    assert "1,\x1b]0;title\x07\x9b31m,no" in run("predict", "model.json", "in.csv").stdout
    assert predicted("in.csv", "out.csv")["\x1b[2Jnote"][0] == "\x1b]0;title\x07\x9b31m"


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_empty_rows_totals_and_notes_stay_with_no_prediction(output):
    Path("in.csv").write_text("k,x\na,1\n,\nb,9\nc,\nTotal,10\nSource: the ledger\n")
    found = {name: [str(cell or "") for cell in cells] for name, cells in predicted("in.csv", output).items()}
    assert found["k"] == ["a", "", "b", "c", "Total", "Source: the ledger"]
    assert found["x"] == ["1", "", "9", "", "10", ""]
    assert (found["prediction"], found["leaf"]) == (["no", "", "yes", "yes", "", ""], ["1", "", "2", "2", "", ""])


def test_a_row_that_is_no_total_is_predicted():
    Path("in.csv").write_text("k,x\na,30\nb,50\nc,45\nTotal,41\n")
    assert predicted("in.csv", "out.csv")["prediction"] == ["yes"] * 4


@pytest.mark.parametrize("way", ["pipe", "zip"])
def test_a_workbook_is_copied_however_it_comes(way):
    write_workbook()
    run("predict", "model.json", "in.xlsx", "-o", "plain.xlsx")
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.xlsx")
    run(
        "predict",
        "model.json",
        {"pipe": "-", "zip": "in.zip"}[way],
        "-o",
        "out.xlsx",
        stdin=Path("in.xlsx").read_bytes(),
    )
    assert cells_of("out.xlsx") == cells_of("plain.xlsx")


def test_arff_and_orange_keep_their_text():
    Path("in.arff").write_text("@relation r\n@attribute x real\n@data\n42\n250.10\n")
    assert predicted("in.arff", "out.csv")["x"] == ["42", "250.10"]
    Path("in.tab").write_text("x\tk\nc\td\n\tclass\n1.50\t?\n9\t2\n")
    found = predicted("in.tab", "out.csv")
    assert (found["x"], found["k"], found["prediction"]) == (["1.50", "9"], ["?", "2"], ["no", "yes"])


def test_json_lines_keep_their_types():
    Path("in.jsonl").write_text('{"x": 1, "id": "42", "tags": {"a": true}}\n{"x": 9, "id": "7"}\n')
    assert predicted("in.jsonl", "out.parquet") == {"x": [1, 9], "id": ["42", "7"], "tags": [{"a": True}, None]} | ADDED
    assert predicted("in.jsonl", "out.csv")["tags"] == ['{"a": true}', ""]


@pytest.mark.parametrize("categorical", [None, ["x"]])
@pytest.mark.parametrize("form", ["sav", "dta"])
def test_a_statistical_file_gives_its_codes_to_the_model_and_the_output(form, categorical):
    tree = algorithms.CART(prune=None, categorical=categorical).learn({"x": [1, 9]}, ["no", "yes"])
    hb.save(tree, "model.json")
    declared = {"missing_ranges": {"age": [99]}} if form == "sav" else {}
    frame, labels = pl.DataFrame({"x": [1.0, 9.0], "age": [99.0, 20.5]}), {"x": {1: "Never", 9: "Always"}}
    getattr(pyreadstat, f"write_{form}")(frame, "in.data", variable_value_labels=labels, **declared)
    assert predicted("in.data", "out.parquet") == {"x": [1, 9], "age": [99, 20.5]} | ADDED
    assert list(predicted("in.data", "out.csv").values())[:2] == [["1", "9"], ["99", "20.5"]]


def test_an_empty_column_is_refused_unless_allowed():
    Path("in.csv").write_text("k,x\n" + "a,\n" * 5)
    assert re.search(
        "in.csv: .*'x'.*only gaps.*--allow-empty", refusal("predict", "model.json", "in.csv", "-o", "out.csv")
    )
    assert not Path("out.csv").exists()
    with pytest.raises(hb.HornbeamError, match="allow_empty=True"):
        hb.prediction_table(hb.load("model.json"), "in.csv")
    assert predicted("in.csv", "out.csv", "--allow-empty")["prediction"] == ["yes"] * 5


@pytest.mark.parametrize("n_addresses", [3, 30])
def test_nothing_is_unseen_in_a_column_that_is_only_asked_if_present(n_addresses):
    mail = [f"{n % n_addresses}@example.org" for n in range(30)] + [None] * 30
    hb.save(algorithms.CART(prune=None).learn({"mail": mail}, ["yes"] * 30 + ["no"] * 30), "model.json")
    Path("in.csv").write_text("mail\n" + "new@example.org\n" * 5)
    result = run("predict", "model.json", "in.csv")
    assert (result.stdout.count(",yes,"), len(result.stderr.splitlines())) == (5, 1)


def test_hidden_sheets_are_named_and_new_columns_are_not_hidden_or_covered():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:Z1", "Title")
        for number, row in enumerate([("x", "k", "note"), (1, "a", None), (9, "b", "late")], 2):
            sheet.write_row(number, 0, row)
        sheet.merge_range("C4:D4", "early")
        sheet.set_column("E:XFD", None, None, {"hidden": True})
        book.add_worksheet("Salaries").hide()
        book.add_worksheet("Keys").very_hidden()
        book.add_worksheet("Notes")
    assert "hidden sheets too: 'Salaries', 'Keys'." in run("predict", "model.json", "in.xlsx", "-o", "out.xlsx").stderr
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet["E"][2:]] == ["prediction", "no", "yes"]
    assert [(each.min, each.max) for each in sheet.column_dimensions.values() if each.hidden] == [(9, 16384)]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_several_workbooks_come_back_as_one_does(output):
    write_workbook()
    Path("in2.xlsx").write_bytes(Path("in.xlsx").read_bytes())
    one, both = (hb.prediction_table(hb.load("model.json"), path, output=output) for path in ("in.xlsx", "in*.xlsx"))
    assert both.rows() == one.rows() * 2


def test_workbooks_that_type_a_column_differently_give_it_as_text():
    for name, cell in (("a.xlsx", True), ("b.xlsx", 5)):
        pl.DataFrame({"x": [1, 9], "k": [cell] * 2}).write_excel(name)
    assert predicted("*.xlsx", "out.parquet")["k"] == ["TRUE", "TRUE", "5", "5"]


def test_json_lines_keep_their_digits(saved):
    tree = algorithms.CART(prune=None).learn(pl.DataFrame({"x": [1, 2, 3, 4]}), ["a", "a", "b", "b"])
    path = saved(
        '{"x": 1, "price": 250.10, "long": 0.5, "code": 1.10}\r\n\r\n'
        '{"x": 4, "price": 3, "long": 9007199254740993, "code": "a"}\r\n'
        '{"x": 4, "long": 0.12345678901234567891, "code": true}\r\n'
    )
    texts = {"long": ["0.5", "9007199254740993", "0.12345678901234567891"], "code": ["1.10", "a", "true"]}
    for output, prices in (("out.csv", ["250.10", "3", None]), ("out.parquet", [250.1, 3.0, None])):
        table = prediction_table(tree, path, output=output)
        assert table.select("price", *texts).to_dict(as_series=False) == {"price": prices} | texts

"""Where a table starts and ends, and what separates its cells."""

import io

import polars as pl
import pytest
import xlsxwriter
from support.saved_forms import as_workbook

from hornbeam.data.schema import Feature, Schema
from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, read_by_schema, read_file
from hornbeam.files.reading import read_cells
from hornbeam.files.report import Report

TABLE = "shop,n,kind\nx,30,p\ny,50,q\nz,45,p\n"
ROWS = [("x", 30, "p"), ("y", 50, "q"), ("z", 45, "p")]


@pytest.fixture
def read(saved):
    return lambda content, **options: read_file(saved(content), ReadOptions(**options)).frame


@pytest.mark.parametrize("label", ["Total", "sum"])
def test_a_total_must_add_up(read, label):
    assert read(f"{TABLE}{label},41,\n").rows() == [*ROWS, (label, 41, None)]
    assert read(f"{TABLE}{label},125,\n").rows() == ROWS


def test_totals_of_amounts_and_under_numbers(read):
    assert read("k;n\na;1.000,50 €\nb;2,25 €\nSumme;1.002,75 €\n").rows() == [("a", 1000.5), ("b", 2.25)]
    assert read("age,rate\n20,0.5\n30,0.7\nTotal,0.6\n").rows() == [(20, 0.5), (30, 0.7)]


@pytest.mark.parametrize(
    "notes",
    [
        "Source: the ledger\nFigures are provisional\n",
        "\nProvisional\nUnaudited\n",
        ",,\n* rounded,,\n** estimated,,\n",
        "Figures are provisional\nAsk the office\n",
        "Total,125,\n\nSource: the ledger, 2024\n",
        "注：未经审计\n",
    ],
)
def test_notes_under_the_table(read, notes):
    assert read(TABLE + notes).rows() == ROWS


@pytest.mark.parametrize("name", ["Notes Ltd", "Source Corp", "#12", "Alien: Covenant"])
def test_a_last_row_with_a_name_like_a_note_and_a_value_is_kept(read, name):
    assert read(f"{TABLE}{name},41,\n").rows() == [*ROWS, (name, 41, None)]


def test_a_column_of_zeros_makes_no_total(read):
    assert read("op,errors,ms\nmin,0,3\nmax,0,9\nmean,0,4\nsum,0,77\n").row(-1) == ("sum", 0, 77)


def test_a_last_row_with_gaps_is_no_note(read):
    assert read("town,n\nLeeds,1\nBristol,2\nNew York,\n").row(-1) == ("New York", None)
    assert read("log,n\nerror: disk,1\nerror: net,2\nerror: power,\n").height == 3


def test_every_row_keeps_totals_and_notes_but_reads_no_values_in_them(saved):
    options, report = ReadOptions(), Report()
    path = saved(f"{TABLE},,\nTotal,125,\n\nSource: us\n")
    cells = read_cells(path, options, report, verbatim=True, every_row=True)
    assert cells.frame.rows()[3:] == [(None, None, None), ("Total", "125", None), ("Source: us", None, None)]
    assert cells.rows.to_list() == [2, 3, 4, 5, 6, 8]
    assert cells.not_data.to_list() == [False] * 3 + [True] * 3
    schema = Schema((Feature("n", "number"),), True, "y", None)
    assert read_by_schema(path, schema, every_row=True).features["n"].to_list() == [30, 50, 45, None, None, None]


@pytest.mark.parametrize("text", ["colour,y\nred,y\nred,n\nblue,y\nblue,n\n", "name,y\nAnn,y\nBo,n\nCy,y\n"])
def test_a_column_may_be_named_as_one_of_its_values(read, text):
    assert read(text)["y"].to_list()[:3] == ["y", "n", "y"]


def test_a_first_row_of_words_that_recur_is_data(read):
    with pytest.raises(HornbeamError, match="no header"):
        read("red,y\nred,y\nred,n\nblue,y\nblue,n\n")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('n size town\n1 2.5 "New York"\n20 3 Leeds\n', {}),
        ("  n   size  town\r\n  1    2.5  New York\r\n\r\n 20      3  Leeds   \r\n", {}),
        ('n   size\ttown\n1   2.5\t"New York"\n20  3  \t"Leeds"\n', {}),
        ('A title\nn  size town\n1  2.5 "New York"\n20 3   Leeds', {"header_row": 2, "separator": "space"}),
    ],
)
def test_columns_separated_or_aligned_by_spaces(read, text, options):
    assert read(text, **options).to_dict(as_series=False) == {
        "n": [1, 20],
        "size": [2.5, 3],
        "town": ["New York", "Leeds"],
    }


def test_spaces_within_cells_separate_nothing(read):
    assert read("full name\nAnn Lee\nBo Ek\n").columns == ["full name"]
    assert read("full name\tage\nAnn Lee\t3\nBo Ek\t4\n").columns == ["full name", "age"]
    assert read("a b c\n1  3\n4 5 6\n", separator=" ").rows() == [(1, None, 3), (4, 5, 6)]


@pytest.mark.parametrize("flags", ["\t\tclass", "\t\t", ""])
def test_orange(read, flags):
    frame = read(f"size\tgrade\tkind\nc\td\tp q\n{flags}\n1.5\t1\tp\n?\t2\tq\n2\t?\tp\n")
    assert frame.rows() == [(1.5, "1", "p"), (None, "2", "q"), (2, None, "p")]


def test_orange_flags(saved):
    reading = read_file(saved("name\tw\tkind\nstring\tcontinuous\tdiscrete\nmeta\tweight\tclass\nAnn\t2\tp\n"))
    assert (reading.frame.rows(), reading.weight) == ([(2, "p")], "w")


def test_text_in_a_workbook_stays_text(read):
    book = as_workbook(pl.DataFrame({"code": ["250.10", "250.1", "12E3"], "n": [250.1, 1e-7, 3]}))
    assert read(book, categorical=["code"]).rows() == [("250.10", 250.1), ("250.1", 1e-7), ("12E3", 3)]


def test_a_workbook_tells_where_its_table_is(saved):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet("Sales")
        for number, row in enumerate([("k", None, "n"), ("a", None, 1.125), ("b", None, 2.125), ["Source: us"]]):
            sheet.write_row(number + 3, 2, row)
    cells = read_cells(saved(buffer.getvalue()), ReadOptions(), Report(), verbatim=True)
    assert (cells.sheet, cells.header_row, cells.column_numbers) == ("Sales", 4, (3, 5))
    assert (cells.rows.to_list(), cells.frame["n"].to_list()) == ([5, 6], [1.125, 2.125])


def test_a_last_row_of_control_codes_is_no_total(saved):
    assert read_file(saved("name,x\na,1\nb,2\nc,3\n\x1f,\n")).frame["x"].to_list() == [1, 2, 3, None]

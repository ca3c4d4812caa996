"""Whole tables, saved in the forms that people have, read to the same frame as the clean file."""

import gzip
import json
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.saved_forms import FORMS, as_parquet, as_workbook, clean_table
from support.tables import real_folder

from hornbeam.errors import HornbeamError
from hornbeam.files import ReadOptions, read_file, read_table
from hornbeam.files.formats import declared

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")


@pytest.fixture(scope="module", params=["loan", "penguins", "credit-g"])
def clean(request):
    return clean_table(request.param)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_table(clean, form, saved):
    assert_frame_equal(read_table(saved(FORMS[form](clean))), clean, check_dtypes=False, check_exact=True)


def test_a_missing_header_is_noticed(clean, saved):
    path = saved(clean.write_csv(include_header=False))
    with pytest.raises(HornbeamError, match=r"no header.*header=False \(--no-header\)"):
        read_table(path)
    assert read_table(path, header=False).rows() == clean.rows()


def test_public_tables_read_unchanged_with_no_options():
    for about in json.loads((real_folder() / "datasets.json").read_text()).values():
        frame = read_table(real_folder() / about["file"])
        text = pl.read_csv(real_folder() / about["file"], infer_schema=False)
        assert (frame.height, frame.columns) == (about["rows"], text.columns)
        for column in text:
            in_digits = column.cast(pl.Float64, strict=False).null_count() == column.null_count()
            assert in_digits or column.name in (*about["categorical"], about["target"])
            expected = column.cast(pl.Float64) if in_digits else column.str.strip_chars()  # ames has "WD "
            assert frame[column.name].to_list() == expected.to_list()


def test_blank_lines_do_not_hide_a_short_row(saved):
    assert read_table(saved("a,b,c\n1,x,\n\n2,y,3\n\n")).rows() == [(1, "x", None), (2, "y", 3)]
    with pytest.raises(HornbeamError, match="Row 4 has 1 cell"):
        read_table(saved('a,b\n1,"x\n\ny"\n2,z\n3\n'))
    with pytest.raises(HornbeamError, match="Row 3 has 1 cell"):
        read_table(saved('a,b\n1,"x\n\ny"\n3\n,\n'))


def test_parquet_keeps_its_types(saved):
    frame = pl.DataFrame({"code": ["1", "2"], "day": [date(2024, 1, 31), None], "size": ["big", "small"]})
    frame = frame.cast({"size": pl.Enum(["small", "big"])})
    assert_frame_equal(read_table(saved(as_parquet(frame))), frame)


def test_parquet_that_ends_the_unpacking_process_is_an_error(saved, monkeypatch):
    monkeypatch.setattr(declared, "_UNPACK", "import os; os.abort()")
    with pytest.raises(HornbeamError, match="Parquet file is damaged"):
        read_table(saved(b"PAR1\x15abc"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n\n", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b,a \n1,2,3\n", {}, "2 columns are named 'a'"),
        ("a,,c\n1,2,3\n", {}, "Column 2 has values but no name"),
        ("a,b,c\n" + "1,2,x\n" * 500 + "1,2\n", {}, "Row 502 has 2 cells, but the header has 3"),
        ("a,b,c\n" + "1,2,\n" * 500 + "1,2,3,4\n", {}, "Row 502 has 4 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', {}, "Row 3 has a stray or unclosed quote"),
        ("a,b\n1,2\n", {"sheet": "x"}, "does not apply to text files"),
        ("a,b\n1,2\n", {"header_row": 9}, "Row 9"),
        ("a,b\né,2\n", {"encoding": "ascii"}, "--encoding"),
        ("a,b\n1,2\n", {"encoding": "nonsense"}, "unknown encoding"),
        (bytes(range(256)), {}, "--encoding"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], {}, "damaged or cut short"),
        (b"PAR1\x15abc", {}, "Parquet file is damaged"),
        (b"PAR1\x15abc", {"header": False}, r"\(--no-header\) does not apply to Parquet"),
        (b"\xd0\xcf\x11\xe0", {"encoding": "gbk"}, "does not apply to Excel"),
        (b"\xd0\xcf\x11\xe0", {}, "Excel file is damaged"),
        (b"PK\x03\x04abc", {}, "zip or Excel file is damaged"),
        ("@relation r\n@attribute a {x}\n@data\ny\n", {}, "'a', row 1: 'y' is not a value that the ARFF header"),
        ("@relation r\n@attribute a real\n@data\n1\n2,3\n", {}, "row 2 has 2 values"),
        ("a,b\n1,x\n2,y,z\n3,x\n", {"header": False}, "Row 3 has 3 cells, but the first row has 2"),
        ("name,n,k\nAnn Lee,1,2\nBo Ek,3,4\nAl Green,5\n", {}, "Row 4 has 2 cells"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_name_the_file_and_the_cause(content, options, message, saved):
    with pytest.raises(HornbeamError, match=f"table.csv: .*{message}"):
        read_table(saved(content), **options)


def test_a_missing_file_is_named_with_a_near_one(saved):
    with pytest.raises(HornbeamError, match=r"loan\.csv: No such file.* Did you mean 'loans.csv'"):
        read_table(saved("", "loans.csv").with_name("loan.csv"))


def test_numbers_as_names(saved):
    assert read_table(saved("land,2019,2020\nx,1,5\ny,7,2\n")).columns == ["land", "2019", "2020"]
    assert read_table(saved("450,550\n1,5\n7,2\n"), header_row=1).columns == ["450", "550"]


def test_quotes_and_line_breaks_in_cells(saved):
    frame = read_table(saved('"two\nlines",b\n5" disk,"x,\n""y"""\nplain,\n'))
    assert frame.to_dict(as_series=False) == {"two\nlines": ['5" disk', "plain"], "b": ['x,\n"y"', None]}


def test_a_title_or_a_cell_may_open_with_a_quoted_word(saved):
    assert read_table(saved('"Loans" for May\nname,n\n"Bo" Ek,1\nAnn,2\n')).rows() == [('"Bo" Ek', 1), ("Ann", 2)]


def test_workbooks_keep_every_digit_and_their_codes(saved):
    frame = pl.DataFrame({"x": [0.1234567890123456, 1.5e-12], "y": [1.234, 2.345], "code": ["007", "010"]})
    path = saved(as_workbook(frame.with_columns(text=pl.Series(["1,5", "2,5"]))))
    for sheet in (None, "data ", 2):
        assert read_table(path, sheet=sheet).equals(frame.with_columns(text=pl.Series([1.5, 2.5])))
    with pytest.raises(HornbeamError, match=r"no sheet 'Date'\. Did you mean 'Data'"):
        read_table(path, sheet="Date")


def test_text_in_a_workbook_may_group_thousands(saved):
    path = saved(as_workbook(pl.DataFrame({"number": [1.234], "text": ["1.234"], "rate": ["0,5"]})))
    with pytest.raises(HornbeamError, match=r"'text'.*--decimal"):
        read_table(path)
    assert read_table(path, decimal=",").row(0) == (1.234, 1234, 0.5)


def test_arff_dates_sparse_rows_and_digit_categories(saved):
    text = "@RELATION r\n@ATTRIBUTE\tday DATE 'dd/MM/yyyy'\n@attribute n integer\n@attribute c {1,2} % grade\n@data\n"
    frame = read_table(saved(text + "01/02/2024,1.5,2\n{0 03/02/2024}\n"))
    assert frame.cast({"day": pl.String}).rows() == [("2024-02-01", 1.5, "2"), ("2024-02-03", 0.0, "1")]


def test_the_report(saved):
    path = saved("Title\n;price;ok;note\n0;1.200,5 €;Yes;a\n1;NA;yes ;b\n2;3;Yes;c\n")
    assert read_file(path, ReadOptions(ignore=["NOTE"], encoding="utf-8")).report == [
        "Read 3 rows and 2 columns (1 categorical, 1 numeric) with 1 gap, from semicolon-separated utf-8 text.",
        "Skipped 1 row above the header.",
        "Left out the unnamed column, as a row index.",
        "Decimal commas: 'price'.",
        "Thousands separators: 'price'.",
        "Currency signs dropped: 'price'.",
        "Spellings made one: 'ok' ('yes ' as 'Yes').",
    ]


def test_standard_input_loads_no_heavy_library():
    code = (
        "import sys; from hornbeam.files import read_table; print(read_table('-').rows(), "
        "{'pandas', 'pyarrow', 'numba', 'sklearn', 'fastexcel', 'xlsxwriter'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=gzip.compress(b"a;b\n1,5;x\n"), capture_output=True)
    assert done.stdout.strip() == b"[(1.5, 'x')] set()"

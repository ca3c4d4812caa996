import csv
import errno
import os
import zipfile
from datetime import date

import polars as pl
import pytest

from hornbeam.errors import HornbeamError
from hornbeam.files import check_output, read_table, write_table

FRAME = pl.DataFrame({"类别": ["是", None], "code": ["007", "010"], "x": [-0.25, None], "day": [date(2024, 1, 31)] * 2})


@pytest.mark.parametrize("name", ["t.csv", "t.TSV", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_round_trip(tmp_path, name):
    assert write_table(FRAME, tmp_path / name) == []
    assert read_table(tmp_path / name).equals(FRAME)


def test_csv_guards_formulas_but_not_numbers(tmp_path):
    formulas, harmless = ["=1+1", "@SUM(A1)", "-2+3", " =A1", "+A1"], ["-5", "-1,5", "+3%", "-", "+", "a=b"]
    frame = pl.DataFrame({"=name": formulas + harmless}, schema={"=name": pl.Categorical})
    [line] = write_table(frame, tmp_path / "t.csv")
    assert "apostrophe before 6 cells" in line
    cells = [cell for [cell] in csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines())]
    assert cells == ["\ufeff'=name", *("'" + formula for formula in formulas), *harmless]


def test_a_workbook_holds_text_as_text(tmp_path):
    frame = pl.DataFrame({"=a": ["=1+1", "{=A1}", "http://example.com"], "id": [10**17 + 1, 2, 3]})
    write_table(frame, tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet
    assert read_table(tmp_path / "t.xlsx").equals(frame)


def test_standard_output_has_no_mark(capsysbinary):
    write_table(FRAME.head(1))
    assert capsysbinary.readouterr().out.decode() == "类别,code,x,day\n是,007,-0.25,2024-01-31\n"


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_a_full_disk_leaves_the_earlier_file(saved, monkeypatch, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved("earlier", name)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_table(FRAME, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(HornbeamError, match="must end in"):
        write_table(FRAME, tmp_path / "t.xls")
    with pytest.raises(HornbeamError, match="at most 1,048,575 rows"):
        write_table(pl.select(x=pl.int_range(1_048_576)), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_output_that_is_an_input_is_refused(saved, tmp_path):
    source = saved("a")
    (tmp_path / "link.csv").symlink_to(source)
    check_output(saved("b", "other.csv"), source, None, tmp_path / "absent")
    with pytest.raises(HornbeamError, match="also an input"):
        check_output(tmp_path / "link.csv", "model.json", source)


def test_a_date_after_the_year_9999_goes_to_excel_as_text(tmp_path):
    write_table(pl.DataFrame({"n": [1, 2], "day": pl.Series([3_000_000, 1]).cast(pl.Date)}), tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["day"].to_list() == ["+10183-09-21", "1970-01-02"]


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(HornbeamError, match=r"t\.parquet could not be written"):
        write_table(pl.DataFrame({"a": pl.Series([{}], dtype=pl.Struct({}))}), tmp_path / "t.parquet")
    assert not list(tmp_path.iterdir())

"""A later sheet of the same workbook serves wherever a second file does."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from support.command import refusal, run


@pytest.fixture(autouse=True)
def workbook(in_an_empty_folder):
    """Each sheet is a CSV file too. The debts of 2025 are higher."""
    random = np.random.default_rng(0)
    with xlsxwriter.Workbook("loans.xlsx") as book:
        for year, lowest in (("2024", 0), ("2025", 40)):
            debt = random.integers(lowest, 100, 80)
            table = pl.DataFrame(
                {"debt": debt, "outcome": np.where(debt + random.normal(0, 15, 80) > 70, "bad", "good")}
            )
            table.write_excel(book, year)
            table.write_csv(f"{year}.csv")
    run("fit", "2024.csv", "-t", "outcome", "--max-depth", 2, "--prune", "none", "--no-score", "-o", "model.json")


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("fit -t outcome --prune rep --no-score", "--validation"),
        ("edit model.json --cut 0", "--validation"),
        ("working model.json --prune rep --max-depth 0", "--validation"),
        ("drift model.json", "--reference"),
    ],
)
def test_a_sheet_gives_what_its_own_file_does(command, option):
    def printed(*more):
        return run(*command.split(), *more).stdout.replace("loans.xlsx!2025", "2025.csv")

    expected = printed("2024.csv", option, "2025.csv")
    assert printed("loans.xlsx", f"{option}-sheet", "2025") == expected
    assert printed("2024.csv", option, "loans.xlsx", f"{option}-sheet", "2025") == expected


def test_drift_does_not_compare_a_sheet_with_itself():
    expected = run("drift", "model.json", "2025.csv", "--reference", "2024.csv").stdout
    assert run("drift", "model.json", "loans.xlsx", "--sheet", "2025", "--reference", "loans.xlsx").stdout == expected
    assert not expected.startswith("PSI 0.0")


def test_a_report_checks_a_later_sheet():
    run("report", "model.json", "loans.xlsx", "--sheet", "2024", "--check-sheet", "2025", "-o", "report.html")
    auc = run("evaluate", "model.json", "2025.csv").stdout.partition("AUC ")[2][:6]
    page = Path("report.html").read_text(encoding="utf-8")
    assert "loans.xlsx!2025" in page and auc in page


def test_an_empty_name_is_not_taken_for_the_main_file():
    assert "is empty" in refusal("report", "model.json", "loans.xlsx", "--check", "")


def test_standard_input_holds_one_table():
    assert "Only one of the two tables" in refusal("fit", "-", "-t", "outcome", "--validation-sheet", "2025")

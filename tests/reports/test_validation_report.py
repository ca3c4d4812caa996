"""The report is read back: the workbook by openpyxl, and the page as a browser would parse it."""

import hashlib
import html
import re
import sys
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from support.command import refusal, run
from support.general_trees import criterion_case, random_tree
from support.tables import random_table

import hornbeam as hb

X, y = random_table(0, 200, classes=2, gaps=0.1)
FIRST, LATER = (X[:120], y[:120]), (X[120:], y[120:])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return hb.CARTClassifier(prune=None, max_depth=2, costs={"c00": 3}).fit(*FIRST)


def workbook(report):
    report.save("r.xlsx")
    return openpyxl.load_workbook("r.xlsx")


def page(report):
    report.save("r.html")
    return Path("r.html").read_text(encoding="utf-8")


def lines(sheet):
    return [[cell for cell in line if cell is not None] for line in sheet.values]


def facts(sheet, label):
    return [line[1] for line in lines(sheet) if line[:1] == [label] and len(line) == 2]


def test_the_workbook_has_the_figures_and_is_fit_to_send(model):
    book = workbook(hb.report(model, *FIRST, checks={"later": LATER}, dialect="sqlite", table="loans"))
    summary, later = lines(book["Summary"]), hb.evaluate(model, *LATER)
    headings, stabilities = (line for line in summary if line[:1] == ["Data"])
    scores, stability = (line for line in summary if line[:1] == ["later"])
    assert dict(zip(headings, scores, strict=True))["KS"] == approx(later.scores["ks"])
    assert dict(zip(stabilities, stability, strict=True))["PSI"] == approx(hb.drift(model, LATER[0]).psi)
    assert ["Development: These are the training rows, so the scores flatter the tree."] in summary
    gains = book["Gains"]
    rates = next(column for column in gains.iter_cols(min_row=3) if column[0].value == "Rate")
    assert [cell.value for cell in rates[5:9]] == approx(
        [*later.gains["rate"].replace(np.nan, None), later.totals["rate"]]
    )
    assert (gains.freeze_panes, rates[1].number_format, rates[8].font.b) == ("A4", "0.00%", True)
    assert gains.column_dimensions["A"].width > len("Development")
    assert [line[-1] for line in lines(book["Segments"])[3:6]] == [rule.rule for rule in hb.rules(model)]
    assert "\n".join(line[0] for line in lines(book["SQL"])[2:]) + "\n" == hb.to_sql(model, "loans", "sqlite")
    with zipfile.ZipFile("r.xlsx") as parts:
        assert parts.read("xl/media/image1.png") == hb.draw(model).to_png()
        assert sum(name.startswith("xl/charts/chart") for name in parts.namelist()) == 3


def test_the_page_stands_alone_and_its_sql_runs(model):
    text = page(hb.report(model, *FIRST, checks={"later": LATER}))
    assert hb.draw(model).to_svg() in text
    assert not re.search(r"<script|<link|src=|href=\"[^#]|url\(|@import", text)
    assert f"<td>{hb.evaluate(model, *LATER).scores['auc']:.4f}</td>" in text
    with duckdb.connect() as database:
        database.register("data", X)
        answers = database.sql(html.unescape(re.search("<pre>(.*)</pre>", text, re.S)[1])).df()
    assert answers["leaf"].tolist() == model.apply(X).tolist()


def test_each_set_of_rows_is_encoded_once(model, monkeypatch):
    sizes, encoded = [], hb.Tree.encoded
    monkeypatch.setattr(hb.Tree, "encoded", lambda tree, X, *team: sizes.append(len(X)) or encoded(tree, X, *team))
    report = hb.report(model, *FIRST, checks={"later": LATER})
    assert sizes == [120, 80]
    pd.testing.assert_frame_equal(report.drifts["later"].columns, hb.drift(model, LATER[0], FIRST[0]).columns)


def test_the_content_is_what_is_saved(model):
    report = hb.report(model, *FIRST, lang="zh")
    assert report.content(".html").decode() == page(report)
    with pytest.raises(hb.HornbeamError, match="xlsx"):
        report.content(".pdf")


def test_settings_constraints_and_edits_are_given():
    limits = {"max_depth": 2, "prune": hb.CostComplexity(alpha=0.0125), "monotonic_cst": {"real1": -1}}
    model = hb.CARTClassifier(event="c00", costs={"c00": 3}, **limits).fit(*FIRST)
    tree = hb.split_node(model, *FIRST, 0, "tied0", at=[0.5, 1.5])
    sheet = workbook(hb.report(tree, *FIRST))["Settings"]
    expected = {"max_depth": "2", "prune": "ccp; alpha = 0.0125; risk = impurity", "monotonic_cst": "real1 = -1"}
    assert {name: facts(sheet, name)[0] for name in expected} == expected
    assert facts(sheet, "costs") == ["c00 = 3; c01 = 1"]
    assert ["1. Split node 0 on tied0, at 0.5 | 1.5."] in lines(sheet)


def test_the_command_names_the_files_and_what_was_left_out(model):
    hb.save(model, "model.json")
    table = X[:120].assign(y=y[:120], customer=range(120))
    pd.concat([table, table[:3].assign(y=None)]).to_csv("loans.csv", index=False)
    pl.from_pandas(X[120:].assign(y=y[120:])).write_parquet("year=2025.parquet")
    run(
        "report",
        "model.json",
        Path("loans.csv").resolve(),
        "--check",
        "year=2025.parquet",
        "--check",
        "Again=loans.csv",
    )
    book = openpyxl.load_workbook("report.xlsx")
    digests = [hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("loans.csv", "model.json")]
    assert [facts(book["Data"], "SHA-256 of the file")[0], *facts(book["Summary"], "SHA-256 of the model")] == digests
    assert facts(book["Data"], "File") == ["loans.csv", "year=2025.parquet", "loans.csv"]
    assert facts(book["Data"], "Rows used") == ["120", "80", "120"]
    assert facts(book["Data"], "Rows left out")[0].startswith("3,")
    assert facts(book["Data"], "Columns left out of the model") == ["customer"] * 2
    changed = FIRST[0], FIRST[1].mask(FIRST[1].index == 7, "c00" if y[7] == "c01" else "c01")
    in_memory = workbook(hb.report(model, *FIRST, checks={"later": LATER, "changed": changed}))["Data"]
    ours, theirs = (facts(sheet, "Fingerprint of the rows") for sheet in (in_memory, book["Data"]))
    assert ours[:2] == theirs[:2] and len(set(ours)) == 3
    assert "also an input" in refusal("report", "model.json", "loans.csv", "--check", "report.xlsx")
    assert "same name" in refusal("report", "model.json", "loans.csv", *["--check", "a=loans.csv"] * 2)


def test_each_sheet_of_one_workbook_is_named(model):
    with pd.ExcelWriter("loans.xlsx") as book:
        for name, (rows, target) in {"old": FIRST, "new": LATER}.items():
            rows.assign(y=target).to_excel(book, sheet_name=name, index=False)
    hb.save(model, "model.json")
    run("report", "model.json", "loans.xlsx", "--sheet", "old", "--check-sheet", "new")
    sheet = openpyxl.load_workbook("report.xlsx")["Data"]
    assert (facts(sheet, "Sheet"), facts(sheet, "Rows used")) == (["old", "new"], ["120", "80"])


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "<r>x</r>", "a!A1", "<script>x()</script>", "http://a"]
)
def test_users_text_stays_text(text):
    rows = pd.DataFrame({text: [text, "b"] * 4}), pd.Series([text, "no"] * 4, name=f"{text}.")
    report = hb.report(hb.ID3Classifier(event=text).fit(*rows), *rows, name=text, checks={f"{text}!": rows})
    book = workbook(report)
    cells = [cell for sheet in book for line in sheet.iter_rows() for cell in line if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"} and not any(cell.hyperlink for cell in cells)
    assert facts(book["Summary"], "Event") == [text] == lines(book["Classes"])[3][:1]
    assert book["Classes"]["A4"].quotePrefix == (text[0] in "=+-@")
    assert not re.search("<script|<r>", page(report))


def test_a_line_too_long_for_a_cell_goes_on_to_its_right():
    rows = pd.DataFrame({"x": ["a" * 40_000, "b" * 40_000] * 2}), pd.Series([0, 1] * 2)
    model = hb.ID3Classifier().fit(*rows)
    book = workbook(hb.report(model, *rows))
    assert "goes on in the cells to its right" in lines(book["SQL"])[2][0]
    assert "".join("".join(line) + "\n" for line in lines(book["SQL"])[4:]) == hb.to_sql(model)
    assert "".join(cell for cell in lines(book["Segments"])[3] if isinstance(cell, str)).endswith(
        hb.rules(model)[0].rule
    )
    assert max(len(str(cell)) for sheet in book for line in lines(sheet) for cell in line) <= 32_767


def test_without_the_plot_extra_the_workbook_has_the_tree_as_text(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    sheet = lines(workbook(hb.report(model, *FIRST))["Tree"])
    assert "[plot] extra" in sheet[2][0] and hb.to_text(model).splitlines()[1] in [line[0] for line in sheet if line]


@pytest.mark.parametrize("case", [0, 1, 4, "poisson", "gamma", "absolute_error"])
def test_any_tree_is_reported_in_chinese(case):
    tree, X, y, years = criterion_case(case) if isinstance(case, str) else (*random_tree(case, True), None)
    check = X[:20], y[:20], np.arange(20) / 7, None if years is None else years[:20]
    report = hb.report(tree, X, y, exposure=years, checks={"later": check}, lang="zh")
    assert workbook(report).sheetnames[:3] == ["概要", "数据", "参数设置"]
    titles = re.findall(r"<(?:th|h2)\b[^>]*>([^<]*)", text := page(report))
    assert len(titles) > 30 and [title for title in titles if title.isascii() and not title.isupper()] == []
    assert not re.search(r">-?(nan|inf|None)\b", text)
    assert html.escape(hb.to_sql(tree)) in text


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"checks": [LATER]}, "must be a dict"),
        ({"checks": {"later": X}}, "'later': Give each check as"),
        ({"checks": {"later": (X, y[:5])}}, "'later': X has 200 rows"),
        ({"checks": {"a": LATER}, "name": "a"}, "a name of its own"),
        ({"dialect": "postgre"}, "postgres"),
        ({"table": ""}, "name of a table"),
    ],
)
def test_mistakes_are_named(model, more, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.report(model, *FIRST, **more)


def test_segments_give_the_probability_that_a_constraint_has_moved():
    grades = pd.DataFrame({"grade": np.repeat(list("CBA"), 10)})
    rising, later = ([n < bad for bad in counts for n in range(10)] for counts in ((1, 3, 7), (1, 7, 2)))
    model = hb.CARTClassifier(event=True, monotonic_cst={"grade": 1}, ordered={"grade": list("CBA")}, prune=None)
    tree = hb.refit(model.fit(grades, rising), grades, later)
    book = workbook(hb.report(tree, grades, later))
    segments = {column[0]: column[1:4] for column in book["Segments"].iter_cols(min_row=3, values_only=True)}
    assert segments["Rate"] == approx((0.1, 0.7, 0.2))
    assert segments["Predicted"] == approx(tuple(tree.predict_proba(grades[::10])[:, 1])) != segments["Rate"]
    assert facts(book["Settings"], "ordered") == ["grade = {C, B, A}"]


def test_chaid_is_reported_by_its_own_settings():
    model = hb.CHAIDClassifier(alpha_split=0.2, min_samples_split=20, min_samples_leaf=10).fit(*FIRST)
    sheet = workbook(hb.report(model, *FIRST))["Settings"]
    assert [facts(sheet, name) for name in ("algorithm", "alpha_split", "criterion")] == [["CHAID"], ["0.2"], []]

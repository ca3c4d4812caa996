from xml.etree import ElementTree

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import hornbeam as hb
from benchmarks import exporting
from hornbeam.cli import app


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.save(hb.ID3Classifier(missing="learned").fit(*hb.datasets.load("watermelon2")), "model.json")
    return hb.load("model.json")


def export(*arguments):
    return CliRunner().invoke(app, ["export", "model.json", *arguments])


@pytest.mark.parametrize("format", ["sql", "python", "pmml", "dot", "rules"])
def test_text_formats_print_what_the_library_returns(tree, format):
    expected = str(hb.rules(tree)) if format == "rules" else getattr(hb, f"to_{format}")(tree)
    assert export("--format", format).stdout_bytes.decode() == expected.rstrip("\n") + "\n"


def test_the_ending_names_the_format(tree, tmp_path):
    export("-o", "m.onnx")
    assert (tmp_path / "m.onnx").read_bytes() == hb.to_onnx(tree)
    export("-o", "m.sql", "--table", "a.b", "--dialect", "PostgreSQL", "--prefix", "p_")
    assert (tmp_path / "m.sql").read_text(encoding="utf-8") == hb.to_sql(tree, "a.b", "postgres", prefix="p_")


def test_a_file_for_sql_server_has_a_byte_order_mark(tree, tmp_path):
    export("-o", "m.sql", "--dialect", "SQL Server")
    assert (tmp_path / "m.sql").read_bytes() == b"\xef\xbb\xbf" + hb.to_sql(tree, dialect="tsql").encode()


def test_the_pmml_warning_goes_to_standard_error(tree):
    hb.save(hb.ID3Classifier().fit(*hb.datasets.load("loan")), "model.json")
    result = export("--format", "pmml")
    assert result.stderr.startswith("Warning: PMML cannot split a row")
    assert result.stdout.startswith("<?xml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "old.txt"], "Choose --format"),
        (["-o", "old.txt", "--format", "python", "--table", "t"], "--table applies only"),
        (["-o", "old.txt", "--format", "sql", "--dialect", "access"], "dialect must be"),
        (["-o", "model.json", "--format", "sql"], "also an input"),
    ],
)
def test_a_mistake_leaves_files_whole(tree, tmp_path, arguments, message):
    (tmp_path / "old.txt").write_text("old")
    result = export(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert (tmp_path / "old.txt").read_text() == "old"
    assert hb.load("model.json").n_leaves == tree.n_leaves


def test_the_benchmark_runs(capsys):
    exporting.main(["--leaves", "8", "--rows", "200"])
    assert "| SQL |" in capsys.readouterr().out


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_probabilities_are_listed_in_the_order_given_to_the_classes(missing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = pl.DataFrame({"x": list("pppqqq")}), pl.Series("y", ["low", "low", "mid", "mid", "high", "high"])
    model = hb.ID3Classifier(missing=missing, ordered={"y": ["low", "mid", "high"]}).fit(X, y)
    hb.save(model, "model.json")
    X.write_csv("rows.csv")
    predicted = pl.read_csv(CliRunner().invoke(app, ["predict", "model.json", "rows.csv"]).stdout_bytes)
    assert predicted.columns[2:5] == ["probability_low", "probability_mid", "probability_high"]
    with duckdb.connect() as database:
        assert_frame_equal(database.sql(hb.to_sql(model, "rows.csv")).pl(), predicted, check_dtypes=False)
    if missing == "learned":
        outputs = ElementTree.fromstring(hb.to_pmml(model)).findall(".//{*}OutputField")
        assert [each.get("name") for each in outputs] == predicted.columns[1:]
        assert [each.get("value") for each in outputs[1:4]] == ["low", "mid", "high"]

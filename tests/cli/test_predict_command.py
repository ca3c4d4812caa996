from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose
from support.command import TABLES, refusal, run
from support.saved_forms import clean_table

import hornbeam as hb

NEW_COLUMNS = ["prediction", "probability_Adelie", "probability_Chinstrap", "probability_Gentoo", "leaf"]


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.parquet", "out.xlsx"])
def test_the_input_comes_first_and_whole(penguin_tree, output):
    frame = clean_table("penguins").select(pl.lit("企鹅").alias("备注"), pl.all()).reverse()
    frame.write_csv("in.csv")
    run("predict", "model.json", "in.csv", "-o", output)
    written = hb.read_table(output)
    assert written.columns == [*frame.columns, *NEW_COLUMNS]
    assert written[:, : frame.width].rows() == frame.rows()
    assert written["prediction"].to_list() == penguin_tree.predict(frame).tolist()
    assert_allclose(written[:, -4:-1].to_numpy(), penguin_tree.predict_proba(frame))
    assert written["leaf"].to_list() == penguin_tree.apply(frame).tolist()


def test_one_row_on_standard_input_with_an_unseen_category(penguin_tree):
    row = clean_table("penguins").head(1).drop("species").with_columns(island=pl.lit("=Atlantis()"))
    result = run("predict", "model.json", "-", stdin=row.write_csv())
    assert result.stdout.splitlines()[1].startswith("'=Atlantis(),39.1,")
    assert "'island' (1 value, such as '=Atlantis()')" in result.stderr
    assert "apostrophe before 1 cell" in result.stderr


def test_earlier_predictions_are_kept(penguin_tree):
    run("predict", "model.json", TABLES / "penguins.csv", "-o", "once.csv")
    assert "'prediction_2'" in run("predict", "model.json", "once.csv", "-o", "twice.csv").stderr
    assert pl.read_csv("twice.csv").columns[-10:] == [*NEW_COLUMNS, *(f"{name}_2" for name in NEW_COLUMNS)]


def test_regression(in_an_empty_folder):
    run("fit", TABLES / "regression.csv", "-t", "y", "--max-depth", "1", "-o", "model.json")
    table = pl.read_csv(run("predict", "model.json", "-", stdin="x\n2\n9\n").stdout_bytes)
    assert table.to_dict(as_series=False) == {"x": [2, 9], "prediction": pytest.approx([5.06, 8.176]), "leaf": [1, 2]}


def test_no_rows_give_a_header(penguin_tree):
    header = clean_table("penguins").clear().write_csv()
    assert run("predict", "model.json", "-", stdin=header).stdout == ",".join([header.strip(), *NEW_COLUMNS]) + "\n"


def test_refusals_leave_files_alone(penguin_tree):
    text = clean_table("penguins").write_csv()
    Path("in.csv").write_text(text)
    Path("link.csv").symlink_to("in.csv")
    assert "also an input" in refusal("predict", "model.json", "in.csv", "-o", "link.csv")
    assert "also an input" in refusal(
        "fit", "in.csv", "-t", "species", "--validation", "model.json", "-o", "model.json"
    )
    assert "no column 'island'" in refusal("predict", "model.json", TABLES / "loan.csv", "-o", "in.csv")
    assert "not a hornbeam model" in refusal("predict", "in.csv", "model.json")
    assert "takes it for a number" in refusal("predict", "model.json", "in.csv", "--categorical", "bill_length_mm")
    assert Path("in.csv").read_text() == text

"""What the commands do with files, done from Python."""

import polars as pl
import pytest
from support.command import run
from support.trees import assert_same_tree

import hornbeam as hb


@pytest.fixture
def file(tmp_path):
    columns = {"id": range(40), "x": [n % 7 for n in range(40)], "n": [n % 3 for n in range(40)]}
    pl.DataFrame(columns | {"y": [None, *(float(n % 7 > 2) for n in range(1, 40))]}).write_csv(tmp_path / "t.csv")
    return hb.LabelledFile(tmp_path / "t.csv", "y", weight="n")


def test_python_learns_scores_and_predicts_as_the_commands_do(file, tmp_path, capsys):
    remarks, saved = [], tmp_path / "model.json"
    with hb.remarks_to(remarks.append):
        rows = hb.read_training(file)
    assert (rows.X.columns, rows.classifies, len(rows.y)) == (["x"], True, 26)
    checks = hb.read_validation(hb.LabelledFile(file.path), rows)
    model = hb.CARTClassifier().fit(**rows.arguments(), **checks.as_validation())
    scores = hb.score_tree(model, **hb.read_labelled(file, model).arguments())
    table = hb.prediction_table(model, file.path)
    assert capsys.readouterr() == ("", "")

    said = run("fit", file.path, "-t", "y", "--weight", "n", "--validation", file.path, "-o", saved).stderr
    assert said.splitlines()[: len(remarks)] == remarks != []
    assert_same_tree(hb.load(saved), model.tree_)
    assert f"{scores.log_loss:.4f} on 26 weighted" in run("evaluate", saved, file.path, "--weight", "n").stdout
    assert run("predict", saved, file.path).stdout == table.write_csv()


def test_the_task_and_identifiers_can_be_overridden(file):
    rows = hb.read_training(file, task="regress", keep="ID")
    assert (rows.X.columns, rows.classifies) == (["id", "x"], False)
    with pytest.raises(hb.HornbeamError, match="task must be one of"):
        hb.read_training(file, task="regression")
    with pytest.raises(hb.HornbeamError, match="Name the column to predict"):
        hb.read_training(hb.LabelledFile(file.path))

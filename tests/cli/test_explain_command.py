import re

import polars as pl
import pytest
from rich.cells import cell_len
from support.command import run

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTRegression


@pytest.fixture
def explain(in_an_empty_folder):
    def invoke(*options, name="loan", learner=None, labelled=True, status=0):
        X, y = hb.datasets.load(name)
        hb.save((learner or ID3()).learn(X, y), "model.json")
        (X.with_columns(y) if labelled else X).write_csv("rows.csv")
        return run("explain", "model.json", "rows.csv", *options, status=status)

    return invoke


def test_the_leaf_table(explain):
    lines = explain("--class", "是").stdout.splitlines()
    assert lines[2].split()[:9] == ["3", "0.0000", "0", "6", "0.4000", "0.0000", "0.0000", "0.3903", "否"]
    assert lines[2].endswith("有自己的房子 = 否 and 有工作 = 否")


def test_the_split_table_lines_up_in_chinese(explain):
    lines = explain("--node", "0").stdout.splitlines()[4:]
    gains = ["0.0830", "0.3237", "0.4200", "0.3630"]
    assert len({cell_len(line[: line.index(gain)]) for line, gain in zip(lines, gains, strict=True)}) == 1
    assert [line.split()[0] for line in lines if line.endswith("*")] == ["有自己的房子"]


def test_a_features_cuts(explain):
    lines = explain("--node", "1", "--feature", "X", name="regression", learner=CARTRegression()).stdout.splitlines()
    assert lines[0].startswith("[1] x <= 5.5")
    assert lines[6].split()[:9] == ["<=", "3.5", "3", "4.72", "0.0854", "2", "5.57", "0.1058", "0.1912"]


def test_a_rows_path_needs_no_target(explain):
    lines = explain("--row", "8", name="watermelon2_missing", labelled=False).stdout.splitlines()
    assert "纹理 is missing" in lines[2] and "47%" in lines[2]
    assert "Prediction: 好瓜 = 是, with probability 1.0000." in lines


def test_a_table_is_saved_in_full(explain):
    assert explain("--node", "0", "-o", "splits.csv").stdout == ""
    assert pl.read_csv("splits.csv")["gain"][2] == pytest.approx(0.419973)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--node", "9"], "numbered 0 to 4"),
        (["--row", "0"], "15 data rows, from 1"),
        (["--row", "16"], "no row 16"),
        (["--row", "1", "--node", "0"], "--node does not apply to --row"),
        (["--node", "0", "--class", "是"], "--class does not apply"),
        (["--class", "maybe"], "no class label 'maybe'"),
        (["--feature", "age"], "no feature 'age'"),
        (["-o", "rows.csv"], "is also an input"),
    ],
)
def test_mistakes_are_named(explain, options, message):
    assert message in explain(*options, status=1).stderr


@pytest.mark.parametrize("table", ["watermelon3", "penguins", "regression"])
def test_a_rows_largest_contributions(table, tmp_path, monkeypatch):
    monkeypatch.setattr("hornbeam.cli.explain_command.MOST_CONTRIBUTIONS", 2)
    X, y = hb.datasets.load(table)
    model = (hb.CARTRegressor if table == "regression" else hb.CARTClassifier)(prune=None, max_depth=3).fit(X, y)
    hb.save(model, tmp_path / "model.json")
    text = run("explain", tmp_path / "model.json", f"example:{table}", "--row", 2).stdout
    lead, _, _, *lines = text[text.index("What moves") :].splitlines()
    shown = {name: float(effect) for name, effect in (line.rsplit(maxsplit=1) for line in lines)}
    effects = hb.shap_values(model, X[1])[0]
    if table != "regression":
        effects = effects[:, model.classes_.tolist().index("是" if table == "watermelon3" else "Adelie")]
    ranked = sorted(zip(X.columns, effects, strict=True), key=lambda pair: -abs(pair[1]))
    assert list(shown.items())[:2] == [(name, pytest.approx(effect, abs=1e-4)) for name, effect in ranked[:2]]
    mean, value = map(float, re.findall(r"\d+\.?\d*", lead))
    assert mean + sum(shown.values()) == pytest.approx(value, abs=3e-4)

"""What students type."""

import json
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support.command import TABLES, refusal, run

import hornbeam as hb
from hornbeam.data.names import typed_list

HOLD_OUT = json.loads(Path(__file__).with_name("expected.json").read_text(encoding="utf-8"))["holdout"]


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "table.csv").write_text(text, encoding=encoding)
    return path


@pytest.mark.parametrize("counts", [[8, 9], (3, 0, 4), np.array([7 / 15, 6, 0.25]), [0.5, 0.5], [1e300, 3e300], [5]])
def test_measures_of_counts(counts):
    shares = np.divide(counts, sum(counts))
    assert hb.entropy(counts=counts) == pytest.approx(stats.entropy(counts, base=2))
    assert hb.gini(counts=dict(enumerate(counts))) == pytest.approx(1 - shares @ shares)


@pytest.mark.parametrize(
    "counts", [[], [0, 0], [3, -1], [1, math.nan], [1, None], [[1, 2]], "89", ["是"], 8, [1, math.inf]]
)
def test_bad_counts(counts):
    with pytest.raises(hb.HornbeamError, match="counts must hold"):
        hb.entropy(counts=counts)


def test_either_classes_or_counts():
    for arguments in ({}, {"y": ["是"], "counts": [1]}):
        with pytest.raises(hb.HornbeamError, match="either y"):
            hb.gini(**arguments)


def test_the_event_wins_the_books_ties():
    X, y = hb.datasets.load("watermelon2")
    X = X[HOLD_OUT["book"]["columns"]]
    train, test = (np.array(HOLD_OUT[rows]) - 1 for rows in ("train_rows", "validation_rows"))
    root = hb.ID3Classifier(event="是", max_depth=0).fit(X[train], y[train])
    assert f"{root.score(X[test], y[test]):.1%}" == "42.9%"
    early = hb.ID3Classifier(event="是", prune="early").fit(X[train], y[train], X_val=X[test], y_val=y[test])
    figure_4_6 = {"脐部 = 凹陷": "是", "脐部 = 稍凹": "是", "脐部 = 平坦": "否"}
    assert {rule.rule: rule.prediction for rule in hb.rules(early)} == figure_4_6
    assert f"{early.score(X[test], y[test]):.1%}" == "71.4%"


def test_a_dash_in_a_file_is_pointed_out_once(tmp_path):
    X, y = hb.datasets.load("watermelon2_missing")
    file = saved(tmp_path, X.with_columns(y).write_csv(null_value="-"))
    fit = "fit", "-t", "好瓜", "-a", "id3"
    (remark,) = [line for line in run(*fit, file).stderr.splitlines() if "'-'" in line]
    assert "--missing -" in remark and "'色泽'" in remark
    mended = run(*fit, file, "--missing", "-")
    assert "'-'" not in mended.stderr and mended.stdout == run(*fit, "example:watermelon2_missing").stdout


def test_a_dash_in_python_is_pointed_out():
    X, y = {"色泽": ["青绿", "-", "乌黑"]}, ["是", "否", "是"]
    with pytest.warns(UserWarning, match="'色泽' holds '-'.*None"):
        hb.ID3Classifier().fit(X, y)
    with pytest.warns(UserWarning, match="holds '—'"):
        hb.information_gain(["青绿", "—", "乌黑"], y)
    with warnings.catch_warnings(action="error"):
        hb.ID3Classifier(categorical=["色泽"]).fit(X, y)
        hb.ID3Classifier().fit({"抗体": ["+", "-", "+"]}, y)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("n_wide", [-1, 5, 40])
def test_full_width_commas_part_cells(tmp_path, encoding, n_wide):
    text = (TABLES / "watermelon3.csv").read_text(encoding="utf-8")
    assert hb.read_table(saved(tmp_path, text.replace(",", "，", n_wide), encoding)).equals(
        hb.read_table("example:watermelon3")
    )


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ('评语，好瓜\n"甜，脆"，是\n酸，否\n', {}, [("甜，脆", "是"), ("酸", "否")]),
        ('好瓜，评语\n是，"甜，脆"\n否，"酸"\n', {"separator": "，"}, [("是", "甜，脆"), ("否", "酸")]),
        ("价格，好瓜\n1,200.5，是\n950，否\n", {}, [(1200.5, "是"), (950, "否")]),
        ("西瓜\n甲，乙，丙\n1，2，是\n3，4，否\n", {}, [(1, 2, "是"), (3, 4, "否")]),
        ("评语,好瓜\n甜，脆,是\n酸，涩,否\n", {}, [("甜，脆", "是"), ("酸，涩", "否")]),
        ("评语\n甜，脆\n酸，涩\n苦，咸\n", {}, [("甜，脆",), ("酸，涩",), ("苦，咸",)]),
    ],
)
def test_commas_within_cells_stay(tmp_path, text, options, rows):
    assert hb.read_table(saved(tmp_path, text), **options).rows() == rows


def test_typed_lists_of_columns(tmp_path):
    fit = "fit", "example:watermelon3", "-a", "id3", "--no-score"
    repeated = run(*fit, "--ignore", "纹理", "--ignore", "密度").stdout
    assert "纹理" not in repeated
    assert {run(*fit, "--ignore", typed).stdout for typed in ("纹理,密度", "纹理， 密度", "纹理、密度")} == {repeated}
    assert hb.read_table(saved(tmp_path, 'a,b,"a,b"\n1,2,3\n'), ignore=["a,b"]).columns == ["a", "b"]


@pytest.mark.parametrize("name", hb.datasets.CREDITS)
def test_an_example_knows_its_target(name):
    X, y = hb.datasets.load(name)
    assert hb.read_table(f"example:{name}").equals(X.with_columns(y))
    assert hb.read_training(hb.LabelledFile(f"example:{name}")).y.name == y.name


def test_examples_in_the_commands(tmp_path):
    model, file = tmp_path / "model.json", TABLES / "loan.csv"
    assert (
        run("fit", "example:loan", "-a", "id3", "-o", model).stdout
        == run("fit", file, "-t", "类别", "-a", "id3").stdout
    )
    for command in ("predict", "explain", "evaluate"):
        assert run(command, model, "example:loan").stdout == run(command, model, file).stdout
    assert "[0] 年龄" in run("fit", "example:loan", "-t", "年龄", "-a", "id3", "--no-score").stdout
    assert "Did you mean 'loan'?" in refusal("fit", "example:lone")
    assert "--target" in refusal("fit", file)


def test_a_quoted_item_of_a_list_holds_commas():
    assert typed_list('"1,000"， “甜，脆” 、5" disk,"a ""b""",') == ["1,000", "甜，脆", '5" disk', 'a "b"', ""]

import re
from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from support.command import TABLES, refusal, run
from support.saved_forms import clean_table
from support.tables import random_table

import hornbeam as hb


def numbers(table):
    return [[float(cell.replace("-", "0")) for cell in line.split()[1:]] for line in table.splitlines()[2:]]


@pytest.mark.parametrize("weighted", [False, True])
def test_classes_agree_with_scikit_learn(penguin_tree, weighted):
    frame = clean_table("penguins").rename({"species": "truth"}).with_columns(n=pl.int_range(344) % 3)
    frame[1, "truth"] = "Macaroni"
    frame.write_csv("test.csv")
    text = run("evaluate", "model.json", "test.csv", "--target", "truth", *["--weight", "n"] * weighted).stdout
    headline, matrix, classes, _ = text.split("\n\n")
    pairs, weights = (
        (frame["truth"].to_list(), penguin_tree.predict(frame)),
        frame["n"].to_numpy() if weighted else None,
    )
    assert f"{metrics.accuracy_score(*pairs, sample_weight=weights):.4f}" in headline
    assert numbers(matrix) == metrics.confusion_matrix(*pairs, sample_weight=weights).tolist()
    precision, recall, _, rows = metrics.precision_recall_fscore_support(*pairs, sample_weight=weights, zero_division=0)
    assert_allclose(numbers(classes), np.transpose([precision, recall, rows]), atol=1e-4)


def test_two_classes_get_auc_and_log_loss(in_an_empty_folder):
    run("fit", TABLES / "penguins.csv", "-t", "sex", "--no-score", "-o", "model.json")
    frame, tree = clean_table("penguins").drop_nulls("sex"), hb.load("model.json")
    pairs = frame["sex"].to_list(), tree.predict_proba(frame)[:, 1]
    expected = f"AUC {metrics.roc_auc_score(*pairs):.4f}, log loss {metrics.log_loss(*pairs):.4f} on 333 rows."
    assert expected in run("evaluate", "model.json", TABLES / "penguins.csv").stdout


def test_regression_agrees_with_scikit_learn(in_an_empty_folder):
    run("fit", TABLES / "penguins.csv", "-t", "bill_depth_mm", "--max-depth", "2", "-o", "model.json")
    result = run("evaluate", "model.json", TABLES / "penguins.csv")
    frame = clean_table("penguins").drop_nulls("bill_depth_mm")
    pairs = frame["bill_depth_mm"], hb.load("model.json").predict(frame)
    expected = [
        score(*pairs) for score in (metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error)
    ]
    printed = re.match(r"R² (\S+), RMSE (\S+), MAE (\S+) on 342 rows.\n", result.stdout).groups()
    assert_allclose(np.array(printed, float), expected, atol=1e-4)
    assert "Left out 2 rows" in result.stderr


@pytest.mark.parametrize(
    "classes", [("0,5", "1,50"), ("31/01/2024", "1 Feb 2024"), ("31.01.2024 10:30", "1.2.2024 9:00")]
)
def test_numbers_and_dates_as_classes_match_in_the_files_spelling(in_an_empty_folder, classes):
    pl.DataFrame({"x": [1, 2], "y": classes}).write_csv("t.csv", separator=";")
    run("fit", "t.csv", "-t", "y", "--task", "classify", "-o", "model.json")
    assert run("evaluate", "model.json", "t.csv").stdout.startswith("Accuracy 1.0000")


@pytest.mark.parametrize(
    "values",
    [[timedelta(1), timedelta(2)], [time(1), time(2, 0, 0, 500)], [Decimal("1.5"), Decimal("2.5")], [b"a", b"b"]],
    ids=["duration", "time", "decimal", "bytes"],
)
def test_parquets_rarer_types_are_read_as_in_training(in_an_empty_folder, values):
    pl.DataFrame({"x": values, "y": pl.Series(["a", "b"], dtype=pl.Categorical)}).write_parquet("t.parquet")
    run("fit", "t.parquet", "-t", "y", "-o", "model.json")
    assert run("evaluate", "model.json", "t.parquet").stdout.startswith("Accuracy 1.0000")


def test_many_classes_give_the_commonest_mistakes(in_an_empty_folder):
    pl.DataFrame({"x": [0] * 47, "y": [f"c{k}" for k in [*range(40), 0, 0, 0, 0, 0, 7, 7]]}).write_csv("t.csv")
    run("fit", "t.csv", "-t", "y", "--prune", "none", "-o", "model.json")
    mistakes = run("evaluate", "model.json", "t.csv").stdout.split("\n\n")[1]
    assert mistakes.splitlines()[3].split() == ["c7", "c0", "3"]


def test_a_large_tree_fits_one_screen_and_the_workbook_has_every_leaf(in_an_empty_folder):
    X, y = random_table(0, 300, classes=2)
    X.assign(y=y).to_csv("t.csv", index=False)
    tree = hb.CARTClassifier(prune=None, max_leaf_nodes=40, smoothing=5).fit(X[:200], y[:200]).tree_
    hb.save(tree, "model.json")
    text, found = run("evaluate", "model.json", "t.csv", "-o", "all.xlsx").stdout, hb.evaluate(tree, X, y)
    assert len(text.splitlines()) <= 30 and max(map(len, text.splitlines())) <= 110
    assert "Gini {gini:.4f}, KS {ks:.4f}, Brier score {brier:.4f}".format(**found.scores) in text
    bands = [line.split() for line in text.split("\n\n")[3].splitlines() if line[0].isdigit()]
    assert np.array([band[:2] for band in bands], int).sum(axis=0).tolist() == [40, 300]
    saved = pl.read_excel("all.xlsx", sheet_name="Gains", read_options={"header_row": 2, "n_rows": 40})
    assert saved["Leaf"].cast(int).to_list() == found.gains["leaf"].tolist()
    assert "基尼系数" in run("evaluate", "model.json", "t.csv", "--lang", "zh").stdout
    assert ".xlsx or .html" in refusal("evaluate", "model.json", "absent.csv", "-o", "all.csv")

import numpy as np
import pandas as pd
import pytest
from support.command import TABLES, run
from support.tables import REAL_TABLES, REGRESSION_TABLES, real_table

import hornbeam as hb
from hornbeam import perfect_predictors

CLASSIFIER, REGRESSOR = hb.CARTClassifier(), hb.CARTRegressor()


def innocent(n_rows, rng):
    return pd.DataFrame({"noise": rng.normal(size=n_rows), "id": [f"c{n}" for n in range(n_rows)], "blank": np.nan})


@pytest.mark.parametrize(("n_rows", "rate"), [(100, 0.4), (20_000, 0.002)])
def test_copies_of_the_classes_and_columns_filled_in_later_are_found(n_rows, rate):
    rng = np.random.default_rng(0)
    y, X = rng.random(n_rows) < rate, innocent(n_rows, rng)
    leaks = {
        "renamed": y,
        "recoded": np.where(y, rng.choice(["lost", "written off"], n_rows), "fine"),
        "reason": X["id"].where(y),
        "closed": pd.Series(pd.date_range("2020", periods=n_rows, freq="h")).where(~y),
        "recovered": y * rng.uniform(1, 900, n_rows),
        "with gaps": pd.Series(y * 1.0).mask(rng.random(n_rows) < 0.03),
    }
    X = X.assign(**leaks, strong=y ^ (np.arange(n_rows) % 50 == 7), near=y + rng.normal(0, 0.4, n_rows))
    assert perfect_predictors(CLASSIFIER, X, y) == list(leaks)


def test_multiples_of_a_numeric_target_are_found():
    rng = np.random.default_rng(0)
    y = rng.lognormal(6, 1, 3000).round(2)
    leaks = {"taxed": (y * 1.2).round(2), "fee": (y * -0.02).round(1), "log": np.log(y)}
    X = innocent(len(y), rng).assign(**leaks, close=y * rng.normal(1, 0.02, len(y)), band=y > 400)
    assert perfect_predictors(REGRESSOR, X, y) == list(leaks)


def test_a_row_is_not_predicted_by_its_own_copies_or_group():
    rng = np.random.default_rng(0)
    X, y = innocent(80, rng), rng.random(80) < 0.5
    X, y = pd.concat([X] * 6), np.tile(y, 6)
    assert perfect_predictors(CLASSIFIER, X, y) == []
    X = X.assign(month=np.arange(len(y)) // 80, copy=y)
    assert perfect_predictors(CLASSIFIER, X, y) == ["noise", "id", "copy"]
    assert perfect_predictors(CLASSIFIER, X, y, groups=X["id"]) == ["copy"]


def test_tiny_tables_and_rare_classes_raise_no_alarm():
    assert perfect_predictors(CLASSIFIER, {"x": range(30)}, np.arange(30) > 14) == []
    assert perfect_predictors(CLASSIFIER, {"x": range(500)}, np.arange(500) > 496) == []
    assert perfect_predictors(CLASSIFIER, {"x": range(500)}, np.ones(500)) == []


@pytest.mark.parametrize("name", REAL_TABLES)
def test_real_tables_raise_no_alarm(name):
    assert perfect_predictors(REGRESSOR if name in REGRESSION_TABLES else CLASSIFIER, *real_table(name)) == []


def test_the_command_remarks_on_a_leak(tmp_path):
    assert "leak" not in run("fit", TABLES / "penguins.csv", "-t", "species", "--no-score").stderr
    table = pd.read_csv(TABLES / "penguins.csv")
    table.assign(code=table["species"].str[:2]).to_csv(tmp_path / "leaky.csv", index=False)
    remarks = run("fit", tmp_path / "leaky.csv", "-t", "species", "--no-score").stderr
    assert "'code' alone predicts 'species' perfectly on held-out rows" in remarks

"""The scores are scikit-learn's, wherever they are worked out."""

import dask
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from support.command import run
from support.partitioned import partitioned
from support.tables import random_table

import hornbeam as hb
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.validate.outcomes import score_rows

WEIGHTS = pd.Series(np.arange(90) % 4 / 7)


def scores_of(*arguments):
    return hb.evaluate(*arguments).sums.scores


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_regression_scores(weights):
    X, y = random_table(0, 90, classes=0, gaps=0.1)
    model = hb.CARTRegressor(prune=None, max_depth=3).fit(X[:50], y[:50])
    scores = scores_of(model, X, y, weights)
    judges = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    expected = [judge(y, model.predict(X), sample_weight=weights) for judge in judges]
    assert [scores.r2, scores.rmse, scores.mae] == approx(expected)
    assert model.score(X, y, weights) == scores.r2


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_class_scores_with_a_class_never_seen(weights):
    X, y = random_table(0, 90, gaps=0.1)
    model = hb.C45Classifier().fit(X[:50], y[:50])
    y[[1, 2]] = "new"
    scores, pairs = scores_of(model.tree_, X, y, weights), (y, model.predict(X))
    assert (
        model.score(X, y, weights) == scores.accuracy == approx(metrics.accuracy_score(*pairs, sample_weight=weights))
    )
    expected = metrics.precision_recall_fscore_support(*pairs, sample_weight=weights, zero_division=np.nan)
    np.testing.assert_allclose(list(scores.by_class().values()), np.transpose(expected)[:, [0, 1, 3]])


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("classes", "names_event"), [(2, False), (2, True), (3, False), (3, True)])
def test_auc_and_log_loss_with_rows_shared_among_leaves(classes, names_event, weights):
    X, y = random_table(0, 90, classes=classes, gaps=0.3)
    model = hb.CARTClassifier(prune=None, max_depth=3, missing="fractional", event=y[0] if names_event else None).fit(
        X[:50], y[:50]
    )
    probabilities, scores = model.predict_proba(X), scores_of(model, X, y, weights)
    assert len(np.unique(probabilities, axis=0)) > model.get_n_leaves()
    given = probabilities[np.arange(90), np.searchsorted(model.classes_, y)]
    assert scores.log_loss == approx(np.average(-np.log(given.clip(1e-6)), weights=weights))
    if (event := model.tree_.event) is None:
        assert np.isnan(scores.auc)
    else:
        is_event = y == model.classes_[event]
        assert scores.auc == approx(metrics.roc_auc_score(is_event, probabilities[:, event], sample_weight=weights))
    with dask.config.set(scheduler="sync"):
        on_dask = scores_of(model, *partitioned(X, y, cuts=[0, 1, 40]))
    whole = scores_of(model, X, y)
    assert on_dask.confusion == whole.confusion
    assert (on_dask.auc, on_dask.log_loss) == approx((whole.auc, whole.log_loss), nan_ok=True)


def test_log_loss_and_the_commonest_class_are_scikit_learns():
    X, y = random_table(2, 90, classes=3)
    model = hb.CARTClassifier(prune=None, max_depth=2, smoothing=4).fit(X, y)
    scores, guess = scores_of(model, X, y, WEIGHTS), DummyClassifier().fit(X, y, WEIGHTS)
    assert scores.log_loss == approx(metrics.log_loss(y, model.predict_proba(X), sample_weight=WEIGHTS))
    assert scores.commonest == (guess.predict(X)[0], approx(guess.score(X, y, WEIGHTS)))


def test_costs_are_in_the_users_units_and_an_unseen_class_is_a_plain_mistake():
    model = hb.CARTClassifier(costs={"bad": 5, ("good", "bad"): 2}).fit([[0], [1]], ["bad", "good"])
    scores = scores_of(model, [[0], [1], [0], [1], [1]], ["bad", "bad", "good", "good", "new"], [1, 2, 1, 3, 1])
    assert scores.mean_cost == (2 * 5 + 2 + 1) / 8
    assert (scores.cheapest, scores.commonest) == (("bad", (4 * 2 + 1) / 8), ("good", 0.5))
    assert scores.log_loss == approx(-np.log(1e-6) / 2)
    assert np.isnan(scores_of(model, [[0], [1]], ["bad", "bad"]).auc)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_sums_of_parts_add_up_to_those_of_the_whole(classes):
    X, y = random_table(1, 90, classes=classes)
    rows = LabelledRows(X, y if classes else y + 1e8, WEIGHTS)
    tree = (hb.CARTClassifier if classes else hb.CARTRegressor)(max_depth=2, prune=None).fit(X, rows.y).tree_
    first, *others = (score_rows(tree, rows.take(part)) for part in np.split(np.arange(90), [0, 1, 2, 40]))
    merged, whole = sum(others, first), score_rows(tree, rows)
    assert (merged.n_rows, merged.weight, merged.score) == approx((90, whole.weight, whole.score))
    if classes:
        assert (merged.auc, merged.log_loss) == approx((whole.auc, whole.log_loss), nan_ok=True)


@pytest.mark.parametrize(("value", "expected"), [(0.5, 1.0), (2.0, 0.0), (0.1, 0.0)])
def test_every_route_agrees_on_a_constant_target(value, expected, tmp_path):
    X, y = pd.DataFrame({"x": np.arange(12.0)}), pd.Series([value] * 12, name="y")
    model = hb.CARTRegressor().fit(X, y * 0 + 0.5)
    if value != 0.1:  # whose mean scikit-learn rounds, and so finds a spread
        assert metrics.r2_score(y, model.predict(X)) == expected
    assert model.score(X, y) == expected
    with dask.config.set(scheduler="sync"):
        assert model.score(*partitioned(X, y, cuts=[0, 1, 5])) == expected
    hb.save(model, tmp_path / "model.json")
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    assert run("evaluate", tmp_path / "model.json", tmp_path / "rows.csv").stdout.startswith(f"R² {expected:.4f}")


def test_one_row_has_no_r2():
    assert np.isnan(hb.CARTRegressor().fit([[0], [1]], [0.5, 1.5]).score([[0]], [0.5]))


@pytest.mark.parametrize(
    ("estimator", "y", "weights", "message"),
    [
        (hb.CARTClassifier, [0], None, "X has 2 rows, but y has 1"),
        (hb.CARTClassifier, [0, None], None, "gap .* in row 1"),
        (hb.CARTClassifier, ["0", "1"], None, "y holds '0'"),
        (hb.CARTClassifier, [0, 1], [0, 0], "no rows to score"),
        (hb.CARTRegressor, ["a", "b"], None, "must hold numbers"),
        (hb.CARTRegressor, [0, np.inf], None, "inf in row 1"),
    ],
)
def test_mistakes_are_named(estimator, y, weights, message):
    with pytest.raises(hb.HornbeamError, match=message):
        estimator().fit([[0], [1]], [0, 1]).score([[0], [1]], y, weights)
    with pytest.raises(NotFittedError):
        estimator().score([[0], [1]], y)

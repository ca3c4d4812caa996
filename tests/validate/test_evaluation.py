"""`evaluate` against scikit-learn, SciPy, and sums made row by row."""

from collections import Counter

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import sparse, stats
from sklearn import metrics
from support.general_trees import criterion_case, new_rows, random_tree
from support.partitioned import partitioned
from support.tables import random_table

import hornbeam as hb
from benchmarks import evaluating
from hornbeam.validate.charts import calibration_chart
from hornbeam.validate.routed_rows import route

WEIGHTS = {"none": None, "counts": np.arange(200) % 4, "sampling": np.arange(200) % 5 / 3}


def fitted(classes=2, missing="learned", **parameters):
    """On half of the rows, so that the others disagree with it."""
    X, y = random_table(3, 200, classes=classes, gaps=0.2)
    parameters = {"prune": None, "max_depth": 3, "smoothing": 2} | parameters
    return hb.CARTClassifier(missing=missing, **parameters).fit(X[:100], y[:100]), X, y


def of_event(model, X, y):
    event = model.tree_.event
    return (y == model.classes_[event]).to_numpy(), model.predict_proba(X)[:, event]


def delong(is_event, probabilities):
    """From the matrix of every pair."""
    wins = (np.sign(probabilities[is_event, None] - probabilities[None, ~is_event]) + 1) / 2
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    return stats.norm.interval(0.95, wins.mean(), np.sqrt(variance))


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_an_events_scores(missing, kind):
    model, X, y = fitted(missing=missing)
    weights, pairs = WEIGHTS[kind], of_event(model, X, y)
    assert (len(set(pairs[1])) > model.get_n_leaves()) == (missing == "fractional")
    false, true, _ = metrics.roc_curve(*pairs, sample_weight=weights)
    auc, scores = metrics.auc(false, true), hb.evaluate(model, X, y, weights).scores
    expected = {
        "accuracy": metrics.accuracy_score(y, model.predict(X), sample_weight=weights),
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": np.abs(true - false).max(),
        "log_loss": metrics.log_loss(*pairs, sample_weight=weights),
        "brier": metrics.brier_score_loss(*pairs, sample_weight=weights),
    }
    assert {name: scores[name] for name in expected} == approx(expected, rel=1e-9)
    if kind != "sampling":
        is_event, probabilities = (np.repeat(each, 1 if weights is None else weights) for each in pairs)
        assert scores["ks"] == approx(stats.ks_2samp(probabilities[is_event], probabilities[~is_event]).statistic)
        assert scores["gini"] == approx(stats.somersd(is_event, probabilities).statistic)
        assert (scores["auc_low"], scores["auc_high"]) == approx(delong(is_event, probabilities))


def test_the_interval_under_sampling_weights_is_as_wide_as_a_bootstraps_at_any_scale():
    model, X, y = fitted()
    random, (is_event, probabilities) = np.random.default_rng(0), of_event(model, X, y)
    weights = random.lognormal(0, 0.8, len(y))
    wins = (np.sign(probabilities[is_event, None] - probabilities[None, ~is_event]) + 1) / 2
    draws = weights * random.multinomial(len(y), np.ones(len(y)) / len(y), 3000)
    events, others = draws[:, is_event], draws[:, ~is_event]
    aucs = ((events @ wins) * others).sum(axis=1) / events.sum(axis=1) / others.sum(axis=1)
    scores = hb.evaluate(model, X, y, weights).scores
    assert scores["auc_high"] - scores["auc_low"] == approx(2 * 1.96 * aucs.std(), rel=0.08)
    assert hb.evaluate(model, X, y, 1000 * weights).scores == approx(scores)


@pytest.mark.parametrize("weights", [None, WEIGHTS["sampling"]], ids=["plain", "weighted"])
def test_three_classes(weights):
    model, X, y = fitted(3, "fractional")
    found, probabilities, predicted = hb.evaluate(model, X, y, weights), model.predict_proba(X), model.predict(X)
    given = {"sample_weight": weights}
    expected = {
        "auc": metrics.roc_auc_score(y, probabilities, multi_class="ovr", **given),
        "brier": metrics.brier_score_loss(y, probabilities, **given),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **given),
        "macro_f1": metrics.f1_score(y, predicted, average="macro", **given),
    }
    assert {name: found.scores[name] for name in expected} == approx(expected)
    assert_allclose(found.confusion.iloc[:, 1:], metrics.confusion_matrix(y, predicted, **given))
    by_class = metrics.precision_recall_fscore_support(y, predicted, **given)
    assert_allclose(found.classes[["precision", "recall", "f1", "rows"]], np.transpose(by_class))
    assert found.cutoffs is None


@pytest.mark.parametrize("fractional", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_gains_agree_with_the_leaf_table_for_any_tree(seed, fractional):
    tree, X, y = random_tree(seed, fractional)
    X, weights = new_rows(tree, X, n_rows=60), np.arange(60) % 4
    gains, leaves = hb.evaluate(tree, X, y, weights).gains, hb.leaf_table(tree, X, y, weights)
    assert gains["predicted"].is_monotonic_decreasing
    shared = [name for name in gains if name in leaves and name != "lift"]
    assert {"rows", "share", "train_share", "rule", tree.objective.estimate_name} < set(shared)
    pair = (pd.DataFrame(each[shared]).set_index("leaf").sort_index() for each in (gains, leaves))
    assert_frame_equal(*pair, check_dtype=False)


def test_rows_are_pooled_only_with_those_that_have_their_class_and_leaves():
    model, X, y = fitted(missing="fractional", max_depth=5)
    routed, actual = route(model.tree_, X), np.unique(y, return_inverse=True)[1]

    def kinds(matrix, actual):
        rows, nodes, _ = map(np.concatenate, zip(*model.tree_.visits(matrix), strict=True))
        return [(label, *nodes[rows == row]) for row, label in enumerate(actual)]

    pools = routed.pooled(np.ones(len(y)), actual)
    found = zip(kinds(pools.routed.matrix, pools.actual), pools.rows, strict=True)
    assert sorted(found) == sorted(Counter(kinds(routed.matrix, actual)).items())


def grades(bad, rows=10):
    """Grades a, b, c and d, with so many bad rows in each."""
    y = pd.Series([label for n in bad for label in ["bad"] * n + ["good"] * (rows - n)], name="y")
    return pd.DataFrame({"grade": np.repeat(list("abcd")[: len(bad)], rows)}), y


def test_gains_and_cutoffs_worked_by_hand():
    model = hb.ID3Classifier(costs={"bad": 4}).fit(*grades([1, 6, 3, 2]))
    found = hb.evaluate(model, *grades([0, 4, 5]))
    gains, nan = found.gains, np.nan
    assert gains["rule"].tolist() == ["grade = b", "grade = c", "grade = d", "grade = a"]
    assert gains["reversal"].tolist() == [False, True, False, False]
    expected = {
        "rows": [10, 10, 0, 10],
        "event_rows": [4, 5, 0, 0],
        "predicted": [0.6, 0.3, 0.2, 0.1],
        "rate": [0.4, 0.5, nan, 0],
        "lift": [4 / 3, 5 / 3, nan, 0],
        "woe": [np.log(4 / 9 / (6 / 21)), np.log(5 / 9 / (5 / 21)), nan, nan],
        "cum_share": [1 / 3, 2 / 3, 2 / 3, 1],
        "cum_event_share": [4 / 9, 1, 1, 1],
        "cum_lift": [4 / 3, 1.5, 1.5, 1],
        "train_rate": [0.6, 0.3, 0.2, 0.1],
    }
    assert_allclose(gains[list(expected)].T, list(expected.values()))
    totals = {"rows": 30, "event_rows": 9, "predicted": 1 / 3, "rate": 0.3, "train_rows": 40, "train_rate": 0.3}
    assert {name: found.totals[name] for name in totals} == approx(totals)
    cutoffs = {
        "cutoff": [nan, 0.1, 0.2, 0.3, 0.6],
        "accepted_share": [0, 1 / 3, 1 / 3, 2 / 3, 1],
        "accepted_rate": [nan, 0, 0, 0.25, 0.3],
        "rejected_rate": [0.3, 0.45, 0.45, 0.4, nan],
        "caught_share": [1, 1, 1, 4 / 9, 0],
        "total_cost": [21, 11, 11, 5 * 4 + 6, 9 * 4],
    }
    assert_allclose(found.cutoffs[list(cutoffs)].T, list(cutoffs.values()))


def test_leaves_that_predict_alike_are_no_reversal():
    model = hb.ID3Classifier().fit(*grades([3, 3, 1]))
    assert hb.evaluate(model, *grades([1, 5, 2])).gains["reversal"].tolist() == [False, False, False]
    assert hb.evaluate(model, *grades([1, 5, 4])).gains["reversal"].tolist() == [False, False, True]


def test_cutoffs_follow_each_rows_own_probability():
    model, X, y = fitted(missing="fractional")
    weights, (is_event, probabilities) = WEIGHTS["sampling"], of_event(model, X, y)
    for cutoff, share, rate in hb.evaluate(model, X, y, weights).cutoffs.iloc[1:, :3].to_numpy():
        accepted = weights * (probabilities <= cutoff)
        assert (share, rate) == approx((accepted.sum() / weights.sum(), np.average(is_event, weights=accepted)))


@pytest.mark.parametrize("bad", [0, 10])
def test_one_class_only_leaves_the_ranking_undefined_and_still_saves(bad, tmp_path):
    found = hb.evaluate(hb.ID3Classifier().fit(*grades([1, 4])), *grades([bad, bad]))
    assert {name for name, score in found.scores.items() if np.isnan(score)} == {
        "auc",
        "auc_low",
        "auc_high",
        "gini",
        "ks",
    }
    assert found.scores["brier"] == approx(np.mean((np.array([0.1, 0.4]) - bad / 10) ** 2))
    assert found.gains["woe"].isna().all()
    found.save(tmp_path / "all.xlsx")
    found.save(tmp_path / "all.html")
    assert "are undefined" in (tmp_path / "all.html").read_text(encoding="utf-8")


def test_a_leaf_that_was_empty_in_training_predicts_as_its_parent():
    X, y = hb.datasets.load("watermelon2")
    tree = hb.ID3Classifier().fit(X, y).tree_
    (empty,) = np.flatnonzero(tree.weight == 0)
    new = X.with_columns(色泽=np.array(["浅白"] * len(y)))
    line = hb.evaluate(tree, new, y).gains.filter(leaf=empty).row(0, named=True)
    assert (line["train_rows"], line["train_rate"], line["rows"]) == (0, None, np.sum(tree.apply(new) == empty))
    assert line["rows"] > 0 and line["predicted"] == tree.probabilities[tree.nodes["parent"][empty], tree.event]


@pytest.mark.parametrize(("criterion", "power"), [("poisson", 1), ("gamma", 2)])
def test_amounts_get_deviance_explained_gini_and_actual_over_expected(criterion, power):
    tree, X, y, years = criterion_case(criterion)
    X, y, years, weights = X[:300], y[:300], None if years is None else years[:300], np.arange(300) % 3 + 0.5
    found, rates = hb.evaluate(tree, X, y, weights, exposure=years), tree.predict(X)
    units = np.ones(300) if years is None else years.to_numpy()
    gaps = np.sign(rates[:, None] - rates[None, :])
    expected = {
        "d2": metrics.d2_tweedie_score(y / units, rates, sample_weight=weights * units, power=power),
        "gini": (weights * y) @ gaps @ (weights * units) / (weights @ y) / (weights @ units),
        "ae_ratio": weights @ y / (weights @ (rates * units)),
    }
    assert {name: found.scores[name] for name in expected} == approx(expected)
    assert (found.confusion, found.cutoffs, found.classes) == (None, None, None)


def test_means_get_their_bias_and_medians_the_share_above():
    X, y = random_table(0, 100, classes=0)
    means, medians = (
        hb.CARTRegressor(criterion=name, max_depth=2, prune=None).fit(X[:50], y[:50])
        for name in ("squared_error", "absolute_error")
    )
    assert hb.evaluate(means, X, y).scores["bias"] == approx(np.mean(means.predict(X) - y))
    errors, found = y - medians.predict(X), hb.evaluate(medians, X, y)
    assert found.scores["above_share"] == approx(np.mean(errors > 0) + np.mean(errors == 0) / 2)
    assert_allclose(found.gains["mae"], errors.abs().groupby(medians.apply(X)).mean()[found.gains["leaf"]])


def test_a_tree_of_medians_is_judged_by_medians_where_the_rows_are_in_one_part():
    X, y = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1]}), pd.Series([1.0, 2, 300, 4, 5, 6])
    model = hb.CARTRegressor(criterion="absolute_error", prune=None).fit(X, y)
    found = hb.evaluate(model, X, y)
    assert found.gains[["median", "mean", "reversal"]].to_numpy().tolist() == [[5, 5, False], [2, 101, False]]
    assert calibration_chart({"": found}).curves[0].y.tolist() == [5, 2]
    assert np.isnan(found.totals["median"])
    with dask.config.set(scheduler="sync"):
        assert hb.evaluate(model, *partitioned(X, y, cuts=[0])).gains["median"].tolist() == [5, 2]
        assert "median" not in hb.evaluate(model, *partitioned(X, y, cuts=[2])).gains


def test_medians_count_weights_and_fractional_rows_as_the_leaf_table_does():
    (X, y), weights = random_table(0, 200, classes=0, gaps=0.2), WEIGHTS["counts"]
    model = hb.CARTRegressor(criterion="absolute_error", missing="fractional", max_depth=2, prune=None)
    model.fit(X[:50], y[:50])
    gains, leaves = hb.evaluate(model, X, y, weights).gains, hb.leaf_table(model, X, y, weights)
    assert_allclose(gains["median"], leaves.set_index("leaf")["median"][gains["leaf"]])


@pytest.mark.parametrize("kind", [*WEIGHTS, "poisson"])
def test_dask_gives_the_same(kind):
    model, X, y = fitted(missing="fractional", costs={"c00": 3})
    columns = {} if WEIGHTS.get(kind) is None else {"sample_weight": pd.Series(WEIGHTS[kind])}
    if kind == "poisson":
        model, X, y, columns["exposure"] = criterion_case(kind)
    whole = hb.evaluate(model, X, y, **columns)
    with dask.config.set(scheduler="sync"):
        X, y, *parts = partitioned(X, y, *columns.values(), cuts=[0, 1, 3, 90])
        found = hb.evaluate(model, X, y, **dict(zip(columns, parts, strict=True)))
    assert found.scores == approx(whole.scores)
    for name in ("gains",) if kind == "poisson" else ("gains", "cutoffs", "confusion", "classes"):
        assert_frame_equal(getattr(found, name), getattr(whole, name))


def test_tables_keep_their_language_and_the_order_of_classes():
    X, y = grades([1, 6, 3])
    found = hb.evaluate(hb.ID3Classifier(ordered={"y": ["good", "bad"]}).fit(X, y), X, y, lang="zh")
    assert found.confusion.to_dict("list") == {"真实类别": ["good", "bad"], "预测为good": [16, 4], "预测为bad": [4, 6]}
    assert not any(
        name.isascii() and name.islower() for each in (found.gains, found.cutoffs, found.classes) for name in each
    )


def test_a_new_class_beside_booleans_and_rows_without_exposure(tmp_path):
    X, counts = [[0], [1], [2]], np.array([1.0, 2, 3])
    found = hb.evaluate(hb.CARTClassifier(prune=None).fit(X, [False, True, True]), X, [0, 1, 2], 2.0)
    assert found.confusion.rows() == [(0, 2, 0, 0), (1, 0, 2, 0), (2, 0, 2, 0)]
    model = hb.CARTRegressor(criterion="poisson", prune=None).fit(X, counts, exposure=counts)
    found = hb.evaluate(model, X, 0 * counts, exposure=0 * counts)
    found.save(tmp_path / "all.xlsx")
    assert found.gains["rate"].is_null().all() and found.scores["deviance"] == 0


def test_a_class_that_training_never_saw_is_named(tmp_path):
    X, y = grades([1, 6, 3])
    model = hb.ID3Classifier().fit(X, y)
    found = hb.evaluate(model, X, y.replace("good", "repaid"))
    found.save(tmp_path / "all.html")
    assert (found.new_classes, hb.evaluate(model, X, y).new_classes) == (["repaid"], [])
    assert "never saw {repaid}" in (tmp_path / "all.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_sparse_rows_with_gaps_and_zero_weights_give_what_dense_ones_do(missing):
    random, weights = np.random.default_rng(0), WEIGHTS["counts"]
    X = random.choice([0, 0, 1, 2, np.nan], (200, 3))
    y, stored = np.nansum(X, axis=1) + random.random(200) > 2, sparse.csr_array(X)
    model = hb.CARTClassifier(missing=missing, prune=None, max_depth=2).fit(X, y)
    dense, found = (hb.report(model, rows, y, weights) for rows in (X, stored))
    assert found.evaluations["Development"].gains.equals(dense.evaluations["Development"].gains)
    assert found.drifts["Development"].columns.equals(dense.drifts["Development"].columns)
    assert model.score(stored, y, weights) == model.score(X, y, weights)


def test_the_benchmark_runs(capsys):
    evaluating.main(["--rows", "300", "--leaves", "4"])
    assert capsys.readouterr().out.count("×") == len(evaluating.TABLES)

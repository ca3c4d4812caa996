"""The regression objectives in pruning and in tables, against SciPy, scikit-learn's metrics and plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import config_context, metrics
from sklearn.model_selection import GridSearchCV
from support.tables import claims_table

import hornbeam as hb
from hornbeam.errors import HornbeamError

# The mean loss of predictions, which is what each objective calls impurity.
LOSSES = {
    "squared_error": metrics.mean_squared_error,
    "poisson": lambda y, predicted: metrics.mean_poisson_deviance(y, predicted) / 2,
    "gamma": lambda y, predicted: metrics.mean_gamma_deviance(y, predicted) / 2,
    "absolute_error": metrics.mean_absolute_error,
}
criteria = pytest.mark.parametrize("criterion", LOSSES)


def amounts(seed, n_rows=600):
    """Four true segments, in which the target is positive and skewed."""
    X = claims_table(seed, n_rows)[0]
    mean = np.where(X["age"] < 30, 3, 1) * np.where(X["region"] == "north", 3, 1)
    return X, pd.Series(np.random.default_rng(seed).gamma(8, mean / 8), name="amount")


def best_value(criterion, y):
    return y.median() if criterion == "absolute_error" else y.mean()


@criteria
@pytest.mark.parametrize("prune", ["ccp", "rep", "early"])
def test_pruning_keeps_the_true_segments_and_little_else(criterion, prune):
    X, y = amounts(0, 1500)
    model = hb.CARTRegressor(criterion=criterion, prune=prune, max_depth=4).fit(X, y)
    assert 4 <= model.get_n_leaves() <= 11
    corners = pd.DataFrame({"age": [22, 22, 60, 60], "region": ["north", "east"] * 2, "noise": 50})
    assert model.predict(corners) == pytest.approx([9, 3, 3, 1], rel=0.2)


@criteria
def test_the_pruning_path_gives_each_subtree_its_training_and_held_out_loss(criterion):
    (X, y), (X_val, y_val) = amounts(1), amounts(2)
    full = hb.CARTRegressor(criterion=criterion, prune=None, max_depth=3, smoothing=0).fit(X, y)
    path = hb.pruning_path(hb.prune_tree(full, "ccp", X_val=X_val, y_val=y_val))
    assert len(path) > 4
    for step in path.itertuples():
        subtree = hb.prune_tree(full, hb.CostComplexity(alpha=step.alpha * (1 + 1e-9)))
        assert step.cost == pytest.approx(LOSSES[criterion](y, subtree.predict(X)))
        assert step.cv_error == pytest.approx(LOSSES[criterion](y_val, subtree.predict(X_val)))


@criteria
def test_the_split_table_scores_each_column_by_the_objective(criterion):
    X, y = amounts(3, 200)
    model = hb.CARTRegressor(criterion=criterion, prune=None, max_depth=1).fit(X, y)

    def total_loss(goes_left):
        return len(y) * LOSSES[criterion](y, y.groupby(goes_left).transform(lambda part: best_value(criterion, part)))

    table = hb.split_table(model, X, y).set_index("feature")[model.tree_.objective.total_loss_name]
    for name in ("age", "noise"):
        assert table[name] == pytest.approx(min(total_loss(X[name] <= cut) for cut in np.unique(X[name])[:-1]))
    assert table["region"] == pytest.approx(total_loss(X["region"] == "north"))


def test_every_cut_of_a_column_is_scored_though_its_commonest_value_has_no_claims():
    X, claims = pd.DataFrame({"x": [1, 2, 2, 2, 3, 3, 4]}), pd.Series([1, 0, 0, 0, 2, 1, 5])
    model = hb.CARTRegressor(criterion="poisson", prune=None).fit(X, claims)
    expected = [7 * LOSSES["poisson"](claims, claims.groupby(X["x"] <= cut).transform("mean")) for cut in (1, 2, 3)]
    assert hb.split_table(model, X, claims, feature="x")["half_deviance"].tolist() == pytest.approx(expected)


def test_a_poisson_leaf_has_its_claims_over_its_years_and_the_exact_interval():
    X, claims, years = claims_table(0, 2000)
    model = hb.CARTRegressor(criterion="poisson").fit(X, claims, exposure=years)
    X, claims, years = claims_table(1, 30)
    table = hb.leaf_table(model, X, claims, exposure=years).set_index("leaf").query("rows > 0")
    count, exposure = (column.groupby(model.apply(X)).sum()[table.index] for column in (claims, years))
    assert len(table) >= 3
    assert table["rate"].tolist() == pytest.approx((count / exposure).tolist())
    assert stats.poisson.cdf(count, table["high"] * exposure) == pytest.approx(0.025)
    assert stats.poisson.sf(count - 1, table["low"] * exposure)[count > 0] == pytest.approx(0.025)


def test_no_claims_give_the_textbook_interval():
    X, years = pd.DataFrame({"x": [1, 1]}), [4, 6]
    model = hb.CARTRegressor(criterion="poisson").fit(X, [1, 2], exposure=years)
    assert hb.leaf_table(model, X, [0, 0], exposure=years).loc[0, ["low", "high"]].tolist() == pytest.approx(
        [0, 0.3689], abs=1e-4
    )


@pytest.mark.parametrize(("criterion", "truth"), [("gamma", 1), ("absolute_error", stats.gamma.median(2) / 2)])
def test_an_interval_covers_the_truth_about_nineteen_times_in_twenty(criterion, truth):
    X, y = pd.DataFrame({"group": np.arange(400).repeat(40)}), np.random.default_rng(0).gamma(2, 1 / 2, 16_000)
    model = hb.CARTRegressor(criterion=criterion, prune=None).fit(X, 1.01 ** X["group"])
    table = hb.leaf_table(model, X, y)
    assert len(table) == 400
    assert 0.92 < ((table["low"] <= truth) & (truth <= table["high"])).mean() < 0.985


@pytest.mark.parametrize(
    ("criterion", "y", "exposure", "message"),
    [
        ("poisson", [1, 0, -1, 2], None, "cannot be negative.*row 2"),
        ("gamma", [1, 2, 0, 2], None, "must be above 0.*row 2"),
        ("poisson", [1, 0, 2, 2], [1, 0, 0, 1], "Without exposure.*row 2"),
        ("poisson", [1, 0, 2, 2], [1, 1, -1, 1], "row 2"),
        ("poisson", [1, 0, 2, 2], [1, 1, np.nan, 1], "row 2"),
        ("gamma", [1, 2, 3, 2], [1, 1, 1, 1], "exposure needs criterion='poisson'"),
    ],
)
@pytest.mark.parametrize("weights", [None, [0, 1, 1, 1]])
def test_a_row_that_has_no_meaning_is_named(criterion, y, exposure, message, weights):
    with pytest.raises(HornbeamError, match=message):
        hb.CARTRegressor(criterion=criterion).fit([[1], [2], [3], [4]], y, weights, exposure=exposure)


def test_a_tree_of_rates_needs_exposure_wherever_it_is_given_counts():
    X, claims, years = claims_table(0)
    model = hb.CARTRegressor(criterion="poisson").fit(X, claims, exposure=years)
    for function in (hb.leaf_table, hb.split_table, hb.refit):
        with pytest.raises(HornbeamError, match="exposure"):
            function(model, X, claims)


def test_a_search_passes_the_exposure_on_or_says_how():
    X, claims, years = claims_table(0)
    search = GridSearchCV(hb.CARTRegressor(criterion="poisson", prune=None), {"max_depth": [0, 2]}, error_score="raise")
    with pytest.raises(HornbeamError, match="enable_metadata_routing"):
        search.fit(X, claims, exposure=years)
    with config_context(enable_metadata_routing=True):
        assert search.fit(X, claims, exposure=years).best_params_ == {"max_depth": 2}


@criteria
@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_the_scale_of_the_target_changes_no_split(criterion, scale):
    X, y = amounts(4)
    model = hb.CARTRegressor(criterion=criterion, prune=None, max_depth=5)
    leaves, predictions = model.fit(X, y).apply(X), model.predict(X)
    assert model.fit(X, y * scale).apply(X).tolist() == leaves.tolist()
    assert model.predict(X) / scale == pytest.approx(predictions)

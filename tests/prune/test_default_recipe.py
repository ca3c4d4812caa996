"""Default CART: smoothing and the combined loss against naive versions, and the tables on which error rates fail."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from support.partitioned import partitioned
from support.tables import random_table
from support.trees import assert_same_tree, shares_by_node

import hornbeam as hb
from hornbeam.grow import grower
from hornbeam.prune import held_out

CRITERIA = ["gini", "entropy", "squared_error", "poisson", "gamma", "absolute_error"]


def case(criterion, seed, n_rows=300, **params):
    """An estimator, and rows that suit it."""
    classifies = criterion in ("gini", "entropy")
    X, y = random_table(seed, n_rows, classes=(2 + seed % 2) * classifies, gaps=0.1)
    y = y if classifies else np.ceil(np.exp(y / 2)) if criterion == "poisson" else np.exp(y / 2)
    return (hb.CARTClassifier if classifies else hb.CARTRegressor)(criterion=criterion, **params), X, y


def two_segments():
    """9 bad of 900, and 30 of 100."""
    y = ["bad"] * 9 + ["good"] * 891 + ["bad"] * 30 + ["good"] * 70
    return pd.DataFrame({"x": [0] * 900 + [1] * 100}), pd.Series(y)


def combined_losses(tree, X, y):
    """Each row's log loss, plus twice its error."""
    is_class = np.asarray(y)[:, None] == tree.classes
    return -np.log((tree.predict_proba(X) * is_class).sum(axis=1).clip(1e-6)) + 2 * (tree.predict(X) != np.asarray(y))


@pytest.mark.parametrize("learner", [hb.ID3Classifier, hb.C45Classifier, hb.CARTClassifier, hb.CARTRegressor])
def test_a_node_predicts_as_if_it_also_held_rows_at_its_parents_prediction(learner, tmp_path):
    X, y = random_table(0, 200, classes=3 * learner.classifies, gaps=0.1)
    hb.save(learner(smoothing=7, prune=None, max_depth=4).fit(X, y), tmp_path / "model.json")
    tree, targets = hb.load(tmp_path / "model.json"), pd.get_dummies(y) if learner.classifies else y.to_frame()
    shares = shares_by_node(tree, X)
    expected = shares @ targets.to_numpy(float)
    expected[0] /= len(y)
    for node in range(1, tree.n_nodes):
        expected[node] = (expected[node] + 7 * expected[tree.nodes["parent"][node]]) / (shares[node].sum() + 7)
    assert tree.values == pytest.approx(expected)
    assert hb.refit(tree, X, y).values == pytest.approx(expected)


def test_the_rows_that_smooth_a_rate_have_the_mean_exposure():
    model = hb.CARTRegressor(criterion="poisson", smoothing=2, prune=None).fit([[0], [1]], [1, 9], exposure=[4, 6])
    assert model.predict([[0], [1]]) == pytest.approx([(1 + 10) / (4 + 10), (9 + 10) / (6 + 10)])


@pytest.mark.parametrize("seed", range(4))
def test_the_folds_score_each_subtree_as_refitting_would(seed):
    folds = list(KFold(3).split(np.empty(300)))
    model, X, y = case("gini", seed, prune=hb.CostComplexity(cv=folds), threshold="midpoint")
    path, params = model.fit(X, y).tree_.path, model.chosen_params_
    losses = []
    for alpha in [*np.sqrt(np.multiply(path.alpha[:-1], path.alpha[1:])), 1e9]:
        plain = clone(model).set_params(**params).set_params(prune__alpha=alpha)
        trees = ((plain.fit(X.iloc[train], y.iloc[train]).tree_, test) for train, test in folds)
        losses.append(np.concatenate([combined_losses(tree, X.iloc[test], y.iloc[test]) for tree, test in trees]))
    assert len(losses) > 3
    assert path.cv_error == pytest.approx(np.mean(losses, axis=1))
    assert path.cv_se == pytest.approx(np.std(losses, axis=1) / np.sqrt(300))
    assert path.cost[path.chosen] == pytest.approx(combined_losses(model.tree_, X, y).mean())
    assert set(hb.pruning_path(model)["risk"]) == {"combined"}


@pytest.mark.parametrize("seed", range(4))
def test_the_smallest_subtree_near_the_best_is_kept(seed):
    model, X, y = case("gini", seed, 1000, smoothing=4)
    path = model.fit(X, y).tree_.path
    errors = np.array(path.cv_error)
    limit = errors.min() + 0.02 * min(errors.min(), errors[-1] - errors.min())
    assert model.get_n_leaves() == path.n_leaves[np.flatnonzero(errors <= limit)[-1]]


@pytest.mark.parametrize("params", [{}, {"max_leaf_nodes": 4}, {"prune": hb.CostComplexity(loss="error")}], ids=repr)
@pytest.mark.parametrize(("seed", "criterion"), list(enumerate(CRITERIA)))
def test_the_chosen_parameters_grow_the_same_tree_in_one_fit(seed, criterion, params):
    model, X, y = case(criterion, seed, **params)
    again = clone(model.fit(X, y)).set_params(**model.chosen_params_).fit(X, y)
    assert model.get_n_leaves() > 1
    assert again.tree_.path.cv_error is None
    assert_same_tree(again.tree_, model.tree_)
    assert again.tree_.values.tolist() == model.tree_.values.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_a_limit_on_leaves_gives_the_cheapest_subtree_within_it(seed):
    model, X, y = case("gini", seed, smoothing=4, prune=hb.CostComplexity(alpha=0, risk="combined"), max_depth=4)
    full = model.fit(X, y).tree_
    is_class = np.asarray(y)[:, None] == full.classes
    losses = -np.log(full.values @ is_class.T) + 2 * (full.predictions[:, None] != np.asarray(y))
    as_leaf = (shares_by_node(full, X) * losses).sum(axis=1)

    def subtrees(node):
        """(leaves, cost) for every subtree."""
        left, right = [subtrees(child) for child in full.children(node)] or ([], [])
        return [(1, as_leaf[node])] + [(m + n, a + b) for m, a in left for n, b in right]

    for limit in range(2, 8):
        tree = model.set_params(max_leaf_nodes=limit).fit(X, y).tree_
        assert tree.n_leaves <= limit
        assert combined_losses(tree, X, y).sum() == pytest.approx(min(c for n, c in subtrees(0) if n <= limit))


def test_segments_of_the_same_majority_are_found_in_memory_on_dask_and_by_validation_rows():
    X, y = two_segments()
    for rows, validation in [((X, y), {}), (partitioned(X, y, cuts=[400]), {}), ((X, y), {"X_val": X, "y_val": y})]:
        model = hb.CARTClassifier().fit(*rows, **validation)
        assert model.predict_proba(pd.DataFrame({"x": [0, 1]}))[:, 0] == pytest.approx([0.01, 0.3], abs=0.05, rel=0)
    assert hb.CARTClassifier(prune=hb.CostComplexity(loss="error")).fit(X, y).get_n_leaves() == 1


def test_no_leaf_of_the_default_is_certain():
    model = hb.CARTClassifier().fit([[0]] * 20 + [[1]] * 20, [0] * 20 + [1] * 20)
    assert model.predict_proba([[0]])[0] == pytest.approx([20.5 / 21, 0.5 / 21])


@pytest.mark.parametrize("learner", [hb.CARTClassifier, hb.CARTRegressor])
def test_noise_mostly_gives_the_root(learner):
    tables = ((rng.normal(size=(200, 5)), rng.integers(2, size=200)) for rng in map(np.random.default_rng, range(30)))
    assert sum(learner().fit(X, y).get_n_leaves() == 1 for X, y in tables) >= 24


@pytest.mark.parametrize("outlier", [1e3, -1e3, 1e4, 1e9])
@pytest.mark.parametrize("seed", range(3))
def test_one_outlier_leaves_the_other_rows_explained(seed, outlier):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(10_000, 3))
    signal = X[:, 0] + (X[:, 1] > 0)
    y = np.append(outlier, signal[1:] + rng.normal(size=9_999))
    model = hb.CARTRegressor().fit(X, y)
    assert np.median(abs(model.predict(X) - signal)) < 0.3
    assert abs(outlier) > 1e3 or model.score(X[1:], y[1:]) > 0.4


def test_small_tables_and_other_pruners_keep_plain_rates_and_midpoints():
    X, y = pd.DataFrame({"x": np.arange(40) * 3}), np.arange(40) >= 14
    plain = [None, "rep", "pep", hb.CostComplexity(alpha=0.01), hb.CostComplexity(loss="error")]
    models = [hb.CARTClassifier(prune=prune).fit(X, y) for prune in plain]
    for model in (*models, hb.CARTClassifier().fit(X[:29], y[:29]), hb.ID3Classifier(prune="ccp").fit(X, y)):
        assert model.predict_proba(X).max(axis=1).tolist() == [1] * 40
        assert model.tree_.settings.threshold == "midpoint"
    assert hb.CARTClassifier().fit(X, y).tree_.routes.splits["threshold"][0] == 40


@pytest.mark.parametrize("costs", [{"bad": 5}, {"good": 0.2}, {("bad", "good"): 500, ("good", "bad"): 100}])
def test_costs_move_the_decision_and_leave_probabilities_true(costs):
    X, y = two_segments()
    model = hb.CARTClassifier(costs=costs).fit(X, y)
    assert model.predict(X.iloc[[0, -1]]).tolist() == ["good", "bad"]
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(0.039, abs=0.003)


@pytest.mark.parametrize("prune", ["ebp", "pep", "mep", "rep", "early", hb.CostComplexity(loss="error")])
def test_every_pruner_that_counts_errors_keeps_a_split_that_only_costs_make_worthwhile(prune):
    X, y = two_segments()
    assert hb.C45Classifier(prune=prune).fit(X, y).get_n_leaves() == 1 or prune == "mep"
    model = hb.C45Classifier(prune=prune, costs={"bad": 8}).fit(X, y)
    assert model.predict(X.iloc[[0, -1]]).tolist() == ["good", "bad"]
    assert model.predict_proba(X.iloc[[-1]])[0, 0] == pytest.approx(0.3, abs=0.05)


def test_the_event_is_the_rarer_class_and_wins_ties_only_if_it_is_named():
    X, y = [[0], [0], [1], [1], [1]], ["a", "b", "a", "a", "a"]
    unnamed, named = hb.ID3Classifier().fit(X, y), hb.ID3Classifier(event="b").fit(X, y)
    assert unnamed.tree_.event == named.tree_.event == 1
    assert (unnamed.predict([[0]])[0], named.predict([[0]])[0]) == ("a", "b")
    assert hb.ID3Classifier().fit(X, list("abcaa")).tree_.event is None


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"event": "Bad"}, "event names 'Bad'.*Did you mean 'bad'"),
        ({"costs": {("bad", "fine"): 2}}, "costs names 'fine'"),
        ({"costs": {"bad": -1}}, "cost of 'bad'"),
        ({"costs": {"bad": 0, "good": 0}}, "free"),
        ({"costs": [5, 1]}, "must be a dict"),
        ({"smoothing": -1}, "smoothing"),
        ({"prune": hb.CostComplexity(rule="near", loss="brier")}, "belongs to"),
    ],
)
def test_bad_settings_are_refused(params, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.CARTClassifier(**params).fit(*two_segments())


def assert_same_choice(tree, other):
    assert_same_tree(tree, other)
    assert tree.settings == other.settings
    assert tree.path.cv_error == pytest.approx(other.path.cv_error, rel=1e-9)
    assert tree.path.cv_se == pytest.approx(other.path.cv_se, rel=1e-9)


@pytest.mark.parametrize(
    ("criterion", "params"),
    [
        ("gini", {"missing": "fractional"}),
        ("entropy", {"missing": "surrogate"}),
        ("gini", {"oblique": True}),
        ("squared_error", {"min_impurity_decrease": 0.01}),
        ("absolute_error", {}),
    ],
)
def test_folds_that_grow_together_give_what_each_gives_alone(criterion, params, monkeypatch):
    model, X, y = case(criterion, 1, 120, prune=hb.CostComplexity(cv=4), **params)
    together = model.fit(X, y).tree_
    monkeypatch.setattr(grower, "CELLS_TOGETHER", 0)
    assert_same_choice(together, model.fit(X, y).tree_)


@pytest.mark.parametrize("params", [{}, {"monotonic_cst": [1, 0]}, {"weight_kind": "counts"}], ids=str)
def test_folds_that_grow_together_keep_their_own_exposures_and_counts(params, monkeypatch):
    rng = np.random.default_rng(0)
    X, years = rng.integers(3, size=(90, 2)), rng.choice([0.5, 4.0], 90)
    claims, counts = rng.poisson(years * (1 + X[:, 0]) / 4), rng.integers(1, 4, 90) if "weight_kind" in params else None
    model = hb.CARTRegressor(criterion="poisson", smoothing=20, prune=hb.CostComplexity(cv=3), **params)
    together = model.fit(X, claims, counts, exposure=years).tree_
    monkeypatch.setattr(grower, "CELLS_TOGETHER", 0)
    assert len(together.path.alpha) > 2
    assert_same_choice(together, model.fit(X, claims, counts, exposure=years).tree_)


@pytest.mark.parametrize("has_validation", [False, True])
@pytest.mark.parametrize("params", [{"missing": "fractional"}, {"class_weight": {0: 0, 1: 3}, "event": 13}])
def test_leaving_out_the_classes_that_a_node_lacks_changes_no_choice(params, has_validation, monkeypatch):
    rng = np.random.default_rng(0)
    y = np.append(rng.permutation(100) // 5, rng.integers(21, size=50))
    X = np.where(rng.random((150, 2)) < 0.1, np.nan, y[:, None] + rng.normal(size=(150, 2)))
    held = {"X_val": X[100:], "y_val": y[100:]} if has_validation else {}
    model, trees = hb.CARTClassifier(**params), []
    for cells in (np.inf, 0):
        monkeypatch.setattr(held_out, "CELLS_A_ROW", cells)
        trees.append(model.fit(X[:100], y[:100], **held).tree_)
    assert trees[0].n_leaves > 3
    assert_same_choice(*trees)

"""`prune_tree`, `pruning_steps` and `pruning_path`, with every pruner on every learner."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.subtrees import LEARNERS, Case, leaves_of
from support.tables import random_table
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.prune import as_pruner
from hornbeam.tree.compact import compact

METHODS = [
    hb.CostComplexity(alpha=0.01),
    hb.CostComplexity(cv=3, rule="1se"),
    hb.ErrorBased(),
    hb.ErrorBased(raising=False),
    hb.ReducedError(),
    hb.ReducedError(ties="keep"),
    hb.Pessimistic(),
    hb.MinimumError(),
    hb.EntropyLoss(3),
    hb.EntropyLoss(3, greedy=True),
]


def methods_for(tree):
    return [method for method in METHODS if tree.is_classifier or not method.why_not_regression]


def saved_and_loaded(tree, folder):
    hb.save(tree, folder / "tree.json")
    return hb.load(folder / "tree.json")


@pytest.mark.parametrize("seed", range(4 * len(LEARNERS)))
def test_fit_prune_tree_and_steps_agree(seed, tmp_path):
    is_cart = LEARNERS[seed % len(LEARNERS)][0] in (hb.CARTClassifier, hb.CARTRegressor)
    plain = {"category_penalty": 0, "cut_penalty": 0, "min_samples_leaf": 1, "min_samples_split": 2}
    case = Case(seed, **(plain | {"threshold": ("midpoint", "observed", "round")[seed % 3]} if is_cart else {}))
    loaded = saved_and_loaded(case.tree, tmp_path)
    before = pickle.dumps(loaded)
    for method in methods_for(loaded):
        validation = case.validation if method.needs_validation else {}
        pruned = hb.prune_tree(loaded, method, *case.training, **validation)
        assert_same_tree(pruned, case.fit(method, **validation))
        assert_same_tree(pruned, saved_and_loaded(pruned, tmp_path))
        assert np.isfinite(pruned.values).all()

        steps = hb.pruning_steps(loaded, method, *case.training, **validation)
        assert list(steps["node"]) == np.flatnonzero(~loaded.is_leaf).tolist()
        if "raised" not in steps or not steps["raised"].any():
            cut = np.isin(np.arange(loaded.n_nodes), steps["node"][steps["cut"]])
            assert leaves_of(compact(loaded, cut)) == leaves_of(pruned)
        if method.name in ("ccp", "rep", "mep") or method == hb.EntropyLoss(3):
            saving = steps["as_subtree"] - steps["as_leaf"]
            assert (saving[steps["cut"]] > -1e-9).all() and (saving[~steps["cut"]] < 1e-9).all()
    assert pickle.dumps(loaded) == before


@pytest.mark.parametrize("seed", range(len(LEARNERS)))
def test_a_weight_counts_as_that_many_rows(seed):
    case = Case(seed)
    weights = np.random.default_rng(seed).integers(4, size=len(case.y))
    rows = np.repeat(np.arange(len(weights)), weights)
    for method in methods_for(case.tree):
        if not method.cross_validates(weights):
            validation = case.validation if method.needs_validation else {}
            model = case.learner(prune=method, **case.params)
            weighted = model.fit(case.X, case.y, weights, **validation).tree_
            assert_same_tree(weighted, model.fit(case.X.iloc[rows], case.y.iloc[rows], **validation).tree_)


@pytest.mark.parametrize("learner", [hb.CARTClassifier, hb.CARTRegressor])
def test_a_tree_5000_levels_deep(learner):
    x = np.arange(5001)
    X, y = x[:, None], x % 2
    tree = learner(prune=None).fit(X, y).tree_
    assert tree.depth == 5000
    assert hb.pruning_path(tree)["n_leaves"][0] == 5001
    for method in methods_for(tree):
        if not method.cross_validates(y):
            pruned = hb.prune_tree(tree, method, X, y, X_val=X, y_val=y)
            assert pruned.weight[pruned.is_leaf].sum() == 5001
            assert pruned.n_leaves == 5001 or method.name != "rep"
    assert hb.prune_tree(tree, "ccp", X_val=X, y_val=y).n_leaves == 5001


@pytest.mark.parametrize("learner", [hb.C45Classifier, hb.CARTRegressor])
def test_a_lone_leaf(learner):
    X, y = np.ones((40, 1)), np.arange(40) % 2
    tree = learner().fit(X, y).tree_
    assert hb.pruning_path(tree)["n_leaves"].to_list() == [1]
    for method in methods_for(tree):
        validation = {} if getattr(method, "cv", None) else {"X_val": X, "y_val": y}
        assert hb.prune_tree(tree, method, X, y, **validation).n_leaves == 1
        assert len(hb.pruning_steps(tree, method, X, y, **validation)) == 0


@pytest.mark.parametrize("first", ["rep", "early"])
@pytest.mark.parametrize("seed", [0, 14, 27])
def test_a_model_fitted_with_a_hold_out_takes_the_rows_that_fit_took(seed, first):
    case = Case(seed, n_rows=150, random_state=seed)
    tree = case.fit(first)
    assert tree.weight[0] == pytest.approx(case.tree.weight[0] * 2 / 3, rel=0.15)
    for method in methods_for(tree):
        assert hb.prune_tree(tree, method, *case.training).weight[0] == pytest.approx(tree.weight[0])
    assert_same_tree(hb.prune_tree(tree, "rep", *case.training), tree)


def test_the_hold_out_is_a_seeded_stratified_third():
    X, y = random_table(0, 90)
    trees = [hb.ID3Classifier(prune="rep", random_state=seed).fit(X, y).tree_ for seed in (1, 1, 2)]
    assert all(tree.stats[0].tolist() == [20, 20, 20] for tree in trees)
    assert hb.to_text(trees[0]) == hb.to_text(trees[1]) != hb.to_text(trees[2])


def test_ties_in_weighted_validation_errors_survive_rounding():
    rng = np.random.default_rng(0)
    X = rng.random((600_000, 1))
    y = rng.random(len(X)) < np.where(X[:, 0] < 0.5, 0.1, 0.3)
    for weight in (1.1, 1.3, 1.7):
        tree = hb.CARTClassifier(prune=None, max_depth=1, class_weight={True: weight}).fit(X[:999], y[:999]).tree_
        assert not tree.predictions.any()
        assert hb.prune_tree(tree, "rep", X_val=X, y_val=y).n_leaves == 1
        assert hb.prune_tree(tree, hb.ReducedError("keep"), X_val=X, y_val=y).n_leaves == 2


def test_a_class_that_training_never_saw_is_an_error_everywhere():
    tree = hb.ID3Classifier().fit([[1], [2]], ["a", "b"])
    steps = hb.pruning_steps(tree, "rep", X_val=[[1], [2], [2]], y_val=["a", "b", "new"])
    assert steps.row(0) == (0, 2, 1, False)


def test_priors_are_matched_to_classes_by_name():
    model = hb.ID3Classifier().fit([[1]] * 3 + [[2]], ["b", "b", "b", "a"])
    by_name = {"b": 0.9, "a": 0.1}
    for priors in ([0.1, 0.9], np.array([1, 9]), by_name, pd.Series(by_name), by_name | {"absent": 0}):
        steps = hb.pruning_steps(model, hb.MinimumError(m=10, priors=priors))
        assert steps["as_leaf"][0] == pytest.approx(1 - (3 + 9) / 14)


def test_tables_come_back_in_the_kind_of_frame_given():
    X, y = random_table(0)
    model = hb.CARTClassifier().fit(X, y)
    assert list(hb.pruning_path(model)) == ["alpha", "n_leaves", "cost", "cv_error", "cv_se", "risk"]
    assert isinstance(hb.pruning_steps(model, "pep"), pd.DataFrame)
    assert isinstance(hb.pruning_steps(model, "rep", X_val=pl.from_pandas(X), y_val=y), pl.DataFrame)


def test_another_method_drops_the_stored_path():
    tree = hb.prune_tree(hb.CARTClassifier().fit(*random_table(0, 200)), hb.EntropyLoss(20))
    assert hb.pruning_path(tree)["n_leaves"][0] == tree.n_leaves


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("ccp", "X and y.*X_val and y_val.*alpha"),
        ("ebp", "pass X and y"),
        ("rep", "pass X_val and y_val"),
        ("early", "while a tree grows"),
        (None, "Name a pruning method"),
        ("cpp", "'ccp'"),
        (hb.CostComplexity, "pruner object"),
        (hb.CostComplexity(alpha=-1), "alpha must"),
        (hb.CostComplexity(rule="1-se"), "rule must"),
        (hb.CostComplexity(risk="gini"), "risk must"),
        (hb.CostComplexity(loss="log"), "loss must"),
        (hb.ErrorBased(confidence=25), "at most 0.5"),
        (hb.ReducedError(ties="cut"), "ties must"),
        (hb.Pessimistic(z=float("nan")), "z must"),
        (hb.MinimumError(m=-1), "m must"),
        (hb.MinimumError(priors=[1, 2]), "a share for each"),
        (hb.MinimumError(priors={"c00": 1}), "a share for each"),
        (hb.MinimumError(priors=0.5), "a share for each"),
        (hb.MinimumError(priors=[0, 0, 0]), "a share for each"),
        (hb.MinimumError(priors=[1, [2], 3]), "Each of priors"),
        (hb.EntropyLoss(alpha="1"), "alpha must"),
    ],
)
def test_what_is_wrong_or_lacking_is_named(method, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.prune_tree(hb.ID3Classifier().fit(*random_table(0)), method)


@pytest.mark.parametrize("name", ["ebp", "pep", "entropy_loss"])
def test_methods_for_classes_say_why_they_cannot_prune_a_regression_tree(name):
    X, y = random_table(0, classes=0)
    with pytest.raises(hb.HornbeamError, match=as_pruner(name).why_not_regression):
        hb.CARTRegressor(prune=name).fit(X, y)
    with pytest.raises(hb.HornbeamError, match="cannot prune a regression tree"):
        hb.prune_tree(hb.CARTRegressor().fit(X, y), name, X, y)


@pytest.mark.parametrize("classes", [0, 2])
def test_other_rows_are_not_taken_for_the_training_rows(classes):
    X, y = random_table(1, 200, classes=classes)
    order = np.argsort(y.to_numpy(), kind="stable")
    own, other = order[::2], order[1::2]  # as many of each class
    model = (hb.CARTClassifier if classes else hb.CARTRegressor)(prune=None).fit(X.iloc[own], y.iloc[own])
    for rows in [(X.iloc[other], y.iloc[other]), (X, y), (X.iloc[own], y.iloc[own], np.resize([1, 2], 100))]:
        with pytest.raises(hb.HornbeamError, match="the 100 rows that the tree was grown on"):
            hb.prune_tree(model, "ccp", *rows)
    with pytest.raises(hb.HornbeamError, match="pass X_val and y_val"):
        hb.prune_tree(model, "rep", X.iloc[own], y.iloc[own])
    with pytest.raises(hb.HornbeamError, match="Pass X with y"):
        hb.prune_tree(model, "ccp", X)

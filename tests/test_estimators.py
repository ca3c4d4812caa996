"""The estimators among scikit-learn's tools."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import estimator_checks_generator
from support.tables import random_table
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.runtime import jit

CLASSIFIERS = [hb.ID3Classifier, hb.C45Classifier, hb.CARTClassifier]
ESTIMATORS = [*CLASSIFIERS, hb.CARTRegressor]
EXPECTED_FAILURES = {
    (
        "ID3Classifier",
        "check_class_weight_classifiers",
    ): "An unpruned tree has pure leaves, which no class weight sways.",
}
CHECKS = [
    pytest.param(
        estimator,
        check,
        id="-".join(key := (type(estimator).__name__, check.func.__name__)),
        marks=[pytest.mark.xfail(reason=EXPECTED_FAILURES[key], strict=True)] if key in EXPECTED_FAILURES else [],
    )
    for make in ESTIMATORS
    for estimator, check in estimator_checks_generator(make())
    # That one skips itself unless SciPy was imported in its array API mode.
    if check.func.__name__ != "check_array_api_input"
]


@pytest.fixture(scope="module")
def penguins():
    X, y = hb.datasets.load("penguins")
    return X.to_pandas(), y.to_pandas()


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    if "sparse" in check.func.__name__ and not estimator.classifies:
        monkeypatch.setattr(jit, "mode", "never")  # regression would compile the sparse search again
    check(estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_pipeline_on_text_and_gaps(classifier, penguins):
    pipeline = make_pipeline(FunctionTransformer(lambda X: X.drop(columns="year")), classifier())
    assert cross_val_score(pipeline, *penguins, cv=3).mean() > 0.9


@pytest.mark.parametrize("prune", ["ccp", hb.CostComplexity(rule="1se")])
def test_grid_search_reaches_the_pruners_settings(prune, penguins):
    model = hb.CARTClassifier(prune=prune)
    before = repr(model)
    search = GridSearchCV(model, {"prune__alpha": [1.0, 0.01], "max_depth": [1, 4]}, cv=3).fit(*penguins)
    assert search.best_params_ == {"prune__alpha": 0.01, "max_depth": 4}
    assert search.best_estimator_.prune.alpha == 0.01
    assert repr(model) == before


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_bagging_on_text_gaps_and_a_class_that_some_bags_lack(classifier, penguins):
    X, y = penguins[0], penguins[1].copy()
    y[[0, 3, 6]] = ["A", "B", "C"]
    bag = BaggingClassifier(classifier(), 5, random_state=0).fit(X[::3], y[::3])
    assert min(len(tree.classes_) for tree in bag.estimators_) < len(bag.classes_)
    assert bag.score(X[1::3], y[1::3]) > 0.85


@pytest.mark.parametrize("prune", [None, "ccp"])
def test_boosted_stumps_are_scikit_learns(prune):
    X, y = make_classification(200, 6, random_state=0)
    ours, theirs = (
        AdaBoostClassifier(stump, n_estimators=15).fit(X, y)
        for stump in (hb.CARTClassifier(max_depth=1, prune=prune), DecisionTreeClassifier(max_depth=1))
    )
    assert len(ours.estimators_) == 15
    assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_depth": 3}, {"max_leaf_nodes": 8}], ids=str)
def test_boosting_runs_all_its_rounds_over_small_default_trees(limit):
    X, y = make_classification(150, 4, flip_y=0.4, random_state=0)
    default, unpruned = (
        AdaBoostClassifier(hb.CARTClassifier(prune=prune, **limit), n_estimators=12, random_state=0).fit(X, y)
        for prune in ("ccp", None)
    )
    assert len(default.estimators_) == 12
    assert_array_equal(default.estimator_errors_, unpruned.estimator_errors_)
    assert default.estimators_[0].chosen_params_["prune"] is None


def test_boosted_regression_trees_are_not_pruned():
    X, y = make_classification(60, 4, random_state=0)
    boosted = AdaBoostRegressor(hb.CARTRegressor(max_depth=1), n_estimators=2, random_state=0).fit(X, X[:, 0] + y)
    assert [tree.chosen_params_ for tree in boosted.estimators_] == [{"prune": None}] * 2


def test_weights_that_add_up_to_one_are_pruned_as_any_others():
    rng = np.random.default_rng(0)
    X, noise, shares = rng.normal(size=(80, 2)), rng.integers(2, size=80), rng.dirichlet(np.full(80, 9))
    normalised, scaled = (hb.CARTClassifier(max_depth=2).fit(X, noise, scale * shares) for scale in (1, 512))
    assert normalised.get_n_leaves() == 1
    assert_same_tree(normalised.tree_, scaled.tree_)


def test_scikit_learns_name_for_categories_leads_to_ours():
    with pytest.raises(hb.HornbeamError, match="Here it is categorical="):
        hb.CARTRegressor(categorical_features=[0])


def test_check_input_is_taken_and_is_no_metadata():
    model = hb.CARTClassifier().fit([[0], [1]], [0, 1], None, False)
    for name in ("predict", "predict_proba", "apply", "decision_path"):
        assert (getattr(model, name)([[1]], check_input=False) != getattr(model, name)([[1]])).sum() == 0
    for each in (model, hb.CARTRegressor()):
        assert "check_input" not in str(each.get_metadata_routing())


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_boosting_improves_on_one_small_tree(estimator):
    X, y = make_classification(300, 8, n_informative=6, random_state=0)
    boost, y = (AdaBoostRegressor, X.sum(axis=1)) if estimator is hb.CARTRegressor else (AdaBoostClassifier, y)
    boosted = boost(estimator(max_depth=2), n_estimators=10, random_state=0).fit(X, y)
    assert boosted.score(X, y) > estimator(max_depth=2).fit(X, y).score(X, y) + 0.05


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_pickle_joblib_and_refitting_give_the_same_model(estimator, tmp_path):
    X, y = random_table(0, 200, classes=3 * (estimator in CLASSIFIERS), gaps=0.1)
    model = estimator().fit(X, y)
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for copy in (pickle.loads(pickle.dumps(model)), mapped, clone(model).fit(X, y)):
        assert_array_equal(copy.predict(X), model.predict(X))
        assert hb.to_text(copy) == hb.to_text(model)


def test_feature_names_follow_the_latest_fit():
    model = hb.ID3Classifier().fit(pd.DataFrame({"a": [0, 1]}), [0, 1])
    assert model.feature_names_in_.tolist() == ["a"]
    assert not hasattr(model.fit(np.eye(2), [0, 1]), "feature_names_in_")


@pytest.mark.parametrize(("name", "hint"), [("max_dept", "Did you mean 'max_depth'"), ("ccp_alpha", "Only CART")])
def test_an_unknown_parameter_gets_a_hint(name, hint):
    with pytest.raises(TypeError, match=hint):
        hb.C45Classifier(**{name: 1})
    with pytest.raises(ValueError, match=hint):
        hb.C45Classifier().set_params(**{name: 1})


def test_scikit_learns_other_spellings_and_attributes():
    X, y = make_classification(80, 9, random_state=0)
    model = hb.CARTClassifier(criterion="log_loss", splitter="best", max_features="sqrt", smoothing=2, prune=None)
    assert_same_tree(model.fit(X, y).tree_, clone(model).set_params(criterion="entropy").fit(X, y).tree_)
    assert (model.criterion, model.n_classes_, model.n_outputs_, model.max_features_) == ("log_loss", 2, 1, 3)
    assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))
    assert_array_equal(model.decision_path(X).toarray().sum(axis=0), model.tree_.n_node_samples)
    with pytest.warns(FutureWarning, match="squared_error"):
        assert (
            hb.CARTRegressor(criterion="friedman_mse", prune=None).fit(X, y).tree_.settings.criterion == "squared_error"
        )
    with pytest.raises(hb.HornbeamError, match="splitter must be one of 'best'"):
        hb.CARTClassifier(splitter="random").fit(X, y)


def test_the_pruning_path_is_that_of_the_unpruned_tree_and_leaves_the_estimator_unfitted():
    X, y = random_table(0, 80, classes=0, kinds=("real", "real"))
    model = hb.CARTRegressor(max_depth=4, ccp_alpha=0.5)
    ours, theirs = (each.cost_complexity_pruning_path(X, y) for each in (model, DecisionTreeRegressor(max_depth=4)))
    assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    assert_allclose(ours.impurities, theirs.impurities)
    assert not hasattr(model, "tree_")


def test_a_notebook_shows_the_tree_once_it_is_fitted():
    model, name = hb.ID3Classifier(), "<script>size</script>"
    assert 'class="hornbeam' not in model._repr_mimebundle_()["text/html"]
    shown = model.fit({name: [1, 2]}, [0, 1])._repr_mimebundle_()
    assert hb.draw(model).to_svg() in shown["text/html"]
    assert name not in shown["text/html"]
    assert shown["text/plain"] == "ID3Classifier()"
    with config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def test_the_guides_way_to_a_smaller_tree_works_on_pandas(penguins):
    guide = Path(__file__).parents[1].joinpath("docs/data-scientist.md").read_text(encoding="utf-8")
    names = {"hb": hb, "model": hb.CARTClassifier().fit(*penguins), "X_test": penguins[0], "y_test": penguins[1]}
    exec(guide.partition("## Take a smaller tree")[2].split("```")[1].removeprefix("python"), names)
    assert isinstance(names["path"], pd.DataFrame)
    assert names["small"].n_leaves == 3

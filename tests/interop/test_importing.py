"""from_sklearn, judged by scikit-learn's own answers."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier
from support.tables import random_table

import hornbeam as hb

NUMBERS = ("real", "tied", "real")
PEERS = [
    DecisionTreeClassifier(),
    DecisionTreeClassifier(criterion="log_loss", class_weight="balanced", max_leaf_nodes=9),
    DecisionTreeClassifier(class_weight={"c00": 0.3}, min_samples_leaf=0.05),
    ExtraTreeClassifier(max_depth=5),
    DecisionTreeRegressor(ccp_alpha=0.01),
    DecisionTreeRegressor(criterion="poisson", max_depth=4),
    DecisionTreeRegressor(criterion="absolute_error", max_depth=4),
]


def fitted(peer, gaps=0.15, weighted=False):
    classifies = isinstance(peer, DecisionTreeClassifier)
    X, y = random_table(3, 120, classes=3 * classifies, gaps=gaps, kinds=NUMBERS)
    weights = np.random.default_rng(0).uniform(0.1, 2, len(X)) if weighted else None
    y = y if classifies else y.abs()
    return peer.set_params(random_state=0).fit(X, y, sample_weight=weights), X, y


def rows_at_the_cuts(peer, X):
    """Rows that reach each node, with its column on every side of each 32-bit float near its threshold."""
    inner, reached, rows = peer.tree_, peer.decision_path(X.fillna(1.0)).toarray(), [X.to_numpy()]
    for node in np.flatnonzero((inner.children_left > 0) & np.isfinite(inner.threshold)):
        near = np.float32(inner.threshold[node])
        singles = np.array([np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)], np.float64)
        values = np.concatenate([singles, (singles[1:] + singles[:-1]) / 2, [inner.threshold[node], np.nan]])
        values = np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])
        rows.append(np.tile(X.fillna(1.0).to_numpy()[reached[:, node].argmax()], (len(values), 1)))
        rows[-1][:, inner.feature[node]] = values
    return pd.DataFrame(np.concatenate(rows), columns=X.columns)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("peer", PEERS, ids=repr)
def test_the_answers_are_the_same_at_every_cut_and_after_saving(peer, weighted, tmp_path):
    peer, X, _ = fitted(peer, weighted=weighted)
    hb.save(hb.from_sklearn(peer), tmp_path / "model.json")
    rows = rows_at_the_cuts(peer, X)
    for tree, new in ((hb.from_sklearn(peer), rows.astype(np.float32)), (hb.load(tmp_path / "model.json"), rows)):
        assert_array_equal(tree.predict(new), peer.predict(new))
        if tree.is_classifier:
            assert_allclose(tree.predict_proba(new), peer.predict_proba(new), atol=2e-12)
        assert_allclose(tree.feature_importances_, peer.feature_importances_, atol=1e-12)
    assert_array_equal(hb.to_sklearn(tree).predict(rows), peer.predict(rows))


@pytest.mark.parametrize("peer", PEERS, ids=repr)
def test_counts_are_those_of_the_training_rows_whatever_the_classes_weigh(peer):
    peer, X, y = fitted(peer)
    tree = hb.from_sklearn(peer)
    recounted = hb.refit(tree, X, y)
    assert_array_equal(tree.rows, recounted.rows)
    assert_allclose(tree.stats[:, :2], recounted.stats[:, :2])
    assert_allclose(tree.values, recounted.values, atol=1e-12)
    assert_allclose(tree.impurity, recounted.impurity, atol=1e-12)


def test_weights_that_add_up_to_one_do_not_show_as_one_row():
    peer = DecisionTreeClassifier(max_depth=1).fit([[0], [0], [1], [1]], list("abbb"), [0.1, 0.2, 0.3, 0.4])
    assert_allclose(hb.from_sklearn(peer).rows, [4, 1.2, 2.8])


def test_rules_pictures_and_sql_work_on_it():
    peer, X, _ = fitted(DecisionTreeClassifier(max_depth=4))
    tree, rows = hb.from_sklearn(peer, target="grade"), rows_at_the_cuts(peer, X)
    assert len(hb.rules(tree)) == peer.get_n_leaves()
    assert "grade" in hb.draw(tree).to_svg()
    database = sqlite3.connect(":memory:")
    rows.to_sql("data", database, index=False)
    assert_array_equal(pd.read_sql(hb.to_sql(tree, dialect="sqlite"), database)["prediction"], peer.predict(rows))
    database.close()


def test_a_class_that_wins_by_a_rounding_error_still_wins():
    peer = DecisionTreeClassifier().fit([[0]] * 3, ["a", "b", "b"], sample_weight=[0.3, 0.1, 0.2])
    assert hb.from_sklearn(peer).predict([[0]]) == peer.predict([[0]]) == "b"


def test_a_forests_tree_and_a_search_and_names_for_an_array():
    X, y = random_table(0, kinds=NUMBERS)
    X = X.to_numpy()
    member = RandomForestClassifier(1, random_state=0).fit(X, y).estimators_[0]
    tree = hb.from_sklearn(member, feature_names=["a", "b", "c"])
    assert_array_equal(tree.predict({"c": X[:, 2], "b": X[:, 1], "a": X[:, 0]}), member.predict(X))
    assert tree.rows[0] == len(X)
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}, cv=2).fit(X, y)
    assert_array_equal(hb.from_sklearn(search).predict(X), search.predict(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DecisionTreeClassifier(), "not fitted"),
        (DecisionTreeRegressor().fit([[0]], [[0, 1]]), "2 targets"),
        (RandomForestClassifier(1).fit([[0]], [0]), "one of its estimators_"),
        (make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit([[0]], [0]), r"pipeline\[-1\]"),
    ],
)
def test_what_is_no_single_tree_is_refused(model, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.from_sklearn(model)


def test_splits_of_categories_are_not_taken_for_cuts():
    X, y, peer = np.arange(4.0)[:, None], [0, 1, 0, 1], DecisionTreeClassifier()
    if "categorical_features" in peer.get_params():
        peer.set_params(categorical_features=[0]).fit(X, y)
    else:  # before scikit-learn 1.10
        peer.fit(X, y).is_categorical_ = np.array([True])
    with pytest.raises(hb.HornbeamError, match="has categorical_features"):
        hb.from_sklearn(peer)

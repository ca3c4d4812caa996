"""to_sklearn, in the hands of the tools that it is for."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import export_text, plot_tree
from support.tables import random_table

import hornbeam as hb

NUMBERS = ("real", "tied", "real")


@pytest.fixture(scope="module", params=[3, 0], ids=["classes", "number"])
def case(request):
    X, y = random_table(1, 150, classes=request.param, kinds=NUMBERS)
    model = (hb.CARTClassifier if request.param else hb.CARTRegressor)(max_depth=3)
    return model.fit(X, y), X, y


@pytest.mark.parametrize(
    "model",
    [
        hb.CARTClassifier(prune=None),
        hb.CARTClassifier(prune=None, smoothing=5, class_weight={"c01": 3}, threshold="observed"),
        hb.C45Classifier(missing="learned"),
        hb.CARTRegressor(prune=None, criterion="gamma", threshold="round"),
    ],
    ids=repr,
)
def test_rows_reach_the_same_nodes_with_gaps_booleans_and_values_on_a_cut(model):
    X, y = random_table(2, 150, classes=3 * model.classifies, gaps=0.2, kinds=("real", "tied", "boolean"))
    X["real0"] = X["real0"].round(1)
    model.fit(X, y if model.classifies else np.exp(y))
    peer = pickle.loads(pickle.dumps(hb.to_sklearn(model)))
    assert {0, 1, 2} <= set(peer.tree_.feature)
    assert_array_equal(peer.apply(X), model.apply(X))
    assert_array_equal(peer.predict(X), model.predict(X))
    assert_allclose(peer.feature_importances_, model.feature_importances_)
    if model.classifies:
        assert_allclose(peer.predict_proba(X), model.predict_proba(X))


def test_a_split_of_gaps_from_values():
    X, y = np.array([[1.0], [2], [3], [np.nan], [np.nan]]), [0, 0, 0, 1, 1]
    model = hb.CARTClassifier().fit(np.abs(X - 2) * 0, y)
    assert_array_equal(hb.to_sklearn(model).predict(X), y)


def test_plot_tree_and_export_text(case):
    peer = hb.to_sklearn(case[0])
    boxes = [
        box for box in plot_tree(peer, ax=FigureCanvasAgg(Figure()).figure.subplots()) if "samples" in box.get_text()
    ]
    assert len(boxes) == case[0].tree_.n_nodes
    assert "samples = 150" in boxes[0].get_text()
    assert export_text(peer).count("<=") == case[0].get_n_leaves() - 1


def test_skl2onnx(case):
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)  # it can lag behind scikit-learn
    model, rows = case[0], case[1].to_numpy(np.float32)
    session = onnxruntime.InferenceSession(skl2onnx.to_onnx(hb.to_sklearn(model), rows[:1]).SerializeToString())
    compare = assert_array_equal if model.classifies else lambda *pair: assert_allclose(*pair, rtol=1e-6)
    compare(session.run(None, {"X": rows})[0].ravel(), model.predict(rows))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_dtreeviz(case):
    dtreeviz = pytest.importorskip("dtreeviz")
    model, X, y = case
    codes = np.searchsorted(model.classes_, y) if model.classifies else y  # it takes classes only as 0, 1, ...
    model = type(model)(max_depth=2).fit(X, codes)
    picture = dtreeviz.model(hb.to_sklearn(model), X, codes, feature_names=list(X), target_name="y")
    assert picture.view(fancy=False).dot.count("->") >= model.tree_.n_nodes - 1
    assert_array_equal(picture.shadow_tree.get_leaf_sample_counts()[1].sum(), len(X))


LINE = np.arange(12.0)
SLANTED = np.random.default_rng(0).normal(size=(80, 2))


@pytest.mark.parametrize(
    ("model", "X", "y", "reason"),
    [
        (hb.ID3Classifier(), {"a": list("pqr")}, [0, 1, 2], "node 0 has 3 branches on 'a'"),
        (hb.CARTClassifier(), {"a": list("pq")}, [0, 1], "categories of 'a'"),
        (hb.CARTClassifier(), {"a": pd.date_range("2020", periods=2)}, [0, 1], "dates of 'a'"),
        (hb.CARTClassifier(prune=None, oblique=True), SLANTED, SLANTED.sum(axis=1) > 0, "weighted sum"),
        (hb.ID3Classifier(), {"a": [1, 2, None]}, [0, 1, 1], "lacks 'a' down every branch"),
        (hb.CARTClassifier(missing="surrogate"), {"a": [*LINE[1:], None], "b": LINE % 11}, LINE > 5, "surrogates"),
        (hb.CARTClassifier(costs={1: 9}), {"a": [1, 1, 1]}, [0, 0, 1], "its costs"),
        (hb.CARTClassifier(event=1), {"a": [1, 1]}, [0, 1], "tie"),
    ],
)
def test_what_cannot_be_expressed_is_refused_with_the_reason(model, X, y, reason):
    with pytest.raises(hb.HornbeamError, match=f"cannot express.*{reason}"):
        hb.to_sklearn(model.fit(X, y))


def test_a_rule_for_gaps_that_training_never_used_only_warns():
    model = hb.C45Classifier().fit(LINE[:, None], LINE > 5)
    with pytest.warns(hb.HornbeamWarning, match="agree on rows without gaps"):
        assert_array_equal(hb.to_sklearn(model).predict(LINE[:, None]), LINE > 5)


@pytest.mark.parametrize("values", [1.7e9 + LINE, 1 + LINE / 1e11])
def test_a_cut_too_fine_for_32_bits_warns(values):
    with pytest.warns(hb.HornbeamWarning, match="32-bit"):
        hb.to_sklearn(hb.CARTClassifier().fit(values[:, None], LINE > 5))

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from support.partitioned import partitioned
from support.tables import random_table

import hornbeam as hb
from hornbeam.errors import HornbeamError


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply"])
def test_frames_are_answered_on_their_own_index(method):
    X, y = random_table(0, gaps=0.2)
    X.index += 100
    answer = getattr(hb.C45Classifier().fit(X, y).tree_, method)
    found = answer(*partitioned(X, cuts=[0, 20, 20])).compute()
    np.testing.assert_array_equal(found, answer(X))
    assert found.index.tolist() == X.index.tolist()


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply"])
def test_arrays_are_answered_by_arrays(method):
    X, y = random_table(0, kinds=["real", "tied"])
    answer = getattr(hb.CARTClassifier(prune=None).fit(X.to_numpy(), y), method)
    found, expected = answer(da.from_array(X.to_numpy(), (25, 1))), answer(X.to_numpy())
    assert found.shape == expected.shape
    np.testing.assert_array_equal(found.compute(), expected)


def test_nothing_is_read_until_asked_but_a_missing_column_is_refused_at_once():
    X, y = random_table(0)
    model, unreadable = hb.ID3Classifier().fit(X, y), dd.from_map(lambda _: 1 / 0, [0], meta=X[:0])
    assert list(model.predict_proba(unreadable).columns) == list(model.classes_)
    with pytest.raises(ZeroDivisionError):
        model.predict(unreadable).compute()
    with pytest.raises(HornbeamError, match="needs a column 'real1'"):
        model.predict(unreadable.drop(columns="real1"))


@pytest.mark.parametrize("classes", [0, 3])
def test_the_score_is_scikit_learns(classes):
    X, y = random_table(0, 100, classes=classes)
    weights = pd.Series(np.arange(100) % 4)
    model = (hb.CARTClassifier if classes else hb.CARTRegressor)(prune=None).fit(X[:50], y[:50])
    assert model.score(*partitioned(X, y, cuts=[0, 60])) == pytest.approx(model.score(X, y))
    assert model.score(*partitioned(X, y, weights, cuts=[1, 60])) == pytest.approx(model.score(X, y, weights))

"""On a real cluster: separate worker processes, on loopback."""

import os
import signal

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from support.partitioned import assert_same_tree, partitioned
from support.tables import random_table

import hornbeam as hb
from benchmarks.data import continuous
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask import capacity
from hornbeam.runtime import progress


@pytest.fixture(autouse=True)
def client(cluster, no_client):
    with Client(cluster) as client:
        assert dask.delayed(os.getpid)().compute() != os.getpid()
        yield client


@pytest.mark.parametrize("estimator", [hb.ID3Classifier, hb.C45Classifier, hb.CARTClassifier, hb.CARTRegressor])
def test_partitions_that_are_empty_or_lack_classes_and_categories(estimator):
    kinds = ["text", "tied", "ordered", "date"]
    X, y = random_table(0, 600, classes=0 if estimator is hb.CARTRegressor else 3, gaps=0.1, kinds=kinds)
    order = X.assign(y=y).sort_values(["y", "text0"]).index
    X, y, weights = X.loc[order], y[order], pd.Series(np.arange(600) % 3, order)
    model = estimator(prune=None, max_depth=4)
    expected = model.fit(X, y, weights).tree_
    dX, *columns = partitioned(X, y, weights, cuts=[0, 1, 9, 200, 200, 450, 600])
    assert_same_tree(model.fit(dX, *columns).tree_, expected)
    predictions = model.predict(dX).compute()
    assert predictions.tolist() == pytest.approx(expected.predict(X).tolist())


def test_continuous_columns_give_the_in_memory_tree():
    data = continuous(100_000, columns=8)
    X = pd.DataFrame(data.X).sort_values(0)
    y, model = pd.Series(data.y)[X.index], hb.CARTClassifier(prune=None, max_depth=7)
    assert_same_tree(model.fit(*partitioned(X, y, cuts=[5_000, 30_000, 80_000])).tree_, model.fit(X, y).tree_)


def test_blocks_that_do_not_fit_stay_on_disk(client, monkeypatch):
    monkeypatch.setattr(capacity, "SHARE_FOR_ROWS", 0)
    (X, y), model, places = random_table(0, 300, gaps=0.1), hb.CARTClassifier(prune=None, max_depth=3), set()

    def places_of_blocks(dask_worker):
        return {
            key in dask_worker.data.disk for key in dask_worker.data if str(key).startswith(("block-", "descended-"))
        }

    with progress.listening(lambda *_: places.update(*client.run(places_of_blocks).values())):
        found = model.learn(*partitioned(X, y, cuts=[100, 200]))
    assert_same_tree(found, model.learn(X, y))
    assert places == {True}


def test_a_fault_in_a_partition_reaches_the_caller():
    X = pd.DataFrame({"a": [1, 2, [3], 4]})
    with pytest.raises(HornbeamError, match="Partition 1: Column 'a' holds a list"):
        hb.ID3Classifier().fit(*partitioned(X, pd.Series([0, 1, 0, 1]), cuts=[2]))


def test_the_cluster_listens_on_loopback_only(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_threads_belong_to_the_cluster():
    with pytest.raises(HornbeamError, match="n_jobs=2 cannot run on Dask"):
        hb.ID3Classifier(n_jobs=2).fit(*partitioned(*random_table(0), cuts=[]))


def test_the_same_tree_after_a_worker_is_killed(client):
    X, y = random_table(1, 2000, gaps=0.1, kinds=["text", "tied", "tied", "ordered"])
    model, killed = hb.CARTClassifier(max_depth=5), []
    expected = model.fit(*partitioned(X, y, cuts=[500, 1000, 1500])).tree_

    def kill_a_holder_of_blocks(stage, done):
        if stage == "growing level 3" and not killed:
            holder = next(workers[0] for key, workers in client.who_has().items() if "block-" in key and workers)
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)

    with progress.listening(kill_a_holder_of_blocks):
        found = model.fit(*partitioned(X, y, cuts=[500, 1000, 1500])).tree_
    assert killed[0] not in client.run(os.getpid).values()
    assert_same_tree(found, expected)
    assert found.path == expected.path

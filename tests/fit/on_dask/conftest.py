import dask
import pytest

from hornbeam.cluster.connecting import local_cluster


@pytest.fixture(scope="session")
def cluster():
    with local_cluster(n_workers=2) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def no_client():
    """Dask's local scheduler, unless a test makes a client its own. Object columns stay as they are."""
    with dask.config.set({"scheduler": "threads", "dataframe.convert-string": False}):
        yield

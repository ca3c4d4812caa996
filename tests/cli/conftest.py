import pytest

import hornbeam as hb
from hornbeam import algorithms


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def penguin_tree(in_an_empty_folder):
    """A small tree, also saved as model.json."""
    tree = algorithms.C45(max_depth=2).learn(*hb.datasets.load("penguins"))
    hb.save(tree, "model.json")
    return tree

"""C4.5 against Weka's J48: its stored trees on real tables, and the program itself on generated ones."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.tables import CLASSIFICATION_TABLES, random_table, real_folder, real_table

import hornbeam as hb
from benchmarks.external import DEBIAN_WEKA, why_absent
from hornbeam.tree.arrays import CUT

OPTIONS = {
    "-C 0.25": {},
    "-U": {"prune": None},
    "-S": {"prune": hb.ErrorBased(raising=False)},
    "-C 0.05 -M 1": {"prune": hb.ErrorBased(0.05), "min_samples_leaf": 1},
    "-C 0.4 -M 5": {"prune": hb.ErrorBased(0.4), "min_samples_leaf": 5},
}
SEEDS = range(40)
FRESH_ROWS = 40


@pytest.mark.parametrize("name", CLASSIFICATION_TABLES)
def test_real_tables_give_the_stored_trees(name):
    X, y = real_table(name)
    grown = hb.C45Classifier(prune=None).fit(X, y).tree_
    for file, tree in {"j48-unpruned": grown, "j48": hb.C45Classifier().fit(X, y).tree_}.items():
        stored = json.loads((real_folder() / "reference" / f"{file}.json").read_text())["datasets"][name]
        root = tree.routes.splits[0]
        test = {"threshold": root["threshold"]} if root["kind"] == CUT else {"branches": len(tree.children(0))}
        assert {"feature": tree.schema.names[root["feature"]], **test} == stored["root"]
        if stored["same_tests_when_reordered"]:
            found = tree.n_leaves, tree.n_nodes, (tree.predict(X) == y).sum()
            assert found == (stored["leaves"], stored["size"], stored["training_correct"]), file


def test_a_gain_ratio_under_a_millionth_is_no_gain():
    X, y = [["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]], [0, 1, 1, 0]
    assert hb.C45Classifier(prune=None).fit(X, y, [1000, 1000, 1000, 1001]).get_n_leaves() == 1
    assert hb.C45Classifier(prune=None).fit(X, y, [1000, 1000, 1000, 1010]).get_n_leaves() == 4


def generated(seed):
    """Training rows, and those with fresh ones after them."""
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([15, 60, 150, 400]))
    kinds = rng.choice(["tied", "real", "text"], rng.integers(2, 7))
    X, y = random_table(seed, n_rows + FRESH_ROWS, classes=2 + seed % 3, gaps=rng.choice([0, 0.1, 0.3]), kinds=kinds)
    # J48 takes values within 1e-5 of each other as equal.
    return X.round(3)[:n_rows], y[:n_rows], X.round(3)


def arff(X, y, rows):
    """`rows`, under a header that declares the categories and classes of X and y."""
    lines = ["@relation table"]
    for name, column in X.assign(y=y).items():
        if pd.api.types.is_numeric_dtype(column):
            lines.append(f"@attribute {name} numeric")
        else:
            lines.append(f"@attribute {name} {{{','.join(sorted(column.dropna().unique()))}}}")
            rows = rows.assign(**{name: rows[name].where(rows[name].isin(column))})
    return "\n".join([*lines, "@data", rows.to_csv(header=False, index=False, na_rep="?")])


@pytest.fixture(scope="module")
def j48(tmp_path_factory):
    """J48's leaves and probabilities, by seed and options."""
    if why_absent("J48"):
        pytest.skip(why_absent("J48"))
    folder = tmp_path_factory.mktemp("j48")
    for seed in SEEDS:
        X, y, rows = generated(seed)
        (folder / f"{seed}.arff").write_text(arff(X, y, X.assign(y=y)))
        (folder / f"{seed}.test").write_text(arff(X, y, rows.assign(y=None)))
    command = ["java", "-cp", DEBIAN_WEKA, Path(__file__).with_name("FitJ48.java"), folder, *OPTIONS]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    fits = (line.split("\t") for line in lines)
    return {(int(seed), options): (int(n), np.array(shares.split(), float)) for seed, options, n, shares in fits}


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_tables_give_wekas_probabilities(j48, seed):
    X, y, rows = generated(seed)
    for options, params in OPTIONS.items():
        model = hb.C45Classifier(**params).fit(X, y)
        n_leaves, probabilities = j48[seed, options]
        assert model.get_n_leaves() == n_leaves, options
        assert np.allclose(model.predict_proba(rows).ravel(), probabilities, atol=1e-6), options

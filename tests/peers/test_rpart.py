"""CART against rpart: its stored trees on real tables, and the program itself on generated ones."""

import json
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.tables import REAL_TABLES, REGRESSION_TABLES, claims_table, random_table, real_folder, real_table

import hornbeam as hb
from benchmarks.external import why_absent
from hornbeam.grow.search.surrogates import MAX_SURROGATES
from hornbeam.tree.arrays import CUT

SEEDS = range(60)
NO_GAPS, NO_CATEGORIES = 0, 1  # of a seed, modulo 4


def fit_as_rpart(X, y, regression, max_depth=30):
    learner = hb.CARTRegressor if regression else hb.CARTClassifier
    params = {"missing": "surrogate", "min_samples_split": 20, "min_samples_leaf": 7, "max_depth": max_depth}
    return learner(prune=None, **params).fit(X, y).tree_


def categories_sent(tree, split, side):
    categories = tree.schema.features[split["feature"]].categories
    return {categories[key] for key, branch in tree.items_of(split).tolist() if branch == side}


def excess_costs(tree, cp_table):
    """At each cp, our least cost less the cost of rpart's subtree, both as shares of the root's risk."""
    path = hb.pruning_path(hb.prune_tree(tree, hb.CostComplexity(alpha=0, risk="error")))
    risks, n_leaves = np.array(path["cost"]) / path["cost"].max(), np.array(path["n_leaves"])
    return np.array([(risks + cp * n_leaves).min() - (risk + cp * (n_splits + 1)) for cp, n_splits, risk in cp_table])


@cache
def real_fit(name):
    stored = json.loads((real_folder() / "reference" / "rpart.json").read_text())["datasets"][name]
    X, y = real_table(name)
    has_a_value = X.notna().any(axis=1)  # rpart drops the other rows
    return fit_as_rpart(X[has_a_value], y[has_a_value], name in REGRESSION_TABLES), stored


@pytest.mark.parametrize("name", REAL_TABLES)
def test_real_tables_give_the_stored_root(name):
    tree, stored = real_fit(name)
    split, root = tree.routes.splits[0], stored["root"]
    assert tree.schema.names[split["feature"]] == root["feature"]
    if split["kind"] == CUT:
        assert split["threshold"] == pytest.approx(root["threshold"], rel=1e-3)
    else:
        assert categories_sent(tree, split, 0) in (set(root["left"]), set(root["right"]))
    assert sorted(tree.weight[1:3]) == sorted([root["rows_left"], root["rows_right"]])
    unit = tree.weight[0] if tree.is_classifier else 1 / tree.impurity[0]
    assert split["score"] * unit == pytest.approx(root["improve"], rel=1e-9)


@pytest.mark.parametrize("name", REAL_TABLES)
def test_real_tables_cost_no_more_at_any_cp(name):
    tree, stored = real_fit(name)
    assert excess_costs(tree, stored["cptable"]).max() < 1e-9


def generated(seed):
    """Columns that echo each other, so that each can stand in for the rest."""
    rng = np.random.default_rng(seed)
    X, y = random_table(seed, rng.choice([35, 201]), classes=(0, 2, 3)[seed % 3], kinds=("real", "text", "tied"))
    for name in list(X):
        X[f"{name}_echo"] = X[name].where(rng.random(len(X)) < 0.7, rng.permutation(X[name]))
    X["reversed"] = -X["real0"] + rng.normal(size=len(X))
    X["banded"] = np.array(list("pqrs"))[(X["real0"] + rng.normal(size=len(X))).clip(0, 3).astype(int)]
    if seed % 4 != NO_GAPS:
        X = X.mask(rng.random(X.shape) < 0.15)
    if seed % 4 == NO_CATEGORIES:
        X = X.select_dtypes("number")
    return X, y


@pytest.fixture(scope="module")
def rpart(tmp_path_factory):
    """Reads one of the tables that fit_rpart.R wrote for a seed."""
    if why_absent("rpart"):
        pytest.skip(why_absent("rpart"))
    folder = tmp_path_factory.mktemp("rpart")
    for seed in SEEDS:
        X, y = generated(seed)
        X.assign(y=y).to_csv(folder / f"{seed}.csv", index=False)
    subprocess.run(["Rscript", Path(__file__).with_name("fit_rpart.R"), folder], check=True)
    return lambda seed, table: pd.read_csv(folder / f"{seed}.{table}", keep_default_na=False)


def branches(tree, split, X):
    """The branch that a split gives each row, or NaN."""
    column = X[tree.schema.names[split["feature"]]]
    if split["kind"] == CUT:
        return ((column > split["threshold"]) ^ bool(split["flipped"])).where(column.notna()).astype(float)
    return column.map({name: side for side in (0, 1) for name in categories_sent(tree, split, side)}).astype(float)


def rpart_branches(split, X):
    column = X[split.feature]
    if split.ncat > 1:
        return column.map(dict.fromkeys(split.left.split(), 0) | dict.fromkeys(split.right.split(), 1)).astype(float)
    return ((column > split.index) ^ (split.ncat == 1)).where(column.notna()).astype(float)


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_tables_give_rparts_surrogates(rpart, seed):
    X, y = generated(seed)
    tree = fit_as_rpart(X, y, seed % 3 == 0, max_depth=1)
    their_root, *theirs = rpart(seed, "splits").itertuples()
    primary = branches(tree, tree.routes.splits[0], X)
    mirrored = int(not primary.equals(rpart_branches(their_root, X)))
    assert primary.equals(abs(mirrored - rpart_branches(their_root, X)))

    # rpart discards a categorical surrogate that is wrong on fewer than two rows, and may list a weaker one instead.
    surrogates = tree.routes.surrogates
    ours = [s for s in surrogates if s["kind"] == CUT or abs(branches(tree, s, X) - primary).sum() >= 2]
    assert len(ours) == len(theirs) or len(ours) < len(surrogates) == MAX_SURROGATES
    is_tied = primary.mean() == 0.5
    for split, other in zip(ours, theirs, strict=False):
        assert tree.schema.names[split["feature"]] == other.feature
        assert split["score"] == pytest.approx(other.improve)
        assert is_tied or branches(tree, split, X).equals(abs(mirrored - rpart_branches(other, X)))
    if len(ours) == len(surrogates) and not is_tied:
        assert np.array_equal(abs(mirrored - (tree.apply(X) - 1)), rpart(seed, "leaves")["leaf"] - 2)


def test_a_tied_category_follows_the_side_that_is_heavier_where_both_columns_are_known():
    rows = [(0, "a")] * 8 + [(1, "b")] * 10 + [(1, "a"), (0, "b"), (0, "c"), (1, "c")] + [(0, None)] * 3
    X = pd.DataFrame(rows, columns=["x", "stand_in"])
    model = hb.CARTClassifier(missing="surrogate", prune=None).fit(X, X["x"].rename("y"))
    assert model.predict(pd.DataFrame({"x": np.nan, "stand_in": ["c", None]})).tolist() == [1, 0]
    assert "if missing, ask stand_in = a" in hb.to_text(model)


# Gaps filled by categorical surrogates that rpart discards would lead to a different tree.
@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 4 in (NO_GAPS, NO_CATEGORIES)])
def test_generated_tables_cost_no_more_at_any_cp(rpart, seed):
    tree = fit_as_rpart(*generated(seed), seed % 3 == 0)
    assert excess_costs(tree, rpart(seed, "costs").to_numpy()).max() < 1e-9


def test_poisson_trees_have_rparts_splits_and_rates(tmp_path):
    """Claims are common enough that no side lacks one, which rpart would allow."""
    if why_absent("rpart"):
        pytest.skip(why_absent("rpart"))
    tables = [claims_table(seed, 1500, base_rate=1.5) for seed in range(8)]
    for seed, (X, claims, years) in enumerate(tables):
        X.assign(claims=claims, years=years).to_csv(tmp_path / f"{seed}.csv", index=False)
    subprocess.run(["Rscript", Path(__file__).with_name("fit_rpart_poisson.R"), tmp_path], check=True)
    model = hb.CARTRegressor(criterion="poisson", prune=None, max_depth=4, min_samples_leaf=40)
    for seed, (X, claims, years) in enumerate(tables):
        theirs, leaves = pd.read_csv(tmp_path / f"{seed}.leaves"), model.fit(X, claims, exposure=years).apply(X)
        assert model.get_n_leaves() > 8
        assert pd.factorize(leaves)[0].tolist() == pd.factorize(theirs["leaf"])[0].tolist()
        assert model.predict(X) == pytest.approx(theirs["rate"])

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from support.recipes import RECIPES, slanted_table, table_for
from support.tables import random_table
from support.trees import shares_by_node

import hornbeam as hb
from hornbeam.algorithms import C45, ID3, CARTClassification, CARTRegression
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.explain.candidates import count_allowed_cuts
from hornbeam.explain.competing_splits import IN_FULL, charges
from hornbeam.explain.splits import competing_at, split_tables
from hornbeam.tree.arrays import LINEAR
from hornbeam.tree.untested import relearn

BOOK = json.loads((Path(__file__).parents[1] / "textbook" / "expected.json").read_text(encoding="utf-8"))
SCORES = {"conditional_entropy", "gain", "split_info", "gain_ratio", "gini_index"}


def by(column, table):
    return {
        row[column]: row for row in (table if isinstance(table, pl.DataFrame) else pl.from_pandas(table)).to_dicts()
    }


def table_of(learner, X, y, node=0, **more):
    table = hb.split_table(learner.learn(X, y), X, y, node, **more)
    return by("split" if "feature" in more else "feature", table)


def assert_scores(table, expected):
    for feature, scores in expected.items():
        assert SCORES & scores.keys()
        for name in SCORES & scores.keys():
            assert table[feature][name] == approx(scores[name], abs=1e-6), (feature, name)


@pytest.mark.parametrize("name", ["loan", "watermelon2", "watermelon2_missing", "watermelon3"])
def test_the_textbooks_root_tables(name):
    table = table_of(ID3(), *hb.datasets.load(name))
    assert_scores(table, BOOK[name]["root"])
    assert [feature for feature, row in table.items() if row["chosen"]] == [
        "有自己的房子" if name == "loan" else "纹理"
    ]


@pytest.mark.parametrize(("name", "node"), [("loan", 1), ("watermelon2", 2)])
def test_the_textbooks_second_levels(name, node):
    assert_scores(table_of(ID3(), *hb.datasets.load(name), node), BOOK[name]["second_level"]["scores"])


@pytest.mark.parametrize("name", ["loan", "watermelon2"])
def test_the_textbooks_gini_of_each_category_and_mean_gain(name):
    X, y = hb.datasets.load(name)
    for feature, expected in BOOK[name]["gini_index_one_vs_rest"].items():
        table = table_of(CARTClassification(categorical_split="one_vs_rest"), X, y, feature=feature)
        assert {split[2:]: row["gini_index"] for split, row in table.items()} == approx(expected, abs=1e-6)
    table = table_of(ID3(criterion="filtered_gain_ratio"), X, y)
    competing = [feature for feature, row in table.items() if row["note"] != "below the mean gain"]
    assert competing == BOOK[name]["at_or_above_mean_gain"]


def test_the_entropy_of_each_branch():
    table = table_of(ID3(), *hb.datasets.load("loan"), feature="年龄")
    assert {split[2:]: row["entropy"] for split, row in table.items()} == approx(
        BOOK["loan"]["entropy_by_年龄"], abs=1e-6
    )
    assert [row["rows"] for row in table.values()] == [5, 5, 5]


@pytest.mark.parametrize(("node", "rows"), [(0, "x=1..10"), (1, "x=1..5"), (2, "x=6..10")])
@pytest.mark.parametrize(("threshold", "key"), [("observed", "s"), ("midpoint", "threshold")])
def test_the_textbooks_squared_errors(node, rows, threshold, key):
    X, y = hb.datasets.load("regression")
    learner, expected = CARTRegression(threshold=threshold), BOOK["regression"]["m_tables"][rows]
    table = table_of(learner, X, y, node, feature="x")
    assert list(table) == [f"<= {cut[key]}" for cut in expected]
    for row, cut in zip(table.values(), expected, strict=True):
        assert [row["left_mean"], row["right_mean"], row["sse"]] == approx([cut["c1"], cut["c2"], cut["m"]], abs=1e-6)
        assert row["chosen"] == (cut["m"] == min(other["m"] for other in expected))
    decrease = BOOK["regression"]["best_split_sse_decrease"][rows]
    assert table_of(learner, X, y, node)["x"]["sse_decrease"] == approx(decrease, abs=1e-6)


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize(("seed", "n_rows", "weighted"), [(0, 60, False), (1, 60, True), (2, 1100, False)])
def test_at_every_node_the_chosen_row_is_the_trees_and_every_higher_score_has_a_reason(name, seed, n_rows, weighted):
    X, y = table_for(name, seed, n_rows)
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 3], n_rows) if weighted else None
    tree = RECIPES[name].learn(X, y, weights)
    nodes = range(min(tree.n_nodes, 25))
    for node, table in split_tables(relearn(tree, LabelledRows(X, y, weights)), nodes, IN_FULL).items():
        notes = table["note"]
        assert not any("these rows" in note for note in notes)
        if tree.is_leaf[node]:
            assert not table["chosen"].any()
            continue
        (chosen,), split = np.flatnonzero(table["chosen"]), tree.routes.splits[node]
        assert (chosen, notes[chosen]) == (X.shape[1] if split["kind"] == LINEAR else split["feature"], "")
        assert table["score"][chosen] == approx(split["score"], abs=1e-9)
        for other in np.flatnonzero(table["score"] >= split["score"] - 1e-12):
            assert (
                other == chosen or notes[other] == "below the mean gain" or (other > chosen and "tie" in notes[other])
            )


@pytest.mark.parametrize("name", RECIPES)
def test_a_features_candidates_hold_its_row_of_the_table(name):
    X, y = table_for(name, 3)
    tree = RECIPES[name].learn(X, y)
    figure = "gain" if tree.is_classifier else "sse_decrease"
    reaching = shares_by_node(tree, X).sum(axis=1)
    for node in (0, 1, tree.n_nodes - 1):
        for row in hb.split_table(tree, X, y, node)[: X.shape[1]].itertuples():
            candidates = hb.split_table(tree, X, y, node, feature=row.feature)
            if "rows" in candidates:
                assert candidates["rows"].sum() == approx(reaching[node])
            elif row.split:
                own = candidates.set_index("split").loc[row.split]
                assert (own[figure], own["chosen"]) == (approx(getattr(row, figure), abs=1e-9), row.chosen)
                assert candidates["chosen"].sum() == row.chosen


def test_the_best_cuts_match_scikit_learns():
    from sklearn.tree import DecisionTreeRegressor

    X, y = random_table(0, 300, classes=0, kinds=("real", "tied", "real"))
    weights = np.random.default_rng(0).integers(1, 4, 300)
    table = hb.split_table(CARTRegression(max_depth=1, prune=None).learn(X, y, weights), X, y, sample_weight=weights)
    for row in table.itertuples():
        stump = DecisionTreeRegressor(max_depth=1).fit(X[[row.feature]], y, weights).tree_
        assert row.sse == approx(stump.impurity[1:] @ stump.weighted_n_node_samples[1:])


def test_ties_are_noted():
    table = table_of(ID3(), *hb.datasets.load("watermelon2"), 2)
    assert [feature for feature, row in table.items() if row["note"].startswith("tie")] == ["脐部", "触感"]
    assert table["根蒂"]["chosen"]


def test_c45_charges_for_choosing_among_cuts():
    row = table_of(C45(), *hb.datasets.load("watermelon3"))["含糖率"]
    assert row["charge"] == approx(np.log2(14) / 17)  # of 16 cuts, two leave a single row
    assert row["score"] == approx((0.349294 - row["charge"]) / row["split_info"], abs=1e-6)


@pytest.mark.parametrize("name", ["c45", "c45 learned"])
@pytest.mark.parametrize("seed", range(3))
def test_the_cuts_that_c45_allows_are_those_that_it_charges_for(name, seed):
    X, y = random_table(seed, 150, gaps=0.1 * seed, kinds=("real", "tied"))
    tree, sample, _ = relearn(RECIPES[name].learn(X, y), LabelledRows(X, y))
    (competing,) = competing_at(tree, sample, [(0, sample)])
    charged = [j for j in range(2) if charges(competing)[j] > 0]
    assert charged
    for j in charged:
        assert np.log2(count_allowed_cuts(competing, sample, j)) / 150 == approx(charges(competing)[j])


def test_a_column_of_many_categories_loses_by_its_charge():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = pl.DataFrame({"noise": rng.integers(60, size=200).astype(str), "x": np.where(rng.random(200) < 0.7, y, 1 - y)})
    table = table_of(CARTClassification(prune=None, category_penalty=0.25), X, y)
    assert table["x"]["chosen"] and table["noise"]["gini_index"] < table["x"]["gini_index"]
    assert table["noise"]["note"] == "lost by its charge"


def test_a_split_that_the_limits_forbid_is_shown_with_the_reason():
    X = pl.DataFrame({"rare": [1, 0, 0, 0, 0, 0], "x": [1, 2, 3, 4, 5, 6], "same": ["a"] * 6, "id": list("aabbcd")})
    y = [1, 0, 0, 0, 0, 0]
    table = table_of(ID3(min_samples_leaf=2, max_leaf_nodes=3), X, y)
    assert (table["rare"]["gini_index"], table["rare"]["score"]) == (0, None)
    notes = ["too small a branch", "", "fewer than two values here", "more branches than max_leaf_nodes"]
    assert [row["note"] for row in table.values()] == notes
    cuts = table_of(ID3(min_samples_leaf=2), X, y, feature="x")
    assert [row["note"] for row in cuts.values()] == ["too small a branch", "", "", "", "too small a branch"]


@pytest.mark.parametrize(
    ("learner", "node", "note"),
    [
        (ID3(max_depth=1), 1, "best, but growth stopped: max_depth"),
        (ID3(min_samples_split=10), 1, "best, but growth stopped: too few rows"),
        (ID3(min_gain=0.95), 0, "best, but growth stopped: min_gain"),
        (ID3(prune=hb.EntropyLoss(alpha=50)), 0, "best, but cut back"),
        (ID3(), 2, "the node is pure"),
    ],
)
def test_a_leaf_says_why_it_is_one(learner, node, note):
    table = table_of(learner, *hb.datasets.load("loan"), node).values()
    assert note in [row["note"] for row in table]
    assert not any(row["chosen"] for row in table)


def test_on_other_rows_the_trees_own_test_is_scored():
    X = pl.DataFrame({"a": [1, 2, 3, 4], "b": [1, 2, 1, 2]})
    tree = CARTClassification().learn(X, ["p", "p", "q", "q"])
    table = by("feature", hb.split_table(tree, X, ["p", "q", "p", "new"]))
    assert (table["a"]["split"], table["a"]["chosen"], table["a"]["gini_index"]) == ("<= 2.5", True, 0.5)
    assert table["a"]["note"] == "on these rows its best split is <= 3.5"
    assert table["b"]["note"] == "best on these rows, but the tree was grown on others"
    assert hb.split_table(tree, X[:2], ["p", "p"], 2)["note"].to_list() == ["no rows reach this node"] * 2


def test_a_raised_test_is_scored_on_the_rows_that_now_reach_it():
    notes = []
    for seed in range(12):
        X, y = random_table(seed, 150, gaps=0.1)
        tree = C45().learn(X, y)
        inner = np.flatnonzero(~tree.is_leaf).tolist()
        for node, table in split_tables(relearn(tree, LabelledRows(X, y)), inner, IN_FULL).items():
            assert table["chosen"].argmax() == tree.routes.splits["feature"][node]
            notes += table["note"]
    assert any("raised" in note for note in notes)
    assert not any("grown on others" in note for note in notes)


def test_an_oblique_split_has_a_row_of_its_own():
    X, y = slanted_table()
    tree = CARTClassification(prune=None, oblique=True, max_depth=1).learn(X, y)
    table = hb.split_table(tree, X, y)
    assert table["chosen"].tolist() == [False, False, False, True]
    assert table["note"].tolist() == ["", "best single column", "", ""]
    assert table["gini_index"][3] == approx(hb.gini_index(tree.apply(X), y))
    assert hb.rules(tree)[0].rule.startswith(f"{table['feature'][3]} {table['split'][3]}")


def test_more_features_than_one_block():
    X = np.random.default_rng(0).integers(3, size=(20, 70)).astype(str)
    y = X[:, 67] == "1"
    table = hb.split_table(CARTClassification().learn(X, y), X, y)
    assert table.filter("chosen").select("feature", "gini_index").rows() == [("x67", 0)]
    assert table["gini_index"].null_count() == 0


def test_the_table_comes_in_the_frame_of_the_rows_and_mistakes_are_named():
    X, y = hb.datasets.load("loan")
    tree = ID3().learn(X, y)
    assert isinstance(hb.split_table(tree, X.to_pandas(), y, 1), pd.DataFrame)
    assert hb.split_table(tree, X.to_arrow(), y, 1)["gain"].null_count == 1
    with pytest.raises(hb.HornbeamError, match="numbered 0 to 4"):
        hb.split_table(tree, X, y, 5)
    with pytest.raises(hb.HornbeamError, match="Did you mean '有工作'"):
        hb.split_table(tree, X, y, feature="工作")


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("regression", CARTRegression()),
        ("watermelon3", ID3()),
        ("watermelon2_missing", ID3()),
        ("watermelon2_missing", CARTClassification(missing="fractional", categorical_split="one_vs_rest", max_depth=3)),
    ],
)
def test_a_zero_has_no_rounding_residue(name, learner):
    X, y = hb.datasets.load(name)
    tree = learner.learn(X, y)
    for node in np.flatnonzero(~tree.is_leaf):
        for feature in (None, *X.columns):
            figures = hb.split_table(tree, X, y, node, feature=feature).select(pl.col(pl.Float64)).to_numpy()
            assert not ((figures != 0) & (np.abs(figures) < 1e-9)).any()


def test_notes_are_worded_in_chinese():
    X, y = hb.datasets.load("watermelon2")
    table = hb.split_table(ID3().learn(X, y), X, y, 2, lang="zh")
    assert table.row(4)[-1] == "得分相同，取靠前的属性"
    assert table.row(5)[1].endswith("各成一支")

"""Each step against what was asked for, and against trees grown from scratch on a node's rows."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest
from support.monotone import LEVELS, assert_monotone, wavy_table
from support.tables import random_table
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.tree.conditions import Comparison, Membership, branch_conditions

LEARNERS = [
    hb.CARTClassifier(),
    hb.CARTClassifier(max_leaf_nodes=5),
    hb.CARTClassifier(missing="surrogate", prune=None, max_depth=3),
    hb.CARTClassifier(prune="pep", max_features=2, costs={"c00": 3}),
    hb.C45Classifier(),
    hb.ID3Classifier(max_depth=3, missing="learned"),
    hb.CARTRegressor(missing="fractional"),
    hb.CARTRegressor(criterion="absolute_error", prune="mep", max_depth=3),
]


def fitted(learner, seed=0):
    X, y = random_table(seed, 240, classes=3 * hasattr(learner, "event"), gaps=0.1)
    return learner.fit(X, y).tree_, X, y


def loans(n_rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.integers(10, 90, n_rows) * 1000, "debt": rng.random(n_rows).round(2)})
    X["product"], X["age"] = rng.choice(["car", "card", "home", "study"], n_rows), rng.integers(20, 70, n_rows)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n_rows), "D")
    risk = 3 * X["debt"] - X["income"] / 30_000 + (X["product"] == "card") - (X["age"] > 50)
    return X, pd.Series(np.where(risk + rng.normal(0, 0.5, n_rows) > 0.5, "bad", "good"), name="outcome")


X, y = loans()


@pytest.fixture(scope="module")
def model():
    return hb.CARTClassifier(event="bad").fit(X, y)


def branches(tree, node):
    return [line.split("] ")[1].split("  (")[0].split(" →")[0].removesuffix(" …") for line in lines_of(tree, node)]


def lines_of(tree, node):
    return [
        next(line for line in hb.to_text(tree).splitlines() if f"─ [{child}] " in line) for child in tree.children(node)
    ]


def splits_on(tree, name, top=0):
    nodes, found = [top], []
    for node in nodes:
        nodes += tree.children(node)
        found += [node] * (not tree.is_leaf[node] and tree.schema.names[tree.routes.splits["feature"][node]] == name)
    return found


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_regrowing_on_the_training_rows_gives_the_tree_back(learner):
    tree, X, y = fitted(learner)
    assert tree.n_leaves > 2
    for node in [None, *([] if learner.max_leaf_nodes else tree.children(0))]:
        again = hb.regrow(tree, X, y, node)
        assert_same_tree(again, tree, thresholds=True)
        np.testing.assert_allclose(again.values, tree.values)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_forcing_the_split_that_was_chosen_anyway_changes_nothing(learner):
    tree, X, y = fitted(learner)
    for node in np.flatnonzero(~tree.is_leaf)[:4].tolist():
        tests = [branch_conditions(tree)[child].test for child in tree.children(node)]
        at = [test.accepted for test in tests if isinstance(test, Membership) and test.accepted]
        at = tests[0].high if isinstance(tests[0], Comparison) else at or None
        for asked in (None, at) if tree.weight[tree.children(node)].all() else (None,):
            forced = hb.split_node(tree, X, y, node, tests[0].feature.name, asked)
            assert_same_tree(forced, tree)
            assert np.array_equal(forced.values, tree.values)
            assert np.flatnonzero(forced.is_chosen).tolist() == [node]


@pytest.mark.parametrize(
    "learner", [each for each in LEARNERS if each.prune is None or each.prune == "ccp"][2:], ids=str
)
def test_a_cut_root_is_restored_by_its_own_split(learner):
    tree, X, y = fitted(learner)
    name = tree.schema.names[tree.routes.splits["feature"][0]]
    restored = hb.split_node(hb.cut_node(tree, 0), X, y, 0, name)
    assert restored.n_leaves == tree.n_leaves
    np.testing.assert_allclose(restored.values, tree.values)


def test_each_side_of_a_chosen_cut_is_the_tree_of_its_rows():
    model = hb.CARTClassifier(prune=None, max_depth=3).fit(X, y)
    tree = hb.split_node(model, X, y, 0, "age", [30, 60])
    for side in (X["age"] <= 30, X["age"].between(31, 60), X["age"] > 60):
        alone = hb.CARTClassifier(prune=None, max_depth=2).fit(X[side], y[side])
        np.testing.assert_allclose(tree.predict_proba(X[side]), alone.predict_proba(X[side]))


@pytest.mark.parametrize(
    ("feature", "at", "expected"),
    [
        ("income", 30_000, ["income <= 30000", "income > 30000"]),
        ("income", (60_000, 30_000), ["income <= 30000", "30000 < income <= 60000", "income > 60000"]),
        ("day", dt.date(2020, 12, 31), ["day <= 2020-12-31", "day > 2020-12-31"]),
        ("day", "2021-06-30", ["day <= 2021-06-30", "day > 2021-06-30"]),
        ("product", [["card"], ["Car", "home"]], ["product = card", "product in {car, home}", "product = study"]),
        ("product", "home", ["product = home", "product in {car, card, study}"]),
    ],
)
def test_a_split_is_made_as_it_was_asked(model, feature, at, expected):
    tree = hb.split_node(model, X, y, 0, feature, at, regrow=False)
    assert (branches(tree, 0), tree.n_leaves) == (expected, len(expected))


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate"])
def test_gaps_go_where_a_person_puts_them(missing):
    X, y = wavy_table("two", 0)
    model, gap = hb.CARTClassifier(missing=missing, max_depth=1, prune=None).fit(X, y), X["kind"].isna()
    for at, leaf in (([["a"], ["b", None]], 2), ([["a", None], ["b", "c"]], 1), ([[None], ["a"]], 3)):
        assert set(hb.split_node(model, X, y, 0, "kind", at).apply(X[gap])) == {leaf}
    assert set(hb.split_node(model, X, y, 0, "up", [0, None]).apply(X[X["up"].isna()])) == {3}


def test_learned_gaps_join_the_branch_that_they_are_like():
    X = {"x": [1, 2, 2, 2, 3, None, None], "z": [0] * 7}
    model = hb.CARTRegressor(prune=None).fit(X, y := [1, 5, 5, 5, 9, 9, 9])
    assert hb.split_node(model, X, y, 0, "x", [1, 2]).predict(X).tolist() == y


def test_a_chosen_split_gets_the_surrogates_that_growth_would_find():
    X, y = wavy_table("two", 0)
    tree = hb.CARTClassifier(missing="surrogate", max_depth=1, prune=None).fit(X, y).tree_
    split = tree.routes.splits[0]
    assert len(tree.routes.surrogates) > 0
    assert_same_tree(hb.split_node(hb.cut_node(tree, 0), X, y, 0, split["feature"], split["threshold"]), tree)


def test_merged_siblings_are_one_node_and_the_others_keep_their_subtrees(model):
    before = hb.split_node(model, X, y, 0, "product", [["car"], ["card"], ["home"], ["study"]])
    tree = hb.merge_nodes(before, X, y, [3, 1])
    assert branches(tree, 0) == ["product in {car, home}", "product = card", "product = study"]
    others = X[X["product"].isin(["card", "study"])]
    np.testing.assert_array_equal(tree.predict_proba(others), before.predict_proba(others))
    assert splits_on(tree, "debt", 1)
    assert not splits_on(hb.regrow(tree, X, y, prune=None), "product", 1)
    assert hb.merge_nodes(before, X, y, [3, 1], regrow=False).is_leaf[1]
    assert hb.merge_nodes(model, X, y, [1, 2]).n_leaves == 1
    ranges = hb.split_node(model, X, y, 0, "age", [30, 40, 50], regrow=False)
    assert branches(hb.merge_nodes(ranges, X, y, [2, 3]), 0) == ["age <= 30", "30 < age <= 50", "age > 50"]


def test_after_a_merge_what_was_never_seen_takes_the_branch_that_is_now_heaviest():
    X, y = {"kind": list("aaabbbbccc")}, [0, 0, 1, 1, 1, 1, 0, 0, 0, 1]
    model, strangers = hb.CARTClassifier(max_depth=0).fit(X, y), {"kind": ["new", None]}
    tree = hb.split_node(model, X, y, 0, "kind", [["a"], ["b"], ["c"]], regrow=False)
    assert tree.apply(strangers).tolist() == [2, 2]
    assert hb.merge_nodes(tree, X, y, [1, 3]).apply(strangers).tolist() == [1, 1]
    placed = hb.split_node(model, X, y, 0, "kind", [["a", None], ["b"], ["c"]], regrow=False)
    assert hb.merge_nodes(placed, X, y, [2, 3]).apply(strangers).tolist() == [2, 1]


def test_siblings_that_no_row_reaches_can_be_merged(model):
    tree = hb.split_node(model, X, y, 0, "age", 40, regrow=False)
    tree, old = hb.split_node(tree, X, y, 1, "debt", [0.3, 0.6], regrow=False), X["age"] > 40
    assert branches(hb.merge_nodes(tree, X[old], y[old], [3, 4]), 1) == ["debt <= 0.6", "debt > 0.6"]


def test_what_was_chosen_outlives_later_steps(model):
    tree = hb.cut_node(hb.split_node(model, X, y, 2, "day", "2020-02-01"), 1)
    later = [
        hb.regrow(tree, X, y),
        hb.regrow(tree, X, y, 0, prune=None),
        hb.regrow(tree, X, y, max_leaf_nodes=2),
        hb.prune_tree(tree, hb.CostComplexity(alpha=9)),
        hb.prune_tree(tree, hb.ErrorBased(0.0001), X, y),
        hb.prune_tree(tree, "rep", X_val=X, y_val=y[::-1].to_numpy()),
        hb.refit(tree, X[:50], y[:50]),
    ]
    for each in later:
        assert each.is_leaf[1]
        assert branches(each, 2) == ["day <= 2020-02-01", "day > 2020-02-01"]
        assert each.edit_texts[:2] == ["Split node 2 on day, at 2020-02-01.", "Made node 1 a leaf."]
    assert later[3].n_leaves == 3
    assert_same_tree(hb.regrow(hb.regrow(tree, X, y, 2), X, y, 1), model.tree_)
    with pytest.raises(hb.HornbeamError, match="undo what was chosen at node 1"):
        hb.split_node(tree, X, y, 0, "age")


def test_a_column_stays_out_of_its_branch_until_it_is_let_in(model):
    assert splits_on(model.tree_, "income", 2)
    tree = hb.regrow(model, X, y, 2, without="income")
    for each in (tree, hb.regrow(tree, X, y, prune=None), hb.split_node(tree, X, y, 2, "age")):
        assert not splits_on(each, "income", 2)
    with pytest.raises(hb.HornbeamError, match="'income' is kept out from node 2 down"):
        hb.split_node(tree, X, y, 2, "income")
    assert_same_tree(hb.regrow(tree, X, y, 2), model.tree_)


def test_regrowing_from_the_root_with_parameters_is_a_fit():
    model = hb.CARTClassifier(prune=None, max_depth=1).fit(X, y)
    params = {"max_depth": 4, "monotonic_cst": {"age": 1}, "event": "bad", "round_cuts": True, "prune": "mep"}
    tree, expected = hb.regrow(model, X, y, **params), hb.CARTClassifier(**params).fit(X, y).tree_
    assert_same_tree(tree, expected)
    assert tree.settings == expected.settings


def test_an_edit_against_a_constraint_is_refused():
    model = hb.CARTClassifier(event="bad", monotonic_cst={"income": 1}).fit(X, y)
    with pytest.raises(hb.HornbeamError, match=r"'bad' never falls as 'income' rises: .* from 0\.\d+ to 0\.\d+"):
        hb.split_node(model, X, y, 0, "income", 50_000)
    chosen = hb.split_node(hb.CARTClassifier().fit(X, y), X, y, 0, "income", 50_000)
    with pytest.raises(hb.HornbeamError, match="never falls"):
        hb.regrow(chosen, X, y, monotonic_cst={"income": 1}, event="bad")
    wavy = wavy_table("squared_error", 0)
    graded = hb.CARTRegressor(monotonic_cst={"grade": 1}, ordered={"grade": LEVELS}, max_depth=0).fit(*wavy)
    with pytest.raises(hb.HornbeamError, match="Pass ordered again"):
        hb.split_node(graded, *wavy, 0, "grade", "low")
    with pytest.raises(hb.HornbeamError, match="not ranges of its values"):
        hb.split_node(graded, *wavy, 0, "grade", [["low", "high"]], ordered={"grade": LEVELS})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda m: hb.cut_node(m, 999), "There is no node 999"),
        (lambda m: hb.split_node(m, X, y, -1, "age"), "node must be a whole number"),
        (lambda m: hb.split_node(m, X, y, 0, "incme"), "Did you mean 'income'"),
        (lambda m: hb.split_node(m, X, y, 0, "age", 99), "side empty: node 0 has no row in which 'age' is above 99"),
        (lambda m: hb.split_node(m, X, y, 0, "age", [30.2, 30.4]), "is above 30.2 and at most 30.4"),
        (lambda m: hb.split_node(m, X, y, 0, "age", [30, 30]), "given twice"),
        (lambda m: hb.split_node(m, X, y, 0, "age", "old"), "must be a finite number, not 'old'"),
        (lambda m: hb.split_node(m, X, y, 0, "age", [[1], [2]]), "a cut or a list of cuts"),
        (lambda m: hb.split_node(m, X, y, 0, "age", []), "at must hold"),
        (lambda m: hb.split_node(m, X, y, 0, "product", [["car"], ["home", "car"]]), "'car' of 'product' is in two"),
        (lambda m: hb.split_node(m, X, y, 0, "product", [["hme"]]), "Did you mean 'home'"),
        (lambda m: hb.split_node(m, X, y, 0, "product", [["car", "card", "home", "study"]]), "side empty"),
        (lambda m: hb.split_node(m, X.drop(columns="day"), y, 0, "day"), "column 'day'"),
        (lambda m: hb.merge_nodes(m, X, y, [1, 3]), "Only siblings .* node 1 is below node 0 and node 3 is below"),
        (lambda m: hb.merge_nodes(m, X, y, [1, 1]), "two or more"),
        (lambda m: hb.merge_nodes(hb.split_node(m, X, y, 0, "age", [30, 50]), X, y, [1, 3]), "another between"),
        (lambda m: hb.refit(m, X, y.replace("bad", "badd")), "class 'badd', which the model lacks. Did you mean 'bad'"),
        (lambda m: hb.regrow(m, X, y, max_dept=2), "Did you mean 'max_depth'"),
        (lambda m: hb.regrow(m, X, y, criterion="entropy"), "Fit a new one"),
        (lambda m: hb.regrow(m, X, y, 1, smoothing=3), "only from the root"),
        (lambda m: hb.regrow(hb.split_node(m, X, y, 0, "age"), X, y, without=["age"]), "Node 0 tests 'age', and was"),
    ],
)
def test_a_step_that_cannot_be_taken_names_the_cause(model, step, message):
    with pytest.raises(hb.HornbeamError, match=message):
        step(model)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_without_a_column_that_leaked_the_tree_is_pruned_as_a_fit_would_be(noise):
    leaky = X.assign(leak=(y == "bad") + np.random.default_rng(0).normal(0, noise, len(y)))
    tree, fresh = hb.regrow(hb.CARTClassifier().fit(leaky, y), leaky, y, without="leak"), hb.CARTClassifier().fit(X, y)
    assert abs(tree.n_leaves - fresh.tree_.n_leaves) <= 2
    assert hb.regrow(fresh, X, y, ccp_alpha=0).n_leaves > fresh.tree_.n_leaves + 10
    assert_same_tree(hb.regrow(tree, leaky, y), tree)


def test_a_given_alpha_is_the_one_by_which_a_branch_is_pruned():
    leaky = X.assign(leak=y == "bad")
    tree = hb.regrow(hb.CARTClassifier(ccp_alpha=0.02).fit(leaky, y), leaky, y, without="leak")
    assert_same_tree(tree, hb.CARTClassifier(ccp_alpha=0.02).fit(X, y).tree_)


def test_a_limit_on_leaves_outlives_a_change_of_pruner():
    assert hb.regrow(hb.CARTClassifier(max_leaf_nodes=4).fit(X, y), X, y, prune=None).n_leaves == 4


def test_keeping_a_column_out_leaves_the_other_choices_at_its_node(model):
    tree = hb.split_node(model, X, y, 0, "age", 40)
    tree = hb.regrow(hb.regrow(tree, X, y, 0, without="debt"), X, y, 0, without="income")
    assert (branches(tree, 0), splits_on(tree, "debt"), splits_on(tree, "income")) == (
        ["age <= 40", "age > 40"],
        [],
        [],
    )
    assert not splits_on(hb.regrow(tree, X, y, 0, without="age"), "age")


@pytest.mark.parametrize("ordered", [None, {"product": ["study", "home", "car", "card"]}])
def test_a_category_that_only_the_new_rows_have_is_learnt(ordered):
    old = X["product"] != "home"
    levels = ordered and {"product": ["study", "car", "card"]}
    tree = hb.split_node(
        hb.CARTClassifier(max_depth=1, ordered=levels).fit(X[old], y[old]), X[old], y[old], 0, "product", ordered=levels
    )
    if ordered:
        with pytest.raises(hb.HornbeamError, match="'home' has no place in the order of 'product'"):
            hb.regrow(tree, X, y)
    edited = hb.split_node(tree, X, y, 1, "product", [["home"]], ordered=ordered, regrow=False)
    assert edited.apply(X[old & (X["product"] == "card")]).tolist() == [2] * (X["product"] == "card").sum()
    (leaf,) = set(edited.apply(X[~old]))
    assert edited.rows[leaf] == (~old).sum()


def test_a_tested_column_can_be_given_an_order_and_a_constraint(model):
    ordered, tree = {"product": ["study", "home", "car", "card"]}, hb.split_node(model, X, y, 1, "product", "card")
    again, kept = hb.regrow(tree, X, y, 2, ordered=ordered), X[hb.cut_node(tree, 1).apply(X) == 1]
    np.testing.assert_array_equal(again.predict_proba(kept), tree.predict_proba(kept))
    params = {"ordered": ordered, "monotonic_cst": {"product": 1}}
    tree = hb.regrow(model, X, y, **params)
    assert splits_on(tree, "product")
    assert_monotone(tree, {"product": 1})
    with pytest.raises(hb.HornbeamError, match="cuts 'product' in another order"):
        hb.regrow(tree, X, y, ordered={"product": ordered["product"][::-1]})


def test_forgotten_weights_are_refused_until_a_refit_drops_them():
    model = hb.CARTClassifier(max_depth=1).fit(X, y, np.linspace(0.5, 2, len(y)))
    counted = hb.CARTClassifier(max_depth=1, weight_kind="counts").fit(X, y, 1 + np.arange(len(y)) % 3)
    for weighted in (model, counted):
        with pytest.raises(hb.HornbeamError, match="counted with weights, but these rows have none"):
            hb.regrow(weighted, X, y)
    assert hb.regrow(counted, X, y, sample_weight=np.ones(len(y))).weight[0] == len(y)
    with pytest.warns(hb.HornbeamWarning, match="counted with weights, but these rows have none"):
        plain = hb.refit(model, X, y)
    assert hb.regrow(plain, X, y).weight[0] == len(y)


def test_the_record_of_a_step_has_its_gaps_and_no_rows(model):
    gappy, folds = X.assign(product=X["product"].mask(X["age"] < 25)), [(np.arange(400), np.arange(400, 600))]
    tree = hb.split_node(hb.refit(model, X, y), gappy, y, 0, "product", [["car", None], ["card"]], regrow=False)
    tree = hb.regrow(tree, gappy, y, 2, prune=hb.CostComplexity(cv=folds, rule="1se"), max_depth=np.int64(2))
    assert tree.edit_texts == [
        "Split node 0 on product, at {car} with the gaps | {card} | {home, study}.",
        "Regrew from node 2. (prune=CostComplexity(rule='1se'), max_depth=2)",
    ]


def test_a_recorded_pruner_may_leave_its_settings_open(model, tmp_path):
    hb.save(model, path := tmp_path / "model.json")
    saved = json.loads(path.read_text())
    del saved["settings"]["pruning"]["params"]
    path.write_text(json.dumps(saved))
    assert_same_tree(hb.regrow(hb.load(path), X, y), model.tree_)


def test_a_split_table_says_why_a_barred_column_is_not_taken(model):
    name = model.tree_.schema.names[model.tree_.routes.splits["feature"][0]]
    notes = hb.split_table(hb.regrow(model, X, y, without=name), X, y, node=0).set_index("feature")["note"]
    assert notes[name] == "best, but a person kept it out of this branch"


def test_a_forgotten_order_is_never_taken_for_none():
    model = hb.CARTClassifier(ordered={"product": ["study", "home", "car", "card"]}, max_depth=1).fit(X, y)
    with pytest.warns(hb.HornbeamWarning, match="Left out product"):
        assert not splits_on(hb.regrow(model, X, y, max_depth=5, prune=None), "product")
    with pytest.raises(hb.HornbeamError, match="forgotten the order of 'product'"):
        hb.split_node(model, X, y, 0, "product", "home")


def test_an_undone_edit_leaves_no_category_in_the_model_file(tmp_path):
    tree = hb.split_node(hb.CARTClassifier(max_depth=1).fit(X, y), X, y, 1, "product", "study")
    hb.save(tree, tmp_path / "with.json")
    hb.save(hb.cut_node(hb.load(tmp_path / "with.json"), 1), tmp_path / "without.json")
    assert ["study" in (tmp_path / name).read_text() for name in ("with.json", "without.json")] == [True, False]

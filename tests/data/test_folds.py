"""No case stands on both sides of a fold, and no column gives the answer away."""

import numpy as np
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.tree import DecisionTreeClassifier
from support.command import refusal, run

import hornbeam as hb
from hornbeam.data.folds import deal_folds
from hornbeam.data.repeats import find_cells
from hornbeam.data.sources import open_table


def coin_flips(n_rows, n_columns=2, rate=0.5):
    rng = np.random.default_rng(1)
    return rng.normal(size=(n_rows, n_columns)), rng.random(n_rows) < rate


def people():
    """Eight rows each, which are near one another and share a class that nothing predicts."""
    X, y = coin_flips(40)
    person = np.arange(40).repeat(8)
    return X[person] + np.random.default_rng(2).normal(0, 1e-4, (320, 2)), y[person], person


def sample_of(X, y):
    return hb.CARTClassifier().encode(open_table(X), y, None, None, None)


def test_equal_rows_are_those_that_a_dict_finds():
    rng = np.random.default_rng(0)
    X, y = rng.choice([0.0, -0.0, 1.0, -1.0, 2.0, np.inf, np.nan, -np.nan], (3000, 4)), rng.integers(2, size=3000)
    seen = {}
    expected = [seen.setdefault((str((row + 0).tolist()), label), len(seen)) for row, label in zip(X, y, strict=True)]
    assert_array_equal(find_cells(sample_of(X, y)), expected)
    assert find_cells(sample_of(*coin_flips(100))) is None


@pytest.mark.parametrize("n_columns", [1, 3])
def test_copies_of_coin_flips_teach_nothing(n_columns):
    X, y = (each.repeat(5, axis=0) for each in coin_flips(80, n_columns))
    assert hb.CARTClassifier().fit(X, y).get_n_leaves() <= 2
    assert hb.honest_score(hb.ID3Classifier(), X, y).scores.accuracy < 0.8


def test_oversampling_teaches_nothing_as_rows_or_as_weights():
    X, y = coin_flips(200, rate=0.06)
    times = np.where(y, 15, 1)
    repeated = hb.CARTClassifier().fit(X.repeat(times, axis=0), y.repeat(times))
    assert repeated.get_n_leaves() <= 3
    assert hb.to_text(hb.CARTClassifier().fit(X, y, times)) == hb.to_text(repeated)


def test_baggings_weights_do_not_leak():
    bag = BaggingClassifier(hb.CARTClassifier(), 3, random_state=0).fit(*coin_flips(150))
    assert np.median([tree.get_n_leaves() for tree in bag.estimators_]) <= 2


@pytest.mark.parametrize("n_values", [2, 12])
def test_rows_of_a_coarse_table_are_separate_cases(n_values):
    x = np.arange(240) % n_values
    assert hb.CARTClassifier().fit(x[:, None], x % 2).get_n_leaves() == n_values


def test_folds_do_not_depend_on_spelling():
    X, y = (each.repeat(3, axis=0) for each in coin_flips(50))
    frame = pl.DataFrame({"b": -X[:, 1], "a": X[:, 0].astype(str)})
    folds = [deal_folds(5, sample_of(table, y), 0) for table in (X, frame, frame.to_pandas())]
    assert len({str([fold.test.rows.tolist() for fold in each]) for each in folds}) == 1


@pytest.mark.parametrize("prune", ["ccp", hb.CostComplexity(cv=GroupKFold(5))])
def test_groups_reach_the_folds(prune):
    X, y, person = people()
    grown = hb.CARTClassifier(prune=None).fit(X, y)
    assert hb.CARTClassifier().fit(X, y).get_n_leaves() > 6
    assert hb.CARTClassifier(prune=prune).fit(X, y, groups=person.astype(str)).get_n_leaves() <= 3
    assert hb.prune_tree(grown, prune, X, y, groups=person).n_leaves <= 3


def test_groups_are_held_out_whole():
    X, y, person = people()
    model = hb.CARTClassifier(prune="rep").fit(X, y, groups=person)
    assert not (model.tree_.stats % 8).any()
    assert hb.prune_tree(model, "rep", X, y, groups=person).n_leaves == model.get_n_leaves()
    assert hb.honest_score(hb.ID3Classifier(), X, y, groups=person).scores.accuracy < 0.85


@pytest.mark.parametrize("make", [hb.CARTClassifier, hb.CARTRegressor])
def test_groups_are_routed_from_an_outer_cross_validation(make):
    X, y, person = people()
    model = make(prune=hb.CostComplexity(cv=GroupKFold(5)), max_depth=2)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(model, X, 1 * y, cv=GroupKFold(2), params={"groups": person}, error_score="raise")
    assert np.isfinite(found["test_score"]).all()


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "groups has 2"), ([1] * 39 + [None], "row 39"), ([1] * 40, "two groups")]
)
def test_bad_groups(groups, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.CARTClassifier().fit(*coin_flips(40), groups=groups)


def test_the_command_takes_groups(tmp_path):
    X, y, person = people()
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y, "who": person}).write_csv(path := tmp_path / "people.csv")
    run("fit", path, "-t", "y", "--group", "who", "-o", tmp_path / "model.json")
    tree = hb.load(tmp_path / "model.json")
    assert (tree.schema.names, tree.n_leaves <= 3) == (["a", "b"], True)


@pytest.mark.parametrize("command", ["fit", "edit", "working"])
def test_a_gap_among_the_groups_is_named_by_its_place_in_the_file(command, tmp_path):
    lines = ["x,who,y", "0,,"] + [f"{row % 7},p{row // 2},{'ab'[row % 7 > 3]}" for row in range(40)]
    (path := tmp_path / "people.csv").write_text("\n".join(lines))
    fit = ["fit", path, "-t", "y", "--group", "who", "-o", model := tmp_path / "model.json"]
    run(*fit)  # a row with no target needs no group
    path.write_text("\n".join([*lines, "3,,a"]))
    again = [model, path, "--group", "who"]
    arguments = {"fit": fit, "edit": ["edit", *again, "--regrow", 0, "-o", model], "working": ["working", *again]}
    assert refusal(*arguments[command]).endswith("people.csv: Every row needs a group in 'who', but row 43 has a gap.")


@pytest.mark.parametrize(("categorical", "n_groups"), [((), 20), (("who",), 40)])
def test_groups_are_read_for_a_model_as_they_were_for_training(categorical, n_groups, tmp_path):
    who = [*map(str, range(20)), *(f"{person}.0" for person in range(20))]  # two exports, joined
    pl.DataFrame({"x": np.arange(40) % 7, "who": who, "y": ["a", "b"] * 20}).write_csv(path := tmp_path / "joined.csv")
    file = hb.LabelledFile(path, "y", options=hb.files.ReadOptions(categorical=categorical), group="who")
    training = hb.read_training(file)
    again = hb.read_labelled(file, hb.CARTClassifier().fit(**training.arguments()), every_column=True)
    assert again.groups.n_unique() == training.groups.n_unique() == n_groups


def test_row_counters_are_left_out(tmp_path):
    counters = dict.fromkeys(["RowNumber", "CUSTOMERID", "row_num", "TRANSACTIONID", "Unnamed: 0"], range(40))
    measures = {"PAID": np.arange(40) * 7, "year": range(1980, 2020)}
    pl.DataFrame(counters | measures | {"y": np.arange(40) // 20}).write_csv(path := tmp_path / "sorted.csv")
    assert hb.read_training(hb.LabelledFile(path, "y")).X.columns == list(measures)


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
@pytest.mark.parametrize(
    ("make", "values"), [(hb.ID3Classifier, list("abab")), (hb.CARTRegressor, [0.5, 1.0, 2.0, 4.0])]
)
def test_the_target_cannot_be_a_feature(form, make, values):
    table = form(pl.DataFrame({"x": [1, 2, 3, 4], "bad": values}))
    with pytest.raises(hb.HornbeamError, match="'bad' is also a column of X"):
        make().fit(table, table["bad"])
    make().fit(table, pl.Series("other", values))
    make().fit(table, pl.Series("bad", values[::-1]))


def test_a_comparison_does_not_leak():
    X, y, person = people()
    models = {"ours": hb.ID3Classifier(), "theirs": DecisionTreeClassifier(random_state=0)}
    assert hb.compare(X, y, groups=person, models=models, cv=4, verbose=False)["accuracy"].max() < 0.75
    X, y = (each.repeat(5, axis=0) for each in coin_flips(80))
    assert hb.compare(X, y, models=models, cv=4, verbose=False)["accuracy"].max() < 0.75


def test_a_row_that_makes_up_much_of_a_table_is_dealt_evenly_while_copies_stay_together():
    X, y = coin_flips(300)
    X, y = np.vstack([X, X, np.zeros((900, 2))]), np.concatenate([y, y, np.zeros(900, bool)])
    for _, test in deal_folds(10, sample_of(X, y), 0):
        assert 70 < (test.rows >= 600).sum() < 110
        assert_array_equal(test.rows[test.rows < 300] + 300, test.rows[(test.rows >= 300) & (test.rows < 600)])


def narrow(seed, n_rows, rate):
    """Age and two yes-or-no columns, which say nothing of the class."""
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.integers(18, 80, n_rows), rng.integers(2, size=(n_rows, 2))]), rng.random(n_rows) < rate


def test_multiplied_rows_stay_together_in_a_coarse_table_too():
    (X, y), (flips, sides) = narrow(0, 600, 0.06), narrow(1, 80, 0.5)
    for rows, labels, times in [(X, y, np.where(y, 15, 1)), (flips[:, :1], sides, 5)]:
        sample = sample_of(rows.repeat(times, axis=0), labels.repeat(times))
        cells = find_cells(sample)
        assert not any(set(cells[train.rows]) & set(cells[test.rows]) for train, test in deal_folds(10, sample, 0))


def test_a_resampled_row_of_a_coarse_table_goes_whole():
    X, y = narrow(2, 600, 0.5)
    drawn = np.bincount(np.random.default_rng(0).integers(600, size=600), minlength=600)
    sample = hb.CARTClassifier().encode(open_table(X[:, 1:]), y, drawn, None, None)
    assert not any(set(train.rows) & set(test.rows) for train, test in deal_folds(10, sample, 0))


@pytest.mark.parametrize("n_groups", [2, 3])
def test_one_of_few_groups_is_held_out(n_groups):
    X, y = coin_flips(120)
    score = hb.honest_score(hb.C45Classifier(), X, y, groups=np.arange(120) % n_groups)
    assert score.scores.n_rows == 120 / n_groups


def test_the_kind_of_weight_does_not_hang_on_one_row():
    rng = np.random.default_rng(0)
    X, weights = rng.integers(5, size=(400, 3)), np.append(1, rng.integers(200, 3000, 399))
    assert hb.C45Classifier().fit(X, rng.random(400) < 0.3, weights).chosen_params_["weight_kind"] == "sampling"
    group, y = np.arange(10).repeat(4), np.resize([0, 1], 40)
    counts = np.where((group < 4) == y, 140, 60)
    assert hb.CARTClassifier().fit(group[1:, None], y[1:], counts[1:]).get_n_leaves() == 2

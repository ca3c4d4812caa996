"""Values are planted in columns that no tree tests, and every output is searched for them."""

import json
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from support.command import run
from support.databases import in_duckdb, in_sqlite
from support.judges import assert_agrees, in_onnx, in_python
from support.partitioned import partitioned

import hornbeam as hb
from hornbeam.data.schema import Feature

pytestmark = pytest.mark.filterwarnings("ignore:PMML cannot split a row")

TEXT, DIGITS = "zq", "7391"  # in every planted string, and at the head of every planted number
PLANTED = re.compile(rf"{TEXT}[-_]|{DIGITS[:3]},?{DIGITS[3]}\d\d,?\d{{3}}|193\d-\d\d-\d\d".encode())
# No tree finds a purer split than that on age, the first column, which also wins the ties.
MODELS = {
    "cart": hb.CARTClassifier(),
    "unpruned": hb.CARTClassifier(prune=None, categorical_split="one_vs_rest", threshold="observed"),
    "surrogate": hb.CARTClassifier(missing="surrogate", prune=None),
    "fractional": hb.CARTClassifier(missing="fractional", prune="mep", class_weight="balanced"),
    "oblique": hb.CARTClassifier(oblique=True, prune="rep"),
    "early": hb.CARTClassifier(prune="early"),
    "c45": hb.C45Classifier(),
    "id3": hb.ID3Classifier(missing="learned", prune="pep"),
    "regression": hb.CARTRegressor(prune=hb.CostComplexity(cv=3)),
    "one leaf": hb.CARTClassifier(max_depth=0),
}


def people(n_people=60, rows_each=1):
    """One of them is listed twice."""
    rng = np.random.default_rng(0)
    who = np.repeat([*range(n_people), 0], rows_each)
    number = rng.permutation(n_people)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 70, n_people),
            "name": [f"{TEXT}-{n}" for n in number],
            "email": [f"{TEXT}_{n}@example.com" if n % 7 else None for n in number],
            "account": int(DIGITS) * 100_000 + rng.permutation(89_999)[:n_people] + 10_000,
            "born": pd.Timestamp("1930-01-01") + pd.to_timedelta(number * 9, "D"),
            "team": np.where(number < 3, f"{TEXT}-team", np.where(number % 2, "north", "south")),
        }
    ).iloc[who]
    X = X.assign(visit=np.arange(len(who)) % rows_each).reset_index(drop=True)
    return X, (X["age"] > 45).astype(int).rename("bought")


def assert_clean(outputs):
    texts = {name: each if isinstance(each, bytes) else str(each).encode() for name, each in outputs.items()}
    assert {name: found.group() for name, text in texts.items() if (found := PLANTED.search(text))} == {}


def outputs_of(model, folder):
    hb.save(model, folder / "model.json")
    writers = hb.to_text, hb.to_dict, hb.to_dot, hb.to_python, hb.to_pmml, hb.to_onnx, pickle.dumps
    outputs = {write.__name__: write(model) for write in writers}
    return outputs | {"sql": hb.to_sql(model), "file": (folder / "model.json").read_bytes()}


def pictures_of(model, *rows):
    drawing = hb.draw(model, *rows)
    return {"svg": drawing.to_svg(), "page": drawing.to_html()}


def parts_of(file):
    """A workbook is packed, and its picture is drawn from the SVG that the page holds."""
    if file.suffix != ".xlsx":
        return {file.name: file.read_bytes()}
    with zipfile.ZipFile(file) as book:
        return {f"{file.name}/{name}": book.read(name) for name in book.namelist() if not name.endswith(".png")}


def test_the_search_finds_each_kind_of_planted_value():
    X, _ = people()
    for column in ("name", "email", "account", "born", "team"):
        assert PLANTED.search(X[column].to_csv().encode())
    assert PLANTED.search(f"{X['account'][0]:,}".encode())


@pytest.mark.parametrize(("rows_each", "weight"), [(1, None), (3, None), (1, 1000)])
@pytest.mark.parametrize("name", MODELS)
def test_no_output_holds_a_value_of_an_untested_column(name, rows_each, weight, tmp_path):
    X, y = people(rows_each=rows_each)
    if name == "surrogate":  # these would be fair surrogates, and so be tested
        X = X.drop(columns=["account", "born", "team"])
    weights = None if weight is None else np.full(len(y), weight)
    model = clone(MODELS[name]).fit(X, y, weights)
    assert model.tree_.used_features <= {0}
    assert_clean(outputs_of(model, tmp_path) | pictures_of(model, X, y, weights))
    assert hb.load(tmp_path / "model.json").schema == model.tree_.schema


def workings_of(model, *rows, **more):
    solution = hb.working(model, *rows, **more)
    return {"text": solution, "md": solution.to_markdown(), "tex": solution.to_latex(), "page": solution.to_html()}


@pytest.mark.parametrize("name", [*MODELS, "chaid"])
def test_no_working_holds_such_a_value_unless_it_is_asked_to(name):
    X, y = people(34)
    if name == "surrogate":
        X = X.drop(columns=["account", "born", "team"])
    model = clone(MODELS.get(name, hb.CHAIDClassifier(min_samples_split=4, min_samples_leaf=2))).fit(X, y)
    assert model.tree_.used_features <= {0}
    assert_clean(workings_of(model, X, y))
    assert name == "one leaf" or PLANTED.search(str(hb.working(model, X, y, all_values=True)).encode())


@pytest.mark.parametrize("column", ["name", "account", "born"])
def test_nodes_that_pruning_removed_give_no_value_away(column):
    X, y = people(34)
    X = X[[column]]
    model = hb.CARTClassifier(prune=hb.CostComplexity(alpha=1), threshold="observed", min_samples_leaf=3).fit(X, y)
    assert model.get_n_leaves() == 1
    for more in ({}, {"prune": "rep", "X_val": X, "y_val": y, "X_new": X[:2], "lang": "zh"}):
        assert_clean(workings_of(model, X, y, **more))
    hidden, whole = (str(hb.working(model, X, y, all_values=every)) for every in (False, True))
    assert re.search(rf"^Node \[1\]: {column} .*(withheld|about)", hidden, re.M)
    assert PLANTED.search(re.search(r"^Node \[1\]: .*", whole, re.M)[0].encode())
    assert (
        hidden.partition("Each node's cost")[2].count("g(t") == whole.partition("Each node's cost")[2].count("g(t") > 0
    )


@pytest.mark.parametrize("more", [{}, {"prune": "rep"}])
def test_a_working_lists_no_rows_by_an_untested_column(more):
    place = np.arange(1, 41)
    X = pd.DataFrame({"half": place > 20, "clinic": np.where(place % 3, "north", "south")})
    X["test"] = np.where(place % 7, place % 2, np.nan)
    y = X["half"] ^ (place % 9 == 0)
    model = hb.CARTClassifier(prune=hb.CostComplexity(alpha=0.05), min_samples_leaf=2).fit(X, y)
    assert model.tree_.used_features == {0}
    more = more and more | {"X_val": X, "y_val": y}
    hidden, whole = (str(hb.working(model, X, y, all_values=every, **more)) for every in (False, True))
    for rows in ("3, 6, 9", "21, 24, 27", "7, 14"):  # those in the south, and those with no test
        assert rows in whole and rows not in hidden
    assert "21–40" in hidden


@pytest.mark.parametrize("prune", [None, "rep"])
def test_a_working_writes_out_no_targets_by_an_untested_column(prune):
    place = np.arange(1, 41)
    X = pd.DataFrame({"ward": (place - 1) // 10, "result": np.where(place % 3, "negative", "positive")})
    X["dose"] = np.where(place % 4 == 1, np.nan, place % 2)
    y = (X["ward"] * 100 + place / 10 + (place % 3 == 0) * 3).round(1)
    model = hb.CARTRegressor(prune=hb.CostComplexity(alpha=50), min_samples_leaf=2).fit(X, y)
    assert model.tree_.used_features == {0}
    more = {"prune": prune, "X_val": X, "y_val": y + 1} if prune else {}
    hidden, whole = (str(hb.working(model, X, y, all_values=every, **more)) for every in (False, True))
    positives = "= (4.3 − 3.6)² + (4.6 − 3.6)²" if prune else "(3.3 + 3.6 + 3.9)"
    assert positives in whole and positives not in hidden
    assert "0.1 + 0.2 + 3.3 + 0.4" in hidden and "(0.2 + 3.3 + 0.4" not in hidden  # the ward's, and those with a dose


def test_a_working_keeps_common_categories_and_closes_small_nodes():
    X, y = people()
    y = y ^ (X["age"] > 66)
    text = str(hb.working(hb.CARTClassifier(prune=None).fit(X, y), X, y, max_depth=0))
    assert "= north" in text and "= withheld 3" in text and "account <= about 739000000" in text
    X, y = (pd.concat([each] * 10) for each in people(6))
    text = str(hb.working(hb.CARTClassifier(prune=None).fit(X, y), X, y))
    assert "only the scores are given for these: name, email, account, born, team." in text and "about" not in text


@pytest.mark.parametrize("n_rows", [8, 16])
def test_the_working_of_an_exercise_withholds_names_long_numbers_and_dates(n_rows):
    X, y = people(n_rows)
    X["score"] = np.arange(len(X)) % 3 * 1234
    text = str(hb.working(hb.CARTClassifier(prune=None).fit(X, y), X, y))
    assert "does not hold: name, email, account, born." in text and f"{TEXT}-team" in text and "<= 617 " in text
    assert not re.search(rf"{TEXT}[-_]\d|{DIGITS}", text)


@pytest.mark.parametrize("name", ["cart", "id3", "regression", "one leaf"])
def test_no_report_evaluation_or_drift_holds_such_a_value(name, tmp_path):
    X, y = people()
    model, later = clone(MODELS[name]).fit(X, y), (X[::2], y[::2])
    results = hb.report(model, X, y, checks={"later": later}), hb.evaluate(model, *later), hb.drift(model, X[::2], X)
    for result in results:
        for file in (tmp_path / "out.xlsx", tmp_path / "out.html"):
            result.save(file)
            assert_clean(parts_of(file))
    assert_clean({"pickled": pickle.dumps(results[1:])})
    hb.report(model, X, y, name=f"{TEXT}-shown").save(file := tmp_path / "named.xlsx")
    assert any(map(PLANTED.search, parts_of(file).values()))


@pytest.mark.parametrize("rows_each", [1, 12])
def test_names_are_no_surrogates_though_a_true_echo_is(rows_each):
    X, y = people(120, rows_each)
    X = X[["age", "name", "email", "visit"]].assign(band=np.where(X["age"] > 50, "old", "young"))
    tree = hb.CARTClassifier(missing="surrogate", prune=None).fit(X, y).tree_
    assert [tree.schema.names[j] for j in tree.routes.surrogates["feature"]] == ["band"]


def test_trees_from_dask_pruning_and_refitting_are_clean(tmp_path):
    X, y = people()
    assert_clean(outputs_of(hb.CARTClassifier().fit(*partitioned(X, y, cuts=[30])), tmp_path))
    by_name = hb.ID3Classifier().fit(X[["name", "age"]], y).tree_
    assert by_name.schema.features[0].categories
    stump = hb.prune_tree(by_name, hb.CostComplexity(alpha=10))
    assert stump.schema.features[0] == Feature("name", "category")
    grown = hb.C45Classifier(prune=None).fit(X, y)
    for tree in (stump, hb.refit(grown, X, y), *(hb.prune_tree(grown, method, X, y) for method in ("ccp", "ebp"))):
        assert_clean(outputs_of(tree, tmp_path))


def test_a_version_1_file_is_saved_again_without_its_untested_categories(tmp_path):
    old = Path(__file__).parent / "tree/saved/v1/models/one_leaf.json"
    assert any("categories" in feature for feature in json.loads(old.read_bytes())["schema"]["features"])
    hb.save(hb.load(old), tmp_path / "new.json")
    features = json.loads((tmp_path / "new.json").read_bytes())["schema"]["features"]
    assert {field for feature in features for field in feature} == {"name", "kind", "ordered"}


def test_a_tree_that_asks_only_whether_there_is_an_email_keeps_none(tmp_path):
    X, _ = people(140)
    X, y = X[["email", "age"]].replace({f"{TEXT}_1@example.com": "?"}), X["email"].isna()
    model = hb.CARTClassifier().fit(X, y)
    assert "email is present" in hb.to_text(model)
    assert model.predict(X).tolist() == y.tolist()
    assert_clean(outputs_of(model, tmp_path) | pictures_of(model, X, y))
    assert set(hb.explain_rows(model, X)["reasons"]) == {"email is present", "email is missing"}
    assert hb.split_table(model, X, y)["gini_index"][0] == 0
    for judge in (in_python, in_sqlite, in_duckdb, in_onnx):
        assert_agrees(judge, model, X)


@pytest.mark.parametrize("options", [[], ["--algorithm", "c45"], ["--weight", "count"]])
def test_the_commands_write_no_such_value(options, tmp_path):
    X, y = people(rows_each=3)
    table, out = tmp_path / "people.csv", tmp_path / "out"
    X.assign(bought=y, count=500).to_csv(table, index=False)
    out.mkdir()
    model = out / "model.json"
    printed = run("fit", table, "-t", "bought", "--keep", "name", "--keep", "email", "-o", model, *options).stdout
    for name in ("page.html", "tree.svg"):
        run("show", model, "--data", table, "-o", out / name)
    run("explain", model, table, "-o", out / "leaves.csv")
    for name in ("tree.sql", "tree.py", "tree.pmml", "tree.onnx"):
        run("export", model, "-o", out / name)
    for name in ("report.xlsx", "report.html"):
        run("report", model, table, "--check", f"again={table}", "-o", out / name)
    printed += run("working", model, table, *options * ("--weight" in options)).stdout
    assert "email" in (out / "page.html").read_text(encoding="utf-8")
    assert_clean({"printed": printed} | {name: part for file in out.iterdir() for name, part in parts_of(file).items()})


def test_the_page_shows_common_categories_and_rounded_cuts_and_says_what_it_withholds():
    X, y = people()
    page = hb.draw(hb.C45Classifier().fit(X, y), X, y).to_html()
    splits = dict(re.findall(r'\["(\w+)\\n([^"\\]*)', page))
    assert splits["age"] == f"<= {X['age'][y == 0].max()}"
    assert splits["team"] == "each of {north, south, 1 withheld}"
    assert splits["name"] == "each of {60 withheld}"
    assert splits["account"] == "<= about 739000000"
    assert re.fullmatch(r"<= about 193\d-\d\d", splits["born"])
    assert "A category that fewer than 10 different rows share is withheld" in page


def test_copies_of_a_few_rows_show_no_rival_split():
    X, y = (pd.concat([each] * 50) for each in people(6))
    page = hb.draw(hb.CARTClassifier(prune=None).fit(X, y), X, y).to_html()
    assert dict(re.findall(r'\["(\w+)\\n([^"\\]*)', page))["account"] == "withheld"


def test_a_region_plot_shows_an_untested_column_only_if_it_is_named():
    X, y = people(40)
    model = hb.CARTClassifier().fit(X, y)
    assert not hb.plot_regions(model, X, y, ax=Figure().subplots()).yaxis.get_visible()
    ax = hb.plot_regions(model, X, y, ["age", "team"], ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == sorted(set(X["team"]))


def test_only_tested_columns_are_needed_and_rivals_are_those_given():
    X, y = people()
    model, ages = hb.C45Classifier().fit(X, y), X[["age"]]
    assert hb.leaf_table(model, ages, y).equals(hb.leaf_table(model, X, y))
    assert hb.explain_rows(model, ages).equals(hb.explain_rows(model, X))
    assert hb.to_text(hb.refit(model, ages, y)) == hb.to_text(hb.prune_tree(model, "ebp", ages, y)) == hb.to_text(model)
    assert hb.draw(model, ages, y).to_svg() == hb.draw(model, X, y).to_svg()
    some, every = hb.split_table(model, X[["team", "age"]], y), hb.split_table(model, X, y).set_index("feature")
    assert some["feature"].tolist() == ["age", "team"]
    assert some["gain"].tolist() == every["gain"][["age", "team"]].tolist()
    assert hb.split_table(model, ages, y)["gain"].tolist() == [every["gain"]["age"]]
    with pytest.raises(hb.HornbeamError, match="no column 'team'"):
        hb.split_table(model, ages, y, feature="team")
    with pytest.raises(hb.HornbeamError, match="every training column, such as 'name'"):
        hb.prune_tree(model, "ccp", ages, y)


def test_a_column_of_codes_is_learnt_again_as_categories_without_rows_of_no_weight():
    X = pd.DataFrame({"x": range(8), "code": [30, 10, 20, 10, 30, 20, 10, 99]})
    y, weights = X["x"] > 2, [1] * 7 + [0]
    model = hb.CARTClassifier(prune=None, categorical=["code"]).fit(X, y, weights)
    assert model.tree_.schema.features[1] == Feature("code", "category")
    table = hb.split_table(model, X, y, feature="code", sample_weight=weights)
    assert table["split"].tolist()[:3] == ["= 10", "= 20", "= 30"]

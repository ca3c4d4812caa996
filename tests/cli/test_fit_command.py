import re
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from support.command import TABLES, refusal, run
from support.saved_forms import FORMS, clean_table
from support.tables import real_folder
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam import algorithms
from hornbeam.cli.new_tree import print_tree
from hornbeam.cli.options.learning import GrowthOptions, PruningOptions
from hornbeam.prune import PRUNERS

PENGUINS = [TABLES / "penguins.csv", "-t", "species"]
MASS = [TABLES / "penguins.csv", "-t", "body_mass_g"]
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def fitted(*arguments):
    run("fit", *arguments, "--no-score", "-o", "model.json")
    return hb.load("model.json")


def saved(**columns):
    pl.DataFrame(columns).write_csv("table.csv")
    return "table.csv"


def test_it_prints_and_saves_the_tree_of_all_the_rows():
    result = run("fit", *PENGUINS, "-o", "model.json")
    tree = hb.load("model.json")
    assert_same_tree(tree, algorithms.CARTClassification().learn(*hb.datasets.load("penguins")))
    assert hb.to_text(tree) in result.stdout
    assert re.search(r"Honest score: accuracy 0\.9\d+ .* on 86 unseen rows, .* other 258\.$", result.stdout)
    assert "by always guessing Adelie), log loss 0." in result.stdout
    assert "Read 344 rows and 8 columns" in result.stderr


def test_without_an_output_it_writes_nothing_and_says_so(tmp_path):
    assert "not saved" in run("fit", TABLES / "loan.csv", "-t", "类别").stderr
    assert not list(tmp_path.iterdir())


def test_the_score_is_not_flattered_by_memorised_rows():
    random = np.random.default_rng(0)
    table = saved(x=random.random(800), y=random.choice(["a", "b"], 800))
    text = run("fit", table, "-t", "y", "--prune", "none").stdout
    assert 0.4 < float(re.search(r"accuracy (\S+)", text)[1]) < 0.6


def test_the_score_is_also_given_with_the_class_weights(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\n" + "1,bad\n" * 20 + "1,good\n" * 60)
    # All are called bad: 5 of the 20 held-out rows, which weigh 25 of 40.
    printed = run("fit", table, "-t", "y", "--class-weight", "bad=5").stdout
    assert "accuracy 0.2500 (0.6250 with the class weights; 0.7500 by always guessing good)" in printed


def test_a_score_whose_own_tree_has_no_split_says_so():
    table = saved(x=range(40), y=["a"] * 20 + ["b"] * 20)
    fit = ["fit", table, "-t", "y", "--prune", "none", "--min-samples-split"]
    assert "AUC 0.5000" in (printed := run(*fit, 35).stdout) and "That fit kept no split" in printed
    assert "kept no split" not in run(*fit, 25).stdout + run(*fit, 45).stdout


def test_too_few_rows_give_a_tree_without_a_score():
    assert "No honest score" in run("fit", saved(x=[1, 2, 3], y=["a", "b", "b"]), "-t", "y").stdout


def test_a_class_of_one_row_may_have_a_weight():
    table = saved(x=range(8), y=list("aaabcccc"))
    assert "Honest score" in run("fit", table, "-t", "y", "--class-weight", "b=5").stdout


@pytest.mark.parametrize(
    ("options", "learner"),
    [
        ("-a id3 --criterion gain_ratio --min-gain 0.2", algorithms.ID3(criterion="gain_ratio", min_gain=0.2)),
        ("-a c45 --confidence 0.01 --no-raising", algorithms.C45(prune=hb.ErrorBased(0.01, raising=False))),
        (
            "--cv 3 --rule 1se --seed 4",
            algorithms.CARTClassification(prune=hb.CostComplexity(cv=3, rule="1se"), random_state=4),
        ),
        ("--alpha 0.02 --risk error", algorithms.CARTClassification(prune=hb.CostComplexity(0.02, risk="error"))),
        ("--prune rep --ties keep", algorithms.CARTClassification(prune=hb.ReducedError("keep"))),
        ("--prune pep --z 3", algorithms.CARTClassification(prune=hb.Pessimistic(3))),
        ("--prune early --missing-rule surrogate", algorithms.CARTClassification(prune="early", missing="surrogate")),
        ("--prune entropy_loss --alpha 9 --greedy", algorithms.CARTClassification(prune=hb.EntropyLoss(9, True))),
        (
            "--prune mep --m 40 --priors adelie=0.8 --priors Gentoo=0.1 --priors Chinstrap=0.1",
            algorithms.CARTClassification(prune=hb.MinimumError(40, [0.8, 0.1, 0.1])),
        ),
        (
            "--prune none --class-weight chinstrap=5",
            algorithms.CARTClassification(prune=None, class_weight={"Chinstrap": 5}),
        ),
        ("--class-weight balanced --max-depth 2", algorithms.CARTClassification(class_weight="balanced", max_depth=2)),
        ("--oblique --max-oblique-features 2", algorithms.CARTClassification(oblique=True, max_oblique_features=2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_give_the_librarys_tree(options, learner):
    tree, expected = fitted(*PENGUINS, *options.split()), learner.learn(*hb.datasets.load("penguins"))
    assert_same_tree(tree, expected)
    assert tree.settings == expected.settings


def test_every_parameter_has_an_option():
    options = {field.name for group in (GrowthOptions, PruningOptions) for field in fields(group)}
    recipes = [each.recipe for each in (*algorithms.ALGORITHMS.values(), *algorithms.REGRESSORS.values())]
    kinds = [*recipes, *PRUNERS.values()]
    # With the reader's options; --missing-rule; --increasing and --decreasing; and for partitions.
    elsewhere = {"categorical", "missing", "monotonic_cst", "max_bins"}
    assert {field.name for kind in kinds for field in fields(kind)} <= options | elsewhere


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PENGUINS, "-a c45 --criterion gini", "--criterion does not apply to C4.5"),
        (PENGUINS, "-a id3 --oblique", "--oblique does not apply to ID3"),
        (PENGUINS, "-a id3 --missing-rule surrogate", "--missing-rule is one of fractional, learned"),
        (PENGUINS, "--max-oblique-features 3", "without --oblique"),
        (PENGUINS, "--confidence 0.1", "--confidence does not apply to --prune ccp"),
        (PENGUINS, "-a id3 --alpha 1", "--alpha does not apply without pruning"),
        (PENGUINS, "--alpha 0.1 --rule 1se", "--rule does not apply with --alpha"),
        (PENGUINS, "-a c45 --validation other.csv", "--validation does not apply to --prune ebp"),
        (PENGUINS, "--cv 5 --validation other.csv", "--cv does not apply with --validation"),
        (PENGUINS, "--class-weight Adelei=2", "Did you mean 'Adelie'"),
        (PENGUINS, "--class-weight Adelie", "CLASS=NUMBER"),
        (PENGUINS, "--task regress", "needs numbers"),
        (PENGUINS, "--weight island", "must hold numbers, but row 2 has 'Torgersen'"),
        (PENGUINS, "--weight body_mass_g", "but row 5 has a gap"),
        (PENGUINS, "-t speces", "Did you mean 'species'"),
        (PENGUINS, "--ignore species", "cannot name the target"),
        (PENGUINS, "-o tree.svg", "names the model file"),
        (PENGUINS, "-o nowhere/model.json", "folder that does not exist"),
        (MASS, "-a c45", "C4.5 only classifies"),
        (MASS, "--class-weight 1=2", "--class-weight does not apply to CART regression"),
        (MASS, "--loss brier", "--loss does not apply to regression"),
        (MASS, "--prune pep", "cannot prune a regression tree"),
        (["absent.csv", "-t", "y"], "", "absent.csv: No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(table, options, message):
    assert message in refusal("fit", *table, *options.split())


@pytest.mark.parametrize(
    ("y", "options", "classes"),
    [
        ([0, 1] * 21, [], (0, 1)),
        ([0.0, 1.0] * 21, [], (0, 1)),
        ([0, 1] * 21, ["--task", "regress"], None),
        ([*range(20), *range(20), 0, 0], [], tuple(range(20))),
        ([*range(21), *range(21)], [], None),
        ([3, 1, 4, 5, 9, 2], [], None),
        ([0.5, 1.0] * 21, [], None),
        ([0.5, 1.0] * 21, ["--task", "classify"], ("0.5", "1.0")),
        ([True, False] * 21, [], (False, True)),
    ],
)
def test_the_task(y, options, classes):
    table = saved(x=y, y=y)
    result = run("fit", table, "-t", "y", *options, "--prune", "none", "-o", "model.json")
    assert hb.load("model.json").schema.classes == classes
    assert ("Classifying 'y'" if classes else "Regressing 'y'") in result.stderr
    assert "1.0000" in run("evaluate", "model.json", table).stdout.splitlines()[0]


def test_identifiers_and_rows_without_a_target_are_left_out():
    n = range(24)
    identifiers = {"ID": n, "编号": n, "customerId": n, "loan_id": n, "name": [f"name {'x' * i}" for i in n]}
    features = {"paid": n, "width": n, "shop_id": [i % 3 for i in n]}
    table = saved(**identifiers, **features, y=[None, None, *["a", "b"] * 11])
    said = run("fit", table, "-t", "y", "-o", "model.json").stderr
    assert hb.load("model.json").schema.names == list(features)
    assert hb.load("model.json").weight[0] == 22
    assert "'ID', '编号', 'customerId', 'loan_id', 'name'" in said
    assert "2 rows with no value for 'y'" in said
    assert fitted(table, "-t", "y", "--keep", "id").schema.names == ["ID", *features]
    assert fitted(saved(name=list("pqrs"), y=list("aabb")), "-t", "y").schema.names == ["name"]


def test_a_weight_counts_as_that_many_rows():
    frame = clean_table("loan").with_columns(n=pl.int_range(15) % 4)
    frame.write_csv("counted.csv")
    frame.drop("n")[np.repeat(np.arange(15), frame["n"]).tolist()].write_csv("repeated.csv")
    options = ["-t", "类别", "-a", "c45"]
    assert_same_tree(fitted("counted.csv", *options, "--weight", "n"), fitted("repeated.csv", *options))


@pytest.mark.parametrize(("method", "leaves"), [("rep --ties keep", 7), ("early", 3)])
def test_validation_rows_give_the_textbooks_figures(method, leaves):
    melons = clean_table("watermelon2").select("脐部", "色泽", "根蒂", "敲声", "纹理", "触感", "好瓜")
    # The book gives a tied node to 是, and ties here go to the first class.
    melons = melons.with_columns(pl.col("好瓜").replace({"是": "a", "否": "b"}))
    melons[[0, 1, 2, 5, 6, 9, 13, 14, 15, 16]].write_csv("train.csv")
    melons[[3, 4, 7, 8, 10, 11, 12]].write_csv("check.csv", separator=";")
    tree = fitted("train.csv", "-t", "好瓜", "-a", "id3", "--prune", *method.split(), "--validation", "check.csv")
    assert tree.n_leaves == leaves


def test_a_terminal_sees_the_top_of_a_huge_tree(capsys, monkeypatch):
    tree = fitted(*MASS, "--prune", "none")
    print_tree(tree)
    assert len(capsys.readouterr().out.splitlines()) > tree.n_nodes > 300
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_tree(tree)
    lines = capsys.readouterr().out.splitlines()
    assert 30 < len(lines) < 110
    assert "hornbeam show" in lines[-1]


@pytest.mark.parametrize("name", ["loan", "penguins", "credit-g"])
def test_every_saved_form_gives_the_same_tree_and_predictions(name, tmp_path):
    frame = clean_table(name)
    expected = algorithms.C45().learn(frame[:, :-1], frame[:, -1])
    for form, spell in FORMS.items():
        content = spell(frame)
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        assert hb.to_text(fitted("table", "-t", frame.columns[-1], "-a", "c45")) == hb.to_text(expected), form
        predicted = pl.read_csv(run("predict", "model.json", "table").stdout_bytes, infer_schema=False)["prediction"]
        assert predicted.to_list() == expected.predict(frame).tolist() + [None] * (form == "totals"), form


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_adult_scores_well_on_unseen_rows(algorithm):
    text = run("fit", real_folder() / "adult.csv.gz", "-t", "income", "-a", algorithm).stdout
    assert float(re.search(r"Honest score: accuracy (\S+)", text)[1]) >= 0.85

"""Counts with exposure, amounts and medians: from a raw file to predictions, SQL, scores and tables."""

import re
import shlex
from pathlib import Path

import dask
import duckdb
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from support.claims import policies
from support.command import refusal, run
from support.partitioned import assert_same_tree

import hornbeam as hb
from hornbeam.cli.options.distributed import ClusterOptions
from hornbeam.files import pieces
from hornbeam.tree.settings import REGRESSION_CRITERIA

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

POISSON = "-t claims --criterion poisson --exposure years --ignore cost"
GAMMA = "-t cost --criterion gamma --ignore claims --ignore years"
MEDIAN = "-t cost --criterion absolute_error --ignore claims --ignore years"


def fit(options, *more, table=None):
    (policies() if table is None else table).write_csv("policies.csv")
    return run("fit", "policies.csv", *options.split(), "--max-depth", 2, "-o", "model.json", *more)


@pytest.fixture
def distributed(monkeypatch):
    """The option, with Dask's own scheduler in place of worker processes, and files cut into several pieces."""
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    monkeypatch.setattr(ClusterOptions, "connected", lambda *_: dask.config.set(scheduler="sync"))
    return "--distributed"


@pytest.fixture(params=["in memory", "on Dask"])
def anywhere(request):
    return [request.getfixturevalue("distributed")] if request.param == "on Dask" else []


@pytest.mark.parametrize(
    ("options", "figure"),
    [
        (POISSON, pl.sum("claims") / pl.sum("years")),
        (GAMMA, pl.mean("cost")),
        (MEDIAN, pl.median("cost")),
    ],
    ids=["poisson", "gamma", "absolute_error"],
)
def test_predict_and_the_sql_give_each_leafs_own_figure(options, figure):
    fit(options)
    tree, table = hb.load("model.json"), policies()
    assert tree.schema.names == ["age", "area"] and tree.n_leaves > 2
    expected = table.with_columns(leaf=tree.apply(table)).select(figure.over("leaf")).to_series()

    table.select("age", "area").write_csv("new.csv")
    run("predict", "model.json", "new.csv", "-o", "out.csv")
    assert_allclose(pl.read_csv("out.csv")["prediction"], expected, rtol=1e-12)
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS FROM 'policies.csv'")
        answers = database.sql(run("export", "model.json", "--format", "sql").stdout).fetchnumpy()
    assert_allclose(answers["prediction"], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "own"),
    [
        (POISSON, {"Mean Poisson deviance": metrics.mean_poisson_deviance}),
        (GAMMA, {"Mean gamma deviance": metrics.mean_gamma_deviance}),
        (MEDIAN, {"MAE": metrics.mean_absolute_error}),
    ],
    ids=["poisson", "gamma", "absolute_error"],
)
def test_scores_lead_with_the_objectives_loss_and_agree_with_scikit_learn(options, own, anywhere):
    assert f"honest score: {next(iter(own))} ".lower() in fit(options).stdout.lower()
    tree, later = hb.load("model.json"), policies(seed=1)
    later.write_csv("later.csv")
    predicted = tree.predict(later) * (later["years"].to_numpy() if tree.schema.exposure else 1)
    judges = own | {"R²": metrics.r2_score, "RMSE": metrics.root_mean_squared_error, "MAE": metrics.mean_absolute_error}
    text = run("evaluate", "model.json", "later.csv", *anywhere).stdout.partition(" on 400 rows.\n")[0]
    printed = dict(part.rsplit(" ", 1) for part in text.split(", "))
    assert list(printed) == list(judges)
    expected = [judge(later[tree.schema.target], predicted) for judge in judges.values()]
    assert_allclose([float(figure) for figure in printed.values()], expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("options", [POISSON, GAMMA], ids=["poisson", "gamma"])
def test_dask_gives_the_same_tree_with_validation_rows(options, distributed):
    policies(seed=1).write_csv("later.csv")
    fit(options, "--validation", "later.csv")
    in_memory = hb.load("model.json")
    assert "Honest score: mean " in fit(options, "--validation", "later.csv", distributed).stdout
    assert_same_tree(hb.load("model.json"), in_memory)


def test_dask_refuses_absolute_error(distributed):
    policies().write_csv("policies.csv")
    assert re.search("absolute_error.*cannot run on Dask", refusal("fit", "policies.csv", *MEDIAN.split(), distributed))


@pytest.mark.parametrize("options", ["--exposure years", "--criterion poisson"])
def test_counts_are_not_taken_for_classes(options, anywhere):
    assert "Regressing 'claims'" in fit(f"-t claims {options} --no-score", *anywhere).stderr
    assert hb.load("model.json").settings.criterion == "poisson"


@pytest.mark.parametrize(
    "command", ["evaluate model.json", "explain model.json", "explain model.json --node 0", "show model.json -o t.svg"]
)
def test_commands_use_the_models_exposure_unless_another_is_named(command):
    def output(file, *options):
        return run(*words, file, *options).stdout or Path("t.svg").read_text(encoding="utf-8")

    words = command.split() + ["--data"] * command.startswith("show")
    fit(POISSON, "--no-score")
    policies().rename({"years": "term"}).write_csv("renamed.csv")
    assert output("renamed.csv", "--exposure", "TERM") == output("policies.csv")
    assert re.search("no column 'years'.*--exposure", refusal(*words, "renamed.csv"))
    fit(GAMMA, "--no-score")
    assert "fitted without an exposure" in refusal(*words, "policies.csv", "--exposure", "years")


def test_an_exposure_is_not_counted_among_columns_that_match_by_position():
    fit(POISSON, "--no-score")
    policies().drop("cost").write_csv("bare.csv", include_header=False)
    bare = run("evaluate", "model.json", "bare.csv", "--no-header", "--exposure", "column_3")
    assert bare.stdout == run("evaluate", "model.json", "policies.csv").stdout


@pytest.mark.parametrize(
    ("options", "estimate", "loss"),
    [(POISSON, "rate", "half_deviance"), (GAMMA, "mean", "half_deviance"), (MEDIAN, "median", "absolute_error")],
    ids=["poisson", "gamma", "absolute_error"],
)
def test_explain_prints_the_objectives_tables(options, estimate, loss):
    def explain(*options):
        return run("explain", "model.json", "policies.csv", *options).stdout

    # Figures so small that four decimals would show none of them.
    fit(options, "--no-score", table=policies().with_columns(pl.col("years") * 1e6, pl.col("cost") / 1e9))
    header, _, first, *_ = (leaves := explain()).splitlines()
    leaf = dict(zip(header.split(), first.split(), strict=False))
    assert leaf["prediction"] == leaf[estimate] == leaf[f"train_{estimate}"]
    assert_allclose(float(leaf[estimate]), hb.load("model.json").predictions[int(leaf["leaf"])], rtol=1e-5)
    assert f"the {estimate}'s 95% interval" in leaves
    assert f"{loss}_decrease" in explain("--node", 0)
    assert f"left_{estimate}" in explain("--feature", "age")
    assert (" for each unit of years.\n" in explain("--row", 1)) == (options == POISSON)


@pytest.mark.parametrize("options", [POISSON, "-t cost --criterion absolute_error"], ids=["poisson", "absolute_error"])
def test_compare_prints_a_command_with_the_criterion_and_exposure(options):
    policies(60).write_csv("policies.csv")
    printed = run("compare", "policies.csv", *options.split(), "--cv", 2).stdout
    assert "score is D²" in printed
    run(*shlex.split(printed.splitlines()[-1])[1:], "--no-score")
    tree = hb.load("model.json")
    assert f"--criterion {tree.settings.criterion}" in options
    assert (tree.schema.exposure == "years") == (options == POISSON)


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_the_help_lists_every_criterion(command):
    assert all(name in run(command, "--help").stdout for name in REGRESSION_CRITERIA)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--criterion poisson --task classify", "'poisson' is for regression"),
        ("--exposure years --task classify", "An exposure is for regression"),
        ("--criterion gamma -t cost -a id3", "ID3 only classifies. Pass --algorithm cart, or leave out --criterion"),
        ("--exposure years -a c45", "C4.5 only classifies. Pass --algorithm cart, or leave out --exposure"),
        ("--exposure years --criterion gamma", "needs the criterion 'poisson', not 'gamma'"),
        ("--exposure years --criterion gini", "needs the criterion 'poisson', not 'gini'"),
        ("--criterion poison", "Did you mean 'poisson'"),
        ("--exposure yeras", "Did you mean 'years'"),
        ("--exposure claims", "The target cannot also be the exposure"),
        ("--exposure years --weight YEARS", "The weight cannot also be the exposure"),
        ("--exposure years --ignore years", "cannot name the exposure"),
        ("--exposure area", "The exposure 'area' must hold numbers, but row 2 has '"),
        ("--criterion gamma -t area", "The target 'area' must hold numbers, but row 2 has '"),
    ],
)
def test_clashes_are_named(options, message):
    policies(40).write_csv("policies.csv")
    assert message in refusal("fit", "policies.csv", "-t", "claims", *options.split())


def spoil(path, **cells):
    """Row 304 of a spreadsheet gets the cells. Above it are a title, an empty row, the header and unlabelled rows."""
    table = policies().cast(pl.String)
    table[[3, 200, 299], "claims"] = table[[3, 200, 299], "cost"] = None
    for column, cell in cells.items():
        table[300, column] = cell
    Path(path).write_text("Policies\n\n" + table.write_csv())


@pytest.mark.parametrize(
    ("options", "cells", "message"),
    [
        (POISSON, {"claims": "-1"}, "cannot be negative, but row 304 .*has -1"),
        (POISSON, {"claims": "2", "years": "0"}, "Without exposure, 'claims' must be 0, but row 304 .*has 2"),
        (POISSON, {"years": None}, "exposure 'years' .* but row 304 .*has a gap"),
        (POISSON, {"years": "-0.5"}, "exposure 'years' .* but row 304 .*has -0.5"),
        (POISSON, {"years": "inf"}, "exposure 'years' .* but row 304 .*has inf"),
        (POISSON, {"years": "half"}, "'years'.* row 304.* 'half'"),
        (POISSON, {"claims": "many"}, "'claims'.* row 304.* 'many'"),
        (GAMMA, {"cost": "0"}, "'cost' must be above 0, but row 304 .*has 0"),
    ],
)
def test_a_faulty_row_is_named_as_a_spreadsheet_shows_it(options, cells, message, anywhere):
    fit(options, "--no-score", "--prune", "none")
    spoil("bad.csv", **cells)
    commands = [
        ["fit", "bad.csv", *options.split(), "--prune", "rep"],
        ["fit", "policies.csv", *options.split(), "--validation", "bad.csv"],
        ["evaluate", "model.json", "bad.csv"],
    ]
    if not anywhere:
        commands += [["compare", "bad.csv", *options.split()], ["explain", "model.json", "bad.csv"]]
    for command in commands:
        assert re.search(f"bad.csv: .*{message}", refusal(*command, *anywhere))


def test_a_faulty_row_in_a_folder_is_named_with_its_file(anywhere):
    Path("all").mkdir()
    spoil("all/a.csv")
    spoil("all/b.csv", claims="-1")
    message = refusal("fit", "all", *POISSON.split(), *anywhere)
    assert "b.csv" in message and "row 304" in message


def test_rows_that_are_left_out_or_have_neither_exposure_nor_claims_do_no_harm(anywhere):
    table = policies()
    table[0, "claims"] = table[0, "years"] = None
    table[1, "claims"] = table[1, "years"] = 0
    assert "Honest score: mean Poisson" in fit(POISSON, *anywhere, table=table).stdout
    assert "on 399 rows.\n" in run("evaluate", "model.json", "policies.csv", *anywhere).stdout

"""The work itself, with no server: steps against the same calls in Python, the history, and the replay."""

import datetime as dt
import io
import os
import re

import duckdb
import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from support.pictures import HOSTILE_CATEGORIES
from support.workbenches import loans, loans_file, replayed, saved

import hornbeam as hb
from hornbeam.files import ReadOptions
from hornbeam.language import catalogue, speaking
from hornbeam.workbench import node_study, responses
from hornbeam.workbench.downloads import content
from hornbeam.workbench.first_tree import Plan
from hornbeam.workbench.node_study import Proposal

ONE_FIT = {"target": "outcome", "algorithm": "c45", "max_depth": 2}


@pytest.fixture
def file(tmp_path):
    return loans_file(tmp_path)


@pytest.fixture
def workbench(file, tmp_path):
    workbench = hb.Workbench(file, output=tmp_path / "model.json")
    workbench.start(**ONE_FIT)
    return workbench


def sides(file):
    return hb.set_aside(hb.read_training(hb.LabelledFile(file, "outcome")))


def test_a_quarter_of_each_class_is_held_out_and_only_scores_the_tree(workbench, file):
    training, held_out = sides(file)
    assert pl.concat([training.X, held_out.X]).sort(pl.all()).equals(loans().drop("loan_id", "outcome").sort(pl.all()))
    assert len(held_out.y) == 40
    assert (held_out.y == "bad").sum() == pytest.approx((loans()["outcome"] == "bad").sum() / 4, abs=1)
    workbench.save()
    tree = hb.load(workbench.output)
    assert tree.rows[0] == pytest.approx(120)
    for rows, scores in zip((training, held_out), workbench.snapshot.scores, strict=True):
        assert scores["auc"] == pytest.approx(roc_auc_score(rows.y == "bad", tree.predict_proba(rows.X)[:, 0]))


def test_the_same_rows_are_held_out_whichever_columns_are_used(workbench):
    before = workbench.snapshot.start.held_out.X
    workbench.start(**ONE_FIT, ignore=["income", "opened", "claims"])
    assert workbench.tree.schema.names == ["region", "years"]
    assert workbench.snapshot.start.held_out.X.equals(before)


@pytest.mark.parametrize(
    "choices",
    [
        {"event": "good", "round_cuts": True, "ignore": ["claims"], "keep": ["loan_id"]},
        {"algorithm": "id3", "from_root": True, "one_in": None},
        {"algorithm": "c45", "weight": "years", "weight_kind": "sampling", "one_in": 3},
        {"algorithm": "chaid", "min_samples_leaf": 10, "weight": "years"},
        {"target": "claims", "exposure": "years", "from_root": True},
        {"target": "claims", "task": "regress", "group": "years"},
        {"target": "years", "task": "classify", "algorithm": "c45"},
    ],
    ids=lambda choices: "-".join(choices),
)
def test_the_downloaded_python_replays_to_the_same_model(choices, file, tmp_path):
    workbench = hb.Workbench(file)
    workbench.start(**{"target": "outcome", "max_depth": 2} | choices)
    workbench.split(0, "income", [30_000, 60_000, None])
    workbench.cut(2)
    workbench.undo()
    workbench.grow_level(1)
    workbench.split(2, "opened", workbench.study(2).at(Proposal("opened", ("2021-02-03",))))
    workbench.merge([2, 3])
    workbench.grow_all(2)
    workbench.split(1, "region", [["north", None], ["east"]], regrow=True)
    for node in (0, 1, workbench.tree.n_nodes - 1):
        for line in workbench.study(node).competitors():
            assert (
                line["feature"] is None or len(workbench.study(node).trial(Proposal(line["feature"]))["branches"]) > 1
            )
    assert responses.state(workbench, has_histograms=True)["page"]["cards"][0]["looks"]["histograms"]
    assert (
        replayed(workbench.script(), tmp_path)
        == content(workbench.snapshot, "model.json")
        == saved(workbench.tree, tmp_path)
    )


def test_a_files_own_spelling_reaches_typed_cuts_the_model_and_the_replay(tmp_path):
    amounts = [f"{k // 3}.{k % 3}50,5" for k in range(3, 43)]
    odd = 'it\'s """\\n{x}'
    table = pl.DataFrame({"flag": [0, 1] * 20, "amount": amounts, odd: HOSTILE_CATEGORIES * 10, "y": ["a", "b"] * 20})
    table.write_csv(path := tmp_path / "o'clock.csv", separator=";")
    workbench = hb.Workbench(hb.LabelledFile(path, "y", options=ReadOptions(separator=";")))
    workbench.start(algorithm="id3", one_in=None)
    assert workbench.study(0).trial(Proposal("amount", (5250.5,)))["cuts"] == [(5250.5, "5250,5")]
    workbench.split(0, "amount", workbench.study(0).at(Proposal("amount", ("5.250,5",))))
    workbench.split(1, odd, [HOSTILE_CATEGORIES[:1], HOSTILE_CATEGORIES[2:3]])
    assert workbench.tree.rows[1] == 15
    assert workbench.tree.apply({"amount": ["5.250,6"], odd: [None]}) == [2]
    assert replayed(workbench.script(), tmp_path) == saved(workbench.tree, tmp_path)


def test_cuts_and_groups_of_any_type_are_replayed(workbench, tmp_path):
    workbench.split(0, "income", np.array([30_000.0, 60_000.0]), regrow=np.False_)
    workbench.split(1, "opened", dt.date(2021, 2, 3))
    workbench.split(2, "opened", [np.datetime64("2020-06-01"), dt.datetime(2021, 2, 3, 12)])
    workbench.split(3, "region", [np.array(["east", "west"])])
    workbench.merge(np.array([2, 3]))
    assert replayed(workbench.script(), tmp_path) == saved(workbench.tree, tmp_path)


def test_a_files_own_weights_count_only_while_they_are_chosen(tmp_path):
    lines = ["@relation r", "@attribute x numeric", "@attribute y {a,b}", "@data", "1,a,{5}", "2,b,{2}", "3,b"]
    (path := tmp_path / "weighted.arff").write_text("\n".join(lines))
    workbench = hb.Workbench(path)
    for choices, weight in [({}, 8), ({"weight": None}, 3)]:
        workbench.start(target="y", algorithm="id3", one_in=None, **choices)
        assert (workbench.tree.weight[0], workbench.tree.schema.names) == (weight, ["x"])
        assert replayed(workbench.script(), tmp_path) == saved(workbench.tree, tmp_path)


def test_growing_that_keeps_no_split_says_so(workbench):
    workbench.cut(0)
    workbench.grow_all(0)
    assert (workbench.tree.n_leaves > 1, workbench.snapshot.remarks) == (True, [])
    workbench.grow_all(workbench.tree.n_nodes - 1)
    assert workbench.snapshot.remarks[0].startswith("It stays a leaf")


@pytest.mark.parametrize(
    ("lang", "kinds", "advice"),
    [("en", "numeric categorical date", "Tick.*Take it as: "), ("zh", "连续 离散 日期", "勾选.*目标类型：")],
)
def test_the_first_screen_names_its_own_controls_and_no_options(lang, kinds, advice, file):
    workbench = hb.Workbench(file, lang=lang)
    with speaking(lang):
        assert [each["cells"][0] for each in responses.file_facts(workbench)["columns"][1:4]] == kinds.split()
        for plan in (Plan("income"), Plan("years"), Plan("years", "regress")):
            remarks = " ".join(responses.target_facts(workbench.files, plan)["remarks"])
            assert re.search(advice, remarks)
            assert "--" not in remarks


def test_a_saved_model_is_scored_only_on_a_validation_file(file, tmp_path):
    rows = hb.read_training(hb.LabelledFile(file, "outcome"))
    hb.save(hb.C45Classifier(max_depth=1).fit(rows.X[:100], rows.y[:100]), model := tmp_path / "old.json")
    workbench = hb.Workbench(file, model=model)
    assert (len(workbench.snapshot.scores), workbench.tree.rows[0], workbench.is_unsaved) == (1, 160, False)
    assert "counted on other rows" in workbench.snapshot.remarks[-1]
    loans()[100:].write_csv(checks := tmp_path / "check.csv")
    workbench = hb.Workbench(file, model=model, validation=checks)
    workbench.split(0, "region", regrow=True)
    assert [each["rows"] for each in workbench.snapshot.scores] == pytest.approx([160, 60])
    assert replayed(workbench.script(), tmp_path) == saved(workbench.tree, tmp_path)
    workbench.start(algorithm="id3", max_depth=1)
    assert [each["rows"] for each in workbench.snapshot.scores] == pytest.approx([160, 60])
    assert replayed(workbench.script(), tmp_path) == saved(workbench.tree, tmp_path)
    for taken in (file, model, checks):
        with pytest.raises(hb.HornbeamError, match="would be overwritten"):
            hb.Workbench(file, model=model, validation=checks, output=taken)


def test_undo_and_redo_bring_back_each_tree_and_whether_it_was_saved(workbench):
    first = workbench.tree
    workbench.split(0, "years", 2)
    workbench.split(1, "region")
    workbench.save()
    kept = workbench.tree
    workbench.split(0, "years", 3)  # over what was chosen below
    assert (workbench.tree.n_leaves, workbench.is_unsaved) == (2, True)
    workbench.undo()
    assert (workbench.tree, workbench.is_unsaved) == (kept, False)
    workbench.go_to(0)
    assert workbench.tree is first
    with pytest.raises(hb.HornbeamError, match="nothing to undo"):
        workbench.undo()
    workbench.cut(0)
    with pytest.raises(hb.HornbeamError, match="nothing to redo"):
        workbench.redo()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda workbench: workbench.split(0, "income", 10**9), "leaves a side empty"),
        (lambda workbench: workbench.split(999, "income"), "no node 999"),
        (lambda workbench: workbench.merge([0, 1]), "Only siblings"),
        (lambda workbench: workbench.start(target="claims", task="regress", algorithm="id3"), "Choose CART"),
        (lambda workbench: workbench.start(target="outcome", event="ugly"), "no class label 'ugly'"),
        (lambda workbench: workbench.start(target="outcome", ignore=loans().columns), "at least one column"),
        (lambda workbench: workbench.start(target="outcome", one_in=1), "one_in"),
        (lambda workbench: workbench.study(0).at(Proposal("income", ("much",))), "must be a finite number, not 'much'"),
        (lambda workbench: workbench.study(0).at(Proposal("region", groups=(1, 2))), "each of its 4 lines"),
    ],
)
def test_a_failed_step_loses_nothing_not_even_a_redo(step, cause, workbench):
    workbench.cut(0)
    workbench.undo()
    before = list(workbench.history), workbench.position, workbench.version
    with pytest.raises(hb.HornbeamError, match=cause):
        step(workbench)
    assert (workbench.history, workbench.position, workbench.version) == before


def test_competitors_are_ranked_as_the_split_table_scores_them(workbench, file):
    training, _ = sides(file)
    workbench.cut(0)
    exact = hb.split_table(workbench.tree, training.X, training.y).sort("score", descending=True, nulls_last=True)
    competitors = [line for line in workbench.study(0).competitors() if line["score"]]
    assert [line["name"] for line in competitors] == exact["feature"].to_list()[: len(competitors)]
    assert [float(line["score"]) for line in competitors] == pytest.approx(exact["score"].drop_nulls(), abs=1e-3)
    assert all("<rect" in line["chart"] for line in competitors)
    workbench.grow_level(0)
    assert (workbench.tree.depth, workbench.tree.feature[0]) == (1, workbench.history[0].tree.feature[0])


def test_a_column_whose_order_a_saved_model_has_forgotten_is_not_offered(file, tmp_path):
    rows = hb.read_training(hb.LabelledFile(file, "outcome"))
    model = hb.CARTClassifier(max_depth=0, ordered={"region": ["east", "west", "south", "north"]})
    hb.save(model.fit(rows.X["region", "years"], rows.y), tmp_path / "old.json")
    workbench = hb.Workbench(file, model=tmp_path / "old.json")
    assert [line["name"] for line in workbench.study(0).competitors()] == ["years"]
    workbench.grow_level(0)
    assert workbench.tree.n_leaves == 2


def test_a_trial_and_the_leaves_count_both_sides_as_polars_does(workbench, file):
    proposal = Proposal("years", (2.0, "4"))
    branches = workbench.study(0).trial(proposal)["branches"]
    assert len(workbench.history) == 1
    workbench.split(0, "years", workbench.study(0).at(proposal))
    leaves = responses.state(workbench)["page"]["leafTable"]["views"][0]["columns"]
    for rows, place in zip(sides(file), (1, 3), strict=True):
        groups = [rows.y.filter(rows.X["years"].is_between(*ends)) for ends in [(1, 2), (3, 4), (5, 5)]]
        expected = [[str(len(own)), f"{(own == 'bad').mean():.0%}"] for own in groups]
        assert [line[place : place + 2] for line in branches] == expected
    held = zip(leaves["held_rows"]["cells"], leaves["held_estimate"]["cells"], strict=True)
    assert [[rows, rate] for (rows, _), (rate, _) in held] == expected


def test_the_rarest_of_many_categories_move_together(workbench, file, monkeypatch):
    monkeypatch.setattr(node_study, "MAX_LINES", 3)
    lines = workbench.study(0).trial(Proposal("region"))["lines"]
    counts = sides(file)[0].X["region"].drop_nulls().value_counts(sort=True)
    assert ({line[0] for line in lines[:2]}, lines[2][0]) == (set(counts["region"][:2]), "(2 others)")
    groups = workbench.study(0).at(Proposal("region", groups=(7, 7, 2), gaps=9))
    assert list(map(set, groups)) == [set(counts["region"][2:]), set(counts["region"][:2]), {None}]


def test_the_first_screen_tells_of_identifiers_classes_and_leaks(tmp_path):
    loans().with_columns(written_off=pl.col("outcome") == "bad").write_csv(path := tmp_path / "leaky.csv")
    workbench = hb.Workbench(hb.LabelledFile(path, "Outcome"))
    facts = responses.target_facts(workbench.files, Plan(**workbench.first_choices))
    assert "loan_id" not in facts["features"]
    assert [name for name, _ in facts["classes"]] == ["bad", "good"]
    assert [text.split()[0] for text in facts["warnings"]] == ["'written_off'"]
    assert responses.file_facts(workbench)["columns"][2]["cells"][:3] == ["categorical", "8", "4"]


def test_downloads_are_of_the_tree_that_is_shown_and_write_no_file(workbench, tmp_path):
    workbench.split(0, "region", [["north"]])
    table = loans()
    answers = duckdb.sql(content(workbench.snapshot, "score.sql", "table")).pl()
    assert answers["prediction"].to_list() == workbench.tree.predict(table).tolist()
    assert "region?" in content(workbench.snapshot, "tree.svg")
    book = openpyxl.load_workbook(io.BytesIO(content(workbench.snapshot, "report.xlsx")))
    cells = [cell for row in book.worksheets[0].values for cell in row]
    assert {"Training", "Held out"} <= set(cells)
    assert np.isclose([cell for cell in cells if isinstance(cell, float)], workbench.snapshot.scores[1]["auc"]).any()
    assert os.listdir(tmp_path) == ["loans.csv"]  # noqa: PTH208


def test_the_catalogue_has_the_words_of_the_scripts_and_no_others():
    names = ["workbench.html", *(f"{name}.js" for name in responses.MODULES)]
    assets = "".join(responses.asset(name, responses.PACKAGE) for name in names)
    assert not re.search(r'\btr\((?!")', assets)
    used = {*re.findall(r'\btr\("([^"]+)"', assets), *re.findall(r"\{\{(.+?)\}\}", assets)}
    assert used == {text for context, text in catalogue("zh") if context == "workbench"}

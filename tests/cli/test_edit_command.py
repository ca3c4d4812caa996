import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.command import refusal, run
from support.databases import in_sqlite

import hornbeam as hb


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name in ("loans.csv", "check.csv"):
        table = pd.DataFrame({"income": rng.integers(10, 90, 400) * 1000, "debt": rng.random(400).round(2)})
        table["rate"] = [f"{rate}%" for rate in rng.integers(1, 30, 400)]
        table["region"] = rng.choice(["north", "north", "North ", "south", "east"], 400)
        risk = 3 * table["debt"] - table["income"] / 30_000 + rng.normal(0, 0.4, 400)
        table.assign(outcome=np.where(risk > 0.3, "bad", "good")).to_csv(name, index=False)
    run("fit", "loans.csv", "-t", "outcome", "--max-depth", 2, "--no-score", "-o", "model.json")


def edited(*steps):
    printed = run("edit", "model.json", "loans.csv", *steps, "-o", "edited.json").stdout
    return hb.load("edited.json"), printed


def last_figures(printed, step):
    return [float(cell) for cell in next(line for line in printed.splitlines() if line.startswith(step)).split()[-4:]]


def test_nodes_keep_the_numbers_of_the_input_model():
    tree, _ = edited("--split", "1:Income=30,000|60000", "--split", "[2]:region=north|south,east", "--no-regrow")
    assert tree.edit_texts == [
        "Split node 2 on region, at {north} | {east, south}.",
        "Split node 1 on income, at 30000 | 60000.",
    ]
    assert tree.n_leaves == 5


def test_the_change_on_a_validation_file_is_scikit_learns():
    tree, printed = edited("--cut", 2, "--validation", "check.csv")
    check = pd.read_csv("check.csv")
    old, new = (
        roc_auc_score(check["outcome"] == "bad", each.predict_proba(check)[:, 0])
        for each in (hb.load("model.json"), tree)
    )
    assert last_figures(printed, "Made node 2")[:2] == [-1, pytest.approx(new - old, abs=6e-5)]


def test_without_one_a_harmful_step_costs_and_an_idle_one_does_not():
    assert last_figures(edited("--regrow", "0:debt")[1], "Regrew")[1] < -0.05
    assert last_figures(edited("--regrow", "0")[1], "Regrew") == [0, 0, 0, 0]


def test_forcing_the_split_that_is_there_gains_nothing():
    name = hb.load("model.json").schema.names[hb.load("model.json").routes.splits["feature"][0]]
    assert last_figures(edited("--split", f"0:{name}")[1], "Split") == [0, 0, 0, 0]


def test_merges_keep_the_numbers_of_the_input_model():
    edited("--split", "0:debt=0.2|0.4|0.6|0.8", "--no-regrow")
    again = ("edit", "edited.json", "loans.csv", "--no-regrow", "-o", "edited.json")
    run(*again, "--split", "1:income=50000")
    assert "Node 4 is replaced by the step at node 3" in refusal(*again, "--merge", "3,4", "--merge", "4,5")
    run(*again, "--merge", "6,7", "--merge", "3,4")
    tree = hb.load("edited.json")
    assert (tree.n_leaves, tree.apply({"debt": [0.1, 0.3, 0.5, 0.7, 0.9]}).tolist()) == (4, [1, 2, 3, 3, 4])


def test_a_split_outlives_the_other_steps_at_its_node():
    tree, _ = edited("--split", "1:income=50000", "--regrow", "1", "--regrow", "1:debt", "--cut", "1")
    assert (tree.routes.splits["threshold"][1], tree.steering.barred) == (50000, ((1, 1),))


def test_a_newly_tested_column_is_read_as_its_file_spells_it():
    tree, _ = edited("--split", "0:rate=0.15", "--no-regrow")
    raw = pd.read_csv("loans.csv")
    expected = (1 + (raw["rate"].str.rstrip("%").astype(int) > 15)).tolist()
    assert tree.apply(raw).tolist() == expected == in_sqlite(tree, raw)[2]


def test_a_split_may_be_typed_as_the_tree_prints_it_and_cuts_as_a_list():
    tree, _ = edited("--split", "0:income <= 50000", "--no-regrow")
    assert tree.apply({"income": [50000, 50001]}).tolist() == [1, 2]
    assert edited("--cut", "1,2")[0].n_leaves == 2


def test_round_cuts_regrow_as_the_library_does():
    table = pd.read_csv("loans.csv")[["income", "debt", "outcome"]]
    table["income"] += np.arange(400)
    table.to_csv("loans.csv", index=False)
    run("fit", "loans.csv", "-t", "outcome", "--max-depth", 2, "--no-score", "-o", "model.json")
    before = hb.load("model.json")
    expected = hb.regrow(before, table[["income", "debt"]], table["outcome"], round_cuts=True)
    assert str(hb.rules(edited("--round-cuts")[0])) == str(hb.rules(expected)) != str(hb.rules(before))


def test_constraints_add_up():
    edited("--decreasing", "debt", "--event", "bad")
    run("edit", "edited.json", "loans.csv", "--decreasing", "income", "-o", "edited.json")
    assert hb.load("edited.json").settings.monotonic == ((0, -1), (1, -1))


def test_refit_shows_the_old_and_the_new_figures():
    lines = run("refit", "model.json", "check.csv", "-o", "new.json").stdout.splitlines()
    old, new, check = hb.load("model.json"), hb.load("new.json"), pd.read_csv("check.csv")
    row = dict(zip(lines[0].split(), lines[2].split(), strict=False))
    own = check[old.apply(check) == int(row["leaf"])]
    assert (int(row["old_rows"]), int(row["new_rows"])) == (old.rows[int(row["leaf"])], len(own))
    assert float(row["new_rate"]) == pytest.approx((own["outcome"] == "bad").mean(), abs=1e-4)
    assert new.rows[int(row["leaf"])] == len(own)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([], "Name a step"),
        (["--split", "income"], "where a node is its number"),
        (["--split", "1:income=100,200"], "Type 100200, or '100|200'"),
        (["--split", "1:wage"], "There is no column 'wage'"),
        (["--split", "1:income=5"], "leaves a side empty"),
        (["--cut", "1", "--split", "3:debt"], "Node 3 is replaced by the step at node 1"),
        (["--merge", "1,3"], "Only siblings"),
        (["--cut", "99"], "There is no node 99"),
        (["--increasing", "debt"], "--event"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_model_whole(steps, message, tmp_path):
    before = (tmp_path / "model.json").read_bytes()
    assert message in refusal("edit", "model.json", "loans.csv", *steps, "-o", "model.json")
    assert (tmp_path / "model.json").read_bytes() == before


def test_the_workbench_refuses_a_weighted_tree_without_its_weights():
    pd.DataFrame({"x": range(40), "n": [1, 3] * 20, "y": ["a"] * 20 + ["b"] * 20}).to_csv("tally.csv", index=False)
    run("fit", "tally.csv", "-t", "y", "--weight", "n", "--weight-kind", "counts", "--no-score", "-o", "model.json")
    with pytest.raises(hb.HornbeamError, match="counted with weights, but these rows have none"):
        hb.Workbench("tally.csv", model="model.json")
    assert hb.Workbench(hb.LabelledFile("tally.csv", weight="n"), model="model.json").tree.weight[0] == 80


def test_a_groups_rows_are_held_out_together():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"person": range(150), "height": rng.random(150), "y": rng.choice(["a", "b"], 150)})
    visits = pd.concat([people] * 6, ignore_index=True).assign(hour=rng.random(900))
    visits.to_csv("visits.csv", index=False)
    run("fit", "visits.csv", "-t", "y", "--group", "person", "--prune", "rep", "--no-score", "-o", "model.json")
    sizes = []
    for more in (["--group", "person"], []):
        run("edit", "model.json", "visits.csv", "--regrow", 0, *more, "-o", "edited.json")
        sizes.append(hb.load("edited.json").n_leaves)
    assert sizes[0] == hb.load("model.json").n_leaves < sizes[1] / 2
    bench = hb.Workbench(hb.LabelledFile("visits.csv", group="person"), model="model.json")
    bench.grow_all()
    assert bench.tree.n_leaves == sizes[0]

import shlex

import pytest
from support.command import run
from support.tables import random_table
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.cli.compare_command import fit_command
from hornbeam.validate.comparing.configurations import configurations_for


@pytest.mark.parametrize(
    ("classes", "more", "parameters"),
    [
        (2, "", {}),
        (0, "", {}),
        (2, "--scoring roc_auc", {"scoring": "roc_auc"}),
        (2, "--event c01 --cost c01=4 --cost c00:c01=2", {"event": "c01", "costs": {"c01": 4, ("c00", "c01"): 2}}),
    ],
)
def test_the_printed_command_fits_the_marked_tree(classes, more, parameters, in_an_empty_folder):
    X, y = random_table(0, 60, classes=classes, kinds=("tied", "text"))
    weights = 1 + X.index.to_numpy() % 3
    X.assign(**{"the y": y, "w": weights, "leak": y}).to_csv("my rows.csv", sep=";", index=False)
    options = "-t 'the y' --weight w --ignore leak --separator ';' --seed 4 --cv 3"
    lines = run("compare", "my rows.csv", *shlex.split(f"{options} {more}")).stdout.splitlines()
    (marked,) = hb.compare(X, y, weights, cv=3, random_state=4, **parameters).query("chosen").itertuples()
    (line,) = [line for line in lines if line.endswith("*")]
    assert line.startswith(f"{marked.learner}  ") and f"{marked.score:.4f}" in line
    run(*shlex.split(lines[-1])[1:])
    tree, expected = (
        hb.load("model.json"),
        eval(marked.call, {"hb": hb, "X": X, "y": y, "sample_weight": weights}).tree_,
    )
    assert_same_tree(tree, expected)
    assert tree.decision == expected.decision


@pytest.mark.parametrize("classes", [2, 0])
def test_every_configuration_has_a_command(classes, in_an_empty_folder):
    X, y = random_table(1, 40, classes=classes)
    X.assign(y=y).to_parquet("rows.parquet")
    schema = (hb.CARTClassifier if classes else hb.CARTRegressor)(max_depth=0).fit(X, y).tree_.schema
    for configuration in configurations_for(schema):
        command = fit_command("rows.parquet", configuration, {"target": "y", "no_score": True})
        run(*shlex.split(command)[1:])
        assert_same_tree(hb.load("model.json"), configuration.learner(bool(classes)).learn(X, y))

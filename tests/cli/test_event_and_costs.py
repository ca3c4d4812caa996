"""--event, --cost and --smoothing, from a raw file to predictions and scores."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from support.command import refusal, run

import hornbeam as hb

FIT = ["fit", "loans.csv", "-t", "outcome", "-o", "model.json"]


@pytest.fixture(autouse=True)
def loans(in_an_empty_folder):
    """5% are bad: 30 of 100 in arrears, and 20 of the other 900."""
    rows = ["yes;bad"] * 30 + ["yes;good"] * 70 + ["no;bad"] * 20 + ["no;good"] * 880
    Path("loans.csv").write_text("loan_id;arrears;outcome\n" + "".join(f"{n};{row}\n" for n, row in enumerate(rows)))


def predictions():
    return pl.read_csv(run("predict", "model.json", "loans.csv").stdout_bytes)


def test_by_default_the_segments_rank_though_every_loan_is_called_good():
    printed = run(*FIT).stdout
    assert hb.load("model.json").n_leaves == 2 and set(predictions()["prediction"]) == {"good"}
    assert re.search(r"accuracy (\S+) \(\1 by always guessing good\), AUC 0\.[678]\d+, log loss 0\.1\d+ on", printed)


@pytest.mark.parametrize("options", ["--cost bad=5", "--cost BAD:good=5", "--cost bad=5 --event bad --distributed"])
def test_costs_move_the_decision_and_leave_the_probabilities_true(options):
    assert "mean cost" in run(*FIT, *options.split()).stdout
    table = predictions()
    assert (table["prediction"] == "bad").equals(table["arrears"] == "yes")
    assert table["probability_bad"].mean() == approx(0.05, abs=0.005)
    scored = run("evaluate", "model.json", "loans.csv", *["--distributed"] * ("distributed" in options)).stdout
    assert "mean cost 0.17 (0.25 by always guessing good) on 1,000 rows" in scored
    assert f"AUC {(0.6 + 880 / 950) / 2:.4f}" in scored


@pytest.mark.parametrize(("options", "event"), [([], "bad"), (["--event", "Good"], "good")])
def test_the_event_is_the_rarer_class_unless_named(options, event):
    run(*FIT, *options, "--no-score")
    tree = hb.load("model.json")
    assert tree.classes[tree.event] == event


def test_classes_may_be_numbers_or_hold_a_colon():
    for classes, name in (([0, 1], "1"), (["a", "b:c"], "b:c")):
        pl.DataFrame({"x": [0] * 8, "outcome": [classes[0]] * 6 + [classes[1]] * 2}).write_csv("loans.csv")
        run(*FIT, "--event", name, "--cost", f"{name}=4")
        assert set(predictions()["prediction"]) == {classes[1]}


@pytest.mark.parametrize("rows", [0, 100])
def test_smoothing_adds_rows_at_the_parents_rate(rows):
    run(*FIT, "--smoothing", rows, "--no-score")
    expected = [(20 + rows * 0.05) / (900 + rows), (30 + rows * 0.05) / (100 + rows)]
    assert np.unique(predictions()["probability_bad"]) == approx(expected)


@pytest.mark.parametrize("command", ["fit", "compare"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--event bda", "'bda'"),
        ("--cost bda=5", "'bda'"),
        ("--cost bad:god=5", "Did you mean 'good'"),
        ("--cost bad", "--cost takes CLASS=NUMBER"),
        ("--cost bad=5 --cost bad=2", "--cost names 'bad' twice"),
        ("--cost bad=-1", "The cost of 'bad' must be a finite number of at least 0"),
        ("--cost bad=nan", "must be a finite number"),
        ("--cost bad=0 --cost good=0", "every mistake free"),
        ("-t loan_id --cost 1=5", "--cost does not apply to"),
        ("-t loan_id --event 1", "--event does not apply to"),
    ],
)
def test_refusals_name_the_cause(command, options, message):
    assert message in refusal(command, "loans.csv", "-t", "outcome", *options.split())

"""A tiny run of the benchmarks, so that they cannot rot. Nothing here asserts a speed."""

import sys

import numpy as np
import pytest

from benchmarks import data, quality, results, speed, targets
from benchmarks.learners import PRUNINGS, estimator
from benchmarks.measure import Case, Result, measure
from benchmarks.quality_tables import tuning_tables
from benchmarks.timing import peak_memory
from benchmarks.workloads import PYTHON_PEERS, WORKLOADS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks pin cores and read /proc")
needs_real_tables = pytest.mark.skipif(not data.real_folder(), reason="HORNBEAM_DATASETS is not set")


def tiny(workload, learner):
    if why := speed.why_absent(learner):
        pytest.skip(why)
    return measure(Case(workload, 2000, 1, learner), repeats=1, slow=0)


@pytest.mark.parametrize("learner", ["hornbeam", *PYTHON_PEERS])
@pytest.mark.parametrize(("workload", "by_chance"), [("strings-polars", 0.53), ("integers", 0.2), ("regression", 0.1)])
def test_each_python_learner_grows_a_tree_that_beats_chance(workload, by_chance, learner):
    result = tiny(workload, learner)
    assert result.score > by_chance
    assert result.leaves > 10


@pytest.mark.parametrize(
    ("workload", "learner"),
    [("default-cart", "rpart"), ("missing-surrogate", "rpart"), ("default-c45", "J48"), ("missing-fractional", "C5.0")],
)
def test_each_outside_program_grows_a_tree_that_beats_chance(workload, learner):
    result = tiny(workload, learner)
    assert result.score > 0.6
    assert result.leaves > 2


@pytest.mark.parametrize("method", PRUNINGS)
def test_each_pruning_is_timed_on_the_full_tree_and_scores_what_it_left(method):
    workload = WORKLOADS["pruning"]
    rows = workload.make(2000)
    full = estimator(rows, workload.settings, 1).fit(rows.X, rows.y)
    pruned, result = PRUNINGS[method](full, rows), tiny("pruning", method)
    assert result.leaves == pruned.n_leaves
    assert result.score == np.mean(pruned.predict(rows.X_test) == rows.y_test) > 0.53
    # A fixed α that is less than any pure split saves cuts nothing.
    assert 1 < result.leaves < full.get_n_leaves() or method in ("ccp, fixed α", "entropy_loss")


@pytest.mark.parametrize("workload", ["poisson", "absolute-error"])
def test_other_objectives_grow_much_the_same_tree_as_their_peer(workload):
    ours, theirs = tiny(workload, "hornbeam"), tiny(workload, "scikit-learn")
    assert ours.leaves == pytest.approx(theirs.leaves, rel=0.1)
    assert ours.score == pytest.approx(theirs.score, abs=0.05)


def test_the_command_prints_saves_and_draws(tmp_path, capsys):
    saved, chart = tmp_path / "speed.json", tmp_path / "speed.svg"
    assert speed.main(["iris", "predict-one", "--rows", "500", "--json", str(saved), "--chart", str(chart)]) == 0
    assert "of 2 targets met" in capsys.readouterr().out
    assert len(results.load(saved)) == 4
    assert "<svg" in chart.read_text(encoding="utf-8")


def test_the_default_plan_covers_every_target():
    options = speed.parse([])
    pretended = {case: Result(1, 1, 28, 1, 1, 1) for case in speed.plan(options)}
    judged = targets.verdicts(pretended)
    synthetic = {name for name in WORKLOADS if not name.startswith("real-")}
    assert synthetic - {verdict.case.workload for verdict in judged} == {"200-columns", "float32-fortran"}
    assert {verdict.target for verdict in judged} >= {1, 1.5, 2, 2.5, 3, 5, 10, 13, 15}


def test_verdicts_match_a_worked_example():
    def result(seconds, memory=None):
        return Result(seconds, 1, 10, 1, 1, memory)

    measured = {
        Case("continuous", 10_000, 1, "hornbeam"): result(0.05),
        Case("continuous", 100_000, 1, "hornbeam"): result(1, 8_000_000),
        Case("continuous", 100_000, 2, "hornbeam"): result(0.5, 16_000_000),
        Case("continuous", 100_000, 1, "scikit-learn"): result(14),
        Case("continuous", 100_000, 1, "LightGBM"): result(1.5),
        Case("continuous", 100_000, 2, "LightGBM"): result(3),
    }
    assert [(each.case.threads, each.target, each.ratio, each.met) for each in targets.verdicts(measured)] == [
        (1, 15, 14, False),
        (1, 2, 1.5, False),
        (2, 2, 3, True),  # against LightGBM's better time, on one thread
        (2, 1.7, 2, True),
        (1, 1.5, 1, True),
        (2, 1.5, 2, False),
        (1, 13, 20, False),
    ]


def test_peak_memory_sees_a_freed_array_but_not_an_earlier_peak():
    np.ones(30_000_000)
    peak, _ = peak_memory(lambda: np.ones(10_000_000).sum())
    assert peak == pytest.approx(80e6, rel=0.1)


@needs_real_tables
def test_the_folds_are_those_of_the_recorded_peers():
    from sklearn.tree import DecisionTreeClassifier

    [recorded] = quality.peer_scores(tuning_tables("classification"), ["diabetes"])["sklearn-default"]
    ours = quality.cross_validate(DecisionTreeClassifier(random_state=0), *data.read_real("diabetes"))
    assert ours[:2] == pytest.approx(recorded[:2], abs=1e-4)

    rare = tuning_tables("rare")
    [recorded], (X, y) = quality.peer_scores(rare, ["caravan"])["sklearn-default"], rare.readers["caravan"]()
    assert quality.cross_validate(DecisionTreeClassifier(random_state=0), X, y, True) == pytest.approx(
        recorded, rel=0.01
    )


@needs_real_tables
def test_quality_takes_parameters(capsys):
    quality.main(["iris", "--params", "prune=None, max_depth=1"])
    [line] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| iris")]
    assert line.count("(2.0)") == 2  # with and without the noise column

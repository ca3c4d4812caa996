"""The commands on a cluster, against the same commands in memory."""

import socket

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.command import refusal, run
from support.partitioned import assert_same_tree
from support.tables import random_table

import hornbeam as hb
from hornbeam.files import memory, pieces


def printed(*arguments):
    return run(*arguments).stdout


@pytest.fixture
def on(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
    monkeypatch.chdir(tmp_path)
    return "--scheduler", cluster.scheduler_address


def write_files(folder, suffix, classes):
    """Three files; the second has no targets, and the third spells its labels in its own way."""
    X, y = random_table(0, 330, classes=classes, gaps=0.1, kinds=["tied", "text", "date", "boolean"])
    X["text1"] = "town " + X["text1"]
    table = pl.from_pandas(X.assign(y=y, w=X.index % 3))
    shouting = table[300:].with_columns(pl.col("text1").str.to_uppercase())
    unlabelled = table[:5].with_columns(y=pl.lit(None, table["y"].dtype))
    folder.mkdir()
    for name, part in {"a": table[:300], "b": unlabelled, "c": shouting}.items():
        getattr(part, f"write_{suffix}")(folder / f"{name}.{suffix}")


@pytest.mark.parametrize(("suffix", "classes"), [("csv", 3), ("parquet", 0)])
def test_fit_predict_and_evaluate(on, tmp_path, suffix, classes):
    write_files(tmp_path / "rows", suffix, classes)
    fit = "fit", "rows", "-t", "y", "--weight", "w", "--max-depth", 3, "--validation", f"rows/c.{suffix}"
    run(*fit, "-o", "memory.json", "--no-score")
    assert "unseen rows, from a separate fit" in printed(*fit, "-o", "cluster.json", *on)
    assert hb.load("cluster.json").n_leaves > 2
    assert_same_tree(hb.load("cluster.json"), hb.load("memory.json"))

    evaluate = "evaluate", "memory.json", f"rows/*.{suffix}", "--weight", "w"
    assert printed(*evaluate, *on) == printed(*evaluate)
    assert printed("predict", "memory.json", "rows", *on) == printed("predict", "memory.json", "rows")
    run("predict", "memory.json", "rows", "-o", "memory.parquet")
    run("predict", "memory.json", "rows", "-o", "cluster.parquet", *on)
    assert_frame_equal(pl.read_parquet("cluster.parquet"), pl.read_parquet("memory.parquet"))


def test_predict_types_a_column_by_all_of_its_pieces(on, tmp_path):
    rows = [[n, n, n if n % 2 else n + 0.5, "ab"[n > 9]] for n in range(1000)]
    rows[-1][1:3] = 0.5, "250.10"
    (tmp_path / "t.csv").write_text("x,real,code,y\n" + "\n".join(",".join(map(str, row)) for row in rows))
    run("fit", "t.csv", "-t", "y", "-o", "model.json", "--max-depth", 1, "--prune", "none", "--no-score")
    run("predict", "model.json", "t.csv", "-o", "out.parquet", *on)
    assert pl.read_parquet("out.parquet")[:, :4].rows() == [(x, real, str(code), y) for x, real, code, y in rows]


def test_a_local_cluster_runs_c45_with_its_defaults(tmp_path):
    write_files(tmp_path / "rows", "parquet", 2)
    fit = "fit", tmp_path / "rows", "-t", "y", "-a", "c45", "--max-depth", 2, "--no-score"
    assert printed(*fit, "--distributed", "--n-jobs", 1) == printed(*fit, "--no-raising")


def test_a_fault_names_its_file_and_row_and_leaves_the_output_whole(on, tmp_path):
    lines = ["x,y", *(f"{n}.5,{'ab'[n > 9]}" for n in range(2000))]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    run("fit", "t.csv", "-t", "y", "-o", "model.json", "--prune", "none", "--no-score")
    lines[1499] = "oops,a"
    (tmp_path / "t.csv").write_text("\n".join(lines))
    (tmp_path / "out.csv").write_text("earlier")
    assert "t.csv: Column 'x', row 1500: 'oops'" in refusal("predict", "model.json", "t.csv", "-o", "out.csv", *on)
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_an_address_with_no_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("hornbeam.cluster.connecting.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "There is no scheduler" in refusal("fit", tmp_path, "-t", "y", "--scheduler", address)


def test_refusals(on, tmp_path, monkeypatch):
    write_files(tmp_path / "rows", "parquet", 2)
    fit = "fit", "rows", "-t", "y"
    assert "nearest that can is cv=None" in refusal(*fit, "--cv", 5, *on)
    assert "--n-jobs does not apply" in refusal(*fit, "--n-jobs", 2, *on)
    assert "--max-bins does not apply" in refusal(*fit, "--max-bins", 9)
    assert "cannot read standard input" in refusal("fit", "-", "-t", "y", *on)
    assert "gone.csv: No such file" in refusal("fit", "gone.csv", "-t", "y", *on)
    monkeypatch.setattr(memory, "machine_memory", lambda: 335 * 6 * 8 - 1)
    assert "Add --distributed" in refusal(*fit)

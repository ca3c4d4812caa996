"""Interrupts, full disks, kills, limits, threads, forks and awkward installs."""

import gzip
import os
import shutil
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.command import COMMAND, TABLES, finish, start
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam import algorithms
from hornbeam.runtime.atomic import replacing
from hornbeam.tree.model_file import MAX_BYTES

resource = pytest.importorskip("resource", reason="these tests need POSIX signals and limits")
PENGUINS = TABLES / "penguins.csv"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.save(algorithms.C45().learn(*hb.datasets.load("penguins")), "model.json")


def python(code, *arguments, **options):
    return start([sys.executable, "-c", f"if True:\n{code}", *arguments], **options)


def limited(arguments, limit, amount):
    """The command under one of the system's limits, and 30 seconds of processor time."""
    code = f"""
        import resource, hornbeam.cli
        resource.setrlimit(resource.{limit}, ({amount}, {amount}))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        hornbeam.cli.main()
    """
    env = {"PYTHONDONTWRITEBYTECODE": 1, "POLARS_MAX_THREADS": 2, "OPENBLAS_NUM_THREADS": 1}
    return finish(python(code, *arguments, env=env))


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_during_a_write_leaves_the_earlier_file(name):
    code = f"""
        import os, signal, time, hornbeam.cli
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.fsync = lambda file: (os.kill(os.getpid(), signal.{name}), time.sleep(60))
        hornbeam.cli.main()
    """
    Path("out.csv").write_text("earlier")
    status, _, err = finish(python(code, "predict", "model.json", PENGUINS, "-o", "out.csv"))
    assert status == {"SIGINT": 130, "SIGKILL": -9}[name]
    assert "Traceback" not in err
    assert Path("out.csv").read_text() == "earlier"
    assert name == "SIGKILL" or not list(Path().glob(".*"))


@pytest.mark.parametrize("output", ["out.json", "out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_file(output):
    Path(output).write_text("earlier")
    job = (
        ["fit", PENGUINS, "-t", "species", "-a", "c45"] if output == "out.json" else ["predict", "model.json", PENGUINS]
    )
    status, _, err = limited([*job, "-o", output], "RLIMIT_FSIZE", 500)
    assert (status, err.splitlines()[-1]) == (1, f"Error: {output}: File too large.")
    assert Path(output).read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_standard_output_on_a_full_disk():
    with Path("/dev/full").open("w") as full:
        status, _, err = finish(start([*COMMAND, "show", "model.json"], stdout=full))
    assert (status, err) == (1, "Error: No space left on device.\n")


def test_a_replaced_file_keeps_its_mode_and_links_and_a_pipe_stays_a_pipe():
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for name in ("link", "pipe"):
            with replacing(name) as file:
                assert name == "pipe" or stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
                file.write(b"new")
        assert reader.read() == Path("private").read_bytes() == b"new"
    assert Path("link").is_symlink()
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("job", [["predict", "model.json"], ["fit", "-t", "species", "-a", "c45", "-o", "new.json"]])
def test_a_closed_pipe_is_quiet(job):
    reader, writer = os.pipe()
    os.close(reader)
    _, _, err = finish(start([*COMMAND, *job, PENGUINS], stdout=writer))
    os.close(writer)
    assert all(line.startswith(("Read ", "Classifying ")) for line in err.splitlines()), err
    assert job[0] == "predict" or hb.load("new.json").n_leaves > 2


def test_ctrl_c_does_not_wait_for_a_long_call():
    code = """
        import signal
        from hornbeam.cli import main
        from hornbeam.fit.learner import Learner
        def learn(*rows, **more):
            print(flush=True)
            sum(range(10**15))  # no bytecode runs, as in the compiler
        Learner.learn = learn
        signal.signal(signal.SIGINT, signal.default_int_handler)
        main()
    """
    process = python(code, "fit", PENGUINS, "-t", "species")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    status, _, err = finish(process)
    assert status == -signal.SIGINT
    assert "Traceback" not in err


def too_many(what):
    n = 1_000_001 if what == "categories" else 5_001
    labels = pl.format(
        "label{}", pl.int_range(n).append(0).cast(pl.String).str.replace_many(list("0123456789"), list("abcdefghij"))
    )
    pl.select(x=labels, y=labels if what == "classes" else pl.lit("a")).write_csv("input")


def sparse_file(size):
    with Path("input").open("wb") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("make", "job", "message"),
    [
        (lambda: too_many("classes"), "fit", "5,001 classes; the limit is 5,000"),
        (lambda: too_many("categories"), "fit", "1,000,001 categories; the limit is 1,000,000"),
        (lambda: Path("input").write_bytes(gzip.compress(b"0" * 2**20) * 8_000), "fit", "limit of 512 MiB"),
        (lambda: sparse_file(8 * MAX_BYTES), "show", "larger than a model file may be"),
        (lambda: Path("input").write_text('{"nodes":' + "[" * 10**7), "show", "not a hornbeam model"),
    ],
    ids=["classes", "categories", "unpacked size", "model size", "nesting"],
)
def test_limits_are_refused_under_a_cap_on_memory_and_time(make, job, message):
    make()
    status, _, err = limited([job, "input", *["-t", "y"] * (job == "fit")], "RLIMIT_DATA", 2**30)
    assert status == 1
    assert message in err.splitlines()[-1]


def test_threads_fit_and_predict_at_once():
    X, y = hb.datasets.load("penguins")
    X, y = pl.concat([X] * 5), pl.concat([y] * 5)
    recipes = [algorithms.CARTClassification(n_jobs=2), algorithms.C45(n_jobs=2), algorithms.ID3(n_jobs=2)]
    alone = [recipe.learn(X, y) for recipe in recipes]

    def work(k):
        return recipes[k % 3].learn(X, y), alone[k % 3].predict_proba(X)

    with ThreadPoolExecutor(6) as pool:
        for k, (tree, shares) in enumerate(pool.map(work, range(12))):
            assert_same_tree(tree, alone[k % 3])
            assert np.array_equal(shares, tree.predict_proba(X))


def test_forked_workers_fit_and_predict():
    """Polars' own threads do not survive a fork, so its frames are the hard case."""
    code = """
        import multiprocessing, polars as pl, hornbeam as hb
        from hornbeam.algorithms import C45
        X, y = (pl.concat([part] * 4) for part in hb.datasets.load("penguins"))
        X = X.with_columns(
            pl.col("sex").cast(pl.Enum(["male", "female"])),
            day=pl.date("year", 1, 1),
            long=pl.col("bill_length_mm") > 44,
            place=pl.col("island").cast(pl.Categorical),
        )
        tables = [X, X.to_pandas(), X.to_arrow(), X.select(pl.selectors.numeric())]
        def work(k):
            tree = C45(n_jobs=2).learn(tables[k], y)
            return tree.schema, hb.to_text(tree), tree.predict(tables[k]).tolist()
        expected = list(map(work, range(4)))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(work, range(4)).get(120) == expected)
    """
    status, out, err = finish(python(code, env={"HORNBEAM_COMPILE": os.environ.get("HORNBEAM_COMPILE", "always")}))
    assert (status, out) == (0, "True\n"), err


def evaluate_compiled(**env):
    """Evaluating compiles only the small kernels that route rows."""
    return start([*COMMAND, "evaluate", "model.json", PENGUINS], {"HORNBEAM_COMPILE": "always", **env})


def assert_right(process, compiles):
    X, y = hb.datasets.load("penguins")
    status, out, err = finish(process)
    assert status == 0, err
    assert f"Accuracy {np.mean(hb.load('model.json').predict(X) == y.to_numpy()):.4f}" in out
    assert compiles is None or ("Compiling" in err) == compiles


def test_two_first_compiles_at_once_leave_a_good_cache(tmp_path):
    for process in [evaluate_compiled(NUMBA_CACHE_DIR=tmp_path / "cache") for _ in range(2)]:
        assert_right(process, compiles=None)
    assert_right(evaluate_compiled(NUMBA_CACHE_DIR=tmp_path / "cache"), compiles=False)


def test_an_install_where_nothing_can_be_written(tmp_path):
    """Files stand where the cache folders would go, which stops even the superuser."""
    shutil.copytree(TABLES.parent, "site/hornbeam", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(Path("site").rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    before = set(tmp_path.rglob("*"))
    blocked = tmp_path / "model.json" / "cache"
    process = evaluate_compiled(PYTHONPATH=tmp_path / "site", HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR="")
    assert_right(process, compiles=True)
    assert set(tmp_path.rglob("*")) == before

import os
import signal
import sys
import time
import unicodedata
from contextlib import suppress

import psutil
import pytest
from support.command import COMMAND, TABLES, finish, run, start

from benchmarks.reading import loans
from hornbeam.cli.console import note, print_table


def test_tables_line_up_and_keep_text_as_text(capsys):
    print_table(["[red]名称", "n"], [["有自己的房子", 1], ["[/b] :smile: \x1b[2J", 200], ["x" * 300, None]])
    lines = capsys.readouterr().out.splitlines()
    widths = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines[:4]}
    assert len(widths) == 1
    assert lines[0].startswith("[red]名称")
    assert lines[3].startswith(r"[/b] :smile: \x1b[2J")
    assert lines[4] == "x" * 300


def test_remarks_escape_control_codes(capsys):
    note("a\x1b[2J\nb")
    assert capsys.readouterr().err == "a\\x1b[2J\\nb\n"


def test_a_small_table_needs_no_compiler_in_any_locale(tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "fit", TABLES / "penguins.csv", "-t", "species"]
    env = {"HORNBEAM_COMPILE": "auto", "NUMBA_CACHE_DIR": tmp_path, "PYTHONIOENCODING": "ascii"}
    status, out, imports = finish(start(command, env))
    assert (status, "└─" in out) == (0, True)
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & {"numba", "sklearn", "pandas"}


def test_compiling_is_announced_once_without_a_terminal():
    code = """if True:
        from hornbeam.runtime import progress
        from hornbeam.cli.console import progress_bar
        for job in "ab":
            with progress_bar(job):
                progress.report(progress.COMPILING)
                progress.report("growing", 0.5)
    """
    status, out, err = finish(start([sys.executable, "-c", code]))
    assert (status, out, [line.split()[0] for line in err.splitlines()]) == (0, "", ["Compiling"])


def test_a_terminal_gets_a_bar_and_keeps_its_cursor():
    screen, terminal = pytest.importorskip("pty").openpty()
    process = start([*COMMAND, "fit", TABLES / "penguins.csv", "-t", "species"], {"TERM": "xterm"}, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert "Honest score" in finish(process)[1]
    assert b"Fitting: " in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("when", ["starting", "working"])
def test_ctrl_c_on_a_cluster_gives_one_line_and_leaves_no_worker(tmp_path, when):
    loans(20_000).write_csv(table := tmp_path / "loans.csv")
    code = "import signal, hornbeam.cli as cli; signal.signal(signal.SIGINT, signal.default_int_handler); cli.main()"
    arguments = ["fit", table, "-t", "repaid", "--distributed", "--n-jobs", 1]
    process = start([sys.executable, "-c", code, *arguments], start_new_session=True)
    while len(children := psutil.Process(process.pid).children()) < 2:  # the resource tracker and a worker
        assert process.poll() is None
        time.sleep(0.05)
    if when == "working":
        next(line for line in process.stderr if line.startswith("Found"))
    time.sleep(0.3)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (130, "", "Interrupted.\n")
    deadline = time.monotonic() + 5
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.02)


@pytest.mark.parametrize("command", ["fit", "predict"])
def test_ctrl_c_stops_a_cluster_job_even_if_a_library_swallows_it(tmp_path, command):
    loans(200).write_csv(table := tmp_path / "loans.csv")
    run("fit", table, "-t", "repaid", "--no-score", "-o", model := tmp_path / "model.json")
    code = """if True:
        import contextlib, signal, distributed, hornbeam.cli as cli
        def swallow(*_):
            with contextlib.suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        distributed.Client.wait_for_workers = swallow
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cli.main()
    """
    output = tmp_path / ("again.json" if command == "fit" else "scored.csv")
    arguments = [table, "-t", "repaid"] if command == "fit" else [model, table]
    status, out, _ = finish(start([sys.executable, "-c", code, command, *arguments, "--distributed", "-o", output]))
    assert (status, out, output.exists()) == (130, "", False)

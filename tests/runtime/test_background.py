"""Who compiles and who waits."""

import time

import psutil
import pytest
from support.command import finish

from hornbeam.runtime.progress import COMPILING_NOTE

UNTIL_COMPILED = """
deadline = time.monotonic() + 120
while not (squares.compiled and squares.compiled.overloads) and time.monotonic() < deadline:
    jit.expect(0.5)
    assert squares(np.arange(4.0)) == 14
    time.sleep(0.02)
print(len(squares.compiled.overloads), "compiled here:", len(squares.compiled.stats.cache_misses))
"""


def order_takers(tmp_path):
    return [
        each
        for each in psutil.process_iter(["cmdline"])
        if "hornbeam.runtime.jit.order_taker" in (each.info["cmdline"] or ())
        and str(tmp_path) in settings_of(each).get("NUMBA_CACHE_DIR", "")
    ]


def settings_of(process):
    try:
        return process.environ()
    except psutil.Error:
        return {}


def wait_for_the_end(tmp_path):
    deadline = time.monotonic() + 120
    while order_takers(tmp_path):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_repeated_small_work_gets_its_kernels_from_one_other_process(script, tmp_path):
    processes, most = [script(UNTIL_COMPILED, "auto") for _ in range(3)], 0
    while any(process.poll() is None for process in processes):
        most = max(most, len({each.pid for each in order_takers(tmp_path)}))
        time.sleep(0.1)
    assert list(map(finish, processes)) == [(0, "1 compiled here: 0\n", "")] * 3
    assert most == 1
    wait_for_the_end(tmp_path)


def test_an_exit_does_not_wait_for_the_order_and_the_next_run_gains(script, tmp_path):
    code = "jit.expect(2); print(squares(np.arange(4.0)), 'numba' in sys.modules)"
    assert script.output(code, "auto") == "14.0 False"
    assert order_takers(tmp_path) and not list(tmp_path.glob("cache/*/squares-*-*"))
    wait_for_the_end(tmp_path)
    assert script.output(code + "; print(len(squares.compiled.overloads))", "auto") == "14.0 True\n1"


def test_large_work_says_once_that_it_waits_and_later_small_work_does_not_wait(script, tmp_path):
    code = """
        from hornbeam.runtime.threads import Team
        jit.expect(100)
        with Team():
            squares(np.ones(2))
            jit.expect(0.001)
            squares(np.ones(2, "f4"))
        jit.expect(0.001)
        print(squares(np.ones(2, "i8")), [str(types[0].dtype) for types in squares.compiled.overloads])
    """
    assert finish(script(code, "foreground")) == (0, "2.0 ['float64', 'float32']\n", COMPILING_NOTE + "\n")
    assert not order_takers(tmp_path) and not list(tmp_path.glob("cache/*/*.order"))


def test_rarer_jobs_are_compiled_only_while_a_program_that_waited_is_running(script):
    rarer = """
        from hornbeam.runtime.jit import ahead, order_taker
        variant = jit.Variant.of(squares.function, (np.ones(1),))
        ahead.variants_of = lambda job: [variant]
        order_taker.LEAST_PRIORITY = 0
        order_taker.main(cache.folder().name, "rarer")
        print(len(cache.names("squares-*-*")))
    """
    waiter = script("cache.prepare(); jit.background.note_waiting(); print(flush=True); time.sleep(600)")
    try:
        waiter.stdout.readline()
        assert script.output(rarer, "never") == "1"
    finally:
        waiter.kill()
        finish(waiter)
    assert script.output(rarer.replace("np.ones(1)", "np.ones(1, 'f4')"), "never") == "1"


@pytest.mark.parametrize("obstacle", ["cache.folder().parent.touch()", "sys.executable = 'an-application'"])
def test_with_no_help_a_kernel_that_has_cost_enough_is_compiled_here(script, obstacle):
    code = f"{obstacle}\njit.SECONDS_UNHELPED = 1e-4{UNTIL_COMPILED}"
    assert script.output(code, "auto") == "1 compiled here: 1"

"""Ordering variants from the one process that compiles in the background, and starting it.

An order is a file in the cache, so every process that shares the cache shares that one too.
"""

import atexit
import functools
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from hornbeam.runtime.jit import cache
from hornbeam.runtime.jit.variants import Variant

LOCK = "background"
WAITED_LOCK = "waited"
SECONDS_TO_START = 3.0  # and take the lock

_has_failed = False


def order(variant: Variant, wants_sequel: bool = False) -> bool:
    """Ask for a variant, or else for those that usually follow it. False if the order could not be placed."""
    with suppress(pickle.PicklingError, AttributeError):  # a class that only this process has
        return cache.write(f"{time.time_ns()}-{variant.name}.order", pickle.dumps((variant, wants_sequel)))
    return False


def take_order() -> bytes | None:
    """The newest. It is removed first, so that one which kills its taker is not tried for ever."""
    for name in reversed(cache.names("*.order")):
        data = cache.read(name)
        (cache.folder() / name).unlink(missing_ok=True)
        if data:
            return data
    return None


@functools.cache
def note_waiting() -> None:
    """Hold a lock until this process ends, to show that later calls may yet come from it."""
    atexit.register((held := ExitStack()).close)
    held.enter_context(cache.claim(WAITED_LOCK, 0.1))


def may_be_called() -> bool:
    """Whether another process that has waited for the compiler is still running."""
    with cache.claim(WAITED_LOCK) as is_free:
        return is_free is False


def keep_going() -> bool:
    """Start the process if orders are waiting for it. False if it is not at work, and will not be."""
    with cache.claim(LOCK) as is_free:
        pass
    if not is_free:
        return is_free is not None
    if _has_failed or not cache.names("*.order"):
        return False
    if cache.is_first("start", SECONDS_TO_START):
        threading.Thread(target=_reap, args=(start("orders"),), daemon=True).start()
    return True


def start(duty: str) -> subprocess.Popen[bytes] | None:
    # In a frozen or embedded program, the executable is that program.
    if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        detached = {"creationflags": flags | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
    settings = {
        "PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path),
        "NUMBA_CACHE_DIR": str(cache.folder().parent),
        "HORNBEAM_COMPILE": "never",
    }
    with suppress(OSError):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "hornbeam.runtime.jit.order_taker", cache.folder().name, duty],
            env=os.environ | settings,
            cwd=cache.folder().anchor,  # so as to keep no folder from being removed
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **detached,
        )
    return None


def _reap(process: subprocess.Popen[bytes] | None) -> None:
    global _has_failed
    if process is None or process.wait() != 0:
        _has_failed = True

"""The switch between running kernels as plain Python and compiling them with Numba.

Small work runs uncompiled, without importing Numba. Once work is large or repeated, the process compiles (or loads
from the disk cache) and stays compiled. HORNBEAM_COMPILE=always or never overrides the choice.
"""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from hornbeam.runtime import progress

P = ParamSpec("P")
R = TypeVar("R")

# Kernels never allocate: callers hand them their arrays. Without Numba's runtime there is no reference counting,
# which would cost more than the work itself in small nodes.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
KERNEL_FOLDERS = ("objectives", "tree", "grow", "prune", "fit")

# The uncompiled work that is worth bearing, as (seconds, calls), to avoid compiling or to avoid loading the cache.
PATIENCE_TO_COMPILE = (6.0, 100)
PATIENCE_TO_LOAD = (1.5, 5)

mode = os.environ.get("HORNBEAM_COMPILE", "auto")
_seconds = 0.0
_calls = 0
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_methods: dict[str, Callable[..., Any]] = {}
_lock = threading.Lock()
_is_announced = ContextVar("is_announced", default=False)


def expect(uncompiled_seconds: float) -> None:
    """Announce work that would take about this long as plain Python."""
    global mode, _seconds, _calls
    if mode == "auto" and not _is_announced.get():
        _seconds += uncompiled_seconds
        _calls += 1
        seconds, calls = PATIENCE_TO_LOAD if _cache_folder().exists() else PATIENCE_TO_COMPILE
        if _seconds > seconds or _calls > calls:
            mode = "always"


@contextlib.contextmanager
def settled() -> Iterator[None]:
    """Ignore this thread's announcements, during many steps whose work has been announced as a whole."""
    token = _is_announced.set(True)
    try:
        yield
    finally:
        _is_announced.reset(token)


def is_compiled() -> bool:
    return mode == "always"


def jitable(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    _unregistered.append((function, False))
    return function


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call in a hot loop."""
    _unregistered.append((function, True))
    return function


def method(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a method of a named tuple that kernels call. A kernel is compiled for the class of the tuple that it gets.

    Overrides need no mark. No field of a tuple that kernels read may have the same name, and the tuple needs a field.
    """
    _methods.setdefault(function.__name__, function)
    return function


class kernel(Generic[P, R]):
    """A loop that Python calls, compiled or not as the switch stands."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if mode == "always":
            if self.compiled is None:
                self.compiled = _compile(self.function)
            return self.compiled(*args, **kwargs)
        with np.errstate(all="ignore"):
            return self.function(*args, **kwargs)


def _compile(function: Callable[P, R]) -> Callable[P, R]:
    with _lock:
        numba = _numba()
        while _unregistered:
            callee, inline = _unregistered.pop()
            numba.extending.register_jitable(forceinline=inline, **OPTIONS)(callee)
        for name in list(_methods):
            _register_method(name)
        dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
        if _is_writable(_cache_folder()):
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())
            dispatcher.enable_caching()
            numba.config.CACHE_DIR = usual
        return dispatcher


@functools.cache
def _register_method(name: str) -> None:
    @functools.wraps(_methods[name])
    def look_up(owner: Any, *_: Any) -> Any:
        return getattr(owner.instance_class, name, None)

    numba, options = _numba(), OPTIONS | {"forceinline": True}
    numba.extending.overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(look_up)


@functools.cache
def _numba() -> Any:
    import numba
    import numba.core.event
    import numba.extending

    class Announcer(numba.core.event.Listener):
        def on_start(self, event: Any) -> None:
            progress.report(progress.COMPILING)

        def on_end(self, event: Any) -> None:
            pass

    numba.core.event.register("numba:compile", Announcer())
    return numba


@functools.cache
def _cache_folder() -> Path:
    """A folder named for all kernel sources, since Numba itself notices changes only in the entry function's file."""
    import platformdirs

    package = Path(__file__).parents[1]
    sources = [Path(__file__), *sorted(path for name in KERNEL_FOLDERS for path in (package / name).rglob("*.py"))]
    digest = hashlib.sha256(f"{sys.version}{package}{os.environ.get('NUMBA_BOUNDSCHECK')}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("hornbeam")
    return Path(root) / digest.hexdigest()[:16]


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True

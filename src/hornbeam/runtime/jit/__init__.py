"""The switch between running kernels as plain Python and running them compiled by Numba.

    work so far   this job   a variant of a kernel that is not loaded yet
    little        small      runs plain, and Numba is not even imported
    more          small      is loaded from the cache, or else runs plain while another process compiles it
    any           large      is loaded, or else compiled here while another process compiles those that follow

HORNBEAM_COMPILE=always or never overrides the choice, and `foreground` starts no other process.
"""

import contextlib
import functools
import inspect
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from hornbeam.runtime import progress
from hornbeam.runtime.jit import background, cache
from hornbeam.runtime.jit.variants import Variant

P = ParamSpec("P")
R = TypeVar("R")

# In seconds as plain Python, each about what the step itself costs.
SECONDS_TO_LOAD = 1.5  # of all work so far, before Numba is imported
SECONDS_OF_LARGE_WORK = 10.0  # of one job, which then waits for the compiler
SECONDS_UNHELPED = 10.0  # of one variant that no other process will compile, before this one does

SECONDS_BETWEEN_LOOKS = 0.25  # in the cache, for a variant that runs plain
SECONDS_FOR_A_CLAIM = 60.0  # after which whoever is compiling a variant is taken to be stuck

is_disabled = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
mode = "never" if is_disabled else os.environ.get("HORNBEAM_COMPILE", "auto")
_seconds = 0.0
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_methods: dict[str, Callable[..., Any]] = {}
_lock = threading.RLock()
_is_large = ContextVar("is_large", default=False)
_is_settled = ContextVar("is_settled", default=False)
_noted: ContextVar[list[Variant] | None] = ContextVar("noted", default=None)
_scale = ContextVar("scale", default=1)


def expect(uncompiled_seconds: float) -> None:
    """Announce a job that would take about this long as plain Python. It lasts until this thread's next."""
    global _seconds
    if _is_settled.get():
        _seconds = max(_seconds, uncompiled_seconds)
        _is_large.set(_is_large.get() or uncompiled_seconds > SECONDS_OF_LARGE_WORK)
    else:
        _seconds += uncompiled_seconds
        _is_large.set(uncompiled_seconds > SECONDS_OF_LARGE_WORK)


@contextlib.contextmanager
def settled() -> Iterator[None]:
    """Take this thread's announcements as steps of the job last announced. A small step leaves a large job large."""
    token = _is_settled.set(True)
    try:
        yield
    finally:
        _is_settled.reset(token)


@contextlib.contextmanager
def noting(scale: int = 1) -> Iterator[list[Variant]]:
    """Run this thread's kernels plain, and list the variant of each call. Each row stands for `scale` rows."""
    variants: list[Variant] = []
    token, scale_token = _noted.set(variants), _scale.set(scale)
    try:
        yield variants
    finally:
        _noted.reset(token)
        _scale.reset(scale_token)


def scale() -> int:
    """By which to multiply a count of rows that chooses among kernels, so that a small rehearsal finds them all."""
    return _scale.get()


def is_compiled() -> bool:
    """Whether kernels run compiled whatever is announced."""
    return mode == "always"


def may_be_compiled() -> bool:
    return mode == "always" or (_seconds > SECONDS_TO_LOAD and mode in ("auto", "foreground"))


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


@dataclass
class PlainRuns:
    """Of one variant, in this process."""

    seconds: float = 0.0
    next_look: float = 0.0
    is_ordered: bool = False


class kernel(Generic[P, R]):
    """A loop that Python calls, compiled or not as the switch stands."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function: Callable[..., R] = function
        self.compiled: Any = None
        self._plain_runs: dict[Variant, PlainRuns] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        values: tuple[Any, ...] = args
        if kwargs or self.function.__defaults__:
            bound = inspect.signature(self.function).bind(*args, **kwargs)
            bound.apply_defaults()
            values = bound.args
        if (noted := _noted.get()) is not None:
            noted.append(Variant.of(self.function, values))
        elif may_be_compiled():
            return (self.compiled or self._choose(*values))(*values)
        with np.errstate(all="ignore"):
            return self.function(*values)

    def _obtain(self, variant: Variant) -> Callable[..., R]:
        """Load the variant, or compile it, or wait for the process that is already doing so."""
        with _lock:
            cache.prepare()
            if loaded := self._load(variant):
                return loaded
            _begin_wait(variant)
            with cache.claim(variant.name, SECONDS_FOR_A_CLAIM):
                return self._load(variant) or self.build(variant)

    def build(self, variant: Variant) -> Callable[..., R]:
        with _lock:
            return _compiler().build(self._dispatcher(), variant)

    def _choose(self, *values: Any) -> Callable[..., R]:
        variant = Variant.of(self.function, values)
        if mode == "always" or _is_large.get():
            return self._obtain(variant)
        runs = self._plain_runs.setdefault(variant, PlainRuns())
        # Small work does not wait for a thread that is compiling either.
        if time.monotonic() >= runs.next_look and _lock.acquire(blocking=False):
            try:
                if found := self._look_for(variant, runs):
                    return found
            finally:
                _lock.release()
        return functools.partial(self._run_plain, runs)

    def _look_for(self, variant: Variant, runs: PlainRuns) -> Callable[..., R] | None:
        runs.next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
        cache.prepare()
        if cache.names(f"{variant.name}-*") and (loaded := self._load(variant)):
            return loaded
        if mode == "auto":
            if not runs.is_ordered:
                runs.is_ordered = background.order(variant)
            if background.keep_going():
                return None
        return self._obtain(variant) if runs.seconds > SECONDS_UNHELPED else None

    def _run_plain(self, runs: PlainRuns, *values: Any) -> R:
        start = time.monotonic()
        with np.errstate(all="ignore"):
            result = self.function(*values)
        runs.seconds += time.monotonic() - start
        return result

    def _load(self, variant: Variant) -> Callable[..., R] | None:
        return _compiler().load(self._dispatcher(), variant)

    def _dispatcher(self) -> Any:
        if self.compiled is None:
            self.compiled = _compiler().new_dispatcher(self.function, self._choose)
        return self.compiled


def _begin_wait(variant: Variant) -> None:
    progress.report(progress.COMPILING)
    is_worker = multiprocessing.parent_process() is not None  # of a pool, which shares one terminal
    if mode != "always" and (not is_worker or cache.is_first("note", SECONDS_FOR_A_CLAIM)):
        progress.note_compiling()
    if mode == "auto" and background.order(variant, wants_sequel=True):
        background.note_waiting()
        background.keep_going()


def _compiler() -> Any:
    """The module, once it knows of every function that has been marked so far."""
    from hornbeam.runtime.jit import compiler

    while _unregistered:
        compiler.register_function(*_unregistered.pop())
    for each in list(_methods.values()):
        compiler.register_method(each)
    return compiler

"""The few shapes of task graph in use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import add, attrgetter
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import Delayed

from hornbeam.fit.on_dask.capacity import capacity
from hornbeam.runtime import progress

FAN_IN = 4

Part = Delayed | tuple[Any, ...]  # a tuple stands for several arguments


def shared(value: Any) -> Delayed:
    """A value that many tasks read. It is sent once, and Dask neither hashes it nor looks inside."""
    return task(_Constant(value))


class _Constant:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def task(function: Callable[..., Any], *arguments: Any, name: str = "") -> Delayed:
    """The first argument may be a list of tasks. Dask learns how long tasks take by their names."""
    key = f"{name or _name_of(function)}-{uuid4().hex}"
    if arguments and isinstance(parts := arguments[0], list):
        # Given the list itself, Dask would copy all of its graph, and let go of any kept results in it.
        function, arguments = partial(_with_list, function, len(parts)), (*parts, *arguments[1:])
    return dask.delayed(function, name=key)(*arguments, dask_key_name=key)


def _name_of(function: Callable[..., Any]) -> str:
    return getattr(getattr(function, "func", function), "__name__", "shared").strip("_")  # a partial has no name


def _with_list(function: Callable[..., Any], length: int, *arguments: Any) -> Any:
    return function(list(arguments[:length]), *arguments[length:])


def mapped(work: Callable[..., Any], parts: Iterable[Part], *arguments: Any) -> list[Delayed]:
    """`work(part, *arguments)` for each part."""
    common = shared((work, arguments))
    return [task(_call, *(part if isinstance(part, tuple) else [part]), common, name=_name_of(work)) for part in parts]


def _call(*given: Any) -> Any:
    *own, (work, arguments) = given
    return work(*own, *arguments)


def fields(parts: Iterable[Delayed], name: str) -> list[Delayed]:
    """One attribute of each. If all such tasks had one name, Dask could take them for roots, and run them anywhere."""
    return [task(attrgetter(name), part, name=name) for part in parts]


def map_reduce(
    work: Callable[..., Any], merge: Callable[[list[Any]], Any], parts: Iterable[Part], *arguments: Any
) -> Any:
    return computed(merged(merge, mapped(work, parts, *arguments)))


def added(parts: list[Any]) -> Any:
    return reduce(add, parts)


def merged(merge: Callable[[list[Any]], Any], parts: Sequence[Delayed]) -> Delayed:
    """The parts merged on the workers, a few at a time and always in the same order."""
    while len(parts) > 1:
        parts = [task(merge, list(parts[first : first + FAN_IN])) for first in range(0, len(parts), FAN_IN)]
    return parts[0]


def computed(result: Delayed) -> Any:
    return dask.compute(result, optimize_graph=False)[0]


def one_by_one(parts: Sequence[Delayed], stage: str) -> Iterator[Any]:
    """The parts' results in order, with only a few worked out ahead."""
    ahead = 2 * capacity().n_threads
    started = deque(kept(parts[:ahead]))
    for done in range(len(parts)):
        progress.report(stage, done / len(parts))
        started.extend(kept(parts[done + ahead : done + ahead + 1]))
        yield computed(started.popleft())


def kept(parts: Sequence[Delayed]) -> list[Delayed]:
    """The parts, held by the workers for as long as the result is."""
    return list(dask.persist(*parts, optimize_graph=False))

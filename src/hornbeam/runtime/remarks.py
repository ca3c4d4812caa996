"""How the library says what it decided or left out, without printing. The command shows these on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object] | None] = ContextVar("remarks", default=None)


def remark(*lines: str) -> None:
    if listener := _listener.get():
        for line in lines:
            listener(line)


@contextmanager
def remarks_to(listener: Callable[[str], object]) -> Iterator[None]:
    """Within the block, pass each remark on how a file was read to `listener`, such as `print` or a list's `append`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)

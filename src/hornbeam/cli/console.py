"""What a command prints. Results go to standard output; remarks and the progress bar go to standard error.

Rich is imported only for a table or a bar, so that other runs start sooner.
"""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from hornbeam.data.wording import printable
from hornbeam.language import tr, tr_in
from hornbeam.runtime import progress

_interrupted = threading.Event()


def say(text: str = "") -> None:
    """Print a result as it is. Users' text within it must have been through `printable`."""
    print(text, flush=True)


def note(*lines: str) -> None:
    """Tell the user something that is not the result. The job goes on if nobody is reading."""
    with suppress(BrokenPipeError):
        for line in lines:
            print(printable(line), file=sys.stderr, flush=True)


def note_written(file: object) -> None:
    note(tr("Wrote {file}.", file=file))


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> None:
    """Cells show as text, never as markup, and are never cut short. Columns not in `left` align to the right."""
    from rich.console import Console

    from hornbeam.explain.display.cell_layout import NEVER_WRAP, table_text

    say(table_text(header, rows, left, Console(width=NEVER_WRAP)))


@contextmanager
def progress_bar(job: str, ends_cleanly: bool = False) -> Iterator[None]:
    """Long work: a terminal shows a bar, compiling is announced, and Ctrl-C acts at once. Write files outside it.

    With `ends_cleanly`, Ctrl-C unwinds as usual, for work that has processes or drafts to clear away.
    The catalogue has the job and its stages under [progress].
    """
    shown = _bar(tr_in("progress", job)) if sys.stderr.isatty() else nullcontext(lambda *_: None)
    # Python hears Ctrl-C only between bytecodes, which the compiler or a large kernel can put off for seconds.
    with nullcontext() if ends_cleanly else _on_interrupt(signal.SIG_DFL), shown as show:

        def listen(stage: str, done: float | None) -> None:
            _stop_if_interrupted()
            if stage == progress.COMPILING:
                progress.note_compiling()
            show(stage, done)

        with progress.listening(listen):
            yield
        _stop_if_interrupted()


@contextmanager
def _bar(job: str) -> Iterator[Callable[[str, float | None], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(job, total=None)

    def show(stage: str, done: float | None) -> None:
        description = tr("{subject}: {detail}", subject=job, detail=tr_in("progress", stage))
        bar.update(task, description=description, completed=100 * (done or 0))
        bar.tasks[task].total = None if done is None else 101  # short of the end, at which Rich stops its clock

    with bar:
        bar.console.show_cursor(True)  # a killed process could not bring it back
        yield show


@contextmanager
def interrupt_unwinds() -> Iterator[None]:
    """Ctrl-C gives one line, and no log of the tasks that it cut off."""

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one kills
        _interrupted.set()
        logging.disable()
        note(tr("Interrupted."))
        raise KeyboardInterrupt

    try:
        with _on_interrupt(unwind):
            yield
        _stop_if_interrupted()
    finally:
        _interrupted.clear()


def _stop_if_interrupted() -> None:
    """A library can swallow the first KeyboardInterrupt, as `subprocess` does while it forks."""
    if _interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def _on_interrupt(handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)

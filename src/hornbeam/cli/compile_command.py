"""`hornbeam compile`: fill the cache of compiled kernels."""

from hornbeam.cli.console import progress_bar, say
from hornbeam.data.wording import printable
from hornbeam.language import tr
from hornbeam.runtime.jit.ahead import compile_kernels

EXAMPLES = ("hornbeam compile", "NUMBA_CACHE_DIR=/opt/kernels hornbeam compile")


def compile() -> None:
    """Compile the kernels now, as when building an image, so that common jobs never wait."""
    with progress_bar("Compiling"):
        folder = compile_kernels()
    say(tr("The compiled kernels are in {folder}.", folder=printable(folder)))

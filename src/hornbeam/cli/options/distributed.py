"""The options that run a command on a Dask cluster. `hornbeam.cluster` loads Dask, so it is imported only if wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from hornbeam.cli.console import interrupt_unwinds, progress_bar
from hornbeam.cli.options.declaring import Option, Section
from hornbeam.errors import HornbeamError, import_extra
from hornbeam.files.memory import check_fits
from hornbeam.runtime.threads import count_threads

MaxBins = Annotated[
    int | None,
    Option(
        "The most bins a column has on a cluster. The search is exact with any number.", "N", Section.CLUSTER, min=2
    ),
]


@dataclass
class ClusterOptions:
    distributed: Annotated[bool, Option("Run on a Dask cluster on this machine.", section=Section.CLUSTER)] = False
    scheduler: Annotated[
        str | None, Option("Run on this Dask cluster, whose workers see the same files.", "ADDRESS", Section.CLUSTER)
    ] = None

    def is_wanted(self, file: str) -> bool:
        """Without a cluster, a table that needs one is refused."""
        if self.distributed or self.scheduler:
            import_extra("distributed", "dask")
            import_extra("hornbeam.cluster", "dask")
            return True
        if file != "-":
            check_fits(file, "Add --distributed to work on it in parts, or --scheduler ADDRESS to use a Dask cluster.")
        return False

    @contextmanager
    def connected(self, n_jobs: int | None = None) -> Iterator[None]:
        from hornbeam.cluster import connected

        if self.scheduler and (self.distributed or n_jobs):
            other = "--distributed" if self.distributed else "--n-jobs"
            raise HornbeamError(f"{other} does not apply with --scheduler, whose cluster is already running.")
        with interrupt_unwinds(), connected(self.scheduler, None if n_jobs is None else count_threads(n_jobs)):
            yield

    @contextmanager
    def running(self, job: str) -> Iterator[None]:
        with progress_bar(job, ends_cleanly=True), self.connected():
            yield

"""Starting a cluster on this machine, or joining one."""

import logging
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster
from distributed.system import MEMORY_LIMIT

from hornbeam.errors import HornbeamError
from hornbeam.runtime import progress
from hornbeam.runtime.threads import count_threads

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 60
# A worker's libraries alone take about 400 MB, and Dask pauses one that nears its limit.
LEAST_BYTES_A_WORKER = 2**30
# Dask reads each spilled block into new memory, and faulting that in by small pages takes longer than the read.
HUGE_PAGES = {"distributed.nanny.pre-spawn-environ.GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def local_cluster(n_workers: int, **options: Any) -> LocalCluster:
    """One-thread worker processes. A scheduler runs whatever code it is sent, so all listen on loopback only."""
    with dask.config.set(HUGE_PAGES):
        return LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or its health checks would claim port 8787
            silence_logs=logging.CRITICAL,  # failures reach the caller anyway, and a closing worker logs a false one
            **options,
        )


def _start_deaf(n_workers: int, stack: ExitStack) -> LocalCluster:
    """A terminal sends Ctrl-C to the workers too. They inherit this thread's mask, and leave it to the client."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # first, since starting it lifts the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    return stack.enter_context(local_cluster(n_workers, memory_limit=MEMORY_LIMIT // n_workers))


@contextmanager
def connected(address: str | None = None, n_workers: int | None = None) -> Iterator[None]:
    """An active client, of the scheduler at `address` or else of a local cluster that ends with the block."""
    progress.report("connecting" if address else "starting workers")
    with ExitStack() as stack:
        count = n_workers or max(min(count_threads(None), MEMORY_LIMIT // LEAST_BYTES_A_WORKER), 1)
        # Another thread starts it, since a cluster that is interrupted while it starts cannot be closed.
        with ThreadPoolExecutor(1) as starter:
            cluster = address or starter.submit(_start_deaf, count, stack).result()
        try:
            client = stack.enter_context(Client(cluster, timeout=SECONDS_TO_CONNECT))
            client.wait_for_workers(1, SECONDS_FOR_A_WORKER)
        except (OSError, ValueError) as error:
            raise HornbeamError(f"There is no scheduler with workers at {address}: {error}") from error
        try:
            yield
        except KilledWorker as error:
            raise HornbeamError("Workers kept dying, most likely for lack of memory. Give each one more.") from error

"""Starting a cluster on this machine, or joining one."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client, KilledWorker, LocalCluster
from distributed.system import MEMORY_LIMIT

from hornbeam.errors import HornbeamError
from hornbeam.runtime import progress
from hornbeam.runtime.threads import count_threads

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 60
# A worker's libraries alone take about 400 MB, and Dask pauses one that nears its limit.
LEAST_BYTES_A_WORKER = 2**30


def local_cluster(n_workers: int, **options: Any) -> LocalCluster:
    """One-thread worker processes. A scheduler runs whatever code it is sent, so all listen on loopback only."""
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health checks would otherwise claim port 8787
        silence_logs=logging.CRITICAL,  # failures reach the caller anyway, and a closing worker logs a false one
        **options,
    )


@contextmanager
def connected(address: str | None = None, n_workers: int | None = None) -> Iterator[None]:
    """An active client, of the scheduler at `address` or else of a local cluster that ends with the block."""
    progress.report("connecting" if address else "starting workers")
    with ExitStack() as stack:
        count = n_workers or max(min(count_threads(None), MEMORY_LIMIT // LEAST_BYTES_A_WORKER), 1)
        cluster = address or stack.enter_context(local_cluster(count, memory_limit=MEMORY_LIMIT // count))
        try:
            client = stack.enter_context(Client(cluster, timeout=SECONDS_TO_CONNECT))
            client.wait_for_workers(1, SECONDS_FOR_A_WORKER)
        except (OSError, ValueError) as error:
            raise HornbeamError(f"There is no scheduler with workers at {address}: {error}") from error
        try:
            yield
        except KilledWorker as error:
            raise HornbeamError("Workers kept dying, most likely for lack of memory. Give each one more.") from error

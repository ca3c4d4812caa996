"""The size of the cluster, and what follows from it: how large a task may be, and what stays on disk."""

import os
from typing import NamedTuple

import dask
from distributed import Client, default_client
from distributed.system import MEMORY_LIMIT

# Smaller workers get smaller tasks: a thread holds a few blocks and histograms at once, beside its libraries.
MAX_PIECE_BYTES = 256 * 2**20
PIECES_IN_MEMORY = 32
# Of a worker's memory. Dask starts to spill at 0.6, and refuses a task whose inputs add up to more than 1.
SHARE_FOR_ROWS = 0.5
SHARE_THAT_SPILLS = 0.61


class Capacity(NamedTuple):
    n_threads: int
    piece_bytes: int  # the most that a block of rows, or a batch's histograms, should take
    total_bytes: int
    worker_bytes: int  # the limit that all workers have, or 0 if they have none or differ

    def spilling_size(self, n_bytes: int) -> int:
        """The least size for the pieces of so many bytes to declare: 0 if they fit in memory.

        Dask deletes a spilled value when it reads it, and soon has to write it again. But one that is too large to
        stay in memory is left on disk, so pieces that are read over and over claim to be that large.
        """
        return int(SHARE_THAT_SPILLS * self.worker_bytes) if n_bytes > SHARE_FOR_ROWS * self.total_bytes else 0


def active_client() -> Client | None:
    try:
        return default_client()
    except ValueError:
        return None


def capacity() -> Capacity:
    client = active_client()
    workers = client.scheduler_info(n_workers=-1)["workers"].values() if client else []
    n_threads = sum(worker["nthreads"] for worker in workers) or dask.config.get("num_workers", None) or os.cpu_count()
    limited = [worker for worker in workers if worker["memory_limit"]]
    limits = [worker["memory_limit"] for worker in limited]
    pieces = [worker["memory_limit"] // worker["nthreads"] // PIECES_IN_MEMORY for worker in limited]
    worker_bytes = limits[0] if len({worker["memory_limit"] for worker in workers}) == 1 and limits else 0
    return Capacity(n_threads or 1, min([MAX_PIECE_BYTES, *pieces]), sum(limits) or MEMORY_LIMIT, worker_bytes)

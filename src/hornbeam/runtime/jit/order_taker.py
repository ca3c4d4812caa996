"""The processes that compile in the background.

One takes orders until none is left, and after a wait goes on to the common jobs. It then starts another for the rarer
jobs, which stops early if the program that waited ends.
"""

import functools
import os
import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from hornbeam.runtime.jit import ahead, background, cache
from hornbeam.runtime.jit.variants import Variant

NICENESS = 5  # low, but on a busy machine it still gets a quarter of a core
LEAST_PRIORITY = 19
SECONDS_IDLE = 1.0


def main(folder_name: str, duty: str) -> None:
    if folder_name != cache.folder().name:
        sys.exit("hornbeam has changed on the disk since the ordering process imported it.")
    if hasattr(os, "nice"):
        os.nice(NICENESS if duty == "orders" else LEAST_PRIORITY)
    # It outwaits those who take the lock only to see whether it is free.
    with cache.claim(background.LOCK if duty == "orders" else duty, 0.2) as is_mine:
        if is_mine:
            (_take_orders if duty == "orders" else _compile_rarer_jobs)()


def _take_orders() -> None:
    ahead_of_need, has_waited, last_work = _common_variants(), False, time.monotonic()
    while time.monotonic() - last_work < SECONDS_IDLE:
        if data := background.take_order():
            with suppress(Exception):  # whoever needs that variant will compile it, and hear what is wrong
                variant, wants_sequel = pickle.loads(data)
                has_waited |= wants_sequel
                (_order_sequel if wants_sequel else _compile)(variant)
        elif has_waited and (variant := next(ahead_of_need, None)):
            _compile(variant)
        else:
            time.sleep(0.05)
            continue
        last_work = time.monotonic()


def _order_sequel(variant: Variant) -> None:
    """The newest order is taken first, so this works back from the end of the likeliest fit, to meet whoever waits."""
    fits = (_variants_of(i) for i, job in enumerate(ahead.COMMON_JOBS) if not job.is_read)
    if job := next((job for job in fits if variant in job), None):
        for each in job[job.index(variant) + 1 :]:
            if not ahead.is_kept(each):
                background.order(each)  # again, if it has to move up the queue


def _common_variants() -> Iterator[Variant]:
    """Asked for once the orders have run out, when a core is likely to be free for the rarer jobs."""
    if background.may_be_called():
        background.start("rarer")
    for i in range(len(ahead.COMMON_JOBS)):
        yield from _variants_of(i)


def _compile_rarer_jobs() -> None:
    for variant in (variant for job in ahead.RARER_JOBS for variant in ahead.variants_of(job)):
        if not background.may_be_called():
            return
        _compile(variant)


def _compile(variant: Variant) -> None:
    with suppress(Exception), cache.claim(variant.name) as is_mine:
        if is_mine:
            ahead.keep(variant)


@functools.cache
def _variants_of(common_job: int) -> list[Variant]:
    return ahead.variants_of(ahead.COMMON_JOBS[common_job])


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Sorting a column once, into the entries that growth then only partitions.

An entry is a row's place in its node, shifted past two flags. The values themselves are never needed again.

    values    7.5  NaN  2.0  7.5          places    2    0    3    1
    places     0    1    2    3    ──▶    flags    new  new   -   gap
"""

import math
from itertools import pairwise

import numpy as np

from hornbeam.objectives.base.criterion import FLAG_BITS, GAP, NEW_VALUE
from hornbeam.runtime.jit import jitable, kernel

MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF


def sort_columns(values: np.ndarray, bounds: np.ndarray, entries: np.ndarray, features: np.ndarray) -> None:
    """Sort each line of `values` within each node, whose places start at one of the `bounds`, into a feature's entries.

    NumPy sorts integers several times as fast as it finds an order, so the place rides in each key's low bits.
    """
    bits, keys, is_shortened = values.view(np.int64), np.empty(values.shape, np.int64), np.zeros(len(values), bool)
    runs = list(pairwise(bounds.tolist()))
    place_bits = max(stop - start for start, stop in runs).bit_length()
    _pack_keys(values, bits, bounds, place_bits, keys, is_shortened)
    for start, stop in runs:
        keys[:, start:stop].sort()
    _unpack_all(keys, values, bits, bounds, place_bits, is_shortened, entries, features)


@jitable
def shell_sort(keys: np.ndarray) -> None:
    """For the short lists that kernels sort themselves."""
    gap = 1
    while 9 * gap < 2 * len(keys):
        gap = 9 * gap // 4 + 1
    while gap:
        for i in range(gap, len(keys)):
            key = keys[i]
            j = i
            while j >= gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key
        gap = 4 * gap // 9


@jitable
def bucket_sort(keys: np.ndarray, spare: np.ndarray) -> None:
    """For keys that are fairly evenly spread. `spare` is twice as long, and one more."""
    count = len(keys)
    if count < 24:
        shell_sort(keys)
        return
    copied, ends = spare[:count], spare[count : 2 * count + 1]
    lowest = highest = keys[0]
    for i in range(count):
        lowest, highest = min(lowest, keys[i]), max(highest, keys[i])
        copied[i], ends[i + 1] = keys[i], 0
    shift, ends[0] = 0, 0
    while (highest - lowest) >> shift >= count:
        shift += 1
    for i in range(count):
        ends[((copied[i] - lowest) >> shift) + 1] += 1
    for bucket in range(count):
        ends[bucket + 1] += ends[bucket]
    for i in range(count):
        bucket = (copied[i] - lowest) >> shift
        keys[ends[bucket]] = copied[i]
        ends[bucket] += 1
    start = 0
    for bucket in range(count):
        if ends[bucket] > start + 1:
            shell_sort(keys[start : ends[bucket]])
        start = ends[bucket]


@jitable
def _key(value: float, bits: int) -> int:
    """An integer that sorts as the value does, with both zeros equal and NaN last."""
    magnitude = bits & MAGNITUDE
    return MAGNITUDE if math.isnan(value) else -magnitude if bits < 0 else magnitude


@kernel
def _pack_keys(
    values: np.ndarray,
    bits: np.ndarray,
    bounds: np.ndarray,
    place_bits: int,
    keys: np.ndarray,
    is_shortened: np.ndarray,
) -> None:
    """Also notes the lines in which making room for the places cost any value a bit."""
    low = (1 << place_bits) - 1
    for line in range(len(values)):
        lost = 0
        for node in range(len(bounds) - 1):
            start, stop = bounds[node], bounds[node + 1]
            own, own_bits, own_keys = values[line, start:stop], bits[line, start:stop], keys[line, start:stop]
            for place in range(len(own)):
                own_keys[place] = (_key(own[place], own_bits[place]) & ~low) | place
                lost |= 0 if math.isnan(own[place]) else own_bits[place]
        is_shortened[line] = lost & low != 0


@kernel
def _unpack_all(
    keys: np.ndarray,
    values: np.ndarray,
    bits: np.ndarray,
    bounds: np.ndarray,
    place_bits: int,
    is_shortened: np.ndarray,
    entries: np.ndarray,
    features: np.ndarray,
) -> None:
    for line in range(len(keys)):
        for node in range(len(bounds) - 1):
            run = slice(bounds[node], bounds[node + 1])
            own = entries[features[line]][run]
            _unpack_keys(keys[line][run], values[line][run], bits[line][run], place_bits, is_shortened[line], own)


@jitable
def _unpack_keys(
    keys: np.ndarray, values: np.ndarray, bits: np.ndarray, place_bits: int, is_shortened: bool, entries: np.ndarray
) -> None:
    low = (1 << place_bits) - 1
    n_known = len(keys)
    while n_known and keys[n_known - 1] | low == MAGNITUDE:
        n_known -= 1
        entries[n_known] = (keys[n_known] & low) << FLAG_BITS | GAP | NEW_VALUE
    _write_entries(keys[:n_known], low, entries)
    start = 0
    while is_shortened and start < n_known - 1:
        stop = start + 1
        while stop < n_known and not entries[stop] & NEW_VALUE:
            stop += 1
        if stop - start > 1:
            _repair_run(keys[start:stop], values, bits, place_bits, entries[start:stop])
        start = stop


@jitable
def _write_entries(keys: np.ndarray, low: int, entries: np.ndarray) -> None:
    if len(keys):
        entries[0] = (keys[0] & low) << FLAG_BITS | NEW_VALUE
    for i in range(1, len(keys)):
        entries[i] = (keys[i] & low) << FLAG_BITS | int(keys[i] | low != keys[i - 1] | low)


@jitable
def _repair_run(keys: np.ndarray, values: np.ndarray, bits: np.ndarray, place_bits: int, entries: np.ndarray) -> None:
    """Sort rows whose shortened keys tie by the bits that were dropped."""
    low = (1 << place_bits) - 1
    differences = 0
    for i in range(len(keys)):
        row = keys[i] & low
        keys[i] = (_key(values[row], bits[row]) & low) << place_bits | row
        differences |= keys[i] ^ keys[0]
    if differences > low:
        shell_sort(keys)
        _write_entries(keys, low, entries)

"""The best cut in a sorted column."""

import numpy as np

from hornbeam.grow.search.candidate import NO_CUT
from hornbeam.grow.search.tally import Limits, Tally, has_more_limits, improve
from hornbeam.objectives.base.criterion import FLAG_BITS, GAP, NEW_VALUE, NodeRows, TrendRoom, add_place, clear, size_at
from hornbeam.objectives.base.screen import SCREEN_MARGIN
from hornbeam.runtime.jit import inlined, jitable


@inlined
def tally_gaps(tally: Tally, entries: np.ndarray, rows: NodeRows) -> int:
    """Sum up the rows that lack the feature. Returns how many have it."""
    clear(tally.missing)
    n_known = len(entries)
    while n_known and entries[n_known - 1] & GAP:
        n_known -= 1
        add_place(tally.criterion, tally.missing, rows, entries[n_known] >> FLAG_BITS)
    return n_known


@inlined
def count_cuts(tally: Tally, entries: np.ndarray, rows: NodeRows, min_side: float) -> int:
    """How many cuts leave `min_side` on both sides."""
    first, stop = 0, len(entries)
    left = right = 0.0
    while first < stop and (left < min_side or first == 0):
        left += size_at(tally.criterion, rows, entries[first] >> FLAG_BITS)
        first += 1
    while stop >= first and stop > 0 and (right < min_side or stop == len(entries)):
        stop -= 1
        right += size_at(tally.criterion, rows, entries[stop] >> FLAG_BITS)
    count = 0
    inner = entries[first : stop + 1]
    for i in range(len(inner)):
        count += int(inner[i] & NEW_VALUE)
    return count


@jitable
def trend_room(tally: Tally, limits: Limits) -> TrendRoom:
    """A little wider than `meets_more_limits`, which has the last word."""
    event = -1
    for k in range(len(tally.event) if limits.trend else 0):
        event = k if event < 0 and tally.event[k] else event
    if event < 0:
        return TrendRoom(0.0, np.inf, np.inf, 0.0, 0)
    value = tally.criterion.sort_key(tally.pool, tally.event)
    below, above = (value - limits.lowest) / SCREEN_MARGIN, (limits.highest - value) / SCREEN_MARGIN
    slack = (1 - SCREEN_MARGIN) * abs(value) * tally.criterion.mass(tally.pool)
    if limits.trend > 0:
        return TrendRoom(-1.0, below, above, slack, event)
    return TrendRoom(1.0, above, below, slack, event)


@inlined
def best_cut(tally: Tally, limits: Limits, entries: np.ndarray, rows: NodeRows, best: float) -> tuple[float, int]:
    """Move the entries into `tally.left` in turn. Returns the best gain above `best`, and the last entry left of it."""
    criterion = tally.criterion
    i, stop = 0, len(entries)
    if not has_more_limits(limits):
        i, stop = criterion.shortlist((tally.pool, tally.left, tally.spare), entries, rows, limits.min_side, best)
    for passed in range(i):
        add_place(criterion, tally.left, rows, entries[passed] >> FLAG_BITS)
    entries, screen, cut = entries[:stop], criterion.screen(tally.pool, tally.spare), NO_CUT
    room = trend_room(tally, limits)
    while True:
        i = criterion.skip(screen, room, tally.left, entries, rows, i, best)
        if i == len(entries):
            return best, cut
        gain = improve(tally, limits, best)
        if gain > best:
            best, cut = gain, i - 1

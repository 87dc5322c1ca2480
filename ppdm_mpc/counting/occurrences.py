"""Counting for sparse rows: only the rows that hold an itemset's first item are visited."""

from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.bitmaps import intersect
from ppdm_mpc.counting.branches import open_branch
from ppdm_mpc.kernel import as_int, kernel

_SCRATCH = 1 << 17  # words of bitmap for one first item: about the size of a core's cache


@dataclass(frozen=True)
class Occurrences:
    """The rows with their items in order, and for each item, what follows it in its rows."""

    entries: Array
    starts: Counts  # item i owns `rests[starts[i]:starts[i + 1]]`
    rests: Array  # pairs of bounds in `entries`

    @classmethod
    def of(cls, offsets: Counts, items: Indices, places: Indices, size: int) -> "Occurrences":
        return cls(*_invert(offsets, items, places, size))

    def cost(self, batch: Batch) -> float:
        return 20.0 * (len(self.entries) + len(batch))

    def add_counts(self, batch: Batch, counts: Indices) -> None:
        count = _count_pairs if batch.length == 2 else _count_projected
        count(
            self.entries, self.starts, self.rests, batch.prefixes, batch.parent, batch.tail, counts
        )


@kernel
def _invert(
    offsets: Counts, items: Indices, places: Indices, size: int
) -> tuple[Array, Counts, Array]:
    """Two counting sorts: by item, and then back by row, which leaves each row in order."""
    u, rows = np.uint64, len(offsets) - 1
    starts, bounds = np.zeros(size + 2, np.int64), np.zeros((rows + 1, 2), np.uint32)
    for row in range(rows):
        kept = 0
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            place = places[u(items[entry])]
            starts[u(place + 2)] += place >= 0
            kept += place >= 0
        bounds[row, 1] = bounds[row + 1, 0] = bounds[row, 0] + kept
    for item in range(size):
        starts[item + 2] += starts[item + 1]
    holders = np.empty(starts[-1], np.uint32)
    for row in range(rows):
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            place = places[u(items[entry])]
            if place >= 0:
                holders[u(starts[u(place + 1)])] = row
                starts[u(place + 1)] += 1
    entries, rests = np.empty_like(holders), np.empty((len(holders), 2), np.uint32)
    for item in range(size):
        for at in range(u(starts[item]), u(starts[item + 1])):
            holder = holders[at]
            entries[bounds[holder, 0]] = item
            bounds[holder, 0] += 1
            rests[at, 0], rests[at, 1] = bounds[holder, 0], bounds[holder, 1]
    return entries, starts[: size + 1], rests


@kernel
def _count_pairs(
    entries: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    counts: Indices,
) -> None:
    """One pass over an item's rows tallies all of its pairs."""
    u, tally, begin = np.uint64, np.zeros(len(starts), np.int32), 0
    while begin < len(tail):
        first, end = prefixes[parent[begin], 0], begin + 1
        while end < len(tail) and parent[u(end)] == parent[begin]:
            end += 1
        if starts[first] < starts[first + 1]:
            for at in range(u(starts[first]), u(starts[first + 1])):
                for entry in range(rests[at, 0], rests[at, 1]):
                    tally[entries[entry]] += 1
            for c in range(u(begin), u(end)):
                counts[c] += tally[u(tail[c])]
            tally[first:] = 0
        begin = end


@kernel
def _count_projected(
    entries: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    counts: Indices,
) -> None:
    """For each first item, make bitmaps of its rows alone, for the items that its itemsets use."""
    u, begin = np.uint64, as_int(0)
    slots, used = np.zeros(len(starts), np.uint32), np.empty(len(starts), np.uint32)
    while begin < len(tail):
        first = prefixes[parent[begin], 0]
        end, size = open_branch(prefixes, parent, tail, begin, slots, used)
        stripe = 64 * max(_SCRATCH // size, 16)
        for low in range(starts[first], starts[first + 1], stripe):
            rows = min(stripe, starts[first + 1] - low)
            bits = np.zeros((size, (rows + 63) >> 6), np.uint64)
            for row in range(u(rows)):
                at, word, bit = u(low) + row, row >> u(6), u(1) << (row & u(63))
                for entry in range(rests[at, 0], rests[at, 1]):
                    bits[slots[entries[entry]], word] |= bit
            part = slice(begin, end)
            intersect(bits, slots, prefixes, as_int(1), parent[part], tail[part], counts[part])
        for slot in range(1, size):
            slots[used[slot]] = 0
        begin = end

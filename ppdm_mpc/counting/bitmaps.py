"""Counting for dense rows: a bit for each item and row, intersected 64 rows at a time."""

from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices, Words
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.kernel import kernel, popcount

_STRIPE = 256  # words of one item that are worked on together, so that all items' stay in cache


@dataclass(frozen=True)
class Bitmaps:
    stripes: Words  # by stripe of rows, then item, then word

    @classmethod
    def of(cls, offsets: Counts, items: Indices, places: Indices, size: int) -> "Bitmaps":
        words = -(-(len(offsets) - 1) // 64)
        stripes = np.zeros((-(-words // _STRIPE), size, min(words, _STRIPE)), np.uint64)
        _set_bits(offsets, items, places, stripes)
        return cls(stripes)

    def cost(self, batch: Batch) -> float:
        return float(len(batch) * self.stripes.shape[0] * self.stripes.shape[2])

    def add_counts(self, batch: Batch, counts: Indices) -> None:
        slots = np.arange(self.stripes.shape[1], dtype=np.uint32)
        for bits in self.stripes:
            intersect(bits, slots, batch.prefixes, 0, batch.parent, batch.tail, counts)


@kernel
def intersect(
    bits: Words,
    slots: Array,
    prefixes: Indices,
    skip: int,
    parent: Indices,
    tail: Indices,
    counts: Indices,
) -> None:
    """Add each itemset's rows to `counts`. Item i has `bits[slots[i]]`; all hold the first `skip`.

    Neighbours share prefixes, so a stack keeps each prefix's intersection: its non-zero words only.
    """
    u, depth, width = np.uint64, prefixes.shape[1], bits.shape[1]
    words = np.empty((depth + 1, width), np.uint64)
    places = np.empty((depth + 1, width), np.uint32)
    sizes = np.empty(depth + 1, np.uint64)
    for w in range(width):
        words[skip, w], places[skip, w] = ~u(0), w
    sizes[skip], previous, top = width, -1, u(depth)
    for c in range(len(tail)):
        if parent[c] != previous:
            node, shared = u(parent[c]), skip
            if previous >= 0:
                while (
                    shared < depth and prefixes[node, u(shared)] == prefixes[u(previous), u(shared)]
                ):
                    shared += 1
            for d in range(u(shared), top):
                slot, kept, up = slots[u(prefixes[node, d])], u(0), d + u(1)
                for w in range(sizes[d]):
                    place = places[d, w]
                    word = words[d, w] & bits[slot, place]
                    words[up, kept], places[up, kept] = word, place
                    kept += u(word != 0)
                sizes[up] = kept
            previous = parent[c]
        slot, count = slots[u(tail[c])], 0
        for w in range(sizes[top]):
            count += popcount(words[top, w] & bits[slot, places[top, w]])
        counts[c] += count


@kernel
def _set_bits(offsets: Counts, items: Indices, places: Indices, stripes: Words) -> None:
    for row in range(len(offsets) - 1):
        bits, word = stripes[(row >> 6) // _STRIPE], (row >> 6) % _STRIPE
        for entry in range(offsets[row], offsets[row + 1]):
            place = places[items[entry]]
            if place >= 0:
                bits[place, word] |= np.uint64(1) << np.uint64(row & 63)

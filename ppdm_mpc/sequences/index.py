"""Counting sequences in one site's rows.

A row holds a pattern if the last occurrence of the pattern's last item comes after the earliest
match of its prefix. So the kernels keep, for each prefix, its rows and where that match ends: the
pseudo-projection of PrefixSpan (Pei et al., 2001).
"""

from typing import NamedTuple

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.branches import open_branch, open_family, share_out
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.kernel import kernel

_SCRATCH = 1 << 17  # cells in one first item's table: about the size of a core's cache


class _Rows(NamedTuple):
    entries: Array  # the events of all rows, without the items that the job leaves out
    starts: Counts  # item i owns `rests[starts[i]:starts[i + 1]]`
    rests: Array  # the bounds in `entries` of what follows its first occurrence


class SequenceIndex:
    """Counts sequences of `size` public items. `places` maps the site's own items to them, or -1.

    A batch must be in sorted order.
    """

    def __init__(self, data: Transactions, places: Indices, size: int) -> None:
        self._rows = _Rows(*_invert(data.offsets, data.items, places, size))

    def cost(self, batch: Batch) -> float:
        """Roughly the machine operations that counting takes."""
        rows_of_an_item = len(self._rows.rests) / len(self._rows.starts)
        return 20.0 * len(self._rows.entries) + len(batch) * (1 + rows_of_an_item / batch.length)

    def count(self, batch: Batch) -> Indices:
        """For each sequence, the number of rows that hold it."""
        if batch.length == 1:
            return np.diff(self._rows.starts)[batch.tail].astype(np.int32)
        counts = np.zeros(len(batch), np.int32)
        match = _match_pairs if batch.length == 2 else _match_projected

        def count_part(part: slice) -> None:
            match(*self._rows, batch.prefixes, batch.parent[part], batch.tail[part], counts[part])

        share_out(batch, self.cost(batch), count_part)
        return counts


@kernel
def _invert(
    offsets: Counts, items: Indices, places: Indices, size: int
) -> tuple[Array, Counts, Array]:
    u, rows = np.uint64, len(offsets) - 1
    entries, bounds = np.empty(len(items), np.uint32), np.zeros(rows + 1, np.uint32)
    starts, seen, kept = np.zeros(size + 2, np.int64), np.full(size, -1, np.int64), 0
    for row in range(rows):
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            place = places[u(items[entry])]
            if place >= 0:
                starts[u(place + 2)] += seen[u(place)] != row
                entries[u(kept)], seen[u(place)] = place, row
                kept += 1
        bounds[row + 1] = kept
    for item in range(size):
        starts[item + 2] += starts[item + 1]
        seen[item] = -1
    rests = np.empty((starts[-1], 2), np.uint32)
    for row in range(rows):
        for entry in range(u(bounds[row]), u(bounds[row + 1])):
            item = entries[entry]
            if seen[item] != row:
                at, seen[item] = u(starts[item + 1]), row
                rests[at, 0], rests[at, 1] = entry + u(1), bounds[row + 1]
                starts[item + 1] += 1
    return entries[:kept], starts[: size + 1], rests


@kernel
def _match_pairs(
    entries: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    counts: Indices,
) -> None:
    """One pass over what follows an item tallies all of its pairs."""
    u, begin = np.uint64, 0
    tally, seen = np.zeros(len(starts), np.int64), np.full(len(starts), -1, np.int64)
    while begin < len(tail):
        first, (end, _) = prefixes[parent[begin], 0], open_family(prefixes, parent, begin, begin)
        for c in range(u(begin), u(end)):
            tally[u(tail[c])] = 0
        for at in range(starts[first], starts[first + 1]):
            for entry in range(rests[u(at), 0], rests[u(at), 1]):
                item = entries[entry]
                tally[item] += seen[item] != at
                seen[item] = at
        for c in range(u(begin), u(end)):
            counts[c] = tally[u(tail[c])]
        begin = end


@kernel
def _match_projected(
    entries: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    counts: Indices,
) -> None:
    """For each first item, tabulate where the branch's items last occur in each of its rows.

    Neighbours share prefixes, so a stack keeps each prefix's rows and the ends of its matches.
    """
    u, depth, begin = np.uint64, prefixes.shape[1], 0
    slots, used = np.zeros(len(starts), np.uint32), np.empty(len(starts), np.uint32)
    sizes, top = np.empty(depth, np.uint64), u(depth - 1)
    while begin < len(tail):
        first = prefixes[parent[begin], 0]
        end, size = open_branch(prefixes, parent, tail, begin, slots, used)
        stripe = max(_SCRATCH // (size + 2 * depth), 256)
        for low in range(starts[first], starts[first + 1], stripe):
            width = min(stripe, starts[first + 1] - low)
            last = np.zeros((size, width), np.uint32)
            rows, after = np.empty((depth, width), np.uint32), np.empty((depth, width), np.uint32)
            for row in range(u(width)):
                at = u(low) + row
                rows[0, row], after[0, row] = row, rests[at, 0]
                for entry in range(rests[at, 0], rests[at, 1]):
                    last[slots[entries[entry]], row] = entry
            sizes[0], family = width, begin
            while family < end:
                stop, shared = open_family(prefixes, parent, family, begin)
                for d in range(u(shared), u(depth)):
                    item, down, kept = prefixes[parent[family], d], d - u(1), u(0)
                    slot = slots[u(item)]
                    for i in range(sizes[down]):
                        rows[d, kept], after[d, kept] = rows[down, i], after[down, i]
                        kept += u(last[slot, rows[down, i]] >= after[down, i])
                    for i in range(kept):
                        match = u(after[d, i])
                        while entries[match] != item:
                            match += u(1)
                        after[d, i] = match + u(1)
                    sizes[d] = kept
                for c in range(u(family), u(stop if sizes[top] else family)):
                    slot, count = slots[u(tail[c])], 0
                    for i in range(sizes[top]):
                        count += last[slot, rows[top, i]] >= after[top, i]
                    counts[c] += count
                family = stop
        for slot in range(1, size):
            slots[used[slot]] = 0
        begin = end

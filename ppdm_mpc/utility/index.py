"""What an itemset is worth in one site's rows, and two upper bounds, as in EFIM (Zida et al.).

A family is a prefix P with the tails that may still follow it. Over the rows that hold P and the
tail z, these are summed:

- `UTILITY`: the worth of P and z.
- `SUBTREE`: that, and the family's tails after z. It bounds every itemset that starts with P, z.
- `LOCAL`: P and all of the family's tails. It bounds every itemset that starts with P and has z.

Each is a sum over rows, so the sites' values add up to those of the pooled rows.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.branches import open_branch, open_family, share_out
from ppdm_mpc.counting.occurrences import Occurrences
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import kernel

COUNT, UTILITY, SUBTREE, LOCAL = range(4)
MOST_WORTH = 1 << 56  # at one site, so that the sum over all sites stays exact in 64 bits

_SCRATCH = 1 << 16  # cells in one first item's table: about the size of a core's cache
_FEW = 6  # gathering a row costs about as much as this many in a vector


class UtilityIndex:
    """Measures itemsets of `size` public items. `places` maps the site's own to them, or -1."""

    def __init__(self, data: Transactions, places: Indices, size: int) -> None:
        self.rows, self.size = len(data), size
        self._rows = rows = Occurrences.of(data.offsets, data.items, places, size)
        worth, self._bounds = _align(
            data.offsets, data.items, _utilities(data), places, rows.entries, size
        )
        # No measure is above the site's whole worth, and narrow cells double a vector's length.
        self._worth = worth.astype(np.int32) if worth.sum() < 2**31 else worth

    def cost(self, batch: Batch) -> float:
        """Roughly the machine operations that measuring takes."""
        rows_of_an_item = len(self._worth) / len(self._rows.starts)
        return 20.0 * len(self._worth) + len(batch) * (4 + rows_of_an_item * (batch.length > 2))

    def measure(self, batch: Batch) -> Counts:
        """The four measures of a sorted batch of whole families, one in each row."""
        rows, measures = self._rows, np.zeros((len(batch), 4), np.int64)

        def measure_part(part: slice) -> None:
            work = _measure_scanned if batch.length <= 2 else _measure_projected
            rests = rows.rests if batch.length > 1 else self._bounds
            candidates = (batch.prefixes, batch.parent[part], batch.tail[part], measures[part])
            work(rows.entries, self._worth, rows.starts, rests, *candidates)

        share_out(batch, self.cost(batch), measure_part)
        return measures.T


def worth_of_rows_with(data: Transactions) -> Counts:
    """For each of the site's items, its TWU: the bound on every itemset that has it."""
    utilities = _utilities(data)
    if utilities.sum(dtype=np.float64) > MOST_WORTH:
        raise LimitError(
            f"A site's rows are worth over {MOST_WORTH:.1e} of their smallest unit, "
            f"10^-{data.decimals}. Round the prices, or give them in a larger unit."
        )
    running = np.concatenate([[0], np.cumsum(utilities)])
    rows, bounds = np.diff(running[data.offsets]), np.zeros(len(data.names), np.int64)
    np.add.at(bounds, data.items, np.repeat(rows, np.diff(data.offsets)))
    return bounds


def _utilities(data: Transactions) -> Counts:
    return np.zeros(len(data.items), np.int64) if data.utilities is None else data.utilities


@kernel
def _align(
    offsets: Counts, items: Indices, utilities: Counts, places: Indices, entries: Array, size: int
) -> tuple[Counts, Array]:
    """The utility of each of the sorted rows' entries, and the bounds of those rows."""
    u, at = np.uint64, np.uint64(0)
    worth, bounds = np.empty(len(entries), np.int64), np.empty((len(offsets) - 1, 2), np.uint32)
    of_item = np.empty(size + 1, np.int64)
    for row in range(len(bounds)):
        end = at
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            place = places[u(items[entry])]
            of_item[u(place + 1)] = utilities[entry]
            end += u(place >= 0)
        for entry in range(at, end):
            worth[entry] = of_item[entries[entry] + u(1)]
        bounds[row, 0], bounds[row, 1], at = at, end, end
    return worth, bounds


@kernel
def _measure_scanned(
    entries: Array,
    worth: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    measures: Counts,
) -> None:
    """Items, from whole rows, or pairs, from what follows the first item in each of its rows."""
    u, begin, pairs = np.uint64, 0, prefixes.shape[1] > 0
    candidate = np.full(len(starts), -1, np.int32)
    while begin < len(tail):
        end, _ = open_family(prefixes, parent, begin, begin)
        low, high = 0, len(rests)
        if pairs:
            low, high = starts[prefixes[parent[begin], 0]], starts[prefixes[parent[begin], 0] + 1]
        for c in range(u(begin), u(end)):
            candidate[u(tail[c])] = c
        for at in range(u(low), u(high)):
            total = base = worth[rests[at, 0] - u(1)] if pairs else 0
            for entry in range(rests[at, 0], rests[at, 1]):
                total += worth[entry] * (candidate[entries[entry]] >= begin)
            left = total
            for entry in range(rests[at, 0], rests[at, 1]):
                if candidate[entries[entry]] >= begin:
                    hit = u(candidate[entries[entry]])
                    measures[hit, COUNT] += 1
                    measures[hit, UTILITY] += base + worth[entry]
                    measures[hit, SUBTREE] += left
                    measures[hit, LOCAL] += total
                    left -= worth[entry]
        begin = end


@kernel
def _measure_projected(
    entries: Array,
    worth: Array,
    starts: Counts,
    rests: Array,
    prefixes: Indices,
    parent: Indices,
    tail: Indices,
    measures: Counts,
) -> None:
    """For each first item, tabulate the branch's items in each of its rows, with -1 for absent.

    Neighbours share prefixes, so a stack keeps each prefix's worth in each row. While many rows
    hold it, all are worked on as vectors. Once few do, the stack lists them, and a tail's cells in
    those rows are gathered into the table's lower half.
    """
    u, cell, depth, begin = np.uint64, worth.dtype.type, prefixes.shape[1], 0
    slots, used = np.zeros(len(starts), np.uint32), np.empty(len(starts), np.uint32)
    sizes, top = np.empty(depth, np.uint64), u(depth - 1)
    while begin < len(tail):
        first = prefixes[parent[begin], 0]
        end, size = open_branch(prefixes, parent, tail, begin, slots, used)
        stripe = max(_SCRATCH // (size + depth), 256)
        for low in range(starts[first], starts[first + 1], stripe):
            width = min(stripe, starts[first + 1] - low)
            table, totals = np.empty((2 * size, width), cell), np.empty(width, cell)
            rows, bases = np.empty((depth, width), np.uint32), np.empty((depth, width), cell)
            table[:size] = -1
            for row in range(u(width)):
                at = u(low) + row
                bases[0, row] = worth[rests[at, 0] - u(1)]
                for entry in range(rests[at, 0], rests[at, 1]):
                    table[slots[entries[entry]], row] = worth[entry]
            sizes[0], family = width, begin
            while family < end:
                stop, shared = open_family(prefixes, parent, family, begin)
                for d in range(u(shared), u(depth)):
                    _project(table, slots[u(prefixes[parent[family], d])], rows, bases, sizes, d)
                held = sizes[top]
                lower, tails = u(0 if held == u(width) else size), u(stop - family if held else 0)
                for i in range(held):
                    totals[i] = bases[top, i]
                for t in range(tails):
                    c = u(stop - 1) - t
                    slot, count, utility, subtree = slots[u(tail[c])], cell(0), cell(0), cell(0)
                    for i in range(held if lower else u(0)):
                        table[lower + slot, i] = table[slot, rows[top, i]]
                    for i in range(held):
                        own, base = table[lower + slot, i], bases[top, i]
                        present = cell(-cell(cell(own | base) >= 0))
                        totals[i] = total = cell(totals[i] + (own & present))
                        count = cell(count - present)
                        utility = cell(utility + (cell(base + own) & present))
                        subtree = cell(subtree + (total & present))
                    measures[c, COUNT] += count
                    measures[c, UTILITY] += utility
                    measures[c, SUBTREE] += subtree
                for t in range(tails):
                    c = u(family) + t
                    column, local = lower + slots[u(tail[c])], cell(0)
                    for i in range(held):
                        present = cell(-cell(cell(table[column, i] | totals[i]) >= 0))
                        local = cell(local + (totals[i] & present))
                    measures[c, LOCAL] += local
                family = stop
        for slot in range(1, size):
            slots[used[slot]] = 0
        begin = end


@kernel
def _project(
    table: Array, slot: np.uint32, rows: Array, bases: Array, sizes: Array, d: int
) -> None:
    """Put the prefix with one more item on the stack, at depth `d`."""
    u, cell = np.uint64, table.dtype.type
    down, width, kept = u(d) - u(1), u(table.shape[1]), u(0)
    if sizes[down] < width:
        for i in range(sizes[down]):
            own = table[slot, rows[down, i]]
            rows[d, kept], bases[d, kept] = rows[down, i], bases[down, i] + own
            kept += u(own >= 0)
    else:
        holders, kept = cell(0), width
        for i in range(width):
            own, base = table[slot, i], bases[down, i]
            absent = cell(-cell(cell(own | base) < 0))
            bases[d, i], holders = (own + base) | absent, cell(holders + absent + 1)
        if holders * _FEW < table.shape[1]:
            kept = u(0)
            for i in range(width):
                rows[d, kept], bases[d, kept] = i, bases[d, i]
                kept += u(bases[d, i] >= 0)
    sizes[d] = kept

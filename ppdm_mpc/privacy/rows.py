"""A site's rows over the job's public items, and the loops that noisy queries run on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices, Words
from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.kernel import kernel, popcount
from ppdm_mpc.mining.outcome import layers_of


@dataclass(frozen=True, repr=False)
class Rows:
    """Row r holds `items[offsets[r]:offsets[r + 1]]`. Sequences keep their order."""

    offsets: Counts
    items: Indices
    size: int  # the number of items
    ordered: bool

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def within(self, items: Indices) -> "Rows":
        """The same rows with those items alone, numbered by their places, and ascending."""
        places = np.full(self.size, -1, np.int32)
        places[items] = np.arange(len(items))
        offsets, kept = _renumber(self.offsets, self.items, places)
        if not self.ordered:
            rows = np.repeat(np.arange(len(self)) << 32, np.diff(offsets))
            kept = np.sort(rows | kept).astype(np.int32)
        return Rows(offsets, kept, len(items), self.ordered)

    def capped(self, cap: int, stream: Stream) -> "Rows":
        """Each row with at most `cap` of its items, drawn for that row alone."""
        lengths = np.diff(self.offsets)
        rows = np.repeat(np.arange(len(self)), lengths)
        shuffled = np.argsort(rows << 32 | stream.uniform(rows.shape, np.uint32), kind="stable")
        kept = np.sort(shuffled[np.arange(len(rows)) - self.offsets[rows] < cap])
        offsets = np.append(0, np.cumsum(np.minimum(lengths, cap)))
        return Rows(offsets, self.items[kept], self.size, self.ordered)

    def cells(self, items: Array) -> Indices:
        """For each row, a number whose bit j says whether it holds `items[j]`."""
        bits = np.zeros(self.size, np.int32)
        bits[items] = 1 << np.arange(len(items))
        return _cells(self.offsets, self.items, bits)


class Site:
    """The rows within the catalogue, and within the shortlist of items that was last asked for."""

    def __init__(self, data: Transactions, places: Indices, size: int) -> None:
        self.rows = Rows(*_renumber(data.offsets, data.items, places), size, data.ordered)
        self._shortlist, self._narrowed = np.full(1, -1, np.int32), self.rows

    def within(self, shortlist: Indices | None) -> Rows:
        if shortlist is None:
            return self.rows
        if not np.array_equal(shortlist, self._shortlist):
            self._shortlist, self._narrowed = shortlist, self.rows.within(shortlist)
        return self._narrowed


@dataclass(frozen=True)
class Trie:
    """Distinct patterns of any lengths. Nodes are numbered layer by layer, from the root."""

    children: Words  # for each node above the last layer, a bit for each item
    ranks: Indices  # the node behind a word's first bit
    inner: Flags  # whether a node has children
    nodes: Counts  # of the patterns

    @classmethod
    def of(cls, patterns: Sequence[Indices], size: int) -> "Trie":
        firsts = np.cumsum([0, *map(len, patterns)])
        layers = layers_of(
            [
                (items, np.ones(len(items), np.bool_), {"place": first + np.arange(len(items))})
                for first, items in zip(firsts, patterns, strict=False)
            ]
        )
        starts = np.cumsum([0, 1, *(len(layer.tail) for layer in layers)])
        children = np.zeros((starts[-2], -(-size // 64)), np.uint64)
        nodes, inner = np.empty(firsts[-1], np.int64), np.zeros(starts[-1], np.bool_)
        for above, first, layer in zip(starts, starts[1:], layers, strict=False):
            parent, bits = above + layer.parent, np.uint64(1) << (layer.tail & 63).astype(np.uint64)
            np.add.at(children.ravel(), parent * children.shape[1] + (layer.tail >> 6), bits)
            inner[parent] = True
            nodes[layer.numbers["place"][layer.reported]] = first + np.flatnonzero(layer.reported)
        widths = np.bitwise_count(children)
        ranks = (1 + np.cumsum(widths).reshape(widths.shape) - widths).astype(np.int32)
        return cls(children, ranks, inner, nodes)

    def walk(self, rows: Rows, values: Array, weights: Indices) -> tuple[Indices, Counts]:
        """For each row the sum of its patterns' values, and for each pattern of its rows' weights.

        Rows of no weight are passed over. Longer patterns than single items need `Rows.within`.
        """
        by_node = np.zeros(len(self.inner), np.int8)
        by_node[self.nodes] = values
        trie = (self.children, self.ranks, self.inner, by_node)
        sums, totals = _walk(rows.offsets, rows.items, rows.ordered, weights, *trie)
        return sums, totals[self.nodes]


@kernel
def _renumber(offsets: Counts, items: Indices, places: Indices) -> tuple[Counts, Indices]:
    u, kept = np.uint64, 0
    ends, renumbered = np.zeros(len(offsets), np.int64), np.empty(len(items) + 1, np.int32)
    for row in range(len(offsets) - 1):
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            place = places[u(items[entry])]
            renumbered[u(kept)] = place
            kept += place >= 0
        ends[row + 1] = kept
    return ends, renumbered[:kept]


@kernel
def _cells(offsets: Counts, items: Indices, bits: Indices) -> Indices:
    u, cells = np.uint64, np.empty(len(offsets) - 1, np.int32)
    for row in range(len(cells)):
        cell = 0
        for entry in range(u(offsets[row]), u(offsets[row + 1])):
            cell |= bits[u(items[entry])]
        cells[row] = cell
    return cells


@kernel
def _walk(
    offsets: Counts,
    items: Indices,
    ordered: bool,
    weights: Indices,
    children: Words,
    ranks: Indices,
    inner: Flags,
    values: Array,
) -> tuple[Indices, Counts]:
    """Match each row against the trie. A node is matched once, at the earliest place it can be."""
    u = np.uint64
    sums, totals = np.zeros(len(weights), np.int32), np.zeros(len(inner), np.int64)
    last_row = np.full(len(inner) if ordered else 0, -1, np.int64)
    nodes, starts = np.empty(len(children) + 1, np.uint64), np.empty(len(children) + 1, np.uint64)
    for row in range(len(weights)):
        weight, end, total = weights[row], u(offsets[row + 1]), 0
        nodes[0], starts[0], waiting = 0, offsets[row], u(weight != 0)
        while waiting:
            waiting -= u(1)
            node = nodes[waiting]
            for entry in range(starts[waiting], end):
                item = u(items[entry])
                word = children[node, item >> u(6)] << (~item & u(63))
                if not word >> u(63):
                    continue
                child = u(ranks[node, item >> u(6)] + popcount(word) - 1)
                if ordered:
                    if last_row[child] == row:
                        continue
                    last_row[child] = row
                total += values[child]
                totals[child] += weight
                nodes[waiting], starts[waiting] = child, entry + u(1)
                waiting += u(inner[child] & (entry + u(1) < end))
        sums[row] = total
    return sums, totals

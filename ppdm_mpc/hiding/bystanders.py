"""The patterns that are not sensitive, and that a change to some rows may cost."""

from collections.abc import Iterator, Sequence

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices, Words
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.hiding.index import Index, bitmaps
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.job import Job
from ppdm_mpc.mining.outcome import locate
from ppdm_mpc.mining.patterns import Patterns
from ppdm_mpc.ragged import entries_of, offsets_of

MOST_VICTIMS = 62  # the bits of a mask


class Bystanders:
    """`slack` is how much each node of the mined tree can lose and stay. Below 0 it is lost."""

    def __init__(self, index: Index, patterns: Patterns, slack: Counts) -> None:
        self.index, self.patterns, self.slack = index, patterns, slack
        self.places = index.data.places_in(patterns.outcome.names)
        self._walked = slack >= 0
        for start, stop in zip(patterns.starts[-2:0:-1], patterns.starts[:1:-1], strict=True):
            self._walked[patterns.parent[start:stop][self._walked[start:stop]]] = True

    def parts(self, rows: Counts, cells: int, most: int) -> Iterator[tuple[Counts, int]]:
        """Even samples of the rows, few enough for `cells`; with each, how many are to come."""
        parts = -(-len(rows) // int(np.clip(cells // (1 + self._walked.sum()), 64, most)))
        return ((rows[part::parts], parts - part) for part in range(parts))

    def bits_in(self, rows: Counts, victims: Sequence[int]) -> tuple[Counts, Counts, Words]:
        """The bystanders with a victim: their nodes, their victims as masks, and their rows."""
        _, items, slots, places = self._columns(rows)
        columns = bitmaps(slots, places, len(items), len(rows))
        return self._walk(items, columns, victims, np.bitwise_and, 0)

    def worth_in(
        self, rows: Counts, victims: Sequence[int], worth: Counts
    ) -> tuple[Counts, Counts, Array]:
        """The same with their utility in each row, or minus infinity where it lacks them."""
        entries, items, slots, places = self._columns(rows)
        columns = np.full((len(items), len(rows)), -np.inf)
        columns[slots, places] = worth[entries]
        return self._walk(items, columns, victims, np.add, -np.inf)

    def _columns(self, rows: Counts) -> tuple[Counts, Indices, Counts, Counts]:
        entries, places = self.index.entries_in(rows)
        items = self.places[self.index.data.items[entries]]
        mined = items >= 0
        distinct, slots = np.unique(items[mined], return_inverse=True)
        return entries[mined], distinct, slots, places[mined]

    def _walk(
        self, items: Indices, columns: Array, victims: Sequence[int], join: np.ufunc, absent: float
    ) -> tuple[Counts, Counts, Array]:
        """Down the tree, a level at a time, through the nodes that some of the rows hold."""
        patterns, names = self.patterns, len(self.patterns.outcome.names)
        slots, bit = np.full(names, -1), np.zeros(names + 1, np.int64)
        slots[items] = np.arange(len(items))
        bit[self.places[list(victims)]] = 1 << np.arange(len(victims))
        nodes, masks, values = np.zeros(1, np.int64), np.zeros(1, np.int64), columns[:0]
        found = [(nodes[:0], masks[:0], values)]
        for depth in range(patterns.longest):
            nodes, above = entries_of(patterns.first, nodes)
            hopeful = np.flatnonzero(self._walked[nodes] & (slots[patterns.tail[nodes]] >= 0))
            nodes, above = nodes[hopeful], above[hopeful]
            last = columns[slots[patterns.tail[nodes]]]
            values = join(values[above], last) if depth else last
            held = np.flatnonzero((values != absent).any(axis=1))
            nodes, values = nodes[held], values[held]
            masks = masks[above[held]] | bit[patterns.tail[nodes]]
            at_risk = np.flatnonzero((masks != 0) & (self.slack[nodes] >= 0))
            found.append((nodes[at_risk], masks[at_risk], values[at_risk]))
        nodes, masks, values = map(np.concatenate, zip(*found, strict=True))
        return nodes, masks, values


def by_count(index: Index, patterns: Patterns, doomed: Sequence[Target]) -> Bystanders:
    """The frequent itemsets, but for those that hold a doomed target and must go with it."""
    slack = patterns.count - patterns.outcome.min_count
    places = index.data.places_in(patterns.outcome.names)
    slack[~patterns.reported | supersets(patterns, in_tree(doomed, places))] = -1
    return Bystanders(index, patterns, slack)


def in_tree(targets: Sequence[Target], places: Indices) -> list[Target]:
    """The targets whose items all have a place among an outcome's names, by those places."""
    return [
        Target(tuple(places[list(t.left)].tolist()), tuple(places[list(t.right)].tolist()))
        for t in targets
        if (places[list(t.items)] >= 0).all()
    ]


def nodes_of(patterns: Patterns, itemsets: Sequence[Sequence[int]]) -> Indices:
    """Each itemset's node, or 0 if the tree lacks it."""
    lengths = np.array(list(map(len, itemsets)), np.int64)
    taken = np.arange(lengths.max(initial=1)) < lengths[:, None]
    items = np.zeros(taken.shape, np.int32)
    items[taken] = [item for itemset in itemsets for item in sorted(itemset)]
    return locate(patterns.outcome.layers, items, taken) + 1


def supersets(patterns: Patterns, targets: Sequence[Target]) -> Flags:
    """The nodes that hold all the items of some target: an index takes them for its rows."""
    if not targets:
        return np.zeros(len(patterns), np.bool_)
    items = np.concatenate([np.zeros(0, np.int32), *(m.ravel() for m in patterns.matrices)])
    as_rows = Transactions(patterns.outcome.names, offsets_of(patterns.length), items)
    return Index(as_rows, targets, Job(min_count=1)).covered()

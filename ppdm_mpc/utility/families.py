"""The candidates of a utility search. Its bounds hold under a prefix only, so no subset prunes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Counts, Flags, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import kernel
from ppdm_mpc.mining.candidates import BATCH, MOST_PAIRS


@dataclass(frozen=True)
class Families:
    """Each prefix is followed by a run of `tails`. A batch holds whole families, since a
    candidate's bounds depend on its siblings."""

    prefixes: Indices
    tails: Indices
    starts: Counts
    sizes: Counts

    @classmethod
    def of_items(cls, size: int) -> "Families":
        empty = np.zeros((1, 0), np.int32)
        return cls(empty, np.arange(size, dtype=np.int32), np.array([0]), np.array([size]))

    def batches(self) -> Iterator[Batch]:
        ends, low = np.cumsum(self.sizes), 0
        if self.sizes.sum() > MOST_PAIRS:
            raise LimitError(
                f"Itemsets of length {self.prefixes.shape[1] + 1} pass the limit of "
                f"{MOST_PAIRS:,} candidates. Raise --min-utility, or give --min-count or a "
                "shorter --max-length."
            )
        while low < len(ends):
            high = int(np.searchsorted(ends, ends[low] + BATCH, "right"))
            parent, tail = _spread(self.tails, self.starts[low:high], self.sizes[low:high], low)
            if len(tail):
                yield Batch(self.prefixes, parent, tail)
            low = high

    def grow(self, survivors: Batch, extended: Flags) -> "Families":
        """An extended itemset may take the last item of any later sibling that survived."""
        starts, ends = np.arange(1, len(survivors) + 1), last_of_families(survivors.parent) + 1
        sizes = (np.repeat(ends, np.diff(ends, prepend=0)) - starts) * extended
        return Families(survivors.items(), survivors.tail, starts, sizes)


def last_of_families(parent: Indices) -> Counts:
    return np.flatnonzero(np.diff(parent, append=np.int32(-1)))


@kernel
def _spread(tails: Indices, starts: Counts, sizes: Counts, first: int) -> tuple[Indices, Indices]:
    u, total, at = np.uint64, 0, np.uint64(0)
    for size in sizes:
        total += size
    parent, tail = np.empty(total, np.int32), np.empty(total, np.int32)
    for family in range(len(sizes)):
        start = u(starts[family])
        for i in range(u(sizes[family])):
            parent[at + i], tail[at + i] = first + family, tails[start + i]
        at += u(sizes[family])
    return parent, tail

"""Itemsets of one length, in the flat form that is counted."""

from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Indices


@dataclass(frozen=True)
class Batch:
    """Itemset i is `prefixes[parent[i]]` and then `tail[i]`.

    Items ascend within an itemset. Counting is fastest when the itemsets are in sorted order too.
    """

    prefixes: Indices
    parent: Indices
    tail: Indices

    @classmethod
    def of(cls, items: Array) -> "Batch":
        """The rows of a matrix."""
        items = items.astype(np.int32, copy=False)
        fresh = np.ones(len(items), np.bool_)
        fresh[1:] = (items[1:, :-1] != items[:-1, :-1]).any(axis=1)
        parent = np.cumsum(fresh, dtype=np.int32) - 1
        return cls(np.ascontiguousarray(items[fresh, :-1]), parent, items[:, -1].copy())

    def __len__(self) -> int:
        return len(self.tail)

    def __getitem__(self, which: slice | Array) -> "Batch":
        return Batch(self.prefixes, self.parent[which], self.tail[which])

    @property
    def length(self) -> int:
        return int(self.prefixes.shape[1]) + 1

    def items(self) -> Indices:
        """A matrix with an itemset in each row."""
        items = np.empty((len(self), self.length), np.int32)
        items[:, :-1], items[:, -1] = self.prefixes.take(self.parent, axis=0), self.tail
        return items

"""An outcome's layers as one tree, in which every pattern has a number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.mining.outcome import UNKNOWN, Outcome, spell_out

ROOT = 0  # the empty pattern, which every row holds; the outcome's patterns follow it in order
ABSENT = -1


@dataclass(frozen=True, eq=False)
class Patterns:
    """Nodes are sorted by length and then by items. Unless `ordered`, a pattern's items ascend."""

    outcome: Outcome
    ordered: bool = False

    @cached_property
    def starts(self) -> Counts:
        """The patterns of k items are the nodes from `starts[k]` up to `starts[k + 1]`."""
        return np.cumsum([0, 1, *(len(layer.tail) for layer in self.outcome.layers)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def longest(self) -> int:
        return len(self.outcome.layers)

    @cached_property
    def length(self) -> Indices:
        return np.repeat(np.arange(self.longest + 1, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def parent(self) -> Indices:
        layers = zip(self.outcome.layers, self.starts.tolist(), strict=False)
        return _joined(ABSENT, [layer.parent + start for layer, start in layers], np.int32)

    @cached_property
    def tail(self) -> Indices:
        return _joined(ABSENT, [layer.tail for layer in self.outcome.layers], np.int32)

    @cached_property
    def first(self) -> Indices:
        """The children of a node are the nodes from `first[node]` up to `first[node + 1]`."""
        children = np.bincount(self.parent[1:], minlength=len(self))
        return _joined(1, [1 + np.cumsum(children)], np.int32)

    @property
    def tree(self) -> tuple[Indices, Indices, Indices, Indices]:
        """The shape of the tree, as kernels take it."""
        return self.parent, self.tail, self.first, self.length

    @cached_property
    def reported(self) -> Flags:
        return _joined(False, [layer.reported for layer in self.outcome.layers], np.bool_)

    @cached_property
    def count(self) -> Counts:
        return self.number("count")

    @cached_property
    def matrices(self) -> list[Indices]:
        return spell_out(self.outcome.layers)

    def number(self, name: str) -> Counts:
        """One of the numbers that the job opened, for each node; UNKNOWN where it did not."""
        parts = [
            layer.numbers[name] if name in layer.numbers else np.full(len(layer.tail), UNKNOWN)
            for layer in self.outcome.layers
        ]
        return _joined(self.outcome.transactions, parts, np.int64)

    def folded(self, operation: np.ufunc, of_items: Array, empty: object) -> Array:
        """For each node, its items' values combined: whether any is wanted, say."""
        values = np.full(len(self), empty, of_items.dtype)
        for start, stop in zip(self.starts[1:], self.starts[2:], strict=False):
            above, last = self.parent[start:stop], self.tail[start:stop]
            values[start:stop] = operation(values[above], of_items[last])
        return values

    def find(self, items: Sequence[int]) -> int:
        """The node of a pattern, or ABSENT."""
        node = ROOT
        for item in items if self.ordered else sorted(set(items)):
            start, stop = self.first[node : node + 2]
            node = int(start + np.searchsorted(self.tail[start:stop], item))
            if node == stop or self.tail[node] != item:
                return ABSENT
        return node


def _joined(at_root: int, parts: list[Array], dtype: type) -> Array:
    return np.concatenate([[at_root], *parts], dtype=dtype, casting="unsafe")

"""Apriori's join and prune, on flat arrays. Every party derives the same candidates from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ppdm_mpc.arrays import Flags, Indices, Words
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import LimitError
from ppdm_mpc.kernel import kernel, popcount

BATCH = 1 << 19
MOST_PAIRS = 1 << 32
EXEMPT = -1  # in place of a subset that need not be frequent, nor need its extensions


class Frontier(Protocol):
    """Where a level-wise search stands."""

    def batches(self) -> Iterator[Batch]:
        """The next level's candidates, in sorted order, about `BATCH` at a time."""

    def grow(self, survivors: Batch, extended: Flags, /) -> "Frontier":
        """The search one level on, given the candidates that passed.

        A search by bounds gives children only to those marked `extended`. Apriori extends all.
        """


@dataclass(frozen=True)
class Singles:
    """The start of a search for itemsets of that many items, or for `ordered` sequences of them."""

    size: int
    ordered: bool = False

    def batches(self) -> Iterator[Batch]:
        for start in range(0, self.size, BATCH):
            yield Batch.of(np.arange(start, min(start + BATCH, self.size))[:, None])

    def grow(self, survivors: Batch, _extended: Flags | None = None) -> "Apriori":
        subsets = np.zeros((len(survivors), 1), np.int32)
        return Apriori(survivors.items(), subsets, _Children.of(survivors), self.ordered)


class _Children(NamedTuple):
    """The last items of a level, as a bit set for each prefix. Words with no bit are left out."""

    starts: Indices  # prefix p owns the words from `starts[p]` to `starts[p + 1]`
    blocks: Indices  # a word stands for the 64 items from 64 times this
    masks: Words
    ranks: Indices  # the place in the level of a word's first itemset

    @classmethod
    def of(cls, level: Batch) -> "_Children":
        return cls(*_pack(level.parent, level.tail, len(level.prefixes)))


@dataclass(frozen=True)
class Apriori:
    """The frequent itemsets of one length."""

    items: Indices
    subsets: Indices  # [i, j] is the place, one level down, of itemset i without its item j
    children: _Children
    ordered: bool  # any item may follow in a sequence, and only a later one in an itemset

    def batches(self) -> Iterator[Batch]:
        size, length = self.items.shape
        if length == 1 and size * size > MOST_PAIRS * (1 if self.ordered else 2):
            raise LimitError(
                f"{size:,} items are frequent, and their pairs pass the limit of {MOST_PAIRS:,} "
                "candidates. Raise the threshold, or give --max-length 1 or a --catalogue."
            )
        start = 0
        while start < size:
            room = min(BATCH + size, size * size)  # no itemset has more extensions than `size`
            parent, tail = np.empty(room, np.int32), np.empty(room, np.int32)
            start, found = _join(
                self.items, self.subsets, *self.children, self.ordered, start, parent, tail
            )
            if found:
                yield Batch(self.items, parent[:found], tail[:found])

    def grow(self, survivors: Batch, _extended: Flags | None = None) -> "Apriori":
        grown = _extend(self.items, self.subsets, *self.children, survivors.parent, survivors.tail)
        return Apriori(*grown, _Children.of(survivors), self.ordered)


@kernel
def _pack(parent: Indices, tail: Indices, prefixes: int) -> tuple[Indices, Indices, Words, Indices]:
    starts, masks = np.zeros(prefixes + 1, np.int32), np.zeros(len(tail), np.uint64)
    blocks, ranks, word = np.empty_like(tail), np.empty_like(tail), -1
    for i in range(len(tail)):
        if i == 0 or parent[i] != parent[i - 1] or tail[i] >> 6 != blocks[word]:
            word += 1
            blocks[word], ranks[word] = tail[i] >> 6, i
            starts[parent[i] + 1] += 1
        masks[word] |= np.uint64(1) << np.uint64(tail[i] & 63)
    for prefix in range(prefixes):
        starts[prefix + 1] += starts[prefix]
    return starts, blocks[: word + 1], masks[: word + 1], ranks[: word + 1]


@kernel
def _join(
    items: Indices,
    subsets: Indices,
    starts: Indices,
    blocks: Indices,
    masks: Words,
    ranks: Indices,
    ordered: bool,
    start: int,
    parent: Indices,
    tail: Indices,
) -> tuple[int, int]:
    """Extend itemsets from `start` on, until a batch is full. Return the next start and the size.

    An item may extend an itemset if it extends each of its subsets: an AND of their bit sets.
    """
    u, (size, length), found = np.uint64, items.shape, 0
    last = u(length - 1)
    for a in range(start, size):
        if found >= BATCH:
            return a, found
        prefix, item = u(subsets[u(a), last]), items[u(a), last]
        for word in range(u(starts[prefix]), u(starts[prefix + u(1)])):
            block, mask = blocks[word], masks[word]
            if not ordered and block <= item >> 6:
                mask &= ~u(1) << u(item & 63) if block == item >> 6 else u(0)
            for j in range(last if mask else u(0)):
                if subsets[u(a), j] == EXEMPT:
                    continue
                subset = u(subsets[u(a), j])
                end = u(starts[subset + u(1)])
                at = _seek(blocks, u(starts[subset]), end, block)
                if at == end or blocks[at] != block:
                    mask = u(0)
                    break
                mask &= masks[at]
            if mask == ~u(0):  # most words of a level of pairs; this loop vectorises
                for bit in range(64):
                    parent[u(found + bit)], tail[u(found + bit)] = a, 64 * block + bit
                found, mask = found + 64, u(0)
            while mask:
                parent[u(found)], tail[u(found)] = a, 64 * block + popcount(~mask & (mask - u(1)))
                found, mask = found + 1, mask & (mask - u(1))
    return size, found


@kernel
def _extend(
    items: Indices,
    subsets: Indices,
    starts: Indices,
    blocks: Indices,
    masks: Words,
    ranks: Indices,
    parent: Indices,
    tail: Indices,
) -> tuple[Indices, Indices]:
    """The items and the subsets of the next level."""
    u, length = np.uint64, np.uint64(items.shape[1])
    longer = np.empty((len(tail), items.shape[1] + 1), np.int32)
    below = np.empty_like(longer)
    for i in range(len(tail)):
        a, block, before = u(parent[i]), tail[i] >> 6, (u(1) << u(tail[i] & 63)) - u(1)
        for j in range(length):
            longer[i, j], below[i, j], subset = items[a, j], EXEMPT, u(subsets[a, j])
            if subsets[a, j] != EXEMPT:
                at = _seek(blocks, u(starts[subset]), u(starts[subset + u(1)]), block)
                below[i, j] = ranks[at] + popcount(masks[at] & before)
        longer[i, length], below[i, length] = tail[i], parent[i]
    return longer, below


@kernel
def _seek(blocks: Indices, low: np.uint64, end: np.uint64, block: int) -> np.uint64:
    """The last word before `end` that is not past the block, or `low` if there is none."""
    size = end - low
    while size > 1:
        half = size >> np.uint64(1)
        low += half if blocks[low + half] <= block else np.uint64(0)
        size -= half
    return low

"""The rows as they are being changed. Every method reads and edits them here."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import reduce
from math import ceil
from typing import Self

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Words
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.job import Job
from ppdm_mpc.ragged import entries_of

_MOST_SERVED = 32  # targets looked at for a removal that serves several


class Index:
    """A bitmap of rows for each item of a target. `goal` is the job that must find no target."""

    def __init__(self, data: Transactions, targets: Sequence[Target], goal: Job) -> None:
        self.data, self.goal = data, goal
        self.items = np.unique([item for target in targets for item in target.items])
        self.lengths = np.diff(data.offsets)
        self._emptied = 0
        self._waiting: dict[Target, None] = {}

        self._slots = slots = np.full(len(data.names), -1, np.int32)
        slots[self.items] = np.arange(len(self.items))
        self._entries = np.flatnonzero((slots >= 0)[data.items])
        self._rows = np.repeat(np.arange(len(data), dtype=np.int32), self.lengths)[self._entries]
        bits = bitmaps(slots[data.items[self._entries]], self._rows, len(self.items), len(data))
        self._first, self._held = bits, bits.copy()
        # The commonest first: hiding them may hide their supersets, and settles what is lost.
        self.targets = sorted(
            set(targets), key=lambda t: (-self.count(t.items), len(t.items), t.left, t.right)
        )

    def copy(self) -> Self:
        twin = copy(self)
        twin.lengths = self.lengths.copy()
        twin._held = self._held.copy()
        return twin

    def rows(self, items: Iterable[int]) -> Counts:
        return _set_bits(self._bitmap(items))

    def count(self, items: Iterable[int]) -> int:
        return int(np.bitwise_count(self._bitmap(items)).sum())

    def hold(self, items: Iterable[int], rows: Array) -> Flags:
        """Which of these rows hold all the items."""
        held: Flags = self._bitmap(items).view(np.uint8)[rows >> 3] >> (rows & 7) & 1 == 1
        return held

    def covered(self) -> Flags:
        """Which rows hold some target."""
        return flags_of(
            reduce(np.bitwise_or, (self._bitmap(t.items) for t in self.targets)), len(self.data)
        )

    def numbers(self, target: Target) -> dict[str, float]:
        return measured(self.count(target.items), self.count(target.left) if target.left else None)

    def over_support(self, target: Target) -> int:
        # A row with nothing left may not count, and then a share of the rows is a lower threshold.
        return self.count(target.items) - self.goal.threshold(len(self.data) - self._emptied) + 1

    def excess(self, target: Target) -> int:
        """How many rows must lose an item of the target's right side. It is hidden at 0."""
        excess = self.over_support(target)
        if excess > 0 and target.left and self.goal.min_confidence:
            confident = ceil(self.goal.min_confidence * self.count(target.left))
            excess = min(excess, self.count(target.items) - confident + 1)
        return max(excess, 0)

    def exposed(self) -> Iterator[Target]:
        """Targets that still show, until none does: hiding one rule can bring another back."""
        while waiting := dict.fromkeys(t for t in self.targets if self.excess(t)):
            self._waiting = waiting
            for target in list(waiting):
                del waiting[target]
                if self.excess(target):
                    yield target

    def victims(self, target: Target) -> tuple[int, ...]:
        """The items whose removal brings the target a full step nearer to being hidden."""
        return target.items if self.excess(target) >= self.over_support(target) else target.right

    def served(self, victims: Sequence[int], rows: Array) -> Array:
        """For each victim and row, the target in hand and those waiting that a removal serves."""
        served, wanted = np.ones((len(victims), len(rows))), set(victims)
        sharing = (target for target in self._waiting if not wanted.isdisjoint(target.items))
        for _, target in zip(range(_MOST_SERVED), sharing, strict=False):
            if (held := self.hold(target.items, rows)).any() and self.excess(target):
                theirs = self.victims(target)
                served[[item in theirs for item in victims]] += held
        return served

    def remove(self, item: int, rows: Array) -> None:
        self._flip(item, rows[self.hold([item], rows)], -1)

    def add(self, item: int, rows: Array) -> None:
        self._flip(item, rows[~self.hold([item], rows)], 1)

    def removed(self) -> Counts:
        """The places in `data.items` of the entries that are gone."""
        return self._entries.compress(self._gone(self._entries, self._rows))

    def added(self) -> dict[int, Counts]:
        """For each item that some rows gained, those rows."""
        gained = zip(self.items.tolist(), self._held & ~self._first, strict=True)
        return {item: _set_bits(bits) for item, bits in gained if bits.any()}

    def entries_in(self, rows: Array) -> tuple[Counts, Counts]:
        """The entries that these rows had and still have, and for each its place in `rows`."""
        entries, places = entries_of(self.data.offsets, rows)
        kept = ~self._gone(entries, rows[places])
        return entries[kept], places[kept]

    def _gone(self, entries: Array, rows: Array) -> Flags:
        """Which of these entries, each in its row, have been removed."""
        slots = self._slots[self.data.items[entries]]
        held = self._held.view(np.uint8)[slots, rows >> 3] >> (rows & 7) & 1
        gone: Flags = (slots >= 0) & (held == 0)
        return gone

    def _bitmap(self, items: Iterable[int]) -> Words:
        common: Words = reduce(np.bitwise_and, (self._held[self._slots[i]] for i in items))
        return common

    def _flip(self, item: int, rows: Array, growth: int) -> None:
        held = self._held[self._slots[item]].view(np.uint8)
        np.bitwise_xor.at(held, rows >> 3, (1 << (rows & 7)).astype(np.uint8))
        self.lengths[rows] += growth
        self._emptied += int((self.lengths[rows] == 0).sum())


def measured(count: float, left: float | None) -> dict[str, float]:
    """A pattern's count and, given its left side's, its confidence."""
    return {"count": count} | ({} if left is None else {"confidence": count / left if left else 0})


def bitmaps(slots: Array, places: Array, height: int, width: int) -> Words:
    """`height` rows of `width` bits, in which those at (slot, place) are set. No pair repeats."""
    size = (width + 63) // 64 * 8
    bits = np.zeros(height * size, np.uint8)
    np.add.at(bits, slots.astype(np.int64) * size + (places >> 3), (1 << (places & 7)).astype("B"))
    return bits.view(np.uint64).reshape(height, size // 8)


def flags_of(bits: Words, width: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), -1, width, "little").view(np.bool_)


def _set_bits(bits: Words) -> Counts:
    return np.flatnonzero(flags_of(bits, 64 * len(bits)))

"""The index with money in it: an entry can lose some of its quantity, and stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from ppdm_mpc.arrays import Array, Counts
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.hiding.index import Index
from ppdm_mpc.hiding.sensitive import Target
from ppdm_mpc.job import Job


@dataclass(frozen=True, eq=False)
class Lots:
    """The cells that an entry's utility comes from: a basket may list an item more than once."""

    entry: Counts
    worth: Counts
    step: Counts  # the worth of one piece; all of the lot's if it has no quantity

    @classmethod
    def whole(cls, data: Transactions) -> "Lots":
        """A lot for each entry, for an index that is only read."""
        worth = np.zeros(0, np.int64) if data.utilities is None else data.utilities
        return cls(np.arange(len(worth)), worth, worth)


class WorthIndex(Index):
    """A target is hidden when its utility is below the goal's, however rare or common it is."""

    def __init__(self, data: Transactions, targets: Sequence[Target], goal: Job, lots: Lots):
        super().__init__(data, targets, goal)
        self.lots, self.left = lots, lots.worth.copy()
        self.worth = np.zeros(len(data.items), np.int64)
        np.add.at(self.worth, lots.entry, lots.worth)
        self.step = np.ones(len(data.items), np.int64)
        np.maximum.at(self.step, lots.entry, lots.step)
        self._least = ceil((goal.min_utility or 0) * 10**data.decimals)
        self._by_entry = np.argsort(lots.entry, kind="stable")
        self._first_lot = np.searchsorted(lots.entry[self._by_entry], np.arange(len(self.step) + 1))
        keys = data.items[self._entries].astype(np.int64) << 32 | self._rows
        self._keys, self._keyed = np.sort(keys), self._entries[np.argsort(keys)]

    def entries(self, items: Sequence[int], rows: Array) -> Counts:
        """For each item and each of these rows, which hold it, its place in `worth`."""
        places = np.searchsorted(self._keys, np.array(items)[:, None] << 32 | rows)
        entries: Counts = self._keyed[places]
        return entries

    def utility(self, target: Target) -> int:
        return int(self.worth[self.entries(target.items, self.rows(target.items))].sum())

    def numbers(self, target: Target) -> dict[str, float]:
        return super().numbers(target) | {"utility": self.utility(target) / 10**self.data.decimals}

    def excess(self, target: Target) -> int:
        return max(self.utility(target) - self._least + 1, 0)

    def victims(self, target: Target) -> tuple[int, ...]:
        return target.items

    def lower(self, item: int, row: int, amount: int) -> int | None:
        """Take whole pieces worth at least `amount`. Returns their worth, or None if it was all."""
        entry = self.entries([item], np.array([row]))[0, 0]
        before = int(self.worth[entry])
        for lot in self._by_entry[self._first_lot[entry] : self._first_lot[entry + 1]]:
            step, owed = max(self.lots.step[lot], 1), amount - before + self.worth[entry]
            taken = np.clip(-(-owed // step) * step, 0, self.left[lot])
            self.left[lot] -= taken
            self.worth[entry] -= taken
        if self.worth[entry]:
            return before - int(self.worth[entry])
        self.remove(item, np.array([row]))
        return None

    def lower_in_turn(self, target: Target, victims: Sequence[int]) -> None:
        """Lower the most valuable entry of these items, then the next, until the target is hid."""
        rows, excess = self.rows(target.items), self.excess(target)
        worth = self.worth[self.entries(victims, rows)]
        own = self.worth[self.entries(target.items, rows)].sum(axis=0)
        for place in np.argsort(-worth.max(axis=0), kind="stable"):
            taken = self.lower(victims[int(worth[:, place].argmax())], rows[place], excess)
            if (excess := excess - int(own[place] if taken is None else taken)) <= 0:
                return

"""Counting in parts: each with the ordinary index, and the counts added up."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller
from typing import Protocol

import numpy as np

from ppdm_mpc.arrays import Array, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.collection import Parts
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.mining.candidates import BATCH

_FRESH_PASSES = 1  # for candidates of one length, before indexes are worth their room


class Index(Protocol):
    def count(self, batch: Batch) -> Indices: ...


Layout = Callable[[Transactions, Indices, int], Index]


class PartedIndex:
    """Counts patterns of the public `names`, one batch at a time.

    Most levels are one batch, for which each part indexes just that batch's items, and forgets
    them. For a level of many batches, each part's index of all the names is made once and kept.
    """

    def __init__(
        self, layout: Layout, data: Transactions, parts: Parts[Transactions], names: Sequence[str]
    ) -> None:
        self._layout, self._parts, self._names = layout, parts, names
        places, self._supports = data.places_in(names), np.zeros(len(names), np.int32)
        self._supports[places[places >= 0]] = data.supports[places >= 0]
        self._passes = Counter[int]()
        self._indexes: Parts[Index] | None = None

    def count(self, batch: Batch) -> Array:
        if batch.length == 1:
            return self._supports[batch.tail]
        self._passes[batch.length] += 1
        more_to_come = len(batch) >= BATCH or self._passes[batch.length] > _FRESH_PASSES
        if self._indexes is None and more_to_come:
            self._indexes = self._indexed(self._names).kept(packed=False)
        items, indexes = batch.items(), self._indexes
        if indexes is None:
            used = np.zeros(len(self._names), np.bool_)
            used[items] = True
            indexes = self._indexed([self._names[item] for item in np.flatnonzero(used).tolist()])
            items = (np.cumsum(used, dtype=np.int32) - 1)[items]
        # Made anew from its items, a batch does not drag the whole level's prefixes along.
        return indexes.total(methodcaller("count", Batch.of(items)))

    def _indexed(self, names: Sequence[str]) -> Parts[Index]:
        return self._parts.map(partial(_index, self._layout, names))


def _index(layout: Layout, names: Sequence[str], part: Transactions) -> Index:
    return layout(part, part.places_in(names), len(names))

"""A dimension's minimum count, applied to the distinct keys behind an itemset's rows.

One customer can stand behind many facts. So an itemset with an item of that dimension keeps its
count only if its joined rows have enough distinct keys, and otherwise counts 0. That is done on
shares: nobody learns the number of keys, or which of the two tests an itemset failed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Indices, Shares, Words
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.sharing import intersect, intersect_all, keep_where
from ppdm_mpc.protocols.threshold import shared_at_least
from ppdm_mpc.protocols.turns import Turns
from ppdm_mpc.vertical.dimension import FACTS, Dimension
from ppdm_mpc.vertical.factors import JOINED, NONE, Factors
from ppdm_mpc.vertical.masked import MaskedProducts

WORDS_AT_ONCE = 1 << 19  # of the columns whose keys are being found

_IN_FLIGHT = 4


class KeyMinimum:
    """`dimensions` are those that have a minimum, each with the items over its slots."""

    def __init__(
        self, joined: int, at_facts: Factors, dimensions: Sequence[tuple[Dimension, Factors]]
    ) -> None:
        self._joined, self._at_facts, self._dimensions = joined, at_facts, dimensions
        self._turns = Turns()  # one batch at a time bounds the memory

    async def apply(self, party: Party, batch: Batch, counts: Shares) -> Shares:
        if not self._dimensions:
            return counts
        party, items = party.step("keys"), np.ascontiguousarray(batch.items().T)
        owners = self._at_facts.owners.take(items)

        async def margins(party: Party, part: tuple[Dimension, Factors]) -> Shares:
            (dimension, at_slots), margins = part, np.zeros_like(counts)
            tested = (owners == dimension.site).any(axis=0)
            if tested.any():
                keys = await self._keys(party, dimension, at_slots, items[:, tested], counts.dtype)
                margins[tested] = keys - dimension.min_keys if party.index == FACTS else keys
            return margins

        async with self._turns.taken(party):
            conditions = await party.pipeline(margins, self._dimensions, len(self._dimensions))
        met = await shared_at_least(party, np.stack(conditions), 0, self._joined + 1)
        return await keep_where(party, await intersect_all(party, met), counts)

    async def _keys(
        self,
        party: Party,
        dimension: Dimension,
        at_slots: Factors,
        items: Indices,
        dtype: np.dtype[Any],
    ) -> Shares:
        """Count the slots that hold this dimension's items, and have a fact with the rest."""
        is_own = self._at_facts.owners.take(items) == dimension.site
        numbers, rests, _ = self._at_facts.distinct(np.where(is_own, NONE, items))
        own, keys = np.where(is_own, items, NONE), np.zeros(len(numbers), dtype)
        bands = WORDS_AT_ONCE // len(dimension.route.shuffle)  # of 64 columns, a word for each row
        most = 64 * max(bands, 1)

        async def count(party: Party, start: int) -> None:
            facts = await self._facts_with(party, rests[:, start : start + most])
            factors = at_slots.with_shared(await dimension.keys_behind(party, facts), FACTS)
            which = np.flatnonzero(numbers // most == start // most)
            sets = np.vstack([own[:, which], len(at_slots.owners) + numbers[which] - start])
            products = MaskedProducts(party, at_slots.bits.shape[1], dtype)
            keys[which] = await products.shares(party, factors, sets)

        await party.pipeline(count, range(0, rests.shape[1], most), _IN_FLIGHT if bands else 1)
        return keys

    async def _facts_with(self, party: Party, sets: Indices) -> Words:
        """XOR shares of which facts are joined and hold each set."""
        bits = self._at_facts.bits
        facts = np.tile(bits[JOINED], (sets.shape[1], 1))
        for factors in np.sort(sets, axis=0)[::-1]:
            if (longer := factors != NONE).any():
                facts[longer] = await intersect(party, facts[longer], bits[factors[longer]])
        return facts

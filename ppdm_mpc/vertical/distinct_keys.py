"""A dimension's minimum count, applied to the distinct keys behind an itemset's rows.

One customer can stand behind many facts. So an itemset with an item of that dimension keeps its
count only if its joined rows have enough distinct keys, and otherwise counts 0. That is done on
shares: nobody learns the number of keys, or which of the two tests an itemset failed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Indices, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.sharing import intersect_all, keep_where
from ppdm_mpc.protocols.threshold import shared_at_least
from ppdm_mpc.vertical.dimension import FACTS, Dimension
from ppdm_mpc.vertical.factors import JOINED, NONE, Factors
from ppdm_mpc.vertical.masked import MaskedProducts

WORDS_AT_ONCE = 1 << 19  # of the columns whose keys are being found

_IN_FLIGHT = 4


@dataclass(frozen=True, repr=False)
class KeyMinimum:
    joined: int
    at_facts: Factors
    dimensions: Sequence[tuple[Dimension, Factors]]  # those with a minimum; items over their slots

    async def apply(self, party: Party, batch: Batch, counts: Shares) -> Shares:
        party, items = party.step("keys"), np.ascontiguousarray(batch.items().T)
        owners = self.at_facts.owners.take(items)

        async def margins(party: Party, part: tuple[Dimension, Factors]) -> Shares:
            dimension, margins = part[0], np.zeros_like(counts)
            own = owners == dimension.site
            if (tested := own.any(axis=0)).any():
                sets = (np.where(taken, items, NONE)[:, tested] for taken in (own, ~own))
                margins[tested] = await self._keys(party, *part, *sets, counts.dtype)
                margins[tested] -= counts.dtype.type(dimension.min_keys * (party.index == FACTS))
            return margins

        conditions = np.stack(await party.pipeline(margins, self.dimensions, len(self.dimensions)))
        met = await shared_at_least(party, conditions, 0, self.joined + 1)
        return await keep_where(party, await intersect_all(party, met), counts)

    async def _keys(
        self,
        party: Party,
        dimension: Dimension,
        at_slots: Factors,
        own: Indices,
        rests: Indices,
        dtype: np.dtype[Any],
    ) -> Shares:
        """Count the slots that hold the `own` items, and have a joined row with the `rests`."""
        numbers, rests, _ = self.at_facts.distinct(rests)
        words = at_slots.bits.shape[1]
        most = 64 * max(WORDS_AT_ONCE // (64 * (self.at_facts.bits.shape[1] + words)), 1)
        keys = np.zeros(len(numbers), dtype)

        async def count(party: Party, start: int) -> None:
            layers = np.sort(rests[:, start : start + most], axis=0)[::-1]
            layers = layers[: (layers != NONE).sum(axis=0).max() + 1]
            bits = self.at_facts.bits[np.where(layers == NONE, JOINED, layers)]
            behind = await dimension.keys_behind(party, await intersect_all(party, bits))
            which = np.flatnonzero(numbers // most == start // most)
            sets = np.vstack([own[:, which], len(at_slots.owners) + numbers[which] - start])
            products = MaskedProducts(party, words, dtype)
            keys[which] = await products.shares(party, at_slots.with_shared(behind, FACTS), sets)

        await party.pipeline(count, range(0, rests.shape[1], most), _IN_FLIGHT)
        return keys

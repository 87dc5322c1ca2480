"""Counts as masked scalar products: cached columns, worked on in blocks of rows.

A span of under 2^15 rows has a count that fits 15 bits. So columns travel and multiply as 16-bit
numbers whatever the job's ring, and only each span's sums are widened.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Counts, Indices, Shares
from ppdm_mpc.crypto.column_masks import column_masks
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.scalar_product import Columns, multiply, scalar_products, sites_in, submit
from ppdm_mpc.protocols.sharing import lift, unpack, widen
from ppdm_mpc.protocols.turns import Turns
from ppdm_mpc.vertical.cache import ColumnCache
from ppdm_mpc.vertical.factors import NONE, Factors
from ppdm_mpc.vertical.plan import Plan, plan_products

NARROW = np.dtype(np.uint16)
SPAN_WORDS = (1 << 15) // 64 - 1
BLOCK_WORDS = 1 << 16  # of all columns together: 8 MiB once each bit is a 16-bit number
MOST_COLUMNS = 1 << 15  # at once

_LEAST_WORDS = 16  # of one column in a block
_IN_FLIGHT = 2  # spans, and blocks in each


@dataclass(frozen=True)
class _Placed:
    factors: Factors
    plan: Plan
    lines: Counts  # in the cache, or -1
    serials: Counts


class MaskedProducts:
    def __init__(self, party: Party, words: int, dtype: np.dtype[Any]) -> None:
        party = party.step("masks")
        self._words, self._dtype = words, dtype
        self._key = b"" if party.is_coordinator else party.key(party.keys.common, "columns")
        self._cache = ColumnCache(64 * words, NARROW)
        self._turns = Turns()  # the parties' caches must stay in step

    async def shares(self, party: Party, factors: Factors, sets: Indices) -> Shares:
        """Shares of the number of slots that have all factors of each set, of two or more."""
        party = party.step("products")
        async with self._turns.taken(party):
            return await self._count(party, factors, sets)

    async def _count(self, party: Party, factors: Factors, sets: Indices) -> Shares:
        plan = await compute(50 * sets.size, plan_products, factors, sets, self._cache)
        if len(plan.tags) > MOST_COLUMNS:
            parts = np.array_split(sets, 2, axis=1)
            return np.concatenate([await self._count(party, factors, part) for part in parts])
        placed = _Placed(factors, plan, *self._cache.admit(plan.tags))
        totals = np.zeros(len(plan.order), self._dtype)
        width = max(BLOCK_WORDS // len(plan.tags), _LEAST_WORDS)

        async def add_span(party: Party, span: slice) -> None:
            sums = np.zeros(len(totals), NARROW)

            async def add_block(party: Party, words: slice) -> None:
                np.add(sums, await self._block(party, placed, words), out=sums)

            await party.pipeline(add_block, _cut(span, width), _IN_FLIGHT)
            np.add(totals, await widen(party, sums, self._dtype), out=totals)

        await party.pipeline(add_span, _cut(slice(0, self._words), SPAN_WORDS), _IN_FLIGHT)
        shares = np.empty_like(totals)
        shares[plan.order] = totals
        return shares

    async def _block(self, party: Party, placed: _Placed, words: slice) -> Shares:
        plan, rows = placed.plan, slice(64 * words.start, 64 * words.stop)
        cells = len(plan.tags) * (rows.stop - rows.start)
        # A site computes its own columns again, and keeps only its shares of the others.
        keeps = party.is_coordinator or (
            (plan.holders >> party.index & 1 == 1) & (plan.holders != 1 << party.index)
        )
        columns = await compute(4 * cells, self._at_hand, party, placed, words)
        recalled = np.flatnonzero(keeps & plan.cached)
        columns.values[recalled] = self._cache.values[placed.lines[recalled], rows]

        async def make(party: Party, run: slice) -> None:
            holders, (left, right) = sites_in(plan.holders[run.start]), plan.halves[:, run]
            if left[0] >= 0:
                columns.values[run] = await multiply(party, columns, left, right, holders)
            elif len(holders) > 1:
                factor = plan.sets[:, run].T[plan.sets[:, run].T != NONE]
                bits = placed.factors.bits[factor, words]
                columns.values[run] = await lift(party, bits, holders, NARROW)
            await submit(party, columns, run)

        for stage in plan.stages:
            await party.pipeline(make, stage, len(stage))
        kept = np.flatnonzero(keeps & ~plan.cached & (placed.lines >= 0))
        self._cache.values[placed.lines[kept], rows] = columns.values[kept]
        cost = len(plan.order) * (rows.stop - rows.start) / 8
        return await compute(cost, scalar_products, party, columns, *plan.pairs)

    def _at_hand(self, party: Party, placed: _Placed, words: slice) -> Columns:
        """The masks, and this site's own columns."""
        plan, rows = placed.plan, slice(64 * words.start, 64 * words.stop)
        values = np.zeros((len(plan.tags), rows.stop - rows.start), NARROW)
        if party.is_coordinator:
            return Columns(plan.holders, values, values[:0])
        own = plan.holders == 1 << party.index
        values[own] = unpack(placed.factors.conjunctions(plan.sets[:, own], words))
        return Columns(plan.holders, values, column_masks(self._key, placed.serials, rows, NARROW))


def _cut(words: slice, most: int) -> list[slice]:
    """The fewest parts of at most that size, about equal."""
    size = words.stop - words.start
    step = -(-size // -(-size // most))
    return [slice(at, min(at + step, words.stop)) for at in range(words.start, words.stop, step)]

"""Shares of an itemset's count in the join, by the job's protocol. Nothing is opened here."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from ppdm_mpc.arrays import Indices, Shares, Words
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.bitmaps import Bitmaps
from ppdm_mpc.job import Job
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.vertical.factors import JOINED, NONE, Factors
from ppdm_mpc.vertical.masked import MaskedProducts

MOST_WORDS = 1 << 24  # of one site's columns at once, without a dealer

_Multiply = Callable[[Party, Factors, Indices], Awaitable[Shares]]


class _TwoSiteProducts(Protocol):
    async def multiply(
        self, party: Party, columns: Words, pairs: Indices, rows: int, dtype: np.dtype[Any]
    ) -> Shares:
        """Shares of the scalar product of site 0's and site 1's column in each of the pairs."""


class Products:
    """Counts itemsets of the factors' items, in a ring that holds the number of slots."""

    def __init__(self, party: Party, job: Job, factors: Factors, dtype: np.dtype[Any]) -> None:
        self._factors, self._dtype = factors, dtype
        self._multiply: _Multiply
        if job.protocol == "masking":
            self._multiply = partial(
                _with_dealer, MaskedProducts(party, factors.bits.shape[1], dtype)
            )
        else:
            self._multiply = partial(_without_dealer, _two_site(party, job), dtype)

    def keep(self, items: Indices) -> None:
        """From now on there are only those items, numbered in that order."""
        self._factors = self._factors.only(items)

    async def shares(self, party: Party, batch: Batch) -> Shares:
        factors, items = self._factors, np.ascontiguousarray(batch.items().T)
        holders, shares = factors.holders_of(items), np.zeros(len(batch), self._dtype)
        spread = (np.bitwise_count(holders) > 1) | (not factors.complete)
        if spread.any():
            shares[spread] = await self._multiply(party, factors, items.compress(spread, axis=1))
        if not party.is_coordinator and (own := ~spread & (holders == 1 << party.index)).any():
            bitmaps, counts = Bitmaps(factors.bits[None]), np.zeros(own.sum(), np.int32)
            await compute(bitmaps.cost(batch[own]), bitmaps.add_counts, batch[own], counts)
            shares[own] = counts
        return shares


def _two_site(party: Party, job: Job) -> _TwoSiteProducts:
    if job.protocol == "ot":
        from ppdm_mpc.protocols.ot_product import OtProducts

        return OtProducts(party, job.link_speed)
    from ppdm_mpc.protocols.paillier_product import PaillierProducts

    return PaillierProducts(party, job.key_bits)


async def _with_dealer(
    products: MaskedProducts, party: Party, factors: Factors, items: Indices
) -> Shares:
    """A site with no item in a set must still have the row, so `JOINED` is one more factor."""
    enough = (factors.complete and len(items) > 1) | factors.cover_all_sites(items)
    sets = np.vstack([items, np.where(enough, NONE, JOINED)], dtype=np.int32)
    return await products.shares(party, factors, sets)


async def _without_dealer(
    products: _TwoSiteProducts, dtype: np.dtype[Any], party: Party, factors: Factors, items: Indices
) -> Shares:
    """Each site's column is the AND of its items, or its presence if it has none."""
    owners, words = factors.owners.take(items), factors.bits.shape[1]
    numbers, sets, _ = zip(
        *(factors.distinct(np.where(owners == site, items, NONE)) for site in party.sites),
        strict=True,
    )
    if items.shape[1] > 1 and max(own.shape[1] for own in sets) * words > MOST_WORDS:
        parts = np.array_split(items, 2, axis=1)
        return np.concatenate(
            [await _without_dealer(products, dtype, party, factors, part) for part in parts]
        )
    own = sets[party.index][:, : 0 if party.is_coordinator else None]
    columns = await compute(own.size * words, factors.conjunctions, own)
    return await products.multiply(party, columns, np.stack(numbers, axis=1), 64 * words, dtype)

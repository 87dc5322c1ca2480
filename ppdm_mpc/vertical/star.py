"""Star jobs: one site holds the facts, and each other site a dimension that they refer to.

A dimension's columns reach the fact rows as XOR shares, so nobody builds the join. From there a
count is a masked scalar product, as in a vertical job.
"""

from collections.abc import Sequence

import numpy as np

from ppdm_mpc.arrays import Flags, Indices, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import Counter, ThresholdRule
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.threshold import at_least
from ppdm_mpc.vertical.counter import frequent_in_join, lay_out
from ppdm_mpc.vertical.dimension import FACTS, Dimension
from ppdm_mpc.vertical.distinct_keys import KeyMinimum
from ppdm_mpc.vertical.factors import Factors
from ppdm_mpc.vertical.items import Listing, list_items, name_items
from ppdm_mpc.vertical.products import Products
from ppdm_mpc.vertical.star_join import Star, join_star


async def star_counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule, min_keys: int
) -> Counter:
    party = party.step("star")
    star = await join_star(party, job, data, min_keys)
    threshold = threshold_for(star.rows.joined)

    party.seat.report(Progress("items"))
    least = threshold if party.index == FACTS else max(min_keys, 1)
    listing = await list_items(party, job, data, data.supports >= least)
    frequent = await _frequent(party, job, star, listing, threshold)
    named = await name_items(party, job, data, listing, frequent)
    party.seat.report(Progress("items", found=len(named.names)))

    places = np.full(len(listing.owners) + 1, -1, np.int32)
    places[named.places] = np.arange(len(named.places))
    places, owners = places[listing.places], listing.owners[named.places]
    at_slots = [(d, await lay_out(party, d.table, d.keys, places, owners)) for d in star.dimensions]
    at_facts = await _at_facts(party, star, at_slots, places, owners)
    products = Products(party, job, at_facts, star.ring)
    minimum = KeyMinimum(star.rows.joined, at_facts, [p for p in at_slots if p[0].min_keys > 1])

    async def shares(party: Party, batch: Batch) -> Shares:
        return await minimum.apply(party, batch, await products.shares(party, batch))

    return Counter(named.names, star.rows.joined, threshold, shares, star.ring, named.owners)


async def _frequent(party: Party, job: Job, star: Star, listing: Listing, threshold: int) -> Flags:
    """Which listed items have enough joined facts, and in a dimension, enough keys behind them."""

    async def frequent_at(party: Party, site: int) -> Flags:
        listed = np.flatnonzero(listing.owners == site)
        if threshold > star.rows.joined or not len(listed):
            return np.zeros(len(listed), np.bool_)
        places, owners = listing.places - listed[0], listing.owners[listed]
        if site == FACTS:
            factors = await lay_out(party, star.facts, star.rows, listing.places, owners)
            products = Products(party, job, factors, star.ring)
            return await frequent_in_join(party, products, star.rows, len(listed), threshold)
        dimension, weights = star.dimensions[site - 1], star.weights[site - 1]
        totals = await dimension.item_totals(party, weights, places, len(listed))
        bounds = np.array([[threshold], [dimension.min_keys]])[: totals.shape[1]]
        return await at_least(party, np.ascontiguousarray(totals.T), bounds, star.rows.joined + 1)

    return np.concatenate(await party.pipeline(frequent_at, party.sites, len(party.sites)))


async def _at_facts(
    party: Party,
    star: Star,
    at_slots: Sequence[tuple[Dimension, Factors]],
    places: Indices,
    owners: Indices,
) -> Factors:
    """Every item over the fact rows. The fact site holds a share of each dimension's."""
    at_facts = await lay_out(party, star.facts, star.rows, places, owners)
    at_facts.holders[: len(owners)] |= 1 << FACTS

    async def bring(party: Party, part: tuple[Dimension, Factors]) -> None:
        dimension, factors = part
        items = np.flatnonzero(owners == dimension.site)
        for start in range(0, len(items), 64):
            band = items[start : start + 64]
            at_facts.bits[band] = await dimension.at_facts(party, factors.bits[band])

    await party.pipeline(bring, at_slots, len(at_slots))
    return at_facts

"""Star jobs: one site holds the facts, and each other site a dimension that they refer to.

A dimension's columns reach the fact rows as XOR shares, so nobody builds the join. From there a
count is a masked scalar product, as in a vertical job.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Flags, Indices, Shares, Words
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import Counter, ThresholdRule, job_ring
from ppdm_mpc.protocols.party import Party, Progress, compute
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.routing import collect
from ppdm_mpc.protocols.secure_sum import open_sum
from ppdm_mpc.protocols.sharing import intersect_all, lift
from ppdm_mpc.protocols.threshold import at_least
from ppdm_mpc.vertical.counter import frequent_in_join
from ppdm_mpc.vertical.dimension import FACTS, Dimension
from ppdm_mpc.vertical.distinct_keys import KeyMinimum
from ppdm_mpc.vertical.factors import Factors
from ppdm_mpc.vertical.items import Listing, list_items, name_items
from ppdm_mpc.vertical.products import Products
from ppdm_mpc.vertical.rows import Rows, bits_at


async def star_counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule, min_keys: int
) -> Counter:
    party, facts = party.step("star"), data if party.index == FACTS else Transactions()
    party.seat.report(Progress("rows"))
    size, dimensions = await _dimensions(party, job, data, min_keys)
    dtype = job_ring(job, size)
    rows, weights = await _join(party, dimensions, size, dtype)
    party.seat.report(Progress("rows", found=rows.joined))
    threshold = threshold_for(rows.joined)

    party.seat.report(Progress("items"))
    least = threshold if party.index == FACTS else max(min_keys, 1)
    listing = await list_items(party, job, data, data.supports >= least)
    owners = listing.owners[listing.owners == FACTS]
    products = Products(
        party, job, await _factors(party, facts, rows, listing.places, owners), dtype
    )

    async def frequent_at(party: Party, site: int) -> Flags:
        if site == FACTS:
            return await frequent_in_join(party, products, rows, len(owners), threshold)
        dimension = dimensions[site - 1]
        return await _frequent(party, dimension, weights[site - 1], listing, rows, threshold)

    frequent = await party.pipeline(frequent_at, party.sites, len(party.sites))
    named = await name_items(party, job, data, listing, np.concatenate(frequent))
    party.seat.report(Progress("items", found=len(named.names)))

    places = np.full(len(listing.owners) + 1, -1, np.int32)
    places[named.places] = np.arange(len(named.places))
    places, owners = places[listing.places], listing.owners[named.places]
    at_slots = [await _factors(party, d.table, d.keys, places, owners) for d in dimensions]
    at_facts = await _factors(party, facts, rows, places, owners)
    at_facts.holders[: len(owners)] |= 1 << FACTS

    async def bring(party: Party, dimension: Dimension) -> None:
        if len(items := np.flatnonzero(owners == dimension.site)):
            columns = at_slots[dimension.site - 1].bits[items]
            at_facts.bits[items] = await dimension.at_facts(party, columns)

    await party.pipeline(bring, dimensions, len(dimensions))
    products = Products(party, job, at_facts, dtype)
    guarded = [pair for pair in zip(dimensions, at_slots, strict=True) if pair[0].min_keys > 1]

    async def shares(party: Party, batch: Batch) -> Shares:
        counts = await products.shares(party, batch)
        if not guarded:
            return counts
        return await KeyMinimum(rows.joined, at_facts, guarded).apply(party, batch, counts)

    return Counter(named.names, rows.joined, threshold, shares, dtype, named.owners)


async def _dimensions(
    party: Party, job: Job, data: Transactions, min_keys: int
) -> tuple[int, list[Dimension]]:
    """The number of facts, and the dimensions."""
    if len(job.key) != len(party.sites) - 1:
        raise InputError("Give the fact table first, then a --key for each of the other tables.")
    own = len(data) if party.index == FACTS else min_keys
    facts, *minimums = await publish(party, own, int)
    if not facts:
        raise InputError(f"The fact table at {party.name_of(FACTS)} has no rows.")

    async def tie(party: Party, site: int) -> Dimension:
        return await Dimension.of(party, site, minimums[site - 1], data, facts)

    return facts, await party.pipeline(tie, party.sites[1:], len(minimums))


async def _join(
    party: Party, dimensions: Sequence[Dimension], facts: int, dtype: np.dtype[Any]
) -> tuple[Rows, list[Shares]]:
    """The joined facts, and for each slot of each dimension, shares of what it adds to an item.

    That is its number of joined facts and, where distinct keys count, whether it has any.
    """

    async def matched(party: Party, dimension: Dimension) -> Words:
        held = bits_at(dimension.keys.slots, dimension.keys.size)
        return await dimension.at_facts(party, held[None])

    layers = np.stack(await party.pipeline(matched, dimensions, len(dimensions)))
    present = await intersect_all(party, layers)
    joined = await lift(party, present, party.sites, dtype)

    async def weigh(party: Party, dimension: Dimension) -> Shares:
        totals = await collect(party, dimension.route, joined.T)
        if dimension.min_keys <= 1:
            return totals
        used = await lift(party, await dimension.keys_behind(party, present), party.sites, dtype)
        await _check_keys(party, dimension, used.sum(axis=1, dtype=dtype), facts)
        return np.hstack([totals, used.T])

    weights = await party.pipeline(weigh, dimensions, len(dimensions))
    if not (count := int((await open_sum(party, joined.sum(axis=1, dtype=dtype)))[0])):
        raise InputError(
            "No fact has a match in every dimension, so the join is empty. Check that each --key "
            "goes with its table, in order, and that both sides write the keys the same way."
        )
    slots = np.arange(facts if party.index == FACTS else 0, dtype=np.int32)
    return Rows(facts, count, slots, present[0]), weights


async def _check_keys(party: Party, dimension: Dimension, used: Shares, facts: int) -> None:
    """With too few keys, even the number of joined facts would tell on them."""
    least = dimension.min_keys
    if least > facts or not (await at_least(party, used, least, facts + 1))[0]:
        raise RefusedError(
            f"Fewer than {least} distinct keys of {party.name_of(dimension.site)} are in the join. "
            "Check the --key. If that table tells on nobody, its operator may set public = true."
        )


async def _frequent(
    party: Party,
    dimension: Dimension,
    weights: Shares,
    listing: Listing,
    rows: Rows,
    threshold: int,
) -> Flags:
    """Which of a dimension's listed items have enough joined facts, and enough keys behind them."""
    listed = np.flatnonzero(listing.owners == dimension.site)
    if threshold > rows.joined or not len(listed):
        return np.zeros(len(listed), np.bool_)
    totals = await dimension.item_totals(party, weights, listing.places - listed[0], len(listed))
    bounds = np.array([[threshold], [dimension.min_keys]])[: totals.shape[1]]
    return await at_least(party, np.ascontiguousarray(totals.T), bounds, rows.joined + 1)


async def _factors(
    party: Party, data: Transactions, rows: Rows, places: Indices, owners: Indices
) -> Factors:
    return await compute(20 * len(data.items), Factors.of, party, data, rows, places, owners)

"""Vertical jobs: sites align their rows, and a count is a scalar product of their columns."""

import numpy as np

from ppdm_mpc.arrays import Flags, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import Counter, ThresholdRule, job_ring
from ppdm_mpc.protocols.party import Party, Progress, compute
from ppdm_mpc.protocols.threshold import at_least
from ppdm_mpc.vertical.factors import Factors
from ppdm_mpc.vertical.items import list_items, name_items
from ppdm_mpc.vertical.products import Products
from ppdm_mpc.vertical.rows import Rows, join_rows


async def vertical_counter(
    party: Party, job: Job, data: Transactions, threshold_for: ThresholdRule
) -> Counter:
    party = party.step("vertical")
    rows = await join_rows(party, job, data)
    threshold, dtype = threshold_for(rows.joined), job_ring(job, rows.size)
    party.seat.report(Progress("items"))
    listing = await list_items(party, job, data, data.supports >= threshold)
    factors = await lay_out(party, data, rows, listing.places, listing.owners)
    products = Products(party, job, factors, dtype)
    frequent = await frequent_in_join(party, products, rows, len(listing.owners), threshold)
    named = await name_items(party, job, data, listing, frequent)
    party.seat.report(Progress("items", found=len(named.names)))
    products.keep(named.places)
    return Counter(named.names, rows.joined, threshold, products.shares, dtype, named.owners)


async def lay_out(
    party: Party, data: Transactions, rows: Rows, places: Indices, owners: Indices
) -> Factors:
    return await compute(20 * len(data.items), Factors.of, party, data, rows, places, owners)


async def frequent_in_join(
    party: Party, products: Products, rows: Rows, items: int, threshold: int
) -> Flags:
    """Which items, frequent in their own site's rows, are frequent in the join too."""
    if rows.complete or threshold > rows.joined or not items:
        return np.full(items, threshold <= rows.joined)
    shares = await products.shares(party, Batch.of(np.arange(items)[:, None]))
    return await at_least(party, shares, threshold, rows.joined + 1)

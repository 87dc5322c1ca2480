"""Apriori on two sites' columns, given a scalar product.

A site counts the candidates that are wholly its own. Any other count is the product of the two
sites' columns, and comes out at the first site. All counts are then told to everyone.
"""

from collections.abc import Awaitable, Callable

import numpy as np

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.messages import add_openly
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.protocols.party import Party

# Takes the candidates, a row of items each. Only the first site's return value is used.
Multiply = Callable[[Party, Indices], Awaitable[Counts]]

_CELLS_AT_ONCE = 1 << 22


def judge_by_products(site: Site, multiply: Multiply) -> Judge:
    async def judge(party: Party, batch: Batch) -> Verdict:
        assert site.owners is not None
        items, counts = batch.items(), site.count(batch)
        owners = site.owners[items]
        spread = np.flatnonzero(owners.min(axis=1) != owners.max(axis=1))
        size = max(_CELLS_AT_ONCE // site.transactions, 1)
        for start in range(0, len(spread), size):
            part = spread[start : start + size]
            products = await multiply(party.step("product"), items[part])
            counts[part] = products if party.index == 0 else 0
        return site.verdict(await add_openly(party, site, counts))

    return judge

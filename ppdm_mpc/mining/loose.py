"""Itemsets that are not a level's candidates, and so come in any order and with repeats."""

import numpy as np

from ppdm_mpc.arrays import Array, Indices, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.mining.candidates import BATCH
from ppdm_mpc.mining.counter import Counter
from ppdm_mpc.mining.levels import IN_FLIGHT
from ppdm_mpc.protocols.party import Party


def distinct(items: Array) -> tuple[Indices, Array]:
    """The distinct itemsets among the rows, in sorted order, and each row's place among them."""
    items = np.sort(items, axis=1)
    order = np.lexsort(items.T[::-1])
    items, fresh = items[order], np.ones(len(items), np.bool_)
    fresh[1:] = (items[1:] != items[:-1]).any(axis=1)
    places = np.empty(len(items), np.int64)
    places[order] = np.cumsum(fresh) - 1
    return items[fresh].astype(np.int32), places


async def shares_of(party: Party, counter: Counter, items: Array) -> Shares:
    """This party's share of the count of each row's itemset."""
    if not len(items):
        return np.zeros(0, counter.ring or np.int32)
    itemsets, places = distinct(items)
    batches = (Batch.of(itemsets[at : at + BATCH]) for at in range(0, len(itemsets), BATCH))
    return np.concatenate(await party.pipeline(counter.shares, batches, IN_FLIGHT))[places]

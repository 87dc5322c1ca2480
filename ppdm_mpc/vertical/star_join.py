"""The rows of a star's join: which facts match in every dimension, as shares, and how many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Shares, Words
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import InputError, RefusedError
from ppdm_mpc.job import Job
from ppdm_mpc.mining.counter import job_ring
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.routing import collect
from ppdm_mpc.protocols.secure_sum import open_sum
from ppdm_mpc.protocols.sharing import intersect_all, lift
from ppdm_mpc.protocols.threshold import at_least
from ppdm_mpc.vertical.dimension import FACTS, Dimension
from ppdm_mpc.vertical.rows import Rows, bits_at


@dataclass(frozen=True, repr=False)
class Star:
    facts: Transactions  # empty at every other party
    rows: Rows  # a fact's slot is its place in the table
    dimensions: list[Dimension]
    # For each slot of each dimension, shares of its number of joined facts; and beside it, where
    # distinct keys count, of whether it has any.
    weights: list[Shares]
    ring: np.dtype[Any]


async def join_star(party: Party, job: Job, data: Transactions, min_keys: int) -> Star:
    party = party.step("join")
    party.seat.report(Progress("rows"))
    size, dimensions = await _dimensions(party, job, data, min_keys)
    dtype, facts = job_ring(job, size), data if party.index == FACTS else Transactions()
    present = await _matched_everywhere(party, dimensions)
    joined = await lift(party, present, party.sites, dtype)

    async def weigh(party: Party, dimension: Dimension) -> Shares:
        totals = await collect(party, dimension.route, joined.T)
        if dimension.min_keys <= 1:
            return totals
        used = await lift(party, await dimension.keys_behind(party, present), party.sites, dtype)
        await _check_keys(party, dimension, used.sum(axis=1, dtype=dtype), size)
        return np.hstack([totals, used.T])

    weights = await party.pipeline(weigh, dimensions, len(dimensions))
    if not (count := int((await open_sum(party, joined.sum(axis=1, dtype=dtype)))[0])):
        raise InputError(
            "No fact has a match in every dimension, so the join is empty. Check that each --key "
            "goes with its table, in order, and that both sides write the keys the same way."
        )
    party.seat.report(Progress("rows", found=count))
    rows = Rows(size, count, np.arange(len(facts), dtype=np.int32), present[0])
    return Star(facts, rows, dimensions, weights, dtype)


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


async def _matched_everywhere(party: Party, dimensions: Sequence[Dimension]) -> Words:
    async def matched(party: Party, dimension: Dimension) -> Words:
        held = bits_at(dimension.keys.slots, dimension.keys.size)
        return await dimension.at_facts(party, held[None])

    layers = await party.pipeline(matched, dimensions, len(dimensions))
    return await intersect_all(party, np.stack(layers))


async def _check_keys(party: Party, dimension: Dimension, used: Shares, facts: int) -> None:
    """With too few keys, even the number of joined facts would tell on them."""
    least = dimension.min_keys
    if least > facts or not (await at_least(party, used, least, facts + 1))[0]:
        raise RefusedError(
            f"Fewer than {least} distinct keys of {party.name_of(dimension.site)} are in the join. "
            "Check the --key. If that table tells on nobody, its operator may set public = true."
        )

"""Secure sum: the total of the sites' vectors, and nothing about any one of them.

Each pair of sites derives a mask that one adds and the other subtracts, so the masks cancel in the
coordinator's total. What a site sends is uniform to anyone who lacks one of its pair keys. In the
blind form one guest also adds a pad, which the coordinator cannot remove and the guests can.

Cost: one vector from each site, however many there are, and half a round; one round when the total
comes back. After Bonawitz et al., "Practical secure aggregation" (2017), without dropouts.
"""

from collections.abc import Sequence

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.crypto.groups import RING, Group
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party


async def secure_sum(
    party: Party, vector: Array, group: Group = RING, senders: Sequence[int] | None = None
) -> Array:
    """The total at the coordinator, and zeros elsewhere. All sites send, unless some are named."""
    party = party.step("sum")
    senders = party.sites if senders is None else senders
    if party.is_coordinator:
        return await _add_up(party, vector, group, senders)
    if party.index in senders:
        await _submit(party, vector, group, senders)
    return np.zeros_like(vector)


async def open_sum(
    party: Party, vector: Array, group: Group = RING, senders: Sequence[int] | None = None
) -> Array:
    """The total, at every party."""
    party = party.step("open")
    total = await secure_sum(party, vector, group, senders)
    if not party.is_coordinator:
        return (await party.receive(COORDINATOR, vector)).copy()
    await party.broadcast(party.sites, total)
    return total


async def blind_sum(
    party: Party, vector: Array, group: Group = RING, senders: Sequence[int] | None = None
) -> Array:
    """The total at the guests, and zeros elsewhere. The coordinator's vector is a term too."""
    party = party.step("blind")
    if party.index not in party.guests:
        total = await secure_sum(party, vector, group, senders)
        if party.is_coordinator:
            await party.broadcast(party.guests, total)
        return np.zeros_like(vector)
    pad = _pad(party, vector, group)
    if party.index == party.guests[0]:
        vector = vector.copy()
        group.add(vector, pad)
    await secure_sum(party, vector, group, senders)
    total = (await party.receive(COORDINATOR, vector)).copy()
    group.subtract(total, pad)
    return total


async def _submit(party: Party, vector: Array, group: Group, senders: Sequence[int]) -> None:
    """The site's half."""
    masked = vector.copy()
    for peer in senders:
        if peer != party.index:
            apply = group.add if party.index < peer else group.subtract
            apply(masked, _mask(party, peer, vector, group))
    await party.send(COORDINATOR, masked)


async def _add_up(party: Party, vector: Array, group: Group, senders: Sequence[int]) -> Array:
    """The coordinator's half."""
    total = vector.copy()
    for site in senders:
        group.add(total, await party.receive(site, vector))
    return total


def _mask(party: Party, peer: int, like: Array, group: Group) -> Array:
    return group.uniform(party.stream(party.keys.pair[peer], "mask"), like.shape, like.dtype)


def _pad(party: Party, like: Array, group: Group) -> Array:
    return group.uniform(party.stream(party.keys.pad, "pad"), like.shape, like.dtype)

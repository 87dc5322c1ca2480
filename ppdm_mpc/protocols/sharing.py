"""Steps on values that some sites, the holders, share by addition or by XOR.

Each step has one shape. The holders hide a value under a mask from the common key, and a secure
sum gives it to the coordinator, to which it is uniform. The coordinator computes on it and deals
the result back as fresh shares, uniform to any group of sites that lacks one holder. The sites know
the mask, so they undo it on their shares. The coordinator with any site would learn the value.

Cost of a step: one round, a vector from each holder, and one vector back.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Array, Planes, Shares, Words
from ppdm_mpc.crypto.groups import RING, XOR, Group
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.secure_sum import secure_sum


async def deal(party: Party, secret: Array, holders: Sequence[int], group: Group = RING) -> Shares:
    """Shares of the coordinator's secret at the holders, and zeros elsewhere.

    They come from the dealt seeds, but for the last holder's, which is the one vector sent.
    """
    party, (*others, last) = party.step("deal"), holders
    if party.index == last:
        return (await party.receive(COORDINATOR, secret)).copy()
    if party.index in others:
        return _seeded(party, COORDINATOR, secret)
    if party.is_coordinator:
        rest = secret.copy()
        for holder in others:
            group.subtract(rest, _seeded(party, holder, secret))
        await party.send(last, rest)
    return np.zeros(secret.shape, secret.dtype)


async def hide(party: Party, shares: Shares, holders: Sequence[int], group: Group = RING) -> Array:
    """The shared value plus a fresh mask at the coordinator, and that mask at every site."""
    party = party.step("hide")
    if party.is_coordinator:
        return await secure_sum(party, shares, group, holders)
    mask = party.stream(party.keys.common, "mask").uniform(shares.shape, shares.dtype)
    if party.index == holders[0]:
        shares = shares.copy()
        group.add(shares, mask)
    await secure_sum(party, shares, group, holders)
    return mask


async def intersect(party: Party, x: Array, y: Array) -> Array:
    """XOR shares of x AND y, among all sites."""
    party = party.step("intersect")
    m, n = await hide(party, np.stack([x, y]), party.sites, XOR)
    share = await deal(party, m & n, party.sites, XOR)
    if not party.is_coordinator:
        share ^= (x & n) ^ (m & (y ^ n if party.index == 0 else y))
    return share


async def intersect_all(party: Party, layers: Array) -> Array:
    """XOR shares of the AND along the first axis, as a tree."""
    while len(layers) > 1:
        half = len(layers) // 2
        both = await intersect(party, layers[:half], layers[half : 2 * half])
        layers = np.concatenate([both, layers[2 * half :]])
    result: Array = layers[0]
    return result


async def lift(party: Party, bits: Words, holders: Sequence[int], dtype: np.dtype[Any]) -> Shares:
    """Additive shares of each bit, from XOR shares packed along the last axis."""
    party = party.step("lift")
    hidden = unpack(await hide(party, bits, holders, XOR)).astype(dtype)
    shares = await deal(party, hidden, holders)
    if party.index in holders:  # where the mask flipped the bit b, take 1 - b
        shares += hidden * (dtype.type(party.index == holders[0]) - 2 * shares)
    return shares


async def keep_where(party: Party, flags: Planes, shares: Shares) -> Shares:
    """Shares of each value whose XOR-shared flag is set, and of 0 for the others."""
    party = party.step("keep")
    flips = await hide(party, flags, party.sites, XOR)
    flips = np.unpackbits(flips, count=len(shares)).astype(shares.dtype)
    hidden = await hide(party, shares, party.sites)
    flag, product = await deal(party, np.stack([flips, flips * hidden]), party.sites)
    kept = product - flag * hidden
    chosen: Shares = np.where(flips, shares - kept, kept)
    return chosen


async def widen(party: Party, shares: Shares, dtype: np.dtype[Any]) -> Shares:
    """The sites' shares, in any ring, of values whose top bit is 0. The coordinator's is a term.

    With z = value + mask, the sum wrapped exactly if the mask's top bit is set and z's is not.
    """
    party, bits = party.step("widen"), 8 * shares.itemsize
    if dtype.itemsize <= shares.itemsize:
        dealt = await deal(party, shares.astype(dtype), party.sites)
        return dealt if party.is_coordinator else dealt + shares.astype(dtype)
    hidden = (await hide(party, shares, party.sites)).astype(dtype)
    top = hidden >> (bits - 1)
    z, z_is_low = await deal(party, np.stack([hidden, 1 - top]), party.sites)
    wide: Shares = z + (top * z_is_low << bits)
    return wide - hidden if party.index == 0 else wide


def unpack(bits: Words) -> Array:
    """A byte for each bit. Row r of a column is bit r % 64 of its word r // 64."""
    return np.unpackbits(np.ascontiguousarray(bits).view(np.uint8), axis=-1, bitorder="little")


def _seeded(party: Party, peer: int, like: Array) -> Array:
    return party.stream(party.keys.pair[peer], "share").uniform(like.shape, like.dtype)

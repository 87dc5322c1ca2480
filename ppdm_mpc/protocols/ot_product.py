"""Scalar products of two sites' columns of bits, by oblivious transfer and with no dealer.

One site's bits are the choices, and the other's are the payload (Gilboa, 1999). Punctured trees
let one byte of payload serve k choices (`crypto/tiles.py`; Heath and Kolesnikov, 2021). That gives
the count in each block of 128 rows as a - b modulo 256. Such a count is at most 128, so the
subtraction borrows just when a's top bit is clear and b's is set. One more transfer shares that
product in the job's ring.

Each site sees only values under pads that it lacks, and ends with uniform shares. The coordinator
sees sealed messages, whose sizes follow from the public pairs. Cost: one and a half rounds, and
for each row and product about 1/k bytes and 2^k/k bytes of AES, with k picked for the link.
"""

import numpy as np
from numpy.typing import DTypeLike

from ppdm_mpc.arrays import Array, Shares, Words
from ppdm_mpc.crypto.block_hash import BlockHash
from ppdm_mpc.crypto.ot_extension import Extension, blank_request
from ppdm_mpc.crypto.punctured_tree import grow, regrow
from ppdm_mpc.crypto.tiles import LANES, ROWS, absorb, mask_bits
from ppdm_mpc.protocols.dealer_free import DealerFree
from ppdm_mpc.protocols.oblivious_transfer import both_pads, chosen_pads
from ppdm_mpc.protocols.ot_plan import Part, plan_products
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.two_sites import hear, relay, shared_key, tell

_PARTS_IN_FLIGHT = 16


class OtProducts:
    """It shares the extension that makes the party's triples."""

    def __init__(self, party: Party, link_speed: int) -> None:
        if not isinstance(party.gates, DealerFree):
            raise RuntimeError("products by oblivious transfer need the dealer-free gates")
        self._extension, self._link_speed = party.gates.extension, link_speed

    async def multiply(
        self, party: Party, columns: Words, pairs: Array, rows: int, dtype: DTypeLike
    ) -> Shares:
        """Shares of the product of site 0's column `pairs[i, 0]` and site 1's `pairs[i, 1]`."""
        party, shares = party.step("ot products"), np.zeros(len(pairs), dtype)
        if not len(pairs) or not rows:
            return shares

        async def work(party: Party, part: Part) -> None:
            if party.is_coordinator:
                await relay(party, part.chooser, 1 - part.chooser, part.chooser)
                return
            half = _choose if party.index == part.chooser else _send
            share = await half(party, self._extension, part, columns, shares.dtype)
            shares[part.products] += share

        pairs = pairs.astype(np.intp)
        plans = await compute(1000 * len(pairs), plan_products, pairs, rows, self._link_speed)
        parts = (part for plan in plans for part in plan.parts(rows))
        await party.pipeline(work, parts, _PARTS_IN_FLIGHT)
        return shares


async def _choose(
    party: Party, extension: Extension, part: Part, columns: Words, dtype: DTypeLike
) -> Shares:
    """The chooser's half: a, and its share of the borrows."""
    choices = np.moveaxis(_blocks_of(columns, part.groups, part.blocks), 2, 0).ravel()
    keys, request = extension.choose(shared_key(party, "streams"), choices)
    await tell(party, request)

    trees, depth = part.trees, part.groups.shape[1]
    keys = keys.reshape(-1, depth, ROWS, 2)
    borrows = len(part.blocks) * len(part.products)
    corrections, masked, request = await hear(
        party, keys[:, 1:], np.empty((len(trees), ROWS * LANES), np.uint8), blank_request(borrows)
    )
    digest = BlockHash(shared_key(party, "trees"))
    bits = np.unpackbits(choices.view(np.uint8), bitorder="little").reshape(keys.shape[:-1])
    a = _counts(part, absorb(digest, regrow(digest, keys, bits, corrections), trees, bits, masked))

    zeros, ones = (
        pads[:, 0].astype(dtype) for pads in both_pads(party, extension, request, borrows)
    )
    await tell(party, zeros - ones + ((a < 128).astype(dtype) << 8))
    return _total(part, a - zeros)


async def _send(
    party: Party, extension: Extension, part: Part, columns: Words, dtype: DTypeLike
) -> Shares:
    """The sender's half: minus b, and its share of the borrows."""
    count = len(part.blocks) * part.groups.size * ROWS
    (request,) = await hear(party, blank_request(count))
    keys = extension.offer(shared_key(party, "streams"), request, count)
    digest = BlockHash(shared_key(party, "trees"))
    leaves, corrections = grow(
        digest, keys.reshape(-1, part.groups.shape[1], ROWS, 2), extension.delta
    )
    bits = _blocks_of(columns, part.strips, part.blocks).view(np.uint8).transpose(2, 0, 3, 1)
    sums, masked = mask_bits(digest, leaves, part.trees, bits.reshape(-1, ROWS // 8, LANES))
    b = _counts(part, sums)

    pads, request = chosen_pads(party, extension, b >> 7)
    share = pads[:, 0].astype(dtype)
    await tell(party, corrections, masked, request)
    del keys, leaves, corrections, masked, pads  # many parts wait here at once
    (gaps,) = await hear(party, share)
    return _total(part, share + (b >> 7) * gaps - b)


def _blocks_of(columns: Words, which: Array, blocks: range) -> Words:
    """Those columns' bits, on two new axes: the block, and its two words."""
    words = np.zeros((*which.shape, 2 * len(blocks)), np.uint64)
    held = columns[which, 2 * blocks.start : 2 * blocks.stop]
    words[..., : held.shape[-1]] = held
    return words.reshape(*which.shape, -1, 2)


def _counts(part: Part, sums: Array) -> Array:
    """The cells that are products, block after block."""
    return np.take(sums.reshape(len(part.blocks), -1), part.cells, axis=1).ravel()


def _total(part: Part, shares: Shares) -> Shares:
    total: Shares = shares.reshape(len(part.blocks), -1).sum(axis=0, dtype=shares.dtype)
    return total

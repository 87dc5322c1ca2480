"""Oblivious transfer between two sites, in both directions.

Of two random pads, the chooser learns the one that it chose, and the sender does not learn which.
In each of the 128 base transfers the chooser sends one of two points that add up to a hashed point.
It can know the logarithm of only one, so it can compute only one of their Diffie-Hellman keys with
the sender's point (Naor and Pinkas, 2001). The base transfers seed the extension, in which the
roles are reversed. The coordinator sees sealed messages of fixed sizes.

Cost: two rounds and 20 kB to set up; then half a round, and 4 bytes for each transfer.
"""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.crypto import ristretto
from ppdm_mpc.crypto.block_hash import BlockHash
from ppdm_mpc.crypto.ot_extension import DIGIT_BITS, DIGITS, Extension
from ppdm_mpc.crypto.punctured_tree import grow, regrow
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.two_sites import require_two_sites, shared_key, swap, swap_arrays

_TREES = (1, DIGIT_BITS, DIGITS, 2)


async def seed_extension(party: Party) -> Extension:
    """Run the base transfers. The coordinator gets an extension with no seeds."""
    require_two_sites(party)
    party = party.step("base transfers")
    if party.is_coordinator:
        await swap(party, b"")
        await swap(party, b"")
        return Extension(*np.zeros((3, 0), np.uint64))

    me, other = party.index, 1 - party.index
    secrets = party.stream(party.keys.own, "secrets")
    delta, tree_delta = secrets.uniform((2, 2), np.uint64)
    choices = np.unpackbits(delta.view(np.uint8), bitorder="little")
    own, *logarithms = (ristretto.random_scalar(secrets) for _ in range(129))
    sums = ristretto.hash_to_points(shared_key(party, "sums"), [b"0", b"1"])
    digests = [BlockHash(shared_key(party, f"trees of {site}")) for site in (0, 1)]

    known = map(ristretto.multiply_base, logarithms)
    firsts = [
        ristretto.subtract(sums[me], point) if choice else point
        for point, choice in zip(known, choices, strict=True)
    ]
    content = await swap(party, b"".join([ristretto.multiply_base(own), *firsts]))
    their_point, *their_firsts = ristretto.split(content, 129)

    whole, *zeros = ristretto.multiply(own, [sums[other], *their_firsts])
    keys = _keys(zeros)
    # Make the two keys of every transfer differ by one secret block, as the trees need.
    gaps = keys ^ _keys([ristretto.subtract(whole, point) for point in zeros]) ^ tree_delta
    seeds, corrections = grow(digests[me], keys, tree_delta)
    gaps, corrections = await swap_arrays(party, gaps, corrections)

    chosen = _keys([ristretto.multiply(scalar, [their_point])[0] for scalar in logarithms])
    choices = choices.reshape(_TREES[:-1])
    chosen ^= gaps * choices[..., None]
    return Extension(seeds, regrow(digests[other], chosen, choices, corrections), delta)


def chosen_pads(party: Party, extension: Extension, choices: Array) -> tuple[Words, Words]:
    """The chooser's half: a block for each 0 or 1 of a flat array, and its request."""
    packed = np.zeros(-(-len(choices) // 64) * 8, np.uint8)
    packed[: -(-len(choices) // 8)] = np.packbits(choices, bitorder="little")
    blocks, request = extension.choose(shared_key(party, "pad streams"), packed.view(np.uint64))
    return BlockHash(shared_key(party, "pads"))(blocks[: len(choices)]), request


def both_pads(
    party: Party, extension: Extension, request: Words, count: int
) -> tuple[Words, Words]:
    """The sender's half: the pads for a choice of 0, and for a choice of 1."""
    blocks = extension.offer(shared_key(party, "pad streams"), request, count)
    digest = BlockHash(shared_key(party, "pads"))
    zeros = digest(blocks)
    for word in (0, 1):
        blocks[:, word] ^= extension.delta[word]
    return zeros, digest(blocks)


def _keys(points: Sequence[bytes]) -> Words:
    keys = b"".join(sha256(bytes([i]) + point).digest()[:16] for i, point in enumerate(points))
    return np.frombuffer(keys, np.uint64).reshape(_TREES).copy()

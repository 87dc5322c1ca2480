"""Secret threshold: whether a shared sum reaches a bound, and nothing else about it.

The margin, sum - bound, is written as z - r, where nobody knows both. Its sign is the XOR of their
top bits and of the borrow out of the lower bits, which a tree of AND gates computes on XOR shares,
many values to a machine word. A gate opens only values masked by a fresh triple (Beaver, 1991).
Every party learns the answer. `party.gates` supplies the leaves and the triples, and says who must
collude to learn more.

Cost with a dealer: 3 rounds for margins of up to 9 bits, 4 up to 17, and 5 up to 33; for a
small batch, 2 rounds up to 7 bits, 3 up to 13, and 4 up to 25.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Flags, Planes, Shares
from ppdm_mpc.crypto.groups import XOR, ring
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.secure_sum import open_sum


async def at_least(party: Party, shares: Shares, bound: int | Array, reach: int) -> Flags:
    """Open which sums are at least `bound`, given that each is less than `reach` away from it.

    The shares' ring must hold `margin_bits(reach)` bits. With two axes, each row is a condition,
    and only whether a column meets all of them is opened.
    """
    party = party.step("threshold")
    passed = await shared_at_least(party, np.atleast_2d(shares), bound, reach)
    while len(passed) > 1:
        half = len(passed) // 2
        both = await conjoin(party, passed[:half], passed[half : 2 * half])
        passed = np.concatenate([both, passed[2 * half :]])
    opened = await open_sum(party, passed[0], XOR, party.gates.holders(party))
    return np.unpackbits(opened, count=shares.shape[-1]).view(np.bool_)


async def counts_at_least(party: Party, counts: Array, bound: int | Array) -> Flags:
    """`at_least` for the sites' own non-negative counts, in the narrowest ring.

    A count above the bound decides the answer alone, so it can be cut down to the bound.
    """
    highest = int(np.max(bound))
    reach = max(len(party.sites) * highest - int(np.min(bound)), highest) + 1
    clamped = np.empty(counts.shape, ring(margin_bits(reach)))
    np.minimum(counts, min(highest, np.iinfo(counts.dtype).max), out=clamped, casting="unsafe")
    return await at_least(party, clamped, bound, reach)


async def shared_at_least(party: Party, shares: Shares, bound: int | Array, reach: int) -> Planes:
    """XOR shares of the answers, packed along the last axis. Nothing is opened."""
    party, bits = party.step("compare"), margin_bits(reach)
    if shares.dtype.itemsize * 8 < bits:
        raise RuntimeError(f"shares of type {shares.dtype} cannot hold a margin of {bits} bits")
    margins = shares.astype(ring(bits), copy=False)
    if party.index == party.sites[0]:
        margins = margins - np.asarray(bound).astype(margins.dtype)
    top, below, equal = await party.gates.leaves(party, margins, bits)
    negative = top ^ await _borrow(party, below, equal)
    return ~negative if _leads(party) else negative


async def conjoin(party: Party, x: Planes, y: Planes) -> Planes:
    """XOR shares of x AND y, in one round."""
    party = party.step("and")
    a, b, product = await party.gates.triples(party, x.shape)
    d, e = await party.gates.reveal(party, np.stack([x ^ a, y ^ b]))
    share: Planes = product ^ (d & b) ^ (e & a)
    return share ^ (d & e) if _leads(party) else share


def margin_bits(reach: int) -> int:
    """The width of a signed number whose size is less than `reach`."""
    return max((reach - 1).bit_length(), 1) + 1


async def _borrow(party: Party, below: Planes, equal: Planes) -> Planes:
    """Whether z < r, by merging neighbouring digits until one is left."""
    equal = equal[1:]  # nothing lies under the lowest digit, so its equality never matters
    while len(below) > 1:
        pairs = len(below) // 2
        low, high, odd = slice(0, 2 * pairs, 2), slice(1, 2 * pairs, 2), slice(2 * pairs, None)
        equal_high, equal_low = equal[low], equal[1 : 2 * pairs - 1 : 2]
        products = await conjoin(
            party,
            np.concatenate([equal_high, equal_high[1:]]),
            np.concatenate([below[low], equal_low]),
        )
        below = np.concatenate([below[high] ^ products[:pairs], below[odd]])
        equal = np.concatenate([products[pairs:], equal[2 * pairs - 1 :]])
    borrow: Planes = below[0]
    return borrow


def _leads(party: Party) -> bool:
    """One holder adds the public constants to its share."""
    return party.index == party.gates.holders(party)[0]

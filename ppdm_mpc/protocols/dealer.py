"""The randomness of a comparison, dealt by the coordinator to the guests.

The coordinator adds a private uniform r to a blind sum, so the guests read z = value + r. For each
digit of r it deals XOR shares of a table whose bit v says whether v is below that digit. A guest
looks up z's digit in its share, which compares up to six bits with no message.

The coordinator knows r and never sees z, since every opening is a blind sum. The guests know z,
and r is hidden unless all of them pool their shares. A host would complete the coordinator's view,
so it only submits its vector. Cost: one round; shares come from seeds, and the last guest alone
receives a correction: a table for each digit, and a bit for each AND gate.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Planes, Shares
from ppdm_mpc.crypto.groups import XOR, ring
from ppdm_mpc.kernel import kernel
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.secure_sum import blind_sum
from ppdm_mpc.protocols.sharing import deal

_FEW_VALUES = 1 << 15  # up to here a round costs more than tables of 64 bits do


class Dealer:
    """The `Gates` of a run with two or more guests."""

    def holders(self, party: Party) -> tuple[int, ...]:
        return party.guests

    async def leaves(
        self, party: Party, shares: Shares, bits: int
    ) -> tuple[Planes, Planes, Planes]:
        party = party.step("leaves")
        digits, width = digits_of(bits - 1, widest=6 if shares.size <= _FEW_VALUES else 4)
        tables = np.zeros((digits, shares.size), ring(1 << width))
        planes = np.zeros((2 * digits + 1, *shares.shape[:-1], -(-shares.shape[-1] // 8)), np.uint8)
        if party.is_coordinator:
            r = party.stream(party.keys.own, "r").uniform(shares.shape, shares.dtype)
            _tabulate(r.ravel(), bits, width, tables)
            shares = shares + r
        z = await blind_sum(party, shares)
        tables = await deal(party, tables, party.guests, XOR)
        if party.index in party.guests:
            flags = _look_up(z.ravel(), bits, width, tables, party.index == party.guests[0])
            planes = np.packbits(flags.reshape(len(flags), *shares.shape), axis=-1)
        return planes[-1], planes[:digits], planes[digits:-1]

    async def triples(self, party: Party, shape: tuple[int, ...]) -> Planes:
        party = party.step("triples")
        factors = np.zeros((2, *shape), np.uint8)
        if party.is_coordinator:
            for guest in party.guests:
                factors ^= _factors(party, guest, factors)
            await deal(party, factors[0] & factors[1], party.guests, XOR)
            return np.zeros((3, *shape), np.uint8)
        if party.index in party.guests:
            factors = _factors(party, COORDINATOR, factors)
        return np.stack([*factors, await deal(party, factors[0], party.guests, XOR)])

    async def reveal(self, party: Party, shares: Planes) -> Planes:
        return await blind_sum(party, shares, XOR, party.guests)


def _factors(party: Party, peer: int, like: Array) -> Array:
    """A guest's shares of a and b. They are just random, so they need no correction."""
    return party.stream(party.keys.pair[peer], "factors").uniform(like.shape, like.dtype)


def digits_of(bits: int, widest: int) -> tuple[int, int]:
    """How many digits, and how wide: the narrowest that keep the borrow tree shallowest."""
    depth = (-(-bits // widest) - 1).bit_length()
    width = min(max(3, -(-bits >> depth)), widest)  # a table fills a byte at least
    return -(-bits // width), width


@kernel
def _tabulate(r: Shares, bits: int, width: int, tables: Array) -> None:
    """No digit is above the largest, so a table's last bit is free: it carries r's top bit."""
    u = np.uint64
    for d in range(len(tables)):
        shift, table = d * width, tables[d]
        mask, last = u((1 << min(width, bits - 1 - shift)) - 1), u((1 << width) - 1)
        for i in range(len(r)):
            top = u(r[i] >> (bits - 1)) & u(1)
            table[i] = u(u(u(1) << (u(r[i] >> shift) & mask)) - u(1)) | u(top << last)


@kernel
def _look_up(z: Shares, bits: int, width: int, tables: Array, leader: bool) -> Planes:
    """Shares of `below` for each digit, then of `equal`, then of the top bits' XOR."""
    u, digits = np.uint64, len(tables)
    flags = np.empty((2 * digits + 1, len(z)), np.uint8)
    one, last = u(leader), u((1 << width) - 1)  # the leader alone adds public constants
    for d in range(digits):
        shift, table, below, equal = d * width, tables[d], flags[d], flags[digits + d]
        mask, without_last = u((1 << min(width, bits - 1 - shift)) - 1), u((1 << last) - 1)
        for i in range(len(z)):
            # Bit 0 of `pair` says that z's digit is at most r's, and bit 1 that it is below.
            pair = u(u(u(table[i] & without_last) << u(1)) | one) >> (u(z[i] >> shift) & mask)
            below[i] = u(pair >> u(1)) & u(1)
            equal[i] = u(pair ^ u(pair >> u(1))) & u(1)
    table, top = tables[0], flags[-1]
    for i in range(len(z)):
        top[i] = u(table[i] >> last) ^ (u(z[i] >> (bits - 1)) & one)
    return flags

"""The randomness of a comparison, made by two sites for themselves by oblivious transfer.

Site 0's share is z, and the negative of site 1's is r. For each digit of r, site 1 tabulates which
values lie below it and which equal it, and flips both tables by random bits that it keeps as its
shares. Site 0 fetches the entries for its digit of z by a 1-out-of-16 transfer (Rathee et al.,
"CrypTFlow2", 2020). Two random transfers make an AND triple (Asharov et al., 2013).

Each site sees only values under pads that it lacks, and the coordinator sees sealed messages, so
the coordinator adds nothing to either site's view. Cost: one round for the leaves and all their
tree's triples; about 8 bytes for each bit of a value.
"""

from dataclasses import dataclass, field
from math import prod

import numpy as np

from ppdm_mpc.arrays import Array, Planes, Shares, Words
from ppdm_mpc.crypto.ot_extension import Extension, blank_request
from ppdm_mpc.protocols.oblivious_transfer import both_pads, chosen_pads, seed_extension
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.two_sites import hear, relay, swap_arrays, tell

_DIGIT_BITS = 4
# The entries, in both 16-bit tables, whose number has each bit set.
_ENTRIES_WITH_BIT = np.array([0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00], np.uint32)[:, None]
_TRANSFERS_PER_PART = 1 << 17
_PARTS_IN_FLIGHT = 8


async def set_up(party: Party) -> "DealerFree":
    """The `Gates` of a run with two sites. Every party calls this."""
    return DealerFree(await seed_extension(party))


@dataclass(frozen=True, repr=False)
class DealerFree:
    extension: Extension
    # Triples made with a comparison's leaves, under its path, until its gates have used them.
    _stock: dict[str, Planes] = field(default_factory=dict)

    def holders(self, party: Party) -> tuple[int, ...]:
        return party.sites

    async def leaves(
        self, party: Party, shares: Shares, bits: int
    ) -> tuple[Planes, Planes, Planes]:
        comparison, party = party.path, party.step("leaves")
        digits = -(-(bits - 1) // _DIGIT_BITS)
        gates = 2 * (digits - 1) - (digits - 1).bit_length()
        shape = (*shares.shape[:-1], -(-shares.shape[-1] // 8))
        values = np.zeros((*shape[:-1], 8 * shape[-1]), shares.dtype)
        values[..., : shares.shape[-1]] = shares if party.index == 0 else -shares
        top = np.packbits(values >> (bits - 1) & 1, axis=-1)
        lower = values.ravel() & ((1 << bits - 1) - 1)
        planes = await self._make(party, lower, digits, gates)
        if gates:
            self._stock[comparison] = planes[2 * digits :].reshape(3, -1)
        below, equal = planes[: 2 * digits].reshape(2, digits, *shape)
        return top, below, equal

    async def triples(self, party: Party, shape: tuple[int, ...]) -> Planes:
        comparison, size = party.path.rpartition("/")[0], prod(shape)
        stock = self._stock.pop(comparison, None)
        if stock is None:
            stock = await self._make(party.step("triples"), np.zeros(8 * size, np.uint8), 0, 1)
        elif stock.shape[1] > size:
            self._stock[comparison] = stock[:, size:]
        return stock[:, :size].reshape(3, *shape)

    async def reveal(self, party: Party, shares: Planes) -> Planes:
        (theirs,) = await swap_arrays(party, shares)
        return shares ^ theirs

    async def _make(self, party: Party, values: Array, digits: int, gates: int) -> Planes:
        """For each value: `below` and `equal` for each digit, then a, b and ab for each gate."""

        async def make(party: Party, values: Array) -> Planes:
            if party.is_coordinator:
                await relay(party, *((0, 1) if digits else (0,)))
                return np.zeros((2 * digits + 3 * gates, len(values) // 8), np.uint8)
            shifts = np.arange(digits, dtype=values.dtype)[:, None] * _DIGIT_BITS
            own = (values >> shifts).astype(np.uint8) & (1 << _DIGIT_BITS) - 1
            half = _look_up if party.index == 0 else _tabulate
            return np.packbits(await half(party, self.extension, own, gates), axis=-1)

        size = _TRANSFERS_PER_PART // (_DIGIT_BITS * digits + 2 * gates) // 8 * 8
        parts = (values[at : at + size] for at in range(0, max(len(values), 1), size))
        return np.concatenate(await party.pipeline(make, parts, _PARTS_IN_FLIGHT), axis=-1)


async def _look_up(party: Party, extension: Extension, digits: Array, gates: int) -> Array:
    """Site 0's half."""
    a, b = factors = _coins(party, (2, gates, digits.shape[1]))
    bits = digits[:, None] >> np.arange(_DIGIT_BITS, dtype=np.uint8)[:, None] & 1
    pads, request = chosen_pads(party, extension, np.concatenate([bits, factors], axis=None))
    await tell(party, request)
    table_pads, (for_a, for_b) = _divide(pads, digits, gates)
    tables = np.bitwise_xor.reduce(table_pads, axis=1)
    if len(digits):
        tables ^= (await hear(party, tables))[0]
    entries = tables >> digits
    below, equal = entries.astype(np.uint8) & 1, (entries >> 16).astype(np.uint8) & 1
    return np.concatenate([below, equal, a, b, a & b ^ for_a ^ for_b])


async def _tabulate(party: Party, extension: Extension, digits: Array, gates: int) -> Array:
    """Site 1's half."""
    count = _DIGIT_BITS * digits.size + 2 * gates * digits.shape[1]
    (request,) = await hear(party, blank_request(count))
    zeros, ones = both_pads(party, extension, request, count)
    table_zeros, gate_zeros = _divide(zeros, digits, gates)
    table_ones, gate_ones = _divide(ones, digits, gates)
    below, equal = _coins(party, (2, *digits.shape))
    if len(digits):
        marks = np.uint32(1) << digits
        tables = (
            (marks - 1 | marks << 16) ^ below * np.uint32(0xFFFF) ^ equal * np.uint32(0xFFFF0000)
        )
        # Every entry but the chosen one lies under a bit of a pad that site 0 lacks.
        pads = table_zeros & ~_ENTRIES_WITH_BIT | table_ones & _ENTRIES_WITH_BIT
        await tell(party, tables ^ np.bitwise_xor.reduce(pads, axis=1))
    # Site 0's pad is the zero pad, XOR its factor AND the pads' difference: a cross term of ab.
    b, a = gate_zeros ^ gate_ones
    return np.concatenate([below, equal, a, b, a & b ^ gate_zeros[0] ^ gate_zeros[1]])


def _coins(party: Party, shape: tuple[int, ...]) -> Array:
    return party.stream(party.keys.own, "coins").uniform(shape, np.uint8) & 1


def _divide(pads: Words, digits: Array, gates: int) -> tuple[Array, Array]:
    """32 bits of each pad for the digits' bits, and one of each for the gates' factors."""
    words, (count, values) = pads.view(np.uint32)[:, 0], digits.shape
    for_tables, for_gates = np.split(words, [_DIGIT_BITS * digits.size])
    return (
        for_tables.reshape(count, _DIGIT_BITS, values),
        (for_gates.astype(np.uint8) & 1).reshape(2, gates, values),
    )

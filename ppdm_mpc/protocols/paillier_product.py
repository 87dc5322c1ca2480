"""Scalar products of two sites' columns of bits, by packed Paillier encryption.

The key holder packs a row of many columns into one plaintext, in slots 41 bits wider than a count.
The other site adds the ciphertexts of the rows where its column is 1, adds a pad to every slot,
and re-randomises the sum. A decrypted slot is one share, and minus its pad is the other (after
Goethals et al., 2004).

The other site sees ciphertexts only. The key holder sees each count under a pad 40 bits wider,
also in the slots that no product asked for. The coordinator sees sealed messages, whose sizes
follow from the public pairs. Cost: three rounds; a ciphertext for each row of a pack, and one back
for each column that meets the pack.
"""

import asyncio
from dataclasses import dataclass
from itertools import product
from math import ceil
from time import monotonic

import numpy as np
from numpy.typing import DTypeLike
from phe.paillier import PaillierPublicKey

from ppdm_mpc.arrays import Array, Shares, Words
from ppdm_mpc.crypto import paillier
from ppdm_mpc.crypto.modular import Integer, from_limbs
from ppdm_mpc.errors import PeerError
from ppdm_mpc.kernel import cores
from ppdm_mpc.protocols.party import Party, Progress
from ppdm_mpc.protocols.sealed import transfer
from ppdm_mpc.protocols.two_party_cost import paillier_time, slot_bits, slots
from ppdm_mpc.protocols.two_sites import hear, relay, require_two_sites, tell

_ROWS_PER_PART = 1024
_SUMS_PER_PART = 32
_PARTS_IN_FLIGHT = 2


class PaillierProducts:
    """A site makes its key the first time that it is the cheaper key holder."""

    def __init__(self, party: Party, key_bits: int) -> None:
        require_two_sites(party)
        self._key_bits, self._making = key_bits, asyncio.Lock()
        self._key: paillier.KeyHolder | None = None

    async def multiply(
        self, party: Party, columns: Words, pairs: Array, rows: int, dtype: DTypeLike
    ) -> Shares:
        """Shares of the product of site 0's column `pairs[i, 0]` and site 1's `pairs[i, 1]`."""
        party = party.step("paillier products")
        if not len(pairs) or not rows:
            return np.zeros(len(pairs), dtype)
        plans = (_plan(holder, pairs.astype(np.intp), rows, self._key_bits) for holder in (0, 1))
        plan = min(plans, key=lambda plan: plan.time)
        if party.is_coordinator:
            await _relay(party, plan)
            return np.zeros(len(pairs), dtype)
        if party.index == plan.holder:
            packed = await _hold(party, plan, columns, await self._own_key())
        else:
            packed = await _evaluate(party, plan, columns)
        ring, width = np.iinfo(dtype).max, slot_bits(rows)
        slotted = (
            packed[at] >> slot * width & (1 << width) - 1 for at, slot in plan.cells.tolist()
        )
        shares = np.array([int(value & ring) for value in slotted], dtype)
        return shares if party.index == plan.holder else -shares

    async def _own_key(self) -> paillier.KeyHolder:
        async with self._making:
            if self._key is None:
                self._key = await asyncio.to_thread(paillier.KeyHolder.generate, self._key_bits)
            return self._key


@dataclass(frozen=True)
class _Plan:
    holder: int
    rows: int
    key_bits: int
    packs: list[Array]  # the holder's columns
    sums: Array  # (sum, 2), sorted: a pack, and a column of the other site that meets it
    cells: Array  # (product, 2): its sum and its slot

    @property
    def time(self) -> int:
        return paillier_time(self.rows, len(self.packs), len(self.sums), self.key_bits)

    def uploads(self) -> list[tuple[int, range]]:
        return list(product(range(len(self.packs)), _cut(self.rows, _ROWS_PER_PART)))

    def replies(self) -> list[range]:
        return _cut(len(self.sums), _SUMS_PER_PART)

    def blank(self, ciphertexts: int) -> Words:
        return np.zeros((ciphertexts, self.key_bits // 32), np.uint64)


async def _hold(
    party: Party, plan: _Plan, columns: Words, key: paillier.KeyHolder
) -> list[Integer]:
    """The key holder's half: the padded sums."""
    await transfer(party, party.index, 1 - party.index, key.n.to_bytes(plan.key_bits // 8))
    width = slot_bits(plan.rows)

    async def upload(party: Party, part: tuple[int, range]) -> None:
        pack, rows = plan.packs[part[0]], part[1]
        byte, bit = np.divmod(np.arange(len(pack)) * width, 8)
        plaintexts = np.zeros((len(rows), plan.key_bits // 8), np.uint8)
        plaintexts[:, byte] = _bits(columns, pack, rows).T << bit
        secrets = party.stream(party.keys.own, "exponents")
        await tell(party, await asyncio.to_thread(key.encrypt, from_limbs(plaintexts), secrets))
        await hear(party)  # a receipt, so that ciphertexts never pile up

    async def read(party: Party, sums: range) -> list[Integer]:
        (ciphertexts,) = await hear(party, plan.blank(len(sums)))
        return await asyncio.to_thread(key.decrypt, ciphertexts)

    await party.pipeline(upload, plan.uploads(), _PARTS_IN_FLIGHT)
    padded = [
        s for part in await party.pipeline(read, plan.replies(), _PARTS_IN_FLIGHT) for s in part
    ]
    if max(padded).bit_length() > width * slots(plan.key_bits, plan.rows):
        raise PeerError(f"A sum from {party.name_of(1 - party.index)} overflows its slots.")
    return padded


async def _evaluate(party: Party, plan: _Plan, columns: Words) -> list[Integer]:
    """The other site's half: its pads."""
    n = int.from_bytes(await transfer(party, plan.holder, party.index, b""))
    key: PaillierPublicKey = await asyncio.to_thread(paillier.checked_key, n, plan.key_bits)
    totals, width = plan.blank(len(plan.sums)), slot_bits(plan.rows)
    totals[:, 0] = 1
    drawn = sum(
        ((1 << width - 1) - 1) << at * width for at in range(slots(plan.key_bits, plan.rows))
    )
    noise = party.stream(party.keys.own, "pads").uniform(
        (len(totals), plan.key_bits // 8), np.uint8
    )
    pads = [int(number & drawn) for number in from_limbs(noise)]

    async def add_up(party: Party, part: tuple[int, range]) -> None:
        pack, rows = part
        (ciphertexts,) = await hear(party, plan.blank(len(rows)))
        await asyncio.to_thread(paillier.check_ciphertexts, key, ciphertexts)
        met = slice(*np.searchsorted(plan.sums[:, 0], [pack, pack + 1]))
        bits = _bits(columns, plan.sums[met, 1], rows)
        sums = await asyncio.to_thread(paillier.add_rows, key, ciphertexts.copy(), bits)
        totals[met] = paillier.add(key, totals[met], sums)
        await tell(party)

    async def reply(party: Party, sums: range) -> None:
        part, secrets = slice(sums.start, sums.stop), party.stream(party.keys.own, "bases")
        await tell(
            party, await asyncio.to_thread(paillier.blind, key, totals[part], pads[part], secrets)
        )

    await party.pipeline(add_up, plan.uploads(), _PARTS_IN_FLIGHT)
    await party.pipeline(reply, plan.replies(), _PARTS_IN_FLIGHT)
    return pads


async def _relay(party: Party, plan: _Plan) -> None:
    """The coordinator's half. It corrects the plan's estimate by the pace so far."""
    start, done, meetings = monotonic(), 0, np.bincount(plan.sums[:, 0]).tolist()

    def advance(work: int) -> None:
        nonlocal done
        done, elapsed = done + work, monotonic() - start
        total = elapsed * (plan.time / done) if done else plan.time / cores() / 1e9
        party.seat.report(Progress("Paillier, in seconds", ceil(elapsed), ceil(total)))

    async def upload(party: Party, part: tuple[int, range]) -> None:
        await relay(party, plan.holder, 1 - plan.holder)
        sums, bits = meetings[part[0]], plan.key_bits
        advance(paillier_time(len(part[1]), 1, sums, bits) - paillier_time(0, 0, sums, bits))

    async def reply(party: Party, sums: range) -> None:
        await relay(party, 1 - plan.holder)
        advance(paillier_time(0, 0, len(sums), plan.key_bits))

    advance(0)
    await relay(party, plan.holder)
    await party.pipeline(upload, plan.uploads(), _PARTS_IN_FLIGHT)
    await party.pipeline(reply, plan.replies(), _PARTS_IN_FLIGHT)


def _plan(holder: int, pairs: Array, rows: int, key_bits: int) -> _Plan:
    used, own = np.unique(pairs[:, holder], return_inverse=True)
    theirs, size = pairs[:, 1 - holder], slots(key_bits, rows)
    # Columns with a partner in common share a pack, so that fewer sums must come back.
    first_partner = np.full(len(used), theirs.max())
    np.minimum.at(first_partner, own, theirs)
    order = np.argsort(first_partner, kind="stable")
    pack, slot = np.divmod(np.argsort(order)[own], size)
    sums, at = np.unique(np.stack([pack, theirs], axis=1), axis=0, return_inverse=True)
    packs = np.split(used[order], range(size, len(used), size))
    return _Plan(holder, rows, key_bits, packs, sums, np.stack([at.ravel(), slot], axis=1))


def _bits(columns: Words, which: Array, rows: range) -> Array:
    words = np.ascontiguousarray(columns[which, rows.start // 64 : -(-rows.stop // 64)])
    return np.unpackbits(words.view(np.uint8), axis=1, count=len(rows), bitorder="little")


def _cut(count: int, size: int) -> list[range]:
    return [range(at, min(at + size, count)) for at in range(0, count, size)]

"""Set union with a threshold: the names whose counts, over all sites, reach it, and no others.

Names are hashed under the common key. For each hash prefix, a site submits its largest count among
the names with that prefix, and the prefixes that pass the secret threshold are made longer, until
each has one name behind it. Holders agree on a value v when the quotient of two secure sums in a
prime field, of (random weight x v) and of (random weight), is v; otherwise it is uniform. Two such
quotients of full hashes test for collisions, and err with probability under 2^-40. More quotients
then spell the names.

Everyone learns the names. The sites learn which prefixes pass and the coordinator how many; one
that leads to no name, or a test that finds a collision, says that some rare names hash there. A
site that can list the possible names can often tell which. The weights' sum is uniform, so nobody
learns who holds a name, or how many do. A host with the coordinator learns if anyone else does.

Cost: a threshold for each of 2 to 8 steps, and three rounds. With a host or with no dealer, the
prefixes are about 44 bits longer, which takes 3 to 11 more steps.
"""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Words
from ppdm_mpc.crypto.groups import FIELD, PRIME, field_add_at, field_inverse, field_product
from ppdm_mpc.crypto.streams import prf
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.protocols.dealer import Dealer
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import announce
from ppdm_mpc.protocols.secure_sum import secure_sum
from ppdm_mpc.protocols.threshold import counts_at_least

MOST_NAMES = 1 << 24  # at one site
LONGEST_NAME = 1 << 16  # bytes

_SPARE_BITS = 22  # beyond those that number the prefixes, before collisions are first tested for
_SAFETY_BITS = 40
_FIRST_BITS = 16
_STEP_BITS = 15  # a later step tests about 2^15 cells, which cost as much as its rounds do
_LEAST_STEP_BITS = 4
_CELLS_AT_ONCE = 1 << 20
_LIMB = 7  # bytes of a name in one field element


async def set_union(
    party: Party, names: Sequence[str], counts: Counts, bound: int | Array
) -> list[str]:
    """The sorted names with a total count of `bound` or more. Counts of 1 give the plain union.

    With a row of counts and a bound for each of several conditions, a name must meet them all.
    """
    party = party.step("union")
    if len(names) > MOST_NAMES:
        raise LimitError(f"A site has over {MOST_NAMES:,} distinct items. Leave out id columns.")
    held, slots, size = await _sieve(party, names, np.atleast_2d(counts), bound)
    mine = {int(slot): names[item].encode() for item, slot in zip(held, slots, strict=True)}
    try:
        return sorted(name.decode() for name in await _recover(party, mine, size))
    except UnicodeDecodeError:
        raise PeerError("The item union gave a name that is not text. Run the job again.") from None


async def _sieve(
    party: Party, names: Sequence[str], counts: Counts, bound: int | Array
) -> tuple[Array, Array, int]:
    """This site's names whose prefix passes, that prefix's rank, and how many pass."""
    digests = await compute(2e3 * len(names), _digests, tuple(names))
    held = np.flatnonzero(counts.any(axis=0))
    slots, size, bits = np.zeros(len(held), np.int64), 1, 0
    spare = _spare_cells(party)
    while size and (
        1 << bits < size * spare or await _any_collision(party, digests[held], slots, size)
    ):
        step = party.step("prefixes")
        width = max(_STEP_BITS - (size - 1).bit_length(), _LEAST_STEP_BITS)
        width = width if bits else _FIRST_BITS
        cells, largest = slots << width, np.zeros((len(counts), size << width), counts.dtype)
        if not party.is_coordinator:
            hashes = prf(step.key(party.keys.common, "hash"), digests[held])[:, 0]
            cells |= (hashes >> (64 - width)).astype(np.int64)
            for most, row in zip(largest, counts, strict=True):
                np.maximum.at(most, cells, row[held])  # a sum would leave the narrow ring
        passed = await _passing(step, largest, bound)
        survivors, alive = np.flatnonzero(passed), passed[cells]
        held, slots = held[alive], np.searchsorted(survivors, cells[alive])
        size, bits = len(survivors), bits + width
    return held, slots, size


def _spare_cells(party: Party) -> int:
    """How many prefixes there must be for each that passes, before the test for collisions.

    A site that sees the test's sums can take its own terms out, and read the hash of a rare name
    under its own name's prefix. Where a site may see them, no such name must be left by then.
    """
    if party.seat.hosts or not isinstance(party.gates, Dealer):
        return len(party.sites) * MOST_NAMES << _SAFETY_BITS
    return 1 << _SPARE_BITS


async def _passing(party: Party, counts: Counts, bound: int | Array) -> Flags:
    parts = np.array_split(counts, -(-counts.size // _CELLS_AT_ONCE), axis=1)
    return np.concatenate(await party.pipeline(lambda p, c: counts_at_least(p, c, bound), parts, 8))


async def _any_collision(party: Party, digests: Words, slots: Array, size: int) -> bool:
    """Whether some slot has two names behind it."""
    party, hashes = party.step("collisions"), digests[:, 0]
    if not party.is_coordinator:
        hashes = prf(party.key(party.keys.common, "hash"), digests)[:, 0] % np.uint64(PRIME)
    twice = np.concatenate([slots, slots + size])
    sums, each = np.zeros((2, 2 * size), np.uint64), np.ones(2 * size, np.int64)
    weights = _weights(party, len(twice))
    field_add_at(sums[0], twice, weights)
    field_add_at(sums[1], twice, field_product(weights, np.tile(hashes, 2)))
    one, other = np.split(await _quotients(party, sums[0], sums[1], each), 2)
    return await announce(party, bool((one != other).any()), bool)


async def _recover(party: Party, mine: dict[int, bytes], size: int) -> list[bytes]:
    """The name in each slot. Its length comes first, so that only frequent names' lengths show."""
    holds, lengths = np.zeros(size, np.bool_), np.zeros(size, np.uint64)
    holds[list(mine)], lengths[list(mine)] = True, list(map(len, mine.values()))
    lengths = await _common_values(party, lengths, holds, np.ones(size, np.int64))
    if lengths.max(initial=0) > LONGEST_NAME:
        raise LimitError(f"A frequent item's name is over {LONGEST_NAME:,} bytes. Shorten it.")
    limbs = -(-lengths.astype(np.int64) // _LIMB)
    padded = (mine.get(slot, b"").ljust(_LIMB * n, b"\0") for slot, n in enumerate(limbs.tolist()))
    packed = np.zeros((limbs.sum(), 8), np.uint8)
    packed[:, :_LIMB] = np.frombuffer(b"".join(padded), np.uint8).reshape(-1, _LIMB)
    values = await _common_values(party, packed.view(np.uint64).ravel(), holds, limbs)
    text = values.view(np.uint8).reshape(-1, 8)[:, :_LIMB].tobytes()
    starts = _LIMB * (np.cumsum(limbs) - limbs)
    return [text[at : at + n] for at, n in zip(starts.tolist(), lengths.tolist(), strict=True)]


async def _common_values(party: Party, values: Words, holds: Flags, sizes: Counts) -> Words:
    """Announce runs of field elements on which their holders agree, with the holders hidden."""
    party = party.step("recover")
    weights = _weights(party, len(holds)) * holds
    weighted = field_product(np.repeat(weights, sizes), values)
    quotients = await _quotients(party, weights, weighted, sizes)
    announced = await announce(party, quotients.tobytes(), bytes)
    if len(announced) != values.nbytes:
        raise PeerError("The coordinator announced the wrong number of item names.")
    return np.frombuffer(announced, np.uint64)


async def _quotients(party: Party, weights: Words, weighted: Words, sizes: Counts) -> Words:
    """At the coordinator, each run's weighted sums divided by its sum of weights."""
    totals = await secure_sum(party, np.concatenate([weights, weighted]), FIELD)
    weights, weighted = np.split(totals, [len(weights)])
    if not party.is_coordinator:
        return weighted
    return field_product(np.repeat(field_inverse(weights), sizes), weighted)


def _weights(party: Party, size: int) -> Words:
    return FIELD.uniform(party.stream(party.keys.own, "weights"), (size,), np.dtype(np.uint64))


@lru_cache(maxsize=4)  # they need no key, so a site's next job finds them ready
def _digests(names: tuple[str, ...]) -> Words:
    digests = b"".join([blake2b(name.encode(), digest_size=16).digest() for name in names])
    return np.frombuffer(digests, np.uint64).reshape(-1, 2)

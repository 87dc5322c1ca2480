"""Row alignment for two sites with no neutral party: Private-ID (Buddhavarapu et al., 2020).

Each site has two secret scalars, a key and a blind. An id's pseudonym is its hashed point times all
four. Site 0 compares the two sets under the keys alone, in orders that it cannot trace, and passes
each site the points that it lacks. Both end with the union's pseudonyms, whose order gives the
slots, and each knows which are its own. Every party learns the sizes of the sets and of their
overlap; no site learns which of its ids the other holds. Sorting blinded points is the shuffle.

Sites that hold the same ids find that out by one such comparison, and just sort them.
Cost otherwise: six rounds; for each id at each site, four multiplications and about 80 bytes.
"""

from collections.abc import Sequence
from hashlib import sha512

import numpy as np

from ppdm_mpc.arrays import Indices
from ppdm_mpc.codec import encode
from ppdm_mpc.crypto import ristretto
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.protocols.alignment import MOST_IDS, Alignment, Ids
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import publish
from ppdm_mpc.protocols.sealed import transfer
from ppdm_mpc.protocols.two_sites import relay, require_two_sites, shared_key, swap

_POINT_COST = 2e5


async def align(party: Party, ids: Ids) -> Alignment:
    require_two_sites(party)
    party = party.step("private id")
    sizes = await publish(party, len(ids), int)
    if min(sizes) < 0 or sum(sizes) > MOST_IDS:
        raise LimitError(f"The sites hold over {MOST_IDS:,} ids. Mine fewer rows.")
    texts: list[bytes] = await compute(500 * len(ids), list, ids)
    if sizes[0] == sizes[1]:
        ordered, ranks = await _sorted(texts)
        if await _are_equal(party.step("equal"), ordered):
            return Alignment(sizes[0], ranks, sizes[0])

    pseudonyms = []
    if party.is_coordinator:
        await _relay(party)
    else:
        pseudonyms = await _pseudonyms(party, texts, sizes[1 - party.index])
    union, ranks = await _sorted(pseudonyms)
    size, confirmed = await publish(party, len(union), int)
    if size != confirmed or not max(sizes) <= size <= sum(sizes):
        raise PeerError("The two sites disagree on how many ids they hold together.")
    return Alignment(size, ranks[: len(ids)], sum(sizes) - size)


async def _pseudonyms(party: Party, ids: list[bytes], their_count: int) -> list[bytes]:
    """The site's half: those of its own ids, in order, then those of the rest of the union."""
    secrets = party.stream(party.keys.own, "scalars")
    key, blind = ristretto.random_scalar(secrets), ristretto.random_scalar(secrets)
    keyed, ranks = await _sorted(await _times(key, await _hashed(party, ids)))
    theirs = ristretto.split(await swap(party, b"".join(keyed)), their_count)
    theirs = await _times(key, theirs)
    returned = await swap(party, b"".join(await _times(blind, theirs)))
    own = await _times(blind, ristretto.split(returned, len(ids)))
    half = _compare if party.index == 0 else _complete
    return [own[rank] for rank in ranks.tolist()] + await half(party, theirs, blind, len(ids))


async def _compare(party: Party, theirs: list[bytes], blind: int, count: int) -> list[bytes]:
    """Site 0. It sees its own ids under both keys, but not which is which."""
    mine = set(ristretto.split(await transfer(party, 1, 0, b""), count))
    only_mine, only_theirs = list(mine.difference(theirs)), list(set(theirs) - mine)
    await transfer(party, 0, 1, b"".join(sorted(only_theirs)))
    await transfer(party, 0, 1, b"".join(sorted(await _times(blind, only_mine))))
    return await _times(blind, ristretto.split(await transfer(party, 1, 0, b""), len(only_theirs)))


async def _complete(party: Party, theirs: list[bytes], blind: int, count: int) -> list[bytes]:
    """Site 1. It sees some of its own ids under both keys, but not which."""
    await transfer(party, 1, 0, b"".join(sorted(theirs)))
    content = await transfer(party, 0, 1, b"")
    unmatched = min(len(content) // ristretto.POINT_BYTES, count)
    only_mine = await _times(blind, ristretto.split(content, unmatched))
    only_theirs = ristretto.split(await transfer(party, 0, 1, b""), len(theirs) - count + unmatched)
    await transfer(party, 1, 0, b"".join(sorted(only_mine)))
    return await _times(blind, only_theirs)


async def _relay(party: Party) -> None:
    """The coordinator's half."""
    await swap(party, b"")
    await swap(party, b"")
    await relay(party, 1, 0, 0, 1)


async def _are_equal(party: Party, ordered: list[bytes]) -> bool:
    """Compare the digests of the two sets under both sites' keys."""
    if party.is_coordinator:
        await swap(party, b"")
        await swap(party, b"")
        return all(await publish(party, None, bool))
    key = ristretto.random_scalar(party.stream(party.keys.own, "key"))
    (mine,) = await _times(key, await _hashed(party, [sha512(encode(ordered)).digest()]))
    (theirs,) = await _times(key, [await swap(party, mine)])
    return all(await publish(party, await swap(party, theirs) == theirs, bool))


async def _hashed(party: Party, ids: Sequence[bytes]) -> list[bytes]:
    domain = shared_key(party, "points")
    return await compute(_POINT_COST * len(ids), ristretto.hash_to_points, domain, ids)


async def _times(scalar: int, points: Sequence[bytes]) -> list[bytes]:
    return await compute(_POINT_COST * len(points), ristretto.multiply, scalar, points)


async def _sorted(values: list[bytes]) -> tuple[list[bytes], Indices]:
    """The values in order, and where each one went."""

    def sort() -> list[int]:
        return sorted(range(len(values)), key=values.__getitem__)

    order, ranks = await compute(2000 * len(values), sort), np.empty(len(values), np.int32)
    ranks[order] = np.arange(len(values))
    return [values[at] for at in order], ranks

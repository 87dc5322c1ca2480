"""Union and intersection size by commutative encryption: every site encrypts every member in turn.

Equal members end as equal ciphertexts, in any order of keys. So whoever merges the sets sees how
many sites hold each member, and the size of every overlap. The cipher is multiplication by a secret
scalar in ristretto255. Cost: a round, and a multiplication of every member, for each site; twice
that for the union. Clifton et al., "Tools for privacy preserving distributed data mining" (2002).
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import shake_256
from itertools import chain, count

from ppdm_mpc.crypto import ristretto
from ppdm_mpc.crypto.ristretto import POINT_BYTES
from ppdm_mpc.errors import PeerError
from ppdm_mpc.lab.messages import pass_on
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Network
from ppdm_mpc.protocols.in_memory import run_in_memory
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.public import announce, publish
from ppdm_mpc.toolkit import members_of

_PIECE = 30  # bytes of text in a point


def set_union(
    sets: Sequence[Iterable[str | int]], *, network: Network | None = None
) -> set[str | int]:
    """The members that any site holds."""
    names = [[name.encode() for name in own] for own in members_of(sets)]

    async def unite(party: Party) -> list[bytes]:
        own = names[party.index]
        pieces = -(-max(await publish(party, max(map(len, own), default=0), int)) // _PIECE)
        cipher = Cipher(party, 1 + pieces)
        encrypted = await _merged(party, cipher, [_embedded(name, pieces) for name in own])
        union = await announce(party, b"".join(set().union(*encrypted)), bytes)
        opened = await cipher.decrypt_in_turn(party, cipher.members(union))
        return list(map(_extracted, opened))

    return set(map(json.loads, run_in_memory(unite, len(sets), network=network)[len(sets) - 1]))


def intersection_size(
    sets: Sequence[Iterable[str | int]], *, network: Network | None = None
) -> int:
    """How many members every site holds."""
    names = [[name.encode() for name in own] for own in members_of(sets)]

    async def encrypt(party: Party) -> list[set[bytes]]:
        points = ristretto.hash_to_points(b"member", names[party.index])
        return await _merged(party, Cipher(party), points)

    return len(set.intersection(*run_in_memory(encrypt, len(sets), network=network)[COORDINATOR]))


class Cipher:
    """One site's key. A member is a run of `points` points."""

    def __init__(self, party: Party, points: int = 1) -> None:
        self._random = party.step("cipher").stream(party.keys.own, "key and shuffles")
        self._key, self._size = ristretto.random_scalar(self._random), points * POINT_BYTES

    async def encrypt_in_turn(self, party: Party, members: Sequence[bytes]) -> list[bytes]:
        """Pass all sets round the ring. Each site ends with the next one's, under every key."""
        routes = [(site, (site + 1) % len(party.sites)) for site in party.sites]
        held = self._times(self._key, members)
        for _ in party.sites[1:]:
            came = await pass_on(party, "encrypt", routes, b"".join(held))
            held = self._times(self._key, self.members(*came.values()))
        return held

    async def decrypt_in_turn(self, party: Party, members: Sequence[bytes]) -> list[bytes]:
        """The first site's members, decrypted by every site, at the last."""
        inverse, held = pow(self._key, -1, ristretto.ORDER), list(members)
        for site in party.sites:
            if site == party.index:
                held = self._times(inverse, held)
            if site != party.sites[-1]:
                came = await pass_on(party, "decrypt", [(site, site + 1)], b"".join(held))
                held = self.members(*came.values())
        return held

    def members(self, *messages: bytes) -> list[bytes]:
        return _cut(b"".join(messages), self._size)

    def shuffled(self, members: Sequence[bytes]) -> list[bytes]:
        return [members[at] for at in self._random.permutation(len(members)).tolist()]

    def _times(self, scalar: int, members: Sequence[bytes]) -> list[bytes]:
        points = ristretto.multiply(scalar, _cut(b"".join(members), POINT_BYTES))
        return self.shuffled(self.members(*points))


async def _merged(party: Party, cipher: Cipher, members: Sequence[bytes]) -> list[set[bytes]]:
    """Every site's set, under all keys, at the coordinator."""
    held = await cipher.encrypt_in_turn(party, members)
    party = party.step("gather")
    if party.is_coordinator:
        return [set(cipher.members(await party.receive_bytes(site))) for site in party.sites]
    await party.send(COORDINATOR, b"".join(held))
    return []


def _embedded(name: bytes, pieces: int) -> bytes:
    """A name's hash, then its text as points, padded by that hash so that no two share a piece."""
    (head,) = ristretto.hash_to_points(b"member", [name])
    text = _padded(head, name.ljust(pieces * _PIECE))
    return b"".join(chain([head], map(_point_holding, _cut(text, _PIECE))))


def _extracted(member: bytes) -> bytes:
    head, *points = _cut(member, POINT_BYTES)
    return _padded(head, b"".join(point[1:-1] for point in points))


def _padded(head: bytes, text: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(text, shake_256(head).digest(len(text)), strict=True))


def _point_holding(piece: bytes) -> bytes:
    """A quarter of the even numbers below 2^255 encode a point: try until one does."""
    attempts = count()
    while True:
        high, low = divmod(next(attempts), 128)
        with suppress(PeerError):
            return ristretto.multiply(1, [bytes([2 * low, *piece, high])])[0]


def _cut(content: bytes, size: int) -> list[bytes]:
    return [content[at : at + size] for at in range(0, len(content), size)]

"""Row alignment by tags: every id in the union gets a slot, and a site learns its own ids' slots.

Sites send a pseudorandom function of each id, under the common key and in a random order. The
coordinator gives each distinct tag a random slot. It learns the sizes of the id sets and of their
overlaps, and no id. A site learns the size of the union; its slots are uniform whichever of its
ids matched. The coordinator with any site could test guesses of ids.

Cost: one round, and 20 bytes for each id.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices, Words
from ppdm_mpc.counting.distinct import number_tags
from ppdm_mpc.crypto.streams import prf
from ppdm_mpc.errors import LimitError, PeerError
from ppdm_mpc.kernel import kernel
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.public import announce

if TYPE_CHECKING:
    import polars as pl

MOST_IDS = 1 << 30  # over all sites

_TAG_BYTES = 16
_HEADER = 4  # bytes that give an id's length


@dataclass(frozen=True, repr=False)
class Ids:
    """Distinct ids in UTF-8, end to end. With no arguments, the coordinator's: none at all."""

    text: bytes = b""
    offsets: Counts = field(default_factory=lambda: np.zeros(1, np.int64))

    @classmethod
    def of(cls, ids: Iterable[str]) -> "Ids":
        encoded = [text.encode() for text in ids]
        return cls(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))

    @classmethod
    def of_column(cls, ids: "pl.Series") -> "Ids":
        ends = np.cumsum(ids.str.len_bytes().to_numpy(), dtype=np.int64)
        return cls(ids.str.join("").item().encode(), np.append(0, ends))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[bytes]:
        return (self.text[start:end] for start, end in pairwise(self.offsets.tolist()))


@dataclass(frozen=True, repr=False)
class Alignment:
    size: int  # slots: the ids that any site holds
    slots: Indices  # the slot of each of this party's ids
    shared: int = 0  # at the coordinator: the ids that every site holds


async def align(party: Party, ids: Ids) -> Alignment:
    party = party.step("align")
    return await (_assign_slots(party) if party.is_coordinator else _ask_for_slots(party, ids))


async def _ask_for_slots(party: Party, ids: Ids) -> Alignment:
    """The site's half."""
    tags = await compute(100 * len(ids), _tags, party.key(party.keys.common, "tags"), ids)
    order = await _shuffled(party, len(ids))
    await party.send(COORDINATOR, tags.take(order, axis=0))
    size, slots = await announce(party, None, int), np.empty(len(ids), np.int32)
    slots[order] = await party.receive(COORDINATOR, slots)
    if not len(ids) <= size <= MOST_IDS or ((slots < 0) | (slots >= size)).any():
        raise PeerError("The coordinator gave slots that do not fit this site's ids.")
    return Alignment(size, slots)


async def _assign_slots(party: Party) -> Alignment:
    """The coordinator's half. Slots in the order of tags would show the gaps that others fill."""
    payloads = [await party.receive_bytes(site) for site in party.sites]
    if any(len(payload) % _TAG_BYTES for payload in payloads):
        raise PeerError("A site sent part of a tag. Check that all members run the same version.")
    ends = np.cumsum([len(payload) // _TAG_BYTES for payload in payloads])
    if ends[-1] > MOST_IDS:
        raise LimitError(f"The sites hold over {MOST_IDS:,} ids. Mine fewer rows.")
    tags = np.frombuffer(bytearray().join(payloads), np.uint64).reshape(-1, 2)
    ranks, firsts = await compute(100 * len(tags), number_tags, tags)
    size = len(firsts)
    slots = (await _shuffled(party, size)).astype(np.int32).take(ranks)
    await announce(party, size, int)
    for site, own in enumerate(np.split(slots, ends[:-1])):
        await party.send(site, own)
    return Alignment(size, slots[:0], int((np.bincount(ranks) == len(party.sites)).sum()))


async def _shuffled(party: Party, size: int) -> Array:
    return await compute(300 * size, party.stream(party.keys.own, "order").permutation, size)


def _tags(key: bytes, ids: Ids) -> Words:
    """CBC-MAC, which is a pseudorandom function because each message starts with its length."""
    text, lengths = np.frombuffer(ids.text, np.uint8), np.diff(ids.offsets)
    tags, rows, done = np.zeros((len(ids), 2), np.uint64), np.arange(len(ids)), 0
    while len(rows):
        chained = tags.take(rows, axis=0)
        _absorb(text, ids.offsets, rows, done, chained.view(np.uint8))
        tags.view("V16")[rows] = prf(key, chained).view("V16")
        done += _TAG_BYTES
        rows = rows[lengths[rows] + _HEADER > done]
    return tags


@kernel
def _absorb(text: Array, offsets: Counts, rows: Counts, done: int, blocks: Array) -> None:
    """XOR the next block of each row's message into its state."""
    for i in range(len(rows)):
        start, length = offsets[rows[i]], offsets[rows[i] + 1] - offsets[rows[i]]
        for at in range(done, min(done + _TAG_BYTES, _HEADER + length)):
            byte = (length >> (8 * at)) & 255 if at < _HEADER else text[start + at - _HEADER]
            blocks[i, at - done] ^= byte

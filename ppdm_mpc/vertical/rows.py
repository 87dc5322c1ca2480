"""The rows of the inner join: a slot for each id, and the number of ids that every site holds."""

import os
import weakref
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ppdm_mpc.arrays import Array, Indices, Words
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.errors import InputError, PeerError
from ppdm_mpc.job import Job
from ppdm_mpc.protocols import alignment
from ppdm_mpc.protocols.alignment import MOST_IDS, Ids
from ppdm_mpc.protocols.party import Party, Progress, compute
from ppdm_mpc.protocols.public import announce, publish
from ppdm_mpc.protocols.sharing import intersect_all

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Rows:
    size: int  # slots
    joined: int  # the slots at which every site has a row
    slots: Indices  # of this site's rows
    present: Words  # a bit for each slot: XOR shares of which are joined, under `masking`

    @property
    def complete(self) -> bool:
        return self.joined == self.size


@dataclass(frozen=True)
class _Occasion:
    """The public part of an alignment. Sites that name the same one hold slots that go together."""

    token: bytes
    size: int
    joined: int


# By the identity of a site's id column, which lasts as long as its data set stays unchanged.
_earlier: dict[int, dict[object, tuple[_Occasion, Indices]]] = defaultdict(dict)


async def join_rows(party: Party, job: Job, data: Transactions) -> Rows:
    """Align the sites' rows, or take an earlier job's slots if no site's ids have changed."""
    party = party.step("rows")
    party.seat.report(Progress("rows"))
    memory = _memory_of(data.ids)
    setting = (job.protocol == "masking", party.index, party.seat.site_names)
    remembered, slots = memory.get(setting, (None, np.zeros(0, np.int32)))
    occasion, *others = await publish(party, remembered, _Occasion | None)  # type: ignore[arg-type]
    if occasion is None or any(other != occasion for other in others):
        occasion, slots = await _align(party, job, data.ids)
    if not max(occasion.joined, slots.max(initial=-1) + 1) <= occasion.size <= MOST_IDS:
        raise PeerError("The coordinator announced sizes that do not fit the alignment.")
    memory[setting] = occasion, slots
    if occasion.joined < 1:
        raise InputError(
            "No id is held by every site, so the join is empty. Check that --id names the same "
            "identifier at each site, written the same way."
        )
    present = np.zeros(words_for(occasion.size), np.uint64)
    if job.protocol == "masking" and occasion.joined < occasion.size:
        each_site = np.zeros((len(party.sites), len(present)), np.uint64)
        each_site[party.index] = bits_at(slots, occasion.size)
        present = await intersect_all(party, each_site)
    party.seat.report(Progress("rows", found=occasion.joined))
    return Rows(occasion.size, occasion.joined, slots, present)


def words_for(slots: int) -> int:
    return -(-slots // 64)


def bits_at(slots: Array, size: int) -> Words:
    flags = np.zeros(64 * words_for(size), np.bool_)
    flags[slots] = True
    return np.packbits(flags, bitorder="little").view(np.uint64)


async def _align(party: Party, job: Job, column: "pl.Series | None") -> tuple[_Occasion, Indices]:
    ids = Ids() if column is None else await compute(100 * len(column), Ids.of_column, column)
    if job.protocol == "masking":
        aligned = await alignment.align(party, ids)
    else:
        from ppdm_mpc.protocols import private_id

        aligned = await private_id.align(party, ids)
    occasion = _Occasion(os.urandom(16), aligned.size, aligned.shared)
    return await announce(party, occasion, _Occasion), aligned.slots


def _memory_of(ids: "pl.Series | None") -> dict[object, tuple[_Occasion, Indices]]:
    if ids is None:
        return {}
    if id(ids) not in _earlier:
        weakref.finalize(ids, _earlier.pop, id(ids))
    return _earlier[id(ids)]

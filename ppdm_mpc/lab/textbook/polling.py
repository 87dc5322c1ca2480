"""FDM made private, given a way to unite the sites' locally frequent candidates.

For each candidate in the union, a ring sum stops at the last site, which compares it in secret with
the first site's mask. The comparison is ppdm's own for two parties, in place of Yao's circuit. The
papers add each count less the site's part of the threshold; with a public number of transactions,
taking the whole threshold off at the end is the same. No count is released.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import numpy as np

from ppdm_mpc.arrays import Flags
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.lab.interface import Site
from ppdm_mpc.lab.messages import narrowed, tell_flags
from ppdm_mpc.lab.textbook.ring import lap
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.net.link import COORDINATOR, Link
from ppdm_mpc.protocols import dealer_free
from ppdm_mpc.protocols.party import Party, Seat
from ppdm_mpc.protocols.threshold import at_least

Unite = Callable[[Party, Batch, Flags], Awaitable[Flags]]


async def polling_judge(party: Party, site: Site, unite: Unite) -> Judge:
    if ends := _among_the_ends(party.step("base transfers")):
        party.gates = await dealer_free.set_up(ends)

    async def judge(party: Party, batch: Batch) -> Verdict:
        counts, passed = site.count(batch), np.zeros(len(batch), np.bool_)
        polled = await unite(party, batch, site.locally_frequent(counts))
        if polled.any():
            mask, total = await lap(party, narrowed(site, counts[polled]), closed=False)
            if ends := _among_the_ends(party.step("comparison")):
                shares = -mask if party.index == 0 else total
                passed[polled] = await at_least(ends, shares, site.threshold, site.transactions + 1)
            passed = await tell_flags(party, "frequent", passed)
        return Verdict(passed)

    return judge


def _among_the_ends(party: Party) -> Party | None:
    """The party in a run of the first and last sites alone, or None at a site between them."""
    real = {COORDINATOR: COORDINATOR, 0: 0, 1: party.sites[-1]}
    me = next((index for index in real if real[index] == party.index), None)
    if me is None:
        return None
    pair = {index: party.keys.pair[real[index]] for index in real if index != me}
    seat = Seat(me, (party.name_of(real[0]), party.name_of(real[1])))
    link = _Renumbered(party.link, real)
    return replace(party, seat=seat, link=link, keys=replace(party.keys, pair=pair))


@dataclass(frozen=True)
class _Renumbered:
    link: Link
    real: dict[int, int]

    async def send(self, peer: int, step: str, payload: bytes) -> None:
        await self.link.send(self.real[peer], step, payload)

    async def receive(self, peer: int, step: str) -> bytes:
        return await self.link.receive(self.real[peer], step)

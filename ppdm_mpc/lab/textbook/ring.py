"""Ring sum: a running total goes from site to site under the first site's mask.

Everyone learns the count of every candidate. A site's two neighbours, together, learn its own:
what it passed on, less what it was given. Cost: a round for each site, at every level.
Clifton, Kantarcioglu, Vaidya, Lin and Zhu, "Tools for privacy preserving distributed data mining"
(2002).
"""

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import narrowed, tell_all
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.sealed import seal, unseal


@protocol("ring")
async def ring(_party: Party, site: Site) -> Judge:
    """a running total under the first site's mask"""

    async def judge(party: Party, batch: Batch) -> Verdict:
        mask, total = await lap(party, narrowed(site, site.count(batch)), closed=True)
        return site.verdict(await tell_all(party, "totals", total - mask, teller=0))

    return judge


async def lap(party: Party, counts: Array, *, closed: bool) -> tuple[Array, Array]:
    """The mask, at the first site; and the masked total, there if `closed`, else at the last."""
    party, me, sites = party.step("lap"), party.index, len(party.sites)
    mask, senders = np.zeros_like(counts), range(sites if closed else sites - 1)

    async def take() -> Array:
        sealed = await party.receive_bytes(COORDINATOR)
        return np.frombuffer(unseal(party, (me - 1) % sites, sealed), counts.dtype)

    if party.is_coordinator:
        for sender in senders:
            await party.send((sender + 1) % sites, await party.receive_bytes(sender))
        return mask, mask
    if me == 0:
        mask = party.stream(party.keys.own, "mask").uniform(counts.shape, counts.dtype)
    total = counts + (mask if me == 0 else await take())
    if me in senders:
        await party.send(COORDINATOR, seal(party, (me + 1) % sites, total.tobytes()))
    return mask, await take() if closed and me == 0 else total

"""Fast Distributed Mining: only candidates that are frequent at some site are polled.

The coordinator is the polling site of every candidate. It learns what is frequent at each site, and
every local count of those; everyone learns their union and its counts. Cost: two rounds a level.
Cheung, Han, Ng, Fu and Fu, "A fast distributed algorithm for mining association rules" (1996).
"""

import numpy as np

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import add_openly, gather, tell_flags
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.protocols.party import Party


@protocol("fdm")
async def fdm(_party: Party, site: Site) -> Judge:
    """FDM: only locally frequent candidates are polled"""

    async def judge(party: Party, batch: Batch) -> Verdict:
        counts = site.count(batch)
        own = np.packbits(site.locally_frequent(counts))
        union = np.bitwise_or.reduce([own, *await gather(party, "locally frequent", own)])
        polled = await tell_flags(party, "union", np.unpackbits(union, count=len(batch)) > 0)
        totals = np.zeros_like(counts)
        totals[polled] = await add_openly(party, site, counts[polled])
        return site.verdict(totals)

    return judge

"""Count Distribution: sites send their counts in the clear, and all get the totals.

The coordinator learns every local count, and everyone the count of every candidate. Cost: one
round a level. Agrawal and Shafer, "Parallel mining of association rules" (1996).
"""

from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import add_openly
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.protocols.party import Party


@protocol("plain")
async def plain(_party: Party, site: Site) -> Judge:
    """Count Distribution: counts in the clear"""

    async def judge(party: Party, batch: Batch) -> Verdict:
        return site.verdict(await add_openly(party, site, site.count(batch)))

    return judge

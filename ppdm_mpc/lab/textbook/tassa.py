"""FDM with the union as a secret-shared OR, and a ring sum that ends in a comparison.

Each site deals its bits to all, modulo n + 1. The first site collects every share of their sum but
the last site's. Those two send keyed hashes of their shares, one negated, to the second site: equal
hashes mean that no site has the candidate. Everyone learns the union, and ring neighbours can find
a site's counts. Cost: four rounds for the union, and n^2 shares for each candidate. Tassa, "Secure
mining of association rules in horizontally distributed databases" (2014), protocol THRESHOLD-C.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Flags
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.crypto.streams import prf
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import pass_on, tell_flags
from ppdm_mpc.lab.textbook.polling import polling_judge
from ppdm_mpc.mining.levels import Judge
from ppdm_mpc.protocols.party import Party


@protocol("tassa", least_sites=3)
async def tassa(party: Party, site: Site) -> Judge:
    """FDM with the union as a secret-shared OR"""
    return await polling_judge(party, site, _unite)


async def _unite(party: Party, _batch: Batch, mine: Flags) -> Flags:
    modulus, last = len(party.sites) + 1, party.sites[-1]
    dtype, dealt = np.min_scalar_type(modulus), {}

    def added(messages: dict[int, bytes]) -> Array:
        terms = (np.frombuffer(message, dtype) for message in messages.values())
        return sum(terms, np.zeros(len(mine), np.int64)) % modulus

    if not party.is_coordinator:
        draws = party.stream(party.keys.own, "shares").uniform((last, len(mine)), np.uint64)
        shares = (draws % modulus).astype(np.int64)
        dealt = dict(enumerate(np.vstack([shares, (mine - shares.sum(0)) % modulus]).astype(dtype)))
    everyone = [(sender, recipient) for sender in party.sites for recipient in party.sites]
    share = added(await pass_on(party, "deal", everyone, dealt))
    to_first = [(site, 0) for site in party.sites[1:-1]]
    share = (share + added(await pass_on(party, "sum", to_first, share.astype(dtype)))) % modulus

    hashes = np.zeros(0, np.uint64)
    if party.index in (0, last):
        values = share if party.index == 0 else -share % modulus
        key = party.key(party.keys.pair[last - party.index], "hash")
        hashes = prf(key, np.column_stack([np.arange(len(mine)), values]).astype(np.uint64))
    came, union = await pass_on(party, "hashes", [(0, 1), (last, 1)], hashes), np.zeros_like(mine)
    if came:
        union = np.frombuffer(came[0], "V16") != np.frombuffer(came[last], "V16")
    return await tell_flags(party, "union", union, teller=1)

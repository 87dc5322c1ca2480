"""FDM with a commutative union, and a ring sum that ends in a comparison.

Each site pads its locally frequent candidates with fakes, up to the number of candidates. Once all
sets are under every key, the first site merges those of the odd sites and the second those of the
even ones, and then the first merges both. Everyone learns the union. Those two sites see
duplicates, and ring neighbours can find a site's counts. Cost: up to 2 n^2 multiplications for each
candidate, among n sites. Kantarcioglu and Clifton, "Privacy-preserving distributed mining of
association rules on horizontally partitioned data" (2004), protocols 1 and 2.
"""

import numpy as np

from ppdm_mpc.arrays import Flags
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.crypto import ristretto
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import pass_on, tell_flags
from ppdm_mpc.lab.textbook.commutative import Cipher
from ppdm_mpc.lab.textbook.polling import polling_judge
from ppdm_mpc.mining.levels import Judge
from ppdm_mpc.protocols.party import Party


@protocol("kantarcioglu-clifton")
async def kantarcioglu_clifton(party: Party, site: Site) -> Judge:
    """FDM with a commutative union and a ring sum"""
    return await polling_judge(party, site, _unite)


async def _unite(party: Party, batch: Batch, mine: Flags) -> Flags:
    cipher, sites = Cipher(party), len(party.sites)
    names = [] if party.is_coordinator else [itemset.tobytes() for itemset in batch.items()]
    fake = party.stream(party.keys.own, "fakes").bytes(33)  # an odd length, unlike any itemset's
    padded = [name if real else fake + name for name, real in zip(names, mine, strict=False)]
    held = await cipher.encrypt_in_turn(party, ristretto.hash_to_points(b"itemset", padded))

    routes = [(holder, 1 - (holder + 1) % sites % 2) for holder in party.sites]
    came = await pass_on(party, "gather", routes, b"".join(held))
    merged = cipher.shuffled(sorted(set(cipher.members(*came.values()))))
    came = await pass_on(party, "merge", [(1, 0)], b"".join(merged))
    merged = sorted({*merged, *cipher.members(*came.values())}) if party.index == 0 else []

    opened, union = set(await cipher.decrypt_in_turn(party, merged)), np.zeros_like(mine)
    if party.index == sites - 1:
        union[:] = [point in opened for point in ristretto.hash_to_points(b"itemset", names)]
    return await tell_flags(party, "union", union, teller=sites - 1)

"""Whether one site's item names match almost none of the others': codes against words, say.

Two things show that a site shares a frequent name. It holds the name in fewer rows than the
threshold, so others must hold it too. Or its frequent names and those of the average other site are
more than there are in all, so they overlap. A site stands apart if neither accounts for a tenth of
the frequent names that it holds. The second is a sum over sites, which the secret threshold tests.

Every party learns one bit for each site, and no name or count. Cost: one threshold call.
"""

from collections.abc import Sequence

import numpy as np

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.threshold import at_least

_STEPS = 100  # a site gives its part of the frequent names in percent, so the circuit is narrow


async def name_notes(
    party: Party, data: Transactions, names: Sequence[str], threshold: int
) -> list[str]:
    """Public notes on the sites that stand apart. `names` are those that reached `threshold`."""
    others = len(party.sites) - 1
    if not names or (threshold == 1 and others > 1):  # then small sites' rare names prove nothing
        return []
    bound = _STEPS * others
    shares = np.zeros(len(party.sites), np.int64)
    if not party.is_coordinator:
        counts = data.supports[data.places_in(names) >= 0]
        held = np.count_nonzero(counts)
        helped = np.count_nonzero(counts[counts < threshold])
        empty = not data.supports.any()
        # Empty sites make up the last tenth, so that a site with only such company passes.
        shares[:] = _STEPS // 10 if empty else round(_STEPS * held / len(names))
        if empty or (held and 10 * helped >= held):
            shares[party.index] = bound
        else:
            shares[party.index] = round(0.9 * bound * held / len(names)) if held else -1
    matching = await at_least(party, shares.view(np.uint64), bound, bound + 2)
    if not (apart := [party.name_of(site) for site in party.sites if not matching[site]]):
        return []
    whose = "at least one site" if len(apart) == len(party.sites) else " and ".join(apart)
    return [
        f"The item names of {whose} seem to match almost none of the other sites' frequent ones. "
        "If sites use different codes or languages, map them with --rename; `ppdm inspect` shows "
        "each operator how its file is read."
    ]

"""Secret maximum: which of some shared sums is the largest, and nothing else about them.

Every pair meets once, and the comparison bits stay XOR-shared. An entry wins if it beats all
others, the earlier one taking a tie, which is an AND of its bits. Only that is opened, to every
party, so nobody learns the order of the losers. `party.gates` says who must collude to learn more.

Cost: n (n - 1) / 2 comparisons for n entries, in about 7 + log2(n) rounds for all contests.
"""

import numpy as np

from ppdm_mpc.arrays import Flags, Indices, Shares
from ppdm_mpc.crypto.groups import XOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.secure_sum import open_sum
from ppdm_mpc.protocols.threshold import conjoin, shared_at_least

_REACH = 1 << 62
_COMPARISONS_AT_ONCE = 1 << 18
_IN_FLIGHT = 4


async def open_largest(party: Party, shares: Shares, running: Flags) -> Indices:
    """For each row of 64-bit shares, the place of the largest sum among those `running`."""
    step = max(_COMPARISONS_AT_ONCE // shares.shape[1] ** 2, 1)

    async def decide(party: Party, at: int) -> Indices:
        return await _round_robin(party, shares[at : at + step], running[at : at + step])

    starts = range(0, len(shares), step)
    return np.concatenate(await party.step("maximum").pipeline(decide, starts, _IN_FLIGHT))


async def _round_robin(party: Party, shares: Shares, running: Flags) -> Indices:
    contests, size = shares.shape
    holders = party.gates.holders(party)
    one = np.uint8(party.index == holders[0])  # a share of the constant 1
    early, late = np.triu_indices(size, 1)
    planes = await shared_at_least(party, shares[:, early] - shares[:, late], 0, _REACH)
    holds = np.unpackbits(planes, axis=-1, count=len(early))
    beats = np.full((contests, size, size), one)  # [c, j, i] is whether i beats j
    beats[:, late, early], beats[:, early, late] = holds, holds ^ one
    beats[~running] = one
    wins = np.packbits(beats, axis=-1).swapaxes(0, 1)
    while len(wins) > 1:
        half = len(wins) // 2
        both = await conjoin(party, wins[:half], wins[half : 2 * half])
        wins = np.concatenate([both, wins[2 * half :]])
    opened = await open_sum(party, wins[0] & np.packbits(running, axis=-1), XOR, holders)
    winners: Indices = np.unpackbits(opened, axis=-1).argmax(axis=-1).astype(np.int32)
    return winners

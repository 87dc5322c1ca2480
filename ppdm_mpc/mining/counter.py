"""The one thing that differs between partitions: how sites get shares of an itemset's count."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ppdm_mpc.arrays import Counts, Flags, Shares
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.crypto.groups import ring
from ppdm_mpc.job import Job
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.protocols.secure_sum import secure_sum
from ppdm_mpc.protocols.threshold import at_least, counts_at_least, margin_bits

# Gives the least count that a named item needs, once the number of transactions is known. It
# raises if this site's policy refuses that count.
ThresholdRule = Callable[[int], int]


@dataclass(frozen=True)
class Counter:
    """What the parties have once they agree on the items and the rows."""

    names: list[str]  # sorted; an item is its index here
    transactions: int
    threshold: int  # in rows; items that do not reach it were left unnamed
    # Every party calls this, for several batches at once; the coordinator's shares are zeros.
    shares: Callable[[Party, Batch], Awaitable[Shares]]
    # The ring of the shares, at least `job_ring`. None when they are the sites' own whole counts.
    ring: np.dtype[Any] | None = None
    owners: list[str] | None = None
    notes: list[str] = field(default_factory=list)

    async def reaching(self, party: Party, shares: Shares, bound: int | Counts) -> Flags:
        """Open which counts are at least the bound, which may be one for each."""
        if np.all(bound > self.transactions):
            return np.zeros(len(shares), np.bool_)
        # A higher bound would wrap the ring. The margin of -(transactions + 1) still fits.
        bound = np.minimum(bound, self.transactions + 1)
        if self.ring is None:
            return await counts_at_least(party, shares, bound)
        return await at_least(party, shares, bound, self.transactions + 1)

    async def open(self, party: Party, shares: Shares) -> Shares:
        """Open counts to the coordinator. Sites get zeros."""
        return await secure_sum(party, shares.astype(ring(max(self.transactions.bit_length(), 1))))


def job_ring(job: Job, most_rows: int) -> np.dtype[Any]:
    """The ring that holds the job's widest signed value. Shares cannot be widened later."""
    scale = 1
    if job.min_confidence and (job.release == "patterns" or job.negative):
        scale = job.min_confidence.denominator
    return ring(margin_bits(scale * most_rows + 1))

"""MASK: each bit of each row is kept with probability p, and supports are estimated from that.

The coordinator learns every row, blurred, and the result is approximate. A blurred bit b gives the
unbiased estimate (b - q) / (p - q) of the true one, where q = 1 - p; summing their products over
the rows is the paper's inverse matrix. Cost: a bit for each row and item, once. Rizvi and Haritsa,
"Maintaining data privacy in association rule mining" (2002).
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ppdm_mpc.arrays import Array
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.errors import InputError, LimitError
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import decide
from ppdm_mpc.mining.levels import Judge, Verdict
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.protocols.party import Party
from ppdm_mpc.ragged import offsets_of

MOST_CELLS = 1 << 28


@protocol("mask", exact=False)
async def mask(party: Party, site: Site, *, keep: float = 0.9) -> Judge:
    """MASK: rows with bits flipped at random; approximate"""
    if not 0.5 < keep <= 1:
        raise InputError("mask's keep must be above 0.5 and at most 1.")
    if site.transactions * site.items > MOST_CELLS:
        raise LimitError(
            f"mask sends a bit for each row and item, up to {MOST_CELLS:,}. Give a --catalogue."
        )
    party = party.step("blurred rows")
    if party.is_coordinator:
        site = _holding(site, b"".join([await party.receive_bytes(s) for s in party.sites]))
    else:
        draws = party.stream(party.keys.own, "flips").uniform((site.rows, site.items), np.uint32)
        await party.send(COORDINATOR, np.packbits(site.matrix() ^ (draws >= keep * 2**32), axis=1))

    async def judge(party: Party, batch: Batch) -> Verdict:
        counts = _estimates(site, batch, keep) if party.is_coordinator else np.zeros(len(batch))
        return await decide(party, site, np.rint(counts).clip(0, site.transactions))

    return judge


def _estimates(blurred: Site, batch: Batch, keep: float) -> Array:
    """The product, multiplied out: a term for each subset's count in the blurred rows."""
    items, length = batch.items(), batch.length
    total = np.full(len(batch), blurred.rows * (keep - 1) ** length)
    for size in range(1, length + 1):
        for subset in combinations(range(length), size):
            total += blurred.count(Batch.of(items[:, subset])) * (keep - 1) ** (length - size)
    return np.asarray(total / (2 * keep - 1) ** length)


def _holding(site: Site, packed: bytes) -> Site:
    rows = np.frombuffer(packed, np.uint8).reshape(site.transactions, -1)
    matrix = np.unpackbits(rows, axis=1, count=site.items)
    offsets = offsets_of(matrix.sum(axis=1, dtype=np.int64))
    items = (np.flatnonzero(matrix) % max(site.items, 1)).astype(np.int32)
    return replace(site, data=replace(site.data, offsets=offsets, items=items))

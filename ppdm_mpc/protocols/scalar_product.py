"""Scalar products by masking, for any number of sites.

A column x is shared by addition among its holders; a site's own column has that one holder. All
sites know its mask m, and the coordinator receives X = x + m, once. For y, with mask n,

    x y = X Y - x n - m (y + n).

The coordinator knows the first term, and the others are linear in the holders' shares. Summed over
the rows, that gives shares of x . y with no message at all. Taken row by row, with X Y dealt to the
holders, it gives a new column, which is masked in its turn.

The coordinator sees only uniform columns, and a site only its dealt share of X Y, which is uniform
unless all holders pool theirs. The coordinator with any site could unmask every column.
Cost: one vector for a site's own column; for a product of columns, one from each holder and one
back. After Du and Zhan (2002), but their dealer here computes, so no column is relayed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices, Shares
from ppdm_mpc.counting.dots import dots
from ppdm_mpc.kernel import kernel
from ppdm_mpc.protocols.party import Party, compute
from ppdm_mpc.protocols.secure_sum import secure_sum
from ppdm_mpc.protocols.sharing import deal


@dataclass(frozen=True, repr=False)
class Columns:
    """One party's view of some columns, over one block of rows. A column is a row of each array."""

    holders: Counts  # a bit for each site
    values: Array  # a site's shares, zeros where it holds none; the coordinator's masked columns
    masks: Array  # at the sites


def sites_in(holders: int) -> list[int]:
    return [site for site in range(int(holders).bit_length()) if holders >> site & 1]


async def submit(party: Party, columns: Columns, which: slice) -> None:
    """Give the coordinator some new columns with the same holders, masked."""
    holders, shares = sites_in(columns.holders[which.start]), columns.values[which]
    if party.index == holders[0]:
        shares = shares + columns.masks[which]
    masked = await secure_sum(party, shares, senders=holders)
    if party.is_coordinator:
        columns.values[which] = masked


async def multiply(
    party: Party, columns: Columns, left: Indices, right: Indices, holders: Sequence[int]
) -> Shares:
    """The holders' shares of products row by row. They include the holders of both factors."""
    x, cost = columns.values, len(left) * columns.values.shape[1]
    if party.is_coordinator:
        return await deal(party, await compute(cost, lambda: x[left] * x[right]), holders)
    shares = await deal(party, np.empty((len(left), x.shape[1]), x.dtype), holders)
    if party.index in holders:
        leads = x.dtype.type(party.index == holders[0])
        await compute(cost, _subtract_cross_terms, shares, x, columns.masks, left, right, leads)
    return shares


def scalar_products(party: Party, columns: Columns, left: Indices, right: Indices) -> Shares:
    """This party's shares of the pairs' scalar products. The coordinator holds one too."""
    if party.is_coordinator:
        return dots(columns.values, columns.values, left, right)
    holds = (columns.holders >> party.index & 1).astype(np.bool_)
    shares = np.zeros(len(left), columns.values.dtype)
    if (mine := holds[left]).any():
        shares[mine] -= dots(columns.values, columns.masks, left[mine], right[mine])
    if (mine := holds[right]).any():
        leads = holds & (columns.holders & ((1 << party.index) - 1) == 0)
        masked = columns.masks * leads[:, None].astype(shares.dtype)
        masked += columns.values
        shares[mine] -= dots(columns.masks, masked, left[mine], right[mine])
    return shares


@kernel
def _subtract_cross_terms(
    shares: Shares, values: Array, masks: Array, left: Indices, right: Indices, leads: int
) -> None:
    for p in range(len(left)):
        x, m, y, n = values[left[p]], masks[left[p]], values[right[p]], masks[right[p]]
        for i in range(len(x)):
            shares[p, i] -= x[i] * n[i] + m[i] * (y[i] + leads * n[i])

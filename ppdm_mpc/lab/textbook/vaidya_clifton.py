"""A scalar product of two sites' columns, from random linear equations.

Both know an n by n/2 matrix C. The first site sends X + C R, for a random R. The second answers
with its product by Y, and with C'Y, which lets the first take R's part off again. Each site so
gives n/2 equations on its column, which on 0/1 data usually fix all of it. Everyone learns every
candidate's count. Cost: 12 n bytes and n^2 multiplications for each product. Vaidya and Clifton,
"Privacy preserving association rule mining in vertically partitioned data" (2002).
"""

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Indices
from ppdm_mpc.crypto.streams import Stream, derive
from ppdm_mpc.errors import LimitError
from ppdm_mpc.lab.interface import Site, protocol
from ppdm_mpc.lab.messages import pass_on
from ppdm_mpc.lab.textbook.two_columns import judge_by_products
from ppdm_mpc.mining.levels import Judge
from ppdm_mpc.protocols.party import Party

MOST_ROWS = 30_000  # beyond it C passes 450 MB, and soon C R would not be exact in floating point
_BLOCK = 1024


@protocol("vaidya-clifton", partition="vertical", most_sites=2)
async def vaidya_clifton(party: Party, site: Site) -> Judge:
    """scalar products from random linear equations"""
    rows = site.transactions
    if rows > MOST_ROWS:
        raise LimitError(f"vaidya-clifton takes {MOST_ROWS:,} rows at most. Use a sample.")
    c = public_matrix(0 if party.is_coordinator else rows)

    async def multiply(party: Party, itemsets: Indices) -> Counts:
        own = site.columns(itemsets).astype(np.int64)
        products, answer = np.zeros(len(itemsets), np.int64), own
        if party.index == 0:
            r = party.stream(party.keys.own, "r").uniform((len(own), c.shape[1]), np.int32)
            own += _times(r, c.T)
        came = await pass_on(party, "masked", [(0, 1)], own)
        if party.index == 1:
            masked = np.frombuffer(came[0], np.int64).reshape(own.shape)
            answer = np.column_stack([(masked * own).sum(axis=1), _times(own, c)])
        came = await pass_on(party, "equations", [(1, 0)], answer)
        if party.index == 0:
            answer = np.frombuffer(came[1], np.int64).reshape(len(own), -1)
            products = answer[:, 0] - (answer[:, 1:] * r).sum(axis=1)
        return products

    return judge_by_products(site, multiply)


def public_matrix(rows: int) -> Array:
    return Stream(derive(b"public", "vaidya-clifton")).uniform((rows, -(-rows // 2)), np.int8)


def _times(left: Array, right: Array) -> Counts:
    """An integer product through BLAS, whose sums stay below 2^53."""
    left = left.astype(np.float64)
    blocks = (right[:, at : at + _BLOCK] for at in range(0, right.shape[1], _BLOCK))
    return np.hstack([left @ block.astype(np.float64) for block in blocks]).astype(np.int64)

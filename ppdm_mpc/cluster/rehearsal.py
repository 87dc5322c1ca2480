"""A tiny job, which loads Numba and the usual kernels. Processes forked after it inherit them."""

import numpy as np

from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.mining.plain import mine_plain


def rehearse() -> None:
    items = np.tile(np.arange(3, dtype=np.int32), 2)
    mine_plain(Transactions(("a", "b", "c"), np.array([0, 3, 6], np.int64), items), 1)

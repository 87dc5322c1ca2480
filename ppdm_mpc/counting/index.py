"""One site's rows, laid out in blocks for counting a job's items."""

from itertools import pairwise

import numpy as np

from ppdm_mpc.arrays import Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.counting.bitmaps import Bitmaps
from ppdm_mpc.counting.branches import share_out
from ppdm_mpc.counting.occurrences import Occurrences
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.kernel import on_all_cores

_BLOCK_ENTRIES = 1 << 22
_DENSE = 0.03  # the share of set bits from which bitmaps win


class RowIndex:
    """Counts itemsets of `size` public items. `places` maps the site's own items to them, or -1."""

    def __init__(self, data: Transactions, places: Indices, size: int) -> None:
        known = places >= 0
        self.supports = np.zeros(size, np.int32)
        self.supports[places[known]] = data.supports[known]
        dense = self.supports.sum() >= _DENSE * size * len(data)
        layout: type[Bitmaps | Occurrences] = Bitmaps if dense else Occurrences
        cuts = np.searchsorted(data.offsets, np.arange(0, data.offsets[-1], _BLOCK_ENTRIES))
        self._blocks = on_all_cores(
            lambda rows: layout.of(data.offsets[rows[0] : rows[1] + 1], data.items, places, size),
            pairwise([*cuts, len(data)]),
        )

    def cost(self, batch: Batch) -> float:
        """Roughly the machine operations that counting takes."""
        return sum(block.cost(batch) for block in self._blocks)

    def count(self, batch: Batch) -> Indices:
        if batch.length == 1:
            return self.supports[batch.tail]
        counts = np.zeros(len(batch), np.int32)

        def count_part(part: slice) -> None:
            for block in self._blocks:
                block.add_counts(batch[part], counts[part])

        share_out(batch, self.cost(batch), count_part)
        return counts

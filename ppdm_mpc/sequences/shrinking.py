"""Shortening long rows before a noisy count: drop items, compress repeats, bound what is left.

The first two steps change no count of a candidate of the given length. A row shrinks on its own, by
public parameters, so one row added or removed is still one row added or removed.
"""

from dataclasses import replace

import numpy as np

from ppdm_mpc.arrays import Counts, Flags, Indices
from ppdm_mpc.data.transactions import Transactions
from ppdm_mpc.kernel import kernel

_LONGEST_PERIOD = 3


def shrink(data: Transactions, wanted: Flags, length: int, longest: int) -> Transactions:
    """Drop the items of `data.names` that are not `wanted`, keep `length` rounds of any repeated
    run, and cut each row to `longest` events."""
    offsets, items = _shrink(data.offsets, data.items, wanted, length, longest)
    return replace(data, offsets=offsets, items=items)


@kernel
def _shrink(
    offsets: Counts, items: Indices, wanted: Flags, length: int, longest: int
) -> tuple[Counts, Indices]:
    bounds, kept, end = np.zeros_like(offsets), np.empty_like(items), 0
    for row in range(len(offsets) - 1):
        start = end
        for entry in range(offsets[row], offsets[row + 1]):
            if wanted[items[entry]]:
                kept[end] = items[entry]
                end += 1
                # A pattern takes items from at most `length` rounds, so one more adds nothing.
                for period in range(1, _LONGEST_PERIOD + 1):
                    at, low = end - 1, end - length * period
                    if low - period >= start:
                        while at >= low and kept[at] == kept[at - period]:
                            at -= 1
                        if at < low:
                            end -= period
                            break
        bounds[row + 1] = end = min(end, start + longest)
    return bounds, kept[:end]

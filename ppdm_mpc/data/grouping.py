"""Kernels that gather a long table's rows into baskets, and entries into distinct items."""

import numpy as np

from ppdm_mpc.arrays import Counts, Indices
from ppdm_mpc.kernel import kernel


@kernel
def gather(basket: Indices, values: Indices, offsets: Counts) -> Indices:
    """A stable counting sort of the values by basket. It fills `offsets`, which start as zeros."""
    for owner in basket:
        offsets[owner + 1] += 1
    free = np.empty(len(offsets), np.int32)
    for owner in range(len(offsets) - 1):
        free[owner] = offsets[owner]
        offsets[owner + 1] += offsets[owner]
    gathered = np.empty(len(basket), np.int32)
    for row in range(len(basket)):
        gathered[free[basket[row]]] = values[row]
        free[basket[row]] += 1
    return gathered


@kernel
def collect_items(
    offsets: Counts,
    labels: Indices,
    item_of: Indices,
    repeats: bool,
    starts: Counts,
    items: Indices,
    label_rows: Counts,
    slots: Counts,
) -> None:
    """Fill `starts` and `items` with each basket's items, once each unless `repeats`.

    `label_rows` counts the baskets with each label. Unless it is empty, `slots` gets each entry's
    place in `items`, or -1.
    """
    label_seen = np.empty(len(item_of), np.int64)
    item_slot = np.empty(len(item_of), np.int64)
    for label in range(len(item_of)):
        label_seen[label] = item_slot[label] = -1
    end = 0
    for basket in range(len(offsets) - 1):
        start = end
        for entry in range(offsets[basket], offsets[basket + 1]):
            label = labels[entry]
            item = item_of[label]
            if item >= 0:
                label_rows[label] += label_seen[label] != basket
                label_seen[label] = basket
                if repeats or item_slot[item] < start:
                    item_slot[item] = end
                    items[end] = item
                    end += 1
            if len(slots):
                slots[entry] = item_slot[item] if item >= 0 else -1
        starts[basket + 1] = end

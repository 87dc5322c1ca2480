"""Walking a sorted batch as a tree. A branch is a run of patterns with the same first item, and a
family is a run with the same prefix."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ppdm_mpc.arrays import Array, Indices
from ppdm_mpc.counting.batch import Batch
from ppdm_mpc.kernel import cores, kernel, on_all_cores

_WORTH_THREADS = 5e6


def share_out(batch: Batch, cost: float, work: Callable[[slice], None]) -> None:
    """Do the work on runs of whole families, on all cores if it is long."""
    if cores() == 1 or cost < _WORTH_THREADS or not len(batch):
        work(slice(None))
        return
    marks = batch.parent[np.arange(8 * cores()) * len(batch) // (8 * cores())]
    cuts = [*np.unique(np.searchsorted(batch.parent, marks)), len(batch)]
    on_all_cores(work, [slice(*bounds) for bounds in pairwise(cuts)])


@kernel
def open_branch(
    prefixes: Indices, parent: Indices, tail: Indices, begin: int, slots: Array, used: Array
) -> tuple[int, int]:
    """Number the later items of the branch at `begin`. Return its end, and how many slots it has.

    `used` lists the item in each slot. Slot 0 takes all other items, and is where the caller must
    put these back.
    """
    u, first, end, size = np.uint64, prefixes[parent[begin], 0], begin, 1
    while end < len(tail):
        node, fresh = u(parent[end]), end == begin or parent[end] != parent[end - 1]
        if fresh and prefixes[node, 0] != first:
            break
        for j in range(prefixes.shape[1] if fresh else 1):
            item = u(prefixes[node, j] if j else tail[end])
            if slots[item] == 0:
                slots[item], used[size] = size, item
                size += 1
        end += 1
    return end, size


@kernel
def open_family(prefixes: Indices, parent: Indices, begin: int, earliest: int) -> tuple[int, int]:
    """The end of the family at `begin`, and how many first items it shares with the one before."""
    node, end, shared = parent[begin], begin + 1, 1
    while end < len(parent) and parent[end] == node:
        end += 1
    if begin > earliest:
        before = parent[begin - 1]
        while shared < prefixes.shape[1] and prefixes[node, shared] == prefixes[before, shared]:
            shared += 1
    return end, shared

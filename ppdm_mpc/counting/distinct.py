"""Numbering the distinct values among random 128-bit tags, in one pass."""

import numpy as np

from ppdm_mpc.arrays import Indices, Words
from ppdm_mpc.kernel import kernel


def number_tags(tags: Words) -> tuple[Indices, Indices]:
    """Each row's number, in order of first appearance, and the first row with each number."""
    return _number(tags, np.full(1 << (3 * len(tags) // 2).bit_length(), -1, np.int32))


@kernel
def _number(tags: Words, table: Indices) -> tuple[Indices, Indices]:
    """The tags are uniform, so their own bits place them in the hash table."""
    numbers, firsts = np.empty(len(tags), np.int32), np.empty(len(tags), np.int32)
    size, last = 0, len(table) - 1
    for i in range(len(tags)):
        cell = np.int64(tags[i, 0]) & last
        while table[cell] >= 0:
            if tags[table[cell], 0] == tags[i, 0] and tags[table[cell], 1] == tags[i, 1]:
                break
            cell = (cell + 1) & last
        if table[cell] < 0:
            table[cell] = firsts[size] = i
            numbers[i] = size
            size += 1
        else:
            numbers[i] = numbers[table[cell]]
    return numbers, firsts[:size]

"""Subsets and supersets within a tree of patterns. Of a sequence, a subset is a subsequence.

The tree holds every prefix of its patterns, but not always every subset.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Counts, Flags, Indices
from ppdm_mpc.kernel import as_int, kernel
from ppdm_mpc.mining.outcome import UNKNOWN
from ppdm_mpc.mining.patterns import ABSENT, ROOT, Patterns

Tree = tuple[Indices, Indices, Indices, Indices]


def unmatched(patterns: Patterns, value: Counts) -> Flags:
    """The nodes with a value that no proper superset's value reaches. UNKNOWN takes no part.

    With counts these are the closed patterns, and with a constant the maximal ones.
    """
    best = _best_above(patterns.tree, *_links(patterns.tree), value)
    return value > best


def subsets(patterns: Patterns, items: Indices) -> Indices:
    """The nodes whose patterns lie within these items, in order."""
    found, resume = np.empty((2, len(patterns)), np.int32)
    total = list_subsets(patterns.first, patterns.tail, items, len(items), found, resume)
    return np.sort(found[1:total])


def rows_with_any(patterns: Patterns) -> Array:
    """For each itemset, the rows that hold any of its items; NaN if a subset's count is absent.

    This is inclusion and exclusion, summed over subsets one item at a time (Yates's algorithm).
    """
    signed = np.where(patterns.length % 2, 1.0, -1.0) * patterns.count
    signed[patterns.count == UNKNOWN] = np.nan
    signed[ROOT] = 0
    return _sums_below(patterns.length, *_links(patterns.tree), signed)


@kernel
def child(first: Indices, tail: Indices, node: int, item: int) -> int:
    """The node's pattern with one more item at its end, or ABSENT."""
    if node == ABSENT:
        return ABSENT
    low, size = as_int(first[node]), first[node + 1] - first[node]
    if size == 0:
        return ABSENT
    while size > 1:
        half = size >> 1
        low += half if tail[low + half] <= item else 0
        size -= half
    return int(low) if tail[low] == item else ABSENT


@kernel
def spell(tree: Tree, node: int, items: Indices) -> int:
    """Write a node's items, and return how many they are."""
    parent, tail, _, length = tree
    size = length[node]
    for place in range(size - 1, -1, -1):
        items[place] = tail[node]
        node = parent[node]
    return int(size)


@kernel
def list_subsets(
    first: Indices, tail: Indices, items: Indices, size: int, found: Indices, resume: Indices
) -> int:
    """Fill `found` with ROOT and the nodes within `items[:size]`, and return how many they are."""
    found[0], resume[0] = ROOT, 0
    done, total = 0, 1
    while done < total:
        for place in range(resume[done], size):
            node = child(first, tail, as_int(found[done]), as_int(items[place]))
            if node == ABSENT:
                continue
            earliest = resume[done]
            while items[earliest] != items[place]:
                earliest += 1
            if earliest == place:  # a sequence may repeat the item
                found[total], resume[total] = node, place + 1
                total += 1
        done += 1
    return total


@kernel
def _links(tree: Tree) -> tuple[Counts, Indices]:
    """`links[start[node] + j]` is the node without its item j, or ABSENT."""
    parent, tail, first, length = tree
    start = np.empty(len(length) + 1, np.int64)
    start[0] = 0
    for node in range(len(length)):
        start[node + 1] = start[node] + length[node]
    links = np.empty(start[-1], np.int32)
    for node in range(1, len(length)):
        here, above, item = start[node], start[parent[node]], as_int(tail[node])
        for j in range(length[node] - 1):
            links[here + j] = child(first, tail, as_int(links[above + j]), item)
        links[start[node + 1] - 1] = parent[node]
    return start, links


@kernel
def _best_above(tree: Tree, start: Counts, links: Indices, value: Counts) -> Counts:
    """The highest value among each node's proper supersets."""
    _, tail, first, length = tree
    best, broadcast = np.full(len(value), UNKNOWN), np.full(len(value), UNKNOWN)
    items = np.empty(length[-1], np.int32)
    found, resume = np.empty(len(value), np.int32), np.empty(len(value), np.int32)
    for node in range(len(value) - 1, 0, -1):
        highest, gap = max(value[node], best[node]), False
        for link in range(start[node], start[node + 1]):
            if links[link] == ABSENT:
                gap = True
            else:
                best[links[link]] = max(best[links[link]], highest)
        # A value cannot trickle down through a gap, so it is taken to every subset directly.
        if gap and broadcast[node] < highest:
            size = spell(tree, node, items)
            for k in range(list_subsets(first, tail, items, size, found, resume)):
                if found[k] != node:
                    best[found[k]] = max(best[found[k]], highest)
                    broadcast[found[k]] = max(broadcast[found[k]], highest)
    return best


@kernel
def _sums_below(length: Indices, start: Counts, links: Indices, value: Array) -> Array:
    """Each node's value plus those of all its subsets."""
    # partial[start[node] + j] sums the subsets that leave out none but items 0 to j.
    partial, sums = np.empty(len(links)), value.copy()
    for node in range(1, len(length)):
        for j in range(length[node]):
            below = links[start[node] + j]
            if below == ABSENT:
                sums[node] = np.nan
            else:
                sums[node] += partial[start[below] + j - 1] if j else value[below]
            partial[start[node] + j] = sums[node]
    return sums

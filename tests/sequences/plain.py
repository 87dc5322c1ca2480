"""Sequences in plain Python, sharing nothing with the product."""

from collections import defaultdict

import numpy as np

from ppdm_mpc.data.transactions import Transactions


def holds(row, pattern):
    events = iter(row)
    return all(item in events for item in pattern)


def prefix_span(rows, min_count, max_length=None):
    """{tuple of items: count}."""
    found, stack = {}, [((), list(rows))]
    while stack:
        prefix, suffixes = stack.pop()
        projections = defaultdict(list)
        for suffix in suffixes:
            for item in set(suffix):
                projections[item].append(suffix)
        for item, holders in projections.items():
            if len(holders) >= min_count:
                found[*prefix, item] = len(holders)
                if len(prefix) + 1 != max_length:
                    stack.append(((*prefix, item), [s[s.index(item) + 1 :] for s in holders]))
    return found


def ordered(rows, names):
    """Rows of numbers below `len(names)`."""
    offsets = np.cumsum([0, *map(len, rows)])
    items = np.array([item for row in rows for item in row], np.int32)
    return Transactions(tuple(names), offsets, items, ordered=True)

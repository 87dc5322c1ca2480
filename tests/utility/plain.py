"""Utility mining without kernels, sharing nothing with the product. A row is {item: worth}."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from ppdm_mpc.data.transactions import Transactions
from tests import oracle


def brute_force(rows):
    """{itemset: (count, utility)} for every subset of every row."""
    found = defaultdict(lambda: (0, 0))
    for row in rows:
        for length in range(1, len(row) + 1):
            for itemset in map(frozenset, combinations(row, length)):
                count, utility = found[itemset]
                found[itemset] = count + 1, utility + sum(row[item] for item in itemset)
    return found


def depth_first(rows, min_utility, min_count=1):
    """The valuable ones only, for larger data: a recursion on ever smaller dense tables."""
    support = Counter(item for row in rows for item in row)
    names = sorted(support, key=support.get)
    column = {name: place for place, name in enumerate(names)}
    whole, found = np.full((len(rows), len(names)), -1), {}
    for cells, row in zip(whole, rows, strict=True):
        cells[[column[item] for item in row]] = list(row.values())

    def visit(prefix, base, items, table):
        held, worth = table >= 0, table.clip(0)
        keep = ((base + worth.sum(axis=1)) @ held >= min_utility) & (held.sum(axis=0) >= min_count)
        items, table, held, worth = items[keep], table[:, keep], held[:, keep], worth[:, keep]
        left = worth[:, ::-1].cumsum(axis=1)[:, ::-1]
        for j in np.flatnonzero(((base[:, None] + left) * held).sum(axis=0) >= min_utility):
            itemset, own = prefix | {names[items[j]]}, (base + worth[:, j])[held[:, j]]
            if own.sum() >= min_utility:
                found[itemset] = len(own), int(own.sum())
            visit(itemset, own, items[j + 1 :], table[held[:, j], j + 1 :])

    visit(frozenset(), np.zeros(len(rows), int), np.arange(len(names)), whole)
    return found


def priced(rows):
    names = sorted({item for row in rows for item in row})
    items = np.array([names.index(item) for row in rows for item in row], np.int32)
    utilities = np.array([value for row in rows for value in row.values()], np.int64)
    return Transactions(tuple(names), np.cumsum([0, *map(len, rows)]), items, utilities=utilities)


def valued(outcome):
    """An outcome in the form that `brute_force` gives."""
    utilities = oracle.found(outcome, "utility")
    return {itemset: (n, utilities[itemset]) for itemset, n in oracle.found(outcome).items()}

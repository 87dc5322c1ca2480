"""Utility mining in plain Python, sharing nothing with the product. A row is {item: worth}."""

from collections import defaultdict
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
    """The valuable ones only, for larger data. It prunes by what is left of each row."""
    found = {}

    def visit(prefix, held):
        """`held` has the prefix's worth in each of its rows, and the items that may follow."""
        bounds, counts = defaultdict(int), defaultdict(int)
        for worth, rest in held:
            whole = worth + sum(value for _, value in rest)
            for item, _ in rest:
                bounds[item] += whole
                counts[item] += 1
        hopeful = {i for i in bounds if bounds[i] >= min_utility and counts[i] >= min_count}
        children = defaultdict(list)
        for worth, rest in held:
            rest = [entry for entry in rest if entry[0] in hopeful]
            for place, (item, value) in enumerate(rest):
                children[item].append((worth + value, rest[place + 1 :]))
        for item, holders in children.items():
            if (utility := sum(worth for worth, _ in holders)) >= min_utility:
                found[prefix | {item}] = len(holders), utility
            visit(prefix | {item}, holders)

    support = defaultdict(int)
    for row in rows:
        for item in row:
            support[item] += 1
    visit(frozenset(), [(0, sorted(r.items(), key=lambda e: (support[e[0]], e[0]))) for r in rows])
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

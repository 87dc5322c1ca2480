"""Write "unknown" for an entry, so that supports become intervals (Saygin et al., 2001).

The entries are those that border would remove. Mining counts an interval's lower end.
"""

from collections import defaultdict

import numpy as np

from ppdm_mpc.arrays import Counts
from ppdm_mpc.hiding.index import Index
from ppdm_mpc.hiding.sensitive import Target

Unknowns = dict[int, Counts]  # for each item, the rows in which it is unknown


def blocked(before: Index, after: Index) -> Unknowns:
    items = before.items.tolist()
    return {item: np.setdiff1d(before.rows([item]), after.rows([item])) for item in items}


def decoys(before: Index, unknowns: Unknowns) -> Unknowns:
    """As many noes for each item as it has yeses blocked, or every unknown would mean yes.

    They are taken first from rows with the rest of a target, as the blocked yeses all have it.
    """
    everyone, random, found = np.arange(len(before.data)), np.random.default_rng(), {}
    for item, rows in unknowns.items():
        noes = random.permutation(everyone[~before.hold([item], everyone)])
        alike = np.zeros(len(noes), np.bool_)
        for target in before.targets:
            if item in target.items and (rest := set(target.items) - {item}):
                alike |= before.hold(rest, noes)
        found[item] = noes[np.argsort(~alike, kind="stable")[: len(rows)]]
    return found


def most_rows(after: Index, target: Target, unknowns: Unknowns, column_of: dict[int, int]) -> int:
    """The upper end of a target's count. An unknown may be any item of its column."""
    everyone = np.arange(len(after.data))
    short = defaultdict[int, Counts](lambda: np.zeros(len(everyone), np.int64))
    for item in target.items:
        short[column_of.get(item, 0)] += ~after.hold([item], everyone)
    for item, rows in unknowns.items():
        if (column := column_of.get(item, 0)) in short:
            short[column][rows] -= 1
    return int((np.max(list(short.values()), axis=0) <= 0).sum())

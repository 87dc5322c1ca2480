"""Small sources, read as if they were large."""

from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.parts.read import Room, read_within

SMALL = Room(cells=3000)


def in_parts(source, room=SMALL, **options):
    return read_within(room, source, Dataset.of(**options), "horizontal")


def baskets(rows=1200, seed=0):
    """Skewed, with a rare item that only the last rows have."""
    random = np.random.default_rng(seed)
    names = np.array(["tea", "jam", "Milk", "milk", "MILK", "bun", "egg", "ham", "oat", "fig"])
    weights = np.linspace(3, 1, len(names))
    drawn = [
        random.choice(names, random.integers(1, 6), p=weights / weights.sum()).tolist()
        for _ in range(rows)
    ]
    return drawn[:-20] + [[*row, "Late"] for row in drawn[-20:]]


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def long_table(rows, shuffled=False):
    frame = pl.DataFrame({"order": range(len(rows)), "product": rows}).explode("product")
    return frame.sample(fraction=1, shuffle=True, seed=0) if shuffled else frame


def rows_in(data):
    """The rows as a multiset of names, in order only where that matters."""
    data = data.whole()
    rows = ([data.names[i] for i in data.items[a:b]] for a, b in pairwise(data.offsets))
    return Counter(tuple(row if data.ordered else sorted(row)) for row in rows)


def folded(rows):
    return [{item.lower() for item in row} for row in rows]

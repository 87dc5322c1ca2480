"""Star jobs on frames, and the plain join to check them."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import polars as pl

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.holding import Holding
from ppdm_mpc.pipeline.simulate import simulate


def frame(columns, rows):
    """A row is a sequence of cells, such as "au" for the cells a and u."""
    schema = dict.fromkeys(columns.split(), pl.String)
    return pl.DataFrame(list(map(list, rows)), schema=schema, orient="row")


def random_star(rng, facts):
    def table(columns, keys):
        cells = rng.choice(["u", "v"], (len(keys), 2), p=[0.7, 0.3]).tolist()
        return frame(columns, [[*key, *row] for key, row in zip(keys, cells, strict=True)])

    references = np.stack([rng.geometric(0.15, facts), rng.integers(1, 13, facts)], 1).astype(str)
    return [
        table("who what f g", references.tolist()),
        table("who p q", [[str(key)] for key in range(2, 30)]),
        table("what x y", [[str(key)] for key in range(1, 12)]),
    ], ["who", "what"]


def holdings(frames, minimums=None):
    tables = [read(own, Dataset.of(layout="table"), partition="star") for own in frames]
    minimums = [1, *(minimums or [1] * len(frames[1:]))]
    return [Holding(t, min_count=m, min_keys=m) for t, m in zip(tables, minimums, strict=True)]


def mine(frames, keys, minimums=None, network=None, **options):
    job = Job.of(partition="star", key=keys, **options)
    return simulate(holdings(frames, minimums), job, network=network)


def joined(frames, keys):
    """Each joined fact's items with their sites, and its key in each dimension."""
    facts, *dimensions = frames
    columns = [(key.partition("=")[0], key.rpartition("=")[2]) for key in keys]
    by_key = [
        {row.pop(theirs): row for row in table.iter_rows(named=True)}
        for table, (_, theirs) in zip(dimensions, columns, strict=True)
    ]
    rows = []
    for fact in facts.iter_rows(named=True):
        found = [fact[ours] for ours, _ in columns]
        if all(key in table for key, table in zip(found, by_key, strict=True)):
            own = {column: value for column, value in fact.items() if column not in dict(columns)}
            parts = [own, *(table[key] for key, table in zip(found, by_key, strict=True))]
            cells = [(site, *cell) for site, part in enumerate(parts) for cell in part.items()]
            rows.append(({f"{c}={v}": site for site, c, v in cells if v is not None}, found))
    return rows


def frequent(rows, min_count, minimums=None):
    """By listing every subset of every joined fact, with the keys behind it."""
    behind, sites = defaultdict(list), {}
    for items, keys in rows:
        sites |= items
        for length in range(1, len(items) + 1):
            for itemset in combinations(items, length):
                behind[frozenset(itemset)].append(keys)
    return {
        itemset: len(keys)
        for itemset, keys in behind.items()
        if len(keys) >= min_count
        and all(
            len({key[site - 1] for key in keys}) >= minimums[site - 1]
            for site in {sites[item] for item in itemset} - {0}
            if minimums
        )
    }

"""Vertical jobs on small tables, written as {id: its items}, and the plain join to check them."""

import polars as pl

from ppdm_mpc.data.dataset import Dataset
from ppdm_mpc.data.read import read
from ppdm_mpc.job import Job
from ppdm_mpc.pipeline.simulate import simulate


def long_frame(people):
    rows = [(str(id_), item) for id_, items in people.items() for item in items or [None]]
    return pl.DataFrame(rows, schema={"id": pl.String, "item": pl.String}, orient="row")


def long_table(people, **options):
    frame = people if isinstance(people, pl.DataFrame) else long_frame(people)
    return read(frame, Dataset.of(id="id", item="item", **options), partition="vertical")


def mine(sites, network=None, **options):
    job = Job.of(partition="vertical", **options)
    return simulate([long_table(people) for people in sites], job, network=network)


def joined(sites):
    shared = set.intersection(*map(set, sites))
    return [[item for people in sites for item in people[id_]] for id_ in shared]


def random_sites(rng, sites, items, ids, strays):
    """Each site has `items` items, the shared ids, and `strays` that only some others have."""
    return [
        {
            id_: [f"{site}{letter}" for letter in "abcdef"[:items] if rng.random() < 0.8]
            for id_ in rng.permutation([*range(ids), *range(ids + site, ids + site + strays)])
        }
        for site in range(sites)
    ]
